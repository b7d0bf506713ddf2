//! `profile/*`: what the person says of each worker.

use nodgate_core::assignment::{self, Applicant};
use nodgate_protocol::methods::{Handle, ProfileList, ProfileSave};
use nodgate_protocol::*;

use crate::records;
use crate::runtime::Engine;
use crate::runtime::profiles::{file, load};

impl Handle<ProfileList> for Engine {
    fn handle(&self, request: ProfileList) -> Result<Vec<ProfileView>> {
        let view = |Applicant { worker, profile, history, .. }| ProfileView {
            edited: profile != assignment::default_profile(&worker),
            record: assignment::track_record(&history, &[]),
            worker,
            profile,
        };
        let workers = self.project(&request.project)?.workers(&self.home)?;
        Ok(self.applicants(&workers)?.into_iter().map(view).collect())
    }
}

impl Handle<ProfileSave> for Engine {
    fn handle(&self, ProfileSave { worker, profile }: ProfileSave) -> Result<()> {
        if let Some(fault) = profile.as_ref().and_then(assignment::profile_fault) {
            return Err(Error::new(ErrorCode::BadUsage, text!("That cannot be saved: {fault}."))
                .hint(text!("Correct it.")));
        }
        // The file is the person's, and belongs to no project.
        static SAVING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _one_at_a_time = SAVING.lock();
        let mut profiles = load(&self.home)?;
        profiles.remove(&worker);
        profiles.extend(profile.map(|profile| (worker, profile)));
        Ok(records::keep(&file(&self.home), &profiles)?)
    }
}
