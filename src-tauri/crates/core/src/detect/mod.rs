//! Guesses a project's commands from its files. A guess is only ever offered: it runs after the person has
//! seen it on a consent sheet, or beside "Try it".
//!
//! Every stack's guess keeps to these rules:
//!
//! - Set-up has the network and checks do not, so set-up fetches all that the checks need.
//! - Set-up runs again when a file that it read changes, so it reads sources only where the tool must.
//! - No gate rewrites files, watches them or needs a terminal.
//! - A name from the repository is quoted before it enters a command.
//! - Only the folders that are looked at are listed, so the cost does not follow the size of the tree.

mod dotnet;
mod environment;
mod files;
mod go;
mod gradle;
mod make;
mod maven;
mod node;
mod pages;
mod parts;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod source;
#[cfg(test)]
mod tests;
mod workflows;

use nodgate_protocol::{Commands, Environment};

use self::files::Folder;
pub use self::files::{Entry, EntryKind, Files};
use self::parts::Part;
pub use self::source::has_source_code;
use self::workflows::Workflows;

/// On Windows, `python3` only opens the Microsoft Store.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// What one stack would run in one folder.
#[derive(Debug, Default)]
struct Guess {
    setup: Vec<String>,
    lint: Vec<String>,
    build: Vec<String>,
    check: Vec<String>,
    preview: Option<String>,
    /// Its commands take in the same stack's folders below it, as a workspace's do.
    covers_subfolders: bool,
    /// It installs apart from the folders above it, as one with its own lock file does.
    stands_alone: bool,
}

impl Guess {
    fn has_gate(&self) -> bool {
        !(self.lint.is_empty() && self.build.is_empty() && self.check.is_empty())
    }
}

pub fn commands(files: &dyn Files) -> Commands {
    let root = Folder::root(files);
    let workflows = Workflows::read(&root);
    let parts = parts::find(&root, &workflows);
    let setup = join(&parts, |guess| &guess.setup);
    let mut lint = join(&parts, |guess| &guess.lint);
    let mut build = join(&parts, |guess| &guess.build);
    // Without tests, the strongest gate that there is serves as the check.
    let check = join(&parts, |guess| &guess.check).or_else(|| build.take()).or_else(|| lint.take());
    Commands {
        detected: check.is_some() || setup.is_some(),
        preview: parts.iter().find_map(Part::preview),
        environment: environment::of(&workflows),
        setup,
        lint,
        build,
        check,
    }
}

/// The preview alone, which looks at far fewer folders than [`commands`].
pub fn preview(files: &dyn Files) -> Option<String> {
    parts::find_preview(&Folder::root(files))
}

/// The services and variables alone, which reads only the CI workflows.
pub fn environment(files: &dyn Files) -> Environment {
    environment::of(&Workflows::read(&Folder::root(files)))
}

fn join(parts: &[Part], commands: impl Fn(&Guess) -> &Vec<String>) -> Option<String> {
    let each = parts.iter().filter(|part| !commands(&part.guess).is_empty());
    let each: Vec<_> =
        each.map(|part| shell::inside(&part.path, &commands(&part.guess).join(" && "))).collect();
    (!each.is_empty()).then(|| each.join(" && "))
}
