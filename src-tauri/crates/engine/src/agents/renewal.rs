//! Renewing an agent's sign-in, which happens outside its turns and never in one.
//!
//! A refresh token works once, so two programs that renew at once, or one that cannot save the new token,
//! would sign the person out. A turn is shown its sign-in without the folder around it, where Claude Code takes
//! its lock and Codex saves by renaming. So the agent is run for a moment with that folder and nothing else,
//! no project, prompt or model, and renews if it sees the need.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use filetime::FileTime;
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Context, Result, WorkerKind};
use parking_lot::Mutex;

use super::account::{self, Account};
use super::install::AgentInstall;
use super::opencode_extract::Extract;
use super::{codex, variables, words};
use crate::process::sandbox::{self, Confinement, Host, Lent, NetworkPolicy, Program};

/// Claude Code renews a token that has less than this left.
const CLAUDES_MARGIN_MS: i64 = 5 * 60_000;
/// How often Claude Code is asked to look at a sign-in that is in the keychain, where its expiry cannot be read.
const KEYCHAIN_INTERVAL: Duration = Duration::from_secs(60);
const CLAUDES_LOCK: &str = ".claude/.oauth_refresh.lock";
const RENEWING: &str = "renew a sign-in";
const DEADLINE: Duration = Duration::from_secs(30);

/// Where a turn is told to renew. No request can be made to it, and Codex names it when it has tried.
pub(super) const NOWHERE: &str = "renewed-between-turns:";

/// Variables that keep a turn from renewing.
pub(super) fn withheld() -> BTreeMap<String, String> {
    variables([("CODEX_REFRESH_TOKEN_URL_OVERRIDE", NOWHERE)])
}

/// Claude Code leaves renewing to whoever holds its lock, and takes a lock for abandoned only once it is old.
pub(super) fn hold_claudes_lock(home: &Path) -> io::Result<()> {
    let lock = sandbox::create_mount_point(home, CLAUDES_LOCK.as_ref())?;
    fs::create_dir_all(&lock)?;
    filetime::set_file_mtime(&lock, FileTime::from_unix_time(crate::now() / 1000 + 365 * 24 * 3600, 0))
}

/// For as long as a turn runs, and at its end. Claude Code picks up a token that was renewed meanwhile, which Codex does
/// not. OpenCode renews its own.
pub(crate) fn keep_signed_in(worker: &WorkerConfig) {
    if !matches!(worker.kind, WorkerKind::Claude | WorkerKind::Acp) {
        return;
    }
    let host = Host::current();
    let account = Account::of(&host, worker);
    if let Some(Err(error)) = account.extract.as_ref().map(Extract::exchange) {
        tracing::warn!(%error, "could not hand on a renewed sign-in");
    }
    if let Some(install) = AgentInstall::of(&host, worker) {
        renew(worker.kind, &install, &account);
    }
}

/// A failure is only logged. The old token may still work, and the turn says so if it does not.
pub(super) fn renew(kind: WorkerKind, install: &AgentInstall, account: &Account) {
    // Held throughout, or turns that start together would each spend the same refresh token.
    static CLAUDE_ASKED: Mutex<Option<Instant>> = Mutex::new(None);
    if !account.renews {
        return;
    }
    let mut asked = CLAUDE_ASKED.lock();
    let renewed = match kind {
        WorkerKind::Claude if !claudes_is_due(account, *asked) => Ok(()),
        WorkerKind::Claude => {
            *asked = Some(Instant::now());
            renew_claudes(install, account)
        }
        _ => renew_codexs(install, account),
    };
    if let Err(error) = renewed {
        tracing::warn!(%error, "could not renew a sign-in");
    }
}

fn claudes_is_due(account: &Account, asked: Option<Instant>) -> bool {
    let saved = account::json(account.lent.first().map(|lent| &*lent.source));
    match saved["claudeAiOauth"]["expiresAt"].as_i64() {
        Some(expiry) => expiry - crate::now() < CLAUDES_MARGIN_MS,
        None => asked.is_none_or(|asked| asked.elapsed() > KEYCHAIN_INTERVAL),
    }
}

fn renew_claudes(install: &AgentInstall, account: &Account) -> Result<()> {
    let folder = account.folder.as_ref().and_then(|folder| dunce::canonicalize(folder).ok());
    let folder = Vec::from_iter(folder.map(|source| Lent { source, at: ".claude".into() }));
    // A file that is mounted anywhere cannot be replaced, so it is rewritten, and running turns see the new token.
    let pinned = |lent: &Lent| match lent.source.is_file() {
        true => Lent { at: "sign-in".into(), ..lent.clone() },
        false => lent.clone(),
    };
    let mut program = program(install, words(["auth", "status"]));
    program.lent = account.lent.iter().map(pinned).collect();
    program.confinement.write = folder.iter().chain(&account.lent).map(|lent| lent.source.clone()).collect();
    run(program, &folder, account)
}

/// Listing its models is the least that makes Codex use its sign-in.
fn renew_codexs(install: &AgentInstall, account: &Account) -> Result<()> {
    let mut program =
        program(install, [codex::settings(account, Vec::new()), words(["debug", "models"])].concat());
    program.confinement.write =
        account.lent.iter().filter_map(|lent| Some(lent.source.parent()?.into())).collect();
    run(program, &account.lent, account)
}

fn program(install: &AgentInstall, args: Vec<String>) -> Program {
    let confinement =
        Confinement { network: NetworkPolicy::Open, read: install.read.clone(), ..Confinement::default() };
    Program {
        argv: [install.argv.clone(), args].concat(),
        path: install.path.clone(),
        confinement,
        ..Program::default()
    }
}

fn run(mut program: Program, linked: &[Lent], account: &Account) -> Result<()> {
    let scratch = tempfile::tempdir().context(RENEWING)?;
    let home = scratch.path().join("home");
    linked.iter().try_for_each(|lent| lent.link_into(&home)).context(RENEWING)?;
    program.confinement.workspace = scratch.path().into();
    program.confinement.cache = Some(home);
    sandbox::launch(&program, &account.env, scratch.path())?.capture(DEADLINE).map(drop).context(RENEWING)
}
