//! Following a package index to the hosts that hold its files.
//!
//! Where the door can read an index's pages it learns from those that pass. For the rest it fetches one page itself,
//! when a process first asks for a host that is not known.

use std::sync::LazyLock;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::Request;
use hyper::header::USER_AGENT;
use nodgate_core::hosts::Target;
use nodgate_protocol::{AllowedHost, Ecosystem};
use regex::bytes::Regex;

use super::Door;
use super::relay::Upstream;

const DEADLINE: Duration = Duration::from_secs(10);
/// More than one link's length, so that a link which two pieces share is found.
const OVERLAP: usize = 2048;

/// A page of an index, as it arrives.
pub(super) struct Page {
    index: AllowedHost,
    unread: Vec<u8>,
}

/// Each index with its host and path.
fn all(door: &Door) -> impl Iterator<Item = (&AllowedHost, Target, &str)> {
    door.spec.hosts.iter().filter_map(|allowed| {
        let address = allowed.index.as_deref()?;
        let (_, rest) = address.split_once("://")?;
        Some((allowed, Target::of_url(address)?, &rest[rest.find('/')?..]))
    })
}

fn is_secure(index: &AllowedHost) -> bool {
    index.index.as_ref().is_some_and(|address| address.starts_with("https:"))
}

pub(super) fn is_plain_index(door: &Door, target: &Target) -> bool {
    all(door).any(|(index, host, _)| !is_secure(index) && target.is_covered_by(&host.authority()))
}

impl Page {
    /// Only the index's own pages count. Its host may also serve what publishers wrote, with links to anywhere.
    pub fn at(door: &Door, target: &Target, path: &str) -> Option<Self> {
        let is_page = |index: &AllowedHost, rest: &str| match index.ecosystem {
            Some(Ecosystem::Rust) => rest == "config.json",
            _ => rest
                .trim_end_matches('/')
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)),
        };
        let (index, ..) = all(door).find(|(index, host, start)| {
            target.is_covered_by(&host.authority())
                && path.strip_prefix(start).is_some_and(|rest| is_page(index, rest))
        })?;
        Some(Self { index: index.clone(), unread: Vec::new() })
    }

    pub fn read(&mut self, door: &Door, piece: &[u8]) {
        static LINK: LazyLock<Regex> = LazyLock::new(|| {
            let origin = r#"(https?://[^/"'\s]+)"#;
            let file = r#"/[^"'\s]*\.(?:whl|tar\.gz|zip)"#;
            Regex::new(&format!(r#"(?-u)"dl"\s*:\s*"{origin}[/"]|(?:href=|"url"\s*:\s*)["']{origin}{file}"#))
                .expect("a valid pattern")
        });
        self.unread.extend_from_slice(piece);
        let mut last = &[][..];
        for origin in LINK.captures_iter(&self.unread).filter_map(|link| link.get(1).or(link.get(2))) {
            if std::mem::replace(&mut last, origin.as_bytes()) != origin.as_bytes() {
                door.admission.follow(&self.index, &String::from_utf8_lossy(origin.as_bytes()));
            }
        }
        self.unread.drain(..self.unread.len().saturating_sub(OVERLAP));
    }
}

/// Does its work once. Only an index that the process has been to is asked.
pub(super) async fn follow_all(door: &Door) {
    let mut followed = door.followed.lock().await;
    let reached = door.ledger.traffic().hosts;
    for (index, target, path) in all(door).filter(|(index, ..)| is_secure(index)) {
        let is_in_use = reached.iter().any(|visit| !visit.refused && target.is_covered_by(&visit.host));
        if is_in_use && followed.insert(index.index.clone()) {
            tokio::time::timeout(DEADLINE, follow(door, index, target, path)).await.ok();
        }
    }
}

async fn follow(door: &Door, index: &AllowedHost, target: Target, path: &str) -> Option<()> {
    // Every mirror of PyPI has pip.
    let path =
        format!("{path}{}", if index.ecosystem == Some(Ecosystem::Rust) { "config.json" } else { "pip/" });
    let pass = door.admission.pass(&target)?;
    let connection = door.dial_allowed(&target, super::dial::Scheme::Tunnel, pass).await.ok()?;
    let request = Request::builder().header(USER_AGENT, "nodgate").body(Default::default()).ok()?;
    let mut upstream = Upstream::new(target, true, Some(connection));
    let mut response =
        upstream.send(door, &path, request).await.ok().filter(|reply| reply.status().is_success())?;
    let mut page = Page { index: index.clone(), unread: Vec::new() };
    while let Some(frame) = response.frame().await {
        page.read(door, frame.ok()?.data_ref()?);
    }
    Some(())
}
