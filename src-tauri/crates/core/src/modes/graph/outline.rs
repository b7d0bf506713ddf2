//! Task graphs that are made from a few words rather than written out.

use nodgate_protocol::{Delegation, t};
use serde_json::{Value, json};

/// A goal, and what else the person said of it.
#[derive(Default)]
pub struct Outline {
    pub work: Delegation,
    pub requirements: Vec<String>,
    pub constraints: Vec<String>,
    pub acceptance: Vec<String>,
    pub steps: Vec<String>,
    pub questions: Vec<String>,
    pub plan_only: bool,
}

impl Outline {
    /// A node for each step, one after the other; with no steps, one for each requirement, side by side.
    pub fn task_graph(mut self) -> Value {
        let goal = [self.work.goal.clone()];
        let or_goal = |given: Vec<String>| if given.is_empty() { goal.to_vec() } else { given };
        let (requirements, acceptance) = (or_goal(self.requirements), or_goal(self.acceptance));
        let ids: Vec<_> = (1..=requirements.len()).map(|number| format!("R{number}")).collect();
        if self.plan_only {
            self.work.paths.append(&mut self.work.write_paths);
        }
        let stepwise = !self.steps.is_empty();
        let node = |(at, objective): (usize, &String)| {
            let mut node = node(&self.work, &format!("node-{}", at + 1), objective);
            node["requirement_refs"] = json!(if stepwise { &ids[..] } else { &ids[at..=at] });
            node["dependencies"] = json!(Vec::from_iter((stepwise && at > 0).then(|| format!("node-{at}"))));
            node["verifier_plan"] = json!({"template_checks": ["requirement_coverage"]});
            node
        };
        let criterion = |(at, text)| json!({"id": format!("A{}", at + 1_usize), "description": text, "requirement_refs": ids});
        json!({
            "version": 1,
            "root_goal": self.work.goal,
            "requirements": ids.iter().zip(&requirements).map(|(id, text)| json!({"id": id, "text": text})).collect::<Value>(),
            "constraints": self.constraints,
            "acceptance_criteria": acceptance.iter().enumerate().map(criterion).collect::<Value>(),
            "interaction_mode": if self.plan_only { "plan" } else { "execute" },
            "unresolved_questions": self.questions,
            "nodes": if stepwise { &self.steps } else { &requirements }.iter().enumerate().map(node).collect::<Value>(),
        })
    }
}

/// One node, which must cite only what exists and, for a change, pass the project's check if `checked`.
pub fn delegation(work: &Delegation, checked: bool) -> Value {
    let mut node = node(work, "1", &work.goal);
    if checked && !work.write_paths.is_empty() {
        node["verifier_plan"] = json!({"template_checks": ["tests_pass"]});
    } else if work.write_paths.is_empty() {
        // Only this kind may go without a check of its own, and none is made up for it.
        (node["kind"], node["root_contribution"]) = ("verify".into(), work.goal.as_str().into());
    }
    json!({
        "version": 1,
        "root_goal": work.goal,
        "requirements": [],
        "acceptance_criteria": [{"id": "A1", "description": t!("Nothing else is changed"), "check": "changed_paths_within_allowlist"}],
        "nodes": [node],
    })
}

fn node(work: &Delegation, id: &str, objective: &str) -> Value {
    let (mode, weights) = match work.write_paths.is_empty() {
        true => ("read_only", json!({"long_context": 0.5, "debugging": 0.5})),
        false => ("patch", json!({"code_implementation": 1.0})),
    };
    json!({
        "node_id": id,
        "objective": objective,
        "allowed_paths": work.paths,
        "context_packs": work.context_packs,
        "write_paths": work.write_paths,
        "execution_mode": mode,
        "soft_capability_weights": weights,
    })
}
