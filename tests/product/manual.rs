//! The README, the changelog and `docs` are true: their examples run, their settings load and their links lead
//! somewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use nodgate_core::config::{ProjectConfig, UserConfig};
use regex::Regex;

use crate::project::Project;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");

/// It is generated from `--help`, and its own test gives its examples to the argument parser.
const COMMANDS: &str = "docs/reference/commands.md";

struct Page {
    /// From the top of the repository.
    name: String,
    /// What stands outside its fenced blocks.
    prose: String,
    /// Each fenced block's language and text.
    blocks: Vec<(String, String)>,
}

impl Page {
    fn read(name: &str) -> Self {
        let text = fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
        let fence = Regex::new(r"(?ms)^```(\w*)\n(.*?)^```$").unwrap();
        let blocks =
            fence.captures_iter(&text).map(|block| (block[1].to_owned(), block[2].to_owned())).collect();
        Self { name: name.to_owned(), prose: fence.replace_all(&text, "").into_owned(), blocks }
    }

    fn blocks_in(&self, language: &str) -> Vec<&str> {
        self.blocks.iter().filter(|block| block.0 == language).map(|block| block.1.as_str()).collect()
    }

    /// The first group of each match in its prose.
    fn find(&self, pattern: &str) -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(&self.prose).map(|found| found[1].to_owned()).collect()
    }

    /// As hosting sites make them from its headings.
    fn anchors(&self) -> Vec<String> {
        let anchor = |heading: &String| {
            heading
                .to_lowercase()
                .replace(' ', "-")
                .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        };
        self.find(r"(?m)^#+ (.+)").iter().map(anchor).collect()
    }
}

fn pages() -> Vec<Page> {
    let mut pages = vec![Page::read("README.md"), Page::read("CHANGELOG.md")];
    let mut folders = vec![PathBuf::from("docs")];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(Path::new(ROOT).join(&folder)).unwrap().flatten() {
            let path = folder.join(entry.file_name());
            if entry.path().is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(Page::read(path.to_str().unwrap()));
            }
        }
    }
    pages
}

/// Has the tasks, files and agents that the examples name.
fn shop() -> Project {
    let project = Project::new("1 2 3");
    project.commit(&[
        ("hr/notes.md", "Nobody else's business.\n"),
        ("src/cart/total.sh", "echo 12\n"),
        ("train.sh", "echo loss 0.5\n"),
        ("graph.json", Page::read("docs/reference/graphs.md").blocks_in("json")[0]),
    ]);
    let others = ["planner", "evaluator"].map(|role| project.worker(role, role));
    project.user_config(&(project.workers() + &others.concat()));
    project
}

#[test]
fn the_examples_of_each_page_run_in_order_and_exit_as_it_says() {
    let stated = Regex::new(r"# exits (\d)").unwrap();
    let mut count = 0;
    for page in pages().iter().filter(|page| page.name != COMMANDS) {
        assert_eq!(page.find(r"(?m)^    (nodgate .*)"), [""; 0], "{} has an unfenced example", page.name);
        let lines = page.blocks_in("sh").into_iter().flat_map(str::lines);
        let examples: Vec<_> = lines.filter(|line| line.starts_with("nodgate ")).collect();
        if examples.is_empty() {
            continue;
        }
        let project = shop();
        for example in examples {
            let expected: i32 = stated.captures(example).map_or(0, |found| found[1].parse().unwrap());
            let words = shlex::split(example).unwrap();
            let output = project.command(env!("CARGO_BIN_EXE_nodgate")).args(&words[1..]).output().unwrap();
            assert_eq!(output.status.code(), Some(expected), "{}: {example}\n{output:?}", page.name);
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn a_command_that_is_named_in_a_sentence_exists_and_has_those_flags() {
    let project = Project::new("1");
    let spans: BTreeSet<_> = pages().iter().flat_map(|page| page.find("`nodgate ([^`]+)`")).collect();
    assert!(spans.len() > 20);
    for span in spans {
        let words = shlex::split(&span).unwrap();
        let mut asked: Vec<_> = words
            .iter()
            .map(String::as_str)
            .take_while(|word| word.starts_with(char::is_lowercase))
            .collect();
        asked.push("--help");
        let output = project.plain(&asked.join(" "));
        assert!(output.status.success(), "nodgate {span}: {output:?}");
        let help = String::from_utf8(output.stdout).unwrap();
        for flag in words.iter().filter(|word| word.starts_with("--")) {
            assert!(help.split_whitespace().any(|word| word == flag), "nodgate {span}: there is no {flag}");
        }
    }
}

#[test]
fn every_example_of_settings_loads_with_no_warning() {
    let mut count = 0;
    for page in pages() {
        for text in page.blocks_in("toml") {
            let warnings = match text.lines().next().unwrap() {
                "# Your own config.toml" => UserConfig::parse(&page.name, text).map(|_| Vec::new()),
                "# .agents/config.toml" => {
                    ProjectConfig::layered(&[(page.name.as_str(), text)], &BTreeMap::new())
                        .map(|config| config.warnings)
                }
                other => panic!("{}: {other:?} does not name the example's file", page.name),
            };
            assert_eq!(warnings.unwrap(), [""; 0]);
            count += 1;
        }
    }
    assert!(count > 4);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in page.find(r"\]\(([^)\s]+)\)").iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link.as_str(), ""));
            let own = Path::new(&page.name);
            let target = if file.is_empty() { own.to_owned() } else { own.parent().unwrap().join(file) };
            let has_anchor =
                || Page::read(target.to_str().unwrap()).anchors().iter().any(|made| made == anchor);
            if !(Path::new(ROOT).join(&target).exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
