//! A conversation's messages and its count of tokens, kept in a file between turns.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use genai::chat::{ChatMessage, ContentPart, MessageContent, Usage};
use serde::{Deserialize, Serialize};

use crate::Tokens;

/// Code has shorter tokens than prose, so this errs towards a smaller request.
pub(super) const BYTES_PER_TOKEN: usize = 3;
const DROPPED: &str = "[This output was dropped to save room. Call the tool again if you need it.]";
const DROPPED_INPUT: &str = "[This text was dropped to save room. The file has it.]";
/// Longer than a path or a pattern.
const LONG_INPUT: usize = 500;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Conversation {
    pub messages: Vec<ChatMessage>,
    used: Tokens,
    #[serde(skip)]
    file: PathBuf,
}

impl Conversation {
    pub fn start(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let (_, file) = tempfile::Builder::new().prefix("c").rand_bytes(16).tempfile_in(folder)?.keep()?;
        Ok(Self { file, ..Self::default() })
    }

    pub fn resume(folder: &Path, id: &str) -> Option<Self> {
        let file = folder.join(Path::new(id).file_name()?);
        let saved = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        Some(Self { file, ..saved })
    }

    pub fn id(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn save(&self) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(&self.file))?;
        draft.write_all(&serde_json::to_vec(self)?)?;
        Ok(draft.persist(&self.file).map(drop)?)
    }

    /// Adds one request's tokens, and returns the running total.
    pub fn count(&mut self, usage: &Usage) -> Tokens {
        let tokens = |count: Option<i32>| count.and_then(|count| u64::try_from(count).ok()).unwrap_or(0);
        self.used.input += tokens(usage.prompt_tokens);
        self.used.output += tokens(usage.completion_tokens);
        if let Some(input) = &usage.prompt_tokens_details {
            self.used.cached += tokens(input.cached_tokens);
            self.used.cache_written += tokens(input.cache_creation_tokens);
        }
        self.used
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.messages.iter().map(ChatMessage::size).sum()
    }

    /// Drops the oldest outputs and written texts if the messages are longer than `room` bytes, and says whether
    /// it did. It frees half the room at once, since every change to an old message spoils the provider's cache.
    pub fn shorten(&mut self, room: usize) -> bool {
        let before = self.size();
        let mut size = before;
        if size > room
            && let Some((_latest, earlier)) = self.messages.split_last_mut()
        {
            for part in earlier.iter_mut().flat_map(|message| message.content.iter_mut()) {
                if size > room / 2 {
                    size -= part.size();
                    drop_bulk(part);
                    size += part.size();
                }
            }
        }
        size < before
    }

    pub fn forget_reasoning(&mut self) {
        for message in &mut self.messages {
            let mut parts = std::mem::take(&mut message.content).into_parts();
            parts.retain_mut(|part| {
                if let ContentPart::ToolCall(call) = part {
                    call.thought_signatures = None;
                }
                matches!(part, ContentPart::Text(_) | ContentPart::ToolCall(_) | ContentPart::ToolResponse(_))
            });
            message.content = MessageContent::from_parts(parts);
        }
    }
}

fn drop_bulk(part: &mut ContentPart) {
    match part {
        ContentPart::ToolResponse(response) if response.content.len() > DROPPED.len() => {
            response.content = DROPPED.into();
        }
        ContentPart::ToolCall(call) if matches!(call.fn_name.as_str(), "write" | "edit") => {
            let inputs = call.fn_arguments.as_object_mut().into_iter().flat_map(|inputs| inputs.values_mut());
            for input in inputs.filter(|input| input.as_str().is_some_and(|text| text.len() > LONG_INPUT)) {
                *input = DROPPED_INPUT.into();
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use genai::chat::ToolResponse;

    use super::*;

    #[test]
    fn the_oldest_outputs_make_room_and_the_task_and_the_latest_stay() {
        let outputs = (0..10).map(|call| ToolResponse::new(call.to_string(), "x".repeat(1000)).into());
        let messages = [ChatMessage::user("The task.")].into_iter().chain(outputs).collect();
        let mut conversation = Conversation { messages, ..Conversation::default() };
        let kept = |conversation: &Conversation| -> Vec<bool> {
            conversation.messages[1..].iter().map(|message| message.size() >= 1000).collect()
        };
        assert!(!conversation.shorten(12_000) && kept(&conversation) == [true; 10]);
        assert!(conversation.shorten(6000));
        assert_eq!(kept(&conversation), [[false; 8].as_slice(), &[true; 2]].concat());
        assert_eq!(conversation.messages[0].content.first_text(), Some("The task."));
        assert!(conversation.shorten(300) && conversation.size() > 1000);
    }
}
