//! Sharing jobs out among runners by their free slots.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::{Placement, Runner};

/// A runner can come back, and a job be stopped, without a slot coming free.
const LOOK_AGAIN: Duration = Duration::from_millis(200);

/// How many slots of each runner are taken, whichever runs they are for.
#[derive(Default)]
pub struct Seats {
    taken: Mutex<HashMap<String, u32>>,
    freed: Condvar,
}

/// One slot of a runner, which is free again when this is dropped.
pub struct Seat {
    seats: Arc<Seats>,
    pub(crate) placement: Placement,
}

impl Seats {
    /// A slot of the runner with the most free ones. `None` if none has come free in a moment.
    pub(crate) fn try_take(
        self: &Arc<Self>,
        runners: &[Runner],
        place: impl FnOnce(&Runner) -> Placement,
    ) -> Option<Seat> {
        let mut taken = self.taken.lock();
        let free = |runner: &&Runner| {
            runner.slots.saturating_sub(taken.get(&runner.config.id).copied().unwrap_or(0))
        };
        let Some(runner) = runners.iter().rev().max_by_key(free).filter(|runner| free(runner) > 0) else {
            self.freed.wait_for(&mut taken, LOOK_AGAIN);
            return None;
        };
        *taken.entry(runner.config.id.clone()).or_default() += 1;
        Some(Seat { seats: self.clone(), placement: place(runner) })
    }

    pub(crate) fn is_in_use(&self, id: &str) -> bool {
        self.taken.lock().get(id).is_some_and(|taken| *taken > 0)
    }

    /// For a process that runs there already, whether or not a slot is free.
    pub(crate) fn take_back(self: &Arc<Self>, placement: Placement) -> Seat {
        *self.taken.lock().entry(placement.runner.config.id.clone()).or_default() += 1;
        Seat { seats: self.clone(), placement }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.seats
            .taken
            .lock()
            .entry(self.placement.runner.config.id.clone())
            .and_modify(|taken| *taken -= 1);
        self.seats.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use nodgate_protocol::RunnerConfig;

    use super::super::Purpose;
    use super::*;

    #[test]
    fn jobs_go_where_most_slots_are_free_and_never_past_the_last() {
        let runners = [("small", 1), ("large", 3)].map(|(id, slots)| Runner {
            slots,
            ..Runner::new(RunnerConfig { id: id.into(), ..Default::default() }, "".as_ref())
        });
        let seats = Arc::new(Seats::default());
        let place = |runner: &Runner| Placement {
            runner: runner.clone(),
            others: vec![],
            keep: vec![],
            purpose: Purpose::Turn,
        };
        let mut taken = Vec::from_iter(std::iter::from_fn(|| seats.try_take(&runners, place)));
        let id = |seat: &Seat| seat.placement.runner.config.id.clone();
        assert_eq!(Vec::from_iter(taken.iter().map(id)), ["large", "large", "small", "large"]);
        taken.remove(2);
        assert_eq!(id(&seats.try_take(&runners, place).unwrap()), "small");
    }
}
