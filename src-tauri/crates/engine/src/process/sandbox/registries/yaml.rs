//! Settings files in YAML: Yarn's, conda's, Bundler's and RubyGems's.

use std::collections::BTreeMap;

use super::gate::{Gate, host_of};
use super::tables;

const YARN_SETTINGS: &[&str] = &[
    "caFilePath",
    "enableStrictSsl",
    "httpProxy",
    "httpsCaFilePath",
    "httpsProxy",
    "npmAlwaysAuth",
    "npmAuthIdent",
    "npmAuthToken",
    "npmRegistries",
    "npmRegistryServer",
    "npmScopes",
    "unsafeHttpWhitelist",
];

const CONDA_SETTINGS: &[&str] =
    &["channel_alias", "channel_priority", "channels", "custom_channels", "default_channels", "ssl_verify"];

fn only(text: &str, wanted: &[&str], tool: &str, gate: &mut Gate) -> Option<String> {
    let settings = tables::select(&serde_yaml_ng::from_str(text).ok()?, wanted);
    serde_yaml_ng::to_string(&tables::filter(settings, tool, "", gate)?).ok()
}

pub(super) fn yarn(text: &str, gate: &mut Gate) -> Option<String> {
    only(text, YARN_SETTINGS, "Yarn", gate)
}

pub(super) fn conda(text: &str, gate: &mut Gate) -> Option<String> {
    only(text, CONDA_SETTINGS, "conda", gate)
}

pub(super) fn rubygems(text: &str, gate: &mut Gate) -> Option<String> {
    only(text, &[":sources", ":ssl_ca_cert"], "RubyGems", gate)
}

pub(super) fn bundler(text: &str, gate: &mut Gate) -> Option<String> {
    let mut copy = String::new();
    for (key, value) in serde_yaml_ng::from_str::<BTreeMap<String, String>>(text).ok()? {
        let kept = if is_bundler_setting(&key) {
            gate.value(&value)
        } else {
            bundler_host(&key).and_then(|host| gate.token(&host, &value))
        };
        // Bundler has a reader of its own, which knows this one form.
        copy.extend(kept.map(|value| format!("{key}: \"{value}\"\n")));
    }
    (!copy.is_empty()).then(|| format!("---\n{copy}"))
}

pub(super) fn is_bundler_setting(key: &str) -> bool {
    key.starts_with("BUNDLE_MIRROR__")
        || matches!(key, "BUNDLE_RETRY" | "BUNDLE_SSL_CA_CERT" | "BUNDLE_TIMEOUT")
}

/// Bundler keeps the sign-in for `gems.example.com` as `BUNDLE_GEMS__EXAMPLE__COM`.
pub(super) fn bundler_host(key: &str) -> Option<String> {
    let name = key.strip_prefix("BUNDLE_")?.to_ascii_lowercase().replace("___", "-").replace("__", ".");
    let (first, rest) = name.split_once('.')?;
    let is_setting = matches!(first, "build" | "local" | "mirror") || (first == "gem" && !rest.contains('.'));
    (!is_setting).then(|| host_of(&name).unwrap_or(name))
}
