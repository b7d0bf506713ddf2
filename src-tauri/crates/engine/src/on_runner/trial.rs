//! Trying a runner before it is trusted with a job.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::Duration;

use nodgate_protocol::text;

use super::{PROFILE, Visit, copies, slurm};
use crate::process::remote::messages::{Findings, Holder};
use crate::process::sandbox::{self, login, self_test};

/// `outside` is a file and a server on the person's computer, which a container must not reach.
pub(super) fn run(visit: &Visit, outside: Option<(PathBuf, SocketAddr)>) -> io::Result<Findings> {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    if let Some((file, server)) = outside {
        let interfaces = std::fs::read_to_string("/proc/net/route").unwrap_or_default();
        let has_routes = interfaces.lines().skip(1).any(|route| !route.starts_with("lo\t"));
        let unconfined = if file.exists() {
            Some(text!("The sandbox let a program read a file outside it."))
        } else if has_routes || TcpStream::connect_timeout(&server, Duration::from_secs(1)).is_ok() {
            Some(text!("The sandbox let a program connect to a server outside it."))
        } else {
            None
        };
        return Ok(Findings { cores, unconfined, ..Findings::default() });
    }

    let mut warnings = Vec::from_iter(login::remember(&visit.root.join(PROFILE)).err().map(Into::into));
    copies::sweep(&visit.root);
    if let Holder::Slurm(sbatch) = &visit.holder {
        slurm::try_out(sbatch, &visit.root)?;
    }
    let mut unconfined = sandbox::unavailable().map(Into::into);
    for finding in unconfined.is_none().then(self_test::run).into_iter().flatten() {
        match finding.is_disqualifying() {
            true => unconfined = Some(finding.sentence()),
            false => warnings.push(finding.sentence()),
        }
    }
    Ok(Findings { cores, tools: sandbox::fingerprint(), unconfined, warnings })
}
