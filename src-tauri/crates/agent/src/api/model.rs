//! One request to a model, streamed, and made again while that can help.

use std::io;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ChatStreamEvent, StreamEnd};
use genai::resolver::{self, AuthData};
use genai::{Client, Error, ModelIden, ServiceTarget, webc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Line, Trouble};

const ATTEMPTS: u32 = 4;
/// A longer wait is left to the engine, which can give the task to another agent meanwhile.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const CONNECT_DEADLINE: Duration = Duration::from_secs(15);
const LONGEST_REPLY: usize = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Protocol {
    /// Anthropic's Messages.
    Anthropic,
    /// OpenAI's Chat Completions, which most other servers speak too.
    Chat,
    /// OpenAI's Responses. Nothing is stored with the provider.
    Responses,
}

/// Not `Debug`, since it holds a key.
#[derive(Serialize, Deserialize)]
pub struct Endpoint {
    pub protocol: Protocol,
    /// Up to and with its version, such as `/v1`.
    pub url: String,
    pub key: Option<String>,
    /// It is on this machine, so no proxy may be used.
    pub direct: bool,
}

impl Endpoint {
    fn client(&self) -> io::Result<Client> {
        // It fails only if it is installed already.
        #[expect(deprecated, reason = "the other provider is a large C library")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would take the key and the files to a host that nobody agreed to.
        let mut http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_DEADLINE);
        if self.direct {
            http = http.no_proxy();
        }
        Client::builder()
            .with_reqwest(http.build().map_err(io::Error::other)?)
            .build()
            .map_err(io::Error::other)
    }

    fn parts(&self) -> (AdapterKind, resolver::Endpoint, AuthData) {
        let kind = match self.protocol {
            Protocol::Anthropic => AdapterKind::Anthropic,
            Protocol::Chat => AdapterKind::OpenAI,
            Protocol::Responses => AdapterKind::OpenAIResp,
        };
        let base = resolver::Endpoint::from_owned(format!("{}/", self.url.trim_end_matches('/')));
        (kind, base, AuthData::from_single(self.key.as_deref().unwrap_or("none")))
    }
}

/// The names of the models that an endpoint offers.
pub fn models(endpoint: &Endpoint) -> Result<Vec<String>, Trouble> {
    let (kind, base, key) = endpoint.parts();
    let listed = crate::block_on(async {
        let client = endpoint.client()?;
        Ok(tokio::time::timeout(LONGEST_WAIT, client.all_model_names(kind, (base, key))).await?)
    });
    let listed = listed.and_then(|listed| listed).map_err(|cause| Trouble::new(None, cause))?;
    listed.map_err(|error| trouble(&error))
}

pub(super) struct Model {
    client: Client,
    target: ServiceTarget,
    protocol: Protocol,
}

impl Model {
    pub fn new(endpoint: &Endpoint, name: &str) -> io::Result<Self> {
        let (kind, base, auth) = endpoint.parts();
        let target = ServiceTarget { endpoint: base, auth, model: ModelIden::new(kind, name.to_owned()) };
        Ok(Self { client: endpoint.client()?, target, protocol: endpoint.protocol })
    }

    pub async fn ask(&self, mut request: ChatRequest) -> Result<StreamEnd, Trouble> {
        // Anthropic caches everything up to a mark. OpenAI caches by itself.
        if self.protocol == Protocol::Anthropic
            && let Some(last) = request.messages.last_mut()
        {
            last.options = Some(CacheControl::Ephemeral.into());
        }
        let mut attempt = 1;
        loop {
            let trouble = match self.stream(request.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(trouble) => trouble,
            };
            let wait = Duration::from_millis(trouble.wait_ms.unwrap_or(500 << attempt));
            let passes = matches!(trouble.status, Some(408 | 409 | 429 | 500..));
            if !passes || attempt == ATTEMPTS || wait > LONGEST_WAIT {
                return Err(trouble);
            }
            Line::Retrying(trouble).print();
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }

    /// Prints each paragraph as it is completed.
    async fn stream(&self, request: ChatRequest) -> Result<StreamEnd, Trouble> {
        let options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            // Anthropic refuses a tool's result without the thinking that led to the call.
            .with_capture_reasoning_content(self.protocol == Protocol::Anthropic);
        let response = self.client.exec_chat_stream(self.target.clone(), request, Some(&options)).await;
        let mut events = response.map_err(|error| trouble(&error))?.stream;
        let mut paragraph = String::new();
        let mut length = 0;
        let mut heard = Instant::now();
        let say = |text: String| (!text.trim().is_empty()).then(|| Line::Message(text.trim().into()).print());
        while let Some(event) = events.next().await {
            match event.map_err(|error| trouble(&error))? {
                ChatStreamEvent::Chunk(chunk) => {
                    length += chunk.content.len();
                    paragraph += &chunk.content;
                    if paragraph.ends_with("\n\n") {
                        say(std::mem::take(&mut paragraph));
                    }
                }
                ChatStreamEvent::End(end) if end.captured_stop_reason.is_some() => {
                    say(paragraph);
                    return Ok(end);
                }
                _ => {}
            }
            if length > LONGEST_REPLY {
                return Err(Trouble::new(None, format!("Its reply grew past {} MB.", LONGEST_REPLY >> 20)));
            }
            if heard.elapsed() > Duration::from_secs(1) {
                heard = Instant::now();
                Line::Alive.print();
            }
        }
        Err(Trouble::new(Some(Trouble::UNAVAILABLE), "The reply broke off."))
    }
}

fn trouble(error: &Error) -> Trouble {
    let body = match error {
        Error::WebStream { error, cause, .. } => {
            let unreachable = || Trouble::new(Some(Trouble::UNAVAILABLE), cause);
            return error.downcast_ref().map_or_else(unreachable, trouble);
        }
        Error::ChatResponse { body, .. } => {
            return Trouble::new(Some(Trouble::UNAVAILABLE), complaint(&body.to_string()));
        }
        Error::StreamParse { serde_error, .. } => {
            return Trouble::new(Some(Trouble::UNAVAILABLE), serde_error);
        }
        Error::HttpError { body, .. }
        | Error::WebAdapterCall { webc_error: webc::Error::ResponseFailedStatus { body, .. }, .. } => body,
        Error::WebAdapterCall { webc_error: webc::Error::Reqwest(cause), .. } => {
            return Trouble::new(Some(Trouble::UNAVAILABLE), cause);
        }
        _ => return Trouble::new(None, error),
    };
    let asked = error.headers().and_then(|headers| headers.get("retry-after")?.to_str().ok());
    let status = error.status().map(|status| status.as_u16());
    Trouble { wait_ms: asked.and_then(wait_ms), ..Trouble::new(status, complaint(body)) }
}

/// The message and code in an error's body, which both protocols put in the same place.
fn complaint(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error = json.get("error").unwrap_or(&json);
    match (error["message"].as_str(), error["code"].as_str().or(error["type"].as_str())) {
        (Some(message), Some(code)) => format!("{message} ({code})"),
        (message, _) => message.unwrap_or(body).to_owned(),
    }
}

/// `Retry-After` holds seconds or a date.
fn wait_ms(header: &str) -> Option<u64> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header).ok()?;
        Some(date.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    header.trim().parse().ok().or_else(until_date).map(|seconds: f64| (seconds * 1000.0) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        assert_eq!(["2", "0.5", "-1", "soon"].map(wait_ms), [Some(2000), Some(500), Some(0), None]);
        assert_eq!(wait_ms("Wed, 21 Oct 2015 07:28:00 GMT"), Some(0));
        assert!(wait_ms("Fri, 01 Jan 2100 00:00:00 GMT") > Some(1 << 30));
    }
}
