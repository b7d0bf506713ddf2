//! What differs between Unix and Windows. Each supplies the same names, and the rest of the engine uses only
//! these. What differs between Linux's and macOS's sandboxes is in `sandbox`.

pub(crate) mod atomic;
#[cfg(test)]
mod tests;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod kernel;

pub use kernel::enter;
pub(crate) use kernel::{
    Inside, connect_in, freeze_children, is_opaque, listen_in, load, make_opaque, make_transparent,
    physical_memory, shield_from_children,
};
pub(crate) use system::files::{
    anonymous_file, copy_link, create_entry, create_marked_entry, create_private, creation_mode, entry_mode,
    identity, is_reusable, link_file, link_target, make_removable, remove_link, replace,
};
pub(crate) use system::processes::{
    Group, Tree, command, is_root, on_shutdown, on_stop_request, own_user, remove_stop_channel, request_stop,
    shell,
};
pub use system::processes::{detach, spawn_detached};
pub(crate) use system::{
    NOWHERE, SYSTEM_VARIABLES, home_variables, listen, login_shell, system_path, variable_name,
};

/// The modes that git gives to a plain file, an executable one and a symbolic link.
pub const FILE: i32 = 0o100644;
pub const PROGRAM: i32 = 0o100755;
pub const LINK: i32 = 0o120000;

/// Whether `README` and `readme` are one file, as they are on the disks that these systems come with.
pub(crate) const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// Whether a write to a file that stays open raises an event at once. Elsewhere it may wait for the close.
pub(crate) const REPORTS_WRITES: bool = cfg!(target_os = "linux");

/// Which file this is, and when anything about it last changed. Setting its modified time counts as a change.
#[derive(Debug, Clone, Copy, PartialEq, Hash)]
pub(crate) struct Identity {
    pub number: u64,
    /// Comparable only with another of its kind.
    pub changed: (i64, i64),
}

/// What a job's processes use together.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Load {
    /// In bytes.
    pub memory: u64,
    pub processes: u64,
}
