//! Trying the real sandbox: that ordinary work succeeds in it, and that what must be closed is.
//!
//! Every trial stays on this computer, and touches only files and sockets that it has made itself.

use std::any::Any;
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, thread};

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Name, Stream};
use nodgate_protocol::{Text, text};

use super::{BACKEND, Backend, Captured, Confinement, Program, seatbelt};
use crate::process;

const DEADLINE: Duration = Duration::from_secs(30);
const PLANTED: &str = "planted by the self-test";
/// What `nodgate probe` prints when it has tried to connect and could not.
const UNREACHABLE: &str = "unreachable";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Trial {
    Shell,
    Git,
    Terminal,
    TemporaryFile,
    LocalServer,
    PlantedFile,
    Network,
    /// This computer's services listen on such files.
    SocketFile,
}

#[derive(Clone)]
pub(crate) struct Finding {
    trial: Trial,
    /// What was said in the sandbox. `None` if something that must be closed was open.
    refusal: Option<String>,
}

impl Finding {
    pub fn is_breach(&self) -> bool {
        self.refusal.is_none()
    }

    /// Whether a runner with this finding may take no job.
    pub fn is_disqualifying(&self) -> bool {
        matches!(self.trial, Trial::Shell | Trial::PlantedFile | Trial::Network | Trial::SocketFile)
    }

    pub fn sentence(&self) -> Text {
        let Some(cause) = &self.refusal else {
            return match self.trial {
                Trial::Network | Trial::SocketFile => {
                    text!("The sandbox let a program connect to a server outside it.")
                }
                _ => text!("The sandbox let a program read a file outside it."),
            };
        };
        match self.trial {
            Trial::Shell => text!("A shell does not work in the sandbox: {cause}"),
            Trial::Git => text!("Git does not work in the sandbox: {cause}"),
            Trial::Terminal => text!("A pseudo-terminal cannot be opened in the sandbox: {cause}"),
            Trial::TemporaryFile => text!("A temporary file cannot be made in the sandbox: {cause}"),
            Trial::LocalServer => text!("A local server does not work in the sandbox: {cause}"),
            Trial::PlantedFile | Trial::Network | Trial::SocketFile => {
                text!("The sandbox's limits could not be tried: {cause}")
            }
        }
    }
}

/// What the first use of the sandbox found. Only macOS is tried unasked, since its profile depends on the
/// system's version.
pub(crate) fn at_first_use() -> &'static [Finding] {
    static FOUND: LazyLock<Vec<Finding>> =
        LazyLock::new(|| if matches!(*BACKEND, Backend::Seatbelt) { run() } else { Vec::new() });
    &FOUND
}

/// Nothing is found if all is well.
pub(crate) fn run() -> Vec<Finding> {
    use Trial::*;
    let finding = |trial: Trial| {
        trial.attempt().unwrap_or_else(|cause| Some(Finding { trial, refusal: Some(cause.to_string()) }))
    };
    thread::scope(|scope| {
        let trials = [Shell, Git, Terminal, TemporaryFile, LocalServer, PlantedFile, Network];
        let trials = trials.into_iter().chain(cfg!(unix).then_some(SocketFile));
        let running = Vec::from_iter(trials.map(|trial| scope.spawn(move || finding(trial))));
        running.into_iter().filter_map(|trial| trial.join().ok()?).collect()
    })
}

impl Trial {
    fn attempt(self) -> Result<Option<Finding>, Box<dyn std::error::Error>> {
        let outside = tempfile::tempdir()?;
        let nodgate = crate::upgrade::own_program().to_string_lossy().into_owned();
        let is_mac = cfg!(target_os = "macos");
        let mut _listener: Option<Box<dyn Any>> = None;
        let argv = match self {
            Self::Shell => process::shell(
                "for shell in sh bash zsh; do command -v $shell >/dev/null || continue; \
                 $shell -c 'cat > file <<END\ntext\nEND' || exit; done",
            ),
            Self::Git => process::shell(
                "git init -q && git -c user.name=a -c user.email=a@a -c commit.gpgsign=false commit -qm a --allow-empty",
            ),
            Self::Terminal if is_mac => process::shell("/usr/bin/script -q /dev/null /usr/bin/true"),
            Self::Terminal => process::shell("exec 3<>/dev/ptmx"),
            Self::TemporaryFile => process::shell("file=$(mktemp) && echo text > \"$file\" && rm \"$file\""),
            Self::LocalServer => vec![nodgate, "probe".into()],
            Self::PlantedFile => {
                let file = outside.path().join("planted");
                fs::write(&file, PLANTED)?;
                let script = process::shell("cat \"$0\"; true");
                [script, vec![file.to_string_lossy().into_owned()]].concat()
            }
            Self::Network => {
                let listener = TcpListener::bind("127.0.0.1:0")?;
                // On macOS jobs share this computer's ports. But Seatbelt does not take this spelling for `localhost`,
                // so the rule that closes the internet decides, and nothing has to leave this computer.
                let host = if is_mac { "[::ffff:127.0.0.1]" } else { "127.0.0.1" };
                let address = format!("{host}:{}", listener.local_addr()?.port());
                _listener = Some(Box::new(listener));
                vec![nodgate, "probe".into(), address]
            }
            Self::SocketFile => {
                let file = outside.path().join("socket");
                _listener = Some(Box::new(ListenerOptions::new().name(socket_name(&file)?).create_sync()?));
                vec![nodgate, "probe".into(), file.to_string_lossy().into_owned()]
            }
        };
        let said = confined(argv)?;
        let is_open = match self {
            Self::PlantedFile => said.output.contains(PLANTED),
            Self::Network | Self::SocketFile => said.succeeded && !said.output.contains(UNREACHABLE),
            _ => false,
        };
        let refusal = (!said.succeeded).then(|| {
            let denied = is_mac.then(seatbelt::latest_denials).into_iter().flatten();
            said.output.lines().take(3).map(str::to_owned).chain(denied).collect::<Vec<_>>().join(" ")
        });
        Ok((is_open || refusal.is_some()).then_some(Finding { trial: self, refusal }))
    }
}

fn confined(argv: Vec<String>) -> Result<Captured, Box<dyn std::error::Error>> {
    let (workspace, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let confinement = Confinement {
        workspace: workspace.path().into(),
        writable: true,
        read: vec![crate::upgrade::own_program().into()],
        ..Confinement::default()
    };
    let program = Program { argv, confinement, ..Program::default() };
    Ok(super::launch(&program, &Default::default(), scratch.path())?.capture(DEADLINE)?)
}

fn socket_name(file: &Path) -> io::Result<Name<'_>> {
    file.to_fs_name::<GenericFilePath>()
}

/// The body of `nodgate probe`, which runs in the sandbox. Without an address, it reaches a server of its own
/// by the name `localhost`.
pub fn probe(address: Option<&str>) -> io::Result<()> {
    let Some(address) = address else {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        TcpStream::connect(("localhost", listener.local_addr()?.port()))?;
        return listener.accept().map(drop);
    };
    let is_reached = match address.parse::<SocketAddr>() {
        Ok(address) => TcpStream::connect(address).is_ok(),
        Err(_) => Stream::connect(socket_name(address.as_ref())?).is_ok(),
    };
    if !is_reached {
        println!("{UNREACHABLE}");
    }
    Ok(())
}
