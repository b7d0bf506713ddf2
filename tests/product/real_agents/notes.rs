//! Notes to a real agent while it builds.

use std::path::Path;

use nodgate_protocol::methods::TaskNote;

use super::runs::project;
use super::{Agent, Model, for_both_agents, table};
use crate::project::{Project, eventually};

for_both_agents! {
    &[];
    notes_that_are_sent_during_a_tool_call_are_in_the_next_request,
    an_interrupted_builder_goes_on_in_its_conversation_with_its_edits,
}

/// Its builder has edited a file, and is in a command that lasts until the signal `go`.
fn at_work(agent: Agent, prepare: fn(&Project)) -> (Project, Model) {
    let project = project();
    let signals = project.signals.display();
    let command = format!(
        "echo world > hello.txt; touch '{signals}/busy'; until [ -e '{signals}/go' ]; do sleep 0.05; done"
    );
    let model = Model::following([agent.run(&command), agent.report()]);
    let builder = table(&agent.worker(&model), &["builder"]) + &format!("allow_paths = ['{signals}']\n");
    project.user_config(&(builder + &project.worker("reviewer", "reviewer")));
    prepare(&project);
    project.nodgate("work all").exits(3);
    project.approve("-").exits(0);
    eventually("the command runs", || project.signals.join("busy").exists());
    (project, model)
}

fn builder_turns(project: &Project) -> Vec<String> {
    let run = project.nodgate("wait r1").exits(3);
    assert_eq!(run.states(), "waiting 1:proposed");
    assert_eq!(run.json["tasks"][0]["round"], 1);
    let jobs = run.json["tasks"][0]["jobs"].as_array().unwrap().iter();
    jobs.filter(|job| job["kind"]["role"] == "builder")
        .map(|job| job["id"].as_str().unwrap().into())
        .collect()
}

fn notes_that_are_sent_during_a_tool_call_are_in_the_next_request(agent: Agent, _: &Path) {
    notes_are_heard(agent, |_| ());
}

/// `prepare` may add to the settings.
pub(super) fn notes_are_heard(agent: Agent, prepare: fn(&Project)) {
    let (project, model) = at_work(agent, prepare);
    for text in ["Use \"tabs\" for 100%s.\nfirst-note", "/clear second-note @README.md"] {
        let note = TaskNote { run: "r1".into(), task: "1".into(), text: text.into(), interrupt: false };
        assert_eq!(
            project.call(note).unwrap().tasks[0].note_arrival,
            nodgate_protocol::NoteArrival::NextStep
        );
    }
    // Nothing shows that Claude Code has queued a message until it takes it.
    std::thread::sleep(std::time::Duration::from_secs(2));
    project.signal("go");
    let turns = builder_turns(&project);
    assert_eq!((turns.len(), model.replies()), (1, 2));
    let last = model.requests().pop().unwrap();
    assert!(
        last.contains(r#"Use \"tabs\" for 100%s.\nfirst-note"#) && last.contains("second-note"),
        "{last}"
    );
    assert!(!last.contains("A project."));
    let log = project.plain(&format!("log {}", turns[0])).stdout;
    assert_eq!(String::from_utf8_lossy(&log).matches("Your note reached it.").count(), 2);
}

fn an_interrupted_builder_goes_on_in_its_conversation_with_its_edits(agent: Agent, _: &Path) {
    interruption_keeps_edits(agent, |_| ());
}

pub(super) fn interruption_keeps_edits(agent: Agent, prepare: fn(&Project)) {
    let (project, model) = at_work(agent, prepare);
    project.nodgate("note r1 1 another-way --interrupt").exits(0);
    assert_eq!(builder_turns(&project).len(), 2);
    let last = model.requests().pop().unwrap();
    assert!(last.contains("another-way") && last.contains("echo world > hello.txt"), "{last}");
    assert!(project.prompt("reviewer-1-1").contains("+world"));
}
