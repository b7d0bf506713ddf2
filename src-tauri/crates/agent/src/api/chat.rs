//! Chat Completions, in the dialects that its many servers speak.
//!
//! Whatever a server attaches to its reply for its own use goes back to it unchanged: DeepSeek's and Kimi's
//! `reasoning_content`, and the `extra_content` in which Gemini signs a tool call. genai's adapter drops the
//! second, and any tool call that comes without an `index`.

use genai::chat::{
    ChatMessage, ChatRequest, ChatRole, ContentPart, MessageContent, PromptTokensDetails, StreamEnd, Tool,
    ToolCall, Usage,
};
use serde_json::{Value, json};

use super::trouble;
use crate::Trouble;

pub(super) fn body(model: &str, request: &ChatRequest) -> Value {
    let system = request.system.iter().map(|text| json!({"role": "system", "content": text}));
    let tool = |tool: &Tool| {
        let function = json!({"name": tool.name.to_string(), "description": tool.description, "parameters": tool.schema});
        json!({"type": "function", "function": function})
    };
    json!({
        "model": model,
        "stream": true,
        "stream_options": {"include_usage": true},
        "messages": Vec::from_iter(system.chain(request.messages.iter().flat_map(messages))),
        "tools": Vec::from_iter(request.tools.iter().flatten().map(tool)),
    })
}

fn messages(message: &ChatMessage) -> Vec<Value> {
    let content = &message.content;
    let text = content.joined_texts().unwrap_or_default();
    match message.role {
        ChatRole::Tool => (content.tool_responses().iter())
            .map(|result| json!({"role": "tool", "tool_call_id": result.call_id, "content": result.content}))
            .collect(),
        ChatRole::Assistant => {
            let mut said = json!({"role": "assistant", "content": text});
            if let Some(reasoning) = content.joined_reasoning_content() {
                said["reasoning_content"] = reasoning.into();
            }
            if content.contains_tool_call() {
                said["tool_calls"] = content.tool_calls().into_iter().map(tool_call).collect();
            }
            vec![said]
        }
        _ => vec![json!({"role": "user", "content": text})],
    }
}

fn tool_call(call: &ToolCall) -> Value {
    // Servers refuse a conversation in which arguments are no object, though their own model wrote them.
    let arguments = if call.fn_arguments.is_object() { call.fn_arguments.to_string() } else { "{}".into() };
    let function = json!({"name": call.fn_name, "arguments": arguments});
    let mut sent = json!({"id": call.call_id, "type": "function", "function": function});
    if let Some(extra) = call.thought_signatures.iter().flatten().next() {
        sent["extra_content"] = serde_json::from_str(extra).unwrap_or_default();
    }
    sent
}

/// A reply, as far as it has come.
#[derive(Default)]
pub(super) struct Reply {
    unfinished_line: Vec<u8>,
    text: String,
    reasoning: Option<String>,
    calls: Vec<Call>,
    finish: Option<String>,
    usage: Option<Usage>,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra: Option<String>,
}

impl Reply {
    /// Takes the next bytes of the stream, and returns the text that they add.
    pub fn take(&mut self, bytes: &[u8]) -> Result<&str, Trouble> {
        let before = self.text.len();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.unfinished_line.extend(piece);
            if piece.ends_with(b"\n")
                && let Some(data) = std::mem::take(&mut self.unfinished_line).strip_prefix(b"data:")
                && let Ok(event) = serde_json::from_slice(data)
            {
                self.take_event(&event)?;
            }
        }
        Ok(&self.text[before..])
    }

    fn take_event(&mut self, event: &Value) -> Result<(), Trouble> {
        if !event["error"].is_null() {
            return Err(trouble::in_stream(event));
        }
        let choice = &event["choices"][0];
        let delta = &choice["delta"];
        match &delta["content"] {
            Value::Array(parts) => self.text.extend(parts.iter().filter_map(|part| part["text"].as_str())),
            text => self.text.extend(text.as_str()),
        }
        if let Some(reasoning) = delta["reasoning_content"].as_str() {
            self.reasoning.get_or_insert_default().push_str(reasoning);
        }
        delta["tool_calls"].as_array().into_iter().flatten().for_each(|piece| self.take_call(piece));
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish = Some(reason.into());
        }
        self.usage = usage(&event["usage"]).or(self.usage.take());
        Ok(())
    }

    /// Some servers give no `index`, and some give every call the same, so a new id also starts a new call.
    fn take_call(&mut self, piece: &Value) {
        let index = piece["index"].as_u64();
        let id = piece["id"].as_str().unwrap_or_default();
        let name = piece["function"]["name"].as_str().unwrap_or_default();
        let continues = |call: &Call| {
            call.index == index && (name.is_empty() || (index.is_some() && (id.is_empty() || id == call.id)))
        };
        let at = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            self.calls.push(Call { index, id: id.into(), ..Call::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if !name.is_empty() {
            call.name = name.into();
        }
        match &piece["function"]["arguments"] {
            whole @ Value::Object(_) => call.arguments = whole.to_string(),
            part => call.arguments.extend(part.as_str()),
        }
        call.extra = piece.get("extra_content").map(Value::to_string).or(call.extra.take());
    }

    /// `None` if it broke off.
    pub fn finish(self) -> Option<StreamEnd> {
        let call = |(number, call): (usize, Call)| {
            ContentPart::ToolCall(ToolCall {
                call_id: if call.id.is_empty() { format!("call_{number}") } else { call.id },
                fn_name: call.name,
                fn_arguments: match call.arguments.trim() {
                    "" => json!({}),
                    text => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
                },
                thought_signatures: call.extra.map(|extra| vec![extra]),
            })
        };
        let parts = (self.reasoning.map(ContentPart::ReasoningContent).into_iter())
            .chain((!self.text.is_empty()).then_some(ContentPart::Text(self.text)))
            .chain(self.calls.into_iter().enumerate().map(call));
        Some(StreamEnd {
            captured_stop_reason: Some(self.finish?.into()),
            captured_content: Some(MessageContent::from_parts(Vec::from_iter(parts))),
            captured_usage: self.usage,
            ..StreamEnd::default()
        })
    }
}

fn usage(usage: &Value) -> Option<Usage> {
    let count = |path: &str| i32::try_from(usage.pointer(path)?.as_u64()?).ok();
    let input = count("/prompt_tokens")?;
    // Gemini counts its thinking only in the total.
    let output = count("/completion_tokens").max(count("/total_tokens").map(|total| total - input));
    let cached_tokens = count("/prompt_tokens_details/cached_tokens").or(count("/prompt_cache_hit_tokens"));
    Some(Usage {
        prompt_tokens: Some(input),
        completion_tokens: output,
        prompt_tokens_details: Some(PromptTokensDetails { cached_tokens, ..Default::default() }),
        ..Usage::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The message that goes back to a server that sent these deltas, a few bytes at a time.
    fn echoed(deltas: &[Value]) -> Value {
        let choices =
            deltas.iter().map(|delta| json!({"delta": delta})).chain([json!({"finish_reason": "stop"})]);
        let stream: String =
            choices.map(|choice| format!("data: {}\r\n\r\n", json!({"choices": [choice]}))).collect();
        let mut reply = Reply::default();
        stream.as_bytes().chunks(7).for_each(|bytes| assert!(reply.take(bytes).is_ok()));
        messages(&ChatMessage::assistant(reply.finish().unwrap().captured_content.unwrap())).remove(0)
    }

    fn call(id: &str, arguments: &str) -> Value {
        json!({"id": id, "type": "function", "function": {"name": "read", "arguments": arguments}})
    }

    fn with(mut call: Value, field: &str, value: Value) -> Value {
        call[field] = value;
        call
    }

    #[test]
    fn calls_in_pieces_go_back_whole_with_the_reasoning_that_led_to_them() {
        let piece = |index: u8, text: &str| json!({"tool_calls": [{"index": index, "function": {"arguments": text}}]});
        let said = echoed(&[
            json!({"reasoning_content": "想"}),
            json!({"reasoning_content": "一想", "content": "Reading."}),
            json!({"tool_calls": [with(call("a", "{\"path\":"), "index", 0.into()), with(call("b", ""), "index", 1.into())]}),
            piece(1, "not json"),
            piece(0, "\"x\"}"),
        ]);
        let calls = [call("a", r#"{"path":"x"}"#), call("b", "{}")];
        assert_eq!(
            said,
            json!({"role": "assistant", "content": "Reading.", "reasoning_content": "想一想", "tool_calls": calls})
        );
    }

    #[test]
    fn calls_without_an_index_or_with_the_same_one_stay_apart_and_keep_their_signature() {
        let signed = with(call("a", "{}"), "extra_content", json!({"google": {"thought_signature": "s"}}));
        let calls = [signed, call("b", "{}")];
        let numbered = calls.clone().map(|call| with(call, "index", 0.into()));
        for sent in [&calls, &numbered] {
            assert_eq!(echoed(&[json!({"tool_calls": sent})])["tool_calls"], json!(calls));
        }
    }
}
