//! Linux's file events for every workspace, on one queue, since a user has few of those to spare.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::touched::Touched;
use crate::git::tree;

/// Editors and development servers need the rest of the user's watches.
const SHARE_OF_WATCHES: usize = 4;

struct Queue {
    events: OwnedFd,
    /// The workspace and the folder of each watch.
    watches: HashMap<i32, (u64, String)>,
    most_watches: usize,
    touched: HashMap<u64, Touched>,
}

static QUEUE: LazyLock<Option<Mutex<Queue>>> = LazyLock::new(|| {
    let allowed: usize =
        std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
    Some(Mutex::new(Queue {
        events: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
        watches: HashMap::new(),
        most_watches: allowed / SHARE_OF_WATCHES,
        touched: HashMap::new(),
    }))
});

impl Queue {
    fn drain(&mut self) {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        loop {
            let event = match reader.next() {
                Err(rustix::io::Errno::AGAIN) => return,
                Ok(event) if !event.events().contains(ReadFlags::QUEUE_OVERFLOW) => event,
                lost => {
                    self.touched.values_mut().for_each(|touched| *touched = Touched::everything());
                    if lost.is_err() {
                        return;
                    }
                    continue;
                }
            };
            let Some((workspace, folder)) = self.watches.get(&event.wd()) else { continue };
            let touched = self.touched.entry(*workspace).or_default();
            let flags = event.events();
            touched.folders.insert(folder.clone());
            if let Some(name) = event.file_name().filter(|_| flags.contains(ReadFlags::ISDIR)) {
                touched.trees.insert(tree::join(folder, &name.to_string_lossy()));
            } else if flags.intersects(ReadFlags::MOVE_SELF | ReadFlags::IGNORED) {
                touched.trees.insert(folder.clone());
            }
            if flags.contains(ReadFlags::IGNORED) {
                self.watches.remove(&event.wd());
            }
        }
    }
}

/// One workspace's part of the queue.
pub struct FolderWatch(u64);

impl Default for FolderWatch {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl FolderWatch {
    /// `path` is the folder's place in the workspace.
    pub fn add(&self, folder: &Path, path: &str) {
        let Some(mut queue) = QUEUE.as_ref().map(Mutex::lock) else { return };
        let changes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB | WatchFlags::CREATE;
        let flags =
            changes | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MOVE_SELF | WatchFlags::DONT_FOLLOW;
        let room = queue.watches.len() < queue.most_watches;
        match room.then(|| inotify::add_watch(&queue.events, folder, flags)) {
            Some(Ok(watch)) => drop(queue.watches.insert(watch, (self.0, path.to_owned()))),
            _ => drop(queue.touched.insert(self.0, Touched::everything())),
        }
    }

    /// What was touched since the last call.
    pub fn take(&self, root: &Path) -> Touched {
        let Some(mut queue) = QUEUE.as_ref().map(Mutex::lock) else { return Touched::everything() };
        queue.drain();
        let heard = queue.touched.insert(self.0, Touched::default());
        // An event of our own must come through: then this very folder is watched, and the queue works.
        let poked = std::fs::File::open(root).and_then(|root| root.set_modified(SystemTime::now()));
        queue.drain();
        let echo = queue.touched.insert(self.0, Touched::default()).unwrap_or_default();
        let works = poked.is_ok() && echo.trees.is_empty() && echo.folders.iter().eq([""]);
        heard.filter(|_| works).unwrap_or_else(Touched::everything)
    }
}

impl Drop for FolderWatch {
    fn drop(&mut self) {
        let Some(mut queue) = QUEUE.as_ref().map(Mutex::lock) else { return };
        let Queue { events, watches, touched, .. } = &mut *queue;
        for (watch, _) in watches.extract_if(|_, (workspace, _)| *workspace == self.0) {
            inotify::remove_watch(&*events, watch).ok();
        }
        touched.remove(&self.0);
    }
}
