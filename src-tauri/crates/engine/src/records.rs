//! Small JSON files beside the database, which say how far a job or a workspace has come, and the
//! replacing of a file in one step.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::fault::{Fallible, Fault};
use crate::platform;

fn read(path: &Path) -> Fallible<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|cause| Fault::of_file(path, &cause)),
    }
}

/// For a record that can be worked out again.
pub fn save(path: &Path, record: &impl Serialize) -> Fallible<()> {
    replace(path, &serde_json::to_vec(record)?, Kind::Private).map_err(|cause| Fault::of_file(path, &cause))
}

/// What was [saved](save). `None` if there is no such file, or if a power cut left it unreadable.
pub fn load<T: DeserializeOwned>(path: &Path) -> Fallible<Option<T>> {
    Ok(read(path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

/// For a record that a power cut must not damage.
pub fn keep(path: &Path, record: &impl Serialize) -> Fallible<()> {
    replace(path, &serde_json::to_vec(record)?, Kind::Durable).map_err(|cause| Fault::of_file(path, &cause))
}

/// What was [kept](keep). One that is damaged is an error, once: it is set aside under another name.
pub fn kept<T: DeserializeOwned>(path: &Path) -> Fallible<Option<T>> {
    let record = read(path)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
    record.or_else(|_| {
        let aside = path.with_extension("damaged");
        std::fs::rename(path, &aside).map_err(|cause| Fault::of_file(path, &cause))?;
        Err(Fault::damaged(&aside.display()))
    })
}

#[derive(PartialEq)]
pub enum Kind {
    /// With the permissions of any other new file.
    Ordinary,
    /// For its owner alone.
    Private,
    /// Private, and on the disk before it takes the place of the old one.
    Durable,
}

/// Replaces any file in one step. One that was there keeps its permissions.
pub fn replace(path: &Path, content: &[u8], kind: Kind) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    if let Some(mode) = platform::creation_mode().filter(|_| kind == Kind::Ordinary) {
        builder.permissions(mode);
    }
    let mut draft = builder.prefix(".nodgate-").tempfile_in(folder)?;
    draft.write_all(content)?;
    if let Some(earlier) = path.symlink_metadata().ok().filter(|earlier| earlier.is_file()) {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    if kind == Kind::Durable {
        draft.as_file().sync_all()?;
    }
    platform::replace(draft, path)
}

/// A short, stable name for a value that is too long or too private to be a name itself.
pub fn digest(value: &impl Serialize) -> Fallible<String> {
    Ok(git2::Oid::hash_object(git2::ObjectType::Blob, &serde_json::to_vec(value)?)?.to_string())
}
