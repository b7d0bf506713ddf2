//! Applying as much of a patch as does not clash.

use git2::Oid;

use super::ObjectStore;
use super::tree::{self, Change};
use crate::error::EngineResult;

pub struct Split {
    /// A file that clashes is as it was before the patch came.
    pub tree: Oid,
    /// Where git found conflicts.
    pub paths: Vec<String>,
    /// The patch's changes at or below those paths.
    pub clashing: Vec<Change>,
    /// Its other changes, if they do not apply by themselves.
    pub left_out: Vec<Change>,
}

impl Split {
    pub fn of(objects: &ObjectStore, (before, after): (Oid, Oid), onto: Oid) -> EngineResult<Self> {
        let paths = match objects.merge(before, onto, after)? {
            Ok(tree) => {
                return Ok(Self { tree, paths: Vec::new(), clashing: Vec::new(), left_out: Vec::new() });
            }
            Err(paths) => paths,
        };
        // A file can clash with a folder of its name.
        let is_clashing =
            |path: &str| tree::ancestors(path).chain([path]).any(|part| paths.iter().any(|own| own == part));
        let (clashing, rest): (Vec<_>, Vec<_>) = tree::changes(objects, Some(before), Some(after))?
            .into_iter()
            .partition(|change| is_clashing(&change.path));
        let without_clashes =
            tree::edit(objects, before, rest.iter().map(|change| (change.path.as_str(), change.new)))?;
        let (tree, left_out) = match objects.merge(before, onto, without_clashes)? {
            Ok(merged) => (merged, Vec::new()),
            Err(_) => (onto, rest),
        };
        Ok(Self { tree, paths, clashing, left_out })
    }
}
