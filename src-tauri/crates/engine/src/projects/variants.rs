//! Workers that a task graph derives from the configured ones.

use nodgate_core::assignment::Variant;
use nodgate_core::config::WorkerConfig;

use crate::agents;
use crate::error::EngineResult;

pub(crate) fn worker_of(
    variant: &Variant,
    configured: &[WorkerConfig],
) -> EngineResult<Option<WorkerConfig>> {
    let env_file = variant.provider.as_ref().map(|provider| super::read_settings(provider.env_file.as_ref()));
    Ok(variant.of(configured, &env_file.transpose()?.unwrap_or_default())?)
}

/// The configured workers, with the installed ones among `variants` in place of their namesakes.
pub fn with_variants(configured: Vec<WorkerConfig>, variants: &[Variant]) -> EngineResult<Vec<WorkerConfig>> {
    let mut workers = Vec::new();
    for variant in variants {
        workers.extend(
            worker_of(variant, &configured)?.into_iter().flat_map(|worker| agents::discover(&[worker])),
        );
    }
    workers.extend(
        configured.into_iter().filter(|worker| variants.iter().all(|variant| variant.id != worker.id)),
    );
    Ok(workers)
}
