//! A project's settings come in layers: the environment over the repository's file over the one in
//! `~/.harness`. Each layer is checked by itself, so that a fault is reported where it was written.

use std::collections::BTreeMap;

use nodgate_protocol::{Result, t};
use serde_json::{Value, json};
use toml::Table;
use toml::de::{DeTable, DeValue};

use super::ProjectConfig;
use super::reading::{invalid, line_at, parse};

/// Every key, with a value of its type, or null for text that may be left out.
fn shape() -> Value {
    json!(ProjectConfig::default())
}

/// Each variable, such as `HARNESS_CI_COMMAND`, with its section, its key and its default.
fn variables() -> impl Iterator<Item = (String, (String, String, Value))> {
    let fields = |value: Value| value.as_object().cloned().unwrap_or_default();
    fields(shape()).into_iter().flat_map(move |(section, keys)| {
        fields(keys).into_iter().filter(|key| !key.1.is_object()).map(move |(key, usual)| {
            (format!("HARNESS_{section}_{key}").to_uppercase(), (section.clone(), key, usual))
        })
    })
}

/// The part of an environment that holds settings. Other `HARNESS_` variables can be another tool's keys.
pub fn environment(read: impl Fn(&str) -> Option<String>) -> BTreeMap<String, String> {
    variables().filter_map(|(name, _)| read(&name).map(|value| (name, value))).collect()
}

impl ProjectConfig {
    /// `files` are names and texts, weakest first.
    pub fn layered(files: &[(&str, &str)], environment: &BTreeMap<String, String>) -> Result<Self> {
        let (mut merged, mut warnings) = (Table::new(), Vec::new());
        for (file, text) in files {
            let named = parse::<Self>(file, text)?.workspace.hosts;
            if let Some(host) = named.iter().find(|host| crate::hosts::pattern(host).is_none()) {
                return Err(invalid(t!(
                    "{file}: \"{host}\" is not a host. Write name, name:port or *.name."
                )));
            }
            merge(&mut merged, parse(file, text)?);
            if let Ok(table) = DeTable::parse(text) {
                let mut unknown = Vec::new();
                find_unknown(table.get_ref(), &shape(), "", &mut unknown);
                unknown.sort();
                warnings.extend(unknown.into_iter().map(|(start, key)| {
                    t!(
                        "{file}, line {line}: {key} is not a setting, and is ignored.",
                        line = line_at(text, start)
                    )
                }));
            }
        }
        for (name, (section, key, usual)) in variables() {
            let Some(text) = environment.get(&name) else { continue };
            let typed = text.to_lowercase().parse().ok().filter(|_| usual.is_boolean() || usual.is_number());
            let value = typed.unwrap_or_else(|| toml::Value::String(text.clone()));
            let layer = Table::from_iter([(section, Table::from_iter([(key, value)]).into())]);
            let checked = layer.clone().try_into::<Self>();
            checked.map_err(|cause| {
                invalid(format!("{name}: {}.", cause.message()))
                    .hint(t!("Correct that variable, or unset it."))
            })?;
            merge(&mut merged, layer);
        }
        let config: Self = merged.try_into().map_err(|cause| invalid(cause.to_string()))?;
        if config.integrations.memverse.enabled {
            warnings.push(t!("Memverse is not used: lessons are kept in .agents/reflection.md.").to_owned());
        }
        Ok(Self { warnings, ..config })
    }
}

fn merge(below: &mut Table, above: Table) {
    for (key, value) in above {
        match (below.get_mut(&key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(value)) => merge(inner, value),
            (_, value) => drop(below.insert(key, value)),
        }
    }
}

/// A table that is empty by default takes any key.
fn find_unknown(table: &DeTable, shape: &Value, above: &str, found: &mut Vec<(usize, String)>) {
    let Some(known) = shape.as_object().filter(|known| !known.is_empty()) else { return };
    for (key, value) in table {
        let name = format!("{above}{}", key.get_ref());
        match (known.get(&**key.get_ref()), value.get_ref()) {
            (None, _) => found.push((key.span().start, name)),
            (Some(shape), DeValue::Table(inner)) => find_unknown(inner, shape, &format!("{name}."), found),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Profile;

    #[test]
    fn the_environment_beats_the_project_which_beats_the_home_folder_key_by_key() {
        let home = "[workflow]\nmax_iterations = 5\nprofile = \"lite\"\npass_threshold = 2\n";
        let own = "[workflow]\nmax_iterations = 4\npass_threshold = 4\n";
        let set =
            [("HARNESS_WORKFLOW_MAX_ITERATIONS", "7"), ("HARNESS_CI_COMMAND", "true"), ("HARNESS_KEY", "x")];
        let variables = environment(|name| set.iter().find(|own| own.0 == name).map(|own| own.1.to_owned()));
        assert_eq!(variables.len(), 2);
        let ProjectConfig { workflow, ci, .. } =
            ProjectConfig::layered(&[("home", home), ("own", own)], &variables).unwrap();
        assert_eq!(
            (workflow.max_iterations, workflow.pass_threshold, workflow.profile),
            (7, 4.0, Profile::Lite)
        );
        assert_eq!(ci.command.as_deref(), Some("true"));
    }

    #[test]
    fn a_bad_value_names_its_key_its_line_and_the_choices() {
        for (line, expected) in [
            (
                "profile = \"fast\"",
                "profile: unknown variant `fast`, expected one of `lite`, `standard`, `autonomous`.",
            ),
            ("pass_threshold = 50", "pass_threshold: expected a number from 1 to 5."),
            ("max_iterations = 0", "max_iterations: expected a whole number from 1 to 30."),
        ] {
            let error = ProjectConfig::parse(&format!("[workflow]\n\n{line}\n")).unwrap_err();
            assert_eq!(error.message.english(), format!(".agents/config.toml, line 3: workflow.{expected}"));
        }
        let variables = [("HARNESS_NATIVE_REVIEW_GATE".to_owned(), "off".to_owned())].into();
        let error = ProjectConfig::layered(&[], &variables).unwrap_err();
        assert!(
            error.message.to_string().starts_with("HARNESS_NATIVE_REVIEW_GATE: unknown variant `off`"),
            "{error}"
        );
    }

    #[test]
    fn an_unknown_key_is_a_warning_and_cannot_approve() {
        let text = "[workflow]\napprove = \"auto\"\n[models.driver_defaults]\nmine = \"m\"\n[drivers.roles]\nbulder = \"a\"\n";
        assert_eq!(
            ProjectConfig::parse(text).unwrap().warnings,
            [
                ".agents/config.toml, line 2: workflow.approve is not a setting, and is ignored.",
                ".agents/config.toml, line 6: drivers.roles.bulder is not a setting, and is ignored.",
            ]
        );
    }

    #[test]
    fn a_file_with_every_key_of_harness_orchestrator_gives_no_warning() {
        let text = r#"
            project = { name = "a", description = "", lang = "zh" }
            ci = { command = "", architecture_check = "", frontend_dir = "" }
            drivers = { default = "auto", roles = { planner = "", alignment_evaluator = "codex", advisor = "" } }
            integrations.memverse = { enabled = false, driver = "auto", domain_prefix = "" }
            [models]
            default = ""
            driver_defaults = { cursor = "a" }
            role_overrides = { builder = "", strategist = "b" }
            role_configs.reflector = { model = "c", temperature = 0.2 }
            [workflow]
            mode = "cursor-native"
            profile = "autonomous"
            max_iterations = 3
            pass_threshold = 3.5
            auto_merge = true
            branch_prefix = "agent"
            trunk_branch = "main"
            dual_evaluation = false
            [native]
            adversarial_model = "d"
            adversarial_mechanism = "cli"
            review_gate = "eng"
            hooks_pre_build = ""
            hooks_post_eval = ""
            hooks_pre_ship = ""
            [autonomous]
            enabled = true
            max_tasks_per_session = 10
            progress_report_interval = 5
            consecutive_block_limit = 2
        "#;
        assert_eq!(ProjectConfig::parse(text).unwrap().warnings, [""; 0]);
    }

    #[test]
    fn any_title_makes_a_branch_name() {
        let branch = |title| ProjectConfig::default().workflow.branch(title, "task-001");
        assert_eq!(
            ["--force Add log-in!", "添加登录", "?!"].map(branch),
            ["agent/force-add-log-in", "agent/添加登录", "agent/task-001"]
        );
    }
}
