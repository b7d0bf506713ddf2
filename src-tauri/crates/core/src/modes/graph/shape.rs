//! Holds a document against the schema, and mends what is wrong so that the rules can be checked too.

use std::sync::LazyLock;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use jsonschema::{ValidationError, Validator};
use nodgate_protocol::t;
use serde_json::{Value, json};

use super::Problems;
use super::document::{TaskGraph, schema};

static SCHEMA: LazyLock<Validator> =
    LazyLock::new(|| jsonschema::validator_for(&schema()).expect("the generated schema is valid"));

pub(super) fn read(mut document: Value, problems: &mut Problems) -> Option<TaskGraph> {
    let mut faulty = Vec::new();
    for error in SCHEMA.iter_errors(&document) {
        let (path, pointer) = (json_path(&error), error.instance_path().as_str());
        match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                for name in unexpected {
                    problems.add(format!("{path}.{name:.80}"), t!("is not a known field"));
                    faulty.push(format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")));
                }
            }
            Kind::Required { property } => {
                problems.add(format!("{path}.{}", property.as_str().unwrap_or_default()), t!("is missing"));
            }
            kind => {
                let message = match kind {
                    Kind::Enum { options } => t!("must be one of {options}"),
                    _ => error.masked_with("it").to_string(),
                };
                problems.add(path, message);
                faulty.push(pointer.to_owned());
            }
        }
    }
    if document["version"].is_f64() {
        problems.add("$.version", t!("must be the whole number 1"));
    }
    for pointer in faulty {
        let (parent, name) = pointer.rsplit_once('/')?;
        let of_objects = ["/nodes", "/requirements", "/acceptance_criteria"].contains(&parent);
        match (document.pointer_mut(parent), name.parse::<usize>()) {
            (Some(Value::Object(fields)), _) => {
                drop(fields.remove(&name.replace("~1", "/").replace("~0", "~")))
            }
            // It keeps its place, and so do those after it.
            (Some(Value::Array(items)), Ok(at)) => items[at] = if of_objects { json!({}) } else { json!("") },
            _ => {}
        }
    }
    serde_json::from_value(document).inspect_err(|cause| problems.add("$", cause.to_string())).ok()
}

fn json_path(error: &ValidationError) -> String {
    error.instance_path().iter().fold("$".to_owned(), |path, segment| match segment {
        LocationSegment::Property(name) => format!("{path}.{name}"),
        LocationSegment::Index(at) => format!("{path}[{at}]"),
    })
}
