//! Who does what in a run, and why.

use std::collections::BTreeSet;

use nodgate_protocol::{
    Error, ErrorCode, ExternalPolicy, Lens, Result, Role, Word, Worker, WorkerId, WorkerKind, t,
};
use serde::{Deserialize, Serialize};

use crate::backend;
use crate::policy::{Pass, Policy};

/// Every worker that a run may use. Each keeps only the roles that it has in this run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Team {
    pub workers: Vec<Worker>,
    /// The builder that the person named for the run.
    pub pinned: Option<WorkerId>,
}

impl Team {
    /// `backend` is the id or kind of the only worker that may build, but for those `also` named for a task.
    pub fn assemble(
        available: Vec<Worker>,
        policy: &Policy,
        backend: Option<&str>,
        also: &[WorkerId],
        external: ExternalPolicy,
    ) -> Result<Self> {
        let needed: BTreeSet<Role> = policy.roles().filter(|role| role.1).map(|role| role.0).collect();
        let mut workers = available;
        let pinned = backend.map(|backend| pin_builder(&mut workers, backend, also)).transpose()?;
        for worker in &mut workers {
            worker.roles.retain(|role| policy.roles().any(|used| used.0 == *role));
        }
        workers.retain(|worker| !worker.roles.is_empty());

        if let Some(role) = unfilled(&workers, &needed) {
            return Err(Error::new(
                ErrorCode::NoAgent,
                t!("No agent is set up as {role}.", role = one(role)),
            )
            .hint(t!("Install Claude Code or Codex and sign in, or try the sample, which needs neither.")));
        }
        if external == ExternalPolicy::Never {
            workers.retain(Worker::is_local);
        }
        if let Some(role) = unfilled(&workers, &needed) {
            let message =
                t!("Nothing may leave this machine, and no local agent is {role}.", role = one(role));
            return Err(Error::new(ErrorCode::PolicyRefused, message)
                .hint(t!("Set up a local worker, or use the external policy \"ask\".")));
        }
        Ok(Self { workers, pinned })
    }

    pub fn get(&self, id: &WorkerId) -> Option<&Worker> {
        self.workers.iter().find(|worker| worker.id == *id)
    }

    /// The workers for a role, best first. Judges of `author`'s work come from another provider where
    /// there is one, and are the author itself only as a last resort.
    pub fn candidates(&self, role: Role, author: Option<&Worker>) -> Vec<&Worker> {
        let mut workers: Vec<_> = self.workers.iter().filter(|worker| worker.roles.contains(&role)).collect();
        if let Some(author) = author {
            workers.sort_by_key(|worker| {
                (worker.provider == author.provider, worker.id == author.id, worker.kind != WorkerKind::Codex)
            });
        }
        workers
    }

    /// The workers for a pass over `author`'s work, best first.
    pub fn judges(&self, pass: &Pass, author: Option<&Worker>) -> Vec<&Worker> {
        let mut judges = self.candidates(pass.role, author);
        if author.is_none() {
            judges.sort_by_key(|judge| judge.kind != WorkerKind::Codex);
        }
        match pass.lens {
            Lens::SecondOpinion => judges.retain(|judge| backend::is_cursor(judge)),
            _ => judges.retain(|judge| !pass.required || self.can_decide(judge, pass.role)),
        }
        judges
    }

    /// Cursor's verdict is advisory wherever another worker can give one.
    fn can_decide(&self, worker: &Worker, role: Role) -> bool {
        let is_advisory = matches!(role, Role::Reviewer | Role::Evaluator) && backend::is_cursor(worker);
        !is_advisory || self.candidates(role, None).into_iter().all(backend::is_cursor)
    }

    /// Why `worker` has a role, for the person.
    pub fn why(&self, role: Role, worker: &Worker, author: Option<&Worker>) -> String {
        let mut candidates = self.candidates(role, author);
        candidates.retain(|other| other.id == worker.id || self.can_decide(other, role));
        match (candidates.first(), author) {
            (Some(first), _) if first.id != worker.id => t!("It stands in for {name}.", name = first.name),
            (_, Some(author)) if author.provider != worker.provider => {
                t!("It comes from another provider than the builder.").to_owned()
            }
            (_, Some(_)) => {
                t!("No other provider is set up, so it starts afresh and can only read.").to_owned()
            }
            _ if candidates.len() == 1 => t!("It is your only {role}.", role = role.word()),
            _ => t!("It is first among your {role}s.", role = role.word()),
        }
    }
}

fn one(role: Role) -> &'static str {
    match role {
        Role::Builder => t!("a builder"),
        Role::Reviewer => t!("a reviewer"),
        Role::Advisor => t!("an advisor"),
        Role::Planner => t!("a planner"),
        Role::Evaluator => t!("an evaluator"),
        Role::Observer => t!("an observer"),
    }
}

fn unfilled(workers: &[Worker], needed: &BTreeSet<Role>) -> Option<Role> {
    needed.iter().copied().find(|role| !workers.iter().any(|worker| worker.roles.contains(role)))
}

fn pin_builder(workers: &mut [Worker], backend: &str, also: &[WorkerId]) -> Result<WorkerId> {
    let builders = || workers.iter().filter(|worker| worker.roles.contains(&Role::Builder));
    let Some(chosen) = backend::find(workers, backend).map(|worker| worker.id.clone()) else {
        let ids: Vec<_> = builders().map(|worker| worker.id.as_str()).collect();
        let hint = match ids.as_slice() {
            [] => t!("Install it and sign in.").to_owned(),
            ids => t!("Install it, or choose one of: {ids}.", ids = ids.join(", ")),
        };
        return Err(
            Error::new(ErrorCode::NoAgent, t!("There is no builder called \"{backend}\".")).hint(hint)
        );
    };
    for worker in workers.iter_mut().filter(|worker| worker.id != chosen && !also.contains(&worker.id)) {
        worker.roles.retain(|&role| role != Role::Builder);
    }
    Ok(chosen)
}
