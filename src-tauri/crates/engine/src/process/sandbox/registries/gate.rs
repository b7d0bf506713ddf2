//! The one place that decides whether a credential goes into a process's copy of the settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use nodgate_core::secrets;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use url::{Position, Url};

use crate::process::sandbox::Host;
use crate::process::sandbox::installs::GeneralFolders;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?<scheme>[a-zA-Z0-9+]+://)(?:(?<user>[^/\s"'<>]*)@)?(?<host>[^/\s"'<>,|@]+)"#)
        .expect("a valid pattern")
});

/// `${NAME}`, `${NAME:-fallback}`, `${NAME?}` and Maven's `${env.NAME}`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?:env\.)?(?<name>[A-Za-z0-9_]+)(?:\?|:?-(?<fallback>[^}]*))?\}")
        .expect("a valid pattern")
});

pub(super) struct Gate<'a> {
    pub host: &'a Host,
    ticked: &'a [String],
    general: GeneralFolders,
    /// The secret values met so far, by registry.
    pub tokens: BTreeMap<String, BTreeSet<String>>,
    /// The hosts that the settings so far have named.
    pub hosts: BTreeSet<String>,
    pub local_paths: BTreeSet<PathBuf>,
    pub maven_proxy: Option<String>,
}

impl<'a> Gate<'a> {
    pub fn new(host: &'a Host, ticked: &'a [String]) -> Self {
        Self {
            host,
            ticked,
            general: GeneralFolders::of(host),
            tokens: BTreeMap::new(),
            hosts: BTreeSet::new(),
            local_paths: BTreeSet::new(),
            maven_proxy: None,
        }
    }

    pub fn is_ticked(&self, registry: &str) -> bool {
        self.ticked.iter().any(|ticked| ticked == registry)
    }

    /// Notes that the registry has this token, and returns it if the process may have it.
    pub fn token(&mut self, registry: &str, written: &str) -> Option<String> {
        let token = self.expand(written);
        if token.is_empty() {
            return None;
        }
        let password = token.split_once(':').map(|(_, password)| password).filter(|rest| !rest.is_empty());
        let bare = token.strip_prefix("Bearer ");
        let forms = [Some(&*token), password, bare].into_iter().flatten().map(str::to_owned);
        self.tokens.entry(registry.into()).or_default().extend(forms);
        self.is_ticked(registry).then_some(token)
    }

    /// An ordinary setting as the process may have it. `None` if a key is an inseparable part of it.
    pub fn value(&mut self, written: &str) -> Option<String> {
        let expanded = self.expand(written);
        let anonymous = ADDRESS.replace_all(&expanded, "$scheme$host");
        // Some registries take the key as a part of the address's path.
        let referenced = REFERENCE.captures_iter(written).filter(|found| is_secret_name(&found["name"]));
        let mut keys: Vec<_> = referenced.map(|found| self.expand(&found[0])).collect();
        keys.retain(|key| !key.is_empty() && anonymous.contains(key));
        keys.extend(
            secrets::find(anonymous.as_bytes())
                .into_iter()
                .filter_map(|at| anonymous.get(at))
                .map(Into::into),
        );
        let registry = host_of(&anonymous).unwrap_or_else(|| "registry".into());
        let withheld = keys.iter().filter(|key| self.token(&registry, key).is_none()).count();
        if withheld > 0 {
            return None;
        }
        let value = ADDRESS.replace_all(&expanded, |address: &Captures| self.address(address)).into_owned();
        let value = match (value.strip_prefix("~/"), &self.host.home) {
            (Some(relative), Some(home)) => home.join(relative).to_string_lossy().into_owned(),
            _ => value,
        };
        for word in value.split([' ', '\n', ',', '|']).chain([&*value]) {
            self.note_path(word);
        }
        Some(value)
    }

    fn address(&mut self, address: &Captures) -> String {
        let host = &address["host"];
        self.hosts.insert(host.into());
        let Some(user) = address.name("user").filter(|_| !address["scheme"].contains("ssh")) else {
            return address[0].into();
        };
        // With no password, the user's name is the token.
        let (name, password) = user.as_str().split_once(':').unwrap_or((user.as_str(), ""));
        let secret = if password.is_empty() { name } else { password };
        self.token(host, &percent_decode_str(secret).decode_utf8_lossy());
        match self.token(host, secret) {
            Some(_) => address[0].into(),
            None => format!("{}{host}", &address["scheme"]),
        }
    }

    fn note_path(&mut self, word: &str) {
        let address = word.find("file://").and_then(|start| Url::parse(&word[start..]).ok());
        let path = address.and_then(|address| address.to_file_path().ok()).unwrap_or_else(|| word.into());
        if path.is_absolute() && dunce::canonicalize(&path).is_ok_and(|real| !self.general.contains(&real)) {
            self.local_paths.insert(path);
        }
    }

    /// The process will not have the variables that a setting refers to.
    pub fn expand(&self, written: &str) -> String {
        let value = |found: &Captures| {
            let fallback = found.name("fallback").map(|fallback| fallback.as_str().to_owned());
            self.host.vars.get(&found["name"]).cloned().or(fallback).unwrap_or_default()
        };
        REFERENCE.replace_all(written, value).into_owned()
    }
}

/// The host and port of an address, which may lack its scheme as in `//host/path`.
pub(super) fn host_of(address: &str) -> Option<String> {
    let (_, rest) = address.split_once("//")?;
    let url = Url::parse(&format!("any://{rest}")).ok().filter(Url::has_host)?;
    Some(url[Position::BeforeHost..Position::AfterPort].to_owned())
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["auth", "key", "pass", "passphrase", "password", "pat", "secret", "token"]
        .iter()
        .any(|end| name.ends_with(end))
}

pub(super) fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\''])
}
