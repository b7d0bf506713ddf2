//! The contract pipeline: planning, scores, the three passes, Fix-First and dual evaluation.

use super::*;
use crate::config::ProjectConfig;

fn configured(settings: &str) -> World {
    let policy = modes::contract::policy(&ProjectConfig::parse(settings).unwrap());
    World::new(Policy { approve: Approval::Auto, ..policy }, "A")
}

fn confirming() -> World {
    let mut policy = contract_policy();
    modes::contract::set_confirming(&mut policy, true);
    World::new(policy, "A")
}

impl World {
    /// Lets jobs succeed until one with this label is running.
    pub(super) fn reach(&mut self, label: &str) {
        while !self.running().iter().any(|job| job.starts_with(label)) {
            let job = self.jobs.first().unwrap_or_else(|| panic!("never {label}: {:?}", self.calls)).clone();
            self.end(job.id.clone(), Self::success(&job));
        }
    }

    pub(super) fn at(&mut self, label: &str, outcome: Outcome) {
        self.reach(label);
        self.finish(label, outcome);
    }

    fn referral(&self) -> &Referral {
        let Body::Referral(referral) = &self.item("A").1 else { panic!("{:?}", self.item("A")) };
        referral
    }

    fn rule(&mut self, ruling: ReferralAnswer) -> Result<()> {
        self.input(Input::Decide { item: self.item("A").0.id.clone(), answer: ruling })
    }

    fn rounds(&self) -> Vec<Round> {
        modes::contract::trail(&self.run).unwrap().tasks.remove(0).rounds
    }
}

fn scored([completeness, quality, regression, design]: [u32; 4]) -> Value {
    let scores =
        json!({"completeness": completeness, "quality": quality, "regression": regression, "design": design});
    json!({"scores": scores, "feedback": ["Breaks login."]})
}

fn gap(line: u32, category: &str, confidence: u32) -> Value {
    json!({
        "severity": "major", "location": format!("src/app.rs:{line}"), "issue": format!("Line {line} is wrong."),
        "category": category, "confidence": confidence, "fix_lines": 1, "reversible": true,
    })
}

fn found(gaps: &[Value]) -> Outcome {
    answered(json!({"verdict": "REQUEST_CHANGES", "gaps": gaps}))
}

fn lines(findings: &[Finding]) -> Vec<u32> {
    findings.iter().filter_map(|finding| finding.line).collect()
}

#[test]
fn a_wish_is_planned_challenged_built_checked_scored_and_reviewed_twice_at_once() {
    let mut world = configured("");
    world.reach("A adversarial");
    assert_eq!(
        world.calls[..5],
        ["A planner codex", "A challenger claude", "A builder claude", "A check", "A evaluator codex"]
    );
    assert_eq!(world.running(), ["A adversarial claude", "A cross_model codex"]);
    world.settle();
    assert_eq!(world.states(), "Succeeded A:Done");
    assert_eq!(world.proposal("A").done_when, "Works");
    let states: Vec<_> = world.run.tasks[0].log().0.states.iter().map(|state| state.1.as_str()).collect();
    assert_eq!(states, ["planning", "contracted", "building", "evaluating", "done"]);
}

#[test]
fn a_challenge_has_the_contract_rewritten_once_and_a_crashed_one_is_said_to_be_missing() {
    let mut world = configured("");
    world.at("A challenger", objection());
    assert!(matches!(&world.turn("A planner").feedback[..], [Feedback::Review { .. }]));
    world.succeed("A planner");
    assert_eq!(world.turn("A builder").feedback, []);
    assert!(world.rounds()[0].challenge.as_ref().unwrap().answered);

    let mut world = configured("");
    world.at("A challenger", failure(FailureCategory::Worker));
    assert!(world.told("nobody challenged") && world.running() == ["A builder claude"]);
}

#[test]
fn nothing_is_built_until_the_person_accepts_and_then_from_their_own_words() {
    let mut world = confirming();
    world.settle();
    assert_eq!((world.states().as_str(), world.called("A builder")), ("Waiting A:Pending", 0));
    world.input(Input::Answer { item: world.item("A").0.id.clone(), text: "Smaller.".into() }).unwrap();
    assert!(
        matches!(&world.turn("A planner").feedback[..], [Feedback::Person { note, .. }] if note == "Smaller.")
    );
    world.settle();

    let Referral::Contract { mut blueprint, .. } = world.referral().clone() else { panic!() };
    blueprint.contract.acceptance_criteria = vec!["Reads `src/../../x`".into()];
    assert!(
        world
            .rule(ReferralAnswer::Accept(blueprint.clone()))
            .unwrap_err()
            .message
            .to_string()
            .contains("outside the repository")
    );
    blueprint.contract.acceptance_criteria = vec!["Mine".into()];
    world.rule(ReferralAnswer::Accept(blueprint.clone())).unwrap();
    assert_eq!(world.turn("A builder").blueprint, Some(blueprint));
}

#[test]
fn a_refused_contract_is_asked_about_again_on_a_retry() {
    let mut world = confirming();
    world.settle();
    world.reject("A");
    assert_eq!(world.states(), "Failed A:Cancelled");
    world.steer("A", Steer::Retry { worker: None }).unwrap();
    assert_eq!((world.open_items(), world.running().len()), (vec!["A contract.proposed".to_owned()], 0));
}

#[test]
fn a_planner_that_names_a_path_outside_the_repository_gets_nothing_built() {
    let mut world = configured("");
    let answer = json!({"spec": "", "contract": {"deliverables": ["`src/../../x`"], "acceptance_criteria": ["Works"]}});
    (0..2).for_each(|_| world.at("A planner", answered(answer.clone())));
    assert_eq!((world.states().as_str(), world.called("A builder")), ("Failed A:Blocked", 0));
}

#[test]
fn low_scores_go_to_the_builder_until_the_cap_and_lite_has_a_lower_cap_and_bar() {
    for (settings, scores, rounds, end) in [
        ("", [3, 3, 3, 3], 3, "Failed A:Blocked"),
        ("workflow.pass_threshold = 1", [5, 5, 5, 1], 3, "Failed A:Blocked"),
        ("workflow.max_iterations = 1", [5, 5, 2, 2], 1, "Failed A:Blocked"),
        ("workflow.profile = 'lite'", [2, 2, 2, 2], 2, "Failed A:Blocked"),
        ("workflow.profile = 'lite'", [3, 3, 3, 3], 1, "Succeeded A:Done"),
    ] {
        let mut world = configured(settings);
        (0..rounds).for_each(|_| world.at("A evaluator", answered(scored(scores))));
        world.settle();
        assert_eq!(
            (world.states().as_str(), world.called("A builder"), world.called("A planner")),
            (end, rounds, 1)
        );
        assert_eq!(world.called("A adversarial"), 0);
    }
}

#[test]
fn a_written_iterate_beats_good_scores() {
    let mut world = configured("");
    let mut answer = scored([4; 4]);
    answer["verdict"] = "ITERATE".into();
    world.at("A evaluator", answered(answer));
    assert_eq!(world.running(), ["A builder claude"]);
}

#[test]
fn scores_out_of_range_or_missing_are_inconclusive_whatever_the_review_gate() {
    for answer in [scored([2, 2, 2, 50]), json!({"scores": {"quality": 5}})] {
        let mut world = configured("native.review_gate = 'advisory'");
        (0..4).for_each(|_| world.at("A evaluator", answered(answer.clone())));
        assert_eq!(
            (world.states().as_str(), world.open_items()),
            ("Waiting A:Reviewing", vec!["A review.failed".to_owned()])
        );
        assert_eq!(world.rounds()[0].reviews[0].verdict, Verdict::Inconclusive);
    }
}

#[test]
fn a_failed_check_is_triaged_and_goes_back_even_if_it_failed_before() {
    for (on_branch, said) in [(None, "the failure is new"), (Some("FAIL another"), "already failing")] {
        let mut world = configured("");
        let Outcome::Checked(failed) = checked(false) else { unreachable!() };
        world.at("A check", Outcome::Checked(Checked { on_branch: on_branch.map(str::to_owned), ..failed }));
        assert!(
            matches!(&world.turn("A builder").feedback[1], Feedback::Note { text } if text.contains(said))
        );
        assert_eq!(world.called("A evaluator"), 0);
    }
}

#[test]
fn an_old_failure_costs_no_round_and_the_reviewed_change_waits_for_a_waiver() {
    let mut world = configured("");
    world.at("A check", remarked(CheckRemark::AlreadyFailing));
    assert_eq!(world.turn("A evaluator").checks, [""; 0]);
    world.settle();
    assert_eq!((world.states(), world.called("A builder")), ("Failed A:Blocked".into(), 1));
    assert!(world.told("fails on the branch too"));

    world.steer("A", Steer::Waive { reason: "It is flaky.".into() }).unwrap();
    world.settle();
    assert_eq!((world.states(), world.proposal("A").reviews.len()), ("Waiting A:Proposed".into(), 3));
}

#[test]
fn each_row_of_the_degradation_table_shows_on_the_proposal_and_none_lands_by_itself() {
    for (failing, label) in [
        (&["A cross_model"][..], "Two passes only, with no cross-model review"),
        (&["A adversarial"], "Two passes only, with no adversarial review"),
        (&["A adversarial", "A cross_model"], "Single-reviewer mode"),
    ] {
        for category in [FailureCategory::Worker, FailureCategory::Provider] {
            let mut world = configured("");
            failing.iter().for_each(|pass| world.at(pass, failure(category)));
            world.settle();
            assert_eq!(world.states(), "Waiting A:Proposed");
            let missing =
                world.proposal("A").reviews.iter().filter(|review| review.verdict == Verdict::Inconclusive);
            assert_eq!(
                missing.filter(|review| review.summary.to_string().starts_with(label)).count(),
                failing.len()
            );
        }
    }
}

#[test]
fn one_provider_is_labelled_and_not_degraded_and_a_model_that_it_lacks_is_dropped() {
    let mut world = configured("native.adversarial_model = 'other'");
    world.succeed("A planner");
    world.run.header.setup.team.workers.truncate(1);
    world.reach("A cross_model");
    assert_eq!(world.turn("A cross_model claude").briefing.model.as_deref(), Some("other"));
    world.finish("A cross_model", failure(FailureCategory::Worker));
    assert_eq!(world.turn("A cross_model claude").briefing.model, None);
    world.settle();
    assert_eq!(world.states(), "Succeeded A:Done");
    assert!(world.proposal("A").reviews.iter().all(|review| review.same_provider));
}

#[test]
fn a_finding_from_two_passes_is_certain_enough_to_be_fixed_in_a_new_checked_round() {
    let mut world = configured("workflow.max_iterations = 1");
    world.at("A adversarial", found(&[gap(1, "mistake", 6)]));
    world.at("A cross_model", found(&[gap(1, "mistake", 6)]));
    let feedback = world.turn("A builder").feedback;
    assert!(
        matches!(&feedback[..], [Feedback::Review { findings, .. }] if findings.len() == 1 && findings[0].confirmed)
    );
    world.settle();
    assert_eq!(
        (world.states().as_str(), world.called("A check"), world.called("A evaluator")),
        ("Succeeded A:Done", 2, 2)
    );
}

#[test]
fn weighty_and_doubtful_findings_come_as_one_batch_and_what_is_left_is_not_asked_again() {
    let mut world = configured("");
    let mut elsewhere = gap(5, "mistake", 10);
    elsewhere["location"] = "no/such/file.rs:5".into();
    world.at("A adversarial", found(&[gap(1, "security", 10), gap(2, "style", 9), elsewhere]));
    world.at("A cross_model", found(&[gap(3, "behavior", 10), gap(4, "mistake", 6)]));
    assert_eq!(world.open_items(), ["A review.findings"]);
    let Referral::Findings { findings, fixes } = world.referral() else { panic!() };
    assert_eq!((lines(findings), lines(fixes)), (vec![1, 5, 3, 4], vec![2]));

    assert!(world.rule(ReferralAnswer::Choose(vec![4])).is_err());
    world.rule(ReferralAnswer::Choose(vec![0])).unwrap();
    assert_eq!(lines(&world.rounds()[1].fixes), [2, 1]);
    world.at("A cross_model", found(&[gap(3, "behaviour", 10)]));
    world.settle();
    assert_eq!(world.open_items(), ["A task.proposed"], "an objection that was left never lands by itself");
}

#[test]
fn small_fixes_do_not_go_on_for_ever() {
    let mut world = configured("");
    for line in 1..=3 {
        world.at("A adversarial", found(&[gap(line, "style", 9)]));
        world.succeed("A cross_model");
    }
    assert_eq!(world.open_items(), ["A review.findings"]);
    world.reject("A");
    world.settle();
    assert_eq!((world.open_items(), world.called("A builder")), (vec!["A task.proposed".to_owned()], 3));
}

#[test]
fn an_advisory_gate_only_shows_the_extra_passes() {
    let mut world = configured("native.review_gate = 'advisory'");
    world.at("A adversarial", found(&[gap(1, "behaviour", 10)]));
    world.settle();
    assert_eq!(
        (world.states().as_str(), world.proposal("A").reviews[1].verdict),
        ("Succeeded A:Done", Verdict::Fail)
    );
}

#[test]
fn misaligned_returns_to_the_builder_and_a_contract_issue_to_the_planner() {
    let mut world = configured("workflow.dual_evaluation = true");
    let said = |alignment| answered(json!({"alignment": alignment, "feedback": ["No e-mail."]}));
    world.at("A alignment", said("MISALIGNED"));
    assert_eq!(world.running(), ["A builder claude"]);
    world.at("A alignment", said("CONTRACT_ISSUE"));
    assert!(
        matches!(&world.turn("A planner").feedback[..], [Feedback::Review { findings, .. }] if findings[0].issue == "No e-mail.")
    );
    world.at("A alignment", said("ALIGNED"));
    world.settle();
    assert_eq!((world.states().as_str(), world.called("A builder")), ("Succeeded A:Done", 3));
    assert_eq!(
        world.rounds().iter().map(|round| round.blueprint.is_some()).collect::<Vec<_>>(),
        [true, false, true]
    );
}

#[test]
fn a_crashed_alignment_review_is_no_pass() {
    let mut world = configured("workflow.dual_evaluation = true");
    (0..2).for_each(|_| world.at("A alignment", failure(FailureCategory::Worker)));
    assert_eq!(
        (world.states().as_str(), world.open_items()),
        ("Waiting A:Reviewing", vec!["A review.failed".to_owned()])
    );
}

#[test]
fn a_stop_in_any_phase_lands_nothing_costs_no_round_and_is_resumed_with_the_contract() {
    for phase in ["A planner", "A challenger", "A builder", "A check", "A evaluator", "A cross_model"] {
        let mut world = configured("workflow.max_iterations = 1");
        world.reach(phase);
        let calls = world.calls.len();
        world.input(Input::Stop).unwrap();
        world.settle();
        assert_eq!((world.run.header.state, world.calls.len()), (RunState::Waiting, calls), "{phase}");
        world.input(Input::Resume).unwrap();
        world.settle();
        assert_eq!(
            (world.states().as_str(), world.called("A planner"), world.called("A builder")),
            ("Succeeded A:Done", 1, 1)
        );
    }
}

#[test]
fn given_work_whose_findings_are_all_left_gets_its_verdict_and_no_proposal() {
    let verdict = |policy: Policy| {
        let given =
            World::snapshot(&Job { id: "given".into(), effect: Effect::Sleep { until: 0 } }, "src/app.rs");
        let tasks = vec![TaskSpec { given: Some(given), ..specs("A").remove(0) }];
        let mut world = World::with(policy, tasks, Consent::Granted("g".into()));
        world.at("A adversarial", found(&[gap(1, "security", 9)]));
        world.settle();
        world.reject("A");
        world.settle();
        assert_eq!(
            (world.called("A replay"), world.called("A builder"), world.called("A evaluator")),
            (0, 0, 1)
        );
        world.states()
    };
    assert_eq!(verdict(modes::contract::evaluate_only(contract_policy())), "Failed A:Blocked");
    assert_eq!(verdict(modes::contract::unplanned(contract_policy())), "Succeeded A:Done");
}
