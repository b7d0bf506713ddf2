//! API keys. They rest in the system's keyring, or come from a variable that the person named, and are
//! never written to a file.

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Error, ErrorCode, Result, WorkerKind, t};

use crate::keyring;
use crate::process::sandbox::Host;

/// It names who the key is for, so a worker that is pointed elsewhere does not take its key along.
pub(crate) fn label(worker: &WorkerConfig) -> String {
    let id = worker.made_from.as_ref().unwrap_or(&worker.id);
    match worker.kind {
        WorkerKind::Api => format!("{id} for {}", worker.api_host()),
        kind => format!("{id} for {kind:?}"),
    }
}

/// `None` for a worker that is not meant to have one.
pub(crate) fn find(host: &Host, worker: &WorkerConfig) -> Result<Option<String>> {
    let missing = |message: String, hint: &str| Error::new(ErrorCode::NoAgent, message).hint(hint);
    if let Some(name) = &worker.key_env {
        let key = host
            .vars
            .get(&crate::platform::variable_name(name))
            .map(|key| key.trim().to_owned())
            .filter(|key| !key.is_empty());
        let hint =
            t!("Give it a key under Settings, or set the variable and restart Nodgate's background service.");
        return key.map(Some).ok_or_else(|| {
            missing(
                t!(
                    "{name} has no key, since the variable that its key_env names is not set.",
                    name = worker.describe().name
                ),
                hint,
            )
        });
    }
    if !worker.keyring {
        return Ok(None);
    }
    keyring::read(&label(worker))?.map(Some).ok_or_else(|| {
        missing(
            t!("{name} has no key in your keyring.", name = worker.describe().name),
            t!("Give it one under Settings."),
        )
    })
}

pub(crate) fn store(worker: &WorkerConfig, key: &str) -> Result<()> {
    keyring::store(&label(worker), key)
}

pub(crate) fn forget(worker: &WorkerConfig) -> Result<()> {
    keyring::forget(&label(worker))
}

/// Linux's keyring needs a desktop session, which the product's tests set up.
#[cfg(test)]
#[cfg(windows)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_key_rests_in_the_credential_store_until_it_is_forgotten() {
        let id = format!("test-{}", std::process::id());
        let worker = WorkerConfig { keyring: true, ..WorkerConfig::new(&id, WorkerKind::Claude) };
        let host = Host::current();
        let key = "k".repeat(keyring::LONGEST_KEY);
        store(&worker, &key).unwrap();
        let found = find(&host, &worker);
        forget(&worker).unwrap();
        assert_eq!(found.unwrap(), Some(key));
        assert_eq!(find(&host, &worker).unwrap_err().code, ErrorCode::NoAgent);
    }
}
