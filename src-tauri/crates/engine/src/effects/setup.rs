//! Running the project's set-up command, unless what it made of the same inputs is at hand. It has the network,
//! so it only ever sees what agents may.

use std::sync::Arc;

use nodgate_protocol::{Failure, FailureCategory, FailureCode, t, text};

use super::commands::Ran;
use super::copies::{Copies, Form};
use super::{JobContext, interrupted, pre_commit};
use crate::error::{EngineError, EngineResult};
use crate::process::remote::Purpose;
use crate::process::sandbox::NetworkPolicy;
use crate::process::sandbox::{self, Confinement};
use crate::records;
use crate::workspace::{Contents, Finished, Install, Lease, Recipe};

const SETUP_ERROR_BYTES: usize = 600;

/// What set-up made, if the project has any, or the command that failed.
pub(super) type Installed = Result<Option<Arc<Install>>, Ran>;

impl Copies<'_> {
    /// `folder` is where the command runs if it has to. It must be made to hold something afterwards.
    pub fn install(
        &self,
        command: Option<&str>,
        view: Form,
        folder: &mut Lease,
        process: &str,
    ) -> Result<Installed, Failure> {
        let Some(command) = command else { return Ok(Ok(None)) };
        let context = self.context;
        let recipe = self.recipe(command, folder)?;
        let installs = &context.resources.pools.installs;
        let find = || installs.find(&self.installs(), &context.objects, &recipe, view.files);
        if !context.has_started(process)
            && let Some(install) = find()
        {
            return Ok(Ok(Some(install)));
        }
        let turn = installs.turn(&recipe)?;
        let _turn = context.cancel_token.lock(&turn).ok_or_else(interrupted)?;
        if !context.has_started(process)
            && let Some(install) = find()
        {
            return Ok(Ok(Some(install)));
        }

        // Under the last daemon it may have run in another folder, or have been kept already.
        let is_in_place = !context.has_started(process) || (folder.inherited && folder.is_in_setup());
        let contents = Contents { keep: &[], ..self.contents(view, None) };
        let mut borrowed = pre_commit::borrowed(context.project.root(), command);
        borrowed.retain(|_| folder.seat.is_none());
        let is_persons_own = self.is_persons_own(view)?;
        let exit = context.process(process, || {
            let downloads = installs.latest_of_branch(&self.installs(), &recipe);
            folder.begin_setup(&context.objects, &contents, downloads.as_deref())?;
            pre_commit::register(&borrowed, &folder.home())?;
            let caches = (is_persons_own && folder.seat.is_none())
                .then(|| folder.borrow_downloads(&context.objects, &contents))
                .transpose()?;
            let registry_tokens = self.permit.choices().registry_tokens.clone();
            let mut confinement =
                Confinement { registry_tokens, ..context.confinement(folder, NetworkPolicy::Door) };
            confinement.placement = folder.placement().map(|placement| placement.with(Purpose::Setup));
            confinement.overlays.extend(caches.into_iter().flatten());
            confinement.read.extend(borrowed.iter().map(|repository| repository.path.clone()));
            self.permit.command(command, command, confinement, context.limits()?.check_seconds)
        });
        let installed = exit.and_then(|exit| {
            let ran = context.ran(process.to_owned(), command, &exit)?;
            if !exit.succeeded() {
                return Ok(Err(ran));
            }
            if !is_in_place {
                return Ok(Ok(Some(find().ok_or_else(interrupted)?)));
            }
            let mut tokens = Vec::new();
            if !self.permit.choices().registry_tokens.is_empty() {
                sandbox::registries::remove_tokens(&folder.home()).map_err(EngineError::from)?;
                tokens = sandbox::registries::token_values();
            }
            let finished = Finished {
                tokens,
                used_on_runner: folder.seat.is_some().then(|| exit.used.clone()),
                pool: &self.installs(),
                recipe: recipe.clone(),
                of_branch: is_persons_own,
                result: ran.result,
                borrowed: borrowed.iter().map(|repository| repository.path.clone()).collect(),
            };
            Ok(Ok(Some(folder.keep_setup(&context.objects, &contents, finished)?)))
        });
        folder.end_setup()?;
        installed
    }

    fn recipe(&self, command: &str, folder: &Lease) -> EngineResult<Recipe> {
        let tags: Vec<_> = self.ancestry.tags.iter().map(|tag| &tag.name).collect();
        let places = [sandbox::inside(&folder.root()), sandbox::home_inside(&folder.home()).into()];
        let places = Some(places).filter(|_| folder.seat.is_none());
        Ok(Recipe {
            command: command.to_owned(),
            reach: records::digest(&(&self.reach, &self.permit.choices().registry_tokens))?,
            surroundings: records::digest(&(
                self.permit.environment(),
                folder
                    .placement()
                    .map_or_else(sandbox::fingerprint, |placement| format!("on {}", placement.runner.tools)),
                tags,
                places,
                self.may_layer(),
            ))?,
        })
    }

    /// Makes `folder` a clean checkout of `view`, set up. If set-up fails it is one without, and that is returned.
    pub fn provide(
        &self,
        command: Option<&str>,
        view: Form,
        folder: &mut Lease,
    ) -> Result<Option<Ran>, Failure> {
        let installed = self.install(command, view, folder, "setup")?;
        folder
            .hold(&self.context.objects, &self.contents(view, installed.as_ref().ok().cloned().flatten()))?;
        Ok(installed.err())
    }
}

impl JobContext<'_> {
    pub(super) fn setup_failure(&self, failed: &Ran) -> EngineResult<Failure> {
        let output = self.output(&failed.process, SETUP_ERROR_BYTES)?;
        let message = t!("The set-up command failed: {command}", command = failed.result.command)
            + "\n"
            + output.trim();
        let hint = match &failed.wanted_hosts[..] {
            [] => text!("Correct the set-up command in Settings, then try again."),
            wanted => text!(
                "Allow {hosts} if set-up needs that, then try again.",
                hosts = nodgate_core::hosts::list(wanted)
            ),
        };
        Ok(Failure::new(FailureCategory::Environment, FailureCode::SetupFailed, message).hint(hint))
    }
}
