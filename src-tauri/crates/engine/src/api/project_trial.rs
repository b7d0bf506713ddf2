//! `project/trial`: trying the project's commands outside any run.

use std::cell::RefCell;
use std::sync::mpsc;

use nodgate_core::run::{Origin, Source, Suite, TrialJob};
use nodgate_protocol::methods::{Handle, ProjectTrial};
use nodgate_protocol::*;

use crate::consent::Permit;
use crate::effects::JobContext;
use crate::git::Hooks;
use crate::projects;
use crate::runtime::Engine;
use crate::store::grants;

impl Handle<ProjectTrial> for Engine {
    fn handle(&self, ProjectTrial { project }: ProjectTrial) -> Result<Trial> {
        let project_context = self.project(&project)?;
        let checkout = project_context.checkout()?;
        let branch = checkout.branch_for_run()?;
        let hooks =
            project_context.reread_git(&checkout).and_then(|source| Hooks::of(&checkout, &source.config))?;
        let (commands, config) = project_context.commands()?;
        let job = TrialJob {
            suite: Suite {
                grant: "".into(),
                commands: projects::checks(&commands, &config),
                network: config.ci.network,
                install: crate::effects::with_hooks_installed(
                    commands.setup,
                    hooks.as_ref(),
                    project_context.root(),
                ),
                demands: Vec::new(),
            },
            hook_message: hooks.is_some().then(|| checkout.convention(&branch).trial_message()),
            suggested: false,
        };
        let remembered = self
            .db(|db| grants::available(db, &project, &"".into(), None))?
            .into_iter()
            .next()
            .map(|(_, grant)| grant);
        let permit = Permit::for_trial(
            remembered,
            &project_context,
            &job.suite,
            hooks.as_ref(),
            commands.environment,
        )?;
        let origin = Origin::new(project.clone(), Source::Given { title: String::new() }, branch);

        // Only the latest one's logs are kept.
        let prefix = format!("trial-{project}-");
        self.discard_jobs(&prefix).context("remove an earlier trial's logs")?;
        let id = JobId::from(format!("{prefix}{}", crate::now()));
        let (sender, receiver) = mpsc::channel();
        self.spawn(&id.clone(), move |engine, cancel_token| {
            let returned = RefCell::default();
            let run = id.as_str().into();
            let context =
                JobContext::with(engine, &run, &id, cancel_token, &returned, origin, config.workspace.keep);
            sender
                .send(context.map_err(Failure::from).and_then(|context| context.trial(&permit, &job, &|| ())))
                .ok();
        });
        let trial = receiver.recv().context("try the project's commands")?;
        Ok(trial.unwrap_or_else(|failure| Trial { obstacle: Some(failure), ..Trial::default() }))
    }
}
