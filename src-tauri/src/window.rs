//! The one window. Closing it destroys the webview and frees its memory; it is made again when the tray, a
//! notification or a second launch calls for it.

use std::path::PathBuf;

use nodgate_protocol::{BackgroundJobId, ItemId, ProjectId, RunId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tauri::ipc::Channel;
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, State, WebviewWindow, WebviewWindowBuilder, Window, WindowEvent, Wry};
use tauri_plugin_window_state::{AppHandleExt, StateFlags};

use crate::{quit, tray};

/// Whether it is shown is for each launch to say.
const REMEMBERED: StateFlags = StateFlags::SIZE.union(StateFlags::POSITION).union(StateFlags::MAXIMIZED);

/// Where the person asked to be taken, from outside the page.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Summons {
    Inbox { item: Option<ItemId> },
    Run { project: ProjectId, run: RunId },
    BackgroundJob { project: ProjectId, id: BackgroundJobId },
    Folder { path: PathBuf },
}

#[derive(Default)]
pub struct Page(Mutex<PageState>);

#[derive(Default)]
struct PageState {
    listener: Option<Channel<Summons>>,
    /// Kept for a page that is still loading.
    pending: Option<Summons>,
    showing: Option<ItemId>,
}

/// Opens the window where the person left it.
pub fn remembered() -> TauriPlugin<Wry> {
    tauri_plugin_window_state::Builder::new().with_state_flags(REMEMBERED).build()
}

pub fn find(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window("main")
}

/// Brings the window to the front. On Windows, making it from an event handler would block that thread.
pub fn open(app: &AppHandle, summons: Option<Summons>) {
    if let Some(summons) = summons {
        let page = app.state::<Page>();
        let mut page = page.0.lock();
        match &page.listener {
            Some(listener) => drop(listener.send(summons)),
            None => page.pending = Some(summons),
        }
    }
    let app = app.clone();
    std::thread::spawn(move || {
        static OPENING: Mutex<()> = Mutex::new(());
        let _turn = OPENING.lock();
        let shown = match find(&app) {
            Some(window) => window.unminimize().and_then(|()| window.set_focus()),
            None => create(&app),
        };
        shown.unwrap_or_else(|cause| tracing::error!(%cause, "could not open the window"));
    });
}

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    let _window = WebviewWindowBuilder::from_config(app, &app.config().app.windows[0])?.build()?;
    #[cfg(target_os = "linux")]
    recover_from_crashes(_window)?;
    app.state::<tray::Tray>().nudge();
    Ok(())
}

/// When WebKit's own process dies, the window goes blank and the page cannot say so itself.
#[cfg(target_os = "linux")]
fn recover_from_crashes(window: WebviewWindow) -> tauri::Result<()> {
    use nodgate_protocol::t;
    use tauri_plugin_dialog::{DialogExt, MessageDialogButtons};
    use webkit2gtk::WebViewExt;

    let app = window.app_handle().clone();
    window.with_webview(|view| {
        view.inner().connect_web_process_terminated(move |_, _| {
            let again = app.clone();
            app.dialog()
                .message(t!("Runs and jobs go on, and nothing of yours was changed."))
                .title(t!("The window stopped working"))
                .buttons(MessageDialogButtons::OkCustom(t!("Reload the window").into()))
                .show(move |_| drop(find(&again).map(|window| window.reload())));
        });
    })
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    match event {
        // With no tray to come back through, closing the window is quitting.
        WindowEvent::CloseRequested { api, .. } if !tray::is_shown(window.app_handle()) => {
            api.prevent_close();
            quit::ask(window.app_handle());
        }
        WindowEvent::Destroyed => {
            // The plugin saves only on quitting, and logging out ends an app in the tray without that.
            window.app_handle().save_window_state(REMEMBERED).ok();
            *window.state::<Page>().0.lock() = PageState::default();
        }
        _ => {}
    }
}

pub fn is_loading(app: &AppHandle) -> bool {
    find(app).is_some() && app.state::<Page>().0.lock().listener.is_none()
}

/// The item that the person is looking at.
pub fn on_screen(app: &AppHandle) -> Option<ItemId> {
    find(app)?.is_focused().ok().filter(|&focused| focused)?;
    app.state::<Page>().0.lock().showing.clone()
}

#[tauri::command]
pub fn await_summons(page: State<'_, Page>, channel: Channel<Summons>) {
    let mut page = page.0.lock();
    if let Some(summons) = page.pending.take() {
        channel.send(summons).ok();
    }
    page.listener = Some(channel);
}

#[tauri::command]
pub fn showing(page: State<'_, Page>, item: Option<ItemId>) {
    page.0.lock().showing = item;
}

#[tauri::command]
pub fn zoom(window: WebviewWindow, factor: f64) -> tauri::Result<()> {
    window.set_zoom(factor)
}
