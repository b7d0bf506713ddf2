//! The catalogues hold each text of the source, and no other, with the same placeholders. `UPDATE_GENERATED=1`
//! adds an empty entry for each missing key and drops the unused ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use regex::Regex;

use crate::args::Cli;

type Keys = BTreeSet<String>;

const LITERAL: &str = r#""((?:[^"\\]|\\(?s:.))*)""#;

fn at(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)
}

fn texts_below(path: &Path, extension: &str) -> Vec<String> {
    match fs::read_dir(path) {
        Ok(_) if path.ends_with("tests") || path.ends_with("xtask") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| texts_below(&entry.unwrap().path(), extension)).collect(),
        _ if path.extension().is_some_and(|own| own == extension) && !path.ends_with("catalogues.rs") => {
            vec![fs::read_to_string(path).unwrap().replace("\r\n", "\n")]
        }
        _ => Vec::new(),
    }
}

/// The value of each string literal that follows `lead`, outside comments and tests.
fn literals(sources: &[String], lead: &str) -> Keys {
    let passed_over = Regex::new(r"(?m)^\s*//.*|^#\[cfg\(test\)\]\nmod \w+ \{(?s:.*)").unwrap();
    let pattern = Regex::new(&format!(r"{lead}\s*{LITERAL}")).unwrap();
    let escape = Regex::new(r"\\(?:\n\s*|(.))").unwrap();
    let unescaped = |found: &regex::Captures| match found.get(1).map_or("", |letter| letter.as_str()) {
        "n" => "\n".to_owned(),
        letter => letter.to_owned(),
    };
    let in_source = |source: &String| {
        let code = passed_over.replace_all(source, "");
        pattern
            .captures_iter(&code)
            .map(|found| escape.replace_all(&found[1], unescaped).into_owned())
            .collect::<Keys>()
    };
    sources.iter().flat_map(in_source).collect()
}

fn words(schema: &serde_json::Value) -> Vec<String> {
    let listed = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    let described = schema["oneOf"].as_array().into_iter().flatten().flat_map(words);
    listed.map(|word| word.as_str().unwrap().to_owned()).chain(described).collect()
}

fn messages() -> Keys {
    let rust = ["src-tauri/src", "src-tauri/crates"].map(|folder| texts_below(&at(folder), "rs")).concat();
    let mut keys = literals(&rust, r"\b(?:t|text)!\(");
    let constant = Regex::new(r"\.context\(([A-Z_]+)\)").unwrap();
    let named = rust.iter().flat_map(|source| constant.captures_iter(source));
    let named = Vec::from_iter(named.map(|found| found[1].to_owned())).join("|");
    let doings = literals(&rust, &format!(r"(?:\.context\(|\bdoing =|\bconst (?:{named}): &str =)"));
    keys.extend(doings.iter().map(|doing| format!("Could not {doing}: {{cause}}")));
    for noun in literals(&rust, r#"\bcount\((?:[^()"]|\([^()"]*\))+,"#) {
        keys.extend([format!("{{count}} {noun}"), format!("{{count}} {noun}s")]);
    }
    keys.extend(literals(&texts_below(&at("src-tauri/crates/engine/src/runtime/report"), "md"), r"\bt\("));
    keys.extend(nodgate_protocol::word_schemas().iter().flat_map(words));
    keys
}

fn help() -> Keys {
    let mut command = Cli::command();
    command.build();
    super::help::keys(&command).into_iter().collect()
}

fn documents() -> Keys {
    let folders = ["api/onboarding/pieces", "sample/project"]
        .map(|folder| at("src-tauri/crates/engine/src").join(folder));
    let texts = folders.map(|folder| texts_below(&folder, "md")).concat();
    let lines = texts.iter().flat_map(|text| text.lines());
    lines.filter(|line| line.contains(char::is_alphabetic)).map(str::to_owned).collect()
}

/// What a translation must keep: placeholders, commands in backticks, and the line ends around it.
fn fixed_parts(text: &str) -> (BTreeSet<&str>, bool, bool) {
    static FIXED: std::sync::LazyLock<[Regex; 2]> = std::sync::LazyLock::new(|| {
        [r"\{\{|\{[a-z][^{}]*\}", "`[^`]*`"].map(|part| Regex::new(part).unwrap())
    });
    let parts = FIXED.iter().flat_map(|pattern| pattern.find_iter(text).map(|part| part.as_str()));
    (parts.collect(), text.starts_with('\n'), text.ends_with('\n'))
}

fn faults(keys: &Keys, catalogue: &BTreeMap<String, String>) -> Vec<String> {
    let wrong = keys.iter().filter_map(|key| match catalogue.get(key).filter(|text| !text.is_empty()) {
        None => Some(format!("missing {key:?}")),
        Some(text) => (fixed_parts(key) != fixed_parts(text)).then(|| format!("differing {key:?}")),
    });
    let unused = catalogue.keys().filter(|key| !keys.contains(*key)).map(|key| format!("unused {key:?}"));
    wrong.chain(unused).collect()
}

#[test]
fn every_text_is_translated_and_every_translation_is_used() {
    let messages = messages();
    let mut found = Vec::new();
    let help = &help() - &messages;
    for (area, keys) in [("messages", messages), ("help", help), ("documents", documents())] {
        for lang in ["zh", "ja"] {
            let name = format!("ui/locales/{lang}/{area}.json");
            let mut catalogue: BTreeMap<String, String> =
                serde_json::from_slice(&fs::read(at(&name)).unwrap()).unwrap();
            if std::env::var_os("UPDATE_GENERATED").is_some() {
                catalogue =
                    keys.iter().map(|key| (key.clone(), catalogue.remove(key).unwrap_or_default())).collect();
                fs::write(at(&name), serde_json::to_string_pretty(&catalogue).unwrap() + "\n").unwrap();
            }
            found.extend(faults(&keys, &catalogue).into_iter().map(|fault| format!("{name}: {fault}")));
        }
    }
    assert!(found.is_empty(), "See docs/contributing/languages.md.\n{}", found.join("\n"));
}

#[test]
fn a_missing_key_an_unused_one_and_a_lost_placeholder_are_each_found() {
    let source =
        "// t!(\"No\")\nt!(\n\"Say \\\"{a}\\\" \\\n   now\"); format!(\"No\"); t!(\"Go\"); t!(\"{b} ok\")";
    let keys = literals(&[source.to_owned()], r"\bt!\(");
    let catalogue = [("Say \"{a}\" now", "{b}"), ("Old", "旧"), ("{b} ok", "好{b}")];
    assert_eq!(
        faults(&keys, &catalogue.map(|(key, text)| (key.to_owned(), text.to_owned())).into()),
        [r#"missing "Go""#, r#"differing "Say \"{a}\" now""#, r#"unused "Old""#]
    );
}
