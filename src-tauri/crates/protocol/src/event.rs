//! What a subscriber hears. Events are stored with the change that they report, so a client that
//! subscribes from a snapshot's `seq` misses nothing.

use crate::{BackgroundJobId, Item, ProjectId, RunId, RunSummary, TaskId, TaskView, Text, Timestamp};

nouns! {
    pub struct Event {
        /// Rises by at least one with each event.
        pub seq: i64,
        pub at: Timestamp,
        pub project: ProjectId,
        pub run: Option<RunId>,
        pub body: EventBody,
    }

    #[serde(tag = "type")]
    pub enum EventBody {
        RunChanged { summary: RunSummary },
        /// Replaces the task of that id, or adds it.
        TaskChanged { task: Box<TaskView> },
        /// The task was left out, or taken out of the plan, before it started.
        TaskRemoved { task: TaskId },
        /// An item was opened or closed, or its detail changed.
        ItemChanged { item: Item },
        /// Many items changed at once, or the settings for announcing them did.
        InboxChanged,
        #[serde(rename = "workload_changed")]
        BackgroundJobChanged { #[serde(rename = "workload")] background_job: BackgroundJobId },
        /// A line of the progress feed.
        Milestone { task: Option<TaskId>, tone: Tone, text: Text },
    }

    /// What a reply can depend on. Events report the first four; the others change only by a call, or outside Nodgate.
    #[derive(Copy, Eq)]
    pub enum Topic {
        Runs,
        Tasks,
        Inbox,
        BackgroundJobs,
        Projects,
        Git,
        Plans,
        Settings,
        Workers,
        Grants,
        Usage,
        Previews,
        Edits,
        Forges,
    }

    #[derive(Copy, Eq)]
    pub enum Tone {
        Plain,
        Good,
        Bad,
        NeedsYou,
    }
}
