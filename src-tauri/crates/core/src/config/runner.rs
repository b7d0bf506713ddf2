//! What can be said of a runner from its settings alone.

use nodgate_protocol::{LOCAL_RUNNER, RunnerConfig, RunnerKind, Text, t, text};

const MOST_SLOTS: u32 = 256;
/// Podman reads an image that is named with one of these from this computer's files.
const FILE_TRANSPORTS: [&str; 7] =
    ["containers-storage", "dir", "docker-archive", "oci", "oci-archive", "sif", "tarball"];

/// Whether a program would take it as one name, and never as an option.
fn is_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

pub fn is_image_name(text: &str) -> bool {
    is_name(text) && !FILE_TRANSPORTS.contains(&text.split_once(':').unwrap_or_default().0)
}

/// What is wrong with it, as the end of a sentence.
pub fn runner_fault(runner: &RunnerConfig, others: &[RunnerConfig]) -> Option<&'static str> {
    let RunnerConfig { id, kind, host, image, folder, slots, partition, time, memory, gpus, .. } = runner;
    let is_container = *kind == RunnerKind::Container;
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let has_slurms = [partition, time, memory].iter().any(|value| value.is_some()) || gpus.is_some();
    if !id.starts_with(|first: char| first.is_ascii_alphanumeric())
        || !id.chars().all(is_plain)
        || id.len() > 64
    {
        Some(t!("needs an id of up to 64 letters, digits, dots and dashes"))
    } else if id == LOCAL_RUNNER {
        Some(t!("needs another id, since that one means this computer"))
    } else if others.iter().any(|other| other.id.eq_ignore_ascii_case(id)) {
        Some(t!("is listed twice"))
    } else if *kind == RunnerKind::Ssh && host.is_none() {
        Some(t!("needs a host"))
    } else if host.as_deref().is_some_and(|host| is_container || !is_name(host)) {
        Some(t!("cannot have that host"))
    } else if image.as_deref().is_some_and(|image| !is_container || !is_image_name(image)) {
        Some(t!("cannot have that image"))
    } else if folder.as_deref().is_some_and(|folder| !names_own_folder(folder)) {
        Some(t!("needs a folder of its own"))
    } else if slots.is_some_and(|slots| !(1..=MOST_SLOTS).contains(&slots)) {
        Some(t!("needs from 1 to 256 slots"))
    } else if has_slurms && *kind != RunnerKind::Slurm {
        Some(t!("has a partition, time, memory or GPUs, which only Slurm takes"))
    } else {
        None
    }
}

/// Nodgate makes and removes folders in it, so it cannot be a home or the root.
fn names_own_folder(folder: &str) -> bool {
    !folder.contains(char::is_control) && !["", "~", ".", ".."].contains(&folder.trim_matches('/'))
}

/// Where it is, in words.
pub fn runner_place(runner: &RunnerConfig) -> Text {
    match (runner.kind, &runner.host, &runner.image) {
        (RunnerKind::Container, _, Some(image)) => text!("A container of {image}, on this computer"),
        (RunnerKind::Container, ..) => text!("The project's dev container, on this computer"),
        (RunnerKind::Wsl, Some(host), _) => text!("{host} in WSL, on this computer"),
        (RunnerKind::Wsl, ..) => text!("WSL, on this computer"),
        (RunnerKind::Slurm, Some(host), _) => text!("The Slurm cluster behind {host}"),
        (RunnerKind::Slurm, ..) => text!("This computer's Slurm cluster"),
        (RunnerKind::Ssh, host, _) => text!("The SSH host {host}", host = host.clone().unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use crate::config::UserConfig;

    #[test]
    fn a_runner_that_cannot_work_is_refused_with_its_name() {
        for (settings, expected) in [
            ("kind = 'ssh'", "needs a host"),
            ("kind = 'ssh'\nhost = '-oProxyCommand=x'", "cannot have that host"),
            ("kind = 'container'\nimage = 'dir:/etc'", "cannot have that image"),
            ("kind = 'ssh'\nhost = 'a'\nfolder = '~/'", "needs a folder of its own"),
            ("kind = 'wsl'\nslots = 0", "needs from 1 to 256 slots"),
            ("kind = 'wsl'\ngpus = 1", "has a partition, time, memory or GPUs, which only Slurm takes"),
            ("kind = 'wsl'\n[[runners]]\nid = 'lab'\nkind = 'slurm'", "is listed twice"),
        ] {
            let error =
                UserConfig::parse("c", &format!("[[runners]]\nid = 'lab'\n{settings}\n")).unwrap_err();
            assert_eq!(error.message.english(), format!("c: the runner \"lab\" {expected}."));
        }
    }
}
