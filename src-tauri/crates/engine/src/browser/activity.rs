//! What a tab is doing and what has gone wrong in it, followed from the browser's events.

use std::collections::HashMap;

use nodgate_core::evidence::faults::Fault;
use serde_json::Value;
use url::Url;

use super::devtools::Event;

const MOST_FAULTS: usize = 200;
const LONGEST_FAULT: usize = 300;

#[derive(Default)]
pub(super) struct Activity {
    pub is_loading: bool,
    /// The addresses of the requests under way, by their ids.
    pub requests: HashMap<String, String>,
    pub faults: Vec<Fault>,
    /// Of the document.
    pub status: u64,
    pub is_html: bool,
}

impl Activity {
    /// `frame` is the tab's top frame.
    pub fn follow(&mut self, event: &Event, frame: &str, origin: &str) {
        let params = &event.params;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        // The port differs between the sides.
        let brief = |words: String| -> String {
            words.lines().next().unwrap_or_default().replace(origin, "").chars().take(LONGEST_FAULT).collect()
        };
        let is_top = params["frameId"] == frame;
        let request = text(&params["requestId"]);
        match event.method.as_str() {
            "Page.frameStartedLoading" if is_top => self.is_loading = true,
            "Page.frameStoppedLoading" if is_top => self.is_loading = false,
            "Network.requestWillBeSent"
                if is_top && !["EventSource", "Media"].contains(&&*text(&params["type"])) =>
            {
                if params["type"] == "Document" {
                    self.requests.clear();
                    self.faults.clear();
                }
                self.requests.insert(request, text(&params["request"]["url"]));
            }
            "Network.responseReceived" => {
                let response = &params["response"];
                let status = response["status"].as_u64().unwrap_or_default();
                if is_top && params["type"] == "Document" {
                    self.status = status;
                    self.is_html = text(&response["mimeType"]).contains("html");
                }
                if status >= 400 {
                    // A body that the page does not read is never finished.
                    self.requests.remove(&request);
                    self.fail(&text(&response["url"]), &status.to_string(), origin);
                }
            }
            "Network.loadingFinished" => _ = self.requests.remove(&request),
            "Network.loadingFailed" => {
                if let Some(address) = self.requests.remove(&request).filter(|_| params["canceled"] != true) {
                    self.fail(&address, &text(&params["errorText"]), origin);
                }
            }
            "Runtime.exceptionThrown" => {
                let details = &params["exceptionDetails"];
                self.add(Fault::Script(brief(
                    words(&details["exception"]).unwrap_or(text(&details["text"])),
                )));
            }
            "Runtime.consoleAPICalled" if params["type"] == "error" => {
                let said: Vec<_> =
                    params["args"].as_array().into_iter().flatten().filter_map(words).collect();
                self.add(Fault::Console(brief(said.join(" "))));
            }
            _ => {}
        }
    }

    fn fail(&mut self, address: &str, why: &str, origin: &str) {
        let Ok(url) = Url::parse(address) else { return };
        match url.host_str() {
            // The browser asks for it by itself.
            _ if url.path() == "/favicon.ico" => {}
            Some("localhost" | "127.0.0.1") => {
                let place = url[..url::Position::AfterPath].replace(origin, "");
                self.add(Fault::Request(format!("{place:.LONGEST_FAULT$} ({why})")));
            }
            Some(host) => self.add(Fault::Offline(host.to_owned())),
            None => {}
        }
    }

    fn add(&mut self, fault: Fault) {
        if self.faults.len() < MOST_FAULTS && !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }
}

/// A value of the page's, as its console would show it.
fn words(value: &Value) -> Option<String> {
    value["value"].as_str().or(value["description"].as_str()).map(str::to_owned)
}
