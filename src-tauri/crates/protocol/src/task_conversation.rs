//! What a task's conversation holds besides the jobs and messages of its [`TaskView`](crate::TaskView).

use crate::{ItemId, Text, Timestamp};

nouns! {
    pub struct TaskConversation {
        /// What the builder said of its latest work, whether or not that was offered. It is a claim.
        pub account: Option<String>,
        /// Oldest first.
        pub versions: Vec<TaskVersion>,
        /// The Inbox item in which the task waits for the person, other than a proposal.
        pub question: Option<ItemId>,
    }

    /// One time that a task's work was offered.
    pub struct TaskVersion {
        pub item: ItemId,
        /// From 1.
        pub number: u32,
        pub at: Timestamp,
        pub summary: String,
        /// What became of it.
        pub standing: Text,
        /// What the person said since the version before.
        pub asked: Vec<Text>,
        /// The files that the version before changed, and this one does not.
        pub dropped: Vec<String>,
    }
}
