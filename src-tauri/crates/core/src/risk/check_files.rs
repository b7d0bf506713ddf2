//! The project's files that a check runs or is set by, followed from its command through make files, package
//! scripts and shell scripts.

use std::collections::BTreeSet;

/// Programs that only look at the files that they name, which are then the work and not the check.
const ONLY_LOOK: [&str; 3] = ["test", "[", "grep"];
/// The word after one of these is a file that is run, or read as settings.
const TAKE_A_PROGRAM: &str = "sh bash zsh dash source . include -include python python3 node tsx ts-node ruby perl \
                              php pwsh --config --rcfile --require";
/// What each of these runs is written in that file.
const RECIPES: [(&str, &str); 9] = [
    ("make", "Makefile"),
    ("make", "makefile"),
    ("make", "GNUmakefile"),
    ("just", "justfile"),
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
    ("bun", "package.json"),
    ("composer", "composer.json"),
];
const SCRIPT_ENDINGS: [&str; 5] = [".sh", ".bash", ".mk", ".ps1", ".bat"];
const SETTINGS_ENDINGS: [&str; 6] = [".toml", ".ini", ".cfg", ".json", ".yml", ".yaml"];
const MOST_FILES: usize = 500;

/// The words of each simple command in a script that can run something.
fn commands(script: &str) -> impl Iterator<Item = Vec<&str>> {
    let commands = script.split(['\n', ';', '&', '|']).map(|command| {
        let words = command.split([' ', '\t', '\r', '"', '\'', '=', '(', ')', ',', '@']);
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>()
    });
    commands.filter(
        |words| !matches!(words[..], [first, second, ..] if ONLY_LOOK.contains(&first) && second != ":"),
    )
}

/// Every word of a check's own command that may be a file which it runs.
pub fn named_by(check: &str) -> impl Iterator<Item = String> {
    commands(check).flatten().map(|word| word.trim_start_matches("./").to_owned())
}

/// `read` gives the text of a file of the project's, if there is one at that path.
pub fn check_files(checks: &[String], read: impl Fn(&str) -> Option<String>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut scripts: Vec<_> = checks.iter().map(|check| (String::new(), check.clone())).collect();
    while let Some((own_folder, script)) = scripts.pop().filter(|_| found.len() < MOST_FILES) {
        // Where a script runs is not known, so each folder that it could mean is tried.
        let mut folders = BTreeSet::from([String::new(), own_folder]);
        for words in commands(&script) {
            let entered =
                words.windows(2).filter(|pair| matches!(pair[0], "cd" | "-C" | "--prefix" | "--dir"));
            folders.extend(entered.map(|pair| pair[1].to_owned()));
            for name in programs(&words) {
                for path in folders.iter().map(|folder| joined(folder, name)) {
                    let Some(text) = read(&path).filter(|_| found.insert(path.clone())) else { continue };
                    if is_script(&path, &text) {
                        scripts
                            .push((path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned(), text));
                    }
                }
            }
        }
    }
    found
}

fn programs<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut programs = Vec::new();
    for (at, &word) in words.iter().enumerate() {
        programs.extend(RECIPES.iter().filter(|recipe| recipe.0 == word).map(|recipe| recipe.1));
        let is_run = match at.checked_sub(1).map(|before| words[before]) {
            // A compiler's `-c` is followed by the work itself.
            Some("-c") => SETTINGS_ENDINGS.iter().any(|ending| word.ends_with(ending)),
            Some(before) => TAKE_A_PROGRAM.split(' ').any(|runner| super::name(before) == runner),
            None => word.starts_with("./") || (word.contains('/') && !super::name(word).contains('.')),
        };
        if is_run || SCRIPT_ENDINGS.iter().any(|ending| word.ends_with(ending)) {
            programs.push(word);
        }
    }
    programs
}

fn is_script(path: &str, text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    RECIPES.iter().any(|recipe| super::name(path) == recipe.1)
        || SCRIPT_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || (first_line.starts_with("#!") && first_line.contains("sh"))
}

/// A part that is a variable, as in `$HERE/lint.sh`, stands for `folder`.
fn joined(folder: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            ".." => _ = parts.pop(),
            "" | "." => {}
            _ if part.starts_with('$') => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_followed_and_the_code_that_they_test_is_not() {
        let package = r#"{
            "main": "./index.js",
            "scripts": {
                "test": "node tools/check.js --config=strict.json"
            }
        }"#;
        let files = [
            ("Makefile", "include rules.mk\ntest:\n\tcc -c src/main.c\n\t@ci/run\n"),
            ("rules.mk", ""),
            ("src/main.c", ""),
            ("ci/run", "#!/bin/sh\n. \"$(dirname $0)/lib.sh\"\ngrep -q good app.txt\ncd web && npm test\n"),
            ("ci/lib.sh", "sh ci/run"),
            ("app.txt", ""),
            ("web/package.json", package),
            ("web/index.js", ""),
            ("web/tools/check.js", ""),
            ("web/strict.json", ""),
            ("deploy.sh", ""),
        ];
        let read = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1.to_owned());
        let found = Vec::from_iter(check_files(&["make test".into()], read)).join(" ");
        assert_eq!(
            found,
            "Makefile ci/lib.sh ci/run rules.mk web/package.json web/strict.json web/tools/check.js"
        );
    }
}
