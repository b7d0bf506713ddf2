//! A refused host becomes a question, and the answer reaches the job.

use serde_json::Value;

use super::fetch;
use super::servers::Site;
use crate::project::{Project, eventually};

fn questions(project: &Project) -> Vec<Value> {
    project.open_decisions().into_iter().filter(|item| item["type"] == "host.requested").collect()
}

/// The id of the one open question.
#[track_caller]
fn question(project: &Project, title: &str) -> String {
    eventually(title, || !questions(project).is_empty());
    let open = questions(project);
    assert_eq!(Vec::from_iter(open.iter().map(|item| &item["title"])), [title]);
    open[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn once_lets_a_running_builder_through_and_the_next_run_asks_again() {
    let site = Site::saying("here");
    let project = Project::new("1 2");
    project.builder(&format!("until {} --fail > note-$NODGATE_TASK; do sleep 0.05; done", fetch(&site.host)));
    for (task, answer) in [("1", "approve"), ("2", "approve --remember")] {
        let before = site.requests().len();
        project.nodgate(&format!("work {task} --external-policy allow --approve auto --detach"));
        let item = question(&project, &format!("Task {task} wants {}", site.host));
        assert_eq!(site.requests().len(), before);
        project.nodgate(&format!("{answer} {item}")).exits(0);
        project.nodgate(&format!("wait r{task}")).exits(0);
        assert_eq!(project.read(&format!("note-{task}")), "here");
        assert_eq!(project.nodgate(&format!("reject {item}")).error().0, "stale");
    }
    assert_eq!(project.nodgate("hosts").json["hosts"], serde_json::json!([site.host]));
}

#[test]
fn a_host_of_the_project_needs_no_question_until_it_is_forgotten() {
    let site = Site::saying("here");
    let project = Project::new("1");
    project.nodgate(&format!("hosts --allow {}", site.host)).exits(0);
    let attempt = fetch(&site.host);
    project.builder(&format!("curl -s http://{} > $SIGNALS/first; wait_for go; {attempt} > note", site.host));
    project.nodgate("work all --external-policy allow --detach");
    eventually("the builder is served", || project.signalled("first") == "here");
    project.nodgate(&format!("hosts --forget {}", site.host)).exits(0);
    project.signal("go");
    project.nodgate("wait r1").exits(3);
    question(&project, &format!("Task 1 wants {}", site.host));
    assert_eq!(site.requests().len(), 1);
    project.nodgate("cancel r1");
    assert!(questions(&project).is_empty());
}

#[test]
fn a_yes_tries_a_task_again_that_was_blocked_for_want_of_the_host() {
    let site = Site::saying("here");
    let project = Project::new("1");
    project.builder(&format!("{} --fail > $SIGNALS/page; touch note", fetch(&site.host)));
    assert!(project.work().states().ends_with("1:blocked"));
    let item = question(&project, &format!("Task 1 wants {}", site.host));
    project.nodgate(&format!("approve {item}")).exits(0);
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
}

/// A project whose set-up needs both sites, and whose run waits at the one question about them.
fn held_at_the_trial(sites: &[Site; 2]) -> (Project, String) {
    let project = Project::new("1");
    let [first, second] = sites.each_ref().map(|site| fetch(&site.host));
    let setup = format!("{first} --fail; first=$?; {second} --fail && test $first = 0");
    project.commit(&[(
        ".agents/config.toml",
        &format!("[ci]\ncommand = 'true'\n[workspace]\nsetup = \"{setup}\"\n"),
    )]);
    project.work().exits(3);
    assert_eq!((project.open_decisions().len(), project.calls().len()), (1, 0));
    let item = question(&project, &format!("Set-up wants {} and {}", sites[0].host, sites[1].host));
    (project, item)
}

#[test]
fn what_set_up_needs_is_one_question_at_the_trial_and_has_a_receipt() {
    let sites = [Site::saying("one"), Site::saying("two")];
    let (project, item) = held_at_the_trial(&sites);
    project.nodgate(&format!("approve {item}")).exits(0);
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
    let commands = project.nodgate("receipts r1").json["commands"].take();
    assert_eq!([0, 1].map(|run| &commands[run]["hosts"][0]["refused"]), [true, false]);
}

#[test]
fn after_a_no_the_trial_fails_as_any_other_and_nothing_was_sent() {
    let sites = [Site::saying("one"), Site::saying("two")];
    let (project, item) = held_at_the_trial(&sites);
    project.nodgate(&format!("reject {item}")).exits(0);
    project.nodgate("wait r1").exits(3);
    assert_eq!(Vec::from_iter(project.open_decisions().iter().map(|item| &item["type"])), ["trial.failed"]);
    assert!(sites.iter().all(|site| site.requests().is_empty()));
}
