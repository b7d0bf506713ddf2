//! `job/transcript`.

use nodgate_protocol::methods::{Handle, JobTranscript};
use nodgate_protocol::{Result, TranscriptPage};

use crate::effects::transcript;
use crate::process::ProcessState;
use crate::runtime::Engine;

impl Handle<JobTranscript> for Engine {
    fn handle(&self, request: JobTranscript) -> Result<TranscriptPage> {
        let (job, process) = transcript::parse(&request.job)?;
        if !self.is_running(&job) && self.executor().state(&process) == ProcessState::NotStarted {
            return Ok(TranscriptPage { entries: Vec::new(), next: request.offset, ended: true });
        }
        self.executor().transcript(&process, request.offset, request.wait)
    }
}
