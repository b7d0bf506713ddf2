//! A note from the person, in the form in which a builder takes it while it works.
//!
//! Claude Code reads further messages on standard input. `codex exec` reads none, but adds to its next request
//! what a hook prints after a tool call.

use nodgate_core::secrets;
use nodgate_protocol::WorkerKind;
use serde_json::Value;

use super::claude;
use crate::process::NoteRoute;

/// A message's id is this and the note's number.
const ID_START: &str = "00000000-0000-4000-8000-";

/// Prints the notes that it has not printed yet. A subagent's tool calls get none.
pub(super) const CODEX_HOOK_SCRIPT: &str = r#"grep -q '"agent_id":' && exit
for note in "$NODGATE_NOTES"/[0-9]*; do
  [ -f "$note" ] && mkdir "$NODGATE_NOTES/heard/${note##*/}" 2>/dev/null && new=$new$(cat "$note")
done
[ -z "$new" ] || printf '{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"%s"}}' "$new"
"#;

/// Codex runs a hook only if it is given the digest of its definition, so no other hook can run.
pub(super) const CODEX_HOOK: &str = concat!(
    r#"hooks={PostToolUse=[{hooks=[{type="command",command='/bin/sh -c "$NODGATE_NOTE_HOOK"'}]}],"#,
    r#"state={"/<session-flags>/config.toml:post_tool_use:0:0"={trusted_hash="#,
    r#""sha256:4adebb68897ab5844500cccede14afca5feb6c474e2a4cceec2ea69141694c9d"}}}"#,
);

pub(super) fn route(kind: WorkerKind) -> Option<NoteRoute> {
    let route = if kind == WorkerKind::Claude { NoteRoute::Input } else { NoteRoute::Folder };
    kind.hears_notes_at_once().then_some(route)
}

/// `None` for an agent that hears notes only between turns.
pub(crate) fn note(kind: WorkerKind, number: usize, text: &str) -> Option<String> {
    let text = format!(
        "The person who decides on this change has sent you a note:\n\n{}\n\n",
        secrets::redact(text)
    );
    Some(match route(kind)? {
        NoteRoute::Input => claude::message(&text, Some(format!("{ID_START}{number:012}"))),
        NoteRoute::Folder => {
            let quoted = Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
    })
}

pub(super) fn number_of(message_id: &str) -> Option<usize> {
    message_id.strip_prefix(ID_START)?.parse().ok()
}
