//! What a run was started with. It never changes.

use nodgate_protocol::*;

use crate::assignment::Variant;

#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    pub project: ProjectId,
    pub source: Source,
    pub branch: String,
    /// The builder that the flag or the settings name.
    pub backend: Option<String>,
    pub warnings: Vec<String>,
    pub graph: GraphOrigin,
    /// The person's own work, where the run judges it and its fixes arrive uncommitted.
    pub edits: Option<CommitId>,
    pub options: RunOptions,
    pub start_point: Option<StartPoint>,
    /// Where approved changes go as pull requests: the remote whose namesake of `branch` they start from and are for.
    pub upstream: Option<String>,
}

/// Where the project stood when a run began.
#[derive(Debug, Clone, PartialEq)]
pub struct StartPoint {
    /// The branch that was checked out, whose plan the person agreed to.
    pub checked_out: Option<String>,
    /// That of the run's own branch.
    pub tip: CommitId,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// A file, relative to the repository, that the run follows and marks.
    Plan(String),
    /// The tasks were given once, at the start.
    Given { title: String },
}

impl Origin {
    /// With the default options.
    pub fn new(project: ProjectId, source: Source, branch: String) -> Self {
        Self {
            project,
            source,
            branch,
            backend: None,
            warnings: Vec::new(),
            graph: GraphOrigin::default(),
            edits: None,
            options: RunOptions::default(),
            start_point: None,
            upstream: None,
        }
    }

    pub fn plan(&self) -> Option<&str> {
        match &self.source {
            Source::Plan(path) => Some(path),
            Source::Given { .. } => None,
        }
    }
}

/// What the run of a task graph has besides its tasks.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct GraphOrigin {
    /// Workers as this run wants them, in place of their configured namesakes.
    pub variants: Vec<Variant>,
    /// Of the larger task that it serves.
    pub label: Option<String>,
    /// For one delegated task, how much reading it takes off its caller.
    pub delegated_tokens: Option<u64>,
}
