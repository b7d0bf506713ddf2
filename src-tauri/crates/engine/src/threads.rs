//! Sharing a list of work among threads.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread;

/// The results of `work` on batches of no fewer than `least` items, in order.
pub fn on_every_core<T: Sync, R: Send>(items: &[T], least: usize, work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    in_batches(items, items.len().div_ceil(*CORES).max(least), work)
}

/// The results of `work` on batches of `size` items, in order. Each batch has a thread.
pub fn in_batches<T: Sync, R: Send>(items: &[T], size: usize, work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let mut batches = items.chunks(size);
    thread::scope(|scope| {
        let own = batches.next();
        let others: Vec<_> = batches.map(|batch| scope.spawn(|| work(batch))).collect();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        own.map(&work).into_iter().chain(joined).collect()
    })
}
