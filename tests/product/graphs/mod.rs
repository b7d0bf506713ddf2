//! Task graphs and delegated tasks, from the file to the commit.

mod delegation;
mod history;
mod people;
mod verification;

use serde_json::{Value, json};

use crate::project::{Project, Reply};

/// Two builders, `first` and `second`, which tell themselves apart by `$WORKER`, and the reviewer.
pub fn shop() -> Project {
    let project = Project::new("1");
    project.commit(&[
        ("src/total.sh", "echo 12\n"),
        ("docs/fees.md", "Delivery costs 2.\n"),
        ("payroll.csv", "salaries\n"),
    ]);
    let workers = [("first", "builder"), ("second", "builder"), ("reviewer", "reviewer")];
    project.user_config(&workers.map(|(id, role)| project.worker(id, role)).concat());
    project.builder("REPORT='The cause is in src/total.sh:1.'");
    project
}

/// A node that only reads, with these template checks.
pub fn reader(id: &str, checks: &[&str]) -> Value {
    json!({"node_id": id, "objective": format!("Look into {id}"), "requirement_refs": ["R1"], "verifier_plan": {"template_checks": checks}})
}

fn writer(id: &str, path: &str, checks: &[&str]) -> Value {
    let mut node = reader(id, checks);
    (node["execution_mode"], node["write_paths"], node["allowed_paths"]) =
        ("patch".into(), json!([path]), json!(["src"]));
    node
}

pub fn graph(check: &str, nodes: &[Value]) -> Value {
    json!({
        "version": 1,
        "root_goal": "Charge for delivery once",
        "requirements": [{"id": "R1", "text": "The total is 10"}],
        "acceptance_criteria": [{"id": "A1", "description": "The total is right", "check": check, "requirement_refs": ["R1"]}],
        "nodes": nodes,
    })
}

impl Project {
    /// Runs `command` on a task graph, which is kept outside the repository.
    #[track_caller]
    pub fn on_graph(&self, command: &str, graph: &Value) -> Reply {
        let file = self.signals.join("graph.json");
        std::fs::write(&file, graph.to_string()).unwrap();
        self.nodgate(&format!("{command} --plan-file {}", file.display()))
    }

    #[track_caller]
    pub fn execute(&self, graph: &Value) -> Reply {
        self.on_graph("graph-run --execute --external-policy allow --max-parallel 4", graph)
    }
}

impl Reply {
    fn report(&self, task: &str) -> &Value {
        self.json["reports"].as_array().unwrap().iter().find(|report| report["task"] == task).unwrap()
    }

    /// A node's failures as "worker code".
    pub fn failures(&self, task: &str) -> Vec<String> {
        let failure = |one: &Value| {
            format!("{} {}", one["worker"].as_str().unwrap_or("-"), one["code"].as_str().unwrap())
        };
        self.report(task)["failures"].as_array().unwrap().iter().map(failure).collect()
    }
}

#[test]
fn decomposing_and_a_dry_run_start_nothing() {
    let project = shop();
    let graph = graph("command_exit_zero:touch ran", &[writer("mend", "src/total.sh", &["tests_pass"])]);
    let assignment = project.on_graph("decompose", &graph).exits(0).json["assignments"]["mend"].take();
    assert_eq!((&assignment["worker_id"], &assignment["fallbacks"]), (&json!("first"), &json!(["second"])));
    assert_eq!(assignment["risk_manifest"]["commands"], json!(["true"]));
    let dry = project.on_graph("graph-run --external-policy allow --pin mend=second", &graph).exits(0).json;
    assert_eq!(
        (&dry["assignments"]["mend"]["worker_id"], &dry["tasks"]),
        (&json!("second"), &json!([{"id": "mend", "state": "pending"}]))
    );
    assert_eq!((project.calls(), &project.nodgate("status").json["run"]), (vec![], &Value::Null));

    let preview = project
        .nodgate("decompose --goal Tidy --requirement Index --requirement Links --path docs")
        .exits(0)
        .json;
    assert_eq!(
        project.on_graph("decompose", &preview["task_graph"]).exits(0).json["assignments"],
        preview["assignments"]
    );
}

#[test]
fn a_faulty_graph_is_refused_with_every_path() {
    let project = shop();
    std::os::unix::fs::symlink(&project.signals, project.repo.join("out")).unwrap();
    let graph = graph("tests_pass", &[writer("a", "out/calls", &["nonsense"])]);
    for command in ["decompose", "graph-run --execute"] {
        let refusal = project.on_graph(command, &graph).exits(2);
        let (code, message) = refusal.error();
        let paths = ["$.nodes[0].write_paths[0]: ", "$.nodes[0].verifier_plan.template_checks[0]: "];
        assert!(code == "plan_invalid" && paths.iter().all(|path| message.contains(path)), "{message}");
    }
    let never = project.on_graph(
        "graph-run --execute --external-policy never",
        &self::graph("tests_pass", &[reader("a", &["tests_pass"])]),
    );
    assert_eq!(never.exits(2).error().0, "policy_refused");
}

#[test]
fn nodes_see_only_their_paths_build_on_each_other_and_land_as_one_commit_once_approved() {
    let project = shop();
    project.check("test $(sh src/total.sh) = 10");
    project.write("notes/background.md", "Not committed.\n");
    project.builder(
        r#"{ find . -name .git -prune -o -type f -print; git ls-files | sed s,^,./,; } | sort -u | xargs > "$SIGNALS/saw-$NODGATE_TASK"
        case $NODGATE_TASK in
            find) REPORT='The fee is added twice in src/total.sh:1.' ;;
            mend) echo 'echo 10' > src/total.sh ;;
            tell) sh src/total.sh > docs/fees.md ;;
        esac"#,
    );
    let (mut find, mut mend) =
        (reader("find", &["output_matches:twice"]), writer("mend", "src/total.sh", &["tests_pass"]));
    (find["allowed_paths"], find["context_packs"], find["output_type"]) =
        (json!(["src"]), json!(["notes"]), "a table".into());
    mend["dependencies"] = json!(["find"]);
    let mut tell = writer("tell", "docs/fees.md", &["file_contains:docs/fees.md:10"]);
    (tell["dependencies"], tell["allowed_paths"], tell["artifact_inputs"]) =
        (json!(["mend"]), json!([]), json!(["src/total.sh"]));
    let mut graph = graph("command_exit_zero:grep -q 10 docs/fees.md", &[find, mend, tell]);
    graph["constraints"] = json!(["Leave the prices alone"]);

    project.on_graph("graph-run --execute", &graph).exits(3);
    let sheet = project.detail("-")["sheet"].take();
    let commands: Vec<_> =
        sheet["commands"].as_array().unwrap().iter().map(|command| &command["command"]).collect();
    assert_eq!((&sheet["files"], project.calls().len()), (&json!(3), 0));
    assert_eq!(commands, ["test $(sh src/total.sh) = 10", "grep -q 10 docs/fees.md"]);
    project.approve("-").exits(0);
    assert_eq!(
        project.nodgate("wait r1").exits(3).states(),
        "waiting find:proposed mend:proposed tell:proposed all:proposed"
    );

    let saw = ["find", "mend", "tell"]
        .map(|task| std::fs::read_to_string(project.signals.join(format!("saw-{task}"))).unwrap());
    assert_eq!(
        saw,
        ["./notes/background.md ./src/total.sh\n", "./src/total.sh\n", "./docs/fees.md ./src/total.sh\n"]
    );
    assert!(project.prompt("builder-find-1").contains("Give the result as: a table"));
    for told in ["The fee is added twice", "Leave the prices alone", "R1: The total is 10"] {
        assert!(project.prompt("builder-mend-1").contains(told), "{told}");
    }
    assert_eq!((project.open_decisions().len(), project.read("src/total.sh").as_str()), (1, "echo 12\n"));
    assert_eq!(project.nodgate("delegations r1").json["accepted"], true);
    project.approve("all").exits(0);
    project.nodgate("wait r1").exits(0);
    assert_eq!(
        project.git("show --format=%s --name-only"),
        "Charge for delivery once\n\ndocs/fees.md\nsrc/total.sh"
    );
}

#[test]
fn nodes_with_nested_write_paths_take_turns_and_each_starts_from_the_last_ones_result() {
    let project = shop();
    project.builder(r#"echo "$NODGATE_TASK" >> docs/fees.md"#);
    let nodes = [("a", "docs"), ("b", "docs/fees.md"), ("c", "docs")].map(|(id, path)| writer(id, path, &[]));
    project.execute(&graph("patch_non_empty", &nodes)).exits(3);
    project.approve("all").exits(0);
    assert_eq!(project.calls(), ["builder a 1", "builder b 1", "builder c 1"]);
    assert_eq!(project.read("docs/fees.md"), "Delivery costs 2.\na\nb\nc\n");
}

#[test]
fn a_graph_goes_on_after_the_daemon_is_killed() {
    let project = shop();
    project.builder("wait_for go; REPORT=Found");
    let graph = graph("output_matches:Found", &[reader("a", &["output_matches:Found"])]);
    project.on_graph("graph-run --execute --external-policy allow --detach", &graph).exits(0);
    project.await_call("builder a 1");
    project.kill_daemon();
    project.signal("go");
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded a:done all:done");
    assert_eq!(project.calls(), ["builder a 1"]);
}

#[test]
fn a_decomposition_is_recorded_with_the_assignments_that_it_got() {
    let project = shop();
    let graph = graph("tests_pass", &[reader("find", &["tests_pass"])]);
    let record = project.on_graph("decompose", &graph).exits(0).json["record"].as_str().unwrap().to_owned();
    project.on_graph("decompose --pin find=second", &graph).exits(0);
    project.on_graph("decompose", &json!({"version": 1})).exits(2);
    project.user_config(&project.workers());

    let listed = project.nodgate("decompose --list").exits(0).json["records"].take();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["id"]), (1, &json!(record)));
    let shown = project.nodgate(&format!("decompose --record {record}")).exits(0).json;
    assert_eq!(
        (&shown["assignments"]["find"]["worker_id"], &shown["task_graph"]),
        (&json!("second"), &graph)
    );
    assert_eq!(project.nodgate("decompose --record ../marks").error().0, "not_found");
}

#[test]
fn an_empty_list_of_requirements_accounts_for_none_whatever_the_self_review_says() {
    let project = shop();
    project.builder(r#"REPORT='Looked.", "requirements": [], "note": "'"#);
    let own_check =
        project.execute(&graph("output_matches:Looked", &[reader("find", &["requirement_coverage"])]));
    assert_eq!(own_check.exits(1).failures("find"), ["first check_failed", "second check_failed"]);
    project.builder(r#"echo 'echo 10' > src/total.sh; REPORT='Mended.", "requirements": [], "note": "'"#);
    let roots_check = project
        .execute(&graph("requirement_coverage", &[writer("find", "src/total.sh", &["patch_non_empty"])]));
    assert_eq!(roots_check.exits(1).failures("all"), ["- check_failed"]);
}

#[test]
fn a_monitor_looks_again_at_the_files_as_they_are_until_it_says_that_it_is_over() {
    let project = shop();
    project.write("build.log", "Compiling\n");
    project.builder(
        r#"if grep -q Linked build.log; then more=false; else more=true; fi
        REPORT="$(tail -n 1 build.log)\", \"watching\": $more, \"note\": \"""#,
    );
    let mut node = reader("watch", &["output_matches:Linked"]);
    node["execution_mode"] = "monitor".into();
    node["allowed_paths"] = json!(["build.log"]);
    let graph = graph("output_matches:Linked", &[node]);
    project.on_graph("graph-run --execute --external-policy allow --detach", &graph).exits(0);
    project.await_call("builder watch 2");
    project.write("build.log", "Compiling\nLinked\n");
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded watch:done all:done");
    assert_eq!(project.calls(), ["builder watch 1", "builder watch 2", "builder watch 3"]);
}
