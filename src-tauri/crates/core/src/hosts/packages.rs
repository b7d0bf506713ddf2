//! Where a project's own files say that its packages come from.
//!
//! Only the fields that a package manager downloads from are read. A home page or a funding link is not one.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::OnceLock;

use nodgate_protocol::AllowedHost;
use nodgate_protocol::Ecosystem::{self, *};
use nodgate_protocol::HostSource::{self, LockFile, Project};
use regex::Regex;

use super::Target;

/// Stands in a pattern for the address that is wanted.
const ADDRESS: &str = r#"(?<url>(?:[a-z]+\+)?https?:\\?/\\?/[^\s"'<>,;)]+)"#;

/// A kind of file that shows an ecosystem to be in use.
pub struct Manifest {
    /// `*` stands for any text.
    names: &'static [&'static str],
    pub ecosystem: Ecosystem,
    source: HostSource,
    /// With `URL` where the address stands. Empty for a file that names none.
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

const fn manifest(
    names: &'static [&'static str],
    ecosystem: Ecosystem,
    source: HostSource,
    pattern: &'static str,
) -> Manifest {
    Manifest { names, ecosystem, source, pattern, compiled: OnceLock::new() }
}

static MANIFESTS: [Manifest; 22] = [
    manifest(&["package.json", "deno.json"], Node, Project, ""),
    manifest(
        &[".npmrc", ".yarnrc", ".yarnrc.yml"],
        Node,
        Project,
        r#"(?im)^[^#;\n]*registry(?:Server)?["\s=:]+['"]?URL"#,
    ),
    manifest(&["bunfig.toml"], Node, Project, r#"(?m)^[^#\n]*=\s*["']URL"#),
    manifest(&["package-lock.json", "npm-shrinkwrap.json"], Node, LockFile, r#""resolved":\s*"URL"#),
    manifest(
        &["yarn.lock", "pnpm-lock.yaml"],
        Node,
        LockFile,
        r#"(?:resolved "|resolution: "[^"\n]*?@|tarball: |repo: )URL"#,
    ),
    manifest(&["bun.lock"], Node, LockFile, r#"["@]URL"#),
    manifest(&["setup.py", "setup.cfg", "tox.ini"], Python, Project, ""),
    manifest(&["*requirements*.txt", "constraints*.txt"], Python, Project, r#"(?m)^(?:[^#\n]*[\s=@])?URL"#),
    manifest(
        &["pyproject.toml", "Pipfile", "uv.toml"],
        Python,
        Project,
        r#"(?:\[\[(?:tool\.\w+\.)?(?:source|index)\]\][^\[]*?\burl|index-url|\bgit)\s*=\s*\[?\s*["']URL"#,
    ),
    manifest(
        &["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml"],
        Python,
        LockFile,
        r#"\b(?:url|registry|git)"?\s*[=:]\s*"URL"#,
    ),
    manifest(
        &["environment.yml", "environment.yaml", "pixi.lock"],
        Conda,
        Project,
        r#"(?m)^\s*- (?:\w+: )?URL"#,
    ),
    manifest(&["Cargo.toml"], Rust, Project, r#"(?m)^[^#\n]*\bgit\s*=\s*"URL"#),
    manifest(
        &[".cargo/config.toml", ".cargo/config"],
        Rust,
        Project,
        r#"(?m)^[^#\n]*\b(?:index|registry)\s*=\s*["']URL"#,
    ),
    // `registry+` names crates.io by a repository that cargo does not fetch.
    manifest(&["Cargo.lock"], Rust, LockFile, r#"source = "(?:git|sparse)\+URL"#),
    manifest(&[".pre-commit-config.yaml"], Python, LockFile, r#"(?m)^[\s-]*repo:\s*["']?URL"#),
    manifest(&["go.mod"], Go, Project, ""),
    manifest(
        &["pom.xml"],
        Java,
        Project,
        r"(?s)<(?:repositories|pluginRepositories)>.*?</(?:repositories|pluginRepositories)>",
    ),
    manifest(
        &["*.gradle", "*.gradle.kts", "gradle-wrapper.properties", "maven-wrapper.properties"],
        Java,
        Project,
        r#"(?:\bmaven\s*(?:\{[^}]*?\burl\b[^"'\n]*|\([^"'\n]*)["']|(?:distribution|wrapper)Url=)URL"#,
    ),
    manifest(&["Gemfile", "Gemfile.lock"], Ruby, Project, r#"(?m)^\s*(?:source\s*\(?["']|remote: )URL"#),
    manifest(&["composer.json"], Php, Project, r#""type":\s*"(?:composer|vcs)",\s*"url":\s*"URL"#),
    manifest(&["composer.lock"], Php, LockFile, r#""dist":\s*\{[^}]*?"url":\s*"URL"#),
    manifest(
        &["*.csproj", "*.fsproj", "*.sln", "nuget.config"],
        Dotnet,
        Project,
        r#"<add\s[^>]*\bvalue="URL"#,
    ),
];

/// The programs that show an ecosystem to be in use when a command names them.
const PROGRAMS: &[(Ecosystem, &[&str])] = &[
    (Node, &["npm", "npx", "pnpm", "yarn", "bun", "corepack"]),
    (Python, &["pip", "pip3", "uv", "uvx", "poetry", "pipenv", "pdm", "tox", "pre-commit"]),
    (Conda, &["conda", "mamba", "micromamba"]),
    (Rust, &["cargo"]),
    (Go, &["go"]),
    (Java, &["mvn", "mvnw", "gradle", "gradlew"]),
    (Ruby, &["bundle", "gem"]),
    (Php, &["composer"]),
    (Dotnet, &["dotnet"]),
];

pub fn ecosystems_of_command(command: &str) -> impl Iterator<Item = Ecosystem> {
    let words: Vec<_> = command.split(|letter: char| !letter.is_alphanumeric() && letter != '-').collect();
    let is_named = move |programs: &[&str]| programs.iter().any(|program| words.contains(program));
    PROGRAMS.iter().filter(move |(_, programs)| is_named(programs)).map(|(ecosystem, _)| *ecosystem)
}

impl Manifest {
    pub fn at(path: &str) -> Option<&'static Self> {
        let path = path.replace("requirements/", "requirements-");
        let file = path.rsplit('/').next().unwrap_or_default();
        let is_named = |name: &&str| match name.rsplit_once('*') {
            Some((part, end)) => file.ends_with(end) && file.contains(part.trim_start_matches('*')),
            None => file.eq_ignore_ascii_case(name) || (name.contains('/') && path.ends_with(name)),
        };
        MANIFESTS.iter().find(|manifest| manifest.names.iter().any(is_named))
    }

    pub fn names_hosts(&self) -> bool {
        !self.pattern.is_empty()
    }

    pub fn hosts(&self, text: &str) -> BTreeSet<AllowedHost> {
        if !self.names_hosts() || !text.contains("http") {
            return BTreeSet::new();
        }
        let text = text.replace("\\://", "://");
        let pattern = self
            .compiled
            .get_or_init(|| Regex::new(&self.pattern.replace("URL", ADDRESS)).expect("a valid pattern"));
        let mut addresses = BTreeSet::new();
        for found in pattern.captures_iter(&text) {
            match found.name("url") {
                Some(address) => _ = addresses.insert(address.as_str().replace("\\/", "/")),
                // A pattern without an address matches a section of XML.
                None => addresses.extend(
                    found[0].split("<url>").skip(1).filter_map(|rest| Some(rest.split('<').next()?.into())),
                ),
            }
        }
        addresses.iter().filter_map(|address| allowed(address, self.ecosystem, self.source)).collect()
    }
}

/// The host of a registry's or a package's address. A repository cannot name a link-local one, since that is where
/// cloud machines hand out their credentials.
pub fn allowed(address: &str, ecosystem: Ecosystem, source: HostSource) -> Option<AllowedHost> {
    let target = Target::of_url(address)?;
    let is_link_local = match target.address().map(|address| address.to_canonical()) {
        Some(IpAddr::V4(address)) => address.is_link_local(),
        Some(IpAddr::V6(address)) => address.is_unicast_link_local(),
        None => false,
    };
    if is_link_local && matches!(source, Project | LockFile) {
        return None;
    }
    let index = index_at(address.trim(), &target, ecosystem).filter(|_| source != LockFile);
    Some(AllowedHost { host: target.to_string(), source, ecosystem: Some(ecosystem), index })
}

/// Cargo's and Python's indexes send their tools elsewhere for the files.
fn index_at(address: &str, target: &Target, ecosystem: Ecosystem) -> Option<String> {
    let (scheme, rest) = address.split_once("://")?;
    let path = rest.find('/').map_or("", |start| &rest[start..]);
    let path = path.trim_end_matches("config.json").trim_end_matches('/');
    let is_file = [".whl", ".gz", ".zip", ".git"].iter().any(|ending| path.contains(ending));
    let is_index = matches!(ecosystem, Python | Rust) && !is_file && !scheme.starts_with("git+");
    let scheme = scheme.rsplit('+').next()?;
    is_index.then(|| format!("{scheme}://{}{path}/", target.authority()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_gives_the_hosts_that_it_downloads_from_and_no_others() {
        for (path, text) in [
            ("web/.npmrc", "# registry=https://no.test\n@acme:registry=https://yes.test/npm/\n"),
            (".yarnrc.yml", "npmRegistryServer: \"https://yes.test\"\n"),
            (
                "package-lock.json",
                r#"{"resolved": "https://yes.test/a.tgz", "funding": {"url": "https://no.test"}}"#,
            ),
            ("yarn.lock", "# https://no.test\na@1:\n  resolved \"https://yes.test/a.tgz#1\"\n"),
            (
                "pnpm-lock.yaml",
                "resolution: {tarball: https://yes.test/a.tgz}\ndeprecated: see https://no.test\n",
            ),
            (
                "requirements/dev.txt",
                "six # https://no.test\n--extra-index-url https://me:word@yes.test/simple\n",
            ),
            ("dev-requirements.txt", "a @ git+https://yes.test/a.git\n"),
            (
                "pyproject.toml",
                "[project.urls]\nurl = 'https://no.test'\n[[tool.uv.index]]\nname = 'a'\nurl = 'https://yes.test'\n",
            ),
            (".pre-commit-config.yaml", "# https://no.test\nrepos:\n- repo: https://yes.test/hooks\n"),
            ("uv.lock", "sdist = { url = \"https://yes.test/a.tar.gz\" }\n"),
            ("Cargo.toml", "repository = \"https://no.test\"\na = { git = \"https://yes.test/a\" }\n"),
            (".cargo/config.toml", "[registries.a]\nindex = \"sparse+https://yes.test/\"\n"),
            (
                "Cargo.lock",
                "source = \"registry+https://no.test/index\"\nsource = \"git+https://yes.test/a#1\"\n",
            ),
            (
                "pom.xml",
                "<url>https://no.test</url><repositories><repository><url>https://yes.test/m</url></repository></repositories>",
            ),
            ("build.gradle.kts", "url = \"https://no.test\"\nmaven { url = uri(\"https://yes.test\") }"),
            ("gradle/wrapper/gradle-wrapper.properties", "distributionUrl=https\\://yes.test/gradle.zip\n"),
            ("Gemfile", "# https://no.test\nsource 'https://yes.test'\n"),
            (
                "composer.lock",
                r#"{"source": {"url": "https://no.test"}, "dist": {"type": "zip", "url": "https:\/\/yes.test\/a"}}"#,
            ),
            ("NuGet.Config", r#"<add key="a" value="https://yes.test/v3/index.json"/>"#),
            ("yarn.lock", "resolved \"http://169.254.1.1/a\"\nresolved \"https://yes.test/a\""),
        ] {
            let hosts = Manifest::at(path).unwrap_or_else(|| panic!("{path}")).hosts(text);
            assert_eq!(Vec::from_iter(hosts.iter().map(|host| &*host.host)), ["yes.test"], "{path}");
            assert!(!format!("{hosts:?}").contains("word"));
        }
        assert!(Manifest::at("docs/config.toml").is_none());
    }

    #[test]
    fn a_command_shows_which_package_managers_it_uses() {
        let used = ecosystems_of_command("./mvnw -q verify && .venv/bin/pip install -e . && echo good");
        assert_eq!(Vec::from_iter(used), [Python, Java]);
    }
}
