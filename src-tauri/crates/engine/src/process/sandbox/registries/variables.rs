//! Registry settings in the person's environment.

use std::collections::BTreeMap;

use super::gate::{Gate, is_secret_name};
use super::{lines, yaml};

const SETTINGS: &[&str] = &[
    "BUN_CONFIG_REGISTRY",
    "CARGO_REGISTRY_DEFAULT",
    "CARGO_HTTP_CAINFO",
    "CARGO_HTTP_PROXY",
    "CARGO_HTTP_TIMEOUT",
    "CONDA_CHANNELS",
    "CONDA_CHANNEL_ALIAS",
    "CONDA_SSL_VERIFY",
    "COREPACK_DEFAULT_TO_LATEST",
    "COREPACK_ENABLE_AUTO_PIN",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT",
    "COREPACK_ENABLE_NETWORK",
    "COREPACK_ENABLE_PROJECT_SPEC",
    "COREPACK_ENABLE_STRICT",
    "COREPACK_INTEGRITY_KEYS",
    "COREPACK_NPM_REGISTRY",
    "MVNW_REPOURL",
    "NPM_CONFIG_DISTURL",
    "UV_DEFAULT_INDEX",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
    "UV_HTTP_TIMEOUT",
    "UV_INDEX",
    "UV_INDEX_STRATEGY",
    "UV_INDEX_URL",
    "UV_INSECURE_HOST",
    "UV_NATIVE_TLS",
    "UV_PYTHON_INSTALL_MIRROR",
    "UV_SYSTEM_CERTS",
    "YARN_HTTPS_CA_FILE_PATH",
    "YARN_NPM_REGISTRY_SERVER",
    "YARN_REGISTRY",
];

/// Tokens that say nothing of their registry. A project's own `.npmrc` refers to the first two.
const TOKENS: &[&str] = &["NPM_TOKEN", "NODE_AUTH_TOKEN", "COMPOSER_AUTH", "YARN_NPM_AUTH_TOKEN"];

/// Variables that are named for a registry: how they start, and the tool that reads them.
const NAMED: &[(&str, &str)] = &[
    ("CARGO_REGISTRIES_", "Cargo"),
    ("COREPACK_", "Corepack"),
    ("POETRY_HTTP_BASIC_", "Poetry"),
    ("POETRY_REPOSITORIES_", "Poetry"),
    ("UV_INDEX_", "uv"),
];

enum VariableKind {
    Setting,
    /// Each holds the registry's name.
    User(String),
    Token(String),
}

pub(in crate::process::sandbox) fn is_wanted(name: &str) -> bool {
    kind(name).is_some() || super::is_moved_by(name)
}

pub(super) fn filter(gate: &mut Gate) -> BTreeMap<String, String> {
    let mut kept = BTreeMap::new();
    for (name, value) in &gate.host.vars {
        let value = match kind(name) {
            // Public keys, which look like secret ones.
            Some(VariableKind::Setting) if name == "COREPACK_INTEGRITY_KEYS" => Some(value.clone()),
            Some(VariableKind::Setting) => {
                lines::note_private_modules(name, value, gate);
                gate.value(value)
            }
            Some(VariableKind::User(registry)) => gate.is_ticked(&registry).then(|| value.clone()),
            Some(VariableKind::Token(registry)) => gate.token(&registry, value),
            None => None,
        };
        kept.extend(value.map(|value| (name.clone(), value)));
    }
    kept
}

fn kind(name: &str) -> Option<VariableKind> {
    let upper = name.to_ascii_uppercase();
    let key_after = |prefix| upper.strip_prefix(prefix).map(|key| key.to_ascii_lowercase().replace('_', "-"));
    if SETTINGS.contains(&&*upper)
        || lines::GO_SETTINGS.contains(&name)
        || key_after("PIP_").is_some_and(|key| lines::PIP_SETTINGS.contains(&&*key))
        || key_after("NPM_CONFIG_").is_some_and(|key| lines::is_npm_setting(&key))
        || yaml::is_bundler_setting(name)
    {
        return Some(VariableKind::Setting);
    }
    if TOKENS.contains(&name) {
        return Some(VariableKind::Token(format!("${name}")));
    }
    if let Some(host) = yaml::bundler_host(name) {
        return Some(VariableKind::Token(host));
    }
    if let Some(source) = name.strip_prefix("NuGetPackageSourceCredentials_") {
        return Some(VariableKind::Token(format!("{source} (NuGet)")));
    }
    let (rest, tool) = NAMED.iter().find_map(|(prefix, tool)| Some((name.strip_prefix(prefix)?, tool)))?;
    let (registry, field) = rest.rsplit_once('_')?;
    let registry = format!("{} ({tool})", registry.to_ascii_lowercase().replace('_', "-"));
    match field {
        "INDEX" | "PROTOCOL" | "URL" => Some(VariableKind::Setting),
        "USERNAME" => Some(VariableKind::User(registry)),
        _ => is_secret_name(field).then_some(VariableKind::Token(registry)),
    }
}
