//! A package's scripts, and all that running one of them leads to.

use serde_json::Value;

use crate::detect::files::{Folder, members};
use crate::detect::shell::{self, Call};

const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
/// Programs that take the names of several scripts.
const SCRIPT_RUNNERS: [&str; 5] = ["run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"];
/// Words that make a call run a script in a workspace's members.
const IN_MEMBERS: [&str; 10] = [
    "turbo",
    "lerna",
    "nx",
    "-r",
    "--recursive",
    "--filter",
    "--workspaces",
    "-ws",
    "workspaces",
    "workspace",
];

pub struct Package<'a> {
    pub folder: Folder<'a>,
    pub manifest: Value,
}

/// The scripts and programs that are run, directly or through one another.
#[derive(Default)]
pub struct Reach {
    pub scripts: Vec<String>,
    pub calls: Vec<Call>,
}

impl Reach {
    pub fn has_script(&self, name: &str) -> bool {
        self.scripts.iter().any(|script| script == name)
    }
}

impl<'a> Package<'a> {
    pub fn read(folder: &Folder<'a>) -> Option<Self> {
        let manifest = folder.json("package.json");
        (manifest.is_object() || folder.has("pnpm-workspace.yaml"))
            .then(|| Self { folder: folder.clone(), manifest })
    }

    /// A script that only says that there is none does not count.
    pub fn script(&self, name: &str) -> Option<&str> {
        let script = self.manifest["scripts"][name].as_str()?;
        let only_talks =
            shell::calls(script).iter().all(|call| ["echo", "exit", "true"].contains(&&*call.words[0]));
        (!only_talks).then_some(script)
    }

    pub fn reach_of(&self, script: &str, members: &[Self]) -> Reach {
        let words = ["npm", "run", script].map(str::to_owned).to_vec();
        let mut reach = self.reach([&Call { words, may_fail: false }], members);
        reach.calls.remove(0);
        reach
    }

    pub fn reach<'c>(&self, calls: impl IntoIterator<Item = &'c Call>, members: &[Self]) -> Reach {
        let mut reach = Reach { scripts: Vec::new(), calls: calls.into_iter().cloned().collect() };
        let mut in_members = Reach::default();
        let mut done = 0;
        while let Some(call) = reach.calls.get(done).cloned() {
            done += 1;
            if call.has_any(&IN_MEMBERS) {
                for member in members {
                    for name in call.words.iter().filter(|word| member.script(word).is_some()) {
                        let own = member.reach_of(name, &[]);
                        in_members.scripts.extend(own.scripts);
                        in_members.calls.extend(own.calls);
                    }
                }
            }
            for name in self.scripts_started_by(&call) {
                for name in [format!("pre{name}"), format!("post{name}"), name] {
                    if let Some(script) = self.script(&name).filter(|_| !reach.has_script(&name)) {
                        reach.calls.extend(shell::calls(script));
                        reach.scripts.push(name);
                    }
                }
            }
        }
        reach.scripts.extend(in_members.scripts);
        reach.calls.extend(in_members.calls);
        reach
    }

    /// The scripts of this package that a call names.
    pub fn scripts_started_by(&self, call: &Call) -> Vec<String> {
        let program = call.words[0].as_str();
        let arguments = &call.words[1..];
        let mut patterns: Vec<&str> =
            arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
        if MANAGERS.contains(&program) || call.starts_with(&["node", "--run"]) || program == "nr" {
            patterns.retain(|word| !matches!(*word, "run" | "run-script"));
            patterns.truncate(1);
        } else if !SCRIPT_RUNNERS.contains(&program) {
            return Vec::new();
        }
        let names = members(&self.manifest["scripts"]).map(|(name, _)| name);
        names
            .filter(|name| patterns.iter().any(|pattern| matches(pattern, name)))
            .map(str::to_owned)
            .collect()
    }
}

/// Runners take a name as `lint`, `lint:*`, `npm:lint` or `npm run lint`, and pnpm takes `/^lint:/`.
fn matches(pattern: &str, name: &str) -> bool {
    let pattern = pattern.rsplit(' ').next().unwrap_or(pattern);
    let pattern =
        MANAGERS.iter().find_map(|tool| pattern.strip_prefix(tool)?.strip_prefix(':')).unwrap_or(pattern);
    let prefix = match pattern.strip_prefix("/^") {
        Some(expression) => expression.split(['.', '/']).next(),
        None => pattern.split_once('*').map(|(prefix, _)| prefix),
    };
    prefix.map_or(pattern == name, |prefix| name.starts_with(prefix))
}
