//! What an agent's output can say, whichever agent it is, and the report that it adds up to.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use nodgate_protocol::{Entry, EntryKind, Timestamp, Usage};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MOST_FILES: usize = 10_000;
const MOST_OPENINGS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Dialect {
    Claude,
    Codex,
    Cursor,
    /// The lines of `nodgate worker`.
    Own,
    Command,
}

/// Reads one line of an agent's output. The adapters in `agents` supply it.
pub(crate) type LineReader = fn(Dialect, &str) -> Vec<Seen>;

#[derive(Debug, PartialEq)]
pub(crate) enum Seen {
    Entry(Entry),
    Session(String),
    /// A path that the agent read, as it named it.
    Read(String),
    /// Its latest word, which is a JSON object.
    Answer(Value),
    /// Its latest word, which is not.
    Said(String),
    /// A line on standard error.
    Complained(String),
    /// The model answered, so earlier trouble has passed.
    Progress,
    /// The running total of the conversation, earlier turns included.
    Used(Usage),
    /// Of that total's input, what was written to the provider's cache.
    CacheWritten(u64),
    /// The agent says that the turn is over.
    Completed,
    /// However the turn went, the agent only waits for more input.
    Idle,
    /// The person's note of this number went to the model.
    Heard(usize),
    /// A request failed, and the agent will try again.
    Retrying(AgentError),
    /// As `Retrying`, but trying again cannot help.
    Hopeless(AgentError),
    Failed(AgentError),
}

impl Seen {
    pub fn entry(kind: EntryKind, text: impl Into<String>) -> Self {
        Self::Entry(Entry { kind, text: text.into() })
    }

    pub fn last_word(text: &str) -> Self {
        match serde_json::from_str(text) {
            Ok(answer @ Value::Object(_)) => Self::Answer(answer),
            _ => Self::Said(text.to_owned()),
        }
    }

    /// For an agent that cannot be held to a schema: an object on lines of its own, perhaps in a code fence.
    /// Of several, only one that closes the message counts, since the others may be quoted from the patch.
    pub fn closing_word(text: &str) -> Self {
        let mut objects = Vec::new();
        let mut read_to = 0;
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let openings: Vec<_> =
            line_starts.filter(|&at| text[at..].trim_start_matches([' ', '\t']).starts_with('{')).collect();
        for &at in &openings[openings.len().saturating_sub(MOST_OPENINGS)..] {
            let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>();
            if at >= read_to
                && let Some(Ok(object)) = values.next()
            {
                read_to = at + values.byte_offset();
                let rest_of_line = text[read_to..].lines().next().unwrap_or_default();
                objects.extend(rest_of_line.trim().trim_matches('`').is_empty().then_some((object, read_to)));
            }
        }
        match objects.pop() {
            Some((answer, end)) if objects.is_empty() || text[end..].trim().trim_matches('`').is_empty() => {
                Self::Answer(answer)
            }
            _ => Self::Said(text.to_owned()),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AgentError {
    pub cause: Cause,
    /// In the agent's own words.
    pub detail: String,
    /// When a limit resets, where that is not only said in `detail`.
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    SignedOut,
    MissingKey,
    NoCredit,
    Refused,
    UsageLimit,
    Outage,
    SessionLost,
    TokenExpired,
    MalformedAnswer,
    Other,
}

impl Cause {
    pub fn of_status(status: u64) -> Self {
        match status {
            401 => Self::SignedOut,
            402 => Self::NoCredit,
            403 | 451 => Self::Refused,
            429 => Self::UsageLimit,
            408 | 500.. => Self::Outage,
            _ => Self::Other,
        }
    }

    /// For causes that come in prose. Give it only an agent's own errors, never what a model or a tool wrote.
    pub fn of_prose(message: &str) -> Option<Self> {
        const PHRASES: &[(&str, Cause)] = &[
            ("missing environment variable", Cause::MissingKey),
            ("api key is missing", Cause::MissingKey),
            ("quota exceeded", Cause::NoCredit),
            ("insufficient_quota", Cause::NoCredit),
            ("exceeded your current quota", Cause::NoCredit),
            ("credit balance is too low", Cause::NoCredit),
            ("insufficient credit", Cause::NoCredit),
            ("spend limit", Cause::NoCredit),
            ("spend_limit", Cause::NoCredit),
            ("out of credits", Cause::NoCredit),
            ("usage policy", Cause::Refused),
            ("flagged for possible", Cause::Refused),
            ("usage limit", Cause::UsageLimit),
            ("rate limit", Cause::UsageLimit),
            ("too many requests", Cause::UsageLimit),
            ("sign in again", Cause::SignedOut),
            ("authentication required", Cause::SignedOut),
            ("api key is invalid", Cause::SignedOut),
            ("incorrect api key", Cause::SignedOut),
            ("api key not valid", Cause::SignedOut),
            ("valid api key", Cause::SignedOut),
            ("invalid x-api-key", Cause::SignedOut),
            ("high demand", Cause::Outage),
            ("at capacity", Cause::Outage),
            ("overloaded", Cause::Outage),
            ("stream disconnected", Cause::Outage),
            ("connection failed", Cause::Outage),
            ("error sending request", Cause::Outage),
            ("timed out", Cause::Outage),
        ];
        static STATUS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\b(?:status|error|http)[: ]+([45]\d\d)\b").expect("it is a constant")
        });
        let message = message.to_lowercase();
        let by_phrase = PHRASES.iter().find(|(phrase, _)| message.contains(phrase)).map(|&(_, cause)| cause);
        by_phrase.or_else(|| STATUS.captures(&message)?[1].parse().ok().map(Self::of_status))
    }

    /// Only the person can mend it, so trying again cannot help.
    pub fn lasts(self) -> bool {
        matches!(self, Self::SignedOut | Self::NoCredit | Self::Refused)
    }

    pub fn with(self, detail: impl Into<String>) -> AgentError {
        AgentError { cause: self, detail: detail.into(), until: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Report {
    pub session: Option<String>,
    pub files_read: BTreeSet<String>,
    pub answer: Option<Value>,
    /// The last word, when it was no answer.
    pub said: Option<String>,
    /// The last line on standard error.
    pub complaint: Option<String>,
    /// Trouble that has not passed.
    #[serde(rename = "fault")]
    pub error: Option<AgentError>,
    pub usage: Option<Usage>,
    pub cache_written: u64,
    /// When it last spoke or failed, which "resets 3pm" is counted from.
    pub heard_at: Timestamp,
    pub hopeless: bool,
    pub completed: bool,
    pub idle: bool,
    pub notes_heard: BTreeSet<usize>,
}

impl Report {
    pub fn take(&mut self, seen: Seen) {
        self.heard_at = crate::now();
        // The message that ends a turn repeats a limit without the time that came before it.
        let until = self.error.as_ref().and_then(|error| error.until);
        let timed = |error: AgentError| Some(AgentError { until: error.until.or(until), ..error });
        match seen {
            Seen::Entry(_) => {}
            Seen::Session(id) => self.session = Some(id),
            Seen::Used(usage) => self.usage = Some(usage),
            Seen::CacheWritten(tokens) => self.cache_written = tokens,
            Seen::Idle => self.idle = true,
            Seen::Heard(number) => drop(self.notes_heard.insert(number)),
            Seen::Read(_) if self.files_read.len() >= MOST_FILES => {}
            Seen::Read(path) => drop(self.files_read.insert(path)),
            Seen::Answer(answer) => (self.answer, self.said) = (Some(answer), None),
            Seen::Said(text) => (self.answer, self.said) = (None, Some(text)),
            Seen::Complained(text) if text.trim().is_empty() => {}
            Seen::Complained(text) => self.complaint = Some(text),
            // What an agent says as it is being stopped does not replace the reason for stopping it.
            _ if self.hopeless => {}
            Seen::Progress => self.error = None,
            Seen::Completed => self.completed = true,
            Seen::Retrying(error) => self.error = Some(error),
            Seen::Failed(error) => {
                self.error = timed(error);
                self.answer = None;
            }
            Seen::Hopeless(error) => {
                self.error = timed(error);
                self.answer = None;
                self.hopeless = true;
            }
        }
    }
}

/// A string field, or nothing.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A count, or none.
pub(crate) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// An array field, or nothing.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
