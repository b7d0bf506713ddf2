//! Settings files with one setting on a line: npm's, Yarn 1's, pip's, Go's, Gradle's and `.netrc`.

use std::sync::LazyLock;

use regex::Regex;

use super::gate::{Gate, host_of, is_secret_name, unquoted};

const NPM_SETTINGS: &[&str] = &[
    "always-auth",
    "ca",
    "ca[]",
    "cafile",
    "https-proxy",
    "ignore-scripts",
    "legacy-peer-deps",
    "min-release-age",
    "minimum-release-age",
    "noproxy",
    "omit-lockfile-registry-resolved",
    "proxy",
    "registry",
    "replace-registry-host",
    "strict-ssl",
];

pub(super) const PIP_SETTINGS: &[&str] = &[
    "cert",
    "default-timeout",
    "disable-pip-version-check",
    "extra-index-url",
    "find-links",
    "index-url",
    "no-index",
    "proxy",
    "retries",
    "timeout",
    "trusted-host",
];

pub(super) const GO_SETTINGS: &[&str] =
    &["GOINSECURE", "GONOPROXY", "GONOSUMDB", "GOPRIVATE", "GOPROXY", "GOSUMDB"];

pub(super) fn is_npm_setting(key: &str) -> bool {
    NPM_SETTINGS.contains(&key)
        || key.starts_with("fetch-")
        || (key.starts_with('@') && key.ends_with(":registry"))
}

/// The `key=value` lines that are not comments.
fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    lines.filter_map(|line| line.split_once('=')).map(|(key, value)| (key.trim(), value.trim()))
}

pub(super) fn npm(text: &str, gate: &mut Gate) -> Option<String> {
    let default = pairs(text).find(|(key, _)| *key == "registry").and_then(|(_, url)| host_of(unquoted(url)));
    let mut copy = String::new();
    for (key, value) in pairs(text) {
        let (scope, field) = key.rsplit_once(':').unwrap_or(("", key));
        let registry = host_of(scope).or(default.clone()).unwrap_or_else(|| "npm".into());
        let kept = match field {
            "_auth" | "_authToken" | "_password" => gate.token(&registry, unquoted(value)),
            "email" | "username" if gate.is_ticked(&registry) => gate.value(value),
            // A certificate's line breaks are written as escapes, inside its quotes.
            "ca" | "ca[]" => Some(value.into()),
            _ if is_npm_setting(key) => gate.value(unquoted(value)),
            _ => None,
        };
        copy.extend(kept.map(|value| format!("{key}={value}\n")));
    }
    Some(copy)
}

/// Yarn 1 takes its tokens from `.npmrc`.
pub(super) fn yarn_classic(text: &str, gate: &mut Gate) -> Option<String> {
    let pairs = text.lines().filter_map(|line| line.trim().split_once(' '));
    let settings = pairs.filter(|(key, _)| is_npm_setting(unquoted(key)));
    let line = |(key, value): (&str, &str)| match unquoted(value) {
        switch @ ("true" | "false") => Some(format!("{key} {switch}\n")),
        value => Some(format!("{key} {:?}\n", gate.value(value)?)),
    };
    Some(settings.filter_map(line).collect())
}

pub(super) fn pip(text: &str, gate: &mut Gate) -> Option<String> {
    let mut copy = String::new();
    // The indentation of the setting that is being read, and whether it is kept. Deeper lines continue it.
    let mut open: Option<(usize, bool)> = None;
    for line in text.lines() {
        let content = line.trim();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        let depth = line.len() - line.trim_start().len();
        if let Some((_, is_kept)) = open.filter(|(opened_at, _)| depth > *opened_at) {
            copy.extend(is_kept.then(|| gate.value(content)).flatten().map(|value| format!("    {value}\n")));
        } else if content.starts_with('[') {
            open = None;
            copy += &format!("{content}\n");
        } else if let Some((key, value)) = content.split_once(['=', ':']) {
            let key = key.trim().replace('_', "-");
            let kept = PIP_SETTINGS.contains(&&*key).then(|| gate.value(value.trim())).flatten();
            open = Some((depth, kept.is_some()));
            copy.extend(kept.map(|value| format!("{key} = {value}\n")));
        }
    }
    Some(copy)
}

pub(super) fn go(text: &str, gate: &mut Gate) -> Option<String> {
    let mut copy = String::new();
    for (key, value) in pairs(text).filter(|(key, _)| GO_SETTINGS.contains(key)) {
        note_private_modules(key, value, gate);
        copy.extend(gate.value(value).map(|value| format!("{key}={value}\n")));
    }
    Some(copy)
}

/// Go signs in to the hosts of private modules from `.netrc`.
pub(super) fn note_private_modules(key: &str, patterns: &str, gate: &mut Gate) {
    if key == "GOPRIVATE" {
        gate.hosts
            .extend(patterns.split(',').filter_map(|pattern| pattern.split('/').next()).map(Into::into));
    }
}

/// A repository named `acme` takes `acmeUsername` and `acmePassword`. A password with no user beside it is
/// for something else, such as signing.
pub(super) fn gradle(text: &str, gate: &mut Gate) -> Option<String> {
    let owner = |key: &str, endings: &[&str]| {
        let lower = key.to_ascii_lowercase();
        let stem = &key[..endings.iter().find_map(|ending| lower.strip_suffix(ending))?.len()];
        Some(format!("{} (Gradle)", stem.trim_start_matches("systemProp.").trim_end_matches(['.', '_'])))
    };
    let user_of = |key: &str| owner(key, &["username", "user"]);
    let with_users: Vec<_> = pairs(text).filter_map(|(key, _)| user_of(key)).collect();
    let mut copy = String::new();
    for (key, value) in pairs(text) {
        let is_proxy = key.starts_with("systemProp.") && key.to_ascii_lowercase().contains("proxy");
        let kept = if is_secret_name(key) {
            let registry = owner(key, &["password", "token", "key"]).filter(|name| with_users.contains(name));
            registry.and_then(|registry| gate.token(&registry, value))
        } else if let Some(registry) = user_of(key) {
            gate.is_ticked(&registry).then(|| value.into())
        } else if is_proxy || is_repository_address(key) {
            gate.value(&value.replace("\\:", ":"))
        } else {
            None
        };
        copy.extend(kept.map(|value| format!("{key}={value}\n")));
    }
    Some(copy)
}

fn is_repository_address(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.ends_with("url")
        && ["artifactory", "maven", "mirror", "nexus", "repo"].iter().any(|word| key.contains(word))
}

/// A script cannot be taken apart, so one with a password written in it passes whole or not at all.
pub(super) fn gradle_script(text: &str, gate: &mut Gate) -> Option<String> {
    static WRITTEN_SECRET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)(?:password|token|secret|key|value)\w*\s*[=(:]?\s*["']([^"'\n]+)["']|://[^/\s:]+:([^/\s]+)@"#)
            .expect("a valid pattern")
    });
    const REGISTRY: &str = "init.gradle (Gradle)";
    let written = WRITTEN_SECRET.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    let recognised = nodgate_core::secrets::find(text.as_bytes()).into_iter().filter_map(|at| text.get(at));
    let secrets: Vec<_> = written.map(|secret| secret.as_str()).chain(recognised).collect();
    for secret in &secrets {
        gate.token(REGISTRY, secret);
    }
    (text.contains("epositor") && (secrets.is_empty() || gate.is_ticked(REGISTRY))).then(|| text.into())
}

pub(super) fn netrc(text: &str, gate: &mut Gate) -> Option<String> {
    let words: Vec<_> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(str::split_whitespace)
        .collect();
    let mut copy = String::new();
    for entry in words.chunk_by(|_, next| !matches!(*next, "machine" | "default")) {
        let field = |name| entry.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1]);
        let Some((machine, password)) = field("machine").zip(field("password")) else { continue };
        let registry = gate.hosts.iter().find(|host| host.split(':').next() == Some(machine)).cloned();
        if registry.is_some_and(|registry| gate.token(&registry, unquoted(password)).is_some()) {
            let login = field("login").map(|login| format!(" login {login}")).unwrap_or_default();
            copy += &format!("machine {machine}{login} password {password}\n");
        }
    }
    Some(copy)
}
