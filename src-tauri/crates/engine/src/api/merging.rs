//! `git/sort_out`: an agent finishes a merge that git could not.

use nodgate_core::config::PROJECT_CONFIG;
use nodgate_core::modes::merge;
use nodgate_core::run::Merge;
use nodgate_protocol::methods::{GitSortOut, Handle};
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::git::clashes;
use crate::plans;
use crate::projects::ProjectContext;
use crate::runtime::Engine;
use crate::runtime::starting::Given;

impl Handle<GitSortOut> for Engine {
    fn handle(&self, GitSortOut { project, options }: GitSortOut) -> Result<RunView> {
        let context = self.project(&project)?;
        context.ensure_takes_requests()?;
        let (remote, merge) = unfinished_merge(&context)?;
        let task = merge::task(&remote, merge);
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

fn unfinished_merge(project: &ProjectContext) -> EngineResult<(String, Merge)> {
    let no_clash = || {
        Error::new(ErrorCode::NothingToDo, text!("There is no clash to sort out."))
            .hint(text!("Get the latest first."))
    };
    let checkout = project.checkout()?;
    let objects = project.objects(&checkout)?;
    let branch = checkout.branch_for_run()?;
    let (remote, theirs) = checkout.incoming(&branch)?.ok_or_else(no_clash)?;
    let ours = checkout.tip(&branch)?;
    let incoming = (objects.tree_of(checkout.merge_base(ours, theirs)?)?, objects.tree_of(theirs)?);
    let onto = objects.tree_of(ours)?;
    let (marked, clashing) = clashes::carry_as(&objects, incoming, onto, &remote)?;
    if clashing.is_empty() {
        return Err(no_clash().into());
    }
    let plan = plans::locate(project.root(), None).ok();
    for path in &clashing {
        // Without markers, one side's change would be dropped unseen.
        if path == PROJECT_CONFIG
            || Some(path) == plan.as_ref()
            || !clashes::has_markers(&objects, marked, path)?
        {
            let message = text!(
                "An agent cannot sort out the clash in {path}, which is not an ordinary text that both sides edited."
            );
            let hint = text!(
                "Nothing was changed. Switch to a new branch and publish that, so that they can be merged there."
            );
            return Err(Error::new(ErrorCode::RepositoryNotReady, message).hint(hint).into());
        }
    }
    Ok((remote, Merge { commit: theirs.to_string().into(), patch: objects.freeze(onto, marked)?, clashing }))
}
