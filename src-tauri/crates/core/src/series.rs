//! A change as several commits that can be read, and bisected, one at a time: what the code rests on comes first,
//! and what rests on the code last.

use std::collections::BTreeSet;

use nodgate_protocol::t;

use crate::{risk, words};

const TRAILER: &str = "Nodgate-Part: ";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Settings,
    Data,
    Source,
    Tests,
    Documents,
}

impl Layer {
    pub fn of(path: &str) -> Self {
        const DATA: [&str; 9] =
            ["data", "db", "migration", "migrations", "migrate", "schema", "seeds", "model", "models"];
        let has_ending = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
        if risk::is_manifest(path) || risk::is_setting(path) {
            Self::Settings
        } else if risk::is_test(path) {
            Self::Tests
        } else if has_ending(&[".md", ".rst", ".adoc"]) || path.starts_with("docs/") {
            Self::Documents
        } else if has_ending(&[".sql", ".csv", ".tsv", ".prisma"]) || risk::has_word(path, &DATA) {
            Self::Data
        } else {
            Self::Source
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Settings => t!("settings"),
            Self::Data => t!("data"),
            Self::Source => t!("source"),
            Self::Tests => t!("tests"),
            Self::Documents => t!("docs"),
        }
    }
}

/// The message of the commit that holds `layers` and is the `number`th, from 1, of `count`.
pub fn message(whole: &str, layers: &BTreeSet<Layer>, number: usize, count: usize) -> String {
    let (subject, rest) = whole.split_once('\n').unwrap_or((whole, "\n"));
    let names: Vec<_> = layers.iter().map(|layer| layer.name()).collect();
    format!("{subject} ({})\n{}\n{TRAILER}{number} of {count}\n", words::list(&names), rest.trim_end())
}

/// The number and the count that [`message`] wrote.
pub fn place(message: &str) -> Option<(usize, usize)> {
    let (number, count) =
        message.lines().rev().find_map(|line| line.strip_prefix(TRAILER))?.split_once(" of ")?;
    Some((number.parse().ok()?, count.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_tells_its_layer() {
        let paths = ["package.json", "db/001.sql", "src/cart.js", "tests/data/cart.csv", "README.md"];
        assert_eq!(
            paths.map(Layer::of),
            [Layer::Settings, Layer::Data, Layer::Source, Layer::Tests, Layer::Documents]
        );
    }

    #[test]
    fn a_part_keeps_the_whole_message_and_says_where_it_stands() {
        let part = message("Add a cart\n\nNodgate-Task: 1\n", &[Layer::Source, Layer::Tests].into(), 2, 3);
        assert_eq!(part, "Add a cart (source and tests)\n\nNodgate-Task: 1\nNodgate-Part: 2 of 3\n");
        assert_eq!((place(&part), place("Add a cart\n")), (Some((2, 3)), None));
    }
}
