//! A patch's tests, without and with the rest of it.

use serde_json::json;

use super::columns;
use crate::project::Project;

const TESTS: &str = "import unittest\nfrom calc import add\nclass Sums(unittest.TestCase):\n\
                     \x20   def test_zero(self):\n        assert add(0, 0) == 0\n\
                     \x20   def test_right(self):\n        assert add(1, 0) == 1\n";

fn calculator(check: &str) -> Project {
    let project = Project::new("1");
    project.commit(&[
        ("calc.py", "def add(a, b):\n    return a - b\n"),
        ("test_calc.py", TESTS),
        (".gitignore", "__pycache__\n"),
    ]);
    project.check(check);
    project
}

const FIX: &str = r"sed -i 's/a - b/a + b/' calc.py
    printf '    def test_sum(self):\n        assert add(1, 2) == 3\n    def test_idle(self):\n        pass\n' >> test_calc.py";

#[test]
fn a_test_that_failed_before_is_told_from_one_that_passed_before_too() {
    for check in ["pytest -q", "python3 -m unittest"] {
        let project = calculator(check);
        project.builder(FIX);
        assert_eq!(
            columns(&project.first_proposal()["proof"]["tests"], &["name", "before", "after"]),
            json!([
                ["test_calc.Sums.test_sum", "failed", "passed"],
                ["test_calc.Sums.test_idle", "passed", "passed"]
            ]),
            "{check}"
        );
    }
}

#[test]
fn tests_that_vanish_or_are_skipped_are_flagged() {
    let project = calculator("pytest");
    project.builder(r"sed -i 's/def test_zero/def zero/; s/^    def test_right/    @unittest.skip(\x22later\x22)\n&/' test_calc.py
        printf '    def test_idle(self):\n        pass\n' >> test_calc.py");
    let mut flags = project.first_proposal()["flags"].take();
    flags.as_array_mut().unwrap().retain(|flag| flag["kind"] == "tests_lost");
    assert_eq!(
        columns(&flags, &["paths"]),
        json!([[["test_calc.Sums.test_zero"]], [["test_calc.Sums.test_right"]]])
    );
}

#[test]
fn the_tests_are_compared_while_the_reviewer_works() {
    let project = calculator("python3 -m unittest");
    project.builder(FIX);
    project.reviewer("wait_for go");
    project.nodgate("work all --external-policy allow --detach").exits(0);
    crate::project::eventually("the tests are compared", || {
        let run = project.call(nodgate_protocol::methods::RunRead { run: "r1".into() }).unwrap();
        run.tasks[0]
            .jobs
            .iter()
            .any(|job| job.kind == nodgate_protocol::JobKind::Evidence && job.ended.is_some())
    });
    project.kill_daemon();
    project.signal("go");
    project.nodgate("wait r1").exits(3);
    assert_eq!(project.detail("1")["proposal"]["proof"]["tests"][0]["before"], "failed");
}

#[test]
fn a_tests_name_cannot_carry_what_is_withheld() {
    let project = calculator("pytest");
    project.commit(&[("id_rsa", "the-private-part")]);
    project.builder(
        r#"printf 'import pytest\n@pytest.mark.parametrize("key", [open("id_rsa").read()])\ndef test_key(key):\n    pass\n' > test_key.py"#,
    );
    assert_eq!(
        columns(&project.first_proposal()["proof"]["tests"], &["name"]),
        json!([["test_key.py > test_key"]])
    );
}

#[test]
fn a_runner_that_names_no_tests_is_judged_as_a_whole() {
    let project = Project::new("1");
    project.check("for test in tests/*.sh; do [ ! -f $test ] || sh $test || exit 1; done");
    project.builder("mkdir tests; echo 'test -f note.txt' > tests/note.sh; touch note.txt");
    let note = "The changed tests fail without the rest of the change, and pass with it.";
    assert_eq!(project.first_proposal()["proof"]["tests_note"], note);
}

#[test]
fn a_change_that_breaks_nothing_new_on_a_red_branch_can_be_offered_with_its_proof() {
    let project = calculator("pytest");
    project.commit(&[("test_old.py", "def test_broken():\n    assert False\n")]);
    project.builder(FIX);
    project.work();
    project.nodgate("waive r1 1 Known");
    let proposal = project.detail("1")["proposal"].take();
    assert_eq!(proposal["checks"][0]["remark"], "already_failing");
    assert_eq!(columns(&proposal["proof"]["tests"], &["before", "after"])[0], json!(["failed", "passed"]));
}
