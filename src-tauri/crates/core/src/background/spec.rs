//! What can be said of a background job before it starts, and the defaults of what was left out.

use nodgate_protocol::{BackgroundJobSpec, Error, ErrorCode, Result, Text, t};

use crate::secrets;

const MOST_LOGS: usize = 16;
const LONGEST_TEXT: usize = 16 << 10;
const SHORTEST_TIME: f64 = 0.05;
const LONGEST_TIME: f64 = 365.0 * 86_400.0;
const SCRIPTS: [&str; 8] = [".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".R", ".jl"];
const OPERATORS: [&str; 9] = ["&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"];

fn bad(message: impl Into<Text>, hint: impl Into<Text>) -> Error {
    Error::new(ErrorCode::BadUsage, message).hint(hint)
}

/// The spec with its goal and times filled in, or why it cannot run.
pub fn complete(mut spec: BackgroundJobSpec) -> Result<BackgroundJobSpec> {
    let thread = spec.thread.as_deref().unwrap_or_default();
    for (name, text) in
        [(t!("command"), spec.command.as_str()), (t!("goal"), &spec.goal), (t!("thread id"), thread)]
    {
        if text.len() > LONGEST_TEXT || text.contains('\0') {
            let message = t!("The {name} is longer than 16 kB, or holds a zero byte.");
            return Err(bad(message, t!("Shorten it. A long command can go in a script.")));
        }
    }
    if spec.command.trim().is_empty() {
        return Err(bad(t!("The command is empty."), t!("Say what to run, such as `python train.py`.")));
    }
    let name = if spec.shell { t!("Shell command").to_owned() } else { name(&words(&spec.command)?) };
    if spec.logs.len() > MOST_LOGS {
        return Err(bad(t!("A job can have at most {MOST_LOGS} logs."), t!("Name those that matter most.")));
    }
    let times = [
        (t!("interval"), spec.interval_seconds),
        (t!("time limit"), spec.limit_seconds),
        (t!("time before a stall"), spec.stall_seconds),
    ];
    for (name, seconds) in times {
        if let Some(seconds) = seconds.filter(|seconds| !(SHORTEST_TIME..=LONGEST_TIME).contains(seconds)) {
            let hint = t!("Choose a time from {SHORTEST_TIME} seconds to a year.");
            return Err(bad(t!("The {name} cannot be {seconds} seconds."), hint));
        }
    }
    let interval = *spec.interval_seconds.get_or_insert(60.0);
    spec.stall_seconds.get_or_insert((10.0 * interval).clamp(30.0, LONGEST_TIME));
    spec.goal =
        secrets::redact(Some(spec.goal.trim()).filter(|goal| !goal.is_empty()).unwrap_or(&name)).into();
    spec.thread = spec.thread.filter(|thread| !thread.is_empty());
    Ok(spec)
}

/// The program and the script or module that it is given. Other arguments stay out, since notifications show the name.
fn name(words: &[String]) -> String {
    let is_script = |word: &&String| {
        !word.contains(char::is_whitespace) && SCRIPTS.iter().any(|ending| word.ends_with(ending))
    };
    let is_python = words.first().is_some_and(|program| program.contains("python"));
    let module = words.get(2).filter(|_| is_python && words[1] == "-m");
    let named = words.first().into_iter().chain(words.get(1).filter(is_script)).chain(module);
    named.filter_map(|path| path.rsplit(['/', '\\']).next()).collect::<Vec<_>>().join(" ")
}

/// The program and its arguments, of which there is at least the program.
pub fn words(command: &str) -> Result<Vec<String>> {
    let words = crate::command_line::split(command).filter(|words| !words.is_empty()).ok_or_else(|| {
        bad(
            t!("The command has no program, or a quote that is not closed."),
            t!("Check its quotes and backslashes."),
        )
    })?;
    // It would reach the program as an argument, which is never what was meant.
    let is_operator = |word: &&str| OPERATORS.contains(word) && words.iter().any(|split| split == word);
    match command.split_whitespace().find(is_operator) {
        Some(operator) => Err(bad(
            t!("The command holds {operator}, which only a shell understands."),
            t!("Choose to run it in a shell."),
        )),
        None => Ok(words),
    }
}

pub(super) fn milliseconds(seconds: Option<f64>) -> i64 {
    (seconds.unwrap_or_default() * 1000.0) as i64
}

/// "45 seconds", "10 minutes", "1.5 hours".
pub fn spell(seconds: f64) -> String {
    let hundredths = (seconds * 100.0).round() / 100.0;
    match seconds {
        _ if hundredths == 1.0 => t!("1 second").to_owned(),
        ..120.0 => t!("{number} seconds", number = hundredths),
        ..5400.0 => t!("{number} minutes", number = (seconds / 60.0).round()),
        _ => t!("{number} hours", number = (seconds / 360.0).round() / 10.0),
    }
}
