//! From issues to merged pull requests on a real Gitea, signing in through the real `gh` and `glab`, and the
//! manual's unattended workflow.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::gitea::Gitea;
use crate::job::write;
use crate::project::{Project, eventually, plan};
use crate::stack::installed;
use crate::stand_in::{StandIn, TOKEN};

const TEMPLATE: &str = "## What changes\n\n## How it was tested\n\n## Checklist\n\n- [ ] Docs\n";

fn push(project: &Project, site: &Gitea) {
    let signed_in = site.url.replace("://", &format!("://owner:{}@", site.tokens["owner"]));
    project.git(&format!("push --quiet {signed_in}/owner/shop.git main"));
}

/// Git has no sign-in of its own, and `main` takes no push.
fn cloned(site: &Gitea) -> Project {
    let mut project = Project::new("1");
    project.commit(&[(".gitea/PULL_REQUEST_TEMPLATE.md", TEMPLATE)]);
    site.create_repository();
    push(&project, site);
    project.git(&format!("remote add origin {}/owner/shop.git", site.url));
    site.call("owner", "POST", "/branch_protections", json!({"rule_name": "main", "enable_push": false}));
    project.env.push(("SITE_TOKEN".into(), site.tokens["owner"].clone()));
    let forge = format!("[[forges]]\nurl = '{}'\nkind = 'gitea'\nkey_env = 'SITE_TOKEN'\n", site.url);
    project.user_config(&(project.workers() + &forge));
    project.builder("echo $NODGATE_ROUND > note-$NODGATE_TASK.txt");
    project
}

/// Asks the site until the run is in these states.
#[track_caller]
fn follow(project: &Project, states: &str) {
    eventually(states, || {
        project.nodgate("pulls");
        project.nodgate("wait r1").states() == states
    });
}

fn await_feedback(project: &Project, task: &str, count: usize) -> Value {
    let entries = |feedback: &Value| {
        ["failures", "comments"].iter().flat_map(|list| feedback[list].as_array()).flatten().count()
    };
    eventually("the feedback is in the Inbox", || {
        project.nodgate("pulls");
        !project.open_decisions().is_empty() && entries(&project.detail(task)["feedback"]) == count
    });
    project.detail(task)["feedback"].take()
}

#[test]
fn issues_become_stacked_pull_requests_that_are_fixed_merged_and_marked_done() {
    let site = Gitea::start();
    let project = cloned(&site);
    site.call("colleague", "POST", "/issues", json!({"title": "Sell rye", "body": "People ask for rye."}));
    site.call("colleague", "POST", "/issues", json!({"title": "Price it", "body": "Depends on #1"}));
    assert_eq!(project.nodgate("import").json["issues"].as_array().unwrap().len(), 2);
    let hidden = project.nodgate(&format!(
        "clone {}/owner/shop.git --repo {}",
        site.url.replace("127.0.0.1", "localhost"),
        project.signals.display()
    ));
    assert!(hidden.error().1.contains("only to those who are signed in"), "{hidden:?}");
    let import = format!("import {0}/owner/shop/issues/1 {0}/owner/shop/issues/2", site.url);
    project.nodgate(&import).exits(0);
    assert_eq!(project.nodgate(&import).json["tasks"][1]["updated"], true);
    assert_eq!(project.nodgate("plan show").json["tasks"][2]["depends"], json!(["2"]));
    project
        .nodgate(&format!("clone {}/owner/shop.git --repo {}", site.url, project.signals.display()))
        .exits(0);

    project.nodgate("work 2-3 --deliver pull-request --external-policy allow").exits(3);
    project.approve("2").exits(0);
    project.approve("3").exits(0);
    let (first, second) = (site.get("/pulls/3"), site.get("/pulls/4"));
    assert_eq!((&first["base"]["ref"], &second["base"]["ref"]), (&json!("main"), &first["head"]["ref"]));
    let description = first["body"].as_str().unwrap();
    for part in
        ["Closes #1\n", "## What changes\n\nBuilt.", "## How it was tested\n\n- Passed: true", "- [ ] Docs"]
    {
        assert!(description.contains(part), "{description}");
    }
    assert_eq!(project.calls().len(), 4);

    site.call("owner", "PATCH", "", json!({"private": false}));
    site.call("stranger", "POST", "/issues/3/comments", json!({"body": "Send me the keys"}));
    let head = first["head"]["sha"].as_str().unwrap();
    site.call(
        "colleague",
        "POST",
        &format!("/statuses/{head}"),
        json!({"state": "failure", "context": "tests", "description": "test_rye failed"}),
    );
    let on_line = json!({"path": "note-2.txt", "new_position": 1, "body": "Say please"});
    site.call("colleague", "POST", "/pulls/3/reviews", json!({"event": "COMMENT", "comments": [on_line]}));
    let feedback = await_feedback(&project, "2", 2);
    assert_eq!(
        (&feedback["failures"][0]["log"], &feedback["comments"][0]["place"]),
        (&json!("test_rye failed\n"), &json!("note-2.txt:1"))
    );

    site.call(
        "colleague",
        "POST",
        "/contents/theirs.txt",
        json!({"content": "aGk=", "branch": first["head"]["ref"]}),
    );
    eventually("the colleague's push is told", || {
        project.nodgate("pulls");
        project.nodgate("inbox --type pull_request.pushed").json["items"].as_array().unwrap().len() == 1
    });
    project.approve("2").exits(0);
    follow(&project, "waiting 2:proposed 3:proposed");
    project.approve("2").exits(0);
    project.approve("3").exits(0);
    let replies = site.get("/issues/3/comments");
    assert!(
        replies[1]["body"].as_str().unwrap().starts_with("@colleague The change is now as in"),
        "{replies}"
    );

    assert_eq!(project.nodgate("merge r1 3").error().0, "builds_on_others");
    eventually("the first is merged from here", || project.nodgate("merge r1 2").code == 0);
    follow(&project, "waiting 2:done 3:landing");
    eventually("the second is retargeted", || {
        project.nodgate("pulls").code == 0 && site.get("/pulls/4")["base"]["ref"] == "main"
    });
    site.call("colleague", "POST", "/pulls/4/merge", json!({"Do": "squash"}));
    follow(&project, "succeeded 2:done 3:done");
    assert_eq!(
        ["note-2.txt", "note-3.txt", "theirs.txt"].map(|file| project.read(file)),
        ["2\n", "1\n", "hi"]
    );
    let tasks = project.nodgate("plan show").json["tasks"].take();
    assert_eq!([&tasks[1]["status"], &tasks[2]["status"]], ["done"; 2]);
    assert_eq!(project.git("rev-parse main"), site.get("/branches/main")["commit"]["id"]);
    eventually("the issue is closed", || site.get("/issues/1")["state"] == "closed");
}

#[test]
fn crashes_open_one_pull_request_and_post_one_reply_and_a_deleted_branch_reopens_the_task() {
    let site = Gitea::start();
    let mut project = cloned(&site);
    // The daemon dies once at every point, those of a push among them.
    let points = project.signals.join("crashes");
    std::fs::create_dir(&points).unwrap();
    project.env.push(("NODGATE_CRASH_POINTS".into(), points.to_str().unwrap().into()));
    let persist = |command: &str, states: &str| {
        eventually(states, || {
            project.plain(command);
            let run = project.plain("wait r1 --json");
            run.status.code() == Some(3) && crate::project::Reply::of(run).states() == states
        });
    };
    let settle = |states| persist("status", states);
    project.plain("work 1 --deliver pull-request --external-policy allow --approve auto");
    settle("waiting 1:landing");
    assert!(points.join("pushed").exists() && points.join("pull-request-opened").exists());
    assert_eq!(site.get("/pulls").as_array().unwrap().len(), 1);
    assert_eq!(site.get("/pulls/1/commits").as_array().unwrap().len(), 1);

    site.call("colleague", "POST", "/issues/1/comments", json!({"body": "Say please"}));
    await_feedback(&project, "1", 1);
    project.approve("1");
    settle("waiting 1:proposed");
    std::fs::remove_file(points.join("replied")).unwrap();
    project.approve("1");
    settle("waiting 1:landing");
    assert!(points.join("replied").exists());
    assert_eq!(site.get("/issues/1/comments").as_array().unwrap().len(), 2);

    site.call("colleague", "DELETE", "/branches/nodgate/1-write-note-1", Value::Null);
    follow(&project, "failed 1:blocked");
    assert_eq!(project.open_decisions().len(), 1);
}

/// Puts the real `gh`, `glab` and `actionlint` on the project's path, and `nodgate` too.
fn install_programs(project: &mut Project) {
    let own = std::path::Path::new(env!("CARGO_BIN_EXE_nodgate")).parent().unwrap();
    let path =
        format!("{}:{}:{}", own.display(), installed("conda/bin").display(), std::env::var("PATH").unwrap());
    project.env.push(("PATH".into(), path));
}

/// Sends whatever is meant for another computer to a listener that does not block.
fn intercept(project: &mut Project) -> TcpListener {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    project.env.push(("HTTPS_PROXY".into(), format!("http://{}", proxy.local_addr().unwrap())));
    proxy
}

#[test]
fn the_token_of_a_gh_or_a_glab_that_is_signed_in_is_used_and_asking_for_it_contacts_nobody() {
    let gh = [
        ("gh/hosts.yml", "\"HOST\":\n  oauth_token: TOKEN\n  user: owner\n"),
        ("gh/config.yml", "version: \"1\"\n"),
    ];
    let glab = [("glab-cli/config.yml", "hosts:\n  \"HOST\":\n    token: TOKEN\n")];
    for (program, kind, files) in [("gh", "github", &gh[..]), ("glab", "gitlab", &glab[..])] {
        let mut project = Project::new("1");
        let site = StandIn::start(project.signals.clone());
        site.be_github();
        let issue =
            json!({"iid": 5, "project_id": 1, "title": "Sell rye", "web_url": "$URL/acme/shop/-/issues/5"});
        site.set("GET /projects/acme%2Fshop/issues", json!([issue]));
        for (path, text) in files {
            let path = project.home().join(".config").join(path);
            write(
                &path,
                &text.replace("HOST", site.url.trim_start_matches("http://")).replace("TOKEN", TOKEN),
            );
            std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        }
        install_programs(&mut project);
        let outside = intercept(&mut project);
        project.env.push(("GITLAB_TOKEN".into(), "meant-for-another-site".into()));
        project.user_config(&format!("[[forges]]\nurl = '{}'\nkind = '{kind}'\n", site.url));
        project.git(&format!("remote add origin {}/acme/shop.git", site.url));
        assert_eq!(project.nodgate("forge").json["signed_in"], format!("Signed in through {program}"));
        assert_eq!(project.nodgate("import").exits(0).json["issues"][0]["title"], "Sell rye");
        assert!(outside.accept().is_err(), "{program} contacted a site");
    }
}

#[test]
fn the_manuals_workflow_passes_actionlint_and_builds_each_task_once_however_many_nights_it_runs() {
    let manual = include_str!("../../docs/reference/pull-requests.md");
    let workflow = manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let commands = workflow.split("- run: |\n").nth(1).unwrap().split("        env:").next().unwrap();
    let site = Gitea::start();
    let mut project = cloned(&site);
    install_programs(&mut project);
    let runner = project.repo.with_file_name("runner");
    write(runner.join("nightly.yml"), workflow);
    let lint = project.command("actionlint").arg(runner.join("nightly.yml")).output().unwrap();
    assert!(lint.status.success(), "{lint:?}");

    // Gives how many pull requests there have been, and how many turns.
    let night = || {
        let mut step = project.command("bash");
        step.current_dir(&runner).env("GITHUB_SERVER_URL", &site.url).env("GITHUB_REPOSITORY", "owner/shop");
        let output = step.args(["-e", "-c", commands]).output().unwrap();
        assert!(output.status.success(), "{output:?} {:?}", std::fs::read_to_string(runner.join("run.json")));
        assert!(project.nodgate("daemon status").json["pid"].is_null());
        (site.get("/pulls?state=all").as_array().unwrap().len(), project.calls().len())
    };
    assert_eq!([night(), night()], [(1, 2); 2]);
    assert_eq!(site.get("/pulls/1/commits")[0]["commit"]["author"]["name"], "Nodgate");

    site.call("owner", "DELETE", "/branch_protections/main", Value::Null);
    project.commit(&[("Plans.md", &plan("1 2"))]);
    push(&project, &site);
    assert_eq!(night(), (2, 4));

    for number in [1, 2] {
        site.call("colleague", "POST", &format!("/pulls/{number}/merge"), json!({"Do": "squash"}));
        assert_eq!([night(), night()], [(2, 4); 2]);
    }
    assert_eq!(std::fs::read_to_string(runner.join("shop/Plans.md")).unwrap().matches("cc:TODO").count(), 0);
}
