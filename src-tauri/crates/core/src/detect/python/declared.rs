//! What a Python project says that it needs, and which of it the tests need.

use serde_json::Value;

use crate::detect::files::{Folder, members, strings};
use crate::detect::shell::Call;

const FOR_TESTS: [&str; 3] = ["test", "tests", "testing"];
const FOR_DEVELOPMENT: [&str; 4] = ["dev", "develop", "development", "local"];
const FOR_DOCS: [&str; 2] = ["doc", "docs"];
/// Groups and files that include each other are followed this far.
const DEEPEST: usize = 3;
const MOST_INCLUDES: usize = 10;

pub struct Declared {
    pub pyproject: Value,
    /// The text of setup.py and setup.cfg, of which only words can be read.
    pub setuptools: String,
    pub extras: Vec<String>,
    /// Dependency groups: the standard ones, and Poetry's.
    pub groups: Vec<String>,
    pub requirement_files: Vec<String>,
    /// What tox installs in every test environment.
    pub tox_requirements: Vec<String>,
}

impl Declared {
    pub fn read(folder: &Folder, in_ci: &[&Call]) -> Self {
        let pyproject = folder.toml("pyproject.toml");
        let setuptools = folder.text("setup.py") + &folder.text("setup.cfg");
        let tox = folder.text("tox.ini");
        let poetry = &pyproject["tool"]["poetry"];

        let mut all_extras = keys(&[&pyproject["project"]["optional-dependencies"], &poetry["extras"]]);
        let mut wanted: Vec<_> = in_ci.iter().flat_map(|call| extras_of(call)).collect();
        wanted.extend(tox_setting(&tox, "extras").iter().flat_map(|line| line.split(',')).map(str::trim));
        if let Some((_, extras)) = setuptools.split_once("extras_require") {
            let is_named = |name: &&str| {
                ["'{}'", "\"{}\"", "\n{} ="].iter().any(|form| extras.contains(&form.replace("{}", name)))
            };
            let candidates = FOR_TESTS.iter().chain(&FOR_DEVELOPMENT).chain(&wanted).copied();
            all_extras.extend(candidates.filter(is_named).map(str::to_owned));
        }
        let all_groups = keys(&[&pyproject["dependency-groups"], &poetry["group"]]);
        let all_files = requirement_files(folder);

        // What is for development in general is large, so it is taken only where nothing is for tests.
        let mut names = all_extras.iter().chain(&all_groups).chain(&all_files);
        let purpose: &[&str] =
            if names.any(|name| is_for(name, &FOR_TESTS)) { &FOR_TESTS } else { &FOR_DEVELOPMENT };
        let pick = |mut all: Vec<String>, wanted: &[&str], everything: &str| {
            let takes_all = in_ci.iter().any(|call| call.has(everything));
            all.retain(|name| takes_all || is_for(name, purpose) || wanted.contains(&name.as_str()));
            all.retain(|name| !is_for(name, &FOR_DOCS));
            all.sort();
            all.dedup();
            all
        };
        let values = |options: &[&str]| -> Vec<&str> {
            in_ci.iter().flat_map(|call| call.values(options)).flat_map(|value| value.split(',')).collect()
        };
        let extras = pick(all_extras, &wanted, "--all-extras");
        let groups = pick(all_groups, &values(&["--group", "--with", "-G"]), "--all-groups");

        let mut files = all_files;
        let in_tox = tox_setting(&tox, "deps");
        let named = values(&["-r", "--requirement"]);
        let named = named.into_iter().chain(in_tox.iter().filter_map(|line| line.strip_prefix("-r")));
        let named: Vec<_> = named
            .map(|path| path.trim().trim_start_matches("{toxinidir}/").trim_start_matches("./"))
            .collect();
        files.retain(|path| is_base(path) || is_for(path, purpose));
        for path in named.into_iter().filter(|path| folder.has(path) && !is_for(path, &FOR_DOCS)) {
            if !files.iter().any(|file| file == path) {
                files.push(path.to_owned());
            }
        }
        // Lines with a colon hold for some environments only.
        let tox_requirements =
            in_tox.iter().filter(|line| !line.starts_with('-') && !line.contains([':', '{']));
        Self {
            tox_requirements: tox_requirements.map(|line| (*line).to_owned()).collect(),
            requirement_files: files,
            pyproject,
            setuptools,
            extras,
            groups,
        }
    }

    /// The project's own dependencies and those of the chosen extras.
    pub fn dependencies(&self) -> Vec<&str> {
        let project = &self.pyproject["project"];
        let extras = self.extras.iter().map(|extra| &project["optional-dependencies"][extra]);
        [&project["dependencies"]].into_iter().chain(extras).flat_map(strings).collect()
    }

    /// What a standard dependency group lists, with the groups that it includes.
    pub fn group(&self, name: &str) -> Vec<&str> {
        self.group_within(name, DEEPEST)
    }

    fn group_within(&self, name: &str, depth: usize) -> Vec<&str> {
        let items = &self.pyproject["dependency-groups"][name];
        let included =
            items.as_array().into_iter().flatten().filter_map(|item| item["include-group"].as_str());
        let included = included.take(if depth == 0 { 0 } else { MOST_INCLUDES });
        strings(items)
            .into_iter()
            .chain(included.flat_map(|name| self.group_within(name, depth - 1)))
            .collect()
    }

    /// The lines of the chosen requirement files, with those of the files that they include.
    pub fn required_by_files(&self, folder: &Folder) -> Vec<String> {
        let mut paths = self.requirement_files.clone();
        let mut lines = Vec::new();
        let mut done = 0;
        while let Some(path) = paths.get(done).cloned() {
            done += 1;
            for line in folder.text(&path).lines().filter(|line| !line.trim_start().starts_with('#')) {
                let Some(name) = line.strip_prefix("-r") else {
                    lines.push(line.to_owned());
                    continue;
                };
                let beside =
                    path.rsplit_once('/').map(|(parent, _)| format!("{parent}/")).unwrap_or_default();
                let included = beside + name.trim();
                if !paths.contains(&included) {
                    paths.push(included);
                }
            }
        }
        lines
    }
}

fn keys(tables: &[&Value]) -> Vec<String> {
    tables.iter().flat_map(|table| members(table)).map(|(key, _)| key.to_owned()).collect()
}

/// Whether a name such as `tests` or `requirements/dev.txt` says one of `purposes`, and nothing else.
fn is_for(name: &str, purposes: &[&str]) -> bool {
    let words = name.split(['-', '_', '.', '/']).filter(|word| !matches!(*word, "requirements" | "txt"));
    matches!(words.collect::<Vec<_>>()[..], [word] if purposes.contains(&word))
}

fn is_base(path: &str) -> bool {
    path == "requirements.txt" || is_for(path, &["base", "common", "main"])
}

fn requirement_files(folder: &Folder) -> Vec<String> {
    let at_top = folder.file_names().filter(|name| name.contains("requirements")).map(str::to_owned);
    let mut paths: Vec<_> = at_top.collect();
    if folder.has_folder("requirements") {
        paths.extend(folder.folder("requirements").file_names().map(|name| format!("requirements/{name}")));
    }
    paths.extend(
        ["tests/requirements.txt", "test/requirements.txt"]
            .into_iter()
            .filter(|path| folder.has(path))
            .map(str::to_owned),
    );
    paths.retain(|path| path.ends_with(".txt"));
    paths.sort_by_key(|path| !is_base(path));
    paths
}

/// The extras in `pip install '.[a,b]'`, `uv sync --extra a` or `poetry install -E a`.
fn extras_of(call: &Call) -> Vec<&str> {
    let in_brackets = call.words.iter().filter_map(|word| word.strip_prefix(".[")?.strip_suffix(']'));
    let lists = in_brackets.chain(call.values(&["--extra", "--extras", "-E"]));
    lists.flat_map(|list| list.split([',', ' '])).collect()
}

/// The lines of a setting in the `[testenv]` section of tox.ini.
fn tox_setting<'a>(tox: &'a str, key: &str) -> Vec<&'a str> {
    let section = tox.lines().skip_while(|line| line.trim() != "[testenv]").skip(1);
    let mut section = section.take_while(|line| !line.starts_with('['));
    let Some(first) = section.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix('=')) else {
        return Vec::new();
    };
    let lines = [first].into_iter().chain(section.take_while(|line| line.starts_with([' ', '\t', '#'])));
    lines.filter_map(|line| line.split('#').next()).map(str::trim).filter(|line| !line.is_empty()).collect()
}
