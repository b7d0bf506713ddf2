//! What `--help` and the shells' completions are made from, beyond the comments on the flags themselves.

pub mod groups;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod settings_reference;

use std::any::TypeId;

use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use nodgate_protocol::{BackgroundJobId, GrantId, ItemId, JobId, RunId, TaskId, WorkerId};
use serde_json::json;

use crate::args::Cli;
use crate::reply::Reply;

/// An id is explained once, here, for every command that takes one.
const IDS: [(TypeId, &str); 7] = [
    (TypeId::of::<RunId>(), "A run's id, such as r1"),
    (TypeId::of::<TaskId>(), "A task's id, as `nodgate status` lists it"),
    (TypeId::of::<ItemId>(), "An Inbox item's id, such as r1-7, from `nodgate inbox`"),
    (TypeId::of::<JobId>(), "The id of an agent's turn or a check, as `nodgate show` names it"),
    (TypeId::of::<BackgroundJobId>(), "A job's id, such as j1"),
    (TypeId::of::<WorkerId>(), "An agent's id, from `nodgate doctor`"),
    (TypeId::of::<GrantId>(), "A grant's id, from `nodgate grants`"),
];

pub fn explain_ids(command: Command) -> Command {
    let explain = |arg: Arg| match IDS.iter().find(|id| arg.get_value_parser().type_id() == id.0) {
        Some(&(_, help)) if arg.get_help().is_none() => arg.help(help),
        _ => arg,
    };
    command.mut_args(explain).mut_subcommands(explain_ids)
}

/// For `after_help`: the command lines, under a heading.
macro_rules! examples {
    ($($line:literal),+ $(,)?) => { concat!("Examples:" $(, "\n  ", $line)+) };
}
pub(crate) use examples;

pub fn completions(shell: Shell) -> Reply {
    let mut script = Vec::new();
    let mut command = shown(&Cli::command()).version(env!("CARGO_PKG_VERSION"));
    clap_complete::generate(shell, &mut command, "nodgate", &mut script);
    let script = String::from_utf8_lossy(&script);
    Reply::new(json!({"script": script}), script)
}

/// The generator would also offer what is hidden.
fn shown(command: &Command) -> Command {
    Command::new(command.get_name().to_owned())
        .about(command.get_about().cloned().unwrap_or_default())
        .disable_help_subcommand(true)
        .args(command.get_arguments().filter(|arg| !arg.is_hide_set()))
        .subcommands(command.get_subcommands().filter(|inner| !inner.is_hide_set()).map(shown))
}
