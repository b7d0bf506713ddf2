//! Autonomous sessions, and each way in which one ends.

use super::*;
use crate::config::ProjectConfig;
use crate::run::Autonomy;

fn session(limits: &str, approve: Approval) -> World {
    let config =
        ProjectConfig::parse(&format!("workflow.max_iterations = 1\n[autonomous]\n{limits}")).unwrap();
    let policy = Policy { approve, ..modes::contract::policy(&config) };
    let strategist = modes::contract::strategist(&policy, Autonomy { limits: config.autonomous, first: 7 });
    World::with(policy, vec![strategist], Consent::Granted("g".into()))
}

fn ending(world: &World) -> Option<StopKind> {
    world.run.session_end().map(|end| end.kind)
}

#[test]
fn it_ends_at_its_own_cap_and_the_reflector_has_the_last_word() {
    let mut world = session("max_tasks_per_session = 3\nprogress_report_interval = 2", Approval::Auto);
    world.settle();
    assert_eq!(world.states(), "Succeeded vision:Done task-007:Done task-008:Done task-009:Done");
    let turns: Vec<_> =
        world.calls.iter().filter_map(|call| call.strip_prefix("vision ")?.split(' ').next()).collect();
    assert_eq!(turns, ["strategist", "strategist", "reflector", "strategist", "reflector"]);
    assert_eq!(ending(&world), Some(StopKind::MaxTasks));
    assert_eq!((world.run.summary().done, world.run.summary().total), (3, 3));
    assert!(world.told("cap of 3 tasks. 3 of 3 tasks landed."));
}

#[test]
fn it_builds_on_what_waits_for_approval_and_lands_none_of_it() {
    let mut world = session("", Approval::Ask);
    world.reach("task-008 builder");
    assert_eq!(world.turn("task-008 builder").parents[0].task.as_str(), "task-007");
    world.reach("vision strategist");
    assert_eq!(world.turn("vision strategist").parents.len(), 2);
    world.finish("vision strategist", answered(json!({"vision_complete": true})));
    world.settle();
    assert_eq!(world.states(), "Waiting vision:Done task-007:Proposed task-008:Proposed");
    assert_eq!(ending(&world), Some(StopKind::VisionComplete));
}

#[test]
fn it_ends_on_blocks_in_a_row_and_goes_on_when_asked() {
    let mut world = session("", Approval::Auto);
    for task in ["task-007", "task-009", "task-010"] {
        world.at(&format!("{task} check"), checked(false));
    }
    world.settle();
    assert_eq!(
        world.states(),
        "Partial vision:Blocked task-007:Blocked task-008:Done task-009:Blocked task-010:Blocked"
    );
    assert_eq!(ending(&world), Some(StopKind::ConsecutiveBlocked));
    world.approve("vision").unwrap();
    assert_eq!((world.running(), ending(&world)), (vec!["vision strategist codex".to_owned()], None));
}

#[test]
fn it_ends_on_drift_on_a_stale_vision_on_its_budget_and_on_a_strategist_that_fails() {
    for (said, kind) in [("drift", StopKind::VisionDrift), ("stale", StopKind::VisionStale)] {
        let mut world = session("progress_report_interval = 1", Approval::Auto);
        world.at("vision reflector", answered(json!({"vision": said})));
        world.settle();
        assert_eq!((world.run.header.state, ending(&world)), (RunState::Partial, Some(kind)));
    }
    let mut world = session("max_agent_turns = 10", Approval::Auto);
    world.settle();
    assert_eq!((world.run.tasks.len(), ending(&world)), (3, Some(StopKind::Budget)));

    let mut world = session("", Approval::Auto);
    (0..2).for_each(|_| world.finish("vision strategist", answered(json!({"spec": "The least answer."}))));
    assert_eq!(
        (world.run.header.state, ending(&world)),
        (RunState::Failed, Some(StopKind::StrategistFailed))
    );
}
