//! Recognising the keys of a background job's environment in its log files, long after that environment is gone.
//!
//! The environment is never stored. A trace is a value's length and 32 bits of a rolling hash: enough to
//! find it again in a text, and too little to tell what a key was.

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
/// As for the redaction of output: blanking anything shorter would garble the text.
const SHORTEST: usize = 8;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Traces(pub(crate) Vec<(usize, u32)>);

fn roll(hash: u64, byte: u8) -> u64 {
    hash.wrapping_add(byte.into()).wrapping_mul(BASE)
}

fn top(hash: u64) -> u32 {
    (hash >> 32) as u32
}

impl Traces {
    /// Logs are read a line at a time, so each line of a value has a trace of its own.
    pub fn of(values: &[String]) -> Self {
        let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
        let trace = |line: &str| (line.len(), top(line.bytes().fold(0, roll)));
        let mut traces: Vec<_> = lines.filter(|line| line.len() >= SHORTEST).map(trace).collect();
        // Longest first, so that a value that contains another goes whole.
        traces.sort_unstable_by(|one, other| other.cmp(one));
        Self(traces)
    }

    pub fn blank(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, &(length, wanted)| blank(&text, length, wanted))
    }
}

fn blank(text: &str, length: usize, wanted: u32) -> String {
    let (bytes, oldest_weight) = (text.as_bytes(), BASE.wrapping_pow(length as u32 + 1));
    let (mut result, mut copied, mut hash) = (String::new(), 0, 0);
    for end in 1..=bytes.len() {
        hash = roll(hash, bytes[end - 1]);
        let Some(start) = end.checked_sub(length) else { continue };
        if start > 0 {
            hash = hash.wrapping_sub(oldest_weight.wrapping_mul(bytes[start - 1].into()));
        }
        if top(hash) == wanted && start >= copied && text.get(start..end).is_some() {
            result.extend([&text[copied..start], "[redacted]"]);
            copied = end;
        }
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_wherever_it_stands_and_nothing_else_is_touched() {
        let traces = Traces::of(&["prune-é1".into(), "prune-é1-and-pear\nsecond line".into()]);
        let text = "prune-é1 xprune-é1-and-pearx prune-é2 second line";
        assert_eq!(traces.blank(text), "[redacted] x[redacted]x prune-é2 [redacted]");
    }
}
