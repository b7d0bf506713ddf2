//! Node: a package's own scripts, and those of its workspace's members.

mod manager;
mod scripts;
mod workspace;

use self::manager::Manager;
use self::scripts::{Package, Reach};
use super::Guess;
use super::files::Folder;
use super::shell::{self, Call};
use super::workflows::Workflows;

/// The names that a script goes by, the most usual first.
const TEST: &[&str] = &["test", "test:ci", "test:run", "test:unit", "test-ci", "tests"];
const LINT: &[&str] = &["lint", "lint:check", "lint:ci", "check:lint", "eslint"];
const TYPES: &[&str] =
    &["typecheck", "type-check", "check-types", "check:types", "test:types", "types:check", "tsc"];
const FORMAT: &[&str] = &["format:check", "check:format", "fmt:check", "prettier:check", "check-format"];
const CHECK: &[&str] = &["check"];
const BUILD: &[&str] = &["build"];
const PREVIEW: &[&str] = &["dev", "start", "serve"];

const TEST_RUNNERS: [&str; 4] = ["vitest", "jest", "mocha", "ava"];

pub fn guess(folder: &Folder, workflows: &Workflows) -> Option<Guess> {
    let package = Package::read(folder)?;
    let in_ci = workflows.calls_in(folder);
    let members = workspace::members(&package);
    let manager = Manager::of(&package);
    let node = Node { package: &package, members: &members, manager };

    let tests = node.gate(TEST, Kind::Tests);
    let run_by_ci = package.reach(in_ci.iter().copied(), &members);
    let mut already_run = tests.as_ref().map(|gate| gate.scripts.clone()).unwrap_or_default();
    let mut gate = |names: &[&str], kind: Kind| {
        let gate = node.gate(names, kind)?;
        // Where CI runs this package's scripts, one that it leaves out is not kept green.
        let is_kept_green =
            run_by_ci.scripts.is_empty() || names.iter().any(|name| run_by_ci.has_script(name));
        let is_new = !already_run.iter().any(|script| names.contains(&script.as_str()));
        (is_kept_green && is_new).then(|| {
            already_run.extend(gate.scripts);
            gate.command
        })
    };
    let lint = [CHECK, LINT, TYPES, FORMAT].into_iter().filter_map(|names| gate(names, Kind::Lint)).collect();
    let build = Vec::from_iter(gate(BUILD, Kind::Build));

    let mut setup = Vec::from_iter(manager.install(&package, &in_ci));
    // It downloads Prisma's engines.
    if run_by_ci.calls.iter().any(|call| call.runs("prisma") && call.has("generate")) {
        setup.push(manager.exec("prisma generate"));
    }
    let check = tests.map(|gate| node.migration(&in_ci).into_iter().chain([gate.command]).collect());
    Some(Guess {
        setup,
        lint,
        build,
        check: check.unwrap_or_default(),
        preview: node.preview(),
        covers_subfolders: workspace::is_root(&package),
        stands_alone: manager::has_lock_file(folder),
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Tests,
    Lint,
    Build,
}

struct Gate {
    command: String,
    /// The scripts that it runs, its own among them.
    scripts: Vec<String>,
}

/// A script that can serve as a gate.
struct Choice<'a> {
    name: &'a str,
    /// Variables and arguments that keep it from watching.
    variables: &'static str,
    arguments: &'static str,
    reach: Reach,
}

struct Node<'a> {
    package: &'a Package<'a>,
    members: &'a [Package<'a>],
    manager: Manager,
}

impl Node<'_> {
    /// The root's script, or else the members' own.
    fn gate(&self, names: &[&str], kind: Kind) -> Option<Gate> {
        if let Some(choice) = choose(self.package, self.members, names, kind) {
            return Some(Gate { command: self.command(&choice), scripts: choice.reach.scripts });
        }
        let products = self.members.iter().filter(|member| !workspace::is_side_member(self.package, member));
        let chosen: Vec<_> =
            products.filter_map(|member| Some((member, choose(member, &[], names, kind)?))).collect();
        let (_, first) = chosen.first()?;
        let scripts = first.reach.scripts.iter();
        let scripts =
            scripts.filter(|script| chosen.iter().all(|(_, choice)| choice.reach.has_script(script)));

        let is_uniform =
            chosen.iter().all(|(_, choice)| choice.name == first.name && choice.arguments.is_empty())
                && self.members.iter().filter(|member| member.script(first.name).is_some()).count()
                    == chosen.len();
        // Only a build depends on the order, and not every package manager follows the dependencies.
        let all_at_once = self
            .manager
            .run_in_members(first.name)
            .filter(|_| is_uniform && (kind != Kind::Build || self.manager != Manager::Npm));
        let command = all_at_once.map(|command| {
            let variables = chosen.iter().map(|(_, choice)| choice.variables).max().unwrap_or_default();
            format!("{variables}{command}")
        });
        let one_by_one = || {
            let each = chosen.iter().map(|(member, choice)| {
                shell::inside(workspace::path(self.package, member), &self.command(choice))
            });
            each.collect::<Vec<_>>().join(" && ")
        };
        Some(Gate { command: command.unwrap_or_else(one_by_one), scripts: scripts.cloned().collect() })
    }

    fn command(&self, choice: &Choice) -> String {
        format!("{}{}", choice.variables, self.manager.run(choice.name, choice.arguments))
    }

    /// Each job's database starts empty, so the tests need the tables that CI makes for them.
    fn migration(&self, in_ci: &[&Call]) -> Option<String> {
        in_ci.iter().find_map(|call| {
            let by_prisma = call
                .after("prisma")
                .filter(|words| *words == ["migrate", "deploy"] || *words == ["db", "push"]);
            let by_prisma = by_prisma.map(|words| self.manager.exec(&format!("prisma {}", words.join(" "))));
            let scripts = self.package.scripts_started_by(call);
            let script = scripts.iter().find(|name| name.split([':', '-']).any(|word| word == "migrate"));
            by_prisma.or_else(|| script.map(|name| self.manager.run(name, "")))
        })
    }

    fn preview(&self) -> Option<String> {
        let serves = |name: &&&str| {
            let reach = self.package.reach_of(name, &[]);
            let is_test = |call: &Call| TEST_RUNNERS.iter().any(|runner| call.runs(runner));
            self.package.script(name).is_some() && !reach.calls.iter().any(is_test)
        };
        PREVIEW.iter().find(serves).map(|name| self.manager.run(name, ""))
    }
}

fn choose<'a>(package: &Package, members: &[Package], names: &[&'a str], kind: Kind) -> Option<Choice<'a>> {
    let choice = |name: &'a str| {
        let reach = package.reach_of(name, members);
        let is_ready = |call: &Call| match kind {
            Kind::Tests => !call.watches() && !call.starts_with(&["ng", "test"]) && !call.needs_the_outside(),
            Kind::Lint | Kind::Build => call.suits_a_gate() && !downloads_fonts(package, call),
        };
        // Arguments reach only the script's last call.
        let last = shell::calls(package.script(name)?).pop()?;
        let arguments = if kind == Kind::Tests { arguments_against_watching(&last) } else { "" };
        let is_usable =
            reach.calls.iter().all(|call| is_ready(call) || !arguments.is_empty() && *call == last);
        let variables = if reach.calls.iter().any(watches_outside_ci) { "CI=true " } else { "" };
        is_usable.then_some(Choice { name, variables, arguments, reach })
    };
    names.iter().filter_map(|name| choice(name)).min_by_key(|choice| !choice.arguments.is_empty())
}

fn arguments_against_watching(call: &Call) -> &'static str {
    if call.runs("jest") && call.watches() {
        "--watch=false --watchAll=false"
    } else if call.starts_with(&["ng", "test"]) {
        "--watch=false"
    } else {
        ""
    }
}

fn watches_outside_ci(call: &Call) -> bool {
    let is_create_react_app =
        ["react-scripts", "craco", "react-app-rewired"].iter().any(|tool| call.runs(tool));
    call.runs("vitest") && !call.has_any(&["run", "--run"]) || is_create_react_app && call.has("test")
}

/// Next.js fetches Google's fonts during a build, which has no network.
fn downloads_fonts(package: &Package, call: &Call) -> bool {
    let imports_fonts = |path: &str| {
        let folder = package.folder.folder(path);
        let mut names = folder
            .file_names()
            .filter(|name| ["layout.", "_app.", "fonts."].iter().any(|stem| name.starts_with(stem)));
        names.any(|name| folder.text(name).contains("next/font/google"))
    };
    call.starts_with(&["next", "build"])
        && ["app", "src/app", "pages", "src/pages"].into_iter().any(imports_fonts)
}
