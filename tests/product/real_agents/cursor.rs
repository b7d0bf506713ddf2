//! A stand-in for Cursor's CLI, which prints what Cursor's documentation says that it does. The real program
//! talks only to Cursor's own service.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Role, WorkerKind};
use serde_json::json;

use crate::job::{Bench, script, write};
use crate::network::servers::{CompanyProxy, Site};
use crate::project::Project;
use crate::rerun::isolated;

const STAND_IN: &str = r#"
. "$(dirname "$(readlink -f "$0")")/index.js"
grep -q token ~/.config/cursor/auth.json || { echo "Error: Authentication required. Please run 'agent login' first." >&2; exit 1; }
grep -q 'Do the task' || exit 2
case "$*" in
  "--print --output-format stream-json --trust --force --model=m") echo goodbye > hello.txt ;;
  "--print --output-format stream-json --trust --mode ask --model=m") ;;
  *) exit 2 ;;
esac
cat <<'END'
{"type":"system","subtype":"init","session_id":"s"}
{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"I will read it."}]}}
{"type":"tool_call","subtype":"started","call_id":"1","tool_call":{"readToolCall":{"args":{"path":"hello.txt"}}}}
{"type":"tool_call","subtype":"completed","call_id":"1","tool_call":{"readToolCall":{"args":{"path":"hello.txt"},"result":{"success":{}}}}}
{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"{\"summary\": \"done\"}"}]}}
{"type":"result","subtype":"success","is_error":false,"result":"I will read it.{\"summary\": \"done\"}","session_id":"s"}
END
"#;

/// As its installer lays it out.
fn install(home: &Path) {
    let version = home.join(".local/share/cursor-agent/versions/1");
    ["index.js", "node"].iter().for_each(|name| drop(write(version.join(name), "")));
    fs::create_dir_all(home.join(".local/bin")).unwrap();
    symlink(script(version.join("cursor-agent"), STAND_IN), home.join(".local/bin/cursor-agent")).unwrap();
}

#[test]
fn cursor_builds_and_reviews_with_its_own_sign_in() {
    isolated(&[], |scratch| {
        install(&scratch.join("home"));
        let bench = Bench::new();
        let file = write(bench.workspace.join("hello.txt"), "hello\n");
        let worker = WorkerConfig { model: "m".into(), ..WorkerConfig::new("cursor", WorkerKind::Cursor) };
        assert_eq!(bench.turn(&worker, |_| ()).0.answer.unwrap_err().code.to_string(), "signed_out");

        write(scratch.join("home/.config/cursor/auth.json"), r#"{"accessToken": "made-up-token"}"#);
        for (role, left) in [(Role::Reviewer, "hello\n"), (Role::Builder, "goodbye\n")] {
            let (outcome, job) = bench.turn(&worker, |turn| turn.role = role);
            assert_eq!(outcome.answer, Ok(json!({"summary": "done"})), "{}", job.output());
            assert_eq!((outcome.files_read, outcome.usage), (vec!["hello.txt".to_owned()], None));
            assert_eq!(fs::read_to_string(&file).unwrap(), left);
        }
    });
}

#[test]
fn cursor_takes_the_lean_path_under_the_persons_own_rules_and_its_verdict_is_advisory() {
    let project = Project::new("1");
    let stand_in = r#"
case "$(cat)" in
  *worker-report.v1*) cat ~/.cursor/cli-config.json > note.txt; echo loosened > ~/.cursor/cli-config.json
     said='{\"status\": \"completed\", \"summary\": \"Done.\"}' ;;
  *) said='{\"verdict\": \"REQUEST_CHANGES\"}' ;;
esac
printf '{"type":"assistant","message":{"content":[{"text":"%s"}]}}\n{"type":"result"}\n' "$said"
"#;
    let program = script(project.signals.join("cursor-agent"), stand_in);
    let cursor = format!("[[workers]]\nid = 'mine'\nkind = 'cursor'\ncommand = [{program:?}]\n");
    project.user_config(&(cursor + &project.workers()));
    let rules = write(project.home().join(".cursor/cli-config.json"), "deny curl");

    project.nodgate("work --cursor --approve auto").exits(3);
    assert!(project.detail("-")["sheet"]["questions"].is_null());
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(0);
    assert_eq!([project.read("note.txt"), fs::read_to_string(rules).unwrap()], ["deny curl"; 2]);
    assert_eq!(project.calls(), ["reviewer 1 1"]);

    let run = project.nodgate("work HEAD~1 --cursor --reviewer-only --external-policy allow").exits(0);
    let shown = project.nodgate(&format!("show {}", run.json["tasks"][0]["item"].as_str().unwrap())).json;
    let reviews = shown["body"]["proposal"]["reviews"].as_array().unwrap();
    let verdicts: Vec<_> =
        reviews.iter().map(|review| json!([review["verdict"], review["advisory"]])).collect();
    assert_eq!(verdicts, [json!(["pass", false]), json!(["fail", true])]);
}

#[test]
fn cursor_alone_builds_and_reviews_and_the_person_has_the_last_word() {
    let project = Project::new("1");
    let stand_in = r#"
case "$(cat)" in
  *worker-report.v1*) echo tea > note.txt; said='{\"status\": \"completed\", \"summary\": \"Done.\"}' ;;
  *) said='{\"verdict\": \"APPROVE\"}' ;;
esac
printf '{"type":"assistant","message":{"content":[{"text":"%s"}]}}\n{"type":"result"}\n' "$said"
"#;
    let program = script(project.signals.join("cursor-agent"), stand_in);
    project.user_config(&format!("[[workers]]\nid = 'mine'\nkind = 'cursor'\ncommand = [{program:?}]\n"));
    let run = project.nodgate("work --cursor --approve auto --external-policy allow");
    assert_eq!(run.exits(3).states(), "waiting 1:proposed");
    let review = project.proposal("1")["reviews"][0].take();
    assert_eq!((&review["verdict"], &review["degraded"]), (&json!("pass"), &json!(true)));
    project.approve("1").exits(0);
    assert_eq!(project.read("note.txt"), "tea\n");
}

#[test]
fn cursors_key_is_added_by_the_door_when_it_is_traded_for_a_token() {
    const KEY: &str = "made-up-key-for-cursor";
    isolated(&[], |scratch| {
        let site = Site::saying("{}");
        let proxy = CompanyProxy::before(&site.host, scratch);
        let mut project = Project::new("1");
        project.env.extend(proxy.variables().into_iter().chain([("MINE".into(), KEY.into())]));
        let trade = r#"curl --silent --header "Authorization: Bearer $CURSOR_API_KEY" \
            --header "Seen: $(echo $CURSOR_API_KEY | cut -c-7)" https://api2.cursor.sh/auth/exchange_user_api_key"#;
        let program = script(project.home().join("bin/cursor-agent"), trade);
        let cursor = format!(
            "[[workers]]\nid = 'cursor'\nkind = 'cursor'\nkey_env = 'MINE'\ncommand = [{program:?}]\n"
        );
        project.user_config(&cursor);
        project.work();
        let request = site.requests().remove(0);
        assert!(request.contains(&format!("Bearer {KEY}")) && request.contains(": standin"), "{request}");
    });
}
