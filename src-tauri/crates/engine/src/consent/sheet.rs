//! The consent sheet, made from the same values that the run's jobs will use.

use std::collections::{BTreeSet, HashSet};

use git2::Oid;
use nodgate_core::config::{PROJECT_CONFIG, WorkerConfig};
use nodgate_core::consent::ConsentRequest;
use nodgate_core::consent::{Grant, ParentTask, Scope, WorkerScope};
use nodgate_core::run::Policy;
use nodgate_core::run::{Origin, Setup, TaskSpec};
use nodgate_core::secrets;
use nodgate_core::ticks::is_unticked;
use nodgate_protocol::*;

use super::permit::scope_of;
use crate::error::EngineResult;
use crate::git::tree::{self, Entry};
use crate::git::{Checkout, Hooks, ObjectStore};
use crate::process::sandbox;
use crate::projects::ProjectContext;
use crate::{agents, runners};

/// How deep in the project set-up files are looked for.
const SETUP_DEPTH: usize = 2;

/// What a run needs consent for.
pub struct Needs<'a> {
    pub project: &'a ProjectContext,
    pub scope: Scope,
    /// The tasks that it is too late to leave out.
    pub started: HashSet<&'a TaskId>,
    origin: &'a Origin,
    policy: &'a Policy,
    workers: &'a [WorkerConfig],
    tasks: Vec<&'a TaskSpec>,
    runners: Vec<RunnerConfig>,
    checks_online: bool,
}

impl<'a> Needs<'a> {
    pub fn of(
        project: &'a ProjectContext,
        origin: &'a Origin,
        policy: &'a Policy,
        setup: &Setup,
        workers: &'a [WorkerConfig],
        tasks: Vec<&'a TaskSpec>,
    ) -> EngineResult<Self> {
        let command = |purpose: Text, network| {
            move |command: &String| SheetCommand {
                purpose: purpose.clone(),
                command: command.clone(),
                network,
            }
        };
        let changes = tasks.iter().any(|task| task.verifiers().is_none() || !task.report_only);
        let of_verifiers =
            tasks.iter().flat_map(|task| task.verifiers()).flat_map(|own| own.all_commands(&setup.checks));
        let of_verifiers: BTreeSet<_> =
            of_verifiers.filter(|own| !changes || !setup.checks.contains(own)).collect();
        let checks = setup.checks.iter().filter(|_| changes).chain(&of_verifiers);
        let worked = || {
            tasks.iter().filter(|task| {
                task.pipeline
                    .as_ref()
                    .is_none_or(|own| !matches!(own.kind, nodgate_core::run::TaskKind::Ask { .. }))
            })
        };
        let narrow = worked().all(|task| !task.reads.is_empty());
        let commits = !origin.options.no_commit
            && policy.pipeline.lands()
            && tasks.iter().any(|task| !task.report_only);
        let checkout = project.checkout()?;
        let objects = project.objects(&checkout)?;
        let hooks =
            Hooks::of(&checkout, &objects.source.config)?.filter(|_| commits).map(|hooks| hooks.listed());
        let runners = runners::named(&project.home, &origin.options.runners)?;
        let mut commands: Vec<_> =
            setup.install.iter().map(command(text!("Installs what the project needs"), true)).collect();
        commands.extend(checks.map(command(text!("Checks each change"), setup.check_network)));
        commands.extend(
            hooks.iter().map(command(text!("Your commit hooks, before a change lands"), setup.check_network)),
        );
        commands.extend(setup.hooks.values().map(command(text!("The project's hook"), setup.hooks_network)));
        let gathers = |task: &&TaskSpec| {
            !task.report_only && task.pipeline.as_deref().unwrap_or(&policy.pipeline).gathers_evidence()
        };
        let preview = setup.means.preview.iter().filter(|_| tasks.iter().any(gathers));
        // Hooks and previews stay here, as do the checks that a runner may not be given.
        let runs_commands_here = runners.is_empty()
            || hooks.is_some()
            || preview.clone().next().is_some()
            || !runners.iter().any(RunnerConfig::is_on_this_computer);
        commands.extend(preview.map(command(text!("Serves each change, for pictures"), false)));
        commands.dedup();

        let in_team = |config: &WorkerConfig| {
            Some(scope_of(config, &setup.team.get(&config.id.as_str().into())?.roles))
        };
        let tip = checkout.tip(&origin.branch)?;
        checkout.fetch_missing_files(&objects.source, tip)?;
        // `allow` stands for this run's sheet alone, which nobody has read.
        let is_shared = origin.graph.delegated_tokens.is_some()
            && origin.options.external_policy != ExternalPolicy::Allow;
        let parent_task = origin.graph.label.clone().filter(|_| is_shared).map(|label| ParentTask {
            label,
            writes: nodgate_core::paths::outermost(tasks.iter().flat_map(|task| &task.writes)),
        });
        let named = commands.iter().map(|command| &command.command);
        let is_online = policy.pipeline.builds() || commands.iter().any(|command| command.network);
        let hosts = match is_online {
            true => super::hosts::of_project(project, &objects, objects.tree_of(tip)?, named)?,
            false => Vec::new(),
        };
        let scope_of_runner = |runner| {
            runners::sheet::scope(runner, &objects, project.first_tree(&checkout, &objects, origin)?)
        };
        let scope = Scope {
            runners: runners.iter().map(scope_of_runner).collect::<EngineResult<_>>()?,
            hosts,
            parent_task,
            tasks: tasks.iter().filter(|task| !task.picked).map(|task| task.plan.id.clone()).collect(),
            workers: workers.iter().filter_map(in_team).collect::<EngineResult<_>>()?,
            classification: origin.options.data_classification.unwrap_or(project.record.classification),
            reads: nodgate_core::paths::outermost(worked().flat_map(|task| &task.reads).filter(|_| narrow)),
            monitoring: None,
            environment: setup.environment.clone(),
            submodules: objects.fetched_submodules(objects.tree_of(tip)?)?,
            ignored: project.ignored()?,
            added: Vec::new(),
            unconfined: runs_commands_here && !commands.is_empty() && !sandbox::enforcement().confined,
            commands,
            attachments: tasks.iter().flat_map(|task| task.plan.attachments.clone()).collect(),
        };
        Ok(Self {
            project,
            scope,
            started: HashSet::new(),
            origin,
            policy,
            workers,
            tasks,
            runners,
            checks_online: setup.check_network,
        })
    }

    /// The tree that the run works on.
    fn committed(&self, checkout: &Checkout, objects: &ObjectStore) -> EngineResult<Oid> {
        match self
            .tasks
            .iter()
            .find_map(|task| task.given.as_ref().or(task.merge.as_ref().map(|merge| &merge.patch)))
        {
            Some(work) => Ok(objects.patch(&work.commit)?.1),
            None => self.project.base_tree(checkout, objects, self.origin),
        }
    }

    /// Whether a grant leaves out all that a new sheet would start with unticked.
    pub fn is_left_out_by(&self, grant: &Grant) -> EngineResult<bool> {
        let checkout = self.project.checkout()?;
        let objects = self.project.objects(&checkout)?;
        let (unticked, private) = self.project.unticked(&objects, self.committed(&checkout, &objects)?)?;
        let mut paths = unticked.iter().chain(private.iter().map(|file| &file.path));
        Ok(paths.all(|path| is_unticked(path, &grant.choices.excluded)))
    }

    /// The sheet starts from the choices of the `earlier` grant, and says what goes beyond it.
    pub fn request(
        &self,
        earlier: Option<&Grant>,
        covered_by: Option<GrantId>,
    ) -> EngineResult<ConsentRequest> {
        let checkout = self.project.checkout()?;
        let objects = self.project.objects(&checkout)?;
        let committed = self.committed(&checkout, &objects)?;
        let (tree, _) = attach(&checkout, &objects, committed, &self.scope.attachments)?;
        let tree = tree::only(&objects, objects.readable(tree)?, &self.scope.reads)?;
        let view = self.project.sharing().view(&objects, tree, &self.scope.filter())?;
        let before = earlier.map(Grant::filter).unwrap_or_default();
        let suspected = &self.project.sharing().view(&objects, tree, &before)?.withheld;
        let still_harmless = |path: &String| suspected.iter().all(|file| file.path != *path);
        let is_all_on_runners = !self.runners.is_empty() && !self.scope.unconfined;
        let mut enforcement =
            if is_all_on_runners { sandbox::enforcement_on_runner() } else { sandbox::enforcement() };
        enforcement
            .not_enforced
            .extend(sandbox::self_test::at_first_use().iter().map(|found| found.sentence()));
        let (mut excluded, mut private) = self.project.unticked(&objects, committed)?;
        excluded.extend(before.excluded.iter().cloned());
        // A file that a task attaches is there to be sent.
        private.retain(|file| !excluded.contains(&file.path) && !self.scope.attachments.contains(&file.path));
        excluded.extend(private.iter().map(|file| file.path.clone()));

        let recipient = |scope: &WorkerScope| {
            let config = self.workers.iter().find(|config| config.id == scope.worker.id.as_str())?;
            Some(Recipient {
                worker: scope.worker.clone(),
                roles: scope.worker.roles.clone(),
                billing: agents::billing(config),
                hosts: agents::hosts(config),
                folders: scope.folders.iter().map(|folder| folder.display().to_string()).collect(),
            })
        };
        let sent = |path: &&String| {
            tree::find(&objects, tree, path).is_ok_and(|entry| entry.is_some())
                && view.withheld.iter().all(|file| file.masked || file.path != **path)
        };
        let task = |task: &&TaskSpec| SheetTask {
            id: task.plan.id.clone(),
            title: task.plan.title.clone(),
            attachments: task.plan.attachments.iter().filter(sent).cloned().collect(),
            depends: task.plan.depends.clone(),
            optional: self.origin.plan().is_some() && !self.started.contains(&task.plan.id),
        };
        let team: Vec<_> = self.team().map(|(worker, _)| worker).collect();
        let runner = |(runner, scope): (&RunnerConfig, _)| {
            let gets_withheld = earlier.is_some_and(|grant| {
                grant.lacks_runner(scope).is_none() && grant.choices.withheld_to.contains(&runner.id)
            });
            runners::sheet::describe(
                runner,
                &objects,
                self.project.first_tree(&checkout, &objects, self.origin)?,
                &team,
                gets_withheld,
            )
        };
        let sheet = Sheet {
            runners: self.runners.iter().zip(&self.scope.runners).map(runner).collect::<EngineResult<_>>()?,
            tasks: self.tasks.iter().map(task).collect(),
            recipients: self.scope.workers.iter().filter_map(recipient).collect(),
            classification: self.scope.classification,
            files: view.files,
            bytes: view.bytes,
            withheld: view.withheld.clone(),
            commands: self.scope.commands.clone(),
            writes: self.writes(),
            questions: None,
            granted: covered_by.is_some(),
            enforced: enforcement.enforced,
            not_enforced: enforcement.not_enforced,
            risks: self.risks(),
            cost: Vec::new(),
            unconfined: self.scope.unconfined,
            released: before.false_alarms.into_keys().filter(still_harmless).collect(),
            new: earlier.map(|grant| grant.lacks(&self.scope)).unwrap_or_default(),
            excluded: excluded.into_iter().collect(),
            private,
            setup_files: setup_files(&checkout, &objects, committed, "")?,
            history: earlier.is_some_and(|grant| grant.choices.history),
            environment: self.scope.environment.clone(),
            personal: agents::personal::extras(
                self.team(),
                earlier.map_or(&[], |grant| &grant.choices.personal),
            ),
            registry_tokens: sandbox::registries::with_tokens(),
            hosts: self.scope.hosts.clone(),
            project_hosts: Vec::new(),
        };
        Ok(ConsentRequest {
            sheet,
            scope: self.scope.clone(),
            tree: tree.to_string(),
            committed: Some(committed.to_string()),
            covered_by,
        })
    }

    fn team(&self) -> impl Iterator<Item = (&WorkerConfig, &[Role])> {
        self.scope.workers.iter().filter_map(|scope| {
            let config = self.workers.iter().find(|config| config.id == scope.worker.id.as_str())?;
            Some((config, &scope.worker.roles[..]))
        })
    }

    fn writes(&self) -> Vec<Text> {
        let Origin { branch, options, .. } = self.origin;
        let status =
            self.origin.plan().map(|plan| text!("Nodgate itself writes each task's status in {plan}."));
        if !self.policy.pipeline.builds() && self.tasks.iter().all(|task| task.given.is_some()) {
            let nothing =
                text!("Nothing. Reviewers read a copy, with the changed files as they were before too.");
            return [nothing].into_iter().chain(status).collect();
        }
        if !self.policy.pipeline.builds() || self.tasks.iter().all(|task| task.report_only) {
            return vec![text!(
                "Nothing. Agents read a private copy of the branch {branch}, as last committed."
            )];
        }
        let scopes = nodgate_core::paths::outermost(self.tasks.iter().flat_map(|task| &task.writes));
        let allowed = match self.tasks.iter().all(|task| task.report_only || !task.writes.is_empty()) {
            true => text!("They may change only {scopes}.", scopes = scopes.join(", ")),
            false => {
                text!("They may change or add any file but the plan, {PROJECT_CONFIG} and those left out.")
            }
        };
        let landing = match options.approve {
            Approval::Ask => text!("Nothing reaches your project until you approve it."),
            Approval::Auto => {
                text!(
                    "A change that passes the checks and the review, and has no risk flag, lands by itself."
                )
            }
        };
        let arrival = match options.no_commit {
            true => text!("An approved change is written to your files, without a commit."),
            false if self.origin.upstream.is_some() => text!(
                "An approved change is pushed, and becomes a pull request into {branch} as it is on the site."
            ),
            false => text!("An approved change becomes a commit on {branch}."),
        };
        let copy = match self.origin.edits {
            Some(_) => {
                text!("Builders edit a private copy of the branch {branch}, with the work that is evaluated.")
            }
            None => text!("Builders edit a private copy of the branch {branch}, as last committed."),
        };
        if !self.policy.pipeline.lands() {
            return vec![copy, allowed, text!("Nothing reaches your project from this run.")];
        }
        let runs_commands = |scope: &WorkerScope| {
            scope.worker.kind != WorkerKind::Command
                && scope.worker.roles.iter().any(|role| matches!(role, Role::Reviewer | Role::Evaluator))
        };
        let reviewing = (self.scope.workers.iter().any(runs_commands) && sandbox::unavailable().is_none())
            .then(|| text!("A reviewer may run commands in a copy that is thrown away."));
        [copy, allowed].into_iter().chain(reviewing).chain([landing, arrival]).chain(status).collect()
    }

    fn risks(&self) -> Vec<Text> {
        let leaves = self.scope.workers.iter().any(|scope| !scope.worker.is_local());
        [
            (leaves, text!("Any ticked file, the prompts, check output and the agents' own changes may be sent.")),
            (leaves, text!("A secret that does not look like one, such as a password in a sentence, is not recognised.")),
            (leaves, text!("How long a provider keeps what it receives, and what it does with it, is beyond Nodgate's control.")),
            (self.checks_online, text!("Your checks have the network and run agents' code on the whole project, so that code could send what is left out here.")),
            (self.policy.pipeline.replies(), text!("This also covers your later messages in the conversation.")),
            (true, text!("Copies of the project, transcripts and the agents' conversations stay on this computer, in Nodgate's data folder, until they are freed.")),
        ]
        .into_iter()
        .filter(|(applies, _)| *applies).map(|(_, risk)| risk)
        .chain(self.scope.parent_task.iter().map(ParentTask::describe))
        .collect()
    }
}

/// `tree` with the attached files that it does not hold, and their paths. One that is missing, or that
/// leads out of the project, is left out.
pub fn attach<'a>(
    checkout: &Checkout,
    objects: &ObjectStore,
    tree: Oid,
    attachments: impl IntoIterator<Item = &'a String>,
) -> EngineResult<(Oid, Vec<String>)> {
    let mut added = Vec::new();
    for path in attachments {
        let file = checkout.root().join(path);
        let plain = tree::is_plain(path)
            && dunce::canonicalize(&file).is_ok_and(|real| real == file && real.is_file());
        if plain && secrets::secret_file(path).is_none() && tree::find(objects, tree, path)?.is_none() {
            added.push((
                path.as_str(),
                Some(Entry { id: objects.blob(&std::fs::read(file)?)?, mode: tree::FILE }),
            ));
        }
    }
    let paths = added.iter().map(|(path, _)| (*path).to_owned()).collect();
    Ok((tree::edit(objects, tree, added)?, paths))
}

/// The secret files, such as `.env`, that lie in the project's folders without being committed.
fn setup_files(
    checkout: &Checkout,
    objects: &ObjectStore,
    tree: Oid,
    folder: &str,
) -> EngineResult<Vec<String>> {
    let committed = tree::entries(objects, Some(tree))?;
    let mut found = Vec::new();
    for file in std::fs::read_dir(checkout.root().join(folder)).into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let path = tree::join(folder, &name);
        match committed.get(name.as_bytes()).map(|entry| entry.tree()) {
            None if secrets::secret_file(&path).is_some() && file.path().is_file() => found.push(path),
            Some(Some(inner)) if path.matches('/').count() < SETUP_DEPTH => {
                found.extend(setup_files(checkout, objects, inner, &path)?);
            }
            _ => {}
        }
    }
    found.sort();
    Ok(found)
}
