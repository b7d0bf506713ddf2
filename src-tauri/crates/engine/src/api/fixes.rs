//! From a failure after landing to a task that mends it, and a run for that task.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use nodgate_core::modes::team;
use nodgate_core::plan::{self, Assigned};
use nodgate_core::run::{Input, TaskSpec};
use nodgate_protocol::*;

use crate::plans;
use crate::runtime::Engine;
use crate::runtime::starting::Given;

/// `text` with the task at its end, and the task's key. It keeps the id that the plan gives it where the
/// plan's layout cannot spell the fix's own, or where that is among the `used` ones.
fn add(
    text: &str,
    fix: &Fix,
    done_when: &str,
    attachment: &str,
    used: &HashSet<String>,
) -> Result<(String, String)> {
    let phase = plan::read(text)?.tasks.last().and_then(|task| task.phase_line);
    let added = plan::edit(text, &PlanEdit::AddTask { phase, title: fix.title.to_string() })?;
    let line = added.line.unwrap_or_default();
    let mut text = plan::with_unused_ids(text, &added.text, used)?;
    for edit in [
        PlanEdit::SetDoneWhen { line, done_when: done_when.into() },
        PlanEdit::Attach { line, path: attachment.into() },
    ] {
        text = plan::edit(&text, &edit).map_or(text, |edited| edited.text);
    }
    let key = |text: &str| Some(plan::read(text).ok()?.tasks.into_iter().find(|task| task.line == line)?.key);
    let given =
        key(&text).ok_or_else(|| Error::missing(text!("There is no place for the task in the plan.")))?;
    let rename =
        |(row, number): (&str, u32)| row.replacen(&given, fix.task.as_str(), usize::from(number == line));
    let renamed: String = text.split_inclusive('\n').zip(1..).map(rename).collect();
    Ok(match key(&renamed) {
        Some(key) if key == fix.task.as_str() && !used.contains(&key) => (renamed, key),
        _ => (text, given),
    })
}

impl Engine {
    /// The new run asks for consent like any other.
    pub(super) fn accept_fix(&self, item: &Item, run: &RunId, fix: &Fix) -> Result<()> {
        let approve =
            Input::Approve { item: item.id.clone(), with_parents: false, commit: Default::default() };
        let project = self.project(&item.project)?;
        let _one_at_a_time = project.locks.revising.lock();
        if !self.item(&item.id)?.0.open {
            // The run says why it is too late.
            return Ok(self.apply(run, approve)?);
        }
        let origin = self.run(run, |run| run.header.origin.clone())?;
        let attachment =
            plans::attachment(project.root(), "failure.txt", &BASE64_STANDARD.encode(&fix.output))?;
        let done_when = t!("This succeeds again: {command}", command = fix.command.replace('\n', " "));
        let mut options = RunOptions { branch: Some(origin.branch.clone()), ..origin.options.clone() };
        if options.external_policy == ExternalPolicy::Allow {
            options.external_policy = ExternalPolicy::Ask;
        }

        let given = match origin.plan() {
            Some(path) => {
                let key = std::cell::RefCell::new(String::new());
                let used = self.used_task_ids(&item.project, path)?;
                plans::update(&project.root().join(path), |text| {
                    let (text, added) = add(text, fix, &done_when, &attachment, &used)?;
                    key.replace(added);
                    Ok(text)
                })?;
                (options.plan, options.tasks) = (Some(path.to_owned()), Some(key.take()));
                None
            }
            None => {
                let id = fix.task.clone();
                let title = fix.title.clone();
                let plan = Assigned {
                    id,
                    title: title.to_string(),
                    done_when,
                    attachments: vec![attachment],
                    ..Assigned::default()
                };
                Some(Given {
                    title: fix.title.to_string(),
                    tasks: vec![TaskSpec { plan, ..TaskSpec::default() }],
                    ..Given::default()
                })
            }
        };
        self.apply(run, approve)?;
        self.start(origin.project, options, team::policy(), given).map(drop)
    }
}
