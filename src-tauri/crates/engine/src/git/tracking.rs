//! Making a repository of a plain folder, without its secrets and installed dependencies.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use nodgate_core::secrets;
use nodgate_protocol::{Error, ErrorCode, Identity, Tracking, Withheld, t};
use parking_lot::Mutex;

use super::Checkout;
use super::checkout::committer;
use super::program::Git;
use crate::error::{EngineError, EngineResult};

const MOST_FILES: usize = 100_000;
const LARGEST_FILE: u64 = 100 << 20;
const INSTALLED: &str = "node_modules bower_components .venv venv __pycache__ .pytest_cache .mypy_cache .tox \
                         .gradle .next .nuxt .svelte-kit .terraform .DS_Store Thumbs.db";

/// Why a path that git does not know yet should stay that way.
pub fn left_out(root: &Path, path: &str) -> Option<&'static str> {
    let built = |end| root.join(&path[..end]).join("CACHEDIR.TAG").is_file();
    let file = root.join(path);
    let found = file.symlink_metadata().ok()?;
    let holds_key = || {
        let mut opening = Vec::new();
        File::open(&file).and_then(|file| file.take(64).read_to_end(&mut opening)).is_ok()
            && opening.starts_with(b"-----BEGIN ")
            && memchr::memmem::find(&opening, b"PRIVATE KEY").is_some()
    };
    if path.split('/').any(|name| INSTALLED.split(' ').any(|installed| installed == name))
        || path.match_indices('/').map(|(end, _)| end).chain([path.len()]).any(built)
    {
        Some(t!("It is installed or built, and can be made again"))
    } else if found.is_dir() {
        file.join(".git").exists().then_some(t!("It is another repository"))
    } else if found.len() > LARGEST_FILE {
        Some(t!("It is larger than 100 MB"))
    } else {
        secrets::secret_file(path)
            .or_else(|| (found.is_file() && holds_key()).then_some(t!("It holds a private key")))
    }
}

pub fn survey(folder: &Path) -> EngineResult<Tracking> {
    let name = folder.display();
    let refuse =
        |why: String, hint: &str| -> EngineError { Error::new(ErrorCode::BadUsage, why).hint(hint).into() };
    let smaller = t!("Choose the folder of one project.");
    let root = dunce::canonicalize(folder).ok().filter(|root| root.is_dir());
    let root = root.ok_or_else(|| refuse(t!("{name} is not a folder."), smaller))?;
    if git2::Repository::discover(&root).is_ok() {
        return Err(refuse(t!("{name} is already tracked."), t!("Open it as it is.")));
    }
    if std::env::home_dir()
        .and_then(|home| dunce::canonicalize(home).ok())
        .is_some_and(|home| home.starts_with(&root))
    {
        return Err(refuse(t!("{name} holds everything of yours, not one project."), smaller));
    }

    let relative = {
        let root = root.clone();
        move |path: &Path| {
            let names = path.strip_prefix(&root).unwrap_or(path).iter().map(|name| name.to_string_lossy());
            names.collect::<Vec<_>>().join("/")
        }
    };
    let ignored = Arc::new(Mutex::new(Vec::new()));
    let keep = {
        let root = root.clone();
        let relative = relative.clone();
        let ignored = ignored.clone();
        move |entry: &ignore::DirEntry| {
            let path = relative(entry.path());
            let Some(reason) = left_out(&root, &path) else { return true };
            ignored.lock().push(Withheld { path, reason: reason.into(), masked: false, releasable: false });
            false
        }
    };
    let mut walk = ignore::WalkBuilder::new(&root);
    walk.hidden(false)
        .ignore(false)
        .parents(false)
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(keep);
    let mut files = Vec::new();
    let mut bytes = 0;
    for entry in walk.build() {
        let entry = entry.map_err(std::io::Error::other)?;
        let found = entry.path().symlink_metadata()?;
        if found.is_file() || found.is_symlink() {
            files.push(relative(entry.path()));
            bytes += found.len();
        }
        if files.len() > MOST_FILES {
            return Err(refuse(t!("{name} holds more than {MOST_FILES} files."), smaller));
        }
    }
    Ok(Tracking { files, bytes, ignored: std::mem::take(&mut ignored.lock()) })
}

/// `identity` stands in where git has none.
pub fn track(folder: &Path, identity: Option<Identity>) -> EngineResult<()> {
    let survey = survey(folder)?;
    committer(folder, identity.as_ref())?;
    let mut rules =
        "\n# Secrets, and what can be installed or built again\n.env\n.env.local\nnode_modules/\n".to_owned();
    for file in survey.ignored.iter().filter(|file| !file.path.contains('\n')) {
        let special = |letter| matches!(letter, '\\' | '*' | '?' | '[' | ' ');
        rules.push('/');
        rules.extend(
            file.path.chars().flat_map(|letter| special(letter).then_some('\\').into_iter().chain([letter])),
        );
        rules.push('\n');
    }
    let mut ignore = File::options().create(true).append(true).open(folder.join(".gitignore"))?;
    ignore.write_all(if ignore.metadata()?.len() == 0 { rules.trim_start() } else { &rules }.as_bytes())?;
    Git::new(folder, &["init", "--quiet", "--initial-branch=main"]).run()?;
    let checkout = Checkout::discover(folder)?.signed_by(identity);
    checkout.save("Start tracking this folder", &checkout.edits()?)
}
