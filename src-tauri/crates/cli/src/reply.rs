//! What a command has to say, for people and for programs, and the exit code that goes with it.

use std::io::Write;
use std::process::ExitCode;

use nodgate_protocol::{ErrorCode, Result};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    Waiting = 3,
}

pub struct Reply {
    pub json: Value,
    pub text: String,
    pub status: Status,
}

impl Reply {
    pub fn new(json: impl Serialize, text: impl Into<String>) -> Self {
        Self { json: json!(json), text: text.into(), status: Status::Success }
    }

    pub fn none() -> Self {
        Self::new((), "")
    }
}

/// Text from plans and agents must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    let reorders = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let steers = |letter: char| reorders(letter) || letter.is_control() && !matches!(letter, '\n' | '\t');
    text.replace("\r\n", "\n").replace(steers, "\u{fffd}")
}

/// Fills a column. Unlike `format!`, it knows that a Chinese or Japanese letter takes two cells.
pub fn worded(texts: &[nodgate_protocol::Text]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

pub fn pad(text: impl ToString, width: usize) -> String {
    console::pad_str(&text.to_string(), width, console::Alignment::Left, None).into_owned()
}

pub fn print(json: bool, result: Result<Reply>) -> ExitCode {
    let failed = result.is_err();
    let reply = result.unwrap_or_else(|error| {
        let status = match error.code {
            ErrorCode::RunActive
            | ErrorCode::Stale
            | ErrorCode::BuildsOnOthers
            | ErrorCode::HasDependants
            | ErrorCode::LocalEdits
            | ErrorCode::Behind
            | ErrorCode::HoldsSecret
            | ErrorCode::PreviewFailed
            | ErrorCode::NotLanded
            | ErrorCode::KeyringUnavailable
            | ErrorCode::SetUpFailed
            | ErrorCode::ForgeSignIn
            | ErrorCode::ForgeFailed
            | ErrorCode::HostKey
            | ErrorCode::RunnerUnreachable
            | ErrorCode::RunnerFailed
            | ErrorCode::DataUnreadable
            | ErrorCode::DaemonUnreachable
            | ErrorCode::Internal => Status::Failure,
            _ => Status::BadInput,
        };
        let text = format!("{}\n{}", error.message, error.hint.clone().unwrap_or_default());
        Reply { json: json!({"error": error}), text, status }
    });
    let text = printable(reply.text.trim_end());
    // A reader that has gone away, as after `| head`, is no reason to change the exit code.
    let _ = if json {
        writeln!(std::io::stdout(), "{}", reply.json)
    } else if text.is_empty() {
        Ok(())
    } else if failed {
        writeln!(std::io::stderr(), "{text}")
    } else {
        writeln!(std::io::stdout(), "{text}")
    };
    ExitCode::from(reply.status as u8)
}
