//! A change on its way out: a branch of its own, the run that tests and reviews it, and a pull request.

use crate::{CommitId, RunId};

nouns! {
    pub struct Shipment {
        pub run: RunId,
        pub title: String,
        pub branch: String,
        pub trunk: String,
        /// Where a push goes, without any sign-in that its address holds.
        pub remote: Option<String>,
        /// What `ship/push` must be given.
        pub tip: CommitId,
        /// The subject of each commit that the trunk lacks, oldest first.
        pub commits: Vec<String>,
        pub state: ShipState,
        /// What the person should know before pushing, in words.
        pub warnings: Vec<String>,
        /// The files in which its commits seem to hold a secret. `ship/push` must be given these too.
        pub secrets: Vec<String>,
        /// The body of the pull request, in Markdown.
        pub description: String,
    }

    #[serde(tag = "type")]
    pub enum ShipState {
        /// Its run has not ended.
        Preparing,
        NotReady { why: String },
        /// Only the person's word is missing.
        Ready,
        Pushed { request: ShipmentRequest },
    }

    #[serde(tag = "type")]
    pub enum ShipmentRequest {
        Opened { address: String },
        /// The forge's page for opening one, and why that is left to the person.
        ToOpen { address: String, why: String },
        /// The remote is a folder.
        NoForge,
    }
}
