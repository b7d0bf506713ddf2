//! Consent: what a run needs, whether a stored grant covers it, and the [`Permit`] without which no
//! agent or command starts.

pub(crate) mod hosts;
pub(crate) mod permit;
pub(crate) mod sheet;

use nodgate_core::consent::ConsentRequest;
use nodgate_core::consent::Grant;
use nodgate_protocol::*;

pub use self::permit::{AgentPermit, Permit, scope_of};
pub use self::sheet::{Needs, attach};
use crate::error::EngineResult;
use crate::git::tree;
use crate::projects::ProjectContext;
use crate::sharing;

/// The grant that accepting a sheet makes.
pub fn accept(
    project: &ProjectContext,
    request: ConsentRequest,
    choices: Option<ConsentChoices>,
) -> EngineResult<Grant> {
    let objects = project.objects(&project.checkout()?)?;
    let shown = request.tree.parse()?;
    let mut grant = Grant::new(request, choices)?;
    for path in &grant.choices.released {
        let content = tree::read(&objects, shown, path)?.unwrap_or_default();
        grant.false_alarms.insert(path.clone(), sharing::alarms(path, &content)?);
    }
    Ok(grant)
}

/// The same for a sheet that the person has really accepted, whose ticks the project then keeps.
pub fn grant(
    project: &ProjectContext,
    request: ConsentRequest,
    choices: Option<ConsentChoices>,
) -> EngineResult<Grant> {
    let shown = request.sheet.excluded.clone();
    let committed = request.committed.clone();
    let mut grant = accept(project, request, choices)?;
    let ticks = project.change_ticks(|ticks| {
        ticks.take_choice(&shown, &grant.choices.excluded);
        ticks.seen = committed;
        Ok(())
    })?;
    grant.choices.excluded = ticks.unticked.into_iter().collect();
    Ok(grant)
}
