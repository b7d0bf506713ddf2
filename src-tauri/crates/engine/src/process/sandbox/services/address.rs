//! Where a process's server listens, and pointing the project's variables at it.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use percent_encoding::percent_decode_str;
use url::Url;

use super::Variables;

pub(super) const LOOPBACK: &str = "127.0.0.1";

/// Below the ports that systems hand out themselves, so that none is given away before its server starts.
const PORTS: Range<u16> = 20_000..32_000;

/// How projects' variables speak of one kind of server.
pub(super) struct Vocabulary {
    /// How its addresses start.
    pub schemes: &'static [&'static str],
    /// How the names of its variables start, as in `DB_` for `DB_HOST`.
    pub prefixes: &'static [&'static str],
    pub usual_port: u16,
}

/// A variable that holds a whole address of a server on this computer.
pub(super) struct Address {
    pub variable: String,
    /// Java writes `jdbc:` before it.
    lead: &'static str,
    pub url: Url,
}

impl Address {
    pub fn user(&self) -> Option<String> {
        decoded(self.url.username())
    }

    pub fn password(&self) -> Option<String> {
        decoded(self.url.password()?)
    }

    pub fn database(&self) -> Option<String> {
        decoded(self.url.path().trim_start_matches('/'))
    }

    pub fn is_jdbc(&self) -> bool {
        !self.lead.is_empty()
    }

    pub fn store(self, variables: &mut Variables) {
        variables.insert(self.variable, format!("{}{}", self.lead, self.url));
    }
}

impl Vocabulary {
    pub fn addresses(&self, variables: &Variables) -> Vec<Address> {
        let parse = |(variable, value): (&String, &String)| {
            let lead = if value.starts_with("jdbc:") { "jdbc:" } else { "" };
            let url = Url::parse(&value[lead.len()..]).ok()?;
            let is_ours =
                self.schemes.contains(&url.scheme().split('+').next()?) && self.is_local(url.host_str()?);
            is_ours.then(|| Address { variable: variable.clone(), lead, url })
        };
        variables.iter().filter_map(parse).collect()
    }

    /// The variables that are named for the server and end in one of `fields`, as names and values.
    pub fn fields(&self, variables: &Variables, fields: &[&str]) -> Vec<(String, String)> {
        let is_named = |name: &str| {
            let stem = fields.iter().find_map(|field| name.strip_suffix(field));
            let ends_in = |stem: &str, prefix: &str| stem == prefix || stem.ends_with(&format!("_{prefix}"));
            stem.is_some_and(|stem| self.prefixes.iter().any(|prefix| ends_in(stem, prefix)))
        };
        let named = variables.iter().filter(|(name, value)| is_named(name) && !value.is_empty());
        named.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Chooses the server's port, and makes every variable that names a local server of this kind name it.
    pub fn redirect(&self, variables: &mut Variables, shares_network: bool) -> u16 {
        let port = if shares_network { free_port() } else { self.usual_port };
        for mut address in self.addresses(variables) {
            if address.url.set_host(Some(LOOPBACK)).is_ok() && address.url.set_port(Some(port)).is_ok() {
                address.store(variables);
            }
        }
        for (name, _) in self.fields(variables, &["PORT"]) {
            variables.insert(name, port.to_string());
        }
        for (name, host) in self.fields(variables, &["HOST"]) {
            if self.is_local(&host) {
                variables.insert(format!("{}PORT", name.trim_end_matches("HOST")), port.to_string());
                variables.insert(name, LOOPBACK.into());
            }
        }
        port
    }

    /// In a workflow, a service's container is also reached by the service's name.
    fn is_local(&self, host: &str) -> bool {
        matches!(host, "localhost" | LOOPBACK | "[::1]" | "::1" | "0.0.0.0" | "db")
            || self.schemes.contains(&host)
    }
}

/// Keeps other processes and other accounts out of a server on this computer's loopback.
pub(super) fn random_password() -> String {
    format!("{:016x}{:016x}", random(), random())
}

/// The standard library keys this hash from the system's source of randomness.
fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// They are handed out in turn, so two processes that start together get different ones.
fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(random()));
    let next = || PORTS.start + (NEXT.fetch_add(1, Ordering::Relaxed) % PORTS.len() as u64) as u16;
    let mut candidates = std::iter::repeat_with(next).take(PORTS.len());
    candidates.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()).unwrap_or(PORTS.start)
}

fn decoded(part: &str) -> Option<String> {
    (!part.is_empty()).then(|| percent_decode_str(part).decode_utf8_lossy().into_owned())
}
