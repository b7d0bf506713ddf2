//! One link's part in a process: starting it unless that has been done, and passing on what it does.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, PipeReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use nodgate_protocol::Lang;

use super::copies::{self, Chunks, Copy};
use super::holder::{self, Held, Standing};
use super::keeper::{self, Job};
use super::{Fault, HANDING_OVER, Visit};
use crate::process::Ending;
use crate::process::local::notes;
use crate::process::remote::channel::{self, Receiver, Sender};
use crate::process::remote::messages::{Keeping, Outcome, Reply, Request, Run, Task};
use crate::process::remote::{Loss, listing};
use crate::process::sandbox::Shown;
use crate::{platform, removal};

/// Exists from just before the process is handed to its keeper.
const STARTED: &str = "started";
const LOOK_AGAIN: Duration = Duration::from_millis(10);
/// A keeper closes the door a moment before it writes down the ending.
const DOOR_GRACE: Duration = Duration::from_secs(10);

pub(super) fn run(visit: &Visit, mut run: Run, mut receiver: Receiver) -> Result<(), Fault> {
    let dir = visit.process(&run.name);
    let task = run.task.take();
    let copies = Copy::all(&visit.root, &dir, &run.folders);
    let Some(held) = start_once(visit, &dir, (&run, task), &copies, &mut receiver)? else {
        return Ok(visit.sender.send(&Reply::Ended(Ending::Lost(Loss::Gone).into()))?);
    };
    visit.sender.send(&Reply::Accepted)?;
    let (from_link, to_door) = io::pipe()?;
    let (holder, own_dir) = (visit.holder.clone(), dir.clone());
    let listener = thread::spawn(move || {
        if listen(receiver, &own_dir, to_door, || holder::kill(&holder, &own_dir)).is_ok() {
            removal::remove(&own_dir).ok();
        }
        std::process::exit(0)
    });

    let results = Some(copies::results(&visit.root, &dir)).filter(|folder| folder.exists());
    let output = Output { dir: &dir, sender: &visit.sender, next: run.output_from, fetched: BTreeSet::new() };
    let outcome = follow(held, output, run.has_door.then_some(from_link), results)?;
    visit.sender.send(&Reply::Exited)?;
    let chunks = Chunks::of(&visit.root);
    for (number, copy) in copies.iter().enumerate().filter(|(_, copy)| copy.folder.comes_back) {
        copy.send_changes(number, &chunks, &visit.sender)?;
    }
    visit.sender.send(&Reply::Ended(outcome))?;
    listener.join().map_err(|_| Fault::Link)
}

/// `None` if the runner no longer has what the process needs, or the process itself.
fn start_once(
    visit: &Visit,
    dir: &Path,
    (run, task): (&Run, Option<Task>),
    copies: &[Copy],
    receiver: &mut Receiver,
) -> Result<Option<Held>, Fault> {
    if task.is_none() && !dir.join(STARTED).exists() {
        return Ok(None);
    }
    platform::create_private(dir)?;
    // The link before this one may not have noticed yet that it is broken. Some shared file systems have no locks.
    let turn = File::create(dir.join("turn"))?;
    turn.lock().ok();
    let Some(task) = task.filter(|_| !dir.join(STARTED).exists()) else {
        return Ok(Some(Held::find(&visit.holder, dir)));
    };
    if !fill(visit, run, copies, receiver)? {
        return Ok(None);
    }
    let shown = copies.iter().map(|copy| Shown {
        folder: copy.files.clone(),
        inside: copy.folder.inside.clone(),
        is_writable: copy.folder.is_writable,
    });
    let job = Job { task, shown: shown.collect(), lang: Lang::current() };
    let _whole = HANDING_OVER.lock();
    File::create_new(dir.join(STARTED))?.sync_all()?;
    Ok(Some(Held::start(&visit.holder, dir, job)?))
}

/// Makes the copies hold their listings. `false` if one that is to be continued is gone.
fn fill(visit: &Visit, run: &Run, copies: &[Copy], receiver: &mut Receiver) -> Result<bool, Fault> {
    let mut updates = Vec::new();
    for (number, (copy, (base, changes))) in copies.iter().zip(&run.changes).enumerate() {
        let earlier = copy.listing();
        let has_base = listing::name(&earlier) == *base;
        if copy.folder.is_continued && matches!(copy.folder.keeping, Keeping::Warm(_)) {
            if has_base {
                continue;
            }
            return Ok(false);
        }
        let wanted = if has_base {
            listing::changed(earlier.clone(), changes)
        } else {
            visit.sender.send(&Reply::WantsListing(number))?;
            let Request::Listing(whole) = receiver.receive()?.0 else { return Err(Fault::Link) };
            whole
        };
        updates.push((copy, copy.plan(earlier, wanted)?));
    }
    let chunks = Chunks::of(&visit.root);
    let lacking = copies::lacking(&chunks, updates.iter().map(|(_, update)| update));
    let count = lacking.len();
    if count > 0 {
        visit.sender.send(&Reply::WantsChunks(lacking))?;
    }
    for _ in 0..count {
        let (Request::Chunk, bytes) = receiver.receive()? else { return Err(Fault::Link) };
        chunks.add(&bytes)?;
    }
    updates.into_iter().try_for_each(|(copy, update)| copy.update(update, &chunks, run.now))?;
    Ok(true)
}

/// Returns `Ok` when the other end has all that it needs.
fn listen(
    mut receiver: Receiver,
    dir: &Path,
    mut door: impl Write,
    kill: impl Fn() -> io::Result<()>,
) -> Result<(), Fault> {
    loop {
        match receiver.receive()? {
            // A process that has ended has no door.
            (Request::Door, bytes) => drop(door.write_all(&bytes)),
            (Request::Note { number, text }, _) => notes::post(dir, number, &text)?,
            (Request::Idle, _) => fs::write(dir.join(keeper::IDLE), "")?,
            (Request::Kill, _) => kill()?,
            (Request::Done, _) => return Ok(()),
            _ => return Err(Fault::Link),
        }
    }
}

/// What a keeper writes down while its process runs.
struct Output<'a> {
    dir: &'a Path,
    sender: &'a Sender,
    next: u64,
    fetched: BTreeSet<usize>,
}

impl Output<'_> {
    fn pass_on(&mut self) -> Result<(), Fault> {
        // Opened anew each time, since NFS shows another machine's writes only then.
        if let Ok(file) = &mut File::open(self.dir.join(keeper::OUTPUT)).map(BufReader::new) {
            file.seek(SeekFrom::Start(self.next))?;
            while let Ok((stream, bytes)) = channel::read(file) {
                self.next = file.stream_position()?;
                self.sender.send_with(&Reply::Output { stream, next: self.next }, &bytes)?;
            }
        }
        for number in notes::fetched(self.dir).into_iter().filter(|number| self.fetched.insert(*number)) {
            self.sender.send(&Reply::NoteFetched(number))?;
        }
        Ok(())
    }
}

fn follow(
    mut held: Held,
    mut output: Output,
    mut door: Option<PipeReader>,
    results: Option<PathBuf>,
) -> Result<Outcome, Fault> {
    let (dir, sender) = (output.dir, output.sender);
    let mut is_announced = false;
    let mut pause = LOOK_AGAIN;
    loop {
        // In this order, all that it printed is passed on before its ending.
        let standing = held.standing();
        if !is_announced && dir.join(keeper::OUTPUT).exists() {
            is_announced = true;
            sender.send(&Reply::Running(results.clone()))?;
            if let Some(from_link) = door.take().filter(|_| !matches!(standing, Standing::Over(_))) {
                join_door(&held, dir, from_link, sender);
            }
        }
        let before = output.next;
        output.pass_on()?;
        match standing {
            Standing::Over(outcome) => return Ok(outcome),
            Standing::Queued { place, reason } if !is_announced => {
                sender.send(&Reply::Queued { place, reason })?
            }
            _ => {}
        }
        thread::sleep(pause);
        pause =
            if output.next == before { (pause + pause / 100).min(held.longest_pause()) } else { LOOK_AGAIN };
    }
}

/// If the way to the keeper breaks, so does the link, and the next one finds a new way.
fn join_door(held: &Held, dir: &Path, mut from_link: PipeReader, sender: &Sender) {
    let way = held.reach_door();
    let mut to_link = sender.writer(Reply::Door);
    let dir = dir.to_owned();
    thread::spawn(move || {
        if let Ok((mut from_keeper, mut to_keeper)) = way {
            thread::spawn(move || io::copy(&mut from_link, &mut to_keeper));
            io::copy(&mut from_keeper, &mut to_link).ok();
        } else {
            drop(from_link);
        }
        thread::sleep(DOOR_GRACE);
        if keeper::outcome(&dir).is_none() {
            std::process::exit(0);
        }
    });
}
