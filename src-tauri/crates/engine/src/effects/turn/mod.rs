//! An agent's turn: its folder is made to hold the view that it may see, it runs, and a builder's edits
//! become a revision.

mod active;
mod launch;
mod prompt;
mod receipt;
mod sights;
mod snapshot;
pub(crate) mod usage;
mod wait;

use git2::Oid;
use nodgate_core::config::{PROJECT_CONFIG, WorkerConfig};
use nodgate_core::run::{Outcome, Purpose, Snapshot, Turn};
use nodgate_protocol::{Failure, FailureCategory, FailureCode, text};
use serde::{Deserialize, Serialize};

use self::active::ActiveTurn;
use super::{JobContext, interrupted};
use crate::consent::{Permit, attach};
use crate::error::EngineResult;
use crate::git::{Conflict, clashes, signs, tree};
use crate::process::MAIN;
use crate::records;

/// Where a turn starts. It is fixed before the agent runs, since the branch can move meanwhile.
#[derive(Serialize, Deserialize)]
struct Start {
    /// The tree that the task's patch is measured from.
    base: String,
    /// `base` with the work so far.
    tree: String,
    /// The same with the task's attachments, as far as agents could read it.
    attached: String,
    attachments: Vec<String>,
    /// Earlier edits to these files clash with the project.
    clashed: Vec<String>,
}

/// A judge gets a copy to run commands in only where it is an agent, and a sandbox holds those commands.
fn fitted(mut turn: Turn, worker: &WorkerConfig, has_runner: bool) -> Turn {
    turn.tuning.throwaway &= worker.kind != nodgate_protocol::WorkerKind::Command
        && (has_runner || crate::process::sandbox::unavailable().is_none());
    if turn.purpose != Purpose::Build && !turn.tuning.throwaway {
        turn.install = None;
    }
    turn
}

impl JobContext<'_> {
    pub(super) fn turn(&self, turn: &Turn) -> Result<Outcome, Failure> {
        let permit = self.permit(&turn.grant)?;
        permit.cover_reads(&turn.task.reads)?;
        let workers = crate::projects::with_variants(
            self.project.workers(&self.resources.home)?,
            &self.origin.graph.variants,
        )?;
        let worker = workers.iter().find(|worker| worker.id == turn.worker.as_str()).ok_or_else(|| {
            Failure::new(
                FailureCategory::Consent,
                FailureCode::WorkerGone,
                text!("The agent {worker} is no longer set up.", worker = turn.worker),
            )
        })?;
        let model = turn.briefing.model.as_ref().unwrap_or(&worker.model).clone();
        let worker = &WorkerConfig { model, ..worker.clone() };
        let agent = permit.agent(worker, turn.role)?;
        let turn = &fitted(turn.clone(), worker, self.has_runner());

        if !self.has_started(MAIN) {
            self.cancel_token.sleep(crate::now() + turn.pause());
            self.runtime.admit(self.run, self.job, turn, &worker.describe(), self.cancel_token)?;
        }

        let record = self.path("start.json");
        let start = match records::load(&record)? {
            Some(start) => start,
            None if self.has_started(MAIN) => return Err(interrupted()),
            None => match self.start(turn, &permit)? {
                Ok(start) => records::save(&record, &start).map(|()| start)?,
                Err(conflict) => return Ok(conflict.into()),
            },
        };
        let given = turn.task.given.as_ref().map(|given| self.objects.patch(&given.commit)).transpose()?;
        let copies = self.copies(&permit, &turn.task.reads, given.map(|(before, _)| before))?;
        // A folder that is only read has nothing installed, which a builder's would have to get back.
        let only_reads = turn.tuning.read_only && !turn.tuning.throwaway && turn.install.is_none();
        let mut folder = copies.lease_on_runner(if only_reads { "reader" } else { "agent" }, false)?;
        let outcome =
            ActiveTurn::new(self, turn, &start, &copies, &agent).and_then(|active| active.run(&mut folder));
        self.returned.borrow_mut().push(folder);
        outcome
    }

    /// Whether its agents work on a runner.
    pub(super) fn has_runner(&self) -> bool {
        !self.origin.options.runners.is_empty()
    }

    /// The files that only the person and Nodgate change.
    pub(super) fn protected(&self) -> [String; 2] {
        [self.project.plan_of(&self.origin), PROJECT_CONFIG.to_owned()]
    }

    fn start(&self, turn: &Turn, permit: &Permit) -> EngineResult<Result<Start, Conflict>> {
        let (base, (tree, clashed)) = match &turn.revision {
            Some(revision) if turn.purpose != Purpose::Build => {
                // A fix to given work is judged together with that work.
                let first = turn.task.given.as_ref().map_or(revision, |given| &given.commit);
                (self.objects.patch(first)?.0, (self.objects.patch(revision)?.1, Vec::new()))
            }
            revision => {
                let base = match self.objects.compose(self.base_tree()?, &turn.parents)? {
                    Ok(base) => base,
                    Err(conflict) => return Ok(Err(conflict)),
                };
                let carry = |revision| clashes::carry(&self.objects, self.objects.patch(revision)?, base);
                (base, revision.as_ref().map_or(Ok((base, Vec::new())), carry)?)
            }
        };
        let granted = turn.task.plan.attachments.iter().filter(|path| permit.covers_attachment(path));
        let (attached, attachments) = attach(&self.checkout, &self.objects, tree, granted)?;
        let attached = tree::only(&self.objects, self.objects.readable(attached)?, &turn.task.reads)?;
        let [base, tree, attached] = [base, tree, attached].map(|id| id.to_string());
        Ok(Ok(Start { base, tree, attached, attachments, clashed }))
    }

    /// Freezes a patch that is to be offered.
    pub(super) fn freeze(&self, base: Oid, tree: Oid) -> EngineResult<Snapshot> {
        let snapshot = self.objects.freeze(base, tree)?;
        let first = self
            .origin
            .start_point
            .as_ref()
            .map(|start_point| start_point.tip.as_str().parse())
            .transpose()?;
        let span = first.zip(self.checkout.tip(&self.origin.branch).ok());
        Ok(Snapshot { signs: signs::of(&self.objects, (base, tree), &snapshot.files, span)?, ..snapshot })
    }
}
