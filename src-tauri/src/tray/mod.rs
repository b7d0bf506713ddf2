//! The tray: its icon and menu, the dock's badge, and keeping the machine awake. All of it follows the
//! daemon's events, window or no window.

mod icon;
mod menu;

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use nodgate_protocol::client::Client;
use nodgate_protocol::methods::AttentionRead;
use nodgate_protocol::{Attention, EventBody, Home, RunState, language, t};
use tauri::tray::{MouseButton, MouseButtonState, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Manager};

use self::icon::Mood;
pub use self::menu::{Action, background_job_line, run_line};
use crate::{menu_bar, notifications, window};

const ID: &str = "nodgate";
/// A burst of events is one redrawing.
const SETTLE: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(5);

pub struct Tray(SyncSender<()>);

impl Tray {
    /// Has everything drawn again.
    pub fn nudge(&self) {
        self.0.try_send(()).ok();
    }
}

pub fn start(app: &AppHandle) {
    let icon = TrayIconBuilder::with_id(ID).icon(icon::draw(Mood::Idle)).tooltip("Nodgate");
    // On Windows a click opens the app, and the menu is for the other button.
    let icon = icon.show_menu_on_left_click(!cfg!(windows)).on_tray_icon_event(|icon, event| {
        if let TrayIconEvent::Click { button: MouseButton::Left, button_state: MouseButtonState::Up, .. } =
            event
            && cfg!(windows)
        {
            window::open(icon.app_handle(), None);
        }
    });
    if let Err(cause) = icon.on_menu_event(|app, event| menu::act(app, event.id().as_ref())).build(app) {
        tracing::warn!(%cause, "there is no tray icon");
    }
    let (redraw, changes) = mpsc::sync_channel(1);
    let (announce, news) = mpsc::sync_channel(1);
    app.manage(Tray(redraw));
    let (listener, painter, herald) = (app.clone(), app.clone(), app.clone());
    thread::spawn(move || listen(&listener, &announce));
    thread::spawn(move || paint(&painter, &changes));
    thread::spawn(move || notifications::announce(&herald, &news));
}

/// Whether the person can see the icon. On Linux that takes a panel, which not every desktop has.
pub fn is_shown(app: &AppHandle) -> bool {
    #[cfg(target_os = "linux")]
    let has_host = || -> zbus::Result<bool> {
        const WATCHER: &str = "org.kde.StatusNotifierWatcher";
        let bus = zbus::blocking::connection::Builder::session()?.method_timeout(RETRY).build()?;
        zbus::blocking::Proxy::new(&bus, WATCHER, "/StatusNotifierWatcher", WATCHER)?
            .get_property("IsStatusNotifierHostRegistered")
    };
    #[cfg(not(target_os = "linux"))]
    let has_host = || Some(true);
    app.tray_by_id(ID).is_some() && has_host().unwrap_or(false)
}

pub fn is_working(attention: &Attention) -> bool {
    !attention.background_jobs.is_empty() || attention.runs.iter().any(|run| run.state == RunState::Running)
}

/// What happened between two subscriptions does not matter, since everything is read again after each.
fn listen(app: &AppHandle, announce: &SyncSender<()>) {
    loop {
        let Ok(mut events) = app.state::<Client>().subscribe(None) else {
            app.state::<Tray>().nudge();
            thread::sleep(RETRY);
            continue;
        };
        let mut heard = Ok(EventBody::InboxChanged);
        while let Ok(body) = heard {
            if matches!(body, EventBody::ItemChanged { .. } | EventBody::InboxChanged) {
                announce.try_send(()).ok();
            }
            app.state::<Tray>().nudge();
            heard = events.next_event().map(|event| event.body);
        }
        thread::sleep(SETTLE);
    }
}

fn paint(app: &AppHandle, changes: &Receiver<()>) {
    let (mut drawn, mut awake, mut spoken) = (None, None, None);
    for () in changes {
        let lang = language::follow(&app.state::<Home>()).effective;
        if spoken.replace(lang) != Some(lang) && cfg!(target_os = "macos") {
            menu_bar::show(app).unwrap_or_else(|cause| eprintln!("Could not draw the menu bar: {cause}"));
        }
        let attention = app.state::<Client>().call(AttentionRead {}).ok();
        let decisions = attention.as_ref().map_or(0, |attention| attention.decisions);
        let working = attention.as_ref().is_some_and(is_working);
        let mood = match decisions {
            0 if working => Mood::Working,
            0 => Mood::Idle,
            count => Mood::NeedsYou(count),
        };
        let look = (mood, menu::rows(attention.as_ref()));
        if drawn.as_ref() != Some(&look) {
            draw(app, look.0, &look.1)
                .unwrap_or_else(|cause| tracing::warn!(%cause, "could not draw the tray"));
            drawn = Some(look);
        }
        if let Some(window) = window::find(app) {
            #[cfg(not(windows))]
            window.set_badge_count((decisions > 0).then_some(decisions.into())).ok();
            #[cfg(windows)]
            window.set_overlay_icon((decisions > 0).then(|| icon::draw(mood))).ok();
        }
        let stay_awake = working && attention.is_some_and(|attention| attention.settings.keep_awake);
        awake = stay_awake.then(|| awake.take().unwrap_or_else(keep_awake));
        thread::sleep(SETTLE);
    }
}

fn draw(app: &AppHandle, mood: Mood, rows: &[menu::Row]) -> tauri::Result<()> {
    let Some(tray) = app.tray_by_id(ID) else { return Ok(()) };
    tray.set_icon(Some(icon::draw(mood)))?;
    tray.set_tooltip(Some(format!("Nodgate: {}", mood.words())))?;
    tray.set_menu(Some(menu::build(app, rows)?))
}

/// Lasts until it is dropped. The screen may still turn off, and closing the lid still sleeps.
fn keep_awake() -> Option<keepawake::KeepAwake> {
    let mut request = keepawake::Builder::default();
    request
        .idle(true)
        // Not every Linux desktop heeds the first lock when it decides to suspend.
        .sleep(cfg!(target_os = "linux"))
        .reason(t!("Work is running"))
        .app_name("Nodgate")
        .app_reverse_domain("app.nodgate.desktop");
    request.create().inspect_err(|cause| tracing::warn!(%cause, "could not keep the machine awake")).ok()
}
