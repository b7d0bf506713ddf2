//! How much a replay's agents were sent.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

/// A line for each turn, with its role and its prompt.
pub const FILE: &str = "prompts.jsonl";

pub fn note(file: &Path, role: &str, prompt: &str) -> Result<()> {
    let line = format!("{}\n", json!([role, prompt]));
    Ok(File::options().create(true).append(true).open(file)?.write_all(line.as_bytes())?)
}

/// A provider can cache the start that a prompt shares with the last one for its role.
pub fn figure(file: &Path) -> Result<String> {
    let (mut turns, mut sent, mut repeated) = (0, 0, 0);
    let mut last = HashMap::<String, String>::new();
    for line in fs::read_to_string(file).unwrap_or_default().lines() {
        let (role, prompt): (String, String) = serde_json::from_str(line)?;
        let earlier = last.insert(role, prompt.clone()).unwrap_or_default();
        turns += 1;
        sent += prompt.len();
        repeated += earlier.bytes().zip(prompt.bytes()).take_while(|(old, new)| old == new).count();
    }
    Ok(format!("{turns} prompts had {sent} bytes, of which {repeated} repeat the start of the one before"))
}
