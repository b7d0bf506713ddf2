//! The trial, and commands that an agent proposes.

use super::*;

/// A run that has just been given its grant.
fn on_trial(tasks: &str, change: impl FnOnce(&mut Setup)) -> World {
    let mut world = World::with(modes::team::policy(), specs(tasks), request());
    world.awaits_trial = true;
    change(&mut world.run.header.setup);
    world.revise(specs(tasks), Consent::Granted("g".into()));
    world
}

fn cannot_start() -> Outcome {
    let obstacle =
        Failure::new(FailureCategory::Environment, FailureCode::CannotStart, "pnpm was not found.");
    Outcome::Tried(Box::new(Trial { obstacle: Some(obstacle), ..Trial::default() }))
}

fn open_item(world: &World, r#type: ItemType) -> ItemId {
    world.items.iter().find(|(item, _)| item.open && item.r#type == r#type).unwrap().0.id.clone()
}

#[test]
fn builders_wait_until_the_commands_have_started_and_not_until_they_end() {
    let mut world = on_trial("A B", |_| ());
    assert_eq!(world.running(), ["trial"]);
    world.input(Input::TrialStarted { job: world.job("trial").id }).unwrap();
    assert_eq!(world.running(), ["trial", "A builder claude", "B builder claude"]);
}

#[test]
fn a_command_that_cannot_start_is_one_question_and_costs_no_turn() {
    let mut world = on_trial("A B", |_| ());
    world.finish("trial", cannot_start());
    assert_eq!((world.states(), world.open_items().len()), ("Waiting A:Pending B:Pending".into(), 1));

    let item = open_item(&world, ItemType::TrialFailed);
    world.input(Input::Approve { item, with_parents: false, commit: Default::default() }).unwrap();
    world.finish("trial", cannot_start());
    assert_eq!(world.calls, ["trial", "trial"]);
    world.input(Input::SkipTrial { item: open_item(&world, ItemType::TrialFailed) }).unwrap();
    assert_eq!(world.running(), ["A builder claude", "B builder claude"]);
}

#[test]
fn one_that_is_found_late_holds_the_next_turn() {
    let mut world = on_trial("A", |_| ());
    world.input(Input::TrialStarted { job: world.job("trial").id }).unwrap();
    world.finish("trial", cannot_start());
    world.settle();
    assert_eq!((world.run.header.state, world.called("A reviewer")), (RunState::Waiting, 0));
}

#[test]
fn corrected_commands_are_tried_by_themselves() {
    let mut world = on_trial("A", |_| ());
    world.finish("trial", cannot_start());
    let setup = Setup { checks: vec!["npm test".into()], ..world.run.header.setup.clone() };
    world.input(Input::Revise { tasks: specs("A"), setup, consent: Consent::Granted("g".into()) }).unwrap();
    assert_eq!((world.running(), world.open_items().len()), (vec!["trial".to_owned()], 0));
}

#[test]
fn a_slow_trial_does_not_keep_a_finished_run_going() {
    let mut world = on_trial("A", |_| ());
    world.input(Input::TrialStarted { job: world.job("trial").id }).unwrap();
    for label in ["A builder", "A check", "A reviewer"] {
        let job = world.job(label);
        world.end(job.id.clone(), World::success(&job));
    }
    assert_eq!((world.states(), world.running().len()), ("Waiting A:Proposed".into(), 0));
}

#[test]
fn proposed_commands_are_offered_only_once_they_have_been_seen_to_start() {
    let mut world = on_trial("A", |setup| (setup.checks, setup.wants_suggestion) = (Vec::new(), true));
    assert_eq!(world.running(), ["A builder claude", "- commands claude"]);
    world
        .finish("- commands", answered(json!({"setup": "", "check": "pnpm test", "reason": "It is in CI."})));
    world.finish("trial", cannot_start());
    assert_eq!(world.open_items().len(), 0);

    let Purpose::SuggestCommands { failure } = world.turn("- commands").purpose else { panic!() };
    assert_eq!(failure.unwrap(), "$ pnpm test\npnpm was not found.");
    world.finish("- commands", answered(json!({"setup": "npm ci", "check": "npm test", "reason": ""})));
    world.finish("trial", Outcome::Tried(Box::default()));
    let Some((_, Body::Commands(offered))) = world.items.last() else { panic!() };
    assert_eq!((offered.setup.as_deref(), offered.check.as_str()), (Some("npm ci"), "npm test"));
}
