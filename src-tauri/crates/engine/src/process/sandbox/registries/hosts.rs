//! Where the person's package managers download from: what their settings name, and what each says when asked.
//!
//! No registry is named here. A package manager is asked in a sandbox that has no network and holds no project.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use nodgate_core::hosts::packages;
use nodgate_protocol::Ecosystem::{self, *};
use nodgate_protocol::{AllowedHost, HostSource};
use regex::Regex;

use super::RegistrySettings;
use crate::process::sandbox::survey::HostSurvey;
use crate::process::sandbox::{self, Confinement, Host, Program};

const DEADLINE: Duration = Duration::from_secs(20);

/// Shell code that prints where an ecosystem's tools download from. Those that have no command for this are asked
/// for a package, and name the address when they fail.
const QUESTIONS: [(Ecosystem, &str); 9] = [
    (
        Node,
        "yarn config get registry | grep ^http & yarn config get npmRegistryServer | grep ^http & npm config get registry; wait",
    ),
    (
        Python,
        "python3 -m pip install --help | grep -A2 -e '-i, ' | grep http || pip install --help | grep -A2 -e '-i, ' | \
         grep http || uv help pip install | grep -A3 -e '--default-index <'",
    ),
    (Conda, "conda config --show channel_alias default_channels || micromamba config describe channel_alias"),
    (
        Rust,
        r#"printf '[package]\nname="a"\n[lib]\npath="a"\n[dependencies]\nb="*"\n' > Cargo.toml
        CARGO_NET_RETRY=0 cargo fetch 2>&1 | grep config.json"#,
    ),
    (Go, "go env GOPROXY; go env GOSUMDB | sed 's,^,https://,' | grep -v //off"),
    (Java, "mvn --batch-mode a:b:1:c | grep 'Downloading from'"),
    (Ruby, "gem sources"),
    (Php, "composer config --global --list | grep '^.repositories'"),
    (Dotnet, "dotnet nuget list source"),
];

/// Words in the names of files and variables. An earlier one wins, since "cargo" holds "go" and "bundle" holds "bun".
const WORDS: [(Ecosystem, &[&str]); 9] = [
    (Rust, &["cargo"]),
    (Ruby, &["bundle", "gemrc"]),
    (Node, &["npm", "node", "yarn", "bun", "corepack"]),
    (Python, &["pip", "uv", "poetry"]),
    (Conda, &["conda"]),
    (Java, &[".m2", "maven", "mvn", "gradle"]),
    (Php, &["composer"]),
    (Dotnet, &["nuget"]),
    (Go, &["go"]),
];

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:[a-z]+\+)?https?://[^\s"'<>,|()`]+"#).expect("a valid pattern"));

/// The ecosystem that a settings file, a variable or a registry of this name belongs to.
pub(super) fn ecosystem_of(name: &str) -> Option<Ecosystem> {
    let name = name.to_ascii_lowercase();
    WORDS
        .iter()
        .find(|(_, words)| words.iter().any(|word| name.contains(word)))
        .map(|(ecosystem, _)| *ecosystem)
}

/// Not `Debug`, since a proxy's address can hold a password.
pub(in crate::process::sandbox) struct PackageSources {
    named: BTreeSet<AllowedHost>,
    /// For the ecosystems whose tools are set to use a proxy of their own.
    pub proxies: BTreeMap<Ecosystem, String>,
    /// One for each of the questions.
    answers: [OnceLock<Vec<AllowedHost>>; QUESTIONS.len()],
}

impl RegistrySettings {
    /// Each line of these settings, after the name of its file or variable.
    fn lines(&self) -> impl Iterator<Item = (Ecosystem, String)> {
        let files = self
            .files
            .iter()
            .filter_map(|(place, text)| Some((ecosystem_of(place.to_str()?)?, text.clone())));
        let variables = self.variables.iter();
        let variables =
            variables.filter_map(|(name, value)| Some((ecosystem_of(name)?, format!("{name}={value}"))));
        files.chain(variables).flat_map(|(ecosystem, text)| {
            Vec::from_iter(text.lines().map(|line| (ecosystem, line.to_owned())))
        })
    }

    fn proxies(&self) -> BTreeMap<Ecosystem, String> {
        let gradle = |field: &str| {
            let key = format!("systemProp.https.proxy{field}=");
            self.lines().find_map(|(_, line)| Some(line.strip_prefix(&key)?.to_owned()))
        };
        let of_gradle = gradle("Host").zip(gradle("Port")).map(|(host, port)| {
            let sign_in =
                gradle("User").zip(gradle("Password")).map(|(user, password)| format!("{user}:{password}@"));
            format!("http://{}{host}:{port}", sign_in.unwrap_or_default())
        });
        let named =
            self.lines().filter_map(|(ecosystem, line)| Some((ecosystem, proxy_in(&line)?.to_owned())));
        named.chain(self.maven_proxy.clone().or(of_gradle).map(|proxy| (Java, proxy))).collect()
    }
}

/// The value of a line that sets a proxy for HTTP. Go's own "proxy" is a registry.
fn proxy_in(line: &str) -> Option<&str> {
    let (key, value) = line.trim().split_once(['=', ' ', ':'])?;
    let key = key.to_ascii_lowercase().replace(['"', '_', '-'], "");
    let is_proxy = key.ends_with("proxy") && !key.ends_with("noproxy") && key != "goproxy";
    is_proxy.then(|| value.trim_matches([' ', '=', '"', '\''])).filter(|value| value.contains(':'))
}

fn hosts_in(text: &str, ecosystem: Ecosystem, source: HostSource) -> impl Iterator<Item = AllowedHost> {
    let found = text.contains("http").then(|| ADDRESS.find_iter(text)).into_iter().flatten();
    found.filter_map(move |address| packages::allowed(address.as_str(), ecosystem, source))
}

impl PackageSources {
    /// `plain` is the person's settings without tokens.
    pub fn of(host: &Host, plain: &RegistrySettings) -> Self {
        let mut named = BTreeSet::new();
        for (ecosystem, line) in plain.lines().filter(|(_, line)| proxy_in(line).is_none()) {
            named.extend(hosts_in(&line, ecosystem, HostSource::Person));
        }
        // The door signs in to a proxy itself, so that password needs no tick.
        let every_token = Vec::from_iter(plain.tokens.keys().cloned());
        let whole = (!every_token.is_empty()).then(|| RegistrySettings::read(host, &every_token));
        Self { named, proxies: whole.as_ref().unwrap_or(plain).proxies(), answers: Default::default() }
    }
}

/// Where the tools of these ecosystems download from. Each is asked once, until the person's tools or settings change.
pub fn hosts_of(ecosystems: &BTreeSet<Ecosystem>) -> BTreeSet<AllowedHost> {
    if ecosystems.is_empty() {
        return BTreeSet::new();
    }
    let survey = HostSurvey::current(&Host::current());
    let sources = &survey.sources_of_packages;
    let in_use = || {
        QUESTIONS.iter().zip(&sources.answers).filter(|((ecosystem, _), _)| ecosystems.contains(ecosystem))
    };
    std::thread::scope(|scope| {
        for ((ecosystem, question), answer) in in_use().filter(|(_, answer)| answer.get().is_none()) {
            scope.spawn(|| answer.get_or_init(|| ask(*ecosystem, question)));
        }
    });
    let named =
        sources.named.iter().filter(|named| named.ecosystem.is_some_and(|own| ecosystems.contains(&own)));
    named.chain(in_use().filter_map(|(_, answer)| answer.get()).flatten()).cloned().collect()
}

/// A tool that does not answer names no host, which then becomes a question for the person.
fn ask(ecosystem: Ecosystem, question: &str) -> Vec<AllowedHost> {
    let answer = || -> Result<String, Box<dyn std::error::Error>> {
        let scratch = tempfile::tempdir()?;
        let workspace = scratch.path().join("empty");
        sandbox::create_private(&workspace)?;
        let program = Program {
            argv: crate::process::shell(&format!("exec 2>/dev/null; {question}")),
            confinement: Confinement { workspace, writable: true, ..Confinement::default() },
            ..Program::default()
        };
        // For where there is no sandbox: nothing can listen on port 0.
        let nowhere = ["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name.into(), "http://127.0.0.1:0".into()));
        let mut env = BTreeMap::from(nowhere);
        env.insert("COREPACK_ENABLE_NETWORK".into(), "0".into());
        Ok(sandbox::launch(&program, &env, scratch.path())?.capture(DEADLINE)?.output)
    };
    let answer =
        answer().inspect_err(|cause| tracing::warn!(?ecosystem, %cause, "a package manager did not answer"));
    hosts_in(&answer.unwrap_or_default(), ecosystem, HostSource::Tool).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_name_registries_and_proxies_and_neither_is_taken_for_the_other() {
        let home = tempfile::tempdir().unwrap();
        for (place, text) in [
            (
                ".npmrc",
                "@acme:registry=https://npm.test/\nhttps-proxy=http://me:plum-and-pear@proxy.test:3128\n",
            ),
            (
                ".cargo/config.toml",
                "[http]\nproxy = 'proxy.test:81'\n[source.a]\nregistry = 'sparse+https://crates.test/'\n",
            ),
            (
                ".m2/settings.xml",
                "<settings><proxies><proxy><host>proxy.test</host><port>82</port></proxy></proxies></settings>",
            ),
        ] {
            std::fs::create_dir_all(home.path().join(place).parent().unwrap()).unwrap();
            std::fs::write(home.path().join(place), text).unwrap();
        }
        let host = Host::at(home.path(), &[("GOPROXY", "https://go.test,direct")]);
        let sources = PackageSources::of(&host, &RegistrySettings::read(&host, &[]));
        let named = sources.named.iter().map(|named| (&*named.host, named.ecosystem.unwrap()));
        assert_eq!(Vec::from_iter(named), [("crates.test", Rust), ("go.test", Go), ("npm.test", Node)]);
        assert_eq!(
            Vec::from_iter(sources.proxies.values()),
            ["http://me:plum-and-pear@proxy.test:3128", "proxy.test:81", "http://proxy.test:82/"]
        );
    }
}
