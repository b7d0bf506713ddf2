//! When to look at a background job's logs again, and how long they have been silent. It is not stored: a look
//! that finds nothing new costs no write.

use nodgate_protocol::{BackgroundJobSpec, Timestamp};

use super::Stamp;
use super::spec::milliseconds;

/// Idle looks are at most this far apart, unless the interval itself is longer.
const SLOWEST: i64 = 300_000;
/// A look that is later than this means that the machine slept, and the command with it.
const ASLEEP: i64 = 30_000;

pub struct Pulse {
    interval: i64,
    stall: i64,
    stamps: Vec<Stamp>,
    changed_at: Timestamp,
    pause: i64,
    /// When the next look is.
    pub due: Timestamp,
}

impl Pulse {
    pub fn new(spec: &BackgroundJobSpec, stamps: Vec<Stamp>, now: Timestamp) -> Self {
        let (interval, stall) = (milliseconds(spec.interval_seconds), milliseconds(spec.stall_seconds));
        Self { interval, stall, stamps, changed_at: now, pause: interval, due: now + interval.min(stall) }
    }

    /// Returns for how many milliseconds the logs have been as they are: 0 if they just changed.
    pub fn look(&mut self, stamps: &[Stamp], now: Timestamp) -> i64 {
        if now - self.due > ASLEEP {
            self.changed_at += now - self.due;
        }
        if self.stamps == stamps {
            self.pause = (2 * self.pause).min((16 * self.interval).min(SLOWEST)).max(self.interval);
        } else {
            (self.stamps, self.changed_at, self.pause) = (stamps.into(), now, self.interval);
        }
        let stalls_at = Some(self.changed_at + self.stall).filter(|&at| at > now);
        self.due = (now + self.pause).min(stalls_at.unwrap_or(Timestamp::MAX));
        now - self.changed_at
    }
}
