//! One request to a model, streamed, and made again while that can help.

use std::io;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ChatStreamEvent, ReasoningEffort, StreamEnd};
use genai::resolver::{self, AuthData};
use genai::{Client, ModelIden, ServiceTarget};
use reqwest::{Method, RequestBuilder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{chat, probe, trouble};
use crate::{Line, Trouble};

const ATTEMPTS: u32 = 4;
/// A longer wait is left to the engine, which can give the task to another agent meanwhile.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const CONNECT_DEADLINE: Duration = Duration::from_secs(15);
const LONGEST_REPLY: usize = 4 << 20;
/// A stream wraps every few letters in an event.
const LONGEST_STREAM: usize = 64 * LONGEST_REPLY;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Protocol {
    /// Anthropic's Messages.
    Anthropic,
    /// OpenAI's Chat Completions, which most other servers speak too.
    Chat,
    /// OpenAI's Responses. Nothing is stored with the provider.
    Responses,
}

impl Protocol {
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "messages",
            Self::Chat => "chat/completions",
            Self::Responses => "responses",
        }
    }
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
    pub(super) fn http(&self) -> io::Result<reqwest::Client> {
        crate::prepare_tls();
        // A redirect would take the key and the files to a host that nobody agreed to.
        let mut http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_DEADLINE);
        if let Some(file) = std::env::var_os(crate::CERTIFICATES) {
            let certificates = reqwest::Certificate::from_pem_bundle(&std::fs::read(file)?);
            http = http.tls_certs_merge(certificates.map_err(io::Error::other)?);
        }
        if self.direct {
            http = http.no_proxy();
        }
        http.build().map_err(io::Error::other)
    }

    fn key(&self) -> &str {
        self.key.as_deref().unwrap_or("none")
    }

    fn address(&self, path: &str) -> String {
        format!("{}/{path}", self.url.trim_end_matches('/'))
    }

    pub(super) fn request(&self, http: &reqwest::Client, method: Method, path: &str) -> RequestBuilder {
        let request = http.request(method, self.address(path));
        match self.protocol {
            Protocol::Anthropic => {
                request.header("x-api-key", self.key()).header("anthropic-version", "2023-06-01")
            }
            Protocol::Chat | Protocol::Responses => request.bearer_auth(self.key()),
        }
    }
}

pub(super) struct Model<'a> {
    http: reqwest::Client,
    endpoint: &'a Endpoint,
    name: &'a str,
    /// Its reasoning is sent back with later requests.
    pub keeps_reasoning: bool,
}

impl<'a> Model<'a> {
    pub fn new(endpoint: &'a Endpoint, name: &'a str) -> io::Result<Self> {
        Ok(Self { http: endpoint.http()?, endpoint, name, keeps_reasoning: true })
    }

    pub async fn ollama_context(&self) -> Option<usize> {
        probe::ollama_context(&self.http, self.endpoint, self.name).await
    }

    pub async fn ask(&self, mut request: ChatRequest) -> Result<StreamEnd, Trouble> {
        // Anthropic caches everything up to a mark. OpenAI caches by itself.
        if self.endpoint.protocol == Protocol::Anthropic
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

    async fn stream(&self, request: ChatRequest) -> Result<StreamEnd, Trouble> {
        let mut narrator = Narrator { paragraph: String::new(), length: 0, heard: Instant::now() };
        let reply = match self.endpoint.protocol {
            Protocol::Anthropic => self.through_genai(AdapterKind::Anthropic, request, &mut narrator).await,
            Protocol::Responses => self.through_genai(AdapterKind::OpenAIResp, request, &mut narrator).await,
            Protocol::Chat => self.chat(&request, &mut narrator).await,
        };
        let reply = reply?.ok_or_else(|| Trouble::new(Some(Trouble::UNAVAILABLE), "The reply broke off."))?;
        narrator.end_paragraph();
        Ok(reply)
    }

    async fn chat(
        &self,
        request: &ChatRequest,
        narrator: &mut Narrator,
    ) -> Result<Option<StreamEnd>, Trouble> {
        let post = self.endpoint.request(&self.http, Method::POST, Protocol::Chat.path());
        let mut response = trouble::send(post.json(&chat::body(self.name, request))).await?;
        let mut reply = chat::Reply::default();
        let mut received = 0;
        while let Some(bytes) = response.chunk().await.map_err(trouble::of_connection)? {
            narrator.hear(reply.take(&bytes)?)?;
            received += bytes.len();
            if received > LONGEST_STREAM {
                return Err(too_long());
            }
        }
        reply.take(b"\n")?;
        Ok(reply.finish())
    }

    async fn through_genai(
        &self,
        kind: AdapterKind,
        request: ChatRequest,
        narrator: &mut Narrator,
    ) -> Result<Option<StreamEnd>, Trouble> {
        // genai takes an ending such as `-max` for an effort, so it is given the name without one.
        let family = ReasoningEffort::from_model_name(self.name).1;
        let mut exact = json!({"model": self.name});
        if kind == AdapterKind::OpenAIResp && self.keeps_reasoning {
            // In place of asking for a summary, which not every account may have.
            exact["reasoning"] = json!({});
        }
        let options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(self.keeps_reasoning)
            .with_extra_body(exact);
        let target = ServiceTarget {
            endpoint: resolver::Endpoint::from_owned(self.endpoint.address("")),
            auth: AuthData::from_single(self.endpoint.key()),
            model: ModelIden::new(kind, family.to_owned()),
        };
        let failed = |error| trouble::of_genai(&error);
        let client = Client::builder().with_reqwest(self.http.clone()).build().map_err(failed)?;
        let mut events =
            client.exec_chat_stream(target, request, Some(&options)).await.map_err(failed)?.stream;
        while let Some(event) = events.next().await {
            match event.map_err(failed)? {
                ChatStreamEvent::Chunk(chunk) => narrator.hear(&chunk.content)?,
                ChatStreamEvent::End(end) if end.captured_stop_reason.is_some() => return Ok(Some(end)),
                _ => narrator.hear("")?,
            }
        }
        Ok(None)
    }
}

/// Prints each paragraph of a reply as it is completed, and signs of life in between.
struct Narrator {
    paragraph: String,
    length: usize,
    heard: Instant,
}

impl Narrator {
    fn hear(&mut self, text: &str) -> Result<(), Trouble> {
        self.length += text.len();
        self.paragraph += text;
        if self.paragraph.ends_with("\n\n") {
            self.end_paragraph();
        }
        if self.heard.elapsed() > Duration::from_secs(1) {
            self.heard = Instant::now();
            Line::Alive.print();
        }
        if self.length > LONGEST_REPLY { Err(too_long()) } else { Ok(()) }
    }

    fn end_paragraph(&mut self) {
        let text = std::mem::take(&mut self.paragraph);
        if !text.trim().is_empty() {
            Line::Message(text.trim().into()).print();
        }
    }
}

fn too_long() -> Trouble {
    Trouble::new(None, format!("Its reply grew past {} MB.", LONGEST_REPLY >> 20))
}
