//! Which hosts the door lets a process reach.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use nodgate_core::hosts::{self, Target};
use nodgate_protocol::{AllowedHost, Ecosystem, HostSource};
use parking_lot::Mutex;

use crate::records;

/// The hosts that the person has allowed by answering a question. The daemon replaces it while the process runs.
const ANSWERS: &str = "hosts.json";

pub(crate) fn save_answers(dir: &Path, hosts: &[String]) -> io::Result<()> {
    records::replace(&dir.join(ANSWERS), &serde_json::to_vec(hosts)?, records::Kind::Private)
}

pub(crate) fn answers(dir: &Path) -> Vec<String> {
    records::load(&dir.join(ANSWERS)).ok().flatten().unwrap_or_default()
}

pub(super) struct Admission {
    dir: PathBuf,
    /// Those of the grant, and those that its indexes have named.
    hosts: Mutex<Vec<AllowedHost>>,
}

/// Leave to connect to one host.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    /// Its name may lead to a private address.
    pub may_be_private: bool,
    pub ecosystem: Option<Ecosystem>,
}

/// Whoever controls a name can point it anywhere. So it may lead to a private address only if it spells one out, or
/// the person or their own tool chose it.
fn may_be_private(allowed: &AllowedHost) -> bool {
    let is_chosen = matches!(allowed.source, HostSource::Person | HostSource::Tool);
    hosts::names_private_address(&allowed.host) || (is_chosen && !allowed.host.starts_with('*'))
}

impl Admission {
    pub fn new(dir: &Path, hosts: Vec<AllowedHost>) -> Self {
        Self { dir: dir.into(), hosts: Mutex::new(hosts) }
    }

    pub fn pass(&self, target: &Target) -> Option<Pass> {
        let covers = |allowed: &&AllowedHost| target.is_covered_by(&allowed.host);
        let granted: Vec<_> = self.hosts.lock().iter().filter(covers).cloned().collect();
        if granted.is_empty() {
            let pass = Pass { may_be_private: target.address().is_some(), ecosystem: None };
            return answers(&self.dir).iter().any(|host| target.is_covered_by(host)).then_some(pass);
        }
        Some(Pass {
            may_be_private: granted.iter().any(may_be_private),
            ecosystem: granted.iter().find_map(|allowed| allowed.ecosystem),
        })
    }

    /// Whether a name that has this pass may be reached at this address.
    pub fn admits(&self, pass: Pass, address: SocketAddr) -> bool {
        pass.may_be_private
            || !hosts::is_private(address.ip())
            || self.pass(&Target::at(address.ip(), address.port())).is_some()
    }

    /// Allows a host that `index` names for its downloads, as far as the index itself is trusted.
    pub fn follow(&self, index: &AllowedHost, address: &str) {
        let named =
            index.ecosystem.and_then(|ecosystem| hosts::packages::allowed(address, ecosystem, index.source));
        let Some(named) = named.filter(|named| may_be_private(index) || !may_be_private(named)) else {
            return;
        };
        let named = AllowedHost { index: None, ..named };
        let mut hosts = self.hosts.lock();
        if !hosts.contains(&named) {
            hosts.push(named);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_to_a_private_address_only_if_the_person_chose_the_name_or_allowed_the_address() {
        let dir = tempfile::tempdir().unwrap();
        let hosts = [
            ("mirror.test", HostSource::Person),
            ("*.wide.test", HostSource::Person),
            ("locked.test", HostSource::LockFile),
        ];
        let admission =
            Admission::new(dir.path(), hosts.map(|(host, source)| AllowedHost::new(host, source)).into());
        let admits = |name, address: &str| {
            let pass = admission.pass(&Target::parse(name, 443).unwrap());
            pass.is_some_and(|pass| admission.admits(pass, address.parse().unwrap()))
        };
        let names = ["mirror.test", "a.wide.test", "locked.test", "asked.test"];
        assert_eq!(names.map(|name| admits(name, "192.0.2.1:443")), [true, true, true, false]);
        save_answers(dir.path(), &["asked.test".into()]).unwrap();
        assert_eq!(names.map(|name| admits(name, "192.0.2.1:443")), [true; 4]);
        assert_eq!(names.map(|name| admits(name, "10.0.0.1:443")), [true, false, false, false]);
        save_answers(dir.path(), &["asked.test".into(), "10.0.0.1".into()]).unwrap();
        assert_eq!(names.map(|name| admits(name, "10.0.0.1:443")), [true; 4]);
    }

    #[test]
    fn an_index_that_a_repository_names_cannot_open_a_private_address() {
        let dir = tempfile::tempdir().unwrap();
        let index =
            hosts::packages::allowed("https://index.test/", Ecosystem::Rust, HostSource::Project).unwrap();
        let admission = Admission::new(dir.path(), Vec::new());
        let opens = |address| {
            admission.follow(&index, address);
            admission.pass(&Target::of_url(address).unwrap()).is_some()
        };
        assert_eq!(["https://files.test/", "http://localhost:81/"].map(opens), [true, false]);
    }
}
