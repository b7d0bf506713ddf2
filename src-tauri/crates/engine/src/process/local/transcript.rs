//! A process's entries on disk, one JSON line each, in numbered segments.
//!
//! Only the first segment and the last few are kept, so disk use is capped and both the start and the end
//! of the output survive. An offset names a segment and a place in it, and stays valid as segments go. A
//! segment is complete once a later one exists.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use nodgate_protocol::{Context, Entry, Result, TranscriptPage};
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecursiveMode, Watcher};

use super::{read_range, state};
use crate::platform;
use crate::process::{ProcessState, Segment, gap};

const SEGMENT_BYTES: u64 = 4 << 20;
/// The offsets that one segment spans; more than it can hold.
const STRIDE: u64 = 1 << 28;
const PAGE_BYTES: u64 = 256 * 1024;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LOOK_AGAIN: Duration = Duration::from_millis(200);

fn segment_file(dir: &Path, number: u64) -> PathBuf {
    dir.join(format!("output-{number}.jsonl"))
}

/// In order. A folder that does not exist yet has none.
fn segments(dir: &Path) -> Vec<u64> {
    let number = |name: &str| name.strip_prefix("output-")?.strip_suffix(".jsonl")?.parse().ok();
    let files = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut numbers: Vec<u64> = files.filter_map(|file| number(file.file_name().to_str()?)).collect();
    numbers.sort_unstable();
    numbers
}

pub(super) fn stored(dir: &Path) -> Vec<Segment> {
    let numbers = segments(dir);
    let describe = |&number: &u64| {
        let start = number * STRIDE;
        let end = start + segment_file(dir, number).metadata().ok()?.len();
        Some(Segment { start, end, after_gap: number > 0 && !numbers.contains(&(number - 1)) })
    };
    numbers.iter().filter_map(describe).collect()
}

pub(super) fn read(dir: &Path, range: Range<u64>) -> io::Result<Vec<u8>> {
    let number = range.start / STRIDE;
    read_range(&segment_file(dir, number), range.start - number * STRIDE, range.end - number * STRIDE)
}

pub(super) struct Writer {
    dir: PathBuf,
    /// How many of the last segments stay.
    kept: u64,
    segment: u64,
    file: Option<File>,
    written: u64,
    pending: Vec<u8>,
}

impl Writer {
    pub fn new(dir: &Path, long: bool) -> Self {
        let kept = if long { 16 } else { 2 };
        Self { dir: dir.into(), kept, segment: 0, file: None, written: 0, pending: Vec::new() }
    }

    pub fn push(&mut self, entry: &Entry) {
        if serde_json::to_writer(&mut self.pending, entry).is_ok() {
            self.pending.push(b'\n');
        }
        if self.pending.len() as u64 >= PAGE_BYTES {
            self.flush();
        }
    }

    /// A full disk costs these entries, not the process. Writing goes on in a new segment, past any torn line.
    pub fn flush(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        if self.append().is_err() {
            self.written = SEGMENT_BYTES;
        }
        self.pending.clear();
    }

    fn append(&mut self) -> io::Result<()> {
        if self.written >= SEGMENT_BYTES {
            (self.segment, self.file, self.written) = (self.segment + 1, None, 0);
            if self.segment > self.kept {
                // It is missing if it could not be created.
                let _ = fs::remove_file(segment_file(&self.dir, self.segment - self.kept));
            }
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let file = segment_file(&self.dir, self.segment);
                none.insert(File::options().append(true).create(true).open(file)?)
            }
        };
        self.written += self.pending.len() as u64;
        file.write_all(&self.pending)
    }
}

/// Entries from `offset`. With `wait`, an empty page is held back until there is more, the process ends or half
/// a minute passes.
pub fn transcript(dir: &Path, offset: u64, wait: bool) -> Result<TranscriptPage> {
    let read = || page(dir, offset).context("read a job's output");
    let has_news = |page: &TranscriptPage| page.ended || !page.entries.is_empty();
    let first = read()?;
    if !wait || has_news(&first) {
        return Ok(first);
    }

    let doing = "watch a job's output";
    let (sender, changes) = mpsc::sync_channel(1);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Reading raises events too. Closing a written file counts: it is how a dying supervisor shows.
        let is_read =
            |kind| matches!(kind, EventKind::Access(how) if how != AccessKind::Close(AccessMode::Write));
        if !event.is_ok_and(|event| is_read(event.kind)) {
            let _ = sender.try_send(());
        }
    })
    .context(doing)?;

    let until = Instant::now() + LONGEST_WAIT;
    let nearest = || dir.ancestors().find(|folder| folder.is_dir());
    let mut watched = None;
    loop {
        while let Some(folder) = nearest().filter(|&folder| watched != Some(folder)) {
            watcher.watch(folder, RecursiveMode::NonRecursive).context(doing)?;
            watched = Some(folder);
        }
        let page = read()?;
        let left = until.saturating_duration_since(Instant::now());
        if has_news(&page) || left.is_zero() {
            return Ok(page);
        }
        let _ = changes.recv_timeout(if platform::REPORTS_WRITES { left } else { left.min(LOOK_AGAIN) });
    }
}

fn page(dir: &Path, offset: u64) -> io::Result<TranscriptPage> {
    // In this order, whatever was written before the process ended or a segment was closed is read below.
    let over = matches!(state(dir), ProcessState::Finished(_) | ProcessState::Interrupted);
    let segments = segments(dir);

    let mut page = TranscriptPage { entries: Vec::new(), next: offset, ended: false };
    loop {
        let number = page.next / STRIDE;
        let later = segments.iter().find(|&&other| other > number);
        match read_segment(dir, number, page.next % STRIDE, PAGE_BYTES, &mut page.entries) {
            Ok(read) if read >= PAGE_BYTES => return Ok(TranscriptPage { next: page.next + read, ..page }),
            Ok(read) => page.next += read,
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            Err(_) if later.is_some() => page.entries.push(gap()),
            Err(_) => {}
        }
        match later {
            Some(&later) if segments.contains(&number) && later > number + 1 => {
                page.next = (number + 1) * STRIDE
            }
            Some(later) => page.next = later * STRIDE,
            None => return Ok(TranscriptPage { ended: over, ..page }),
        }
    }
}

/// Reads whole lines until `enough` bytes are passed, and returns how many were. A line that is no entry,
/// as when `from` is inside one, is skipped.
fn read_segment(dir: &Path, number: u64, from: u64, enough: u64, into: &mut Vec<Entry>) -> io::Result<u64> {
    let mut file = File::open(segment_file(dir, number))?;
    file.seek(SeekFrom::Start(from))?;
    let mut reader = BufReader::new(file.take(STRIDE));
    let mut read = 0;
    let mut line = Vec::new();
    while read < enough && reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        read += line.len() as u64;
        into.extend(serde_json::from_slice::<Entry>(&line));
        line.clear();
    }
    Ok(read)
}

/// The end of the output as text, of at most `max_bytes`.
pub fn tail(dir: &Path, max_bytes: usize) -> Result<String> {
    let mut lines = Vec::new();
    let mut length = 0;
    let mut after = None;
    for number in segments(dir).into_iter().rev() {
        if length > max_bytes || after.is_some_and(|after| after != number + 1) {
            break;
        }
        after = Some(number);
        for entry in last_entries(dir, number, max_bytes).context("read a job's output")?.into_iter().rev() {
            length += entry.text.len() + 1;
            lines.push(entry.text);
        }
    }
    lines.reverse();
    let text = lines.join("\n");
    Ok(text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..].to_owned())
}

/// Enough of a segment's last entries to hold more than `bytes` of text, or all of them.
fn last_entries(dir: &Path, number: u64, bytes: usize) -> io::Result<Vec<Entry>> {
    let size = fs::metadata(segment_file(dir, number))?.len();
    let mut window = 64 * 1024;
    loop {
        let mut entries = Vec::new();
        read_segment(dir, number, size.saturating_sub(window), u64::MAX, &mut entries)?;
        if window >= size || entries.iter().map(|entry| entry.text.len() + 1).sum::<usize>() > bytes {
            return Ok(entries);
        }
        window *= 4;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(texts: impl IntoIterator<Item = String>) -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        let mut writer = Writer::new(dir.path(), false);
        texts
            .into_iter()
            .for_each(|text| writer.push(&Entry { kind: nodgate_protocol::EntryKind::Output, text }));
        writer.flush();
        dir
    }

    #[test]
    fn long_output_keeps_its_start_and_end_within_the_cap() {
        let dir = written((0..2500).map(|number| format!("{number} {}", "x".repeat(10_000))));
        let on_disk: u64 =
            fs::read_dir(&dir).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!(on_disk < 3 * (SEGMENT_BYTES + 2 * PAGE_BYTES), "{on_disk}");

        let mut entries = Vec::new();
        let mut offset = 0;
        loop {
            let page = transcript(dir.path(), offset, false).unwrap();
            assert!(page.entries.len() < 60);
            if page.entries.is_empty() {
                break;
            }
            entries.extend(page.entries);
            offset = page.next;
        }
        let runs: Vec<Vec<usize>> = entries
            .split(|entry| *entry == gap())
            .map(|run| {
                run.iter().map(|entry| entry.text.split(' ').next().unwrap().parse().unwrap()).collect()
            })
            .collect();
        assert_eq!(runs, [Vec::from_iter(0..runs[0].len()), Vec::from_iter(2500 - runs[1].len()..2500)]);
    }

    #[test]
    fn a_line_that_is_still_being_written_is_left_for_the_next_page() {
        let dir = written(["one".to_owned()]);
        let mut file = File::options().append(true).open(segment_file(dir.path(), 0)).unwrap();
        file.write_all(br#"{"kind":"output","#).unwrap();
        let first = transcript(dir.path(), 0, false).unwrap();
        file.write_all(b"\"text\":\"two\"}\n").unwrap();
        let second = transcript(dir.path(), first.next, false).unwrap();
        assert_eq!((first.entries.len(), second.entries[0].text.as_str()), (1, "two"));
    }

    #[test]
    fn a_job_that_has_no_folder_yet_has_an_empty_page() {
        let page = transcript(&tempfile::tempdir().unwrap().path().join("later"), 0, false).unwrap();
        assert_eq!(page, TranscriptPage { entries: Vec::new(), next: 0, ended: false });
    }

    #[test]
    fn the_tail_is_cut_between_characters() {
        let dir = written(["first".to_owned(), "éé".to_owned(), "end".to_owned()]);
        assert_eq!(tail(dir.path(), 7).unwrap(), "é\nend");
        assert_eq!(tail(dir.path(), 100).unwrap(), "first\néé\nend");
    }
}
