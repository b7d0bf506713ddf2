//! Opens a running preview in a window, for the person to point at something in it. Unlike a visit, this is the
//! person's own browsing: it runs on their desktop, under the browser's own sandbox.

use std::path::Path;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use chromiumoxide::cdp::browser_protocol::page::{
    self, AddScriptToEvaluateOnNewDocumentParams as AddScript, CaptureScreenshotParams, NavigateParams,
    Viewport,
};
use chromiumoxide::cdp::js_protocol::runtime::{self, AddBindingParams};
use nodgate_core::evidence::faults::Obstacle;
use nodgate_protocol::t;
use serde::Deserialize;
use serde_json::json;

use super::Element;
use super::devtools::{Browser, broken};
use crate::process::sandbox::Host;

/// The page's own scripts cannot reach into it, so they cannot point.
const WORLD: &str = "nodgate";

#[derive(Deserialize)]
pub(crate) struct Point {
    pub address: String,
    /// In the picture.
    pub x: u32,
    pub y: u32,
    pub element: Element,
    /// The part of the page that is in the window.
    clip: Viewport,
}

/// With a PNG picture of what the window showed. `None` if the window is closed, or is no longer `wanted`.
pub(crate) fn point(
    program: &Path,
    address: &str,
    is_wanted: impl Fn() -> bool,
) -> Result<Option<(Point, Vec<u8>)>, Obstacle> {
    let mut command = Host::current().on_desktop(&[program.to_string_lossy().into_owned()], &[]);
    // It refuses to start for root in any other way.
    command.args(crate::platform::is_root().then_some("--no-sandbox"));
    let mut browser = Browser::start(command)?;
    let (_, session) = browser.open_tab(true)?;
    let session = Some(&session);
    let words = json!([t!("Point at something"), t!("Now click what should change")]);
    let source = format!("{}\n{}\noffer({words})", include_str!("page.js"), include_str!("pointer.js"));
    let world = Some(WORLD.to_owned());
    browser.call(session, page::EnableParams::default())?;
    browser.call(session, runtime::EnableParams::default())?;
    browser.call(
        session,
        AddBindingParams { execution_context_name: world.clone(), ..AddBindingParams::new("nodgatePointed") },
    )?;
    browser.call(session, AddScript { world_name: world, ..AddScript::new(source) })?;
    browser.call(session, NavigateParams::new(address))?;
    while is_wanted() {
        let Ok(event) = browser.next_event(Instant::now() + Duration::from_secs(1)) else { break };
        let Some(event) = event else { continue };
        if event.method == "Target.detachedFromTarget" {
            break;
        }
        if let Some(payload) =
            event.params["payload"].as_str().filter(|_| event.method == "Runtime.bindingCalled")
        {
            let point: Point = serde_json::from_str(payload).map_err(broken)?;
            let picture =
                browser.call(session, CaptureScreenshotParams::builder().clip(point.clip.clone()).build())?;
            let picture = BASE64_STANDARD.decode(picture.ok_or(Obstacle::Hangs)?.data).map_err(broken)?;
            return Ok(Some((point, picture)));
        }
    }
    Ok(None)
}
