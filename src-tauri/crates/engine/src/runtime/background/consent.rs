//! Who observes a background job, the sheet that says what they will be sent, and the person's answer.

use std::path::Path;

use nodgate_core::background::{BackgroundJob, Consent, Input, Purpose, spec};
use nodgate_core::config::WorkerConfig;
use nodgate_core::consent::ObserverRequest;
use nodgate_core::consent::{Grant, Monitoring, Scope};
use nodgate_protocol::*;
use rusqlite::Connection;

use super::observer::{SNAPSHOT_BYTES, log_name};
use crate::agents;
use crate::consent::scope_of;
use crate::error::EngineResult;
use crate::process::sandbox;
use crate::projects::ProjectContext;
use crate::prompts::{self, Snapshot};
use crate::runtime::Engine;
use crate::store::{self, grants};

pub(crate) fn adjust(mut worker: WorkerConfig, choice: &ObserverChoice) -> WorkerConfig {
    worker.model = choice.model.clone().unwrap_or(worker.model);
    worker.command = choice.program.clone().map_or(worker.command, |program| vec![program]);
    worker
}

/// The first prompt, as the observer will get it but for the lines themselves.
fn first_prompt(
    project: &ProjectContext,
    spec: &BackgroundJobSpec,
    policy: SnapshotPolicy,
) -> Result<String> {
    let background_job =
        BackgroundJob::new("".into(), project.record.id.clone(), spec.clone(), policy, crate::now());
    let snapshot =
        |number| Snapshot { name: log_name(spec, number), text: t!("[Its latest lines]").to_owned() };
    let snapshots: Vec<_> = (0..=spec.logs.len()).map(snapshot).collect();
    let purpose = Purpose::Progress { since: Vec::new(), until: Vec::new() };
    let prompt = prompts::observer(&background_job, &purpose, &snapshots, project.own_language())?;
    Ok(super::redactor(&background_job).text(&prompt))
}

pub(crate) fn request(
    project: &ProjectContext,
    worker: &WorkerConfig,
    spec: &BackgroundJobSpec,
    policy: SnapshotPolicy,
) -> EngineResult<ObserverRequest> {
    let observer = scope_of(worker, &[Role::Observer])?;
    let interval = spec::spell(spec.interval_seconds.unwrap_or_default());
    let kept = match observer.worker.is_local() {
        true => text!(
            "The conversation is kept on this computer, and resumed, so the agent remembers earlier snapshots."
        ),
        false => text!(
            "The conversation is kept here and by its provider, and resumed, so the agent remembers earlier snapshots."
        ),
    };
    let terms = vec![
        text!(
            "Snapshots repeat. While the job runs, one is sent whenever a log has changed, at least \
             {interval} apart. One more is sent at the end, and one each time you ask for a diagnosis."
        ),
        text!(
            "Each holds the job's goal, its command and at most the last {kilobytes} kB of each source. Whatever looks \
             like a key or a password is blanked; anything else in them, such as personal data, is sent.",
            kilobytes = SNAPSHOT_BYTES / 1000
        ),
        kept,
        text!("When it sees a request for input, a stall or a failure, that comes to your Inbox."),
        text!("This also holds if you run the same job again. While the job runs, Settings can revoke it."),
    ];
    let mut enforcement = sandbox::enforcement();
    enforcement.not_enforced.insert(0, text!("The job itself is your own command, and is not confined."));
    let confined = text!("The agent is given an empty folder. It cannot see your project or touch the job.");
    let sheet = ObserverSheet {
        recipient: Recipient {
            hosts: agents::hosts(worker),
            worker: observer.worker.clone(),
            roles: vec![Role::Observer],
            billing: agents::billing(worker),
            folders: observer.folders.iter().map(|folder| folder.display().to_string()).collect(),
        },
        classification: policy.data_classification,
        logs: spec.logs.clone(),
        prompt: first_prompt(project, spec, policy)?,
        terms,
        enforced: enforcement.confined.then_some(confined).into_iter().collect(),
        not_enforced: enforcement.not_enforced,
    };
    let scope = Scope {
        workers: vec![observer],
        classification: policy.data_classification,
        monitoring: Some(Monitoring::of(spec)),
        ..Scope::default()
    };
    Ok(ObserverRequest { sheet, scope })
}

fn grant(
    db: &Connection,
    background_job: &BackgroundJob,
    scope: Scope,
    excluded: Vec<String>,
) -> EngineResult<GrantId> {
    grants::insert(
        db,
        &background_job.project,
        &background_job.id,
        &Grant {
            scope,
            choices: ConsentChoices { excluded, ..ConsentChoices::default() },
            false_alarms: Default::default(),
        },
    )
}

/// Grants what the person has already said yes to, by the grant `held` or by their flags. Else it asks.
pub(crate) fn seek(
    db: &Connection,
    background_job: &BackgroundJob,
    request: ObserverRequest,
    held: Option<&GrantId>,
) -> EngineResult<(Worker, Consent)> {
    let worker = request.sheet.recipient.worker.clone();
    let earlier = held.map(|held| grants::get(db, held)).transpose()?.flatten();
    let covered = earlier.as_ref().is_some_and(|earlier| earlier.lacks(&request.scope).is_empty());
    let excluded = earlier.map(|earlier| earlier.choices.excluded).unwrap_or_default();
    // Flags speak for the start that they came with, and so never undo a revocation or a refusal.
    let first = background_job.ended.is_none() && background_job.replaces.is_none();
    let allowed =
        background_job.policy.external_policy == ExternalPolicy::Allow || request.scope.needs_no_asking();
    let consent = match background_job.observer.grant.clone() {
        Some(own) if covered => Consent::Granted(own),
        _ if covered || (first && allowed) => {
            Consent::Granted(grant(db, background_job, request.scope, excluded)?)
        }
        _ => Consent::Ask(Box::new(request)),
    };
    Ok((worker, consent))
}

impl Engine {
    /// `None` if the person wants no observer, or named none and has none.
    pub(crate) fn choose_observer(
        &self,
        project: &ProjectContext,
        choice: &ObserverChoice,
        policy: SnapshotPolicy,
    ) -> EngineResult<Option<WorkerConfig>> {
        let backend =
            choice.backend.as_deref().map(|name| if name == "claude-cli" { "claude" } else { name });
        if backend == Some("none") {
            return Ok(None);
        }
        let mut workers = project.workers(&self.home)?;
        workers.extend(choice.program.iter().map(|_| WorkerConfig::new("claude", WorkerKind::Claude)));
        workers.retain(|worker| !worker.scripted);
        let allowed = |worker: &WorkerConfig| {
            policy.external_policy != ExternalPolicy::Never || worker.describe().is_local()
        };
        let Some(name) = backend.or(choice.program.as_ref().and(Some("claude"))) else {
            workers.retain(|worker| worker.roles.contains(&Role::Observer) && allowed(worker));
            let first = workers.into_iter().find(|worker| agents::ineligible(worker).is_none());
            return Ok(first.map(|worker| adjust(worker, choice)));
        };

        let of_kind = || workers.iter().find(|worker| serde_json::json!(worker.kind) == name);
        let worker = workers.iter().find(|worker| worker.id == name).or_else(of_kind).ok_or_else(|| {
            let ids: Vec<_> = workers.iter().map(|worker| worker.id.as_str()).chain(["none"]).collect();
            Error::new(ErrorCode::NoAgent, text!("There is no agent called \"{name}\"."))
                .hint(t!("Install it, or choose one of: {ids}.", ids = ids.join(", ")))
        })?;
        let refusal = match agents::ineligible(worker) {
            Some(reason) => Error::new(ErrorCode::NoAgent, reason),
            None if allowed(worker) => return Ok(Some(adjust(worker.clone(), choice))),
            None => {
                let message = text!("Nothing may leave this machine, and {name} is not a local agent.");
                Error::new(ErrorCode::PolicyRefused, message)
            }
        };
        Err(refusal.hint(text!("Choose another observer, or none.")).into())
    }

    /// `scope` is what the person said yes to, or `None` for no. They unticked the logs in `excluded`.
    pub(crate) fn decide_observer(
        &self,
        item: &Item,
        scope: Option<Scope>,
        excluded: Vec<String>,
    ) -> EngineResult<()> {
        let decided = |db: &Connection| {
            let background_job = store::background_jobs::load(db, &item.origin().into())?;
            let (logs, names) =
                (background_job.spec.logs.iter(), |log: &str, path: &str| Path::new(log).ends_with(path));
            if let Some(path) = excluded.iter().find(|path| !logs.clone().any(|log| names(log, path))) {
                let error = Error::new(ErrorCode::NotFound, text!("{path} is not a log of this job."));
                return Err(error.hint(text!("Name it as the sheet does.")).into());
            }
            let excluded = logs.filter(|log| excluded.iter().any(|path| names(log, path))).cloned().collect();
            let grant = scope.map(|scope| grant(db, &background_job, scope, excluded)).transpose()?;
            Ok((background_job, Input::Decided { item: item.id.clone(), grant }))
        };
        self.commit_background_job(decided).map(drop)
    }

    /// Returns once no observer is running on a grant that was revoked.
    pub(crate) fn dismiss_revoked_observers(&self) -> EngineResult<()> {
        for BackgroundJob { id, observer, .. } in self.db(store::background_jobs::active)? {
            if let Some(grant) = &observer.grant
                && self.db(|db| grants::get(db, grant))?.is_none()
            {
                self.step_background_job(&id, Input::Revoked)?;
                let call = |db: &Connection| Ok(store::background_jobs::load(db, &id)?.observer.call);
                let is_over = |call: Option<nodgate_core::background::Call>| {
                    call.is_none_or(|call| call.grant != *grant)
                };
                self.wait(|store| call(&store.db).map(|call| is_over(call).then_some(())))?;
            }
        }
        Ok(())
    }
}
