//! From a process as it would run here to what a runner is sent.
//!
//! Only folders of Nodgate's own data are sent. The runner supplies the system and the tools, and this computer the
//! door, so the process gets this computer's settings for registries and none of its keys.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use nodgate_protocol::{Context, Result, RunnerKind, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::container::Mount;
use super::link::Link;
use super::messages::{Confined, Folder, Keeping, Task, Terms};
use super::{GIVEN, HOME, Placement, Purpose, Runner, TOOLS, WORKSPACE, digest};
use crate::process::door::DoorSpec;
use crate::process::sandbox::{self, Confinement, Entrance};
use crate::process::{Caps, ProcessSpec, UnconfinedCommand};
use crate::{platform, records};

const ALTERNATES: &str = ".git/objects/info/alternates";

/// Not `Debug`, since its environment can hold a token.
#[derive(Serialize, Deserialize)]
pub(crate) struct RemoteLaunch {
    pub(super) link: Link,
    pub(super) others: Vec<Link>,
    /// The process's name on the runner.
    pub(super) name: String,
    /// `None` picks up a process that an earlier supervisor sent.
    pub(super) task: Option<Task>,
    /// What a host is sent. A container has `mounts` instead.
    pub(super) folders: Vec<(PathBuf, Folder)>,
    pub(super) mounts: Vec<Mount>,
    /// `None` for the person's own command.
    pub(super) caps: Option<Caps>,
}

/// Where a background job runs, in place of this computer.
pub(crate) struct LongJob {
    pub runner: Runner,
    /// Tells it from an earlier job that had its id.
    pub started_at: Timestamp,
    pub files: LongJobFiles,
}

pub(crate) enum LongJobFiles {
    /// The runner sees this computer's folders.
    InPlace,
    /// A container is shown this folder, and a host is sent it. The job's own folder is relative to it.
    Below(PathBuf),
    /// It has been sent already, and is only picked up.
    Sent,
}

/// Tells this computer from any other that uses the same account on a runner.
fn computer(data: &Path) -> Result<String> {
    static IN_TURN: Mutex<()> = Mutex::new(());
    let _turn = IN_TURN.lock();
    let file = data.join("runners/.computer");
    fs::read_to_string(&file).or_else(|_| {
        let id = format!("{:x}", RandomState::new().hash_one(crate::now()));
        records::replace(&file, id.as_bytes(), records::Kind::Durable).map(|()| id).context("prepare a job")
    })
}

fn name_for(runner: &Runner, path: &Path, time: Timestamp) -> Result<String> {
    Ok(digest(format!("{} {time} {}", computer(&runner.data)?, path.display()).as_bytes()))
}

impl Folder {
    fn at(inside: &str, is_writable: bool) -> Self {
        let inside = inside.to_owned();
        Self {
            inside,
            keeping: Keeping::WithProcess,
            is_writable,
            comes_back: is_writable,
            is_continued: false,
            keep: None,
        }
    }
}

/// The folders of a process, and the names that this computer's paths have inside.
struct Layout {
    folders: Vec<(PathBuf, Folder)>,
    renamed: Vec<(String, String)>,
}

impl Layout {
    /// `given` is an empty folder.
    fn of(confinement: &Confinement, placement: &Placement, given: &Path) -> Result<Self> {
        let Placement { runner, purpose, keep, .. } = placement;
        let pooled = confinement.workspace.parent();
        let pooled_folder = |path: &Path, inside: &str, is_writable: bool, keep: &[String]| {
            let is_warm = path.parent() == pooled && (*purpose != Purpose::Setup || !is_writable);
            let folder = Folder {
                keeping: if is_warm {
                    Keeping::Warm(name_for(runner, path, 0)?)
                } else {
                    Keeping::WithProcess
                },
                comes_back: is_writable && matches!(purpose, Purpose::Setup | Purpose::Turn),
                is_continued: *purpose == Purpose::FurtherCheck,
                keep: is_warm.then(|| keep.to_vec()),
                ..Folder::at(inside, is_writable)
            };
            Ok::<_, nodgate_protocol::Error>((path.to_owned(), folder))
        };
        let mut folders = vec![pooled_folder(&confinement.workspace, WORKSPACE, confinement.writable, keep)?];
        if let Some(home) = &confinement.cache {
            platform::create_private(home).context("prepare a job")?;
            folders.push(pooled_folder(home, HOME, true, &[])?);
        }
        let mut renamed = vec![(text(given), GIVEN.to_owned())];
        let is_data = |path: &&PathBuf| path.starts_with(&runner.data);
        for path in confinement.read.iter().filter(is_data) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() {
                let inside = format!("/nodgate/{name}");
                folders.push(pooled_folder(path, &inside, false, &[])?);
                point_repository_at(&confinement.workspace, path, &inside).context("prepare a job")?;
                renamed.push((text(path), inside));
            } else {
                fs::copy(path, given.join(&*name)).context("prepare a job")?;
                renamed.push((text(path), format!("{GIVEN}/{name}")));
            }
        }
        for (number, path) in confinement.write.iter().filter(is_data).enumerate() {
            let inside = format!("/nodgate/out/{number}");
            folders.push((path.clone(), Folder::at(&inside, true)));
            renamed.push((text(path), inside));
        }
        folders.push((given.into(), Folder::at(GIVEN, false)));
        Ok(Self { folders, renamed })
    }

    fn inside(&self, value: &str) -> String {
        self.renamed.iter().fold(value.to_owned(), |value, (here, inside)| {
            value.replace(&format!("{here}\\"), &format!("{inside}/")).replace(here, inside)
        })
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// A workspace's repository names the folder that it borrows its objects from.
fn point_repository_at(workspace: &Path, objects: &Path, inside: &str) -> std::io::Result<()> {
    let file = workspace.join(ALTERNATES);
    let named = format!("{}\n", dunce::canonicalize(objects)?.display());
    let has_its_size =
        file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == named.len() as u64);
    if has_its_size && fs::read(file)? == named.as_bytes() {
        sandbox::write_in_home(workspace, ALTERNATES.as_ref(), format!("{inside}\n").as_bytes())?;
    }
    Ok(())
}

impl RemoteLaunch {
    /// `scratch` is the caller's to delete.
    pub(crate) fn confined(
        spec: &ProcessSpec,
        placement: &Placement,
        entrance: Entrance,
        scratch: &Path,
    ) -> Result<(Self, Option<DoorSpec>)> {
        let ProcessSpec { program, .. } = spec;
        let Placement { runner, purpose, .. } = placement;
        let confinement = &program.confinement;
        let link = Link::new(runner.clone());
        let given = scratch.join("given");
        platform::create_private(&given).context("prepare a job")?;
        let layout = Layout::of(confinement, placement, &given)?;
        let is_own_program = program.argv.first() == Some(&text(entrance.nodgate));
        let outfit = sandbox::outfit_for_runner(entrance, confinement, &spec.env, &given)?;
        let mut env: BTreeMap<_, _> =
            outfit.env.into_iter().map(|(name, value)| (name, layout.inside(&value))).collect();
        let mut argv: Vec<_> = program.argv.iter().map(|word| layout.inside(word)).collect();
        let mut terms = Confined {
            purpose: *purpose,
            caps: spec.caps,
            agent: program.agent.clone(),
            sign_ins: program.lent.iter().map(|lent| lent.at.clone()).collect(),
            write: confinement.write.iter().filter(|path| !path.starts_with(&runner.data)).cloned().collect(),
            environment: confinement.environment.clone(),
            variables: program.provision.as_ref().map(|provision| provision.variables.clone()),
            registries: outfit.registries,
            door: outfit.door.iter().flat_map(DoorSpec::addresses).collect(),
            awaited_ports: Vec::new(),
            has_gpus: runner.config.gpus.is_some_and(|gpus| gpus > 0),
        };

        let mut folders = layout.folders;
        let mut mounts = Vec::new();
        if let Some(container) = &runner.container {
            if is_own_program {
                argv.splice(..1, container.program(&link)?.0);
            }
            mounts.extend(
                folders.drain(..).map(|(path, folder)| Mount::new(path, folder.inside, folder.is_writable)),
            );
            mounts.extend(Self::lent_to_container(spec, runner)?);
            for name in ["NO_PROXY", "no_proxy"] {
                let services = container.services.iter().map(|service| format!(",{}", service.name));
                env.entry(name.into()).and_modify(|hosts| hosts.extend(services));
            }
            env = container.variables.clone().into_iter().chain(env).collect();
            terms.awaited_ports =
                container.services.iter().filter_map(|service| service.ports.first().copied()).collect();
            // The dev container's own take the place of those that Nodgate would start.
            terms.environment.services.retain(|_| container.services.is_empty());
        }
        let mut argv = argv.into_iter();
        let task = Task {
            program: argv.next().filter(|_| !is_own_program || runner.container.is_some()),
            arguments: argv.collect(),
            env,
            stdin: spec.stdin.clone(),
            notes: spec.notes,
            deadline: spec.deadline,
            terms: Terms::Confined(Box::new(terms)),
        };
        let launch = Self {
            others: placement.others.iter().cloned().map(Link::new).collect(),
            name: name_for(runner, scratch, crate::now())?,
            task: Some(task),
            caps: Some(spec.caps),
            link,
            folders,
            mounts,
        };
        Ok((launch, outfit.door))
    }

    /// What the local sandbox would show of the person's own: the agent's sign-in, its folders and its program.
    fn lent_to_container(spec: &ProcessSpec, runner: &Runner) -> Result<Vec<Mount>> {
        let confinement = &spec.program.confinement;
        let is_persons = |path: &&PathBuf| !path.starts_with(&runner.data) && path.exists();
        let mut mounts = Vec::new();
        for (lent, home) in spec.program.lent.iter().zip(confinement.cache.iter().cycle()) {
            sandbox::write_in_home(home, &lent.at, &[]).context("show an agent its sign-in")?;
            mounts.push(Mount::new(
                &lent.source,
                format!("{HOME}/{}", text(&lent.at).replace('\\', "/")),
                true,
            ));
        }
        let folders = confinement.write.iter().filter(is_persons).filter(|_| cfg!(unix));
        mounts.extend(folders.map(|path| Mount::new(path, text(path), true)));
        let programs = confinement.read.iter().filter(is_persons).filter(|_| cfg!(target_os = "linux"));
        let mut programs: Vec<_> = programs.filter_map(|path| dunce::canonicalize(path).ok()).collect();
        programs.sort();
        programs.dedup_by(|inner, outer| inner.starts_with(outer));
        mounts.extend(
            programs.iter().map(|path| Mount::new(path, format!("{TOOLS}{}", path.display()), false)),
        );
        Ok(mounts)
    }

    /// `dir` is the process's folder.
    pub(crate) fn unconfined(command: &UnconfinedCommand, job: &LongJob, dir: &Path) -> Result<Self> {
        let mut launch = Self {
            link: Link::new(job.runner.clone()),
            others: Vec::new(),
            name: name_for(&job.runner, dir, job.started_at)?,
            task: None,
            folders: Vec::new(),
            mounts: Vec::new(),
            caps: None,
        };
        let mut env = command.env.clone();
        let mut folder = command.folder.clone();
        match (&job.files, &job.runner.container) {
            (LongJobFiles::Sent, _) => return Ok(launch),
            (LongJobFiles::InPlace, _) => {}
            (LongJobFiles::Below(root), Some(container)) => {
                launch.mounts.push(Mount::new(root, WORKSPACE, true));
                env.extend(container.variables.clone());
                folder = format!("{WORKSPACE}/{}", folder.display()).into();
            }
            (LongJobFiles::Below(root), None) => {
                launch.folders.push((
                    root.clone(),
                    Folder { keeping: Keeping::ForGood, ..Folder::at(WORKSPACE, false) },
                ));
            }
        }
        launch.task = Some(Task {
            program: command.argv.first().cloned(),
            arguments: command.argv.iter().skip(1).cloned().collect(),
            env,
            stdin: String::new(),
            notes: None,
            deadline: command.deadline,
            terms: Terms::Unconfined { folder },
        });
        Ok(launch)
    }

    /// Whether it goes on when this computer is switched off.
    pub(super) fn outlives_supervisor(&self) -> bool {
        self.caps.is_none() && matches!(self.link.runner.config.kind, RunnerKind::Ssh | RunnerKind::Slurm)
    }
}
