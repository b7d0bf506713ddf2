//! A keeper as a Slurm job. Nodgate's folder must be on a file system that the compute nodes share.
//!
//! Slurm is never allowed to run a job again. Its controller is asked little: the job's own files say when it has
//! begun and ended, and Slurm only where it stands in the queue and why it was stopped.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::holder::{Standing, Way};
use super::keeper;
use crate::process::Ending;
use crate::process::remote::Loss;
use crate::process::remote::messages::Outcome;
use crate::process::sandbox::{Host, quoted};
use crate::{platform, records};

const JOB_ID: &str = "slurm-job";
const LOG: &str = "slurm.log";
const FIRST_QUESTION: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// One of Slurm's programs, from beside `sbatch`.
fn program(sbatch: &[String], name: &str) -> Command {
    let beside = Path::new(sbatch.first().map_or("", String::as_str)).with_file_name(name);
    Host::current().command(&beside.to_string_lossy())
}

fn ask(command: &mut Command) -> io::Result<String> {
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.map_err(|cause| io::Error::other(format!("{}: {cause}", command.get_program().display())))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}

fn submission(sbatch: &[String], dir: &Path, script: &str) -> Command {
    let mut command = Host::current().command(sbatch.first().map_or("sbatch", String::as_str));
    command.args(["--job-name=nodgate", "--nodes=1", "--ntasks=1"]).args(sbatch.iter().skip(1));
    command.args(["--parsable", "--no-requeue"]).arg(format!("--output={LOG}"));
    command.arg(format!("--chdir={}", dir.display())).arg(format!("--wrap={script}"));
    command
}

/// Whether Slurm would take a job with these settings.
pub(super) fn try_out(sbatch: &[String], dir: &Path) -> io::Result<()> {
    ask(submission(sbatch, dir, "true").arg("--test-only")).map(drop)
}

pub(super) fn submit(sbatch: &[String], dir: &Path) -> io::Result<()> {
    let [nodgate, folder] = [crate::upgrade::own_program(), dir].map(|path| quoted(&path.to_string_lossy()));
    let answer = ask(&mut submission(sbatch, dir, &format!("exec {nodgate} runner keep {folder}")))?;
    let id = answer.lines().next_back().and_then(|line| line.split(';').next()).unwrap_or_default();
    records::replace(&dir.join(JOB_ID), id.as_bytes(), records::Kind::Durable)
}

pub(super) struct SlurmJob {
    sbatch: Vec<String>,
    dir: PathBuf,
    /// `None` if it was never submitted.
    id: Option<String>,
    next_question: Instant,
    pause: Duration,
}

impl SlurmJob {
    pub fn of(sbatch: &[String], dir: &Path) -> Self {
        let id = fs::read_to_string(dir.join(JOB_ID)).ok();
        Self {
            sbatch: sbatch.into(),
            dir: dir.into(),
            id,
            next_question: Instant::now() + FIRST_QUESTION,
            pause: FIRST_QUESTION,
        }
    }

    pub fn cancel(&self) -> io::Result<()> {
        self.id
            .iter()
            .try_for_each(|id| ask(program(&self.sbatch, "scancel").args(["--quiet", id])).map(drop))
    }

    pub fn standing(&mut self) -> Standing {
        let outcome = keeper::outcome(&self.dir);
        let is_killed = self.dir.join(keeper::KILL).exists();
        let Some(id) = &self.id else { return Standing::Over(Ending::Lost(Loss::Gone).into()) };
        match &outcome {
            Some(own) if !is_from_outside(&own.ending) => return Standing::Over(own.clone()),
            Some(_) => self.pause = FIRST_QUESTION,
            None if is_killed => self.pause = FIRST_QUESTION,
            None => {}
        }
        self.next_question = self.next_question.min(Instant::now() + self.pause);
        if Instant::now() < self.next_question {
            return Standing::Going;
        }
        self.pause = (self.pause * 3 / 2).min(LONGEST_PAUSE);
        self.next_question = Instant::now() + self.pause;
        // A controller that does not answer will later.
        let Some(described) = self.describe(id) else { return Standing::Going };
        let mut fields = described.split('|');
        let state = fields.next().unwrap_or_default();
        if state == "PENDING" {
            let place = self.place(id, fields.next().unwrap_or_default());
            return Standing::Queued { place, reason: fields.next().unwrap_or_default().into() };
        }
        let stopped = match state.split(' ').next().unwrap_or_default() {
            "PREEMPTED" | "REQUEUED" => Some(Loss::Preempted),
            "TIMEOUT" | "DEADLINE" => Some(Loss::TimeLimit),
            "OUT_OF_MEMORY" => Some(Loss::OutOfMemory),
            "CANCELLED" | "NODE_FAIL" | "BOOT_FAIL" => Some(Loss::Gone),
            "COMPLETED" | "FAILED" | "" => None,
            _ => return Standing::Going,
        };
        // Listing the folder has NFS look again for a file that it has found missing.
        self.dir.read_dir().into_iter().flatten().for_each(drop);
        Standing::Over(match (stopped, keeper::outcome(&self.dir)) {
            (_, Some(own)) if !is_from_outside(&own.ending) => own,
            _ if is_killed => Ending::Killed.into(),
            (Some(loss), _) => Ending::Lost(loss).into(),
            (None, Some(own)) => own,
            (None, None) => self.without_record(),
        })
    }

    /// Its state, its partition and why it waits. Empty once Slurm has forgotten it.
    fn describe(&self, id: &str) -> Option<String> {
        let arguments = ["--noheader", "--states=all", "--format=%T|%P|%r", "--jobs", id];
        match ask(program(&self.sbatch, "squeue").args(arguments)) {
            Ok(described) if !described.is_empty() => Some(described),
            Err(cause) if !cause.to_string().contains("Invalid job id") => None,
            _ => {
                let arguments =
                    ["--noheader", "--allocations", "--parsable2", "--format=State", "--jobs", id];
                Some(ask(program(&self.sbatch, "sacct").args(arguments)).unwrap_or_default())
            }
        }
    }

    fn place(&self, id: &str, partition: &str) -> Option<usize> {
        let arguments =
            ["--noheader", "--states=PENDING", "--sort=-p,i", "--format=%i", "--partition", partition];
        let waiting = ask(program(&self.sbatch, "squeue").args(arguments)).ok()?;
        waiting.lines().position(|other| other.trim() == id).map(|ahead| ahead + 1)
    }

    fn without_record(&self) -> Outcome {
        if self.dir.join(keeper::OUTPUT).exists() {
            return Ending::Lost(Loss::Gone).into();
        }
        let log = fs::read_to_string(self.dir.join(LOG)).unwrap_or_default();
        let unshared = nodgate_protocol::t!(
            "Its job left no trace. The runner's folder must be shared with the compute nodes."
        );
        Ending::NotStarted(log.trim().lines().next_back().unwrap_or(unshared).to_owned()).into()
    }

    /// By a step beside the keeper, on whichever node that is.
    pub fn reach_door(&self) -> io::Result<Way> {
        let mut command = program(&self.sbatch, "srun");
        command.args(["--overlap", "--quiet", "--nodes=1", "--ntasks=1", "--jobid"]).args(&self.id);
        command.arg(crate::upgrade::own_program()).args(["runner", "attach"]).arg(&self.dir);
        let (input, to_input) = io::pipe()?;
        let (from_output, output) = io::pipe()?;
        let mut step = command.stdin(input).stdout(output).stderr(Stdio::null()).spawn()?;
        thread::spawn(move || step.wait());
        Ok((Box::new(decoded(from_output)?), Box::new(Encoded(to_input))))
    }
}

/// Whether it could be the work of Slurm's signals.
fn is_from_outside(ending: &Ending) -> bool {
    matches!(ending, Ending::Lost(_) | Ending::Signal | Ending::Code(129..))
}

/// The whole of `nodgate runner attach`: joins standard input and output to the keeper's door.
pub(super) fn attach(dir: &Path) -> io::Result<()> {
    let mut socket = platform::connect_in(dir)?;
    let (mut input, mut to_keeper) = (decoded(io::stdin())?, socket.try_clone()?);
    thread::spawn(move || {
        io::copy(&mut input, &mut to_keeper).ok();
        std::process::exit(0)
    });
    io::copy(&mut socket, &mut Encoded(io::stdout())).map(drop)
}

/// `srun` holds output back until a line ends, so each write becomes a line of Base64.
struct Encoded<Output>(Output);

impl<Output: Write> Write for Encoded<Output> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all((BASE64_STANDARD.encode(bytes) + "\n").as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A line that is no Base64 is the chatter of a cluster's prolog.
fn decoded(input: impl Read + Send + 'static) -> io::Result<io::PipeReader> {
    let (reader, mut writer) = io::pipe()?;
    let lines = BufReader::new(input).lines().map_while(Result::ok);
    thread::spawn(move || {
        lines
            .filter_map(|line| BASE64_STANDARD.decode(line).ok())
            .try_for_each(|bytes| writer.write_all(&bytes))
    });
    Ok(reader)
}
