//! Seeded runs of every preset under random results and decisions. Every step is also a restart, since the
//! run is read back from what was stored.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// One of the ways in which `job` can end, most of them good.
fn outcome(job: &Job, dice: usize) -> Outcome {
    use FailureCategory::*;
    let paths = vec!["src/app.rs".to_owned()];
    let conflict = |parents: &[Parent]| Outcome::Conflict {
        parent: parents.last().map(|parent| parent.task.clone()),
        paths: paths.clone(),
    };
    match (&job.work, dice % 16) {
        (Work::Sleep { .. }, _) | (_, 5..) => World::success(job),
        (Work::Turn(_), 0) => failure([Worker, Account, Provider, Interrupted, Environment][dice / 16 % 5]),
        (_, 0) => failure([Interrupted, Environment][dice / 16 % 2]),
        (Work::Turn(turn), 1) if turn.role == Role::Builder && !turn.parents.is_empty() => {
            conflict(&turn.parents)
        }
        (Work::Turn(turn), 2) if turn.purpose == Purpose::Build => {
            let whom = ["advisor", "person", "A", "E"][dice / 16 % 4];
            let answer = json!({"status": "question", "ask": whom, "question": "How?"});
            Outcome::Answered { answer, session: None, snapshot: Some(World::snapshot(job, "src/app.rs")) }
        }
        (Work::Turn(turn), 3) if turn.role == Role::Advisor => advice("STOP"),
        (Work::Hook(_), code) => Outcome::Hooked { code: Some(code as i32), output: "No.".into() },
        (Work::Turn(turn), 1 | 2) if turn.purpose != Purpose::Build => answered(json!({"verdict": 7})),
        (Work::Turn(turn), _) if turn.role == Role::Reviewer => objection(),
        (Work::Replay(replay), 1) => conflict(&replay.parents),
        (Work::Land(_), 1) => conflict(&[]),
        (Work::Land(_), 2) => Outcome::Rewritten(World::snapshot(job, "src/app.rs")),
        (Work::Examine { .. }, _) => examined(false),
        (Work::Check(_) | Work::Land(_), _) => checked(false),
        _ => World::success(job),
    }
}

#[test]
fn a_run_takes_the_same_course_in_every_language() {
    let course = |seed: usize| {
        let policy = [Policy::team(), Policy::contract(), Policy::graph()][seed % 3].clone();
        let (mut world, mut course) = (World::new(policy, "A B:A C:A D:B,C E"), Vec::new());
        for dice in (0..60).map(|step| (seed + step) * step * 7 % 101) {
            let open = world.items.iter().find(|stored| stored.0.open).cloned();
            match (world.jobs.first().cloned(), open) {
                (Some(job), _) => world.end(job.id.clone(), outcome(&job, dice)),
                (_, Some((item, Body::Consent(_)))) => {
                    world
                        .input(Input::Grant { item: item.id, grant: "g".into(), answers: Answers::default() })
                        .unwrap();
                }
                (_, Some((item, _))) => drop(world.input(Input::Approve {
                    item: item.id,
                    with_parents: false,
                    commit: Default::default(),
                })),
                _ => break,
            }
            course.push((world.states(), world.jobs.iter().map(|job| job.id.clone()).collect::<Vec<_>>()));
        }
        course
    };
    for seed in 0..12 {
        let [english, chinese, japanese] = Lang::ALL.map(|lang| lang.scope(|| course(seed)));
        assert!(english.len() > 10);
        assert_eq!((&english, &english), (&chinese, &japanese));
    }
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_lands_unchecked_or_unapproved_and_every_wait_has_an_item(
        preset in 0..3_usize,
        moves in prop::collection::vec((0..24_usize, 0..1000_usize, 0..1000_usize), 200),
    ) {
        let policy = Policy { parallel: 2, ..[Policy::team(), Policy::contract(), Policy::graph()][preset].clone() };
        let tasks = "A B:A C:A D:B,C E";
        let mut world = World::new(policy, tasks);
        if moves[0].0 % 2 == 0 {
            let events = [HookEvent::TaskStart, HookEvent::TeammateIdle, HookEvent::TaskComplete];
            world.run.head.setup.hooks = events.map(|event| (event, "hook".to_owned())).into();
        }
        let (mut passed, mut approved, mut landed) = (HashSet::new(), HashSet::new(), HashSet::new());

        for (kind, pick, dice) in moves {
            let started: Vec<_> = world.jobs.iter().map(|job| job.id.clone()).collect();
            let open: Vec<_> = world.items.iter().filter(|stored| stored.0.open).cloned().collect();
            match (kind, open.get(pick % open.len().max(1)), world.jobs.get(pick % world.jobs.len().max(1)).cloned()) {
                (0..4, Some((item, Body::Consent(_))), _) => drop(world.input(Input::Grant { item: item.id.clone(), grant: "g".into(), answers: Answers::default() })),
                (0..4, Some((item, body)), _) => {
                    if world.input(Input::Approve { item: item.id.clone(), with_parents: false, commit: Default::default() }).is_ok()
                        && let Body::Proposal(proposal) = body
                    {
                        approved.insert(proposal.revision.clone());
                        passed.extend(proposal.waiver.as_ref().map(|_| proposal.revision.clone()));
                    }
                }
                (4, Some((item, _)), _) => drop(world.input(Input::Reject { item: item.id.clone() })),
                (5, ..) => {
                    let steer = [Steer::Stop, Steer::Resume, Steer::Resume, Steer::Cancel, Steer::Waive { reason: "Fine.".into() }, Steer::Note { text: "Hi.".into() }, Steer::MarkDone];
                    let steer = steer.get(dice % 10).cloned().unwrap_or(Steer::Retry { worker: None });
                    drop(world.steer(["A", "B", "C", "D", "E"][pick % 5], steer));
                }
                (7, ..) if !world.items.is_empty() => {
                    let item = world.items[pick % world.items.len()].0.id.clone();
                    let changes = Input::AskForChanges { item: item.clone(), note: "More.".into(), comments: Vec::new() };
                    drop(world.input(if dice < 200 { changes } else { Input::Undo { item, with_dependants: true, commit: Default::default() } }));
                }
                (6, ..) if dice < 150 => world.revise(specs(tasks), request()),
                (6, ..) if dice < 200 => drop(world.input(Input::Cancel)),
                (6, ..) => drop(world.input(if dice < 350 { Input::Stop } else { Input::Resume })),
                (_, _, Some(job)) => {
                    let outcome = outcome(&job, dice);
                    match (&job.work, &outcome) {
                        (Work::Sleep { until }, _) => world.now = *until,
                        (Work::Check(check), Outcome::Checked(checked)) | (Work::Examine { check, .. }, Outcome::Examined { checked, .. }) if checked.results[0].passed => drop(passed.insert(check.revision.clone())),
                        (Work::Land(land), Outcome::Landed { .. }) if land.revert.is_empty() => prop_assert!(landed.insert(land.check.revision.clone())),
                        (Work::Land(land), Outcome::Landed { .. }) => prop_assert!(land.revert.iter().all(|undone| landed.remove(undone))),
                        _ => {}
                    }
                    world.end(job.id, outcome);
                }
                _ => {}
            }

            for job in world.jobs.iter().filter(|job| !started.contains(&job.id)) {
                prop_assert!(job.work.grant().is_none() || world.run.consent_item().is_none(), "started while asking for consent");
                if let Work::Land(Land { check, .. }) = &job.work {
                    prop_assert!(passed.contains(&check.revision) && approved.contains(&check.revision));
                }
            }
            let state = world.run.head.state;
            prop_assert_eq!(state == RunState::Running, !world.jobs.is_empty(), "{}", world.states());
            let stopped = world.run.tasks.iter().any(|task| task.hold == Some(task::Hold::Stopped));
            prop_assert!(state != RunState::Waiting || stopped || !world.open_items().is_empty(), "{}", world.states());
            prop_assert!(!state.has_ended() || world.run.consent_item().is_some() || world.run.head.queue.is_empty(), "{}", world.states());
            for task in world.run.view(0).tasks {
                prop_assert!(task.state != TaskState::Pending || task.waiting.is_some(), "{}", world.states());
            }
        }
    }
}
