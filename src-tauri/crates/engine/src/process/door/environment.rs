//! Making a process's door, and the variables that lead its programs through it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::{fs, io};

use nodgate_protocol::{AllowedHost, Ecosystem};

use super::certificates::{self, Identity};
use super::{DoorSpec, Key, PORT, Proxies, mirrors_of};
use crate::platform;

const PROXY_VARIABLES: [&str; 6] =
    ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"];

/// Each replaces all that its programs trust.
const BUNDLE_VARIABLES: [&str; 10] = [
    "AWS_CA_BUNDLE",
    "BUNDLE_SSL_CA_CERT",
    "CARGO_HTTP_CAINFO",
    "COMPOSER_CAFILE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
    "npm_config_cafile",
];

/// Each adds to what its programs trust.
const EXTRA_VARIABLES: [&str; 3] =
    ["NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", nodgate_agent::CERTIFICATES];

const BUNDLE: &str = "trusted.pem";
const JAVA_STORE: &str = "trusted.jks";

const SYSTEM_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// Where an ecosystem's own setting of a proxy would win over the usual variables.
const TOOL_VARIABLES: [(Ecosystem, &str); 5] = [
    (Ecosystem::Node, "npm_config_proxy"),
    (Ecosystem::Node, "npm_config_https_proxy"),
    (Ecosystem::Node, "YARN_PROXY"),
    (Ecosystem::Python, "PIP_PROXY"),
    (Ecosystem::Rust, "CARGO_HTTP_PROXY"),
];

/// Where the process behind a door runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    SharedLoopback,
    OwnLoopback,
    /// It has a loopback of its own there, and knows nothing of what this computer's network needs it to trust.
    Runner,
}

/// What a door is made from. Not `Debug`, since a proxy's address can hold a password.
pub(crate) struct DoorPlan<'a> {
    pub place: Place,
    pub hosts: Vec<AllowedHost>,
    /// The hosts that the person has allowed so far by answering questions.
    pub answers: &'a [String],
    pub keys: Vec<Key>,
    pub proxies: Proxies,
    pub tool_proxies: BTreeMap<Ecosystem, String>,
    /// The files that hold the certificates which the person trusts, among others.
    pub trusted: BTreeSet<PathBuf>,
    pub publishes: bool,
}

impl DoorPlan<'_> {
    /// Certificates are written into `folder`, which the process must be able to read if it has keys.
    pub fn carry_out(mut self, folder: &Path) -> io::Result<DoorSpec> {
        let is_inside = self.place != Place::SharedLoopback;
        let port = match is_inside {
            true => PORT,
            false => TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port(),
        };
        self.keys.retain(|key| !key.hosts.is_empty());
        let trusted: Vec<_> = self.trusted.into_iter().filter(|file| file.is_file()).collect();
        let made = (!self.keys.is_empty()).then(Identity::new).transpose().map_err(io::Error::other)?;
        let (identity, authority) = made.unzip();
        if identity.is_some() || self.place == Place::Runner {
            write_certificates(&authority.unwrap_or_default(), &trusted, &self.keys, folder)?;
        }
        let patterns = self.hosts.iter().map(|allowed| &allowed.host).chain(self.answers);
        let mirrors: BTreeMap<_, _> =
            patterns.filter(|_| is_inside).flat_map(|host| mirrors_of(host)).collect();
        Ok(DoorSpec {
            port,
            is_inside,
            mirrors: mirrors.into_iter().collect(),
            hosts: self.hosts,
            keys: self.keys,
            identity,
            trusted,
            proxies: self.proxies,
            tool_proxies: self.tool_proxies,
            publishes: self.publishes && is_inside,
        })
    }
}

impl DoorSpec {
    /// Changes `env`, which is all of the process's environment, to use the door. `folder` holds its certificates.
    pub fn lead_through(&self, env: &mut BTreeMap<String, String>, folder: &Path) {
        let port = self.port;
        let for_tools =
            TOOL_VARIABLES.iter().filter(|(ecosystem, _)| self.tool_proxies.contains_key(ecosystem));
        let proxies: Vec<_> = PROXY_VARIABLES.into_iter().chain(for_tools.map(|(_, name)| *name)).collect();
        let replaced = [&proxies[..], &["all_proxy", "no_proxy"]].concat();
        env.retain(|name, _| !replaced.iter().any(|other| other.eq_ignore_ascii_case(name)));
        env.extend(proxies.iter().map(|name| (name.to_string(), format!("http://127.0.0.1:{port}"))));
        // Without a loopback of its own, a process would otherwise take its stand-in straight to this computer.
        let key_hosts = self.keys.iter().flat_map(|key| &key.hosts);
        if self.is_inside || key_hosts.flat_map(|host| mirrors_of(host)).next().is_none() {
            env.extend(
                ["NO_PROXY", "no_proxy"].map(|name| (name.into(), "localhost,127.0.0.1,::1,0.0.0.0".into())),
            );
        }
        env.insert("NODE_USE_ENV_PROXY".into(), "1".into());
        // Java reads no variable for this, and Maven's newer transport reads its properties only when told to.
        let mut java: Vec<_> = ["http", "https"]
            .map(|scheme| format!("-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}"))
            .into();
        java.push("-Daether.connector.http.useSystemProperties=true".into());
        // Java would reach the door as `::ffff:127.0.0.1`, which Seatbelt does not take for `localhost`.
        java.extend(cfg!(target_os = "macos").then(|| "-Djava.net.preferIPv4Stack=true".into()));
        let path = |file| folder.join(file).to_string_lossy().into_owned();
        if self.identity.is_some() {
            // Windows has no file of its authorities, so a bundle made there would lack every public one.
            let replaced = BUNDLE_VARIABLES.iter().filter(|_| cfg!(unix));
            env.extend(replaced.chain(&EXTRA_VARIABLES).map(|name| (name.to_string(), path(BUNDLE))));
        }
        // Maven splits its options at spaces.
        if is_for_registries(&self.keys) && !path(JAVA_STORE).contains(' ') {
            java.push(format!("-Djavax.net.ssl.trustStore={}", path(JAVA_STORE)));
        }
        for name in ["MAVEN_OPTS", "GRADLE_OPTS"] {
            let options = env.get(name).into_iter().chain(&java).map(String::as_str);
            env.insert(name.into(), options.collect::<Vec<_>>().join(" "));
        }
    }
}

/// On a runner: writes into `folder` the certificates that were `given`, with the runner's `own` and its system's, and has
/// `env` name that file. Returns whether any were given.
pub(crate) fn trust_on_runner(
    env: &mut BTreeMap<String, String>,
    given: &Path,
    own: impl Iterator<Item = PathBuf>,
    folder: &Path,
) -> io::Result<bool> {
    let given = given.join(BUNDLE);
    if !given.is_file() {
        return Ok(false);
    }
    write_certificates("", &Vec::from_iter(own.chain([given])), &[], folder)?;
    let file = folder.join(BUNDLE).to_string_lossy().into_owned();
    env.extend(BUNDLE_VARIABLES.iter().chain(&EXTRA_VARIABLES).map(|name| (name.to_string(), file.clone())));
    Ok(true)
}

fn is_for_registries(keys: &[Key]) -> bool {
    keys.iter().any(|key| !key.is_for_model)
}

/// What the process trusts: `authority`, besides what the system and the person do.
fn write_certificates(authority: &str, trusted: &[PathBuf], keys: &[Key], folder: &Path) -> io::Result<()> {
    let system = SYSTEM_BUNDLES.iter().map(PathBuf::from).find(|file| file.exists());
    let all =
        authority.to_owned() + &certificates::bundle(system.iter().chain(trusted).collect::<BTreeSet<_>>());
    platform::create_private(folder)?;
    if is_for_registries(keys) {
        fs::write(folder.join(JAVA_STORE), certificates::java_store(&all))?;
    }
    fs::write(folder.join(BUNDLE), all)
}
