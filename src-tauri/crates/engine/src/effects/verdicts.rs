//! What checks have found, so that no tree is checked twice.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use git2::Oid;
use nodgate_protocol::{CheckResult, Timestamp};
use parking_lot::Mutex;

use super::commands::Ran;

/// How many trees are remembered.
const REMEMBERED: usize = 1000;
/// How many of them a later run's trial looks at, for one project and its commands.
const RECENT: usize = 16;
/// A test can depend on the date.
const FRESH_FOR_MS: Timestamp = 12 * 3_600_000;

/// Every command on a tree without the change, whether or not an earlier one failed.
pub(super) type Baseline = Arc<Vec<Ran>>;

/// Names one tree's verdict.
#[derive(Clone)]
pub(super) struct Key {
    /// Stands for the run, the tree and the commands.
    pub own: String,
    pub tree: Oid,
    /// Stands for the project, the commands and the person's tools, if nothing else bears on the verdict.
    pub lasting: Option<String>,
}

#[derive(Clone)]
pub(super) struct Pass {
    pub tree: Oid,
    pub results: Vec<CheckResult>,
    at: Timestamp,
}

#[derive(Default)]
pub struct CheckCache {
    passed: Mutex<HashMap<String, Vec<CheckResult>>>,
    /// Those that did not pass at their only try.
    doubted: Mutex<HashSet<String>>,
    recent: Mutex<HashMap<String, Vec<Pass>>>,
    /// Each of these is locked while its commands run.
    baselines: Mutex<HashMap<String, Arc<Mutex<Option<Baseline>>>>>,
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

fn lock_for<T: Default>(locks: &Mutex<HashMap<String, Arc<Mutex<T>>>>, key: &Key) -> Arc<Mutex<T>> {
    let mut locks = locks.lock();
    if locks.len() >= REMEMBERED / 10 {
        locks.retain(|_, lock| Arc::strong_count(lock) > 1);
    }
    locks.entry(key.own.clone()).or_default().clone()
}

impl CheckCache {
    pub(super) fn remember(&self, key: &Key, results: &[CheckResult]) {
        let (mut passed, mut doubted) = (self.passed.lock(), self.doubted.lock());
        if passed.len() + doubted.len() >= REMEMBERED {
            passed.clear();
            doubted.clear();
        }
        if !results.iter().all(|result| result.passed) {
            doubted.insert(key.own.clone());
            return;
        }
        passed.insert(key.own.clone(), results.into());
        if let Some(lasting) = &key.lasting {
            let mut recent = self.recent.lock();
            let passes = recent.entry(lasting.clone()).or_default();
            passes.insert(0, Pass { tree: key.tree, results: results.into(), at: crate::now() });
            passes.truncate(RECENT);
        }
    }

    pub(super) fn passed(&self, key: &Key) -> Option<Vec<CheckResult>> {
        self.passed.lock().get(&key.own).cloned()
    }

    pub(super) fn is_doubted(&self, key: &Key) -> bool {
        self.doubted.lock().contains(&key.own)
    }

    /// The trees that have lately passed the same commands, in any run.
    pub(super) fn recent_passes(&self, key: &Key) -> Vec<Pass> {
        let passes = key.lasting.as_ref().and_then(|lasting| self.recent.lock().get(lasting).cloned());
        passes.into_iter().flatten().filter(|pass| crate::now() - pass.at < FRESH_FOR_MS).collect()
    }

    pub(super) fn baseline(&self, key: &Key) -> Arc<Mutex<Option<Baseline>>> {
        lock_for(&self.baselines, key)
    }

    pub(super) fn turn(&self, key: &Key) -> Arc<Mutex<()>> {
        lock_for(&self.turns, key)
    }
}
