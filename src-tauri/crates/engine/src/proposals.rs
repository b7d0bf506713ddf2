//! `proposal/*`: reading a frozen patch, keeping track of what was viewed, and saving it as a file.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use git2::Oid;
use nodgate_core::run::Body;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::Engine;
use crate::fault::{Fallible, Fault};
use crate::git::{Vault, diff, tree};
use crate::projects::Site;
use crate::store::{receipts, viewed};

const LARGEST_IMAGE: usize = 20 << 20;
const LONGEST_PATCH: usize = 200 << 10;

/// A proposal with the store that holds its patch.
struct Opened {
    item: Item,
    proposal: Box<Proposal>,
    site: Arc<Site>,
    vault: Vault,
    before: Oid,
    after: Oid,
}

impl Opened {
    fn file(&self, path: &str) -> Result<&FileChange> {
        let found = self.proposal.files.iter().find(|file| file.path == path);
        found
            .ok_or_else(|| Error::missing(t!("There is no change to {path} in {item}.", item = self.item.id)))
    }
}

impl Engine {
    pub(crate) fn proposal(&self, id: &ItemId) -> Fallible<(Item, Box<Proposal>)> {
        match self.item(id)? {
            (item, Body::Proposal(proposal)) => Ok((item, proposal)),
            _ => Err(Error::new(ErrorCode::BadUsage, t!("{id} is not a proposed change."))
                .hint(t!("Check the id in the Inbox."))
                .into()),
        }
    }

    fn open_patch(&self, id: &ItemId) -> Fallible<Opened> {
        let (item, proposal) = self.proposal(id)?;
        let site = self.site(&item.project)?;
        let vault = site.vault(&site.checkout()?)?;
        let (before, after) = vault.patch(&proposal.revision)?;
        let (before, after) = (vault.readable(before)?, vault.readable(after)?);
        Ok(Opened { item, proposal, site, vault, before, after })
    }

    /// Fills in what changes without the proposal itself changing.
    pub(crate) fn complete(&self, item: &Item, proposal: &mut Proposal) -> Fallible<()> {
        self.run(item.of_run()?, |run| run.complete(proposal))?;
        if let ProposalState::Landed { .. } = proposal.state {
            proposal.dependants.extend(self.later_dependants(item, &proposal.task)?.into_iter().rev());
        }
        proposal.usage = total(&self.db(|db| receipts::list(db, item.of_run()?, Some(&proposal.task)))?);

        let seen = self.db(|db| viewed::of_task(db, item.of_run()?, &proposal.task))?;
        if seen.is_empty() {
            return Ok(());
        }
        let Opened { vault, after, .. } = self.open_patch(&item.id)?;
        for file in &mut proposal.files {
            if let Some(revision) = seen.get(&file.path) {
                let version = |tree| tree::find(&vault, tree, &file.path);
                let same = version(vault.readable(vault.patch(revision)?.1)?)? == version(after)?;
                file.viewed = if same { Viewed::Yes } else { Viewed::Changed };
            }
        }
        Ok(())
    }
}

/// Each receipt holds its conversation's running total, so only the last of each counts.
pub fn total(receipts: &[Receipt]) -> Option<Usage> {
    let mut counted = std::collections::HashSet::new();
    let latest = receipts.iter().rev().filter(|receipt| {
        receipt.usage.is_some() && receipt.conversation.as_ref().is_none_or(|id| counted.insert(id))
    });
    latest.filter_map(|receipt| receipt.usage).reduce(|a, b| a + b)
}

impl Handle<ProposalDiff> for Engine {
    fn handle(&self, request: ProposalDiff) -> Result<FileDiff> {
        let opened = self.open_patch(&request.item)?;
        let file = opened.file(&request.path)?;
        let seen = request
            .since_viewed
            .then(|| self.db(|db| viewed::of_task(db, opened.item.of_run()?, &opened.proposal.task)));
        Ok(match seen.transpose()?.and_then(|mut seen| seen.remove(&file.path)) {
            Some(revision) => {
                let file = FileChange { from: None, ..file.clone() };
                diff::lines(
                    &opened.vault,
                    opened.vault.readable(opened.vault.patch(&revision)?.1)?,
                    opened.after,
                    &file,
                    request.page,
                )?
            }
            None => diff::lines(&opened.vault, opened.before, opened.after, file, request.page)?,
        })
    }
}

impl Handle<ProposalImage> for Engine {
    fn handle(&self, request: ProposalImage) -> Result<ImagePair> {
        let opened = self.open_patch(&request.item)?;
        let file = opened.file(&request.path)?;
        let address = |tree, path: &str| -> Fallible<Option<String>> {
            let content =
                tree::read(&opened.vault, tree, path)?.filter(|content| content.len() <= LARGEST_IMAGE);
            let encode = |(kind, content)| format!("data:{kind};base64,{}", BASE64_STANDARD.encode(content));
            Ok(diff::image_type(path).zip(content).map(encode))
        };
        Ok(ImagePair {
            before: address(opened.before, file.from.as_ref().unwrap_or(&file.path))?,
            after: address(opened.after, &file.path)?,
        })
    }
}

impl Handle<ProposalView> for Engine {
    fn handle(&self, request: ProposalView) -> Result<()> {
        let (item, proposal) = self.proposal(&request.item)?;
        let seen = request.viewed.then_some(&proposal.revision);
        Ok(self.db(|db| viewed::set(db, item.of_run()?, &proposal.task, &request.path, seen))?)
    }
}

impl Engine {
    /// The patch, or the report. It may be passed on, so it shows no more than the agents saw.
    fn shareable(&self, item: &ItemId) -> Fallible<Vec<u8>> {
        let Opened { item, proposal, site, vault, before, after } = self.open_patch(item)?;
        if let Some(report) = proposal.report.filter(|_| proposal.files.is_empty()) {
            return Ok(format!("# {}\n\n{report}\n", proposal.title).into_bytes());
        }
        let filter = self.db(|db| {
            // Tasks that were combined have no turn of their own.
            let last = |task| Ok::<_, Fault>(receipts::list(db, item.of_run()?, task)?.pop());
            let turn = last(Some(&proposal.task))?.map_or_else(|| last(None), |turn| Ok(Some(turn)))?;
            turn.map_or(Ok(Default::default()), |turn| Ok(receipts::given(db, &turn.job)?.1.filter))
        })?;
        let shared = |tree| site.sharing().view(&vault, tree, &filter);
        diff::patch_file(&vault, shared(before)?.tree, shared(after)?.tree)
    }
}

impl Handle<ProposalPatch> for Engine {
    fn handle(&self, request: ProposalPatch) -> Result<String> {
        let patch = self.shareable(&request.item)?;
        let cut =
            if patch.len() > LONGEST_PATCH { "\n(Cut here. The person can save all of it.)" } else { "" };
        Ok(String::from_utf8_lossy(&patch[..patch.len().min(LONGEST_PATCH)]).into_owned() + cut)
    }
}

impl Handle<ProposalSave> for Engine {
    fn handle(&self, request: ProposalSave) -> Result<()> {
        export(&request.to, &self.shareable(&request.item)?)
    }
}

/// Writes a file where the person asked for it.
pub fn export(to: &str, content: &[u8]) -> Result<()> {
    std::fs::write(to, content).map_err(|cause| {
        Error::new(ErrorCode::BadUsage, t!("{to} could not be written: {cause}."))
            .hint(t!("Choose another place."))
    })
}
