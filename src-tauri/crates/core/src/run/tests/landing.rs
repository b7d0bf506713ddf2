//! Decisions on proposals, and what they mean for the work that builds on them.

use super::*;

fn proposed(tasks: &str) -> World {
    let mut world = World::new(modes::team::policy(), tasks);
    world.settle();
    world.calls.clear();
    world
}

fn conflict(parent: Option<&str>) -> Outcome {
    Outcome::Conflict { parent: parent.map(TaskId::from), paths: vec!["src/app.rs".into()] }
}

#[test]
fn rejecting_holds_what_builds_on_it_and_nothing_else() {
    let mut world = proposed("A B:A C:A D:B,C");
    world.reject("B");
    assert_eq!(world.states(), "Waiting A:Proposed B:Rejected C:Proposed D:Pending");
    assert_eq!(world.waiting("D").unwrap(), "Held: it builds on task B, which was rejected");
    assert_eq!(world.approve("D").unwrap_err().code, ErrorCode::Stale);

    world.approve("A").unwrap();
    world.approve("C").unwrap();
    world.settle();
    assert_eq!(world.states(), "Partial A:Done B:Rejected C:Done D:Pending");
}

#[test]
fn a_replay_with_the_same_diff_is_checked_again_but_keeps_its_review() {
    let mut world = proposed("A B:A");
    world.reject("A");
    world.steer("A", Steer::Retry { worker: None }).unwrap();
    world.settle();
    assert_eq!(world.calls, ["A builder claude", "A check", "A reviewer codex", "B replay", "B check"]);
    assert_eq!(world.proposal("B").reviews.len(), 1);
}

#[test]
fn a_proposal_lands_only_with_or_after_what_it_builds_on() {
    let mut world = proposed("A B:A C:B");
    assert_eq!(world.approve("C").unwrap_err().code, ErrorCode::BuildsOnOthers);
    world
        .input(Input::Approve {
            item: world.item("C").0.id.clone(),
            with_parents: true,
            commit: Default::default(),
        })
        .unwrap();
    world.settle();
    assert_eq!(world.calls, ["A land", "B land", "C land"]);
}

#[test]
fn an_obstacle_keeps_the_proposals_for_another_approval() {
    let mut world = proposed("A B:A");
    world
        .input(Input::Approve {
            item: world.item("B").0.id.clone(),
            with_parents: true,
            commit: Default::default(),
        })
        .unwrap();
    world.finish("A land", failure(FailureCategory::Environment));
    assert_eq!(world.open_items(), ["A task.proposed", "B task.proposed"]);
    assert!(matches!(world.proposal("A").state, ProposalState::Open { obstacle: Some(_) }));
    world.approve("A").unwrap();
    assert_eq!(world.running(), ["A land"]);
}

#[test]
fn a_patch_that_no_longer_fits_is_reworked_and_needs_a_fresh_approval() {
    for outcome in [conflict(None), checked(false)] {
        let mut world = proposed("A");
        let old = world.item("A").0.id.clone();
        world.approve("A").unwrap();
        world.finish("A land", outcome);
        world.settle();
        assert_eq!(world.calls, ["A land", "A builder claude", "A check", "A reviewer codex"]);
        assert_eq!(
            world
                .input(Input::Approve { item: old, with_parents: true, commit: Default::default() })
                .unwrap_err()
                .code,
            ErrorCode::Stale
        );
        assert_eq!(world.states(), "Waiting A:Proposed");
    }
}

#[test]
fn where_two_parents_conflict_the_later_is_reworked_on_the_earlier() {
    let mut world = World::new(modes::team::policy(), "A B C:A,B");
    for job in ["A builder", "A check", "A reviewer", "B builder", "B check", "B reviewer"] {
        world.succeed(job);
    }
    world.finish("C builder", conflict(Some("B")));
    assert_eq!(world.waiting("C").unwrap(), "Waits for task B");
    assert_eq!(world.turn("B builder").parents[0].task.as_str(), "A");
}

#[test]
fn automatic_approval_passes_over_a_flagged_change_and_what_builds_on_it() {
    let mut world = World::new(Policy { approve: Approval::Auto, ..modes::team::policy() }, "A B:A C");
    world.build("A", report(), "tests/login.rs");
    world.settle();
    assert_eq!(world.states(), "Waiting A:Proposed B:Proposed C:Done");
    world.approve("A").unwrap();
    world.settle();
    assert_eq!(world.states(), "Succeeded A:Done B:Done C:Done");
}

#[test]
fn automatic_approval_passes_over_an_unchecked_change() {
    let mut world = World::new(Policy { approve: Approval::Auto, ..modes::team::policy() }, "A");
    world.run.header.setup.checks.clear();
    world.settle();
    assert_eq!(world.states(), "Waiting A:Proposed");
}

#[test]
fn queued_trees_are_checked_at_once_and_land_in_the_order_of_approval() {
    let mut world = proposed("A B C");
    for task in ["C", "A", "B"] {
        world.approve(task).unwrap();
    }
    assert_eq!(world.running(), ["C land", "A rehearse", "B rehearse"]);
    let speculation = world.job("B rehearse");
    let Effect::Speculate { ahead, .. } = &speculation.effect else { panic!() };
    assert_eq!(ahead.iter().map(|parent| parent.task.as_str()).collect::<Vec<_>>(), ["C", "A"]);

    for job in ["B rehearse", "C land", "A rehearse", "A land"] {
        world.succeed(job);
    }
    let Effect::Land(land) = world.job("B land").effect else { panic!() };
    assert_eq!(land.passed.unwrap().tree, speculation.id.as_str());
}

#[test]
fn approving_all_that_is_clear_leaves_the_flagged_and_what_builds_on_them() {
    let mut world = World::new(modes::team::policy(), "A B:A C D:C");
    world.build("A", report(), ".github/workflows/ci.yml");
    world.settle();
    let items = ["D", "C", "B", "A"].map(|task| world.item(task).0.id.clone()).into();
    world.input(Input::ApproveClear { items }).unwrap();
    world.settle();
    assert_eq!(world.states(), "Waiting A:Proposed B:Proposed C:Done D:Done");
}

#[test]
fn undo_takes_landed_dependants_with_it_and_holds_everything_until_asked() {
    let mut world = proposed("A B:A C:B");
    world
        .input(Input::Approve {
            item: world.item("B").0.id.clone(),
            with_parents: true,
            commit: Default::default(),
        })
        .unwrap();
    world.settle();
    assert_eq!(world.undo("A", false).unwrap_err().message, "Task B landed on top of it.");

    world.undo("A", true).unwrap();
    let Effect::Land(land) = world.job("A undo").effect else { panic!() };
    assert_eq!(land.revert, [world.proposal("B").revision.clone(), world.proposal("A").revision.clone()]);
    world.settle();
    assert_eq!(world.states(), "Failed A:Pending B:Pending C:Pending");
    assert!(world.marks.values().all(|mark| mark == "Todo") && world.open_items().is_empty());
    assert_eq!(world.waiting("C").unwrap(), "Held: it builds on task B, which was undone");
}

#[test]
fn an_undo_that_conflicts_or_fails_the_checks_changes_nothing() {
    for outcome in [conflict(None), checked(false)] {
        let mut world = proposed("A");
        world.approve("A").unwrap();
        world.settle();
        world.undo("A", false).unwrap();
        world.finish("A undo", outcome);
        assert_eq!((world.states().as_str(), world.marks["A"].as_str()), ("Succeeded A:Done", "Done"));
        assert!(matches!(world.proposal("A").state, ProposalState::Landed { obstacle: Some(_), .. }));
    }
}

#[test]
fn rejected_work_comes_back_without_an_agent() {
    let mut world = proposed("A");
    world.reject("A");
    world.undo("A", false).unwrap();
    world.settle();
    assert_eq!(
        (world.states().as_str(), world.calls.join(", ").as_str()),
        ("Waiting A:Proposed", "A replay, A check")
    );
}

#[test]
fn a_report_is_reviewed_but_not_checked_and_briefs_what_builds_on_it() {
    let mut world = World::new(Policy { approve: Approval::Auto, ..modes::team::policy() }, "A B:A");
    let mut answer = report();
    answer["report"] = "The cache is the cause.".into();
    let snapshot = Some(Snapshot {
        commit: "empty".into(),
        files: Vec::new(),
        refused: Vec::new(),
        ignored: Vec::new(),
        signs: Default::default(),
    });
    world.finish("A builder", Outcome::Answered { answer, session: None, snapshot });
    world.succeed("A reviewer");
    assert_eq!(world.states(), "Running A:Proposed B:Working");
    assert_eq!(world.turn("B builder").reports, ["The cache is the cause."]);
}
