//! Windows 10 and later.

mod calls;
pub mod files;
pub mod processes;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::Listener;
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use nodgate_protocol::Home;
use nodgate_protocol::wire::Pipe;

use crate::platform::atomic::{self, Kind};

/// `/dev/null` would be a folder at the top of the drive, which any account may create.
pub const NOWHERE: &str = "NUL";

/// Without `SYSTEMROOT` there are no sockets, and compilers find their kits through the program folders.
pub const SYSTEM_VARIABLES: &[&str] = &[
    "COMMONPROGRAMFILES",
    "COMSPEC",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROGRAMW6432",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "USERNAME",
    "WINDIR",
];

/// `Path` and `PATH` are one variable.
pub fn variable_name(name: &str) -> String {
    name.to_ascii_uppercase()
}

pub fn home_variables(home: &Path, temporary: &Path) -> Vec<(&'static str, PathBuf)> {
    vec![
        ("HOME", home.into()),
        ("USERPROFILE", home.into()),
        ("APPDATA", home.join(r"AppData\Roaming")),
        ("LOCALAPPDATA", home.join(r"AppData\Local")),
        ("TEMP", temporary.into()),
        ("TMP", temporary.into()),
        ("TMPDIR", temporary.into()),
    ]
}

/// With Git's own, since a daemon that ran while Git was installed has the `PATH` from before.
pub fn system_path() -> Vec<PathBuf> {
    let places = [
        ("SYSTEMROOT", "System32"),
        ("SYSTEMROOT", r"System32\WindowsPowerShell\v1.0"),
        ("PROGRAMFILES", r"Git\cmd"),
        ("LOCALAPPDATA", r"Programs\Git\cmd"),
    ];
    places.iter().filter_map(|(top, rest)| Some(Path::new(&std::env::var_os(top)?).join(rest))).collect()
}

/// Every program starts with the person's whole `PATH`.
pub fn login_shell() -> Option<OsString> {
    None
}

pub fn listen(home: &Home) -> io::Result<(Listener, Vec<u8>)> {
    let random = || -> io::Result<String> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
    };
    let pipe = Pipe { name: format!("nodgate-{}", random()?), proof: random()? };
    let options = ListenerOptions::new().name(pipe.address()?).security_descriptor(calls::owner_only("")?);
    let listener = options.create_tokio()?;
    atomic::replace(&Pipe::file(home), &serde_json::to_vec(&pipe)?, Kind::Private)?;
    Ok((listener, pipe.proof.into_bytes()))
}
