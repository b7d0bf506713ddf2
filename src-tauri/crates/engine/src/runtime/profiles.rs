//! What the person says of each worker, kept beside the user's settings as `capabilities.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nodgate_core::assignment::{self, Applicant};
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::*;

use super::Engine;
use crate::error::EngineResult;
use crate::projects;
use crate::store::trials;

pub fn file(home: &Home) -> PathBuf {
    home.config_file().with_file_name("capabilities.json")
}

pub fn load(home: &Home) -> EngineResult<BTreeMap<WorkerId, Profile>> {
    let file = file(home);
    let text = projects::read_settings(&file)?;
    let invalid = |fault: String| {
        Error::new(ErrorCode::ConfigInvalid, format!("{}: {fault}.", file.display()))
            .hint(text!("Correct that in the file, or remove the file to go back to the defaults."))
    };
    let text = if text.trim().is_empty() { "{}" } else { &text };
    let profiles: BTreeMap<_, _> = serde_json::from_str(text).map_err(|cause| invalid(cause.to_string()))?;
    match profiles.values().find_map(assignment::profile_fault) {
        Some(fault) => Err(invalid(fault).into()),
        None => Ok(profiles),
    }
}

impl Engine {
    /// The workers with their profiles and their history.
    pub(crate) fn applicants(&self, workers: &[WorkerConfig]) -> EngineResult<Vec<Applicant>> {
        let mut profiles = load(&self.home)?;
        let applicant = |worker: Worker| {
            let profile = profiles.remove(&worker.id).unwrap_or_else(|| assignment::default_profile(&worker));
            Ok(Applicant {
                history: self.db(|db| trials::recent(db, &worker))?,
                worker,
                profile,
                barred: None,
            })
        };
        workers.iter().map(WorkerConfig::describe).map(applicant).collect()
    }
}
