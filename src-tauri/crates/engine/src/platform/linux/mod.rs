//! What only Linux has. `other.rs` supplies the same names for the other systems.

mod entrance;
mod keeping;
mod load;
mod overlay;

pub use entrance::{Inside, enter};
pub(crate) use keeping::{connect_in, freeze_children, listen_in, shield_from_children};
pub(crate) use load::{load, physical_memory};
pub(crate) use overlay::{is_opaque, make_opaque, make_transparent};
