//! The modules of the engine, and those of the core, depend one way. A new one of the engine takes a place in [`LAYERS`].

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use nodgate_core::dag::Dag;
use regex::Regex;

/// From the top down. A module may name only the modules after it.
const LAYERS: [&[&str]; 7] = [
    // Request handlers, in the daemon and on a runner.
    &["api", "on_runner"],
    // Stores each step of a run, and starts its jobs.
    &["runtime"],
    // Carries out one job.
    &["effects"],
    // What a job is made from.
    &[
        "usage",
        "consent",
        "runners",
        "contracts",
        "citations",
        "practice",
        "prompts",
        "projects",
        "agents",
        "sample",
    ],
    // Adapters to files, git and SQLite.
    &["pictures", "browser", "forge", "keyring", "settings", "plans", "sharing", "workspace", "git", "store"],
    // The executor and the sandbox.
    &["process"],
    // The operating system.
    &["app_image", "upgrade", "records", "removal", "error", "crash", "threads", "platform"],
];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| rust_files(&entry.path())).collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// The first name of each path that starts at the crate's root, in a file that is `depth` modules below it.
fn names_from_root(source: &str, depth: usize) -> BTreeSet<String> {
    let pattern = |pattern: &str| Regex::new(pattern).expect("a valid pattern");
    let source = pattern(r"(?m)^\s*//.*").replace_all(source, "");
    // In a file's own tests, `super` is the file.
    let tests_at = source.find("#[cfg(test)]\nmod tests {").unwrap_or(source.len());
    let tokens = pattern(r"\w+|[{},]");
    let mut names = BTreeSet::new();
    for (code, depth) in [(&source[..tests_at], depth), (&source[tests_at..], depth + 1)] {
        let from_root = pattern(&format!(r"(?:\bcrate::|(?:\bsuper::){{{depth}}})(\w+|\{{[^;]*)"));
        for path in from_root.captures_iter(code) {
            let mut nesting = 0;
            let mut is_first = true;
            for token in tokens.find_iter(&path[1]).map(|token| token.as_str()) {
                match token {
                    "{" => nesting += 1,
                    "}" => nesting -= 1,
                    "," => is_first = nesting == 1,
                    name if std::mem::take(&mut is_first) => _ = names.insert(name.to_owned()),
                    _ => {}
                }
            }
        }
    }
    names
}

/// The modules at the top of a crate, each with the names that its files take from the crate's root.
fn modules(name: &str) -> BTreeMap<String, BTreeSet<String>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
    let mut modules = BTreeMap::<_, BTreeSet<_>>::new();
    for file in rust_files(&root) {
        let mut path = file.strip_prefix(&root).expect("a file of the crate").with_extension("");
        if path.ends_with("mod") {
            path.pop();
        }
        let module = path.iter().next().and_then(|name| name.to_str()).expect("a module's name");
        // The run's scenarios are played in every mode.
        if !["lib", "layers"].contains(&module) && !path.starts_with("run/tests") {
            let names =
                names_from_root(&fs::read_to_string(&file).expect("a source file"), path.iter().count());
            modules
                .entry(module.to_owned())
                .or_default()
                .extend(names.into_iter().filter(|name| name != module));
        }
    }
    modules
}

#[test]
fn no_module_of_the_engine_names_one_above_it() {
    let order = LAYERS.concat();
    let mut upward = Vec::new();
    for (module, names) in modules("engine") {
        let place = order.iter().position(|name| *name == module);
        let allowed = &order[place.unwrap_or_else(|| panic!("`{module}` has no place in LAYERS"))..];
        // The clock is all that modules take from `lib.rs`, whose exports would be a way round the order.
        let refused = names.iter().filter(|name| *name != "now" && !allowed.contains(&name.as_str()));
        upward.extend(refused.map(|name| format!("{module} names {name}")));
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn the_modules_of_the_core_form_no_cycle_and_so_the_run_knows_no_mode() {
    let modules = modules("core");
    let order: Vec<_> = modules.keys().collect();
    let places =
        |names: &BTreeSet<String>| (0..order.len()).filter(|&at| names.contains(order[at])).collect();
    let cycles = Dag::new(modules.values().map(places).collect()).cycles();
    assert!(modules["modes"].contains("run"));
    assert_eq!(Vec::from_iter(cycles.iter().flatten().map(|&at| order[at])), [""; 0]);
}

#[test]
fn every_way_of_naming_a_module_is_seen() {
    let source = "// crate::comment\nuse crate::{a::{x, y}, b};\nuse super::sibling;\nfn f() { super::super::c::g(crate::d::Z) }";
    assert_eq!(Vec::from_iter(names_from_root(source, 2)), ["a", "b", "c", "d"]);
}
