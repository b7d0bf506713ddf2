//! Opens a proposal's files in the person's editor, terminal or file manager.

use std::path::Path;

use nodgate_protocol::client::Client;
use nodgate_protocol::methods::ProposalCheckOut;
use nodgate_protocol::{Context, Error, ErrorCode, ItemId, Result, t};
use serde::Deserialize;
use tauri::{AppHandle, Manager};

use crate::daemon::blocking;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    Editor,
    Terminal,
    Files,
}

/// In the order in which they are tried. macOS knows an app by its name, and the others a program by its file.
const EDITORS: &[&str] = if cfg!(target_os = "macos") {
    &["Cursor", "Visual Studio Code", "Zed", "Sublime Text", "IntelliJ IDEA"]
} else if cfg!(windows) {
    &["cursor.cmd", "code.cmd", "zed", "subl"]
} else {
    &["cursor", "code", "codium", "zed", "subl", "idea", "kate"]
};
const TERMINALS: &[&str] = if cfg!(target_os = "macos") {
    &["Terminal"]
} else if cfg!(windows) {
    &["conhost"]
} else {
    &["xdg-terminal-exec", "x-terminal-emulator", "gnome-terminal", "konsole", "xterm"]
};

/// The daemon names the folder, so the page can open nothing else.
#[tauri::command]
pub async fn open_change(app: AppHandle, item: ItemId, program: Program) -> Result<()> {
    blocking(move || {
        let path = app.state::<Client>().call(ProposalCheckOut { item })?.path;
        let (names, missing) = match program {
            Program::Files => return open::that_detached(&path).context("open the folder"),
            Program::Editor => (EDITORS, t!("No code editor was found.")),
            Program::Terminal => (TERMINALS, t!("No terminal was found.")),
        };
        if names.iter().any(|name| start(name, path.as_ref(), program)) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::NotFound, missing).hint(t!("Open {path} in the program that you use.")))
    })
    .await
}

/// Returns whether the program is there.
fn start(name: &str, folder: &Path, program: Program) -> bool {
    if cfg!(target_os = "macos") {
        return open::with(folder, name).is_ok();
    }
    let mut command = std::process::Command::new(name);
    command.current_dir(folder).args(matches!(program, Program::Editor).then_some(folder));
    command.spawn().map(|mut child| std::thread::spawn(move || child.wait())).is_ok()
}
