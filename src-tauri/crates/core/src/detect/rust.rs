//! Rust, with Cargo.

use super::Guess;
use super::files::Folder;
use super::shell::{self, Call};
use super::workflows::Workflows;

const SERVERS: [&str; 4] = ["actix-web", "axum", "rocket", "warp"];

pub fn guess(folder: &Folder, workflows: &Workflows) -> Option<Guess> {
    if !folder.has("Cargo.toml") {
        return None;
    }
    let manifest = folder.toml("Cargo.toml");
    let workspace = &manifest["workspace"];
    let mut check = "cargo test".to_owned();
    // Default members are the project's own choice of what a plain `cargo test` covers.
    if !workspace["members"].is_null() && workspace["default-members"].is_null() {
        check += " --workspace";
    }
    let mut tests_in_ci = workflows.calls_in(folder);
    tests_in_ci
        .retain(|call| call.starts_with(&["cargo", "test"]) || call.starts_with(&["cargo", "nextest"]));
    if !tests_in_ci.is_empty() && tests_in_ci.iter().all(|call| call.has("--all-features")) {
        check += " --all-features";
    }
    let serves =
        folder.has("src/main.rs") && SERVERS.iter().any(|name| !manifest["dependencies"][name].is_null());
    Some(Guess {
        setup: vec!["cargo fetch".to_owned()],
        lint: lint(folder, workflows),
        check: vec![check],
        preview: serves.then(|| "cargo run".to_owned()),
        covers_subfolders: !workspace.is_null(),
        stands_alone: folder.has("Cargo.lock"),
        ..Guess::default()
    })
}

fn lint(folder: &Folder, workflows: &Workflows) -> Vec<String> {
    let on_stable = workflows.jobs.iter().filter(|job| !job.mentions("nightly"));
    let calls: Vec<&Call> = on_stable.flat_map(|job| job.calls_in(folder)).collect();
    let as_in_ci = |tool: &str| {
        let is_it =
            |call: &&&Call| call.starts_with(&["cargo", tool]) && call.is_literal() && call.suits_a_gate();
        calls.iter().find(is_it).map(|call| shell::quote_all(&call.words))
    };
    // Each release of Clippy has new lints, so its verdict is the project's only on a pinned toolchain.
    let toolchain = folder.toml("rust-toolchain.toml");
    let is_pinned =
        toolchain["toolchain"]["channel"].as_str().is_some_and(|channel| channel.starts_with("1."));
    [as_in_ci("fmt"), as_in_ci("clippy").filter(|_| is_pinned)].into_iter().flatten().collect()
}
