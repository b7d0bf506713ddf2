//! What a job can see, write and reach under the real sandbox.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nodgate_core::config::WorkerConfig;
use nodgate_engine::agents;
use nodgate_engine::process::sandbox::{self, Confinement, NetworkPolicy};
use nodgate_engine::process::{Ending, ProcessSpec};
use nodgate_protocol::{Readiness, Role, WorkerKind};

use crate::job::{self, AMPLE, Bench, script, write};
use crate::project::Project;
use crate::rerun::{self, isolated};

/// Prints the content of each of `paths` that can be read.
fn reading(paths: &[&std::path::Path]) -> String {
    paths.iter().map(|path| format!("cat '{}' 2>/dev/null; ", path.display())).collect::<String>() + "true"
}

mod confinement {
    use super::*;

    #[test]
    fn the_workspace_is_at_one_path_whichever_folder_holds_it() {
        let (one, other) = (Bench::new(), Bench::new());
        assert!(sandbox::enforcement().confined, "{:?}", sandbox::enforcement().not_enforced);
        let inside = sandbox::inside(&one.workspace).display().to_string();
        assert_eq!([&one, &other].map(|bench| bench.output("pwd", bench.confinement())), [&*inside; 2]);
    }

    #[test]
    fn nothing_outside_is_read_by_path_by_link_or_by_climbing() {
        let bench = Bench::new();
        let outside = write(bench.path("data/outside.txt"), "outside");
        write(bench.workspace.join("own.txt"), "own");
        symlink(&outside, bench.workspace.join("link")).unwrap();
        let paths = [&*outside, "link".as_ref(), "../outside.txt".as_ref(), "own.txt".as_ref()];
        assert_eq!(bench.output(&reading(&paths), bench.confinement()), "own");
    }

    #[test]
    fn a_hidden_folder_stays_hidden_inside_a_readable_one() {
        let bench = Bench::new();
        let tool = write(bench.path("tools/tool.txt"), "tool");
        let folder = write(bench.path("tools/repository/.env"), "folder");
        let file = write(bench.path("tools/token"), "file");
        symlink(bench.path("tools/repository"), bench.path("by-link")).unwrap();
        let confinement = Confinement {
            read: vec![bench.path("tools")],
            hide: vec![bench.path("by-link"), file.clone()],
            ..bench.confinement()
        };
        assert_eq!(bench.output(&reading(&[&tool, &folder, &file]), confinement), "tool");
    }

    #[test]
    fn only_what_is_writable_can_be_written() {
        let bench = Bench::new();
        let [read, written] = ["read/file", "write/file"].map(|path| write(bench.path(path), ""));
        let own = write(bench.workspace.join("file"), "");
        let command = format!(
            "for f in file '{}' '{}'; do echo x >> \"$f\"; done; true",
            read.display(),
            written.display()
        );
        for writable in [false, true] {
            let paths = Confinement {
                read: vec![bench.path("read")],
                write: vec![bench.path("write")],
                ..bench.confinement()
            };
            bench.output(&command, Confinement { writable, ..paths });
        }
        assert_eq!([own, read, written].map(|file| fs::read_to_string(file).unwrap()), ["x\n", "", "x\nx\n"]);
    }

    #[test]
    fn home_lasts_only_when_it_is_a_cache() {
        let bench = Bench::new();
        let twice = |cache: Option<_>| {
            let confinement = Confinement { cache, ..bench.confinement() };
            let run = || {
                bench.output(
                    "printf x >> ~/count; printf y >> /tmp/count; cat ~/count /tmp/count",
                    confinement.clone(),
                )
            };
            [run(), run()]
        };
        assert_eq!(twice(None), ["xy", "xy"]);
        assert_eq!(twice(Some(bench.path("data/cache"))), ["xy", "xxy"]);
    }

    #[test]
    fn with_or_without_a_door_a_job_has_a_loopback_of_its_own() {
        let bench = Bench::new();
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let connect =
            format!("bash -c ': < /dev/tcp/127.0.0.1/{port}' 2>&1 | grep -o -m1 refused || echo reached");
        let attempt = |network| {
            let mut spec = ProcessSpec::shell(
                &connect,
                Confinement { network: NetworkPolicy::from_flag(network), ..bench.confinement() },
                AMPLE,
            );
            spec.env.insert("LC_ALL".into(), "C".into());
            let job = bench.start(&spec);
            job.exit();
            job.output()
        };
        assert_eq!([attempt(false), attempt(true)], ["refused", "refused"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_socket_without_a_file_is_out_of_reach() {
        use std::os::linux::net::SocketAddrExt;
        use std::os::unix::net::{SocketAddr, UnixListener};

        let bench = Bench::new();
        let name = format!("nodgate-test-{}", std::process::id());
        let _server = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let connect =
            format!("import socket; print(socket.socket(socket.AF_UNIX).connect_ex('\\0{name}') == 0)");
        let confinement = Confinement { network: NetworkPolicy::Door, ..bench.confinement() };
        assert_eq!(bench.output(&format!("/usr/bin/python3 -c \"{connect}\""), confinement), "False");
    }

    #[test]
    fn of_home_and_the_environment_a_job_gets_the_toolchains_alone() {
        isolated(&[("EXPORTED", "exported"), ("TZ", "UTC")], |scratch| {
            let bench = Bench::new();
            let home = scratch.join("home");
            script(home.join(".cargo/bin/a-tool"), "echo tool");
            let private = [".cargo/credentials.toml", ".npmrc", ".ssh/id_ed25519", ".claude/history.jsonl"]
                .map(|path| write(home.join(path), path));
            let command =
                format!("a-tool; echo $EXPORTED $TZ; {}", reading(&private.each_ref().map(|file| &**file)));
            assert_eq!(bench.output(&command, bench.confinement()), "tool\nUTC");
        });
    }

    #[test]
    fn a_sandbox_that_cannot_be_set_up_is_told_from_a_failed_command() {
        let bench = Bench::new();
        assert_eq!(bench.start(&bench.shell("echo 'bwrap: no' >&2; exit 1")).exit().ending, Ending::Code(1));
        fs::remove_dir(&bench.workspace).unwrap();
        let ending = bench.start(&bench.shell("true")).exit().ending;
        assert!(matches!(&ending, Ending::NotStarted(cause) if cause.contains("workspace")), "{ending:?}");
    }

    #[test]
    fn a_command_worker_gets_its_prompt_and_role_and_only_a_builder_writes() {
        let bench = Bench::new();
        let body = r#"touch "$NODGATE_ROLE" 2>/dev/null
            echo "{\"summary\": \"$(cat) $NODGATE_TASK $NODGATE_ROUND $OWN\"}""#;
        let worker = WorkerConfig {
            command: vec!["sh".into(), write(bench.path("worker.sh"), body).display().to_string()],
            env: [("OWN".into(), "own".into())].into(),
            ..WorkerConfig::new("mine", WorkerKind::Command)
        };
        for role in Role::ALL {
            let (outcome, _) = bench.turn(&worker, |turn| turn.role = role);
            assert_eq!(outcome.answer.unwrap()["summary"], "Do the task. 1.1 1 own");
        }
        let made: Vec<_> =
            fs::read_dir(&bench.workspace).unwrap().map(|file| file.unwrap().file_name()).collect();
        assert_eq!(made, ["builder"]);
    }
}

#[test]
fn confinement_holds_for_an_ordinary_account() {
    let scratch = tempfile::tempdir().unwrap();
    fs::set_permissions(&scratch, fs::Permissions::from_mode(0o755)).unwrap();
    let [tests, nodgate] = ["tests", "nodgate"].map(|name| scratch.path().join(name));
    // By another process: a file that this one has open for writing may be held by a fork, and not run.
    for (from, to) in [(std::env::current_exe().unwrap(), &tests), (job::nodgate(), &nodgate)] {
        assert!(Command::new("install").arg(from).arg(to).status().unwrap().success());
    }
    let mut command = Command::new(tests);
    command.args(["sandbox::confinement::", "--test-threads=2"]);
    command.current_dir("/").env_clear().env("PATH", "/usr/bin:/bin").env(job::PROGRAM, nodgate);
    if scratch.path().metadata().unwrap().uid() == 0 {
        command.uid(12345).gid(12345);
    }
    assert!(rerun::passed(&mut command) > 0);
}

/// Puts a bubblewrap that fails as it does on a locked-down system first on `PATH`.
pub fn forbid(scratch: &std::path::Path) {
    script(scratch.join("bin/bwrap"), "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
}

#[test]
fn where_no_sandbox_starts_the_sheet_says_why_and_only_claude_is_eligible() {
    isolated(&[("EXPORTED", "exported")], |scratch| {
        forbid(scratch);
        let enforcement = sandbox::enforcement();
        assert!(
            !enforcement.confined && enforcement.not_enforced[0].to_string().contains("Permission denied")
        );

        let kinds = [WorkerKind::Claude, WorkerKind::Codex, WorkerKind::Command];
        let workers =
            kinds.map(|kind| WorkerConfig { command: vec!["true".into()], ..WorkerConfig::new("a", kind) });
        assert_eq!(
            workers.each_ref().map(|worker| agents::ineligible(worker).is_some()),
            [false, true, true]
        );
        assert!(matches!(agents::statuses(&workers[2..])[0].readiness, Readiness::Unusable { .. }));

        let bench = Bench::new();
        let output = bench.output("echo $EXPORTED; pwd", bench.confinement());
        assert_eq!(output.trim(), bench.workspace.display().to_string());
    });
}

/// Each project is set up in one job and checked in another, offline, and then broken to see the check fail.
mod toolchains {
    use super::*;

    fn check_project(files: &[(&str, &str)], setup: &str, check: &str, source: &str) {
        let bench = Bench::new();
        files.iter().for_each(|(path, content)| drop(write(bench.workspace.join(path), content)));
        let confinement = Confinement { cache: Some(bench.path("data/cache")), ..bench.confinement() };
        bench.output(setup, confinement.clone());
        bench.output(check, confinement.clone());

        let source = bench.workspace.join(source);
        write(&source, &fs::read_to_string(&source).unwrap().replace("a + b", "a - b"));
        let broken = bench.start(&ProcessSpec::shell(check, confinement, AMPLE));
        assert!(!broken.exit().succeeded() && broken.output().contains("adds"), "{}", broken.output());
    }

    #[test]
    fn an_npm_project_with_a_dependency_and_a_test_server_is_checked() {
        let test = "require('node:test')('adds', async () => {
            const server = require('node:http').createServer((_, out) => out.end(`${require('add')(2, 3)}`));
            await new Promise((listening) => server.listen(0, '127.0.0.1', listening).unref());
            const reply = await fetch(`http://localhost:${server.address().port}`);
            require('node:assert').equal(await reply.text(), '5');
        });";
        let files = [
            ("package.json", r#"{"scripts": {"test": "node --test"}, "dependencies": {"add": "file:add"}}"#),
            ("add/package.json", r#"{"name": "add", "version": "1.0.0"}"#),
            ("add/index.js", "module.exports = (a, b) => a + b;"),
            ("add.test.js", test),
        ];
        check_project(&files, "npm install --offline --no-audit", "npm test", "add/index.js");
    }

    #[test]
    fn a_cargo_project_is_checked() {
        let files = [
            ("Cargo.toml", "[package]\nname = \"add\"\nedition = \"2021\"\n"),
            (
                "src/lib.rs",
                "pub fn add(a: i8, b: i8) -> i8 { a + b }\n#[test] fn adds() { assert_eq!(add(2, 3), 5) }",
            ),
        ];
        check_project(&files, "cargo fetch", "cargo test", "src/lib.rs");
    }

    #[test]
    fn a_pytest_project_in_a_virtual_environment_is_checked() {
        let files = [
            ("add.py", "def add(a, b):\n    return a + b\n"),
            ("test_add.py", "from add import add\n\ndef test_adds(tmp_path):\n    assert add(2, 3) == 5\n"),
        ];
        // The system's Python is the one that has the system's pytest.
        let setup =
            "/usr/bin/python3 -m venv --without-pip --system-site-packages .venv && python3 --version";
        check_project(&files, setup, ".venv/bin/python -B -m pytest", "add.py");
    }
}

/// What `nodgate doctor` says of a sandbox whose program is given these arguments too.
fn self_test_with(arguments: &str) -> serde_json::Value {
    let mut project = Project::new("1");
    let wrapper = format!(
        "for word; do shift; [ \"$word\" = --remount-ro ] && set -- \"$@\" {arguments}; set -- \"$@\" \"$word\"; done\n\
         exec /usr/bin/bwrap \"$@\""
    );
    script(project.signals.join("bwrap"), &wrapper);
    project.env.push(("PATH".into(), format!("{}:/usr/bin:/bin", project.signals.display())));
    project.env.push(("TMPDIR".into(), project.signals.display().to_string()));
    let report = project.plain("diagnostics").stdout;
    let sandbox = project.nodgate("doctor").json["tools"][1].take();
    assert!(
        String::from_utf8_lossy(&report)
            .contains(sandbox["detail"].as_str().unwrap().split(':').next().unwrap())
    );
    sandbox
}

#[test]
fn the_self_test_names_what_the_sandbox_refuses_and_what_it_leaves_open() {
    assert_eq!(self_test_with("")["ready"], true);
    for (fault, finding) in [
        ("--remount-ro /tmp", "A temporary file cannot be made in the sandbox: mktemp: "),
        ("--ro-bind /dev/null /usr/bin/git --tmpfs /usr/local", "Git does not work"),
        ("--tmpfs /dev/pts --remount-ro /dev/pts", "A pseudo-terminal cannot be opened"),
        ("--share-net", "connect to a server outside it"),
        ("--ro-bind \"${0%/*}\" \"${0%/*}\"", "read a file outside it"),
    ] {
        let sandbox = self_test_with(fault);
        assert!(
            sandbox["ready"] == false && sandbox["detail"].to_string().contains(finding),
            "{fault}: {sandbox}"
        );
    }
}
