//! Opens a running preview in a window, for the person to point at something in it. Unlike a visit, this is the
//! person's own browsing: it runs on their desktop, under the browser's own sandbox.

use std::path::Path;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use nodgate_core::evidence::faults::Obstacle;
use nodgate_protocol::t;
use serde::Deserialize;
use serde_json::{Value, json};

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
    clip: Value,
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
    let (_, session) = browser.open_tab(json!({"url": "about:blank", "newWindow": true}))?;
    let words = json!([t!("Point at something"), t!("Now click what should change")]);
    let source = format!("{}\n{}\noffer({words})", include_str!("page.js"), include_str!("pointer.js"));
    for (method, params) in [
        ("Page.enable", json!({})),
        ("Runtime.enable", json!({})),
        ("Runtime.addBinding", json!({"name": "nodgatePointed", "executionContextName": WORLD})),
        ("Page.addScriptToEvaluateOnNewDocument", json!({"source": source, "worldName": WORLD})),
        ("Page.navigate", json!({"url": address})),
    ] {
        browser.call(Some(&session), method, params)?;
    }
    while is_wanted() {
        let Ok(event) = browser.receive(Instant::now() + Duration::from_secs(1)) else { break };
        let event = event.unwrap_or_default();
        if event["method"] == "Target.detachedFromTarget" {
            break;
        }
        if let Some(payload) =
            event["params"]["payload"].as_str().filter(|_| event["method"] == "Runtime.bindingCalled")
        {
            let point: Point = serde_json::from_str(payload).map_err(broken)?;
            let picture =
                browser.call(Some(&session), "Page.captureScreenshot", json!({"clip": point.clip}))?;
            let picture =
                BASE64_STANDARD.decode(picture["data"].as_str().unwrap_or_default()).map_err(broken)?;
            return Ok(Some((point, picture)));
        }
    }
    Ok(None)
}
