//! The prompts on a consent sheet, written by the code that writes those that are sent.

use std::path::Path;

use nodgate_core::consent::ConsentRequest;
use nodgate_core::run::{Purpose, Turn};
use nodgate_protocol::methods::{ConsentPrompts, Handle};
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::git::tree;
use crate::prompts::{self, Sources, Surroundings};
use crate::runtime::Engine;

impl Engine {
    fn prompts(
        &self,
        item: &Item,
        mut asked: ConsentRequest,
        request: ConsentPrompts,
    ) -> EngineResult<Vec<SheetPrompt>> {
        let unticked = request.choices.as_ref().map_or(&[][..], |choices| &choices.answers.left_out);
        let (origin, turns, left_out) = self.run(item.of_run()?, |run| {
            (run.header.origin.clone(), run.preview(&request.task, crate::now()), run.left_out(unticked))
        })?;
        let project = self.project(&item.project)?;
        let objects = project.objects(&project.checkout()?)?;
        let shown = asked.tree.parse()?;
        let attachments = Vec::from_iter(asked.scope.attachments.clone());
        // Looking runs nothing, so it needs no yes to commands.
        asked.sheet.unconfined = false;
        let grant = crate::consent::accept(&project, asked, request.choices)?;
        let filter = grant.filter();
        let history = grant.choices.history;

        let prompt = |(mut turn, recipients): (Turn, _)| {
            turn.teammates.retain(|teammate| left_out.iter().all(|(task, _)| *task != teammate.task));
            let sources = Sources {
                project: &project,
                objects: &objects,
                origin: &origin,
                filter: &filter,
                base: turn
                    .revision
                    .as_ref()
                    .map_or(Ok(shown), |own| objects.patch(own).map(|patch| patch.0))?,
                view: project
                    .sharing()
                    .view(&objects, tree::only(&objects, shown, &turn.task.reads)?, &filter)?
                    .tree,
                folder: Path::new(t!("[Its private folder]")),
                attachments: &attachments,
                clashed: &[],
                setup_failure: None,
                history,
                self_loaded: None,
            };
            let mut surroundings = Surroundings::of(&turn, sources)?;
            if matches!(turn.purpose, Purpose::Judge { .. } | Purpose::Advise { .. }) {
                surroundings.patch.get_or_insert_with(|| t!("[The builder's change]").to_owned());
            }
            let text = prompts::render(&turn, &surroundings)?;
            Ok(SheetPrompt { purpose: turn.purpose.describe().to_string(), recipients, text })
        };
        turns?.into_iter().map(prompt).collect()
    }
}

impl Handle<ConsentPrompts> for Engine {
    fn handle(&self, request: ConsentPrompts) -> Result<Vec<SheetPrompt>> {
        let (item, asked) = self.consent_request(&request.item)?;
        Ok(self.prompts(&item, asked, request)?)
    }
}
