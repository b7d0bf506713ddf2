//! What a turn's agent is told.

use std::path::Path;

use nodgate_protocol::Failure;

use super::active::ActiveTurn;
use crate::prompts::{self, Sources, Surroundings};

impl ActiveTurn<'_> {
    pub(super) fn prompt(
        &self,
        folder: &Path,
        setup_failure: Option<String>,
        self_loaded: Option<&str>,
    ) -> Result<String, Failure> {
        let Self { context, turn, start, copies, .. } = *self;
        let sources = Sources {
            project: &context.project,
            objects: &context.objects,
            origin: &context.origin,
            filter: &self.filter,
            base: self.base,
            view: self.view.tree,
            folder,
            attachments: &start.attachments,
            clashed: &start.clashed,
            setup_failure,
            history: copies.permit.choices().history,
            self_loaded,
        };
        let sights = self.lay_out_sights(folder)?;
        Ok(prompts::render(turn, &Surroundings { sights, ..Surroundings::of(turn, sources)? })?)
    }
}
