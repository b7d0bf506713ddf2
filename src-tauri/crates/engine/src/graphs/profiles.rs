//! What the person says of each worker, kept beside the user's settings as `capabilities.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nodgate_core::assignment::{self, Applicant};
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::methods::{Handle, ProfileList, ProfileSave};
use nodgate_protocol::*;

use crate::fault::Fallible;
use crate::store::trials;
use crate::{Engine, projects, records};

fn file(home: &Home) -> PathBuf {
    home.config_file().with_file_name("capabilities.json")
}

fn load(home: &Home) -> Fallible<BTreeMap<WorkerId, Profile>> {
    let (file, text) = (file(home), projects::read_settings(&file(home))?);
    let invalid = |fault: String| {
        Error::new(ErrorCode::ConfigInvalid, format!("{}: {fault}.", file.display()))
            .hint(t!("Correct that in the file, or remove the file to go back to the defaults."))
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
    pub(crate) fn applicants(&self, workers: &[WorkerConfig]) -> Fallible<Vec<Applicant>> {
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

impl Handle<ProfileList> for Engine {
    fn handle(&self, request: ProfileList) -> Result<Vec<ProfileView>> {
        let view = |Applicant { worker, profile, history, .. }| ProfileView {
            edited: profile != assignment::default_profile(&worker),
            record: assignment::track_record(&history, &[]),
            worker,
            profile,
        };
        let workers = self.site(&request.project)?.workers(&self.home)?;
        Ok(self.applicants(&workers)?.into_iter().map(view).collect())
    }
}

impl Handle<ProfileSave> for Engine {
    fn handle(&self, ProfileSave { worker, profile }: ProfileSave) -> Result<()> {
        if let Some(fault) = profile.as_ref().and_then(assignment::profile_fault) {
            return Err(
                Error::new(ErrorCode::BadUsage, t!("That cannot be saved: {fault}.")).hint(t!("Correct it."))
            );
        }
        static SAVING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _one_at_a_time = SAVING.lock();
        let mut profiles = load(&self.home)?;
        profiles.remove(&worker);
        profiles.extend(profile.map(|profile| (worker, profile)));
        Ok(records::keep(&file(&self.home), &profiles)?)
    }
}
