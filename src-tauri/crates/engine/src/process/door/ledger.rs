//! The record of where a process connected, and of the tokens that its requests used.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use nodgate_protocol::{HostVisit, Usage};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::records;

const FILE: &str = "traffic.json";
/// A process can make up names without end.
const MOST_REFUSED: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traffic {
    pub hosts: Vec<HostVisit>,
    /// What the replies that the door could read said that they used.
    pub used: Option<Usage>,
    /// For each port that the process serves on, the port on this computer's loopback that leads to it.
    pub published: BTreeMap<u16, u16>,
}

/// As last written. A refusal, a new host and a count of tokens are written at once; bytes only with one of those.
pub(crate) fn traffic(dir: &Path) -> Traffic {
    records::load(&dir.join(FILE)).ok().flatten().unwrap_or_default()
}

#[derive(Default)]
pub(super) struct Counts {
    pub sent: AtomicU64,
    pub received: AtomicU64,
}

pub(super) struct Ledger {
    file: PathBuf,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    reached: BTreeMap<String, Arc<Counts>>,
    /// With the name that led to each, in the order in which they were asked for.
    refused: Vec<(String, Option<String>)>,
    used: Option<Usage>,
    published: BTreeMap<u16, u16>,
}

impl Ledger {
    pub fn new(dir: &Path) -> Self {
        Self { file: dir.join(FILE), entries: Mutex::default() }
    }

    pub fn reached(&self, host: String) -> Arc<Counts> {
        if let Some(counts) = self.entries.lock().reached.get(&host) {
            return counts.clone();
        }
        self.change(|entries| {
            entries.refused.retain(|(refused, via)| *refused != host && via.as_ref() != Some(&host));
            entries.reached.entry(host).or_default().clone()
        })
    }

    pub fn refused(&self, host: String, via: Option<String>) {
        let is_new = |entries: &Entries| {
            entries.refused.len() < MOST_REFUSED && entries.refused.iter().all(|(known, _)| *known != host)
        };
        if is_new(&self.entries.lock()) {
            self.change(|entries| entries.refused.push((host, via)));
        }
    }

    pub fn used(&self, more: Usage) {
        self.change(|entries| entries.used = Some(entries.used.map_or(more, |used| used + more)));
    }

    pub fn published(&self, inside: u16, outside: u16) {
        self.change(|entries| entries.published.insert(inside, outside));
    }

    /// A record that cannot be written does not hold up the process. Its exit record has the whole of it.
    fn change<T>(&self, change: impl FnOnce(&mut Entries) -> T) -> T {
        let result = change(&mut self.entries.lock());
        records::save(&self.file, &self.traffic()).ok();
        result
    }

    pub fn traffic(&self) -> Traffic {
        let entries = self.entries.lock();
        let reached = entries.reached.iter().map(|(host, counts)| HostVisit {
            host: host.clone(),
            sent: counts.sent.load(Ordering::Relaxed),
            received: counts.received.load(Ordering::Relaxed),
            ..HostVisit::default()
        });
        let refused = entries.refused.iter().cloned();
        let refused =
            refused.map(|(host, via)| HostVisit { host, refused: true, via, ..HostVisit::default() });
        Traffic {
            hosts: reached.chain(refused).collect(),
            used: entries.used,
            published: entries.published.clone(),
        }
    }
}
