//! Hosting sites such as GitHub: their issues, and the pull requests that deliver changes.

use crate::{CommitId, Text};

nouns! {
    #[derive(Copy, Eq)]
    pub enum ForgeKind {
        Github,
        Gitlab,
        Gitea,
    }

    /// What approving a change does.
    #[derive(Copy, Eq, Default)]
    pub enum Deliver {
        #[default]
        Commit,
        #[serde(rename = "pull-request")]
        PullRequest,
    }

    /// The site that a project's remote is on.
    pub struct ForgeStatus {
        /// As in "https://forge.example".
        pub url: String,
        /// As in "owner/name".
        pub repository: String,
        /// Null until the person has said.
        pub kind: Option<ForgeKind>,
        /// Where the sign-in comes from, if there is one.
        pub signed_in: Option<Text>,
        /// For each kind of site, the page on which it makes a token.
        pub token_pages: Vec<(ForgeKind, String)>,
        pub deliver: Deliver,
    }

    pub struct IssueListing {
        pub number: u64,
        pub title: String,
        pub address: String,
    }

    pub struct ImportedIssue {
        pub address: String,
        /// The key of its task in the plan.
        pub task: String,
        /// It had a task already, which is now up to date.
        pub updated: bool,
        /// What could not be brought along, in words.
        pub warnings: Vec<Text>,
    }

    pub struct PullRequest {
        pub number: u64,
        pub address: String,
        pub branch: String,
        /// The branch that it is to be merged into.
        pub base: String,
        /// Its last commit.
        pub head: CommitId,
        /// Those of `head`.
        pub checks: Vec<CiCheck>,
        /// Each colleague's latest verdict.
        pub reviews: Vec<PullReview>,
    }

    pub struct CiCheck {
        pub name: String,
        /// Null while it runs.
        pub passed: Option<bool>,
        pub address: Option<String>,
    }

    pub struct PullReview {
        pub author: String,
        pub approves: bool,
    }

    /// What a pull request's checks and the project's members ask for.
    #[derive(Default)]
    pub struct PullFeedback {
        pub failures: Vec<CiFailure>,
        pub comments: Vec<PullComment>,
    }

    pub struct CiFailure {
        /// Names this run of the check.
        pub id: String,
        pub name: String,
        /// The lines of its log that matter.
        pub log: String,
    }

    pub struct PullComment {
        pub id: String,
        /// What a reply is sent to, where the site has threads.
        pub thread: Option<String>,
        pub author: String,
        /// A file, with a line if it has one.
        pub place: Option<String>,
        pub text: String,
    }
}
