//! The Nodgate window and tray. The shell decides nothing: it forwards the page's calls to the daemon and
//! the daemon's events to the page. Work belongs to the daemon, so closing the window stops none.
//!
//! The page is granted no capability. All that it can reach is the commands registered here.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod daemon;
mod editors;
mod events;
mod folder;
mod login;
mod menu_bar;
mod notifications;
mod outside;
mod quit;
mod tray;
#[cfg(feature = "updater")]
mod updater;
mod window;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use nodgate_protocol::{Context, Home, Result};
use tauri::{AppHandle, Manager, RunEvent};

use crate::window::Summons;

/// At login, the desktop's panel may start after the app.
const PANEL_WAIT: Duration = Duration::from_secs(5);

/// The Nodgate window.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A project folder to open
    folder: Option<PathBuf>,
    /// Start in the tray, where there is one
    #[arg(long, conflicts_with = "folder")]
    hidden: bool,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error} {}", error.hint.clone().unwrap_or_default());
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let home = Home::from_env()?;
    nodgate_protocol::language::follow(&home);
    // The shell logs only what the desktop tells it, which holds no secret.
    nodgate_protocol::log::start(home.window_log(), str::to_owned);
    // The daemon has a working folder of its own, so a relative path would mean something else to it.
    let folder = arguments.folder.map(std::path::absolute).transpose().context("resolve the folder")?;
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(launched_again))
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_shell::init())
        .plugin(window::remembered())
        .manage(folder::LaunchFolder(folder.into()))
        .manage(home.clone())
        .manage(events::Listener::default())
        .manage(window::Page::default())
        .setup(move |app| {
            app.manage(daemon::client(app.handle().clone(), home));
            tray::start(app.handle());
            #[cfg(feature = "updater")]
            updater::start(app.handle())?;
            if arguments.hidden {
                stay_reachable(app.handle().clone());
            } else {
                window::create(app.handle())?;
            }
            Ok(())
        })
        .on_window_event(window::on_event)
        .invoke_handler(tauri::generate_handler![
            daemon::call,
            editors::open_change,
            events::subscribe,
            folder::launch_folder,
            folder::pick_folder,
            folder::pick_program,
            login::start_at_login,
            outside::open_address,
            outside::open_sample_site,
            outside::pick_save_path,
            window::await_summons,
            window::showing,
            window::zoom
        ])
        .build(tauri::generate_context!())
        .context("open the window")?;
    app.run(|_app, event| match event {
        // The last window closed. Only quitting gives a code.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::open(_app, None),
        _ => {}
    });
    Ok(())
}

fn launched_again(app: &AppHandle, arguments: Vec<String>, from: String) {
    if let Ok(Arguments { folder, hidden: false }) = Arguments::try_parse_from(arguments) {
        let summons = folder.map(|folder| Summons::Folder { path: Path::new(&from).join(folder) });
        // This launch can come while the first is still setting up, which the main thread finishes first.
        let first = app.clone();
        app.run_on_main_thread(move || window::open(&first, summons)).ok();
    }
}

fn stay_reachable(app: AppHandle) {
    std::thread::spawn(move || {
        std::thread::sleep(PANEL_WAIT);
        if !tray::is_shown(&app) {
            window::open(&app, None);
        }
    });
}
