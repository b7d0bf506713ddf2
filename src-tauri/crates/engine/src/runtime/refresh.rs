//! Keeping runs in step with their plan and settings.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use nodgate_core::config::{ProjectConfig, WorkerConfig};
use nodgate_core::modes::team::sprint;
use nodgate_core::run::Policy;
use nodgate_core::run::{HookEvent, Input, Origin, RunHeader, Setup, Task, TaskSpec};
use nodgate_core::team::Team;
use nodgate_core::{backend, plan, risk};
use nodgate_protocol::*;

use super::Engine;
use crate::consent::Needs;
use crate::error::EngineResult;
use crate::git::{Checkout, Hooks, tree};
use crate::projects::{self, ProjectContext};
use crate::store::shipments;
use crate::{agents, effects, plans};

/// What a live run follows. Dropping them ends the watching.
pub struct Watches {
    pub plan: plans::Watch,
    _head: plans::Watch,
}

/// The plan file, and the one that says which branch is checked out.
fn followed_files(project: &ProjectContext, plan: &str) -> EngineResult<[PathBuf; 2]> {
    Ok([project.root().join(plan), project.checkout()?.path().join("HEAD")])
}

/// What those files say at one time.
#[derive(PartialEq)]
pub struct Followed(Option<[Result<String>; 2]>);

impl Followed {
    pub fn now(project: &ProjectContext, origin: &Origin) -> Self {
        let files = origin.plan().and_then(|plan| followed_files(project, plan).ok());
        Self(files.map(|files| files.map(|file| plans::load(&file))))
    }
}

/// The run's tasks as the plan has them now, and what it says to them all.
pub fn read_tasks(
    project: &ProjectContext,
    origin: &Origin,
    policy: &Policy,
) -> Result<(Vec<TaskSpec>, String)> {
    let path = origin.plan().ok_or_else(|| Error::missing(text!("There is no plan file for this run.")))?;
    let text = project.agreed_plan(origin, path)?;
    let plan = plans::read(&project.root().join(path), &text, Some(&origin.branch))?;
    let by_key: HashMap<_, _> = plan.tasks.iter().map(|task| (task.key.as_str(), task)).collect();
    let spec = |plan: plan::Assigned| {
        let task = by_key[plan.id.as_str()];
        let sprint = policy.sprints.then(|| sprint::of(task));
        TaskSpec { plan, sprint, priority: task.priority, agent: task.agent.clone(), ..TaskSpec::default() }
    };
    let tasks = plan::select(&plan, origin.options.tasks.as_deref())?.into_iter().map(spec).collect();
    Ok((tasks, plan::shared_context(&text, &plan)))
}

/// As they are on the run's branch, or else on the one that it will be made from.
fn check_files(checkout: &Checkout, origin: &Origin, checks: &[String]) -> BTreeSet<String> {
    let tip = checkout.tip_or_head(&origin.branch);
    let Some(commit) = tip.and_then(|tip| checkout.find_commit(tip).ok()) else { return BTreeSet::new() };
    risk::check_files(checks, |path| {
        let text = tree::read(checkout, commit.tree_id(), path).ok()??;
        Some(String::from_utf8_lossy(&text).into_owned())
    })
}

/// A task as its run has it, before the plan is read again.
struct KnownTask {
    spec: TaskSpec,
    under_way: bool,
    removed: bool,
    started: bool,
}

impl KnownTask {
    fn of(task: &Task) -> Self {
        Self {
            spec: task.spec.clone(),
            under_way: task.is_under_way(),
            removed: task.is_removed(),
            started: task.has_started(),
        }
    }
}

impl Engine {
    /// Also gives each task the builder that is pinned to its type of agent, unless a flag names one for
    /// all. The builders in `also` join the team whatever is named.
    pub(crate) fn read_setup(
        &self,
        project: &ProjectContext,
        origin: &Origin,
        policy: &Policy,
        mut workers: Vec<WorkerConfig>,
        tasks: &mut [TaskSpec],
        mut also: Vec<WorkerId>,
    ) -> EngineResult<(Setup, Vec<WorkerConfig>)> {
        workers = crate::projects::with_variants(workers, &origin.graph.variants)?;
        let ineligible =
            |worker: &WorkerConfig| agents::ineligible(worker).filter(|_| origin.options.runners.is_empty());
        let unusable: Vec<_> = workers.iter().filter_map(ineligible).collect();
        workers.retain(|worker| ineligible(worker).is_none());
        let assigned = tasks.iter().flat_map(|task| &task.builders);
        let applicants = self.applicants(&workers)?;
        let paces = nodgate_core::assignment::paces(&applicants);
        let described =
            nodgate_core::assignment::staff(applicants, &assigned.map(|pick| &pick.worker).collect());
        let options = &origin.options;
        let pins = projects::user_config(&self.home)?.agent_types;
        for task in tasks.iter_mut().filter(|task| task.worker.is_none() && options.backend.is_none()) {
            let name = task.agent.as_ref().map(|agent| pins.get(agent).unwrap_or(agent));
            task.worker =
                name.and_then(|name| backend::find(&described, name)).map(|worker| worker.id.clone());
        }
        also.extend(tasks.iter().filter_map(|task| task.worker.clone()));
        let team = Team::assemble(
            described,
            &policy.pipeline.roles(),
            origin.backend.as_deref(),
            &also,
            options.external_policy,
        )
        .map_err(|error| {
            let more = unusable.into_iter().chain(project.lost_workers(&self.home).unwrap_or_default());
            Error { message: more.fold(error.message, Text::then), ..error }
        })?;

        let checkout = project.checkout()?;
        let commit_hooks = Hooks::of(&checkout, &project.reread_git(&checkout)?.config)?;
        let commit_hooks = commit_hooks.filter(|_| !options.no_commit && policy.pipeline.lands());
        // Taken first, so that an edit made while they are read is found later.
        let settings = project.settings_stamp()?;
        // A run that only reviews runs nothing.
        let (commands, config) = if policy.pipeline.builds() {
            crate::contracts::commands(project, policy)?
        } else {
            Default::default()
        };
        let said = |command: &String| !command.trim().is_empty();
        let mut checks = projects::checks(&commands, &config);
        let demands = Vec::from_iter(self.pre_ship_hook(origin, &config)?);
        checks.extend(demands.clone());
        let wants_suggestion = policy.pipeline.builds() && checks.is_empty() && project.wants_suggestion()?;
        let means = projects::means(&commands, &config);
        let hooks = [
            (HookEvent::RunStart, config.hooks.run_start),
            (HookEvent::TaskStart, config.hooks.task_start),
            (HookEvent::TeammateIdle, config.hooks.teammate_idle),
            (HookEvent::TaskComplete, config.hooks.task_complete),
        ];
        let setup = Setup {
            means,
            team,
            paces,
            check_files: check_files(&checkout, origin, &checks),
            checks,
            demands,
            check_network: config.ci.network,
            install: effects::with_hooks_installed(commands.setup, commit_hooks.as_ref(), project.root()),
            commit_hooks: commit_hooks.is_some(),
            convention: checkout.convention(&origin.branch),
            wants_suggestion,
            settings,
            plan_context: String::new(),
            hooks: hooks
                .into_iter()
                .filter_map(|(event, command)| Some((event, command.filter(said)?)))
                .collect(),
            hooks_network: config.hooks.network,
            environment: commands.environment,
            keep: config.workspace.keep,
        };
        Ok((setup, workers))
    }

    /// Reads the plan and the settings again. Tasks that have not started follow them, and if the run now
    /// needs more than was granted, it asks. While either file is unreadable, or another branch is checked out,
    /// the last reading stands.
    pub(crate) fn refresh(&self, run: &RunId) -> EngineResult<()> {
        self.refresh_with(run, None, None)
    }

    /// Refreshes a run if the project's settings are no longer those that it has read.
    pub(crate) fn refresh_if_settings_changed(&self, run: &RunId) -> EngineResult<()> {
        let (project, read) =
            self.run(run, |run| (run.header.origin.project.clone(), run.header.setup.settings.clone()))?;
        if self.project(&project)?.settings_stamp()? == read { Ok(()) } else { self.refresh(run) }
    }

    /// Adds a task in the same step that asks for whatever more it needs.
    pub(crate) fn add_task(&self, run: &RunId, task: TaskSpec) -> EngineResult<()> {
        self.refresh_with(run, None, Some(task))
    }

    /// `builder` joins the team, even where the run names another.
    fn refresh_with(
        &self,
        run: &RunId,
        builder: Option<WorkerId>,
        added: Option<TaskSpec>,
    ) -> EngineResult<()> {
        let project = self.project_of(run)?;
        let _revising = project.locks.revising.lock();
        let mut also =
            self.run(run, |run| run.tasks.iter().filter_map(|task| task.pinned.clone()).collect::<Vec<_>>())?;
        also.extend(builder);
        let (header, known, asked) = self.run(run, |run| {
            (
                run.header.clone(),
                Vec::from_iter(run.tasks.iter().map(KnownTask::of)),
                run.consent_item().cloned(),
            )
        })?;
        let RunHeader { origin, policy, .. } = &header;
        let mut plan_context = header.setup.plan_context.clone();
        let mut tasks = match read_tasks(&project, origin, policy) {
            Ok((tasks, context)) => {
                plan_context = context;
                tasks
            }
            Err(error) if error.code == ErrorCode::NothingToDo => Vec::new(),
            Err(_) => known.iter().filter(|task| !task.removed).map(|task| task.spec.clone()).collect(),
        };
        // A review keeps to the work that it was given. Of the plan it follows only the task's title.
        if let [KnownTask { spec: reviewed @ TaskSpec { given: Some(_), .. }, .. }] = &known[..] {
            tasks.retain(|task| task.plan.id == reviewed.plan.id);
            for task in &mut tasks {
                let plan = plan::Assigned { title: task.plan.title.clone(), ..reviewed.plan.clone() };
                *task = TaskSpec { plan, ..reviewed.clone() };
            }
        }
        header.narrow(&mut tasks);
        if header.has_been_over {
            let known: HashSet<_> =
                known.iter().filter(|task| !task.removed).map(|task| &task.spec.plan.id).collect();
            tasks.retain(|task| known.contains(&task.plan.id));
        }
        tasks.extend(added);
        let (mut setup, workers) =
            self.read_setup(&project, origin, policy, project.workers(&self.home)?, &mut tasks, also)?;
        // What a run teaches counts from the next one on.
        setup.paces.clone_from(&header.setup.paces);
        // A run does not stop to ask for the sake of pictures alone.
        let asks_anyway = header.grant.is_none()
            || setup.checks != header.setup.checks
            || setup.install != header.setup.install;
        if !asks_anyway && setup.means.preview.is_some() {
            setup.means.preview.clone_from(&header.setup.means.preview);
        }
        setup.plan_context = plan_context;

        let under_way: Vec<_> = known.iter().filter(|task| task.under_way).map(|task| &task.spec).collect();
        let started: HashSet<_> = under_way.iter().map(|task| &task.plan.id).collect();
        let covered =
            under_way.iter().copied().chain(tasks.iter().filter(|task| !started.contains(&task.plan.id)));
        let mut needs = Needs::of(&project, origin, policy, &setup, &workers, covered.collect())?;
        needs.scope.added = self.hold_back_added(run, &project.checkout()?)?;
        needs.started = known.iter().filter(|task| task.started).map(|task| &task.spec.plan.id).collect();
        let discuss = header.answers.is_none() && policy.must_discuss(origin, &tasks);
        let consent = self.consent_for(run, &needs, header.grant.as_ref(), asked.as_ref(), discuss)?;
        self.apply(run, Input::Revise { tasks, setup, consent })
    }

    fn catch_up(&self, run: &RunId) -> EngineResult<()> {
        let followed = self.project_of(run)?.follow_switch(&self.run(run, |run| run.header.origin.clone())?);
        self.refresh(run).and(followed)
    }

    /// On a thread of its own, since a refresh can end the run and with it its watches.
    pub(crate) fn catch_up_soon(&self, run: &RunId) {
        let (engine, run) = (self.clone(), run.clone());
        std::thread::spawn(move || {
            let live = engine.run(&run, |run| !run.header.state.has_ended());
            if let Err(error) = live.and_then(|live| if live { engine.catch_up(&run) } else { Ok(()) }) {
                tracing::warn!(%run, error = %error.0, "could not follow the plan");
            }
        });
    }

    /// Refreshes a live run now, and from then on.
    pub(crate) fn follow_plan(&self, run: &RunId) {
        self.watch_plan(run);
        self.catch_up_soon(run);
    }

    /// Refreshes a live run whenever its plan file or the branch that is checked out changes.
    pub(crate) fn watch_plan(&self, run: &RunId) {
        let (engine, id) = (self.clone(), run.clone());
        let changed = move || engine.catch_up_soon(&id);
        let watch = self.run(run, |run| run.header.origin.clone()).and_then(|origin| {
            let Some(plan) = origin.plan() else { return Ok(None) };
            let [plan, head] = followed_files(&*self.project(&origin.project)?, plan)?;
            Ok(Some(Watches {
                plan: plans::watch(&plan, changed.clone())?,
                _head: plans::watch(&head, changed)?,
            }))
        });
        match watch {
            Ok(watch) => self.plan_watches.lock().extend(watch.map(|watch| (run.clone(), watch))),
            Err(error) => tracing::warn!(%run, error = %error.0, "could not watch the plan"),
        }
        // Asked only now, so that no ending falls between the look and the watch.
        if self.run(run, |run| run.header.state.has_ended()).unwrap_or(true) {
            self.plan_watches.lock().remove(run);
        }
    }

    /// Applies an input that sets a task going again, with the plan and settings as they are now.
    pub(crate) fn reopen(
        &self,
        run: &RunId,
        task: Option<&TaskId>,
        builder: Option<WorkerId>,
        input: Input,
    ) -> EngineResult<()> {
        let project = self.project_of(run)?;
        let _revising = project.locks.revising.lock();
        let origin = self.run(run, |run| run.header.origin.clone())?;
        task.map_or(Ok(()), |task| self.ensure_not_landed_elsewhere(run, &origin, task))?;
        self.cancel_overlapping(&self.overlapping_runs(&origin, &task.into_iter().collect(), Some(run))?)?;
        self.refresh_with(run, builder, None)?;
        let applied = self.apply(run, input);
        self.follow_plan(run);
        applied
    }
}

impl Engine {
    /// The project's last word on a branch that is being shipped. It runs as a check, so the sheet lists it.
    pub(crate) fn pre_ship_hook(
        &self,
        origin: &Origin,
        config: &ProjectConfig,
    ) -> EngineResult<Option<String>> {
        let shipment = self.db(|db| shipments::of_branch(db, &origin.project, &origin.branch))?;
        Ok(shipment.map(|_| config.native.hooks_pre_ship.clone()).filter(|hook| !hook.trim().is_empty()))
    }
}
