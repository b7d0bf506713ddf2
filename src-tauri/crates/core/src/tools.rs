//! What an agent's conversation may ask over MCP: the rows of the method table that name a tool, without the
//! fields that are the person's to fill in.
//!
//! A tool's schema is also its gate. It allows no field that it does not list, so one that is taken out of
//! it cannot be sent in any spelling.

use std::sync::LazyLock;

use jsonschema::Validator;
use nodgate_protocol::{Error, ErrorCode, Result, methods};
use serde_json::Value;

use crate::modes::graph;
use crate::secrets;

/// These consent, approve or classify, choose where a change lands, or name a program or an address.
const FOR_THE_PERSON: [&str; 14] = [
    "external_policy",
    "data_classification",
    "classification",
    "approve",
    "consent",
    "policy",
    "branch",
    "no_commit",
    "auto_mode",
    "roster",
    "program",
    "claude_command",
    "responses_provider",
    // It is always the one that the server was started in.
    "project",
];

pub struct Tool {
    pub name: &'static str,
    pub method: &'static str,
    pub description: String,
    pub takes_project: bool,
    schema: Value,
    gate: Validator,
}

pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let tool = |(name, method, mut schema): (_, _, Value)| {
        let takes_project = schema["properties"].get("project").is_some();
        let description = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
        narrow(&mut schema);
        let gate = jsonschema::validator_for(&schema).expect("a generated schema is valid");
        Tool { name, method, description, takes_project, schema, gate }
    };
    methods::tools().into_iter().map(tool).collect()
});

fn narrow(schema: &mut Value) {
    match schema {
        Value::Array(choices) => choices.iter_mut().for_each(narrow),
        Value::Object(keywords) => {
            keywords
                .retain(|keyword, _| !matches!(keyword.as_str(), "$schema" | "title" | "default" | "format"));
            if let Some(Value::Array(required)) = keywords.get_mut("required") {
                required.retain(|name| !FOR_THE_PERSON.iter().any(|theirs| name == theirs));
            }
            for (keyword, inner) in keywords.iter_mut() {
                match (keyword.as_str(), inner) {
                    ("properties", Value::Object(fields)) => {
                        fields.retain(|name, _| !FOR_THE_PERSON.contains(&name.as_str()));
                        fields.values_mut().for_each(narrow);
                    }
                    (_, inner) => narrow(inner),
                }
            }
            if keywords.contains_key("properties") {
                keywords.insert("additionalProperties".into(), false.into());
            }
        }
        _ => {}
    }
}

impl Tool {
    /// The end of a method's name says what it does.
    pub fn only_reads(&self) -> bool {
        matches!(self.method.rsplit('/').next(), Some("read" | "list" | "events" | "patch" | "project"))
    }

    /// As the caller is shown it. The gate lets any task graph through, to be told all its faults at once.
    pub fn input_schema(&self) -> Value {
        let mut schema = self.schema.clone();
        if let Some(document) = schema["properties"].get_mut("task_graph") {
            *document = graph::schema();
            document.as_object_mut().map(|keywords| keywords.remove("$schema"));
        }
        schema
    }
}

/// The tool of that name, if it may be called with these arguments.
pub fn admit(name: &str, arguments: &Value) -> Result<&'static Tool> {
    let hint = "Consent, approval and classification are for the person, in Nodgate's window.";
    let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
        return Err(Error::new(ErrorCode::BadUsage, format!("There is no tool {name:.80}.")).hint(hint));
    };
    let fault = |error: jsonschema::ValidationError| {
        format!("arguments{}: {}", error.instance_path(), error.masked())
    };
    let faults: Vec<_> = tool.gate.iter_errors(arguments).take(20).map(fault).collect();
    if faults.is_empty() {
        return Ok(tool);
    }
    let error = Error::new(ErrorCode::BadUsage, format!("{name} does not take that. {}", faults.join("; ")));
    Err(error.hint(format!("Send only what its schema lists. {hint}")))
}

/// A reply as an agent may read it. An item's line can go on with what a commit hook printed, and hooks see
/// the whole project.
pub fn disclose(reply: &mut Value) {
    match reply {
        Value::String(text) => *text = secrets::redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(disclose),
        Value::Object(fields) => {
            if let Some(Value::String(line)) = fields.get_mut("line") {
                line.truncate(line.find('\n').unwrap_or(line.len()));
            }
            fields.values_mut().for_each(disclose);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The daemon fills in the project, and checks ids against it, only at the top of a request.
    #[test]
    fn no_tool_names_a_project_or_what_belongs_to_one_below_the_top() {
        for (name, _, schema) in methods::tools() {
            for field in schema["properties"].as_object().unwrap().values().map(Value::to_string) {
                let ids = ["project", "run", "item", "workload"];
                assert!(!ids.iter().any(|id| field.contains(&format!("\"{id}\":{{"))), "{name}: {field}");
            }
        }
    }

    #[test]
    fn no_tool_decides_for_the_person_or_reads_a_raw_diff_or_log() {
        let theirs = [
            "item/",
            "inbox/approve",
            "project/",
            "grant/",
            "git/",
            "job/",
            "task/waive",
            "proposal/diff",
            "tool/",
        ];
        for tool in TOOLS.iter() {
            assert!(!theirs.iter().any(|method| tool.method.starts_with(method)), "{}", tool.method);
            assert!(!tool.description.is_empty(), "{} says nothing of itself", tool.name);
            // Whatever a field is called, these are the choices that only the person has.
            let schema = tool.input_schema().to_string();
            for choice in ["\"allow\"", "\"auto\"", "\"public\""] {
                assert!(!schema.contains(choice), "{} offers {choice}", tool.name);
            }
        }
    }
}
