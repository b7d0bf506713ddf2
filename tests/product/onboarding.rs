//! `init`, `vision`, `install` and `update`.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::Project;

const SETTINGS: &str = ".agents/config.toml";
const SHIP: &str = ".cursor/skills/nodgate-ship/SKILL.md";
const ADVERSARY: &str = ".cursor/agents/nodgate-adversarial-reviewer.md";

fn answering(project: &Project, command: &str, answers: &str) {
    let mut nodgate = project.command(env!("CARGO_BIN_EXE_nodgate"));
    let piped = nodgate.arg(command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn in_state<'a>(reply: &'a Value, state: &str) -> Vec<&'a str> {
    let files = reply["skills"].as_array().unwrap().iter();
    files.filter(|file| file["state"] == state).map(|file| file["path"].as_str().unwrap()).collect()
}

#[test]
fn after_init_in_a_master_repository_only_the_settings_are_new_and_a_run_starts() {
    let project = Project::new("1");
    project.git("branch --move master");
    project.git("rm -r --quiet .agents");
    project.git("commit --quiet --message=Bare");
    project.nodgate("init -y --name shop --ci true --lang zh").exits(0);
    assert_eq!(project.git("status --porcelain -uall"), "?? .agents/config.toml");
    let written = project.read(SETTINGS);
    assert!(
        written.contains("name = \"shop\"\nlang = \"zh\"") && written.contains("command = \"true\""),
        "{written}"
    );

    project.write(SETTINGS, &written.replace("\"shop\"", "\"shop\" # ours"));
    project.nodgate("init -y").exits(0);
    assert_eq!(project.read(SETTINGS), written.replace("\"shop\"", "\"shop\" # ours"));
    project.nodgate("update --check").exits(0);
    project.nodgate("install").exits(0);
    assert!(project.read(SHIP).contains("推送"));
    project.nodgate("work --approve auto --external-policy allow").exits(0);
}

#[test]
fn the_wizard_asks_again_after_a_wrong_choice_and_native_mode_installs_the_skills() {
    let project = Project::new("1");
    answering(&project, "init", "Café \"Ours\"\n\n\nfr\nen\nlite\ncursor-native\n");
    let settings = project.nodgate("init -y").exits(0).json;
    let said = ["name", "check", "lang", "profile"].map(|key| settings["settings"][key].as_str().unwrap());
    assert_eq!((said, in_state(&settings, "current").len()), (["Café \"Ours\"", "true", "en", "lite"], 9));
    assert!(project.read(ADVERSARY).contains("\nreadonly: true\n"));
}

#[test]
fn the_wizard_takes_a_choice_by_its_number() {
    let project = Project::new("1");
    answering(&project, "init", "\n\n\n9\n3\n1\n2\n");
    let settings = project.nodgate("init -y").exits(0).json["settings"].take();
    assert_eq!(
        ["lang", "profile", "mode"].map(|key| settings[key].as_str().unwrap()),
        ["ja", "lite", "cursor-native"]
    );
}

#[test]
fn installing_skills_says_how_to_give_an_agent_the_tools_that_they_call_until_it_has_them() {
    let project = Project::new("1");
    let install = || String::from_utf8(project.plain("install --for cursor").stdout).unwrap();
    assert!(install().contains("nodgate mcp --register cursor"), "{}", install());
    fs::create_dir(project.home().join(".cursor")).unwrap();
    project.nodgate("mcp --register cursor").exits(0);
    assert!(!install().contains("--register"), "{}", install());
}

#[test]
fn a_check_for_updates_asks_the_releases_page_and_says_so_when_it_has_none() {
    let mut project = Project::new("1");
    let said = String::from_utf8(project.plain("update --check").stdout).unwrap();
    assert!(said.contains("cannot look for a newer version"), "{said}");

    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let page = format!("http://{}/releases", server.server_addr());
    project.env.push(("NODGATE_RELEASES".into(), page.clone()));
    let announce = |status: u16, body: String| {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let request = server.recv_timeout(std::time::Duration::from_secs(60)).unwrap().unwrap();
                assert!(request.url().starts_with("/releases/latest/download/update-linux-"));
                request.respond(tiny_http::Response::from_string(body).with_status_code(status)).unwrap();
            });
            let mut reply = project.nodgate("update --check");
            (reply.code, reply.json["release"].take())
        })
    };
    let version = |version: &str| json!({"version": version}).to_string();
    let newer = json!({"state": "newer", "version": "99.0.0", "page": format!("{page}/latest")});
    assert_eq!(announce(200, version("99.0.0")), (1, newer));
    assert_eq!(announce(200, version(env!("CARGO_PKG_VERSION"))), (0, json!({"state": "current"})));
    for (status, body) in [(404, version("0.0.1")), (200, "<html>".to_owned())] {
        let (code, release) = announce(status, body);
        assert_eq!((code, &release["state"]), (1, &json!("unknown")));
    }
    project.env.push(("NODGATE_NO_UPDATES".into(), "1".into()));
    assert_eq!(project.nodgate("update --check").exits(0).json["release"]["state"], "switched_off");
}

#[test]
fn the_vision_is_asked_for_part_by_part_and_the_persons_own_sections_stay() {
    let project = Project::new("1");
    project.nodgate("vision").exits(0);
    assert_eq!(project.git("status --porcelain"), "");
    project.write(".agents/vision.md", "## Notes\nMine\n");
    answering(&project, "vision", "Sell tea\n\n- A menu\n- Orders\n\n");
    project.nodgate("vision --non-goals Delivery").exits(0);
    assert_eq!(
        project.read(".agents/vision.md"),
        "## Notes\nMine\n\n## Project Goals\n\nSell tea\n\n## Key Features\n\n- A menu\n- Orders\n\n## Non-Goals\n\nDelivery\n"
    );
}

#[test]
fn update_refreshes_what_is_out_of_date_and_only_force_overwrites_an_edit() {
    let project = Project::new("1");
    assert_eq!(in_state(&project.nodgate("install").exits(0).json, "written").len(), 24);
    let (ours, theirs) = (project.read(SHIP), project.read(SHIP).replacen("\n\n", "\n\nMy own step.\n", 1));
    project.write(SHIP, &theirs);
    project.write(ADVERSARY, &project.read(ADVERSARY).replace('\n', "\r\n"));
    project.write(SETTINGS, "[native]\nadversarial_model = 'other'\nreview_gaet = 'eng'\n");

    let checked = project.nodgate("update --check").exits(1).json;
    assert_eq!((in_state(&checked, "outdated"), in_state(&checked, "edited")), (vec![ADVERSARY], vec![SHIP]));
    let stale = project.nodgate("doctor").json["stale"].to_string();
    assert!(stale.contains("1 skill file") && stale.contains("line 3: native.review_gaet"), "{stale}");

    project.write(SETTINGS, "[native]\nadversarial_model = 'other'\n");
    assert_eq!(in_state(&project.nodgate("update").exits(0).json, "written"), [ADVERSARY]);
    assert!(project.read(ADVERSARY).contains("model: \"other\""));
    project.nodgate("install").exits(0);
    assert_eq!(project.read(SHIP), theirs);
    project.nodgate("install --force").exits(0);
    assert_eq!(project.read(SHIP), ours);
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_project() {
    let project = Project::new("1");
    std::os::unix::fs::symlink(&project.signals, project.repo.join(".claude")).unwrap();
    let before = fs::read_dir(&project.signals).unwrap().count();
    assert!(project.nodgate("install --force").exits(2).error().1.contains("leads out of the project"));
    assert_eq!(fs::read_dir(&project.signals).unwrap().count(), before);
    assert_eq!(project.git("status --porcelain"), "?? .claude");
}
