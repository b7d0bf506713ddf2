//! `git/sort_out`: an agent finishes a merge that git could not.

use nodgate_core::config::PROJECT_CONFIG;
use nodgate_core::modes::merge;
use nodgate_core::run::TaskSpec;
use nodgate_core::ticks::is_unticked;
use nodgate_protocol::methods::{GitSortOut, Handle};
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::git::tree;
use crate::git::unfinished_merge::{self, Sides, Unfinished};
use crate::plans;
use crate::projects::ProjectContext;
use crate::runtime::Engine;
use crate::runtime::starting::Given;

impl Handle<GitSortOut> for Engine {
    fn handle(&self, GitSortOut { project, options }: GitSortOut) -> Result<RunView> {
        let context = self.project(&project)?;
        context.ensure_takes_requests()?;
        let task = merging_task(&context)?;
        let given = Given { title: task.plan.title.clone(), tasks: vec![task], ..Given::default() };
        let options = RunOptions {
            branch: None,
            no_commit: false,
            plan: None,
            deliver: Some(Deliver::Commit),
            ..options
        };
        self.start(project, options, merge::policy(), Some(given))
    }
}

fn merging_task(project: &ProjectContext) -> EngineResult<TaskSpec> {
    let no_clash = || {
        Error::new(ErrorCode::NothingToDo, text!("There is no clash to sort out."))
            .hint(text!("Get the latest first."))
    };
    let checkout = project.checkout()?;
    let objects = project.objects(&checkout)?;
    let branch = checkout.branch_for_run()?;
    let (remote, theirs) = checkout.incoming(&branch)?.ok_or_else(no_clash)?;
    let ours = checkout.tip(&branch)?;
    let plan = plans::locate(project.root(), None).ok();
    let sides = Sides {
        base: objects.tree_of(checkout.merge_base(ours, theirs)?)?,
        ours: objects.tree_of(ours)?,
        theirs: objects.tree_of(theirs)?,
        remote: &remote,
        plan: plan.as_deref(),
        protected: &Vec::from_iter(plan.as_deref().into_iter().chain([PROJECT_CONFIG])),
    };
    let Unfinished { tree: merged, clashes } =
        unfinished_merge::lay_out(&objects, &sides)?.ok_or_else(no_clash)?;
    let unticked = project.ticks()?.unticked;
    for (path, _) in &clashes {
        let is_submodule =
            tree::find(&objects, merged, path)?.is_some_and(|entry| entry.mode == tree::SUBMODULE);
        if is_submodule || is_unticked(path, &unticked) {
            let message = if is_submodule {
                text!("An agent cannot sort out the clash in {path}, which is a repository of its own.")
            } else {
                text!("An agent cannot sort out the clash in {path}, which you keep from agents.")
            };
            let hint = text!(
                "Nothing was changed. Switch to a new branch and publish that, so that they can be merged there."
            );
            return Err(Error::new(ErrorCode::RepositoryNotReady, message).hint(hint).into());
        }
    }
    Ok(merge::task(&remote, theirs.to_string().into(), objects.freeze(sides.ours, merged)?, &clashes))
}
