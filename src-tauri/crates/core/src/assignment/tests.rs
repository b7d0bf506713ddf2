use nodgate_protocol::WorkerKind;
use serde_json::json;

use super::*;
use crate::config::WorkerConfig;

fn applicant(id: &str, debugging: f64) -> Applicant {
    let worker = WorkerConfig::new(id, WorkerKind::Command).describe();
    let mut profile = default_profile(&worker);
    profile.capabilities.soft.insert("debugging".into(), debugging);
    Applicant { worker, profile, barred: None, history: Vec::new() }
}

fn debugging() -> Vacancy<'static> {
    Vacancy { weights: [(Dimension::Debugging, 1.0)].into(), ..Vacancy::default() }
}

fn trial(passed: bool, dollars: f64) -> Trial {
    Trial {
        dimensions: vec![Dimension::Debugging],
        passed,
        tokens: Some(9000),
        dollars: Some(dollars),
        latency_ms: 900,
    }
}

fn winner(applicants: &[Applicant], vacancy: &Vacancy) -> String {
    rank(applicants, vacancy)[0].worker_id.to_string()
}

#[test]
fn with_no_history_the_score_is_skill_and_preference() {
    let mut favourite = applicant("b", 0.6);
    favourite.profile.preference_bias = 0.4;
    let ranked = rank(&[favourite, applicant("a", 0.85)], &debugging());
    assert_eq!(ranked.iter().map(|one| one.score).collect::<Vec<_>>(), [Some(0.85), Some(0.64)]);
    let profile = applicant("a", 0.85).profile;
    let (sure, factors) = confidence(&ranked, &ranked[0], &profile, &debugging(), true);
    assert_eq!((sure, factors.capability_match, factors.task_coverage), (0.671, 0.85, 1.0));
    assert_eq!(confidence(&ranked[..1], &ranked[0], &profile, &debugging(), false).0, 0.64);
    assert_eq!(picks(&ranked)[0].why, "It suits this work better than b does.");
}

#[test]
fn every_unmet_demand_is_named_and_a_reader_never_gets_a_patch() {
    let demands = json!({"modalities": ["image"], "privacy_zones": ["local"], "network_required": true, "min_context_tokens": 250_000});
    let demands = serde_json::from_value(demands).unwrap();
    let mut reader = applicant("reader", 1.0);
    reader.profile.capabilities.write_isolation = "none".into();
    let ranked = rank(&[reader], &Vacancy { demands: Some(&demands), patches: true, ..debugging() });
    assert_eq!(
        ranked[0].reasons,
        [
            "missing modalities: image",
            "unsupported privacy zone: approved_external",
            "network access is required",
            "context limit 100000 < 250000",
            "it only reads, and this task makes a change"
        ]
    );
}

#[test]
fn a_run_of_failures_outweighs_any_reputation_but_only_for_such_work() {
    let mut famous = applicant("famous", 1.0);
    famous.profile.preference_bias = 1.0;
    famous.history = vec![trial(false, 0.0); 6];
    let applicants = [famous, applicant("modest", 0.2)];
    assert_eq!(winner(&applicants, &debugging()), "modest");
    let writing = Vacancy { weights: [(Dimension::Documentation, 1.0)].into(), ..Vacancy::default() };
    assert_eq!(winner(&applicants, &writing), "famous");
}

#[test]
fn one_failure_among_many_passes_costs_little() {
    let mut usual = applicant("usual", 0.9);
    usual.history = [vec![trial(true, 0.1); 9], vec![trial(false, 0.1)]].concat();
    assert_eq!(winner(&[applicant("other", 0.7), usual], &debugging()), "usual");
}

#[test]
fn routine_work_drifts_to_the_cheapest_worker_that_passes() {
    let mut applicants = [applicant("dear", 0.75), applicant("cheap", 0.7), applicant("cheapest", 0.7)];
    let mut chosen = Vec::new();
    for _ in 0..12 {
        let id = winner(&applicants, &debugging());
        let outcome = match id.as_str() {
            "dear" => trial(true, 1.0),
            "cheap" => trial(true, 0.2),
            _ => trial(false, 0.01),
        };
        applicants.iter_mut().find(|one| one.worker.id.as_str() == id).unwrap().history.push(outcome);
        chosen.push(id);
    }
    assert_eq!(chosen[0], "dear");
    assert_eq!(chosen[6..], ["cheap"; 6]);
}

#[test]
fn a_workers_file_gives_models_and_capabilities_and_may_hold_no_key() {
    let mut capabilities = json!(applicant("a", 0.0).profile.capabilities);
    capabilities["soft"] = json!({"implementation": 0.8});
    let mut file = json!({"workers": [{
        "id": "quick", "harness": "claude_code", "model": "long-name", "model_alias": "short", "enabled": true,
        "policy_profile": "any", "preference_bias": 0, "capabilities": capabilities,
    }]});
    let listed = roster::read(&file.to_string()).unwrap().remove(0);
    assert_eq!((listed.kind, listed.model.as_str()), (Some(WorkerKind::Claude), "short"));
    let coding = Vacancy { weights: [(Dimension::CodeImplementation, 0.5)].into(), ..Vacancy::default() };
    assert_eq!(
        rank(&[Applicant { profile: listed.profile, ..applicant("a", 0.0) }], &coding)[0].score,
        Some(0.4)
    );

    file["workers"][0]["capabilities"]["soft"]["API_Key"] = "hunter2".into();
    let refusal = roster::read(&file.to_string()).unwrap_err().message;
    assert!(refusal.to_string().contains("API_Key") && !refusal.to_string().contains("hunter2"), "{refusal}");
}

#[test]
fn a_builders_pace_is_the_median_of_its_passing_turns_once_it_has_had_three() {
    let took = |passed, minutes: u64| Trial { latency_ms: minutes * 60_000, ..trial(passed, 0.0) };
    let mut applicants = [applicant("known", 0.5), applicant("new", 0.5)];
    applicants[0].history =
        vec![took(true, 50), took(false, 1), took(true, 4), took(false, 1), took(true, 7)];
    applicants[1].history = vec![took(true, 2), took(true, 2), took(false, 2)];
    assert_eq!(paces(&applicants), [("known".into(), 7)].into());
}
