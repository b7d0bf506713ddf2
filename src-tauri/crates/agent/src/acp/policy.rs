//! The answer to an agent that asks for permission. The sandbox holds it to the same limits if it does not ask.

use std::path::{Component, Path, PathBuf};

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionResponse,
    SelectedPermissionOutcome, ToolKind,
};

use super::updates::Call;
use crate::Line;

pub(super) struct Policy<'a> {
    pub may_write: bool,
    pub workspace: &'a Path,
    pub folders: &'a [PathBuf],
}

impl Policy<'_> {
    pub fn answer(&self, call: &Call, options: &[PermissionOption]) -> RequestPermissionResponse {
        let wanted = if self.allows(call) {
            PermissionOptionKind::AllowOnce
        } else {
            Line::ToolFailed(format!("Not allowed: {}", call.describe())).print();
            PermissionOptionKind::RejectOnce
        };
        RequestPermissionResponse::new(match options.iter().find(|option| option.kind == wanted) {
            Some(option) => {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
            }
            None => RequestPermissionOutcome::Cancelled,
        })
    }

    fn allows(&self, call: &Call) -> bool {
        let in_role = match call.kind {
            ToolKind::Read | ToolKind::Search | ToolKind::Think => true,
            ToolKind::Edit | ToolKind::Delete | ToolKind::Move | ToolKind::Execute => self.may_write,
            _ => false,
        };
        in_role && call.paths.iter().all(|path| self.holds(&self.workspace.join(path)))
    }

    fn holds(&self, path: &Path) -> bool {
        !path.components().any(|part| part == Component::ParentDir)
            && (path.starts_with(self.workspace)
                || self.folders.iter().any(|folder| path.starts_with(folder)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_builder_changes_things_and_nobody_leaves_the_workspace() {
        let folders = ["/shared".into()];
        for (kind, path, builder, reviewer) in [
            (ToolKind::Read, "/work/a.txt", true, true),
            (ToolKind::Search, "/shared/a.txt", true, true),
            (ToolKind::Edit, "a.txt", true, false),
            (ToolKind::Execute, "/work", true, false),
            (ToolKind::Read, "/workshop/a.txt", false, false),
            (ToolKind::Edit, "/work/../a.txt", false, false),
            (ToolKind::Fetch, "/work", false, false),
            (ToolKind::SwitchMode, "/work", false, false),
            (ToolKind::Other, "/work", false, false),
        ] {
            let call = Call { kind, paths: vec![path.into()], ..Call::default() };
            let allowed = |may_write| {
                Policy { may_write, workspace: Path::new("/work"), folders: &folders }.allows(&call)
            };
            assert_eq!([true, false].map(allowed), [builder, reviewer], "{kind:?} {path}");
        }
    }
}
