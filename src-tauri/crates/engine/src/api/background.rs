//! `workload/*`.

use std::time::{Duration, Instant};

use nodgate_core::workload::{Input, Workload};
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
    fn workload_view(&self, workload: &Workload) -> WorkloadView {
        let left_running = self.executor().has_leftovers(&main_process(&workload.id));
        WorkloadView { left_running, ..workload.view() }
    }

    fn numbered_log(&self, workload: &Workload, number: u32) -> Result<Log> {
        let missing = || Error::missing(t!("There is no log {number} of job {job}.", job = workload.id));
        self.log(workload, number as usize).ok_or_else(missing)
    }
}

impl Handle<WorkloadStart> for Engine {
    fn handle(&self, WorkloadStart { project, spec, policy, env }: WorkloadStart) -> Result<WorkloadView> {
        Ok(self.start_workload(&project, spec, policy, env, None)?.view())
    }
}

impl Handle<WorkloadRerun> for Engine {
    fn handle(&self, request: WorkloadRerun) -> Result<WorkloadView> {
        let earlier = self.workload(&request.workload)?;
        if earlier.ended.is_none() || self.workload_view(&earlier).left_running {
            let error = Error::new(ErrorCode::BadUsage, t!("Job {id} is still running.", id = earlier.id));
            return Err(error.hint(t!("Stop it first.")));
        }
        Ok(self
            .start_workload(
                &earlier.project,
                earlier.spec.clone(),
                earlier.policy,
                request.env,
                Some(&earlier),
            )?
            .view())
    }
}

impl Handle<WorkloadRead> for Engine {
    fn handle(&self, request: WorkloadRead) -> Result<WorkloadView> {
        Ok(self.workload_view(&self.workload(&request.workload)?))
    }
}

impl Handle<WorkloadList> for Engine {
    fn handle(&self, request: WorkloadList) -> Result<Vec<WorkloadView>> {
        let listed = self.db(|db| store::workloads::list(db, request.project.as_ref(), request.limit))?;
        Ok(listed.iter().map(|workload| self.workload_view(workload)).collect())
    }
}

impl Handle<WorkloadEvents> for Engine {
    fn handle(&self, request: WorkloadEvents) -> Result<Vec<WorkloadEvent>> {
        self.workload(&request.workload)?;
        Ok(self.db(|db| store::workloads::timeline(db, &request.workload, request.limit))?)
    }
}

impl Handle<WorkloadStop> for Engine {
    fn handle(&self, WorkloadStop { workload: id }: WorkloadStop) -> Result<WorkloadView> {
        let process = main_process(&id);
        if self.workload(&id)?.ended.is_none() || self.executor().has_leftovers(&process) {
            self.executor().kill(&process);
        }
        let ended = self.wait(|store| {
            let workload = store::workloads::load(&store.db, &id)?;
            Ok(workload.ended.is_some().then(|| workload.view()))
        })?;
        self.executor().wait_for_leftovers(&process);
        Ok(ended)
    }
}

impl Handle<WorkloadDiagnose> for Engine {
    fn handle(&self, request: WorkloadDiagnose) -> Result<WorkloadView> {
        let Workload { id, project, spec, policy, observer, .. } = self.workload(&request.workload)?;
        let backend = request.backend.or(observer.worker.map(|worker| worker.id.to_string()));
        let choice = ObserverChoice { backend, ..spec.observer.clone() };
        let project_context = self.project(&project)?;
        let worker = self.choose_observer(&project_context, &choice, policy)?.ok_or_else(|| {
            Error::new(ErrorCode::NoAgent, t!("No agent is set up that may read this job's logs."))
                .hint(t!("Install Claude Code or Codex and sign in."))
        })?;
        let asked = consent::request(&project_context, &worker, &spec, policy)?;
        let diagnose = |db: &rusqlite::Connection| {
            let workload = store::workloads::load(db, &id)?;
            let (worker, consent) = consent::seek(db, &workload, asked, workload.observer.grant.as_ref())?;
            Ok((workload, Input::Diagnose { worker, consent }))
        };
        Ok(self.commit_workload(diagnose)?.view())
    }
}

impl Handle<WorkloadLog> for Engine {
    fn handle(&self, request: WorkloadLog) -> Result<LogPage> {
        let workload = self.workload(&request.workload)?;
        let mut log = self.numbered_log(&workload, request.log)?;
        if let LogPlace::End { unless: Some(seen) } = &request.place {
            let began = Instant::now();
            let process = main_process(&workload.id);
            loop {
                std::thread::sleep(GLANCE);
                let over = self.executor().state(&process) != ProcessState::Running
                    && !self.executor().has_leftovers(&process);
                log = self.numbered_log(&workload, request.log)?;
                if over || log.version() != *seen || began.elapsed() > LONGEST_WAIT {
                    break;
                }
            }
        }
        log.page(&request.place, crate::runtime::background::redactor(&workload))
    }
}

impl Handle<WorkloadSearch> for Engine {
    fn handle(&self, request: WorkloadSearch) -> Result<LogMatches> {
        if !(1..=LONGEST_SEARCH).contains(&request.text.chars().count()) {
            let message = t!("A search is for 1 to {LONGEST_SEARCH} characters.");
            return Err(Error::new(ErrorCode::BadUsage, message).hint(t!("Search for a word or a phrase.")));
        }
        let workload = self.workload(&request.workload)?;
        let log = self.numbered_log(&workload, request.log)?;
        log.search(&request.text, request.before, crate::runtime::background::redactor(&workload))
    }
}
