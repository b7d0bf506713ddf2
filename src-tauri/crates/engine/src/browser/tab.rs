//! One tab: opening a page, bringing it to rest, and photographing it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use chromiumoxide::Command as Call;
use chromiumoxide::cdp::browser_protocol::accessibility::GetFullAxTreeParams;
use chromiumoxide::cdp::browser_protocol::browser::{SetDownloadBehaviorBehavior, SetDownloadBehaviorParams};
use chromiumoxide::cdp::browser_protocol::emulation::SetDeviceMetricsOverrideParams;
use chromiumoxide::cdp::browser_protocol::network;
use chromiumoxide::cdp::browser_protocol::page::{
    self, AddScriptToEvaluateOnNewDocumentParams as AddScript, CaptureScreenshotParams, NavigateParams,
    RemoveScriptToEvaluateOnNewDocumentParams as RemoveScript, ScriptIdentifier, Viewport,
};
use chromiumoxide::cdp::browser_protocol::storage::ClearDataForOriginParams;
use chromiumoxide::cdp::browser_protocol::target::{CloseTargetParams, SessionId, TargetId};
use chromiumoxide::cdp::js_protocol::runtime::{self, EvaluateParams};
use nodgate_core::evidence::addresses;
use nodgate_core::evidence::faults::{Fault, Obstacle};
use nodgate_protocol::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::activity::Activity;
use super::devtools::{Browser, PATIENCE, broken};
use super::{Page, Picture, Visit};

const WIDE: (u32, u32) = (1280, 800);
const PHONE: (u32, u32) = (390, 844);
const TALLEST: u32 = 6000;
/// A page's clock is moved on by these milliseconds in turn, and its requests are awaited after each.
const STEPS: [u32; 6] = [0, 0, 100, 400, 1000, 1500];
/// A request that takes longer is taken for one that stays open.
const LONGEST_REQUEST: Duration = Duration::from_secs(10);
const NEED_NAMES: [&str; 9] =
    ["button", "link", "image", "textbox", "searchbox", "checkbox", "radio", "combobox", "slider"];

pub(super) struct Tab {
    browser: Browser,
    /// Where the preview serves.
    pub origin: String,
    folder: PathBuf,
    pictures: u32,
    target: TargetId,
    session: SessionId,
    /// The script that starts each page's clock.
    clock: Option<ScriptIdentifier>,
    activity: Activity,
    /// Its page may never answer again.
    is_stuck: bool,
}

impl Tab {
    /// Its pictures go into `folder`.
    pub fn new(browser: Browser, folder: &Path) -> Result<Self, Obstacle> {
        let mut tab = Self {
            browser,
            origin: String::new(),
            folder: folder.to_owned(),
            pictures: 0,
            target: TargetId::default(),
            session: SessionId::default(),
            clock: None,
            activity: Activity::default(),
            is_stuck: false,
        };
        tab.attach().map(|()| tab)
    }

    fn attach(&mut self) -> Result<(), Obstacle> {
        self.browser.send(None, SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny))?;
        (self.target, self.session) = self.browser.open_tab(false)?;
        self.browser.send(Some(&self.session), page::EnableParams::default())?;
        self.browser.send(Some(&self.session), runtime::EnableParams::default())?;
        self.browser.send(Some(&self.session), network::EnableParams::default())?;
        self.call(AddScript::new(include_str!("page.js"))).map(drop)
    }

    pub fn call<C: Call>(&mut self, call: C) -> Result<Option<C::Response>, Obstacle> {
        self.browser.call(Some(&self.session), call).inspect_err(|_| self.is_stuck = true)
    }

    /// The default, if the page has gone on to another meanwhile.
    pub fn evaluate<T: DeserializeOwned + Default>(&mut self, expression: &str) -> Result<T, Obstacle> {
        let call = EvaluateParams {
            await_promise: Some(true),
            return_by_value: Some(true),
            ..EvaluateParams::new(expression)
        };
        let value = self.call(call)?.and_then(|reply| reply.result.value);
        Ok(T::deserialize(value.unwrap_or_default()).unwrap_or_default())
    }

    /// Forgets what earlier pages stored. Each page then starts at the time `clock`.
    pub fn reset(&mut self, clock: Timestamp) -> Result<(), Obstacle> {
        if std::mem::take(&mut self.is_stuck) {
            self.browser.send(None, CloseTargetParams::new(self.target.clone()))?;
            self.attach()?;
        } else if let Some(script) = self.clock.take() {
            self.evaluate::<()>("sessionStorage.clear()")?;
            let stores = "cookies,local_storage,indexeddb,service_workers,cache_storage";
            self.call(ClearDataForOriginParams::new(&self.origin, stores))?;
            self.call(RemoveScript::new(script))?;
        }
        let source = format!("({})({clock})", include_str!("clock.js").trim_end().trim_end_matches(';'));
        self.clock = self.call(AddScript::new(source))?.map(|added| added.identifier);
        self.resize(WIDE)
    }

    fn resize(&mut self, (width, height): (u32, u32)) -> Result<(), Obstacle> {
        self.call(SetDeviceMetricsOverrideParams::new(width, height, 1.0, false)).map(drop)
    }

    /// Whether there is a page at this address.
    pub fn open(&mut self, address: &str) -> Result<bool, Obstacle> {
        if address.contains('#') {
            // Or else the page that is open might only scroll.
            self.call(NavigateParams::new("about:blank"))?;
            self.await_rest()?;
        }
        self.follow_events();
        self.activity = Activity::default();
        let reply = self.call(NavigateParams::new(format!("{}{address}", self.origin)))?;
        self.activity.is_loading = reply.as_ref().is_none_or(|reply| reply.error_text.is_none());
        self.settle()?;
        match self.activity.status {
            401 | 403 => Err(Obstacle::SignIn),
            404 | 410 => Ok(false),
            0 if reply.and_then(|reply| reply.is_download) != Some(true) => Err(Obstacle::Hangs),
            status => {
                let place: String = self.evaluate("location.href")?;
                let is_elsewhere = addresses::normal(&place)
                    .is_none_or(|own| own.trim_end_matches('/') != address.trim_end_matches('/'));
                if is_elsewhere && (!place.starts_with(&self.origin) || self.asks_for_password()?) {
                    return Err(Obstacle::SignIn);
                }
                Ok(self.activity.is_html || status >= 500)
            }
        }
    }

    pub fn asks_for_password(&mut self) -> Result<bool, Obstacle> {
        self.evaluate("nodgatePage.asksForPassword()")
    }

    pub fn settle(&mut self) -> Result<(), Obstacle> {
        self.await_rest()?;
        STEPS.into_iter().try_for_each(|milliseconds| self.advance(milliseconds))
    }

    /// Moves the page's clock on, and waits for what that sets off.
    pub fn advance(&mut self, milliseconds: u32) -> Result<(), Obstacle> {
        self.evaluate::<()>(&format!("nodgateClock.advance({milliseconds})"))?;
        self.await_rest()
    }

    fn follow_events(&mut self) {
        for event in
            self.browser.events.drain(..).filter(|event| event.session_id.as_ref() == Some(&self.session))
        {
            self.activity.follow(&event, self.target.as_ref(), &self.origin);
        }
    }

    /// Until the page has loaded, and has handled the answer to its last request.
    fn await_rest(&mut self) -> Result<(), Obstacle> {
        let began = Instant::now();
        let mut has_waited = false;
        loop {
            self.follow_events();
            if !self.activity.is_loading && began.elapsed() > LONGEST_REQUEST {
                self.activity.requests.clear();
                return Ok(());
            }
            if self.activity.is_loading || !self.activity.requests.is_empty() {
                has_waited = true;
                let deadline = began + if self.activity.is_loading { PATIENCE } else { LONGEST_REQUEST };
                match self.browser.next_event(deadline)? {
                    Some(event) => self.browser.events.push_back(event),
                    None if self.activity.is_loading => {
                        self.is_stuck = true;
                        return Err(Obstacle::Hangs);
                    }
                    None => {}
                }
            } else if std::mem::take(&mut has_waited) {
                self.evaluate::<()>("nodgateClock.rest()")?;
            } else {
                return Ok(());
            }
        }
    }

    pub fn visit(&mut self, address: &str, clock: Timestamp) -> Result<Visit, Obstacle> {
        self.reset(clock)?;
        if !self.open(address)? {
            return Ok(None);
        }
        let wide = self.photograph(WIDE)?;
        let links: Vec<String> = self.evaluate("nodgatePage.links()")?;
        let mut barriers: Vec<Fault> = self.evaluate("nodgatePage.barriers()")?;
        barriers.extend(self.unnamed()?);
        self.resize(PHONE)?;
        self.evaluate::<()>("nodgateClock.frame()")?;
        self.advance(500)?;
        let phone = self.photograph(PHONE)?;
        barriers.extend(self.evaluate::<bool>("nodgatePage.isTooWide()")?.then_some(Fault::TooWide));
        let faults = [self.activity.faults.clone(), barriers].concat();
        let links = links.iter().filter_map(|link| addresses::normal(link)).collect();
        Ok(Some(Page { wide, phone, faults, links }))
    }

    /// By the browser's own accessibility tree.
    fn unnamed(&mut self) -> Result<Vec<Fault>, Obstacle> {
        let tree = self.browser.call_for_json(Some(&self.session), GetFullAxTreeParams::default());
        let tree = tree.inspect_err(|_| self.is_stuck = true)?;
        let unnamed = |node: &Value| {
            let role = node["role"]["value"].as_str().filter(|role| NEED_NAMES.contains(role))?;
            let has_name = node["name"]["value"].as_str().is_some_and(|name| !name.trim().is_empty());
            (!has_name && node["ignored"] != true).then(|| Fault::Unnamed(role.to_owned()))
        };
        Ok(tree["nodes"].as_array().into_iter().flatten().filter_map(unnamed).collect())
    }

    pub fn photograph_as_it_is(&mut self) -> Result<String, Obstacle> {
        self.photograph(WIDE).map(|picture| picture.file)
    }

    /// The whole length of the page.
    fn photograph(&mut self, (width, least): (u32, u32)) -> Result<Picture, Obstacle> {
        self.evaluate::<()>("nodgatePage.still()")?;
        self.await_rest()?;
        let height = self.evaluate::<u32>("nodgatePage.height()")?.clamp(least, TALLEST);
        let elements = self.evaluate("nodgatePage.elements()")?;
        let clip = Viewport { x: 0.0, y: 0.0, width: width.into(), height: height.into(), scale: 1.0 };
        let call = CaptureScreenshotParams::builder().clip(clip).capture_beyond_viewport(height > least);
        let reply = self.call(call.optimize_for_speed(true).build())?.ok_or(Obstacle::Hangs)?;
        let png = BASE64_STANDARD.decode(reply.data).map_err(broken)?;
        self.pictures += 1;
        let file = format!("{}.png", self.pictures);
        std::fs::write(self.folder.join(&file), png).map_err(broken)?;
        Ok(Picture { file, elements })
    }

    /// The page's address, errors and words, for an agent.
    pub fn describe(&mut self) -> Result<String, Obstacle> {
        let place: String = self.evaluate("location.href")?;
        let words: String = self.evaluate("nodgatePage.words().slice(0, 2000).toWellFormed()")?;
        self.follow_events();
        let errors: String =
            self.activity.faults.iter().map(|fault| fault.describe().english() + "\n").collect();
        Ok(format!("{errors}The page at {} shows:\n{words}", place.replace(&self.origin, "")))
    }
}
