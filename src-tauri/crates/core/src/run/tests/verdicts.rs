//! Checks that neither pass nor fail a change, and checks that change under it.

use super::*;

fn automatic() -> World {
    World::new(Policy { approve: Approval::Auto, ..modes::team::policy() }, "A")
}

fn approve(world: &mut World, commit: CommitChoices) {
    let item = world.run.tasks[0].item.clone().unwrap();
    world.input(Input::Approve { item, with_parents: false, commit }).unwrap();
}

fn landing(world: &World) -> Land {
    let Effect::Land(land) = world.job("A land").effect else { panic!() };
    land
}

#[test]
fn a_flaky_or_empty_check_costs_no_rework_and_never_lands_by_itself() {
    for remark in [CheckRemark::Flaky, CheckRemark::NoTests] {
        let mut world = automatic();
        world.at("A check", remarked(remark));
        world.settle();
        assert_eq!((world.states(), world.called("A builder")), ("Waiting A:Proposed".into(), 1));
        assert_eq!(world.proposal("A").checks[0].remark, Some(remark));
    }
}

#[test]
fn running_the_checks_again_keeps_the_review() {
    let mut world = automatic();
    world.at("A check", remarked(CheckRemark::Flaky));
    world.settle();
    world.input(Input::Recheck { item: world.run.tasks[0].item.clone().unwrap() }).unwrap();
    world.settle();
    assert_eq!(world.states(), "Succeeded A:Done");
    assert_eq!([world.called("A builder"), world.called("A reviewer"), world.called("A check")], [1, 1, 2]);
}

#[test]
fn a_flake_at_landing_keeps_the_proposal_and_a_red_branch_blames_nobody() {
    for (remark, states) in
        [(CheckRemark::Flaky, "Waiting A:Proposed"), (CheckRemark::AlreadyFailing, "Failed A:Blocked")]
    {
        let mut world = automatic();
        world.at("A land", remarked(remark));
        world.settle();
        assert_eq!((world.states(), world.called("A builder")), (states.into(), 1));
    }
}

#[test]
fn a_pass_under_earlier_checks_does_not_count_at_landing() {
    let mut world = World::new(modes::team::policy(), "A");
    world.settle();
    let setup = Setup { checks: vec!["make strict".into()], ..world.run.header.setup.clone() };
    world.input(Input::Revise { tasks: specs("A"), setup, consent: Consent::Granted("g".into()) }).unwrap();
    approve(&mut world, CommitChoices::default());
    let land = landing(&world);
    assert_eq!((land.recheck, land.check.commands), (true, vec!["make strict".to_owned()]));
}

#[test]
fn the_persons_message_outlasts_a_refusal_and_skipping_hooks_does_not() {
    let mut world = World::new(modes::team::policy(), "A");
    world.settle();
    approve(&mut world, CommitChoices { message: Some("fix: mine\r\n".into()), skip_hooks: true });
    let message = landing(&world).message;
    assert!(
        message.starts_with("fix: mine\n\nNodgate-Task: A\n")
            && message.ends_with("Nodgate-Hooks: skipped\n")
    );

    world.finish("A land", failure(FailureCategory::Environment));
    approve(&mut world, CommitChoices::default());
    let land = landing(&world);
    assert!(land.message.starts_with("fix: mine\n") && !land.skip_hooks && !land.message.contains("skipped"));
}
