//! What a contract run takes from the project's settings, and the files that it keeps under `.agents/`.

pub(crate) mod files;
pub(crate) mod lessons;

use std::collections::BTreeMap;

use nodgate_core::config::{ProjectConfig, WorkerConfig};
use nodgate_core::run::{Mode, Policy};
use nodgate_protocol::*;

pub use self::lessons::keep_lessons;
use crate::error::EngineResult;
use crate::projects::ProjectContext;

pub type Variables = BTreeMap<String, String>;

/// The settings that a run passes over, in words.
pub fn warnings(
    project: &ProjectContext,
    policy: &Policy,
    workers: &[WorkerConfig],
) -> EngineResult<Vec<String>> {
    let Some(casting) = &policy.casting else {
        return Ok(if policy.pipeline.builds() {
            project.config(&Variables::new())?.warnings
        } else {
            Vec::new()
        });
    };
    let workers: Vec<_> = workers.iter().map(WorkerConfig::describe).collect();
    let config = project.config(&policy.environment)?;
    let checkout = project.checkout()?;
    let trunk = config.workflow.trunk_branch.filter(|trunk| checkout.tip(trunk).is_err());
    let trunk = trunk.map(|trunk| t!("workflow.trunk_branch is ignored: there is no branch \"{trunk}\"."));
    Ok([config.warnings, Vec::from_iter(trunk), casting.warnings(&workers)].concat())
}

/// The project's commands and settings as a run has them. A contract run's own hooks go before the usual ones.
pub fn commands(project: &ProjectContext, policy: &Policy) -> EngineResult<(Commands, ProjectConfig)> {
    if policy.mode != Mode::Contract {
        return project.commands();
    }
    let (commands, mut config) = project.commands_under(&policy.environment)?;
    let native = &config.native;
    let hooks = &mut config.hooks;
    for (own, hook) in [
        (&native.hooks_pre_build, &mut hooks.task_start),
        (&native.hooks_post_eval, &mut hooks.task_complete),
    ] {
        match hook.as_ref().filter(|usual| !usual.trim().is_empty()) {
            _ if own.trim().is_empty() => {}
            // On lines of their own, since either may end in a comment.
            Some(usual) => *hook = Some(format!("(\n{own}\n) && (\n{usual}\n)")),
            None => *hook = Some(own.clone()),
        }
    }
    Ok((commands, config))
}
