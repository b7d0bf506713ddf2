//! `workload/*`.

use std::time::{Duration, Instant};

use nodgate_core::background::{BackgroundJob, Input};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::process::ProcessState;
use crate::runtime::Engine;
use crate::runtime::background::logs::Log;
use crate::runtime::background::{consent, main_process};
use crate::store;

const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// How often a held request looks at its log, and so how often the window redraws it. Logs often lie on
/// network file systems, which report no changes.
const GLANCE: Duration = Duration::from_millis(200);
const LONGEST_SEARCH: usize = 500;

impl Engine {
    fn background_job_view(&self, background_job: &BackgroundJob) -> BackgroundJobView {
        let left_running = self.executor().has_leftovers(&main_process(&background_job.id));
        BackgroundJobView { left_running, ..background_job.view() }
    }

    fn numbered_log(&self, background_job: &BackgroundJob, number: u32) -> Result<Log> {
        let missing =
            || Error::missing(text!("There is no log {number} of job {job}.", job = background_job.id));
        self.log(background_job, number as usize).ok_or_else(missing)
    }
}

impl Handle<BackgroundJobStart> for Engine {
    fn handle(
        &self,
        BackgroundJobStart { project, spec, policy, env }: BackgroundJobStart,
    ) -> Result<BackgroundJobView> {
        Ok(self.start_background_job(&project, spec, policy, env, None)?.view())
    }
}

impl Handle<BackgroundJobRerun> for Engine {
    fn handle(&self, request: BackgroundJobRerun) -> Result<BackgroundJobView> {
        let earlier = self.background_job(&request.background_job)?;
        if earlier.ended.is_none() || self.background_job_view(&earlier).left_running {
            let error = Error::new(ErrorCode::BadUsage, text!("Job {id} is still running.", id = earlier.id));
            return Err(error.hint(text!("Stop it first.")));
        }
        Ok(self
            .start_background_job(
                &earlier.project,
                earlier.spec.clone(),
                earlier.policy,
                request.env,
                Some(&earlier),
            )?
            .view())
    }
}

impl Handle<BackgroundJobRead> for Engine {
    fn handle(&self, request: BackgroundJobRead) -> Result<BackgroundJobView> {
        Ok(self.background_job_view(&self.background_job(&request.background_job)?))
    }
}

impl Handle<BackgroundJobList> for Engine {
    fn handle(&self, request: BackgroundJobList) -> Result<Vec<BackgroundJobView>> {
        let listed =
            self.db(|db| store::background_jobs::list(db, request.project.as_ref(), request.limit))?;
        Ok(listed.iter().map(|background_job| self.background_job_view(background_job)).collect())
    }
}

impl Handle<BackgroundJobEvents> for Engine {
    fn handle(&self, request: BackgroundJobEvents) -> Result<Vec<BackgroundJobEvent>> {
        self.background_job(&request.background_job)?;
        Ok(self.db(|db| store::background_jobs::timeline(db, &request.background_job, request.limit))?)
    }
}

impl Handle<BackgroundJobStop> for Engine {
    fn handle(
        &self,
        BackgroundJobStop { background_job: id }: BackgroundJobStop,
    ) -> Result<BackgroundJobView> {
        let process = main_process(&id);
        if self.background_job(&id)?.ended.is_none() || self.executor().has_leftovers(&process) {
            self.executor().kill(&process);
        }
        let ended = self.wait(|store| {
            let background_job = store::background_jobs::load(&store.db, &id)?;
            Ok(background_job.ended.is_some().then(|| background_job.view()))
        })?;
        self.executor().wait_for_leftovers(&process);
        Ok(ended)
    }
}

impl Handle<BackgroundJobDiagnose> for Engine {
    fn handle(&self, request: BackgroundJobDiagnose) -> Result<BackgroundJobView> {
        let BackgroundJob { id, project, spec, policy, observer, .. } =
            self.background_job(&request.background_job)?;
        let backend = request.backend.or(observer.worker.map(|worker| worker.id.to_string()));
        let choice = ObserverChoice { backend, ..spec.observer.clone() };
        let project_context = self.project(&project)?;
        let worker = self.choose_observer(&project_context, &choice, policy)?.ok_or_else(|| {
            Error::new(ErrorCode::NoAgent, text!("No agent is set up that may read this job's logs."))
                .hint(text!("Install Claude Code or Codex and sign in."))
        })?;
        let asked = consent::request(&project_context, &worker, &spec, policy)?;
        let diagnose = |db: &rusqlite::Connection| {
            let background_job = store::background_jobs::load(db, &id)?;
            let (worker, consent) =
                consent::seek(db, &background_job, asked, background_job.observer.grant.as_ref())?;
            Ok((background_job, Input::Diagnose { worker, consent }))
        };
        Ok(self.commit_background_job(diagnose)?.view())
    }
}

impl Handle<BackgroundJobLog> for Engine {
    fn handle(&self, request: BackgroundJobLog) -> Result<LogPage> {
        let background_job = self.background_job(&request.background_job)?;
        let mut log = self.numbered_log(&background_job, request.log)?;
        if let LogPlace::End { unless: Some(seen) } = &request.place {
            let began = Instant::now();
            let process = main_process(&background_job.id);
            loop {
                std::thread::sleep(GLANCE);
                let over = self.executor().state(&process) != ProcessState::Running
                    && !self.executor().has_leftovers(&process);
                log = self.numbered_log(&background_job, request.log)?;
                if over || log.version() != *seen || began.elapsed() > LONGEST_WAIT {
                    break;
                }
            }
        }
        log.page(&request.place, crate::runtime::background::redactor(&background_job))
    }
}

impl Handle<BackgroundJobSearch> for Engine {
    fn handle(&self, request: BackgroundJobSearch) -> Result<LogMatches> {
        if !(1..=LONGEST_SEARCH).contains(&request.text.chars().count()) {
            let message = text!("A search is for 1 to {LONGEST_SEARCH} characters.");
            return Err(
                Error::new(ErrorCode::BadUsage, message).hint(text!("Search for a word or a phrase."))
            );
        }
        let background_job = self.background_job(&request.background_job)?;
        let log = self.numbered_log(&background_job, request.log)?;
        log.search(&request.text, request.before, crate::runtime::background::redactor(&background_job))
    }
}
