//! A compiled graph as the tasks of a run.

use std::collections::{HashMap, HashSet};

use nodgate_protocol::{ExecutionMode, TaskId, t};

use super::document::{Node, Requirement};
use super::{Compiled, NodeSpec, ROOT, node};
use crate::paths;
use crate::plan::Assigned;
use crate::run::TaskSpec;

const LONGEST_TITLE: usize = 100;

pub fn title(text: &str) -> String {
    crate::words::cut(text.trim().lines().next().unwrap_or_default(), LONGEST_TITLE)
}

fn section(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let lines: String = lines
        .into_iter()
        .filter(|line| !line.as_ref().trim().is_empty())
        .map(|line| format!("\n- {}", line.as_ref()))
        .collect();
    if lines.is_empty() { lines } else { format!("\n\n{heading}:{lines}") }
}

fn line(requirement: &Requirement) -> String {
    let optional = !requirement.binds();
    format!("{}: {}{}", requirement.id, requirement.text, if optional { " (if possible)" } else { "" })
}

impl Compiled {
    /// Any open questions, then the nodes, then the root. A node's attachments are all the paths that it names
    /// to read, for the engine to keep those that are not committed.
    pub fn tasks(self) -> Vec<TaskSpec> {
        let Self { graph, nodes, root, view, .. } = self;
        let requirements: HashMap<_, _> = graph.requirements.iter().map(|one| (&one.id, one)).collect();
        let optional = |id: &String| !requirements[id].binds();
        let constraints = section("Constraints", &graph.constraints);
        let taken: HashSet<_> = graph.nodes.iter().map(|node| &node.node_id).collect();
        let free = (0..).map(|more| format!("questions{}", "_".repeat(more))).find(|id| !taken.contains(id));
        let questions = free.filter(|_| !view.questions.is_empty()).map(|id| {
            let asks = if let [only] = &view.questions[..] {
                only.clone()
            } else {
                section(t!("Before the work starts"), &view.questions).trim().to_owned()
            };
            let plan = Assigned {
                id: id.into(),
                title: t!("Open questions: {root_goal}", root_goal = title(&graph.root_goal)),
                ..Assigned::default()
            };
            let pipeline = Some(Box::new(node::asking(asks, Vec::new())));
            TaskSpec { plan, report_only: true, pipeline, ..TaskSpec::default() }
        });

        let task = |(at, mut spec): (usize, NodeSpec)| {
            let node: &Node = &graph.nodes[at];
            let own = || node.requirement_refs.iter().map(|id| line(requirements[id]));
            let contribution = [&node.verifier_plan.root_contribution, &node.root_contribution]
                .into_iter()
                .find(|text| !text.trim().is_empty());
            let manner = match node.execution_mode {
                ExecutionMode::Execute if !node.patches() => {
                    "Run what you need to. Files that you change are thrown away."
                }
                ExecutionMode::Monitor => {
                    "Look at how things stand now, and report that. Do not wait for them to change: set watching to true, and you get the files again after a while. Set it to false once what you watch is over."
                }
                _ => "",
            };
            let form = Some(&node.output_type)
                .filter(|form| !form.is_empty())
                .map(|form| format!("Give the result as: {form}"));
            let brief = [
                node.objective.clone(),
                section(
                    "It serves this goal",
                    [&graph.root_goal]
                        .into_iter()
                        .chain(contribution)
                        .filter(|goal| **goal != node.objective),
                ),
                section("Requirements", own()),
                constraints.clone(),
                section("How", form.as_deref().into_iter().chain([manner])),
                section("Read first, for background", &node.context_packs),
                section("Work from", &node.artifact_inputs),
            ];
            let checks = spec.verifiers.templates.iter().map(|template| template.describe().meaning);
            let asked = questions.iter().map(|questions| questions.plan.id.clone());
            let mut depends: Vec<_> =
                node.dependencies.iter().map(|id| TaskId::from(id.as_str())).chain(asked).collect();
            depends.sort();
            depends.dedup();
            let writes = paths::outermost(&node.write_paths);
            let named =
                [&node.allowed_paths, &node.context_packs, &node.artifact_inputs].into_iter().flatten();
            let plan = Assigned {
                id: node.node_id.as_str().into(),
                title: title(&node.objective),
                brief: brief.concat(),
                done_when: own()
                    .chain(checks)
                    .chain(spec.judged.iter().cloned())
                    .collect::<Vec<_>>()
                    .join("\n"),
                depends,
                attachments: named
                    .filter(|path| !node.patches() || !paths::covers(&writes, path))
                    .cloned()
                    .collect(),
                ..Assigned::default()
            };
            if node.is_for_the_person() {
                let pipeline =
                    Some(Box::new(node::asking(node.objective.clone(), spec.verifiers.requirements)));
                return TaskSpec { plan, report_only: true, pipeline, ..TaskSpec::default() };
            }
            if !spec.verifiers.requirements.iter().all(optional) {
                spec.verifiers.requirements.retain(|id| !optional(id));
            }
            TaskSpec {
                plan,
                writes,
                report_only: !node.patches(),
                pipeline: Some(Box::new(spec.pipeline(node))),
                builders: spec.builders,
                dimensions: Some(spec.dimensions),
                reads: spec.reads,
                inputs: node.artifact_inputs.clone(),
                scratch: node.execution_mode == ExecutionMode::Execute && !node.patches(),
                ..TaskSpec::default()
            }
        };
        let nodes: Vec<_> = nodes.into_iter().map(task).collect();

        let criteria = graph.acceptance_criteria.iter().map(|one| format!("{}: {}", one.id, one.description));
        let plan = Assigned {
            id: ROOT.into(),
            title: title(&graph.root_goal),
            brief: [
                graph.root_goal.clone(),
                section("Requirements", graph.requirements.iter().map(line)),
                constraints,
            ]
            .concat(),
            done_when: criteria.collect::<Vec<_>>().join("\n"),
            depends: questions.iter().chain(&nodes).map(|part| part.plan.id.clone()).collect(),
            ..Assigned::default()
        };
        let root = TaskSpec {
            plan,
            writes: paths::outermost(graph.nodes.iter().flat_map(|node| &node.write_paths)),
            report_only: !graph.nodes.iter().any(Node::patches),
            pipeline: Some(Box::new(root.root_pipeline())),
            reads: root.reads,
            ..TaskSpec::default()
        };
        questions.into_iter().chain(nodes).chain([root]).collect()
    }
}
