//! `inbox/*` and `item/*`.

use std::collections::{BTreeSet, HashSet};

use nodgate_core::inbox::{Body, ItemChange};
use nodgate_core::run::{Input, Output, Run, step};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::consent;
use crate::error::EngineResult;
use crate::runtime::Engine;
use crate::store::{grants, inbox, items};

impl Engine {
    fn items(&self, ids: &[ItemId]) -> EngineResult<Vec<Item>> {
        self.db(|db| ids.iter().map(|id| items::get(db, id)).collect())
    }

    /// Applies a decision that lands or undoes something. A run that has lost its grant asks again first.
    pub(super) fn decide(&self, run: &RunId, input: Input) -> EngineResult<()> {
        if self.run(run, |run| run.header.grant.is_none())? {
            self.refresh(run)?;
        } else {
            self.refresh_if_settings_changed(run)?;
        }
        self.apply(run, input)
    }

    /// Waits for a landing or an undo to be over, and for the plan file to say so.
    pub(super) fn settled(&self, item: &Item) -> EngineResult<ProposalState> {
        self.wait(|store| {
            let run = store.run(item.of_run()?)?;
            let state = item
                .task
                .as_ref()
                .and_then(|task| run.task(task))
                .filter(|task| !task.is_published())
                .map(|task| task.state());
            let landing = state == Some(TaskState::Landing) && run.header.state != RunState::Waiting;
            Ok((!landing && run.markers_written()).then_some(()))
        })?;
        Ok(self.proposal(&item.id)?.1.state)
    }
}

/// A background job's question is answered by leaving it running, unless the person stops the background job itself.
fn only_needs_reading(item: &Item) -> bool {
    item.kind == ItemKind::Notice || (item.kind == ItemKind::Question && item.background_job.is_some())
}

/// Why a landing or an undo that ended in this state did not happen.
pub(super) fn not_landed(state: ProposalState) -> Error {
    let (message, hint) = match state {
        ProposalState::Open { obstacle: Some(obstacle) }
        | ProposalState::Landed { obstacle: Some(obstacle), .. } => (obstacle.message, obstacle.hint),
        ProposalState::Withdrawn { reason } => {
            (reason, Some(t!("A new version will come to the Inbox for your decision.").into()))
        }
        ProposalState::Landing | ProposalState::Undoing => (
            t!("It runs the checks first, and that needs your consent.").into(),
            Some(t!("It goes ahead once you have answered the request in the Inbox.").into()),
        ),
        _ => (t!("It was called off.").into(), Some(t!("Look at the run for its present state.").into())),
    };
    Error { hint, ..Error::new(ErrorCode::NotLanded, message) }
}

impl Handle<InboxList> for Engine {
    fn handle(&self, request: InboxList) -> Result<InboxPage> {
        Ok(self.db(|db| inbox::page(db, &request))?)
    }
}

impl Handle<ItemRead> for Engine {
    fn handle(&self, request: ItemRead) -> Result<ItemDetail> {
        let (item, body) = self.item(&request.item)?;
        let body = match body {
            Body::Consent(request) => {
                let questions = self.run(item.of_run()?, |run| run.questions())?.filter(|_| item.open);
                ItemBody::Consent { sheet: Box::new(Sheet { questions, ..request.sheet }) }
            }
            Body::Question(text) => ItemBody::Question { text },
            Body::Referral(referral) => ItemBody::Referral { referral },
            Body::Files { files, .. } => ItemBody::Files { files },
            Body::Hosts(hosts) => ItemBody::Hosts { hosts },
            Body::Fix(fix) => ItemBody::Fix { fix },
            Body::PullFeedback(feedback) => ItemBody::PullFeedback { feedback },
            Body::Trial(trial) => ItemBody::Trial { trial },
            Body::Commands(commands) => ItemBody::Commands { commands },
            Body::Observer(request) => ItemBody::Observer { sheet: Box::new(request.sheet) },
            Body::JobRequest(spec) => ItemBody::JobRequest { spec },
            Body::Proposal(mut proposal) => {
                self.complete(&item, &mut proposal)?;
                ItemBody::Proposal { proposal }
            }
            Body::Problem(failure) => ItemBody::Problem { failure },
            Body::Notice(text) => ItemBody::Notice { text },
        };
        Ok(ItemDetail { item, body })
    }
}

impl Handle<ItemApprove> for Engine {
    fn handle(&self, request: ItemApprove) -> Result<Decision> {
        let (item, body) = self.item(&request.item)?;
        let approve = Input::Approve {
            item: request.item,
            with_parents: request.with_parents,
            commit: request.commit.unwrap_or_default(),
        };
        match body {
            Body::Observer(asked) => {
                self.decide_observer(&item, Some(asked.scope), request.consent.unwrap_or_default().excluded)?
            }
            Body::JobRequest(spec) => self.decide_job_request(&item, Some(*spec))?,
            Body::Consent(asked) => {
                let run = item.of_run()?;
                let answers =
                    request.consent.as_ref().map(|choices| choices.answers.clone()).unwrap_or_default();
                let project = self.project(&item.project)?;
                let _revising = project.locks.revising.lock();
                let remembered = asked.covered_by.clone();
                let terms =
                    consent::grant(&project, *asked, request.consent.filter(|_| remembered.is_none()))?;
                let input = |db: &rusqlite::Connection| {
                    let grant =
                        remembered.map_or_else(|| grants::insert(db, &item.project, run, &terms), Ok)?;
                    Ok(Input::Grant { item: item.id.clone(), grant, answers })
                };
                self.commit(run, |store| store.step(run, input))?;
            }
            Body::Files { files, .. } => self.decide_files(&item, &files, true)?,
            _ if only_needs_reading(&item) => self.handle(ItemAck { item: item.id })?,
            Body::Proposal(_) => {
                self.ensure_no_edits_wait(&item)?;
                self.decide(item.of_run()?, approve)?;
                // An alternative's item now belongs to the task that it stood in for.
                return match self.settled(&self.item(&item.id)?.0)? {
                    ProposalState::Landed { commit, .. } => Ok(Decision { commit }),
                    ProposalState::Published => Ok(Decision { commit: None }),
                    state => Err(not_landed(state)),
                };
            }
            Body::Hosts(_) => {
                let remembers = request.consent.is_some_and(|choices| choices.remember);
                let answer = if remembers { HostAnswer::Project } else { HostAnswer::Once };
                self.handle(HostsAnswer { item: item.id, answer })?
            }
            Body::Referral(referral) => self.approve_referral(item, *referral)?,
            Body::Fix(fix) => self.accept_fix(&item, item.of_run()?, &fix)?,
            Body::Commands(commands) => self.use_commands(&item, &commands)?,
            Body::Problem(_) | Body::Trial(_) | Body::PullFeedback(_) if item.open => {
                self.reopen(item.of_run()?, item.task.as_ref(), None, approve)?
            }
            _ => self.apply(item.of_run()?, approve)?,
        }
        Ok(Decision { commit: None })
    }
}

impl Handle<ItemReject> for Engine {
    fn handle(&self, request: ItemReject) -> Result<()> {
        let (item, body) = self.item(&request.item)?;
        if let Body::Files { files, .. } = &body {
            return Ok(self.decide_files(&item, files, false)?);
        } else if only_needs_reading(&item) {
            return self.handle(ItemAck { item: item.id });
        } else if item.r#type == ItemType::HostRequested {
            return self.handle(HostsAnswer { item: item.id, answer: HostAnswer::No });
        } else if item.r#type == ItemType::JobRequested {
            return Ok(self.decide_job_request(&item, None)?);
        } else if item.background_job.is_some() {
            return Ok(self.decide_observer(&item, None, Vec::new())?);
        }
        self.apply(item.of_run()?, Input::Reject { item: request.item })?;
        if matches!(body, Body::Commands(_)) {
            self.project(&item.project)?.refuse_suggestions()?;
        }
        Ok(self.wait(|store| Ok(store.run(item.of_run()?)?.markers_written().then_some(())))?)
    }
}

impl Handle<ItemAck> for Engine {
    fn handle(&self, request: ItemAck) -> Result<()> {
        self.change_item(|db| {
            let item = items::get(db, &request.item)?;
            let (readable, Item { id, line, .. }) = (only_needs_reading(&item), item);
            if !readable {
                let error = Error::new(ErrorCode::BadUsage, text!("{id} asks for a decision."));
                return Err(error.hint(text!("Approve or reject it.")).into());
            }
            Ok(ItemChange::Update { id, open: false, line, body: None })
        })?;
        Ok(())
    }
}

impl Handle<ItemAnswer> for Engine {
    fn handle(&self, ItemAnswer { item, text }: ItemAnswer) -> Result<()> {
        let run = self.item(&item)?.0.of_run()?.clone();
        Ok(self.apply(&run, Input::Answer { item, text })?)
    }
}

impl Handle<ItemRevise> for Engine {
    fn handle(&self, ItemRevise { item, note, comments }: ItemRevise) -> Result<()> {
        let run = self.proposal(&item)?.0.of_run()?.clone();
        Ok(self.apply(&run, Input::AskForChanges { item, note, comments })?)
    }
}

/// The runs whose open proposals are among these items.
fn offering(items: &[Item]) -> BTreeSet<&RunId> {
    items
        .iter()
        .filter(|item| item.open && item.kind == ItemKind::Proposal)
        .flat_map(|item| &item.run)
        .collect()
}

fn updated(output: &Output) -> impl Iterator<Item = ItemId> {
    output.items.iter().filter_map(|change| match change {
        ItemChange::Update { id, .. } => Some(id.clone()),
        ItemChange::Open { .. } | ItemChange::Reword { .. } | ItemChange::Reassign { .. } => None,
    })
}

impl Handle<InboxUnflagged> for Engine {
    /// Takes the step of `inbox/approve` on a copy of each run, so the two cannot disagree.
    fn handle(&self, request: InboxUnflagged) -> Result<Vec<ItemId>> {
        let items = self.items(&request.items)?;
        let mut ids = self.unedited(&items);
        let mut approved = HashSet::new();
        for run in offering(&items) {
            let input = Input::ApproveClear { items: ids.clone() };
            if let Ok(output) = step(&mut self.run(run, Run::clone)?, input, crate::now()) {
                approved.extend(updated(&output));
            }
        }
        ids.retain(|id| approved.contains(id));
        Ok(ids)
    }
}

impl Handle<InboxApprove> for Engine {
    fn handle(&self, request: InboxApprove) -> Result<BulkDecision> {
        let items = self.items(&request.items)?;
        let ids = self.unedited(&items);
        let mut approved = HashSet::new();
        for run in offering(&items) {
            self.refresh_if_settings_changed(run)?;
            // A run that is stopped, or waits for consent, lands nothing; its proposals are left.
            let _ = self.commit(run, |store| {
                let output = store.step(run, |_| Ok(Input::ApproveClear { items: ids.clone() }))?;
                approved.extend(updated(&output));
                Ok(output)
            });
        }
        let mut decision = BulkDecision { landed: Vec::new(), not_landed: Vec::new(), left: Vec::new() };
        for item in items {
            match approved.contains(&item.id).then(|| self.settled(&item)).transpose()? {
                Some(ProposalState::Landed { .. } | ProposalState::Published) => {
                    decision.landed.push(item.id)
                }
                Some(_) => decision.not_landed.push(item.id),
                None => decision.left.push(item.id),
            }
        }
        Ok(decision)
    }
}

impl Handle<ProposalRecheck> for Engine {
    fn handle(&self, ProposalRecheck { item }: ProposalRecheck) -> Result<()> {
        let run = self.proposal(&item)?.0.of_run()?.clone();
        Ok(self.decide(&run, Input::Recheck { item })?)
    }
}
