//! The hosts that a worker reaches, and which of them get its keys.
//!
//! A subscription's token is no key. It belongs to the vendor's program, and passes the door inside TLS, unread.

use std::collections::{BTreeMap, BTreeSet};

use nodgate_core::config::WorkerConfig;
use nodgate_core::hosts;
use nodgate_protocol::{AllowedHost, Ecosystem, HostSource, WorkerKind};

use super::account::Account;
use super::products::{self, GEMINI, OPENCODE};
use super::subscriptions::CLAUDES_VARIABLE;
use crate::process::door::Key;
use crate::process::sandbox::{DoorTerms, Host, registries};

/// Providers by the names that workers and agents know them by.
const PROVIDERS: [(&str, &str); 14] = [
    ("anthropic", "https://api.anthropic.com"),
    ("cerebras", "https://api.cerebras.ai"),
    ("deepseek", "https://api.deepseek.com"),
    ("gemini", "https://generativelanguage.googleapis.com"),
    ("github-copilot", "https://api.githubcopilot.com"),
    ("google", "https://generativelanguage.googleapis.com"),
    ("groq", "https://api.groq.com"),
    ("lmstudio", "http://localhost:1234"),
    ("mistral", "https://api.mistral.ai"),
    ("ollama", "http://localhost:11434"),
    ("openai", "https://api.openai.com"),
    ("opencode", "https://opencode.ai"),
    ("openrouter", "https://openrouter.ai"),
    ("xai", "https://api.x.ai"),
];
/// How the variables begin that hold the key of an agent's own provider.
const PROVIDER_VARIABLES: [&str; 7] =
    ["ANTHROPIC_", "AWS_BEARER_", "CODEX_", "GEMINI_", "GOOGLE_API_", "OPENAI_", "PROVIDER_"];
/// These are no keys that a request carries as they are: a subscription's token, and a part of a signature.
const PASSED_AS_THEY_ARE: [&str; 2] = [CLAUDES_VARIABLE, "AWS_SESSION_TOKEN"];
const SIGNING_KEY: &str = "AWS_SECRET_ACCESS_KEY";
const SUBSCRIPTION_PREFIX: &str = "sk-ant-oat";

pub(super) struct Destinations {
    /// The addresses that its requests to a model go to.
    provider: Vec<String>,
    /// What else its program needs in order to work.
    vendor: Vec<String>,
    /// What the person has named for it.
    named: Vec<String>,
    /// Where it has keys for several providers, the addresses of each.
    by_key: BTreeMap<String, Vec<String>>,
}

fn provider_named(name: &str) -> Option<String> {
    PROVIDERS
        .iter()
        .find(|(known, _)| name.eq_ignore_ascii_case(known))
        .map(|(_, address)| address.to_string())
}

fn strings<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(str::to_owned).into()
}

impl Destinations {
    pub fn of(host: &Host, worker: &WorkerConfig, account: &Account) -> Self {
        let addresses = |is_wanted: fn(&str) -> bool| {
            let named = account.env.iter().filter(|(name, _)| is_wanted(&name.to_ascii_uppercase()));
            Vec::from_iter(
                named.map(|(_, value)| value.clone()).filter(|value| hosts::of_url(value).is_some()),
            )
        };
        let mut provider = addresses(|name| name.ends_with("BASE_URL"));
        provider.extend(account.addresses.clone());
        let subscribes = !account.lent.is_empty() || account.env.contains_key(CLAUDES_VARIABLE);
        let name = account.provider.as_deref();
        let (usual, vendor) = match (worker.kind, products::of(worker)) {
            (WorkerKind::Api, _) => (vec![worker.api_url().to_owned()], Vec::new()),
            (WorkerKind::Claude, _) => claude(account, subscribes),
            (WorkerKind::Codex, _) if account.renews && name.is_none() => {
                (strings(["https://chatgpt.com"]), Vec::new())
            }
            // It lists its models at the second, with its key.
            (WorkerKind::Codex, _) if name.is_none() => {
                (strings(["https://api.openai.com", "https://chatgpt.com"]), Vec::new())
            }
            (WorkerKind::Codex, _) => (Vec::from_iter(name.and_then(provider_named)), Vec::new()),
            // It trades its key for a session's token at the first.
            (WorkerKind::Cursor, _) => (strings(["https://api2.cursor.sh"]), strings(["*.cursor.sh"])),
            (_, Some(&GEMINI)) if subscribes => {
                (Vec::new(), strings(["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"]))
            }
            (_, Some(&GEMINI)) => (Vec::from_iter(provider_named("gemini")), Vec::new()),
            (_, Some(&OPENCODE)) => opencode(host, account, name.unwrap_or("opencode")),
            _ => {
                let by_key = worker.key_as.as_ref().and_then(|name| name.strip_suffix("_API_KEY"));
                (
                    Vec::from_iter(
                        worker.provider.as_deref().into_iter().chain(by_key).find_map(provider_named),
                    ),
                    Vec::new(),
                )
            }
        };
        if provider.is_empty() || worker.kind == WorkerKind::Api {
            provider = usual;
        }
        let named = [addresses(|name| !name.ends_with("PROXY")), worker.allow_hosts.clone()].concat();
        let of_key = |(name, key): (&String, &String)| (key.clone(), opencode(host, account, name).0);
        Self { provider, vendor, named, by_key: account.keys_by_provider.iter().map(of_key).collect() }
    }

    pub fn hosts(&self) -> BTreeSet<String> {
        patterns(
            self.provider.iter().chain(&self.vendor).chain(&self.named).chain(self.by_key.values().flatten()),
        )
        .collect()
    }

    /// Puts stand-ins in place of the account's keys. `more` are the hosts that its role adds.
    pub fn door(&self, worker: &WorkerConfig, account: &mut Account, more: Vec<AllowedHost>) -> DoorTerms {
        let mut keys: Vec<Key> = Vec::new();
        for (name, value) in keys_of(worker, account) {
            if keys.iter().any(|key| key.is(&value)) {
                continue;
            }
            let is_mentioned = worker.command.iter().chain(&account.settings).chain(account.env.values());
            let is_providers = name.is_empty()
                || PROVIDER_VARIABLES.iter().any(|start| name.starts_with(start))
                || name == super::account::key_variable(worker)
                || is_mentioned.into_iter().any(|setting| setting.contains(&name));
            // Nothing says which of an unknown program's hosts is its provider.
            let is_unknown = products::of(worker).is_none() && worker.kind != WorkerKind::Api;
            let signs = name == SIGNING_KEY;
            let addresses = match self.by_key.get(&value) {
                Some(own) => own.clone(),
                None if signs || is_unknown || self.provider.is_empty() => {
                    [&self.provider[..], &self.named].concat()
                }
                None if is_providers => self.provider.clone(),
                None => self.named.iter().filter(|named| !self.provider.contains(named)).cloned().collect(),
            };
            let mut key = key_for(&value, &addresses);
            key.signs = signs;
            key.is_for_model = is_providers || is_unknown || signs;
            key.is_in_any_header = name.starts_with("PROVIDER_HEADER_");
            for held in account.env.values_mut().chain(&mut account.key) {
                *held = held.replace(&value, &key.stand_in);
            }
            account.secrets.push(value);
            keys.push(key);
        }
        let own = self.hosts().into_iter().map(|host| AllowedHost::new(host, HostSource::Person));
        DoorTerms { hosts: own.chain(more).collect(), keys, publishes: false }
    }
}

fn patterns<'a>(addresses: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = String> {
    addresses.into_iter().filter_map(|address| hosts::pattern(address))
}

/// A host that is named with a port of its own, and no scheme, may speak either.
fn may_be_plain(address: &str) -> bool {
    match address.split_once("://") {
        Some((scheme, _)) => scheme == "http",
        None => address.contains(':') && !address.ends_with(":443"),
    }
}

pub(super) fn names_a_key(variable: &str) -> bool {
    ["API_KEY", "APIKEY", "TOKEN"].iter().any(|end| variable.to_ascii_uppercase().ends_with(end))
}

/// A stand-in for `value`, which the door replaces at these addresses.
pub(super) fn key_for(value: &str, addresses: &[String]) -> Key {
    let mut key = Key::new(value);
    key.hosts = patterns(addresses).collect();
    key.plain_hosts = patterns(addresses.iter().filter(|address| may_be_plain(address))).collect();
    key
}

/// The keys that the door can add, each after the name of its variable if it has one to itself.
fn keys_of(worker: &WorkerConfig, account: &Account) -> Vec<(String, String)> {
    let is_key = |name: &str| {
        let mut settings = worker.command.iter().chain(&account.settings);
        let is_codexs = worker.kind == WorkerKind::Codex
            && settings.any(|setting| {
                ['"', '\''].iter().any(|quote| setting.contains(&format!("{quote}{name}{quote}")))
            });
        names_a_key(name) || name == SIGNING_KEY || is_codexs
    };
    let unnamed = account.key.iter().chain(&account.secrets).map(|key| (String::new(), key.clone()));
    let in_variables = account.env.iter().filter(|(name, _)| is_key(name));
    let mut keys =
        Vec::from_iter(unnamed.chain(in_variables.map(|(name, value)| (name.clone(), value.clone()))));
    let passed = Vec::from_iter(PASSED_AS_THEY_ARE.iter().filter_map(|name| account.env.get(*name)));
    keys.retain(|(_, key)| {
        key.len() >= Key::SHORTEST && !key.starts_with(SUBSCRIPTION_PREFIX) && !passed.contains(&key)
    });
    keys
}

/// Its usual provider, and what else it needs.
fn claude(account: &Account, subscribes: bool) -> (Vec<String>, Vec<String>) {
    let variable = |name: &str, usual: &str| account.env.get(name).map_or(usual, String::as_str).to_owned();
    let uses = |cloud| matches!(&*variable(&format!("CLAUDE_CODE_USE_{cloud}"), ""), "1" | "true");
    if uses("BEDROCK") {
        let service = |name| format!("https://{name}.{}.amazonaws.com", variable("AWS_REGION", "us-east-1"));
        (["bedrock-runtime", "bedrock"].map(service).into(), vec![service("sts")])
    } else if uses("VERTEX") {
        let region = (variable("CLOUD_ML_REGION", "us-east5") + "-").replace("global-", "");
        (vec![format!("https://{region}aiplatform.googleapis.com")], strings(["oauth2.googleapis.com"]))
    } else if uses("FOUNDRY") {
        (
            vec![format!("https://{}.services.ai.azure.com", variable("ANTHROPIC_FOUNDRY_RESOURCE", ""))],
            Vec::new(),
        )
    } else {
        let for_sign_in = strings(["api.anthropic.com", "claude.ai", "platform.claude.com"]);
        (Vec::from_iter(provider_named("anthropic")), if subscribes { for_sign_in } else { Vec::new() })
    }
}

/// OpenCode keeps a list of providers, which it fetches, and installs parts of itself with npm.
fn opencode(host: &Host, account: &Account, provider: &str) -> (Vec<String>, Vec<String>) {
    let listed = || {
        let caches = host.path_in("XDG_CACHE_HOME").or_else(|| host.in_home(".cache"))?;
        let list = super::account::json(Some(&caches.join("opencode/models.json")));
        Some(list[provider]["api"].as_str()?.to_owned())
    };
    let packages = registries::hosts_of(&[Ecosystem::Node].into()).into_iter().map(|allowed| allowed.host);
    let mut vendor = Vec::from_iter(packages.chain(["models.dev".into(), "models.opencode.ai".into()]));
    if provider == "openai" && !account.lent.is_empty() {
        vendor.extend(strings(["chatgpt.com", "auth.openai.com"]));
    }
    (Vec::from_iter(provider_named(provider).or_else(listed)), vendor)
}
