//! Naming hosts, and deciding whether a name covers a connection.
//!
//! A pattern is `name`, `name:port` or `*.name`. Without a port it covers 80 and 443. `localhost`, `127.0.0.1` and
//! `[::1]` are one host.

pub mod packages;

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr};

use nodgate_protocol::{AllowedHost, HostRequest, HostSource, HostVisit, Text, text};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

const WEB_PORTS: [u16; 2] = [80, 443];
const LONGEST_NAME: usize = 253;

/// Where one connection goes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// In lower case and ASCII. An IPv6 address has its brackets.
    name: String,
    pub port: u16,
}

impl Target {
    /// From `name:port`, or from `name` and the port that it implies.
    pub fn parse(authority: &str, usual_port: u16) -> Option<Self> {
        let (name, port) = split(authority)?;
        Some(Self { name, port: port.unwrap_or(usual_port) })
    }

    /// Only for an `http` or `https` address. A prefix such as `git+` or `sparse+` is passed over.
    pub fn of_url(address: &str) -> Option<Self> {
        let (scheme, rest) = address.trim().split_once("://")?;
        let scheme = scheme.rsplit('+').next().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let url = Url::parse(&format!("{scheme}://{rest}")).ok()?;
        Self::parse(url.host_str()?, url.port_or_known_default()?)
    }

    pub fn at(address: IpAddr, port: u16) -> Self {
        let name = match address.to_canonical() {
            IpAddr::V4(address) => address.to_string(),
            IpAddr::V6(address) => format!("[{address}]"),
        };
        Self { name, port }
    }

    /// Without brackets, as a resolver or a certificate has it.
    pub fn name(&self) -> &str {
        self.name.trim_matches(['[', ']'])
    }

    /// Always with its port.
    pub fn authority(&self) -> String {
        format!("{}:{}", self.name, self.port)
    }

    /// The address that its name spells out, if it does.
    pub fn address(&self) -> Option<IpAddr> {
        if self.name == "localhost" { Some(Ipv4Addr::LOCALHOST.into()) } else { self.name().parse().ok() }
    }

    pub fn is_loopback(&self) -> bool {
        self.address().is_some_and(|address| address.to_canonical().is_loopback())
    }

    pub fn is_covered_by(&self, pattern: &str) -> bool {
        let domain = pattern.strip_prefix("*.");
        let Some((name, port)) = split(domain.unwrap_or(pattern)) else { return false };
        let is_localhost = |name: &str| matches!(name, "localhost" | "127.0.0.1" | "[::1]");
        let has_name = match domain {
            Some(_) => self.name.strip_suffix(&name).is_some_and(|rest| rest.ends_with('.')),
            None => self.name == name || (is_localhost(&self.name) && is_localhost(&name)),
        };
        has_name && port.map_or(WEB_PORTS.contains(&self.port), |port| port == self.port)
    }
}

/// The pattern that a person would write for it.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&if WEB_PORTS.contains(&self.port) {
            self.name.clone()
        } else {
            self.authority()
        })
    }
}

fn split(authority: &str) -> Option<(String, Option<u16>)> {
    let (name, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
        Some((name, port)) => (name, Some(port.parse().ok().filter(|port| *port != 0)?)),
        None => (authority, None),
    };
    let host = Host::parse(name.strip_suffix('.').unwrap_or(name)).ok()?;
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match &host {
        Host::Domain(name) if name.len() > LONGEST_NAME || !name.split('.').all(is_label) => None,
        _ => Some((host.to_string(), port)),
    }
}

/// The one spelling of a pattern that someone typed. A whole address stands for its host.
pub fn pattern(typed: &str) -> Option<String> {
    let typed = typed.trim();
    if typed.contains("://") {
        return of_url(typed);
    }
    let domain = typed.strip_prefix("*.");
    let (name, port) = split(domain.unwrap_or(typed))?;
    // `*.com` would be most of the internet.
    if domain.is_some() && (!name.contains('.') || name.parse::<IpAddr>().is_ok()) {
        return None;
    }
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    Some(format!("{}{name}{port}", if domain.is_some() { "*." } else { "" }))
}

/// The pattern for an address's host.
pub fn of_url(address: &str) -> Option<String> {
    Target::of_url(address).map(|target| target.to_string())
}

/// Whether a pattern spells out an address on this computer or its own network.
pub fn names_private_address(pattern: &str) -> bool {
    Target::parse(pattern, 443).and_then(|target| target.address()).is_some_and(is_private)
}

/// Whether a repository has named it in a way that its being public does not answer for.
pub fn needs_a_yes(allowed: &AllowedHost) -> bool {
    let is_of_repository = matches!(allowed.source, HostSource::Project | HostSource::LockFile);
    is_of_repository && (allowed.ecosystem.is_none() || names_private_address(&allowed.host))
}

pub fn names(hosts: &[AllowedHost]) -> BTreeSet<&str> {
    hosts.iter().map(|allowed| allowed.host.as_str()).collect()
}

/// A request for each host that a job was refused.
pub fn requests(visits: &[HostVisit]) -> Vec<HostRequest> {
    let request = |HostVisit { host, via, .. }: &HostVisit| HostRequest {
        host: host.clone(),
        via: via.clone(),
        private: names_private_address(host),
    };
    visits.iter().filter(|visit| visit.refused).map(request).collect()
}

pub fn list(requests: &[HostRequest]) -> Text {
    crate::words::list(&Vec::from_iter(requests.iter().map(|request| &request.host)))
}

/// The title and the line of the question. `asker` is a task, or set-up.
pub fn question(asker: Text, requests: &[HostRequest]) -> (Text, Text) {
    (
        text!("{asker} wants {hosts}", hosts = list(requests)),
        text!("It was not let through, and nothing was sent"),
    )
}

/// Whether an address is this computer's, its own network's, or a cloud machine's metadata service.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let [first, second, ..] = address.octets();
            let is_shared = first == 100 && second & 0xc0 == 64;
            address.is_loopback()
                || address.is_private()
                || address.is_link_local()
                || is_shared
                || matches!(first, 0 | 224..)
        }
        IpAddr::V6(address) => match address.segments() {
            // These carry an IPv4 address, which a gateway then connects to.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_private(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => first & 0xe000 != 0x2000,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_its_own_host_and_ports_and_no_lookalike() {
        for (pattern, authority, covered) in [
            ("example.com", "EXAMPLE.com.:443", true),
            ("example.com", "example.com:80", true),
            ("example.com", "example.com:22", false),
            ("example.com", "docs.example.com:443", false),
            ("example.com:8443", "example.com:8443", true),
            ("example.com:8443", "example.com:443", false),
            ("*.example.com", "a.b.example.com:443", true),
            ("*.example.com", "example.com:443", false),
            ("*.example.com", "badexample.com:443", false),
            ("localhost:8080", "127.0.0.1:8080", true),
            ("localhost:8080", "[::1]:8080", true),
            ("localhost:8080", "127.0.0.1:8081", false),
            ("localhost", "localhost:5432", false),
        ] {
            let target = Target::parse(authority, 443).unwrap();
            assert_eq!(target.is_covered_by(pattern), covered, "{pattern} {authority}");
        }
    }

    #[test]
    fn what_is_typed_gets_one_spelling_or_is_refused() {
        for (typed, spelled) in [
            (" Docs.Example.com ", Some("docs.example.com")),
            ("https://me:word@example.com:8443/path", Some("example.com:8443")),
            ("bücher.example", Some("xn--bcher-kva.example")),
            ("0x7f.1:81", Some("127.0.0.1:81")),
            ("*.example.com:444", Some("*.example.com:444")),
            ("*", None),
            ("*.com", None),
            ("", None),
            ("example.com/path", None),
            ("example.com:0", None),
            ("example.com:70000", None),
            ("a b.example", None),
            ("ssh://example.com", None),
        ] {
            assert_eq!(pattern(typed).as_deref(), spelled, "{typed}");
        }
    }

    #[test]
    fn private_addresses_are_known_in_every_spelling() {
        let private = "127.8.0.1 10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 \
                       ::ffff:10.0.0.1 fd00::1 fe80::1 64:ff9b::a00:1 2002:7f00:1::";
        let public = "192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::c000:201";
        for (addresses, expected) in [(private, true), (public, false)] {
            for address in addresses.split(' ') {
                assert_eq!(is_private(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
