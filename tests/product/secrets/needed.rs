//! A task that needs a withheld file asks the person, once and at no cost.

use super::{AUTO, LOOKS, saw};
use crate::project::Project;

const FIXTURE: &str = "tests/server.pem";

fn with_fixture(tasks: &str) -> Project {
    let project = Project::new(tasks);
    project.commit(&[(FIXTURE, "FIXTURE-MARKER\n")]);
    project
}

#[test]
fn two_tasks_that_need_one_file_ask_once_and_a_yes_shares_it() {
    let project = with_fixture("1 2");
    project.builder(&format!(
        r#"[ -e {FIXTURE} ] || {{ echo '{{"status": "failed", "summary": "I lack server.pem."}}'; exit; }}
           {LOOKS}"#
    ));
    assert_eq!(project.nodgate(&format!("work all {AUTO}")).exits(3).states(), "waiting 1:working 2:working");
    let [question] = &project.open_decisions()[..] else { panic!("{:#?}", project.open_decisions()) };
    assert_eq!(question["type"], "files.needed");

    project.kill_daemon();
    let approve = format!("approve {}", question["id"].as_str().unwrap());
    project.nodgate(&approve).exits(0);
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded 1:done 2:done");
    assert!(saw(&project, "1").contains("FIXTURE-MARKER") && saw(&project, "2").contains("FIXTURE-MARKER"));
    assert_eq!(project.nodgate(&approve).error().0, "stale");
}

#[test]
fn after_a_no_the_builder_is_told_has_all_its_tries_and_is_not_asked_for_again() {
    let tries = |edit: &str| {
        let project = with_fixture("1");
        project.builder(&format!("mkdir -p tests; echo new > {edit}"));
        project.work();
        if edit == FIXTURE {
            assert_eq!(project.calls(), ["builder 1 1"]);
            project.nodgate(&format!("reject {}", project.item("1"))).exits(0);
        }
        assert!(project.nodgate("wait r1").states().ends_with("1:blocked"));
        assert_eq!(project.prompt("builder-1-2").contains("The person keeps"), edit == FIXTURE);
        project.calls().len()
    };
    assert_eq!(tries(FIXTURE), tries("Plans.md") + 1);
}

#[test]
fn a_check_that_cannot_run_without_an_unticked_file_asks_for_that_file_alone() {
    let project = Project::new("1");
    project.commit(&[("data/rates.txt", "RATES-MARKER\n"), ("data/pay.txt", "PAY-MARKER\n")]);
    project.check("! test -e note-1.txt || cmp data/rates.txt note-1.txt");
    project.builder(&format!("{LOOKS}; cp data/rates.txt note-1.txt || true"));
    project.nodgate("work --approve auto").exits(3);
    project.nodgate(&format!("approve {} --exclude data", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(3);
    assert_eq!(project.detail("1")["files"][0]["path"], "data/rates.txt");

    project.approve("1").exits(0);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    assert!(saw(&project, "1").contains("RATES-MARKER") && !saw(&project, "1").contains("PAY-MARKER"));
}

#[test]
fn a_test_that_reuses_the_key_of_another_asks_whether_it_is_one() {
    let project = Project::new("1");
    let test = format!("token = '{}'\n", crate::consent::key(""));
    project.commit(&[("tests/old.py", &test)]);
    project.builder("cp tests/old.py tests/new.py");
    project.work().exits(3);
    assert_eq!(project.detail("1")["files"][0]["path"], "tests/old.py");
    project.approve("1").exits(0);
    project.nodgate("wait r1").exits(3);
    project.approve("1").exits(0);
    assert_eq!(project.read("tests/new.py"), test);
}

#[test]
fn a_set_up_that_needs_a_committed_settings_file_asks_before_any_agent_starts() {
    for (answer, next) in [("approve", "task.proposed"), ("reject", "trial.failed")] {
        let project = Project::new("1");
        let settings = "[ci]\ncommand = 'true'\n[workspace]\nsetup = 'cat .env'\n";
        project.commit(&[(".agents/config.toml", settings), (".env", "MODE=dev\n")]);
        project.work().exits(3);
        assert_eq!(project.detail("-")["files"][0]["path"], ".env");
        assert!(project.calls().is_empty());
        project.nodgate(&format!("{answer} {}", project.item("-"))).exits(0);
        project.nodgate("wait r1").exits(3);
        let open: Vec<_> = project.open_decisions().iter().map(|item| item["type"].clone()).collect();
        assert_eq!(open, [next]);
    }
}

#[test]
fn cancelling_the_run_closes_the_question() {
    let project = with_fixture("1");
    project.builder(&format!("mkdir -p tests; echo new > {FIXTURE}"));
    project.work().exits(3);
    project.item("1");
    project.nodgate("cancel r1");
    assert_eq!(project.nodgate("wait r1").states(), "cancelled 1:cancelled");
    assert!(project.open_decisions().is_empty());
}
