//! Measuring the memory and the processes of a supervisor's job.

use std::fs;
use std::path::PathBuf;

use rustix::process::{Pid, Resource, Rlimit};

use crate::platform::Load;
use crate::platform::system::tree::descendants;

/// The kernel counts threads as well as processes.
const THREADS_PER_PROCESS: u64 = 8;
/// Bubblewrap is two processes, which come first.
const SANDBOX_PROCESSES: usize = 2;
/// The folders of a sandbox whose files are kept in memory.
const IN_MEMORY: [&str; 2] = ["tmp", "dev"];

/// Memory is counted exactly only where a quick count is above `most`. It also has the kernel hold the processes, in
/// case they grow faster than they are looked at: they cannot multiply far past `most`, and go first if memory runs out.
pub(crate) fn load(most: Load, is_sandboxed: bool) -> Load {
    let all = descendants();
    let own: Vec<_> = all.iter().skip(if is_sandboxed { SANDBOX_PROCESSES } else { 0 }).collect();
    if let Some(first) = own.first() {
        fs::write(folder(first.pid).join("oom_score_adj"), "800").ok();
    }
    let mut in_files = 0;
    if is_sandboxed {
        // The count is of the sandbox's own user namespace, so it is safe only for a process inside that.
        let threads = Some(most.processes.saturating_mul(THREADS_PER_PROCESS));
        for process in &own {
            let limit = Rlimit { current: threads, maximum: threads };
            rustix::process::prlimit(Some(process.pid), Resource::Nproc, limit).ok();
        }
        in_files = own.first().map_or(0, |first| bytes_in_files(first.pid));
    }
    let resident = |file, fields: &[&str]| -> u64 {
        own.iter().map(|process| kilobytes(folder(process.pid).join(file), fields) << 10).sum()
    };
    let mut memory = in_files + resident("status", &["RssAnon:", "RssShmem:", "VmSwap:"]);
    if memory > most.memory {
        // Forked processes share pages, which that counted for each.
        memory = resident("smaps_rollup", &["Pss_Anon:", "SwapPss:"])
            + in_files.max(resident("smaps_rollup", &["Pss_Shmem:"]));
    }
    Load { memory, processes: own.len() as u64 }
}

pub fn physical_memory() -> Option<u64> {
    Some(kilobytes("/proc/meminfo".into(), &["MemTotal:"]) << 10).filter(|bytes| *bytes > 0)
}

fn folder(pid: Pid) -> PathBuf {
    format!("/proc/{}", pid.as_raw_nonzero()).into()
}

fn kilobytes(file: PathBuf, fields: &[&str]) -> u64 {
    let text = fs::read_to_string(file).unwrap_or_default();
    let wanted = text.lines().filter(|line| fields.iter().any(|field| line.starts_with(field)));
    wanted.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum()
}

fn bytes_in_files(pid: Pid) -> u64 {
    let systems =
        IN_MEMORY.iter().filter_map(|place| rustix::fs::statvfs(folder(pid).join("root").join(place)).ok());
    systems.map(|system| system.f_blocks.saturating_sub(system.f_bfree) * system.f_frsize).sum()
}
