//! macOS: a process runs under `sandbox-exec`, with a profile that denies whatever it does not name.
//!
//! Unverified: it has not run on a Mac. Paths reach the profile as parameters, so none can alter its text.
//! Seatbelt applies the last rule that matches, which is the order of a view.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use nodgate_protocol::{Context, Result};

use super::view::{Access, Mounts};
use super::{Confinement, HelperProcess, Host, HostSurvey, Lack, Launch, NetworkPolicy, Program, Provision};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default (with message "nodgate-sandbox"))
(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm)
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

/// What compilers, runtimes and shells ask of the system.
const TOOLS: &str = r#"
; All but another process's arguments and environment. Java reads the last by writing it.
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "vm.")
  (sysctl-name-prefix "sysctl.") (sysctl-name-prefix "net.routetable.") (sysctl-name-prefix "security.mac.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.ipc.")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name "kern.argmax" "kern.bootargs" "kern.boottime" "kern.hostname" "kern.hv_vmm_present" "kern.ngroups"
    "kern.iossupportversion" "kern.secure_kernel" "kern.usrstack64" "kern.version"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
; The pseudo-terminals that it opened itself, and none of the person's.
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
; File watchers, and the preferences that Codex will not start without.
(allow mach-lookup (global-name "com.apple.FSEvents" "com.apple.PowerManagement.control"
  "com.apple.cfprefsd.agent" "com.apple.cfprefsd.daemon") (local-name "com.apple.cfprefsd.agent"))
(allow user-preference-read
  (preference-domain "com.openai.codex" "com.anthropic.claudecode" "kCFPreferencesAnyApplication"))
; Even the name localhost is looked up there.
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
; A bare mktemp ignores TMPDIR. xcrun's cache names programs that the person runs, so it is only read.
(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/tmp\.[^/]+"))
(allow file-read* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db$"))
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
const KEYCHAIN: &str = r#"(allow mach-lookup
  (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc" "com.apple.trustd" "com.apple.trustd.agent"))
(allow file-read* (subpath "/private/var/db/mds") (subpath "/Library/Keychains"))
(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/C/mds(/|$)"))
"#;

/// PostgreSQL keeps its locks there.
const SERVERS: &str = "(allow ipc-sysv-shm ipc-sysv-sem)\n";

/// Reaching a visible path means looking at each folder above it, hidden or not.
const LAST: &str = "(allow file-read-metadata)\n";

/// Programs that ignore `TMPDIR` on macOS, and what each reads instead: Claude Code, zsh for its here-documents,
/// and the shims in `/usr/bin`.
const TEMPORARY: [(&str, &str); 3] =
    [("CLAUDE_CODE_TMPDIR", ""), ("TMPPREFIX", "/zsh"), ("xcrun_db", "/xcrun_db")];

pub(super) fn launch(program: &Program, view: &Mounts, scratch: &Path) -> Result<Launch> {
    let mut plain = Launch::in_place(program, scratch)?;
    let temporary = plain.env.get("TMPDIR").cloned().unwrap_or_default();
    plain.env.extend(TEMPORARY.map(|(name, end)| (name.to_owned(), format!("{temporary}{end}"))));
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

/// The last rule is the workspace's.
fn arguments(
    rules: &[(PathBuf, Access)],
    network: NetworkPolicy,
    signs_in: bool,
    has_servers: bool,
) -> Vec<OsString> {
    let online = network == NetworkPolicy::Open;
    let mut profile = [
        BASE,
        TOOLS,
        if online { NETWORK } else { "" },
        if network != NetworkPolicy::Loopback || signs_in { KEYCHAIN } else { "" },
    ]
    .concat();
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
    // Bun lists the folders above the one that it works in. That shows names, and no file's content.
    let parents = rules.last().into_iter().flat_map(|(workspace, _)| workspace.ancestors().skip(1));
    for (index, folder) in parents.enumerate() {
        profile += &format!("(allow file-read-data (literal (param \"A{index}\")))\n");
        args.push([format!("-DA{index}=").as_ref(), folder.as_os_str()].into_iter().collect());
    }
    profile += LAST;
    args.extend(["-p".into(), profile.into(), "--".into()]);
    args
}

/// What the system's log says that this profile has just refused.
pub(super) fn latest_denials() -> Vec<String> {
    let mut log = Command::new("/usr/bin/log");
    log.args(["show", "--last", "1m", "--predicate", "eventMessage ENDSWITH \"nodgate-sandbox\""]);
    let said = HelperProcess::start(log).and_then(|log| log.wait(Duration::from_secs(20)));
    let output = said.ok().flatten().map(|said| said.output).unwrap_or_default();
    let denials: BTreeSet<_> = output.lines().filter_map(|line| Some(&line[line.find("deny(")?..])).collect();
    denials.into_iter().take(8).map(str::to_owned).collect()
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
        assert_eq!(args[..5], ["-DP0=/opt", "-DP1=/opt/a\") (allow default", "-DA0=/opt", "-DA1=/", "-p"]);
        assert_eq!(
            args[5]
                .to_str()
                .unwrap()
                .strip_prefix(&[BASE, TOOLS].concat())
                .unwrap()
                .strip_suffix(LAST)
                .unwrap(),
            "(allow file-read* (subpath (param \"P0\")))\n(deny file-write* (subpath (param \"P0\")))\n\
             (deny file-read* file-write* network-outbound (subpath (param \"P1\")))\n\
             (allow file-read-data (literal (param \"A0\")))\n(allow file-read-data (literal (param \"A1\")))\n"
        );
    }

    #[test]
    fn only_a_job_with_network_may_leave_loopback() {
        let leaves = |network| {
            arguments(&[], network, true, false)[1].to_str().unwrap().contains("(remote ip \"*:*\")")
        };
        assert_eq!(
            [NetworkPolicy::Loopback, NetworkPolicy::Door, NetworkPolicy::Open].map(leaves),
            [false, false, true]
        );
    }
}
