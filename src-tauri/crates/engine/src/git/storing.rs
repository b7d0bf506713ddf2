//! Storing an edited tree. Each object waits for the disk, so they are made in memory and written side by side.

use std::io::Write;

use git2::{ObjectType, Odb, Oid, Repository};

use super::{Edits, ObjectStore, tree};
use crate::error::EngineResult;
use crate::threads::in_batches;

const MOST_WRITERS: usize = 8;

impl ObjectStore {
    pub fn edit(&self, tree: Oid, edits: &Edits) -> EngineResult<Oid> {
        if edits.is_empty() {
            return Ok(tree);
        }
        let memory = Odb::new()?;
        memory.add_new_mempack_backend(1)?;
        memory.add_disk_alternate(&self.path().join("objects").to_string_lossy())?;
        let memory = Repository::from_odb(memory)?;
        let mut made = Vec::new();
        let edits = edits.iter().map(|(path, entry)| (path.as_str(), *entry));
        let edited = tree::edit_through(self, tree, edits, &mut |entries| {
            let id = tree::write(&memory, entries)?;
            made.push(memory.odb()?.read(id)?.data().to_vec());
            Ok(id)
        })?;

        let stored = self.odb()?;
        let written = in_batches(&made, made.len().div_ceil(MOST_WRITERS), |batch| store(&stored, batch));
        written.into_iter().collect::<EngineResult<()>>()?;
        Ok(edited)
    }
}

/// As streams, since a plain write locks the whole database.
fn store(database: &Odb, trees: &[Vec<u8>]) -> EngineResult<()> {
    for tree in trees {
        let mut stream = database.writer(tree.len(), ObjectType::Tree)?;
        stream.write_all(tree)?;
        stream.finalize()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::git::tree::{Entry, FILE};
    use crate::git::{Checkout, Source};

    #[test]
    fn it_is_the_tree_that_a_plain_edit_makes_and_no_name_for_the_repository_gets_in_with_git() {
        let folder = tempfile::tempdir().unwrap();
        let plain = Repository::init(folder.path().join("plain")).unwrap();
        Repository::init(folder.path().join("project")).unwrap();
        let checkout = Checkout::discover(&folder.path().join("project")).unwrap();
        let source = Arc::new(Source::read(&checkout).unwrap());
        let objects = ObjectStore::open(&folder.path().join("store"), &checkout, source).unwrap();
        let [file, _] =
            [&*objects, &plain].map(|repo| Some(Entry { id: repo.blob(b"text").unwrap(), mode: FILE }));
        let [empty, _] = [&*objects, &plain].map(|repo| tree::write(repo, &tree::Entries::new()).unwrap());

        // Many of its folders are the same tree.
        let edits = Vec::from_iter((0..40).map(|n| (format!("a{n}/b/c{}", n % 3), file)));
        let edited = objects.edit(empty, &edits).unwrap();
        assert_eq!(edited, tree::edit(&plain, empty, edits.iter().map(|edit| (&*edit.0, edit.1))).unwrap());
        assert_eq!(tree::changes(&objects, None, Some(edited)).unwrap().len(), 40);
        for path in [".git/config", "git~1/config", "a/.GIT./config"] {
            assert!(objects.edit(empty, &vec![(path.into(), file)]).is_err(), "{path}");
        }
    }
}
