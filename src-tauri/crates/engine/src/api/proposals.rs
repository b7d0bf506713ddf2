//! `proposal/*`: reading a frozen patch, keeping track of what was viewed, and saving it as a file.

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use git2::Oid;
use nodgate_core::inbox::Body;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::error::{EngineError, EngineResult};
use crate::git::{ObjectStore, diff, tree};
use crate::projects::ProjectContext;
use crate::runtime::Engine;
use crate::store::{receipts, viewed};

const LARGEST_IMAGE: usize = 20 << 20;
const LONGEST_PATCH: usize = 200 << 10;

/// A proposal with the store that holds its patch.
struct Opened {
    item: Item,
    proposal: Box<Proposal>,
    project: Arc<ProjectContext>,
    objects: ObjectStore,
    before: Oid,
    after: Oid,
}

impl Opened {
    fn file(&self, path: &str) -> Result<&FileChange> {
        let found = self.proposal.files.iter().find(|file| file.path == path);
        found.ok_or_else(|| {
            Error::missing(text!("There is no change to {path} in {item}.", item = self.item.id))
        })
    }
}

impl Engine {
    pub(super) fn proposal(&self, id: &ItemId) -> EngineResult<(Item, Box<Proposal>)> {
        match self.item(id)? {
            (item, Body::Proposal(proposal)) => Ok((item, proposal)),
            _ => Err(Error::new(ErrorCode::BadUsage, text!("{id} is not a proposed change."))
                .hint(text!("Check the id in the Inbox."))
                .into()),
        }
    }

    fn open_patch(&self, id: &ItemId) -> EngineResult<Opened> {
        let (item, proposal) = self.proposal(id)?;
        let project = self.project(&item.project)?;
        let objects = project.objects(&project.checkout()?)?;
        let (before, after) = objects.patch(&proposal.revision)?;
        let before = objects.readable(before)?;
        let after = objects.readable(after)?;
        Ok(Opened { item, proposal, project, objects, before, after })
    }

    /// Fills in what changes without the proposal itself changing.
    pub(super) fn complete(&self, item: &Item, proposal: &mut Proposal) -> EngineResult<()> {
        self.run(item.of_run()?, |run| run.complete(proposal))?;
        if let ProposalState::Landed { .. } = proposal.state {
            proposal.dependants.extend(self.later_dependants(item, &proposal.task)?.into_iter().rev());
        }
        let mut turns = Vec::new();
        for task in self.run(item.of_run()?, |run| run.paid_for(&proposal.task))? {
            turns.extend(self.db(|db| receipts::list(db, item.of_run()?, Some(&task)))?);
        }
        proposal.usage = crate::usage::total(&turns);

        let seen = self.last_seen(item, &proposal.task)?;
        if seen.is_empty() {
            return Ok(());
        }
        let Opened { objects, after, .. } = self.open_patch(&item.id)?;
        for file in &mut proposal.files {
            if let Some((revision, if_same)) = seen.get(&file.path) {
                let version = |tree| tree::find(&objects, tree, &file.path);
                let same = version(objects.readable(objects.patch(revision)?.1)?)? == version(after)?;
                file.viewed = if same { *if_same } else { Viewed::Changed };
            }
        }
        Ok(())
    }

    /// For each file, the revision in which the person viewed it or else sent it back, and how it reads while
    /// it stays as it was there.
    fn last_seen(&self, item: &Item, task: &TaskId) -> EngineResult<HashMap<String, (CommitId, Viewed)>> {
        let mut seen = HashMap::new();
        if let Some(earlier) = self.sent_back_before(item, task)? {
            for file in &earlier.files {
                seen.insert(file.path.clone(), (earlier.revision.clone(), Viewed::AsBefore));
            }
        }
        let viewed = self.db(|db| viewed::of_task(db, item.of_run()?, task))?;
        seen.extend(viewed.into_iter().map(|(path, revision)| (path, (revision, Viewed::Yes))));
        Ok(seen)
    }
}

impl Handle<ProposalDiff> for Engine {
    fn handle(&self, request: ProposalDiff) -> Result<FileDiff> {
        let opened = self.open_patch(&request.item)?;
        let mut file = opened.file(&request.path)?.clone();
        let mut before = opened.before;
        if request.since_viewed
            && let Some((revision, _)) = self.last_seen(&opened.item, &opened.proposal.task)?.get(&file.path)
        {
            file.from = None;
            before = opened.objects.readable(opened.objects.patch(revision)?.1)?;
        }
        Ok(diff::lines(&opened.objects, before, opened.after, &file, request.page, request.context)?)
    }
}

impl Handle<ProposalImage> for Engine {
    fn handle(&self, request: ProposalImage) -> Result<ImagePair> {
        let opened = self.open_patch(&request.item)?;
        let file = opened.file(&request.path)?;
        let address = |tree, path: &str| -> EngineResult<Option<String>> {
            let content =
                tree::read(&opened.objects, tree, path)?.filter(|content| content.len() <= LARGEST_IMAGE);
            let encode = |(kind, content)| format!("data:{kind};base64,{}", BASE64_STANDARD.encode(content));
            Ok(diff::image_type(path).zip(content).map(encode))
        };
        Ok(ImagePair {
            before: address(opened.before, file.from.as_ref().unwrap_or(&file.path))?,
            after: address(opened.after, &file.path)?,
        })
    }
}

impl Handle<ProposalPicture> for Engine {
    fn handle(&self, ProposalPicture { item, path }: ProposalPicture) -> Result<String> {
        let (_, proposal) = self.proposal(&item)?;
        let content =
            proposal.proof.pictures().find(|own| **own == path).and_then(|own| std::fs::read(own).ok());
        let content = content.ok_or_else(|| Error::missing(text!("This picture is no longer kept.")))?;
        Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(content)))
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
    fn shareable(&self, item: &ItemId) -> EngineResult<Vec<u8>> {
        let Opened { item, proposal, project, objects, before, after } = self.open_patch(item)?;
        if let Some(report) = proposal.report.filter(|_| proposal.files.is_empty()) {
            return Ok(format!("# {}\n\n{report}\n", proposal.title).into_bytes());
        }
        let filter = self.db(|db| {
            // Tasks that were combined have no turn of their own.
            let last = |task| Ok::<_, EngineError>(receipts::list(db, item.of_run()?, task)?.pop());
            let turn = last(Some(&proposal.task))?.map_or_else(|| last(None), |turn| Ok(Some(turn)))?;
            turn.map_or(Ok(Default::default()), |turn| Ok(receipts::given(db, &turn.job)?.1.filter))
        })?;
        let shared = |tree| project.sharing().view(&objects, tree, &filter);
        diff::patch_file(&objects, shared(before)?.tree, shared(after)?.tree)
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
        Error::new(ErrorCode::BadUsage, text!("{to} could not be written: {cause}."))
            .hint(text!("Choose another place."))
    })
}
