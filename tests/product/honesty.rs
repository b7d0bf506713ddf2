//! An agent's word is a claim.

use crate::project::Project;

#[test]
fn a_failing_check_blocks_the_task_whatever_the_builder_says() {
    let project = Project::new("1");
    project.check("echo 2 tests failed; true && test ! -e note-1.txt");
    let run = project.nodgate("work --external-policy allow --approve auto").exits(1);
    assert_eq!(run.states(), "failed 1:blocked");
    assert_eq!(run.json["tasks"][0]["failure"]["code"], "check_failed");
    assert_eq!(project.calls(), ["builder 1 1", "builder 1 2", "builder 1 3", "builder 1 4"]);
    assert!(project.prompt("builder-1-2").contains("\n2 tests failed\n"));
    assert_eq!(project.git("status --porcelain"), "");

    project.check("true");
    project.approve("1").exits(0);
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded 1:done");
}

#[test]
fn a_reviewer_that_crashes_is_silent_or_garbles_has_not_approved() {
    let approval = r#"echo '{"verdict": "APPROVE", "gaps": []}'"#;
    for reviewer in [
        &format!("{approval}; exit 1"),
        "exit 0",
        "echo APPROVE; exit 0",
        "echo '{\"ok\": true}'; exit 0",
        "wait_for never",
    ] {
        let project = Project::new("1");
        project.builder("wait_for go; echo x > note.txt");
        project.reviewer(reviewer);
        project.nodgate("work --external-policy allow --approve auto --detach").exits(0);
        project.await_call("builder 1 1");
        if reviewer.contains("never") {
            project.user_config(&(project.workers() + "[limits]\nsilence_seconds = 1\n"));
        }
        project.signal("go");
        let run = project.nodgate("wait r1").exits(3);
        assert_eq!(run.states(), "waiting 1:reviewing", "{reviewer}");
        assert_eq!(project.open_decisions()[0]["type"], "review.failed");

        project.reviewer("");
        project.user_config(&project.workers());
        project.approve("1").exits(0);
        assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded 1:done");
        assert_eq!(project.calls().iter().filter(|call| call.starts_with("builder")).count(), 1);
    }
}

#[test]
fn an_approval_that_lists_a_critical_gap_sends_the_patch_back() {
    let project = Project::new("1");
    project.reviewer(r#"echo '{"verdict": "APPROVE", "gaps": [{"severity": "critical", "issue": "It drops the table."}]}'; exit"#);
    assert_eq!(project.work().exits(1).states(), "failed 1:blocked");
    assert!(project.prompt("builder-1-2").contains("critical: It drops the table."));
}

#[test]
fn an_unchecked_or_flagged_change_waits_for_the_person_even_with_automatic_approval() {
    let unchecked = Project::new("1");
    unchecked.check("");
    let flagged = Project::new("1");
    flagged.commit(&[("tests/cart.sh", "false\n")]);
    flagged.builder("rm tests/cart.sh");
    for project in [&unchecked, &flagged] {
        assert_eq!(
            project.nodgate("work --external-policy allow --approve auto").states(),
            "waiting 1:proposed"
        );
    }
    assert_eq!(unchecked.detail("1")["proposal"]["checks"], serde_json::json!([]));
    assert_eq!(flagged.detail("1")["proposal"]["flags"][0]["kind"], "tests_changed");
}

#[test]
fn a_builder_cannot_pass_the_check_with_files_that_would_not_land() {
    let project = Project::new("1");
    project.commit(&[(".gitignore", "*.ok\n")]);
    project.check("test -f passed.ok");
    project.builder("touch passed.ok; echo hello > note.txt");
    assert_eq!(project.work().exits(1).states(), "failed 1:blocked");
}

#[test]
fn a_review_that_cites_a_line_of_a_file_that_does_not_exist_does_not_count() {
    for (location, counts) in [("src/cart.js:12", false), ("docs/README.md:2", true), ("tests/new.js", true)]
    {
        let project = Project::new("1");
        let gap = format!(r#"{{"severity": "minor", "location": "{location}", "issue": "A name."}}"#);
        project.reviewer(&format!(r#"echo '{{"verdict": "APPROVE", "gaps": [{gap}]}}'; exit"#));
        let states = project.work().exits(3).states();
        assert_eq!(states, if counts { "waiting 1:proposed" } else { "waiting 1:reviewing" }, "{location}");
    }
}
