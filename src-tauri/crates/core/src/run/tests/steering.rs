//! The person steps in.

use super::*;

fn blocked_by_the_check() -> World {
    let mut world = World::new(Policy { approve: Approval::Auto, ..single_attempt() }, "A");
    world.succeed("A builder");
    world.finish("A check", checked(false));
    world
}

#[test]
fn a_stopped_run_finishes_its_phases_lands_nothing_and_resumes_where_it_was() {
    let mut world =
        World::new(Policy { approve: Approval::Auto, parallel: 2, ..modes::team::policy() }, "A B C");
    world.succeed("A builder");
    world.succeed("A check");
    world.input(Input::Stop).unwrap();
    world.settle();
    assert_eq!(world.states(), "Waiting A:Proposed B:Checking C:Pending");
    assert_eq!(world.approve("A").unwrap_err().code, ErrorCode::NotLanded);

    world.input(Input::Resume).unwrap();
    assert_eq!(world.running(), ["B check", "C builder claude", "A land"]);
}

#[test]
fn a_stopped_task_gives_up_its_slot_and_a_cancelled_one_its_job() {
    let mut world = World::new(Policy { parallel: 1, ..modes::team::policy() }, "A B");
    world.steer("A", Steer::Stop).unwrap();
    world.succeed("A builder");
    assert_eq!(world.running(), ["B builder claude"]);
    world.steer("B", Steer::Cancel).unwrap();
    assert_eq!((world.states().as_str(), world.jobs.len()), ("Waiting A:Checking B:Cancelled", 0));
    world.steer("A", Steer::Resume).unwrap();
    assert_eq!(world.running(), ["A check"]);
}

#[test]
fn comments_go_to_the_same_conversation_and_the_new_revision_passes_every_gate() {
    let mut world = World::new(modes::team::policy(), "A");
    world.settle();
    let comments = vec![Comment {
        path: "src/app.rs".into(),
        line: 3,
        removed: false,
        spot: None,
        text: "Rename this.".into(),
    }];
    let item = world.item("A").0.id.clone();
    world.input(Input::AskForChanges { item, note: "Nearly.".into(), comments: comments.clone() }).unwrap();
    let turn = world.turn("A builder claude");
    assert_eq!(
        (turn.session.as_deref(), turn.feedback),
        (Some("chat"), vec![Feedback::Person { note: "Nearly.".into(), comments }])
    );
    world.settle();
    assert_eq!(world.calls[3..], ["A builder claude", "A check", "A reviewer codex"]);
}

#[test]
fn a_retry_with_another_worker_is_reviewed_by_the_first() {
    let mut world = blocked_by_the_check();
    world.steer("A", Steer::Retry { worker: Some("codex".into()) }).unwrap();
    world.settle();
    assert_eq!(world.calls[2..5], ["A builder codex", "A check", "A reviewer claude"]);
}

#[test]
fn a_waiver_is_recorded_keeps_the_failure_in_view_and_never_lands_by_itself() {
    let mut world = blocked_by_the_check();
    assert_eq!(world.steer("A", Steer::Waive { reason: " ".into() }).unwrap_err().code, ErrorCode::BadUsage);
    world.steer("A", Steer::Waive { reason: "That test is broken.".into() }).unwrap();
    assert_eq!(world.states(), "Waiting A:Proposed");
    assert!(!world.proposal("A").checks[0].passed && world.proposal("A").waiver.is_some());

    world.approve("A").unwrap();
    let Effect::Land(land) = world.job("A land").effect else { panic!() };
    assert!(land.message.contains("Nodgate-Waived: That test is broken.\n"));
}

#[test]
fn a_refused_call_is_asked_about_tried_once_more_and_then_left_for_another_worker() {
    let mut world = World::new(modes::team::policy(), "A");
    world.finish("A builder claude", failure(FailureCategory::Refused));
    world.approve("A").unwrap();
    world.finish("A builder claude", failure(FailureCategory::Refused));
    assert_eq!(world.approve("A").unwrap_err().code, ErrorCode::PolicyRefused);
    world.steer("A", Steer::Retry { worker: Some("codex".into()) }).unwrap();
    assert_eq!(world.running(), ["A builder codex"]);
}

#[test]
fn the_notice_that_a_run_ended_closes_when_it_goes_on() {
    let mut world = World::new(modes::team::policy(), "A");
    world.finish("A builder", failure(FailureCategory::Environment));
    let ended = |world: &World| {
        world.items.iter().filter(|(item, _)| item.r#type == ItemType::RunEnded && item.open).count()
    };
    assert_eq!(ended(&world), 1);
    world.approve("A").unwrap();
    assert_eq!(ended(&world), 0);
}
