//! Starting a run: its policy, its builder, its tasks, and the consent that it needs.

use nodgate_core::backend;
use nodgate_core::config::WorkerConfig;
use nodgate_core::run::Policy;
use nodgate_core::run::{Consent, GraphOrigin, Input, Origin, Run, Source, StartPoint, TaskSpec};
use nodgate_protocol::*;

use super::Engine;
use super::refresh::{Followed, read_tasks};
use crate::consent::{self, Needs};
use crate::error::EngineResult;
use crate::projects::{self, ProjectContext};
use crate::store::{grants, runs};
use crate::{plans, runners};

/// The tasks of a run that does not pick them from a plan file.
#[derive(Default)]
pub struct Given {
    pub title: String,
    /// The plan that the tasks are from, if they are to be marked there.
    pub plan: Option<String>,
    pub tasks: Vec<TaskSpec>,
    pub graph: GraphOrigin,
    pub warnings: Vec<String>,
}

/// A number that no other run gets while this one is being started. A start that is refused gives it back.
struct Number<'a> {
    engine: &'a Engine,
    value: u32,
}

impl<'a> Number<'a> {
    fn reserve(engine: &'a Engine) -> EngineResult<Self> {
        let mut taken = engine.starting.lock();
        let mut value = engine.db(runs::next_number)?;
        while !taken.insert(value) {
            value += 1;
        }
        Ok(Self { engine, value })
    }
}

impl Drop for Number<'_> {
    fn drop(&mut self) {
        self.engine.starting.lock().remove(&self.value);
    }
}

impl Engine {
    /// The builder that the flag or the settings name, and a warning if a setting was passed over.
    fn backend(
        &self,
        project: &ProjectContext,
        options: &RunOptions,
        workers: &[Worker],
    ) -> EngineResult<(Option<String>, Vec<String>)> {
        if options.backend.is_some() {
            return Ok((options.backend.clone(), Vec::new()));
        }
        let exported = |file| std::fs::read_to_string(file).ok().and_then(|text| backend::exported(&text));
        let own = std::env::home_dir().unwrap_or_default().join(".config/claude-harness/impl-backend.env");
        let settings = [
            (backend::VARIABLE, options.backend_from_environment.clone()),
            ("env.local", exported(project.root().join("env.local"))),
            (t!("Your Nodgate config"), projects::user_config(&self.home)?.backend),
            ("impl-backend.env", exported(own)),
        ];
        Ok(match backend::choose(workers, if project.record.sample { &[] } else { &settings }) {
            Ok(chosen) => (chosen, Vec::new()),
            Err(warning) => (None, vec![warning]),
        })
    }

    /// Leaves in `options` the runners that the run will use. Returns their slots, and a warning about each that fails.
    fn choose_runners(
        &self,
        project: &ProjectContext,
        options: &mut RunOptions,
    ) -> Result<(u32, Vec<String>)> {
        options.runners = self.runners_for(project, &options.runners)?;
        if options.runners.is_empty() {
            return Ok((0, Vec::new()));
        }
        runners::try_for_run(&self.home, &runners::named(&self.home, &options.runners)?)
    }

    /// Those that a run uses if it `asked` for these. None means this computer's sandbox.
    pub(crate) fn runners_for(&self, project: &ProjectContext, asked: &[String]) -> Result<Vec<String>> {
        let mut ids = asked.to_vec();
        if ids.is_empty() && !project.record.sample {
            ids.extend(projects::user_config(&self.home)?.default_runner);
        }
        let mut seen = std::collections::HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        if ids.iter().all(|id| id == LOCAL_RUNNER) {
            ids.clear();
        } else if ids.iter().any(|id| id == LOCAL_RUNNER) {
            let error = Error::new(
                ErrorCode::BadUsage,
                text!("A run cannot use both this computer's sandbox and a runner."),
            );
            return Err(error.hint(text!("Choose one of the two.")));
        }
        Ok(ids)
    }

    /// The remote that a run's pull requests go to, freshly fetched. None for a run that delivers commits.
    fn upstream_for(
        &self,
        project: &ProjectContext,
        options: &RunOptions,
        policy: &Policy,
        branch: &str,
    ) -> EngineResult<Option<String>> {
        let usual = project.config(&policy.environment)?.workflow.deliver;
        let by_default = usual == Deliver::PullRequest
            && options.deliver.is_none()
            && options.branch.is_none()
            && !options.no_commit;
        if !policy.pipeline.lands() || !(by_default || options.deliver == Some(Deliver::PullRequest)) {
            return Ok(None);
        }
        if options.no_commit {
            let error = Error::new(ErrorCode::BadUsage, text!("A pull request needs commits."));
            return Err(error.hint(text!("Choose one of the two.")).into());
        }
        let remote = project.checkout()?.upstream(branch).ok_or_else(projects::forges::no_site)?;
        if project.connect(&remote)?.0.fetch_branch(&remote, branch)?.is_none() {
            let message = text!("{remote} has no branch {branch} for pull requests to go into.");
            return Err(Error::new(ErrorCode::NoBranch, message)
                .hint(text!("Switch to a branch that is published."))
                .into());
        }
        Ok(Some(remote))
    }

    /// Runs the `given` tasks, or without any, those of the plan that `options` names.
    pub(crate) fn start(
        &self,
        project: ProjectId,
        mut options: RunOptions,
        policy: Policy,
        given: Option<Given>,
    ) -> Result<RunView> {
        let mut policy = policy.with_options(&options)?;
        let project_context = self.project(&project)?;
        let (slots, lost_runners) = self.choose_runners(&project_context, &mut options)?;
        policy = policy.with_slots(slots, &options);
        let checkout = project_context.checkout()?;
        let branch = options.branch.clone().map_or_else(|| checkout.branch_for_run(), Ok)?;
        let source = match &given {
            Some(Given { plan: Some(path), .. }) => Source::Plan(path.clone()),
            Some(given) => Source::Given { title: given.title.clone() },
            None => Source::Plan(plans::locate(project_context.root(), options.plan.as_deref())?),
        };
        let Given { tasks: given, graph, warnings, .. } = given.unwrap_or_default();

        let available = project_context.workers(&self.home)?;
        let described: Vec<_> = available.iter().map(WorkerConfig::describe).collect();
        let assigned = given.iter().any(|task| !task.builders.is_empty() || task.verifiers().is_some());
        let (backend, mut warnings) =
            if assigned { (None, warnings) } else { self.backend(&project_context, &options, &described)? };
        warnings.extend(crate::contracts::warnings(&project_context, &policy, &available)?);
        if backend.as_ref().and_then(|name| backend::find(&described, name)).is_some_and(backend::is_cursor) {
            let another_decides = described
                .iter()
                .any(|worker| worker.roles.contains(&Role::Reviewer) && !backend::is_cursor(worker));
            policy = nodgate_core::modes::team::for_cursor(policy, another_decides);
        }
        warnings.extend(lost_runners);
        warnings.extend(project_context.lost_workers(&self.home)?);
        let edits = given.iter().find_map(|task| task.given.as_ref()).map(|work| work.commit.clone());
        let edits = edits.filter(|_| options.no_commit && policy.pipeline.builds());
        let checked_out = checkout.branch()?;
        let tip = checkout.tip_or_head(&branch);
        let start_point = tip.map(|tip| StartPoint { checked_out, tip: tip.to_string().into() });
        let upstream = self.upstream_for(&project_context, &options, &policy, &branch)?;
        let origin = Origin {
            project,
            source,
            branch,
            backend,
            warnings,
            graph,
            edits,
            options,
            start_point,
            upstream,
        };

        if origin.upstream.is_some()
            && given.is_empty()
            && origin.plan().is_some()
            && let Some(run) = self.continued_run(&origin)?
        {
            return Ok(self.view(&run)?);
        }
        let revising = project_context.locks.revising.lock();
        let is_from_plan = origin.plan().is_some() && given.is_empty();
        let followed = is_from_plan.then(|| Followed::now(&project_context, &origin));
        let (mut tasks, plan_context) = if is_from_plan {
            read_tasks(&project_context, &origin, &policy)?
        } else {
            (given, String::new())
        };
        if let Some(first) = tasks.first().filter(|_| tasks.iter().all(|task| task.plan.held.is_some())) {
            let why = first.plan.held.as_deref().unwrap_or_default();
            return Err(Error::new(
                ErrorCode::NothingToDo,
                text!("No task can start. Task {id}: {why}", id = first.plan.id),
            )
            .hint(text!("Change that in the plan, then run it again.")));
        }
        let (mut setup, workers) =
            self.read_setup(&project_context, &origin, &policy, available, &mut tasks, Vec::new())?;
        setup.plan_context = plan_context;
        let ids = tasks.iter().map(|task| &task.plan.id).collect();
        // A run that will be refused makes no branch.
        let overlapping = self.overlapping_runs(&origin, &ids, None)?;
        if origin.options.no_commit {
            let objects = project_context.objects(&checkout)?;
            let files = project_context.uncommitted(&checkout, &objects, &origin)?;
            if let Some(edits) = &origin.edits {
                files.note(objects.tree_of(checkout.tip(&origin.branch)?)?, objects.patch(edits)?.1)?;
            }
        }
        checkout.provide_branch(&origin.branch)?;
        let number = Number::reserve(self)?;
        let id = RunId::from(format!("r{}", number.value));
        let needs = Needs::of(&project_context, &origin, &policy, &setup, &workers, tasks.iter().collect())?;
        let discuss = policy.must_discuss(&origin, &tasks);
        let consent = self.consent_for(&id, &needs, None, None, discuss)?;
        self.cancel_overlapping(&overlapping)?;

        let run = Run::new(id.clone(), origin.clone(), policy, setup.clone(), crate::now());
        let accepted = match &consent {
            Consent::Ask(request)
                if request.scope.is_granted_unasked(origin.options.external_policy, discuss) =>
            {
                Some(consent::grant(&project_context, (**request).clone(), None)?)
            }
            _ => None,
        };
        let input = |db: &rusqlite::Connection| {
            let grant = accepted.map(|terms| grants::insert(db, &origin.project, &id, &terms)).transpose()?;
            Ok(Input::Revise { tasks, setup, consent: grant.map_or(consent, Consent::Granted) })
        };
        self.commit(&id, |store| store.step_new(run, input))?;
        drop(revising);
        self.watch_plan(&id);
        if followed != Some(Followed::now(&project_context, &origin)) {
            self.catch_up_soon(&id);
        }
        Ok(self.view(&id)?)
    }
}
