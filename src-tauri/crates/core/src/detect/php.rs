//! PHP, with Composer or without.

use serde_json::Value;

use super::Guess;
use super::files::{Folder, members, strings};
use super::shell::{self, Call};
use super::workflows::Workflows;

const PHPUNIT_SETTINGS: [&str; 3] = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];
const LINT_SCRIPTS: [&str; 7] = ["lint", "cs", "phpcs", "analyse", "analyze", "phpstan", "psalm"];
/// Scripts that call each other are followed this far.
const DEEPEST: usize = 3;
const MOST_LINES: usize = 12;

pub fn guess(folder: &Folder, workflows: &Workflows) -> Option<Guess> {
    let has_composer = folder.has("composer.json");
    if !has_composer && !folder.has_any(&PHPUNIT_SETTINGS) {
        return None;
    }
    let manifest = folder.json("composer.json");
    let script = |name: &str| {
        let calls = calls(&manifest, name, DEEPEST);
        (!calls.is_empty() && calls.iter().all(Call::suits_a_gate))
            .then(|| format!("composer run-script {name}"))
    };
    let in_ci = workflows.calls_in(folder);
    let is_gate =
        |name: &&str| in_ci.is_empty() || in_ci.iter().any(|call| call.runs("composer") && call.has(name));
    let is_laravel = folder.has("artisan");

    let mut setup = Vec::from_iter(has_composer.then(|| "composer install --no-interaction".to_owned()));
    if is_laravel && folder.has(".env.example") {
        setup.push("(test -e .env || cp .env.example .env) && php artisan key:generate".to_owned());
    }
    Some(Guess {
        setup,
        lint: LINT_SCRIPTS.into_iter().filter(is_gate).filter_map(script).collect(),
        check: Vec::from_iter(script("test").or_else(|| runner(folder, &manifest).map(str::to_owned))),
        preview: is_laravel.then(|| "php artisan serve --port $PORT".to_owned()),
        stands_alone: folder.has("composer.lock"),
        ..Guess::default()
    })
}

fn runner(folder: &Folder, manifest: &Value) -> Option<&'static str> {
    let mut packages = members(&manifest["require-dev"]).map(|(name, _)| name);
    if !manifest["require-dev"]["pestphp/pest"].is_null() {
        Some("vendor/bin/pest")
    } else if !folder.has_any(&PHPUNIT_SETTINGS) {
        None
    } else if packages.any(|name| name.contains("phpunit") || name.contains("testbench")) {
        Some("vendor/bin/phpunit")
    } else {
        Some("phpunit")
    }
}

fn calls(manifest: &Value, script: &str, depth: usize) -> Vec<Call> {
    let line_calls = |line: &str| match line.strip_prefix('@') {
        Some(other) if depth > 0 && !manifest["scripts"][other].is_null() => {
            calls(manifest, other, depth - 1)
        }
        _ => shell::calls(line),
    };
    strings(&manifest["scripts"][script]).into_iter().take(MOST_LINES).flat_map(line_calls).collect()
}
