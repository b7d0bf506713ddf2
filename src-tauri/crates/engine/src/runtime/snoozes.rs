//! The timer that brings snoozed Inbox items back.

use std::time::Duration;

use nodgate_protocol::*;

use super::Engine;
use crate::error::EngineResult;
use crate::store::inbox;

/// A timer stands still while the machine sleeps, so the wall clock is looked at this often.
const CLOCK_CHECK: i64 = 60_000;

impl Engine {
    /// Ends the snoozes that are due now, and the others when their time comes.
    pub(crate) fn start_snooze_timer(&self) -> EngineResult<()> {
        self.db(|db| inbox::wake(db, crate::now()))?;
        let engine = self.clone();
        std::thread::spawn(move || {
            let mut store = engine.store.lock();
            loop {
                let (woken, next) = inbox::wake(&store.db, crate::now()).unwrap_or((0, Some(Timestamp::MAX)));
                if woken > 0 {
                    engine.announce();
                }
                match next.map(|next| (next - crate::now()).clamp(0, CLOCK_CHECK).unsigned_abs()) {
                    Some(left) => _ = engine.snoozed.wait_for(&mut store, Duration::from_millis(left)),
                    None => engine.snoozed.wait(&mut store),
                }
            }
        });
        Ok(())
    }
}
