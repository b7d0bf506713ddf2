//! Keys, with the real GNOME Keyring on a session bus of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Output, Stdio};

use serde_json::Value;

use super::runs::project;
use super::{Agent, KEY, Model, table};
use crate::job::{NO_FILES, files_holding, nodgate, write};
use crate::project::{Project, eventually};
use crate::rerun::isolated;

struct Keyring(Vec<Child>);

impl Keyring {
    /// The bus names no services, so it starts none.
    fn start(project: &mut Project) -> Self {
        let socket = project.signals.join("bus");
        let policy = r#"<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>"#;
        let listen = format!("<type>session</type><listen>unix:path={}</listen>", socket.display());
        let config = format!(r#"<busconfig>{listen}<policy context="default">{policy}</policy></busconfig>"#);
        let config = write(project.signals.join("bus.conf"), &config);
        let mut bus = project.command("dbus-daemon");
        bus.arg("--config-file").arg(config).args(["--nofork", "--print-address"]).stdout(Stdio::piped());
        let mut bus = bus.spawn().unwrap();
        let address = BufReader::new(bus.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        project.env.push(("DBUS_SESSION_BUS_ADDRESS".into(), address));

        let mut keyring = project.command("gnome-keyring-daemon");
        keyring.args(["--foreground", "--unlock", "--components=secrets"]).stdin(Stdio::piped());
        let mut keyring = keyring.stdout(Stdio::null()).spawn().unwrap();
        keyring.stdin.take().unwrap().write_all(b"made-up").unwrap();
        let started = Self(vec![keyring, bus]);
        eventually("the keyring answers", || secret_tool(project, "search service nodgate").status.success());
        started
    }
}

impl Drop for Keyring {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|server| drop((server.kill(), server.wait())));
    }
}

fn secret_tool(project: &Project, arguments: &str) -> Output {
    project.command("secret-tool").args(arguments.split(' ')).output().unwrap()
}

fn stored(project: &Project) -> String {
    String::from_utf8(secret_tool(project, "lookup service nodgate").stdout).unwrap()
}

fn set_key(project: &Project, worker: &str, key: &str) -> Value {
    let mut command = project.command(nodgate().to_str().unwrap());
    let mut child = command
        .args(["key", "set", worker, "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(key.as_bytes()).unwrap();
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

/// A project whose one worker has no key yet.
fn keyless(agent: Agent, model: &Model) -> Project {
    let (mut project, mut worker) = (project(), agent.worker(model));
    project.env.clear();
    worker.key_env = None;
    worker.env.remove("ANTHROPIC_API_KEY");
    project.user_config(&table(&worker, &["builder", "reviewer"]));
    project
}

super::for_agents! {
    [claude: Claude, anthropic: Anthropic];
    &[];
    a_key_rests_in_the_keyring_reaches_the_model_and_is_in_no_file,
}

fn a_key_rests_in_the_keyring_reaches_the_model_and_is_in_no_file(agent: Agent, _: &std::path::Path) {
    let edit = agent.edit("hello.txt", "hello", "world");
    let model = Model::following([
        agent.read("hello.txt"),
        edit,
        agent.run("env"),
        agent.report(),
        agent.review(None),
    ]);
    let mut project = keyless(agent, &model);
    let _keyring = Keyring::start(&mut project);
    assert_eq!(set_key(&project, agent.id(), "two words")["error"]["code"], "bad_usage");
    assert_eq!(set_key(&project, agent.id(), &format!(" {KEY}\n"))["error"], Value::Null);
    assert_eq!(stored(&project), KEY);

    let doctor = project.nodgate("doctor").exits(0).json.to_string();
    assert!(doctor.contains("Uses an API key from your keyring.") && !doctor.contains(KEY), "{doctor}");
    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed");
    assert!(model.received(KEY));
    let folder = if agent.is_built_in() { project.home() } else { project.nodgate_home().join("data/jobs") };
    assert_eq!(files_holding(&folder, KEY), NO_FILES);

    project.nodgate(&format!("key remove {}", agent.id())).exits(0);
    assert_eq!(stored(&project), "");
}

#[test]
fn a_key_does_not_follow_its_worker_to_another_address() {
    isolated(&[], |_| {
        let [first, second] = [(); 2].map(|()| Model::following([Agent::OpenAi.done()]));
        let mut project = keyless(Agent::OpenAi, &first);
        let _keyring = Keyring::start(&mut project);
        assert_eq!(project.nodgate("agent models openai").exits(1).error().0, "set_up_failed");
        set_key(&project, "openai", KEY);
        assert_eq!(
            project.nodgate("agent models openai").exits(0).json["models"],
            serde_json::json!(["other", "scripted"])
        );
        project.nodgate("agent test openai").exits(0);

        let settings = std::fs::read_to_string(project.nodgate_home().join("config.toml")).unwrap();
        project.user_config(&settings.replace(&first.url, &second.url));
        assert_eq!(project.nodgate("agent test openai").exits(1).json["failure"]["code"], "missing_key");
        assert_eq!(second.requests().len(), 0);
    });
}

#[test]
fn a_locked_keyring_is_explained() {
    isolated(&[], |_| {
        let model = Model::following([Agent::OpenAi.done()]);
        let mut project = keyless(Agent::OpenAi, &model);
        let _keyring = Keyring::start(&mut project);
        set_key(&project, "openai", KEY);
        let mut lock = project.command("dbus-send");
        lock.args(["--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"]);
        lock.args([
            "org.freedesktop.Secret.Service.Lock",
            "array:objpath:/org/freedesktop/secrets/collection/login",
        ]);
        assert!(lock.output().unwrap().status.success());

        let readiness = project.nodgate("doctor").exits(1).json["workers"][0]["readiness"].take();
        assert!(readiness["hint"].as_str().unwrap().contains("Your keyring is locked"), "{readiness}");
        project.work();
        assert_eq!((project.open_decisions().len(), model.replies()), (1, 0));
    });
}

#[test]
fn without_a_keyring_a_key_is_refused_and_written_nowhere() {
    isolated(&[], |scratch| {
        let mut project = keyless(Agent::OpenAi, &Model::following([Agent::OpenAi.done()]));
        project
            .env
            .push(("DBUS_SESSION_BUS_ADDRESS".into(), format!("unix:path={}/no-bus", scratch.display())));
        let error = set_key(&project, "openai", KEY)["error"].take();
        assert_eq!(error["code"], "keyring_unavailable");
        assert!(error["hint"].as_str().unwrap().contains("key_env"));
        assert_eq!(files_holding(&project.home(), KEY), NO_FILES);
    });
}
