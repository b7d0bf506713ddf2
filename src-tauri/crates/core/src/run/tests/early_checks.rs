//! Checks that run beside a review, together, or ahead of an approval.

use super::*;

/// Its trial took a minute, and passed. Task A has been built.
fn slow(tasks: &str) -> World {
    let mut world = World::new(modes::team::policy(), tasks);
    let Outcome::Checked(Checked { mut results, .. }) = checked(true) else { unreachable!() };
    results[0].duration_ms = 60_000;
    world.run.header.check_history.record(&results);
    world.succeed("A builder");
    world
}

#[test]
fn beside_slow_checks_the_review_starts_at_once_and_nothing_is_offered_before_both_have_passed() {
    for order in [["- check", "A reviewer"], ["A reviewer", "A check"]] {
        let mut world = slow("A");
        assert_eq!(world.running(), ["- check", "A reviewer codex"]);
        assert!(world.turn("A reviewer").checks.is_empty(), "the reviewer is not told that they passed");
        world.succeed(order[0]);
        assert!(world.open_items().is_empty());
        world.succeed(order[1]);
        assert_eq!((world.states().as_str(), world.called("A reviewer")), ("Waiting A:Proposed", 1));
        assert!(world.proposal("A").checks[0].passed);
    }
}

#[test]
fn a_check_that_fails_stops_the_review_and_the_next_try_is_checked_first() {
    let mut world = slow("A");
    world.finish("- check", checked(false));
    assert_eq!(world.running(), ["A builder claude"]);
    world.succeed("A builder");
    assert_eq!(world.running(), ["A check"]);
}

#[test]
fn a_check_that_fails_after_the_review_has_passed_still_sends_the_work_back() {
    let mut world = slow("A");
    world.succeed("A reviewer");
    world.finish("A check", checked(false));
    assert_eq!((world.running(), world.open_items()), (vec!["A builder claude".to_owned()], vec![]));
}

#[test]
fn an_objection_stops_the_checks() {
    let mut world = slow("A");
    world.finish("A reviewer", objection());
    assert_eq!(world.running(), ["A builder claude"]);
}

#[test]
fn changes_that_are_approved_together_are_checked_together() {
    let mut world = World::new(modes::team::policy(), "A B C");
    world.settle();
    assert_eq!(world.checked_ahead, [2, 3]);
    let items = ["A", "B", "C"].map(|task| world.item(task).0.id.clone()).into();
    world.input(Input::ApproveClear { items }).unwrap();
    for (task, behind) in [("A", 2), ("B", 1), ("C", 0)] {
        assert_eq!(world.running(), [format!("{task} land")]);
        let Effect::Land(land) = world.job(task).effect else { unreachable!() };
        assert_eq!(land.followers.len(), behind);
        world.succeed(task);
    }
}

#[test]
fn after_a_clash_the_tasks_that_are_likely_to_clash_too_go_in_a_row() {
    let policy = Policy { parallel: 3, open_proposals: 3, ..modes::team::policy() };
    let mut world = World::new(policy, "A B C D E F G");
    for task in ["A", "B", "C"] {
        world.succeed(&format!("{task} builder"));
        world.succeed(&format!("{task} check"));
    }
    world.settle();
    world.approve("A").unwrap();
    world.finish("A land", Outcome::Conflict { parent: None, paths: vec!["src/app.rs".into()] });
    assert_eq!(world.waiting("F").unwrap(), "Waits for task A");
    assert_eq!(world.waiting("G").unwrap(), "Waits for task F");
}
