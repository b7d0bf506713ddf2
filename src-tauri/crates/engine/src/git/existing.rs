//! Work that is already in the person's repository, as two trees to review.

use git2::{Oid, RevparseMode};
use nodgate_protocol::{Error, ErrorCode, t};

use super::{Checkout, tree};
use crate::fault::Fallible;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// It is not committed.
    Files,
    /// It ends with the commit that is checked out.
    Tip,
    History,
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
    pub fn existing_work(&self, range: Option<&str>, edits: &[String]) -> Fallible<Work> {
        let work = match range {
            Some(range) => self.committed(range)?,
            None if edits.is_empty() => self.last_commit()?,
            None => self.edited(edits)?,
        };
        if work.before == work.after {
            let error =
                Error::new(ErrorCode::NothingToDo, t!("There is no change in {name}.", name = work.name));
            return Err(error.hint(t!("Name other commits, as in main..HEAD.")).into());
        }
        Ok(work)
    }

    /// Nodgate's own commits of status marks are nobody's work.
    fn last_commit(&self) -> Fallible<Work> {
        let head = self.head().and_then(|head| head.peel_to_commit()).ok();
        let commits = std::iter::successors(head, |commit| commit.parent(0).ok());
        let marks = commits.take_while(|commit| self.is_commit_of_marks(commit)).count();
        let work = self.committed(&format!("HEAD{}", "~".repeat(marks)))?;
        Ok(Work { place: Place::Tip, name: t!("the last commit").to_owned(), ..work })
    }

    fn edited(&self, paths: &[String]) -> Fallible<Work> {
        let (folder, before) = (tempfile::tempdir()?, self.head()?.peel_to_tree()?.id());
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

    fn committed(&self, range: &str) -> Fallible<Work> {
        let ends = || {
            let named = self.revparse(range).ok()?;
            let first = named.from()?.peel_to_commit().ok()?;
            if named.mode().contains(RevparseMode::SINGLE) {
                return Some((first.parent(0).ok(), first));
            }
            // What the branch added, not what the other side has added since.
            let last = named.to()?.peel_to_commit().ok()?;
            Some((self.find_commit(self.merge_base(first.id(), last.id()).ok()?).ok(), last))
        };
        let (base, last) = ends().ok_or_else(|| {
            Error::new(ErrorCode::BadUsage, t!("\"{range}\" is not a commit or a range of commits here."))
                .hint(t!("Give one such as HEAD or main..HEAD, or none to review the latest edits."))
        })?;
        let span =
            base.as_ref().map_or(String::new(), |base| format!("{}..", base.id())) + &last.id().to_string();
        let subjects =
            self.git(&["log", "--no-show-signature", "--max-count=50", "--format=- %s", &span]).text()?;
        Ok(Work {
            place: if self.head()?.target() == Some(last.id()) { Place::Tip } else { Place::History },
            before: base
                .map_or_else(|| tree::write(self, &tree::Entries::new()), |base| Ok(base.tree_id()))?,
            after: last.tree_id(),
            name: if range == "HEAD" { t!("the last commit").to_owned() } else { range.to_owned() },
            account: format!("Judge these commits by what they say that they do:\n{subjects}"),
        })
    }
}
