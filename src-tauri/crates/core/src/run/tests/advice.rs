//! When the advisor is and is not asked, and where a builder's questions go.

use super::*;

fn planned(content: &str) -> World {
    World::planned(modes::team::policy(), &[&format!("A | {content} | -")], Consent::Granted("g".into()))
}

fn question(whom: &str, text: &str) -> Value {
    json!({"status": "question", "ask": whom, "question": text})
}

fn finding(issue: &str) -> Outcome {
    answered(
        json!({"verdict": "REQUEST_CHANGES", "gaps": [{"severity": "major", "location": "a.js:1", "issue": issue}]}),
    )
}

fn said(turn: &Turn) -> Vec<String> {
    turn.messages.iter().map(|message| format!("{}: {}", message.from, message.text)).collect()
}

impl World {
    fn fail_review(&mut self, issue: &str) {
        self.succeed("A builder");
        self.succeed("A check");
        self.finish("A reviewer", finding(issue));
    }
}

#[test]
fn only_a_risky_task_has_the_advisor_before_it_starts() {
    let mut plain = planned("Show the author");
    plain.settle();
    assert_eq!(plain.called("A advisor"), 0);

    let mut risky = planned("Add auth");
    assert_eq!(risky.running(), ["A advisor claude"]);
    assert!(risky.turn("A advisor").tuning.read_only);
    risky.finish("A advisor", advice("CORRECTION"));
    assert_eq!(said(&risky.turn("A builder")), ["Advisor: Think.\n- Use a map."]);
    assert!(risky.told("got a correction from the advisor"));
}

#[test]
fn a_stop_blocks_the_task_before_any_builder_is_called() {
    let mut world = planned("Add auth");
    world.finish("A advisor", advice("STOP"));
    assert_eq!((world.states().as_str(), world.called("A builder")), ("Failed A:Blocked", 0));
}

#[test]
fn garbled_advice_is_asked_for_once_more_and_then_passed_over_aloud() {
    let mut world = planned("Add auth");
    for _ in 0..2 {
        world.finish("A advisor", advice("MAYBE"));
    }
    assert_eq!(world.running(), ["A builder claude"]);
    assert!(world.told("got no advice"));
}

#[test]
fn the_same_failure_twice_has_the_advisor_once_and_a_different_one_not_at_all() {
    for (outputs, consults) in [(["cart 1", "cart 2", "cart 3"], 1), (["cart", "login", "menu"], 0)] {
        let mut world = planned("Tidy");
        for output in outputs {
            if world.running() == ["A advisor codex"] {
                world.succeed("A advisor");
            }
            world.succeed("A builder");
            let Outcome::Checked(failed) = checked(false) else { unreachable!() };
            world.finish("A check", Outcome::Checked(Checked { output: output.into(), ..failed }));
        }
        assert_eq!(
            (world.called("A advisor"), world.running()),
            (consults, vec!["A builder claude".to_owned()])
        );
    }
}

#[test]
fn a_plateau_is_announced_advised_on_and_given_up_only_if_it_goes_on() {
    let mut world = planned("Tidy <!-- max_iterations: 9 -->");
    world.fail_review("The total ignores tax");
    world.fail_review("The total still ignores tax");
    assert!(world.told("close to a plateau") && world.called("A advisor") == 0);
    world.fail_review("Total ignores the tax");
    world.succeed("A advisor");
    world.fail_review("The total ignores all tax");
    assert_eq!((world.states().as_str(), world.called("A builder")), ("Failed A:Blocked", 4));
}

#[test]
fn a_plateau_on_the_last_try_still_gets_its_advice_but_no_further_turn() {
    let mut world = planned("Tidy <!-- max_iterations: 2 -->");
    ["The total ignores tax", "The total still ignores tax", "Total ignores the tax"]
        .iter()
        .for_each(|issue| world.fail_review(issue));
    world.succeed("A advisor");
    let failure = world.run.view(0).tasks[0].failure.clone().unwrap();
    assert_eq!((failure.hint.unwrap().to_string().contains("Think."), world.called("A builder")), (true, 3));
}

#[test]
fn steady_progress_in_one_file_goes_on_to_the_cap_unadvised() {
    let mut world = planned("Tidy");
    ["Tax is missing", "Rounds down", "No empty cart message", "Wrong currency"]
        .iter()
        .for_each(|issue| world.fail_review(issue));
    assert_eq!((world.states().as_str(), world.called("A advisor")), ("Failed A:Blocked", 0));
    assert!(!world.told("plateau"));
}

#[test]
fn a_builder_has_the_advisor_once_for_each_trigger_and_three_times_in_all() {
    let request = |hash: &str| json!({"schema_version": "advisor-request.v1", "trigger_hash": hash, "question": "How?"});
    let mut world = planned("Tidy");
    for hash in ["one", "two", "three"] {
        world.build("A", request(hash), "a.js");
        world.succeed("A advisor");
    }
    world.build("A", request("one"), "a.js");
    assert_eq!(world.running(), ["A builder claude"]);
    world.build("A", request("four"), "a.js");
    assert_eq!((world.called("A advisor"), world.open_items()), (3, vec!["A task.question".to_owned()]));
    assert_eq!(world.called("A check") + world.called("A reviewer"), 0);
}

#[test]
fn a_question_for_the_person_frees_the_slot_and_the_answer_goes_to_the_same_conversation() {
    let mut world = World::new(Policy { parallel: 1, ..modes::team::policy() }, "A B");
    world.build("A", question("person", "Euros?"), "a.js");
    assert_eq!(world.running(), ["B builder claude"]);
    world.settle();
    assert_eq!(world.states(), "Waiting A:Pending B:Proposed");

    world.input(Input::Answer { item: world.item("A").0.id.clone(), text: "Pounds.".into() }).unwrap();
    let turn = world.turn("A builder");
    assert_eq!(
        (said(&turn), turn.session.as_deref()),
        (vec!["Task A: Euros?".to_owned(), "You: Pounds.".to_owned()], Some("chat"))
    );
}

#[test]
fn a_question_for_a_teammate_is_answered_read_only_and_logged_with_both() {
    let mut world = World::new(modes::team::policy(), "A B");
    world.build("A", question("B", "Which path?"), "a.js");
    assert_eq!(world.running(), ["B builder claude", "A asks B"]);
    let relay = world.turn("A asks");
    assert!(relay.tuning.read_only && relay.session.is_none() && relay.grant.as_str() == "g");
    world.finish("A asks", answered(json!({"status": "completed", "summary": "/api/cart"})));

    let exchange = ["Task A: Which path?", "Task B: /api/cart"];
    assert_eq!(said(&world.turn("A builder")), exchange);
    world.succeed("B builder");
    world.succeed("B check");
    assert_eq!(said(&world.turn("B reviewer")), exchange);
    assert_eq!(world.run.report().messages.len(), 2);
}

#[test]
fn a_note_is_acted_on_before_the_task_is_proposed_and_costs_no_try() {
    let mut world = World::new(single_attempt(), "A");
    world.steer("A", Steer::Note { text: "Use blue.".into() }).unwrap();
    world.succeed("A builder");
    assert_eq!(said(&world.turn("A builder")), ["You: Use blue."]);
    world.succeed("A builder");
    world.steer("A", Steer::Note { text: "No, red.".into() }).unwrap();
    assert_eq!(world.running(), ["A builder claude"]);
    world.settle();
    assert_eq!((world.states().as_str(), world.called("A reviewer")), ("Waiting A:Proposed", 1));
}
