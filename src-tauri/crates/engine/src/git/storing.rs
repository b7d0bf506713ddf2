//! Storing many objects. Each waits for the disk, so they are made in memory and written side by side.

use std::io::Write;

use git2::{ObjectType, Odb, Oid, Repository};

use super::{Edits, ObjectStore, tree};
use crate::error::EngineResult;
use crate::threads::on_threads;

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
        let edited = tree::edit_through(self, tree, edits, &mut |earlier, entries| {
            let id = tree::rewrite(&memory, earlier, entries)?;
            made.push(memory.odb()?.read(id)?.data().to_vec());
            Ok(id)
        })?;

        self.store_all(ObjectType::Tree, &made)?;
        Ok(edited)
    }

    /// Returns their ids, in order.
    pub fn store_all(
        &self,
        kind: ObjectType,
        contents: &[impl AsRef<[u8]> + Sync],
    ) -> EngineResult<Vec<Oid>> {
        let database = self.odb()?;
        let stored = on_threads(MOST_WRITERS, contents, 1, |one| store(&database, kind, one[0].as_ref()));
        stored.into_iter().collect()
    }
}

/// As a stream, since a plain write locks the whole database.
fn store(database: &Odb, kind: ObjectType, content: &[u8]) -> EngineResult<Oid> {
    let mut stream = database.writer(content.len(), kind)?;
    stream.write_all(content)?;
    Ok(stream.finalize()?)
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
