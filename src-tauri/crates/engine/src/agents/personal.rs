//! The person's own instructions and skills, which an agent gets only if they are ticked on the sheet.
//!
//! Each turn's home is given copies, searched for secrets. Whatever lay in those places before is removed,
//! since set-up and earlier turns could write there.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use nodgate_core::config::WorkerConfig;
use nodgate_core::secrets;
use nodgate_protocol::{PersonalExtra, Role, text};

use super::products::{self, Product};
use super::{instructions, mcp_servers};
use crate::process::sandbox::{self, Host};

const MOST_BYTES: u64 = 50 << 20;
const MOST_IMPORTS: usize = 100;
const LEFT_OUT: [&str; 5] = [".git", ".system", ".venv", "__pycache__", "node_modules"];

/// Files and folders of the person's, by their place in an agent's home.
type Sources = BTreeMap<PathBuf, PathBuf>;

/// What the sheet offers for these workers. `ticked` is what an earlier sheet had.
pub(crate) fn extras<'a>(
    workers: impl IntoIterator<Item = (&'a WorkerConfig, &'a [Role])>,
    ticked: &[String],
) -> Vec<PersonalExtra> {
    let host = Host::current();
    let mut extras = BTreeMap::new();
    for (worker, roles) in workers {
        // Without a sandbox, no agent loads anything.
        let Some(product) = products::of(worker).filter(|_| sandbox::unavailable().is_none()) else {
            continue;
        };
        let agent = product.worker().describe().name;
        let mut offer = |id: String, label, detail: String| {
            if !detail.is_empty() {
                extras.insert(id.clone(), PersonalExtra { ticked: ticked.contains(&id), id, label, detail });
            }
        };
        let listed = |sources: Sources| {
            let places: Vec<_> = sources.keys().map(|place| format!("~/{}", place.display())).collect();
            places.join(", ")
        };
        let [(instructions, told), (skills, skilled)] = groups(&host, worker, product);
        offer(instructions, text!("Your own instructions for {agent}"), listed(told));
        offer(skills, text!("Your own skills and subagents for {agent}"), listed(skilled));
        for server in mcp_servers::of(&host, worker).into_iter().filter(|_| roles.contains(&Role::Builder)) {
            let label = text!("Your MCP server {name}, for {agent} when it builds", name = server.name);
            offer(server.id.clone(), label, server.describe());
        }
    }
    extras.into_values().collect()
}

fn groups(host: &Host, worker: &WorkerConfig, product: &Product) -> [(String, Sources); 2] {
    let found = |places: &[&str]| -> Sources {
        let source = |place: &&str| Some((place.into(), product.persons_file(host, worker, place.as_ref())?));
        places.iter().filter_map(source).filter(|(_, source)| has_content(source)).collect()
    };
    let mut told = found(product.own_instructions);
    let mut pending = Vec::from_iter(told.clone());
    while let Some((place, source)) = pending.pop().filter(|_| told.len() < MOST_IMPORTS) {
        for import in instructions::imports(&fs::read_to_string(source).unwrap_or_default()) {
            if let Some(place) = place_of_import(&place, import).filter(|place| !told.contains_key(place))
                && let Some(source) = product.persons_file(host, worker, &place).filter(|file| file.is_file())
            {
                told.insert(place.clone(), source.clone());
                pending.push((place, source));
            }
        }
    }
    [
        (format!("{}:instructions", product.id), told),
        (format!("{}:skills", product.id), found(product.own_skills)),
    ]
}

fn has_content(source: &Path) -> bool {
    let mut entries = source.read_dir().into_iter().flatten().flatten();
    source.is_file() || entries.any(|entry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name))
}

/// Only prose within the home folder is followed.
fn place_of_import(from: &Path, import: &str) -> Option<PathBuf> {
    let named = import.strip_prefix("~/").map_or(from.parent()?.join(import), PathBuf::from);
    let mut place = PathBuf::new();
    for part in named.components() {
        match part {
            Component::Normal(name) => place.push(name),
            Component::CurDir => {}
            Component::ParentDir if place.pop() => {}
            _ => return None,
        }
    }
    (import.ends_with(".md") || import.ends_with(".txt")).then_some(place)
}

/// Leaves in an agent's home what is ticked, and no other instructions.
pub(super) fn place(host: &Host, worker: &WorkerConfig, home: &Path, ticked: &[String]) -> io::Result<()> {
    let Some(product) = products::of(worker) else { return Ok(()) };
    for place in [product.own_instructions, product.own_skills].concat() {
        sandbox::remove_from_home(home, place)?;
    }
    let mut bytes = 0;
    let chosen = groups(host, worker, product).into_iter().filter(|(id, _)| ticked.contains(id));
    for (place, source) in chosen.flat_map(|(_, sources)| sources) {
        let mut walk = ignore::WalkBuilder::new(&source);
        walk.standard_filters(false).follow_links(true);
        walk.filter_entry(|entry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name));
        for file in walk.build().flatten().map(ignore::DirEntry::into_path).filter(|file| file.is_file()) {
            let within = file.strip_prefix(&source).map_err(io::Error::other)?;
            let place: PathBuf = place.components().chain(within.components()).collect();
            let found = file.metadata()?;
            bytes += found.len();
            if bytes > MOST_BYTES {
                return Err(io::Error::other(format!("{} > {} MB", source.display(), MOST_BYTES >> 20)));
            }
            if secrets::secret_file(&file.file_name().unwrap_or_default().to_string_lossy()).is_none() {
                let content = String::from_utf8(fs::read(&file)?).map_or_else(
                    |binary| binary.into_bytes(),
                    |text| secrets::redact(&text).into_owned().into(),
                );
                sandbox::write_in_home(home, &place, &content)?;
                fs::set_permissions(home.join(&place), found.permissions())?;
            }
        }
    }
    Ok(())
}
