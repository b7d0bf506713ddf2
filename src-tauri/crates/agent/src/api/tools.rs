//! The tools that the model is offered, and carrying out its calls.

use std::path::Path;

use genai::chat::{Tool, ToolCall};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::files::{Files, Output};
use super::{Settings, check};
use crate::Line;

#[derive(Deserialize)]
#[serde(tag = "name", content = "input", rename_all = "snake_case")]
enum Call {
    List { path: Option<String> },
    Read { path: String, from_line: Option<usize> },
    Search { pattern: String, path: Option<String> },
    Edit { path: String, old: String, new: String },
    Write { path: String, content: String },
    Delete { path: String },
    RunChecks {},
    Answer(Map<String, Value>),
}

pub(super) struct Tools<'a> {
    files: Files<'a>,
    settings: &'a Settings,
    offered: Vec<Tool>,
}

impl<'a> Tools<'a> {
    pub fn new(root: &'a Path, may_write: bool, settings: &'a Settings) -> Self {
        let mut offered = vec![
            tool("list", "Lists the files under a folder, or all the project's files.", &[], &["path"]),
            tool(
                "read",
                "Reads a text file, a page at a time, with line numbers.",
                &["path"],
                &["from_line"],
            ),
            tool("search", "Finds the lines that match a regular expression.", &["pattern"], &["path"]),
        ];
        if may_write {
            let edit =
                "Replaces `old`, which must be in the file exactly once, with `new`. Leave out line numbers.";
            offered.push(tool("edit", edit, &["path", "old", "new"], &[]));
            offered.push(tool("write", "Creates a file, or replaces all of it.", &["path", "content"], &[]));
            offered.push(tool("delete", "Deletes a file.", &["path"], &[]));
            if !settings.checks.is_empty() {
                offered.push(tool(
                    "run_checks",
                    "Runs the project's checks on the files as they are.",
                    &[],
                    &[],
                ));
            }
        }
        let answer = Tool::new("answer").with_description("Hands in your answer, which ends your turn.");
        offered.push(answer.with_schema(settings.schema.clone()));
        Self { files: Files { root }, settings, offered }
    }

    pub fn offered(&self) -> Vec<Tool> {
        self.offered.clone()
    }

    /// What the model is told, and its answer if this call was one.
    pub async fn call(&self, call: &ToolCall) -> (String, Option<Value>) {
        let mut answer = None;
        let result = match self.parse(call) {
            Ok(call) => self.perform(call, &mut answer).await,
            Err(cause) => Err(cause),
        };
        let (line, text): (fn(_) -> _, _) = match result {
            Ok(output) if output.is_empty() => (Line::Output, "Nothing.".to_owned()),
            Ok(output) => (Line::Output, output),
            Err(cause) => (Line::ToolFailed, format!("Error: {cause:.1000}")),
        };
        line(text.clone()).print();
        (text, answer)
    }

    /// Only a tool that was offered can be called.
    fn parse(&self, call: &ToolCall) -> Result<Call, String> {
        let name = &call.fn_name;
        if !self.offered.iter().any(|tool| tool.name.to_string() == *name) {
            return Err(format!("You have no tool called `{name}`."));
        }
        let input = if call.fn_arguments.is_null() { &json!({}) } else { &call.fn_arguments };
        serde_json::from_value(json!({"name": name, "input": input})).map_err(|cause| cause.to_string())
    }

    async fn perform(&self, call: Call, answer: &mut Option<Value>) -> Output {
        let files = &self.files;
        let doing = |what: String| Line::Tool(what).print();
        match call {
            Call::List { path } => {
                let path = path.as_deref().unwrap_or(".");
                doing(format!("List {path}"));
                files.list(path)
            }
            Call::Read { path, from_line } => {
                doing(format!("Read {path}"));
                files.read(&path, from_line.unwrap_or(1))
            }
            Call::Search { pattern, path } => {
                doing(format!("Search for {pattern}"));
                files.search(&pattern, path.as_deref().unwrap_or("."))
            }
            Call::Edit { path, old, new } => {
                doing(format!("Edit {path}"));
                files.edit(&path, &old, &new)
            }
            Call::Write { path, content } => {
                doing(format!("Write {path}"));
                files.write(&path, &content)
            }
            Call::Delete { path } => {
                doing(format!("Delete {path}"));
                files.delete(&path)
            }
            Call::RunChecks {} => {
                doing(format!("Run {}", self.settings.checks.join("; ")));
                check::run(&self.settings.checks, self.settings.check_seconds)
                    .await
                    .map_err(|cause| cause.to_string())
            }
            Call::Answer(fields) => {
                doing("Hand in the answer".into());
                *answer = Some(fields.into());
                Ok("Received.".into())
            }
        }
    }
}

fn tool(name: &str, description: &str, required: &[&str], optional: &[&str]) -> Tool {
    let field = |&name: &&str| {
        (name.to_owned(), json!({"type": if name == "from_line" { "integer" } else { "string" }}))
    };
    let properties: Map<_, _> = required.iter().chain(optional).map(field).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    Tool::new(name).with_description(description).with_schema(schema)
}
