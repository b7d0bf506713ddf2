//! Checks take turns on the machine's cores, whichever run they belong to.

use std::sync::LazyLock;

use parking_lot::{Condvar, Mutex};

use super::CancelToken;

/// A small machine still runs as many as the merge queue has, since checks often wait rather than work.
const FEWEST: usize = 4;

/// Static, since the cores are the machine's. No other lock but a token's is taken under it.
static FREE: LazyLock<Mutex<usize>> =
    LazyLock::new(|| Mutex::new(std::thread::available_parallelism().map_or(1, usize::from).max(FEWEST)));
static CHANGED: Condvar = Condvar::new();

pub(super) struct Core(());

impl Core {
    /// `None` if the job is stopped while it waits.
    pub(super) fn take(cancel_token: &CancelToken) -> Option<Self> {
        let mut free = FREE.lock();
        CHANGED.wait_while(&mut free, |free| *free == 0 && !cancel_token.is_cancelled());
        *free = free.checked_sub(1)?;
        Some(Self(()))
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        *FREE.lock() += 1;
        wake();
    }
}

/// Has every waiting job check whether it has been cancelled.
pub(super) fn wake() {
    let _free = FREE.lock();
    CHANGED.notify_all();
}
