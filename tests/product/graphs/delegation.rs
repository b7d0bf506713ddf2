//! `delegate`: one bounded question or change.

use nodgate_protocol::methods::{DelegationStart, GraphList, ProjectOpen};
use nodgate_protocol::{Delegation, ExternalPolicy, Parentage, RunOptions};
use serde_json::json;

use super::shop;

const ALLOWED: &str = "delegate --execute --external-policy allow";

#[test]
fn a_question_is_answered_with_claims_apart_from_what_was_verified_and_grouped_by_thread() {
    let mut project = shop();
    project.env.push(("CODEX_THREAD_ID".into(), "chat-7".into()));
    let run = project
        .nodgate(&format!("{ALLOWED} --goal Why --path src --worker-id second --parent-task-label Totals"))
        .exits(0);
    let report = run.report("1");
    assert_eq!(
        (&report["worker"], &report["claims"]["report"]),
        (&json!("second"), &json!("The cause is in src/total.sh:1."))
    );
    assert_eq!(
        report["verified"],
        json!([{"check": "cited_evidence_exists", "verdict": "pass", "detail": "1 citation found in the project."}])
    );

    project.env.clear();
    project.builder("");
    let unverified = String::from_utf8(project.plain(&format!("{ALLOWED} --goal Why")).stdout).unwrap();
    assert!(
        unverified.contains("The worker says:\n    | Built.\n  Nothing of it was verified."),
        "{unverified}"
    );
    assert!(unverified.contains("2 of 2 tasks done.") && !unverified.contains("land"), "{unverified}");
    let listed = project.nodgate("delegations --thread-id chat-7").json["runs"].take();
    assert_eq!(
        (listed.as_array().unwrap().len(), &listed[0]["parent"]),
        (1, &json!({"label": "Totals", "thread": "chat-7"}))
    );
}

#[test]
fn a_named_folder_brings_its_new_files_but_not_the_ignored_ones() {
    let project = shop();
    project.commit(&[(".gitignore", "*.tmp\n")]);
    project.write("src/new.sh", "");
    project.write("src/scratch.tmp", "");
    project.builder(r#"ls src > "$SIGNALS/saw""#);
    project.nodgate(&format!("{ALLOWED} --goal Why --path src")).exits(0);
    assert!(project.noted("saw").contains("new.sh") && !project.noted("saw").contains("scratch.tmp"));
}

#[test]
fn a_change_is_checked_and_waits_for_the_person() {
    let project = shop();
    project.check("test $(sh src/total.sh) = 10");
    project.builder("echo 'echo 10' > src/total.sh");
    assert_eq!(project.nodgate("delegate --goal Mend --mode patch").exits(2).error().0, "bad_usage");
    let run =
        project.nodgate(&format!("{ALLOWED} --goal Mend --mode patch --write-path src/total.sh")).exits(3);
    assert_eq!((&run.json["accepted"], project.read("src/total.sh").as_str()), (&json!(true), "echo 12\n"));
    project.nodgate(&format!("approve {}", run.json["proposal"].as_str().unwrap())).exits(0);
    assert_eq!(project.read("src/total.sh"), "echo 10\n");
}

#[test]
fn delegating_too_little_is_warned_of() {
    let project = shop();
    project.write("build.log", &"A line of the log.\n".repeat(2000));
    let warnings = |path: &str| {
        project.nodgate(&format!("delegate --goal Why --path {path}")).exits(0).json["warnings"].to_string()
    };
    assert!(warnings("src").contains("would cost more than it saves"));
    assert!(warnings("nowhere").contains("Not in the project: nowhere."));
    assert_eq!((warnings("build.log").as_str(), project.calls().len()), ("[]", 0));
}

#[test]
fn a_workers_file_picks_among_models_and_what_is_not_installed_is_left_out_of_a_run() {
    let project = shop();
    let entry = |id: &str, bias: f64| {
        json!({"id": id, "harness": "aider", "model": "any", "enabled": true, "policy_profile": "default",
            "preference_bias": bias, "capabilities": project.profile("first").profile.capabilities})
    };
    project
        .write("workers.json", &json!({"workers": [entry("absent", 1.0), entry("second", 0.0)]}).to_string());
    let dry = project.nodgate("delegate --goal Why --workers workers.json").exits(0).json;
    assert_eq!(dry["assignments"]["1"]["worker_id"], "absent");
    assert!(dry["warnings"][0].as_str().unwrap().starts_with("Not installed here"));
    let run = project.nodgate(&format!("{ALLOWED} --goal Why --workers workers.json")).exits(0);
    assert_eq!(run.report("1")["worker"], "second");
}

#[test]
fn a_named_file_that_the_runs_branch_lacks_is_brought_along_and_a_long_label_finds_the_run() {
    let project = shop();
    project.git("branch earlier HEAD~1");
    project.nodgate("daemon start").exits(0);
    let id = project.call(ProjectOpen { path: project.repo.to_string_lossy().into() }).unwrap().id;
    let parent = Parentage { label: Some(" A long label".repeat(30)), thread: None };
    let (branch, external_policy) = (Some("earlier".into()), ExternalPolicy::Allow);
    let request = DelegationStart {
        project: id.clone(),
        task: Delegation {
            goal: "Why".into(),
            paths: vec!["src/total.sh".into()],
            context_packs: Vec::new(),
            write_paths: Vec::new(),
        },
        staffing: Default::default(),
        parent: parent.clone(),
        options: Some(RunOptions { branch, external_policy, ..RunOptions::default() }),
    };
    project.call(request).unwrap();
    assert_eq!(project.nodgate("wait r1").code, 0);
    assert_eq!(project.call(GraphList { project: id, parent }).unwrap().len(), 1);
}

#[test]
fn a_jobs_observer_can_be_an_entry_of_the_workers_file() {
    let project = shop();
    let entry = json!({"id": "second", "harness": "aider", "model": "small", "enabled": true, "preference_bias": 0.0,
        "policy_profile": "default", "capabilities": project.profile("first").profile.capabilities});
    project.write("workers.json", &json!({"workers": [entry]}).to_string());
    let job = project.start_job("true", "--worker-id second --workers workers.json").exits(0).json;
    assert_eq!(job["spec"]["observer"], json!({"backend": "second", "model": "small", "program": null}));
    assert!(std::path::Path::new(job["task_dir"].as_str().unwrap()).join("main").is_dir());
    assert_eq!(project.nodgate("async-task list --memory unused.db").exits(0).json["tasks"][0]["id"], "j1");
}

#[test]
fn a_second_task_with_the_same_label_asks_again_only_for_more() {
    let project = shop();
    let delegate = |flags: &str| project.nodgate(&format!("delegate --execute --goal Why {flags}"));
    let asks = |flags: &str| {
        let run = delegate(flags).json;
        let asked = run["consent"].as_str().map(|item| project.nodgate(&format!("reject {item}")).exits(0));
        asked.is_some()
    };
    for path in ["src", "docs"] {
        let run = delegate(&format!("--parent-task-label Totals --path {path}")).exits(3).json;
        assert!(project.detail("-")["sheet"]["risks"].to_string().contains("start without asking"));
        project.approve("-").exits(0);
        project.nodgate(&format!("wait {}", run["run"].as_str().unwrap())).exits(0);
    }
    delegate("--parent-task-label Totals --path src").exits(0);
    delegate("--parent-task-label Totals --path src/total.sh").exits(0);
    for wider in
        ["Totals", "Totals --path payroll.csv", "Totals --write-path src/total.sh", "Other --path src"]
    {
        assert!(asks(&format!("--parent-task-label {wider}")), "{wider}");
    }
    assert!(asks("--path src"));

    let grants = project.nodgate("grants").json["grants"].take();
    assert_eq!(grants.as_array().unwrap().len(), 2);
    project.nodgate(&format!("revoke {}", grants[1]["id"].as_str().unwrap())).exits(0);
    assert!(asks("--parent-task-label Totals --path src"));
    let database = rusqlite::Connection::open(project.nodgate_home().join("data/nodgate.sqlite3")).unwrap();
    database.execute("UPDATE grants SET granted_at = granted_at - 25 * 3600 * 1000", []).unwrap();
    assert!(asks("--parent-task-label Totals --path docs"));

    project.nodgate(&format!("{ALLOWED} --goal Why --parent-task-label Unread --path src")).exits(0);
    assert!(asks("--parent-task-label Unread --path src"));
}
