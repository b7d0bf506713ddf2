//! Sharing a list of work among threads.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread;

use parking_lot::Mutex;

/// The results of `work` on batches of `size` items, in order.
pub fn on_every_core<T: Sync, R: Send>(items: &[T], size: usize, work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    on_threads(*CORES, items, size, work)
}

/// The same on no more than `most` threads. Each takes the next batch when it is free, so a busy core holds up no other.
pub fn on_threads<T: Sync, R: Send>(
    most: usize,
    items: &[T],
    size: usize,
    work: impl Fn(&[T]) -> R + Sync,
) -> Vec<R> {
    let threads = most.min(items.len().div_ceil(size));
    let batches = Mutex::new(items.chunks(size).enumerate());
    let take_turns = || {
        let taken = std::iter::from_fn(|| batches.lock().next());
        Vec::from_iter(taken.map(|(number, batch)| (number, work(batch))))
    };
    let mut results = thread::scope(|scope| {
        let others = Vec::from_iter((1..threads).map(|_| scope.spawn(take_turns)));
        let joined =
            others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        Vec::from_iter(take_turns().into_iter().chain(joined))
    });
    results.sort_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_batch_is_done_once_and_comes_back_in_its_place() {
        for count in [0, 1, 7, 1000] {
            let items = Vec::from_iter(0..count);
            let slow_copy = |batch: &[u32]| {
                thread::yield_now();
                batch.to_vec()
            };
            assert_eq!(on_threads(4, &items, 3, slow_copy).concat(), items);
        }
    }
}
