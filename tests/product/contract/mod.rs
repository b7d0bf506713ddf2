//! From one sentence to a commit, with real git and real processes.

mod alone;
mod autonomous;
mod stopping;
mod trail;

use serde_json::{Value, json};

use crate::job::write;
use crate::pipeline::{DRAFTS, LOW_AT_FIRST};
use crate::project::{Project, Reply};

const UNATTENDED: &str = "--external-policy allow --approve auto";

/// `settings` follow a check that passes.
fn project(settings: &str) -> Project {
    let project = Project::new("1");
    project.user_config(&crate::pipeline::worker(&project.signals));
    project.commit(&[(".agents/config.toml", &format!("[ci]\ncommand = 'true'\n{settings}"))]);
    project
}

impl Project {
    fn part(&self, purpose: &str, code: &str) {
        write(self.signals.join(format!("{purpose}.sh")), code);
    }

    fn wish(&self, requirement: &str) -> Reply {
        let mut command = self.command(env!("CARGO_BIN_EXE_nodgate"));
        Reply::of(command.args(["--json", "run", requirement]).args(UNATTENDED.split(' ')).output().unwrap())
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(&format!(".agents/{path}"))).unwrap()
    }

    fn purposes(&self) -> String {
        self.calls().iter().map(|call| call.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn the_person_consents_edits_the_contract_and_approves_the_change() {
    let project = project("");
    project.nodgate("run note").exits(3);
    assert_eq!(project.calls(), [""; 0]);
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(3);
    assert_eq!(project.purposes(), "planner challenger");

    let mut blueprint = project.detail("task-001")["referral"]["blueprint"].take();
    blueprint["contract"]["acceptance_criteria"] = json!(["It rhymes"]);
    std::fs::write(project.repo.with_file_name("mine.json"), blueprint.to_string()).unwrap();
    let item = project.item("task-001");
    project.nodgate(&format!("accept {item} ../mine.json")).exits(0);
    let shown = project.nodgate(&format!("show {item}")).json;
    assert_eq!(shown["item"]["line"], "Accepted with your edits");
    assert_eq!(shown["body"]["referral"]["blueprint"], blueprint);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting task-001:proposed");
    assert!(project.prompt("builder-task-001-1").contains("It rhymes"));
    project.approve("task-001").exits(0);
    assert_eq!(
        (project.git("log -1 --format=%s"), project.git("status --porcelain")),
        ("note".into(), "".into())
    );
}

#[test]
fn a_title_in_chinese_or_with_a_leading_dash_gets_its_branch_and_leaves_the_trunk_alone() {
    let project = project("[workflow]\nauto_merge = false\nprofile = 'lite'");
    let trunk = project.git("rev-parse main");
    for (wish, branch) in [
        ("添加登录页面", "agent/添加登录页面"),
        ("--force a note", "agent/force-a-note"),
        ("?!", "agent/task-003"),
    ] {
        project.wish(wish).exits(0);
        assert_eq!(project.git(&format!("log -1 --format=%s {branch}")), wish);
    }
    assert_eq!(project.git("rev-parse main"), trunk);
}

#[test]
fn a_feature_branch_never_reaches_the_trunk_and_a_trunk_called_master_works() {
    let project = project("[workflow]\ntrunk_branch = 'main'\nprofile = 'lite'");
    project.git("switch --quiet --create feature");
    project.commit(&[("unrelated.txt", "Mine")]);
    project.wish("Add a note").exits(0);
    assert_eq!(project.git("ls-tree --name-only main unrelated.txt note-task-001.txt"), "note-task-001.txt");

    project.git("switch --quiet main");
    project.git("branch --move master");
    project.wish("Add another").exits(0);
    assert_eq!(
        (project.git("log -1 --format=%s master"), project.git("branch --list main")),
        ("Add another".into(), "".into())
    );
}

#[test]
fn the_evaluator_sees_every_file_that_lands_and_a_key_file_does_not_land_by_itself() {
    let project = project("[workflow]\nprofile = 'lite'");
    project.builder("echo loose > loose.txt; echo dummy > creds.pem");
    project.wish("Add a note").exits(3);
    assert_eq!(project.detail("task-001")["proposal"]["flags"][0]["paths"], serde_json::json!(["creds.pem"]));
    assert!(project.prompt("evaluator-task-001-1").contains("+loose"));
}

#[test]
fn the_check_has_a_shell_and_its_failures_are_told_apart_as_new_or_old() {
    let project = project("");
    project.check("echo FAIL old; ! test -e note-task-001.txt || echo FAIL new; true && false");
    assert_eq!(project.wish("Add a note").exits(1).states(), "failed task-001:blocked");
    assert!(project.prompt("builder-task-001-2").contains("New: FAIL new\nAlready failing: FAIL old"));
    assert_eq!(project.json("tasks/task-001/evaluation-r3.json")["verdict"], "CI_FAIL");
    assert!(!project.purposes().contains("evaluator"));
}

#[test]
fn a_score_of_fifty_lands_nothing() {
    let project = project("");
    project.part(
        "evaluator",
        r#"say '{"scores": {"completeness": 2, "quality": 2, "regression": 2, "design": 50}}'"#,
    );
    assert_eq!(project.wish("Add a note").exits(3).states(), "waiting task-001:reviewing");
    assert_eq!(project.json("tasks/task-001/evaluation-r1.json")["verdict"], "INCONCLUSIVE");
}

#[test]
fn settings_choose_models_hooks_and_language_and_bad_ones_are_named() {
    let mut project = project(
        "[project]\nlang = 'zh'\n[workflow]\napprove = 'auto'\n[native]\nhooks_pre_build = 'echo Mind the gap # ours'\n\
         [hooks]\ntask_start = 'true # usual'\n\
         [models.role_overrides]\nbuilder = ''",
    );
    std::fs::create_dir(project.home().join(".harness")).unwrap();
    std::fs::write(project.home().join(".harness/config.toml"), "[models]\ndefault = 'big'").unwrap();
    project.part("planner", r#"[ "$NODGATE_MODEL" = big ]"#);
    project.builder(r#"[ -z "$NODGATE_MODEL" ]; touch note"#);
    project.nodgate("status").exits(0);
    project.env.push(("HARNESS_WORKFLOW_PROFILE".into(), "lite".into()));

    let output = project.plain("run note --external-policy allow --verbose");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        said.contains("line 6: workflow.approve is not a setting") && said.contains("Visitors can read"),
        "{said}"
    );
    assert_eq!((output.status.code(), project.purposes().as_str()), (Some(3), "planner builder evaluator"));
    let prompt = project.prompt("builder-task-001-1");
    assert!(prompt.contains("Mind the gap") && prompt.contains("in Chinese"), "{prompt}");
    assert!(project.read(".agents/progress.md").starts_with("# 运行 r1 的进度"));
    assert!(project.read(".agents/tasks/task-001/contract-r1.md").starts_with("# 契约"));

    project.write(".agents/config.toml", "[native]\nreview_gate = 'off'");
    assert_eq!(
        project.nodgate("run note").exits(2).error().1,
        ".agents/config.toml, line 2: native.review_gate: unknown variant `off`, expected `eng` or `advisory`."
    );
}

#[test]
fn a_larger_wish_reaches_the_plan_only_as_far_as_the_person_keeps_it() {
    let project = project("");
    project.part("planner", DRAFTS);
    project.nodgate("run shop").exits(3);
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(3);
    assert_eq!(project.git("status --porcelain"), "");
    let item = project.item("task-001");
    project.nodgate(&format!("choose {item} 1 4")).exits(2);
    project.nodgate(&format!("choose {item} 1 3")).exits(0);
    project.nodgate(&format!("approve {item}")).exits(1);

    let tasks = project.nodgate("plan show").json["tasks"].take();
    let read =
        |task: &Value| format!("{} {} {}", task["id"], task["title"], task["depends"]).replace('"', "");
    let tasks: Vec<_> = tasks.as_array().unwrap().iter().map(read).collect();
    assert_eq!(tasks, ["1 Write note 1 []", "2 Add a basket []", "3 Add paying [2]"]);
}
