//! What this computer and a runner say to each other. Both run the same version, so nothing here has to last.
//!
//! After [`Request::Open`], a link carries one request with all that belongs to it. A link that replaces a broken one
//! sends the same `Run` again, and the process's name tells the runner that it has begun already.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use nodgate_protocol::{Environment, Lang, Text, Timestamp};
use serde::{Deserialize, Serialize};

use super::Purpose;
use super::listing::{Changes, Listing};
use crate::process::local::Stream;
use crate::process::{Caps, Ending, NoteRoute};

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Comes first. Names the processes that nobody waits for any more, which the runner ends and removes.
    Open {
        holder: Holder,
        abandoned: Vec<String>,
        lang: Lang,
    },
    /// Holds a file and a server of this computer that a container must not reach.
    Try(Option<(PathBuf, SocketAddr)>),
    /// Removes the warm copies, and the chunks that they were made from.
    Clear,
    /// Only asks whether the runner is there.
    Greet,
    Run(Box<Run>),
    Listing(Listing),
    /// With its bytes.
    Chunk,
    /// With bytes for the tunnel.
    Door,
    Note {
        number: usize,
        text: String,
    },
    /// The agent takes no more notes.
    Idle,
    Kill,
    /// All has arrived, so the runner may remove the process.
    Done,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// The abandoned processes are gone.
    Opened,
    Tried(Findings),
    /// Answers `Clear` and `Greet`.
    Ready,
    /// The runner has not got the listing that this folder's changes start from.
    WantsListing(usize),
    WantsChunks(BTreeSet<String>),
    /// From here on the process may have run.
    Accepted,
    Queued {
        place: Option<usize>,
        reason: String,
    },
    /// With the folder that it runs in, if the person has to know that.
    Running(Option<PathBuf>),
    /// With its bytes. `next` is where the output goes on.
    Output {
        stream: Stream,
        next: u64,
    },
    NoteFetched(usize),
    Door,
    /// The process is over, and what it changed follows.
    Exited,
    /// The chunks of its files follow, in order.
    Changed {
        folder: usize,
        changes: Changes,
        now: Timestamp,
    },
    Chunk,
    Ended(Outcome),
    /// Holds the cause.
    Failed(String),
}

/// What keeps a process going on a runner.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Holder {
    /// A process of its own, which outlives the link.
    Host,
    /// Holds `sbatch` and its arguments.
    Slurm(Vec<String>),
    /// The link itself, whose container is the sandbox.
    Container,
}

impl Holder {
    /// How long its link may be silent. A container is on the same computer, and lasts only as long as its link.
    pub fn patience(&self) -> Duration {
        if matches!(self, Self::Container) { Duration::MAX } else { super::channel::PATIENCE }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub cores: u32,
    /// Stands for the tools that are installed.
    pub tools: String,
    /// Why its sandbox cannot be trusted.
    pub unconfined: Option<Text>,
    pub warnings: Vec<Text>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    pub name: String,
    /// `None` once it has been accepted, so that a runner which has lost it does not start it again.
    pub task: Option<Task>,
    pub folders: Vec<Folder>,
    /// For each folder, the digest of the listing that was sent last, and what has changed since.
    pub changes: Vec<(String, Changes)>,
    /// By this computer's clock, against which the files' times are told.
    pub now: Timestamp,
    pub has_door: bool,
    /// Where the output that has not arrived yet begins.
    pub output_from: u64,
}

/// One of this computer's folders, as the runner is to have it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Folder {
    /// Where the process finds it.
    pub inside: String,
    pub keeping: Keeping,
    pub is_writable: bool,
    pub comes_back: bool,
    /// The runner's copy is used as the last process left it.
    pub is_continued: bool,
    /// The paths in it that stay on the runner, besides the caches. With `None`, not even those do.
    pub keep: Option<Vec<String>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Keeping {
    /// Under this name, for the next process that has the same folder here.
    Warm(String),
    WithProcess,
    /// For the person, who finds a background job's results there.
    ForGood,
}

/// Not `Debug`, since its environment can hold a token.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    /// Without it, the program is Nodgate's own.
    pub program: Option<String>,
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub stdin: String,
    pub notes: Option<NoteRoute>,
    pub deadline: Duration,
    pub terms: Terms,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Terms {
    Confined(Box<Confined>),
    /// The person's own command. `folder` is on the runner, or else in the first of the folders that were sent.
    Unconfined {
        folder: PathBuf,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Confined {
    pub purpose: Purpose,
    pub caps: Caps,
    /// The agent's command on this computer, whose program the runner has to find among its own.
    pub agent: Vec<String>,
    /// Files in the runner's own home that hold the agent's sign-in.
    pub sign_ins: Vec<PathBuf>,
    /// The folders that the person has given the agent, which it gets if the runner has them too.
    pub write: Vec<PathBuf>,
    pub environment: Environment,
    /// In place of the environment's, for an agent that is given those in its own way.
    pub variables: Option<BTreeMap<String, String>>,
    pub registries: Registries,
    /// Where the door is inside.
    pub door: Vec<SocketAddr>,
    /// The ports of a dev container's services, which the process waits for.
    pub awaited_ports: Vec<u16>,
    pub has_gpus: bool,
}

/// This computer's settings for package registries, by their place in a home.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Registries {
    pub files: BTreeMap<PathBuf, String>,
    /// Those that hold stand-ins for tokens, and end with the process.
    pub signed_in: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub ending: Ending,
    /// The paths in its workspace that a set-up read or listed. `None` where that cannot be told.
    pub used: Option<BTreeSet<String>>,
}

impl From<Ending> for Outcome {
    fn from(ending: Ending) -> Self {
        Self { ending, used: None }
    }
}
