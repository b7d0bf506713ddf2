//! The command line's side of trials, consent ticks and commit choices: what it says, and what it refuses.

use crate::job::script;
use crate::project::Project;

fn said(project: &Project, arguments: &str) -> String {
    let output = project.plain(arguments);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_flag_for_another_kind_of_item_is_bad_usage_and_decides_nothing() {
    let project = Project::new("1");
    let consent = project.nodgate("work").exits(3).json["consent"].as_str().unwrap().to_owned();
    for (command, flags) in [
        ("approve", "--message Hello"),
        ("approve", "--skip-hooks"),
        ("approve", "--anyway"),
        ("approve", "--registry-token npm.example.test"),
        ("undo", "--skip-hooks"),
    ] {
        let reply = project.nodgate(&format!("{command} {consent} {flags}")).exits(2);
        assert_eq!(reply.error().0, "bad_usage", "{command} {flags}");
    }
    assert_eq!(project.open_decisions()[0]["id"], consent.as_str());
    assert!(project.calls().is_empty());
}

#[test]
fn a_hooks_refusal_names_the_flags_that_lead_past_it() {
    let project = Project::new("1");
    script(project.repo.join(".git/hooks/commit-msg"), "grep -q '^feat' \"$1\"");
    project.work().exits(3);
    let item = project.item("1");
    let refusal = said(&project, &format!("approve {item}"));
    assert!(refusal.contains(&format!("nodgate approve {item} --message TEXT")), "{refusal}");

    project.nodgate(&format!("approve {item} --message=")).exits(2);
    project.nodgate(&format!("approve {item} --message feat:note")).exits(0);
    assert_eq!(project.git("log -1 --format=%s -- note-1.txt"), "feat:note");
    let refusal = said(&project, &format!("undo {item}"));
    assert!(refusal.contains(&format!("nodgate undo {item} --message TEXT")), "{refusal}");
    project.nodgate(&format!("undo {item} --skip-hooks")).exits(0);
    assert!(!project.repo.join("note-1.txt").exists());
}

#[test]
fn doctor_fails_for_a_command_that_cannot_start_and_not_for_a_red_branch() {
    let project = Project::new("1");
    project.check("no-such-tool test");
    project.nodgate("doctor").exits(0);
    project.nodgate("doctor --trial").exits(1);

    project.check("echo 1 failed; exit 1");
    project.nodgate("doctor --trial").exits(0);
    let text = said(&project, "doctor --trial");
    assert!(text.contains("Red already on the branch: echo 1 failed"), "{text}");

    project.check("");
    let text = said(&project, "doctor");
    assert!(text.contains("This project has no check") && text.contains("--trial"), "{text}");
}

#[test]
fn a_failed_trial_is_explained_and_the_run_can_go_on_anyway() {
    let project = Project::new("1");
    project.check("no-such-tool test");
    project.work().exits(3);
    let item = project.open_decisions()[0]["id"].as_str().unwrap().to_owned();
    let status = said(&project, "status");
    assert!(status.contains("A command cannot start") && status.contains("nodgate log"), "{status}");
    let shown = said(&project, &format!("show {item}"));
    assert!(shown.contains(&format!("nodgate approve {item} --anyway")), "{shown}");

    project.nodgate(&format!("approve {item} --anyway")).exits(0);
    project.await_call("builder 1 1");
}
