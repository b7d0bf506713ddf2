//! Keeping a subscription's token from the commands that its agent runs, as far as the agent's program allows.
//!
//! The program itself needs the token, so it is in the sandbox. Its commands run in a second sandbox without it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toml_edit::InlineTable;

use super::account::Account;
use crate::process::sandbox;

pub(super) const CLAUDES_VARIABLE: &str = "CLAUDE_CODE_OAUTH_TOKEN";

/// What Claude Code's file tools may not open.
pub(super) const CLAUDES_RULES: [&str; 3] =
    ["Read(~/.claude/.credentials.json)", "Read(//proc/**/environ)", "Read(//proc/**/root/**)"];

/// Writes the program that Claude Code is to start each command through, into a folder that it cannot change. `None`
/// if it has no subscription, or if sandboxes do not nest.
pub(super) fn claudes_shell(account: &Account, folder: &Path) -> io::Result<Option<PathBuf>> {
    let subscribes = !account.lent.is_empty() || account.env.contains_key(CLAUDES_VARIABLE);
    let Some(bwrap) = subscribes.then(sandbox::nested).flatten() else { return Ok(None) };
    let quoted = |path: &Path| sandbox::quoted(&path.to_string_lossy());
    let hidden =
        account.lent.iter().map(|lent| format!("--ro-bind /dev/null \"$HOME\"/{} ", quoted(&lent.at)));
    // From a user namespace of its own, a command cannot look into the agent's memory or environment either.
    let script = format!(
        "#!/bin/sh\nunset {CLAUDES_VARIABLE}\nexec {} --unshare-user --dev-bind / / {}-- bash -c \"$1\"\n",
        quoted(bwrap),
        hidden.collect::<String>()
    );
    let file = folder.join("shell");
    sandbox::create_private(folder)?;
    fs::write(&file, script)?;
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(Some(file))
}

/// Codex's settings for a sandbox in which its sign-in cannot be read. Its plain modes have no such rule.
/// `writable` are the folders beside the workspace, for a turn that may write.
pub(super) fn codexs_profile(account: &Account, home: &Path, writable: Option<Vec<&Path>>) -> [String; 2] {
    let rule =
        |path: &Path, access: &str| (path.to_string_lossy().into_owned(), toml_edit::Value::from(access));
    let written = writable.iter().flatten().map(|folder| rule(folder, "write"));
    let denied = account.lent.iter().map(|lent| rule(&home.join(&lent.at), "deny"));
    let files: InlineTable = written.chain(denied).collect();
    let (base, online) = if writable.is_some() { (":workspace", true) } else { (":read-only", false) };
    [
        "default_permissions=\"turn\"".into(),
        format!("permissions.turn={{extends=\"{base}\",filesystem={files},network={{enabled={online}}}}}"),
    ]
}
