//! A dependency that the plan lacks is finished only where an archive or an earlier version says so.

use super::*;
use crate::plan::{read_with_past, select};

fn earlier(status: &str) -> String {
    format!("## Phase 1\n\n{}", table(&format!("| 1.1 | a | b | - | {status} |\n")))
}

/// Each archive and version holds task 1.1, with the status given.
fn is_held(depends: &str, archives: &[&str], versions: &[&str]) -> bool {
    let text = table(&format!("| 2.1 | a | b | {depends} | cc:TODO |\n"));
    let texts = |statuses: &[&str]| statuses.iter().map(|status| earlier(status)).collect::<Vec<_>>();
    let plan = read_with_past(&text, texts(archives), texts(versions)).unwrap();
    select(&plan, None).unwrap()[0].held.is_some()
}

#[test]
fn a_task_waits_unless_the_past_shows_its_dependency_finished() {
    for depends in ["1.1", "Phase 1"] {
        assert!(is_held(depends, &[], &[]));
        assert!(!is_held(depends, &["cc:TODO", "cc:done"], &["cc:WIP"]));
        assert!(!is_held(depends, &[], &["cc:done", "cc:TODO"]));
        assert!(is_held(depends, &[], &["cc:TODO", "cc:done"]));
    }
    assert!(is_held("1.1, 1.11", &["cc:done"], &["cc:done"]));
}

#[test]
fn the_past_is_read_only_while_something_is_missing() {
    let never = || std::iter::from_fn(|| -> Option<String> { panic!("the past was read") });
    read_with_past(TABLES, never(), never()).unwrap();
    read_with_past(&table("| 2 | a | b | 1 | cc:done |\n"), never(), never()).unwrap();
    read_with_past(&table("| 2.1 | a | b | 1.1 | cc:TODO |\n"), [earlier("cc:done")], never()).unwrap();
}
