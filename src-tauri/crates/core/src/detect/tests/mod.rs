//! Small projects, and the commands that are detected for them.

mod layout;
mod node;
mod other_stacks;
mod python;
mod services;

use std::cell::Cell;
use std::collections::BTreeSet;

use super::{Entry, EntryKind, Files};

type Contents<'a> = &'a [(&'a str, &'a str)];

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// A file that starts with `#!` is executable.
struct Tree<'a> {
    contents: Contents<'a>,
    listings: Cell<usize>,
}

impl<'a> Tree<'a> {
    fn new(contents: Contents<'a>) -> Self {
        Self { contents, listings: Cell::new(0) }
    }
}

impl Files for Tree<'_> {
    fn list(&self, folder: &str) -> Vec<Entry> {
        self.listings.set(self.listings.get() + 1);
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let entry = |(path, text): &(&str, &str)| {
            let rest = path.strip_prefix(&prefix)?;
            Some(match rest.split_once('/') {
                Some((name, _)) => Entry { name: name.into(), kind: EntryKind::Folder },
                None if text.starts_with("#!") => Entry { name: rest.into(), kind: EntryKind::Executable },
                None => Entry { name: rest.into(), kind: EntryKind::File },
            })
        };
        self.contents.iter().filter_map(entry).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.contents.iter().find(|(own, _)| *own == path).map(|(_, text)| (*text).to_owned())
    }
}

/// `expected` has a line such as `lint: npm run lint` for each command that is found.
#[track_caller]
fn check(contents: Contents, expected: &[&str]) {
    let tree = Tree::new(contents);
    let found = super::commands(&tree);
    assert_eq!(super::preview(&tree), found.preview);
    let commands = [
        ("setup", found.setup),
        ("lint", found.lint),
        ("build", found.build),
        ("check", found.check),
        ("preview", found.preview),
    ];
    let lines = commands.into_iter().filter_map(|(name, command)| Some(format!("{name}: {}", command?)));
    let lines: Vec<_> = lines.map(|line| line.replace(".venv/Scripts", ".venv/bin")).collect();
    let expected: Vec<_> = expected.iter().map(|line| line.replace("python3", super::PYTHON)).collect();
    assert_eq!(lines, expected);
}

/// A workflow with one job, and a step for each command.
fn workflow(commands: &[&str]) -> String {
    let steps = commands.iter().map(|command| format!("      - run: |\n          {command}\n"));
    format!("on: [push]\njobs:\n  test:\n    steps:\n{}", steps.collect::<String>())
}

fn package(scripts: &[(&str, &str)]) -> String {
    let scripts: std::collections::BTreeMap<_, _> = scripts.iter().copied().collect();
    serde_json::json!({ "scripts": scripts }).to_string()
}
