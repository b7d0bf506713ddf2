//! A task graph as it is written. These types are also its published JSON Schema.
//!
//! Every field has a default, the required ones too, so that a faulty document can still be read for the
//! rest of its faults.

use std::collections::BTreeMap;

use nodgate_protocol::{Dimension, ExecutionMode, NodeKind};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::assignment::Demands;

macro_rules! parts {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

parts! {
    /// A goal, split into nodes that workers carry out and Nodgate verifies. It names capabilities, never a worker.
    #[derive(Default)]
    #[serde(default)]
    #[schemars(title = "Task graph", deny_unknown_fields, extend("required" = ["version", "root_goal", "requirements", "nodes"]))]
    pub struct TaskGraph {
        /// For editors. It has no effect.
        #[serde(rename = "$schema")]
        pub schema: String,
        #[schemars(extend("const" = 1))]
        pub version: Value,
        pub root_goal: String,
        /// Each required one must be named by a node, and each required deliverable by a criterion too.
        pub requirements: Vec<Requirement>,
        /// Told to every worker.
        pub constraints: Vec<String>,
        /// At least one. They are verified on the combined result.
        pub acceptance_criteria: Vec<Criterion>,
        /// With `plan`, every node must be read-only.
        pub interaction_mode: Interaction,
        /// The person answers them before any node starts.
        pub unresolved_questions: Vec<String>,
        pub nodes: Vec<Node>,
    }

    #[derive(Copy, PartialEq, Default)]
    pub enum Interaction {
        #[default]
        Execute,
        Plan,
    }

    #[serde(default)]
    #[schemars(deny_unknown_fields, extend("required" = ["id", "text"]))]
    pub struct Requirement {
        pub id: String,
        pub text: String,
        pub kind: RequirementKind,
        pub required: bool,
    }

    #[derive(Copy, PartialEq)]
    pub enum RequirementKind {
        Deliverable,
        Constraint,
        Preference,
        Acceptance,
    }

    #[derive(Default)]
    #[serde(default)]
    #[schemars(deny_unknown_fields, extend("required" = ["id", "description"]))]
    pub struct Criterion {
        pub id: String,
        pub description: String,
        /// A template, as in `template_checks`. With anything else, such as `semantic_review`, a reviewer judges it.
        pub check: String,
        pub requirement_refs: Vec<String>,
    }

    #[derive(Default)]
    #[serde(default)]
    #[schemars(deny_unknown_fields, extend("required" = ["node_id", "objective"]))]
    pub struct Node {
        pub node_id: String,
        /// One bounded outcome. For a `decision` or a `wait` node, what the person is asked.
        pub objective: String,
        pub kind: NodeKind,
        pub requirement_refs: Vec<String>,
        /// Their findings and changes reach this node.
        pub dependencies: Vec<String>,
        /// The files and folders that the worker may read. With no path of any kind, the whole project.
        pub allowed_paths: Vec<String>,
        /// Background files, which need not be committed.
        pub context_packs: Vec<String>,
        /// Files that it works from. It does not start without them.
        pub artifact_inputs: Vec<String>,
        /// Needed for a `patch`, and forbidden when `read_only`.
        pub write_paths: Vec<String>,
        pub execution_mode: ExecutionMode,
        /// The form that the result should take, such as `report` or `patch`.
        pub output_type: String,
        pub root_contribution: String,
        pub hard_capabilities: Demands,
        #[schemars(schema_with = "weights")]
        pub soft_capability_weights: BTreeMap<Dimension, f64>,
        pub verifier_plan: VerifierPlan,
    }

    #[derive(Default)]
    #[serde(default)]
    #[schemars(deny_unknown_fields)]
    pub struct VerifierPlan {
        /// file_exists:PATH, file_contains:PATH:TEXT, command_exit_zero:COMMAND, output_matches:REGEX,
        /// json_schema_valid:PATH:SCHEMA_PATH, tests_pass, patch_non_empty, changed_paths_within_allowlist or
        /// requirement_coverage.
        pub template_checks: Vec<String>,
        /// A path that must exist, `test_command:COMMAND` for tests_pass, or a sentence for the reviewer.
        pub evidence_requirements: Vec<String>,
        /// An independent reviewer judges each.
        pub semantic_criteria: Vec<String>,
        pub root_contribution: String,
        /// When something cannot be verified: `fail` (the default), or `escalate` to the person.
        pub inconclusive_policy: String,
    }
}

impl Default for Requirement {
    fn default() -> Self {
        Self { id: String::new(), text: String::new(), kind: RequirementKind::Deliverable, required: true }
    }
}

impl Requirement {
    /// Work that does not meet it fails.
    pub fn binds(&self) -> bool {
        self.required && self.kind != RequirementKind::Preference
    }
}

fn weights(_: &mut SchemaGenerator) -> Schema {
    let weight = json!({"type": "number", "minimum": 0, "maximum": 1});
    let properties: Value =
        Dimension::ALL.iter().map(|dimension| (dimension.name(), weight.clone())).collect();
    json_schema!({"type": "object", "properties": properties, "additionalProperties": false})
}

pub fn schema() -> Value {
    let without_empty_default = RecursiveTransform(|schema: &mut Schema| {
        if schema
            .get("default")
            .is_some_and(|value| !value.is_boolean() && value.as_str().is_none_or(str::is_empty))
        {
            schema.remove("default");
        }
    });
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(without_empty_default).into_generator().into_root_schema_for::<TaskGraph>().into()
}

impl Node {
    pub fn is_for_the_person(&self) -> bool {
        matches!(self.kind, NodeKind::Decision | NodeKind::Wait)
    }

    pub fn patches(&self) -> bool {
        !self.write_paths.is_empty()
    }

    pub fn escalates(&self) -> bool {
        !matches!(self.verifier_plan.inconclusive_policy.trim().to_lowercase().as_str(), "" | "fail")
    }

    pub(super) fn path_lists(&mut self) -> [(&'static str, &mut Vec<String>); 4] {
        [
            ("allowed_paths", &mut self.allowed_paths),
            ("context_packs", &mut self.context_packs),
            ("artifact_inputs", &mut self.artifact_inputs),
            ("write_paths", &mut self.write_paths),
        ]
    }
}
