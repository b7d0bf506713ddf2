//! Turns a process's raw output into its transcript and its report, redacting both on the way.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use nodgate_protocol::{Entry, EntryKind, t};
use serde::{Deserialize, Serialize};

use super::lines::Line;
use super::transcript::Writer;
use crate::process::redaction::{Redactor, without_cut_word};
use crate::process::{Dialect, LineReader, Report, Seen};

const LONGEST_ENTRY: usize = 16 * 1024;

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    pub dialect: Option<Dialect>,
    pub secrets: Vec<String>,
    pub sign_ins: Vec<PathBuf>,
    pub workspace: PathBuf,
    /// The workspace as the process sees it.
    pub inside: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Stream {
    Out,
    Err,
}

pub(super) struct Recorder {
    settings: Settings,
    redactor: Redactor,
    writer: Writer,
    /// How a tool's paths begin when they are in the workspace.
    prefix: String,
    pub report: Report,
    read_line: LineReader,
    pub printed_to_stdout: bool,
}

impl Recorder {
    pub fn new(dir: &Path, settings: Settings, long: bool, read_line: LineReader) -> Self {
        Self {
            redactor: Redactor::new(settings.secrets.clone(), settings.sign_ins.clone()),
            writer: Writer::new(dir, long),
            prefix: format!(" {}{MAIN_SEPARATOR}", settings.inside.display()),
            report: Report::default(),
            read_line,
            printed_to_stdout: false,
            settings,
        }
    }

    /// Comes before each batch of lines.
    pub fn refresh(&mut self) {
        self.redactor.refresh();
    }

    pub fn line(&mut self, stream: Stream, line: Line) {
        self.printed_to_stdout |= stream == Stream::Out;
        match (line, stream, self.settings.dialect) {
            (Line::TooLong { bytes }, ..) => {
                self.entry(EntryKind::Note, &t!("A line of {size} MB was left out.", size = bytes >> 20));
                if stream == Stream::Out {
                    // It may have been the last word, so an earlier answer does not stand.
                    self.report.take(Seen::Said(String::new()));
                }
            }
            (Line::Text(text), Stream::Out, Some(dialect)) => {
                (self.read_line)(dialect, &text).into_iter().for_each(|seen| self.take(seen));
            }
            (Line::Text(text), Stream::Out, None) => drop(self.entry(EntryKind::Output, &text)),
            (Line::Text(text), Stream::Err, _) => {
                let redacted = self.entry(EntryKind::Output, &text);
                self.report.take(Seen::Complained(redacted));
            }
        }
    }

    pub fn take(&mut self, mut seen: Seen) {
        match &mut seen {
            Seen::Entry(Entry { kind: EntryKind::Tool, text }) => {
                self.entry(EntryKind::Tool, &text.replace(&self.prefix, " "));
            }
            Seen::Entry(Entry { kind, text }) => drop(self.entry(*kind, text)),
            Seen::Read(path) => match self.in_workspace(path) {
                Some(relative) => *path = relative,
                None => return,
            },
            Seen::Answer(answer) => self.redactor.json(answer),
            Seen::Said(text) | Seen::Complained(text) | Seen::Session(text) => {
                *text = clip(self.redactor.text(text));
            }
            Seen::Retrying(error) | Seen::Failed(error) | Seen::Hopeless(error) => {
                error.detail = clip(self.redactor.text(&error.detail));
            }
            Seen::Heard(number) if !self.report.notes_heard.contains(number) => {
                self.entry(EntryKind::Note, t!("Your note reached it."));
            }
            Seen::Heard(_)
            | Seen::Idle
            | Seen::Used(_)
            | Seen::CacheWritten(_)
            | Seen::Progress
            | Seen::Completed => {}
        }
        self.report.take(seen);
    }

    /// Returns the text as it was written.
    pub fn entry(&mut self, kind: EntryKind, text: &str) -> String {
        let entry = Entry { kind, text: clip(self.redactor.line(text)) };
        self.writer.push(&entry);
        entry.text
    }

    /// A line that is still being written. Its entry ends in a carriage return, and gives way to the next.
    pub fn unfinished(&mut self, text: &str) {
        let text = without_cut_word(text).trim_end_matches('\r');
        if !text.is_empty() {
            let text = clip(self.redactor.line(text)) + "\r";
            self.writer.push(&Entry { kind: EntryKind::Output, text });
        }
    }

    pub fn flush(&mut self) {
        self.writer.flush();
    }

    fn in_workspace(&self, path: &str) -> Option<String> {
        let path = self.settings.inside.join(path);
        let relative: PathBuf = path.strip_prefix(&self.settings.inside).ok()?.components().collect();
        let stays = relative.components().all(|part| matches!(part, Component::Normal(_)));
        (stays && self.settings.workspace.join(&relative).is_file())
            .then(|| self.redactor.text(&relative.to_string_lossy().replace(MAIN_SEPARATOR, "/")))
    }
}

/// Keeps both ends. It comes after redaction, which would not recognise half a secret.
fn clip(text: String) -> String {
    if text.len() <= LONGEST_ENTRY {
        return text;
    }
    let head = text.floor_char_boundary(LONGEST_ENTRY / 2);
    let tail = text.ceil_char_boundary(text.len() - LONGEST_ENTRY / 2);
    format!("{} [{} bytes left out] {}", &text[..head], tail - head, &text[tail..])
}
