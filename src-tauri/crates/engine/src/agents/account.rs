//! How a worker reaches its provider: its sign-in, its keys and its choice of endpoint and model.
//!
//! The sheet's sentence and the job are made from the same value, so they cannot disagree. Keys come from
//! the keyring or from settings, and from the daemon's environment only by name. Of the agent's settings
//! only the names listed here are read, so its hooks, MCP servers and plugins stay behind.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Result, WorkerKind, t};
use serde_json::Value;
use toml_edit::{DocumentMut, InlineTable};
use url::{Position, Url};

use super::opencode_extract::Extract;
use super::products::{self, GEMINI, OPENCODE};
use super::{keys, opencode};
use crate::process::report::text;
use crate::process::sandbox::{self, Host, Lent};
use crate::process::secrets_in_env;

const CLAUDE_VARIABLES: &[&str] =
    &["ANTHROPIC_", "AWS_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_", "CLOUD_ML_"];
const CODEX_SETTINGS: &[&str] = &[
    "chatgpt_base_url",
    "forced_login_method",
    "model_provider",
    "model_reasoning_effort",
    "openai_base_url",
];

/// Not `Debug`, since it can hold a key.
#[derive(Default)]
pub(super) struct Account {
    pub env: BTreeMap<String, String>,
    pub lent: Vec<Lent>,
    pub model: Option<String>,
    /// Codex's settings, as `name=value`. They go on the command line, so they hold no key.
    pub settings: Vec<String>,
    /// It relies on the agent's own sign-in, which the agent can be asked about.
    pub signs_in: bool,
    /// It has tokens that expire, which are renewed outside its turns.
    pub renews: bool,
    /// Where Claude Code keeps its settings, and its lock on renewing.
    pub folder: Option<PathBuf>,
    /// The host that requests go to, where it is not the provider's usual one.
    pub endpoint: Option<String>,
    /// The addresses that the agent's own settings send its requests to.
    pub addresses: Vec<String>,
    /// As the agent's own settings name it, where that is not its vendor.
    pub provider: Option<String>,
    pub billing: String,
    /// The worker's own key, once it has been fetched.
    pub key: Option<String>,
    /// Keys inside a variable that is not named like one.
    pub secrets: Vec<String>,
    /// Those among which the agent chooses, since no model is named.
    pub keys_by_provider: BTreeMap<String, String>,
    /// What is lent in place of a sign-in file that holds more than the agent needs.
    pub extract: Option<Extract>,
}

impl Account {
    /// With a stand-in for the worker's key, so the keyring stays shut.
    pub fn of(host: &Host, worker: &WorkerConfig) -> Self {
        Self::with_key(host, worker, worker.has_key().then_some("-"))
    }

    pub fn unlocked(host: &Host, worker: &WorkerConfig) -> Result<Self> {
        let key = keys::find(host, worker)?;
        let mut account = Self::with_key(host, worker, key.as_deref());
        account.extract.iter().try_for_each(Extract::exchange)?;
        // Local servers take any word as a key, and blanking that word would garble the output.
        account.secrets.extend(key.clone().filter(|key| key.len() >= 8));
        Ok(Self { key, ..account })
    }

    fn with_key(host: &Host, worker: &WorkerConfig, key: Option<&str>) -> Self {
        let mut worker = worker.clone();
        // The built-in agent gets its key on standard input, out of reach of the checks that it runs.
        if let Some(key) = key.filter(|_| worker.kind != WorkerKind::Api) {
            worker.env.insert(key_variable(&worker), key.to_owned());
        }
        let worker = &worker;
        let mut account = match (worker.kind, products::of(worker)) {
            (WorkerKind::Claude, _) => claude(host, worker),
            (WorkerKind::Codex, _) => codex(host, worker),
            (WorkerKind::Cursor, _) => cursor(host, worker),
            (_, Some(&OPENCODE)) => opencode::account(host, worker),
            (_, Some(&GEMINI)) => gemini(host, worker),
            _ => plain(worker),
        };
        account.model = worker.describe().model.or(account.model);
        if let Some(host) = &account.endpoint {
            account.billing = t!("{billing} Requests go to {host}.", billing = account.billing);
        }
        account
    }
}

pub(super) fn key_variable(worker: &WorkerConfig) -> String {
    worker.key_as.clone().unwrap_or_else(|| match (products::of(worker), worker.model.split_once('/')) {
        (Some(&OPENCODE), Some((provider, _))) => {
            format!("{}_API_KEY", provider.to_uppercase().replace('-', "_"))
        }
        (product, _) => product.map_or("API_KEY", |product| product.key_as).to_owned(),
    })
}

pub(super) fn sign_in_hint(worker: &WorkerConfig) -> String {
    match products::of(worker) {
        _ if worker.has_key() || worker.kind == WorkerKind::Api => {
            t!("Give it a working key under Settings.").into()
        }
        Some(product) if !product.sign_in.is_empty() => {
            t!("Sign in under Settings, or give it a key there.").into()
        }
        _ => t!("Give it a key under Settings, or sign in inside {name}.", name = worker.describe().name),
    }
}

/// The agent's own folder, which a variable can move. The variable is not passed on: the job has its own.
fn own_folder(
    host: &Host,
    env: &mut BTreeMap<String, String>,
    variable: &str,
    usual: &str,
) -> Option<PathBuf> {
    env.remove(variable).map(PathBuf::from).or_else(|| host.path_in(variable)).or_else(|| host.in_home(usual))
}

pub(super) fn json(file: Option<&Path>) -> Value {
    file.and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).unwrap_or_default()
}

pub(super) fn lend(source: Option<PathBuf>, at: &str) -> Vec<Lent> {
    let source = source.and_then(|source| dunce::canonicalize(source).ok());
    Vec::from_iter(source.map(|source| Lent { source, at: at.into() }))
}

/// Without any password or path. What is no address, such as a variable's name, is named by how it starts.
pub(super) fn host_of(address: &str) -> Option<String> {
    match Url::parse(address).ok().filter(Url::has_host) {
        Some(url) => Some(url[Position::BeforeHost..Position::AfterPort].to_owned()),
        None => address.split(['/', '?']).next()?.rsplit('@').next().map(str::to_owned),
    }
}

fn not_signed_in() -> &'static str {
    t!("No sign-in was found.")
}

fn by_key(source: &str) -> String {
    t!("Uses an API key from {source}. The key's owner pays for each use.")
}

fn by_own_key(worker: &WorkerConfig) -> String {
    by_key(&match &worker.key_env {
        Some(name) => t!("the variable {name}"),
        None if worker.keyring => t!("your keyring").into(),
        None => t!("your Nodgate settings").into(),
    })
}

fn claude(host: &Host, worker: &WorkerConfig) -> Account {
    const KEYS: [&str; 2] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
    const TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
    let mut env = worker.env.clone();
    let folder = own_folder(host, &mut env, "CLAUDE_CONFIG_DIR", ".claude");
    let file = |name| folder.as_ref().map(|folder| folder.join(name));
    let settings = json(file("settings.json").as_deref());
    let has = |env: &BTreeMap<String, String>, names: &[&str]| {
        names.iter().any(|&name| env.get(name).is_some_and(|value| !value.is_empty()))
    };

    // A worker that names its own key or endpoint takes none from elsewhere, so no key goes to a stranger.
    let own = has(&env, &KEYS) || has(&env, &[TOKEN, "ANTHROPIC_BASE_URL"]);
    for (name, value) in settings["env"].as_object().filter(|_| !own).into_iter().flatten() {
        if CLAUDE_VARIABLES.iter().any(|prefix| name.starts_with(prefix)) {
            env.entry(name.clone())
                .or_insert_with(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
    }

    let clouds =
        [("BEDROCK", "Amazon Bedrock"), ("VERTEX", "Google Vertex AI"), ("FOUNDRY", "Microsoft Foundry")];
    let cloud = clouds.iter().find(|(name, _)| {
        env.get(&format!("CLAUDE_CODE_USE_{name}")).is_some_and(|value| value == "1" || value == "true")
    });
    let subscription = t!("Signed in with your Claude subscription. Work counts against its limits.");
    let mut lent = Vec::new();
    let signs_in = cloud.is_none() && !has(&env, &KEYS) && !has(&env, &[TOKEN]);
    let billing = if let Some((_, cloud)) = cloud {
        t!("Runs on {cloud}, and is billed to that account.")
    } else if has(&env, &KEYS) {
        if own { by_own_key(worker) } else { by_key(t!("Claude Code's settings")) }
    } else if !signs_in {
        subscription.to_owned()
    } else if cfg!(target_os = "macos") {
        lent = lend(host.in_home("Library/Keychains"), "Library/Keychains");
        t!("Uses the sign-in that Claude Code keeps in your keychain, and is billed to that account.")
            .to_owned()
    } else {
        lent = lend(file(".credentials.json"), ".claude/.credentials.json");
        if lent.is_empty() { not_signed_in() } else { subscription }.to_owned()
    };
    let endpoint = env.get("ANTHROPIC_BASE_URL").and_then(|url| host_of(url));
    let model =
        settings["model"].as_str().filter(|_| !own && !has(&env, &["ANTHROPIC_MODEL"])).map(str::to_owned);
    // Outside a sandbox it takes the real lock itself.
    let renews = !lent.is_empty() && sandbox::unavailable().is_none();
    Account { env, lent, model, signs_in, renews, folder, endpoint, billing, ..Account::default() }
}

fn codex(host: &Host, worker: &WorkerConfig) -> Account {
    let mut env = worker.env.clone();
    let folder = own_folder(host, &mut env, "CODEX_HOME", ".codex");
    let file = |name| folder.as_ref().map(|folder| folder.join(name));
    let theirs =
        file("config.toml").and_then(|file| fs::read_to_string(file).ok()?.parse::<DocumentMut>().ok());
    let theirs = theirs.map(|document| document.into_table().into_inline_table()).unwrap_or_default();
    let ours = overrides(&worker.command);
    let setting = |path: &[&str]| lookup(&ours, path).or_else(|| lookup(&theirs, path));
    let string = |path: &[&str]| setting(path).and_then(toml_edit::Value::as_str);

    // A later setting wins, and these come after the worker's own, so those are not repeated.
    let mut settings = Vec::new();
    for name in CODEX_SETTINGS.iter().filter(|name| !ours.contains_key(name)) {
        settings.extend(theirs.get(name).map(|value| format!("{name}={}", value.clone().decorated("", ""))));
    }
    let provider = string(&["model_provider"]).filter(|&name| name != "openai");
    if let Some(name) = provider.filter(|name| lookup(&ours, &["model_providers", name]).is_none())
        && let Some(table) =
            lookup(&theirs, &["model_providers", name]).and_then(|value| value.as_inline_table())
    {
        settings.push(format!("model_providers.{name}={}", without_keys(table.clone(), &mut env)));
    }

    let of_provider = |field| setting(&["model_providers", provider?, field]);
    let needs_openai = provider.is_none()
        || of_provider("requires_openai_auth").and_then(|value| value.as_bool()) == Some(true);
    // `codex exec` does not read the better-known name.
    if let Some(key) = env.get("OPENAI_API_KEY").filter(|_| needs_openai).cloned() {
        env.entry("CODEX_API_KEY".into()).or_insert(key);
    }
    let signs_in = needs_openai && !env.contains_key("CODEX_API_KEY");
    let mut lent = if signs_in { lend(file("auth.json"), ".codex/auth.json") } else { Vec::new() };
    let auth = json(lent.first().map(|lent| &*lent.source));
    let renews = auth["tokens"].is_object() && text(&auth["auth_mode"]) != "apikey";
    let billing = match provider {
        Some(name) if !needs_openai => t!("Uses the provider \"{name}\", and is billed by it."),
        _ if !signs_in => by_own_key(worker),
        _ if renews => {
            t!("Signed in with your ChatGPT subscription. Work counts against its limits.").to_owned()
        }
        _ if auth["OPENAI_API_KEY"].is_string() => by_key(t!("Codex's own sign-in")),
        _ => not_signed_in().to_owned(),
    };
    // A key can stay outside the sandbox, which a file that holds it cannot.
    if let Some(key) = auth["OPENAI_API_KEY"].as_str().filter(|_| !renews) {
        env.insert("CODEX_API_KEY".into(), key.into());
        lent.clear();
    }
    let url =
        of_provider("base_url").and_then(|value| value.as_str()).or_else(|| string(&["openai_base_url"]));
    // Their model belongs to their provider.
    let chosen = ours.contains_key("model") || ours.contains_key("model_provider");
    let model = string(&["model"]).filter(|_| !chosen).map(str::to_owned);
    Account {
        endpoint: url.and_then(host_of),
        addresses: url
            .into_iter()
            .chain(string(&["chatgpt_base_url"]).filter(|_| renews))
            .map(str::to_owned)
            .collect(),
        provider: provider.map(str::to_owned),
        billing,
        env,
        lent,
        model,
        settings,
        signs_in,
        renews,
        ..Account::default()
    }
}

/// The `-c name=value` settings in a worker's command. As in Codex, a value that is no TOML is a string.
fn overrides(command: &[String]) -> InlineTable {
    let pairs = command.windows(2).filter(|pair| pair[0] == "-c" || pair[0] == "--config");
    let mut table = InlineTable::new();
    for (path, value) in pairs.filter_map(|pair| pair[1].split_once('=')) {
        let mut names = path.trim().split('.');
        let last = names.next_back().unwrap_or_default();
        let parent = names.try_fold(&mut table, |table, name| {
            table.entry(name).or_insert_with(|| InlineTable::new().into()).as_inline_table_mut()
        });
        if let Some(parent) = parent {
            parent.insert(last, value.trim().parse().unwrap_or_else(|_| value.trim().into()));
        }
    }
    table
}

fn lookup<'a>(table: &'a InlineTable, path: &[&str]) -> Option<&'a toml_edit::Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(table.get(first)?, |value, name| value.as_inline_table()?.get(name))
}

/// Moves a provider's token and headers into variables, which Codex can read them from.
fn without_keys(mut provider: InlineTable, env: &mut BTreeMap<String, String>) -> InlineTable {
    if let Some(token) = provider.remove("experimental_bearer_token") {
        env.insert("PROVIDER_TOKEN".into(), token.as_str().unwrap_or_default().into());
        provider.insert("env_key", "PROVIDER_TOKEN".into());
    }
    if let Some(toml_edit::Value::InlineTable(headers)) = provider.remove("http_headers") {
        let named = provider.entry("env_http_headers").or_insert_with(|| InlineTable::new().into());
        for (index, (header, value)) in headers.iter().enumerate() {
            let variable = format!("PROVIDER_HEADER_{index}_SECRET");
            named.as_inline_table_mut().map(|named| named.insert(header, variable.as_str().into()));
            env.insert(variable, value.as_str().unwrap_or_default().into());
        }
    }
    provider.fmt();
    provider.decor_mut().clear();
    provider
}

/// An agent with a key of ours, or else with its own sign-in lent to it.
pub(super) fn keyed_or_signed_in(worker: &WorkerConfig, lent: Vec<Lent>, account: &str) -> Account {
    let env = worker.env.clone();
    if env.contains_key(&key_variable(worker)) {
        return Account { env, billing: by_own_key(worker), ..Account::default() };
    }
    let billing = if lent.is_empty() {
        not_signed_in().into()
    } else {
        t!("Signed in with {account}, which is billed.")
    };
    Account { env, lent, billing, signs_in: true, ..Account::default() }
}

fn cursor(host: &Host, worker: &WorkerConfig) -> Account {
    let at = if cfg!(target_os = "macos") { "Library/Keychains" } else { ".config/cursor/auth.json" };
    keyed_or_signed_in(worker, lend(host.in_home(at), at), t!("your Cursor account"))
}

/// Google no longer serves individuals' sign-ins, though their file is still there. An organisation's names
/// its Cloud project.
fn gemini(host: &Host, worker: &WorkerConfig) -> Account {
    let at = ".gemini/oauth_creds.json";
    let file = host.in_home(at).filter(|_| worker.env.contains_key("GOOGLE_CLOUD_PROJECT"));
    let mut account = keyed_or_signed_in(worker, lend(file, at), t!("your Google account"));
    // Its own settings, which would say so, stay behind.
    account.env.extend(account.signs_in.then(|| ("GOOGLE_GENAI_USE_GCA".into(), "true".into())));
    account
}

fn plain(worker: &WorkerConfig) -> Account {
    let is_api = worker.kind == WorkerKind::Api;
    let billing = if worker.scripted {
        t!("Follows a script on this computer. It costs nothing.").to_owned()
    } else if worker.describe().is_local() {
        t!("Runs on this computer, according to your settings. No provider is billed.").to_owned()
    } else if worker.has_key() || (!is_api && secrets_in_env(&worker.env).next().is_some()) {
        by_own_key(worker)
    } else if worker.has_cloud_model() {
        t!("Ollama passes this model's requests on to its own service, and bills your account there.")
            .to_owned()
    } else if is_api {
        t!("Uses no key.").to_owned()
    } else {
        t!("Your own program. Nodgate cannot tell how it signs in or who pays.").to_owned()
    };
    let endpoint = is_api.then(|| worker.api_host());
    Account { env: worker.env.clone(), billing, endpoint, ..Account::default() }
}
