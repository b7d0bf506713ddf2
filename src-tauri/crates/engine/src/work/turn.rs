//! An agent's turn: its folder is made to hold the view that it may see, it runs, and a builder's edits
//! become a revision.

use git2::Oid;
use nodgate_core::config::{PROJECT_CONFIG, WorkerConfig};
use nodgate_core::contract::casting;
use nodgate_core::run::{Outcome, Purpose, Replay, Snapshot, Turn};
use nodgate_protocol::{Failure, FailureCategory, Receipt, t};
use serde::{Deserialize, Serialize};

use super::copies::Copies;
use super::{Bench, MAIN, interrupted};
use crate::consent::{AgentPermit, Permit, attach};
use crate::fault::{Fallible, Fault};
use crate::git::{Conflict, clashes, diff, signs, tree};
use crate::jobs::{self, JobState};
use crate::prompts::{self, Sources, Surroundings};
use crate::sharing::Limits;
use crate::store::receipts::{self, Given};
use crate::workspace::{Contents, Lease, Survey};
use crate::{agents, records};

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
        let given = turn.task.given.as_ref().map(|given| self.vault.patch(&given.commit)).transpose()?;
        let copies = self.copies(&permit, turn.task.reads(), given.map(|(before, _)| before))?;
        // A folder that is only read has nothing installed, which a builder's would have to get back.
        let mut folder =
            copies.lease(if turn.tuning.read_only && turn.install.is_none() { "reader" } else { "agent" })?;
        let outcome = self.converse(turn, &start, (&copies, &agent), &mut folder);
        self.returned.borrow_mut().push(folder);
        outcome
    }

    /// The files that only the person and Nodgate change.
    pub(super) fn protected(&self) -> [String; 2] {
        [self.site.plan_of(&self.origin), PROJECT_CONFIG.to_owned()]
    }

    fn start(&self, turn: &Turn, permit: &Permit) -> Fallible<Result<Start, Conflict>> {
        let (base, (tree, clashed)) = match &turn.revision {
            Some(revision) if turn.purpose != Purpose::Build => {
                // A fix to given work is judged together with that work.
                let first = turn.task.given.as_ref().map_or(revision, |given| &given.commit);
                (self.vault.patch(first)?.0, (self.vault.patch(revision)?.1, Vec::new()))
            }
            revision => {
                let base = match self.vault.compose(self.ground()?, &turn.parents)? {
                    Ok(base) => base,
                    Err(conflict) => return Ok(Err(conflict)),
                };
                let carry = |revision| clashes::carry(&self.vault, self.vault.patch(revision)?, base);
                (base, revision.as_ref().map_or(Ok((base, Vec::new())), carry)?)
            }
        };
        let granted = turn.task.plan.attachments.iter().filter(|path| permit.covers_attachment(path));
        let (attached, attachments) = attach(&self.checkout, &self.vault, tree, granted)?;
        let attached = tree::only(&self.vault, self.vault.readable(attached)?, turn.task.reads())?;
        let [base, tree, attached] = [base, tree, attached].map(|id| id.to_string());
        Ok(Ok(Start { base, tree, attached, attachments, clashed }))
    }

    /// Freezes a patch that is to be offered.
    pub(super) fn freeze(&self, base: Oid, tree: Oid) -> Fallible<Snapshot> {
        let snapshot = self.vault.freeze(base, tree)?;
        let first = self.origin.outset.as_ref().map(|outset| outset.tip.as_str().parse()).transpose()?;
        let span = first.zip(self.checkout.tip(&self.origin.branch).ok());
        Ok(Snapshot { signs: signs::of(&self.vault, (base, tree), &snapshot.files, span)?, ..snapshot })
    }

    /// Sees to it that a change which will wait for the person can be read for as long as it does.
    fn keep_base(&self, turn: &Turn) {
        let waits = self.engine.run(self.run, |run| run.needs_approval(&turn.task.plan.id)).unwrap_or(true);
        if let Some(revision) = turn.revision.as_ref().filter(|_| waits)
            && let Err(fault) = self.vault.keep_base_of(revision, &self.site.packing)
        {
            tracing::warn!(run = %self.run, error = %fault.0, "could not keep a patch's base");
        }
    }

    fn converse(
        &self,
        turn: &Turn,
        start: &Start,
        (copies, agent): (&Copies, &AgentPermit),
        folder: &mut Lease,
    ) -> Result<Outcome, Failure> {
        let id = |text: &str| text.parse::<Oid>().map_err(Fault::from);
        let permit = copies.permit;
        let builds = turn.purpose == Purpose::Build;
        let filter = &permit.filter();
        let view = self.site.sharing().view(&self.vault, id(&start.attached)?, filter)?;
        self.require_inputs(&turn.task, view.tree)?;
        let stored = id(&start.tree)?;
        let files = self.form(stored, view.tree)?.files;
        // A turn that ran under the last daemon only counts if its folder is still the one that it worked in.
        let in_place = !self.has_started(MAIN) || (folder.inherited && folder.baseline(files).is_some());
        let conversation =
            records::digest(&(&turn.task.plan.id, &turn.worker, (!builds).then_some(self.job)))?;
        let state =
            self.engine.home.private().join("conversations").join(self.run.as_str()).join(conversation);
        let shares_home = turn.install.is_some();

        let launched = self.launch(MAIN, || {
            let work = copies.shared(stored)?;
            let (install, setup_failure) =
                match copies.install(turn.install.as_deref(), work, folder, "setup")? {
                    Ok(install) => (install, None),
                    // Once there is a revision, it may be what broke the set-up, and the builder can mend it.
                    Err(failed) if turn.revision.is_some() || turn.setup_may_fail => {
                        (None, Some(self.setup_failure(&failed)?.message))
                    }
                    Err(failed) => return Err(self.setup_failure(&failed)?),
                };
            // The commit is what the patch is measured from, and the work so far is staged.
            let committed = copies.shared(id(&start.base)?)?.committed;
            folder.hold(&self.vault, &Contents { files, committed, ..copies.contents(work, install) })?;
            if shares_home {
                folder.take_in_home(&state.join("home")).map_err(Fault::from)?;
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
            let mut limits = self.limits()?;
            if turn.hurry {
                limits.silence_seconds = limits.silence_seconds.min(limits.review_seconds);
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
                setup_failure,
                history: permit.choices().history,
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
                state: &state,
                checks: &turn.checks,
                home: shares_home.then(|| folder.home()).as_deref(),
                read: folder.borrowed(),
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
        let baseline = folder.baseline(files).filter(|_| in_place);
        let survey =
            baseline.filter(|_| builds && !turn.task.is_scratch()).map(|tree| Survey::of(&self.vault, tree));
        if launched.is_ok() && matches!(turn.purpose, Purpose::Judge { .. }) {
            self.keep_base(turn);
        }
        let exit = launched.and_then(|()| self.exit(MAIN));
        super::room::mind_reserve(&self.engine.home);
        if shares_home && baseline.is_some() && self.has_started(MAIN) {
            let install = folder.install(&copies.installs());
            folder.give_up_home(&state.join("home"), install.as_deref()).map_err(Fault::from)?;
        }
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
        let answered = exit.and_then(|exit| {
            let agents::TurnOutcome { answer, session, .. } = agents::outcome(agent.worker, &exit);
            Ok((prompts::redact_json(answer?), session))
        });
        if !builds {
            let (answer, session) = answered?;
            if matches!(turn.purpose, Purpose::Reflect { .. }) {
                crate::contracts::keep_lessons(&self.site, &answer);
            }
            if matches!(turn.purpose, Purpose::Judge { .. }) {
                crate::citations::verify(&self.vault, [id(&start.base)?, id(&start.attached)?], &answer)?;
            }
            return Ok(Outcome::Answered { answer, session, snapshot: None });
        }

        // The outcome of a job that was stopped is dropped.
        if baseline.is_none()
            || folder.baseline(files).is_none()
            || !self.has_started(MAIN)
            || self.switch.is_off()
        {
            return Err(answered.err().unwrap_or_else(interrupted));
        }
        let take_work = || {
            let patch = survey.map(|survey| folder.patch(&self.vault, survey?, stored)).transpose()?;
            let patch = patch.unwrap_or_default();
            let protected = [&self.protected(), &start.attachments[..]].concat();
            let credentials = agents::credentials(agent.worker);
            let limits = Limits {
                writes: &turn.task.writes,
                protected: &protected,
                filter,
                credentials: &credentials,
                saw_withheld: false,
            };
            let (tree, refused) = view.admit(&self.vault, stored, &folder.root(), &patch.edits, &limits)?;
            let snapshot =
                self.freeze(id(&start.base)?, clashes::settle(&self.vault, tree, &start.clashed)?)?;
            Ok::<_, Fault>((Snapshot { refused, ignored: patch.ignored, ..snapshot }, tree != stored))
        };
        match (answered, take_work()) {
            (Ok((answer, session)), work) => {
                Ok(Outcome::Answered { answer, session, snapshot: Some(work?.0) })
            }
            (Err(failure), Ok((snapshot, true))) => Ok(Outcome::Unfinished { failure, snapshot }),
            (Err(failure), _) => Err(failure),
        }
    }

    pub(super) fn replay(&self, replay: &Replay) -> Fallible<Outcome> {
        let ground = self.ground()?;
        let base = match self.vault.compose(ground, &replay.parents)? {
            Ok(base) => base,
            Err(conflict) => return Ok(conflict.into()),
        };
        let Some(revision) = &replay.revision else {
            let snapshot = self.freeze(ground, base)?;
            return Ok(Outcome::Replayed { snapshot, same: false });
        };
        Ok(match self.vault.apply(revision, base)? {
            Ok(tree) => Outcome::Replayed {
                same: diff::same(&self.vault, self.vault.patch(revision)?, (base, tree))?,
                snapshot: self.freeze(base, tree)?,
            },
            Err(paths) => Outcome::Conflict { parent: None, paths },
        })
    }
}
