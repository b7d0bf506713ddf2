//! Settings files in TOML and JSON: Bun's, uv's, Poetry's, Cargo's and Composer's.

use serde_json::{Map, Value};
use toml_edit::DocumentMut;

use super::gate::{Gate, host_of, is_secret_name};

const UV_SETTINGS: &[&str] = &[
    "allow-insecure-host",
    "extra-index-url",
    "find-links",
    "index",
    "index-strategy",
    "index-url",
    "native-tls",
    "no-index",
    "python-install-mirror",
    "system-certs",
];

const COMPOSER_SIGN_INS: &[&str] =
    &["bearer", "bitbucket-oauth", "github-oauth", "gitlab-token", "http-basic"];

pub(super) fn bun(text: &str, gate: &mut Gate) -> Option<String> {
    toml(text, &["install/registry", "install/scopes", "install/cafile"], "Bun", gate)
}

pub(super) fn uv(text: &str, gate: &mut Gate) -> Option<String> {
    let for_pip: Vec<_> = UV_SETTINGS.iter().map(|name| format!("pip/{name}")).collect();
    let wanted: Vec<_> = for_pip.iter().map(String::as_str).chain(UV_SETTINGS.iter().copied()).collect();
    toml(text, &wanted, "uv", gate)
}

/// `pypi-token` is only for publishing.
pub(super) fn poetry(text: &str, gate: &mut Gate) -> Option<String> {
    toml(text, &["repositories", "http-basic", "certificates"], "Poetry", gate)
}

/// `registry.token` is crates.io's, which is only for publishing.
pub(super) fn cargo(text: &str, gate: &mut Gate) -> Option<String> {
    let wanted =
        ["http", "net", "registries", "registry/default", "registry/global-credential-providers", "source"];
    toml(text, &wanted, "Cargo", gate)
}

pub(super) fn composer(text: &str, gate: &mut Gate) -> Option<String> {
    let settings =
        select(&serde_json::from_str(text).ok()?, &["repositories", "config/cafile", "config/secure-http"]);
    Some(filter(settings, "Composer", "", gate)?.to_string())
}

pub(super) fn composer_sign_ins(text: &str, gate: &mut Gate) -> Option<String> {
    let Value::Object(mut methods) = select(&serde_json::from_str(text).ok()?, COMPOSER_SIGN_INS) else {
        return None;
    };
    methods.retain(|_, hosts| {
        let Some(hosts) = hosts.as_object_mut() else { return false };
        hosts.retain(|host, sign_in| {
            let fields = sign_in.as_object().into_iter().flatten().filter(|(name, _)| is_secret_name(name));
            for token in fields.filter_map(|(_, token)| token.as_str()).chain(sign_in.as_str()) {
                gate.token(host, token);
            }
            gate.is_ticked(host)
        });
        !hosts.is_empty()
    });
    (!methods.is_empty()).then(|| Value::Object(methods).to_string())
}

/// A comment can hold an earlier token.
pub(in crate::process::sandbox) fn without_comments(document: &DocumentMut) -> String {
    let values = toml_edit::de::from_document::<Value>(document.clone()).ok();
    values.and_then(|values| toml_edit::ser::to_string_pretty(&values).ok()).unwrap_or_default()
}

fn toml(text: &str, wanted: &[&str], tool: &str, gate: &mut Gate) -> Option<String> {
    let settings = select(&toml_edit::de::from_str(text).ok()?, wanted);
    toml_edit::ser::to_string_pretty(&filter(settings, tool, "", gate)?).ok()
}

/// The parts at these paths, which are one or two names deep.
pub(super) fn select(all: &Value, wanted: &[&str]) -> Value {
    let mut selected = Value::Object(Map::new());
    for path in wanted {
        if let Some(part) = all.pointer(&format!("/{path}")) {
            *path.split('/').fold(&mut selected, |table, name| &mut table[name]) = part.clone();
        }
    }
    selected
}

/// `name` is what the value is called in its table. An empty table is left out.
pub(super) fn filter(value: Value, tool: &str, name: &str, gate: &mut Gate) -> Option<Value> {
    match value {
        Value::String(text) => gate.value(&text).map(Value::String),
        Value::Array(items) => {
            Some(items.into_iter().filter_map(|item| filter(item, tool, name, gate)).collect())
        }
        Value::Object(table) => {
            let address = ["url", "npmRegistryServer"].iter().find_map(|key| table.get(*key)?.as_str());
            let registry = host_of(address.unwrap_or(name)).unwrap_or_else(|| match name {
                "" => tool.into(),
                _ => format!("{name} ({tool})"),
            });
            let mut kept = Map::new();
            for (key, value) in table {
                let value = match (&*key, value) {
                    ("username", user) => gate.is_ticked(&registry).then_some(user),
                    // These name a private key, or hold whole headers.
                    ("client-cert" | "options", _) => None,
                    (_, Value::String(token)) if is_secret_name(&key) || key == "npmAuthIdent" => {
                        gate.token(&registry, &braced(token)).map(Value::String)
                    }
                    (_, Value::Number(_)) if is_secret_name(&key) => None,
                    (_, value) => filter(value, tool, &key, gate),
                };
                kept.extend(value.map(|value| (key, value)));
            }
            (!kept.is_empty()).then_some(Value::Object(kept))
        }
        other => Some(other),
    }
}

/// Bun refers to a variable as `$NAME`.
fn braced(token: String) -> String {
    let is_name = |name: &&str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    token.strip_prefix('$').filter(is_name).map(|name| format!("${{{name}}}")).unwrap_or(token)
}
