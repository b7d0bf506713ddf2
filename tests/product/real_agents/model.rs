//! A model that follows a script, on loopback. It speaks Anthropic's Messages, and OpenAI's Responses and
//! Chat Completions. Every reply counts 1,000 tokens in, 200 of them cached, and 50 out.
//!
//! Each request that offers tools takes the next step, and the last step repeats. Other requests, such as
//! for a title, take none.

use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

/// The token that it gives to an agent that renews its sign-in.
pub const RENEWED: &str = "made-up-renewed-token";

/// Keys with which it lists its models, as some servers do for anybody, and takes no request.
pub const ONLY_LISTS: &str = "made-up-key-that-only-lists";
pub const REFUSED_AS_BY_GEMINI: &str = "made-up-key-that-is-a-bad-request";

#[derive(Clone)]
pub enum Step {
    Say(String),
    /// The input is an object, or a string for a free-form tool.
    Call(&'static str, Value),
    Refuse(u16),
    /// A refusal with a message of its own, and perhaps a header.
    Explain(u16, &'static str, Option<String>),
    /// A step whose stream breaks off before its end.
    Cut(Box<Step>),
    /// A step that ends at the length limit.
    TooLong(Box<Step>),
}

pub struct Model {
    pub url: String,
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Model {
    pub fn following(script: impl IntoIterator<Item = Step>) -> Self {
        Self::start(script, None)
    }

    /// It also answers as Ollama does, for a model with this context length that is not loaded yet.
    pub fn in_ollama(context: u32, script: impl IntoIterator<Item = Step>) -> Self {
        Self::start(script, Some(context))
    }

    fn start(script: impl IntoIterator<Item = Step>, context: Option<u32>) -> Self {
        let script = Vec::from_iter(script);
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model =
            Self { url: format!("http://{}", server.server_addr()), server, requests: Arc::default() };
        let (server, requests) = (model.server.clone(), model.requests.clone());
        thread::spawn(move || {
            let mut taken = 0;
            let mut loaded = Vec::new();
            for (number, mut request) in server.incoming_requests().enumerate() {
                let body = std::io::read_to_string(request.as_reader()).unwrap();
                if matches!(request.url(), "/api/ps" | "/api/generate") {
                    if request.url() == "/api/generate" {
                        loaded.push(json!({"name": "scripted:latest", "context_length": context}));
                    }
                    let reply = Response::from_string(json!({"models": loaded}).to_string());
                    let _ =
                        request.respond(reply.with_status_code(if context.is_some() { 200 } else { 404 }));
                    continue;
                }
                let headers: Vec<_> = request.headers().iter().map(Header::to_string).collect();
                requests.lock().unwrap().push(format!("{}\n{}\n\n{body}", request.url(), headers.join("\n")));

                let body: Value = serde_json::from_str(&body).unwrap_or_default();
                let step = if offers_tools(&body) {
                    taken += 1;
                    script[taken.min(script.len()) - 1].clone()
                } else {
                    Step::Say("Aside.".into())
                };
                respond(request, &body, &step, number);
            }
        });
        model
    }

    /// Every request so far, whole: its path, headers and body.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// How many replies have counted tokens, if the script refuses nothing.
    pub fn replies(&self) -> u64 {
        let paths = ["/v1/messages\n", "/v1/messages?", "/v1/responses\n", "/v1/chat/completions\n"];
        let asks = |request: &&String| paths.iter().any(|path| request.starts_with(path));
        self.requests().iter().filter(asks).filter(|request| !request.ends_with("\n{}")).count() as u64
    }

    pub fn received(&self, needle: &str) -> bool {
        self.requests().iter().any(|request| request.contains(needle))
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// Codex can list its tools in an item of the input.
fn offers_tools(body: &Value) -> bool {
    let mut places = body["input"].as_array().into_iter().flatten().chain([body]);
    places.any(|place| place["tools"].as_array().is_some_and(|tools| !tools.is_empty()))
}

fn respond(request: Request, body: &Value, step: &Step, number: usize) {
    let error = |status: u16, message: &str| {
        let error = json!({"type": "error", "error": {"type": "scripted_error", "message": message}});
        (status, "application/json", error.to_string())
    };
    let (step, cut) = if let Step::Cut(step) = step { (&**step, true) } else { (step, false) };
    let (step, too_long) = if let Step::TooLong(step) = step { (&**step, true) } else { (step, false) };
    let stream = |mut events: Vec<Value>| {
        if cut {
            events.truncate(events.len() - 2);
        }
        events.iter_mut().filter(|_| too_long).for_each(stop_at_length);
        let frame = |event: &Value| match (event.as_str(), event["type"].as_str()) {
            (Some(word), _) => format!("data: {word}\n\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("data: {event}\n\n"),
        };
        (200, "text/event-stream", events.iter().map(frame).collect())
    };
    let has = |word: &str| request.headers().iter().any(|header| header.value.as_str().contains(word));
    let (status, kind, content) = match (request.url().split('?').next().unwrap(), step) {
        ("/v1/messages" | "/v1/responses" | "/v1/chat/completions", _) if *body == json!({}) => {
            match (has(ONLY_LISTS), has(REFUSED_AS_BY_GEMINI)) {
                (true, _) => error(401, "Invalid API Key"),
                (_, true) => error(400, "Please pass a valid API key"),
                _ => error(400, "Messages are required."),
            }
        }
        ("/oauth/token", _) => (200, "application/json", json!({"access_token": RENEWED}).to_string()),
        (_, Step::Refuse(status)) => error(*status, "The script refuses."),
        (_, Step::Explain(status, message, _)) => error(*status, message),
        ("/v1/messages", _) => stream(messages(step, number, &body["model"])),
        ("/v1/responses", _) => stream(responses(step, number)),
        ("/v1/chat/completions", _) => stream(completions(step, number)),
        ("/v1/models", _) if has("made-up") => {
            (200, "application/json", json!({"data": [{"id": "scripted"}, {"id": "other"}]}).to_string())
        }
        ("/v1/models", _) => error(401, "The script refuses."),
        _ => error(404, "There is no such path."),
    };
    let mut response = Response::from_string(content).with_status_code(status);
    response.add_header(Header::from_bytes("content-type", kind).unwrap());
    if let Step::Explain(_, _, Some(header)) = step {
        response.add_header(header.parse::<Header>().unwrap());
    }
    // An agent that is being stopped hangs up.
    let _ = request.respond(response);
}

fn stop_at_length(event: &mut Value) {
    if event["type"] == "response.completed" {
        event["type"] = "response.incomplete".into();
    }
    let places = [
        ("/choices/0/finish_reason", "length"),
        ("/delta/stop_reason", "max_tokens"),
        ("/response/status", "incomplete"),
    ];
    for (place, reason) in places {
        event.pointer_mut(place).into_iter().for_each(|stated| *stated = reason.into());
    }
}

fn completions(step: &Step, number: usize) -> Vec<Value> {
    let (delta, finish) = match step {
        Step::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call =
                json!({"index": 0, "id": format!("call_{number}"), "type": "function", "function": function});
            (json!({"role": "assistant", "reasoning_content": "Well.", "tool_calls": [call]}), "tool_calls")
        }
        Step::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        _ => return Vec::new(),
    };
    let usage = json!({
        "prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 200},
        "completion_tokens": 50, "total_tokens": 1050,
    });
    vec![
        json!({"choices": [{"index": 0, "delta": delta}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}),
        json!("[DONE]"),
    ]
}

fn messages(step: &Step, number: usize, model: &Value) -> Vec<Value> {
    let (block, delta, stop) = match step {
        Step::Call(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Step::Say(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        _ => return Vec::new(),
    };
    let usage = json!({"input_tokens": 800, "cache_read_input_tokens": 200, "output_tokens": 50});
    let id = format!("msg_{number}");
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Well."}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "signed"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "content_block_start", "index": 1, "content_block": block}),
        json!({"type": "content_block_delta", "index": 1, "delta": delta}),
        json!({"type": "content_block_stop", "index": 1}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(step: &Step, number: usize) -> Vec<Value> {
    let id = format!("item_{number}");
    let item = match step {
        Step::Call(name, input @ Value::Object(_)) => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
        }
        Step::Call(name, input) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Step::Say(text) => {
            json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        _ => return Vec::new(),
    };
    let usage = json!({
        "input_tokens": 1000, "input_tokens_details": {"cached_tokens": 200},
        "output_tokens": 50, "total_tokens": 1050,
    });
    let response = json!({"id": format!("resp_{number}"), "status": "completed", "model": "scripted", "output": [], "usage": usage});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}
