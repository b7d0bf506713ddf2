//! Files that agents do not get, and that the person is asked about while a run goes on: those that a task turns
//! out to need, and those that the person has added since the sheet. Each is asked about once in a run.

use std::collections::{BTreeMap, BTreeSet};

use nodgate_protocol::*;

use super::phase::{Hold, Phase};
use super::step::Step;
use super::{Feedback, Run, TaskIndex, items, trial};
use crate::inbox::Body;
use crate::words;

#[derive(Debug, Clone)]
pub enum WithheldEvent {
    /// The person's commits brought these onto the branch.
    Added(Vec<Withheld>),
    /// If the job turns out badly, it was for lack of these.
    Lacked { job: JobId, files: Vec<Withheld> },
    /// `grant` takes the place of the run's, and has the answer in it.
    Answered { item: ItemId, paths: Vec<String>, share: bool, grant: Option<GrantId> },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct WithheldState {
    /// What the person added and has not shared. It stays here if its commit is taken back, since a patch may rest on it.
    pub(crate) added: BTreeSet<String>,
    /// For each path, whether the person shared it.
    pub(crate) answers: BTreeMap<String, bool>,
    /// The open questions, by the paths that they ask about.
    pub(crate) questions: BTreeMap<String, ItemId>,
    pub(crate) needs: BTreeMap<TaskId, Need>,
    /// What the set-up of the trial that is now ending failed without.
    pub(crate) set_up_lacked: Vec<Withheld>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Need {
    /// The latest job that lacked files, and those files.
    pub(crate) lacked: Option<(JobId, Vec<Withheld>)>,
    /// Each of these has spared the task one try, and spares it no other.
    pub(crate) paths: BTreeSet<String>,
}

impl Run {
    /// The files that the person added, and that agents do not get.
    pub fn added_files(&self) -> Vec<String> {
        self.header.withheld.added.iter().cloned().collect()
    }

    /// Whether a new file needs no further look: the person has been asked, a task attaches it, or a task wrote it for
    /// them to commit.
    pub fn knows_of_added(&self, path: &str) -> bool {
        let state = &self.header.withheld;
        let mut written = self.tasks.iter().flat_map(|task| &task.written).flat_map(|patch| &patch.files);
        let mut attached = self.tasks.iter().flat_map(|task| &task.spec.plan.attachments);
        attached.any(|own| own == path)
            || state.added.contains(path)
            || state.answers.contains_key(path)
            || written.any(|file| file.path == path)
    }
}

pub fn apply(step: &mut Step, event: WithheldEvent) {
    match event {
        WithheldEvent::Added(files) => hold_back(step, files),
        WithheldEvent::Lacked { job, files } if step.run.header.trial.job.as_ref() == Some(&job) => {
            step.run.header.withheld.set_up_lacked = files;
        }
        WithheldEvent::Lacked { job, files } => {
            if let Some(at) = step.run.index_of_job(&job) {
                let task = step.run.tasks[at].id().clone();
                step.run.header.withheld.needs.entry(task).or_default().lacked = Some((job, files));
            }
        }
        WithheldEvent::Answered { item, paths, share, grant } => {
            step.run.header.grant = grant.or(step.run.header.grant.take());
            if step.run.header.trial.item.take_if(|own| *own == item).is_some() {
                trial::reset(step, text!("Tried again"));
            }
            take_answer(step, item, &paths, share);
        }
    }
}

fn hold_back(step: &mut Step, mut files: Vec<Withheld>) {
    files.retain(|file| !step.run.knows_of_added(&file.path));
    if files.is_empty() {
        return;
    }
    step.run.header.withheld.added.extend(files.iter().map(|file| file.path.clone()));
    let title = text!("Share what you added with the agents?");
    let line = text!("The run goes on without {files}.", files = listed(&files));
    items::open(step, ItemType::FilesAdded, None, title, line, Body::Files { files, needed: false });
}

fn listed(files: &[Withheld]) -> Text {
    words::list(&files.iter().map(|file| &file.path).collect::<Vec<_>>())
}

/// Whether the task's latest job lacked a file for the first time. If so the task goes back to its builder, at no
/// cost, once the person has said whether it may have that file.
pub fn excuses(step: &mut Step, at: TaskIndex, feedback: &[Feedback]) -> bool {
    let task = &step.run.tasks[at];
    let has_builder = step.run.pipeline(at).builds() && task.is_with_agents();
    let Some(need) = step.run.header.withheld.needs.get_mut(task.id()) else { return false };
    let is_latest = |(job, _): &(JobId, _)| task.jobs.last().is_some_and(|latest| latest.id == *job);
    let Some((_, mut files)) = need.lacked.take().filter(|lacked| has_builder && is_latest(lacked)) else {
        return false;
    };
    files.retain(|file| need.paths.insert(file.path.clone()));
    if files.is_empty() {
        return false;
    }

    let state = &step.run.header.withheld;
    let answers = files.iter().filter_map(|file| Some(note(&file.path, *state.answers.get(&file.path)?)));
    let feedback = feedback.iter().cloned().chain(answers).collect();
    files.retain(|file| !state.answers.contains_key(&file.path) && !state.questions.contains_key(&file.path));
    step.edit(at).feedback = feedback;
    step.move_to(at, Phase::Working(None));
    if !files.is_empty() {
        ask(step, at, files);
    }
    true
}

fn ask(step: &mut Step, at: TaskIndex, files: Vec<Withheld>) {
    let title = text!("Task {task} needs {files}", task = step.run.tasks[at].id(), files = listed(&files));
    step.tell(at, Tone::NeedsYou, |_| title.clone());
    let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let line = text!("It is kept from agents. The task waits, and has lost no try.");
    let item =
        items::open(step, ItemType::FilesNeeded, Some(at), title, line, Body::Files { files, needed: true });
    step.run.header.withheld.questions.extend(paths.into_iter().map(|path| (path, item.clone())));
}

/// Set-up has the network, so it gets only what agents get. After either answer the trial starts again.
pub fn ask_for_set_up(step: &mut Step) -> Option<ItemId> {
    let state = &mut step.run.header.withheld;
    let mut files = std::mem::take(&mut state.set_up_lacked);
    files.retain(|file| !state.answers.contains_key(&file.path));
    if files.is_empty() {
        return None;
    }
    let title = text!("Set-up needs {files}", files = listed(&files));
    step.announce(Tone::NeedsYou, &title);
    let line = text!("Set-up gets only the files that agents get, and failed without it.");
    Some(items::open(step, ItemType::FilesNeeded, None, title, line, Body::Files { files, needed: true }))
}

fn note(path: &str, is_shared: bool) -> Feedback {
    Feedback::note(match is_shared {
        true => format!("The person has now shared {path}, so you can read and change it."),
        false => format!("The person keeps {path} from you. Do the task without it, and leave it alone."),
    })
}

fn take_answer(step: &mut Step, item: ItemId, paths: &[String], share: bool) {
    let mut settled = BTreeSet::from([item]);
    for path in paths {
        let state = &mut step.run.header.withheld;
        state.answers.insert(path.clone(), share);
        state.added.retain(|added| !share || added != path);
        let Some(question) = state.questions.remove(path) else { continue };
        settled.insert(question);
        let waiting = state.needs.iter().filter(|(_, need)| need.paths.contains(path));
        let waiting: Vec<_> = waiting.map(|(task, _)| task.clone()).collect();
        for task in waiting {
            if let Some(at) = step.run.index_of(&task) {
                step.edit(at).feedback.push(note(path, share));
            }
        }
    }
    settled.retain(|item| step.run.header.withheld.questions.values().all(|open| open != item));
    for item in settled {
        items::close(step, item, if share { text!("Shared") } else { text!("Kept back") });
    }
}

pub fn ensure_answered(run: &Run, at: TaskIndex) -> Result<(), Hold> {
    let state = &run.header.withheld;
    let mut needed = state.needs.get(run.tasks[at].id()).into_iter().flat_map(|need| &need.paths);
    if needed.any(|path| state.questions.contains_key(path)) { Err(Hold::Answer) } else { Ok(()) }
}

/// A task that is tried again later may ask again.
pub fn close(step: &mut Step, line: Text) {
    let state = &mut step.run.header.withheld;
    state.needs.clear();
    for item in BTreeSet::from_iter(std::mem::take(&mut state.questions).into_values()) {
        items::close(step, item, line.clone());
    }
}
