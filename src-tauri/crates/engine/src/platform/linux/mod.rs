//! What only Linux has. `other.rs` supplies the same names for the other systems.

mod entrance;
mod load;

pub use entrance::{Inside, enter};
pub(crate) use load::{load, physical_memory};
