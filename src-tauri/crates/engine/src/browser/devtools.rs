//! A browser, and the DevTools protocol's calls and events as JSON.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use nodgate_core::evidence::faults::Obstacle;
use serde_json::{Value, json};
use tempfile::TempDir;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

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

pub(super) struct Browser {
    socket: WebSocket<TcpStream>,
    calls: u64,
    /// Those that came while a reply was awaited.
    pub events: VecDeque<Value>,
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
        let stream = TcpStream::connect(format!("127.0.0.1:{port}")).map_err(broken)?;
        stream.set_nodelay(true).and_then(|()| stream.set_read_timeout(Some(START_UP))).map_err(broken)?;
        let config = WebSocketConfig::default().max_frame_size(None);
        let address = format!("ws://127.0.0.1:{port}{path}");
        let (socket, _) =
            tungstenite::client::client_with_config(address, stream, Some(config)).map_err(broken)?;
        Ok(Self {
            socket,
            calls: 0,
            events: VecDeque::new(),
            accepts_dialogs: false,
            _program: program,
            _profile: profile,
        })
    }

    /// Returns its target and its session.
    pub fn open_tab(&mut self, params: Value) -> Result<(String, String), Obstacle> {
        let text = |value: &Value| value.as_str().map(str::to_owned).ok_or_else(|| broken(""));
        let target = text(&self.call(None, "Target.createTarget", params)?["targetId"])?;
        let attached =
            self.call(None, "Target.attachToTarget", json!({"targetId": target, "flatten": true}))?;
        Ok((target, text(&attached["sessionId"])?))
    }

    /// `session` is a tab's. A call that is refused gives null: a page can go away under any of them.
    pub fn call(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<Value, Obstacle> {
        let id = self.send(session, method, params)?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.receive(deadline)?.ok_or(Obstacle::Hangs)? {
                mut reply if reply["id"] == id => return Ok(reply["result"].take()),
                event => self.events.push_back(event),
            }
        }
    }

    /// A call whose reply is not waited for.
    pub fn send(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<u64, Obstacle> {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = session {
            call["sessionId"] = session.into();
        }
        self.socket.send(Message::text(call.to_string())).map_err(broken)?;
        Ok(self.calls)
    }

    /// `None` at the deadline.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Value>, Obstacle> {
        while let Some(left) = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
        {
            self.socket.get_ref().set_read_timeout(Some(left)).map_err(broken)?;
            match self.socket.read() {
                Ok(Message::Text(text)) => {
                    // A page can log half of a surrogate pair, which is no JSON to Rust.
                    let Ok(message) = serde_json::from_str::<Value>(&text) else { continue };
                    if self.accepts_dialogs && message["method"] == "Page.javascriptDialogOpening" {
                        self.send(
                            message["sessionId"].as_str(),
                            "Page.handleJavaScriptDialog",
                            // A page may ask again for as long as it gets no answer.
                            json!({"accept": true, "promptText": "Visitor"}),
                        )?;
                    }
                    return Ok(Some(message));
                }
                Err(tungstenite::Error::Io(cause))
                    if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                Err(cause) => return Err(broken(cause)),
                Ok(_) => {}
            }
        }
        Ok(None)
    }
}
