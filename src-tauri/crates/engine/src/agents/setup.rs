//! A vendor's own installer and sign-in, run outside any sandbox because the person asked for it.
//!
//! A sign-in is between the vendor's program and the browser. Nodgate sees only whether it ended well.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use nodgate_core::config::WorkerConfig;
use nodgate_core::secrets;
use nodgate_protocol::{Context, Error, ErrorCode, Result, t, text};
use parking_lot::Mutex;

use super::install::{self, AgentInstall};
use super::products;
use crate::process::sandbox::{HelperProcess, Host};

const DEADLINE: Duration = Duration::from_secs(15 * 60);

/// By worker.
static UNDER_WAY: Mutex<BTreeMap<String, Arc<HelperProcess>>> = Mutex::new(BTreeMap::new());

pub(crate) fn install(worker: &WorkerConfig) -> Result<()> {
    let installer = products::of(worker).and_then(products::Product::installer);
    let installer = installer
        .ok_or_else(|| unknown(t!("Nodgate cannot install {name}.", name = worker.describe().name)))?;
    let argv = super::words(if cfg!(windows) {
        ["powershell", "-NoProfile", "-NonInteractive", "-Command", installer]
    } else {
        ["bash", "-o", "pipefail", "-c", installer]
    });
    run(
        worker,
        &t!("The installer of {name}", name = worker.describe().name),
        &AgentInstall { argv, ..AgentInstall::default() },
    )
}

pub(crate) fn sign_in(worker: &WorkerConfig) -> Result<()> {
    let product = products::of(worker).filter(|product| !product.sign_in.is_empty());
    let arguments = product
        .ok_or_else(|| unknown(t!("Nodgate cannot sign in to {name}.", name = worker.describe().name)))?
        .sign_in;
    let mut install = AgentInstall::of(&Host::current(), worker).ok_or_else(|| {
        Error::new(ErrorCode::NoAgent, text!("{name} is not installed.", name = worker.describe().name))
            .hint(install::hint())
    })?;
    install.argv.extend(arguments.iter().map(|&word| word.to_owned()));
    run(worker, &t!("The sign-in of {name}", name = worker.describe().name), &install)
}

pub(crate) fn abandon(worker: &str) {
    if let Some(helper) = UNDER_WAY.lock().remove(worker) {
        helper.stop();
    }
}

fn unknown(message: String) -> Error {
    Error::new(ErrorCode::BadUsage, message)
        .hint(text!("Follow its maker's instructions, or give it a key under Settings."))
}

fn run(worker: &WorkerConfig, what: &str, program: &AgentInstall) -> Result<()> {
    // An earlier sign-in would still hold the port that the browser comes back to.
    abandon(&worker.id);
    let mut command = Host::current().on_desktop(&program.argv, &program.path);
    command.envs(
        worker.env.iter().filter(|(name, _)| ["CLAUDE_CONFIG_DIR", "CODEX_HOME"].contains(&name.as_str())),
    );
    let helper = Arc::new(HelperProcess::start(command).context("start the agent's program")?);
    UNDER_WAY.lock().insert(worker.id.clone(), helper.clone());
    let ended = helper.wait(DEADLINE).context("wait for the agent's program")?;

    let mut under_way = UNDER_WAY.lock();
    let abandoned = under_way.extract_if(.., |_, other| Arc::ptr_eq(other, &helper)).count() == 0;
    let message = match ended {
        _ if abandoned => return Ok(()),
        Some(ended) if ended.succeeded => return Ok(()),
        Some(ended) => {
            let said = secrets::redact(ended.output.lines().last().unwrap_or_default());
            t!("{what} failed. {said:.300}")
        }
        None => t!("{what} did not end within {minutes} minutes.", minutes = DEADLINE.as_secs() / 60),
    };
    Err(Error::new(ErrorCode::SetUpFailed, message)
        .hint(text!("Check your internet connection, and try again.")))
}
