//! Reading the shell commands of a project's scripts, well enough to tell what they start, and writing ours.

/// Words that only start the command after them.
const LAUNCHERS: [&str; 8] = ["npx", "bunx", "pnpx", "cross-env", "env", "sudo", "time", "exec"];

/// One program and its arguments, without the variables and launchers before it.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub words: Vec<String>,
    /// It is followed by `||`, so the script goes on if it fails.
    pub may_fail: bool,
}

impl Call {
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.has(word))
    }

    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.words.len() >= words.len() && self.words.iter().zip(words).all(|(own, word)| own == word)
    }

    /// The words after the first that is `program`, or a path to it.
    pub fn after(&self, program: &str) -> Option<&[String]> {
        let at = self.words.iter().position(|word| word.rsplit('/').next() == Some(program))?;
        Some(&self.words[at + 1..])
    }

    pub fn runs(&self, program: &str) -> bool {
        self.after(program).is_some()
    }

    /// The values of an option, written as `--name value` or as `--name=value`.
    pub fn values(&self, options: &[&str]) -> Vec<&str> {
        let value_at = |at: usize| match self.words[at].split_once('=') {
            Some((option, value)) => options.contains(&option).then_some(value),
            None => {
                self.words.get(at + 1).filter(|_| options.contains(&&*self.words[at])).map(String::as_str)
            }
        };
        (0..self.words.len()).filter_map(value_at).collect()
    }

    /// Whether it means the same outside its script: it has no variable or pattern for a shell to expand.
    pub fn is_literal(&self) -> bool {
        !self.words.iter().any(|word| word.contains(['$', '`', '*']))
    }

    pub fn rewrites_files(&self) -> bool {
        let only_reports = self.has_any(&["--check", "--dry-run", "--diff", "--test", "--check-only"]);
        let rewriters = ["automd", "doctoc", "lint-staged", "phpcbf", "pint", "rector", "black", "isort"];
        self.has_any(&["--fix", "--write", "--apply", "--apply-unsafe", "--autocorrect", "--auto-correct"])
            || (self.runs("prettier") || self.runs("gofmt")) && self.has("-w")
            || self.runs("rubocop") && self.has_any(&["-a", "-A"])
            || self.starts_with(&["vue-cli-service", "lint"]) && !self.has("--no-fix")
            || !only_reports && (self.has_any(&["fix", "fmt"]) || self.starts_with(&["ruff", "format"]))
            || !only_reports && rewriters.iter().any(|program| self.runs(program))
    }

    pub fn watches(&self) -> bool {
        let short_flag = ["tsc", "mocha", "rollup", "vitest", "ava", "webpack"];
        self.has_any(&["--watch", "--watchAll", "--watch=true", "--watchAll=true", "watch", "nodemon"])
            || self.has("-w") && short_flag.iter().any(|program| self.runs(program))
    }

    /// Whether it needs what no check has: containers, a browser that it downloads, or a package registry.
    pub fn needs_the_outside(&self) -> bool {
        ["docker", "docker-compose", "podman", "playwright", "cypress"]
            .iter()
            .any(|program| self.runs(program))
            || ["npm", "pnpm", "yarn"].iter().any(|tool| self.starts_with(&[tool, "audit"]))
    }

    pub fn suits_a_gate(&self) -> bool {
        !(self.rewrites_files() || self.watches() || self.needs_the_outside())
    }
}

/// The calls of a script, in order.
pub fn calls(script: &str) -> Vec<Call> {
    let script = script.replace("\\\n", " ");
    let mut found = Vec::new();
    for line in script.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mut start = 0;
        let mut open_quote = None;
        for (at, letter) in line.char_indices().chain([(line.len(), ';')]) {
            match letter {
                '"' | '\'' if open_quote.is_none() => open_quote = Some(letter),
                _ if open_quote == Some(letter) => open_quote = None,
                ';' | '&' | '|' | '(' | ')' if open_quote.is_none() => {
                    found.extend(call(&line[start..at], line[at..].starts_with("||")));
                    start = at + 1;
                }
                _ => {}
            }
        }
    }
    found
}

fn call(text: &str, may_fail: bool) -> Option<Call> {
    let is_prefix =
        |word: &String| word.contains('=') || word.starts_with('-') || LAUNCHERS.contains(&&**word);
    let is_redirection = |word: &String| word.trim_start_matches(['1', '2']).starts_with(['>', '<']);
    let words = shlex::split(text)?.into_iter().skip_while(is_prefix);
    let words: Vec<_> = words.take_while(|word| !is_redirection(word)).collect();
    (!words.is_empty()).then_some(Call { words, may_fail })
}

pub fn quote(word: &str) -> String {
    // Only a NUL cannot be quoted, and no shell could be given one.
    shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned()
}

pub fn quote_all<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// `command`, run in a folder below the current one.
pub fn inside(folder: &str, command: &str) -> String {
    if folder.is_empty() {
        return command.to_owned();
    }
    let dot = if folder.starts_with('-') { "./" } else { "" };
    format!("(cd {dot}{} && {command})", quote(folder))
}
