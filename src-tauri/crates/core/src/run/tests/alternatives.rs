//! One task in the hands of several agents.

use super::*;

fn two_ways(policy: Policy, tasks: &str) -> World {
    let mut world = World::new(policy, tasks);
    world.steer("A", Steer::AlsoGive { worker: "codex".into() }).unwrap();
    world
}

#[test]
fn the_approved_version_lands_as_the_task_and_what_builds_on_it_waits_for_the_choice() {
    let mut world = two_ways(modes::team::policy(), "A B:A");
    assert_eq!(world.running(), ["A builder claude", "A~2 builder codex"]);
    world.settle();
    assert_eq!(world.states(), "Waiting A:Proposed B:Pending A~2:Proposed");
    let chosen = world.proposal("A~2").revision.clone();

    world.approve("A~2").unwrap();
    assert_eq!(world.turn("B builder").parents[0].revision, chosen);
    world.settle();
    assert_eq!(world.run.tasks[0].commit(), Some(&chosen));
    assert_eq!(world.open_items(), ["B task.proposed"]);
    assert_eq!(Vec::from_iter(world.marks.keys()), ["A", "B"]);
    assert_eq!(world.run.paid_for(&"A".into()), ["A".into(), "A~2".into()]);
}

#[test]
fn approving_the_first_version_ends_an_agent_that_is_still_at_work() {
    let mut world = two_ways(modes::team::policy(), "A");
    for job in ["A builder", "A check", "A reviewer"] {
        world.succeed(job);
    }
    world.approve("A").unwrap();
    assert_eq!(world.running(), ["A land"]);
    world.settle();
    assert_eq!(world.run.header.state, RunState::Succeeded);
    assert_eq!(world.run.summary().total, 1);
}

#[test]
fn neither_version_lands_by_itself_while_there_is_a_choice() {
    let mut world = two_ways(Policy { approve: Approval::Auto, ..modes::team::policy() }, "A");
    world.settle();
    assert_eq!(world.open_items(), ["A task.proposed", "A~2 task.proposed"]);
}

#[test]
fn a_version_can_be_chosen_after_the_first_was_rejected() {
    let mut world = two_ways(modes::team::policy(), "A");
    world.settle();
    world.reject("A");
    world.approve("A~2").unwrap();
    world.settle();
    assert_eq!(world.run.header.state, RunState::Succeeded);
}

#[test]
fn an_agent_gets_a_task_once() {
    let mut world = two_ways(modes::team::policy(), "A");
    for worker in ["claude", "codex", "nobody"] {
        assert!(world.steer("A", Steer::AlsoGive { worker: worker.into() }).is_err(), "{worker}");
    }
}
