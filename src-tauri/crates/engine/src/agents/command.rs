//! Any program as a worker: the prompt is its standard input, and its answer is the last line of its
//! standard output.

use nodgate_protocol::EntryKind;

use super::{Invocation, Turn, variables};
use crate::process::Seen;

pub(super) fn invocation(turn: &Turn) -> Invocation {
    let mut env = variables([
        ("NODGATE_ROLE", turn.role.as_str()),
        ("NODGATE_TASK", turn.task),
        ("NODGATE_ROUND", &turn.round.to_string()),
    ]);
    env.extend(turn.tuning.effort.map(|effort| ("NODGATE_EFFORT".to_owned(), effort.as_str().to_owned())));
    Invocation { args: Vec::new(), env, stdin: turn.prompt.clone() }
}

pub(super) fn read(line: &str) -> Vec<Seen> {
    let word = Seen::last_word(line);
    let kind = if matches!(word, Seen::Answer(_)) { EntryKind::Answer } else { EntryKind::Message };
    vec![Seen::entry(kind, line), word, Seen::Completed]
}
