//! A browser, and its DevTools connection as calls that wait for their replies.

use std::collections::VecDeque;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use chromiumoxide::cdp::browser_protocol::target::{
    AttachToTargetParams, CreateTargetParams, SessionId, TargetId,
};
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, EventMessage, Message, MethodId};
use chromiumoxide::{Command as Call, Connection, Method};
use futures_util::StreamExt;
use nodgate_core::evidence::faults::Obstacle;
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::{self, Runtime};

use super::program::{POLL, Program};
use crate::platform;

const START_UP: Duration = Duration::from_secs(60);
/// The longest that a page may take over one thing.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// The last two keep it from asking for the keychain.
const FLAGS: [&str; 5] = [
    "--remote-debugging-port=0",
    "--no-startup-window",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
];

const HEADLESS: [&str; 16] = [
    "--headless",
    "--mute-audio",
    "--disable-dev-shm-usage",
    // What nobody would see takes a third of its time.
    "--disable-extensions",
    "--disable-default-apps",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-features=Translate,OptimizationHints,MediaRouter,BackForwardCache,RenderDocument,\
     SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI",
    // It reaches only the preview.
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
    // The same page gives the same pixels.
    "--disable-gpu",
    "--disable-partial-raster",
    "--disable-lcd-text",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
];

/// Its `params` stay JSON: the library's types refuse any value that a newer browser has added to the protocol.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    pub method: String,
    pub session_id: Option<SessionId>,
    pub params: Value,
}

impl Method for Event {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl EventMessage for Event {
    fn session_id(&self) -> Option<&str> {
        self.session_id.as_ref().map(AsRef::as_ref)
    }
}

pub(super) struct Browser {
    connection: Connection<Event>,
    runtime: Runtime,
    /// Those that came while a reply was awaited.
    pub events: VecDeque<Event>,
    /// With nobody there, one would hold its page up.
    accepts_dialogs: bool,
    _program: Program,
    _profile: TempDir,
}

pub(super) fn broken(cause: impl ToString) -> Obstacle {
    Obstacle::Browser(cause.to_string())
}

impl Browser {
    pub fn headless(program: &Path, is_confined: bool) -> Result<Self, Obstacle> {
        let mut command = platform::command(program, &HEADLESS);
        command.args(is_confined.then_some("--no-sandbox"));
        Self::start(command).map(|browser| Self { accepts_dialogs: true, ..browser })
    }

    /// With a profile of its own, which is thrown away.
    pub fn start(mut command: Command) -> Result<Self, Obstacle> {
        let profile = tempfile::tempdir().map_err(broken)?;
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        let mut program = Program::start(command).map_err(broken)?;
        let began = Instant::now();
        let (port, path) = loop {
            let written =
                std::fs::read_to_string(profile.path().join("DevToolsActivePort")).unwrap_or_default();
            if let Some((port, path)) = written.split_once('\n') {
                break (port.trim().to_owned(), path.trim().to_owned());
            }
            if program.wait(POLL).is_some() || began.elapsed() > START_UP {
                return Err(Obstacle::Browser(program.last_words()));
            }
        };
        let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(broken)?;
        let connect = Connection::connect(format!("ws://127.0.0.1:{port}{path}"));
        let connection = runtime.block_on(async { tokio::time::timeout(START_UP, connect).await });
        Ok(Self {
            connection: connection.map_err(broken)?.map_err(broken)?,
            runtime,
            events: VecDeque::new(),
            accepts_dialogs: false,
            _program: program,
            _profile: profile,
        })
    }

    pub fn open_tab(&mut self, is_window: bool) -> Result<(TargetId, SessionId), Obstacle> {
        let blank = CreateTargetParams {
            new_window: is_window.then_some(true),
            ..CreateTargetParams::new("about:blank")
        };
        let target = self.call(None, blank)?.ok_or_else(|| broken(""))?.target_id;
        let attached =
            self.call(None, AttachToTargetParams { target_id: target.clone(), flatten: Some(true) })?;
        Ok((target, attached.ok_or_else(|| broken(""))?.session_id))
    }

    /// `session` is a tab's. A call that is refused gives `None`: a page can go away under any of them.
    pub fn call<C: Call>(
        &mut self,
        session: Option<&SessionId>,
        call: C,
    ) -> Result<Option<C::Response>, Obstacle> {
        Ok(C::response_from_value(self.call_for_json(session, call)?).ok())
    }

    /// For a reply that holds values which each browser adds to.
    pub fn call_for_json(&mut self, session: Option<&SessionId>, call: impl Call) -> Result<Value, Obstacle> {
        let id = self.send(session, call)?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.receive(deadline)?.ok_or(Obstacle::Hangs)? {
                Message::Response(reply) if reply.id == id => return Ok(reply.result.unwrap_or_default()),
                Message::Response(_) => {}
                Message::Event(event) => self.events.push_back(event),
            }
        }
    }

    /// A call whose reply is not waited for. It goes out when something next is.
    pub fn send(&mut self, session: Option<&SessionId>, call: impl Call) -> Result<CallId, Obstacle> {
        let params = serde_json::to_value(&call).map_err(broken)?;
        self.connection.submit_command(call.identifier(), session.cloned(), params).map_err(broken)
    }

    /// `None` at the deadline.
    pub fn next_event(&mut self, deadline: Instant) -> Result<Option<Event>, Obstacle> {
        while let Some(message) = self.receive(deadline)? {
            if let Message::Event(event) = message {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    fn receive(&mut self, deadline: Instant) -> Result<Option<Message<Event>>, Obstacle> {
        while Instant::now() < deadline {
            let next = async { tokio::time::timeout_at(deadline.into(), self.connection.next()).await };
            let Ok(next) = self.runtime.block_on(next) else { break };
            let message = match next.ok_or_else(|| broken(""))? {
                // A page can log half of a surrogate pair, which is no JSON to Rust.
                Err(CdpError::InvalidMessage(..)) => continue,
                message => message.map_err(broken)?,
            };
            if let Message::Event(event) = &message
                && self.accepts_dialogs
                && event.method == "Page.javascriptDialogOpening"
            {
                // A page may ask again for as long as it gets no answer.
                let answer =
                    HandleJavaScriptDialogParams { accept: true, prompt_text: Some("Visitor".into()) };
                self.send(event.session_id.as_ref(), answer)?;
            }
            return Ok(Some(message));
        }
        Ok(None)
    }
}
