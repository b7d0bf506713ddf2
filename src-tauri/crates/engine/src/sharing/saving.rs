//! Which of the person's edits are saved only if they tick them.

use std::collections::BTreeSet;

use git2::Oid;
use nodgate_core::secrets::{self, Suspects};
use nodgate_protocol::{Withheld, t};

use super::arrivals::{self, content, withheld};
use super::scans::LARGEST_FILE;
use crate::error::EngineResult;
use crate::git::{Checkout, tree};

/// Those of `edits` that add a key or people's records, and new files that are copies of what is `unticked`
/// now or in the tree `seen`.
pub fn doubtful(
    checkout: &Checkout,
    edits: &[String],
    seen: Option<Oid>,
    unticked: &BTreeSet<String>,
) -> EngineResult<Vec<Withheld>> {
    let head = checkout.head().and_then(|head| head.peel_to_tree()).ok().map(|tree| tree.id());
    let mut suspects = Suspects::default();
    let mut has_suspects = false;
    let mut found = Vec::new();
    for path in edits {
        let file = checkout.root().join(path);
        if !file.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE) {
            continue;
        }
        // Git names a file that cannot be read, when it is saved.
        let Ok(new) = std::fs::read(file) else { continue };
        let committed = head.map(|head| tree::find(checkout, head, path)).transpose()?.flatten();
        let old = content(checkout, committed);
        if secrets::are_added(path, Some(&old), &new) {
            found.push(withheld(path, t!("It holds what looks like a key")));
        } else if let Some(records) = arrivals::new_records(path, &old, &new) {
            found.push(records);
        } else if committed.is_none() && !unticked.is_empty() {
            suspects.add(path, &old, &new);
            has_suspects = true;
        }
    }
    if has_suspects {
        let trees: Vec<_> = seen.into_iter().chain(head).collect();
        found.extend(arrivals::copies(checkout, &suspects, &trees, unticked)?);
    }
    Ok(found)
}
