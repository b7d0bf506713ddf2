//! What a node, or the combined result, is held to.

use nodgate_protocol::{Dimension, t};
use serde::{Deserialize, Serialize};

use super::document::{Node, Requirement, RequirementKind, TaskGraph};
use super::paths;
use super::template::Template;
use crate::assignment::Pick;

const TEST_COMMAND: &str = "test_command:";

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Terms {
    /// It has no worker: the person is asked this, and their reply is its report.
    pub asks: Option<String>,
    /// Who may build it, first choice first.
    pub builders: Vec<Pick>,
    pub dimensions: Vec<Dimension>,
    /// The files and folders that its worker gets. Empty means all.
    pub reads: Vec<String>,
    /// Those that must be there before it starts.
    pub inputs: Vec<String>,
    /// It may run commands that leave files behind. Those are thrown away.
    pub scratch: bool,
    /// Its worker looks again and again, until what it watches is over.
    #[serde(default)]
    pub monitors: bool,
    pub templates: Vec<Template>,
    /// What `tests_pass` runs in place of the project's check.
    pub test_command: Option<String>,
    /// The ids of the requirements that it must account for.
    pub requirements: Vec<String>,
    /// What a reviewer is asked to judge.
    pub judged: Vec<String>,
    /// What cannot be verified goes to the person, rather than failing it.
    pub escalates: bool,
}

impl Terms {
    pub const MOST_LOOKS: u32 = 30;

    /// The milliseconds before a turn starts. A monitor's double from two seconds to five minutes.
    pub fn pause_before(&self, round: u32) -> i64 {
        if self.monitors && round > 1 { (1000_i64 << (round - 1).min(9)).min(300_000) } else { 0 }
    }

    /// `parents` are the nodes that it depends on, whose changes it may read.
    pub(super) fn of_node(node: &Node, parents: &[&Node]) -> Self {
        let plan = &node.verifier_plan;
        let named = [&node.allowed_paths, &node.context_packs, &node.artifact_inputs, &node.write_paths];
        let inherited = parents.iter().map(|parent| &parent.write_paths);
        let narrow = named.iter().any(|paths| !paths.is_empty());
        let mut terms = Self {
            dimensions: node.soft_capability_weights.keys().copied().collect(),
            reads: paths::outermost(named.into_iter().chain(inherited).flatten().filter(|_| narrow)),
            inputs: node.artifact_inputs.clone(),
            scratch: node.execution_mode == nodgate_protocol::ExecutionMode::Execute && !node.patches(),
            monitors: node.execution_mode == nodgate_protocol::ExecutionMode::Monitor,
            templates: plan.template_checks.iter().filter_map(|text| Template::parse(text).ok()).collect(),
            requirements: node.requirement_refs.clone(),
            judged: plan.semantic_criteria.iter().filter(|text| !text.trim().is_empty()).cloned().collect(),
            escalates: node.escalates(),
            ..Self::default()
        };
        for entry in
            plan.evidence_requirements.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty())
        {
            let is_path = !entry.contains(|c: char| c.is_whitespace() || matches!(c, ':' | '*'))
                && entry.contains(['/', '.']);
            match (entry.strip_prefix(TEST_COMMAND), paths::relative(entry)) {
                (Some(command), _) => {
                    terms.test_command =
                        terms.test_command.or(Some(command.trim().to_owned()).filter(|own| !own.is_empty()));
                    terms.require(Template::TestsPass);
                }
                (None, Ok(path)) if is_path => terms.require(Template::FileExists(path)),
                _ => terms.judged.push(t!("The evidence meets this: {entry}")),
            }
        }
        if node.patches() {
            terms.require(Template::PatchNonEmpty);
            terms.require(Template::ChangedPathsWithinAllowlist);
        }
        terms
    }

    /// The root's reviewer reads what any node could.
    pub(super) fn of_root(graph: &TaskGraph, nodes: &[&Self], checked: bool) -> Self {
        let narrow = nodes.iter().all(|node| !node.reads.is_empty());
        let mut terms = Self {
            reads: paths::outermost(nodes.iter().flat_map(|node| &node.reads).filter(|_| narrow)),
            escalates: true,
            ..Self::default()
        };
        let needed = |one: &&Requirement| one.binds();
        terms.requirements = graph.requirements.iter().filter(needed).map(|one| one.id.clone()).collect();
        for criterion in &graph.acceptance_criteria {
            match Template::parse(&criterion.check) {
                Ok(template) => terms.require(template),
                Err(_) if matches!(criterion.check.as_str(), "" | "semantic_review") => {
                    terms.judged.push(format!("{}: {}", criterion.id, criterion.description));
                }
                Err(_) => terms
                    .judged
                    .push(format!("{}: {} ({})", criterion.id, criterion.description, criterion.check)),
            }
        }
        if !terms.judged.is_empty() {
            let limits = graph.requirements.iter().filter(|one| one.kind == RequirementKind::Constraint);
            let limits = limits.map(|one| &one.text).chain(&graph.constraints);
            terms.judged.extend(limits.map(|limit| t!("This constraint was kept: {limit}")));
        }
        if !terms.requirements.is_empty() {
            terms.require(Template::RequirementCoverage);
        }
        if checked && graph.nodes.iter().any(Node::patches) {
            terms.require(Template::TestsPass);
        } else if !checked {
            terms.test_command = nodes.iter().rev().find_map(|node| node.test_command.clone());
        }
        terms
    }

    /// Nothing but its worker's own word says that the work is right.
    pub(super) fn rests_on_claims(&self) -> bool {
        self.templates.contains(&Template::RequirementCoverage) && !self.has_proof()
    }

    /// A check or a reviewer looks at the work itself.
    pub fn has_proof(&self) -> bool {
        let proves =
            |template: &Template| !template.is_about_a_patch() && *template != Template::RequirementCoverage;
        !self.judged.is_empty() || self.templates.iter().any(proves)
    }

    fn require(&mut self, template: Template) {
        if !self.templates.contains(&template) {
            self.templates.push(template);
        }
    }

    /// The commands behind a template. `checks` are the project's.
    pub fn commands_of<'a>(&'a self, template: &'a Template, checks: &'a [String]) -> Vec<&'a String> {
        match (template, &self.test_command) {
            (Template::CommandExitZero(command), _) | (Template::TestsPass, Some(command)) => vec![command],
            (Template::TestsPass, None) => checks.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn commands(&self, checks: &[String]) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let commands = self.templates.iter().flat_map(|template| self.commands_of(template, checks));
        commands.filter(|command| seen.insert(*command)).cloned().collect()
    }
}
