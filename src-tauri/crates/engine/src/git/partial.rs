//! Partial clones. libgit2 fetches nothing, so what a commit lacks is fetched first, as git does for a checkout.

use std::time::Duration;

use git2::Oid;
use nodgate_protocol::t;

use super::checkout::not_ready;
use super::{Checkout, Source};
use crate::error::EngineResult;

const PATIENCE: Duration = Duration::from_secs(30 * 60);

impl Checkout {
    pub fn fetch_missing_files(&self, source: &Source, commit: Oid) -> EngineResult<()> {
        let Some(remote) = source.config.promisor() else { return Ok(()) };
        let mut complete = source.complete.lock();
        if *complete == Some(commit) {
            return Ok(());
        }
        let id = commit.to_string();
        // A folder that is missing hides what is missing in it, until it has been fetched.
        let mut asked = String::new();
        loop {
            let listing = self.git(&["rev-list", "--objects", "--missing=print", "--no-walk", &id]).text()?;
            let missing: String = listing
                .lines()
                .filter_map(|line| line.strip_prefix('?'))
                .map(|id| format!("{id}\n"))
                .collect();
            if missing.is_empty() {
                *complete = Some(commit);
                return Ok(());
            }
            let options =
                ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"];
            let fetch = self.git(&[&["fetch", "--stdin"], &options[..], &["--", remote]].concat());
            let fetch = fetch.setting("fetch.negotiationAlgorithm", "noop").deadline(Some(PATIENCE));
            let cause = match fetch.input(missing.as_bytes())?.run() {
                Ok(()) if missing != asked => {
                    asked = missing;
                    continue;
                }
                Ok(()) => String::new(),
                Err(error) => error.0.message.to_string(),
            };
            return Err(not_ready(
                t!(
                    "This is a partial clone, and the files that it lacks could not be fetched from {remote}. {cause}"
                ),
                t!("Checks need every file. Connect to the network, then try again."),
            ));
        }
    }
}
