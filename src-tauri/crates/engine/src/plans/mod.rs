//! Plan files on disk: finding a project's plan, reading it, changing it safely and noticing changes.
//! What a plan means is the core's business.

pub(crate) mod create;
mod file;
pub(crate) mod locate;
pub(crate) mod past;
pub(crate) mod watch;

pub use create::attachment;
pub use file::{load, update};
pub use locate::locate;
pub use past::read;
pub use watch::{Watch, watch};
