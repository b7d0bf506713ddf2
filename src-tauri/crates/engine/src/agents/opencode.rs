//! OpenCode's account. It keeps every provider's key and subscription in one file, and a turn gets only its own.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Context, Home, Result, t};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::account::{Account, host_of, json, keyed_or_signed_in, lend};
use crate::process::report::text;
use crate::process::sandbox::Host;
use crate::records::{self, Kind};

pub(super) fn account(host: &Host, worker: &WorkerConfig) -> Account {
    const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
    let folder = |variable, usual| {
        host.path_in(variable).or_else(|| host.in_home(usual)).map(|folder| folder.join("opencode"))
    };
    let auth = folder("XDG_DATA_HOME", ".local/share").map(|folder| folder.join("auth.json"));
    let mut account = keyed_or_signed_in(
        worker,
        lend(auth, ".local/share/opencode/auth.json"),
        t!("OpenCode's own sign-in"),
    );

    let theirs = match worker.env.get(SETTINGS) {
        Some(text) => serde_json::from_str(text).unwrap_or_default(),
        None => {
            json(folder("XDG_CONFIG_HOME", ".config").map(|folder| folder.join("opencode.json")).as_deref())
        }
    };
    // A title would cost a request of its own.
    let mut settings = json!({"share": "disabled", "snapshot": false, "agent": {"title": {"disable": true}}});
    for name in ["model", "provider", "enabled_providers"].into_iter().filter(|&name| !theirs[name].is_null())
    {
        settings[name] = theirs[name].clone();
    }
    let providers = theirs["provider"].as_object().into_iter().flatten();
    let keys = providers.filter_map(|(_, provider)| provider["options"]["apiKey"].as_str());
    // In braces, it only says where the key is.
    account.secrets = keys.filter(|key| key.len() >= 8 && !key.starts_with('{')).map(str::to_owned).collect();

    let model = if worker.model.is_empty() { text(&theirs["model"]) } else { &worker.model };
    let provider = model.split_once('/').map(|(provider, _)| provider);
    let address = provider.and_then(|name| theirs["provider"][name]["options"]["baseURL"].as_str());
    account.endpoint = address.and_then(host_of);
    account.addresses.extend(address.map(str::to_owned));
    account.provider = provider.map(str::to_owned);
    divide_sign_in(&mut account, &mut settings);
    account.env.insert(SETTINGS.into(), settings.to_string());
    // It also works with keys in its settings, and with providers that need none.
    if std::mem::take(&mut account.signs_in) {
        account.billing = match provider {
            Some(name) => t!("Uses the provider \"{name}\" as OpenCode is set up for it, and is billed by it."),
            None => t!("OpenCode chooses the provider, which may be its own service. Name a model to decide who pays.").into(),
        };
    }
    account
}

fn is_subscription(entry: &Value) -> bool {
    entry["type"] == "oauth" || entry["type"] == "wellknown"
}

fn entries(file: &std::path::Path) -> Map<String, Value> {
    json(Some(file)).as_object().cloned().unwrap_or_default()
}

/// Keys go into variables, where the door puts stand-ins for them. Only subscriptions are lent as a file.
fn divide_sign_in(account: &mut Account, settings: &mut Value) {
    let Some(mut lent) = account.lent.pop() else { return };
    let saved = entries(&lent.source);
    let count = saved.len();
    let usable =
        saved.into_iter().filter(|(name, _)| account.provider.as_ref().is_none_or(|own| own == name));
    let (subscriptions, keyed): (Map<_, _>, Map<_, _>) =
        usable.partition(|(_, entry)| is_subscription(entry));
    let keys =
        keyed.iter().filter_map(|(name, entry)| Some((name.clone(), entry["key"].as_str()?.to_owned())));
    let keys = BTreeMap::from_iter(keys);
    account.secrets.extend(keys.values().cloned());
    if subscriptions.is_empty() && !keys.is_empty() {
        account.env.insert("OPENCODE_AUTH_CONTENT".into(), Value::Object(keyed).to_string());
    } else {
        // With that variable set it would not read the file.
        keys.iter().for_each(|(name, key)| settings["provider"][name]["options"]["apiKey"] = json!(key));
    }
    if account.provider.is_none() {
        account.keys_by_provider = keys;
    }
    if subscriptions.is_empty() {
        return;
    }
    if subscriptions.len() < count {
        let Some(extract) = Extract::of(lent.source, account.provider.clone()) else { return };
        lent.source = extract.copy.clone();
        account.extract = Some(extract);
    }
    account.lent.push(lent);
}

/// The subscriptions of a sign-in file that holds more. All turns share one copy, in which OpenCode renews them.
pub(super) struct Extract {
    original: PathBuf,
    copy: PathBuf,
    /// `None` takes every provider's.
    provider: Option<String>,
}

impl Extract {
    fn of(original: PathBuf, provider: Option<String>) -> Option<Self> {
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
        is_subscription(entry) && self.provider.as_ref().is_none_or(|own| own == name)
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
