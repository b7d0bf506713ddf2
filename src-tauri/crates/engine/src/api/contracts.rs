//! `contract/*` and `auto/*`: starting and resuming contract runs, and their lessons.

use nodgate_core::config::ProjectConfig;
use nodgate_core::modes::contract;
use nodgate_core::modes::contract::{LESSONS, VISION};
use nodgate_core::modes::team;
use nodgate_core::run::Autonomy;
use nodgate_core::run::Policy;
use nodgate_core::run::{TaskKind, TaskSpec};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::contracts::{Variables, files, lessons};
use crate::git::Place;
use crate::projects::{self, ProjectContext};
use crate::runtime::starting::Given;
use crate::runtime::stop_file::STOP_FILE;
use crate::runtime::{Engine, audit_log};
use crate::store::{contracts, runs};

/// What a contract run is started from.
pub(crate) struct StartParams {
    project: std::sync::Arc<ProjectContext>,
    config: ProjectConfig,
    pub policy: Policy,
    /// Of its first task.
    pub number: u32,
}

impl Engine {
    /// `shape` gives the run's policy and its task. Numbers are handed out under one lock with the start.
    pub(super) fn start_contract(
        &self,
        project: ProjectId,
        mut options: RunOptions,
        environment: Variables,
        shape: impl FnOnce(StartParams) -> Result<(Policy, TaskSpec)>,
    ) -> Result<RunView> {
        let project_context = self.project(&project)?;
        project_context.ensure_takes_requests()?;
        let config = project_context.config(&environment)?;
        let mut policy = contract::policy(&config);
        let workflow = config.workflow.clone();
        policy.environment = environment;
        let attended = options.approve == Approval::Ask
            && options.external_policy != ExternalPolicy::Allow
            && !options.no_discuss;
        contract::set_confirming(&mut policy, attended || options.confirm_contract);
        let _revising = project_context.locks.revising.lock();
        let number = self
            .db(|db| contracts::last_number(db, &project))?
            .max(audit_log::last_number(project_context.root()))
            + 1;
        let (policy, mut task) =
            shape(StartParams { project: project_context.clone(), config, policy, number })?;

        if task.plan.attachments.is_empty() && project_context.root().join(LESSONS).is_file() {
            task.plan.attachments.push(LESSONS.to_owned());
        }
        if options.branch.is_none() && !options.no_commit {
            let checkout = project_context.checkout()?;
            options.branch = match workflow.auto_merge || !policy.pipeline.builds() {
                true => workflow.trunk_branch.filter(|trunk| checkout.tip(trunk).is_ok()),
                false
                    if task
                        .pipeline
                        .as_ref()
                        .is_some_and(|own| matches!(own.kind, TaskKind::Strategise(_))) =>
                {
                    Some(workflow.branch("", &format!("vision-{number:03}")))
                }
                false => Some(workflow.branch(&task.plan.title, task.plan.id.as_str())),
            };
        }
        // One that no run acted on is from before this run.
        files::remove(project_context.root(), STOP_FILE);
        self.start(
            project,
            options,
            policy,
            Some(Given { title: task.plan.title.clone(), tasks: vec![task], ..Given::default() }),
        )
    }

    /// A new task for the wish and the contract of an earlier one.
    fn under_contract(&self, params: &StartParams, task: Option<&TaskId>) -> Result<TaskSpec> {
        let earlier =
            self.db(|db| contracts::agreed(db, &params.project.record.id, task))?.ok_or_else(|| {
                let message = task.map_or(t!("No contract has been agreed yet.").to_owned(), |task| {
                    t!("{task} has no agreed contract.")
                });
                Error::new(ErrorCode::NothingToDo, message)
                    .hint(text!("Have one planned and accept it, then try again."))
            })?;
        let spec = TaskSpec::for_requirement(params.number, &earlier.spec.plan.brief)?;
        Ok(TaskSpec { blueprint: earlier.blueprint().cloned(), ..spec })
    }
}

impl Handle<ContractRun> for Engine {
    fn handle(
        &self,
        ContractRun { project, requirement, options, environment }: ContractRun,
    ) -> Result<RunView> {
        self.start_contract(project, options, environment, |params| {
            Ok((params.policy, TaskSpec::for_requirement(params.number, &requirement)?))
        })
    }
}

impl Handle<ContractPlan> for Engine {
    fn handle(
        &self,
        ContractPlan { project, requirement, options, environment }: ContractPlan,
    ) -> Result<RunView> {
        self.start_contract(project, options, environment, |params| {
            Ok((contract::plan_only(params.policy), TaskSpec::for_requirement(params.number, &requirement)?))
        })
    }
}

impl Handle<ContractBuild> for Engine {
    fn handle(
        &self,
        ContractBuild { project, task, options, environment }: ContractBuild,
    ) -> Result<RunView> {
        self.start_contract(project, options, environment, |params| {
            let task = self.under_contract(&params, task.as_ref())?;
            Ok((contract::build_only(params.policy), task))
        })
    }
}

impl Handle<ContractEvaluate> for Engine {
    fn handle(&self, request: ContractEvaluate) -> Result<RunView> {
        let ContractEvaluate { project, task, commits, mut options, environment } = request;
        let unoffered = task.as_ref().filter(|_| commits.is_none());
        let unoffered = unoffered.map(|task| self.db(|db| contracts::unoffered(db, &project, task)));
        if let Some(earlier) = unoffered.transpose()?.flatten() {
            return self.start_contract(project, options, environment, |params| {
                let spec =
                    TaskSpec { built: earlier.built(), ..self.under_contract(&params, task.as_ref())? };
                Ok((contract::evaluate_only(params.policy), spec))
            });
        }

        let project_context = self.project(&project)?;
        let (mut work, place) = self.existing_work(&project_context, commits.as_deref())?;
        // A fix goes where the work is.
        options.no_commit |= place == Place::Files;
        options.branch = Some(project_context.checkout()?.branch_for_run()?);
        self.start_contract(project, options, environment, |params| {
            work.plan.id = TaskSpec::numbered_id(params.number);
            if task.is_some() {
                work = TaskSpec { given: work.given, ..self.under_contract(&params, task.as_ref())? };
            }
            let mut policy = match place {
                Place::Files | Place::Tip => contract::evaluate_only(params.policy),
                Place::History | Place::Elsewhere => team::review_only(params.policy),
            };
            if let Some(review) = policy.pipeline.review_mut() {
                review.passes.retain(|pass| pass.lens != Lens::Alignment || work.blueprint.is_some());
            }
            Ok((policy, work))
        })
    }
}

impl Handle<AutoStart> for Engine {
    fn handle(&self, AutoStart { project, options, environment }: AutoStart) -> Result<RunView> {
        self.start_contract(
            project,
            options,
            environment,
            |StartParams { project: project_context, config, mut policy, number }| {
                if !config.autonomous.enabled {
                    return Err(Error::new(
                        ErrorCode::AutonomyOff,
                        text!("Autonomous mode is switched off for this project."),
                    )
                    .hint(text!(
                        "Switch it on. That is kept as autonomous.enabled in the project's settings."
                    )));
                }
                if projects::read_settings(&project_context.root().join(VISION))?.trim().is_empty() {
                    return Err(Error::new(
                        ErrorCode::NothingToDo,
                        text!("The project has no vision to work towards."),
                    )
                    .hint(text!(
                        "Write the project's long-term goals first. They are in Settings, under This project."
                    )));
                }
                for live in
                    self.db(runs::live)?.iter().filter(|live| live.project == project_context.record.id)
                {
                    if self.run(&live.id, |run| run.autonomy().is_some())? {
                        return Err(Error::new(
                            ErrorCode::RunActive,
                            text!("Run {id} is already working on the vision.", id = live.id),
                        )
                        .hint(text!("Resume it, decide its changes in the Inbox, or cancel it.")));
                    }
                }
                contract::set_confirming(&mut policy, false);
                let task =
                    contract::strategist(&policy, Autonomy { limits: config.autonomous, first: number });
                Ok((policy, task))
            },
        )
    }
}

impl Handle<AutoEnable> for Engine {
    fn handle(&self, AutoEnable { project }: AutoEnable) -> Result<()> {
        super::onboarding::edit_settings(self.project(&project)?.root(), &[("autonomous", "enabled", true)])
    }
}

impl Handle<ContractResume> for Engine {
    fn handle(&self, ContractResume { project, autonomous, requirement }: ContractResume) -> Result<RunView> {
        let asked_for = |trail: &Trail| {
            let same = |wish: &String| trail.tasks.iter().any(|task| task.requirement == wish.trim());
            trail.autonomous == autonomous && requirement.as_ref().is_none_or(same)
        };
        for summary in self.db(runs::live)?.into_iter().rev().filter(|live| live.project == project) {
            if self.run(&summary.id, contract::trail)?.as_ref().is_some_and(asked_for) {
                files::remove(self.project(&project)?.root(), STOP_FILE);
                return self.handle(RunResume { run: summary.id });
            }
        }
        Err(Error::new(ErrorCode::NothingToDo, text!("There is no such unfinished run to resume."))
            .hint(text!("Start it afresh. A blocked task is tried again from the Inbox.")))
    }
}

impl Handle<TrailRead> for Engine {
    fn handle(&self, TrailRead { run }: TrailRead) -> Result<Option<Trail>> {
        self.await_exports();
        let mut trail = self.run(&run, contract::trail)?;
        for round in trail.iter_mut().flat_map(|trail| &mut trail.tasks).flat_map(|task| &mut task.rounds) {
            nodgate_core::findings::name_reviews(&mut round.reviews);
        }
        Ok(trail)
    }
}

impl Handle<LessonsRead> for Engine {
    fn handle(&self, LessonsRead { project }: LessonsRead) -> Result<Lessons> {
        Ok(Lessons { path: LESSONS.to_owned(), text: lessons::read(&*self.project(&project)?)? })
    }
}

impl Handle<LessonsSave> for Engine {
    fn handle(&self, LessonsSave { project, base, text }: LessonsSave) -> Result<Lessons> {
        let edit = |saved: String| match nodgate_core::plan::merge(&base, &text, &saved) {
            PlanMerge::Merged { text } => Ok(text),
            PlanMerge::Clash(_) => {
                Err(Error::new(ErrorCode::Stale, text!("The same lessons were changed elsewhere meanwhile."))
                    .hint(text!("Copy your text, open the lessons again and put it in.")))
            }
        };
        Ok(lessons::update(&*self.project(&project)?, edit)?)
    }
}
