//! Counting the tokens that a model's reply says it used, so that a turn which is killed still has its cost.

use std::sync::Arc;

use nodgate_protocol::Usage;
use serde_json::Value;

use super::Door;

/// A longer line, or a longer reply that is not a stream, is not counted.
const LONGEST: usize = 8 << 20;

/// Watches one reply. What it learns goes to the ledger at once.
pub(super) struct Meter {
    door: Arc<Door>,
    counter: Counter,
}

impl Meter {
    pub fn new(door: Arc<Door>) -> Self {
        Self { door, counter: Counter::default() }
    }

    pub fn read(&mut self, piece: &[u8]) {
        self.counting(|counter| counter.read(piece));
    }

    fn counting(&mut self, count: impl FnOnce(&mut Counter)) {
        let before = self.counter.used;
        count(&mut self.counter);
        if self.counter.used != before {
            self.door.ledger.used(self.counter.used.since(before));
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.counting(Counter::finish);
    }
}

#[derive(Default)]
struct Counter {
    /// The unfinished line of a stream, or all so far of a reply that is one JSON object.
    pending: Vec<u8>,
    used: Usage,
}

impl Counter {
    fn read(&mut self, piece: &[u8]) {
        for line in piece.split_inclusive(|&byte| byte == b'\n') {
            if self.pending.len() < LONGEST {
                self.pending.extend_from_slice(line);
            }
            if line.ends_with(b"\n") && !self.pending.starts_with(b"{") {
                self.finish();
            }
        }
    }

    /// A stream repeats its counts as they grow.
    fn finish(&mut self) {
        let text = std::mem::take(&mut self.pending);
        let text = text.strip_prefix(b"data:").unwrap_or(&text);
        let event = memchr::memmem::find(text, b"\"usage").and_then(|_| serde_json::from_slice(text).ok());
        if let Some(said) = event.as_ref().and_then(usage) {
            self.used = Usage {
                input_tokens: self.used.input_tokens.max(said.input_tokens),
                output_tokens: self.used.output_tokens.max(said.output_tokens),
                cached_tokens: self.used.cached_tokens.max(said.cached_tokens),
                dollars: None,
            };
        }
    }
}

/// In Anthropic's Messages, OpenAI's Responses and Chat Completions, or Gemini's API.
fn usage(event: &Value) -> Option<Usage> {
    let places = ["/usage", "/message/usage", "/response/usage", "/usageMetadata"];
    let usage = places.iter().filter_map(|place| event.pointer(place)).find(|usage| usage.is_object())?;
    let sum = |fields: &[&str]| {
        fields.iter().filter_map(|field| usage.pointer(field)?.as_u64()).fold(0, u64::saturating_add)
    };
    Some(Usage {
        input_tokens: sum(&["/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"])
            .max(sum(&["/prompt_tokens", "/promptTokenCount"])),
        output_tokens: sum(&["/output_tokens"]).max(sum(&[
            "/completion_tokens",
            "/candidatesTokenCount",
            "/thoughtsTokenCount",
        ])),
        cached_tokens: sum(&["/cache_read_input_tokens"]).max(sum(&[
            "/input_tokens_details/cached_tokens",
            "/prompt_tokens_details/cached_tokens",
            "/cachedContentTokenCount",
        ])),
        dollars: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_protocols_counts_are_read_wherever_the_stream_is_cut() {
        for reply in [
            "event: message_start\ndata: {\"message\": {\"usage\": {\"input_tokens\": 8, \"cache_read_input_tokens\": 2, \
             \"output_tokens\": 1}}}\n\ndata: {\"usage\": {\"output_tokens\": 5}}\n\n",
            "data: {\"response\": {\"usage\": null}}\r\n\r\ndata: {\"response\": {\"usage\": {\"input_tokens\": 10, \
             \"input_tokens_details\": {\"cached_tokens\": 2}, \"output_tokens\": 5}}}\r\n\r\n",
            "{\n \"usage\": {\"prompt_tokens\": 10,\n \"prompt_tokens_details\": {\"cached_tokens\": 2}, \"completion_tokens\": 5}\n}",
            "data: {\"usageMetadata\": {\"promptTokenCount\": 10, \"cachedContentTokenCount\": 2, \
             \"candidatesTokenCount\": 3, \"thoughtsTokenCount\": 2}}\n\n",
        ] {
            for size in [1, 7, 1000] {
                let mut counter = Counter::default();
                reply.as_bytes().chunks(size).for_each(|piece| counter.read(piece));
                counter.finish();
                let expected = Usage { input_tokens: 10, output_tokens: 5, cached_tokens: 2, dollars: None };
                assert_eq!(counter.used, expected, "{reply}");
            }
        }
    }
}
