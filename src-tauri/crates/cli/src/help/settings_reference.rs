//! Keeps docs/reference/config.md true of the code: every key with its type, its default and its comment.

use nodgate_core::config::{ProjectConfig, UserConfig};
use serde_json::Value;

use super::reference::{assert_published, row};

const OPENING: &str = "# Settings

Settings in the window writes these files too, and keeps their comments. A bad value is an error that names the key, the line
and the choices.

| File | Holds | An unknown key is |
|---|---|---|
| Your `config.toml`, [in Nodgate's folder](install.md#where-things-are-kept) | [Agents](agents.md), limits and [budgets](usage.md#budgets) | An error |
| The project's `.agents/config.toml` | Its commands, and how [contracts](contracts.md) run | A warning, since other tools share the file |

A project's key is taken from `HARNESS_SECTION_KEY` in the environment of the command that starts the run, else
`.agents/config.toml`, else `~/.harness/config.toml`. None can name an agent's program, switch the evaluator off or approve a
change.

`ROLE` is `planner`, `builder`, `evaluator`, `alignment_evaluator`, `reviewer`, `strategist`, `reflector` or `advisor`.
";

fn schema<T: schemars::JsonSchema>() -> Value {
    let settings = schemars::generate::SchemaSettings::default().with(|own| own.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().into()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The words that an enum allows.
fn choices(schema: &Value) -> Vec<String> {
    let own = list(&schema["enum"]).iter().chain([&schema["const"]]).filter_map(Value::as_str);
    let inner = ["oneOf", "anyOf"].iter().flat_map(|key| list(&schema[key])).flat_map(choices);
    own.map(|word| format!("`{word}`")).chain(inner).collect()
}

fn kind(schema: &Value) -> String {
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        _ if !choices(schema).is_empty() => choices(schema).join(", "),
        Some("array") => format!("list of {}", kind(&schema["items"])),
        Some("object") => format!("table of {}", kind(&schema["additionalProperties"])),
        Some("string") => "text".into(),
        Some("integer") => "whole number".into(),
        Some("boolean") => "`true`, `false`".into(),
        other => other.unwrap().into(),
    }
}

/// `comment` is that of a table whose keys are the roles, which share one row.
fn rows(key: &str, schema: &Value, default: &Value, comment: Option<&str>) -> String {
    let comment = schema["description"].as_str().or(comment);
    let default = if default.is_null() { &schema["default"] } else { default };
    let below = |name: &str| format!("{key}.{name}").trim_start_matches('.').to_owned();
    match schema["properties"].as_object().or(schema["items"]["properties"].as_object()) {
        Some(keys) if keys.contains_key("strategist") => {
            rows(&below("ROLE"), &keys["strategist"], &Value::Null, comment)
        }
        Some(keys) => {
            keys.iter().map(|(name, inner)| rows(&below(name), inner, &default[name], None)).collect()
        }
        None => {
            let is_blank = ["null", "\"\"", "[]", "{}"].contains(&default.to_string().as_str());
            let default = if is_blank { String::new() } else { format!("`{default}`") };
            let comment = comment.unwrap_or_else(|| panic!("{key} has no comment"));
            row(&[&format!("`{key}`"), &kind(schema), &default, comment.trim_end_matches('.')])
        }
    }
}

#[test]
fn the_settings_reference_is_current() {
    let table = |schema| {
        format!(
            "| Key | Takes | Default | Meaning |\n|---|---|---|---|\n{}",
            rows("", &schema, &Value::Null, None)
        )
    };
    let own = table(schema::<UserConfig>());
    let project = table(schema::<ProjectConfig>());
    let page = format!(
        "{OPENING}\n## Yours\n\nEach worker is one `[[workers]]` table, and each [runner](runners.md) one `[[runners]]`.\n\n{own}\n## A project's\n\n{project}"
    );
    assert_published("config.md", &page);
}
