//! Stopping a job from another thread.

use std::sync::Arc;
use std::time::Duration;

use nodgate_protocol::{JobId, Timestamp};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::cores;
use crate::process::{Executor, Owner};

/// A sleep looks at the wall clock this often, since a timer stands still while the machine sleeps.
const CLOCK_CHECK: Duration = Duration::from_secs(60);

/// A job that waits for another's lock looks this often at whether it has been stopped.
const STOP_CHECK: Duration = Duration::from_millis(200);

pub struct CancelToken {
    executor: Arc<dyn Executor>,
    job: Owner,
    cancelled: Mutex<bool>,
    changed: Condvar,
}

impl CancelToken {
    pub fn new(executor: Arc<dyn Executor>, job: JobId) -> Self {
        Self { executor, job: Owner::Job(job), cancelled: Mutex::new(false), changed: Condvar::new() }
    }

    /// Also kills the job's processes.
    pub fn cancel(&self) {
        *self.cancelled.lock() = true;
        self.changed.notify_all();
        cores::wake();
        self.executor.processes(&self.job).iter().for_each(|process| self.executor.kill(process));
    }

    pub fn is_cancelled(&self) -> bool {
        *self.cancelled.lock()
    }

    /// For a lock that another job can hold for long. `None` if this job is cancelled while it waits.
    pub(super) fn lock<'l, T>(&self, lock: &'l Mutex<T>) -> Option<MutexGuard<'l, T>> {
        std::iter::repeat_with(|| lock.try_lock_for(STOP_CHECK))
            .find(|held| held.is_some() || self.is_cancelled())?
    }

    /// Returns early if the job is cancelled.
    pub fn sleep(&self, until: Timestamp) {
        let mut cancelled = self.cancelled.lock();
        while let (false, Ok(left @ 1..)) = (*cancelled, u64::try_from(until - crate::now())) {
            self.changed.wait_for(&mut cancelled, Duration::from_millis(left).min(CLOCK_CHECK));
        }
    }
}
