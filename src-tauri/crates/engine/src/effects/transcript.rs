//! The names by which clients ask for output. A job's id names its main process, and `JOB.NAME` another.

use nodgate_protocol::{Error, JobId, Result, text};

use crate::process::{MAIN, Owner, ProcessId};

pub(super) fn id(job: &JobId, process: &str) -> JobId {
    if process == MAIN { job.clone() } else { format!("{job}.{process}").into() }
}

/// The job and the process that `id` names.
pub fn parse(id: &JobId) -> Result<(JobId, ProcessId)> {
    let (job, process) = id.as_str().split_once('.').unwrap_or((id.as_str(), MAIN));
    if !job.bytes().chain(process.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(Error::missing(text!("There is no job {id}.")));
    }
    Ok((job.into(), Owner::Job(job.into()).process(process)))
}
