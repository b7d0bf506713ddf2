//! `plan/*`. Every change names the text that it was made on, and is merged with what is saved now, so
//! no caller can overwrite an edit that it has not seen.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use nodgate_core::plan;
use nodgate_protocol::methods::{
    Handle, PlanAttach, PlanChange, PlanCheck, PlanCreate, PlanList, PlanRead, PlanRebase, PlanSave, PlanWait,
};
use nodgate_protocol::{
    PlanEdit, PlanFile, PlanListing, PlanMerge, PlanProblem, PlanSaving, ProjectId, Result,
};

use super::task_ids::{self, UsedIds};
use crate::plans::locate::{DEFAULT_PLAN, list};
use crate::plans::{create, load, locate, past, update, watch};
use crate::records;
use crate::runtime::Engine;

const LONGEST_WAIT: Duration = Duration::from_secs(30);

fn version(path: &str, text: &str) -> Result<String> {
    Ok(records::digest(&(path, text))?)
}

fn describe(repo: &Path, path: String, text: String) -> Result<PlanFile> {
    let plan = past::read(&repo.join(&path), &text, None)?;
    Ok(PlanFile { version: version(&path, &text)?, graph: plan::graph(&plan), plan, path, text })
}

fn read(repo: &Path, plan: Option<&str>) -> Result<PlanFile> {
    let path = locate(repo, plan)?;
    let text = load(&repo.join(&path))?;
    describe(repo, path, text)
}

/// Where the task on a line of `text` is in a later text.
fn follow(text: &str, line: u32, later: &str) -> Option<u32> {
    let key = plan::read(text).ok()?.tasks.into_iter().find(|task| task.line == line)?.key;
    plan::read(later).ok()?.tasks.iter().find(|task| task.key == key).map(|task| task.line)
}

impl Engine {
    fn folder(&self, project: &ProjectId) -> Result<PathBuf> {
        Ok(self.project(project)?.root().to_owned())
    }

    /// `line` is that of a task or a phase in `text`.
    fn save_plan(
        &self,
        project: &ProjectId,
        plan: &str,
        base: &str,
        text: &str,
        line: Option<u32>,
    ) -> Result<PlanSaving> {
        let project = self.project(project)?;
        let repo = project.root();
        let path = locate(repo, Some(plan))?;
        let adds_tasks = !task_ids::tasks_only_in(text, base).is_empty();
        let used = if adds_tasks { self.used_ids(&project, &path)? } else { UsedIds::default() };
        let outcome = RefCell::new(None);
        update(&repo.join(&path), |saved| match plan::merge(base, text, saved) {
            PlanMerge::Clash(clash) => {
                outcome.replace(Some(PlanSaving::Clash(clash)));
                Ok(saved.to_owned())
            }
            PlanMerge::Merged { text: merged } => {
                let line =
                    if merged == text { line } else { line.and_then(|line| follow(text, line, &merged)) };
                let merged = used.keep_apart(saved, merged)?;
                // A text past the limits could never be opened again, so it is refused before it is written.
                let file = Box::new(describe(repo, path.clone(), merged.clone())?);
                task_ids::note_deleted(&project, &path, task_ids::tasks_only_in(saved, &merged))?;
                outcome.replace(Some(PlanSaving::Saved { before: saved.to_owned(), file, line }));
                Ok(merged)
            }
        })?;
        Ok(outcome.into_inner().expect("an update that succeeds has run its edit"))
    }
}

impl Handle<PlanRead> for Engine {
    fn handle(&self, request: PlanRead) -> Result<PlanFile> {
        read(&self.folder(&request.project)?, request.plan.as_deref())
    }
}

impl Handle<PlanList> for Engine {
    fn handle(&self, request: PlanList) -> Result<Vec<PlanListing>> {
        list(&self.folder(&request.project)?)
    }
}

impl Handle<PlanCreate> for Engine {
    fn handle(&self, request: PlanCreate) -> Result<PlanFile> {
        let repo = self.folder(&request.project)?;
        read(&repo, Some(&create::plan(&repo, request.name.as_deref())?))
    }
}

impl Handle<PlanWait> for Engine {
    fn handle(&self, request: PlanWait) -> Result<bool> {
        let repo = self.folder(&request.project)?;
        let path = locate(&repo, request.plan.as_deref()).ok();
        let (changed, changes) = mpsc::channel();
        let awaited = path.as_deref().unwrap_or(DEFAULT_PLAN);
        // The watch comes before the look, so that no change falls between them.
        let _watch = watch(&repo.join(awaited), move || _ = changed.send(()))?;
        let now = || {
            let path = locate(&repo, request.plan.as_deref()).ok()?;
            let text = load(&repo.join(&path)).ok()?;
            (request.version.is_some() || plan::read(&text).is_ok()).then(|| version(&path, &text).ok())?
        };
        Ok(now() != request.version || changes.recv_timeout(LONGEST_WAIT).is_ok())
    }
}

impl Handle<PlanChange> for Engine {
    fn handle(&self, PlanChange { project, plan, base, edit }: PlanChange) -> Result<PlanSaving> {
        let mut edited = plan::edit(&base, &edit)?;
        // A task with no id gets one when another comes to depend on it.
        if matches!(edit, PlanEdit::AddTask { .. } | PlanEdit::SetDepends { .. }) {
            edited.text = plan::with_unused_ids(&base, &edited.text, &self.used_task_ids(&project, &plan)?)?;
        }
        self.save_plan(&project, &plan, &base, &edited.text, edited.line)
    }
}

impl Handle<PlanSave> for Engine {
    fn handle(&self, PlanSave { project, plan, base, text }: PlanSave) -> Result<PlanSaving> {
        self.save_plan(&project, &plan, &base, &text, None)
    }
}

impl Handle<PlanAttach> for Engine {
    fn handle(
        &self,
        PlanAttach { project, plan, base, line, name, base64 }: PlanAttach,
    ) -> Result<PlanSaving> {
        let path = create::attachment(&self.folder(&project)?, &name, &base64)?;
        self.handle(PlanChange { project, plan, base, edit: PlanEdit::Attach { line, path } })
    }
}

impl Handle<PlanRebase> for Engine {
    fn handle(&self, PlanRebase { base, text, saved }: PlanRebase) -> Result<PlanMerge> {
        Ok(plan::merge(&base, &text, &saved))
    }
}

impl Handle<PlanCheck> for Engine {
    fn handle(&self, request: PlanCheck) -> Result<Vec<PlanProblem>> {
        let repo = self.folder(&request.project)?;
        // The file may have been deleted while its text is still being typed.
        let file = locate(&repo, Some(&request.plan)).ok().map(|path| repo.join(path));
        let plan = match file {
            Some(file) => past::read(&file, &request.text, None),
            None => plan::read(&request.text),
        };
        Ok(plan?.problems)
    }
}
