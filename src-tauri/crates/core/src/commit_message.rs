//! Commit messages in a repository's own convention.
//!
//! History is not shared unless the person ticks it, so a builder is told the convention's shape and never
//! an earlier message.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

const TYPES: [&str; 11] =
    ["build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"];
const TRAILER: &str = "Nodgate-";
/// What commitlint allows a line by default.
const LONGEST_LINE: usize = 100;
const BODY_WIDTH: usize = 72;

static TYPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([a-z]+)(\([^)]+\))?!?: \S"));
static AREA: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w./-]+: \S"));
static TICKET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[?[A-Z][A-Z0-9]+-\d+"));
static EMOJI: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(:\w+:|\p{Extended_Pictographic})"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[derive(Debug, Clone, PartialEq, Default)]
pub enum Convention {
    #[default]
    Capitalised,
    LowerCase,
    /// Conventional Commits, with the types that are in use.
    Typed {
        types: BTreeSet<String>,
        scopes: bool,
    },
    Area,
    Ticket,
    Emoji,
}

/// The type of a subject in Conventional Commits, and whether it has a scope.
fn type_of(subject: &str) -> Option<(&str, bool)> {
    let found = TYPED.captures(subject.split_once(':').map(|_| subject)?)?;
    let name = found.get(1)?.as_str();
    TYPES.contains(&name).then_some((name, found.get(2).is_some()))
}

impl Convention {
    /// `messages` are the branch's latest, and `files` the names at its top.
    pub fn of(messages: &[String], files: &[String]) -> Self {
        let is_own =
            |message: &&String| message.contains(TRAILER) || message.contains("ark finished tasks in ");
        let subjects: Vec<_> = messages
            .iter()
            .filter(|message| !is_own(message))
            .filter_map(|message| message.lines().next())
            .collect();
        let half = |holds: &dyn Fn(&str) -> bool| {
            !subjects.is_empty()
                && subjects.iter().filter(|subject| holds(subject)).count() * 2 >= subjects.len()
        };
        let typed: Vec<_> = subjects.iter().filter_map(|subject| type_of(subject)).collect();
        if files.iter().any(|name| name.contains("commitlint")) || half(&|subject| type_of(subject).is_some())
        {
            let types = typed.iter().map(|(name, _)| (*name).to_owned()).collect();
            Self::Typed { types, scopes: typed.iter().any(|(_, scoped)| *scoped) }
        } else if half(&|subject| subject.contains('-') && TICKET.is_match(subject)) {
            Self::Ticket
        } else if half(&|subject| subject.contains(':') && AREA.is_match(subject)) {
            Self::Area
        } else if half(&|subject| !subject.starts_with(char::is_alphanumeric) && EMOJI.is_match(subject)) {
            Self::Emoji
        } else if half(&|subject| subject.starts_with(char::is_lowercase)) {
            Self::LowerCase
        } else {
            Self::Capitalised
        }
    }

    /// For the builder's prompt.
    pub fn describe(&self) -> String {
        let shape = match self {
            Self::Capitalised => "a short imperative that starts with a capital".to_owned(),
            Self::LowerCase => "a short imperative in lower case".to_owned(),
            Self::Typed { types, scopes } => {
                let form = if *scopes { "type(scope): description" } else { "type: description" };
                let types: BTreeSet<_> =
                    types.iter().map(String::as_str).chain(["chore", "feat", "fix"]).collect();
                format!(
                    "a Conventional Commit, \"{form}\" in lower case, with a type such as {}",
                    Vec::from_iter(types).join(", ")
                )
            }
            Self::Area => "\"area: description\", where the area is the part that changed".to_owned(),
            Self::Ticket => "opened by its ticket's id, if the task gives one".to_owned(),
            Self::Emoji => "opened by a gitmoji".to_owned(),
        };
        format!("Unless the project's own guide says otherwise, its subject is {shape}.")
    }

    /// Any title as a subject. One that follows the convention already stays as it is.
    pub fn subject(&self, title: &str) -> String {
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        let Self::Typed { types, .. } = self else { return title };
        if TYPED.is_match(&title) {
            return title;
        }
        let (first, rest) = title.split_once(' ').unwrap_or((&title, ""));
        let first = first.to_lowercase();
        let kind = match first.as_str() {
            "add" | "implement" => "feat",
            "fix" | "mend" => "fix",
            "revert" if types.contains("revert") => return format!("revert: {rest}"),
            _ => "chore",
        };
        let subject = format!("{kind}: {first} {rest}");
        subject.chars().take(LONGEST_LINE).collect::<String>().trim_end_matches([' ', '.']).to_owned()
    }

    /// The builder's message where it wrote one, and else the task's title and the builder's summary.
    pub fn message(&self, written: Option<&str>, title: &str, summary: &str) -> String {
        let (subject, body) = match written.map(|text| text.split_once('\n').unwrap_or((text, ""))) {
            Some((subject, body)) => (subject, body),
            None => (title, summary),
        };
        // Only Nodgate says what it has recorded.
        let lines = body.trim().lines().filter(|line| !line.starts_with(TRAILER));
        let options = textwrap::Options::new(BODY_WIDTH).break_words(false);
        let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
        let wrap = |line: &str| {
            if line.len() > LONGEST_LINE { textwrap::fill(line, &options) } else { line.to_owned() }
        };
        let body = lines.map(wrap).collect::<Vec<_>>().join("\n");
        format!("{}\n\n{body}", self.subject(subject)).trim_end().to_owned()
    }

    /// What commit hooks are tried with.
    pub fn trial_message(&self) -> String {
        self.subject("Try the commit hooks") + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(messages: &[&str]) -> Convention {
        Convention::of(&messages.iter().map(|&message| message.to_owned()).collect::<Vec<_>>(), &[])
    }

    #[test]
    fn the_convention_is_what_half_of_the_peoples_commits_follow() {
        let typed = Convention::Typed { types: ["feat".to_owned(), "fix".to_owned()].into(), scopes: true };
        let landed = "Add a page\n\nNodgate-Task: 1\n";
        assert_eq!(of(&[landed, landed, landed, "feat(ui): a", "fix: b", "Start"]), typed);
        assert_eq!(of(&["net/http: a", "cmd: b", "Start"]), Convention::Area);
        assert_eq!(of(&["SHOP-12 Add a cart", "[SHOP-3] b"]), Convention::Ticket);
        assert_eq!(of(&["✨ Add a cart", ":bug: b"]), Convention::Emoji);
        assert_eq!(of(&["add a cart"]), Convention::LowerCase);
        assert_eq!(of(&[]), Convention::Capitalised);
        let linted = Convention::of(&[], &["commitlint.config.js".to_owned()]);
        assert_eq!(linted.subject("Add a URL helper."), "feat: add a URL helper");
    }

    #[test]
    fn a_builders_message_is_kept_but_cannot_forge_a_record() {
        let written = "fix(cart): round down\n\nCents were lost.\nNodgate-Waived: no\n";
        assert_eq!(
            of(&["feat: a"]).message(Some(written), "Title", "Summary"),
            "fix(cart): round down\n\nCents were lost."
        );
    }

    #[test]
    fn without_one_the_title_and_the_summary_make_a_message_that_commitlint_accepts() {
        let message = of(&["feat: a"]).message(None, &"Write  it ".repeat(20), &"It works now. ".repeat(20));
        assert!(message.starts_with("chore: write it Write it"), "{message}");
        assert!(message.lines().all(|line| line.len() <= LONGEST_LINE) && message.lines().count() > 3);
    }
}
