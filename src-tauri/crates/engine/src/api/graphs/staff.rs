//! The workers that a task graph can be given to.

use nodgate_core::assignment::{Applicant, Variant, roster};
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::*;

use crate::agents;
use crate::error::EngineResult;
use crate::projects::ProjectContext;
use crate::projects::variants::worker_of;
use crate::runtime::Engine;

pub(super) struct Staff {
    pub applicants: Vec<Applicant>,
    pub variants: Vec<Variant>,
    /// Those whose program is not on this machine.
    pub missing: Vec<WorkerId>,
}

fn is_named(name: &str, id: &str, kind: Option<WorkerKind>) -> bool {
    id == name || (kind.is_some() && kind == roster::kind_named(name))
}

impl Engine {
    pub(super) fn staff(
        &self,
        project: &ProjectContext,
        staffing: &Staffing,
        options: &RunOptions,
    ) -> EngineResult<Staff> {
        let configured = project.workers(&self.home)?;
        let listed = staffing.roster.as_deref().map(roster::read).transpose()?;
        let variant = |id: &str, kind| Variant { id: id.to_owned(), kind, ..Variant::default() };
        let mut variants: Vec<_> = match &listed {
            Some(listed) => listed
                .iter()
                .map(|one| Variant { model: Some(one.model.clone()), ..variant(&one.id, one.kind) })
                .collect(),
            None => configured.iter().map(|worker| variant(&worker.id, Some(worker.kind))).collect(),
        };
        let asked_for = [
            ("claude", WorkerKind::Claude, staffing.claude_command.is_some()),
            ("codex", WorkerKind::Codex, staffing.responses_provider.is_some()),
        ];
        for (id, kind, _) in asked_for.into_iter().filter(|asked| asked.2 && listed.is_none()) {
            if variants.iter().all(|other| other.kind != Some(kind) && other.id != id) {
                variants.push(variant(id, Some(kind)));
            }
        }
        // A provider's file is Codex's alone, so naming one is choosing Codex.
        let implied = (staffing.responses_provider.is_some() && listed.is_none()).then_some("codex");
        let chosen = choose(&variants, staffing.worker.as_deref().or(implied), staffing.model.is_some())?;
        for variant in &mut variants {
            let is = |kind| variant.kind == Some(kind);
            variant.program = staffing.claude_command.clone().filter(|_| is(WorkerKind::Claude));
            variant.provider = staffing.responses_provider.clone().filter(|_| is(WorkerKind::Codex));
            variant.model =
                staffing.model.clone().filter(|_| chosen.contains(&variant.id)).or(variant.model.take());
        }

        let stand_in = |variant: &Variant| WorkerConfig::new(&variant.id, WorkerKind::Command);
        let workers = variants
            .iter()
            .map(|variant| Ok(worker_of(variant, &configured)?.unwrap_or_else(|| stand_in(variant))));
        let workers = workers.collect::<EngineResult<Vec<_>>>()?;
        let mut applicants = self.applicants(&workers)?;
        let mut missing = Vec::new();
        let has_runners = !self.runners_for(project, &options.runners)?.is_empty();
        for (at, (applicant, worker)) in applicants.iter_mut().zip(workers).enumerate() {
            if let Some(listed) = &listed {
                applicant.profile = listed[at].profile.clone();
            }
            applicant.barred = if !chosen.contains(&worker.id) {
                Some(t!("another worker was asked for").to_owned())
            } else if options.external_policy == ExternalPolicy::Never && !applicant.worker.is_local() {
                Some(t!("nothing may leave this machine").to_owned())
            } else {
                agents::ineligible(&worker).filter(|_| !has_runners)
            };
            if applicant.profile.enabled && agents::discover(&[worker]).is_empty() {
                missing.push(applicant.worker.id.clone());
            }
        }
        applicants.sort_by(|a, b| a.worker.id.cmp(&b.worker.id));
        variants.retain(|one| {
            listed.is_some() || one.model.is_some() || one.program.is_some() || one.provider.is_some()
        });
        variants.retain(|one| {
            applicants.iter().any(|own| own.worker.id.as_str() == one.id && own.profile.enabled)
        });
        Ok(Staff { applicants, variants, missing })
    }
}

/// The ids of those that may build. An exact id beats a kind.
fn choose(variants: &[Variant], named: Option<&str>, names_model: bool) -> Result<Vec<String>> {
    let ids = |wanted: &dyn Fn(&Variant) -> bool| {
        variants.iter().filter(|one| wanted(one)).map(|one| one.id.clone()).collect()
    };
    let all: Vec<_> = ids(&|_| true);
    let hint = match all.as_slice() {
        [] => t!("Install Claude Code or Codex and sign in.").to_owned(),
        ids => t!("Name one of: {ids}.", ids = ids.join(", ")),
    };
    let chosen: Vec<_> = match named {
        None if names_model && all.len() > 1 => {
            return Err(Error::new(
                ErrorCode::BadUsage,
                text!("A model was named, but not the worker to use it."),
            )
            .hint(hint));
        }
        None => return Ok(all),
        Some(name) if all.iter().any(|id| id == name) => vec![name.to_owned()],
        Some(name) => ids(&|one| is_named(name, &one.id, one.kind)),
    };
    match (chosen.is_empty(), named) {
        (true, Some(name)) => {
            Err(Error::new(ErrorCode::NoAgent, text!("There is no worker \"{name}\".")).hint(hint))
        }
        _ => Ok(chosen),
    }
}
