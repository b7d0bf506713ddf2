//! The built-in agent: a model behind an HTTP API, and a few tools of our own.
//!
//! Everything that is sent to the model is also printed, whole, so the transcript is an exact record. The
//! conversation is saved after each step, so a turn that is cut short loses none of its count of tokens.

mod chat;
mod check;
mod conversation;
mod files;
mod model;
mod probe;
mod tools;
mod trouble;

use std::io;
use std::path::Path;

use genai::chat::{ChatMessage, ChatRequest, StopReason, Tool, ToolResponse};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Brief, Line};
use conversation::{BYTES_PER_TOKEN, Conversation};
pub use model::{Endpoint, Protocol};
pub use probe::{models, verify};
use tools::Tools;

const MOST_STEPS: u32 = 200;
const MOST_CUT_REPLIES: u32 = 3;

/// The most that one tool's output holds. A transcript keeps an entry of this length whole.
const LONGEST_OUTPUT: usize = 15_000;

const SYSTEM: &str = include_str!("system.md");
const REMINDER: &str = "Go on with the task. When it is done, call the tool `answer`.";
const CUT_OFF: &str = "Your reply reached the length limit and was discarded. Take a smaller step.";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub endpoint: Endpoint,
    pub model: String,
    /// The shape of the answer.
    pub schema: Value,
    /// The commands that `run_checks` runs. With none, there is no such tool.
    pub checks: Vec<String>,
    pub check_seconds: u64,
    /// The most that one request may hold.
    pub context_tokens: usize,
}

/// Returns the turn's last line.
pub(crate) async fn turn(brief: &Brief, settings: &Settings, workspace: &Path) -> io::Result<Line> {
    let folder = std::env::home_dir().ok_or(io::ErrorKind::NotFound)?.join("conversations");
    let mut conversation = match &brief.session {
        None => Conversation::start(&folder)?,
        Some(id) => match Conversation::resume(&folder, id) {
            Some(conversation) => conversation,
            None => return Ok(Line::SessionLost),
        },
    };
    Line::Session(conversation.id()).print();
    let mut model = model::Model::new(&settings.endpoint, &settings.model)?;
    let tools = Tools::new(workspace, brief.may_write, settings);

    show("Send the standing instructions", SYSTEM);
    tell(&mut conversation, "Send the task", &brief.prompt);
    let ollama =
        model.ollama_context().await.filter(|&length| request_share(length) < settings.context_tokens);
    let fixed = SYSTEM.len() + tools.offered().iter().map(Tool::size).sum::<usize>();
    let tokens = ollama.map_or(settings.context_tokens, request_share);
    let mut room = tokens.saturating_mul(BYTES_PER_TOKEN).saturating_sub(fixed);
    let is_anthropic = settings.endpoint.protocol == Protocol::Anthropic;
    let mut reminded = false;
    let mut cut_replies = 0;
    let mut has_answered = false;
    let mut reasoning_refused = false;
    for _ in 0..MOST_STEPS {
        // Anthropic signs its thinking together with all that came before it.
        if (conversation.shorten(room) && is_anthropic) || !model.keeps_reasoning {
            conversation.forget_reasoning();
        }
        if conversation.size() > room {
            // A new conversation may have room where this one has none.
            let resumed = !has_answered && brief.session.is_some();
            return Ok(if resumed { Line::SessionLost } else { Line::GaveUp(does_not_fit(ollama)) });
        }
        let request = ChatRequest::new(conversation.messages.clone());
        let reply = match model.ask(request.with_system(SYSTEM).with_tools(tools.offered())).await {
            Ok(reply) => reply,
            Err(trouble) if trouble.is_overflow() => {
                Line::ToolFailed(trouble.message).print();
                room = request_share(conversation.size());
                continue;
            }
            Err(trouble) if trouble.is_about_reasoning() && !reasoning_refused => {
                reasoning_refused = true;
                model.keeps_reasoning = is_anthropic;
                conversation.forget_reasoning();
                continue;
            }
            Err(trouble) => return Ok(Line::Failed(trouble)),
        };
        has_answered = true;
        reasoning_refused = false;
        let is_cut = matches!(reply.captured_stop_reason, Some(StopReason::MaxTokens(_)));
        cut_replies = if is_cut { cut_replies + 1 } else { 0 };
        if let Some(usage) = &reply.captured_usage {
            Line::Used(conversation.count(usage)).print();
        }

        let content = reply.captured_content.unwrap_or_default();
        let calls: Vec<_> = content.tool_calls().into_iter().cloned().collect();
        let said = content.joined_texts().unwrap_or_default();
        let mut last = None;
        match reply.captured_stop_reason {
            Some(StopReason::ContentFilter(_)) => last = Some(Line::Refused),
            _ if cut_replies == MOST_CUT_REPLIES => {
                let reason = format!("{MOST_CUT_REPLIES} replies in a row reached the model's length limit.");
                last = Some(Line::GaveUp(reason));
            }
            Some(StopReason::MaxTokens(reason)) if reason == "model_context_window_exceeded" => {
                room = request_share(conversation.size());
            }
            // Half a call could write half a file.
            Some(StopReason::MaxTokens(_)) => tell(&mut conversation, "Ask for a shorter reply", CUT_OFF),
            _ if calls.is_empty() => {
                if !said.trim().is_empty() {
                    conversation.messages.push(ChatMessage::assistant(content));
                }
                // Small models tend to write the answer out instead of calling the tool.
                if reminded || crate::ends_with_object(&said) {
                    last = Some(Line::Finished(said.into()));
                } else {
                    tell(&mut conversation, "Ask for the answer", REMINDER);
                }
                reminded = true;
            }
            _ => {
                reminded = false;
                conversation.messages.push(ChatMessage::assistant(content));
                let mut responses = Vec::new();
                for call in &calls {
                    let (output, answer) = tools.call(call).await;
                    responses.push(ToolResponse::from_tool_call(call, output));
                    last = answer.map(Line::Finished).or(last);
                }
                conversation.messages.push(responses.into());
            }
        }
        conversation.save()?;
        if let Some(last) = last {
            return Ok(last);
        }
    }
    Ok(Line::GaveUp(format!("It took {MOST_STEPS} steps without finishing.")))
}

/// How much of a context a request may fill. The rest is for the reply.
fn request_share(context: usize) -> usize {
    context / 4 * 3
}

fn does_not_fit(ollama_context: Option<usize>) -> String {
    match ollama_context {
        Some(tokens) => format!(
            "The task does not fit in the {tokens} tokens of context that Ollama gives this model. Raise the \
             context length in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH=64000."
        ),
        None => "The task does not fit in this agent's context. Split it, choose a model with a longer \
                 context, or raise context_tokens."
            .into(),
    }
}

fn tell(conversation: &mut Conversation, heading: &str, text: &str) {
    show(heading, text);
    conversation.messages.push(ChatMessage::user(text));
}

/// In parts that a transcript keeps whole, cut between lines where there are any.
fn show(heading: &str, mut text: &str) {
    Line::Tool(heading.into()).print();
    while !text.is_empty() {
        let room = text.floor_char_boundary(LONGEST_OUTPUT);
        let end = text[..room].rfind('\n').filter(|_| room < text.len()).map_or(room, |at| at + 1);
        Line::Output(text[..end].into()).print();
        text = &text[end..];
    }
}
