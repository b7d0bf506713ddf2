//! The hosts that a project's packages come from, as the sheet lists them and a grant keeps them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use git2::Oid;
use nodgate_core::hosts::packages::{self, Manifest};
use nodgate_protocol::{AllowedHost, Ecosystem, HostSource};
use parking_lot::Mutex;

use crate::error::EngineResult;
use crate::git::{ObjectStore, tree};
use crate::process::sandbox::{self, registries};
use crate::projects::ProjectContext;
use crate::records;

/// How many folders deep manifests are looked for.
const DEPTH: usize = 3;
/// These hold other people's manifests, or examples.
const PASSED_OVER: [&str; 5] = ["fixtures", "node_modules", "testdata", "third_party", "vendor"];
const DAY_MS: i64 = 24 * 3_600_000;
const REMEMBERED: usize = 20_000;

#[derive(Default)]
struct Found {
    ecosystems: BTreeSet<Ecosystem>,
    hosts: BTreeSet<AllowedHost>,
}

/// `commands` are those that the project's jobs run.
pub fn of_project<'a>(
    project: &ProjectContext,
    objects: &ObjectStore,
    tree: Oid,
    commands: impl IntoIterator<Item = &'a String>,
) -> EngineResult<Vec<AllowedHost>> {
    let found = search(objects, "", tree::Entry::folder(tree))?;
    let mut ecosystems = found.ecosystems.clone();
    ecosystems.extend(commands.into_iter().flat_map(|command| packages::ecosystems_of_command(command)));
    let mut hosts = of_tools(project, &ecosystems)?;
    hosts.extend(found.hosts.iter().cloned());
    let listed = project.config(&Default::default())?.workspace.hosts;
    let listed = listed.iter().filter_map(|typed| nodgate_core::hosts::pattern(typed));
    hosts.extend(listed.map(|host| AllowedHost::new(host, HostSource::Project)));
    Ok(hosts.into_iter().collect())
}

/// Asking can take a second, so the answers are kept for the day, or until the person's tools or settings change.
fn of_tools(
    project: &ProjectContext,
    ecosystems: &BTreeSet<Ecosystem>,
) -> EngineResult<BTreeSet<AllowedHost>> {
    if ecosystems.is_empty() {
        return Ok(BTreeSet::new());
    }
    let asked = records::digest(&(ecosystems, sandbox::fingerprint(), crate::now() / DAY_MS))?;
    let record = project.registries_record();
    let kept = records::load::<(String, BTreeSet<AllowedHost>)>(&record)?;
    if let Some((_, hosts)) = kept.filter(|(earlier, _)| *earlier == asked) {
        return Ok(hosts);
    }
    let hosts = registries::hosts_of(ecosystems);
    // One that did not answer is asked again.
    if ecosystems.iter().all(|ecosystem| hosts.iter().any(|host| host.ecosystem == Some(*ecosystem))) {
        records::save(&record, &(asked, &hosts)).ok();
    }
    Ok(hosts)
}

/// What is in one file or folder. Only what has changed is read again.
fn search(objects: &ObjectStore, path: &str, entry: tree::Entry) -> EngineResult<Arc<Found>> {
    type Known = HashMap<(String, Oid), Arc<Found>>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let key = (path.to_owned(), entry.id);
    if let Some(found) = KNOWN.lock().get(&key) {
        return Ok(found.clone());
    }
    let mut found = Found::default();
    if let Some(manifest) = Manifest::at(path).filter(|_| entry.is_file()) {
        found.ecosystems.insert(manifest.ecosystem);
        if manifest.names_hosts() {
            found.hosts = manifest.hosts(&String::from_utf8_lossy(objects.find_blob(entry.id)?.content()));
        }
    }
    for (name, entry) in tree::entries(objects, entry.tree())? {
        let Some(name) = tree::plain_name(&name) else { continue };
        let path = tree::join(path, name);
        let is_wanted = match entry.tree() {
            Some(_) => path.matches('/').count() < DEPTH && !PASSED_OVER.contains(&name),
            None => Manifest::at(&path).is_some(),
        };
        if is_wanted {
            let inner = search(objects, &path, entry)?;
            found.ecosystems.extend(&inner.ecosystems);
            found.hosts.extend(inner.hosts.iter().cloned());
        }
    }
    let mut known = KNOWN.lock();
    if known.len() >= REMEMBERED {
        known.clear();
    }
    Ok(known.entry(key).insert_entry(found.into()).get().clone())
}
