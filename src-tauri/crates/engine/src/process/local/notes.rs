//! Getting the person's notes to an agent that is at work.
//!
//! A note is a numbered file in the process's folder, already in the form that its agent takes, so it needs
//! no daemon once it is written.

use std::collections::{BTreeMap, BTreeSet};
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

fn folder(dir: &Path) -> PathBuf {
    dir.join("notes")
}

/// Where an agent that fetches its notes makes an entry for each that it has taken.
fn receipts(dir: &Path) -> PathBuf {
    folder(dir).join("heard")
}

pub fn post(dir: &Path, number: usize, note: &str) -> io::Result<()> {
    create_private(&folder(dir))?;
    records::replace(&file(dir, number), note.as_bytes(), Kind::Durable)
}

/// Names of one length sort in the order of their numbers.
fn file(dir: &Path, number: usize) -> PathBuf {
    folder(dir).join(format!("{number:08}"))
}

/// The notes whose numbers are `wanted`, in order.
pub(crate) fn posted(dir: &Path, mut wanted: impl FnMut(usize) -> bool) -> Vec<(usize, String)> {
    let numbers = numbered(&folder(dir)).into_iter().filter(|&number| wanted(number));
    numbers.filter_map(|number| Some((number, fs::read_to_string(file(dir, number)).ok()?))).collect()
}

/// For an agent that fetches its notes. `env` gets the variable that names the folder.
pub(crate) fn show_folder(
    dir: &Path,
    program: &mut Program,
    env: &mut BTreeMap<String, String>,
) -> io::Result<()> {
    create_private(&folder(dir))?;
    create_private(&receipts(dir))?;
    env.insert("NODGATE_NOTES".into(), folder(dir).to_string_lossy().into_owned());
    program.confinement.read.push(folder(dir));
    program.confinement.write.push(receipts(dir));
    Ok(())
}

fn numbered(folder: &Path) -> BTreeSet<usize> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// The notes that the agent has fetched from its folder.
pub(crate) fn fetched(dir: &Path) -> BTreeSet<usize> {
    &numbered(&folder(dir)) & &numbered(&receipts(dir))
}

/// Writes `prompt` to the process, and then passes notes on until the sender of `turn` is dropped.
pub(crate) fn deliver(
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
                Some(input) => input.write_all(&fs::read(file(dir, number))?)?,
                None => on_fetched(number),
            }
        }
    }
    Ok(())
}
