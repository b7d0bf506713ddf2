//! A run with one task: to finish a merge that git could not.

use nodgate_protocol::text;

use super::team;
use crate::plan::Assigned;
use crate::run::{Merge, Policy, TaskSpec};
use crate::words;

pub fn policy() -> Policy {
    team::lean(team::policy())
}

pub fn task(remote: &str, merge: Merge) -> TaskSpec {
    let files = merge.clashing.join("\n");
    let plan = Assigned {
        id: "merge".into(),
        title: text!("Merge the latest from {remote}").to_string(),
        brief: format!(
            "Finish merging the latest commits from {remote}. Git has merged all but the clashes in the files below, \
             which it left between conflict markers. Keep what both sides meant, and remove the markers. The rest of \
             the patch is other people's finished work: change it only where the merge breaks it.\n\n{files}"
        ),
        done_when: text!("Both sides' changes to {paths} are kept.", paths = words::list(&merge.clashing))
            .to_string(),
        ..Assigned::default()
    };
    TaskSpec { plan, merge: Some(Box::new(merge)), ..TaskSpec::default() }
}
