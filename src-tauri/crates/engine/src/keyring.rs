//! The system's keyring, in which keys and tokens rest.

use keyring::Entry;
use nodgate_protocol::{Error, ErrorCode, Result, Secret, t, text};

const SERVICE: &str = "nodgate";
/// Windows's credential store holds 2560 bytes of UTF-16.
pub const LONGEST_KEY: usize = if cfg!(windows) { 1280 } else { 2000 };

pub fn checked(key: &Secret) -> Result<&str> {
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

pub fn read(label: &str) -> Result<Option<String>> {
    match Entry::new(SERVICE, label).and_then(|entry| entry.get_password()) {
        Err(keyring::Error::NoEntry) => Ok(None),
        found => found.map(Some).map_err(unavailable),
    }
}

pub fn store(label: &str, key: &str) -> Result<()> {
    Entry::new(SERVICE, label).and_then(|entry| entry.set_password(key)).map_err(unavailable)
}

pub fn forget(label: &str) -> Result<()> {
    match Entry::new(SERVICE, label).and_then(|entry| entry.delete_credential()) {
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
