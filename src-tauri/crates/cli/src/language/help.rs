//! clap's help and refusals in the person's language. Only a command line that does not parse pays for it.

use clap::builder::{Resettable, StyledStr};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command, Error};
use nodgate_protocol::language::{translate, translation};
use nodgate_protocol::{Lang, t};

use crate::help::groups::grouped;

/// What `command` answered to this program's arguments, said again in the language in use and with the
/// commands in their groups.
pub fn translated(answer: Error, mut command: Command) -> Error {
    let is_english = Lang::current() == Lang::En;
    if let Some(text) = refusal(&answer).filter(|_| !is_english) {
        return Error::raw(answer.kind(), format!("{text}\n{}\n", t!("For more information, try --help.")));
    }
    // Building adds --help and --version, which have text too.
    command.build();
    let command = if is_english { command } else { of_command(command) };
    grouped(command).try_get_matches().err().unwrap_or(answer)
}

fn refusal(error: &Error) -> Option<String> {
    let part = |kind| error.get(kind).map(ToString::to_string).filter(|part| !part.is_empty());
    let argument = || part(ContextKind::InvalidArg);
    let mut lines = vec![match (error.kind(), part(ContextKind::InvalidValue)) {
        (ErrorKind::InvalidSubcommand, _) => {
            t!("There is no command {name}.", name = part(ContextKind::InvalidSubcommand)?)
        }
        (ErrorKind::UnknownArgument, _) => t!("{argument} is not expected here.", argument = argument()?),
        (ErrorKind::MissingRequiredArgument, _) | (ErrorKind::InvalidValue, None) => {
            t!("{argument} needs a value.", argument = argument()?)
        }
        (ErrorKind::InvalidValue | ErrorKind::ValueValidation, Some(value)) => {
            t!("{argument} cannot be \"{value}\".", argument = argument()?)
        }
        (ErrorKind::ArgumentConflict, _) => {
            t!(
                "{argument} cannot be used with {other}.",
                argument = argument()?,
                other = part(ContextKind::PriorArg)?
            )
        }
        _ => return None,
    }];
    lines.extend(std::error::Error::source(error).map(ToString::to_string));
    lines.extend(part(ContextKind::ValidValue).map(|values| t!("Choose from: {values}")));
    let similar = [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg].into_iter().find_map(part);
    lines.extend(similar.map(|name| t!("Did you mean {name}?")));
    Some(lines.join("\n"))
}

fn text(english: Option<&StyledStr>) -> Resettable<StyledStr> {
    english.map(|english| translate(&english.to_string()).to_owned().into()).into()
}

/// The help's closing is translated line by line, which leaves its examples as they are.
fn closing(command: &Command) -> Vec<String> {
    let whole = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    whole.lines().map(str::to_owned).collect()
}

fn of_command(command: Command) -> Command {
    let [about, long_about] = [command.get_about(), command.get_long_about()].map(text);
    let after = closing(&command).iter().map(|line| translate(line)).collect::<Vec<_>>().join("\n");
    let heading = command.get_styles().get_usage();
    let usage = format!("{heading}{}{heading:#}", t!("Usage:"));
    command
        .about(about)
        .long_about(long_about)
        .after_help(Resettable::from((!after.is_empty()).then(|| StyledStr::from(after))))
        .help_template(format!("{{about-with-newline}}\n{usage} {{usage}}\n\n{{all-args}}{{after-help}}"))
        .subcommand_help_heading(t!("Commands"))
        .mut_args(of_argument)
        .mut_subcommands(of_command)
}

fn of_argument(argument: Arg) -> Arg {
    let [help, long_help] = [argument.get_help(), argument.get_long_help()].map(text);
    let usual = if argument.is_positional() { t!("Arguments") } else { t!("Options") };
    let heading = argument.get_help_heading().and_then(translation).unwrap_or(usual);
    argument.help(help).long_help(long_help).help_heading(heading)
}

/// Every text of a built command's help.
#[cfg(test)]
pub fn keys(command: &Command) -> Vec<String> {
    let arguments = || command.get_arguments().filter(|argument| !argument.is_hide_set());
    let helps = arguments().flat_map(|argument| [argument.get_help(), argument.get_long_help()]);
    let about = [command.get_about(), command.get_long_about()];
    let own = about.into_iter().chain(helps).flatten().map(ToString::to_string);
    let closing = closing(command).into_iter().filter(|line| line.starts_with(char::is_alphabetic));
    let headings = arguments().filter_map(Arg::get_help_heading).map(str::to_owned);
    let below = command.get_subcommands().filter(|command| !command.is_hide_set()).flat_map(keys);
    own.chain(closing).chain(headings).chain(below).collect()
}
