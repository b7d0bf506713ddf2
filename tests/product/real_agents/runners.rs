//! The real agents on a runner.

#![cfg(target_os = "linux")]

use std::path::Path;

use super::{Agent, KEY, for_both_agents, for_every_agent, notes, runs};
use crate::job::{NO_FILES, files_holding};
use crate::runners::{add_wsl, wsl_of};

for_every_agent! {
    its_edit_lands_after_a_fix_in_the_same_conversation_and_its_key_stays_here,
}

for_both_agents! {
    &[];
    it_hears_notes,
    it_can_be_interrupted_and_keeps_its_edits,
}

fn its_edit_lands_after_a_fix_in_the_same_conversation_and_its_key_stays_here(builder: Agent, _: &Path) {
    let project = runs::edit_lands(builder, add_wsl);
    let copies = wsl_of(&project).join("home/.local/share/nodgate-runner/chunks");
    assert_ne!(files_holding(&copies, "Hello, world!"), NO_FILES);
    assert_eq!(files_holding(&copies, KEY), NO_FILES);
}

fn it_hears_notes(agent: Agent, _: &Path) {
    notes::notes_are_heard(agent, add_wsl);
}

fn it_can_be_interrupted_and_keeps_its_edits(agent: Agent, _: &Path) {
    notes::interruption_keeps_edits(agent, add_wsl);
}
