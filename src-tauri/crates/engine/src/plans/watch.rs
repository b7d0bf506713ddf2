//! Noticing that a plan changed.
//!
//! The folder is watched rather than the file, because many editors save by renaming a new file into
//! place. A save is several events, with the file empty or absent between them, so it is read once they stop.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use nodgate_protocol::{Context, Result};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::load;

const QUIET: Duration = Duration::from_millis(60);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Watches until it is dropped.
pub struct Watch {
    _watcher: RecommendedWatcher,
    seen: Arc<Mutex<Result<String>>>,
}

impl Watch {
    /// The owner's own change from `old` to `new` is no news. One made elsewhere before it still is.
    pub fn ignore_own_change(&self, old: String, new: String) {
        let mut seen = self.seen.lock();
        if *seen == Ok(old) {
            *seen = Ok(new);
        }
    }
}

/// Calls `changed`, on a thread of its own, whenever the file's text is no longer what it was.
pub fn watch(path: &Path, changed: impl Fn() + Send + 'static) -> Result<Watch> {
    let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).context("find the plan")?;
    let name = path.file_name().map(ToOwned::to_owned);
    let (touched, touches) = mpsc::sync_channel(1);
    let on_event = move |event: notify::Result<Event>| {
        let ours = |event: Event| {
            let named = event.paths.iter().any(|path| path.file_name() == name.as_deref());
            event.need_rescan() || named
        };
        if event.map_or(true, ours) {
            // A full channel already holds the same news.
            let _ = touched.try_send(());
        }
    };
    let changes_alone = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(on_event, changes_alone).context("watch the plan")?;
    watcher.watch(path.parent().unwrap_or(&path), RecursiveMode::NonRecursive).context("watch the plan")?;

    let seen = Arc::new(Mutex::new(load(&path)));
    let watch = Watch { _watcher: watcher, seen: seen.clone() };
    let follow = move || {
        while touches.recv().is_ok() {
            let began = Instant::now();
            while began.elapsed() < LONGEST_WAIT {
                match touches.recv_timeout(QUIET) {
                    Ok(()) => {}
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
            let mut seen = seen.lock();
            let now = load(&path);
            if now != *seen {
                *seen = now;
                drop(seen);
                changed();
            }
        }
    };
    thread::Builder::new().name("plan-watch".into()).spawn(follow).context("watch the plan")?;
    Ok(watch)
}
