//! What a grant covers. A scope is what a run needs; a grant is a scope that the person accepted,
//! with their choices. The same or a narrower scope never asks again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use crate::config::WorkerConfig;
use crate::hosts;
use crate::paths::within;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scope {
    pub tasks: BTreeSet<TaskId>,
    pub workers: Vec<WorkerScope>,
    pub classification: Classification,
    pub commands: Vec<SheetCommand>,
    /// Files outside version control that tasks attach.
    pub attachments: BTreeSet<String>,
    /// The only files and folders that agents get. Empty means all.
    pub reads: Vec<String>,
    /// The lines of `.cursorignore`.
    pub ignored: Vec<String>,
    /// What the person has added since the run began. The run holds these back itself, so no grant covers them.
    pub added: Vec<String>,
    /// No sandbox can start here, so commands run with the person's own rights.
    pub unconfined: bool,
    pub monitoring: Option<Monitoring>,
    pub environment: Environment,
    /// The other repositories whose files lie among the project's.
    pub submodules: BTreeSet<String>,
    pub parent_task: Option<ParentTask>,
    /// What set-up, builders and commands that use the network may reach.
    pub hosts: Vec<AllowedHost>,
    pub runners: Vec<RunnerScope>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RunnerScope {
    pub id: String,
    /// Stands for where it is and how it is reached, and for a dev container's definition.
    pub fingerprint: String,
}

/// The larger task that a delegated one serves. For a while, its grant covers the next with the same label.
#[derive(Debug, Clone, PartialEq)]
pub struct ParentTask {
    pub label: String,
    /// What may be changed. Empty means nothing.
    pub writes: Vec<String>,
}

impl ParentTask {
    pub const HOURS: i64 = 24;

    pub fn describe(&self) -> Text {
        text!(
            "For {hours} hours, further delegated tasks with the label \"{label}\" start without asking, if they need no more than this.",
            hours = Self::HOURS,
            label = self.label
        )
    }

    fn lacks(&self, wanted: &Self) -> Vec<Text> {
        let is_covered = |path: &&String| !self.writes.is_empty() && crate::paths::covers(&self.writes, path);
        wanted.writes.iter().filter(|path| !is_covered(path)).map(|path| text!("Changing {path}")).collect()
    }
}

/// Repeated snapshots of a background job's logs, in one conversation that is kept.
#[derive(Debug, Clone, PartialEq)]
pub struct Monitoring {
    /// The job as the sheet named it.
    pub goal: String,
    pub logs: Vec<String>,
    pub interval_seconds: Option<f64>,
}

impl Monitoring {
    pub fn of(spec: &BackgroundJobSpec) -> Self {
        Self { goal: spec.goal.clone(), logs: spec.logs.clone(), interval_seconds: spec.interval_seconds }
    }

    fn describe(&self) -> Text {
        let sources: Vec<_> =
            [text!("its output")].into_iter().chain(self.logs.iter().map(Text::from)).collect();
        text!(
            "For the job \"{goal}\": repeated snapshots of {sources}",
            goal = self.goal,
            sources = crate::words::list_texts(sources)
        )
    }
}

/// Everything about a worker that decides where data goes and what it can reach.
#[derive(Debug, Clone, PartialEq)]
pub struct WorkerScope {
    pub worker: Worker,
    /// Stands for its program and environment, which can hold a key and so are not stored.
    pub fingerprint: String,
    pub folders: BTreeSet<PathBuf>,
    /// Those that it may reach besides its provider.
    pub hosts: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grant {
    pub scope: Scope,
    pub choices: ConsentChoices,
    /// For each released file, digests of what looked like secrets in it at the time.
    pub false_alarms: BTreeMap<String, BTreeSet<String>>,
}

/// How the person's choices change what agents see of a project.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Filter {
    pub excluded: Vec<String>,
    /// What the person has added since the run began, and not shared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    /// Patterns, as in `.gitignore`.
    pub ignored: Vec<String>,
    /// A release covers the values that the person saw. A new secret in the same file is masked again.
    pub false_alarms: BTreeMap<String, BTreeSet<String>>,
}

impl Filter {
    /// The part that bears on a folder, where "" is the top.
    pub fn below(&self, folder: &str) -> Self {
        let mut part = self.clone();
        part.excluded.retain(|path| folder.is_empty() || crate::names::may_be_within(path, folder));
        part.added.retain(|path| folder.is_empty() || within(path, folder));
        part.false_alarms.retain(|path, _| folder.is_empty() || within(path, folder));
        part
    }

    /// Whether it keeps a path back that a tick would share.
    pub fn is_unticked(&self, path: &str) -> bool {
        crate::ticks::is_unticked(path, self.excluded.iter().chain(&self.added))
    }

    /// Also keeps back what the patterns of `now` do. An exception counts only if both have it.
    pub fn ignore_also(&mut self, now: Vec<String>) {
        if now != self.ignored {
            let is_exception = |line: &String| line.starts_with('!');
            let granted = std::mem::take(&mut self.ignored);
            self.ignored
                .extend(granted.iter().filter(|line| !is_exception(line) || now.contains(line)).cloned());
            self.ignored
                .extend(now.into_iter().filter(|line| !is_exception(line) && !granted.contains(line)));
        }
    }
}

impl Scope {
    /// Whether a yes to either grants the same, however their commands are described.
    pub fn grants_the_same_as(&self, other: &Self) -> bool {
        let bare = |scope: &Self| {
            let mut scope = scope.clone();
            scope.commands.iter_mut().for_each(|command| command.purpose = Text::default());
            scope.added.clear();
            scope
        };
        bare(self) == bare(other)
    }

    /// What agents see before the person has chosen anything.
    pub fn filter(&self) -> Filter {
        Filter { ignored: self.ignored.clone(), added: self.added.clone(), ..Filter::default() }
    }

    /// Whether a run starts with no sheet. Commands outside a sandbox need a yes of their own, whatever the `policy`.
    pub fn is_granted_unasked(&self, policy: ExternalPolicy, must_discuss: bool) -> bool {
        (policy == ExternalPolicy::Allow || (self.needs_no_asking() && !must_discuss)) && !self.unconfined
    }

    /// Calling a project public or synthetic says that its files may leave. It says nothing of running
    /// commands or reaching other folders on this machine.
    pub fn needs_no_asking(&self) -> bool {
        self.classification != Classification::Private
            && self.commands.is_empty()
            && self.runners.is_empty()
            && self.environment == Environment::default()
            && self.workers.iter().all(|worker| worker.folders.is_empty())
            && !self.hosts.iter().any(hosts::needs_a_yes)
    }
}

impl WorkerScope {
    pub fn new(config: &WorkerConfig, roles: &[Role], fingerprint: String) -> Self {
        Self {
            worker: Worker { roles: roles.into(), ..config.describe() },
            fingerprint,
            folders: config.allow_paths.iter().cloned().collect(),
            hosts: config.allow_hosts.iter().filter_map(|typed| hosts::pattern(typed)).collect(),
        }
    }

    fn edits(&self) -> bool {
        self.worker.roles.contains(&Role::Builder)
    }

    fn describe(&self) -> Text {
        let Worker { name, provider, .. } = &self.worker;
        match self.worker.roles[..] {
            [Role::Observer] => text!("{name} ({provider}) may read a job's logs"),
            _ if self.edits() => text!("{name} ({provider}) may read the files and edit a copy"),
            _ => text!("{name} ({provider}) may read the files"),
        }
    }
}

impl Grant {
    /// With no `choices`, the sheet is taken as it was shown. Only what it offered can be ticked.
    pub fn new(request: ConsentRequest, choices: Option<ConsentChoices>) -> Result<Self> {
        let ConsentRequest { sheet, mut scope, .. } = request;
        let shown = ConsentChoices {
            excluded: sheet.excluded,
            released: sheet.released,
            history: sheet.history,
            withheld_to: sheet
                .runners
                .iter()
                .filter(|own| own.withheld == Some(true))
                .map(|own| own.id.clone())
                .collect(),
            personal: sheet.personal.iter().filter(|own| own.ticked).map(|own| own.id.clone()).collect(),
            ..ConsentChoices::default()
        };
        let mut choices = choices.unwrap_or(shown);
        if sheet.unconfined && !choices.unconfined {
            return Err(Error::new(
                ErrorCode::BadUsage,
                text!("No sandbox can start here, so the commands would run with all your access."),
            )
            .hint(text!("Say yes to that as well, or refuse.")));
        }
        choices.personal.retain(|id| sheet.personal.iter().any(|own| own.id == *id));
        choices.withheld_to.retain(|id| sheet.runners.iter().any(|runner| runner.id == *id));
        choices.setup_files.retain(|path| sheet.setup_files.contains(path));
        choices.registry_tokens.retain(|registry| sheet.registry_tokens.contains(registry));
        choices
            .released
            .retain(|path| sheet.withheld.iter().any(|file| file.releasable && file.path == *path));
        choices.excluded.sort();
        choices.answers.left_out.iter().for_each(|task| drop(scope.tasks.take(task)));
        Ok(Self { scope, choices, false_alarms: BTreeMap::new() })
    }

    pub fn filter(&self) -> Filter {
        Filter {
            excluded: self.choices.excluded.clone(),
            added: Vec::new(),
            ignored: self.scope.ignored.clone(),
            false_alarms: self.false_alarms.clone(),
        }
    }

    /// What `wanted` needs beyond this grant, in words. Empty when it is covered.
    pub fn lacks(&self, wanted: &Scope) -> Vec<Text> {
        let granted = &self.scope;
        let mut new: Vec<_> = wanted.workers.iter().filter_map(|worker| self.lacks_worker(worker)).collect();
        if !self.choices.remember {
            new.extend(wanted.tasks.difference(&granted.tasks).map(|task| text!("Task {task}")));
            let parents = granted.parent_task.as_ref().zip(wanted.parent_task.as_ref());
            new.extend(parents.into_iter().flat_map(|(granted, wanted)| granted.lacks(wanted)));
        }
        let commands = wanted.commands.iter().filter(|wanted| {
            !granted
                .commands
                .iter()
                .any(|have| have.command == wanted.command && have.network >= wanted.network)
        });
        new.extend(commands.map(|command| text!("The command: {command}", command = command.command)));
        new.extend(wanted.attachments.difference(&granted.attachments).map(|path| text!("The file {path}")));
        if wanted.classification == Classification::Private
            && granted.classification != Classification::Private
        {
            new.push(text!("The project now counts as private"));
        }
        new.extend(self.lacks_reads(&wanted.reads));
        // Further lines at its end can only leave more out, unless they are exceptions.
        let further = wanted.ignored.strip_prefix(&granted.ignored[..]);
        if further.is_none_or(|lines| lines.iter().any(|line| line.starts_with('!'))) {
            new.push(text!("What .cursorignore leaves out has changed"));
        }
        let submodules = wanted.submodules.difference(&granted.submodules);
        new.extend(submodules.map(|path| text!("The files of the submodule {path}")));
        if wanted.environment != granted.environment {
            new.push(text!("The project's variables or services have changed"));
        }
        // A registry that is new to the project is asked about when a job wants it, which holds up no other work.
        let listed =
            wanted.hosts.iter().filter(|host| host.ecosystem.is_none() && !granted.hosts.contains(host));
        new.extend(listed.map(|listed| text!("The host {host}", host = listed.host)));
        new.extend(wanted.runners.iter().filter_map(|runner| self.lacks_runner(runner)));
        if wanted.unconfined && !granted.unconfined {
            new.push(text!("Commands run outside a sandbox"));
        }
        new.extend(wanted.monitoring.as_ref().and_then(|wanted| self.lacks_monitoring(wanted)));
        new
    }

    /// Whether the person held back in it all that they did in a `later` one.
    pub fn is_as_strict_as(&self, later: &Self) -> bool {
        let is_subset = |part: &[String], whole: &[String]| part.iter().all(|entry| whole.contains(entry));
        let (own, later) = (&self.choices, &later.choices);
        is_subset(&later.excluded, &own.excluded)
            && is_subset(&own.released, &later.released)
            && is_subset(&own.setup_files, &later.setup_files)
            && is_subset(&own.registry_tokens, &later.registry_tokens)
            && is_subset(&own.withheld_to, &later.withheld_to)
            && is_subset(&own.personal, &later.personal)
            && (later.history || !own.history)
    }

    pub fn lacks_runner(&self, wanted: &RunnerScope) -> Option<Text> {
        match self.scope.runners.iter().find(|have| have.id == wanted.id) {
            Some(have) if have == wanted => None,
            Some(_) => Some(text!("{name} is set up differently", name = wanted.id)),
            None => Some(text!("Jobs run on {id}", id = wanted.id)),
        }
    }

    pub fn lacks_monitoring(&self, wanted: &Monitoring) -> Option<Text> {
        (self.scope.monitoring.as_ref() != Some(wanted)).then(|| wanted.describe())
    }

    /// Which of these paths, where none means the whole project, lie outside what it covers.
    pub fn lacks_reads(&self, wanted: &[String]) -> Vec<Text> {
        let granted: BTreeSet<_> = self.scope.reads.iter().map(String::as_str).collect();
        let covered = |path: &str| {
            path.match_indices('/')
                .map(|(end, _)| &path[..end])
                .chain([path])
                .any(|part| granted.contains(part))
        };
        match (granted.is_empty(), wanted) {
            (true, _) => Vec::new(),
            (false, []) => vec![text!("The whole project")],
            (false, _) => {
                wanted.iter().filter(|path| !covered(path)).map(|path| text!("Reading {path}")).collect()
            }
        }
    }

    pub fn lacks_worker(&self, wanted: &WorkerScope) -> Option<Text> {
        let same = |have: &&WorkerScope| {
            (&have.worker.id, &have.worker.provider) == (&wanted.worker.id, &wanted.worker.provider)
        };
        let name = &wanted.worker.name;
        match self.scope.workers.iter().find(same) {
            Some(have) if have.fingerprint != wanted.fingerprint => {
                Some(text!("{name} is set up differently"))
            }
            Some(have) if have.edits() >= wanted.edits() => {
                let folder =
                    wanted.folders.difference(&have.folders).map(|folder| folder.display().to_string());
                let folder = folder.chain(wanted.hosts.difference(&have.hosts).cloned()).next()?;
                Some(text!("{name} may reach {folder}"))
            }
            _ => Some(wanted.describe()),
        }
    }

    /// What it covers, in words.
    pub fn describe(&self) -> Vec<Text> {
        let workers = self.scope.workers.iter().map(WorkerScope::describe);
        let commands =
            self.scope.commands.iter().map(|command| text!("Runs {command}", command = command.command));
        let excluded = self.choices.excluded.iter().map(|path| text!("Leaves out {path}"));
        let released =
            self.choices.released.iter().map(|path| text!("Shares {path}, released as a false alarm"));
        let reads = &self.scope.reads;
        let reads =
            (!reads.is_empty()).then(|| text!("Shares only {reads}", reads = crate::words::list(reads)));
        workers
            .chain(reads)
            .chain(self.scope.monitoring.iter().map(Monitoring::describe))
            .chain(self.scope.parent_task.iter().filter(|_| !self.choices.remember).map(ParentTask::describe))
            .chain(self.scope.runners.iter().map(|runner| text!("Jobs run on {id}", id = runner.id)))
            .chain(self.choices.withheld_to.iter().map(|id| text!("Checks on {id} get withheld files")))
            .chain(commands)
            .chain(hosts::names(&self.scope.hosts).into_iter().map(|host| text!("Reaches {host}")))
            .chain(excluded)
            .chain(released)
            .chain(self.choices.personal.iter().map(|id| text!("Gives agents your own {id}")))
            .chain(self.choices.history.then(|| text!("Shares the branch's earlier commits")))
            .chain(
                self.choices
                    .registry_tokens
                    .iter()
                    .map(|registry| text!("Set-up may use your token for {registry}")),
            )
            .collect()
    }
}

/// A sheet with the scope that it describes. Accepting the one grants exactly the other.
#[derive(Debug, Clone, PartialEq)]
pub struct ConsentRequest {
    pub sheet: Sheet,
    pub scope: Scope,
    /// The git tree whose files the sheet lists.
    pub tree: String,
    /// The project's whole tree at the time.
    pub committed: Option<String>,
    /// The remembered grant that covers it, when only the opening questions are asked.
    pub covered_by: Option<GrantId>,
}

/// A sheet with the scope that it describes.
#[derive(Debug, Clone, PartialEq)]
pub struct ObserverRequest {
    pub sheet: ObserverSheet,
    pub scope: Scope,
}

#[cfg(test)]
mod tests {
    use nodgate_protocol::WorkerKind;

    use super::*;

    fn scope(tasks: &[&str], roles: &[Role], check: &str) -> Scope {
        Scope {
            tasks: tasks.iter().map(|&task| task.into()).collect(),
            workers: vec![WorkerScope::new(
                &WorkerConfig::new("codex", WorkerKind::Codex),
                roles,
                "f".into(),
            )],
            classification: Classification::Private,
            commands: vec![SheetCommand {
                purpose: String::new().into(),
                command: check.into(),
                network: false,
            }],
            attachments: BTreeSet::new(),
            reads: Vec::new(),
            ignored: Vec::new(),
            added: Vec::new(),
            hosts: Vec::new(),
            unconfined: false,
            monitoring: None,
            environment: Environment::default(),
            submodules: BTreeSet::new(),
            parent_task: None,
            runners: Vec::new(),
        }
    }

    #[test]
    fn a_narrower_scope_is_covered_and_a_wider_one_says_what_is_new() {
        let grant =
            |scope| Grant { scope, choices: ConsentChoices::default(), false_alarms: BTreeMap::new() };
        let wide = scope(&["1", "2"], &[Role::Builder, Role::Reviewer], "make");
        let narrow = scope(&["1"], &[Role::Reviewer], "make");
        assert!(grant(wide.clone()).lacks(&narrow).is_empty());
        assert_eq!(
            grant(narrow).lacks(&wide),
            ["Codex (openai) may read the files and edit a copy", "Task 2"]
        );
    }

    #[test]
    fn a_remembered_grant_covers_new_tasks_but_not_a_changed_command() {
        let choices = ConsentChoices { remember: true, ..ConsentChoices::default() };
        let grant =
            Grant { scope: scope(&["1"], &[Role::Builder], "make"), choices, false_alarms: BTreeMap::new() };
        assert_eq!(grant.lacks(&scope(&["9"], &[Role::Builder], "make all")), ["The command: make all"]);
    }

    #[test]
    fn a_folder_does_not_contain_its_namesakes() {
        assert!(within("src/a.rs", "src/") && within("src", "src") && !within("src2/a.rs", "src"));
    }
}
