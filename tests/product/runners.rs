//! What all runners share, on the real Linux half of WSL. A script stands in for Windows' `wsl.exe`.
//! `tests/stacks/runners` has SSH, containers and Slurm.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::job::{NO_FILES, files_holding, script, write};
use crate::network::servers::{CompanyProxy, Site};
use crate::project::Project;
use crate::rerun::isolated;

/// As WSL does, it puts a folder of Windows' on `PATH`, and names the socket through which Windows' programs are run.
const WSL: &str = r#"
[ "$1 $2 $3" = "--distribution Debian --exec" ] || { echo "There is no distribution with the supplied name."; exit 255; }
shift 3
cd "$(dirname "$0")"
exec env -i HOME="$PWD/home" PATH="/usr/bin:/bin:$PWD/c/Windows" WSL_INTEROP="$PWD/interop" "$@"
"#;

/// The folder that stands for the distribution.
pub fn wsl_of(project: &Project) -> PathBuf {
    project.repo.with_file_name("wsl")
}

/// Makes it the default runner, as `linux`.
pub fn add_wsl(project: &Project) {
    let wsl = wsl_of(project);
    script(wsl.join("c/Windows/cmd.exe"), "");
    write(wsl.join("home/.profile"), &format!("PATH=$PATH:{}", node_folder()));
    let program = script(wsl.join("wsl"), WSL);
    let settings = fs::read_to_string(project.nodgate_home().join("config.toml")).unwrap();
    project.user_config(&format!(
        "default_runner = 'linux'\n{settings}[[runners]]\nid = 'linux'\nkind = 'wsl'\nhost = 'Debian'\ncommand = [{program:?}]\n"
    ));
}

/// Some agents need it, and the distribution's profile is where it would be found.
fn node_folder() -> String {
    let path = std::env::var("PATH").unwrap();
    path.split(':')
        .find(|folder| PathBuf::from(folder).join("node").exists())
        .unwrap_or("/usr/bin")
        .to_owned()
}

fn with_wsl(tasks: &str) -> (Project, PathBuf) {
    let project = Project::new(tasks);
    add_wsl(&project);
    let wsl = wsl_of(&project);
    (project, wsl)
}

#[test]
fn the_default_runner_takes_every_run_and_shows_nothing_of_windows() {
    let (project, wsl) = with_wsl("1 2");
    project.builder(&format!(
        "test ! -e '{}/c'; test -z \"$WSL_INTEROP$(command -v cmd.exe)\"; pwd > note-$NODGATE_TASK",
        wsl.display()
    ));
    project.nodgate("work 1 --external-policy allow --approve auto").exits(0);
    project.builder("touch note-2");
    project.nodgate("work 2 --external-policy allow --approve auto --runner local").exits(0);
    assert_eq!(project.read("note-1"), "/nodgate/workspace\n");
    assert_eq!([1, 2].map(|task| files_holding(&wsl, &format!("note-{task}")).is_empty()), [false, true]);
}

#[test]
fn set_up_runs_again_only_for_what_it_read_and_no_job_finds_what_another_left() {
    let (project, _) = with_wsl("1 2:1 3:2");
    let settings = "[ci]\ncommand = 'test ! -e litter && test ! -e ~/litter && cmp input made/copy && touch litter ~/litter && echo x >> made/copy'\n\
        [workspace]\nsetup = 'mkdir made; cp inp* made/copy; date +%N > made/when'\n";
    project.commit(&[(".agents/config.toml", settings), (".gitignore", "made\n"), ("input", "one\n")]);
    project.builder("cat made/when >> $SIGNALS/set-ups; if [ $NODGATE_TASK = 2 ]; then echo two > input; else echo more >> README.md; fi");
    let run = project.nodgate("work all --external-policy allow --runner linux");
    assert_eq!(run.states(), "waiting 1:proposed 2:proposed 3:proposed");
    assert_eq!(project.calls().len(), 6);
    let set_ups = fs::read_to_string(project.signals.join("set-ups")).unwrap();
    let set_ups: Vec<_> = set_ups.lines().collect();
    assert!(set_ups[0] == set_ups[1] && set_ups[1] != set_ups[2], "{set_ups:?}");
}

#[test]
fn a_remembered_grant_covers_no_runner_that_it_did_not_name() {
    let (project, wsl) = with_wsl("1 2");
    project.nodgate("runners default local").exits(0);
    project.nodgate("work 1 --no-discuss --approve auto").exits(3);
    project.nodgate(&format!("approve {} --remember", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(0);
    project.nodgate("work 2 --no-discuss --runner linux").exits(3);
    assert_eq!(project.detail("-")["sheet"]["new"], serde_json::json!(["Jobs run on linux"]));
    assert_eq!(files_holding(&wsl, "A project."), NO_FILES);
}

#[test]
fn a_runner_that_cannot_work_is_refused_in_plain_words_before_a_run_starts() {
    let project = Project::new("1");
    let runners = "[[runners]]\nid = 'lab'\nkind = 'ssh'\nhost = 'lab'\ncommand = ['no-such-ssh']\n\
        [[runners]]\nid = 'off'\nkind = 'ssh'\nhost = 'off'\ncommand = ['sh', '-c', 'echo No route to host >&2; exit 255']\n";
    project.user_config(&(project.workers() + runners));
    for (runner, expected) in [
        ("typo", ("not_found", "There is no runner typo.")),
        ("lab", ("runner_failed", "lab needs no-such-ssh, which was not found on this computer.")),
        ("off", ("runner_unreachable", "off could not be reached: No route to host")),
        ("off,local", ("bad_usage", "A run cannot use both this computer's sandbox and a runner.")),
    ] {
        assert_eq!(project.nodgate(&format!("work all --runner {runner}")).error(), expected);
    }
    assert_eq!(project.nodgate("runners add lab").exits(2).error().1, "The runner \"lab\" is listed twice.");
    assert_eq!(project.nodgate("runners remove lab").exits(0).json["runners"].as_array().unwrap().len(), 1);
}

#[test]
fn an_agent_is_installed_in_nodgates_own_distribution_and_works_there_alone() {
    let project = Project::new("1");
    let wsl = wsl_of(&project);
    // Its `curl` gives an installer of a Cursor that does one task.
    let rules = "dry-violation-none plans-cc-markers-untouched all-declared-symbols-called \
                 dod-items-verified-with-evidence no-existing-test-regression";
    let kept = Vec::from_iter(
        rules.split(' ').map(|rule| json!({"rule": rule, "verified": true, "evidence": "Seen."})),
    );
    let report = json!({"status": "completed", "summary": "Done.", "self_review": kept});
    let report = json!([{"type": "text", "text": report.to_string()}]);
    let said = json!({"type": "assistant", "message": {"content": report}});
    let answer = format!("{said}\n{}", r#"{"type": "result", "subtype": "success", "is_error": false}"#);
    script(wsl.join("cursor-agent"), &format!("cat > /dev/null; pwd > note\ncat <<'END'\n{answer}\nEND"));
    script(wsl.join("c/Windows/curl"), "echo 'mkdir -p .local/bin; cp ../cursor-agent .local/bin'");
    write(wsl.join("home/.profile"), "");
    let stand_in = WSL
        .replace("Debian", "Nodgate")
        .replace("/usr/bin:/bin:$PWD/c/Windows", "$PWD/c/Windows:/usr/bin:/bin");
    let program = script(
        project.home().join("bin/wsl"),
        &stand_in.replace(r#"$(dirname "$0")"#, wsl.to_str().unwrap()),
    );
    let mut project = project;
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    project.env.push(("PATH".into(), path));
    project.user_config(&format!(
        "default_runner = 'wsl'\n[[runners]]\nid = 'wsl'\nkind = 'wsl'\nhost = 'Nodgate'\n\
         [[workers]]\nid = 'cursor'\nkind = 'cursor'\nroles = ['builder']\n{}",
        project.worker("reviewer", "reviewer")
    ));
    project.nodgate("agent install cursor").exits(0);
    project.nodgate("work 1 --external-policy allow --runner local").exits(2);
    assert_eq!(project.work().states(), "waiting 1:proposed");
    project.approve("1").exits(0);
    assert_eq!(project.read("note"), "/nodgate/workspace\n");
}

#[test]
fn an_agent_stays_on_this_computer_unless_wsl_passes_its_trial_and_becomes_the_default() {
    let other = "default_runner = 'lab'\n[[runners]]\nid = 'lab'\nkind = 'ssh'\nhost = 'lab'\n";
    for (settings, is_sound, moves) in [("", false, false), (other, true, false), ("", true, true)] {
        let mut project = Project::new("1");
        let wsl = wsl_of(&project);
        write(wsl.join("home/.profile"), "");
        let linux = WSL.replace("Debian", "Nodgate").replace(r#"$(dirname "$0")"#, wsl.to_str().unwrap());
        let equips = "case $* in --version | --list* | --install* | --terminate* | *'--user root'* | *pipefail*) exit; esac";
        let stand_in = format!("{equips}\n{}", if is_sound { &linux } else { "exit 1" });
        let program = script(project.home().join("bin/wsl"), &stand_in);
        let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
        project.env.push(("PATH".into(), path));
        project.user_config(&format!("{settings}[[workers]]\nid = 'cursor'\nkind = 'cursor'\n"));
        project.nodgate("runners list").exits(0);
        let trial = project.call(nodgate_protocol::methods::RunnerSetUpWsl {}).unwrap();
        assert_eq!(trial.problem.is_none(), is_sound, "{trial:?}");
        let saved = std::fs::read_to_string(project.nodgate_home().join("config.toml")).unwrap();
        assert_eq!(saved.contains("on_runner = true"), moves);
    }
}

#[test]
fn the_sheet_names_the_secrets_that_travel_and_not_those_that_the_door_adds() {
    let project = Project::new("1");
    let secrets = "env = { DB_PASSWORD = 'plum-and-pear-and-fig', MY_API_KEY = 'quince-and-apple-and-date',";
    project.user_config(&project.workers().replacen("env = {", secrets, 1));
    add_wsl(&project);
    project.nodgate("work all").exits(3);
    let terms = project.detail("-")["sheet"]["runners"][0]["terms"].to_string();
    assert!(terms.contains("cannot add them on the way: DB_PASSWORD\""), "{terms}");
}

#[test]
fn a_job_on_a_runner_trusts_the_company_that_this_computer_does() {
    isolated(&[], |scratch| {
        let site = Site::saying("hello");
        let proxy = CompanyProxy::before(&site.host, scratch);
        let (mut project, _) = with_wsl("1");
        project.env.extend(proxy.variables());
        let settings = "[ci]\ncommand = 'grep hello page'\n[workspace]\nhosts = ['packages.test']\n\
                        setup = 'curl --fail --silent --show-error --output page https://packages.test'\n";
        project.commit(&[(".agents/config.toml", settings), (".gitignore", "page\n")]);
        let run = project.work();
        assert_eq!(run.states(), "waiting 1:proposed", "{:#}", run.json);
        assert_eq!(proxy.asked(), ["packages.test"]);
    });
}

#[test]
fn a_tool_that_is_missing_is_to_be_installed_on_the_runner() {
    let (project, _) = with_wsl("1");
    project.check("no-such-tool test");
    let obstacle = project.work().exits(3).json["trial"]["obstacle"].take();
    assert!(
        obstacle["hint"].as_str().unwrap().starts_with("This run uses linux. Install it there"),
        "{obstacle}"
    );
}
