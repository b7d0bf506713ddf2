//! Whether each worker is ready: installed, and signed in.
//!
//! The questions are asked in the sandbox that a turn would get, without the network and without any
//! project, so the answer holds for a real turn and nothing leaves the machine. A program that we do not know is never
//! run to find out. Only the built-in agent's endpoint is asked anything: whether it is there and takes the key.

use std::thread;
use std::time::Duration;

use nodgate_agent::api;
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Context, Readiness, Result, WorkerKind, WorkerStatus, t};

use super::account::Account;
use super::install::{self, AgentInstall};
use super::{ineligible, own, products, settings, words};
use crate::process::report::Cause;
use crate::process::sandbox::{self, Captured, Confinement, Host, Program};

const DEADLINE: Duration = Duration::from_secs(10);

/// The command that would install a worker's program.
type Installer = fn(&WorkerConfig) -> Option<&'static str>;

pub fn statuses(configured: &[WorkerConfig]) -> Vec<WorkerStatus> {
    statuses_with(configured, |worker| products::of(worker)?.installer())
}

pub fn statuses_with(configured: &[WorkerConfig], installer: Installer) -> Vec<WorkerStatus> {
    let workers = install::candidates(&Host::current(), configured);
    thread::scope(|scope| {
        let ask = |worker| scope.spawn(move || status(worker, installer));
        let asked: Vec<_> = workers.iter().map(ask).collect();
        asked.into_iter().filter_map(|thread| thread.join().ok()).collect()
    })
}

fn status(worker: &WorkerConfig, installer: Installer) -> WorkerStatus {
    let product = products::of(worker);
    let account = Account::of(&Host::current(), worker);
    WorkerStatus {
        worker: worker.describe(),
        readiness: readiness(worker),
        settings: settings::shown(worker),
        installer: installer(worker).map(Into::into),
        can_sign_in: account.signs_in
            && !worker.on_runner
            && product.is_some_and(|product| !product.sign_in.is_empty()),
        billing: account.billing,
    }
}

fn readiness(worker: &WorkerConfig) -> Readiness {
    let host = Host::current();
    let Some(install) = AgentInstall::of(&host, worker) else {
        return Readiness::Missing { hint: install::not_found(worker) };
    };
    if let Some(hint) = ineligible(worker).filter(|_| !worker.on_runner) {
        return Readiness::Unusable { hint };
    }
    let account = match Account::unlocked(&host, worker) {
        Ok(account) => account,
        Err(error) => {
            return Readiness::NoKey {
                hint: format!("{error} {}", error.hint.as_ref().cloned().unwrap_or_default()),
            };
        }
    };
    let login = match worker.kind {
        _ if worker.on_runner && account.signs_in => {
            return Readiness::NoKey {
                hint: t!("Give it a key here, unless it is signed in on the runner.").into(),
            };
        }
        _ if worker.on_runner => return Readiness::Ready { version: None },
        WorkerKind::Claude => Some(["auth", "status"]),
        WorkerKind::Codex => Some(["login", "status"]),
        WorkerKind::Api => return of_endpoint(worker, account.key),
        _ if products::of(worker).is_none() => return Readiness::Ready { version: None },
        // The others cannot answer without the network.
        _ if account.signs_in && account.lent.is_empty() => {
            return Readiness::SignedOut { hint: ways_in(worker) };
        }
        _ => None,
    };
    let (version, login) = thread::scope(|scope| {
        // Codex calls itself signed out when it has a key or another provider, so it is not asked then.
        let login = login.filter(|_| account.signs_in).map(words);
        let login = login.map(|login| scope.spawn(|| ask(worker, &install, &account, login)));
        (ask(worker, &install, &account, words(["--version"])), login.and_then(|thread| thread.join().ok()))
    });

    let answers = [Some(&version), login.as_ref()].into_iter().flatten().flatten();
    if let Some(cause) = answers.filter(|said| !said.succeeded).find_map(|said| refusal(&said.output)) {
        return Readiness::Unusable { hint: t!("It does not start in the sandbox: {cause}") };
    }
    match (version, login) {
        (Ok(Captured { succeeded: false, output }), _) => {
            let cause = output.lines().next().unwrap_or_default();
            Readiness::Missing { hint: t!("It is installed but does not start. Install it again. {cause}") }
        }
        (_, Some(Ok(Captured { succeeded: false, .. }))) => Readiness::SignedOut { hint: ways_in(worker) },
        // A slow answer is no reason to turn an agent away.
        (version, _) => Readiness::Ready { version: version.ok().and_then(|said| number(&said.output)) },
    }
}

/// The line in which a program says that it was denied something.
fn refusal(said: &str) -> Option<&str> {
    const SIGNS: [&str; 5] =
        ["not permitted", "Permission denied", "EPERM", "Failed to synchronize", "sandbox-exec: "];
    said.lines().find(|line| SIGNS.iter().any(|sign| line.contains(sign)))
}

fn of_endpoint(worker: &WorkerConfig, key: Option<String>) -> Readiness {
    let Err(trouble) = own::ask_endpoint(worker, key, |endpoint| api::verify(endpoint, &worker.model)) else {
        return Readiness::Ready { version: None };
    };
    let host = worker.api_host();
    let cause = trouble.message.chars().take(300).collect::<String>();
    match own::agent_error(&trouble).cause {
        Cause::SignedOut | Cause::Refused => Readiness::NoKey { hint: t!("{host} refuses the key: {cause}") },
        Cause::Outage => {
            Readiness::Unusable { hint: t!("{host} does not answer. Check that it is running. {cause}") }
        }
        _ => Readiness::Unusable {
            hint: t!("{host} cannot be used. Check the address and the model. {cause}"),
        },
    }
}

fn ways_in(worker: &WorkerConfig) -> String {
    match products::of(worker).is_some_and(|product| !product.sign_in.is_empty()) {
        _ if products::of(worker) == Some(&products::GEMINI) => t!("Use an API key.").into(),
        true => t!("Sign in with your account, or use an API key.").into(),
        false => t!("Use an API key, or sign in inside {name}.", name = worker.describe().name),
    }
}

fn ask(
    worker: &WorkerConfig,
    install: &AgentInstall,
    account: &Account,
    question: Vec<String>,
) -> Result<Captured> {
    let scratch = tempfile::tempdir().context("create a temporary folder")?;
    // The rest of an ACP agent's command would start its server.
    let length = if worker.kind == WorkerKind::Acp { 1 } else { install.argv.len() };
    let program = Program {
        agent: Vec::new(),
        provision: None,
        argv: [&install.argv[..length], &question].concat(),
        path: install.path.clone(),
        lent: account.lent.clone(),
        confinement: Confinement {
            workspace: scratch.path().into(),
            read: install.read.clone(),
            ..Default::default()
        },
    };
    sandbox::launch(&program, &account.env, scratch.path())?.capture(DEADLINE).context("ask an agent")
}

fn number(said: &str) -> Option<String> {
    let is_version =
        |word: &&str| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('.');
    said.split_whitespace().rfind(is_version).map(str::to_owned)
}
