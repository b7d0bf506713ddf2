//! Keeps docs/reference/commands.md true of the code, and the help complete.

use std::collections::BTreeMap;

use clap::{Arg, Command, CommandFactory, Parser};

use crate::args::Cli;

/// Fails unless the page in docs/reference is `generated`. `UPDATE_GENERATED` writes it first.
pub fn assert_published(page: &str, generated: &str) {
    let file = format!("{}/../../../docs/reference/{page}", env!("CARGO_MANIFEST_DIR"));
    let generated =
        format!("<!-- Generated from the code by `UPDATE_GENERATED=1 cargo test`. -->\n\n{generated}");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, &generated).unwrap();
    }
    let is_current = std::fs::read_to_string(file).unwrap() == generated;
    assert!(
        is_current,
        "docs/reference/{page} is out of date: run `UPDATE_GENERATED=1 cargo test reference`"
    );
}

pub fn row(cells: &[&str]) -> String {
    cells.iter().map(|cell| format!("| {} ", cell.replace('|', "\\|").replace('\n', " "))).collect::<String>()
        + "|\n"
}

/// Every command that `--help` lists, with the words that call it.
fn commands() -> Vec<(String, Command)> {
    fn within(words: String, command: &Command) -> Vec<(String, Command)> {
        let listed =
            command.get_subcommands().filter(|inner| !inner.is_hide_set() && inner.get_name() != "help");
        let inner = listed.flat_map(|inner| within(format!("{words} {}", inner.get_name()), inner));
        [(words.clone(), command.clone())].into_iter().chain(inner).collect()
    }
    let mut top = Cli::command();
    top.build();
    within("nodgate".into(), &top)
}

fn examples(command: &Command) -> Vec<String> {
    let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    after.lines().filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

fn table(arguments: &[&Arg]) -> String {
    let line = |arg: &&Arg| {
        let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
        let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        assert!(!help.is_empty() && !help.starts_with('['), "{arg} has no help");
        if arg.get_action().takes_values() {
            let choices: Vec<_> =
                arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
            if !choices.is_empty() && !arg.is_hide_possible_values_set() {
                help += &format!(" [one of: {}]", choices.join(", "));
            }
            if let Some(default) =
                arg.get_default_values().first().filter(|_| !arg.is_hide_default_value_set())
            {
                help += &format!(" [default: {}]", default.display());
            }
        }
        row(&[&format!("`{short}{arg}`"), &help])
    };
    let rows: String = arguments.iter().map(line).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

#[test]
fn the_command_reference_is_current() {
    let mut page = "# Commands\n\nWhat `nodgate --help` says. [Scripting](scripting.md) has the JSON and the exit codes.\n".to_owned();
    // Flags under a heading are the same for several commands, and are listed once.
    let mut shared = BTreeMap::new();
    for (words, command) in commands() {
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
        page += &format!("\n## {words}\n\n{}.\n", about.trim_end_matches('.').replace("\n\n", ". "));
        let is_own = |arg: &&Arg| {
            !arg.is_hide_set() && arg.get_id() != "help" && (words == "nodgate" || !arg.is_global_set())
        };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        command
            .get_arguments()
            .filter(is_own)
            .for_each(|arg| groups.entry(arg.get_help_heading()).or_default().push(arg));
        for (heading, arguments) in groups {
            let Some(heading) = heading else {
                page += &table(&arguments);
                continue;
            };
            page += &format!(
                "\nIt takes the flags under [{heading}](#{}).\n",
                heading.to_lowercase().replace(' ', "-")
            );
            let listed = shared.entry(heading.to_owned()).or_insert_with(|| table(&arguments));
            assert_eq!(*listed, table(&arguments), "{words} has other flags under {heading}");
        }
        if !examples(&command).is_empty() {
            page += &format!("\n    {}\n", examples(&command).join("\n    "));
        }
    }
    page.extend(shared.iter().map(|(heading, table)| format!("\n## {heading}\n{table}")));
    assert_published("commands.md", &page);
}

#[test]
fn every_example_is_a_valid_use_of_its_command() {
    let mut count = 0;
    for (words, command) in commands() {
        for example in examples(&command) {
            assert!(example.starts_with(&words), "{example} does not show {words}");
            let arguments =
                shlex::split(&example).unwrap().into_iter().take_while(|word| !word.starts_with(['<', '>']));
            Cli::try_parse_from(arguments).map(drop).unwrap_or_else(|error| panic!("{example}: {error}"));
            count += 1;
        }
    }
    assert!(count > 20);
}
