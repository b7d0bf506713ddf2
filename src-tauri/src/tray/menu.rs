//! The tray's menu. Each row carries its action as its id, so a click needs no other state.

use nodgate_protocol::client::Client;
use nodgate_protocol::methods::{AttentionRead, RunResume, RunStop};
use nodgate_protocol::{Attention, BackgroundJobView, Result, RunSummary, t};
use serde::{Deserialize, Serialize};
use tauri::menu::{Menu, MenuItem, PredefinedMenuItem};
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_dialog::DialogExt;

use crate::window::{self, Summons};
use crate::{folder, quit};

const MOST_WORK: usize = 6;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Open(Option<Summons>),
    PickProject,
    Pause,
    Resume,
    Quit,
}

#[derive(PartialEq)]
pub enum Row {
    /// Without an action it is only there to be read.
    Text(String, Option<Action>),
    Rule,
}

pub fn run_line(run: &RunSummary) -> String {
    let RunSummary { id, done, total, .. } = run;
    if run.stopped {
        t!("Run {id}: {done} of {total} tasks done, paused")
    } else {
        t!("Run {id}: {done} of {total} tasks done")
    }
}

pub fn background_job_line(view: &BackgroundJobView) -> String {
    let goal = &view.spec.goal;
    if view.stalled { t!("Stalled: {goal}") } else { t!("Running: {goal}") }
}

/// `None` when the daemon cannot be reached.
pub fn rows(attention: Option<&Attention>) -> Vec<Row> {
    let note = |text: &str| Row::Text(text.to_owned(), None);
    let link = |text, summons| Row::Text(text, Some(Action::Open(Some(summons))));
    let mut rows = Vec::new();
    if let Some(Attention { decisions, unread, waiting, runs, background_jobs, .. }) = attention {
        let items =
            waiting.iter().map(|waiting| (format!("{}: {}", waiting.what, waiting.about), &waiting.item));
        rows.extend(items.map(|(text, item)| link(text, Summons::Inbox { item: Some(item.clone()) })));
        match (decisions + unread) as usize - waiting.len() {
            0 if waiting.is_empty() => rows.push(note(t!("Nothing needs you"))),
            0 => {}
            more => rows.push(link(t!("{more} more in the Inbox"), Summons::Inbox { item: None })),
        }
        rows.push(Row::Rule);

        let of_runs = runs.iter().map(|run| {
            link(run_line(run), Summons::Run { project: run.project.clone(), run: run.id.clone() })
        });
        let of_background_jobs = background_jobs.iter().map(|view| {
            link(
                background_job_line(view),
                Summons::BackgroundJob { project: view.project.clone(), id: view.id.clone() },
            )
        });
        rows.extend(of_runs.chain(of_background_jobs).take(MOST_WORK));
        match runs.len() + background_jobs.len() {
            0 => rows.push(note(t!("Nothing is running"))),
            1..=MOST_WORK => {}
            all => rows.push(note(&t!("{more} more are running", more = all - MOST_WORK))),
        }
        rows.push(Row::Text(
            t!("Pause all runs").into(),
            runs.iter().any(|run| !run.stopped).then_some(Action::Pause),
        ));
        if runs.iter().any(|run| run.stopped) {
            rows.push(Row::Text(t!("Resume all runs").into(), Some(Action::Resume)));
        }
    } else {
        rows.push(note(t!("The background service is not answering")));
    }
    rows.extend([
        Row::Rule,
        Row::Text(t!("Open Nodgate").into(), Some(Action::Open(None))),
        Row::Text(t!("Quit").into(), Some(Action::Quit)),
    ]);
    rows
}

pub fn build(app: &AppHandle, rows: &[Row]) -> tauri::Result<Menu<Wry>> {
    let menu = Menu::new(app)?;
    for row in rows {
        match row {
            Row::Rule => menu.append(&PredefinedMenuItem::separator(app)?)?,
            Row::Text(text, action) => {
                // A lone ampersand would mark a shortcut.
                let (id, text) = (serde_json::to_string(action)?, text.replace('&', "&&"));
                menu.append(&MenuItem::with_id(app, id, text, action.is_some(), None::<&str>)?)?;
            }
        }
    }
    Ok(menu)
}

/// For a click in any menu, the menu bar's too.
pub fn act(app: &AppHandle, id: &str) {
    match serde_json::from_str(id) {
        Ok(Action::Open(summons)) => window::open(app, summons),
        Ok(Action::PickProject) => {
            let app = app.clone();
            std::thread::spawn(move || match folder::ask(app.dialog().file()) {
                Ok(Some(path)) => window::open(&app, Some(Summons::Folder { path })),
                Ok(None) => {}
                Err(error) => quit::complain(&app, t!("The project was not opened"), &error),
            });
        }
        Ok(Action::Quit) => quit::ask(app),
        Ok(action @ (Action::Pause | Action::Resume)) => {
            let app = app.clone();
            std::thread::spawn(move || {
                let steered = steer(&app.state::<Client>(), action == Action::Pause);
                steered.unwrap_or_else(|error| quit::complain(&app, t!("Not every run followed"), &error));
            });
        }
        Err(_) => {}
    }
}

/// One run that refuses does not keep the others from following.
fn steer(client: &Client, pause: bool) -> Result<()> {
    let runs = client.call(AttentionRead {})?.runs.into_iter().filter(|run| run.stopped != pause);
    let steer = |RunSummary { id: run, .. }| {
        if pause { client.call(RunStop { run }) } else { client.call(RunResume { run }) }
    };
    runs.map(steer).collect::<Vec<_>>().into_iter().try_for_each(|steered| steered.map(drop))
}
