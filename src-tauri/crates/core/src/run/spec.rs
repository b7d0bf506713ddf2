//! What a task is asked to do.

use nodgate_protocol::*;

use super::{Built, Pipeline, Snapshot};
use crate::assignment::Pick;
use crate::paths::within;
use crate::plan::Assigned;
use crate::verification::Verifiers;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct TaskSpec {
    pub plan: Assigned,
    /// The files and folders that it may change. Empty means any.
    pub writes: Vec<String>,
    /// It yields a report, and its builder cannot write.
    pub report_only: bool,
    pub sprint: Option<Sprint>,
    pub priority: Option<PlanPriority>,
    /// The type of agent that the plan asks for.
    pub agent: Option<String>,
    /// The only builder for it, unless the person picks another.
    pub worker: Option<WorkerId>,
    /// Work to judge that is in the project already.
    pub given: Option<Snapshot>,
    /// The providers whose agents may have written that.
    pub authors: Vec<String>,
    /// Work to go on from that an earlier run built and did not offer.
    pub built: Option<Box<Built>>,
    /// A contract that was agreed earlier.
    pub blueprint: Option<Blueprint>,
    /// It is not one of the tasks that the run began with, and consent to the run covers it.
    pub picked: bool,
    /// In place of the run's.
    pub pipeline: Option<Box<Pipeline>>,
    /// Who may build it, first choice first. Empty means any builder.
    pub builders: Vec<Pick>,
    /// The kinds of work that its result says something about. Without them, it is work from a plan.
    pub dimensions: Option<Vec<Dimension>>,
    /// The files and folders that its agents get. Empty means all.
    pub reads: Vec<String>,
    /// Those that must be there before it starts.
    pub inputs: Vec<String>,
    /// It may run commands that leave files behind. Those are thrown away.
    pub scratch: bool,
    /// The task of which this is a copy for another builder.
    pub alternative_to: Option<TaskId>,
    pub merge: Option<Box<Merge>>,
}

/// Commits that a task brings into the branch.
#[derive(Debug, Clone, PartialEq)]
pub struct Merge {
    /// The last of them, which becomes the second parent of the task's commit.
    pub commit: CommitId,
    /// What they change. The `clashing` files are left to the builder, some with conflict markers.
    pub patch: Snapshot,
    pub clashing: Vec<String>,
}

impl TaskSpec {
    /// Whether its reviewer is to judge how it looks and works in a browser.
    pub fn is_looked_at(&self) -> bool {
        self.sprint
            .as_ref()
            .is_some_and(|sprint| matches!(sprint.profile, ReviewProfile::Browser | ReviewProfile::UiRubric))
    }

    /// Whether the two name a file or a folder in common.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.writes.iter().any(|a| other.writes.iter().any(|b| within(a, b) || within(b, a)))
    }

    pub fn verifiers(&self) -> Option<&Verifiers> {
        self.pipeline.as_ref()?.verifiers()
    }

    pub(crate) fn needs_spike(&self) -> bool {
        self.sprint.as_ref().is_some_and(|sprint| sprint.risks.contains(&SprintRisk::NeedsSpike))
    }

    /// The task for a wish. Its title is the start of the first line.
    pub fn for_requirement(number: u32, requirement: &str) -> Result<Self> {
        let requirement = requirement.trim();
        if requirement.is_empty() {
            let error = Error::new(ErrorCode::BadUsage, text!("The requirement is empty."));
            return Err(error.hint(text!("Say in a sentence what you want.")));
        }
        if requirement.chars().count() > LONGEST_REQUIREMENT {
            let error = Error::new(
                ErrorCode::BadUsage,
                text!("The requirement is longer than {LONGEST_REQUIREMENT} characters."),
            );
            return Err(error.hint(text!("Put the detail in a file, and name the file.")));
        }
        let line = requirement.lines().next().unwrap_or_default().replace(char::is_control, " ");
        let title = match line.char_indices().nth(LONGEST_TITLE) {
            Some((cut, _)) => {
                format!("{}…", line[..cut].rsplit_once(' ').map_or(&line[..cut], |words| words.0))
            }
            None => line,
        };
        let plan = Assigned {
            id: Self::numbered_id(number),
            title,
            brief: requirement.to_owned(),
            ..Assigned::default()
        };
        Ok(Self { plan, ..Self::default() })
    }

    pub fn numbered_id(number: u32) -> TaskId {
        format!("task-{number:03}").into()
    }
}

const LONGEST_REQUIREMENT: usize = 20_000;
const LONGEST_TITLE: usize = 72;
