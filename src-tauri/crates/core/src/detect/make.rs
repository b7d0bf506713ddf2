//! A Makefile's usual targets.

use super::files::Folder;
use super::shell::{self, Call};
use super::{Guess, workflows};

const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const MOST_TARGETS: usize = 30;

pub fn guess(folder: &Folder) -> Option<Guess> {
    let rules = folder.text(NAMES.iter().find(|name| folder.has(name))?);
    let first = |targets: &[&str], suits: fn(&Call) -> bool| {
        let is_usable = |target: &&&str| recipe(&rules, target).is_some_and(|calls| calls.iter().all(suits));
        targets.iter().find(is_usable).map(|target| format!("make {target}"))
    };
    Some(Guess {
        setup: Vec::from_iter(first(&["setup", "deps"], |call| !call.needs_the_outside())),
        lint: [first(&["lint"], Call::suits_a_gate), first(&["typecheck"], Call::suits_a_gate)]
            .into_iter()
            .flatten()
            .collect(),
        check: Vec::from_iter(first(&["test", "check", "tests"], |call| {
            !call.watches() && !call.needs_the_outside()
        })),
        preview: first(&["serve", "dev", "preview"], |_| true),
        ..Guess::default()
    })
}

pub fn mentions(folder: &Folder, word: &str) -> bool {
    NAMES.iter().any(|name| workflows::mentions(&folder.text(name), word))
}

/// What making `target` runs, with its prerequisites. None if there is no rule for it.
fn recipe(rules: &str, target: &str) -> Option<Vec<Call>> {
    let mut targets = vec![target];
    let mut calls = None::<Vec<Call>>;
    let mut done = 0;
    while let Some(&target) = targets.get(done) {
        let mut is_its_rule = false;
        for line in rules.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty()) {
            if let Some(command) = line.strip_prefix('\t') {
                if is_its_rule {
                    calls
                        .get_or_insert_default()
                        .extend(shell::calls(command.trim_start_matches(['@', '-'])));
                }
                continue;
            }
            let rule =
                line.split_once(':').filter(|(names, rest)| !names.contains('=') && !rest.contains('='));
            let rule = rule.filter(|(names, _)| names.split(' ').any(|name| name == target));
            is_its_rule = rule.is_some();
            if let Some((_, prerequisites)) = rule {
                calls.get_or_insert_default();
                for name in prerequisites.split_whitespace().take_while(|name| !name.starts_with('#')) {
                    if !targets.contains(&name) && targets.len() < MOST_TARGETS {
                        targets.push(name);
                    }
                }
            }
        }
        done += 1;
    }
    calls
}
