//! An executor's warning that it will soon end an agent's turn.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Each holds the limit, in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Warning {
    /// Half the time that it may print nothing has passed.
    Silent(u64),
    /// Three quarters of the time that it may take have passed.
    Slow(u64),
}

/// A limit, and how much of it is used.
pub(super) struct Clock {
    pub limit: Duration,
    pub used: Duration,
}

impl Warning {
    /// The warning that holds now, and how long it is until another could.
    pub(super) fn due(silence: Clock, time: Clock) -> (Option<Self>, Duration) {
        let waits = [
            (Self::Silent(silence.limit.as_secs()), (silence.limit / 2).saturating_sub(silence.used)),
            (Self::Slow(time.limit.as_secs()), (time.limit / 4 * 3).saturating_sub(time.used)),
        ];
        let due = waits.iter().find(|(_, wait)| wait.is_zero()).map(|(warning, _)| *warning);
        let next = waits.iter().map(|(_, wait)| *wait).filter(|wait| !wait.is_zero()).min();
        (due, next.unwrap_or(Duration::MAX))
    }
}
