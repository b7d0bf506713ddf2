//! A node counts only once it is verified, and a graph only once its root is.

use serde_json::json;

use super::{graph, reader, shop, writer};

#[test]
fn a_graph_with_semantic_criteria_and_evidence_in_words_passes_on_a_reviewers_verdict() {
    let project = shop();
    let mut node = reader("find", &["requirement_coverage"]);
    node["hard_capabilities"] = json!({"modalities": ["text"], "tools": ["read", "grep"]});
    node["verifier_plan"]["evidence_requirements"] = json!(["Point at lines that can be opened"]);
    node["verifier_plan"]["semantic_criteria"] = json!(["The cause explains the wrong total"]);
    node["verifier_plan"]["inconclusive_policy"] = "escalate".into();
    let run = project.execute(&graph("semantic_review", &[node])).exits(0);

    assert_eq!(
        (run.states().as_str(), &run.json["accepted"]),
        ("succeeded find:done all:done", &json!(true))
    );
    assert_eq!(project.calls(), ["builder find 1", "reviewer find 1", "reviewer all 1"]);
    assert!(
        project
            .prompt("reviewer-find-1")
            .contains("The cause explains the wrong total\nThe evidence meets this: Point at")
    );
    let root = project.prompt("reviewer-all-1");
    assert!(root.contains("A1: The total is right") && root.contains("The cause is in"), "{root}");
    let report = run.report("find");
    let verified: Vec<_> =
        report["verified"].as_array().unwrap().iter().map(|proof| &proof["check"]).collect();
    assert_eq!(verified, ["cited_evidence_exists", "requirement_coverage", "semantic_review"]);
    assert_eq!(report["claims"]["report"], "The cause is in src/total.sh:1.");
}

#[test]
fn a_root_criterion_that_fails_fails_the_graph_and_keeps_its_verified_nodes() {
    let project = shop();
    project.builder("echo 'echo 10' > src/total.sh");
    let run = project
        .execute(&graph("command_exit_zero:false", &[writer("mend", "src", &["tests_pass"])]))
        .exits(1);
    assert_eq!(
        (run.states().as_str(), &run.json["accepted"]),
        ("failed mend:proposed all:blocked", &json!(false))
    );
    assert_eq!(
        (run.failures("all"), project.git("status --porcelain")),
        (vec!["- check_failed".to_owned()], String::new())
    );

    project.builder("");
    let reading =
        project.execute(&graph("command_exit_zero:false", &[reader("look", &["requirement_coverage"])]));
    assert_eq!(reading.exits(1).states(), "failed look:proposed all:blocked");
}

#[test]
fn a_failed_attempt_is_rolled_back_and_goes_to_the_fallback_with_what_was_wrong() {
    let project = shop();
    project.builder(r#"echo "$WORKER" > "src/$WORKER.txt""#);
    let check = "command_exit_zero:cat payroll.csv src/total.sh; test -e src/second.txt";
    let run = project.execute(&graph("tests_pass", &[writer("mend", "src", &[check])])).exits(3);
    assert_eq!(run.failures("mend"), ["first check_failed"]);
    assert_eq!(run.report("all")["changed_paths"], json!(["src/second.txt"]));
    let prompt = project.prompt("builder-mend-2");
    assert!(prompt.contains("echo 12") && !prompt.contains("salaries"), "{prompt}");
}

#[test]
fn a_node_gets_two_attempts_in_all_and_one_where_another_could_not_help() {
    let invent = "echo 1 > src/a; REPORT='See src/fees.sh:3.'";
    for (builder, check, failures) in [
        (
            r#"[ "$WORKER" = second ] || exit 1; echo 1 > src/a"#,
            "file_exists:src/b",
            &["first exit_code", "second check_failed"][..],
        ),
        (invent, "tests_pass", &["first check_failed", "second check_failed"]),
        ("echo 1 > README.md", "tests_pass", &["first out_of_scope"]),
        ("echo 1 > src/a", "command_exit_zero:no-such-program", &["first command_missing"]),
        ("echo 1 > src/a", "file_exists:docs/spec.md", &["first missing_context"]),
        ("echo 1 > src/a", "file_contains:src/a", &["first inconclusive"]),
    ] {
        let project = shop();
        project.builder(&format!(r#"[ "$NODGATE_TASK" = aside ] || {{ {builder}; }}"#));
        let mut after = reader("after", &["tests_pass"]);
        after["dependencies"] = json!(["mend"]);
        let nodes = [writer("mend", "src", &[check]), reader("aside", &["tests_pass"]), after];
        let run = project.execute(&graph("tests_pass", &nodes)).exits(1);
        assert_eq!(run.states(), "failed mend:blocked aside:proposed after:pending all:pending", "{check}");
        assert_eq!(run.failures("mend"), failures, "{check}");
    }
}

#[test]
fn an_execute_node_may_leave_files_behind_and_they_are_thrown_away() {
    let project = shop();
    project.builder("sh src/total.sh > out.log; REPORT=$(cat out.log)");
    let mut node = reader("try", &["output_matches:12"]);
    node["execution_mode"] = "execute".into();
    let run = project.execute(&graph("requirement_coverage", &[node])).exits(0);
    assert_eq!(
        (&run.report("all")["changed_paths"], project.git("status --porcelain")),
        (&json!([]), String::new())
    );
}

#[test]
fn the_root_fails_on_a_requirement_that_no_worker_stands_by_but_not_on_a_preference() {
    for (denied, code) in [("P1", 0), ("R1", 1)] {
        let project = shop();
        let answer = json!({"status": "completed", "summary": "Looked.", "requirements": [{"id": denied, "met": false}]});
        project.builder(&format!("echo '{answer}'; exit"));
        let mut graph = graph("requirement_coverage", &[reader("find", &["output_matches:Looked"])]);
        graph["requirements"]
            .as_array_mut()
            .unwrap()
            .push(json!({"id": "P1", "text": "It is short", "kind": "preference"}));
        graph["nodes"][0]["requirement_refs"] = json!(["R1", "P1"]);
        project.execute(&graph).exits(code);
    }
}

#[test]
fn a_result_whose_steps_were_checked_does_not_say_that_no_check_ran() {
    let project = shop();
    project.commit(&[(".agents/config.toml", "[ci]\ncommand = ''\n")]);
    project.builder("echo 'echo 10' > src/total.sh");
    let step = writer("fix", "src/total.sh", &["command_exit_zero:sh src/total.sh"]);
    project.execute(&graph("file_exists:src/total.sh", &[step])).exits(3);
    let proposal = project.detail("all")["proposal"].take();
    assert_eq!((&proposal["combined"], &proposal["checks"]), (&true.into(), &serde_json::json!([])));
    assert_eq!(proposal["step_checks"][0]["command"], "sh src/total.sh");
}

#[test]
fn a_requirement_that_rests_on_its_workers_word_is_marked_as_a_claim() {
    for (check, evidence) in [
        ("requirement_coverage", json!(null)),
        ("file_exists:src/total.sh", json!("The checks of step fix passed")),
    ] {
        let project = shop();
        project.builder("echo 'echo 10' > src/total.sh");
        let run = project.execute(&graph("tests_pass", &[writer("fix", "src/total.sh", &[check])])).exits(3);
        let requirement = project.detail("all")["proposal"]["proof"]["criteria"][0].take();
        assert_eq!(
            (&requirement["text"], &requirement["evidence"][0]["text"]),
            (&json!("R1: The total is 10"), &evidence)
        );
        assert_eq!(
            run.report("all").to_string().contains("Only the builder says so of R1."),
            evidence.is_null()
        );
    }
}
