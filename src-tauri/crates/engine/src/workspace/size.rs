//! How much the pools take up, and keeping that within a limit.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use super::Pools;
use crate::error::EngineResult;
use crate::platform;

/// Adds up files, each once however many names it has. Links are not followed, and what cannot be read is nothing.
#[derive(Default)]
pub struct Tally {
    seen: HashSet<u64>,
}

impl Tally {
    /// The bytes below `path` that it has not counted before.
    pub fn add(&mut self, path: &Path) -> u64 {
        let walk = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
        let size = |entry: ignore::DirEntry| {
            let found = entry.metadata().ok().filter(|found| found.is_file())?;
            let number = platform::identity(entry.path(), &found).map(|identity| identity.number);
            number.is_none_or(|number| self.seen.insert(number)).then_some(found.len())
        };
        walk.filter_map(size).sum()
    }
}

/// What the last look at the pools found.
#[derive(Clone, Copy)]
pub(super) struct Look {
    size: u64,
    free_space: u64,
}

impl Pools {
    /// Empties the folders that have rested longest, until all take up no more than `limit` bytes. Adding them up is
    /// slow, so that is done only once the disk has lost enough room for the limit to have been passed.
    pub fn shrink_to(&self, limit: u64) -> EngineResult<()> {
        let Some(mut last) = self.last_look.try_lock() else { return Ok(()) };
        let free_space = fs4::available_space(&self.root)?;
        if let Some(look) = last.as_mut() {
            *look = Look { size: look.size + look.free_space.saturating_sub(free_space), free_space };
            if look.size <= limit {
                return Ok(());
            }
        }
        let mut resting = self.unused(Duration::ZERO);
        resting.sort_by_cached_key(|slot| {
            std::cmp::Reverse(slot.metadata().and_then(|own| own.modified()).ok())
        });
        let mut tally = Tally::default();
        let mut sizes: Vec<_> = resting.into_iter().map(|slot| (tally.add(&slot), slot)).collect();
        let mut size = tally.add(&self.root) + sizes.iter().map(|own| own.0).sum::<u64>();
        while let Some((own, slot)) = sizes.pop().filter(|_| size > limit) {
            size -= if self.empty(&slot)? { own } else { 0 };
        }
        *last = Some(Look { size, free_space: fs4::available_space(&self.root)? });
        Ok(())
    }
}
