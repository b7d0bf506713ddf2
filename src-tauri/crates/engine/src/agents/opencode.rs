//! OpenCode's account. It keeps every provider's key and subscription in one file, and a turn gets only its own.

use std::collections::BTreeMap;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::t;
use serde_json::{Map, Value, json};

use super::account::{Account, host_of, json, keyed_or_signed_in, lend};
use super::opencode_extract::{Extract, entries, is_chosen, is_subscription};
use crate::process::report::text;
use crate::process::sandbox::Host;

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

/// Keys go into variables, where the door puts stand-ins for them. Only subscriptions are lent as a file.
fn divide_sign_in(account: &mut Account, settings: &mut Value) {
    let Some(mut lent) = account.lent.pop() else { return };
    let saved = entries(&lent.source);
    let count = saved.len();
    let usable = saved.into_iter().filter(|(name, _)| is_chosen(account.provider.as_deref(), name));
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
