//! The rest of a team's rules: opening questions, spikes, caps, lessons, hooks and the closing checks.

use super::*;

const PLAN: [&str; 4] = [
    "1 | Base [Optional] | -",
    "2 | Core [Required] [needs-spike] | 1",
    "3 | Nice [Recommended] | -",
    "4 | Extra [Optional] | -",
];

fn granted() -> Consent {
    Consent::Granted("g".into())
}

impl World {
    fn answer_questions(&mut self, answers: Answers) {
        self.input(Input::Grant { item: self.item("-").0.id.clone(), grant: "g".into(), answers }).unwrap();
    }

    fn hooked(tasks: &str, events: &[HookEvent]) -> Self {
        let mut world = Self::with(modes::team::policy(), specs(tasks), request());
        world.run.header.setup.hooks = events.iter().map(|&event| (event, "hook".to_owned())).collect();
        world.answer_questions(Answers::default());
        world
    }

    fn exit(&mut self, hook: &str, code: i32) {
        self.finish(hook, Outcome::Hooked { code: Some(code), output: "Add a changelog.".into() });
    }
}

#[test]
fn the_questions_offer_narrower_scopes_with_their_dependencies_and_the_answers_last() {
    let mut world = World::planned(modes::team::policy(), &PLAN, request());
    let questions = world.run.questions().unwrap();
    let scopes: Vec<_> =
        questions.scopes.iter().map(|scope| crate::words::list(&scope.tasks).english()).collect();
    assert_eq!(
        (scopes, questions.waves.len(), questions.spikes),
        (vec!["1 and 2".to_owned(), "1, 2 and 3".to_owned()], 2, vec!["2".into()])
    );
    assert!(world.calls.is_empty());

    let all = world.run.tasks.iter().map(|task| task.spec.clone()).collect();
    world.answer_questions(Answers {
        left_out: Vec::new(),
        priority: Some(PlanPriority::Medium),
        sequential: true,
        skipped_spikes: vec!["2".into()],
    });
    assert_eq!(world.running(), ["1 builder claude"]);
    world.revise(all, granted());
    world.settle();
    assert_eq!(world.states(), "Waiting 1:Proposed 2:Proposed 3:Proposed 4:Cancelled");
    assert!(world.called("2 spike") == 0 && world.run.questions().is_none());
}

#[test]
fn a_spike_is_read_only_and_feeds_the_advisor_and_the_builder() {
    let mut world = World::planned(modes::team::policy(), &["A | Search [needs-spike] | -"], granted());
    assert!(world.turn("A spike").tuning.read_only);
    assert_eq!(world.states(), "Running A:Planning");
    world.finish(
        "A spike",
        answered(json!({"status": "completed", "summary": "Looked.", "report": "Use an index."})),
    );
    assert_eq!(world.turn("A advisor").messages[0].text, "Use an index.");
    world.succeed("A advisor");
    let build = world.turn("A builder");
    assert_eq!((build.messages.len(), build.round, build.tuning.read_only), (2, 1, false));
}

#[test]
fn the_lean_path_drops_the_self_review_contract_and_questions_but_no_other_gate() {
    let mut world = World::planned(
        modes::team::lean(modes::team::policy()),
        &["A | Add auth [needs-spike] | -"],
        request(),
    );
    assert!(world.run.questions().is_none() && world.calls.is_empty());
    world.answer_questions(Answers::default());
    assert_eq!(world.turn("A builder").tuning.effort, None);
    world.build("A", json!({"status": "completed", "summary": "Done."}), "a.js");
    world.settle();
    assert_eq!(world.calls, ["A builder claude", "A check", "A reviewer codex"]);
}

#[test]
fn the_contract_sets_the_cap_and_a_failure_raises_the_effort() {
    let mut world = World::planned(
        modes::team::policy(),
        &["A | Edit a1.js b1.js c1.js d1.js <!-- max_iterations: 1 --> | -"],
        granted(),
    );
    for effort in [Effort::Medium, Effort::High] {
        assert_eq!(world.turn("A builder").tuning.effort, Some(effort));
        world.succeed("A builder");
        world.finish("A check", checked(false));
    }
    assert_eq!(world.states(), "Failed A:Blocked");
}

#[test]
fn the_long_cache_is_for_long_runs() {
    let long = |tasks| World::new(modes::team::policy(), tasks).turn("A builder").tuning.long_cache;
    assert_eq!([long("A B C D"), long("A B:A C:B D:C")], [false, true]);
}

#[test]
fn only_a_first_reviewer_that_has_a_stand_in_is_hurried() {
    let mut world = World::new(modes::team::policy(), "A");
    world.succeed("A builder");
    world.succeed("A check");
    assert!(world.turn("A reviewer codex").hurry);
    world.finish("A reviewer", failure(FailureCategory::Worker));
    assert!(!world.turn("A reviewer claude").hurry && world.told("was not reviewed by Codex"));
}

#[test]
fn universal_violations_reach_later_builders_and_end_with_the_run() {
    let mut world = World::new(Policy { approve: Approval::Auto, ..modes::team::policy() }, "A B:A");
    world.succeed("A builder");
    world.succeed("A check");
    let updates = json!(["bare", {"scope": "task-specific", "text": "own"}, {"scope": "universal", "text": "Escape HTML."}]);
    world.finish("A reviewer", answered(json!({"verdict": "APPROVE", "memory_updates": updates})));
    assert_eq!(world.turn("B builder").lessons, ["Escape HTML."]);
    world.settle();
    assert!(world.run.header.lessons.is_empty() && world.told("2 of 2 done"));
}

#[test]
fn an_approval_that_contradicts_its_own_gaps_is_announced() {
    let mut world = World::new(modes::team::policy(), "A");
    world.succeed("A builder");
    world.succeed("A check");
    world.finish("A reviewer", answered(json!({"verdict": "APPROVE", "gaps": [{"severity": "critical"}]})));
    assert!(world.told("despite a gap that blocks"));
    assert_eq!(world.running(), ["A builder claude"]);
}

#[test]
fn a_worker_pinned_to_a_type_of_agent_builds_only_those_tasks() {
    let mut tasks = specs("A B");
    tasks[1].worker = Some("codex".into());
    assert_eq!(
        World::with(modes::team::policy(), tasks, granted()).running(),
        ["A builder claude", "B builder codex"]
    );
}

#[test]
fn hooks_run_in_their_places_and_only_exit_code_two_objects() {
    use HookEvent::*;
    let mut world = World::hooked("A", &[RunStart, TaskStart, TeammateIdle, TaskComplete]);
    world.finish("- run_start", Outcome::Hooked { code: Some(0), output: "Ticket 77".into() });
    world.exit("A task_start", 0);
    let told: Vec<_> = world.turn("A builder").messages.iter().map(|message| message.text.clone()).collect();
    assert_eq!(told, ["Ticket 77", "Add a changelog."]);
    world.succeed("A builder");
    world.exit("A teammate_idle", 2);
    assert_eq!(
        world.turn("A builder").feedback,
        [Feedback::note("The teammate_idle hook objects. Add a changelog.")]
    );
    world.succeed("A builder");
    world.exit("A teammate_idle", 1);
    world.succeed("A check");
    world.succeed("A reviewer");
    world.exit("A task_complete", 2);
    assert!(world.open_items().is_empty() && world.told("although its teammate_idle hook failed"));
    world.settle();
    assert_eq!(
        [world.called("A task_start"), world.called("A check"), world.called("A task_complete")],
        [1, 2, 2]
    );
    assert_eq!(world.states(), "Waiting A:Proposed");
}

#[test]
fn a_start_hook_that_objects_lets_no_agent_start() {
    let mut world = World::hooked("A", &[HookEvent::RunStart]);
    world.exit("- run_start", 2);
    assert_eq!((world.states().as_str(), world.calls.len()), ("Cancelled A:Cancelled", 1));

    let mut world = World::hooked("A", &[HookEvent::TaskStart]);
    world.exit("A task_start", 2);
    world.approve("A").unwrap();
    assert_eq!(world.calls, ["A task_start", "A task_start"]);
}

#[test]
fn a_stuck_task_is_respawned_once_then_escalated_with_what_it_holds_up_and_can_be_marked_done() {
    let mut world = World::new(modes::team::policy(), "A B:A C:B D");
    for _ in 0..2 {
        world.finish("A builder", failure(FailureCategory::Worker));
    }
    assert!(world.item("A").0.line.to_string().ends_with("It holds up task B and C."));
    assert_eq!(world.running(), ["D builder claude"]);

    world.steer("A", Steer::MarkDone).unwrap();
    assert!(world.turn("B builder").parents.is_empty() && world.marks["A"] == "Done");
    assert_eq!(world.run.report().landed[0].unverified.as_ref().unwrap(), &"You marked it done.");
}

#[test]
fn a_failure_with_everything_in_is_no_success_and_offers_a_fix() {
    let mut world = World::new(Policy { approve: Approval::Auto, ..modes::team::policy() }, "A B:A");
    world.closing = checked(false);
    world.settle();
    assert_eq!(
        (world.states().as_str(), world.open_items()),
        ("Partial A:Done B:Done", vec!["- fix.proposed".to_owned()])
    );
    assert!(
        matches!(&world.item("-").1, Body::Fix(fix) if fix.task.as_str() == "B.fix" && fix.output == "the output")
    );
    world.reject("-");
    assert!(world.open_items().is_empty() && world.running().is_empty());
}

#[test]
fn reviewing_existing_work_calls_no_builder_and_can_land_nothing() {
    for (verdict, states) in
        [(answered(json!({"verdict": "APPROVE"})), "Succeeded A:Done"), (objection(), "Failed A:Blocked")]
    {
        let mut tasks = specs("A");
        tasks[0].given =
            Some(World::snapshot(&Job { id: "given".into(), effect: Effect::Sleep { until: 0 } }, "a.js"));
        let mut world = World::with(modes::team::review_only(modes::team::policy()), tasks, granted());
        world.finish("A reviewer codex", verdict);
        assert_eq!((world.states().as_str(), world.calls.len(), world.open_items().len()), (states, 1, 0));
        let item = world.run.view(0).tasks[0].item.clone().unwrap();
        assert!(
            world
                .input(Input::Approve { item: item.clone(), with_parents: false, commit: Default::default() })
                .is_err()
        );
        assert!(
            world.input(Input::Undo { item, with_dependants: false, commit: Default::default() }).is_err()
        );
        assert!(world.steer("A", Steer::Waive { reason: "Fine.".into() }).is_err());
    }
}

#[test]
fn the_report_counts_time_when_jobs_ran_and_not_while_the_person_thought() {
    let mut world = World::new(modes::team::policy(), "A B");
    world.now = 600;
    world.succeed("A builder");
    world.now = 1000;
    world.settle();
    world.now = 50_000;
    world.approve("A").unwrap();
    world.settle();
    let report = world.run.report();
    assert_eq!((report.working_ms, report.sequential_ms, report.turns.len()), (1000, 2000, 4));
    assert_eq!(
        (report.landed[0].co_author.as_deref(), &*report.remaining[0].standing.to_string()),
        (Some("Claude Code"), "Waits for your decision")
    );
}

#[test]
fn an_unticked_task_is_left_out_with_what_builds_on_it_for_the_whole_run() {
    let mut world = World::with(modes::team::policy(), specs("A B:A C"), request());
    let mut leave_out = |tasks: &[&str]| {
        let answers =
            Answers { left_out: tasks.iter().map(|&task| task.into()).collect(), ..Answers::default() };
        let item = world.item("-").0.id.clone();
        world.input(Input::Grant { item, grant: "g".into(), answers }).map_err(|error| error.code)
    };
    assert_eq!(leave_out(&["A", "C"]), Err(ErrorCode::NothingToDo));
    assert_eq!(leave_out(&["Z"]), Err(ErrorCode::NotFound));
    leave_out(&["A"]).unwrap();
    world.revise(specs("A B:A C D:B"), granted());
    world.settle();
    assert_eq!(world.states(), "Waiting A:Cancelled B:Cancelled C:Proposed");
}
