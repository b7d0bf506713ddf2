//! Quitting. Work belongs to the daemon and would go on unseen, so the person is told of it and chooses.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use nodgate_protocol::client::Client;
use nodgate_protocol::methods::{AttentionRead, BackgroundJobStop, RunCancel};
use nodgate_protocol::{Attention, Error, Result, RunState, t};
use tauri::{AppHandle, Manager};
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons, MessageDialogKind, MessageDialogResult};

use crate::tray;

const MOST_LINES: usize = 8;

pub fn ask(app: &AppHandle) {
    static ASKING: AtomicBool = AtomicBool::new(false);
    if ASKING.swap(true, Ordering::SeqCst) {
        return;
    }
    let app = app.clone();
    thread::spawn(move || {
        match settle(&app) {
            Ok(true) => app.exit(0),
            Ok(false) => {}
            Err(error) => complain(&app, t!("Not everything was stopped"), &error),
        }
        ASKING.store(false, Ordering::SeqCst);
    });
}

pub fn complain(app: &AppHandle, title: &str, error: &Error) {
    let text = format!("{error}\n\n{}", error.hint.clone().unwrap_or_default());
    app.dialog().message(text).title(title).kind(MessageDialogKind::Error).blocking_show();
}

/// Returns whether to quit.
fn settle(app: &AppHandle) -> Result<bool> {
    let client = app.state::<Client>();
    let Some(mut attention) = client.call(AttentionRead {}).ok().filter(tray::is_working) else {
        return Ok(true);
    };
    // A run that waits for the person has no process to stop.
    attention.runs.retain(|run| run.state == RunState::Running);
    let (leave, end) = (t!("Leave it running"), t!("Stop it"));
    let buttons = MessageDialogButtons::YesNoCancelCustom(leave.into(), end.into(), t!("Cancel").into());
    let dialog = app.dialog().message(question(&attention)).title(t!("Quit Nodgate?")).buttons(buttons);
    match dialog.blocking_show_with_result() {
        MessageDialogResult::Custom(answer) if answer == leave => Ok(true),
        MessageDialogResult::Custom(answer) if answer == end => stop(&client, attention).map(|()| true),
        _ => Ok(false),
    }
}

fn question(attention: &Attention) -> String {
    let runs = attention.runs.iter().map(tray::run_line);
    let mut lines: Vec<_> =
        runs.chain(attention.background_jobs.iter().map(tray::background_job_line)).collect();
    if lines.len() > MOST_LINES {
        let more = lines.drain(MOST_LINES..).count();
        lines.push(t!("and {more} more"));
    }
    t!(
        "Work is still under way:\n\n{work}\n\nIf you leave it running, it goes on without the app. Until you open \
         Nodgate again you get no notifications, and the computer may sleep.",
        work = lines.join("\n")
    )
}

/// All at once, since each may take some seconds to end.
fn stop(client: &Client, Attention { runs, background_jobs, .. }: Attention) -> Result<()> {
    thread::scope(|scope| {
        let runs =
            runs.into_iter().map(|run| scope.spawn(move || client.call(RunCancel { run: run.id }).map(drop)));
        let stop =
            |background_job| scope.spawn(move || client.call(BackgroundJobStop { background_job }).map(drop));
        let stopping: Vec<_> = runs.chain(background_jobs.into_iter().map(|view| stop(view.id))).collect();
        stopping.into_iter().flat_map(|stopping| stopping.join()).collect()
    })
}
