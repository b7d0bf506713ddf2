//! The person's own `ssh`: the options that it is given, the hosts that it knows, and their keys.
//!
//! A key that the person accepts in Nodgate goes in a file of Nodgate's, so their `known_hosts` is never changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use nodgate_protocol::{Context, Error, ErrorCode, HostKey, Result, text};

use super::link::Link;
use super::{Runner, digest};
use crate::{platform, records};

/// These win over the person's settings. Nothing can be typed, and nothing of this computer's is opened to the host.
const OPTIONS: [&str; 9] = [
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "ConnectTimeout=10",
    "ForwardAgent=no",
    "ForwardX11=no",
    "RemoteCommand=none",
    "RequestTTY=no",
    "ServerAliveCountMax=3",
    "ServerAliveInterval=5",
];
/// A socket's path holds about a hundred bytes, and `ssh` adds to it.
const LONGEST_SOCKET: usize = 85;
const DEEPEST_INCLUDE: usize = 8;

fn accepted_keys(runner: &Runner) -> PathBuf {
    let host = runner.config.host.as_deref().unwrap_or_default();
    runner.records().join(format!("host-key-{:.8}", digest(host.as_bytes())))
}

/// As `ssh` reads a path in an option.
fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

fn with_options(more: impl IntoIterator<Item = String>, host: &str) -> Vec<String> {
    let options = OPTIONS.map(String::from).into_iter().chain(more).map(|option| format!("-o{option}"));
    options.chain(["--".into(), host.into()]).collect()
}

/// What comes between `ssh` and the command for the host.
pub(super) fn arguments(runner: &Runner, host: &str) -> Vec<String> {
    let mut options = vec!["StrictHostKeyChecking=yes".into(), "Compression=yes".into()];
    let keys = accepted_keys(runner);
    options.extend(keys.exists().then(|| format!("UserKnownHostsFile={}", quoted(&keys))));
    // One connection serves all the host's jobs, which spares each of them the handshake.
    let settings = serde_json::to_vec(&runner.config).unwrap_or_default();
    let socket = runner.data.join("ssh").join(&digest(&settings)[..8]);
    if cfg!(unix)
        && socket.as_os_str().len() <= LONGEST_SOCKET
        && platform::create_private(&runner.data.join("ssh")).is_ok()
    {
        options.extend(["ControlMaster=auto".into(), "ControlPersist=60".into()]);
        options.push(format!("ControlPath={}", quoted(&socket)));
    }
    with_options(options, host)
}

/// From what `ssh` said as it failed: whether the host's key was the cause, and if so whether it has changed.
pub(super) fn key_complaint(said: &str) -> Option<bool> {
    said.contains("Host key verification failed").then(|| said.contains("IDENTIFICATION HAS CHANGED"))
}

/// The fingerprint of the key that the host shows now, and its line for a file of known hosts. It signs in to nothing.
fn shown_key(link: &Link) -> Result<(String, String)> {
    let scratch = tempfile::tempdir().context("ask a host for its key")?;
    let file = scratch.path().join("known");
    let options = [
        format!("UserKnownHostsFile={}", quoted(&file)),
        "GlobalKnownHostsFile=none".into(),
        "StrictHostKeyChecking=accept-new".into(),
        "PreferredAuthentications=none".into(),
        "ControlPath=none".into(),
    ];
    let mut command = link.program()?;
    command.args(with_options(options, link.runner.config.ssh_host().unwrap_or_default())).arg("true");
    let said = command.stdin(std::process::Stdio::null()).output().context("ask a host for its key")?.stderr;
    let line = fs::read_to_string(file).unwrap_or_default().lines().next().unwrap_or_default().to_owned();
    let key = line.split(' ').nth(2).and_then(|key| BASE64_STANDARD.decode(key).ok());
    let key = key.ok_or_else(|| link.unreachable(&String::from_utf8_lossy(&said)))?;
    let hash = ring::digest::digest(&ring::digest::SHA256, &key);
    Ok((format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(hash)), line))
}

/// For a host whose key `ssh` refuses.
pub(crate) fn host_key(link: &Link) -> Result<HostKey> {
    let said = link
        .shell("true")?
        .stdin(std::process::Stdio::null())
        .output()
        .context("ask a host for its key")?
        .stderr;
    let changed = key_complaint(&String::from_utf8_lossy(&said)) == Some(true);
    Ok(HostKey { fingerprint: shown_key(link)?.0, changed })
}

/// Accepts the host's key from now on, if it is the one that the person saw.
pub(crate) fn trust(link: &Link, fingerprint: &str) -> Result<()> {
    let (shown, line) = shown_key(link)?;
    if shown != fingerprint {
        let message = text!("The key of {id} is {shown}, and not {fingerprint}.", id = link.runner.config.id);
        return Err(Error::new(ErrorCode::HostKey, message).hint(key_hint()));
    }
    records::replace(&accepted_keys(&link.runner), (line + "\n").as_bytes(), records::Kind::Durable)
        .context("keep a host's key")
}

pub(super) fn key_hint() -> nodgate_protocol::Text {
    text!("Check the runner in Settings, and accept its key only if you know it.")
}

/// The names in the `Host` lines of `FOLDER/config` and of the files that it includes. Patterns name no host.
pub(crate) fn configured_hosts(folder: &Path) -> Vec<String> {
    let mut hosts = BTreeSet::new();
    let mut files = vec![(folder.join("config"), 0)];
    while let Some((file, depth)) = files.pop() {
        for line in fs::read_to_string(file).unwrap_or_default().lines() {
            let (keyword, values) = line.trim().split_once([' ', '\t', '=']).unwrap_or_default();
            let values =
                shlex::split(values.trim_start_matches([' ', '\t', '='])).unwrap_or_default().into_iter();
            if keyword.eq_ignore_ascii_case("host") {
                hosts.extend(values.filter(|name| !name.contains(['*', '?', '!'])));
            } else if keyword.eq_ignore_ascii_case("include") && depth < DEEPEST_INCLUDE {
                files.extend(
                    values.flat_map(|pattern| included(folder, &pattern)).map(|file| (file, depth + 1)),
                );
            }
        }
    }
    hosts.into_iter().collect()
}

/// A pattern may have one star, in its last name.
fn included(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let path =
        pattern.strip_prefix("~/").map_or_else(|| folder.join(pattern), |rest| folder.with_file_name(rest));
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let Some((start, end)) = name.split_once('*') else { return vec![path] };
    let files = path.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
    files.filter(|file| fits(&file.file_name().to_string_lossy())).map(|file| file.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_found_in_included_files_and_patterns_are_not_hosts() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("more")).unwrap();
        let config =
            "Include more/*.conf config\r\nHost lab \"gpu-1\" *.lan # old\r\n  HostName x\r\n#Host off\r\n";
        fs::write(folder.path().join("config"), config).unwrap();
        fs::write(folder.path().join("more/work.conf"), "host = cluster !not\n").unwrap();
        fs::write(folder.path().join("more/work.old"), "Host gone\n").unwrap();
        assert_eq!(configured_hosts(folder.path()), ["cluster", "gpu-1", "lab"]);
    }
}
