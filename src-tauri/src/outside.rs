//! What the page hands to the rest of the desktop: a file to save, and an address to open.

use std::path::PathBuf;

use nodgate_protocol::{Context, Error, ErrorCode, Home, Result, t};
use tauri::{Url, Window};
use tauri_plugin_dialog::DialogExt;

use crate::daemon::blocking;

/// Asks where to save a file, suggesting `name`. `None` if the person closes the picker.
#[tauri::command]
pub async fn pick_save_path(window: Window, name: String) -> Result<Option<PathBuf>> {
    blocking(move || {
        let picker = window.dialog().file().set_parent(&window).set_file_name(name);
        picker.blocking_save_file().map(|file| file.into_path()).transpose().context("choose the file")
    })
    .await
}

/// Opens a web address in the person's browser. Any other scheme could start a program.
#[tauri::command]
pub async fn open_address(address: Url) -> Result<()> {
    if !matches!(address.scheme(), "http" | "https") {
        return Err(Error::new(ErrorCode::BadUsage, t!("{address} is not a web address.")));
    }
    blocking(move || open::that_detached(address.as_str()).context("open a browser")).await
}

/// Opens the home page of a sample project. The pages of any other project can be an agent's code, which is
/// only ever served from the sandbox.
#[tauri::command]
pub async fn open_sample_site(folder: PathBuf) -> Result<()> {
    blocking(move || {
        let real = |path: PathBuf| path.canonicalize().context("open a browser");
        if !real(folder.join("index.html"))?.starts_with(real(Home::from_env()?.samples())?) {
            return Err(Error::new(
                ErrorCode::BadUsage,
                t!("Only the sample's site can be opened this way."),
            ));
        }
        open::that_detached(folder.join("index.html")).context("open a browser")
    })
    .await
}
