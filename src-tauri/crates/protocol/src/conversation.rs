//! What the person asked for in their own words, and what came of it.

use crate::{ItemId, RunSummary, TaskView, Text};

nouns! {
    /// A run whose tasks are the person's requests.
    pub struct Conversation {
        pub run: RunSummary,
        /// Oldest first.
        pub exchanges: Vec<Exchange>,
    }

    /// One request. What was said after it is among its task's messages.
    pub struct Exchange {
        pub request: String,
        /// Relative to the repository.
        pub attachments: Vec<String>,
        pub task: TaskView,
        /// How it is being met, once that is known.
        pub response: Option<Response>,
        /// The same in one line.
        pub line: Option<Text>,
        /// The Inbox item that holds the response, or the problem that stopped it.
        pub item: Option<ItemId>,
    }

    #[derive(Copy, Eq)]
    pub enum Response {
        Answer,
        Question,
        Change,
        /// Tasks for the plan.
        Draft,
    }

    /// A picture or a document that goes with a request.
    pub struct Upload {
        pub name: String,
        pub base64: String,
    }
}
