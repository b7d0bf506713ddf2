//! Moving the branch to a landing's commits.
//!
//! The commit is recorded, then the files are written, and the branch moves last. So a change has landed
//! exactly when the branch holds its commit, and short of that its files are put back, also after a crash.

use git2::Oid;
use nodgate_core::run::{LandedFollower, Outcome};
use nodgate_protocol::{CheckResult, TaskId};
use serde::{Deserialize, Serialize};

use super::{JobContext, disk_space};
use crate::error::EngineResult;
use crate::git::{WorkingFiles, tree};
use crate::{crash, records};

const INTENT: &str = "intent.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Intent {
    pub tip: String,
    pub commit: String,
    pub checks: Vec<CheckResult>,
    #[serde(default)]
    pub followers: Vec<Follower>,
}

/// A [`LandedFollower`], as it is stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Follower {
    pub task: TaskId,
    pub commit: String,
    pub joined: Vec<String>,
}

impl Intent {
    /// The commit that the branch moves to.
    pub fn last_commit(&self) -> EngineResult<Oid> {
        Ok(self.followers.last().map_or(&self.commit, |follower| &follower.commit).parse()?)
    }

    pub fn into_outcome(self) -> Outcome {
        let Self { commit, checks, followers, .. } = self;
        let landed =
            |Follower { task, commit, joined }| LandedFollower { task, commit: commit.into(), joined };
        Outcome::Landed {
            commit: Some(commit.into()),
            followers: followers.into_iter().map(landed).collect(),
            checks,
        }
    }
}

impl JobContext<'_> {
    /// Returns `false`, with the files put back, if the branch has moved meanwhile.
    pub(super) fn carry_out(&self, intent: &Intent) -> EngineResult<bool> {
        let (tip, commit) = (intent.tip.parse()?, intent.last_commit()?);
        records::keep(&self.path(INTENT), intent)?;
        crash::point(format_args!("commit-recorded"));
        let moved = self.update_files(tip, commit).and_then(|()| {
            crash::point(format_args!("files-updated"));
            self.checkout.move_branch(&self.origin.branch, tip, commit)
        });
        if let Ok(true) = moved {
            crash::point(format_args!("branch-moved"));
            return Ok(true);
        }
        let put_back = self.put_back(tip, commit);
        moved.and(put_back).map(|()| false)
    }

    /// Settles a landing that was under way when the last daemon died.
    pub(super) fn finish_earlier(&self) -> EngineResult<Option<Outcome>> {
        let Some(intent) = records::kept::<Intent>(&self.path(INTENT))? else { return Ok(None) };
        let _landing = self.project.locks.landing.lock();
        let commit = intent.last_commit()?;
        let tip = self.checkout.tip(&self.origin.branch)?;
        if tip != commit && !self.checkout.holds(tip, commit) {
            return self.put_back(intent.tip.parse()?, commit).map(|()| None);
        }
        Ok(Some(intent.into_outcome()))
    }

    /// Takes out of the person's files and index what a `commit` that did not land has left there.
    fn put_back(&self, parent: Oid, commit: Oid) -> EngineResult<()> {
        let Some(checkout) = self.checkout.showing(&self.origin.branch)? else { return Ok(()) };
        let [before, after, now] =
            [parent, commit, checkout.tip(&self.origin.branch)?].map(|commit| self.objects.tree_of(commit));
        let before = Some(before?);
        let now = Some(now?);
        let committed_since = tree::changes(&self.objects, before, now)?;
        let mut changes = tree::changes(&self.objects, before, Some(after?))?;
        changes
            .retain(|change| committed_since.binary_search_by(|other| other.path.cmp(&change.path)).is_err());
        // The object store may be on the disk that the landing has filled.
        disk_space::maintain_reserve(&self.resources.home);
        WorkingFiles { checkout: &checkout, objects: &self.objects }.put_back(&changes)?;
        checkout.unstage(&changes)
    }

    fn update_files(&self, from: Oid, to: Oid) -> EngineResult<()> {
        self.checkout.showing(&self.origin.branch)?.map_or(Ok(()), |checkout| checkout.update_files(from, to))
    }
}
