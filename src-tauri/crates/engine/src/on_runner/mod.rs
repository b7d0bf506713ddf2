//! What Nodgate's program does on a runner. `process::remote` is the other end.
//!
//! `nodgate runner serve` lasts as long as one link. It fills a process's folders, has a *keeper* run the process, and
//! passes on what that writes down. The two meet only in the process's folder, so either can be on any machine that
//! shares it, and the keeper needs no link.

mod copies;
mod follow;
mod holder;
mod keeper;
mod reads;
mod slurm;
mod task;
mod trial;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::platform;
use crate::process::remote::channel::{self, Broken, Receiver, Sender};
use crate::process::remote::messages::{Holder, Reply, Request};
use crate::process::sandbox::login;

/// In Nodgate's folder on the runner.
const PROGRAMS: &str = "programs";
const PROCESSES: &str = "processes";
const PROFILE: &str = "profile.json";

/// Held while a process is handed to its keeper, which a link that goes silent must not cut in half.
static HANDING_OVER: Mutex<()> = Mutex::new(());

/// Why a link cannot go on.
enum Fault {
    Link,
    /// The other end is told.
    Here(String),
}

impl From<Broken> for Fault {
    fn from(Broken: Broken) -> Self {
        Self::Link
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Here(cause.to_string())
    }
}

/// One link, as the runner has it.
struct Visit {
    root: PathBuf,
    holder: Holder,
    sender: Sender,
}

/// The whole of `nodgate runner serve|keep|attach FOLDER`.
/// `None` for any other verb, which is a person's slip for `nodgate runners`.
pub fn main(verb: &OsStr, folder: &Path) -> Option<io::Result<()>> {
    let act = match verb.to_str()? {
        "serve" => serve,
        "keep" => keeper::keep_alone,
        "attach" => slurm::attach,
        _ => return None,
    };
    Some(std::path::absolute(folder).and_then(|folder| act(&folder)))
}

fn serve(root: &Path) -> io::Result<()> {
    platform::create_private(root)?;
    let root = dunce::canonicalize(root)?;
    login::recall(&root.join(PROFILE));
    println!("{}", channel::GREETING);
    let sender = Sender::new(io::stdout());
    let Ok((Request::Open { holder, abandoned, lang }, _)) = channel::read(&mut io::stdin()) else {
        return Ok(());
    };
    let patience = holder.patience();
    let receiver = Receiver::new(io::stdin(), patience, || {
        let _whole = HANDING_OVER.lock();
        std::process::exit(0);
    });
    let visit = Visit { root, holder, sender };
    if let Err(Fault::Here(cause)) = lang.scope(|| visit.answer(&abandoned, receiver)) {
        visit.sender.send(&Reply::Failed(cause)).ok();
    }
    Ok(())
}

impl Visit {
    fn process(&self, name: &str) -> PathBuf {
        self.root.join(PROCESSES).join(name)
    }

    fn answer(&self, abandoned: &[String], mut receiver: Receiver) -> Result<(), Fault> {
        // Before anything else, since one of them may still be at work in a folder that is wanted next.
        for name in abandoned {
            holder::discard(&self.holder, &self.process(name))?;
        }
        self.sender.send(&Reply::Opened)?;
        let reply = match receiver.receive()?.0 {
            Request::Run(run) => return follow::run(self, *run, receiver),
            Request::Try(outside) => Reply::Tried(trial::run(self, outside)?),
            Request::Clear => copies::clear(&self.root).map(|()| Reply::Ready)?,
            _ => Reply::Ready,
        };
        Ok(self.sender.send(&reply)?)
    }
}
