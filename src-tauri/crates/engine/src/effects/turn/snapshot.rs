//! Turning a builder's edits into a revision.

use nodgate_core::run::Snapshot;
use nodgate_protocol::text;

use super::active::ActiveTurn;
use crate::agents;
use crate::error::EngineResult;
use crate::git::clashes;
use crate::sharing::EditLimits;
use crate::workspace::{Lease, Survey};

/// What a builder left in its workspace.
pub(super) struct Work {
    pub snapshot: Snapshot,
    /// Whether any of its edits was taken in.
    pub has_changed: bool,
    /// The paths that its refused edits would have needed.
    pub lacked: Vec<String>,
}

impl ActiveTurn<'_> {
    pub(super) fn snapshot(
        &self,
        folder: &mut Lease,
        survey: Option<EngineResult<Survey>>,
    ) -> EngineResult<Work> {
        let Self { context, turn, start, agent, stored, .. } = *self;
        let patch = survey.map(|survey| folder.patch(&context.objects, survey?, stored)).transpose()?;
        let patch = patch.unwrap_or_default();
        let protected = [&context.protected(), &start.attachments[..], &self.set_aside].concat();
        let credentials = agents::credentials(agent.worker);
        let mut filter = self.filter.clone();
        filter.ignore_also(context.project.ignored().unwrap_or_default());
        let limits = EditLimits {
            writes: &turn.task.writes,
            protected: &protected,
            filter: &filter,
            credentials: &credentials,
        };
        let (tree, mut refused) =
            self.view.admit(&context.objects, stored, &folder.root(), &patch.edits, &limits)?;
        for path in turn.task.merge.iter().flat_map(|merge| &merge.clashing) {
            if clashes::has_markers(&context.objects, tree, path)? {
                refused.sentences.push(text!("{path} still has conflict markers."));
            }
        }
        let snapshot = context.freeze(self.base, clashes::settle(&context.objects, tree, &start.clashed)?)?;
        Ok(Work {
            snapshot: Snapshot { refused: refused.sentences, ignored: patch.ignored, ..snapshot },
            has_changed: tree != stored,
            lacked: refused.lacked,
        })
    }
}
