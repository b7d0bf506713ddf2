//! The operating system's sandbox: what a process can see, write and reach.
//!
//! A process sees its workspace, a home folder of its own, system and toolchain folders read-only, and the
//! paths that its [`Confinement`] names. Its environment is built from nothing, and never appears on a
//! command line. Whether a sandbox works here is found by starting one, not by looking for its program.

mod bubblewrap;
pub(crate) mod catalogue;
mod environment;
mod helper_process;
mod home_files;
mod home_setup;
mod installs;
mod launch;
mod lending;
pub(crate) mod login;
mod network;
mod on_runner;
mod provision;
pub mod registries;
mod seatbelt;
pub mod self_test;
pub(crate) mod services;
mod survey;
mod toolchains;
mod versions;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nodgate_protocol::{Context, Environment, Result, Text, t, text};

use self::on_runner::provision_for_runner;
use self::survey::HostSurvey;
use self::view::Mounts;
pub(crate) use crate::platform::create_private;
pub(crate) use environment::Host;
pub(crate) use helper_process::HelperProcess;
pub(crate) use home_files::{create_mount_point, remove_from_home, write_in_home};
pub(crate) use launch::{Captured, Launch};
pub(crate) use lending::Lent;
pub(crate) use network::Entrance;
pub use network::{DoorTerms, NetworkPolicy};
pub(crate) use on_runner::{Guest, Shown, outfit_for_runner};
pub(crate) use provision::{Provision, exports, quoted};

/// Where these paths nest, the deepest decides, and `hide` wins a tie.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Confinement {
    pub workspace: PathBuf,
    pub writable: bool,
    pub network: NetworkPolicy,
    /// Counts only under [`NetworkPolicy::Door`].
    pub door: DoorTerms,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// A lasting folder that is the process's home, so that package caches stay warm. `None` is a throwaway.
    pub cache: Option<PathBuf>,
    /// Not visible even under a system or toolchain folder: the real repository, our data folder.
    pub hide: Vec<PathBuf>,
    pub environment: Environment,
    /// The registries whose tokens its door adds. Only set-up has any.
    pub registry_tokens: Vec<String>,
    /// `None` is this computer's sandbox.
    pub placement: Option<super::remote::Placement>,
    /// Each is of the workspace, the home or a folder in the home.
    pub overlays: Vec<Overlay>,
}

/// A folder through which the files of others show. Whatever a process writes stays in that folder.
#[derive(Debug, Clone, PartialEq)]
pub struct Overlay {
    pub folder: PathBuf,
    /// From the lowest up.
    pub layers: Vec<PathBuf>,
    /// An empty folder on the same disk, which the system needs for itself.
    pub work: PathBuf,
}

/// What the consent sheet says of this machine.
#[derive(Debug, Clone, PartialEq)]
pub struct Enforcement {
    pub confined: bool,
    pub enforced: Vec<Text>,
    pub not_enforced: Vec<Text>,
}

/// A program to confine.
#[derive(Clone, Default)]
pub(crate) struct Program {
    pub argv: Vec<String>,
    /// Searched before the person's `PATH`.
    pub path: Vec<PathBuf>,
    pub lent: Vec<Lent>,
    /// The agent's command, for a runner to find its program by.
    pub agent: Vec<String>,
    pub confinement: Confinement,
    /// In place of what the confinement's environment would give.
    pub provision: Option<Provision>,
}

enum Backend {
    Bubblewrap(PathBuf),
    Seatbelt,
    Unavailable(Lack),
}

/// Why there is no sandbox, with what a program said.
enum Lack {
    NotInstalled,
    NoNamespaces(String),
    Seatbelt(String),
    Windows,
}

impl Lack {
    fn sentence(&self) -> String {
        match self {
            Self::NotInstalled => t!(
                "There is no sandbox, because bubblewrap is not installed. Install the \"bubblewrap\" package and \
                 restart Nodgate."
            )
            .into(),
            Self::NoNamespaces(cause) => t!(
                "There is no sandbox, because bubblewrap cannot start ({cause}). It needs user namespaces, which \
                 Ubuntu allows only with an AppArmor profile."
            ),
            Self::Seatbelt(cause) => t!("There is no sandbox, because macOS would not start one ({cause})."),
            Self::Windows => t!("Nodgate has no sandbox on Windows.").into(),
        }
    }
}

static BACKEND: LazyLock<Backend> = LazyLock::new(|| {
    let probed = if cfg!(target_os = "linux") {
        bubblewrap::probe().map(Backend::Bubblewrap)
    } else if cfg!(target_os = "macos") {
        seatbelt::probe().map(|()| Backend::Seatbelt)
    } else {
        Err(Lack::Windows)
    };
    probed.unwrap_or_else(Backend::Unavailable)
});

/// The workspace as the process sees it. Under bubblewrap that is one path for every pooled folder, so
/// conversations resume and build caches hold in any of them.
pub fn inside(workspace: &Path) -> PathBuf {
    match *BACKEND {
        Backend::Bubblewrap(_) => bubblewrap::workspace().into(),
        _ => dunce::canonicalize(workspace).unwrap_or_else(|_| workspace.into()),
    }
}

/// A lasting home folder as the process sees it.
pub(crate) fn home_inside(cache: &Path) -> &Path {
    match *BACKEND {
        Backend::Bubblewrap(_) => Path::new(bubblewrap::HOME),
        _ => cache,
    }
}

/// Why no sandbox can start, if none can.
pub(crate) fn unavailable() -> Option<String> {
    match &*BACKEND {
        Backend::Unavailable(lack) => Some(lack.sentence()),
        _ => None,
    }
}

/// Bubblewrap, if a process can start a sandbox of its own inside ours.
pub(crate) fn nested() -> Option<&'static Path> {
    static NESTED: LazyLock<Option<&Path>> = LazyLock::new(|| match &*BACKEND {
        Backend::Bubblewrap(program) if bubblewrap::nests(program) => Some(program),
        _ => None,
    });
    *NESTED
}

/// Whether a process can start with this overlay. That depends on bubblewrap's version, the kernel and the disks.
pub fn can_overlay(overlay: &Overlay) -> bool {
    matches!(&*BACKEND, Backend::Bubblewrap(program) if bubblewrap::overlays(program, overlay))
}

pub fn enforcement() -> Enforcement {
    enforcement_by(&BACKEND)
}

/// Every runner keeps the promises of Linux's sandbox.
pub(crate) fn enforcement_on_runner() -> Enforcement {
    enforcement_by(&Backend::Bubblewrap(PathBuf::new()))
}

fn enforcement_by(backend: &Backend) -> Enforcement {
    let files = text!(
        "Agents and checks see a copy of the project and this computer's installed tools. They \
                         cannot see the rest of your home folder, the real project or Nodgate's data."
    );
    let writes = text!(
        "They can write only to that copy, to a private folder and to paths listed here. \
                          Reviewers cannot change the copy."
    );
    let environment = text!("Keys and tokens in your environment variables are not passed on.");
    let offline = text!("Checks have no network unless the project asks for it.");
    let door = text!(
        "A job reaches only the hosts that are listed here or that you allow. Any other becomes a question for you."
    );
    let keys =
        text!("API keys and registry tokens are added outside the sandbox. A job holds only a stand-in.");
    let processes = text!("When a job ends or is cancelled, every process that it started ends too.");
    let network = text!(
        "A job can send what it may read to any host that it may reach, and some registries take uploads."
    );
    let sign_in = text!(
        "An agent can read and change its own sign-in. Nodgate blanks it out of \
                           transcripts and stops a patch that contains it."
    );
    let caps = text!("A job that passes its cap on memory, processes or disk is stopped.");

    let (enforced, not_enforced) = match backend {
        Backend::Bubblewrap(_) => {
            (vec![files, writes, environment, keys, door, offline, processes, caps], vec![network, sign_in])
        }
        Backend::Seatbelt => (
            vec![files, writes, environment, keys, door, offline],
            vec![
                text!("The macOS sandbox follows its documentation and has not been verified on a Mac."),
                network,
                text!(
                    "Jobs can reach services that run on this computer, and their memory and processes have no cap."
                ),
                sign_in,
                text!(
                    "Claude Code keeps its sign-in in your keychain, so it can ask the keychain for other items too."
                ),
                text!(
                    "Jobs can look up any host's name, and can use the files that `mktemp` has made for your other programs."
                ),
                text!("A process that detaches itself can outlive its job, though it stays in the sandbox."),
            ],
        ),
        Backend::Unavailable(lack) => {
            let mut lists = (
                vec![
                    text!(
                        "Only Claude Code and the built-in agent can work here. They get no shell, and their own \
                        rules hold their file tools to a copy of the project."
                    ),
                    environment,
                ],
                vec![
                    lack.sentence().into(),
                    text!(
                        "Checks, set-up commands and commit hooks run code that an agent wrote with all your access \
                        to files and the network."
                    ),
                ],
            );
            if matches!(lack, Lack::Windows) {
                lists.0.push(processes);
                lists.1.extend([
                    text!("That code can also read the keys in your credential store, and have Windows start programs \
                        that outlive the job."),
                    text!("Nodgate's Windows code has been tested under Wine only, and not on Windows itself."),
                ]);
            }
            lists
        }
    };
    Enforcement { confined: !matches!(backend, Backend::Unavailable(_)), enforced, not_enforced }
}

/// A digest of what outside the project decides what set-up makes: `PATH`, the installed toolchains and the
/// choice among their versions, and the registry settings without their tokens.
pub fn fingerprint() -> String {
    let host = Host::current();
    HostSurvey::current(&host).fingerprint(&host).to_owned()
}

/// The variables and servers of a process that is about to start.
pub(crate) fn provision(host: &Host, confinement: &Confinement) -> Provision {
    if confinement.placement.is_some() {
        return provision_for_runner(&confinement.environment);
    }
    Provision::new(host, &confinement.environment, !has_own_loopback(confinement.network))
}

pub(crate) fn has_own_loopback(network: NetworkPolicy) -> bool {
    network != NetworkPolicy::Open && matches!(*BACKEND, Backend::Bubblewrap(_))
}

/// The process that runs `program` confined, or plainly where no sandbox can start. `env` is added to the
/// scrubbed environment. `scratch` is made if it is needed, and is the caller's to delete.
pub(crate) fn launch(program: &Program, env: &BTreeMap<String, String>, scratch: &Path) -> Result<Launch> {
    launch_through(None, program, env, scratch)
}

/// [`launch`], with a door if the program's confinement has one.
pub(crate) fn launch_through(
    entrance: Option<Entrance>,
    program: &Program,
    env: &BTreeMap<String, String>,
    scratch: &Path,
) -> Result<Launch> {
    let host = Host::current();
    let survey = HostSurvey::current(&host);
    let mut program = program.clone();
    let settings = home_setup::prepare(&host, &survey, &mut program, scratch)?;
    let provision = program.provision.get_or_insert_with(|| provision(&host, &program.confinement));
    let script = provision.wrap(&mut program.argv);
    let entrance = entrance.filter(|_| program.confinement.network == NetworkPolicy::Door);
    let door =
        entrance.map(|entrance| entrance.open((&host, &survey), &mut program, env, scratch)).transpose()?;

    let confinement = &program.confinement;
    if let Some(cache) = &confinement.cache {
        for lent in &program.lent {
            lent.create_mount_point(cache).context("show an agent its sign-in")?;
        }
    }
    let view = || Mounts::of(&host, &survey, confinement);
    let mut launch = match &*BACKEND {
        Backend::Bubblewrap(bwrap) => bubblewrap::launch(bwrap, &program, &view()),
        Backend::Seatbelt => seatbelt::launch(&program, &view(), scratch)?,
        Backend::Unavailable(_) => Launch::in_place(&program, scratch)?,
    };
    let for_java = launch.env.get("HOME").map(|home| home_setup::java_home_variables(home));
    launch.env.extend(for_java.into_iter().flatten());
    launch.env.extend(host.scrubbed(&program.path, &survey.path, confinement.network));
    launch.env.extend(settings);
    launch.env.extend(env.clone());
    launch.env.extend(script);
    door.iter().for_each(|door| network::lead_through(door, &mut launch.env, scratch));
    Ok(Launch { door, ..launch })
}
