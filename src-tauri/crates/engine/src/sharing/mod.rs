//! What agents may see of a tree, and how what they made of it gets back.
//!
//! A [`View`] is a tree too: the same one without secret files, unticked paths and links that lead
//! outside, and with placeholders for the secrets in ordinary files. Agents only ever get a view.

mod admit;
pub mod arrivals;
#[cfg(test)]
mod replay;
pub mod saving;
mod scans;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Component, Path};
use std::sync::Arc;

use git2::{Oid, Repository};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use nodgate_core::consent::Filter;
use nodgate_core::{names, secrets};
use nodgate_protocol::{Lang, SharedEntry, Withheld, t};
use parking_lot::Mutex;

pub use self::admit::EditLimits;
use self::scans::{Scan, Scans};
use crate::error::EngineResult;
use crate::git::tree::{self, Entry, FOLDER, LINK, SUBMODULE};
use crate::platform::IGNORES_CASE;

/// Folder views that are remembered before the memory is cleared.
const MEMORY: usize = 200_000;

pub struct View {
    pub tree: Oid,
    pub files: u32,
    pub bytes: u64,
    pub withheld: Vec<Withheld>,
    /// The secrets that were found in what is withheld.
    secrets: Vec<Secret>,
}

#[derive(Clone)]
struct Secret {
    path: String,
    placeholder: String,
    value: Vec<u8>,
}

impl Secret {
    fn all(path: &str, content: &[u8], found: &[Range<usize>]) -> Vec<Self> {
        let secret = |(place, range): (usize, &Range<usize>)| Self {
            path: path.to_owned(),
            placeholder: secrets::placeholder(path.as_bytes(), place),
            value: content[range.clone()].to_vec(),
        };
        found.iter().enumerate().map(secret).collect()
    }
}

impl View {
    fn empty(tree: Oid) -> Self {
        Self { tree, files: 0, bytes: 0, withheld: Vec::new(), secrets: Vec::new() }
    }
}

/// One project's views. Each folder's is remembered, so a new tree costs what its changes cost.
pub struct Sharing {
    scans: Scans,
    views: Mutex<HashMap<ViewKey, Arc<View>>>,
}

/// A folder's path, its tree, the person's choices below it, and the language of the reasons.
type ViewKey = (String, Oid, Filter, Lang);

/// What the person keeps from agents: by their choices on the sheet, and by `.cursorignore`.
#[derive(Clone, Copy)]
struct Exclusions<'a> {
    filter: &'a Filter,
    ignored: &'a Gitignore,
}

impl Sharing {
    /// `cache` is a folder where the results of scanning are kept between daemons.
    pub fn new(cache: &Path) -> Self {
        Self { scans: Scans::load(cache), views: Mutex::default() }
    }

    pub fn view(&self, repo: &Repository, tree: Oid, filter: &Filter) -> EngineResult<Arc<View>> {
        let view = self.folder(repo, "", tree, Exclusions { filter, ignored: &rules(filter) })?;
        self.scans.save()?;
        Ok(view)
    }

    /// What may be shared of one folder, for the consent sheet and for receipts.
    pub fn list(
        &self,
        repo: &Repository,
        root: Oid,
        filter: &Filter,
        folder: &str,
    ) -> EngineResult<Vec<SharedEntry>> {
        let tree = if folder.is_empty() {
            Some(root)
        } else {
            tree::find(repo, root, folder)?.and_then(Entry::tree)
        };
        let mut listed = Vec::new();
        let exclusions = Exclusions { filter, ignored: &rules(filter) };
        for (name, entry) in without_twins(tree::entries(repo, tree)?).0 {
            let mut part = View::empty(entry.id);
            if self.share(repo, folder, &name, entry, exclusions, &mut part)?.is_some() {
                let path = tree::join(folder, &String::from_utf8_lossy(&name));
                listed.push(SharedEntry {
                    path,
                    folder: entry.mode == FOLDER,
                    files: part.files,
                    bytes: part.bytes,
                });
            }
        }
        listed.sort_by_key(|entry| !entry.folder);
        Ok(listed)
    }

    fn folder(
        &self,
        repo: &Repository,
        path: &str,
        tree: Oid,
        exclusions: Exclusions,
    ) -> EngineResult<Arc<View>> {
        let key = (path.to_owned(), tree, exclusions.filter.below(path), Lang::current());
        if let Some(view) = self.views.lock().get(&key) {
            return Ok(view.clone());
        }
        let mut view = View::empty(tree);
        let mut shared = tree::Entries::new();
        let (entries, twins) = without_twins(tree::entries(repo, Some(tree))?);
        view.withheld.extend(twins.iter().map(|name| Withheld {
            path: tree::join(path, &String::from_utf8_lossy(name)),
            reason: t!("On this system another file has the same name, in another case").into(),
            masked: false,
            releasable: false,
        }));
        let exclusions = Exclusions { filter: &key.2, ..exclusions };
        for (name, entry) in entries {
            if let Some(entry) = self.share(repo, path, &name, entry, exclusions, &mut view)? {
                shared.insert(name, entry);
            }
        }
        if !view.withheld.is_empty() {
            view.tree = tree::write(repo, &shared)?;
        }
        let view = Arc::new(view);
        let mut views = self.views.lock();
        if views.len() >= MEMORY {
            views.clear();
        }
        views.insert(key, view.clone());
        Ok(view)
    }

    /// What agents get in place of one entry, which is counted into `view`.
    fn share(
        &self,
        repo: &Repository,
        folder: &str,
        name: &[u8],
        mut entry: Entry,
        exclusions: Exclusions,
        view: &mut View,
    ) -> EngineResult<Option<Entry>> {
        let Exclusions { filter, ignored } = exclusions;
        let path = tree::join(folder, &String::from_utf8_lossy(name));
        let mut withhold = |reason: &str, why| {
            let masked = why == Why::Masked;
            let releasable = why != Why::Rule;
            view.withheld.push(Withheld {
                path: path.clone(),
                reason: reason.to_owned(),
                masked,
                releasable,
            });
            Ok(None)
        };
        if tree::plain_name(name).is_none() {
            return withhold(t!("Its name cannot be used in a workspace"), Why::Rule);
        }
        if filter.excluded.iter().any(|excluded| names::may_be_within(&path, excluded)) {
            return withhold(t!("You unticked it"), Why::Rule);
        }
        if filter.added.contains(&path) {
            return withhold(t!("It was added after the run began"), Why::Rule);
        }
        if ignored.matched(&path, entry.mode == FOLDER).is_ignore() {
            return withhold(t!("It is listed in .cursorignore"), Why::Rule);
        }
        match entry.mode {
            SUBMODULE => return Ok(Some(entry)),
            LINK if leads_outside(&path, repo.find_blob(entry.id)?.content()) => {
                return withhold(t!("It is a link that leads out of the project"), Why::Rule);
            }
            FOLDER => {
                let inner = self.folder(repo, &path, entry.id, exclusions)?;
                view.files += inner.files;
                view.bytes += inner.bytes;
                view.withheld.extend_from_slice(&inner.withheld);
                view.secrets.extend_from_slice(&inner.secrets);
                let is_empty = inner.files == 0 && repo.find_tree(inner.tree)?.is_empty();
                return Ok((!is_empty).then_some(Entry::folder(inner.tree)));
            }
            _ => {}
        }
        let released = match filter.false_alarms.get(&path) {
            Some(harmless) => alarms(&path, repo.find_blob(entry.id)?.content())?.is_subset(harmless),
            None => false,
        };
        if let Some(reason) = secrets::secret_file(&path).filter(|_| !released) {
            let content = arrivals::content(repo, Some(entry));
            view.secrets.extend(Secret::all(&path, &content, &secrets::find_in(&path, &content)));
            return withhold(reason, Why::Suspected);
        }
        let (scan, size) = self.scans.of(repo, entry.id)?;
        match scan {
            Scan::TooLarge => return withhold(t!("It is too large to search for secrets"), Why::Rule),
            Scan::Clean => {}
            _ if released => {}
            Scan::BinarySecret | Scan::Secret => {
                let blob = repo.find_blob(entry.id)?;
                let found = secrets::find_in(&path, blob.content());
                view.secrets.extend(Secret::all(&path, blob.content(), &found));
                if !found.is_empty() && scan == Scan::BinarySecret {
                    return withhold(t!("It holds what looks like a key"), Why::Suspected);
                } else if !found.is_empty() {
                    withhold(
                        t!("It holds what looks like a key; agents get a placeholder instead"),
                        Why::Masked,
                    )?;
                    entry.id = repo.blob(&secrets::mask(path.as_bytes(), blob.content(), &found))?;
                }
            }
        }
        view.files += 1;
        view.bytes += size;
        Ok(Some(entry))
    }
}

/// Takes out the names that are one file on this disk, since an edit of one would land on the other.
fn without_twins(mut entries: tree::Entries) -> (tree::Entries, Vec<Vec<u8>>) {
    let mut spellings = HashMap::<_, Vec<_>>::new();
    for name in entries.keys().filter(|_| IGNORES_CASE) {
        spellings.entry(names::folded(&String::from_utf8_lossy(name))).or_default().push(name.clone());
    }
    let mut twins: Vec<_> = spellings.into_values().filter(|names| names.len() > 1).flatten().collect();
    twins.sort();
    entries.retain(|name, _| twins.binary_search(name).is_err());
    (entries, twins)
}

/// A line that is no pattern is passed over, as git does.
fn rules(filter: &Filter) -> Gitignore {
    let mut rules = GitignoreBuilder::new("");
    rules.case_insensitive(IGNORES_CASE).ok();
    filter.ignored.iter().for_each(|line| drop(rules.add_line(None, line)));
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

#[derive(Clone, Copy, PartialEq)]
enum Why {
    Rule,
    Suspected,
    Masked,
}

/// Digests of what looks like secrets in a file.
pub fn alarms(path: &str, content: &[u8]) -> EngineResult<BTreeSet<String>> {
    secrets::find_in(path, content)
        .into_iter()
        .map(|range| crate::records::digest(&&content[range]))
        .collect()
}

/// Whether a link at `path` can point above the repository. A `..` after a name counts, since that name
/// may itself be a link.
fn leads_outside(path: &str, target: &[u8]) -> bool {
    let target = String::from_utf8_lossy(target);
    let parts = Path::new(target.as_ref()).components().filter(|part| *part != Component::CurDir);
    let up = parts.clone().take_while(|part| *part == Component::ParentDir).count();
    up > path.matches('/').count() || !parts.skip(up).all(|part| matches!(part, Component::Normal(_)))
}
