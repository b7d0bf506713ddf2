//! Flags mean something, and a review is as independent and as informed as it is said to be.

use crate::project::Project;

fn flags(project: &Project, task: &str) -> String {
    let flags = project.proposal(task)["flags"].take();
    flags.as_array().unwrap().iter().map(|flag| flag["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_weakens_the_check_is_flagged_and_a_new_test_is_not() {
    let changes = [
        ("echo 'def test_b(): assert 2' >> tests/test_a.py", ""),
        ("echo more >> app.txt", ""),
        ("perl -pi -e 'print q(@pytest.mark.skip), $/ if $. == 1' tests/test_a.py", "tests_changed"),
        ("perl -pi -e 's/assert 1/pass/' tests/test_a.py", "tests_changed"),
        ("echo true > ci/run.sh", "settings_changed"),
        ("echo true > tools/inner", "settings_changed"),
        ("touch tests/conftest.py", "settings_changed"),
    ];
    let project = Project::new("0 1 2 3 4 5 6");
    project.commit(&[
        ("check.sh", "sh ci/run.sh\n"),
        ("ci/run.sh", "grep -q good app.txt && sh tools/inner\n"),
        ("tools/inner", "test -e app.txt\n"),
        ("app.txt", "good\n"),
        ("tests/test_a.py", "def test_a(): assert 1\n"),
    ]);
    project.check("sh check.sh");
    let cases: String =
        changes.iter().enumerate().map(|(task, (code, _))| format!("{task}) {code};;\n")).collect();
    project.builder(&format!("case $NODGATE_TASK in {cases} esac"));
    project.work().exits(3);
    for (task, (code, expected)) in changes.iter().enumerate() {
        assert_eq!(flags(&project, &task.to_string()), *expected, "{code}");
    }
}

#[test]
fn replacing_a_line_that_the_person_wrote_during_the_run_is_flagged() {
    let project = Project::new("1");
    project.commit(&[("title.txt", "Old title\n")]);
    project.builder("echo Built title > title.txt");
    project.work().exits(3);
    assert_eq!(flags(&project, "1"), "");
    project.commit(&[("title.txt", "My title\n")]);
    project.approve("1").exits(1);
    project.nodgate("wait r1").exits(3);
    assert_eq!(flags(&project, "1"), "replaces_yours");
}

#[test]
fn a_reviewer_that_keeps_working_is_not_cut_off() {
    let project = Project::new("1");
    let second = project.worker("second", "reviewer");
    project.user_config(&format!("{}{second}[limits]\nreview_seconds = 3\n", project.workers()));
    project.reviewer("for step in $(seq 20); do echo reading >&2; sleep 0.2; done");
    project.work().exits(3);
    assert_eq!(project.proposal("1")["reviews"][0]["reviewer"], "reviewer");
}

#[test]
fn a_stand_in_from_the_authors_provider_is_degraded_and_lands_nothing_by_itself() {
    let project = Project::new("1");
    project.user_config(&project.workers().replace("roles = ['builder']", "roles = ['builder', 'reviewer']"));
    project.reviewer("[ $WORKER = builder ]");
    assert_eq!(project.work_unattended().states(), "waiting 1:proposed");
    let shown = project.plain(&format!("show {}", project.item("1"))).stdout;
    assert!(String::from_utf8(shown).unwrap().contains("Approved by builder (degraded:"));
}

#[test]
fn a_reviewer_can_read_every_removal_however_large_the_patch() {
    let project = Project::new("1");
    project.shell(
        "seq -f 'old row %g' 40000 > rows.txt; echo 'verify()' > pay.py; printf 'check()\\0\\n' > zero.js",
    );
    project.shell("git add .; git commit -qm Prepare");
    project.builder(
        "seq -f 'new row %g' 12000 > a.csv; rm rows.txt; echo pass > pay.py; printf '\\0' > zero.js",
    );
    project.reviewer(r#"grep -c '^-old row' .git/whole.patch > "$SIGNALS/removed""#);
    project.work().exits(3);
    let prompt = project.prompt("reviewer-1-1");
    for part in ["-verify()", "-check()", "rows.txt, which loses 40000 lines", ".git/whole.patch"] {
        assert!(prompt.contains(part), "{part}");
    }
    assert_eq!(project.noted("removed"), "40000");
}

#[test]
fn the_sheet_names_the_agents_that_a_budget_in_dollars_cannot_see() {
    let project = Project::new("1");
    project.nodgate("budget --run-dollars 5").exits(0);
    project.nodgate("work all").exits(3);
    assert!(
        project.detail("-")["sheet"]["cost"].to_string().contains("may not hold back builder and reviewer")
    );
}
