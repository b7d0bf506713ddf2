//! Who does what in a run, and why.

use std::collections::BTreeSet;

use nodgate_protocol::*;

use crate::backend;

/// One reviewer's look at a revision.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pass {
    pub role: Role,
    pub lens: Lens,
    /// The passes of one stage run at once, and only if no earlier stage objected.
    pub stage: u8,
    /// Its objections are shown, and do not send work back.
    pub advisory: bool,
    /// Its first choice has a deadline, if another could stand in.
    pub hurried: bool,
    /// A required pass that cannot be had holds the task; an optional one is shown as missing.
    pub required: bool,
}

impl Pass {
    pub const fn primary(role: Role) -> Self {
        Self { role, lens: Lens::Primary, stage: 0, advisory: false, hurried: false, required: true }
    }

    /// Cursor's, which is never more than advice.
    pub const SECOND_OPINION: Self =
        Self { lens: Lens::SecondOpinion, advisory: true, required: false, ..Self::primary(Role::Reviewer) };

    /// One of the two that look for what the evaluator missed, side by side.
    pub const fn extra(lens: Lens) -> Self {
        Self { lens, stage: 1, required: false, ..Self::primary(Role::Reviewer) }
    }

    pub const ALIGNMENT: Self = Self { lens: Lens::Alignment, stage: 2, ..Self::primary(Role::Evaluator) };
}

/// A role that a run has work for.
#[derive(Debug, Clone, Copy)]
pub struct RoleNeed {
    pub role: Role,
    /// The run cannot start without a worker for it.
    pub required: bool,
}

/// Every worker that a run may use. Each keeps only the roles that it has in this run.
#[derive(Debug, Clone, PartialEq)]
pub struct Team {
    pub workers: Vec<Worker>,
    /// The builder that the person named for the run.
    pub pinned: Option<WorkerId>,
}

impl Team {
    /// `backend` is the id or kind of the only worker that may build, but for those `also` named for a task.
    pub fn assemble(
        available: Vec<Worker>,
        roles: &[RoleNeed],
        backend: Option<&str>,
        also: &[WorkerId],
        external: ExternalPolicy,
    ) -> Result<Self> {
        let needed: BTreeSet<Role> =
            roles.iter().filter(|need| need.required).map(|need| need.role).collect();
        let mut workers = available;
        let pinned = backend.map(|backend| pin_builder(&mut workers, backend, also)).transpose()?;
        for worker in &mut workers {
            worker.roles.retain(|role| roles.iter().any(|need| need.role == *role));
        }
        workers.retain(|worker| !worker.roles.is_empty());

        if let Some(role) = unfilled(&workers, &needed) {
            return Err(Error::new(
                ErrorCode::NoAgent,
                text!("No agent is set up as {role}.", role = one(role)),
            )
            .hint(text!(
                "Install Claude Code or Codex and sign in, or try the sample, which needs neither."
            )));
        }
        if external == ExternalPolicy::Never {
            workers.retain(Worker::is_local);
        }
        if let Some(role) = unfilled(&workers, &needed) {
            let message =
                text!("Nothing may leave this machine, and no local agent is {role}.", role = one(role));
            return Err(Error::new(ErrorCode::PolicyRefused, message)
                .hint(text!("Set up a local worker, or use the external policy \"ask\".")));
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
    pub fn why(&self, role: Role, worker: &Worker, author: Option<&Worker>) -> Text {
        let mut candidates = self.candidates(role, author);
        candidates.retain(|other| other.id == worker.id || self.can_decide(other, role));
        match (candidates.first(), author) {
            (Some(first), _) if first.id != worker.id => text!("It stands in for {name}.", name = first.name),
            (_, Some(author)) if author.provider != worker.provider => {
                text!("It comes from another provider than the builder.")
            }
            (_, Some(_)) => {
                text!(
                    "No other provider is set up, so it starts afresh, and nothing that it changes is kept."
                )
            }
            _ if candidates.len() == 1 => text!("It is your only {role}.", role = role.word()),
            _ => text!("It is first among your {role}s.", role = role.word()),
        }
    }
}

fn one(role: Role) -> Text {
    match role {
        Role::Builder => text!("a builder"),
        Role::Reviewer => text!("a reviewer"),
        Role::Advisor => text!("an advisor"),
        Role::Planner => text!("a planner"),
        Role::Evaluator => text!("an evaluator"),
        Role::Observer => text!("an observer"),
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
            [] => text!("Install it and sign in."),
            ids => text!("Install it, or choose one of: {ids}.", ids = ids.join(", ")),
        };
        return Err(
            Error::new(ErrorCode::NoAgent, text!("There is no builder called \"{backend}\".")).hint(hint)
        );
    };
    for worker in workers.iter_mut().filter(|worker| worker.id != chosen && !also.contains(&worker.id)) {
        worker.roles.retain(|&role| role != Role::Builder);
    }
    Ok(chosen)
}
