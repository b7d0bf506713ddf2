//! Reading a background job's logs from any place, in either direction, at a cost that does not depend on their
//! size. Its own output is a transcript; the others are plain files, which are redacted as they are read.
//!
//! A line too long for one block is known by its end, which is what a progress bar leaves on screen.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nodgate_core::background::{BackgroundJob, Stamp};
use nodgate_core::secrets;
use nodgate_core::terminal::{self, Terminal};
use nodgate_protocol::{Context, Entry, LogLine, LogMatches, LogPage, LogPlace, Result, t};
use regex::bytes::RegexBuilder;

use super::main_process;
use crate::process::local::read_range;
use crate::process::{self, Executor, ProcessId, Redactor, Segment};
use crate::runtime::Engine;

/// More than any entry of a transcript, which is of no use in part.
const BLOCK: u64 = 128 << 10;
const PAGE_LINES: usize = 500;
const PAGE_BYTES: usize = 256 << 10;
/// How much is read for one page, and for one step of a search.
const PAGE_REACH: u64 = 4 << 20;
const SEARCH_REACH: u64 = 64 << 20;
const MOST_MATCHES: usize = 200;
const LONGEST_LINE: usize = 4000;
/// How far before a line a private key that holds it may start.
const LONGEST_KEY: u64 = 16 << 10;

pub(crate) struct Log {
    /// In order. A plain file is one part, or none while it is missing or cannot be read.
    parts: Vec<Segment>,
    origin: LogOrigin,
    stamp: Stamp,
    problem: Option<String>,
}

enum LogOrigin {
    Output(Arc<dyn Executor>, ProcessId),
    File(PathBuf),
}

struct Block<'a> {
    part: &'a Segment,
    at: u64,
    bytes: Vec<u8>,
    /// It starts inside a line.
    cut: bool,
}

struct Raw {
    at: u64,
    end: u64,
    text: String,
}

/// Why a file cannot serve as a log. One that does not exist yet can.
pub(crate) fn problem(file: &Path) -> Option<String> {
    let log = file.display();
    let read = || {
        let real = dunce::canonicalize(file).unwrap_or_else(|_| file.into());
        if [file, &real].iter().any(|path| secrets::secret_file(&path.to_string_lossy()).is_some()) {
            return Ok(Some(t!("The log {log} looks like a file of secrets.")));
        }
        // Opening a pipe would block.
        let Some(metadata) = Some(real.metadata()?).filter(|metadata| metadata.is_file()) else {
            return Ok(Some(t!("The log {log} is not a file.")));
        };
        let end = read_range(&real, metadata.len().saturating_sub(4096), metadata.len())?;
        // Emptying a file under a writer leaves zeros before its next line.
        let mut written = end.iter().skip_while(|&&byte| byte == 0).peekable();
        let binary = (written.peek().is_none() && !end.is_empty()) || written.any(|&byte| byte == 0);
        Ok::<_, io::Error>(binary.then(|| t!("The log {log} is not text.")))
    };
    match read() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        read => read.unwrap_or_else(|cause| Some(t!("The log {log} cannot be read: {cause}."))),
    }
}

impl Engine {
    /// Its output, and then each file that it named, as they are now.
    pub(crate) fn logs(&self, background_job: &BackgroundJob) -> Vec<Log> {
        (0..=background_job.spec.logs.len()).filter_map(|number| self.log(background_job, number)).collect()
    }

    pub(crate) fn output_log(&self, background_job: &BackgroundJob) -> Log {
        let process = main_process(&background_job.id);
        let parts = self.executor().segments(&process);
        let stamp = Stamp { end: parts.last().map_or(0, |part| part.end), ..Stamp::default() };
        Log {
            parts,
            origin: LogOrigin::Output(self.resources.executor.clone(), process),
            stamp,
            problem: None,
        }
    }

    pub(crate) fn log(&self, background_job: &BackgroundJob, number: usize) -> Option<Log> {
        Some(match number.checked_sub(1) {
            None => self.output_log(background_job),
            Some(file) => Log::file(background_job.spec.logs.get(file)?.as_ref()),
        })
    }
}

impl Log {
    fn file(path: &Path) -> Self {
        let stamp = process::stamp(path).unwrap_or_default();
        let problem = problem(path);
        let part = problem.is_none().then_some(Segment { start: 0, end: stamp.end, after_gap: false });
        Self { parts: Vec::from_iter(part), origin: LogOrigin::File(path.into()), stamp, problem }
    }

    fn is_transcript(&self) -> bool {
        matches!(self.origin, LogOrigin::Output(..))
    }

    pub fn stamp(&self) -> Stamp {
        self.stamp.clone()
    }

    pub fn version(&self) -> String {
        format!("{} {} {}", self.stamp.file, self.stamp.end, self.stamp.modified)
    }

    pub fn page(&self, place: &LogPlace, mut redactor: Redactor) -> Result<LogPage> {
        let (lines, start, end) = match *place {
            LogPlace::End { .. } => self.backwards(self.stamp.end, self.stamp.end),
            LogPlace::Before { at } => self.backwards(at, self.stamp.end),
            LogPlace::From { at } => self.onwards(at),
        }
        .context("read the log")?;
        Ok(LogPage {
            lines: self.render(&lines, &mut redactor),
            earlier: (start > 0 && !self.parts.is_empty()).then_some(start),
            later: (end < self.stamp.end && !self.parts.is_empty()).then_some(end),
            file: self.stamp.file.clone(),
            end: self.stamp.end,
            version: self.version(),
            problem: self.problem.clone(),
        })
    }

    /// Plain text of at most `most` bytes: the end of the log, or of what it gained `between` two stamps.
    pub fn excerpt(
        &self,
        between: Option<(&Stamp, &Stamp)>,
        most: usize,
        mut redactor: Redactor,
    ) -> Result<String> {
        if self.problem.is_some() {
            return Ok("(It cannot be read as text.)".to_owned());
        }
        let is_same = |stamp: &Stamp| stamp.file == self.stamp.file && stamp.end <= self.stamp.end;
        let (since, until) = match between.filter(|(_, until)| is_same(until)) {
            Some((since, until)) if is_same(since) && since.end < until.end => (since.end, until.end),
            Some((_, until)) => (0, until.end),
            None => (0, self.stamp.end),
        };
        let (raw, ..) = self.backwards(until, until).context("read the log")?;
        let lines = self.render(&raw, &mut redactor).into_iter().zip(&raw);
        let new: Vec<_> = lines.filter(|(_, raw)| raw.end > since).map(|(line, _)| line.text()).collect();
        let text = new.join("\n");
        Ok(text[text.ceil_char_boundary(text.len().saturating_sub(most))..].to_owned())
    }

    pub fn search(&self, text: &str, before: Option<u64>, mut redactor: Redactor) -> Result<LogMatches> {
        let pattern = |text: &str| RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let quoted = serde_json::json!(text).to_string();
        let stored = pattern(if self.is_transcript() { &quoted[1..quoted.len() - 1] } else { text });
        let stored = stored.context("search")?;
        let shown = pattern(text).context("search")?;
        let escape: &[u8] = if self.is_transcript() { br"\u001b" } else { b"\x1b" };

        let mut at = before.unwrap_or(self.stamp.end);
        let mut read = 0;
        let mut found = Vec::new();
        while read < SEARCH_REACH && found.len() < MOST_MATCHES {
            let Some(block) = self.block_before(at).context("read the log")? else { break };
            (at, read) = (block.at, read + BLOCK);
            // A change of colour can stand in the middle of the words.
            if stored.is_match(&block.bytes) || memchr::memmem::find(&block.bytes, escape).is_some() {
                let lines = self.lines(&block, self.stamp.end).into_iter().rev();
                found.extend(lines.filter(|line| shown.is_match(terminal::plain(&line.text).as_bytes())));
            }
        }
        if let Some(last) = found.get(MOST_MATCHES - 1) {
            at = last.at;
        }
        found.truncate(MOST_MATCHES);
        let mut lines: Vec<_> = found.chunks(1).flat_map(|line| self.render(line, &mut redactor)).collect();
        // Or a search could spell out a secret, a letter at a time.
        lines.retain(|line| shown.is_match(line.text().as_bytes()));
        Ok(LogMatches { lines, earlier: (at > 0 && !self.parts.is_empty()).then_some(at) })
    }

    /// A page's lines, and where it starts and ends, as if the log ended at `log_end`.
    fn backwards(&self, end: u64, log_end: u64) -> io::Result<(Vec<Raw>, u64, u64)> {
        let mut lines = Vec::new();
        let mut at = end;
        let mut read = 0;
        while read < PAGE_REACH && !is_full(&lines) {
            let Some(block) = self.block_before(at)? else { return Ok((lines, 0, end)) };
            (at, read) = (block.at, read + BLOCK);
            lines.splice(..0, self.lines(&block, log_end));
        }
        if lines.len() > PAGE_LINES {
            lines.drain(..lines.len() - PAGE_LINES);
            at = lines[0].at;
        }
        Ok((lines, at, end))
    }

    fn onwards(&self, start: u64) -> io::Result<(Vec<Raw>, u64, u64)> {
        let mut lines = Vec::new();
        let mut at = start;
        let mut read = 0;
        while read < PAGE_REACH && !is_full(&lines) {
            let Some(part) = self.parts.iter().find(|part| at < part.end) else { break };
            at = at.max(part.start);
            let mut block = self.block(part, at, (at + BLOCK).min(part.end))?;
            if let Some(last) = memchr::memrchr(b'\n', &block.bytes).filter(|_| at + BLOCK < part.end) {
                block.bytes.truncate(last + 1);
            }
            // A file that was emptied meanwhile gives nothing.
            at = if block.bytes.is_empty() { part.end } else { at + block.bytes.len() as u64 };
            read += BLOCK;
            lines.extend(self.lines(&block, self.stamp.end));
        }
        if lines.len() > PAGE_LINES {
            lines.truncate(PAGE_LINES);
            at = lines[PAGE_LINES - 1].end;
        }
        Ok((lines, start, at))
    }

    fn block_before(&self, at: u64) -> io::Result<Option<Block<'_>>> {
        let Some(part) = self.parts.iter().rfind(|part| part.start < at.min(part.end)) else {
            return Ok(None);
        };
        let end = at.min(part.end);
        let mut block = self.block(part, end.saturating_sub(BLOCK).max(part.start), end)?;
        let first_break = memchr::memchr(b'\n', &block.bytes).filter(|at| at + 1 < block.bytes.len());
        if let Some(first_break) = first_break.filter(|_| block.cut) {
            block.bytes.drain(..=first_break);
            (block.at, block.cut) = (block.at + first_break as u64 + 1, false);
        }
        Ok(Some(block))
    }

    fn block<'a>(&self, part: &'a Segment, from: u64, to: u64) -> io::Result<Block<'a>> {
        let peek = u64::from(from > part.start);
        let read = match &self.origin {
            LogOrigin::Output(executor, process) => executor.read(process, from - peek..to),
            LogOrigin::File(file) => read_range(file, from - peek, to),
        };
        let mut bytes = match read {
            // It was rotated away since it was listed.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read?,
        };
        let cut = bytes.drain(..bytes.len().min(peek as usize)).any(|byte| byte != b'\n');
        Ok(Block { part, at: from, bytes, cut })
    }

    /// Lines that are still being written are left out, but for the one that the log ends with.
    fn lines(&self, block: &Block, log_end: u64) -> Vec<Raw> {
        let mut lines = Vec::new();
        let mut end = block.at;
        if block.part.after_gap && block.at == block.part.start {
            lines.push(Raw { at: block.at - 1, end: block.at, text: process::gap().text });
        }
        for bytes in block.bytes.split_inclusive(|&byte| byte == b'\n') {
            let at = end;
            end += bytes.len() as u64;
            let text = if self.is_transcript() {
                let unfinished = bytes.ends_with(b"\\r\"}\n") && !bytes.ends_with(b"\\\\r\"}\n");
                let entry =
                    (!unfinished || end == log_end).then(|| serde_json::from_slice::<Entry>(bytes).ok());
                entry.flatten().map(|entry| entry.text)
            } else {
                (bytes.ends_with(b"\n") || end == log_end).then(|| {
                    let text = String::from_utf8_lossy(bytes);
                    let text = process::without_cut_word(&text).trim_end_matches(['\n', '\r']);
                    // Half a secret would not be recognised at the start either.
                    let rest = || text.trim_start_matches(|letter: char| letter.is_ascii_graphic());
                    if block.cut && at == block.at { format!("…{}", rest()) } else { text.to_owned() }
                })
            };
            lines.extend(text.map(|text| Raw { at, end, text }));
        }
        lines
    }

    /// `lines` follow one another in the log.
    fn render(&self, lines: &[Raw], redactor: &mut Redactor) -> Vec<LogLine> {
        if let (LogOrigin::File(file), [Raw { at, .. }, ..]) = (&self.origin, lines) {
            let before = read_range(file, at.saturating_sub(LONGEST_KEY), *at).unwrap_or_default();
            redactor.resume_after(&String::from_utf8_lossy(&before));
        }
        let mut terminal = Terminal::default();
        let render = |Raw { at, text, .. }: &Raw| {
            let last_rewrite = text.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
            let text = if text.len() > LONGEST_LINE { last_rewrite } else { text };
            let mut text = if self.is_transcript() { text.to_owned() } else { redactor.line(text) };
            if text.len() > LONGEST_LINE {
                let head = text.floor_char_boundary(LONGEST_LINE / 2);
                let tail = text.ceil_char_boundary(text.len() - LONGEST_LINE / 2);
                text.replace_range(head..tail, &t!(" [{count} bytes left out] ", count = tail - head));
            }
            LogLine { at: *at, spans: terminal.line(&text) }
        };
        lines.iter().map(render).collect()
    }
}

fn is_full(lines: &[Raw]) -> bool {
    lines.len() >= PAGE_LINES || lines.iter().map(|line| line.text.len()).sum::<usize>() >= PAGE_BYTES
}

#[cfg(test)]
mod damage;
#[cfg(test)]
mod tests;
