//! Keeping runs in step with their plan and settings, and reading them.

use std::collections::{BTreeSet, HashMap, HashSet};

use nodgate_core::config::WorkerConfig;
use nodgate_core::policy::Policy;
use nodgate_core::run::{Head, HookEvent, Input, Origin, Setup, TaskSpec, offers_choices};
use nodgate_core::team::Team;
use nodgate_core::{backend, plan, risk, sprint, words};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::consent::Needs;
use crate::fault::Fallible;
use crate::git::{Checkout, Hooks, tree};
use crate::projects::{self, Site};
use crate::store::{events, runs};
use crate::{Engine, agents, plans, work};

pub fn read_tasks(site: &Site, origin: &Origin, policy: &Policy) -> Result<Vec<TaskSpec>> {
    let path = origin.plan().ok_or_else(|| Error::missing(t!("There is no plan file for this run.")))?;
    let plan = plans::read(&site.root().join(path), &site.agreed_plan(origin, path)?, Some(&origin.branch))?;
    let by_key: HashMap<_, _> = plan.tasks.iter().map(|task| (task.key.as_str(), task)).collect();
    let spec = |plan: plan::Assigned| {
        let task = by_key[plan.id.as_str()];
        let sprint = policy.sprints.then(|| sprint::of(task));
        TaskSpec { plan, sprint, priority: task.priority, agent: task.agent.clone(), ..TaskSpec::default() }
    };
    Ok(plan::select(&plan, origin.options.tasks.as_deref())?.into_iter().map(spec).collect())
}

/// As they are on the run's branch, or else on the one that it will be made from.
fn check_files(checkout: &Checkout, origin: &Origin, checks: &[String]) -> BTreeSet<String> {
    let tip = checkout.tip(&origin.branch).ok().or_else(|| checkout.refname_to_id("HEAD").ok());
    let Some(commit) = tip.and_then(|tip| checkout.find_commit(tip).ok()) else { return BTreeSet::new() };
    risk::check_files(checks, |path| {
        let text = tree::read(checkout, commit.tree_id(), path).ok()??;
        Some(String::from_utf8_lossy(&text).into_owned())
    })
}

/// Whether the opening questions are asked even if consent need not be.
pub fn must_discuss(origin: &Origin, policy: &Policy, tasks: &[TaskSpec]) -> bool {
    policy.questions && offers_choices(tasks, origin.options.tasks.is_some())
}

impl Engine {
    /// Also gives each task the builder that is pinned to its type of agent, unless a flag names one for
    /// all. The builders in `also` join the team whatever is named.
    pub(crate) fn read_setup(
        &self,
        site: &Site,
        origin: &Origin,
        policy: &Policy,
        mut workers: Vec<WorkerConfig>,
        tasks: &mut [TaskSpec],
        mut also: Vec<WorkerId>,
    ) -> Fallible<(Setup, Vec<WorkerConfig>)> {
        workers = crate::graphs::with_variants(workers, &origin.crew.variants)?;
        let unusable: Vec<_> = workers.iter().filter_map(agents::ineligible).collect();
        workers.retain(|worker| agents::ineligible(worker).is_none());
        let assigned = tasks.iter().flat_map(|task| &task.terms).flat_map(|terms| &terms.builders);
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
        let team =
            Team::assemble(described, policy, origin.backend.as_deref(), &also, options.external_policy)
                .map_err(|error| Error {
                    message: [
                        vec![error.message],
                        unusable,
                        site.lost_workers(&self.home).unwrap_or_default(),
                    ]
                    .concat()
                    .join(" "),
                    ..error
                })?;

        let checkout = site.checkout()?;
        let commit_hooks = Hooks::of(&checkout, &site.reread_git(&checkout)?.config)?;
        let commit_hooks = commit_hooks.filter(|_| !options.no_commit && policy.builds && policy.offers);
        // Taken first, so that an edit made while they are read is found later.
        let settings = site.settings_stamp()?;
        // A run that only reviews runs nothing.
        let (commands, config) =
            if policy.builds { crate::contracts::commands(site, policy)? } else { Default::default() };
        let said = |command: &String| !command.trim().is_empty();
        let mut checks = projects::checks(&commands, &config);
        let demands = Vec::from_iter(self.pre_ship_hook(origin, &config)?);
        checks.extend(demands.clone());
        let wants_suggestion = policy.builds && checks.is_empty() && site.wants_suggestion()?;
        let hooks = [
            (HookEvent::RunStart, config.hooks.run_start),
            (HookEvent::TaskStart, config.hooks.task_start),
            (HookEvent::TeammateIdle, config.hooks.teammate_idle),
            (HookEvent::TaskComplete, config.hooks.task_complete),
        ];
        let setup = Setup {
            team,
            paces,
            check_files: check_files(&checkout, origin, &checks),
            checks,
            demands,
            check_network: config.ci.network,
            install: work::with_hooks_installed(commands.setup, commit_hooks.as_ref(), site.root()),
            commit_hooks: commit_hooks.is_some(),
            convention: checkout.convention(&origin.branch),
            wants_suggestion,
            settings,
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
    pub(crate) fn refresh(&self, run: &RunId) -> Fallible<()> {
        self.refresh_with(run, None)
    }

    /// Refreshes a run if the project's settings are no longer those that it has read.
    pub(crate) fn follow_settings(&self, run: &RunId) -> Fallible<()> {
        let (project, read) =
            self.run(run, |run| (run.head.origin.project.clone(), run.head.setup.settings.clone()))?;
        if self.site(&project)?.settings_stamp()? == read { Ok(()) } else { self.refresh(run) }
    }

    /// `builder` joins the team, even where the run names another.
    fn refresh_with(&self, run: &RunId, builder: Option<WorkerId>) -> Fallible<()> {
        let site = self.site_of(run)?;
        let _revising = site.revising.lock();
        let mut also =
            self.run(run, |run| run.tasks.iter().filter_map(|task| task.pinned.clone()).collect::<Vec<_>>())?;
        also.extend(builder);
        let (head, known, asked) = self.run(run, |run| {
            let known: Vec<_> = run
                .tasks
                .iter()
                .map(|task| (task.spec.clone(), task.is_under_way(), task.is_removed(), task.has_started()))
                .collect();
            (run.head.clone(), known, run.consent_item().cloned())
        })?;
        let Head { origin, policy, .. } = &head;
        let mut tasks = match read_tasks(&site, origin, policy) {
            Ok(tasks) => tasks,
            Err(error) if error.code == ErrorCode::NothingToDo => Vec::new(),
            Err(_) => known.iter().filter(|task| !task.2).map(|task| task.0.clone()).collect(),
        };
        head.narrow(&mut tasks);
        if head.has_been_over {
            let known: HashSet<_> = known.iter().filter(|task| !task.2).map(|task| &task.0.plan.id).collect();
            tasks.retain(|task| known.contains(&task.plan.id));
        }
        let (mut setup, workers) =
            self.read_setup(&site, origin, policy, site.workers(&self.home)?, &mut tasks, also)?;
        // What a run teaches counts from the next one on.
        setup.paces.clone_from(&head.setup.paces);

        let under_way: Vec<_> = known.iter().filter(|task| task.1).map(|task| &task.0).collect();
        let started: HashSet<_> = under_way.iter().map(|task| &task.plan.id).collect();
        let covered =
            under_way.iter().copied().chain(tasks.iter().filter(|task| !started.contains(&task.plan.id)));
        let mut needs = Needs::of(&site, (origin, policy), &setup, &workers, covered.collect())?;
        needs.started = known.iter().filter(|task| task.3).map(|task| &task.0.plan.id).collect();
        let discuss = head.answers.is_none() && must_discuss(origin, policy, &tasks);
        let consent = self.consent_for(run, &needs, head.grant.as_ref(), asked.as_ref(), discuss)?;
        self.apply(run, Input::Revise { tasks, setup, consent })
    }

    /// Refreshes a live run now, and whenever its plan file changes.
    pub(crate) fn follow_plan(&self, run: &RunId) {
        let (engine, id) = (self.clone(), run.clone());
        // On a thread of its own, since a refresh can end the run and with it this watch.
        let changed = move || {
            let (engine, id) = (engine.clone(), id.clone());
            std::thread::spawn(move || {
                let live = engine.run(&id, |run| !run.head.state.has_ended());
                if let Err(fault) = live.and_then(|live| if live { engine.refresh(&id) } else { Ok(()) }) {
                    tracing::warn!(run = %id, error = %fault.0, "could not follow the plan");
                }
            });
        };
        let watch = self.run(run, |run| run.head.origin.clone()).and_then(|origin| {
            let site = self.site(&origin.project)?;
            Ok(origin
                .plan()
                .map(|plan| plans::watch(&site.root().join(plan), changed.clone()))
                .transpose()?)
        });
        match watch {
            Ok(watch) => self.plan_watches.lock().extend(watch.map(|watch| (run.clone(), watch))),
            Err(fault) => tracing::warn!(%run, error = %fault.0, "could not watch the plan"),
        }
        // Asked only now, so that no ending falls between the look and the watch.
        if self.run(run, |run| run.head.state.has_ended()).unwrap_or(true) {
            self.plan_watches.lock().remove(run);
        }
        changed();
    }

    /// Makes sure that no other run is working on any of `tasks`. One that has yet to start gives way.
    pub(crate) fn claim(
        &self,
        origin: &Origin,
        tasks: &HashSet<&TaskId>,
        except: Option<&RunId>,
    ) -> Fallible<()> {
        self.rivals(origin, tasks, except)?.iter().try_for_each(|other| self.apply(other, Input::Cancel))
    }

    /// The runs that would give way to a claim, or why it would be refused.
    pub(crate) fn rivals(
        &self,
        origin: &Origin,
        tasks: &HashSet<&TaskId>,
        except: Option<&RunId>,
    ) -> Fallible<Vec<RunId>> {
        let live =
            self.db(runs::live)?.into_iter().filter(|run| run.project == origin.project).map(|run| run.id);
        let mut others: BTreeSet<_> =
            live.chain(self.db(|db| runs::with_open_proposals(db, &origin.project))?).collect();
        others.retain(|other| Some(other) != except);
        let mut unstarted_rivals = Vec::new();
        for other in others {
            let (shared, unstarted) = self.run(&other, |run| {
                let same_plan = origin.plan().is_some()
                    && (&run.head.origin.project, run.head.origin.plan()) == (&origin.project, origin.plan());
                let open = run.tasks.iter().filter(|task| task.is_open());
                let shared = open.map(|task| task.id().clone()).filter(|id| same_plan && tasks.contains(id));
                (shared.collect::<Vec<_>>(), run.tasks.iter().all(|task| !task.has_started()))
            })?;
            if !shared.is_empty() && unstarted {
                unstarted_rivals.push(other);
            } else if !shared.is_empty() {
                let message =
                    t!("Run {other} already has task {shared} in hand.", shared = words::list(&shared));
                let hint = t!("Decide that run's changes in the Inbox, or cancel it, and then try again.");
                return Err(Error::new(ErrorCode::RunActive, message).hint(hint).into());
            }
        }
        Ok(unstarted_rivals)
    }

    /// Applies an input that sets a task going again, with the plan and settings as they are now.
    pub(crate) fn reopen(
        &self,
        run: &RunId,
        task: Option<&TaskId>,
        builder: Option<WorkerId>,
        input: Input,
    ) -> Fallible<()> {
        let site = self.site_of(run)?;
        let _revising = site.revising.lock();
        self.claim(&self.run(run, |run| run.head.origin.clone())?, &task.into_iter().collect(), Some(run))?;
        self.refresh_with(run, builder)?;
        let applied = self.apply(run, input);
        self.follow_plan(run);
        applied
    }
}

impl Handle<RunRead> for Engine {
    fn handle(&self, request: RunRead) -> Result<RunView> {
        let mut ledger = self.ledger.lock();
        let seq = events::latest(&ledger.db)?;
        Ok(ledger.run(&request.run)?.view(seq))
    }
}

impl Handle<PlanProgress> for Engine {
    /// Looks at the plan's latest run, and at the earlier ones that go on or still ask for something.
    fn handle(&self, PlanProgress { project, plan }: PlanProgress) -> Result<Vec<TaskProgress>> {
        let asking = self.db(|db| runs::with_open_decisions(db, &project))?;
        let of_plan =
            self.db(|db| runs::list(db, Some(&project)))?.into_iter().filter(|run| run.plan == plan);
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        for (age, summary) in of_plan.enumerate() {
            if age == 0 || !summary.state.has_ended() || asking.contains(&summary.id) {
                self.run(&summary.id, |run| {
                    let latest = run.plan_progress().filter(|(task, _)| seen.insert((*task).clone()));
                    found.extend(latest.filter_map(|(_, progress)| progress));
                })?;
            }
        }
        Ok(found)
    }
}

impl Handle<RunList> for Engine {
    fn handle(&self, request: RunList) -> Result<Vec<RunSummary>> {
        Ok(self.db(|db| runs::list(db, request.project.as_ref()))?)
    }
}
