//! A conversation's messages and its count of tokens, kept in a file between turns.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use genai::chat::{ChatMessage, ContentPart, Usage};
use serde::{Deserialize, Serialize};

use crate::Tokens;

/// Code has shorter tokens than prose, so this errs towards a smaller request.
const BYTES_PER_TOKEN: usize = 3;
const DROPPED: &str = "[This output was dropped to save room. Call the tool again if you need it.]";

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
        self.used.cached +=
            tokens(usage.prompt_tokens_details.as_ref().and_then(|input| input.cached_tokens));
        self.used
    }

    /// Drops the oldest tool outputs if the messages are too long, and says whether they fit now. It frees
    /// half the room at once, since every change to an old message spoils the provider's cache.
    pub fn fit(&mut self, tokens: usize) -> bool {
        let room = tokens.saturating_mul(BYTES_PER_TOKEN);
        let mut size: usize = self.messages.iter().map(ChatMessage::size).sum();
        if size > room
            && let Some((_latest, earlier)) = self.messages.split_last_mut()
        {
            for part in earlier.iter_mut().flat_map(|message| message.content.iter_mut()) {
                if let ContentPart::ToolResponse(response) = part
                    && size > room / 2
                    && response.content.len() > DROPPED.len()
                {
                    size -= response.content.len() - DROPPED.len();
                    response.content = DROPPED.into();
                }
            }
        }
        size <= room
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
        assert!(conversation.fit(4000) && kept(&conversation) == [true; 10]);
        assert!(conversation.fit(2000));
        assert_eq!(kept(&conversation), [[false; 8].as_slice(), &[true; 2]].concat());
        assert_eq!(conversation.messages[0].content.first_text(), Some("The task."));
        assert!(!conversation.fit(100));
    }
}
