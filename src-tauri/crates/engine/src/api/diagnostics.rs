//! The daemon's log, and the report that a person sends with a bug.
//!
//! The report is built from a list of what may be in it: versions, states and the logs' plain fields. No text
//! from a project, an agent or a settings file is on that list. It needs no daemon, and it is in English,
//! since it is written for Nodgate's developers.

use std::env::consts::ARCH;
use std::path::Path;
use std::sync::LazyLock;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::log::{self, Line};
use nodgate_protocol::methods::{DiagnosticsReport, Handle};
use nodgate_protocol::{ErrorCode, Home, Lang, Readiness, Result, WorkerKind, WorkerStatus};
use regex::Regex;
use serde_json::{Value, json};

use crate::agents;
use crate::process::{Redactor, secrets_in_env};
use crate::projects::user_config;
use crate::runtime::Engine;

const LOG_LINES: usize = 400;

pub fn start_log(home: &Home) {
    let own = home.clone();
    // The settings are read each time: text to redact is rare, and keys come and go.
    log::start(home.daemon_log(), move |text| {
        redactor(&user_config(&own).unwrap_or_default().workers).text(text)
    });
}

/// Knows the keys in this process's environment and in the workers'.
fn redactor(workers: &[WorkerConfig]) -> Redactor {
    let own =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let named = workers.iter().filter_map(|worker| std::env::var(worker.key_env.as_ref()?).ok());
    let of_workers = workers.iter().flat_map(|worker| secrets_in_env(&worker.env));
    Redactor::new(secrets_in_env(&own.collect()).chain(named).chain(of_workers).collect(), Vec::new())
}

impl Handle<DiagnosticsReport> for Engine {
    fn handle(&self, request: DiagnosticsReport) -> Result<String> {
        report(&self.home, None, request.to.as_deref())
    }
}

/// Also writes it to the file `to`. `unreachable` is why the daemon could not make it.
pub fn report(home: &Home, unreachable: Option<ErrorCode>, to: Option<&str>) -> Result<String> {
    let (workers, settings) = match user_config(home) {
        Ok(config) => (config.workers, "valid"),
        Err(_) => (Vec::new(), "not valid"),
    };
    let desktop = ["XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE"].into_iter().flat_map(std::env::var);
    let program = [
        format!("Version: {}", env!("CARGO_PKG_VERSION")),
        format!("Made: {:.0}", jiff::Timestamp::now()),
        format!("System: {} {ARCH} {}", os_info::get(), desktop.collect::<Vec<_>>().join(" ")),
        format!("Background service: {}", unreachable.map_or("running".to_owned(), word)),
        format!("Settings file: {settings}"),
    ];
    let tools = Lang::En.scope(|| agents::tools(&Default::default(), &[])).into_iter().map(|tool| {
        format!("{}: {}. {}", tool.name, if tool.ready { "ready" } else { "not ready" }, tool.detail)
    });
    let lines = |file: &Path| log::tail(file, LOG_LINES).iter().map(plain).collect();
    let sections: [(_, Vec<_>); 5] = [
        ("Nodgate", program.into()),
        ("Tools", tools.collect()),
        ("Agents", agents::statuses(&workers).iter().map(agent).collect()),
        ("Service log", lines(&home.daemon_log())),
        ("Window log", lines(&home.window_log())),
    ];
    let text = sections.map(|(title, lines)| format!("== {title} ==\n{}\n", lines.join("\n"))).join("\n");

    let mut text = redactor(&workers).text(&text);
    let folders = [(Some(home.private()), "[data]"), (std::env::home_dir(), "~")];
    for (folder, name) in folders {
        if let Some(folder) = folder.filter(|folder| folder.parent().is_some()) {
            text = text.replace(&*folder.to_string_lossy(), name);
        }
    }
    if let Some(to) = to {
        super::proposals::export(to, text.as_bytes())?;
    }
    Ok(text)
}

fn word(value: impl serde::Serialize) -> String {
    match json!(value) {
        Value::String(word) => word,
        other => other.to_string(),
    }
}

/// Its name, command, model and address are the person's own words, and stay out.
fn agent(WorkerStatus { worker, readiness, .. }: &WorkerStatus) -> String {
    let roles: Vec<_> = worker.roles.iter().map(|role| role.as_str()).collect();
    let version = match readiness {
        Readiness::Ready { version: Some(version) } => format!(" {version}"),
        _ => String::new(),
    };
    let refusal = match readiness {
        Readiness::Unusable { hint } if worker.kind != WorkerKind::Api => hint.split_once(": "),
        _ => None,
    };
    let refusal = refusal.map(|(_, cause)| format!(" {cause}")).unwrap_or_default();
    format!(
        "{}{version}: {} ({}){refusal}",
        word(worker.kind),
        word(&json!(readiness)["state"]),
        roles.join(", ")
    )
}

/// Of a field that is not plain, only the system's error number is kept.
fn plain(line: &Line) -> String {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\(os error \d{1,5}\)").expect("the pattern is valid"));
    const HEAD: [&str; 5] = ["timestamp", "level", "message", "filename", "line_number"];
    let [time, level, message, file, number] = HEAD.map(|name| line.get(name).map(word).unwrap_or_default());
    let fields = line.iter().filter(|(name, _)| !HEAD.contains(&name.as_str())).map(|(name, value)| {
        let value = word(value);
        match log::PLAIN.contains(&name.as_str()) {
            true => format!(" {name}={value}"),
            false => format!(" {name}=[left out]{}", NUMBER.find(&value).map_or("", |found| found.as_str())),
        }
    });
    format!("{time} {level} {message}{} at {file}:{number}", fields.collect::<String>())
}
