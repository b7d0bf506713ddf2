//! Shipping, against a bare repository beside the project and a stand-in for GitHub.

use std::fs;

use nodgate_protocol::methods::{ShipPush, ToolCall};
use nodgate_protocol::{ErrorCode, methods};
use serde_json::{Value, json};

use crate::forges::stand_in::{StandIn, github_pull};
use crate::forges::{connect, fork};
use crate::job::{script, write};
use crate::project::Project;

const SHIP: &str = "ship --external-policy allow";

const ANSWERS: [(&str, &str); 2] = [
    (
        "planner",
        r#"{"spec": "Small.", "contract": {"deliverables": ["A note"], "acceptance_criteria": ["It exists"]}}"#,
    ),
    (
        "evaluator",
        r#"{"scores": {"completeness": 5, "quality": 5, "regression": 5, "design": 5}, "feedback": []}"#,
    ),
];

/// Its remote has a site's address, which git is told to read as the bare repository's.
fn on_site(tasks: &str, trunk: &str) -> (Project, StandIn) {
    let mut project = Project::new(tasks);
    project.git(&format!("branch --move {trunk}"));
    let site = connect(&mut project, trunk);
    let judges = ANSWERS.map(|(role, _)| project.worker(role, role));
    project.user_config(&(project.workers() + &judges.concat() + &site.config("github")));
    for (role, answer) in ANSWERS {
        write(project.signals.join(format!("{role}.sh")), &format!("echo '{answer}'; exit"));
    }
    (project, site)
}

fn published(tasks: &str, trunk: &str) -> Project {
    on_site(tasks, trunk).0
}

fn commit(project: &Project, subject: &str, path: &str, content: &str) {
    project.write(path, content);
    project.git(&format!("add --force {path}"));
    project.git(&format!("commit --quiet --message={subject} --author=Author<author@example.com>"));
}

/// Someone else adds to the remote's trunk. The project is left on a new branch from before that.
fn fall_behind(project: &Project, trunk: &str, path: &str) {
    project.git("switch --quiet --detach");
    commit(project, "Theirs", path, "theirs\n");
    project.git(&format!("push --quiet ../remote.git HEAD:{trunk}"));
    project.git(&format!("switch --quiet --create feature {trunk}"));
}

fn remote(project: &Project, arguments: &str) -> String {
    project.git(&format!("--git-dir=../remote.git {arguments}"))
}

fn branches(project: &Project) -> String {
    remote(project, "for-each-ref --format=%(refname:short)")
}

fn state(reply: &Value) -> &str {
    reply["shipment"]["state"]["type"].as_str().unwrap()
}

#[test]
fn a_branch_is_brought_up_to_date_vetted_and_pushed_only_when_asked() {
    let (project, site) = on_site("1", "main");
    fall_behind(&project, "main", "theirs.txt");
    commit(&project, "Menu", "menu.txt", "tea\n");
    commit(&project, "Hours", "hours.txt", "nine\n");
    project.check("test -e theirs.txt");
    let before = project.git("rev-parse HEAD main");

    let ready = project.nodgate(SHIP).exits(3).json;
    assert_eq!((state(&ready), branches(&project).as_str()), ("ready", "main"));
    assert!(!project.calls().iter().any(|call| call.starts_with("builder")), "{:?}", project.calls());

    let pushed = project.nodgate("ship --resume --push").exits(0).json;
    assert_eq!(pushed["shipment"]["state"]["request"]["address"], format!("{}/acme/shop/pull/7", site.url));
    assert_eq!(
        remote(&project, "log --format=%s:%an --max-count=4 agent/menu"),
        "Prepare:Tester\nHours:Author\nMenu:Author\nTheirs:Author"
    );
    assert_eq!(
        (project.git("rev-parse HEAD main"), project.git("status --porcelain")),
        (before, String::new())
    );
    let opened = || site.heard("POST /repos/acme/shop/pulls");
    let sent = opened().remove(0).0;
    assert_eq!([&sent["head"], &sent["base"], &sent["title"]], ["agent/menu", "main", "Menu"]);
    for part in
        ["- Hours", "Approved by", "With everything in, passed: test -e theirs.txt", "Files changed: 3"]
    {
        assert!(sent["body"].as_str().unwrap().contains(part), "no {part} in {sent}");
    }

    // More work on the shipped branch goes to the same pull request.
    let mut pull = github_pull();
    pull["head"]["ref"] = "agent/menu".into();
    site.set("GET /repos/acme/shop/pulls", json!([pull]));
    project.git("switch --quiet agent/menu");
    commit(&project, "More", "more.txt", "more\n");
    project.nodgate(&format!("{SHIP} --push")).exits(0);
    assert_eq!(remote(&project, "log --format=%s --max-count=1 agent/menu"), "More");
    assert_eq!(opened().len(), 1);
}

#[test]
fn what_the_pre_ship_hook_objects_to_is_fixed_in_one_more_commit_and_the_whole_is_reviewed() {
    let project = published("1", "main");
    let settings = "[ci]\ncommand = 'true'\n[workflow]\nbranch_prefix = 'out'\n[native]\nhooks_pre_ship = 'test -e note-task-001.txt'\n";
    project.commit(&[(".agents/config.toml", settings)]);
    project.git("push --quiet origin main");
    commit(&project, "Menu", "menu.txt", "green tea\n");

    project.nodgate("ship").exits(3);
    assert!(project.detail("-")["sheet"]["commands"].to_string().contains("test -e note-task-001.txt"));
    project.approve("-").exits(0);
    let waiting = project.nodgate("ship --resume --push").exits(3);
    assert_eq!(
        (waiting.states().as_str(), branches(&project).as_str()),
        ("waiting task-001:proposed", "main")
    );
    assert!(project.prompt("evaluator-task-001-1").contains("+green tea"));

    project.approve("task-001").exits(0);
    project.nodgate("ship --resume --push").exits(0);
    assert_eq!(remote(&project, "log --format=%s main..out/menu"), "Get ready to ship: Menu\nMenu");
}

#[test]
fn a_shipment_that_only_its_builders_provider_reviews_claims_no_other() {
    for (judged_by, is_same) in [("builder-provider", true), ("evaluator-provider", false)] {
        let project = published("1", "main");
        let settings = project.nodgate_home().join("config.toml");
        let text = fs::read_to_string(settings).unwrap();
        project.user_config(
            &text.replace("evaluator-provider", judged_by).replace("reviewer-provider", judged_by),
        );
        project.nodgate("work all --external-policy allow --approve auto").exits(0);
        project.nodgate(&format!("{SHIP} --run r1"));
        let trail = project.nodgate("trail r2").json;
        let reviews =
            trail["tasks"][0]["rounds"][0]["reviews"].as_array().unwrap_or_else(|| panic!("{trail}"));
        let last = reviews.iter().find(|review| review["lens"] == "cross_model").unwrap();
        assert_eq!(last["same_provider"], is_same);
        assert_eq!(last["name"], if is_same { "Further review" } else { "Cross-model review" });
    }
}

#[test]
fn getting_the_latest_goes_again_if_another_fetch_holds_the_remotes_branch() {
    let project = published("1", "main");
    fall_behind(&project, "main", "theirs.txt");
    project.git("checkout --quiet main");
    project.git("update-ref refs/remotes/origin/main main");
    let lock = project.repo.join(".git/refs/remotes/origin/main.lock");
    let other =
        format!("if [ -e {lock:?} ]; then rm {lock:?}; else touch {lock:?}; fi; exec git upload-pack \"$@\"");
    let other = script(project.signals.join("upload-pack"), &other);
    let configured =
        project.command("git").args(["config", "remote.origin.uploadpack", &format!("{other:?}")]).status();
    assert!(configured.unwrap().success());
    project.nodgate("git pull").exits(0);
    assert!(project.repo.join("theirs.txt").exists() && !lock.exists());
}

#[test]
fn a_run_on_a_feature_branch_of_a_master_repository_ships_only_its_own_commits() {
    let (project, site) = on_site("1 2", "master");
    fall_behind(&project, "master", "theirs.txt");
    commit(&project, "Unrelated", "private.txt", "mine\n");
    project.nodgate("work --sequential --approve auto --external-policy allow").exits(0);
    site.set_whole("GET /repos/acme/shop/pulls", 401, &[], "");

    let pushed = project.nodgate(&format!("{SHIP} --run r1 --push")).exits(0).json["shipment"].take();
    let branch = pushed["branch"].as_str().unwrap();
    assert_eq!(
        remote(&project, &format!("diff --name-only master {branch}")),
        "Plans.md\nnote-1.txt\nnote-2.txt"
    );
    assert_eq!(remote(&project, &format!("rev-list --count master..{branch}")), "3");
    assert_eq!(remote(&project, &format!("show {branch}:Plans.md")).matches("cc:done").count(), 2);
    let address = pushed["state"]["request"]["address"].as_str().unwrap();
    assert!(address.starts_with(&format!("{}/acme/shop/compare/master...{branch}?", site.url)), "{address}");
    assert!(pushed["description"].as_str().unwrap().contains("## Run r1: 2 of 2 done"));
}

#[test]
fn an_all_chinese_requirement_is_built_on_a_branch_of_its_own_from_the_named_trunk() {
    let project = published("1", "develop");
    project
        .commit(&[(".agents/config.toml", "[ci]\ncommand = 'true'\n[workflow]\ntrunk_branch = 'develop'\n")]);
    project.git("push --quiet origin develop develop~1:refs/heads/main");
    fall_behind(&project, "develop", "theirs.txt");
    commit(&project, "Unrelated", "private.txt", "mine\n");
    let before = project.git("rev-parse HEAD develop");

    project.nodgate(&format!("{SHIP} 添加登录 --approve auto --push")).exits(0);
    assert_eq!(remote(&project, "log --format=%s develop..agent/添加登录"), "添加登录");
    assert_eq!(project.git("rev-parse HEAD develop"), before);
}

#[test]
fn without_auto_merge_an_approved_change_waits_on_its_own_branch_and_is_shipped_from_there() {
    let project = published("1", "main");
    project.commit(&[(".agents/config.toml", "[ci]\ncommand = 'true'\n[workflow]\nauto_merge = false\n")]);
    project.git("push --quiet origin main");
    project.nodgate("run Menu --approve auto --external-policy allow").exits(0);
    project.nodgate(&format!("{SHIP} --run r1 --push")).exits(0);
    assert_eq!(project.git("branch --format=%(refname:short)"), "agent/menu\nmain");
    assert_eq!(remote(&project, "rev-parse agent/menu main"), project.git("rev-parse agent/menu main"));
}

#[test]
fn a_change_that_its_review_turns_down_is_never_pushed() {
    let project = published("1", "main");
    commit(&project, "Menu", "menu.txt", "tea\n");
    fs::write(
        project.signals.join("evaluator.sh"),
        format!("echo '{}'; exit", ANSWERS[1].1.replace('5', "2")),
    )
    .unwrap();
    assert_eq!(
        state(&project.nodgate(&format!("{SHIP} --push --despite-warnings")).exits(1).json),
        "not_ready"
    );
    assert_eq!(branches(&project), "main");
}

#[test]
fn nothing_to_ship_a_clash_and_a_run_that_cannot_start_leave_no_branch() {
    let project = published("1", "main");
    assert_eq!(project.nodgate(SHIP).exits(2).error().0, "nothing_to_do");
    fall_behind(&project, "main", "menu.txt");
    commit(&project, "Menu", "menu.txt", "ours\n");
    assert!(project.nodgate(SHIP).exits(2).error().1.contains("menu.txt"));

    project.git("switch --quiet main");
    commit(&project, "Hours", "hours.txt", "nine\n");
    assert_eq!(project.nodgate("ship --external-policy never").exits(2).error().0, "policy_refused");
    assert_eq!(project.git("branch --format=%(refname:short)"), "feature\nmain");
}

#[test]
fn a_secret_that_no_reviewer_saw_and_a_commit_added_after_the_checks_each_stop_the_push() {
    let project = published("1", "main");
    commit(&project, "Menu", "menu.txt", "tea\n");
    commit(&project, "Key", "creds.pem", "a dummy\n");
    let shipment = project.nodgate(&format!("{SHIP} --push")).exits(3).json["shipment"].take();
    assert_eq!(shipment["warnings"], json!(["Its commits seem to hold a secret, in creds.pem."]));

    project.git("switch --quiet agent/menu");
    commit(&project, "Later", "later.txt", "unchecked\n");
    let push = ShipPush { run: "r1".into(), tip: project.git("rev-parse HEAD").into(), released: Vec::new() };
    assert_eq!(project.call(push).unwrap_err().code, ErrorCode::Stale);
    assert_eq!(state(&project.nodgate("ship --resume --push --despite-warnings").exits(1).json), "not_ready");
    assert_eq!(branches(&project), "main");
}

#[test]
fn an_agent_can_start_a_shipment_and_can_neither_consent_to_it_nor_push_it() {
    let project = published("1", "main");
    commit(&project, "Menu", "menu.txt", "tea\n");
    project.nodgate("status").exits(0);
    let id = project.call(methods::ProjectOpen { path: project.repo.to_string_lossy().into() }).unwrap().id;
    let call = |arguments| project.call(ToolCall { project: id.clone(), name: "ship".into(), arguments });
    assert_eq!(call(json!({"push": true})).unwrap_err().code, ErrorCode::BadUsage);
    let run: Value = serde_json::from_str(&call(json!({})).unwrap()).unwrap();
    assert!(run["summary"]["consent"].is_string(), "{run}");
    assert!(!methods::tools().iter().any(|tool| ["ship/push", "ship/read"].contains(&tool.1)));
}

#[test]
fn a_change_to_data_source_and_tests_is_shipped_as_commits_that_each_pass_and_is_undone_as_one() {
    let project = published("1", "main");
    // The source does not pass without its test.
    project.check("test ! -e src/menu.sh || test -e tests/menu.sh");
    script(project.repo.join(".git/hooks/commit-msg"), "grep -q Menu \"$1\"");
    project.git("push --quiet origin main");
    project.builder("mkdir data src tests; echo tea > data/menu.csv; touch src/menu.sh tests/menu.sh; echo Tea >> README.md");
    let shipped = project.nodgate(&format!("{SHIP} Menu --approve auto --push")).exits(0).json;
    assert_eq!(
        remote(&project, "log --reverse --format=%s --name-only main..agent/menu").replace("\n\n", "\n"),
        "Menu (data)\ndata/menu.csv\nMenu (source and tests)\nsrc/menu.sh\ntests/menu.sh\nMenu (docs)\nREADME.md"
    );

    project.nodgate(&format!("undo {}", shipped["tasks"][0]["item"].as_str().unwrap())).exits(0);
    assert_eq!(project.git("diff --name-only main agent/menu"), "");
}

#[test]
fn shipping_the_same_work_twice_makes_one_branch_and_one_run() {
    let project = published("1", "main");
    commit(&project, "Menu", "menu.txt", "green tea\n");
    let first = project.nodgate(SHIP).exits(3).json;
    assert_eq!(project.nodgate(SHIP).exits(3).json["run"], first["run"]);
    assert_eq!(project.git("branch --list agent/*").lines().count(), 1);

    commit(&project, "More", "menu.txt", "black tea\n");
    assert_ne!(project.nodgate(SHIP).exits(3).json["run"], first["run"]);
}

#[test]
fn a_fork_ships_on_the_latest_trunk_of_the_repository_that_it_was_forked_from_and_offers_it_there() {
    let (project, site) = on_site("1", "main");
    fork(&project, &site);
    project.git("push --quiet origin main");
    fall_behind(&project, "main", "theirs.txt");
    commit(&project, "Menu", "menu.txt", "tea\n");
    project.nodgate(&format!("{SHIP} --push")).exits(0);
    assert_eq!(site.heard("POST /repos/acme/shop/pulls")[0].0["head"], "me:agent/menu");
    assert_eq!(project.git("--git-dir=../fork.git log --format=%s main..agent/menu"), "Menu\nTheirs");
    assert_eq!(branches(&project), "main");

    site.set_whole("GET /repos/acme/shop/pulls", 401, &[], "");
    commit(&project, "Hours", "hours.txt", "nine\n");
    let request = project.nodgate(&format!("{SHIP} --push")).json["shipment"]["state"]["request"].take();
    let page = format!("{}/acme/shop/compare/main...me:agent/menu-2?", site.url);
    assert!(request["address"].as_str().unwrap().starts_with(&page), "{request}");
}
