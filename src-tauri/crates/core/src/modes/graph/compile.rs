//! Gives each node of a valid graph its spec and its workers, and shows the whole for the person.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use nodgate_protocol::*;
use serde_json::json;

use super::document::{Node, TaskGraph};
use super::{NodeSpec, Valid};
use crate::assignment::{self, Applicant, Pick, Vacancy};
use crate::paths::EVERYTHING;
use crate::verification::Template;

/// What a graph is compiled against.
pub struct Surroundings<'a> {
    pub applicants: &'a [Applicant],
    pub pins: &'a BTreeMap<TaskId, WorkerId>,
    /// The project's own.
    pub checks: &'a [String],
}

pub struct Compiled {
    pub view: CompiledGraph,
    /// Nodes that no worker can have.
    pub problems: Vec<GraphProblem>,
    pub(super) graph: TaskGraph,
    /// Each node's position and spec, after those that it depends on.
    pub(super) nodes: Vec<(usize, NodeSpec)>,
    pub(super) root: NodeSpec,
}

pub fn compile(Valid { graph, order }: Valid, here: &Surroundings) -> Compiled {
    let by_id: HashMap<_, _> = graph.nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
    let (mut nodes, mut assignments, mut problems) = (Vec::new(), BTreeMap::new(), Vec::new());
    for id in here.pins.keys().filter(|id| by_id.get(id.as_str()).is_none_or(|node| node.is_for_the_person()))
    {
        let message = t!("has no node \"{id}\" that a worker could be pinned to");
        problems.push(GraphProblem { path: "$.nodes".into(), message });
    }
    for at in order {
        let node = &graph.nodes[at];
        let parents: Vec<_> = node.dependencies.iter().map(|id| by_id[id.as_str()]).collect();
        let mut spec = NodeSpec::of_node(node, &parents);
        if !node.is_for_the_person() {
            let assignment = assign(node, &mut spec, here);
            if assignment.worker_id.is_none() {
                problems
                    .push(GraphProblem { path: format!("$.nodes[{at}]"), message: assignment.why.clone() });
            }
            assignments.insert(node.node_id.as_str().into(), assignment);
        }
        nodes.push((at, spec));
    }
    let worked = nodes.iter().filter(|(at, _)| !graph.nodes[*at].is_for_the_person()).map(|node| &node.1);
    let root = NodeSpec::of_root(&graph, &worked.collect::<Vec<_>>(), !here.checks.is_empty());
    let criterion = |criterion: &super::document::Criterion| CriterionView {
        id: criterion.id.clone(),
        description: criterion.description.clone(),
        check: Template::parse(&criterion.check).ok().map(|template| template.describe()),
    };
    let view = CompiledGraph {
        goal: graph.root_goal.clone(),
        shape: if nodes.len() == 1 { GraphShape::FastPath } else { GraphShape::Graph },
        nodes: nodes.iter().map(|(at, spec)| describe(&graph.nodes[*at], spec)).collect(),
        assignments,
        requirements: coverage(&graph),
        criteria: graph.acceptance_criteria.iter().map(criterion).collect(),
        constraints: graph.constraints.clone(),
        questions: graph
            .unresolved_questions
            .iter()
            .filter(|text| !text.trim().is_empty())
            .cloned()
            .collect(),
        warnings: warnings(&graph, &nodes, &root, here),
    };
    Compiled { view, problems, graph, nodes, root }
}

impl Compiled {
    /// Whether some node is given this file.
    pub fn shares(&self, file: &str) -> bool {
        let given = self
            .graph
            .nodes
            .iter()
            .flat_map(|node| [&node.allowed_paths, &node.context_packs, &node.write_paths]);
        given.flatten().any(|path| path == EVERYTHING || crate::paths::within(file, path))
    }

    /// The paths that nodes are to read and that no node may make.
    pub fn sources(&self) -> Vec<String> {
        let nodes = || self.graph.nodes.iter();
        let written: BTreeSet<_> = nodes().flat_map(|node| &node.write_paths).map(String::as_str).collect();
        let is_made = |path: &str| {
            let inner = format!("{path}/");
            written.contains(EVERYTHING)
                || inner.match_indices('/').any(|(end, _)| written.contains(&inner[..end]))
                || written.range(inner.as_str()..).next().is_some_and(|next| next.starts_with(&inner))
        };
        let read = nodes().flat_map(|node| [&node.allowed_paths, &node.context_packs, &node.artifact_inputs]);
        let read: BTreeSet<_> = read.flatten().filter(|path| !is_made(path)).collect();
        read.into_iter().cloned().collect()
    }
}

fn assign(node: &Node, spec: &mut NodeSpec, here: &Surroundings) -> NodeAssignment {
    let vacancy = Vacancy {
        demands: Some(&node.hard_capabilities),
        weights: node.soft_capability_weights.clone(),
        patches: node.patches(),
    };
    let candidates = assignment::rank(here.applicants, &vacancy);
    let pin = here.pins.get(&node.node_id.as_str().into());
    spec.builders = assignment::picks(&candidates);
    if let Some(pin) = pin {
        spec.builders.retain(|pick| pick.worker == *pin);
        spec.builders.iter_mut().for_each(|pick| pick.why = nodgate_protocol::text!("You chose it."));
    }
    let applicant = |pick: &Pick| here.applicants.iter().find(|one| one.worker.id == pick.worker);
    let team: Vec<_> = spec.builders.iter().filter_map(applicant).collect();
    let chosen =
        team.first().and_then(|first| candidates.iter().find(|one| one.worker_id == first.worker.id));
    let verifiable = !spec.verifiers.templates.is_empty() || !spec.judged.is_empty();
    let sure = |(chosen, first): (_, &&Applicant)| {
        assignment::confidence(&candidates, chosen, &first.profile, &vacancy, verifiable)
    };
    let (confidence, confidence_factors) = chosen.zip(team.first()).map(sure).unwrap_or_default();
    let risk_manifest = team.split_first().map(|(first, fallbacks)| RiskManifest {
        destination: destination(&first.worker),
        provider: first.worker.provider.clone(),
        fallback_destinations: fallbacks.iter().map(|other| destination(&other.worker)).collect(),
        privacy_zone: first.profile.capabilities.privacy_zone.clone(),
        transmitted_paths: if spec.reads.is_empty() { vec![EVERYTHING.into()] } else { spec.reads.clone() },
        write_paths: node.write_paths.clone(),
        execution_mode: node.execution_mode,
        commands: spec.verifiers.all_commands(here.checks),
        persistent_session: node.hard_capabilities.persistent_session_required,
        callback: false,
        consent_required: team.iter().any(|one| !one.worker.is_local()),
    });
    NodeAssignment {
        worker_id: chosen.map(|chosen| chosen.worker_id.clone()),
        pinned: pin.is_some(),
        why: spec
            .builders
            .first()
            .map_or_else(|| nobody(node, pin, &candidates), |pick| pick.why.to_string()),
        fallbacks: spec.builders.iter().skip(1).map(|pick| pick.worker.clone()).collect(),
        confidence,
        confidence_factors,
        candidates,
        risk_manifest,
    }
}

fn destination(worker: &Worker) -> String {
    let program = match worker.kind {
        WorkerKind::Claude => "claude_code",
        WorkerKind::Codex => "codex",
        _ => worker.id.as_str(),
    };
    format!("{program}:{}", worker.model.as_deref().unwrap_or("default"))
}

fn nobody(node: &Node, pin: Option<&WorkerId>, candidates: &[Candidate]) -> String {
    let asked = candidates.iter().filter(|one| pin.is_none_or(|pin| one.worker_id == *pin));
    let reasons: Vec<_> = asked.map(|one| format!("{}: {}", one.worker_id, one.reasons.join(", "))).collect();
    let reasons = match (reasons.is_empty(), pin) {
        (true, Some(pin)) => t!("There is no worker \"{pin}\""),
        (true, None) => t!("No agent is set up").to_owned(),
        (false, _) => reasons.join("; "),
    };
    t!("No eligible worker for {node_id}. {reasons}.", node_id = node.node_id)
}

fn describe(node: &Node, spec: &NodeSpec) -> GraphNode {
    GraphNode {
        id: node.node_id.as_str().into(),
        objective: node.objective.clone(),
        kind: node.kind,
        depends: node.dependencies.iter().map(|id| id.as_str().into()).collect(),
        requirements: node.requirement_refs.clone(),
        checks: spec.verifiers.templates.iter().map(Template::describe).collect(),
        judged: spec.judged.clone(),
        escalates: node.escalates(),
    }
}

fn coverage(graph: &TaskGraph) -> Vec<RequirementCoverage> {
    let mut named = HashMap::<&String, (Vec<TaskId>, Vec<String>)>::new();
    for node in &graph.nodes {
        node.requirement_refs
            .iter()
            .for_each(|id| named.entry(id).or_default().0.push(node.node_id.as_str().into()));
    }
    for criterion in &graph.acceptance_criteria {
        criterion
            .requirement_refs
            .iter()
            .for_each(|id| named.entry(id).or_default().1.push(criterion.id.clone()));
    }
    let cover = |requirement: &super::document::Requirement| {
        let (nodes, criteria) = named.get(&requirement.id).cloned().unwrap_or_default();
        RequirementCoverage {
            id: requirement.id.clone(),
            text: requirement.text.clone(),
            kind: json!(requirement.kind).as_str().unwrap_or_default().to_owned(),
            required: requirement.required,
            nodes,
            criteria,
        }
    };
    graph.requirements.iter().map(cover).collect()
}

/// What is allowed, but will probably not do what its author meant.
fn warnings(
    graph: &TaskGraph,
    nodes: &[(usize, NodeSpec)],
    root: &NodeSpec,
    here: &Surroundings,
) -> Vec<String> {
    let untestable = |spec: &NodeSpec| {
        spec.verifiers.templates.contains(&Template::TestsPass)
            && spec.verifiers.commands_of(&Template::TestsPass, here.checks).is_empty()
    };
    let reviewable =
        here.applicants.iter().any(|one| one.profile.enabled && one.worker.roles.contains(&Role::Reviewer));
    let unjudged = |spec: &NodeSpec| !spec.judged.is_empty() && !reviewable;
    let named = |applies: &dyn Fn(Option<&Node>, &NodeSpec) -> bool, warning: &str| {
        let nodes = nodes.iter().map(|(at, spec)| (Some(&graph.nodes[*at]), spec)).chain([(None, root)]);
        let names = nodes.filter(|(node, spec)| applies(*node, spec));
        let names: Vec<_> =
            names.map(|(node, _)| node.map_or(t!("the combined result"), |node| &node.node_id)).collect();
        (!names.is_empty()).then(|| t!("For {names}: {warning}", names = crate::words::list(&names)))
    };
    let odd_policy = |node: &Node| node.escalates() && node.verifier_plan.inconclusive_policy != "escalate";
    let unverified = |node: Option<&Node>, spec: &NodeSpec| {
        node.is_some_and(|node| !node.is_for_the_person()) && spec.rests_on_claims() && root.rests_on_claims()
    };
    let misspelt = graph.acceptance_criteria.iter().filter(|one| {
        !matches!(one.check.as_str(), "" | "semantic_review") && !Template::is_named_by(&one.check)
    });
    let misspelt: Vec<_> = misspelt.map(|one| &one.id).collect();
    [
        (!misspelt.is_empty()).then(|| {
            t!("For {criteria}: the check is not a known template, so nothing runs and a reviewer judges it.", criteria = crate::words::list(&misspelt))
        }),
        named(&unverified, t!("only the worker's own account says that the work is right. Add a check or a semantic criterion.")),
        named(
            &|_, spec| untestable(spec),
            t!("the project has no check, so tests_pass cannot be verified."),
        ),
        named(
            &|_, spec| unjudged(spec),
            t!("no reviewer is set up, so the semantic criteria cannot be verified."),
        ),
        named(
            &|node, _| node.is_some_and(odd_policy),
            t!("inconclusive_policy is neither fail nor escalate, and is taken as escalate."),
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}
