//! A run with one task: to finish a merge that git could not.

use nodgate_protocol::{CommitId, text};

use super::team;
use crate::plan::Assigned;
use crate::run::{Merge, Policy, Snapshot, TaskSpec};
use crate::words;

pub fn policy() -> Policy {
    team::lean(team::policy())
}

/// How a file that the two sides changed differently is handed to the builder.
pub enum Clash {
    Marked,
    /// Ours is in its place, and theirs at this path.
    Beside(String),
    /// Ours is kept.
    RemovedByThem,
    /// We have no such file, and theirs is put in its place.
    OnlyTheirs,
}

impl Clash {
    fn advice(&self) -> String {
        match self {
            Self::Marked => "both versions are in it, between conflict markers. Join them and remove the markers.".into(),
            Self::Beside(copy) => format!(
                "ours is there, and theirs is at {copy}. If you can tell what belongs there, put it there and delete the \
                 copy. If you cannot, or may not edit the file, leave both and say so."
            ),
            Self::RemovedByThem => "they deleted or renamed it, and we changed or added it. Ours is kept. Move our change to \
                where it now belongs and delete the file, unless it is still needed."
                .into(),
            Self::OnlyTheirs => "they changed it or gave a file this name, and we deleted or renamed that file. Theirs is \
                there. Move their change to where it now belongs and delete the file, unless it is still needed."
                .into(),
        }
    }
}

/// `patch` is the remote's work up to `commit`, with the `clashes` laid out in it.
pub fn task(remote: &str, commit: CommitId, patch: Snapshot, clashes: &[(String, Clash)]) -> TaskSpec {
    let advice: String =
        clashes.iter().map(|(path, clash)| format!("\n- {path}: {}", clash.advice())).collect();
    let clashing: Vec<_> = clashes.iter().map(|(path, _)| path.clone()).collect();
    let done_when = if clashing.is_empty() {
        text!("Both sides' changes are kept.")
    } else {
        text!("Both sides' changes to {paths} are kept.", paths = words::list(&clashing))
    };
    let plan = Assigned {
        id: "merge".into(),
        title: text!("Merge the latest from {remote}").to_string(),
        brief: format!(
            "Finish merging the latest commits from {remote}. All is merged but the files listed below, if any. Keep what \
             both sides meant, and say in your summary what you chose for each. The rest of the patch is other people's \
             finished work: change it only where the merge breaks it.\n{advice}"
        ),
        done_when: done_when.to_string(),
        ..Assigned::default()
    };
    TaskSpec { plan, merge: Some(Box::new(Merge { commit, patch, clashing })), ..TaskSpec::default() }
}
