//! API keys. They rest in the system's keyring, or come from a variable that the person named, and are
//! never written to a file.

use keyring::Entry;
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Error, ErrorCode, Result, Secret, WorkerKind, t, text};

use crate::process::sandbox::Host;

const SERVICE: &str = "nodgate";
/// Windows's credential store holds 2560 bytes of UTF-16.
const LONGEST_KEY: usize = if cfg!(windows) { 1280 } else { 2000 };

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
    match Entry::new(SERVICE, &label(worker)).and_then(|entry| entry.get_password()) {
        Err(keyring::Error::NoEntry) => Err(missing(
            t!("{name} has no key in your keyring.", name = worker.describe().name),
            t!("Give it one under Settings."),
        )),
        found => found.map(Some).map_err(unavailable),
    }
}

pub(crate) fn checked(key: &Secret) -> Result<&str> {
    let key = key.expose();
    if key.is_empty() || key.len() > LONGEST_KEY || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        let message = text!(
            "A key is one word of at most {longest} plain characters, and this is not.",
            longest = LONGEST_KEY
        );
        return Err(Error::new(ErrorCode::BadUsage, message)
            .hint(text!("Copy the key again, and nothing around it.")));
    }
    Ok(key)
}

pub(crate) fn store(worker: &WorkerConfig, key: &str) -> Result<()> {
    Entry::new(SERVICE, &label(worker)).and_then(|entry| entry.set_password(key)).map_err(unavailable)
}

pub(crate) fn forget(worker: &WorkerConfig) -> Result<()> {
    match Entry::new(SERVICE, &label(worker)).and_then(|entry| entry.delete_credential()) {
        Err(keyring::Error::NoEntry) => Ok(()),
        deleted => deleted.map_err(unavailable),
    }
}

fn unavailable(cause: keyring::Error) -> Error {
    let headless = t!(
        "Without a desktop, name an environment variable as the worker's key_env. Nodgate never keeps a key in a file."
    );
    let (message, mend) = match cause {
        keyring::Error::NoDefaultStore => (
            t!("There is no keyring in this session.").to_owned(),
            t!("Install GNOME Keyring or KWallet, then log out and in again."),
        ),
        cause => (t!("Your keyring is locked, or did not open ({cause})."), t!("Unlock it, and try again.")),
    };
    Error::new(ErrorCode::KeyringUnavailable, message).hint(format!("{mend} {headless}"))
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
        let key = "k".repeat(LONGEST_KEY);
        store(&worker, &key).unwrap();
        let found = find(&host, &worker);
        forget(&worker).unwrap();
        assert_eq!(found.unwrap(), Some(key));
        assert_eq!(find(&host, &worker).unwrap_err().code, ErrorCode::NoAgent);
    }
}
