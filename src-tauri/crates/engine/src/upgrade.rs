//! Going on when the program is replaced on disk.
//!
//! A daemon starts supervisors and workers from its own file, and they must be of its own version. So once
//! that file has changed, it starts the new program as its successor, which inherits its environment and
//! queues for its lock, and then ends. To the rest of the engine that is a crash, which loses nothing.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

/// An installer can leave the file missing or half written for a moment.
const PATIENCE: Duration = Duration::from_secs(15);
const RETRY: Duration = Duration::from_millis(200);

type ProgramStamp = Option<(u64, SystemTime)>;

static PROGRAM: LazyLock<(PathBuf, ProgramStamp)> = LazyLock::new(|| {
    let path = std::env::current_exe().unwrap_or_else(|_| "nodgate".into());
    let stamp = stamp(&path);
    (path, stamp)
});

/// Where this program was when it was first asked, which `main` does at once. After an upgrade the system's
/// own answer is a file that is deleted or moved aside.
pub fn own_program() -> &'static Path {
    &PROGRAM.0
}

fn stamp(path: &Path) -> ProgramStamp {
    let file = path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}

/// Returns only if the program on disk is still this one.
pub(crate) fn make_way() {
    static IN_TURN: Mutex<()> = Mutex::new(());
    let is_replaced = || stamp(own_program()) != PROGRAM.1;
    if !is_replaced() {
        return;
    }
    let _turn = IN_TURN.lock();
    let began = Instant::now();
    while is_replaced() {
        match start_successor() {
            Ok(()) => tracing::info!("making way for the new program"),
            Err(_) if began.elapsed() < PATIENCE => {
                std::thread::sleep(RETRY);
                continue;
            }
            Err(cause) => tracing::warn!(%cause, "ending, since the program is gone"),
        }
        std::process::exit(0);
    }
}

/// Every later version must take these arguments, and print something once it is about to queue.
fn start_successor() -> io::Result<()> {
    let (mut said, output) = io::pipe()?;
    let mut command = Command::new(own_program());
    command.args(["daemon", "run", "--queue"]).stdin(Stdio::null()).stdout(output).stderr(Stdio::null());
    let mut successor = crate::platform::spawn_detached(&mut command)?;
    // It holds the pipe open.
    drop(command);
    said.read_exact(&mut [0]).inspect_err(|_| drop(successor.wait()))
}
