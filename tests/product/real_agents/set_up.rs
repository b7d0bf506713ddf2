//! From a fresh install to an agent that is ready. Installers and sign-ins are stand-ins, with no network.

use std::fs;
use std::path::Path;

use nodgate_protocol::methods::*;
use nodgate_protocol::{BackgroundJobSpec, Role};
use serde_json::{Value, json};

use super::{Agent, Model, for_every_agent, table};
use crate::job::{script, write};
use crate::project::{Project, eventually};
use crate::rerun::isolated;

/// Signed in once its sign-in has run. That notes its environment, and waits while there is a file `hold`.
const CLAUDE: &str = r#"
case "$*" in
  --version) echo '9.8.7 (Claude Code)' ;;
  "auth status") [ -s ~/.claude/.credentials.json ] ;;
  "auth login")
    env > ~/environment
    while [ -e ~/hold ]; do sleep 0.05; done
    mkdir ~/.claude; echo '{}' > ~/.claude/.credentials.json ;;
esac"#;

for_every_agent! { a_test_is_a_real_turn_that_sends_nothing_of_the_project }

fn a_test_is_a_real_turn_that_sends_nothing_of_the_project(agent: Agent, _: &Path) {
    let (project, model) = (super::runs::project(), Model::following([agent.answer(json!({"ok": true}))]));
    project.user_config(&table(&agent.worker(&model), &["builder"]));
    assert_eq!(project.nodgate("doctor").exits(0).json["workers"][0]["readiness"]["state"], "ready");
    assert_eq!(model.replies(), 0);
    let trial = project.nodgate(&format!("agent test {}", agent.id())).exits(0).json;
    assert_eq!(trial["usage"]["input_tokens"], 1000);
    assert!(!model.received("hello.txt") && !model.received("Write note"));
}

/// With no workers in its settings, and started as by a launcher.
fn fresh(scratch: &Path) -> Project {
    let mut project = Project::new("1");
    project.user_config("");
    project.env.push(("PATH".into(), format!("{}/bin:/usr/bin:/bin", scratch.display())));
    project.env.push(("SHELL".into(), "/bin/bash".into()));
    project
}

fn state(project: &Project) -> Value {
    project.nodgate("doctor").json["workers"][0]["readiness"]["state"].take()
}

#[test]
fn an_agent_is_installed_and_signed_in_through_its_vendors_own_programs() {
    isolated(&[], |scratch| {
        let mut project = fresh(scratch);
        project.env.push(("ANTHROPIC_API_KEY".into(), "exported-marker".into()));
        assert_eq!(project.nodgate("doctor").exits(1).json["workers"][0]["readiness"]["state"], "missing");

        script(scratch.join("bin/curl"), "echo 'Could not resolve host' >&2; exit 6");
        assert!(
            project.nodgate("agent install claude").exits(1).error().1.contains("Could not resolve host")
        );
        let package = script(scratch.join("package"), CLAUDE);
        let installer = format!("mkdir -p ~/.local/bin; cp {} ~/.local/bin/claude", package.display());
        script(
            scratch.join("bin/curl"),
            &format!("[ \"$2\" = https://claude.ai/install.sh ] && echo '{installer}'"),
        );
        project.nodgate("agent install claude").exits(0);
        assert_eq!(state(&project), "signed_out");

        let hold = write(project.home().join("hold"), "");
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| project.client().call(WorkerSignIn { worker: "claude".into() }));
            eventually("the sign-in starts", || project.home().join("environment").exists());
            eventually("it is abandoned", || {
                project.client().call(WorkerAbandon { worker: "claude".into() }).unwrap();
                waiting.is_finished()
            });
        });
        fs::remove_file(hold).unwrap();
        assert_eq!(state(&project), "signed_out");

        project.nodgate("agent sign-in claude").exits(0);
        let worker = project.nodgate("doctor").exits(0).json["workers"][0].take();
        assert_eq!(worker["readiness"], json!({"state": "ready", "version": "9.8.7"}));
        assert!(worker["billing"].as_str().unwrap().contains("subscription"));
        assert!(!fs::read_to_string(project.home().join("environment")).unwrap().contains("exported-marker"));
    });
}

super::for_both_agents! { &[]; the_vendors_real_sign_in_opens_a_browser_without_a_terminal }

fn the_vendors_real_sign_in_opens_a_browser_without_a_terminal(agent: Agent, scratch: &Path) {
    let mut project = fresh(scratch);
    let browser = script(scratch.join("bin/xdg-open"), "echo \"$1\" > ~/opening; mv ~/opening ~/opened");
    project.env = vec![("BROWSER".into(), browser.display().to_string())];
    project.user_config(&table(&agent.installed(), &["builder"]));
    assert_eq!(state(&project), "signed_out");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| project.call(WorkerSignIn { worker: agent.id().into() }));
        let opened = project.home().join("opened");
        let seen = std::panic::catch_unwind(|| eventually("a browser opens", || opened.exists()));
        project.call(WorkerAbandon { worker: agent.id().into() }).unwrap();
        assert_eq!((waiting.join().unwrap(), seen.is_ok()), (Ok(()), true));
        assert!(fs::read_to_string(opened).unwrap().contains("/oauth/authorize"));
    });
}

#[test]
fn the_login_shell_gives_its_path_and_nothing_else() {
    isolated(&[], |scratch| {
        let project = fresh(scratch);
        let odd = project.home().join("odd place");
        script(odd.join("my-agent"), "env > \"$SIGNALS/environment\"");
        script(
            odd.join("git"),
            "[ \"$1\" = --version ] && echo 'git version 9.9' || exec /usr/bin/git \"$@\"",
        );
        let profile = "echo Welcome; export PATH=\"$HOME/odd place:$PATH\" ANTHROPIC_API_KEY=exported-marker";
        write(project.home().join(".profile"), profile);
        project.user_config(&format!(
            "[[workers]]\nid = 'mine'\nkind = 'command'\ncommand = ['my-agent']\nallow_paths = [{0:?}]\nenv.SIGNALS = {0:?}",
            project.signals
        ));
        assert_eq!(project.nodgate("doctor").exits(0).json["tools"][0]["detail"], "9.9");
        project.work();
        let environment = fs::read_to_string(project.signals.join("environment")).unwrap();
        assert!(environment.contains("odd place") && !environment.contains("exported-marker"));

        // As the window starts a job.
        let spec = BackgroundJobSpec { command: "my-agent".into(), ..BackgroundJobSpec::default() };
        let id = project.call(ProjectOpen { path: project.repo.to_string_lossy().into() }).unwrap().id;
        project
            .call(BackgroundJobStart { project: id, spec, policy: Default::default(), env: None })
            .unwrap();
        project.nodgate("async-task stop j1").exits(0);
    });
}

#[test]
fn a_profile_that_hangs_is_given_up_on_and_the_usual_folders_are_searched() {
    isolated(&[], |scratch| {
        let project = fresh(scratch);
        write(project.home().join(".profile"), "read -r never");
        script(project.home().join(".nvm/versions/node/v22.1.0/bin/claude"), CLAUDE);
        let doctor = project.nodgate("doctor").json;
        assert_eq!(doctor["workers"][0]["readiness"]["state"], "signed_out");
        assert!(doctor["tools"].to_string().contains("did not get through its profile"), "{doctor:#}");

        let locate = || {
            project
                .client()
                .call(WorkerLocate { worker: "codex".into(), path: scratch.display().to_string() })
        };
        assert!(locate().unwrap_err().message.to_string().contains("no program called codex"));
        script(scratch.join("codex"), "");
        locate().unwrap();
        assert_eq!(project.nodgate("doctor").json["workers"][1]["readiness"]["state"], "ready");
    });
}

#[test]
fn a_toolchain_that_the_project_needs_is_named_with_its_installer() {
    isolated(&[], |scratch| {
        let project = fresh(scratch);
        project.user_config(&project.workers());
        project.check("CI=1 poetry run pytest && true");
        let doctor = project.nodgate("doctor").exits(1).json;
        let tool = doctor["tools"].as_array().unwrap().last().unwrap();
        assert_eq!((&tool["name"], tool["download"].is_string()), (&json!("Poetry"), true));
        script(project.home().join(".local/bin/poetry"), "");
        project.nodgate("doctor").exits(0);
    });
}

#[test]
fn editing_workers_keeps_the_rest_of_the_file_and_the_agents_that_were_found() {
    isolated(&[], |scratch| {
        let project = fresh(scratch);
        script(project.home().join(".local/bin/claude"), CLAUDE);
        project.nodgate("daemon start").exits(0);
        let (client, file) = (project.client(), project.nodgate_home().join("config.toml"));
        let ids = || {
            Vec::from_iter(
                client
                    .call(WorkerList { project: None })
                    .unwrap()
                    .iter()
                    .map(|status| status.worker.id.to_string()),
            )
        };
        let mut settings = client.call(WorkerTemplates {}).unwrap().pop().unwrap().settings;
        let refused =
            client.call(WorkerSave { settings: settings.clone(), key: None, new: true }).unwrap_err();
        assert!(
            refused.message.to_string().contains("needs a program")
                && fs::read_to_string(&file).unwrap().is_empty()
        );
        settings.command = "sh -c 'echo hi'".into();
        client.call(WorkerSave { settings: settings.clone(), key: None, new: true }).unwrap();
        assert_eq!(ids(), ["claude", "program"]);
        assert!(client.call(WorkerSave { settings: settings.clone(), key: None, new: true }).is_err());

        let (first, limits) =
            ("[[workers]]\nid = \"claude\"\nkind = \"claude\"\n", "[limits]\nagent_seconds = 5\n");
        let mine = |roles| {
            format!(
                "# Mine\n[[workers]]\nid = \"program\" # a name\nkind = \"command\"\ncommand = [\"sh\", \"-c\", \"echo hi\"]\n{roles}[workers.env]\nA = 'b'\n"
            )
        };
        project.user_config(&format!("{first}{}{limits}", mine("")));
        settings.roles = vec![Role::Reviewer];
        client.call(WorkerSave { settings, key: None, new: false }).unwrap();
        project.nodgate("agent prefer program").exits(0);
        assert_eq!(
            fs::read_to_string(&file).unwrap(),
            format!("{}{first}{limits}", mine("roles = [\"reviewer\"]\n"))
        );
        project.nodgate("agent remove claude").exits(0);
        assert_eq!(ids(), ["program"]);
        project.nodgate("agent remove program").exits(0);
        assert!(project.nodgate("agent remove claude").exits(2).error().1.contains("stays on the list"));
    });
}

#[test]
fn a_project_is_cloned_from_its_address_and_never_over_a_folder() {
    let project = Project::new("1");
    project.git("clone --quiet --bare . ../shop.git");
    let url = format!("file://{}", project.repo.with_file_name("shop.git").display());
    let cloned = project.nodgate(&format!("clone {url} --repo ../signals")).exits(0).json;
    assert!(Path::new(cloned["project"]["path"].as_str().unwrap()).join("Plans.md").is_file());
    assert!(
        project
            .nodgate(&format!("clone {url} --repo ../signals"))
            .exits(2)
            .error()
            .1
            .contains("exists already")
    );
    assert_eq!(
        project.nodgate(&format!("clone {url}/gone --repo ../signals")).exits(1).error().0,
        "set_up_failed"
    );
    assert!(!project.signals.join("gone").exists());
    let relative = project.call(ProjectClone { url, into: Some(".".into()) });
    assert!(relative.unwrap_err().message.to_string().starts_with("There is no folder"));
}
