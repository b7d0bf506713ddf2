//! Getting the person's notes to an agent that is at work.
//!
//! A note is a numbered file in the process's folder, already in the form that its agent takes, so it needs
//! no daemon once it is written.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, PipeWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::platform::create_private;
use crate::process::NoteRoute;
use crate::process::sandbox::Program;
use crate::records::{self, Kind};

const LOOK_AGAIN: Duration = Duration::from_millis(100);

pub(super) fn folder(dir: &Path) -> PathBuf {
    dir.join("notes")
}

/// Where an agent that fetches its notes makes an entry for each that it has taken.
fn receipts(dir: &Path) -> PathBuf {
    folder(dir).join("heard")
}

pub fn post(dir: &Path, number: usize, note: &str) -> io::Result<()> {
    create_private(&folder(dir))?;
    // Names of one length sort in the order of their numbers.
    records::replace(&folder(dir).join(format!("{number:08}")), note.as_bytes(), Kind::Durable)
}

pub(super) fn show_folder(dir: &Path, program: &mut Program) -> io::Result<()> {
    create_private(&folder(dir))?;
    create_private(&receipts(dir))?;
    program.confinement.read.push(folder(dir));
    program.confinement.write.push(receipts(dir));
    Ok(())
}

fn numbered(folder: &Path) -> BTreeSet<usize> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// The notes that the agent has fetched from its folder.
pub(super) fn fetched(dir: &Path) -> BTreeSet<usize> {
    &numbered(&folder(dir)) & &numbered(&receipts(dir))
}

/// Writes `prompt` to the process, and then passes notes on until the sender of `turn` is dropped.
pub(super) fn deliver(
    dir: &Path,
    route: Option<NoteRoute>,
    (mut input, prompt): (PipeWriter, String),
    turn: &Receiver<()>,
    on_fetched: impl Fn(usize),
) -> io::Result<()> {
    input.write_all(prompt.as_bytes())?;
    let mut input = (route == Some(NoteRoute::Input)).then_some(input);
    let mut known = BTreeSet::new();
    while route.is_some() && turn.recv_timeout(LOOK_AGAIN) == Err(RecvTimeoutError::Timeout) {
        let numbers = if input.is_some() { numbered(&folder(dir)) } else { fetched(dir) };
        for number in numbers.into_iter().filter(|&number| known.insert(number)) {
            match &mut input {
                Some(input) => input.write_all(&fs::read(folder(dir).join(format!("{number:08}")))?)?,
                None => on_fetched(number),
            }
        }
    }
    Ok(())
}
