//! The sandbox of a process on a runner, in two halves. This computer supplies the door and the settings for
//! registries, and the runner its own system, tools and choice of versions.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use nodgate_protocol::{Context, Environment, Error, ErrorCode, Result};

use super::environment::text;
use super::home_files::HomeFiles;
use super::home_setup::{self, PLACING};
use super::network::{CERTIFICATES, OPENING_DOOR};
use super::survey::HostSurvey;
use super::view::Mounts;
use super::{
    BACKEND, Backend, Confinement, Entrance, Host, Launch, NetworkPolicy, Program, Provision, bubblewrap,
};
use crate::process::door::{self, DoorSpec, Place};
use crate::process::remote::messages::Registries;
use crate::process::remote::{HOME, WORKSPACE};

/// What this computer supplies. Not `Debug`, since the door holds keys.
pub(crate) struct Outfit {
    pub env: BTreeMap<String, String>,
    pub registries: Registries,
    pub door: Option<DoorSpec>,
}

/// `env` holds the process's own variables. The door's certificates are written into `given`.
pub(crate) fn outfit_for_runner(
    entrance: Entrance,
    confinement: &Confinement,
    env: &BTreeMap<String, String>,
    given: &Path,
) -> Result<Outfit> {
    let host = Host::current();
    let survey = HostSurvey::current(&host);
    let mut terms = confinement.door.clone();
    let mut variables: BTreeMap<_, _> = home_setup::java_home_variables(HOME).into_iter().collect();
    variables.extend(survey.registries.variables.clone());
    let mut registries = Registries { files: survey.registries.files.clone(), ..Default::default() };
    if !confinement.registry_tokens.is_empty() {
        let signed_in = home_setup::signed_in(&host, &survey, &confinement.registry_tokens, &mut terms);
        registries.signed_in = signed_in.files;
        variables.extend(signed_in.variables);
    }
    variables.extend(env.clone());
    let has_door = confinement.network == NetworkPolicy::Door;
    let plan = has_door.then(|| entrance.plan(Place::Runner, (&host, &survey), terms, env));
    let door = plan.map(|plan| plan.carry_out(given)).transpose().context(OPENING_DOOR)?;
    door.iter().for_each(|door| door.lead_through(&mut variables, given));
    Ok(Outfit { env: variables, registries, door })
}

/// A folder that was sent, and where the process finds it.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Shown {
    pub folder: PathBuf,
    pub inside: String,
    pub is_writable: bool,
}

/// What a runner makes a sandbox of.
pub(crate) struct Guest<'a> {
    /// Its confinement names the runner's copies of the workspace and the home.
    pub program: Program,
    pub env: BTreeMap<String, String>,
    pub registries: &'a Registries,
    pub variables: Option<BTreeMap<String, String>>,
    /// Where the runner has the single files that this process was given.
    pub given: &'a Path,
    pub scratch: &'a Path,
}

impl Guest<'_> {
    /// In bubblewrap, and never without it. The process starts behind an entrance if it has a `door`.
    pub fn on_host(mut self, shown: &[Shown], door: &[SocketAddr], has_gpus: bool) -> Result<Launch> {
        let Backend::Bubblewrap(bwrap) = &*BACKEND else {
            return Err(Error::new(ErrorCode::RunnerFailed, super::unavailable().unwrap_or_default()));
        };
        let host = Host::current();
        let survey = HostSurvey::current(&host);
        let script = self.prepare(&host, &survey.versions.files)?;
        let Self { mut program, env, .. } = self;
        if !door.is_empty() {
            let nodgate = crate::upgrade::own_program();
            program.confinement.read.push(nodgate.into());
            program
                .argv
                .splice(..0, [text(nodgate)].into_iter().chain(door::entrance(door.iter().copied(), false)));
        }
        if let Some(home) = &program.confinement.cache {
            for lent in &program.lent {
                lent.create_mount_point(home).context("show an agent its sign-in")?;
            }
        }
        let mut more = Vec::new();
        for Shown { folder, inside, is_writable } in shown {
            more.push((
                if *is_writable { "--bind" } else { "--ro-bind" },
                folder.clone(),
                PathBuf::from(inside),
            ));
        }
        more.extend(gpu_devices().filter(|_| has_gpus).map(|device| ("--dev-bind", device.clone(), device)));
        let view = Mounts::of(&host, &survey, &program.confinement);
        let mut launch = bubblewrap::launch_at(bwrap, &program, &view, WORKSPACE, &more);
        launch.env.extend(host.scrubbed(&program.path, &survey.path, NetworkPolicy::Loopback));
        launch
            .env
            .extend(host.vars.into_iter().filter(|(name, _)| has_gpus && name.ends_with("_VISIBLE_DEVICES")));
        launch.env.extend(survey.versions.variables.clone().into_iter().chain(env).chain(script));
        Ok(launch)
    }

    /// As it is, in the image's own environment, since the container is its sandbox.
    pub fn in_container(mut self) -> Result<Launch> {
        let host = Host::current();
        let script = self.prepare(&host, &BTreeMap::new())?;
        let mut launch = Launch::in_place(&self.program, self.scratch)?;
        let mut env = host.vars;
        env.retain(|_, value| !value.is_empty());
        env.extend(std::mem::take(&mut launch.env).into_iter().chain(self.env).chain(script));
        let usual =
            env.get("PATH").into_iter().flat_map(std::env::split_paths).chain(crate::platform::system_path());
        let path = std::env::join_paths(self.program.path.into_iter().chain(usual)).unwrap_or_default();
        env.insert("PATH".into(), text(path.as_ref()));
        Ok(Launch { env, ..launch })
    }

    /// Fills the home, says whom to trust, and puts the program behind the project's variables and servers. Returns the variable for that.
    fn prepare(
        &mut self,
        host: &Host,
        versions: &BTreeMap<PathBuf, String>,
    ) -> Result<Option<(String, String)>> {
        let confinement = &mut self.program.confinement;
        if let Some(home) = &confinement.cache {
            let files: HomeFiles =
                versions.clone().into_iter().chain(self.registries.files.clone()).collect();
            files.place(home).context(PLACING)?;
            if !self.registries.signed_in.is_empty() {
                let outside = self.scratch.join("registries");
                files.link(home, &outside, &Vec::from_iter(&self.registries.signed_in)).context(PLACING)?;
                confinement.write.push(outside);
            }
        }
        let certificates = self.scratch.join(CERTIFICATES);
        if door::trust_on_runner(&mut self.env, self.given, host.certificates(), &certificates)
            .context(OPENING_DOOR)?
        {
            confinement.read.push(certificates);
        }
        let mut provision = Provision::new(host, &confinement.environment, false);
        if let Some(variables) = self.variables.take() {
            provision.variables = variables;
        }
        Ok(provision.wrap(&mut self.program.argv))
    }
}

/// The project's variables as a process on a runner gets them. Its servers are the runner's to find.
pub(crate) fn provision_for_runner(environment: &Environment) -> Provision {
    Provision::with(|_| Ok(PathBuf::new()), environment, false)
}

/// Slurm decides which of them the job may open.
fn gpu_devices() -> impl Iterator<Item = PathBuf> {
    let devices = Path::new("/dev").read_dir().into_iter().flatten().flatten();
    let is_gpu = |name: &str| name.starts_with("nvidia") || ["dri", "kfd"].contains(&name);
    devices.filter(move |device| is_gpu(&device.file_name().to_string_lossy())).map(|device| device.path())
}
