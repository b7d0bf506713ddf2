//! Renewing Codex's sign-in, which happens before a turn and never in one.
//!
//! Codex saves new tokens by renaming a file over the old, so it needs the folder of its sign-in, and a turn
//! is shown the file alone. A refresh token works once: renewing without saving would sign the person out.
//! So Codex is first run with that folder and nothing else, no project, prompt or model, and renews if it
//! sees the need.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use nodgate_protocol::{Context, Result};

use super::account::Account;
use super::install::AgentInstall;
use super::{codex, variables, words};
use crate::process::sandbox::{self, Confinement, NetworkPolicy, Program};

const DEADLINE: Duration = Duration::from_secs(30);

/// Where a turn is told to renew. No request can be made to it, and Codex names it when it has tried.
pub(super) const NOWHERE: &str = "renewed-between-turns:";

/// Variables that keep a turn from renewing.
pub(super) fn withheld() -> BTreeMap<String, String> {
    variables([("CODEX_REFRESH_TOKEN_URL_OVERRIDE", NOWHERE)])
}

/// A failure is only logged. The old token may still work, and the turn says so if it does not.
pub(super) fn renew(install: &AgentInstall, account: &Account) {
    // Else turns that start together would each spend the same refresh token.
    static IN_TURN: Mutex<()> = Mutex::new(());
    let _turn = IN_TURN.lock();
    if let Err(error) = list_models(install, account) {
        tracing::warn!(%error, "could not renew a sign-in");
    }
}

/// The least that makes Codex use its sign-in.
fn list_models(install: &AgentInstall, account: &Account) -> Result<()> {
    let scratch = tempfile::tempdir().context("renew Codex's sign-in")?;
    let home = scratch.path().join("home");
    for lent in &account.lent {
        lent.link_into(&home).context("renew Codex's sign-in")?;
    }
    let confinement = Confinement {
        workspace: scratch.path().into(),
        network: NetworkPolicy::Open,
        read: install.read.clone(),
        write: account.lent.iter().filter_map(|lent| Some(lent.source.parent()?.into())).collect(),
        cache: Some(home),
        ..Confinement::default()
    };
    let argv =
        [install.argv.clone(), codex::settings(account, Vec::new()), words(["debug", "models"])].concat();
    let program =
        Program { argv, path: install.path.clone(), lent: Vec::new(), confinement, provision: None };
    sandbox::launch(&program, &account.env, scratch.path())?
        .capture(DEADLINE)
        .map(drop)
        .context("renew Codex's sign-in")
}
