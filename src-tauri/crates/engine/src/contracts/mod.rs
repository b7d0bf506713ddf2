//! Contract runs: starting and resuming them, the person's rulings, lessons, and the audit trail.

mod files;
mod lessons;
mod rulings;
mod trail;

use std::collections::BTreeMap;

use nodgate_core::config::{ProjectConfig, WorkerConfig};
use nodgate_core::contract::{self, Autonomy, LESSONS, VISION};
use nodgate_core::policy::Policy;
use nodgate_core::run::{Input, Origin, TaskSpec, helm};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

pub use self::lessons::keep_lessons;
pub use self::trail::trail_due;
use crate::Engine;
use crate::fault::Fallible;
use crate::git::Place;
use crate::projects::{self, Site};
use crate::starting::Given;
use crate::store::{contracts, runs};

const STOP_FILE: &str = ".agents/.stop";

type Environment = BTreeMap<String, String>;

/// What a contract run is started from.
pub(crate) struct Outset {
    site: std::sync::Arc<Site>,
    config: ProjectConfig,
    pub policy: Policy,
    /// Of its first task.
    pub number: u32,
}

/// The settings that a run passes over, in words.
pub fn warnings(site: &Site, policy: &Policy, workers: &[WorkerConfig]) -> Fallible<Vec<String>> {
    let Some(pipeline) = &policy.pipeline else {
        return Ok(if policy.builds { site.config(&Environment::new())?.warnings } else { Vec::new() });
    };
    let workers: Vec<_> = workers.iter().map(WorkerConfig::describe).collect();
    let (config, checkout) = (site.config(&pipeline.environment)?, site.checkout()?);
    let trunk = config.workflow.trunk_branch.filter(|trunk| checkout.tip(trunk).is_err());
    let trunk = trunk.map(|trunk| t!("workflow.trunk_branch is ignored: there is no branch \"{trunk}\"."));
    Ok([config.warnings, Vec::from_iter(trunk), pipeline.casting.warnings(&workers)].concat())
}

/// The project's commands and settings as a run has them. A contract run's own hooks go before the usual ones.
pub fn commands(site: &Site, policy: &Policy) -> Fallible<(Commands, ProjectConfig)> {
    let Some(pipeline) = &policy.pipeline else { return site.commands() };
    let (commands, mut config) = site.commands_under(&pipeline.environment)?;
    let (native, hooks) = (&config.native, &mut config.hooks);
    for (own, hook) in [
        (&native.hooks_pre_build, &mut hooks.task_start),
        (&native.hooks_post_eval, &mut hooks.task_complete),
    ] {
        match hook.as_ref().filter(|usual| !usual.trim().is_empty()) {
            _ if own.trim().is_empty() => {}
            // On lines of their own, since either may end in a comment.
            Some(usual) => *hook = Some(format!("(\n{own}\n) && (\n{usual}\n)")),
            None => *hook = Some(own.clone()),
        }
    }
    Ok((commands, config))
}

impl Engine {
    /// `shape` gives the run's policy and its task. Numbers are handed out under one lock with the start.
    pub(crate) fn start_contract(
        &self,
        project: ProjectId,
        (mut options, environment): (RunOptions, Environment),
        shape: impl FnOnce(Outset) -> Result<(Policy, TaskSpec)>,
    ) -> Result<RunView> {
        let site = self.site(&project)?;
        if site.project.sample {
            let message =
                t!("The sample's practice agents follow a script, and cannot take on a wish of yours.");
            return Err(Error::new(ErrorCode::NoAgent, message)
                .hint(t!("Open a project of your own, with a real agent.")));
        }
        let config = site.config(&environment)?;
        let (mut policy, workflow) = (Policy::configured(&config), config.workflow.clone());
        if let Some(pipeline) = &mut policy.pipeline {
            pipeline.environment = environment;
            let attended = options.approve == Approval::Ask
                && options.external_policy != ExternalPolicy::Allow
                && !options.no_discuss;
            pipeline.confirms = attended || options.confirm_contract;
        }
        let _revising = site.revising.lock();
        let number =
            self.db(|db| contracts::last_number(db, &project))?.max(trail::last_number(site.root())) + 1;
        let (policy, mut task) = shape(Outset { site: site.clone(), config, policy, number })?;

        if task.plan.attachments.is_empty() && site.root().join(LESSONS).is_file() {
            task.plan.attachments.push(LESSONS.to_owned());
        }
        if options.branch.is_none() && !options.no_commit {
            let checkout = site.checkout()?;
            options.branch = match workflow.auto_merge || !policy.builds {
                true => workflow.trunk_branch.filter(|trunk| checkout.tip(trunk).is_ok()),
                false if policy.autonomy().is_some() => {
                    Some(workflow.branch("", &format!("vision-{number:03}")))
                }
                false => Some(workflow.branch(&task.plan.title, task.plan.id.as_str())),
            };
        }
        // One that nobody heeded is from before this run.
        files::remove(site.root(), STOP_FILE);
        self.start(
            project,
            options,
            policy,
            Some(Given { title: task.plan.title.clone(), tasks: vec![task], ..Given::default() }),
        )
    }

    /// A new task for the wish and the contract of an earlier one.
    fn under_contract(&self, outset: &Outset, task: Option<&TaskId>) -> Result<TaskSpec> {
        let earlier =
            self.db(|db| contracts::agreed(db, &outset.site.project.id, task))?.ok_or_else(|| {
                let message = task.map_or(t!("No contract has been agreed yet.").to_owned(), |task| {
                    t!("{task} has no agreed contract.")
                });
                Error::new(ErrorCode::NothingToDo, message)
                    .hint(t!("Have one planned and accept it, then try again."))
            })?;
        let spec = contract::task(outset.number, &earlier.spec.plan.brief)?;
        Ok(TaskSpec { blueprint: earlier.blueprint().cloned(), ..spec })
    }

    /// Stops the project's contract runs if `.agents/.stop` is there. It is looked for as each phase ends.
    pub(crate) fn heed_stop_file(&self, run: &RunId) -> Fallible<()> {
        let origin = |run: &RunId| -> Fallible<Option<Origin>> {
            self.run(run, |run| run.head.policy.pipeline.as_ref().map(|_| run.head.origin.clone()))
        };
        let Some(Origin { project, .. }) = origin(run)? else { return Ok(()) };
        let site = self.site(&project)?;
        if site.root().join(STOP_FILE).exists() {
            for live in self.db(runs::live)?.into_iter().filter(|live| live.project == project) {
                if origin(&live.id)?.is_some() {
                    self.apply(&live.id, Input::Stop)?;
                }
            }
            files::remove(site.root(), STOP_FILE);
        }
        Ok(())
    }
}

impl Handle<ContractRun> for Engine {
    fn handle(
        &self,
        ContractRun { project, requirement, options, environment }: ContractRun,
    ) -> Result<RunView> {
        self.start_contract(project, (options, environment), |outset| {
            Ok((outset.policy, contract::task(outset.number, &requirement)?))
        })
    }
}

impl Handle<ContractPlan> for Engine {
    fn handle(
        &self,
        ContractPlan { project, requirement, options, environment }: ContractPlan,
    ) -> Result<RunView> {
        self.start_contract(project, (options, environment), |outset| {
            Ok((outset.policy.plan_only(), contract::task(outset.number, &requirement)?))
        })
    }
}

impl Handle<ContractBuild> for Engine {
    fn handle(
        &self,
        ContractBuild { project, task, options, environment }: ContractBuild,
    ) -> Result<RunView> {
        self.start_contract(project, (options, environment), |outset| {
            let task = self.under_contract(&outset, task.as_ref())?;
            Ok((outset.policy.build_only(), task))
        })
    }
}

impl Handle<ContractEvaluate> for Engine {
    fn handle(&self, request: ContractEvaluate) -> Result<RunView> {
        let ContractEvaluate { project, task, commits, mut options, environment } = request;
        let unoffered = task.as_ref().filter(|_| commits.is_none());
        let unoffered = unoffered.map(|task| self.db(|db| contracts::unoffered(db, &project, task)));
        if let Some(earlier) = unoffered.transpose()?.flatten() {
            return self.start_contract(project, (options, environment), |outset| {
                let spec =
                    TaskSpec { built: earlier.built(), ..self.under_contract(&outset, task.as_ref())? };
                Ok((outset.policy.evaluate_only(), spec))
            });
        }

        let site = self.site(&project)?;
        let (mut work, place) = self.existing_work(&site, commits.as_deref())?;
        // A fix goes where the work is.
        options.no_commit |= place == Place::Files;
        options.branch = Some(site.checkout()?.branch_for_run()?);
        self.start_contract(project, (options, environment), |outset| {
            work.plan.id = contract::task_id(outset.number);
            if task.is_some() {
                work = TaskSpec { given: work.given, ..self.under_contract(&outset, task.as_ref())? };
            }
            let mut policy = match place {
                Place::Files | Place::Tip => outset.policy.evaluate_only(),
                Place::History => outset.policy.review_only(),
            };
            policy.passes.retain(|pass| pass.lens != Lens::Alignment || work.blueprint.is_some());
            Ok((policy, work))
        })
    }
}

impl Handle<AutoStart> for Engine {
    fn handle(&self, AutoStart { project, options, environment }: AutoStart) -> Result<RunView> {
        self.start_contract(project, (options, environment), |Outset { site, config, mut policy, number }| {
            if !config.autonomous.enabled {
                return Err(Error::new(
                    ErrorCode::PolicyRefused,
                    t!("Autonomous mode is switched off for this project."),
                )
                .hint(t!("Set autonomous.enabled to true in .agents/config.toml.")));
            }
            if projects::read_settings(&site.root().join(VISION))?.trim().is_empty() {
                return Err(Error::new(
                    ErrorCode::NothingToDo,
                    t!("The project has no vision to work towards."),
                )
                .hint(t!("Write one first, in Settings or with `nodgate vision`.")));
            }
            for live in self.db(runs::live)?.iter().filter(|live| live.project == site.project.id) {
                if self.run(&live.id, |run| run.head.policy.autonomy().is_some())? {
                    return Err(Error::new(
                        ErrorCode::RunActive,
                        t!("Run {id} is already working on the vision.", id = live.id),
                    )
                    .hint(t!("Resume it, decide its changes in the Inbox, or cancel it.")));
                }
            }
            let task = helm(config.autonomous.max_tasks_per_session);
            if let Some(pipeline) = &mut policy.pipeline {
                pipeline.confirms = false;
                pipeline.autonomy = Some(Autonomy { limits: config.autonomous, first: number });
            }
            Ok((policy, task))
        })
    }
}

impl Handle<ContractResume> for Engine {
    fn handle(&self, ContractResume { project, autonomous, requirement }: ContractResume) -> Result<RunView> {
        let asked_for = |trail: &Trail| {
            let same = |wish: &String| trail.tasks.iter().any(|task| task.requirement == wish.trim());
            trail.autonomous == autonomous && requirement.as_ref().is_none_or(same)
        };
        for summary in self.db(runs::live)?.into_iter().rev().filter(|live| live.project == project) {
            if self.run(&summary.id, |run| run.trail())?.as_ref().is_some_and(asked_for) {
                files::remove(self.site(&project)?.root(), STOP_FILE);
                return self.handle(RunResume { run: summary.id });
            }
        }
        Err(Error::new(ErrorCode::NothingToDo, t!("There is no such unfinished run to resume."))
            .hint(t!("Start it without --resume. A blocked task is tried again from the Inbox.")))
    }
}

impl Handle<TrailRead> for Engine {
    fn handle(&self, TrailRead { run }: TrailRead) -> Result<Option<Trail>> {
        trail::await_exports();
        let mut trail = self.run(&run, |run| run.trail())?;
        for round in trail.iter_mut().flat_map(|trail| &mut trail.tasks).flat_map(|task| &mut task.rounds) {
            contract::documents::name_reviews(&mut round.reviews);
        }
        Ok(trail)
    }
}
