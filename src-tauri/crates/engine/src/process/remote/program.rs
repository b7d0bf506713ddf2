//! The build of Nodgate's program that a runner is given.

use std::path::{Path, PathBuf};

use nodgate_protocol::{Error, ErrorCode, Result, RunnerConfig, text};

use super::digest;
use crate::upgrade::own_program;

/// Where the installers put the builds for Linux, from the folder of this program.
const PACKED: &str = if cfg!(target_os = "macos") { "../Resources" } else { "" };

/// Changes whenever the program does, so a runner never mixes two versions.
pub(super) fn name(config: &RunnerConfig) -> String {
    let file = config.program.as_ref().map_or(own_program(), Path::new);
    let stamp = file.metadata().ok().map(|found| (found.len(), found.modified().ok()));
    format!("nodgate-{}-{:.12}", env!("CARGO_PKG_VERSION"), digest(format!("{stamp:?}").as_bytes()))
}

/// `processor` is as `uname -m` or a container engine names it.
pub(super) fn for_linux(config: &RunnerConfig, processor: &str) -> Result<PathBuf> {
    let processor = match processor {
        "amd64" => "x86_64",
        "arm64" => "aarch64",
        other => other,
    };
    let file = match &config.program {
        Some(named) => named.into(),
        None if cfg!(target_os = "linux") && processor == std::env::consts::ARCH => own_program().into(),
        None => own_program().with_file_name(PACKED).join(format!("nodgate-linux-{processor}")),
    };
    if file.is_file() {
        return Ok(file);
    }
    let message = text!(
        "{id} needs a build of Nodgate for Linux on {processor}, and there is none at {file}.",
        id = config.id,
        file = file.display()
    );
    Err(Error::new(ErrorCode::RunnerFailed, message)
        .hint(text!("Put this version's `nodgate` for Linux there, or name it as the runner's `program`.")))
}

/// The loader and the libraries that this very program runs on, the loader first. With them it runs in any image.
pub(super) fn own_libraries() -> Vec<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let files = maps.lines().filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..])));
    let named = |file: &Path, test: fn(&str) -> bool| {
        file.file_name().is_some_and(|name| test(&name.to_string_lossy()))
    };
    let mut libraries: Vec<_> =
        files.filter(|file| named(file, |name| name.contains(".so")) && file.is_file()).collect();
    libraries.sort_by_key(|file| (!named(file, |name| name.starts_with("ld-")), file.clone()));
    libraries.dedup();
    libraries
}

/// The name that a program asks for a library by: `libz.so.1` for the file `libz.so.1.2.13`.
pub(super) fn library_name(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    match name.split_once(".so.") {
        Some((stem, version)) => format!("{stem}.so.{}", version.split('.').next().unwrap_or_default()),
        None => name.into(),
    }
}
