//! The shapes in which agents are asked to answer.

use nodgate_protocol::Role;
use serde_json::{Value, json};

use super::{SCORES, SELF_REVIEW_RULES};
use crate::findings::{HARMLESS, WEIGHTY};

/// `schema` for an agent that checks its own answer against it: it need not fill in what does not apply.
pub fn lenient(schema: &Value) -> Value {
    const OPTIONAL: [&str; 13] = [
        "pages",
        "walkthroughs",
        "criteria",
        "citations",
        "commit_message",
        "tasks",
        "ask",
        "question",
        "report",
        "summary",
        "memory_updates",
        "location",
        "suggestion",
    ];
    let Some(fields) = schema.as_object() else { return schema.clone() };
    let field = |(name, value): (&String, &Value)| match (name.as_str(), value.as_array()) {
        ("additionalProperties", _) => None,
        ("required", Some(names)) => Some((
            name.clone(),
            names.iter().filter(|name| !OPTIONAL.iter().any(|optional| *name == optional)).cloned().collect(),
        )),
        _ => Some((name.clone(), lenient(value))),
    };
    fields.iter().filter_map(field).collect()
}

/// A schema as a prompt gives it, at a third of its length: the answer itself, with a type in place of each value.
pub fn shape(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return Vec::from_iter(choices.iter().map(Value::to_string)).join("|");
    }
    if let Some(fields) = schema["properties"].as_object() {
        let fields = fields.iter().map(|(name, field)| format!("\"{name}\":{}", shape(field)));
        return format!("{{{}}}", Vec::from_iter(fields).join(","));
    }
    match schema.get("items") {
        Some(items) => format!("[{}]", shape(items)),
        None => schema["type"].as_str().unwrap_or_default().to_owned(),
    }
}

pub(crate) fn one_of(choices: &[&str]) -> Value {
    json!({"type": "string", "enum": choices})
}

pub(crate) fn list(items: &Value) -> Value {
    json!({"type": "array", "items": items})
}

pub(crate) fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// The JSON Schema of a role's answer, in the strict subset that model providers enforce.
pub fn of(role: Role) -> Value {
    let string = json!({"type": "string"});
    let citation =
        json!({"criterion": typed("integer"), "path": string, "line": typed("integer"), "quote": string});
    let citations = list(&object(citation));
    let step = json!({"action": one_of(&["open", "click", "type", "expect", "run"]), "target": string, "text": string});
    object(match role {
        Role::Builder => json!({
            "schema_version": one_of(&["worker-report.v1"]),
            "status": one_of(&["completed", "question", "failed"]),
            "ask": string,
            "question": string,
            "summary": string,
            "commit_message": string,
            "report": string,
            "pages": list(&string),
            "walkthroughs": list(&object(json!({"title": string, "steps": list(&object(step))}))),
            "criteria": list(&object(json!({"number": typed("integer"), "shown_by": list(&string)}))),
            "self_review": list(&object(json!({
                "rule": one_of(&SELF_REVIEW_RULES.map(|rule| rule.0)),
                "verified": {"type": "boolean"},
                "evidence": string,
            }))),
        }),
        Role::Reviewer => json!({
            "schema_version": one_of(&["review-result.v1"]),
            "verdict": one_of(&["APPROVE", "REQUEST_CHANGES"]),
            "summary": string,
            "gaps": list(&object(json!({
                "severity": one_of(&["critical", "major", "minor"]),
                "location": string,
                "issue": string,
                "suggestion": string,
            }))),
            "citations": citations,
            "memory_updates": list(&object(json!({"text": string, "scope": one_of(&["universal", "task-specific"])}))),
        }),
        Role::Planner => json!({
            "spec": string,
            "contract": object(json!({
                "deliverables": list(&string),
                "acceptance_criteria": list(&string),
            })),
        }),
        Role::Evaluator => json!({
            "scores": object(SCORES.iter().map(|&name| (name, json!({"type": "number"}))).collect()),
            "citations": citations,
            "feedback": list(&string),
        }),
        Role::Observer => json!({
            "status": {"type": "string", "enum": ["running", "needs_input", "stalled", "failed", "completed"]},
            "summary": {"type": "string"},
            "recommended_action": {"type": "string"},
        }),
        Role::Advisor => json!({
            "schema_version": one_of(&["advisor-response.v1"]),
            "decision": one_of(&["PLAN", "CORRECTION", "STOP"]),
            "summary": string,
            "executor_instructions": list(&string),
            "confidence": {"type": "number"},
        }),
    })
}

fn typed(name: &str) -> Value {
    json!({"type": name})
}

/// For a turn that may answer with tasks for the plan instead.
pub fn or_tasks(mut schema: Value) -> Value {
    let mut fields = schema["properties"].take();
    let task =
        json!({"title": typed("string"), "done_when": typed("string"), "depends": list(&typed("integer"))});
    fields["tasks"] = list(&object(task));
    object(fields)
}

pub fn alignment() -> Value {
    object(json!({
        "alignment": one_of(&["ALIGNED", "MISALIGNED", "CONTRACT_ISSUE"]),
        "summary": typed("string"),
        "feedback": list(&typed("string")),
    }))
}

/// A review whose gaps say what Fix-First needs to know.
pub fn assessed_review() -> Value {
    let mut fields = of(Role::Reviewer)["properties"].take();
    let mut gap = fields["gaps"]["items"]["properties"].take();
    gap["category"] = one_of(&[&HARMLESS[..], &WEIGHTY].concat());
    gap["confidence"] = typed("integer");
    gap["fix_lines"] = typed("integer");
    gap["reversible"] = typed("boolean");
    fields["gaps"] = list(&object(gap));
    object(fields)
}

pub fn commands() -> Value {
    object(json!({"setup": typed("string"), "check": typed("string"), "reason": typed("string")}))
}

pub fn choice() -> Value {
    object(
        json!({"vision_complete": typed("boolean"), "requirement": typed("string"), "reason": typed("string")}),
    )
}

pub fn reflection() -> Value {
    let vision = one_of(&["on_course", "drift", "stale"]);
    object(json!({"lessons": list(&typed("string")), "vision": vision, "reason": typed("string")}))
}
