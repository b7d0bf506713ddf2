//! From a task as the other computer describes it to a command line on this one.

use std::path::{Path, PathBuf};

use nodgate_protocol::{Context, Error, ErrorCode, Result, t};

use super::keeper::Job;
use crate::agents::install::AgentInstall;
use crate::process::NoteRoute;
use crate::process::local::notes;
use crate::process::remote::messages::{Confined, Terms};
use crate::process::remote::{GIVEN, HOME, TOOLS, WORKSPACE};
use crate::process::sandbox::{Confinement, Guest, Host, Launch, Lent, Program};

/// `dir` is the process's folder.
pub(super) fn launch(dir: &Path, job: &Job, is_in_container: bool) -> Result<Launch> {
    let host = Host::current();
    let task = &job.task;
    let confined = match &task.terms {
        Terms::Confined(confined) => confined,
        Terms::Unconfined { folder } => {
            let folder = job.folder(WORKSPACE).join(folder);
            let mut env = host.usual_variables();
            env.extend(task.env.clone().into_iter().chain([("PWD".into(), folder.to_string_lossy().into())]));
            let program = task.program.clone().unwrap_or_default().into();
            let args = task.arguments.iter().map(Into::into).collect();
            return Ok(Launch { program, args, env, folder, wraps: false, door: None });
        }
    };

    let own = crate::upgrade::own_program();
    let first = task.program.clone().unwrap_or_else(|| own.to_string_lossy().into());
    let (in_place, shown): (Vec<_>, Vec<_>) =
        job.shown.iter().partition(|shown| [WORKSPACE, HOME].contains(&&*shown.inside));
    let has_home = is_in_container || in_place.iter().any(|shown| shown.inside == HOME);
    let mut program = Program {
        argv: [first].into_iter().chain(task.arguments.clone()).collect(),
        lent: if is_in_container { Vec::new() } else { sign_ins(&host, confined)? },
        confinement: Confinement {
            workspace: job.folder(WORKSPACE),
            writable: in_place.iter().any(|shown| shown.inside == WORKSPACE && shown.is_writable),
            read: Vec::from_iter(task.program.is_none().then(|| own.into())),
            write: confined.write.clone(),
            cache: has_home.then(|| job.folder(HOME)),
            // The other copies are there, and so is whatever else this account has sent.
            hide: Vec::from_iter(dir.ancestors().nth(2).map(Path::to_owned)),
            environment: confined.environment.clone(),
            ..Confinement::default()
        },
        ..Program::default()
    };
    if !confined.agent.is_empty() {
        add_agent(&host, &confined.agent, &mut program)?;
    }
    let mut env = task.env.clone();
    if task.notes == Some(NoteRoute::Folder) {
        notes::show_folder(dir, &mut program, &mut env).context("create a folder for notes")?;
    }
    let (registries, variables) = (&confined.registries, confined.variables.clone());
    let guest = Guest {
        program,
        env,
        registries,
        variables,
        given: &job.folder(GIVEN),
        scratch: &dir.join("scratch"),
    };
    match is_in_container {
        true => guest.in_container(),
        false => {
            guest.on_host(&Vec::from_iter(shown.into_iter().cloned()), &confined.door, confined.has_gpus)
        }
    }
}

/// A sign-in is never copied, so the agent needs one of its own here.
fn sign_ins(host: &Host, confined: &Confined) -> Result<Vec<Lent>> {
    let lend = |at: &PathBuf| {
        let at = at.to_string_lossy().replace('\\', "/");
        let source = host.in_home(&at).filter(|file| file.is_file());
        let missing = || {
            t!(
                "The agent is not signed in on its runner, which has no ~/{at}. Sign in there, or give it an API key."
            )
        };
        Ok(Lent {
            source: source.ok_or_else(|| Error::new(ErrorCode::RunnerFailed, missing()))?,
            at: at.into(),
        })
    };
    confined.sign_ins.iter().map(lend).collect()
}

/// The runner's own install of the agent comes first. A container is also shown the other computer's.
fn add_agent(host: &Host, command: &[String], program: &mut Program) -> Result<()> {
    let shown = |word: &String| Some(format!("{TOOLS}{word}")).filter(|file| Path::new(file).is_file());
    let name = crate::agents::install::bare_name(&command[0]);
    let arguments = command[1..].iter().map(|word| shown(word).unwrap_or_else(|| word.clone()));
    let install = [Some(command[0].clone()), Some(name.to_owned()), shown(&command[0])]
        .into_iter()
        .flatten()
        .find_map(|first| {
            AgentInstall::of_command(host, [first].into_iter().chain(arguments.clone()).collect())
        })
        .ok_or_else(|| {
            Error::new(ErrorCode::RunnerFailed, t!("The program {name} is not installed on the runner."))
        })?;
    if program.argv.starts_with(command) {
        program.argv.splice(..command.len(), install.argv);
    } else {
        // Nodgate's own program starts it, by its bare name.
        program.path.extend(Path::new(&install.argv[0]).parent().map(Path::to_owned));
    }
    program.path.extend(install.path);
    program.confinement.read.extend(install.read);
    Ok(())
}
