//! What starts, in which order, and what waits.

use super::*;

#[test]
fn nothing_starts_before_consent_or_after_a_refusal() {
    let mut refused = World::with(modes::team::policy(), specs("A"), request());
    assert_eq!(refused.states(), "Waiting A:Pending");
    refused.reject("-");
    assert_eq!(refused.states(), "Cancelled A:Cancelled");
    assert!(refused.calls.is_empty() && refused.marks.is_empty());

    let mut world = World::with(modes::team::policy(), specs("A"), request());
    assert_eq!(world.approve("-").unwrap_err().code, ErrorCode::Stale, "only a stored grant answers a sheet");
    world
        .input(Input::Grant {
            item: world.item("-").0.id.clone(),
            grant: "g7".into(),
            answers: Answers::default(),
        })
        .unwrap();
    assert_eq!(world.turn("A builder").grant.as_str(), "g7");
}

#[test]
fn the_longest_remaining_path_goes_first() {
    let world = World::new(Policy { parallel: 2, ..modes::team::policy() }, "A B C D:C E:D F:B");
    assert_eq!(world.running(), ["C builder claude", "B builder claude"]);
    assert_eq!(world.waiting("A").unwrap(), "Waits for a free agent");
    assert_eq!(world.waiting("E").unwrap(), "Waits for task D");
}

#[test]
fn a_task_without_an_estimate_counts_as_its_builders_usual_time_or_else_as_the_average() {
    let order = |paces: &[(&str, u32)]| {
        let mut tasks = specs("A B C D");
        (tasks[0].plan.minutes, tasks[3].plan.minutes) = (Some(40), Some(80));
        tasks[2].worker = Some("codex".into());
        let mut run = World::with(modes::team::policy(), tasks, Consent::Granted("g".into())).run;
        run.header.setup.paces = paces.iter().map(|&(worker, minutes)| (worker.into(), minutes)).collect();
        run.reorder();
        let order: String = run.dependencies.order.iter().map(|&at| run.tasks[at].id().as_str()).collect();
        (order, run.summary().minutes_left)
    };
    assert_eq!(order(&[]), ("DBCA".into(), None));
    assert_eq!(order(&[("claude", 5), ("codex", 90)]), ("CDAB".into(), Some(90)));
}

#[test]
fn a_dependant_starts_on_the_reviewed_proposals_without_the_person() {
    let mut world = World::new(modes::team::policy(), "C:B B:A A");
    for job in ["A builder", "A check", "A reviewer", "B builder", "B check"] {
        world.succeed(job);
    }
    assert_eq!(world.running(), ["B reviewer codex"]);
    world.succeed("B reviewer");
    let parents: Vec<_> = world.turn("C builder").parents.into_iter().map(|parent| parent.revision).collect();
    assert_eq!(parents, [world.proposal("A").revision.clone(), world.proposal("B").revision.clone()]);
}

#[test]
fn overlapping_write_scopes_take_turns() {
    let mut tasks = specs("A B C");
    (tasks[0].writes, tasks[1].writes) = (vec!["src".into()], vec!["src/ui/app.ts".into()]);
    let world = World::with(modes::team::policy(), tasks, Consent::Granted("g".into()));
    assert_eq!(world.running(), ["A builder claude", "C builder claude"]);
}

#[test]
fn new_tasks_pause_while_the_inbox_is_full() {
    let mut world = World::new(Policy { parallel: 1, open_proposals: 2, ..modes::team::policy() }, "A B C");
    world.settle();
    assert_eq!(world.states(), "Waiting A:Proposed B:Proposed C:Pending");
    world.reject("A");
    assert_eq!(world.running(), ["C builder claude"]);
}

#[test]
fn tasks_that_have_not_started_follow_the_plan() {
    let mut world = World::new(modes::team::policy(), "A B:A C:A");
    let mut edited = specs("A B:A D:A");
    edited.iter_mut().for_each(|task| task.plan.title = "Edited".into());
    world.revise(edited, request());
    world.succeed("A builder");
    assert_eq!(world.states(), "Waiting A:Checking B:Pending C:Cancelled D:Pending");

    world
        .input(Input::Grant {
            item: world.item("-").0.id.clone(),
            grant: "wider".into(),
            answers: Answers::default(),
        })
        .unwrap();
    world.settle();
    assert_eq!(["A", "B", "D"].map(|task| world.proposal(task).title.as_str()), ["A", "Edited", "Edited"]);
    assert_eq!(world.run.summary().total, 3);
}

#[test]
fn a_task_that_the_plan_holds_back_starts_only_when_asked() {
    let mut tasks = specs("A B:A");
    tasks[0].plan.held = Some("A person must do this.".into());
    let mut world = World::with(modes::team::policy(), tasks, Consent::Granted("g".into()));
    assert!(world.calls.is_empty());
    assert_eq!(world.waiting("B").unwrap(), "Held: it builds on task A, which will not start");
    world.steer("A", Steer::Retry { worker: None }).unwrap();
    assert_eq!(world.running(), ["A builder claude"]);
}

#[test]
fn cancelling_ends_jobs_clears_markers_and_keeps_finished_proposals() {
    let mut world = World::new(modes::team::policy(), "A B:A C:B");
    for job in ["A builder", "A check", "A reviewer"] {
        world.succeed(job);
    }
    let stopped = world.job("B builder");
    world.input(Input::Cancel).unwrap();
    assert_eq!(world.states(), "Cancelled A:Proposed B:Cancelled C:Cancelled");
    assert!(world.jobs.is_empty() && world.marks.values().all(|mark| mark == "Todo"));

    world.end(stopped.id.clone(), World::success(&stopped));
    world.approve("A").unwrap();
    world.settle();
    assert_eq!(world.states(), "Cancelled A:Done B:Cancelled C:Cancelled");
}

#[test]
fn the_time_left_is_the_longest_chain_or_the_shared_work_and_needs_every_estimate() {
    let world = |parallel, minutes: [Option<u32>; 4]| {
        let mut tasks = specs("A B:A C D");
        tasks.iter_mut().zip(minutes).for_each(|(task, minutes)| task.plan.minutes = minutes);
        World::with(Policy { parallel, ..modes::team::policy() }, tasks, Consent::Granted("g".into()))
    };
    let left = |world: &World| world.run.summary().minutes_left;
    let estimates = [10, 20, 15, 5].map(Some);
    assert_eq!(left(&world(1, estimates)), Some(50));
    assert_eq!(left(&world(4, [Some(10), Some(20), None, Some(5)])), None);

    let mut wide = world(4, estimates);
    assert_eq!(left(&wide), Some(30));
    wide.steer("A", Steer::Cancel).unwrap();
    assert_eq!(left(&wide), Some(15), "what builds on a cancelled task does not start");
    wide.settle();
    assert_eq!(left(&wide), None, "only the person's decisions remain");
}

#[test]
fn a_task_still_builds_on_one_that_landed_before_it_started() {
    let mut world = World::new(modes::team::policy(), "A B C:A,B");
    assert_eq!(world.run.view(0).tasks[2].waiting.as_ref().unwrap(), &"Waits for tasks A and B");
    for job in ["A builder", "A check", "A reviewer"] {
        world.succeed(job);
    }
    world.approve("A").unwrap();
    world.succeed("A land");
    world.revise(specs("B C:B"), Consent::Granted("g".into()));
    world.settle();
    for task in ["B", "C"] {
        world.approve(task).unwrap();
        world.settle();
    }
    assert_eq!(world.undo("A", false).unwrap_err().code, ErrorCode::HasDependants);
}

#[test]
fn a_step_stores_few_tasks_however_many_wait() {
    let tasks: Vec<_> = (0..60).map(|number| format!("T{number}")).collect();
    let mut world =
        World::new(Policy { parallel: 1, open_proposals: 1, ..modes::team::policy() }, &tasks.join(" "));
    world.settle();
    let approve = Input::Approve {
        item: world.item("T0").0.id.clone(),
        with_parents: false,
        commit: Default::default(),
    };
    assert_eq!(step(&mut world.run, approve, 0).unwrap().changed.len(), 10);
}
