//! The subscriptions of OpenCode's sign-in file, where that holds more. All turns share one copy, in which OpenCode renews them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nodgate_protocol::{Context, Home, Result};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::account::json;
use crate::records::{self, Kind};

pub(super) fn is_subscription(entry: &Value) -> bool {
    entry["type"] == "oauth" || entry["type"] == "wellknown"
}

pub(super) fn entries(file: &Path) -> Map<String, Value> {
    json(Some(file)).as_object().cloned().unwrap_or_default()
}

/// Without a `chosen` provider, OpenCode may use any.
pub(super) fn is_chosen(chosen: Option<&str>, provider: &str) -> bool {
    chosen.is_none_or(|chosen| chosen == provider)
}

pub(super) struct Extract {
    original: PathBuf,
    pub copy: PathBuf,
    /// `None` takes every provider's.
    provider: Option<String>,
}

impl Extract {
    pub fn of(original: PathBuf, provider: Option<String>) -> Option<Self> {
        let name = records::digest(&(&original, &provider)).ok()?;
        Some(Self { copy: Home::from_env().ok()?.private().join("sign-ins").join(name), original, provider })
    }

    /// Brings each file the tokens that were renewed in the other. A refresh token works once, so both need the latest.
    pub fn exchange(&self) -> Result<()> {
        static EXCHANGING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = EXCHANGING.lock();
        self.give_back().and_then(|()| self.refill()).context("lend a sign-in")
    }

    fn takes(&self, name: &str, entry: &Value) -> bool {
        is_subscription(entry) && is_chosen(self.provider.as_deref(), name)
    }

    fn give_back(&self) -> io::Result<()> {
        let before = entries(&self.original);
        let mut theirs = before.clone();
        for (name, ours) in entries(&self.copy) {
            let Some(entry) = theirs.get_mut(&name).filter(|entry| self.takes(&name, entry)) else {
                continue;
            };
            if ours["accountId"] == entry["accountId"] && ours["expires"].as_f64() > entry["expires"].as_f64()
            {
                for token in ["refresh", "access", "expires"] {
                    entry[token] = ours[token].clone();
                }
            }
        }
        if theirs == before {
            return Ok(());
        }
        records::replace(&self.original, &serde_json::to_vec_pretty(&theirs)?, Kind::Durable)
    }

    fn refill(&self) -> io::Result<()> {
        let mut wanted = entries(&self.original);
        wanted.retain(|name, entry| self.takes(name, entry));
        let content = serde_json::to_vec(&wanted)?;
        match self.copy.is_file() {
            false => records::replace(&self.copy, &content, Kind::Private),
            true if entries(&self.copy) == wanted => Ok(()),
            // In place, since running turns have this very file mounted.
            true => std::fs::File::create(&self.copy)?.write_all(&content),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;

    fn token(refresh: &str, expires: u32) -> Value {
        json!({"type": "oauth", "refresh": refresh, "access": refresh, "expires": expires})
    }

    #[test]
    fn the_later_token_reaches_both_files_and_nothing_else_does() {
        let folder = tempfile::tempdir().unwrap();
        let (original, copy) = (folder.path().join("auth.json"), folder.path().join("ours/copy"));
        let extract = Extract { original: original.clone(), copy: copy.clone(), provider: None };
        let key = json!({"type": "api", "key": "made-up-key"});
        let after = |file: &PathBuf, content: Value| {
            fs::write(file, content.to_string()).unwrap();
            extract.exchange().unwrap();
            [&original, &copy].map(|file| json(Some(file)))
        };
        let both = |token: Value| [json!({"a": token, "b": key}), json!({"a": token})];

        assert_eq!(after(&original, json!({"a": token("first", 1), "b": key})), both(token("first", 1)));
        let in_turn = json!({"a": token("second", 2), "b": token("planted", 9), "c": token("planted", 9)});
        assert_eq!(after(&copy, in_turn), both(token("second", 2)));
        assert_eq!(after(&original, json!({"a": token("third", 3), "b": key})), both(token("third", 3)));
        assert_eq!(after(&copy, json!("damaged")), both(token("third", 3)));
        assert_eq!(after(&original, json!({"b": key})), [json!({"b": key}), json!({})]);
    }
}
