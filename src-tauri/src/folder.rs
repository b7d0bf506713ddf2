//! How the person names a project's folder or an agent's program: at launch, or in the system's picker.

use std::path::PathBuf;

use nodgate_protocol::{Context, Result, t};
use parking_lot::Mutex;
use tauri::{State, Window, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder};

use crate::daemon::blocking;

/// It is given out once, so a page that loads again stays with the project that the person has moved to.
pub struct LaunchFolder(pub Mutex<Option<PathBuf>>);

#[tauri::command]
pub fn launch_folder(folder: State<'_, LaunchFolder>) -> Option<PathBuf> {
    folder.0.lock().take()
}

/// `None` if the person closes the picker.
#[tauri::command]
pub async fn pick_folder(window: Window) -> Result<Option<PathBuf>> {
    blocking(move || ask(window.dialog().file().set_parent(&window))).await
}

/// Blocks until the person has chosen a project's folder, or closed the picker.
pub fn ask(picker: FileDialogBuilder<Wry>) -> Result<Option<PathBuf>> {
    let chosen = picker.set_title(t!("Open a project folder")).blocking_pick_folder();
    chosen.map(|folder| folder.into_path()).transpose().context("open the folder")
}

/// `None` if the person closes the picker.
#[tauri::command]
pub async fn pick_program(window: Window) -> Result<Option<PathBuf>> {
    blocking(move || {
        let picker = window.dialog().file().set_parent(&window).set_title(t!("Choose the agent's program"));
        picker.blocking_pick_file().map(|file| file.into_path()).transpose().context("open the file")
    })
    .await
}
