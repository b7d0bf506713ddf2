//! The door, against servers of the tests' own. A test that names any other host runs where no route leads out.

mod caps;
mod keys;
mod questions;
mod reach;
pub mod servers;

use crate::project::Project;

/// Shell code that prints a page or a refusal. It asks the door even for an address on loopback.
fn fetch(address: &str) -> String {
    format!("curl --silent --noproxy '' http://{address}")
}

impl Project {
    /// Adds lines to the builder's settings.
    fn give_builder(&self, settings: &str) {
        self.user_config(
            &(self.worker("builder", "builder") + settings + "\n" + &self.worker("reviewer", "reviewer")),
        );
    }

    fn signalled(&self, name: &str) -> String {
        std::fs::read_to_string(self.signals.join(name)).unwrap_or_default()
    }
}
