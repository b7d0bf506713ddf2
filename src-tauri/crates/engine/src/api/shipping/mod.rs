//! Shipping: a branch of its own on the latest trunk, an ordinary run on that branch which tests, reviews and
//! fixes it, and then, only at the person's word, a push and a pull request.

pub(crate) mod push;

use git2::Oid;
use nodgate_core::modes::contract;
use nodgate_core::run::Policy;
use nodgate_core::run::TaskSpec;
use nodgate_core::words;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use super::contracts::StartParams;
use crate::error::EngineResult;
use crate::git::{Checkout, Marks, Trunk, series};
use crate::projects::ProjectContext;
use crate::runtime::Engine;
use crate::store::shipments::{self, Record};

const LONGEST_TITLE: usize = 100;

const BRIEF: &str = "They are about to be offered to the trunk, and the project's files already hold them. A builder \
    changes only what a check or a review objects to.";

/// What is to be shipped, on top of the latest trunk.
struct ShipContents {
    title: String,
    tip: Oid,
    /// The branch that it is on as it stands, if any.
    on: Option<String>,
    warnings: Vec<String>,
}

fn nothing(message: String, hint: &str) -> Error {
    Error::new(ErrorCode::NothingToDo, message).hint(hint)
}

fn current_branch(
    project: &ProjectContext,
    checkout: &Checkout,
    trunk: &Trunk,
) -> EngineResult<ShipContents> {
    let branch = checkout.branch_for_run()?;
    let own = checkout.tip(&branch)?;
    let commits = checkout.commits_since(trunk.tip, own)?;
    let tip = if checkout.holds(own, trunk.tip) { own } else { checkout.carry(&commits, trunk)? };
    let edits = project.git_state(checkout)?.edits;
    let unsaved = t!("Your unsaved edits are not part of it: {edits}.", edits = words::list(&edits));
    Ok(ShipContents {
        title: commits.first().map(|&first| checkout.subject(first)).transpose()?.unwrap_or_default(),
        on: (tip == own).then_some(branch),
        tip,
        warnings: (!edits.is_empty()).then_some(unsaved).into_iter().collect(),
    })
}

/// The commits that a run landed, in order.
fn commits_of(report: &Report, checkout: &Checkout) -> EngineResult<Vec<Oid>> {
    let mut landings: Vec<_> = report.landed.iter().filter_map(|task| task.commit.as_ref()).collect();
    landings.dedup();
    let commits = landings.into_iter().map(|last| series::ending_in(checkout, last.as_str().parse()?));
    Ok(commits.collect::<EngineResult<Vec<_>>>()?.concat())
}

/// Only what the run landed, whatever else its branch holds, and the marks of those tasks in its `plan`.
fn landed_by(
    report: &Report,
    plan: Option<&str>,
    checkout: &Checkout,
    trunk: &Trunk,
) -> EngineResult<ShipContents> {
    let RunSummary { id, branch, state, .. } = &report.summary;
    if !state.has_ended() {
        let error = Error::new(ErrorCode::RunActive, text!("Run {id} has not ended."));
        return Err(error.hint(text!("Decide its changes, or cancel it, and then ship it.")).into());
    }
    let mut tip = checkout.carry(&commits_of(report, checkout)?, trunk)?;
    if let Some(path) = plan.filter(|_| tip != trunk.tip) {
        let mark = |task: &Landed| ((task.task.clone(), PlanStatus::Done, None), task.title.clone());
        let marks = Marks { path, titled: report.landed.iter().map(mark).collect() };
        tip = checkout.commit_marks(tip, &marks, &checkout.convention(branch))?;
    }
    let title = match report.landed.as_slice() {
        [] => String::new(),
        [only] => only.title.clone(),
        [first, rest @ ..] => t!("{title}, and {count} more", title = first.title, count = rest.len()),
    };
    let on = (checkout.tip(branch).ok() == Some(tip)).then(|| branch.clone());
    Ok(ShipContents { title, tip, on, warnings: Vec::new() })
}

impl Engine {
    /// The run of the latest shipment, if that began with the same files on the same trunk and has not failed.
    fn shipping_already(
        &self,
        project: &ProjectId,
        checkout: &Checkout,
        trunk: &Trunk,
        tip: Oid,
    ) -> EngineResult<Option<RunId>> {
        let Some(Record { run: Some(run), base, start, branch, .. }) =
            self.db(|db| shipments::latest(db, project))?
        else {
            return Ok(None);
        };
        let files = |commit| checkout.find_commit(commit).map(|commit| commit.tree_id()).ok();
        let state = self.run(&run, |run| run.header.state)?;
        let stands = (!state.has_ended() || state == RunState::Succeeded) && checkout.tip(&branch).is_ok();
        let is_same = base.as_str() == trunk.tip.to_string() && files(start.as_str().parse()?) == files(tip);
        Ok((stands && is_same).then_some(run))
    }

    /// One task whose work is given. If a check or a review objects, the fix lands as one more commit.
    fn review_shipment(
        &self,
        project: &ProjectContext,
        record: &Record,
        params: StartParams,
    ) -> Result<(Policy, TaskSpec)> {
        let (mut task, _) =
            self.existing_work(project, Some(&format!("{}..{}", record.base, record.start)))?;
        task.plan.id = TaskSpec::numbered_id(params.number);
        task.plan.title = t!("Get ready to ship: {title}", title = record.title);
        task.plan.brief += &format!("\n\n{BRIEF}");
        Ok((contract::unplanned(params.policy), task))
    }
}

impl Handle<ShipStart> for Engine {
    fn handle(&self, request: ShipStart) -> Result<RunView> {
        let ShipStart { project, requirement, run, options, environment } = request;
        let requirement = requirement.filter(|text| !text.trim().is_empty());
        if options.no_commit || options.branch.is_some() || (requirement.is_some() && run.is_some()) {
            return Err(Error::new(
                ErrorCode::BadUsage,
                text!("One thing is shipped, as commits on a branch of its own."),
            )
            .hint(text!(
                "Give a wish, a run or neither, and choose neither a branch nor uncommitted changes."
            )));
        }
        let project_context = self.project(&project)?;
        let checkout = project_context.online_checkout()?;
        let workflow = project_context.config(&environment)?.workflow;
        let report = run.clone().map(|run| self.handle(RunReport { run })).transpose()?;
        if let Some(other) = report.as_ref().filter(|report| report.summary.project != project) {
            return Err(Error::missing(text!(
                "There is no run {run} in this project.",
                run = other.summary.id
            )));
        }
        let trunk = checkout.latest_trunk(workflow.trunk_branch.as_deref())?;
        let contents = match (&requirement, &report) {
            (Some(text), _) => {
                let title = text.trim().lines().next().unwrap_or_default().to_owned();
                ShipContents { title, tip: trunk.tip, on: None, warnings: Vec::new() }
            }
            (_, Some(report)) => {
                let origin = self.run(&report.summary.id, |run| run.header.origin.clone())?;
                landed_by(report, origin.plan(), &checkout, &trunk)?
            }
            _ => current_branch(&project_context, &checkout, &trunk)?,
        };
        if requirement.is_none() && contents.tip == trunk.tip {
            if project_context.git_state(&checkout)?.remote.is_none() {
                return Err(nothing(
                    t!(
                        "Your work is already on {name}, and this project is only on this computer.",
                        name = trunk.name
                    ),
                    t!(
                        "Nothing more needs doing. To share it, put the project on a site such as GitHub first."
                    ),
                ));
            }
            return Err(nothing(
                t!("There is no commit to ship that {name} lacks.", name = trunk.name),
                t!(
                    "Save your edits first, switch to the branch that holds the work, or say what you want built."
                ),
            ));
        }

        let title: String = contents.title.chars().take(LONGEST_TITLE).collect();
        let prefix = workflow.branch("", "");
        let kept = contents.on.filter(|branch| *branch != trunk.name && branch.starts_with(&prefix));
        let _revising = project_context.locks.revising.lock();
        if requirement.is_none()
            && kept.is_none()
            && let Some(run) = self.shipping_already(&project, &checkout, &trunk, contents.tip)?
        {
            return self.handle(RunRead { run });
        }
        let earlier = kept.as_ref().map(|branch| self.db(|db| shipments::of_branch(db, &project, branch)));
        let earlier = earlier.transpose()?.flatten();
        if let Some(run) = earlier.as_ref().and_then(|earlier| earlier.run.as_ref())
            && !self.run(run, |run| run.header.state.has_ended())?
        {
            return Err(Error::new(
                ErrorCode::RunActive,
                text!("Run {run} is shipping this branch already."),
            )
            .hint(text!("Go on with that run, or cancel it.")));
        }
        let branch = match &kept {
            Some(branch) => branch.clone(),
            None => checkout.new_branch(&workflow.branch(&title, "change"), contents.tip)?,
        };
        let mut record = Record {
            title,
            branch: branch.clone(),
            trunk: trunk.name,
            base: trunk.tip.to_string().into(),
            start: contents.tip.to_string().into(),
            run: None,
            source: run,
            warnings: contents.warnings,
            pushed: None,
        };
        self.db(|db| shipments::save(db, &project, &record))?;

        let options = RunOptions { branch: Some(branch.clone()), ..options };
        let started = match requirement {
            Some(requirement) => {
                self.handle(ContractRun { project: project.clone(), requirement, options, environment })
            }
            None => self.start_contract(project.clone(), options, environment, |params| {
                self.review_shipment(&project_context, &record, params)
            }),
        };
        match (&started, earlier) {
            (Ok(view), _) => {
                record.run = Some(view.summary.id.clone());
                self.db(|db| shipments::save(db, &project, &record))?;
            }
            (Err(_), Some(earlier)) => self.db(|db| shipments::save(db, &project, &earlier))?,
            (Err(_), None) => {
                self.db(|db| shipments::remove(db, &project, &branch))?;
                kept.is_none().then(|| checkout.drop_branch(&branch, contents.tip)).transpose()?;
            }
        }
        started
    }
}
