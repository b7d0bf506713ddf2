//! Seeded runs of every mode under random results, decisions, budgets and a disk that fills. All builders change the
//! same file. Every step is also a restart, since the run is read back from what was stored.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::budget::Overrun;

const TASKS: &str = "A B:A C:A D:B,C E";
/// More wait for a slot than are told why.
const WIDE: &str = "A B C D E F G H I J K L M N:A O:N";
const PRESETS: usize = 7;

/// What happens, which item or job it happens to, and how it goes.
type Move = (usize, usize, usize);

/// One of the ways in which `job` can end, most of them good.
fn outcome(job: &Job, dice: usize) -> Outcome {
    use FailureCategory::*;
    let snapshot = World::snapshot(job, "src/app.rs");
    let conflict = |parents: &[Parent]| Outcome::Conflict {
        parent: parents.last().map(|parent| parent.task.clone()),
        paths: vec!["src/app.rs".to_owned()],
    };
    match (&job.effect, dice % 16) {
        (Effect::Sleep { .. }, _) | (_, 5..) => World::success(job),
        (Effect::Turn(_), 0) => {
            failure([Worker, Account, Provider, Interrupted, Environment, Refused][dice / 16 % 6])
        }
        (_, 0) => failure([Interrupted, Environment][dice / 16 % 2]),
        (Effect::Turn(turn), 1) if turn.role == Role::Builder && !turn.parents.is_empty() => {
            conflict(&turn.parents)
        }
        (Effect::Turn(turn), 2) if turn.purpose == Purpose::Build => {
            let whom = ["advisor", "person", "A", "E"][dice / 16 % 4];
            let answer = json!({"status": "question", "ask": whom, "question": "How?"});
            Outcome::Answered { answer, session: None, snapshot: Some(snapshot) }
        }
        (Effect::Turn(turn), 3) if turn.purpose == Purpose::Build => {
            let answers = [
                json!({"status": "failed"}),
                json!({"status": "completed", "summary": "Did it."}),
                json!("Done!"),
            ];
            Outcome::Answered {
                answer: answers[dice / 16 % 3].clone(),
                session: None,
                snapshot: Some(snapshot),
            }
        }
        (Effect::Turn(turn), 4) if turn.purpose == Purpose::Build => {
            Outcome::Unfinished { failure: Failure::new(Worker, FailureCode::TimedOut, "Late."), snapshot }
        }
        (Effect::Turn(turn), 3) if turn.role == Role::Advisor => advice("STOP"),
        (Effect::Hook(_), code) => Outcome::Hooked { code: Some(code as i32), output: "No.".into() },
        (Effect::Turn(turn), 1 | 2) if turn.purpose != Purpose::Build => answered(json!({"verdict": 7})),
        (Effect::Turn(turn), _) if turn.role == Role::Reviewer => objection(),
        (Effect::Replay(replay), 1) => conflict(&replay.parents),
        (Effect::Land(_), 1) => conflict(&[]),
        (Effect::Land(_), 2) => Outcome::Rewritten(snapshot),
        (Effect::Check { verification: Some(_), .. }, _) => verified(false),
        (Effect::Check { .. } | Effect::Land(_), 3) => remarked(CheckRemark::AlreadyFailing),
        (Effect::Check { .. } | Effect::Land(_), _) => checked(false),
        _ => World::success(job),
    }
}

struct Simulation {
    world: World,
    /// The tasks as the plan now has them.
    plan: Vec<TaskSpec>,
    /// Revisions that passed their checks or were waived, that the person approved, and that the branch holds.
    passed: HashSet<CommitId>,
    approved: HashSet<CommitId>,
    landed: HashSet<CommitId>,
}

impl Simulation {
    fn new(preset: usize, has_hooks: bool) -> Self {
        let mut confirming = contract_policy();
        modes::contract::set_confirming(&mut confirming, true);
        let autonomy = Autonomy { limits: ProjectConfig::default().autonomous, first: 1 };
        let strategist = Lang::En.scope(|| modes::contract::strategist(&contract_policy(), autonomy));
        let given =
            World::snapshot(&Job { id: "given".into(), effect: Effect::Sleep { until: 0 } }, "src/app.rs");
        let given = TaskSpec { given: Some(given), ..specs("A").remove(0) };
        let (policy, plan) = match preset {
            0 => (modes::team::policy(), specs(TASKS)),
            1 => (contract_policy(), specs(TASKS)),
            2 => (modes::graph::policy(false), specs(TASKS)),
            3 => (confirming, specs(TASKS)),
            4 => (contract_policy(), vec![strategist]),
            5 => (modes::team::policy(), specs(WIDE)),
            _ => (modes::team::review_only(modes::team::policy()), vec![given]),
        };
        let mut world =
            World::with(Policy { parallel: 2, ..policy }, plan.clone(), Consent::Granted("g".into()));
        let events = [HookEvent::TaskStart, HookEvent::TeammateIdle, HookEvent::TaskComplete];
        world
            .run
            .header
            .setup
            .hooks
            .extend(events.map(|event| (event, "hook".to_owned())).into_iter().filter(|_| has_hooks));
        Self { world, plan, passed: HashSet::new(), approved: HashSet::new(), landed: HashSet::new() }
    }

    fn play(&mut self, (kind, pick, dice): Move) {
        let started: Vec<_> = self.world.jobs.iter().map(|job| job.id.clone()).collect();
        let jobs = &self.world.jobs;
        match (kind, jobs.get(pick % jobs.len().max(1)).cloned()) {
            (0..9, _) => self.act(kind, pick, dice),
            (_, Some(job)) => self.end(job, dice),
            _ => {}
        }
        self.check(&started);
    }

    /// What the person does, or what happens around the run. Any of it may be refused.
    fn act(&mut self, kind: usize, pick: usize, dice: usize) {
        let world = &mut self.world;
        let open: Vec<_> = world.items.iter().filter(|stored| stored.0.open).cloned().collect();
        let any_item = world.items.get(pick % world.items.len().max(1)).map(|stored| stored.0.id.clone());
        let input = match (kind, open.get(pick % open.len().max(1)).cloned(), any_item) {
            (0..4, Some((item, Body::Consent(_))), _) => {
                Input::Grant { item: item.id, grant: "g".into(), answers: Answers::default() }
            }
            (0..4, Some((item, body)), _) => {
                let approval =
                    Input::Approve { item: item.id, with_parents: false, commit: Default::default() };
                if let (Ok(()), Body::Proposal(proposal)) = (world.input(approval), body) {
                    self.approved.insert(proposal.revision.clone());
                    self.passed.extend(proposal.waiver.is_some().then_some(proposal.revision));
                }
                return;
            }
            (4, Some((item, _)), _) if dice < 700 => Input::Reject { item: item.id },
            (4, Some((item, _)), _) => Input::Recheck { item: item.id },
            (5, ..) => {
                let waive = Steer::Waive { reason: "Fine.".into() };
                let steers = [
                    Steer::Stop,
                    Steer::Resume,
                    Steer::Resume,
                    Steer::Cancel,
                    waive,
                    Steer::Note { text: "Hi.".into() },
                    Steer::MarkDone,
                    Steer::AlsoGive { worker: "codex".into() },
                ];
                let task = world.run.tasks[pick % world.run.tasks.len()].id().clone();
                Input::Steer {
                    task,
                    steer: steers.get(dice % 11).cloned().unwrap_or(Steer::Retry { worker: None }),
                }
            }
            (6, ..) if dice < 150 => return self.edit_plan(pick),
            (6, ..) if dice < 200 => Input::Cancel,
            (6, ..) if dice < 350 => Input::Stop,
            (6, ..) => Input::Resume,
            (7, _, Some(item)) if dice < 200 => {
                Input::AskForChanges { item, note: "More.".into(), comments: Vec::new() }
            }
            (7, _, Some(item)) => Input::Undo { item, with_dependants: true, commit: Default::default() },
            (8, ..) if dice < 200 && !world.run.header.state.has_ended() => {
                let overrun = Overrun {
                    key: "run".into(),
                    ceiling: 2.0,
                    message: "Too much.".into(),
                    hint: "Go on?".into(),
                };
                Input::Budget(BudgetEvent::Over(overrun))
            }
            (8, ..) if dice < 300 => Input::Budget(BudgetEvent::BudgetsChanged),
            (8, ..) => Input::Disk { full: dice < 500 },
            _ => return,
        };
        world.input(input).ok();
    }

    /// Rewords a task or changes the checks, and the run asks for consent again.
    fn edit_plan(&mut self, pick: usize) {
        match self.plan.get_mut(pick % 8) {
            Some(task) => task.plan.title += "!",
            None => self.world.run.header.setup.check_network ^= true,
        }
        let picked =
            self.world.run.tasks.iter().filter(|task| task.spec.picked).map(|task| task.spec.clone());
        self.world.revise(self.plan.iter().cloned().chain(picked).collect(), request());
    }

    fn end(&mut self, job: Job, dice: usize) {
        let outcome = outcome(&job, dice);
        match (&job.effect, &outcome) {
            (Effect::Sleep { until }, _) => self.world.now = *until,
            (Effect::Check { check, .. }, Outcome::Checked(checked)) if checked.results[0].passed => {
                self.passed.insert(check.revision.clone());
            }
            (Effect::Land(land), Outcome::Landed { .. }) if land.revert.is_empty() => {
                assert!(self.landed.insert(land.check.revision.clone()), "it landed twice");
            }
            (Effect::Land(land), Outcome::Landed { .. }) => {
                assert!(land.revert.iter().all(|undone| self.landed.remove(undone)))
            }
            _ => {}
        }
        self.world.end(job.id, outcome);
    }

    fn check(&self, earlier_jobs: &[JobId]) {
        let World { run, jobs, items, marks, .. } = &self.world;
        let states = self.world.states();
        let is_over_budget =
            items.iter().any(|(item, _)| item.open && item.r#type == ItemType::BudgetReached);
        for job in jobs.iter().filter(|job| !earlier_jobs.contains(&job.id)) {
            assert!(
                job.effect.grant().is_none() || run.consent_item().is_none(),
                "started while asking for consent"
            );
            assert!(
                !is_over_budget || !matches!(job.effect, Effect::Turn(_)),
                "a turn started past the budget"
            );
            if let Effect::Land(Land { check, .. }) = &job.effect {
                assert!(
                    self.passed.contains(&check.revision) && self.approved.contains(&check.revision),
                    "{states}"
                );
            }
        }
        let state = run.header.state;
        let is_stopped = run.tasks.iter().any(|task| task.hold == Some(phase::Hold::Stopped));
        assert_eq!(state == RunState::Running, !jobs.is_empty(), "{states}");
        assert!(state != RunState::Waiting || is_stopped || !self.world.open_items().is_empty(), "{states}");
        assert!(
            !state.has_ended() || run.consent_item().is_some() || run.header.queue.is_empty(),
            "{states}"
        );

        // The branch, the plan and the Inbox agree with each task.
        let commits: HashSet<_> = run.tasks.iter().filter_map(Task::commit).cloned().collect();
        assert_eq!(commits, self.landed, "{states}");
        for at in run.indices() {
            let task = &run.tasks[at];
            let is_marked_done = marks.get(task.id().as_str()).is_some_and(|mark| mark == "Done");
            assert_eq!(is_marked_done, task.is_done() && !task.reworded, "{states}");
            let is_offered = |(item, _): &&(Item, Body)| {
                item.open && item.kind == ItemKind::Proposal && item.task.as_ref() == Some(task.id())
            };
            assert_eq!(
                items.iter().filter(is_offered).count(),
                usize::from(proposals::awaits_decision(run, at)),
                "{states}"
            );
            assert!(task.state() != TaskState::Pending || run.task_view(at).waiting.is_some(), "{states}");
        }
    }
}

fn moves(count: usize) -> impl Strategy<Value = Vec<Move>> {
    prop::collection::vec((0..26_usize, 0..1000_usize, 0..1000_usize), count)
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn nothing_lands_unchecked_or_unapproved_and_the_branch_the_plan_and_the_inbox_agree(
        preset in 0..PRESETS, has_hooks: bool, moves in moves(200),
    ) {
        let mut simulation = Simulation::new(preset, has_hooks);
        moves.into_iter().for_each(|next| simulation.play(next));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_run_and_its_inbox_come_out_the_same_in_every_language(preset in 0..PRESETS, has_hooks: bool, moves in moves(120)) {
        let [english, japanese] = [Lang::En, Lang::Ja].map(|lang| lang.scope(|| {
            let mut simulation = Simulation::new(preset, has_hooks);
            moves.iter().for_each(|&next| simulation.play(next));
            let World { run, jobs, items, feed, .. } = simulation.world;
            (run.header, run.tasks, jobs, items, feed)
        }));
        prop_assert_eq!(english, japanese);
    }
}
