//! Work that is already in the person's repository, as two trees to review. Nodgate's own commits of status
//! marks are nobody's work, and are passed over wherever they lie.

use std::collections::BTreeSet;

use git2::{Commit, Oid, RevparseMode};
use nodgate_protocol::{Error, ErrorCode, t, text};

use super::{Checkout, series, tree};
use crate::error::EngineResult;

/// How far back commits are looked at, one by one.
const MOST_COMMITS: usize = 2_000;
const MOST_SUBJECTS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// It is not committed.
    Files,
    /// It ends with the commit that is checked out.
    Tip,
    /// It lies further back on the branch that is checked out.
    History,
    Elsewhere,
}

pub struct Work {
    pub place: Place,
    pub before: Oid,
    pub after: Oid,
    /// Completes "Review ...".
    pub name: String,
    /// What it is meant to do, as far as that is known.
    pub account: String,
}

impl Checkout {
    /// `range` is a commit or `A..B`. Without one it is the uncommitted `edits`, else the last commit of work.
    pub fn existing_work(&self, range: Option<&str>, edits: &[String]) -> EngineResult<Work> {
        let work = match range {
            Some(range) => self.committed(range)?,
            None if edits.is_empty() => self.committed("HEAD")?,
            None => self.edited(edits)?,
        };
        if work.before == work.after {
            let error =
                Error::new(ErrorCode::NothingToDo, text!("There is no change in {name}.", name = work.name));
            return Err(error.hint(text!("Name other commits, as in main..HEAD.")).into());
        }
        Ok(work)
    }

    /// The range of commits that a task last landed as on the branch that is checked out.
    pub fn landing_of(&self, task: &str) -> EngineResult<Option<String>> {
        let trailer = format!("Nodgate-Task: {task}");
        let head = self.head()?.peel_to_commit()?;
        let landed =
            std::iter::successors(Some(head), |commit| commit.parent(0).ok()).take(MOST_COMMITS).find(
                |commit| String::from_utf8_lossy(commit.message_bytes()).lines().any(|line| line == trailer),
            );
        let Some(last) = landed.map(|commit| commit.id()) else { return Ok(None) };
        Ok(Some(format!("{last}~{}..{last}", series::ending_in(self, last)?.len())))
    }

    fn before_marks<'a>(&self, mut commit: Commit<'a>) -> Commit<'a> {
        while self.is_commit_of_marks(&commit)
            && let Ok(parent) = commit.parent(0)
        {
            commit = parent;
        }
        commit
    }

    /// `before`, with each plan that only the `marks` changed as it is in `after`.
    fn with_marks(&self, before: Oid, after: Oid, marks: &[Commit], work: &[Commit]) -> EngineResult<Oid> {
        let mut plans = BTreeSet::new();
        for commit in marks {
            plans.extend(self.paths_of(commit)?);
        }
        for commit in work {
            if plans.is_empty() {
                break;
            }
            self.paths_of(commit)?.iter().for_each(|path| _ = plans.remove(path));
        }
        let marked = plans.iter().map(|path| Ok((path.as_str(), tree::find(self, after, path)?)));
        tree::edit(self, before, marked.collect::<EngineResult<Vec<_>>>()?)
    }

    fn paths_of(&self, commit: &Commit) -> EngineResult<Vec<String>> {
        let before = commit.parent(0).ok().map(|parent| parent.tree_id());
        Ok(tree::changes(self, before, Some(commit.tree_id()))?
            .into_iter()
            .map(|change| change.path)
            .collect())
    }

    fn edited(&self, paths: &[String]) -> EngineResult<Work> {
        let folder = tempfile::tempdir()?;
        let before = self.head()?.peel_to_tree()?.id();
        let git = |arguments| self.git(arguments).index(&folder.path().join("index"));
        git(&["read-tree", "HEAD"]).run()?;
        git(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"])
            .input(paths.join("\0").as_bytes())?
            .run()?;
        let account = "These edits are not committed yet. Judge them by what they are evidently meant to do.";
        Ok(Work {
            place: Place::Files,
            before,
            after: git(&["write-tree"]).id()?,
            name: t!("your uncommitted edits").into(),
            account: account.into(),
        })
    }

    fn committed(&self, range: &str) -> EngineResult<Work> {
        let ends = || {
            let named = self.revparse(range).ok()?;
            let first = named.from()?.peel_to_commit().ok()?;
            if named.mode().contains(RevparseMode::SINGLE) {
                let only = self.before_marks(first);
                return Some((only.parent(0).ok(), only));
            }
            // What the branch added, not what the other side has added since.
            let last = named.to()?.peel_to_commit().ok()?;
            Some((self.find_commit(self.merge_base(first.id(), last.id()).ok()?).ok(), last))
        };
        let (base, last) = ends().ok_or_else(|| {
            Error::new(
                ErrorCode::BadUsage,
                text!("\"{range}\" is not a task, a commit or a range of commits here."),
            )
            .hint(text!("Give one such as HEAD or main..HEAD, or none to review the latest edits."))
        })?;
        let mut walk = self.revwalk()?;
        walk.push(last.id())?;
        base.iter().try_for_each(|base| walk.hide(base.id()))?;
        let commits =
            walk.take(MOST_COMMITS).map(|id| self.find_commit(id?)).collect::<Result<Vec<_>, _>>()?;
        let (marks, work): (Vec<_>, Vec<_>) =
            commits.into_iter().partition(|commit| self.is_commit_of_marks(commit));
        let subjects =
            work.iter().take(MOST_SUBJECTS).map(|commit| Ok(format!("- {}", self.subject(commit.id())?)));
        let subjects = subjects.collect::<EngineResult<Vec<_>>>()?.join("\n");
        let before =
            base.map_or_else(|| tree::write(self, &tree::Entries::new()), |base| Ok(base.tree_id()))?;

        let head = self.head()?.peel_to_commit()?;
        let place = if self.before_marks(head.clone()).id() == self.before_marks(last.clone()).id() {
            Place::Tip
        } else if self.holds(head.id(), last.id()) {
            Place::History
        } else {
            Place::Elsewhere
        };
        Ok(Work {
            place,
            before: self.with_marks(before, last.tree_id(), &marks, &work)?,
            after: last.tree_id(),
            name: if range == "HEAD" { t!("the last commit").to_owned() } else { range.to_owned() },
            account: format!("Judge these commits by what they say that they do:\n{subjects}"),
        })
    }
}
