//! Nothing that failed passes for done, and only a worker's own failures cost its task anything.

use super::*;

fn in_review() -> World {
    let mut world = World::new(modes::team::policy(), "A");
    world.succeed("A builder");
    world.succeed("A check");
    world
}

#[test]
fn a_failed_check_outweighs_the_builders_word_and_is_never_reviewed() {
    let mut policy = modes::team::policy();
    policy.pipeline.retry.consults = 0;
    let mut world = World::new(policy, "A B:A C");
    for _ in 0..4 {
        world.succeed("A builder");
        world.finish("A check", checked(false));
    }
    world.settle();
    assert_eq!(world.states(), "Waiting A:Blocked B:Pending C:Proposed");
    assert!(!world.calls.iter().any(|call| call.starts_with("A reviewer")));

    world.approve("C").unwrap();
    world.settle();
    assert_eq!(world.states(), "Partial A:Blocked B:Pending C:Done");
    world.approve("A").unwrap();
    let expected = Feedback::Check { command: "make test".into(), output: "the output".into() };
    assert_eq!(world.turn("A builder").feedback, [expected]);
}

#[test]
fn a_reviewer_that_fails_gives_way_to_the_next_and_then_holds_the_task() {
    let mut world = in_review();
    world.finish("A reviewer codex", answered(json!({"verdict": "sure"})));
    world.finish("A reviewer codex", answered(json!("APPROVE")));
    world.finish("A reviewer claude", failure(FailureCategory::Worker));
    assert_eq!(world.states(), "Waiting A:Reviewing");
    assert_eq!(world.open_items(), ["A review.failed"]);

    world.approve("A").unwrap();
    assert_eq!(world.running(), ["A reviewer codex"], "the patch is kept");
}

#[test]
fn a_review_by_the_builders_own_provider_says_so() {
    let mut world = in_review();
    world.finish("A reviewer codex", failure(FailureCategory::Worker));
    world.succeed("A reviewer claude");
    assert!(world.proposal("A").reviews[0].same_provider);
}

#[test]
fn approving_with_a_critical_gap_is_not_approving() {
    let mut world = in_review();
    world.finish(
        "A reviewer",
        answered(json!({"verdict": "APPROVE", "gaps": [{"severity": "critical", "issue": "Leaks."}]})),
    );
    assert_eq!(world.running(), ["A builder claude"]);
}

#[test]
fn an_empty_self_review_goes_back_twice_unchecked_and_then_blocks() {
    let mut world = World::new(modes::team::policy(), "A");
    for _ in 0..3 {
        world.build(
            "A",
            json!({"status": "completed", "summary": "Trust me.", "self_review": []}),
            "src/app.rs",
        );
    }
    assert_eq!(world.calls, ["A builder claude"; 3]);
    assert_eq!(world.states(), "Failed A:Blocked");
}

#[test]
fn a_builder_that_crashes_gets_one_more_turn() {
    let mut world = World::new(modes::team::policy(), "A");
    world.finish("A builder", failure(FailureCategory::Worker));
    world.finish("A builder", failure(FailureCategory::Worker));
    assert_eq!((world.states().as_str(), world.marks["A"].as_str()), ("Failed A:Blocked", "Todo"));
    assert_eq!(world.open_items(), ["A task.blocked"]);
}

#[test]
fn an_interrupted_turn_costs_nothing() {
    let mut world = World::new(modes::team::policy(), "A");
    for _ in 0..5 {
        world.finish("A builder", failure(FailureCategory::Interrupted));
    }
    assert_eq!(world.turn("A builder claude").round, 1);
}

#[test]
fn signed_out_agents_make_one_item_each_and_no_retries() {
    let mut world = World::new(modes::team::policy(), "A B");
    for job in ["A builder claude", "B builder claude", "A builder codex", "B builder codex"] {
        world.finish(job, failure(FailureCategory::Account));
    }
    assert_eq!(world.open_items(), ["- worker.unavailable"; 2]);
    assert_eq!(world.states(), "Waiting A:Working B:Working");

    world.approve("-").unwrap();
    assert_eq!(world.running(), ["A builder codex", "B builder codex"]);
    assert_eq!(world.turn("A builder").round, 1);
}

#[test]
fn a_usage_limit_pauses_and_resumes_by_itself() {
    let mut world = World::new(modes::team::policy(), "A");
    world.finish("A builder claude", failure(FailureCategory::Provider));
    world.finish("A builder codex", failure(FailureCategory::Provider));
    assert_eq!(world.job("sleep").effect, Effect::Sleep { until: 60_000 });
    assert_eq!((world.states().as_str(), world.open_items().len()), ("Running A:Working", 0));

    world.now = 60_000;
    world.succeed("sleep");
    assert_eq!(world.turn("A builder").round, 1);
}

#[test]
fn an_answer_reaches_the_builder_although_its_next_turn_is_cut_short() {
    let mut world = World::new(modes::team::policy(), "A");
    world.build("A", json!({"status": "question", "ask": "person", "question": "Which?"}), "src/app.rs");
    world.input(Input::Answer { item: world.item("A").0.id.clone(), text: "Blue.".into() }).unwrap();
    world.finish("A builder", failure(FailureCategory::Interrupted));
    assert_eq!(world.turn("A builder").messages.last().unwrap().text, "Blue.");
}
