//! What cannot start is found before an agent is paid for.

use crate::project::Project;

#[test]
fn a_check_a_set_up_or_a_hook_that_cannot_start_stops_the_run_with_its_cause() {
    let scenes = [
        ("true", "no-such-runner --all", "true", "no-such-runner was not found"),
        ("echo no registry; false", "true", "true", "no registry"),
        ("true", "true", "no-such-linter", "no-such-linter was not found"),
    ];
    for (setup, check, hook, cause) in scenes {
        let project = Project::new("1 2");
        project.commands(setup, check);
        project.shell(&format!(
            "printf '#!/bin/sh\\n{hook}\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
        ));
        assert_eq!(project.work().exits(3).states(), "waiting 1:pending 2:pending");
        let obstacle = project.detail("-")["trial"]["obstacle"].take();
        assert!(obstacle["message"].as_str().unwrap().contains(cause), "{obstacle}");
        assert_eq!((project.open_decisions().len(), project.calls().len()), (1, 0));

        let doctor = project.nodgate("doctor --trial").exits(1);
        assert!(doctor.json.to_string().contains(cause), "{}", doctor.json);
    }
}

#[test]
fn a_task_may_be_meant_to_mend_the_set_up() {
    let project = Project::new("1");
    project.commit(&[("install.txt", "false\n")]);
    project.commands("sh install.txt", "true");
    project.builder("echo true > install.txt");
    project.work_unattended().exits(3);
    project.nodgate(&format!("approve {} --anyway", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(0);
    assert!(project.prompt("builder-1-1").contains("dependencies are not installed"));
}

#[test]
fn builders_do_not_wait_for_a_long_check_to_end() {
    let project = Project::new("1");
    project.check("test -e note-1.txt || sleep 600");
    project.work_unattended().exits(0);
}

#[test]
fn a_project_with_no_known_check_gets_an_agents_commands_after_a_trial_and_a_yes() {
    let project = Project::new("1");
    project.commit(&[
        (".agents/config.toml", ""),
        ("main.c", ""),
        ("verify", "test -e ~/ready && test ! -e wrong\n"),
    ]);
    project.reviewer(
        r#"if [ $NODGATE_PURPOSE = commands ]; then
  [ $NODGATE_ROUND = 1 ] && check=no-such-runner || check='sh verify'
  echo "{\"setup\": \"touch ~/ready\", \"check\": \"$check\", \"reason\": \"The README says so.\"}"; exit
fi"#,
    );
    project.builder("if [ $NODGATE_ROUND = 1 ]; then touch wrong; else mv wrong right; fi");
    project.work().exits(3);
    let offered = project.detail("-")["commands"].take();
    assert_eq!(
        (&offered["check"], &offered["trial"]["checks"][0]["passed"]),
        (&"sh verify".into(), &true.into())
    );
    assert_eq!(project.read(".agents/config.toml"), "");

    project.approve("-").exits(0);
    assert!(project.approve("1").exits(1).error().1.contains("sh verify"));
    project.nodgate("wait r1").exits(3);
    project.approve("1").exits(0);
    assert!(project.repo.join("right").exists() && project.read(".agents/config.toml").contains("sh verify"));
}

#[test]
fn a_no_to_proposed_commands_is_remembered() {
    let project = Project::new("1 2");
    project.commit(&[(".agents/config.toml", ""), ("main.c", "")]);
    project.reviewer(r#"[ $NODGATE_PURPOSE != commands ] || { echo '{"check": "true"}'; exit; }"#);
    project.nodgate("work 1 --external-policy allow").exits(3);
    project.nodgate(&format!("reject {}", project.item("-"))).exits(0);
    project.nodgate("work 2 --external-policy allow").exits(3);
    assert_eq!(project.calls().iter().filter(|call| call.contains("commands")).count(), 1);
}
