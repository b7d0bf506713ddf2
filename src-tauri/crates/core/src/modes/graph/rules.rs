//! What a well-shaped task graph must also be. Paths are made relative on the way.

use std::collections::{HashMap, HashSet};

use nodgate_protocol::{ExecutionMode, NodeKind, t};

use super::document::{Interaction, Node, RequirementKind, TaskGraph};

use super::{Place, Problems, ROOT};
use crate::config::PROJECT_CONFIG;
use crate::dag::Dag;
use crate::verification::{Template, pattern};
use crate::words;

const LONGEST_ID: usize = 200;
/// The goal and the constraints go to every node, and a requirement to each that names it.
const MOST_BRIEFING: usize = 100 << 20;

struct Rules<'a> {
    problems: &'a mut Problems,
    /// What is wrong with each pattern that has been compiled.
    patterns: HashMap<String, Option<String>>,
}

/// Returns the nodes' positions, each after those that it depends on.
pub(super) fn check(graph: &mut TaskGraph, place: &Place, problems: &mut Problems) -> Vec<usize> {
    let mut rules = Rules { problems, patterns: HashMap::new() };
    rules.filled("$.root_goal", &graph.root_goal);
    for (at, node) in graph.nodes.iter_mut().enumerate() {
        let path = format!("$.nodes[{at}]");
        rules.scope(&path, node, graph.interaction_mode, place);
        rules.verifier(&path, node);
    }
    rules.coverage(graph);
    rules.order(&graph.nodes)
}

impl Rules<'_> {
    fn filled(&mut self, path: impl Into<String>, text: &str) {
        if text.trim().is_empty() {
            self.problems.add(path, t!("is blank"));
        }
    }

    /// The position of each id.
    fn ids<'g>(
        &mut self,
        list: &str,
        field: &str,
        ids: impl Iterator<Item = &'g String>,
    ) -> HashMap<&'g str, usize> {
        let mut positions = HashMap::new();
        for (at, id) in ids.enumerate() {
            let path = format!("$.{list}[{at}].{field}");
            self.filled(&path, id);
            let first = *positions.entry(id.as_str()).or_insert(at);
            if id.len() > LONGEST_ID || id.contains(char::is_control) {
                self.problems.add(path, t!("must be one line of at most {LONGEST_ID} bytes"));
            } else if first != at {
                self.problems.add(path, t!("repeats the id \"{id}\" of $.{list}[{first}]"));
            }
        }
        positions
    }

    /// The positions of those of `names` that exist.
    fn references(
        &mut self,
        path: &str,
        names: &[String],
        known: &HashMap<&str, usize>,
        what: &str,
    ) -> Vec<usize> {
        let find = |(at, name): (usize, &String)| {
            let found = known.get(name.as_str()).copied();
            if found.is_none() {
                self.problems.add(format!("{path}[{at}]"), t!("there is no {what} \"{name:.80}\""));
            }
            found
        };
        names.iter().enumerate().filter_map(find).collect()
    }

    fn template(&mut self, path: &str, text: &str) -> Option<Template> {
        let template = Template::parse(text).inspect_err(|fault| self.problems.add(path, fault)).ok()?;
        if let Template::OutputMatches(source) = &template {
            let compile = || pattern(source).err().map(|cause| t!("is not a valid pattern: {cause}"));
            if let Some(fault) = self.patterns.entry(source.clone()).or_insert_with(compile) {
                self.problems.add(path, fault.clone());
            }
        }
        Some(template)
    }

    fn scope(&mut self, path: &str, node: &mut Node, interaction: Interaction, place: &Place) {
        self.filled(format!("{path}.objective"), &node.objective);
        for (field, list) in node.path_lists() {
            for (at, entry) in list.iter_mut().enumerate() {
                let fault = match place.resolve(entry) {
                    Ok(own) if field == "write_paths" && own == PROJECT_CONFIG => {
                        t!("is for the person alone to change").into()
                    }
                    Ok(own) => {
                        *entry = own;
                        continue;
                    }
                    Err(fault) => fault,
                };
                self.problems.add(format!("{path}.{field}[{at}]"), format!("\"{entry:.80}\" {fault}"));
            }
        }
        let (field, fault) = match node.execution_mode {
            ExecutionMode::ReadOnly if node.patches() => {
                ("execution_mode", t!("is read_only, which forbids write_paths"))
            }
            ExecutionMode::ReadOnly => return,
            _ if interaction == Interaction::Plan => {
                ("execution_mode", t!("must be read_only, since interaction_mode is plan"))
            }
            ExecutionMode::Patch if !node.patches() => {
                ("write_paths", t!("is empty, and a patch needs at least one"))
            }
            _ if node.is_for_the_person() && node.patches() => {
                ("kind", t!("goes to the person, so it cannot have write_paths"))
            }
            _ => return,
        };
        self.problems.add(format!("{path}.{field}"), fault);
    }

    fn verifier(&mut self, path: &str, node: &Node) {
        let (plan, path) = (&node.verifier_plan, format!("{path}.verifier_plan"));
        let mut seen = HashSet::new();
        for (at, text) in plan.template_checks.iter().enumerate() {
            let path = format!("{path}.template_checks[{at}]");
            match self.template(&path, text) {
                Some(template) if template.is_about_a_patch() && !node.patches() => {
                    self.problems.add(path, t!("is only for a node that makes a patch"));
                }
                Some(template) if !seen.insert(template.clone()) => {
                    self.problems.add(path, t!("is listed twice"))
                }
                _ => {}
            }
        }
        let lists = [&plan.template_checks, &plan.evidence_requirements, &plan.semantic_criteria];
        let checked =
            node.patches() || lists.iter().flat_map(|list| list.iter()).any(|entry| !entry.trim().is_empty());
        let contributes =
            [&plan.root_contribution, &node.root_contribution].iter().any(|text| !text.trim().is_empty());
        let excused = node.is_for_the_person() || (node.kind == NodeKind::Verify && contributes);
        if !checked && !excused && !self.problems.any_within(&path) {
            self.problems
                .add(path, t!("needs a template check, an evidence requirement or a semantic criterion"));
        }
    }

    fn coverage(&mut self, graph: &TaskGraph) {
        let requirements = &graph.requirements;
        let known = self.ids("requirements", "id", requirements.iter().map(|one| &one.id));
        self.ids("acceptance_criteria", "id", graph.acceptance_criteria.iter().map(|one| &one.id));
        let (mut served, mut tested) = (HashSet::new(), HashSet::new());
        let common = graph.root_goal.len() + graph.constraints.iter().map(String::len).sum::<usize>();
        let mut briefing = 0;
        for (at, node) in graph.nodes.iter().enumerate() {
            let path = format!("$.nodes[{at}].requirement_refs");
            let named = self.references(&path, &node.requirement_refs, &known, t!("requirement"));
            let only_limits = named.iter().all(|&at| requirements[at].kind == RequirementKind::Constraint);
            if node.kind == NodeKind::Work && !named.is_empty() && only_limits {
                self.problems
                    .add(path, t!("names only constraints, so this work node would deliver nothing"));
            }
            briefing += common + named.iter().map(|&at| requirements[at].text.len()).sum::<usize>();
            served.extend(named);
        }
        for (at, criterion) in graph.acceptance_criteria.iter().enumerate() {
            let path = format!("$.acceptance_criteria[{at}]");
            self.filled(format!("{path}.description"), &criterion.description);
            let refs = format!("{path}.requirement_refs");
            let named = self.references(&refs, &criterion.requirement_refs, &known, t!("requirement"));
            briefing += named.iter().map(|&at| requirements[at].text.len()).sum::<usize>();
            tested.extend(named);
            if Template::is_named_by(&criterion.check) {
                self.template(&format!("{path}.check"), &criterion.check);
            }
        }
        if briefing > MOST_BRIEFING {
            self.problems.add(
                "$.nodes",
                t!("would be told over 100 MB in all; shorten the goal, constraints and requirements"),
            );
        }
        for (list, empty) in
            [("nodes", graph.nodes.is_empty()), ("acceptance_criteria", graph.acceptance_criteria.is_empty())]
        {
            if empty {
                self.problems.add(format!("$.{list}"), t!("needs at least one entry"));
            }
        }
        for (at, requirement) in requirements.iter().enumerate() {
            self.filled(format!("$.requirements[{at}].text"), &requirement.text);
        }
        let meant = |(at, one): &(usize, &super::document::Requirement)| {
            one.required && !one.id.trim().is_empty() && known[one.id.as_str()] == *at
        };
        for (at, requirement) in requirements.iter().enumerate().filter(meant) {
            let untested = requirement.kind == RequirementKind::Deliverable && !tested.contains(&at);
            let id = &requirement.id;
            let message = match (!served.contains(&at), untested) {
                (true, true) => t!("\"{id}\" is required, and no node and no acceptance criterion names it"),
                (true, false) => t!("\"{id}\" is required, and no node names it"),
                (false, true) => t!("\"{id}\" is required, and no acceptance criterion names it"),
                (false, false) => continue,
            };
            self.problems.add(format!("$.requirements[{at}]"), message);
        }
    }

    fn order(&mut self, nodes: &[Node]) -> Vec<usize> {
        let known = self.ids("nodes", "node_id", nodes.iter().map(|node| &node.node_id));
        if let Some(at) = known.get(ROOT) {
            self.problems
                .add(format!("$.nodes[{at}].node_id"), t!("\"{ROOT}\" is the name of the combined result"));
        }
        let path = |at: usize| format!("$.nodes[{at}].dependencies");
        let waits =
            |(at, node): (usize, &Node)| self.references(&path(at), &node.dependencies, &known, t!("node"));
        let dag = Dag::new(nodes.iter().enumerate().map(waits).collect());
        for cycle in dag.cycles() {
            let names: Vec<_> = cycle.iter().map(|&at| &nodes[at].node_id).collect();
            let message = match names.as_slice() {
                [only] => t!("form a cycle: {only} depends on itself"),
                names => t!("form a cycle: {names} wait for each other", names = words::list(names)),
            };
            self.problems.add(path(cycle[0]), message);
        }
        dag.sorted()
    }
}
