//! The project's settings, as a run holds them.

use std::collections::{BTreeMap, BTreeSet};

use nodgate_protocol::*;

use super::HookEvent;
use crate::commit_message::Convention;
use crate::evidence::Means;
use crate::team::Team;

/// What the settings files said when they were last read.
#[derive(Debug, Clone, PartialEq)]
pub struct Setup {
    pub team: Team,
    /// The minutes that each builder usually takes, where its history shows that.
    pub paces: BTreeMap<WorkerId, u32>,
    /// Every change must pass all of them, in this order.
    pub checks: Vec<String>,
    /// Those of them that ask something of a change, such as a hook before shipping.
    pub demands: Vec<String>,
    /// The project's files that the checks run, or read as their settings.
    pub check_files: BTreeSet<String>,
    pub check_network: bool,
    pub means: Means,
    pub install: Option<String>,
    pub hooks: BTreeMap<HookEvent, String>,
    pub hooks_network: bool,
    pub environment: Environment,
    /// The ignored paths that may survive from one job to the next.
    pub keep: Vec<String>,
    /// The person has commit hooks that this run's commits go through.
    pub commit_hooks: bool,
    pub convention: Convention,
    /// The project has no check, and an agent should propose one.
    pub wants_suggestion: bool,
    /// Stands for the text of the project's settings files.
    pub settings: String,
    /// What the plan says to all its tasks.
    pub plan_context: String,
}

impl Setup {
    /// Whether a tree gets the same verdict under both.
    pub(super) fn checks_alike(&self, other: &Self) -> bool {
        self.checks == other.checks
            && self.check_network == other.check_network
            && self.install == other.install
            && self.environment == other.environment
    }

    /// The checks as one line, if there are any.
    pub(super) fn check(&self) -> Option<String> {
        (!self.checks.is_empty()).then(|| self.checks.join(" && "))
    }
}
