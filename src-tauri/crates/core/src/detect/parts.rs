//! Finds the parts of a repository: each folder and stack that has commands of its own.

use std::collections::VecDeque;

use super::files::Folder;
use super::workflows::Workflows;
use super::{Guess, dotnet, go, gradle, make, maven, node, pages, php, python, ruby, rust, shell};

const DEEPEST: usize = 3;
const MOST_FOLDERS: usize = 400;
/// More parts than this make a collection, such as one of exercises, that no one check is meant to cover.
const MOST_PARTS: usize = 20;

/// Folders that hold something other than the product.
const SIDE_FOLDERS: &str = "example examples sample samples demo demos doc docs documentation website fixture \
    fixtures testdata test tests testing spec e2e bench benches benchmark benchmarks fuzz template templates \
    playground playgrounds scripts contrib vendor vendored third_party third-party external deps node_modules \
    bower_components venv dist build target archive deprecated";
/// Folders below the root from which a preview may come.
const APP_FOLDERS: [&str; 9] = ["app", "apps", "web", "webapp", "www", "site", "ui", "client", "frontend"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stack {
    Node,
    Rust,
    Go,
    Python,
    Maven,
    Gradle,
    Ruby,
    Php,
    Dotnet,
    Make,
    Pages,
}

impl Stack {
    const LANGUAGES: [Self; 9] = [
        Self::Node,
        Self::Rust,
        Self::Go,
        Self::Python,
        Self::Maven,
        Self::Gradle,
        Self::Ruby,
        Self::Php,
        Self::Dotnet,
    ];

    fn part(self, folder: &Folder, workflows: &Workflows) -> Option<Part> {
        let mut guess = match self {
            Self::Node => node::guess(folder, workflows),
            Self::Rust => rust::guess(folder, workflows),
            Self::Go => go::guess(folder, workflows),
            Self::Python => python::guess(folder, workflows),
            Self::Maven => maven::guess(folder),
            Self::Gradle => gradle::guess(folder),
            Self::Ruby => ruby::guess(folder, workflows),
            Self::Php => php::guess(folder, workflows),
            Self::Dotnet => dotnet::guess(folder),
            Self::Make => make::guess(folder),
            Self::Pages => pages::guess(folder),
        }?;
        guess.setup.splice(0..0, settings_from_example(folder, workflows));
        Some(Part { path: folder.path.clone(), stack: self, guess })
    }
}

pub struct Part {
    pub path: String,
    pub guess: Guess,
    stack: Stack,
}

impl Part {
    pub fn preview(&self) -> Option<String> {
        let command = self.guess.preview.as_deref().filter(|_| may_hold_app(&self.path))?;
        Some(shell::inside(&self.path, command))
    }

    fn is_above(&self, other: &Self) -> bool {
        self.path.is_empty() || other.path.strip_prefix(&self.path).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Whether this part's commands speak for `other`, which is below it.
    fn covers(&self, other: &Self) -> bool {
        let is_included =
            self.guess.covers_subfolders || !self.guess.check.is_empty() && !other.guess.stands_alone;
        self.stack == other.stack && self.is_above(other) && is_included
    }
}

/// The parts that give a gate or the preview, those at the root first.
pub fn find(root: &Folder, workflows: &Workflows) -> Vec<Part> {
    let mut parts = languages(root, workflows);
    let root_has_tests = parts.iter().any(|part| !part.guess.check.is_empty());
    // Beside a project with tests of its own, CI knows best which other folders matter.
    let only_what_ci_names = root_has_tests && workflows.say_anything();
    let at_root = parts.len();
    for folder in subfolders(root, |_| true) {
        for mut part in languages(&folder, workflows) {
            let is_covered = parts.iter().any(|above| above.covers(&part));
            if is_covered || only_what_ci_names && !workflows.mention(&part.path) {
                // A member of a workspace needs no set-up of its own, and may still be the app to show.
                let setup = if is_covered { Vec::new() } else { part.guess.setup };
                part.guess = Guess { setup, preview: part.guess.preview, ..Guess::default() };
            }
            parts.push(part);
        }
    }
    if parts.iter().filter(|part| part.guess.has_gate()).count() > MOST_PARTS {
        parts.truncate(at_root);
    }

    // A Makefile usually wraps what has been found already, with tools that set-up knows nothing of.
    let is_wrapper = root_has_tests
        || parts[at_root..].iter().any(|part| part.guess.has_gate() && make::mentions(root, &part.path));
    if let Some(mut part) = Stack::Make.part(root, workflows) {
        if is_wrapper {
            part.guess = Guess { preview: part.guess.preview, ..Guess::default() };
        }
        parts.push(part);
    }
    parts.extend(Stack::Pages.part(root, workflows));
    keep_needed(parts)
}

/// The same preview as [`find`] gives.
pub fn find_preview(root: &Folder) -> Option<String> {
    let workflows = Workflows::default();
    let folders = [root.clone()].into_iter().chain(subfolders(root, may_hold_app));
    let of_languages = folders.flat_map(|folder| languages(&folder, &workflows));
    let others = [Stack::Make, Stack::Pages].into_iter().filter_map(|stack| stack.part(root, &workflows));
    of_languages.chain(others).find_map(|part| part.preview())
}

fn languages(folder: &Folder, workflows: &Workflows) -> Vec<Part> {
    Stack::LANGUAGES.iter().filter_map(|stack| stack.part(folder, workflows)).collect()
}

fn keep_needed(parts: Vec<Part>) -> Vec<Part> {
    let previewed = parts.iter().position(|part| part.preview().is_some());
    let has_gates = parts.iter().any(|part| part.stack != Stack::Make && part.guess.has_gate());
    let is_needed = |at: usize, part: &Part| {
        // Commit hooks and a workspace's members use what the root's package.json installs.
        let is_installed_anyway = part.path.is_empty() && (!has_gates || part.stack == Stack::Node);
        part.guess.has_gate() || previewed == Some(at) || is_installed_anyway
    };
    parts.into_iter().enumerate().filter(|(at, part)| is_needed(*at, part)).map(|(_, part)| part).collect()
}

/// The folders below `root` that could hold a part, the shallowest first.
fn subfolders<'a>(root: &Folder<'a>, wanted: fn(&str) -> bool) -> impl Iterator<Item = Folder<'a>> {
    let children = move |folder: &Folder| -> Vec<String> {
        let paths =
            folder.folder_names().filter(|name| !is_side_folder(name)).map(|name| folder.path_of(name));
        paths.filter(|path| path.split('/').count() <= DEEPEST && wanted(path)).collect()
    };
    let mut waiting = VecDeque::from(children(root));
    let next = move || {
        let folder = root.folder(&waiting.pop_front()?);
        waiting.extend(children(&folder));
        Some(folder)
    };
    std::iter::from_fn(next).take(MOST_FOLDERS)
}

pub fn is_side_folder(name: &str) -> bool {
    name.starts_with(['.', '_']) || SIDE_FOLDERS.split(' ').any(|side| side.eq_ignore_ascii_case(name))
}

fn may_hold_app(path: &str) -> bool {
    path.is_empty()
        || APP_FOLDERS.contains(&path)
        || path.strip_prefix("apps/").is_some_and(|name| !name.contains('/'))
}

/// Where CI makes a `.env` file from a committed example, so does set-up.
fn settings_from_example(folder: &Folder, workflows: &Workflows) -> Option<String> {
    workflows.calls_in(folder).into_iter().find_map(|call| match call.words.as_slice() {
        [program, example, settings]
            if (program == "cp" || program == "mv") && settings.starts_with(".env") =>
        {
            let copy = format!("(test -e {0} || cp {1} {0})", shell::quote(settings), shell::quote(example));
            (folder.has(example) && !example.starts_with('-') && !settings.contains('/')).then_some(copy)
        }
        _ => None,
    })
}
