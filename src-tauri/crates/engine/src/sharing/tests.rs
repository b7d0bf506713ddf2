//! Names in another case.

use super::*;
use crate::workspace::{Edit, Written};

#[test]
fn what_is_withheld_or_protected_is_so_in_any_case() {
    let scratch = tempfile::tempdir().unwrap();
    let repo = Repository::init_bare(scratch.path().join("vault")).unwrap();
    let file = Some(Entry { id: repo.blob(b"text").unwrap(), mode: tree::FILE });
    let paths = [".ENV", "Docs/Private/a", "Docs/b", "NOTES", "Plans.md", "notes"];
    let empty = tree::write(&repo, &tree::Entries::new()).unwrap();
    let full = tree::edit(&repo, empty, paths.map(|path| (path, file))).unwrap();
    let filter = Filter { excluded: ["docs/private".to_owned()].into(), ..Filter::default() };
    let view = Sharing::new(scratch.path()).view(&repo, full, &filter).unwrap();
    let withheld: Vec<_> = view.withheld.iter().map(|file| &*file.path).collect();
    let twins: &[_] = if IGNORES_CASE { &["NOTES", "notes"] } else { &[] };
    assert_eq!(withheld, [twins, &[".ENV", "Docs/Private"]].concat());

    let written = Some(Written { mode: tree::FILE, size: 4 });
    let edits =
        [".Env", "DOCS/PRIVATE/new", "PLANS.MD"].map(|path| Edit { path: path.into(), file: written });
    let limits =
        EditLimits { writes: &[], protected: &["Plans.md".into()], filter: &filter, credentials: &[] };
    assert!(edits.iter().all(|edit| view.forbids(edit, &limits).is_some()));
}
