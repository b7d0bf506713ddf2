//! A turn from its launch to its outcome.

use std::path::PathBuf;
use std::sync::Arc;

use git2::Oid;
use nodgate_core::consent::Filter;
use nodgate_core::run::{Input, Outcome, Purpose, Turn};
use nodgate_protocol::Failure;

use super::Start;
use crate::consent::AgentPermit;
use crate::effects::copies::Copies;
use crate::effects::{JobContext, disk_space, interrupted};
use crate::error::EngineError;
use crate::process::{Ending, MAIN};
use crate::sharing::View;
use crate::workspace::Lease;
use crate::{agents, prompts, records};

pub(super) struct ActiveTurn<'a> {
    pub context: &'a JobContext<'a>,
    pub turn: &'a Turn,
    pub start: &'a Start,
    pub copies: &'a Copies<'a>,
    pub agent: &'a AgentPermit<'a>,
    /// These three are the trees that `start` names.
    pub base: Oid,
    pub stored: Oid,
    pub attached: Oid,
    pub filter: Filter,
    /// What the agent may see.
    pub view: Arc<View>,
    /// The view as files in a folder.
    pub files: Oid,
    /// The repository's settings for the agent, which `files` is without.
    pub set_aside: Vec<String>,
    /// The folder that lasts as long as the conversation.
    pub state: PathBuf,
}

impl<'a> ActiveTurn<'a> {
    pub fn new(
        context: &'a JobContext<'a>,
        turn: &'a Turn,
        start: &'a Start,
        copies: &'a Copies<'a>,
        agent: &'a AgentPermit<'a>,
    ) -> Result<Self, Failure> {
        let id = |text: &str| text.parse::<Oid>().map_err(EngineError::from);
        let base = id(&start.base)?;
        let stored = id(&start.tree)?;
        let attached = id(&start.attached)?;
        let filter = copies.filter.clone();
        let view = context.project.sharing().view(&context.objects, attached, &filter)?;
        context.require_inputs(&turn.task, view.tree)?;
        let files = context.form(stored, view.tree)?.files;
        let (files, set_aside) = agents::instructions::set_aside(&context.objects, files, agent.worker)?;
        let builds = turn.purpose == Purpose::Build;
        let conversation =
            records::digest(&(&turn.task.plan.id, &turn.worker, (!builds).then_some(context.job)))?;
        let state = context
            .resources
            .home
            .private()
            .join("conversations")
            .join(context.run.as_str())
            .join(conversation);
        Ok(Self {
            context,
            turn,
            start,
            copies,
            agent,
            base,
            stored,
            attached,
            filter,
            view,
            files,
            set_aside,
            state,
        })
    }

    pub fn builds(&self) -> bool {
        self.turn.purpose == Purpose::Build
    }

    /// Whether the agent's home is the one that set-up filled.
    pub fn shares_home(&self) -> bool {
        self.turn.install.is_some()
    }

    pub fn run(&self, folder: &mut Lease) -> Result<Outcome, Failure> {
        let Self { context, turn, copies, agent, files, .. } = *self;
        // A turn that ran under the last daemon only counts if its folder is still the one that it worked in.
        let in_place = !context.has_started(MAIN) || (folder.inherited && folder.baseline(files).is_some());
        let launched = context.launch(MAIN, || self.prepare(folder));
        // What taking the patch will need is done while the agent works.
        let baseline = folder.baseline(files).filter(|_| in_place);
        let survey = baseline
            .filter(|_| self.builds() && !turn.task.scratch)
            .map(|tree| folder.survey(&context.objects, tree));
        if survey.is_some() {
            // The revision's parent. If it cannot be written now, that is tried again and reported.
            context.objects.plain_commit(self.base, None).ok();
        }
        if launched.is_ok() && matches!(turn.purpose, Purpose::Judge { .. }) {
            self.keep_base();
        }
        let exit = launched.and_then(|()| self.wait());
        disk_space::maintain_reserve(&context.resources.home);
        if self.shares_home() && baseline.is_some() && context.has_started(MAIN) {
            let install = folder.install(&copies.installs());
            folder.give_up_home(&self.state.join("home"), install.as_deref()).map_err(EngineError::from)?;
        }
        context.account_for(turn, agent.worker, &folder.root())?;
        self.complete_receipt()?;
        let report = exit.as_ref().map(|exit| exit.report.clone()).unwrap_or_default();
        let is_redirected = exit.as_ref().is_ok_and(|exit| exit.ending == Ending::Killed);
        let answered = exit.and_then(|exit| {
            let agents::TurnOutcome { answer, session, .. } = agents::outcome(agent.worker, &exit);
            Ok((prompts::redact_json(answer?), session))
        });
        if !self.builds() {
            let (mut answer, session) = answered?;
            if matches!(turn.purpose, Purpose::Reflect { .. }) {
                crate::contracts::keep_lessons(&context.project, &answer);
            }
            if matches!(turn.purpose, Purpose::Judge { .. }) {
                crate::citations::verify(&context.objects, [self.base, self.attached], &answer)?;
                crate::citations::keep_found(&context.objects, self.view.tree, &mut answer);
            }
            return Ok(Outcome::Answered { answer, session, snapshot: None });
        }

        // The outcome of a job that was stopped is dropped.
        if baseline.is_none()
            || folder.baseline(files).is_none()
            || !context.has_started(MAIN)
            || context.cancel_token.is_cancelled()
        {
            return Err(answered.err().unwrap_or_else(interrupted));
        }
        match (answered, self.snapshot(folder, survey)) {
            (_, Ok(work)) if is_redirected => Ok(Outcome::Redirected {
                session: report.session,
                snapshot: work.has_changed.then_some(work.snapshot),
            }),
            (Ok((answer, session)), work) => {
                if !report.notes_heard.is_empty() {
                    let (task, job) = (turn.task.plan.id.clone(), context.job.clone());
                    context
                        .runtime
                        .report(context.run, Input::Heard { task, job, notes: report.notes_heard })?;
                }
                let work = work?;
                let complaint = nodgate_core::answers::complaint(&answer);
                let may_have_lacked = !complaint.is_empty() || !work.lacked.is_empty();
                if may_have_lacked && !self.view.withheld.is_empty() {
                    context.report_lacked(self.attached, &self.filter, &complaint, &work.lacked)?;
                }
                Ok(Outcome::Answered { answer, session, snapshot: Some(work.snapshot) })
            }
            (Err(failure), Ok(work)) if work.has_changed => {
                Ok(Outcome::Unfinished { failure, snapshot: work.snapshot })
            }
            (Err(failure), _) => Err(failure),
        }
    }

    /// Sees to it that a change which will wait for the person can be read for as long as it does.
    fn keep_base(&self) {
        let Self { context, turn, .. } = *self;
        let waits =
            context.runtime.run(context.run, |run| run.needs_approval(&turn.task.plan.id)).unwrap_or(true);
        if let Some(revision) = turn.revision.as_ref().filter(|_| waits)
            && let Err(error) = context.objects.keep_base_of(revision, &context.project.locks.packing)
        {
            tracing::warn!(run = %context.run, error = %error.0, "could not keep a patch's base");
        }
    }
}
