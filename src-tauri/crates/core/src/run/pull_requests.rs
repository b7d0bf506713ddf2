//! Delivery by pull request. An approved change leaves the merge queue as a pull request, and its task is done when
//! that is merged. What the site says meanwhile starts nothing by itself: it is put to the person.

use std::collections::BTreeSet;

use nodgate_protocol::*;

use super::attempt::Counters;
use super::commands::steering;
use super::landing::{clashes, outcomes};
use super::phase::{Phase, QueueState};
use super::step::Step;
use super::{Feedback, Run, TaskIndex, items, proposals, questions, retry};
use crate::inbox::Body;
use crate::words;

/// A task's pull request, and what has been done about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Published {
    pub request: PullRequest,
    /// The last commit that Nodgate pushed.
    pub pushed: CommitId,
    /// The commit that the change sits on.
    pub built_on: CommitId,
    /// The failures and comments that the person has been told of.
    pub seen: BTreeSet<String>,
    /// Those that they have not decided on.
    pub offered: PullFeedback,
    /// The comments that get a reply when the next version is pushed.
    pub owed: Vec<PullComment>,
}

/// What a landing needs to open or update a pull request.
#[derive(Debug, Clone, PartialEq)]
pub struct Publish {
    pub proposal: Proposal,
    pub earlier: Option<Published>,
    /// Those of the unmerged tasks that it builds on directly. It is stacked on the first.
    pub parents: Vec<Published>,
    /// It builds on a task that has been merged.
    pub needs_trunk: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PullNews {
    /// What Nodgate had last pushed when the site was asked.
    pub pushed: CommitId,
    pub request: PullRequest,
    pub fate: PullFate,
    pub feedback: PullFeedback,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PullFate {
    Open,
    /// The run's branch holds it at the remote, since that commit.
    Merged(CommitId),
    /// Into a branch from which it has not reached the run's.
    MergedElsewhere,
    Closed,
}

pub struct WatchedPull {
    pub task: TaskId,
    pub published: Published,
    /// The branches of the pull requests that it must wait for.
    pub stacked_on: Vec<String>,
}

fn open_parents(run: &Run, at: TaskIndex) -> Vec<Published> {
    let direct = run.dependencies.parents(at);
    let ancestors = run.unlanded_ancestors(at).into_iter().rev();
    // A report in between has no pull request to stand for those before it.
    let is_whole = direct.iter().all(|&parent| run.tasks[parent].has_changes());
    let parents = ancestors.filter(|other| !is_whole || direct.contains(other));
    parents.filter_map(|parent| run.tasks[parent].published.as_deref().cloned()).collect()
}

impl Run {
    pub fn has_forge_trouble(&self) -> bool {
        self.header.forge_item.is_some()
    }

    /// Parents first. One that is being pushed to is left out.
    pub fn watched_pulls(&self) -> Vec<WatchedPull> {
        let watch = |&at: &TaskIndex| {
            let task = &self.tasks[at];
            let is_settled = task.is_done() || matches!(task.phase(), Phase::Landing(QueueState::Landing(_)));
            let published =
                task.published.as_deref().filter(|_| !is_settled && !self.header.cancelled)?.clone();
            let stacked_on = open_parents(self, at).into_iter().map(|parent| parent.request.branch).collect();
            Some(WatchedPull { task: task.id().clone(), published, stacked_on })
        };
        self.header.origin.upstream.iter().flat_map(|_| &self.dependencies.order).filter_map(watch).collect()
    }
}

/// None where the run delivers commits, and for a report.
pub fn job(run: &Run, at: TaskIndex) -> Option<Box<Publish>> {
    let task = &run.tasks[at];
    run.header.origin.upstream.as_ref().filter(|_| task.has_changes())?;
    Some(Box::new(Publish {
        proposal: proposals::proposal(run, at, ProposalState::Landing)?,
        earlier: task.published.as_deref().cloned(),
        parents: open_parents(run, at),
        needs_trunk: run.dependencies.parents(at).iter().any(|&parent| run.tasks[parent].is_done()),
    }))
}

pub fn note_published(step: &mut Step, at: TaskIndex, job: &JobId, mut published: Box<Published>) {
    let address = published.request.address.clone();
    step.end_job(at, job, true, text!("Pushed to its pull request"));
    // Whatever was on offer is closed by now, so it is offered again.
    let PullFeedback { failures, comments } = std::mem::take(&mut published.offered);
    let undecided =
        failures.into_iter().map(|failure| failure.id).chain(comments.into_iter().map(|comment| comment.id));
    undecided.for_each(|id| _ = published.seen.remove(&id));
    step.edit(at).published = Some(published);
    step.move_to(at, Phase::Landing(QueueState::Published));
    proposals::show(step, at, ProposalState::Published);
    step.tell(at, Tone::Good, |task| text!("Task {task} waits to be merged: {address}"));
}

pub fn hear(step: &mut Step, task: &TaskId, news: PullNews) -> Result<()> {
    let at = steering::find(step.run, task)?;
    let is_current = |watched: &WatchedPull| watched.task == *task && watched.published.pushed == news.pushed;
    let Some(WatchedPull { published, stacked_on, .. }) =
        step.run.watched_pulls().into_iter().find(is_current)
    else {
        return Ok(());
    };
    let address = &news.request.address;
    match &news.fate {
        PullFate::Merged(commit) => {
            if !step.run.tasks[at].is_published() {
                step.halt(at, Phase::Pending, text!("Its pull request was merged without this version."));
                // The latest proposal is not what was merged.
                step.edit(at).item = None;
            }
            items::close_question(step, at, text!("It was merged"));
            outcomes::complete(step, at, Some(commit.clone()), Vec::new());
        }
        PullFate::MergedElsewhere if !stacked_on.is_empty() => {}
        PullFate::MergedElsewhere => {
            reopen(
                step,
                at,
                text!(
                    "{address} was merged into {base}, and is not in this run's branch.",
                    base = news.request.base
                ),
            );
        }
        PullFate::Closed => reopen(step, at, text!("{address} was closed, or its branch was deleted.")),
        PullFate::Open => follow(step, at, published, news),
    }
    Ok(())
}

fn reopen(step: &mut Step, at: TaskIndex, why: Text) {
    step.halt(at, Phase::Pending, &why);
    clashes::unsettle_descendants(step, at, |task| text!("It builds on task {task}, which did not land."));
    let task = step.edit(at);
    task.published = None;
    task.brought_back = true;
    let failure = Failure::new(FailureCategory::Rejection, FailureCode::PullRequestClosed, why);
    retry::block(
        step,
        at,
        failure.hint(text!("The task is open again, and its work is kept. Trying again offers it anew.")),
    );
}

fn follow(
    step: &mut Step,
    at: TaskIndex,
    before: Published,
    PullNews { request, mut feedback, .. }: PullNews,
) {
    let title = step.run.tasks[at].spec.plan.title.clone();
    if request.head != before.request.head && request.head != before.pushed {
        let text = text!(
            "Somebody else has pushed to {address}. Their commits stay, and a fix would go on top of them.",
            address = request.address
        );
        items::open(step, ItemType::PullRequestPushed, Some(at), &*title, text.clone(), Body::Notice(text));
    }
    let mut now = Published { request, ..before.clone() };
    // While a fix is under way, what comes in waits for the pull request's next version.
    let is_heard = step.run.tasks[at].is_published();
    feedback.failures.retain(|failure| is_heard && now.seen.insert(failure.id.clone()));
    feedback.comments.retain(|comment| is_heard && now.seen.insert(comment.id.clone()));
    let has_news = feedback != PullFeedback::default();
    now.offered.failures.extend(feedback.failures);
    now.offered.comments.extend(feedback.comments);
    let is_failing = |name: &String| {
        now.request.checks.iter().any(|check| check.name == *name && check.passed == Some(false))
    };
    now.offered.failures.retain(|failure| is_failing(&failure.name));
    if has_news || now.offered != before.offered {
        items::close_question(step, at, text!("Overtaken by news from its pull request"));
        if now.offered != PullFeedback::default() {
            let line = describe(&now.offered);
            step.tell(at, Tone::NeedsYou, |task| {
                text!("Task {task} has news from its pull request. {line}.")
            });
            let body = Body::PullFeedback(Box::new(now.offered.clone()));
            step.edit(at).question =
                Some(items::open(step, ItemType::PullRequestFeedback, Some(at), title, line, body));
        }
    }
    if now != before {
        step.edit(at).published = Some(Box::new(now));
    }
}

fn describe(feedback: &PullFeedback) -> Text {
    let names: Vec<_> = feedback.failures.iter().map(|failure| &failure.name).collect();
    let authors =
        Vec::from_iter(BTreeSet::from_iter(feedback.comments.iter().map(|comment| &comment.author)));
    let (checks, people) = (words::list(&names), words::list(&authors));
    match (names.is_empty(), authors.is_empty()) {
        (false, false) => text!("{checks} failed, and {people} commented"),
        (false, true) => text!("{checks} failed"),
        (true, _) => text!("{people} commented"),
    }
}

fn take_offered(step: &mut Step, at: TaskIndex) -> PullFeedback {
    step.edit(at)
        .published
        .as_mut()
        .map(|published| std::mem::take(&mut published.offered))
        .unwrap_or_default()
}

pub fn leave(step: &mut Step, at: TaskIndex) {
    take_offered(step, at);
    items::close_question(step, at, text!("Left as it is"));
}

/// The fix is a new version of the whole change. It passes every gate, and is pushed only once it is approved.
pub fn fix(step: &mut Step, at: TaskIndex) -> Result<()> {
    steering::ensure_not_cancelled(step)?;
    let offered = take_offered(step, at);
    questions::hear(step, at, text!("Fix it for its pull request, where {news}.", news = describe(&offered)));
    let PullFeedback { failures, comments } = offered;
    items::close_question(step, at, text!("Sent to be fixed"));
    step.halt(
        at,
        Phase::Pending,
        text!("It is being fixed. This version stays in its pull request meanwhile."),
    );
    clashes::unsettle_descendants(step, at, |task| {
        text!("It builds on task {task}, which is being changed.")
    });
    for PullComment { author, place, text, .. } in &comments {
        let said = place.as_ref().map_or(text.clone(), |place| format!("{place}: {text}"));
        questions::say(step, at, author.as_str(), questions::task_name(step.run, at), said.into());
    }
    let asked = "Colleagues commented on its pull request. See \"What has been said about it\".";
    let task = step.edit(at);
    task.feedback = failures
        .into_iter()
        .map(|CiFailure { name, log, .. }| Feedback::Check { command: name, output: log })
        .collect();
    task.feedback.extend((!comments.is_empty()).then(|| Feedback::note(asked)));
    task.counters = Counters::default();
    task.brought_back = true;
    task.published.iter_mut().for_each(|published| published.owed.extend(comments.clone()));
    Ok(())
}

/// One item says why the site cannot be asked, until it can be again.
pub fn note_trouble(step: &mut Step, trouble: Option<Text>) {
    match (trouble, step.run.header.forge_item.take()) {
        (Some(why), None) => {
            let title = text!("Pull requests cannot be followed");
            step.run.header.forge_item = Some(items::notify(step, ItemType::ForgeUnreachable, title, why));
        }
        (Some(_), item) => step.run.header.forge_item = item,
        (None, item) => {
            item.into_iter().for_each(|item| items::close(step, item, text!("They can be followed again")))
        }
    }
}
