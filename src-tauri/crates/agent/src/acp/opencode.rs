//! What OpenCode leaves out of the protocol: it retries in silence, and counts only a turn's last request.

use std::io::{BufReader, Seek};
use std::path::Path;
use std::process::Stdio;

use serde::Deserialize;
use serde_json::Value;
use tokio::process::Command;

use crate::{Tokens, Trouble};

/// The failure in a line of its log.
pub(super) fn failed_request(line: &str) -> Option<Trouble> {
    let (_, fields) = line.split_once(r#" message="stream error" "#)?;
    let (_, error) = fields.split_once("error.error=")?;
    let message = error.trim_matches('"').trim_start_matches("AI_APICallError: ");
    fields.contains("small=false").then(|| Trouble::new(Some(Trouble::UNAVAILABLE), message))
}

/// The running total of a conversation, from its own record.
pub(super) async fn used(program: &Path, session: &str) -> Option<Tokens> {
    #[derive(Deserialize)]
    struct Export {
        info: Value,
    }
    let mut file = tempfile::tempfile().ok()?;
    let mut export = Command::new(program);
    export.args(["export", "--pure", session]).stdin(Stdio::null()).stderr(Stdio::null());
    export.stdout(file.try_clone().ok()?).status().await.ok()?;
    file.rewind().ok()?;
    let Export { info } = serde_json::from_reader(BufReader::new(file)).ok()?;
    let count = |path: &str| info["tokens"].pointer(path)?.as_u64();
    Some(Tokens {
        input: count("/input")? + count("/cache/read")? + count("/cache/write")?,
        output: count("/output")? + count("/reasoning")?,
        cached: count("/cache/read")?,
        cache_written: count("/cache/write")?,
        // It also says 0 where it has no prices.
        dollars: info["cost"].as_f64().filter(|&cost| cost > 0.0),
    })
}
