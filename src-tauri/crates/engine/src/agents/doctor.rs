//! What Nodgate and a project need of this machine besides agents, and where to get what is missing.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Prerequisite, Service, t};

use crate::process::sandbox::catalogue::{TOOLCHAINS, Toolchain};
use crate::process::sandbox::{self, Captured, Confinement, HelperProcess, Host, Program, login, services};
use crate::process::{self, secrets_in_env};

/// Programs that need another, which is then looked for too.
const WRAPPERS: &[(&str, &str)] =
    &[("./gradlew", "java"), ("./mvnw", "java"), ("gradle", "java"), ("mvn", "java")];

const DEADLINE: Duration = Duration::from_secs(20);

/// What a project asks of this machine.
#[derive(Default)]
pub(crate) struct ToolNeeds {
    pub commands: Vec<String>,
    pub services: Vec<Service>,
    /// What its jobs cannot see.
    pub hide: Vec<PathBuf>,
}

pub(crate) fn tools(needs: &ToolNeeds, workers: &[WorkerConfig]) -> Vec<Prerequisite> {
    let shell = login::refresh().err().map(|cause| {
        let detail = t!("{cause} Programs were looked for in the usual folders only. Use \"Locate\" for an agent that was missed.");
        status(t!("Login shell"), Err(detail), None)
    });
    let host = Host::current();
    let sandbox = match sandbox::unavailable() {
        None => status(t!("Sandbox"), self_test(), None),
        Some(reason) => {
            let page =
                cfg!(target_os = "linux").then_some("https://github.com/containers/bubblewrap#installation");
            status(t!("Sandbox"), Err(reason), page)
        }
    };
    let exposed = workers.iter().filter(|worker| secrets_in_env(&worker.env).next().is_some()).map(|worker| {
        let detail = t!("It has a key in the plain text of your settings file. Enter the key under Settings, and delete it from the file.");
        status(&t!("Key of {name}", name = worker.describe().name), Err(detail.into()), None)
    });
    let git = status("Git", git(&host), Some("https://git-scm.com/downloads"));
    [Prerequisite { required: true, ..git }, sandbox]
        .into_iter()
        .chain(shell)
        .chain(toolchains(&host, needs))
        .chain(needs.services.iter().map(|&service| server(&host, service)))
        .chain(exposed)
        .collect()
}

fn self_test() -> Result<String, String> {
    let found: Vec<_> =
        sandbox::self_test::run().iter().map(|finding| finding.sentence().to_string()).collect();
    if found.is_empty() { Ok(t!("Agents and checks are confined.").into()) } else { Err(found.join(" ")) }
}

fn status(name: &str, found: Result<String, String>, page: Option<&str>) -> Prerequisite {
    let ready = found.is_ok();
    let download = page.filter(|_| !ready).map(str::to_owned);
    Prerequisite {
        name: name.into(),
        ready,
        required: false,
        detail: found.unwrap_or_else(|problem| problem),
        download,
    }
}

/// It is run, since macOS has a `git` that only offers to install the real one.
fn git(host: &Host) -> Result<String, String> {
    let mut command = host.command("git");
    command.arg("--version");
    match HelperProcess::start(command).and_then(|helper| helper.wait(DEADLINE)) {
        Ok(Some(said)) if said.succeeded => Ok(said.output.trim_start_matches("git version ").into()),
        _ => Err(t!("Git is not installed. Nodgate needs it to put changes into your project.").into()),
    }
}

/// The toolchains whose programs start a part of one of the commands.
fn toolchains(host: &Host, needs: &ToolNeeds) -> Vec<Prerequisite> {
    let parts = needs.commands.iter().flat_map(|command| command.split(['&', '|', ';', '\n', '(']));
    let mut programs: BTreeSet<_> =
        parts.filter_map(|part| part.split_whitespace().find(|word| !word.contains('='))).collect();
    let wrapped = WRAPPERS.iter().filter(|(wrapper, _)| programs.contains(wrapper));
    programs.extend(wrapped.map(|(_, program)| *program).collect::<Vec<_>>());
    let look = |toolchain: &Toolchain| {
        let program = toolchain.programs.iter().find(|&name| programs.contains(name))?;
        let found = try_in_sandbox(host, program, &needs.hide);
        Some(Prerequisite { required: true, ..status(toolchain.name, found, Some(toolchain.page)) })
    };
    TOOLCHAINS.iter().filter_map(look).collect()
}

/// Where a job finds the program. It is started, since a launcher can be there without what it launches.
fn try_in_sandbox(host: &Host, program: &str, hide: &[PathBuf]) -> Result<String, String> {
    let Some(outside) = host.find_tool(program) else {
        return Err(t!("This project's commands need `{program}`, which is not installed."));
    };
    let question = match program {
        "go" => "version",
        "java" | "javac" => "-version",
        _ => "--version",
    };
    // Only the signs of a missing part count. Another failure may be for want of the project or the network.
    let script = format!(
        "command -v {program} || exit; said=$({program} {question} 2>&1); \
         case $?:$said in 126:* | 127:* | *ModuleNotFoundError* | *MODULE_NOT_FOUND*) echo \"$said\"; exit 1; esac"
    );
    match run_confined(&script, hide) {
        Ok(said) if said.succeeded => Ok(said.output),
        Ok(said) => {
            let path = outside.display();
            let problem = t!("`{program}` is installed at {path}, but does not start in the sandbox.");
            let cause = said.output.lines().skip(1).last();
            Err(cause.map_or(problem.clone(), |cause| format!("{problem} {cause}")))
        }
        Err(cause) => Err(t!("`{program}` could not be tried in the sandbox: {cause}")),
    }
}

fn run_confined(script: &str, hide: &[PathBuf]) -> Result<Captured, Box<dyn std::error::Error>> {
    let workspace = tempfile::tempdir()?;
    let scratch = tempfile::tempdir()?;
    let confinement =
        Confinement { workspace: workspace.path().into(), hide: hide.into(), ..Confinement::default() };
    let program = Program { argv: process::shell(script), confinement, ..Program::default() };
    Ok(sandbox::launch(&program, &Default::default(), scratch.path())?.capture(DEADLINE)?)
}

fn server(host: &Host, service: Service) -> Prerequisite {
    let page = match service {
        Service::Postgres => "https://www.postgresql.org/download/",
        Service::Redis => "https://redis.io/downloads/",
    };
    let found = services::find(host, service).map(|program| program.display().to_string());
    Prerequisite { required: true, ..status(services::name(service), found, Some(page)) }
}
