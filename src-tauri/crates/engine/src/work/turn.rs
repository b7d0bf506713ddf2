//! An agent's turn: its folder is made to hold the view that it may see, it runs, and a builder's edits
//! become a revision.

use git2::Oid;
use nodgate_core::config::{PROJECT_CONFIG, WorkerConfig};
use nodgate_core::contract::casting;
use nodgate_core::run::{Outcome, Purpose, Replay, Turn};
use nodgate_protocol::{Failure, FailureCategory, Receipt, t};
use serde::{Deserialize, Serialize};

use super::{Bench, MAIN, interrupted};
use crate::consent::{AgentPermit, Permit, attach};
use crate::fault::{Fallible, Fault};
use crate::git::{Conflict, diff, tree};
use crate::jobs::{self, JobState};
use crate::prompts::{self, Sources, Surroundings};
use crate::sharing::Limits;
use crate::store::receipts::{self, Given};
use crate::workspace::{Lease, Survey};
use crate::{agents, records};

/// Where a turn starts. It is fixed before the agent runs, since the branch can move meanwhile.
#[derive(Serialize, Deserialize)]
struct Start {
    /// The tree that the task's patch is measured from.
    base: String,
    /// `base` with the work so far.
    tree: String,
    /// The same with the task's attachments.
    attached: String,
    attachments: Vec<String>,
    /// Earlier edits to these files no longer applied, and were dropped.
    clashed: Vec<String>,
}

impl Bench<'_> {
    pub(super) fn turn(&self, turn: &Turn) -> Result<Outcome, Failure> {
        let permit = Permit::obtain(self.engine, &turn.grant)?;
        permit.cover_reads(turn.task.reads())?;
        let workers =
            crate::graphs::with_variants(self.site.workers(&self.engine.home)?, &self.origin.crew.variants)?;
        let worker = workers.iter().find(|worker| worker.id == turn.worker.as_str()).ok_or_else(|| {
            Failure::new(
                FailureCategory::Consent,
                "worker_gone",
                t!("The agent {worker} is no longer set up.", worker = turn.worker),
            )
        })?;
        let model = turn.briefing.model.as_ref().unwrap_or(&worker.model).clone();
        let worker = &WorkerConfig { model, ..worker.clone() };
        let agent = permit.agent(worker, turn.role)?;

        let _seat = self.seat(turn, worker)?;

        let record = self.path("start.json");
        let start = match records::load(&record)? {
            Some(start) => start,
            None if self.has_started(MAIN) => return Err(interrupted()),
            None => match self.start(turn, &permit)? {
                Ok(start) => records::save(&record, &start).map(|()| start)?,
                Err(conflict) => return Ok(conflict.into()),
            },
        };
        let mut folder = self.lease("agent", &records::digest(&(permit.reach()?, turn.task.reads()))?)?;
        let outcome = self.converse(turn, &start, (&permit, &agent), &mut folder);
        self.returned.borrow_mut().push(folder);
        outcome
    }

    /// The files that only the person and Nodgate change.
    pub(super) fn protected(&self) -> [String; 2] {
        [self.site.plan_of(&self.origin), PROJECT_CONFIG.to_owned()]
    }

    fn start(&self, turn: &Turn, permit: &Permit) -> Fallible<Result<Start, Conflict>> {
        let mut clashed = Vec::new();
        let (base, tree) = match &turn.revision {
            Some(revision) if turn.purpose != Purpose::Build => {
                // A fix to given work is judged together with that work.
                let first = turn.task.given.as_ref().map_or(revision, |given| &given.commit);
                (self.vault.patch(first)?.0, self.vault.patch(revision)?.1)
            }
            revision => {
                let base = match self.vault.compose(self.ground()?, &turn.parents)? {
                    Ok(base) => base,
                    Err(conflict) => return Ok(Err(conflict)),
                };
                let carried = revision
                    .as_ref()
                    .map(|revision| self.carry(self.vault.patch(revision)?, base, &mut clashed));
                (base, carried.transpose()?.unwrap_or(base))
            }
        };
        let granted = turn.task.plan.attachments.iter().filter(|path| permit.covers_attachment(path));
        let (attached, attachments) = attach(&self.checkout, &self.vault, tree, granted)?;
        let attached = tree::only(&self.vault, attached, turn.task.reads())?;
        let [base, tree, attached] = [base, tree, attached].map(|id| id.to_string());
        Ok(Ok(Start { base, tree, attached, attachments, clashed }))
    }

    /// `onto` with as much of a patch as still applies.
    fn carry(&self, (before, after): (Oid, Oid), onto: Oid, clashed: &mut Vec<String>) -> Fallible<Oid> {
        match tree::merge(&self.vault, before, onto, after)? {
            Ok(merged) => return Ok(merged),
            Err(paths) => *clashed = paths,
        }
        let changes = tree::changes(&self.vault, Some(before), Some(after))?;
        let rest = changes.iter().filter(|change| !clashed.contains(&change.path));
        let rest = tree::edit(&self.vault, before, rest.map(|change| (change.path.as_str(), change.new)))?;
        Ok(tree::merge(&self.vault, before, onto, rest)?.unwrap_or(onto))
    }

    fn converse(
        &self,
        turn: &Turn,
        start: &Start,
        (permit, agent): (&Permit, &AgentPermit),
        folder: &mut Lease,
    ) -> Result<Outcome, Failure> {
        let id = |text: &str| text.parse::<Oid>().map_err(Fault::from);
        let (builds, filter) = (turn.purpose == Purpose::Build, &permit.filter());
        let view = self.site.sharing().view(&self.vault, id(&start.attached)?, filter)?;
        self.require_inputs(&turn.task, view.tree)?;
        // A turn that ran under the last daemon only counts if its folder is still the one that it worked in.
        let in_place = !self.has_started(MAIN) || (folder.inherited && folder.holds_edits_of(view.tree));

        let launched = self.launch(MAIN, || {
            // Once there is a revision, it may be what broke the set-up, and the builder can mend it.
            if let Some(failed) = self.install(permit, folder, view.tree, turn.install.as_deref(), "setup")?
                && turn.revision.is_none()
            {
                return Err(self.setup_failure(&failed)?);
            }
            if !turn.tuning.read_only {
                folder.distrust();
            }
            let receipt = Receipt {
                job: self.job.clone(),
                at: crate::now(),
                task: turn.task.plan.id.clone(),
                role: turn.role,
                worker: agent.worker.describe(),
                grant: turn.grant.clone(),
                files: view.files,
                bytes: view.bytes,
                read: Vec::new(),
                usage: None,
                conversation: None,
            };
            let given = Given { tree: start.attached.clone(), filter: filter.clone() };
            self.engine.db(|db| receipts::insert(db, self.run, &receipt, &given))?;
            let conversation =
                records::digest(&(&turn.task.plan.id, &turn.worker, (!builds).then_some(self.job)))?;
            let mut limits = self.limits()?;
            if turn.hurry {
                limits.agent_seconds = limits.agent_seconds.min(limits.review_seconds);
            }
            let sources = Sources {
                site: &self.site,
                vault: &self.vault,
                origin: &self.origin,
                filter,
                base: id(&start.base)?,
                view: view.tree,
                folder: &folder.root(),
                attachments: &start.attachments,
                clashed: &start.clashed,
            };
            let mut spec = agent.job(agents::Turn {
                worker: agent.worker,
                role: turn.role,
                task: turn.task.plan.id.as_str(),
                round: turn.round,
                prompt: prompts::render(turn, &Surroundings::of(turn, sources)?)?,
                schema: &turn.schema(),
                session: turn.session.as_deref(),
                workspace: &folder.root(),
                state: &self
                    .engine
                    .home
                    .private()
                    .join("conversations")
                    .join(self.run.as_str())
                    .join(conversation),
                checks: &turn.checks,
                home: None,
                hide: self.hidden(),
                environment: if builds { permit.environment().clone() } else { Default::default() },
                limits,
                tuning: turn.tuning,
            })?;
            let facts =
                [("NODGATE_PURPOSE", casting::name(&turn.purpose)), ("NODGATE_MODEL", &agent.worker.model)];
            let facts = facts.into_iter().filter(|fact| !fact.1.is_empty());
            spec.env.extend(facts.map(|(name, value)| (name.to_owned(), value.to_owned())));
            Ok(spec)
        });
        // What taking the patch will need is read while the agent works.
        let survey = (builds && !turn.task.is_scratch()).then(|| {
            self.checkout.index().ok();
            Survey::of(&self.vault, view.tree)
        });
        if launched.is_ok() && !turn.tuning.read_only && jobs::state(&self.path(MAIN)) == JobState::Running {
            self.prepare_check(permit, turn, id(&start.tree)?);
        }
        let exit = launched.and_then(|()| self.exit(MAIN));
        self.account_for(turn, agent.worker, &folder.root())?;
        // Also for a turn that was cut short: what it read has left, and what it used is owed.
        if let JobState::Finished(exit) = jobs::state(&self.path(MAIN)) {
            let agents::TurnOutcome { session, files_read, usage, .. } = agents::outcome(agent.worker, &exit);
            if !files_read.is_empty() || usage.is_some() {
                let note = |receipt: &mut Receipt| {
                    (receipt.read, receipt.usage, receipt.conversation) = (files_read, usage, session);
                };
                self.engine.db(|db| receipts::update(db, self.job, note))?;
            }
        }
        let agents::TurnOutcome { answer, session, .. } = agents::outcome(agent.worker, &exit?);
        let answer = prompts::redact_json(answer?);
        if matches!(turn.purpose, Purpose::Reflect { .. }) {
            crate::contracts::keep_lessons(&self.site, &answer);
        }
        if matches!(turn.purpose, Purpose::Judge { .. }) {
            crate::citations::verify(&self.vault, [id(&start.base)?, id(&start.attached)?], &answer)?;
        }
        if !builds {
            return Ok(Outcome::Answered { answer, session, snapshot: None });
        }

        if !in_place || !folder.holds_edits_of(view.tree) {
            return Err(interrupted());
        }
        let edits = survey.map_or(Ok(Vec::new()), |survey| folder.edits(&self.vault, survey?))?;
        let protected = [&self.protected(), &start.attachments[..]].concat();
        let credentials = agents::credentials(agent.worker);
        let limits = Limits {
            writes: &turn.task.writes,
            protected: &protected,
            filter,
            kept_elsewhere: &|path| self.checkout.keeps_elsewhere(path),
            credentials: &credentials,
        };
        let (tree, refused) = view.admit(&self.vault, id(&start.tree)?, &folder.root(), &edits, &limits)?;
        let snapshot = self.vault.freeze(id(&start.base)?, tree, refused)?;
        Ok(Outcome::Answered { answer, session, snapshot: Some(snapshot) })
    }

    pub(super) fn replay(&self, replay: &Replay) -> Fallible<Outcome> {
        let ground = self.ground()?;
        let base = match self.vault.compose(ground, &replay.parents)? {
            Ok(base) => base,
            Err(conflict) => return Ok(conflict.into()),
        };
        let Some(revision) = &replay.revision else {
            let snapshot = self.vault.freeze(ground, base, Vec::new())?;
            return Ok(Outcome::Replayed { snapshot, same: false });
        };
        Ok(match self.vault.apply(revision, base)? {
            Ok(tree) => Outcome::Replayed {
                same: diff::same(&self.vault, self.vault.patch(revision)?, (base, tree))?,
                snapshot: self.vault.freeze(base, tree, Vec::new())?,
            },
            Err(paths) => Outcome::Conflict { parent: None, paths },
        })
    }
}
