//! Keeps secrets out of a process's files: the values known to be secret, and whatever looks like one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nodgate_core::background::Traces;
use nodgate_core::{secrets, terminal};
use serde_json::Value;

const BLANK: &str = "[redacted]";

/// Shorter values under a key-like name are switches and counts, and blanking them would garble the output.
const SHORTEST_KEY: usize = 8;

pub(crate) struct Redactor {
    /// Longest first, so that a value that contains another goes whole.
    values: Vec<String>,
    /// Sign-in files, and when each had last changed as it was read.
    files: Vec<(PathBuf, Option<SystemTime>)>,
    traces: Traces,
    in_private_key: bool,
}

impl Redactor {
    pub fn new(values: Vec<String>, files: Vec<PathBuf>) -> Self {
        let files = files.into_iter().map(|file| (file, None)).collect();
        let mut redactor =
            Self { values: Vec::new(), files, traces: Traces::default(), in_private_key: false };
        redactor.learn(values);
        redactor.refresh();
        redactor
    }

    /// Also blanks the values that are only known by these.
    pub fn with_traces(self, traces: Traces) -> Self {
        Self { traces, ..self }
    }

    /// Learns the tokens that the agent has renewed since the last call.
    pub fn refresh(&mut self) {
        let mut renewed = Vec::new();
        for (file, seen) in &mut self.files {
            let changed = fs::metadata(&file).and_then(|metadata| metadata.modified()).ok();
            if std::mem::replace(seen, changed) != changed {
                renewed.extend(secrets_in_file(file));
            }
        }
        self.learn(renewed);
    }

    fn learn(&mut self, values: Vec<String>) {
        for value in values {
            // Output is redacted a line at a time.
            let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_KEY);
            for part in lines.chain([value.as_str()]).filter(|part| !part.trim().is_empty()) {
                if !self.values.iter().any(|known| known == part) {
                    self.values.push(part.to_owned());
                }
            }
        }
        self.values.sort_by_key(|value| Reverse(value.len()));
    }

    pub fn text(&self, text: &str) -> String {
        let mut text = self.traces.blank(text);
        for value in &self.values {
            if text.contains(value) {
                text = text.replace(value, BLANK);
            }
        }
        secrets::redact(&text).into_owned()
    }

    /// Like `text`, and also follows a private key that is printed over several calls.
    pub fn line(&mut self, line: &str) -> String {
        if !line.contains('\x1b') {
            return self.plain_line(line);
        }
        // Colour codes around or inside a secret would hide it. Such a line loses its colours.
        let plain = line.split(['\r', '\n']).map(terminal::plain);
        let breaks = line.matches(['\r', '\n']).chain([""]);
        let plain: String = plain.zip(breaks).map(|(text, ending)| text + ending).collect();
        Some(self.plain_line(&plain)).filter(|redacted| *redacted != plain).unwrap_or_else(|| self.text(line))
    }

    /// Takes the next line to follow `text`, which may end inside a private key.
    pub fn resume_after(&mut self, text: &str) {
        self.in_private_key = false;
        for line in text[text.rfind("-----BEGIN ").unwrap_or(text.len())..].lines() {
            self.line(line);
            if !self.in_private_key {
                break;
            }
        }
    }

    fn plain_line(&mut self, line: &str) -> String {
        let last_word = line.split_whitespace().next_back().unwrap_or_default();
        let is_base64 =
            || last_word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        if self.in_private_key && is_base64() {
            return BLANK.to_owned();
        }
        let is_header =
            self.in_private_key && (line.starts_with("Proc-Type:") || line.starts_with("DEK-Info:"));
        self.in_private_key = is_header
            || line
                .rsplit_once("-----BEGIN ")
                .is_some_and(|(_, rest)| rest.contains("PRIVATE KEY") && !rest.contains("-----END "));
        self.text(line)
    }

    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.json(field));
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(name, field)| (self.text(&name), field))
                    .collect();
            }
            _ => {}
        }
    }
}

/// Output can pause in the middle of a secret, and nothing would recognise half of one.
pub(crate) fn without_cut_word(text: &str) -> &str {
    let rest =
        text.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "+/=_-".contains(letter));
    if text.len() - rest.len() >= SHORTEST_KEY { rest } else { text }
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let endings = ["auth", "credential", "credentials", "headers", "key", "password", "secret", "token"];
    value.len() >= SHORTEST_KEY
        && name.split('_').any(|word| endings.iter().any(|ending| word.ends_with(ending)))
        && !Path::new(value).exists()
}

/// The values of variables that are named like keys.
pub(crate) fn secrets_in_env(env: &BTreeMap<String, String>) -> impl Iterator<Item = String> {
    env.iter().filter(|(name, value)| is_secret(name, value)).map(|(_, value)| value.clone())
}

/// The tokens and keys in an agent's sign-in file, which is JSON.
pub(crate) fn secrets_in_file(file: &Path) -> Vec<String> {
    fn collect(name: &str, value: &Value, found: &mut Vec<String>) {
        match value {
            Value::String(text) if is_secret(name, text) => found.push(text.clone()),
            Value::Array(items) => items.iter().for_each(|item| collect(name, item, found)),
            Value::Object(fields) => fields.iter().for_each(|(name, field)| collect(name, field, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    if let Some(value) = fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        collect("", &value, &mut found);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_contains_another_is_blanked_whole() {
        let redactor = Redactor::new(vec!["plum".into(), "plum-and-pear".into(), String::new()], Vec::new());
        assert_eq!(redactor.text("a plum-and-pear, a plum"), "a [redacted], a [redacted]");
    }

    #[test]
    fn a_private_key_is_blanked_line_by_line_and_what_follows_is_kept() {
        let mut redactor = Redactor::new(Vec::new(), Vec::new());
        let fence = |word| format!("-----{word} RSA PRIVATE KEY-----");
        let lines = [&fence("BEGIN"), "bWFkZSB1cA+/", "  3 | bm90IGEga2V5==", &fence("END"), "passed"];
        let lines = lines.map(|line| redactor.line(line));
        assert_eq!([&lines[1], &lines[2], &lines[4]], [BLANK, BLANK, "passed"]);
    }

    #[test]
    fn colour_codes_do_not_hide_a_secret_and_are_otherwise_kept() {
        let mut redactor = Redactor::new(Vec::new(), Vec::new());
        let red = |text: &str| format!("key \x1b[31m{text}\x1b[0m\rnext");
        assert_eq!(redactor.line(&red(&format!("AKIA{}", "A1".repeat(8)))), "key [redacted]\rnext");
        assert_eq!(redactor.line(&red("none")), red("none"));
    }

    #[test]
    fn a_token_renewed_during_the_job_is_blanked_too() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("auth.json");
        let mut redactor = Redactor::new(Vec::new(), vec![file.clone()]);
        fs::write(&file, r#"{"tokens": {"access_token": "renewed-value"}, "plan": "enterprise"}"#).unwrap();
        redactor.refresh();
        assert_eq!(redactor.text("renewed-value enterprise"), "[redacted] enterprise");
    }

    #[test]
    fn only_variables_named_like_keys_are_secret() {
        let env = [
            ("MY_API_KEY", "made-up-value"),
            ("MAX_THINKING_TOKENS", "100000000"),
            ("USE_KEY", "1"),
            ("KEY_FOLDER", "/usr/bin"),
            ("GIT_AUTHOR_NAME", "A Long Name"),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        assert_eq!(secrets_in_env(&env).collect::<Vec<_>>(), ["made-up-value"]);
    }
}
