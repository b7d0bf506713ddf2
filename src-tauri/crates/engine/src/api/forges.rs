//! `forge/*` and `pull/*`.

use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use super::onboarding::edit_settings;
use crate::forge::{Repository, sign_in};
use crate::projects::forges::no_site;
use crate::projects::user_config;
use crate::runtime::Engine;

impl Handle<ForgeRead> for Engine {
    fn handle(&self, ForgeRead { project }: ForgeRead) -> Result<Option<ForgeStatus>> {
        let project = self.project(&project)?;
        let checkout = project.checkout()?;
        let Some((_, repository)) = project.upstream(&checkout, &checkout.branch()?.unwrap_or_default())?
        else {
            return Ok(None);
        };
        Ok(Some(status(repository, project.config(&Default::default())?.workflow.deliver)))
    }
}

impl Handle<ForgeFind> for Engine {
    fn handle(&self, ForgeFind { address }: ForgeFind) -> Result<Option<ForgeStatus>> {
        let repository = Repository::at(address.trim(), &user_config(&self.home)?.forges)?;
        Ok(repository.map(|repository| status(repository, Deliver::Commit)))
    }
}

fn status(Repository { site, name }: Repository, deliver: Deliver) -> ForgeStatus {
    let kinds = [ForgeKind::Github, ForgeKind::Gitlab, ForgeKind::Gitea];
    ForgeStatus {
        url: site.url.as_str().trim_end_matches('/').to_owned(),
        repository: name,
        kind: site.kind,
        token_pages: kinds.map(|kind| (kind, site.token_page(kind))).into(),
        signed_in: site.token.map(|token| token.1),
        deliver,
    }
}

impl Handle<ForgeSignIn> for Engine {
    fn handle(&self, ForgeSignIn { url, kind, token }: ForgeSignIn) -> Result<()> {
        sign_in::save(&self.home, &url, kind, token)
    }
}

impl Handle<ProjectDeliver> for Engine {
    fn handle(&self, ProjectDeliver { project, deliver }: ProjectDeliver) -> Result<()> {
        let word = serde_json::json!(deliver);
        edit_settings(
            self.project(&project)?.root(),
            &[("workflow", "deliver", word.as_str().unwrap_or_default())],
        )
    }
}

impl Handle<PullRefresh> for Engine {
    fn handle(&self, PullRefresh { run }: PullRefresh) -> Result<RunView> {
        self.refresh_pull_requests(&run)?;
        self.wait(|store| Ok(store.run(&run)?.markers_written().then_some(())))?;
        self.handle(RunRead { run })
    }
}

impl Handle<PullMerge> for Engine {
    fn handle(&self, PullMerge { run, task, head }: PullMerge) -> Result<RunView> {
        self.refresh_pull_requests(&run)?;
        let (upstream, watched) = self.run(&run, |run| {
            let is_ready = run.task(&task).is_some_and(|task| task.is_published());
            (
                run.header.origin.upstream.clone(),
                run.watched_pulls().into_iter().find(|pull| is_ready && pull.task == task),
            )
        })?;
        let Some(watched) = watched else {
            let error = Error::new(
                ErrorCode::Stale,
                text!("Task {task} has no pull request that waits to be merged."),
            );
            return Err(error.hint(text!("Look at the run for its present state.")));
        };
        if !watched.stacked_on.is_empty() {
            let error = Error::new(
                ErrorCode::BuildsOnOthers,
                text!("It builds on a pull request that is not merged yet."),
            );
            return Err(error.hint(text!("Merge that one first.")));
        }
        let (_, repository) = self.project_of(&run)?.connect(&upstream.ok_or_else(no_site)?)?;
        repository.api()?.merge(watched.published.request.number, head.as_str())?;
        self.handle(PullRefresh { run })
    }
}
