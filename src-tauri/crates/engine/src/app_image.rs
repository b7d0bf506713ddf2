//! Running from an AppImage, whose files exist only while its window is open.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use nodgate_protocol::Home;

/// The command that starts the daemon. From an AppImage it is a lasting copy of this program, without the
/// image's libraries in its environment: git and the agents would load those in place of the system's.
pub fn daemon_command(home: &Home) -> io::Result<Command> {
    let own = crate::upgrade::own_program();
    let Some(image) = env::var_os("APPDIR").map(PathBuf::from).filter(|image| is_within(own, image)) else {
        return Ok(Command::new(own));
    };
    let mut command = Command::new(lasting_copy(own, &home.private().join("bin"))?);
    command
        .env_clear()
        .envs(env::vars_os().filter_map(|(name, value)| Some((name, without(&image, value)?))));
    Ok(command)
}

fn is_within(path: &Path, image: &Path) -> bool {
    image.parent().is_some() && path.starts_with(image)
}

/// `None` if it named nothing but the image.
fn without(image: &Path, value: OsString) -> Option<OsString> {
    if !env::split_paths(&value).any(|path| path.starts_with(image)) {
        return Some(value);
    }
    let rest =
        env::split_paths(&value).filter(|path| !path.starts_with(image) && !path.as_os_str().is_empty());
    env::join_paths(rest).ok().filter(|rest| !rest.is_empty())
}

/// A copy that is up to date is left alone, since a daemon takes a new file for an upgrade.
fn lasting_copy(program: &Path, folder: &Path) -> io::Result<PathBuf> {
    let copy = folder.join("nodgate");
    if fs::read(&copy).ok() != Some(fs::read(program)?) {
        crate::platform::create_private(folder)?;
        let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        fs::copy(program, &draft)?;
        draft.persist(&copy)?;
    }
    Ok(copy)
}
