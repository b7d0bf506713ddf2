//! Long commands that Nodgate watches.

use crate::{
    BackgroundJobId, Classification, ExternalPolicy, ItemId, ItemType, ProjectId, Recipient, RunId, Text,
    Timestamp, Tone,
};

nouns! {
    #[derive(Default)]
    #[serde(default)]
    pub struct BackgroundJobSpec {
        /// What it is for, and what the observer should look out for. Default: the program's name.
        pub goal: String,
        pub command: String,
        /// Hands the command to a shell. Otherwise it is only split into words.
        pub shell: bool,
        /// Relative to the project. The other paths are relative to this one.
        pub folder: String,
        /// Files that it writes to, watched along with what it prints.
        pub logs: Vec<String>,
        pub success_file: Option<String>,
        pub failure_file: Option<String>,
        pub limit_seconds: Option<f64>,
        /// How often the logs are looked at. Default: 60.
        pub interval_seconds: Option<f64>,
        /// How long a silence counts as a stall. Default: ten intervals, and at least 30.
        pub stall_seconds: Option<f64>,
        pub observer: ObserverChoice,
        /// The conversation that started it, for grouping the Inbox.
        pub thread: Option<String>,
        /// The run whose landed work it tests, as a CI run does. If it fails, a task that mends that is offered.
        pub after: Option<RunId>,
        /// The runner that it runs on. Default: this computer.
        pub runner: Option<String>,
    }

    #[derive(Default)]
    #[serde(default)]
    pub struct ObserverChoice {
        /// A worker's id or kind, or "none". Default: the first worker that can observe, if there is one.
        pub backend: Option<String>,
        /// These two stand in for the worker's own.
        pub model: Option<String>,
        pub program: Option<String>,
    }

    /// What the person says beforehand about sending snapshots.
    #[derive(Copy, Default)]
    #[serde(default)]
    pub struct SnapshotPolicy {
        pub external_policy: ExternalPolicy,
        pub data_classification: Classification,
    }

    #[derive(Copy, Eq)]
    pub enum BackgroundJobState {
        Running,
        Completed,
        Failed,
        Cancelled,
        TimedOut,
        /// The machine went down under it. It is never rerun by itself.
        Interrupted,
    }

    pub struct BackgroundJobView {
        pub id: BackgroundJobId,
        pub project: ProjectId,
        pub state: BackgroundJobState,
        /// With every default filled in, paths absolute, and secrets blanked.
        pub spec: BackgroundJobSpec,
        pub started_at: Timestamp,
        pub ended_at: Option<Timestamp>,
        pub exit_code: Option<i32>,
        /// Why it ended, in words.
        pub reason: Option<Text>,
        /// It is running, and has been silent for too long.
        pub stalled: bool,
        /// It has written its success file, and some of its processes go on. They can still be stopped.
        pub left_running: bool,
        /// The name of the worker that is allowed to observe it.
        pub observer: Option<String>,
        /// The observer has been asked, and has not answered yet.
        pub observing: bool,
        pub observer_calls: u32,
        /// The consent item that the observer waits on. The command does not wait.
        pub consent: Option<ItemId>,
        /// The observer's latest.
        pub note: Option<ObserverNote>,
        pub replaces: Option<BackgroundJobId>,
    }

    pub struct ObserverNote {
        pub status: ObservedStatus,
        pub summary: String,
        pub recommended_action: Option<String>,
    }

    /// An observer's opinion. It never ends a background job or changes its state.
    #[derive(Copy, Eq)]
    pub enum ObservedStatus {
        Running,
        NeedsInput,
        Stalled,
        Failed,
        Completed,
    }

    /// A line of a background job's timeline.
    pub struct BackgroundJobEvent {
        pub at: Timestamp,
        /// `task.started`, `worker.observation`, or the type of the Inbox item that it made.
        pub r#type: ItemType,
        pub tone: Tone,
        pub text: Text,
        /// What the observer recommends.
        pub advice: Option<Text>,
    }

    /// The consent sheet for watching a background job.
    pub struct ObserverSheet {
        pub recipient: Recipient,
        pub classification: Classification,
        /// Snapshots are taken of what the command prints, and of those of these that stay ticked.
        pub logs: Vec<String>,
        /// What the observer is told first, with the lines still to come named in square brackets.
        pub prompt: String,
        /// What is sent, how often, and what is kept, in words.
        pub terms: Vec<Text>,
        pub enforced: Vec<Text>,
        pub not_enforced: Vec<Text>,
    }

    #[serde(tag = "type")]
    pub enum LogPlace {
        /// The last lines. While the log is still at the version `unless`, the reply is held back until it
        /// changes, the background job ends or half a minute passes.
        End { unless: Option<String> },
        Before { at: u64 },
        From { at: u64 },
    }

    pub struct LogPage {
        pub lines: Vec<LogLine>,
        /// Where the page before this one ends, and where the next begins. Null if there is none.
        pub earlier: Option<u64>,
        pub later: Option<u64>,
        /// Changes when the log is replaced by another file, which makes earlier places meaningless.
        pub file: String,
        /// The place where the log ends. It falls when the log is emptied.
        pub end: u64,
        pub version: String,
        /// Why it cannot be shown.
        pub problem: Option<String>,
    }

    pub struct LogLine {
        pub at: u64,
        pub spans: Vec<Span>,
    }

    #[derive(Default)]
    pub struct Span {
        pub text: String,
        pub colour: Option<Colour>,
        pub bold: bool,
    }

    #[derive(Copy, Eq)]
    pub enum Colour {
        Grey,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
    }

    pub struct LogMatches {
        /// Latest first.
        pub lines: Vec<LogLine>,
        /// Where to search on from. Null once the start of the log was reached.
        pub earlier: Option<u64>,
    }
}

impl LogLine {
    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }
}
