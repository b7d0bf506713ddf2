//! macOS: a process runs under `sandbox-exec`, with a profile that denies whatever it does not name.
//!
//! Unverified: it has not run on a Mac. Paths reach the profile as parameters, so none can alter its text.
//! Seatbelt applies the last rule that matches, which is the order of a view.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nodgate_protocol::{Context, Result};

use super::view::{Access, Mounts};
use super::{Confinement, Host, HostSurvey, Lack, Launch, NetworkPolicy, Program, Provision};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.trustd.agent"))
"#;

/// Certificates and Claude Code's sign-in are in keychains.
const KEYCHAIN: &str = "(allow mach-lookup (global-name \"com.apple.SecurityServer\"))\n";

/// PostgreSQL keeps its locks there.
const SERVERS: &str = "(allow ipc-sysv-shm ipc-sysv-sem)\n";

/// Reaching a visible path means looking at each folder above it, hidden or not.
const LAST: &str = "(allow file-read-metadata)\n";

pub(super) fn launch(program: &Program, view: &Mounts, scratch: &Path) -> Result<Launch> {
    let plain = Launch::in_place(program, scratch)?;
    let confinement = &program.confinement;
    let workspace =
        (&*confinement.workspace, if confinement.writable { Access::Write } else { Access::Read });
    let own = [scratch].into_iter().chain(confinement.cache.as_deref());
    let own = own.chain(program.lent.iter().map(|lent| &*lent.source)).map(|path| (path, Access::Write));

    let mut rules = view.rules.clone();
    for (path, access) in own.chain([workspace]) {
        let real = dunce::canonicalize(path).map_err(|cause| format!("{}: {cause}", path.display()));
        rules.push((real.context("find a job's folder")?, access));
    }
    let has_servers = program.provision.as_ref().is_some_and(Provision::has_servers);
    let mut args = arguments(&rules, confinement.network, !program.lent.is_empty(), has_servers);
    args.extend(program.argv.iter().map(OsString::from));
    Ok(Launch { program: PROGRAM.into(), args, ..plain })
}

fn arguments(
    rules: &[(PathBuf, Access)],
    network: NetworkPolicy,
    signs_in: bool,
    has_servers: bool,
) -> Vec<OsString> {
    let online = network == NetworkPolicy::Open;
    let mut profile =
        [BASE, if online { NETWORK } else { "" }, if online || signs_in { KEYCHAIN } else { "" }].concat();
    if has_servers {
        profile += SERVERS;
    }
    let mut args = Vec::new();
    for (index, (path, access)) in rules.iter().enumerate() {
        let under = format!("(subpath (param \"P{index}\"))");
        profile += &match access {
            Access::Read => format!("(allow file-read* {under})\n(deny file-write* {under})\n"),
            Access::Write => {
                format!("(allow file-read* file-write* network-bind network-outbound {under})\n")
            }
            Access::Hidden => format!("(deny file-read* file-write* network-outbound {under})\n"),
        };
        let mut parameter = OsString::from(format!("-DP{index}="));
        parameter.push(path);
        args.push(parameter);
    }
    profile += LAST;
    args.extend(["-p".into(), profile.into(), "--".into()]);
    args
}

/// It fails if Nodgate itself runs in a sandbox: they do not nest.
pub(super) fn probe() -> Result<(), Lack> {
    let attempt = || -> Result<_, Box<dyn std::error::Error>> {
        let scratch = tempfile::tempdir()?;
        let confinement = Confinement { workspace: scratch.path().into(), ..Default::default() };
        let host = Host::current();
        let view = Mounts::of(&host, &HostSurvey::current(&host), &confinement);
        let program = Program { argv: vec!["/usr/bin/true".into()], confinement, ..Default::default() };
        let ran = launch(&program, &view, scratch.path())?.capture(Duration::from_secs(30))?;
        if ran.succeeded { Ok(()) } else { Err(ran.output.into()) }
    };
    attempt().map_err(|cause| Lack::Seatbelt(cause.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_parameters_and_rules_keep_their_order() {
        let rules = [("/opt".into(), Access::Read), ("/opt/a\") (allow default".into(), Access::Hidden)];
        let args = arguments(&rules, NetworkPolicy::Loopback, false, false);
        assert_eq!(args[..3], ["-DP0=/opt", "-DP1=/opt/a\") (allow default", "-p"]);
        assert_eq!(
            args[3].to_str().unwrap().strip_prefix(BASE).unwrap().strip_suffix(LAST).unwrap(),
            "(allow file-read* (subpath (param \"P0\")))\n(deny file-write* (subpath (param \"P0\")))\n\
             (deny file-read* file-write* network-outbound (subpath (param \"P1\")))\n"
        );
    }

    #[test]
    fn only_a_job_with_network_may_leave_loopback() {
        let leaves = |network| {
            arguments(&[], network, true, false)[1].to_str().unwrap().contains("(remote ip \"*:*\")")
        };
        assert_eq!((leaves(NetworkPolicy::Loopback), leaves(NetworkPolicy::Open)), (false, true));
    }
}
