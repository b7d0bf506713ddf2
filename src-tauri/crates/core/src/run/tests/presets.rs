//! The three presets are the same machine with different numbers. The contract preset has its own file.

use super::*;

#[test]
fn team_builds_checks_reviews_and_fixes_in_the_same_conversation() {
    let mut world = World::new(modes::team::policy(), "A");
    world.succeed("A builder");
    world.succeed("A check");
    world.finish("A reviewer", objection());

    let fix = world.turn("A builder");
    assert_eq!((fix.round, fix.session.as_deref()), (2, Some("chat")));
    assert!(
        matches!(&fix.feedback[..], [Feedback::Review { findings, .. }] if findings[0].issue == "Not yet.")
    );
    world.settle();
    assert_eq!((world.states().as_str(), world.marks["A"].as_str()), ("Waiting A:Proposed", "Wip"));
    assert_eq!(world.proposal("A").fixes, 1);

    world.approve("A").unwrap();
    world.settle();
    let round = ["A builder claude", "A check", "A reviewer codex"];
    assert_eq!(world.calls, [&round[..], &round, &["A land"]].concat());
    assert_eq!((world.states().as_str(), world.marks["A"].as_str()), ("Succeeded A:Done", "Done"));
    assert_eq!(world.marker_commits, 1);
}

#[test]
fn graph_moves_a_failed_node_to_the_next_worker_and_offers_one_proposal() {
    let mut world = World::new(modes::graph::policy(false), "A B C:A,B");
    world.succeed("A builder claude");
    world.finish("A check", verified(false));
    assert_eq!(world.turn("A builder codex").session, None);
    world.settle();

    assert_eq!(world.open_items(), ["all task.proposed"]);
    assert!(!world.calls.iter().any(|call| call.contains("reviewer")));
    world.approve("all").unwrap();
    world.settle();
    assert_eq!(world.states(), "Succeeded A:Done B:Done C:Done all:Done");
    assert_eq!(world.calls.iter().filter(|call| call.ends_with("land")).count(), 1);
}

#[test]
fn graph_keeps_its_verified_nodes_when_the_root_fails() {
    let mut world = World::new(modes::graph::policy(false), "A");
    for job in ["A builder", "A check", "all replay"] {
        world.succeed(job);
    }
    world.finish("all check", verified(false));
    assert_eq!(world.states(), "Failed A:Proposed all:Blocked");

    world.approve("all").unwrap();
    assert_eq!(world.running(), ["all replay"]);
}

#[test]
fn graph_nodes_that_may_change_the_same_files_each_build_on_the_last() {
    let mut tasks = specs("A B C D");
    for (task, path) in tasks.iter_mut().zip(["src", "src/app.rs", "src", "docs"]) {
        task.writes = vec![path.into()];
    }
    let mut world = World::with(modes::graph::policy(false), tasks, Consent::Granted("g".into()));
    world.settle();
    let depends: Vec<_> =
        world.run.view(0).tasks.iter().map(|task| crate::words::list(&task.depends)).collect();
    assert_eq!(depends[..4], ["", "A", "B", ""]);
}

#[test]
fn a_change_to_the_script_that_examines_a_node_is_flagged() {
    let mut world = World::new(modes::graph::policy(false), "A");
    let verifiers = Verifiers {
        templates: vec![Template::TestsPass],
        test_command: Some("sh ./src/app.rs".into()),
        ..Verifiers::default()
    };
    world.run.tasks[0].spec.pipeline.as_mut().unwrap().gates = vec![Gate::Verifiers(verifiers)];
    world.settle();
    assert_eq!(world.proposal("all").flags[0].kind, RiskKind::SettingsChanged);
}
