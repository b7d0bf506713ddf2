//! Podman and Docker. Each process gets a container of its own, which is its sandbox: it has no network, no
//! capabilities and a read-only image, and it is shown only the folders that the process would have here.
//!
//! A repository can name an image, its variables and its services. None of those is ever read as an option.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nodgate_protocol::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::link::{Connection, Link};
use super::messages::Request;
use super::{program, unfinished};
use crate::platform;
use crate::process::Caps;

const PROGRAM: &str = "/nodgate/program/nodgate";
const LIBRARIES: &str = "/nodgate/program/lib";
/// An engine passes these on by itself, and a proxy's address can hold a password.
const PROXIES: [&str; 4] = ["all_proxy", "ftp_proxy", "http_proxy", "https_proxy"];
/// The kernel counts threads as well as processes.
const THREADS_PER_PROCESS: u64 = 8;
/// For Nodgate's own process, so that it is the watch over the cap that stops a job, and says why.
const SPARE_MEGABYTES: u64 = 512;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Container {
    pub image: Image,
    /// Added to the image's own.
    pub variables: BTreeMap<String, String>,
    pub services: Vec<Service>,
    /// Its root is the person's own account.
    pub is_rootless: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Image {
    pub id: String,
    pub processor: String,
    pub variables: BTreeMap<String, String>,
    pub ports: Vec<u16>,
}

/// A container beside the process's, on the same loopback.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Service {
    pub name: String,
    pub image: String,
    pub variables: BTreeMap<String, String>,
    pub command: Vec<String>,
    pub ports: Vec<u16>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Mount {
    pub source: PathBuf,
    pub inside: String,
    pub is_writable: bool,
}

impl Mount {
    pub fn new(source: impl Into<PathBuf>, inside: impl Into<String>, is_writable: bool) -> Self {
        Self { source: source.into(), inside: inside.into(), is_writable }
    }

    /// The option's value is a line of CSV.
    fn option(&self) -> String {
        let field = |text: String| {
            if text.contains([',', '"', '\n']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
        };
        let source = field(format!("source={}", self.source.display()));
        let target = field(format!("target={}", self.inside));
        format!("--mount=type=bind,{source},{target}{}", if self.is_writable { "" } else { ",readonly" })
    }
}

/// Runs the engine, and returns what it printed.
pub(crate) fn engine(link: &Link, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Result<String> {
    let output = link.program()?.args(arguments).stdin(Stdio::null()).output().context("reach a runner")?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = said.trim().lines().collect();
    Err(link.failed(&lines[lines.len().saturating_sub(5)..].join("\n")))
}

pub(crate) fn is_rootless(link: &Link) -> Result<bool> {
    Ok(engine(link, &["info"])?.lines().any(|line| matches!(line.trim(), "rootless: true" | "rootless")))
}

/// It is pulled if the engine lacks it.
pub(crate) fn image(link: &Link, name: &str) -> Result<Image> {
    let inspect = || engine(link, &["image", "inspect", "--", name]);
    let described =
        inspect().or_else(|_| engine(link, &["pull", "--quiet", "--", name]).and_then(|_| inspect()))?;
    let described: Value = serde_json::from_str(&described).context("read an image's description")?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let config = &described[0]["Config"];
    let variables =
        config["Env"].as_array().into_iter().flatten().filter_map(|pair| pair.as_str()?.split_once('='));
    let ports = config["ExposedPorts"].as_object().into_iter().flatten();
    Ok(Image {
        id: text(&described[0]["Id"]),
        processor: text(&described[0]["Architecture"]),
        variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
        ports: ports.filter_map(|(port, _)| port.strip_suffix("/tcp")?.parse::<u16>().ok()).collect(),
    })
}

impl Container {
    /// How Nodgate's program is run inside, and what must be mounted for that.
    pub(super) fn program(&self, link: &Link) -> Result<(Vec<String>, Vec<Mount>)> {
        let file = program::for_linux(&link.runner.config, &self.image.processor)?;
        let libraries =
            if file == crate::upgrade::own_program() { program::own_libraries() } else { Vec::new() };
        let inside = |library: &Path| format!("{LIBRARIES}/{}", program::library_name(library));
        let loader =
            libraries.first().map(|loader| [inside(loader), "--library-path".into(), LIBRARIES.into()]);
        let argv = loader.into_iter().flatten().chain([PROGRAM.into()]).collect();
        let libraries = libraries.iter().map(|library| Mount::new(library, inside(library), false));
        Ok((argv, libraries.chain([Mount::new(file, PROGRAM, false)]).collect()))
    }

    /// Starts the container `name`. Without `caps` it is for the person's own command, and has the engine's usual network.
    pub(crate) fn connect(
        &self,
        link: &Link,
        name: &str,
        (mounts, caps): (&[Mount], Option<Caps>),
        request: &Request,
    ) -> Result<Connection> {
        unfinished::abandoned(&link.runner).iter().for_each(|name| remove(link, name));
        let (argv, own_mounts) = self.program(link)?;
        let mut command = run(link, name, name)?;
        command.args(["--interactive", "--log-driver=none", "--workdir=/", "--tmpfs=/tmp:rw,exec,mode=1777"]);
        // SELinux would otherwise have the person's folders labelled anew.
        command.args(["--cap-drop=ALL", "--security-opt=label=disable"]);
        let user = platform::own_user().map(|own| if self.is_rootless { (0, 0) } else { own });
        command.args(user.map(|(user, group)| format!("--user={user}:{group}")));
        if let Some(caps) = caps {
            command.args(["--network=none", "--read-only"]);
            command.arg(format!("--pids-limit={}", caps.processes.saturating_mul(THREADS_PER_PROCESS)));
            command.args(
                caps.megabytes().map(|most| format!("--memory={}m", most.saturating_add(SPARE_MEGABYTES))),
            );
        }
        command.args(self.services.iter().map(|service| format!("--add-host={}:127.0.0.1", service.name)));
        command.args(own_mounts.iter().chain(mounts).map(Mount::option));
        command.arg(format!("--entrypoint={}", argv[0])).arg(&self.image.id).args(&argv[1..]);
        command.args(["runner", "serve", "/tmp/.nodgate"]);
        link.connect_by(command, request)
    }

    /// Comes after [`Self::connect`].
    pub(super) fn start_services(&self, link: &Link, name: &str) -> Result<()> {
        for service in &self.services {
            let mut command = run(link, name, &format!("{name}-{}", service.name))?;
            command.arg("--detach").arg(format!("--network=container:nodgate-{name}"));
            command.args(service.variables.iter().map(|(name, value)| format!("--env={name}={value}")));
            let output = command.arg(&service.image).args(&service.command).stdin(Stdio::null()).output();
            let output = output.context("reach a runner")?;
            if !output.status.success() {
                return Err(link.failed(&String::from_utf8_lossy(&output.stderr)));
            }
        }
        Ok(())
    }
}

/// The start of the command for one of the containers of `process`.
fn run(link: &Link, process: &str, name: &str) -> Result<Command> {
    let mut command = link.program()?;
    command.args(["run", "--rm", "--no-healthcheck", "--security-opt=no-new-privileges"]);
    command.args([format!("--name=nodgate-{name}"), format!("--label=nodgate={process}")]);
    command.args(
        PROXIES.iter().flat_map(|name| [format!("--env={name}="), format!("--env={}=", name.to_uppercase())]),
    );
    command.args(&link.runner.config.options);
    Ok(command)
}

/// Ends the containers of a process. Its services go first, since they depend on its own.
pub(super) fn remove(link: &Link, process: &str) {
    let Ok(listed) =
        engine(link, &["ps", "--all", "--format={{.Names}}", &format!("--filter=label=nodgate={process}")])
    else {
        return;
    };
    let mut names: Vec<_> = listed.split_whitespace().collect();
    names.sort_unstable();
    for name in names.into_iter().rev() {
        // Podman's `rm` would first wait ten seconds for it to stop.
        engine(link, &["kill", name]).ok();
        engine(link, &["rm", "--force", "--volumes", name]).ok();
    }
    unfinished::cross_out(&link.runner, process);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_name_cannot_add_to_its_mount() {
        let option = Mount::new("/a,source=/\"b", "/in", false).option();
        assert_eq!(option, "--mount=type=bind,\"source=/a,source=/\"\"b\",target=/in,readonly");
    }
}
