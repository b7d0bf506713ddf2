//! The person's tools and registry settings, and the project's variables, as a job finds them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use nodgate_core::config::WorkerConfig;
use nodgate_engine::process::sandbox::{self, Confinement, registries};
use nodgate_protocol::{Environment, Role, WorkerKind};

use crate::job::{Bench, NO_FILES, files_holding, script, write};
use crate::project::Project;
use crate::rerun::isolated;

const TOKEN: &str = "plum-and-pear";

fn link(target: impl AsRef<Path>, link: PathBuf) {
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(target, link).unwrap();
}

fn put_on_path(project: &mut Project, folders: &[PathBuf]) {
    let usual = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(folders.iter().cloned().chain(std::env::split_paths(&usual))).unwrap();
    project.env.push(("PATH".into(), path.into_string().unwrap()));
}

/// What `command` prints as the builder's, in a run in which it also succeeds as set-up and as the check.
#[track_caller]
fn output_everywhere(project: &Project, command: &str, more_settings: &str) -> String {
    let settings =
        format!("[ci]\ncommand = '''{command}'''\n[workspace]\nsetup = '''{command}'''\n{more_settings}");
    project.commit(&[(".agents/config.toml", &settings)]);
    project.builder(&format!("({command}) > \"$SIGNALS/output\" 2>&1; echo 1 > note.txt"));
    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed", "{:#}", project.detail("1"));
    fs::read_to_string(project.signals.join("output")).unwrap()
}

#[test]
fn tools_work_wherever_their_installers_put_them() {
    let mut project = Project::new("1");
    let home = project.home();
    // Each reads a file of its own from beside its real self.
    let install = |program: &str, own_file: &str, name: &str| {
        let program =
            script(home.join(program), &format!("cat \"$(dirname \"$(readlink -f \"$0\")\")/{own_file}\""));
        write(program.parent().unwrap().join(own_file), &format!("{name}\n"));
        program
    };
    install(".local/share/pnpm/pnpm", "global/5/pnpm.txt", "pnpm");
    write(home.join("miniconda3/conda-meta/history"), "");
    install("miniconda3/condabin/conda", "../pkgs/conda.txt", "conda");
    write(home.join("sdk/go1.24/pkg/tool/compile"), "");
    install("sdk/go1.24/bin/go", "../go.env", "go");
    write(home.join("dotnet/host/fxr/9.0/library"), "");
    install("dotnet/dotnet", "sdk/dotnet.txt", "dotnet");
    install("apps/maven/bin/mvn", "../boot/maven.txt", "maven");
    write(home.join(".local/share/pypoetry/venv/pyvenv.cfg"), "");
    link(
        install(".local/share/pypoetry/venv/bin/poetry", "../poetry.txt", "poetry"),
        home.join(".local/bin/poetry"),
    );
    link(
        install("global/node_modules/yarn/bin/yarn.js", "../../other/yarn.txt", "yarn"),
        home.join("bin/yarn"),
    );
    let wrapped = install(".opt/ruby/bin/ruby", "../lib/ruby.txt", "ruby");
    script(home.join("bin/ruby"), &format!("exec '{}' \"$@\"", wrapped.display()));
    let interpreter = script(home.with_file_name("php-8").join("bin/php"), "echo composer");
    write(script(home.join("bin/composer"), ""), &format!("#!{}\n", interpreter.display()));

    let folders =
        [".local/share/pnpm", "miniconda3/condabin", "sdk/go1.24/bin", "dotnet", "apps/maven/bin", "bin"];
    put_on_path(&mut project, &folders.map(|folder| home.join(folder)));
    let command = "pnpm && conda && go && dotnet && mvn && poetry && yarn && ruby && composer";
    assert_eq!(
        output_everywhere(&project, command, ""),
        "pnpm\nconda\ngo\ndotnet\nmaven\npoetry\nyarn\nruby\ncomposer\n"
    );
}

#[test]
fn a_folder_on_path_shows_its_programs_and_not_the_persons_files() {
    let mut project = Project::new("1");
    let home = project.home();
    let folders = ["", "Downloads", "Téléchargements", ".local/share", ".config", "work/site/bin", "env/bin"];
    for (index, folder) in folders.iter().enumerate() {
        script(home.join(folder).join(format!("tool{index}")), &format!("printf {index}"));
    }
    write(home.join("env/pyvenv.cfg"), "");
    link(script(home.join("Documents/client/deploy"), "printf 7"), home.join(".local/bin/tool7"));
    link(home.join("Documents"), home.join("work/site/share"));
    let private = [
        "notes.txt",
        "Downloads/notes.txt",
        "Téléchargements/notes.txt",
        ".local/share/app/notes.txt",
        ".config/app/notes.txt",
        "work/site/notes.txt",
        "work/site/bin/.env",
        "env/credentials.json",
        "Documents/client/notes.txt",
    ];
    let mut private = private.map(|file| write(home.join(file), "private")).to_vec();
    private.push(write(project.repo.join(".venv/pyvenv.cfg"), "private"));
    private.push(script(project.repo.join(".venv/bin/activated"), "private"));

    let mut path = folders.map(|folder| home.join(folder)).to_vec();
    path.push(project.repo.join(".venv/bin"));
    put_on_path(&mut project, &path);
    let files: String = private.iter().map(|file| format!(" \"{}\"", file.display())).collect();
    let command =
        format!("for n in 0 1 2 3 4 5 6 7; do tool$n; done; ! cat {files} 2>/dev/null | grep private");
    assert_eq!(output_everywhere(&project, &command, ""), "01234567");
}

#[test]
fn a_tool_that_is_installed_between_two_jobs_is_there_for_the_second() {
    isolated(&[], |scratch| {
        let bench = Bench::new();
        let look = || bench.output("pnpm 2>/dev/null || echo missing", bench.confinement());
        let before = sandbox::fingerprint();
        assert_eq!(look(), "missing");
        assert_eq!(sandbox::fingerprint(), before);
        link(script(scratch.join("home/.pnpm/bin/pnpm"), "echo found"), scratch.join("home/.local/bin/pnpm"));
        assert_eq!(look(), "found");
        assert_ne!(sandbox::fingerprint(), before);
    });
}

#[test]
fn the_persons_versions_and_user_packages_hold_and_their_other_settings_stay_behind() {
    isolated(&[], |scratch| {
        let bench = Bench::new();
        let home = scratch.join("home");
        write(home.join(".tool-versions"), "nodejs 22.1.0\n");
        write(home.join(".config/mise/config.toml"), "[env]\nKEY = 'private'\n[tools]\ngo = '1.24'\n");
        let version = bench
            .output("python3 -c 'import sys; print(*sys.version_info[:2], sep=\".\")'", bench.confinement());
        write(home.join(format!(".local/lib/python{version}/site-packages/mine.py")), "print('imported')");
        let command = "cat ~/.tool-versions ~/.config/mise/config.toml; python3 -c 'import mine'";
        assert_eq!(
            bench.output(command, bench.confinement()),
            "nodejs 22.1.0\n[tools]\ngo = \"1.24\"\nimported"
        );
    });
}

#[test]
fn colour_is_not_forced_off() {
    assert_eq!(output_everywhere(&Project::new("1"), "! env | grep -E \"^(NO_COLOR|TERM)=\"", ""), "");
}

#[test]
fn doctor_looks_for_tools_inside_the_sandbox() {
    let mut project = Project::new("1");
    let home = project.home();
    script(home.join(".local/share/pnpm/pnpm"), "echo 10");
    script(project.repo.join(".venv/bin/poetry"), "echo 2");
    let hidden = script(home.join("Documents/real-conda"), "echo 25");
    script(home.join(".local/bin/conda"), &format!("'{}'", hidden.display()));
    let path = [home.join(".local/share/pnpm"), home.join(".local/bin"), project.repo.join(".venv/bin")];
    put_on_path(&mut project, &path);
    project.check("pnpm test && poetry run pytest && conda list");
    let report = String::from_utf8(project.plain("doctor").stdout).unwrap();
    let line =
        |text: &str| report.lines().find(|line| line.contains(text)).unwrap_or_else(|| panic!("{report}"));
    assert!(line("share/pnpm/pnpm").contains("ok"), "{report}");
    for broken in ["`poetry`", "`conda`"] {
        assert!(line(broken).contains("does not start in the sandbox"), "{report}");
    }
}

#[test]
fn my_registry_settings_reach_setup_checks_and_builders() {
    let mut project = Project::new("1");
    let home = project.home();
    write(
        home.join(".npmrc"),
        &format!("@acme:registry=https://packages.test/\n//packages.test/:_authToken={TOKEN}\n"),
    );
    write(home.join("wheels/one.whl"), "");
    write(home.join(".config/pip/pip.conf"), "[global]\nfind-links = ~/wheels\n");
    project.env.push(("GOPROXY".into(), format!("https://me:{TOKEN}@modules.test,direct")));
    let command = "npm config get @acme:registry | grep packages.test && echo $GOPROXY | grep //modules.test && \
                   ls \"$(sed -n \"s/^find-links = //p\" ~/.config/pip/pip.conf)\" && ! grep plum ~/.npmrc";
    assert_eq!(
        output_everywhere(&project, command, ""),
        "https://packages.test/\nhttps://modules.test,direct\none.whl\n"
    );
}

#[test]
fn a_ticked_token_reaches_its_job_alone_and_is_left_nowhere() {
    isolated(&[("PIP_INDEX_URL", "https://me:fig-and-quince@wheels.test/simple")], |scratch| {
        let bench = Bench::new();
        let npmrc = |token: &str| {
            let text = format!(
                "registry=https://a.test\n//a.test/:_authToken={token}\n//b.test/:_authToken=not-ticked\n"
            );
            write(scratch.join("home/.npmrc"), &text);
        };
        npmrc("an-earlier-one");
        let fingerprint = sandbox::fingerprint();
        npmrc(TOKEN);
        assert_eq!(sandbox::fingerprint(), fingerprint);
        assert_eq!(registries::with_tokens(), ["a.test", "b.test", "wheels.test"]);
        assert_eq!(registries::token_values(), [TOKEN, "not-ticked", "fig-and-quince"]);

        let home = bench.path("data/home");
        let plain = Confinement { cache: Some(home.clone()), ..bench.confinement() };
        let registry_tokens = vec!["a.test".into(), "wheels.test".into()];
        let setup = Confinement { registry_tokens, ..plain.clone() };
        let count = "{ cat ~/.npmrc; env; } | grep -c -e plum-and -e fig-and -e not-ticked || true";
        assert_eq!(bench.output(count, setup.clone()), "0");
        let stand_ins = "{ cat ~/.npmrc; env; } | grep -c standin || true";
        assert_eq!(bench.output(stand_ins, setup.clone()), "2");
        assert_eq!(files_holding(&bench.path("data"), TOKEN), NO_FILES);
        assert_eq!(bench.output(stand_ins, plain), "0");

        bench.output("perl -pi -e s/registry/registry/ ~/.npmrc", setup);
        assert_eq!(files_holding(&home, "standin"), [home.join(".npmrc")]);
        registries::remove_tokens(&home).unwrap();
        assert_eq!(files_holding(&home, "standin"), NO_FILES);
    });
}

#[test]
fn settings_in_a_jobs_home_follow_the_persons_and_never_a_link() {
    isolated(&[], |scratch| {
        let bench = Bench::new();
        let theirs = scratch.join("home/.config/pip/pip.conf");
        let outside = write(bench.path("outside/pip/pip.conf"), "untouched");
        link(bench.path("outside"), bench.path("data/home/.config"));
        let confinement = Confinement { cache: Some(bench.path("data/home")), ..bench.confinement() };
        let run = |command| bench.output(command, confinement.clone());

        write(&theirs, "[global]\nretries = 1\n");
        assert_eq!(
            run("tail -1 ~/.config/pip/pip.conf; echo 'timeout = 2' >> ~/.config/pip/pip.conf"),
            "retries = 1"
        );
        assert_eq!(run("tail -1 ~/.config/pip/pip.conf"), "timeout = 2");
        fs::remove_file(theirs).unwrap();
        assert_eq!(run("ls ~/.config/pip"), "");
        assert_eq!(fs::read_to_string(outside).unwrap(), "untouched");
    });
}

#[test]
fn a_projects_variables_reach_setup_checks_and_builders() {
    let command = "test \"$GREETING\" = \"it's \\$1\" && echo $API_URL $HOME";
    let settings =
        "[workspace.env]\nGREETING = \"it's $1\"\nAPI_URL = 'http://api.test'\nHOME = '/elsewhere'\n";
    assert_eq!(output_everywhere(&Project::new("1"), command, settings), "http://api.test /nodgate/home\n");
}

#[test]
fn a_projects_variables_steer_neither_the_sandbox_program_nor_an_agent() {
    let bench = Bench::new();
    let steering =
        ["LD_PRELOAD", "NODE_OPTIONS", "https_proxy", "SSL_CERT_FILE", "ACME_BASE_URL", "BASH_ENV", "OWN"];
    let variables =
        steering.iter().chain(&["NODE_ENV"]).map(|name| (name.to_string(), "from-project".into()));
    let environment = Environment { variables: variables.collect(), services: Vec::new() };
    let names = "env 2>/dev/null | sed -n 's/=from-project$//p' | sort | xargs";

    // The first process in the sandbox is bubblewrap, with the environment that it was started in.
    let command =
        format!("({names}; tr '\\0' '\\n' < /proc/1/environ | grep -c ^LD_PRELOAD) 2>/dev/null; true");
    let output =
        bench.output(&command, Confinement { environment: environment.clone(), ..bench.confinement() });
    assert!(output.contains("LD_PRELOAD NODE_ENV NODE_OPTIONS") && output.ends_with("\n0"), "{output}");

    let body = format!("echo \"{{\\\"summary\\\": \\\"$({names})\\\"}}\"");
    let worker = WorkerConfig {
        command: vec!["sh".into(), "-c".into(), body],
        env: [("OWN".into(), "own".into())].into(),
        ..WorkerConfig::new("mine", WorkerKind::Command)
    };
    for (role, seen) in [(Role::Builder, "NODE_ENV"), (Role::Reviewer, "")] {
        let (outcome, _) = bench.turn(&worker, |turn| {
            turn.role = role;
            turn.environment = environment.clone();
        });
        assert_eq!(outcome.answer.unwrap()["summary"], seen);
    }
}
