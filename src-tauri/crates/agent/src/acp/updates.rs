//! From an agent's updates, which come in pieces, to whole lines.

use std::collections::HashMap;
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    ContentBlock, MessageId, SessionUpdate, ToolCallContent, ToolCallId, ToolCallStatus, ToolCallUpdate,
    ToolKind, Usage,
};

use crate::{Line, Tokens};

const LONGEST_MESSAGE: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Updates {
    /// Until it is set, updates replay an earlier conversation.
    pub session: Option<String>,
    pub used: Option<Tokens>,
    /// The tool calls that have ended, and the messages since the last of them.
    pub steps: u32,
    pub messages_in_a_row: u32,
    dollars: Option<f64>,
    message: (Option<MessageId>, String),
    calls: HashMap<ToolCallId, Call>,
    failures: u32,
}

/// What is known of a tool call so far.
#[derive(Clone, Default)]
pub(super) struct Call {
    pub kind: ToolKind,
    pub title: String,
    pub paths: Vec<PathBuf>,
    pub shown: bool,
}

impl Call {
    pub fn describe(&self) -> String {
        match (self.kind, self.paths.first()) {
            (ToolKind::Read, Some(path)) => format!("Read {}", path.display()),
            (ToolKind::Edit, Some(path)) => format!("Edit {}", path.display()),
            (ToolKind::Execute, _) => format!("Run {}", self.title),
            _ => self.title.clone(),
        }
    }
}

impl Updates {
    pub fn take(&mut self, update: SessionUpdate) -> Vec<Line> {
        match update {
            _ if self.session.is_none() => Vec::new(),
            SessionUpdate::AgentMessageChunk(chunk) => {
                let ended = (chunk.message_id != self.message.0).then(|| self.end_message());
                self.messages_in_a_row += u32::from(ended.is_some());
                self.message.0 = chunk.message_id;
                if let ContentBlock::Text(piece) = chunk.content
                    && self.message.1.len() < LONGEST_MESSAGE
                {
                    self.message.1 += &piece.text;
                }
                vec![ended.flatten().unwrap_or(Line::Alive)]
            }
            SessionUpdate::AgentThoughtChunk(_) => vec![Line::Alive],
            SessionUpdate::ToolCall(call) => self.tool(call.into()),
            SessionUpdate::ToolCallUpdate(update) => self.tool(update),
            SessionUpdate::UsageUpdate(update) => {
                self.dollars = update.cost.filter(|cost| cost.currency == "USD").map(|cost| cost.amount);
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    /// Notes what an update says of a call, and returns all that is known of it.
    pub fn call(&mut self, update: ToolCallUpdate) -> Call {
        let call = self.calls.entry(update.tool_call_id).or_default();
        let fields = update.fields;
        call.kind = fields.kind.unwrap_or(call.kind);
        call.title = fields.title.unwrap_or_else(|| call.title.clone());
        if let Some(locations) = fields.locations {
            call.paths = locations.into_iter().map(|location| location.path).collect();
        }
        call.clone()
    }

    fn tool(&mut self, mut update: ToolCallUpdate) -> Vec<Line> {
        let id = update.tool_call_id.clone();
        let status = update.fields.status;
        let content = update.fields.content.take();
        let mut lines = Vec::from_iter(self.end_message());
        let call = self.call(update);
        // A pending call does not have its input yet.
        let Some(status) = status.filter(|&status| status != ToolCallStatus::Pending) else { return lines };
        lines.extend((!call.shown).then(|| Line::Tool(call.describe())));
        if status == ToolCallStatus::InProgress {
            self.calls.insert(id, Call { shown: true, ..call });
            return lines;
        }

        self.calls.remove(&id);
        (self.steps, self.failures, self.messages_in_a_row) = (self.steps + 1, 0, 0);
        let failed = status == ToolCallStatus::Failed;
        for part in content.into_iter().flatten() {
            if let ToolCallContent::Content(part) = part
                && let ContentBlock::Text(output) = part.content
            {
                lines.push(if failed { Line::ToolFailed(output.text) } else { Line::Output(output.text) });
            }
        }
        if call.kind == ToolKind::Read && !failed {
            lines.extend(call.paths.iter().map(|path| Line::Read(path.to_string_lossy().into_owned())));
        }
        lines
    }

    fn end_message(&mut self) -> Option<Line> {
        let text = std::mem::take(&mut self.message.1);
        (!text.trim().is_empty()).then_some(Line::Message(text))
    }

    /// Returns how many requests have failed since the agent last got on.
    pub fn count_failure(&mut self) -> u32 {
        self.failures += 1;
        self.failures
    }

    /// Returns the last message. The protocol's counts cover the whole conversation.
    pub fn finish(&mut self, usage: Option<Usage>) -> String {
        self.used = usage.map(|usage| {
            let output = usage.output_tokens.saturating_add(usage.thought_tokens.unwrap_or(0));
            // Agents differ on whether their input includes cached tokens. Their total does.
            let input = usage.total_tokens.saturating_sub(output).max(usage.input_tokens);
            Tokens {
                input,
                output,
                cached: usage.cached_read_tokens.unwrap_or(0),
                dollars: self.dollars,
                ..Tokens::default()
            }
        });
        let said = self.message.1.clone();
        self.end_message().into_iter().for_each(Line::print);
        said
    }
}
