//! The systems on which a sandbox has no network and no overlays, and a job's memory and processes are not measured.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind::Unsupported, PipeWriter};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;

use super::Load;

pub enum Inside {}

impl Inside {
    pub fn new() -> io::Result<(Self, Stdio)> {
        Err(Unsupported.into())
    }

    pub fn accept(&self, _count: usize) -> io::Result<(Vec<Option<TcpListener>>, PipeWriter)> {
        match *self {}
    }

    pub fn listening_ports(&self) -> io::Result<Vec<u16>> {
        match *self {}
    }

    pub fn connect(&self, _port: u16) -> io::Result<TcpStream> {
        match *self {}
    }
}

pub fn enter(_arguments: &[OsString]) -> io::Result<i32> {
    Err(Unsupported.into())
}

pub(crate) fn load(_most: Load, _is_sandboxed: bool) -> Load {
    Load::default()
}

pub fn physical_memory() -> Option<u64> {
    None
}

/// These four are for a runner, which runs Linux.
pub(crate) fn listen_in(_dir: &Path) -> io::Result<std::iter::Empty<File>> {
    Err(Unsupported.into())
}

pub(crate) fn connect_in(_dir: &Path) -> io::Result<File> {
    Err(Unsupported.into())
}

pub(crate) fn freeze_children(_is_frozen: bool) {}

pub(crate) fn shield_from_children() -> io::Result<()> {
    Err(Unsupported.into())
}

pub(crate) fn is_opaque(_folder: &Path) -> bool {
    false
}

pub(crate) fn make_opaque(_folder: &Path) -> io::Result<()> {
    Err(Unsupported.into())
}

pub(crate) fn make_transparent(_folder: &Path) -> io::Result<()> {
    Ok(())
}
