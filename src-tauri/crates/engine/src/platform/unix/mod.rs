//! Linux and macOS.

pub mod files;
pub mod processes;
#[cfg_attr(target_os = "linux", path = "descendants.rs")]
#[cfg_attr(not(target_os = "linux"), path = "group.rs")]
pub(super) mod tree;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::Listener;
use nodgate_protocol::Home;
use nodgate_protocol::wire::with_socket;

/// A path under which there can be no file.
pub const NOWHERE: &str = "/dev/null";

/// The variables that programs cannot work without.
pub const SYSTEM_VARIABLES: &[&str] = &[];

/// The one spelling of a variable's name.
pub fn variable_name(name: &str) -> String {
    name.into()
}

/// The variables that tell a program where its own files go.
pub fn home_variables(home: &Path, temporary: &Path) -> Vec<(&'static str, PathBuf)> {
    vec![("HOME", home.into()), ("TMPDIR", temporary.into())]
}

/// Searched for programs whatever `PATH` says.
pub fn system_path() -> Vec<PathBuf> {
    ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from).into()
}

/// The shell whose profile knows the person's `PATH`.
pub fn login_shell() -> Option<OsString> {
    std::env::var_os("SHELL").filter(|shell| !shell.is_empty())
}

/// The daemon's socket, and what it must send first on each connection.
pub fn listen(home: &Home) -> io::Result<(Listener, Vec<u8>)> {
    let listener = with_socket(home, |name| {
        ListenerOptions::new().name(name).reclaim_name(false).try_overwrite(true).create_tokio()
    });
    Ok((listener?, Vec::new()))
}
