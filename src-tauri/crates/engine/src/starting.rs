//! Starting a run: its policy, its builder, its tasks, and the consent that it needs.

use nodgate_core::backend;
use nodgate_core::config::WorkerConfig;
use nodgate_core::plan::Assigned;
use nodgate_core::policy::{Pass, Policy};
use nodgate_core::run::{Consent, Crew, Input, Origin, Outset, Run, Source, TaskSpec};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::consent::{self, Needs};
use crate::fault::Fallible;
use crate::git::Place;
use crate::projects::{self, Site};
use crate::runs::read_tasks;
use crate::store::{grants, runs};
use crate::{Engine, plans};

const MOST_PARALLEL: u32 = 64;

/// The tasks of a run that follows no plan file.
#[derive(Default)]
pub struct Given {
    pub title: String,
    pub tasks: Vec<TaskSpec>,
    pub crew: Crew,
    pub warnings: Vec<String>,
}

/// A number that no other run gets while this one is being started. A start that is refused gives it back.
struct Number<'a> {
    engine: &'a Engine,
    value: u32,
}

impl<'a> Number<'a> {
    fn reserve(engine: &'a Engine) -> Fallible<Self> {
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
        site: &Site,
        options: &RunOptions,
        workers: &[Worker],
    ) -> Fallible<(Option<String>, Vec<String>)> {
        if options.backend.is_some() {
            return Ok((options.backend.clone(), Vec::new()));
        }
        let exported = |file| std::fs::read_to_string(file).ok().and_then(|text| backend::exported(&text));
        let own = std::env::home_dir().unwrap_or_default().join(".config/claude-harness/impl-backend.env");
        let settings = [
            (backend::VARIABLE, options.backend_from_environment.clone()),
            ("env.local", exported(site.root().join("env.local"))),
            (t!("Your Nodgate config"), projects::user_config(&self.home)?.backend),
            ("impl-backend.env", exported(own)),
        ];
        Ok(match backend::choose(workers, if site.project.sample { &[] } else { &settings }) {
            Ok(chosen) => (chosen, Vec::new()),
            Err(warning) => (None, vec![warning]),
        })
    }

    /// Runs the `given` tasks, or without any, those of the plan that `options` names.
    pub(crate) fn start(
        &self,
        project: ProjectId,
        options: RunOptions,
        mut policy: Policy,
        given: Option<Given>,
    ) -> Result<RunView> {
        let allowed = options.external_policy == ExternalPolicy::Allow;
        policy.approve = options.approve;
        policy.questions &= !options.no_discuss && !allowed;
        policy.parallel = options.parallel.unwrap_or(policy.parallel);
        if !(1..=MOST_PARALLEL).contains(&policy.parallel) {
            return Err(Error::new(
                ErrorCode::BadUsage,
                t!("From 1 to {MOST_PARALLEL} tasks can run at once."),
            )
            .hint(t!("Choose a number in that range.")));
        }
        let site = self.site(&project)?;
        let checkout = site.checkout()?;
        let branch = options.branch.clone().map_or_else(|| checkout.branch_for_run(), Ok)?;
        let source = match &given {
            Some(given) => Source::Given { title: given.title.clone() },
            None => Source::Plan(plans::locate(site.root(), options.plan.as_deref())?),
        };
        let Given { tasks: given, crew, warnings, .. } = given.unwrap_or_default();

        let available = site.workers(&self.home)?;
        let described: Vec<_> = available.iter().map(WorkerConfig::describe).collect();
        let assigned = given.iter().any(|task| task.terms.is_some());
        let (backend, mut warnings) =
            if assigned { (None, warnings) } else { self.backend(&site, &options, &described)? };
        warnings.extend(crate::contracts::warnings(&site, &policy, &available)?);
        if backend.as_ref().and_then(|name| backend::find(&described, name)).is_some_and(backend::is_cursor) {
            policy = policy.lean();
            policy.passes.extend((!policy.builds).then_some(Pass::SECOND_OPINION));
        }
        warnings.extend(site.lost_workers(&self.home)?);
        let edits = given.iter().find_map(|task| task.given.as_ref()).map(|work| work.commit.clone());
        let edits = edits.filter(|_| options.no_commit && policy.builds);
        let checked_out = checkout.branch()?;
        let tip = checkout.tip(&branch).ok().or_else(|| checkout.refname_to_id("HEAD").ok());
        let outset = tip.map(|tip| Outset { checked_out, tip: tip.to_string().into() });
        let origin = Origin { project, source, branch, backend, warnings, crew, edits, options, outset };

        let revising = site.revising.lock();
        let mut tasks = if origin.plan().is_some() { read_tasks(&site, &origin, &policy)? } else { given };
        if let Some(first) = tasks.first().filter(|_| tasks.iter().all(|task| task.plan.held.is_some())) {
            let why = first.plan.held.as_deref().unwrap_or_default();
            return Err(Error::new(
                ErrorCode::NothingToDo,
                t!("No task can start. Task {id}: {why}", id = first.plan.id),
            )
            .hint(t!("Change that in the plan, then run it again.")));
        }
        let (setup, workers) = self.read_setup(&site, &origin, &policy, available, &mut tasks, Vec::new())?;
        let ids = tasks.iter().map(|task| &task.plan.id).collect();
        // A run that will be refused makes no branch.
        self.rivals(&origin, &ids, None)?;
        if origin.options.no_commit {
            let vault = site.vault(&checkout)?;
            let files = site.uncommitted(&checkout, &vault, &origin)?;
            if let Some(edits) = &origin.edits {
                files.note(vault.tree_of(checkout.tip(&origin.branch)?)?, vault.patch(edits)?.1)?;
            }
        }
        checkout.provide_branch(&origin.branch)?;
        let number = Number::reserve(self)?;
        let id = RunId::from(format!("r{}", number.value));
        let needs = Needs::of(&site, (&origin, &policy), &setup, &workers, tasks.iter().collect())?;
        let discuss = crate::runs::must_discuss(&origin, &policy, &tasks);
        let consent = self.consent_for(&id, &needs, None, None, discuss)?;
        self.claim(&origin, &ids, None)?;

        let run = Run::new(id.clone(), origin.clone(), policy, setup.clone(), crate::now());
        let accepted = match &consent {
            // Running commands without a sandbox needs a yes of its own, whatever the policy.
            Consent::Ask(request)
                if (allowed || request.scope.needs_no_asking() && !discuss) && !request.scope.unconfined =>
            {
                Some(consent::accept(&site, (**request).clone(), None)?)
            }
            _ => None,
        };
        let input = |db: &rusqlite::Connection| {
            let grant = accepted.map(|terms| grants::insert(db, &origin.project, &id, &terms)).transpose()?;
            Ok(Input::Revise { tasks, setup, consent: grant.map_or(consent, Consent::Granted) })
        };
        self.commit(&id, |ledger| ledger.step_new(run, input))?;
        drop(revising);
        self.follow_plan(&id);
        self.handle(RunRead { run: id })
    }

    /// The task that has existing work judged: the commits in `range`, or else the latest edits.
    pub(crate) fn existing_work(&self, site: &Site, range: Option<&str>) -> Fallible<(TaskSpec, Place)> {
        let checkout = site.checkout()?;
        let work = checkout
            .existing_work(range.filter(|range| *range != "all"), &site.git_state(&checkout)?.edits)?;
        let plan = Assigned {
            id: "review".into(),
            title: t!("Review {name}", name = work.name),
            brief: work.account,
            ..Assigned::default()
        };
        let snapshot = site.vault(&checkout)?.freeze(work.before, work.after)?;
        Ok((TaskSpec { plan, given: Some(snapshot), ..TaskSpec::default() }, work.place))
    }

    /// Has the work that `options.tasks` names judged.
    pub(crate) fn start_review(
        &self,
        project: ProjectId,
        options: RunOptions,
        policy: Policy,
    ) -> Result<RunView> {
        let (task, _) = self.existing_work(&*self.site(&project)?, options.tasks.as_deref())?;
        let given = Given { title: task.plan.title.clone(), tasks: vec![task], ..Given::default() };
        self.start(project, options, policy.review_only(), Some(given))
    }
}

impl Handle<RunStart> for Engine {
    fn handle(&self, RunStart { project, options }: RunStart) -> Result<RunView> {
        match options.reviewer_only {
            true => self.start_review(project, options, Policy::team()),
            false => self.start(project, options, Policy::team(), None),
        }
    }
}
