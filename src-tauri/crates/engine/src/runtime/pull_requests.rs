//! Following a run's pull requests. The site is asked only while one is open, and only while the daemon runs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use nodgate_core::run::{Input, Origin, PullFate, PullNews, Run, WatchedPull};
use nodgate_core::{check_output, secrets};
use nodgate_protocol::*;

use super::Engine;
use crate::effects::publish::REPLY_MARK;
use crate::error::EngineResult;
use crate::forge::{Check, Forge, Pull, PullState};
use crate::git::Checkout;
use crate::projects::ProjectContext;
use crate::projects::forges::no_site;

const INTERVAL: Duration = Duration::from_secs(60);

const LONGEST_COMMENT: usize = 8000;

impl Engine {
    /// Starts the thread that follows them, unless the run has one.
    pub(super) fn watch_pull_requests(&self, run: &RunId) {
        if !self.watched_runs.lock().insert(run.clone()) {
            return;
        }
        let (engine, run) = (self.clone(), run.clone());
        std::thread::spawn(move || {
            loop {
                engine.refresh_pull_requests(&run).ok();
                let is_over = |stored: &Run| stored.header.state.has_ended();
                engine.wait_while(|store| !store.run(&run).is_ok_and(is_over), Instant::now() + INTERVAL);
                // Under the store's lock, so that no step that opens one finds this thread still listed.
                let mut store = engine.store.lock();
                if !store.run(&run).is_ok_and(|run| !is_over(run) && !run.watched_pulls().is_empty()) {
                    engine.watched_runs.lock().remove(&run);
                    return;
                }
            }
        });
    }

    /// Asks the site about each, and tells the run. A failure is also put in the Inbox, once.
    pub(crate) fn refresh_pull_requests(&self, run: &RunId) -> EngineResult<()> {
        let project = self.project_of(run)?;
        let _alone = project.locks.pull_requests.lock();
        let asked = self.ask_site(&project, run);
        let trouble = asked
            .as_ref()
            .err()
            .map(|error| error.0.message.clone().then(error.0.hint.clone().unwrap_or_default()));
        if self.run(run, Run::has_forge_trouble)? != trouble.is_some() {
            self.apply(run, Input::Forge { trouble })?;
        }
        asked
    }

    fn ask_site(&self, project: &ProjectContext, run: &RunId) -> EngineResult<()> {
        let (origin, watched) = self.run(run, |run| (run.header.origin.clone(), run.watched_pulls()))?;
        if watched.is_empty() {
            return Ok(());
        }
        let remote = origin.upstream.as_deref().ok_or_else(no_site)?;
        let (checkout, repository) = project.connect(remote)?;
        let site =
            Asking { project, origin: &origin, remote, checkout: &checkout, forge: &*repository.api()? };
        for task in watched.into_iter().map(|watched| watched.task) {
            // Read again, since its parent may just have been merged.
            let watched = self.run(run, Run::watched_pulls)?.into_iter().find(|watched| watched.task == task);
            if let Some(news) = watched.map(|watched| site.news(&watched)).transpose()?.flatten() {
                self.apply(run, Input::PullRequest { task, news: Box::new(news) })?;
            }
        }
        Ok(())
    }
}

struct Asking<'a> {
    project: &'a ProjectContext,
    origin: &'a Origin,
    remote: &'a str,
    checkout: &'a Checkout,
    forge: &'a dyn Forge,
}

impl Asking<'_> {
    /// None if nothing has changed.
    fn news(
        &self,
        WatchedPull { published, stacked_on, .. }: &WatchedPull,
    ) -> EngineResult<Option<PullNews>> {
        let known = &published.request;
        let pull = self.forge.pull(known.number)?;
        let mut news = PullNews {
            pushed: published.pushed.clone(),
            request: PullRequest { base: pull.base.clone(), ..known.clone() },
            fate: PullFate::Open,
            feedback: PullFeedback::default(),
        };
        match &pull.state {
            PullState::Closed => return Ok(Some(PullNews { fate: PullFate::Closed, ..news })),
            PullState::Merged(commit) => {
                return Ok(Some(PullNews { fate: self.merged(commit.as_deref(), published)?, ..news }));
            }
            PullState::Open => {}
        }
        // A site takes a moment to notice a push.
        let pushed = published.pushed.as_str().parse()?;
        if pull.head.parse().map_or(true, |head| head != pushed && self.checkout.holds(pushed, head)) {
            return Ok(None);
        }
        if pull.base.starts_with("nodgate/")
            && pull.base != self.origin.branch
            && !stacked_on.contains(&pull.base)
        {
            news.request.base = stacked_on.first().unwrap_or(&self.origin.branch).clone();
            self.forge.retarget(pull.number, &news.request.base)?;
        }
        self.read_verdicts(&pull, &mut news, |id| !published.seen.contains(id))?;
        Ok(Some(news).filter(|news| news.request != *known || news.feedback != PullFeedback::default()))
    }

    fn read_verdicts(
        &self,
        pull: &Pull,
        news: &mut PullNews,
        is_new: impl Fn(&String) -> bool,
    ) -> EngineResult<()> {
        let checks = self.forge.checks(pull)?;
        let failed = checks.iter().filter(|check| check.shown.passed == Some(false) && is_new(&check.id));
        news.feedback.failures = failed.map(|check| self.failure(check)).collect();
        news.request.head = pull.head.as_str().into();
        news.request.checks = checks.into_iter().map(|check| check.shown).collect();
        let reviews =
            self.forge.reviews(pull.number)?.into_iter().map(|review| (review.author.clone(), review));
        news.request.reviews = BTreeMap::from_iter(reviews).into_values().collect();
        for comment in self.forge.comments(pull.number)? {
            let PullComment { id, text, .. } = &comment.said;
            if comment.by_member && is_new(id) && !text.contains(REPLY_MARK) {
                let text = secrets::redact(&text[..text.floor_char_boundary(LONGEST_COMMENT)]).into_owned();
                news.feedback.comments.push(PullComment { text, ..comment.said });
            }
        }
        Ok(())
    }

    /// A log may have expired, or be closed to the token. The failure is told all the same.
    fn failure(&self, Check { shown, id, summary, log }: &Check) -> CiFailure {
        let log = log.as_ref().and_then(|path| self.forge.log(path).ok()).unwrap_or(summary.clone());
        let log = check_output::relevant_lines(&secrets::redact(&log));
        CiFailure { id: id.clone(), name: shown.name.clone(), log }
    }

    /// It counts as merged only once the run's branch holds it at the remote.
    fn merged(
        &self,
        commit: Option<&str>,
        published: &nodgate_core::run::Published,
    ) -> EngineResult<PullFate> {
        let Self { project, origin, remote, checkout, .. } = self;
        checkout.fetch_branch(remote, &origin.branch)?;
        let tip = checkout.remote_tip(remote, &origin.branch)?;
        let held =
            commit.and_then(|commit| commit.parse().ok()).filter(|&commit| checkout.holds(tip, commit));
        let objects = project.objects(checkout)?;
        let tree_of = |commit: &CommitId| objects.tree_of(commit.as_str().parse()?);
        let trunk = objects.tree_of(tip)?;
        // Squashing the pull request that it was merged into leaves no commit of its own.
        if held.is_none()
            && objects.merge(tree_of(&published.built_on)?, trunk, tree_of(&published.pushed)?)? != Ok(trunk)
        {
            return Ok(PullFate::MergedElsewhere);
        }
        let _alone = (project.locks.revising.lock(), project.locks.landing.lock());
        if let Err(error) = project.without_marks(checkout, || checkout.catch_up(&origin.branch, tip)) {
            tracing::info!(error = %error.0, "the branch here stays behind a merged pull request");
        }
        Ok(PullFate::Merged(held.unwrap_or(tip).to_string().into()))
    }
}
