//! The commands as `nodgate --help` lists them: under headings, the everyday ones first.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;
use nodgate_protocol::t;

/// A command that is in none of these is listed last, under a heading of its own.
fn groups() -> [(&'static str, &'static str); 9] {
    [
        (t!("Every day"), "ask work status inbox show approve reject revise edit answer try undo demo"),
        (t!("Plans and larger work"), "plan run auto accept choose trail lessons vision"),
        (
            t!("Steering a run"),
            "wait stop resume cancel retry also note waive done recheck suggest report log",
        ),
        (t!("Your project"), "init clone git ship save forge import pulls merge"),
        (t!("Task graphs and long jobs"), "decompose graph-run delegate delegations async-task"),
        (t!("Tidying the Inbox"), "ack unread snooze wake notifications"),
        (t!("Consent and cost"), "grants revoke receipts classify usage budget"),
        (t!("Agents"), "doctor agent key runners install mcp"),
        (t!("Upkeep"), "language update disk diagnostics daemon completions help"),
    ]
}

/// `command` has been built, and is in the language in use.
pub fn grouped(command: Command) -> Command {
    let styles = command.get_styles();
    let heading = styles.get_header();
    let mut rest: Vec<_> = command.get_subcommands().filter(|inner| !inner.is_hide_set()).collect();
    let mut sections = Vec::new();
    for (title, names) in groups() {
        let take = |name| Some(rest.remove(rest.iter().position(|inner| inner.get_name() == name)?));
        sections.push((title, names.split(' ').filter_map(take).collect()));
    }
    sections.push((t!("More commands"), rest));

    let mut list = StyledStr::new();
    for (title, commands) in sections.iter().filter(|(_, commands)| !commands.is_empty()) {
        let _ = writeln!(list, "{heading}{title}:{heading:#}\n{}", listed(commands).ansi());
    }
    let template = format!(
        "{{about-with-newline}}\n{heading}{usage}{heading:#} {{usage}}\n\n{list}{heading}{options}:{heading:#}\n{{options}}{{after-help}}",
        usage = t!("Usage:"),
        list = list.ansi(),
        options = t!("Options"),
    );
    command.help_template(template)
}

/// Laid out by clap, which wraps each line to the terminal.
fn listed(commands: &[&Command]) -> StyledStr {
    let bare = |inner: &&Command| {
        Command::new(inner.get_name().to_owned()).about(inner.get_about().cloned().unwrap_or_default())
    };
    Command::new("nodgate")
        .disable_help_subcommand(true)
        .max_term_width(120)
        .help_template("{subcommands}")
        .subcommands(commands.iter().map(bare))
        .render_help()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::args::Cli;

    #[test]
    fn every_command_is_listed_once_and_the_everyday_ones_come_first() {
        let mut command = Cli::command();
        command.build();
        let help = grouped(command.clone()).render_help().to_string();
        let places =
            |name: &str| help.match_indices(&format!("\n  {name}  ")).map(|(at, _)| at).collect::<Vec<_>>();
        for inner in command.get_subcommands() {
            assert_eq!(places(inner.get_name()).len(), usize::from(!inner.is_hide_set()), "{inner}:\n{help}");
        }
        assert!(places("approve") < places("decompose"));
        assert!(help.contains("\nEvery day:\n") && help.contains("--json"), "{help}");
    }
}
