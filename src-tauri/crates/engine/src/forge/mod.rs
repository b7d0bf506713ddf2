//! Hosting sites, behind one interface. Only the daemon speaks to them, so no job ever holds a token.

mod gitea;
mod github;
mod gitlab;
mod http;
pub mod sign_in;
mod site;

use nodgate_protocol::{CiCheck, IssueListing, PullComment, PullReview, Result};

pub use self::site::{Repository, Site};

pub struct Issue {
    pub title: String,
    pub body: String,
    pub address: String,
    /// The issues that the site says it waits for.
    pub blocked_by: Vec<u64>,
}

pub struct Pull {
    pub number: u64,
    pub address: String,
    pub state: PullState,
    pub base: String,
    pub head: String,
}

#[derive(PartialEq)]
pub enum PullState {
    Open,
    /// With the commit that it became, where the site names one.
    Merged(Option<String>),
    Closed,
}

/// A branch, and the repository that it is pushed to, which may be a fork.
pub struct Head<'a> {
    pub repository: &'a str,
    pub branch: &'a str,
}

pub struct Draft<'a> {
    pub head: Head<'a>,
    pub base: &'a str,
    pub title: &'a str,
    pub description: &'a str,
}

pub struct Check {
    pub shown: CiCheck,
    /// Names this run of it.
    pub id: String,
    /// What the site says of it without its log.
    pub summary: String,
    /// The path of its log in the site's API.
    pub log: Option<String>,
}

pub struct Comment {
    pub said: PullComment,
    /// Its author may write to the repository, or belongs to its owner.
    pub by_member: bool,
}

/// One repository on a site.
pub trait Forge: Sync {
    /// The latest open ones.
    fn issues(&self) -> Result<Vec<IssueListing>>;
    fn issue(&self, number: u64) -> Result<Issue>;
    /// A picture that an issue links. None for one on another site.
    fn picture(&self, link: &str) -> Result<Option<Vec<u8>>>;

    fn find_open(&self, head: &Head) -> Result<Option<Pull>>;
    fn open(&self, draft: &Draft) -> Result<Pull>;
    fn pull(&self, number: u64) -> Result<Pull>;
    fn retarget(&self, number: u64, base: &str) -> Result<()>;
    /// Only if its last commit is `head`.
    fn merge(&self, number: u64, head: &str) -> Result<()>;

    fn checks(&self, pull: &Pull) -> Result<Vec<Check>>;
    fn log(&self, path: &str) -> Result<String>;
    /// Members' verdicts, oldest first.
    fn reviews(&self, number: u64) -> Result<Vec<PullReview>>;
    fn comments(&self, number: u64) -> Result<Vec<Comment>>;
    fn reply(&self, number: u64, to: &PullComment, text: &str) -> Result<()>;
}
