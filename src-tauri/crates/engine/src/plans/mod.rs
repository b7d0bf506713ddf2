//! Plan files on disk: finding a project's plan, reading it, changing it safely and noticing changes.
//! What a plan means is the core's business.

mod create;
mod file;
mod locate;
mod methods;
mod past;
mod watch;

pub use create::attachment;
pub use file::{load, update};
pub use locate::locate;
pub use past::read;
pub use watch::{Watch, watch};
