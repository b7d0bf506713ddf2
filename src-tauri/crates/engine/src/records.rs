//! Small JSON files beside the database, which say how far a job or a workspace has come, and the
//! replacing of a file in one step.

use std::io::ErrorKind;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{EngineError, EngineResult};
pub use crate::platform::atomic::{Kind, replace};

fn read(path: &Path) -> EngineResult<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|cause| EngineError::of_file(path, &cause)),
    }
}

/// For a record that can be worked out again.
pub fn save(path: &Path, record: &impl Serialize) -> EngineResult<()> {
    replace(path, &serde_json::to_vec(record)?, Kind::Private)
        .map_err(|cause| EngineError::of_file(path, &cause))
}

/// What was [saved](save). `None` if there is no such file, or if a power cut left it unreadable.
pub fn load<T: DeserializeOwned>(path: &Path) -> EngineResult<Option<T>> {
    Ok(read(path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

/// For a record that a power cut must not damage.
pub fn keep(path: &Path, record: &impl Serialize) -> EngineResult<()> {
    replace(path, &serde_json::to_vec(record)?, Kind::Durable)
        .map_err(|cause| EngineError::of_file(path, &cause))
}

/// What was [kept](keep). One that is damaged is an error, once: it is set aside under another name.
pub fn kept<T: DeserializeOwned>(path: &Path) -> EngineResult<Option<T>> {
    let record = read(path)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
    record.or_else(|_| {
        let aside = path.with_extension("damaged");
        std::fs::rename(path, &aside).map_err(|cause| EngineError::of_file(path, &cause))?;
        Err(EngineError::damaged(&aside.display()))
    })
}

/// A short, stable name for a value that is too long or too private to be a name itself.
pub fn digest(value: &impl Serialize) -> EngineResult<String> {
    Ok(git2::Oid::hash_object(git2::ObjectType::Blob, &serde_json::to_vec(value)?)?.to_string())
}
