//! What a node, or the combined result, is held to, and the pipeline that holds it to that.

use nodgate_protocol::*;

use super::document::{Node, Requirement, RequirementKind, TaskGraph};
use crate::assignment::Pick;
use crate::paths;
use crate::run::gates::{EvidenceGate, Gate, HookGate, MonitorGate, PartsGate, ReviewGate, ScopeGate};
use crate::run::{Delivery, HookEvent, Mode, OnDoubt, Pipeline, Policy, RetryRule, TaskKind};
use crate::team::Pass;
use crate::verification::{Template, Verifiers};

const TEST_COMMAND: &str = "test_command:";
const MOST_LOOKS: u32 = 30;

#[derive(Debug, Clone, Default)]
pub struct NodeSpec {
    /// Who may build it, first choice first.
    pub builders: Vec<Pick>,
    pub dimensions: Vec<Dimension>,
    /// The files and folders that its worker gets. Empty means all.
    pub reads: Vec<String>,
    pub verifiers: Verifiers,
    /// What a reviewer is asked to judge.
    pub judged: Vec<String>,
}

/// `judges` says whether any of the graph's tasks has criteria for a reviewer.
pub fn policy(judges: bool) -> Policy {
    Policy::new(Mode::Graph, pipeline(TaskKind::Build, Vec::from_iter(judges.then(|| review(Vec::new())))))
}

fn pipeline(kind: TaskKind, gates: Vec<Gate>) -> Pipeline {
    Pipeline {
        kind,
        planning: None,
        gates,
        retry: RetryRule { attempts: 2, crashes: None, starts_over: true, consults: 0 },
        on_doubt: OnDoubt::Ask,
        delivery: Delivery::Combine,
    }
}

/// Its pass is optional: with no verdict to be had, the pipeline says what becomes of the doubt.
fn review(criteria: Vec<String>) -> Gate {
    let pass = Pass { required: false, ..Pass::primary(Role::Reviewer) };
    Gate::Review(ReviewGate { criteria, ..ReviewGate::new(vec![pass]) })
}

/// For a task that has no worker. The person's reply accounts for its `requirements`.
pub fn asking(question: String, requirements: Vec<String>) -> Pipeline {
    pipeline(
        TaskKind::Ask { question },
        vec![Gate::Verifiers(Verifiers { requirements, ..Verifiers::default() })],
    )
}

impl NodeSpec {
    pub(super) fn pipeline(&self, node: &Node) -> Pipeline {
        let monitors = node.execution_mode == ExecutionMode::Monitor;
        let mut gates = vec![Gate::Scope(ScopeGate { is_final: true })];
        gates.extend(monitors.then_some(Gate::Monitor(MonitorGate { most_looks: MOST_LOOKS })));
        gates.push(Gate::Hook(HookGate { event: HookEvent::TeammateIdle }));
        gates.extend(self.verifying_gates());
        gates.push(Gate::Hook(HookGate { event: HookEvent::TaskComplete }));
        let on_doubt = if node.escalates() { OnDoubt::Ask } else { OnDoubt::Fail };
        Pipeline { on_doubt, ..pipeline(TaskKind::Build, gates) }
    }

    /// The combined result has no builder to try again, and goes to the person whatever is in doubt.
    pub(super) fn root_pipeline(&self) -> Pipeline {
        let last = [
            Gate::Parts(PartsGate),
            Gate::Evidence(EvidenceGate::PAGES),
            Gate::Evidence(EvidenceGate::TESTS),
        ];
        let mut root = pipeline(TaskKind::Integrate, self.verifying_gates().chain(last).collect());
        root.retry.attempts = 1;
        Pipeline { on_doubt: OnDoubt::Propose, delivery: Delivery::Propose, ..root }
    }

    fn verifying_gates(&self) -> impl Iterator<Item = Gate> {
        let review = (!self.judged.is_empty()).then(|| review(self.judged.clone()));
        [Gate::Verifiers(self.verifiers.clone())].into_iter().chain(review)
    }

    /// `parents` are the nodes that it depends on, whose changes it may read.
    pub(super) fn of_node(node: &Node, parents: &[&Node]) -> Self {
        let plan = &node.verifier_plan;
        let named = [&node.allowed_paths, &node.context_packs, &node.artifact_inputs, &node.write_paths];
        let inherited = parents.iter().map(|parent| &parent.write_paths);
        let narrow = named.iter().any(|paths| !paths.is_empty());
        let mut spec = Self {
            dimensions: node.soft_capability_weights.keys().copied().collect(),
            reads: paths::outermost(named.into_iter().chain(inherited).flatten().filter(|_| narrow)),
            verifiers: Verifiers {
                test_command: None,
                templates: plan
                    .template_checks
                    .iter()
                    .filter_map(|text| Template::parse(text).ok())
                    .collect(),
                requirements: node.requirement_refs.clone(),
            },
            judged: plan.semantic_criteria.iter().filter(|text| !text.trim().is_empty()).cloned().collect(),

            ..Self::default()
        };
        for entry in
            plan.evidence_requirements.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty())
        {
            let is_path = !entry.contains(|c: char| c.is_whitespace() || matches!(c, ':' | '*'))
                && entry.contains(['/', '.']);
            match (entry.strip_prefix(TEST_COMMAND), paths::relative(entry)) {
                (Some(command), _) => {
                    spec.verifiers.test_command = spec
                        .verifiers
                        .test_command
                        .or(Some(command.trim().to_owned()).filter(|own| !own.is_empty()));
                    spec.verifiers.require(Template::TestsPass);
                }
                (None, Ok(path)) if is_path => spec.verifiers.require(Template::FileExists(path)),
                _ => spec.judged.push(text!("The evidence meets this: {entry}").to_string()),
            }
        }
        if node.patches() {
            spec.verifiers.require(Template::PatchNonEmpty);
            spec.verifiers.require(Template::ChangedPathsWithinAllowlist);
        }
        spec
    }

    /// The root's reviewer reads what any node could.
    pub(super) fn of_root(graph: &TaskGraph, nodes: &[&Self], checked: bool) -> Self {
        let narrow = nodes.iter().all(|node| !node.reads.is_empty());
        let mut spec = Self {
            reads: paths::outermost(nodes.iter().flat_map(|node| &node.reads).filter(|_| narrow)),

            ..Self::default()
        };
        let needed = |one: &&Requirement| one.binds();
        spec.verifiers.requirements =
            graph.requirements.iter().filter(needed).map(|one| one.id.clone()).collect();
        for criterion in &graph.acceptance_criteria {
            match Template::parse(&criterion.check) {
                Ok(template) => spec.verifiers.require(template),
                Err(_) if matches!(criterion.check.as_str(), "" | "semantic_review") => {
                    spec.judged.push(format!("{}: {}", criterion.id, criterion.description));
                }
                Err(_) => spec
                    .judged
                    .push(format!("{}: {} ({})", criterion.id, criterion.description, criterion.check)),
            }
        }
        if !spec.judged.is_empty() {
            let limits = graph.requirements.iter().filter(|one| one.kind == RequirementKind::Constraint);
            let limits = limits.map(|one| &one.text).chain(&graph.constraints);
            spec.judged.extend(limits.map(|limit| text!("This constraint was kept: {limit}").to_string()));
        }
        if !spec.verifiers.requirements.is_empty() {
            spec.verifiers.require(Template::RequirementCoverage);
        }
        if checked && graph.nodes.iter().any(Node::patches) {
            spec.verifiers.require(Template::TestsPass);
        } else if !checked {
            spec.verifiers.test_command =
                nodes.iter().rev().find_map(|node| node.verifiers.test_command.clone());
        }
        spec
    }

    /// Nothing but its worker's own word says that the work is right.
    pub(super) fn rests_on_claims(&self) -> bool {
        self.verifiers.templates.contains(&Template::RequirementCoverage)
            && self.judged.is_empty()
            && !self.verifiers.has_proof()
    }
}
