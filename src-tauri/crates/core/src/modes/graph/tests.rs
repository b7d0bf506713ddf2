use std::collections::BTreeMap;

use nodgate_protocol::{Delegation, WorkerKind};
use serde_json::json;

use super::*;
use crate::assignment::{Applicant, default_profile};
use crate::config::WorkerConfig;
use crate::verification::Template;

fn sample() -> Value {
    json!({
        "version": 1,
        "root_goal": "Stop charging twice for delivery",
        "requirements": [
            {"id": "R1", "text": "Delivery is charged once"},
            {"id": "C1", "text": "Prices stay as they are", "kind": "constraint"},
        ],
        "acceptance_criteria": [{"id": "A1", "description": "One charge", "check": "tests_pass", "requirement_refs": ["R1"]}],
        "nodes": [
            {
                "node_id": "mend", "objective": "Charge once", "requirement_refs": ["R1", "C1"], "dependencies": ["find"],
                "execution_mode": "patch", "allowed_paths": ["/shop/cart/"], "write_paths": ["cart/./total.js", "notes.md"],
            },
            {"node_id": "find", "objective": "Find the second charge", "verifier_plan": {"template_checks": ["output_matches:(?<!no )cause"]}},
        ],
    })
}

fn valid(document: Value) -> Result<Valid, Vec<GraphProblem>> {
    read(document, &Place { root: "/shop".as_ref(), escapes: &|path| path.starts_with("link") })
}

fn problems(change: impl FnOnce(&mut Value)) -> Vec<String> {
    let mut document = sample();
    change(&mut document);
    let mut lines: Vec<_> = valid(document)
        .err()
        .into_iter()
        .flatten()
        .map(|problem| format!("{} {}", problem.path, problem.message))
        .collect();
    lines.sort();
    lines
}

fn compiled(document: Value, pins: &[(&str, &str)]) -> Compiled {
    let applicant = |(id, tools): (&str, &[&str])| {
        let worker = WorkerConfig::new(id, WorkerKind::Codex).describe();
        let mut profile = default_profile(&worker);
        profile.capabilities.tools = tools.iter().map(|&tool| tool.into()).collect();
        Applicant { worker, profile, barred: None, history: Vec::new() }
    };
    let applicants = [("reader", &["read"][..]), ("writer", &["read", "patch"])].map(applicant);
    let pins: BTreeMap<_, _> = pins.iter().map(|&(node, worker)| (node.into(), worker.into())).collect();
    compile(
        valid(document).unwrap(),
        &Surroundings { applicants: &applicants, pins: &pins, checks: &["make test".into()] },
    )
}

#[test]
fn faults_of_shape_and_of_sense_are_all_reported_with_their_paths() {
    let found = problems(|graph| {
        graph["version"] = 2.into();
        graph["constraints"] = Value::Null;
        graph["nodes"][0]["model"] = "best".into();
        graph["nodes"][0]["execution_mode"] = "edit".into();
        graph["nodes"][0]["dependencies"] = json!([7, "gone"]);
        graph["nodes"][1]["soft_capability_weights"] = json!({"debugging": 1.5, "charm": 1});
        graph["nodes"][1].as_object_mut().unwrap().remove("objective");
        graph["requirements"].as_array_mut().unwrap().push(json!({"id": "R2", "text": "A receipt"}));
    });
    assert_eq!(
        found,
        [
            "$.constraints it is not of type \"array\"",
            "$.nodes[0].dependencies[0] it is not of type \"string\"",
            "$.nodes[0].dependencies[1] there is no node \"gone\"",
            "$.nodes[0].execution_mode must be one of [\"read_only\",\"patch\",\"execute\",\"monitor\"]",
            "$.nodes[0].model is not a known field",
            "$.nodes[1].objective is missing",
            "$.nodes[1].soft_capability_weights.charm is not a known field",
            "$.nodes[1].soft_capability_weights.debugging it is greater than the maximum of 1",
            "$.requirements[2] \"R2\" is required, and no node and no acceptance criterion names it",
            "$.version 1 was expected",
        ]
    );
}

#[test]
fn each_rule_refuses_what_it_should_and_nothing_else() {
    assert_eq!(problems(|_| {}), [""; 0]);
    let checks = "/nodes/1/verifier_plan/template_checks";
    for (pointer, value, expected) in [
        ("/version", json!(1.0), "$.version must be the whole number 1"),
        ("/root_goal", json!(" "), "$.root_goal is blank"),
        ("/nodes/0/dependencies", json!(["mend"]), "mend depends on itself"),
        ("/nodes/0/execution_mode", json!("read_only"), "forbids write_paths"),
        ("/nodes/0/write_paths/0", json!("../other"), "lies outside"),
        ("/nodes/0/write_paths/0", json!("/shopping/a"), "lies outside"),
        ("/nodes/0/write_paths/0", json!(".GIT/hooks/pre-commit"), "git's own"),
        ("/nodes/0/write_paths/0", json!(".agents/config.toml"), "for the person alone"),
        ("/nodes/0/allowed_paths/0", json!("api/.env"), "holds secrets"),
        ("/nodes/0/allowed_paths/0", json!("link/a"), "through a link"),
        ("/acceptance_criteria/0/check", json!("file_exists"), "needs an argument"),
        (checks, json!([]), "needs a template check"),
        (checks, json!(["looks_good"]), "is not a known check"),
        (checks, json!(["tests_pass", "tests_pass"]), "[1] is listed twice"),
        (checks, json!(["patch_non_empty"]), "only for a node that makes a patch"),
        (checks, json!(["output_matches:("]), "is not a valid pattern"),
        (checks, json!(["file_contains:/etc/passwd:root"]), "lies outside"),
    ] {
        let found = problems(|graph| *graph.pointer_mut(pointer).unwrap() = value);
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{expected}: {found:?}");
    }
    assert_eq!(
        problems(|graph| graph["nodes"][1]["dependencies"] = json!(["mend"])),
        ["$.nodes[0].dependencies form a cycle: mend and find wait for each other"]
    );
    assert_eq!(
        problems(|graph| graph["interaction_mode"] = "plan".into()),
        ["$.nodes[0].execution_mode must be read_only, since interaction_mode is plan"]
    );
}

#[test]
fn any_value_in_any_place_is_read_or_refused_with_a_reason() {
    fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
        let inner = value.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
        let items =
            value.as_array().into_iter().flatten().enumerate().map(|(at, value)| (at.to_string(), value));
        inner.chain(items).for_each(|(key, value)| pointers(value, format!("{at}/{key}"), found));
        found.push(at);
    }
    let mut all = Vec::new();
    pointers(&sample(), String::new(), &mut all);
    for (pointer, value) in all.iter().flat_map(|at| {
        [json!(null), json!(-1.5), json!("é"), json!([[]]), json!({"a/~b": 1})].map(|value| (at, value))
    }) {
        let mut document = sample();
        *document.pointer_mut(pointer).unwrap() = value;
        match valid(document.clone()) {
            Ok(_) => drop(compiled(document, &[])),
            Err(problems) => assert!(!problems.is_empty(), "{document}"),
        }
    }
}

#[test]
fn a_graph_is_taken_up_to_its_limits_and_refused_past_them() {
    let chain = |length: usize| {
        let node = |at: usize| {
            let before = Vec::from_iter(at.checked_sub(1).map(|before| format!("n{before}")));
            json!({"node_id": format!("n{at}"), "objective": "Look", "dependencies": before,
                "requirement_refs": ["R1", "C1"], "verifier_plan": {"template_checks": ["output_matches:a+"]}})
        };
        let mut graph = sample();
        graph["nodes"] = (0..length).map(node).collect();
        graph
    };
    assert_eq!(compiled(chain(MOST_NODES), &[]).view.assignments.len(), MOST_NODES);
    assert_eq!(valid(chain(MOST_NODES + 1)).unwrap_err()[0].message, "has 10001 nodes; the limit is 10000");
    assert_eq!(valid(" ".repeat(MOST_BYTES + 1).into()).unwrap_err()[0].message, "is larger than 10 MB");
    assert!(valid("[".repeat(100_000).into()).unwrap_err()[0].message.contains("recursion limit"));
}

#[test]
fn each_node_gets_a_worker_that_can_do_it_and_a_manifest_of_all_that_it_is_sent() {
    let view = compiled(sample(), &[]).view;
    assert_eq!(view.nodes.iter().map(|node| node.id.as_str()).collect::<Vec<_>>(), ["find", "mend"]);
    let [find, mend] = ["find", "mend"].map(|id| &view.assignments[&id.into()]);
    assert_eq!((&find.worker_id, &find.fallbacks[..]), (&Some("reader".into()), &["writer".into()][..]));
    assert_eq!((&mend.worker_id, &mend.fallbacks[..]), (&Some("writer".into()), &[][..]));
    let sent = |assignment: &nodgate_protocol::NodeAssignment| {
        assignment.risk_manifest.clone().unwrap().transmitted_paths
    };
    assert_eq!([sent(find), sent(mend)], [&["."][..], &["cart", "notes.md"]]);
}

#[test]
fn a_pin_beats_the_score_but_not_the_hard_filter() {
    let compiled = compiled(sample(), &[("find", "writer"), ("mend", "reader")]);
    assert_eq!(compiled.view.assignments[&"find".into()].worker_id, Some("writer".into()));
    assert_eq!(
        compiled.problems[0].message,
        "No eligible worker for mend. reader: it only reads, and this task makes a change."
    );
}

#[test]
fn a_goal_and_requirements_make_a_graph() {
    let work =
        Delegation { goal: "Tidy up".into(), write_paths: vec!["docs".into()], ..Delegation::default() };
    let outline = Outline {
        work: work.clone(),
        requirements: vec!["Index".into(), "Links".into()],
        ..Outline::default()
    };
    let view = compiled(outline.task_graph(), &[]).view;
    assert_eq!(view.nodes.iter().map(|node| node.objective.as_str()).collect::<Vec<_>>(), ["Index", "Links"]);
    let outline =
        Outline { work, steps: vec!["Read".into(), "Plan".into()], plan_only: true, ..Outline::default() };
    let view = compiled(outline.task_graph(), &[]).view;
    assert_eq!((&view.nodes[1].depends[..], view.nodes[1].checks.len()), (&["node-1".into()][..], 1));
}

#[test]
fn the_published_schema_is_the_one_that_graphs_are_held_to() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/reference/task-graph.schema.json");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(file, format!("{:#}\n", schema())).unwrap();
    }
    let published: Value = serde_json::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    assert!(published == schema(), "run `UPDATE_GENERATED=1 cargo test published_schema`");
}

#[test]
fn a_path_is_read_as_it_was_meant_or_refused() {
    let place = Place { root: "/shop".as_ref(), escapes: &|_| false };
    for typed in [" cart/tax ", r"cart\tax", "cart/tax/**", "./cart/tax/**/*"] {
        assert_eq!(place.resolve(typed).as_deref(), Ok("cart/tax"));
    }
    for (typed, fault) in
        [("cart/*.js", "is a pattern"), ("~/notes", "lies outside"), (r"C:\shop", "lies outside")]
    {
        assert!(place.resolve(typed).unwrap_err().starts_with(fault), "{typed}");
    }
    let spaced = Template::parse("file_contains: cart/tax.js: rate");
    assert_eq!(spaced, Template::parse("file_contains:cart/tax.js:rate"));
    assert_eq!(problems(|graph| graph["$schema"] = "task-graph.schema.json".into()), [""; 0]);
}

#[test]
fn a_misspelt_check_and_a_graph_that_only_claims_verify_are_warned_of() {
    let warnings = |check: &str| {
        let mut graph = sample();
        graph["acceptance_criteria"][0]["check"] = check.into();
        graph["nodes"] = json!([{
            "node_id": "say", "objective": "Say why", "requirement_refs": ["R1", "C1"],
            "verifier_plan": {"template_checks": ["requirement_coverage"]},
        }]);
        compiled(graph, &[]).view.warnings.concat()
    };
    assert_eq!(warnings("tests_pass"), "");
    assert!(warnings("test_pass").starts_with("For A1: the check is not a known template"));
    assert!(warnings("requirement_coverage").starts_with("For say: only the worker's own account"));
}
