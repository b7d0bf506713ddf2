//! Projects whose commits go through a hook runner. Each bad change passes the tests, so only a hook can stop it.

use crate::job::write;
use crate::packages::NODE_FILES;
use crate::stack::{Changes, Stack, installed};

/// Refuses the files that it is given if one of them has a `debugger` statement.
const LINTER: &str = "#!/bin/sh\nif grep -l debugger \"$@\"; then echo \"forbidden statement\"; exit 1; fi\n";

const LINTED: Changes = Changes {
    good: "sed -i 's/a + b/b + a/' add.js",
    bad: "echo 'debugger;' >> add.js",
    complaint: "forbidden statement",
    tests: "npm test",
};

fn node_project(manifest: &str) -> Stack {
    let stack = Stack::new(&NODE_FILES);
    stack.project.write("package.json", manifest);
    stack.project.write("linter.sh", LINTER);
    stack
}

/// Husky is a dependency, which the project's `prepare` script runs.
fn husky_project(package: &str, prepare: &str) -> Stack {
    let stack = node_project(&format!(
        r#"{{"name": "add", "scripts": {{"test": "node --test", "prepare": "{prepare}"}},
            "devDependencies": {{"husky": "file:husky.tgz"}}, "lint-staged": {{"*.js": "sh linter.sh"}}}}"#
    ));
    let packages = installed("node/node_modules");
    stack.run(&format!("tar -czf husky.tgz -C '{}' {package}", packages.display()));
    stack.run("npm install --offline --no-audit");
    stack
}

#[test]
fn husky_8() {
    let stack = husky_project("husky8", "husky install");
    stack.run("npx husky add .husky/pre-commit 'sh linter.sh add.js'");
    stack.commit();
    stack.lands_only_the_good_change(LINTED);
}

#[test]
fn husky_9_with_lint_staged() {
    let stack = husky_project("husky9", "husky");
    stack.project.write(".husky/pre-commit", "lint-staged\n");
    stack.commit();
    stack.lands_only_the_good_change(LINTED);
}

#[test]
fn husky_9_with_commitlint() {
    let stack = husky_project("husky9", "husky");
    stack.project.write(".husky/commit-msg", "commitlint --edit \"$1\"\n");
    stack
        .project
        .write(".commitlintrc.json", r#"{"rules": {"type-enum": [2, "always", ["feat", "chore"]]}}"#);
    stack.commit();
    stack.lands_only_the_good_change(Changes {
        good: "MESSAGE='feat: add a note'",
        bad: "MESSAGE='oops: add a note'",
        complaint: "type must be one of",
        tests: "npm test",
    });
    assert!(stack.project.git("log --format=%s").contains("feat: add a note"));
}

#[test]
fn lefthook() {
    let stack = node_project(r#"{"scripts": {"test": "node --test"}}"#);
    let settings =
        "pre-commit:\n  commands:\n    lint:\n      glob: '*.js'\n      run: sh linter.sh {staged_files}\n";
    stack.project.write("lefthook.yml", settings);
    stack.run("lefthook install");
    stack.commit();
    stack.lands_only_the_good_change(LINTED);
}

/// The hooks' repository is gone by the time of the run, so only the person's cache has it.
#[test]
fn pre_commit_with_a_warm_cache() {
    let stack = node_project(r#"{"scripts": {"test": "node --test"}}"#);
    let hooks = stack.project.home().join("hooks");
    let manifest = "- id: lint\n  name: lint\n  entry: linter.sh\n  language: script\n  files: \\.js$\n";
    write(hooks.join(".pre-commit-hooks.yaml"), manifest);
    write(hooks.join("linter.sh"), LINTER);
    stack.run(
        "cd ~/hooks; chmod +x linter.sh; git init --quiet; git add --all
         git -c user.name=A -c user.email=a@example.com commit --quiet --message Hooks; git tag v1",
    );
    let settings =
        format!("repos:\n  - repo: {}\n    rev: v1\n    hooks:\n      - id: lint\n", hooks.display());
    stack.project.write(".pre-commit-config.yaml", &settings);
    stack.run("pre-commit install --install-hooks && rm -rf ~/hooks");
    stack.commit();
    let stashed = write(stack.project.home().join(".cache/pre-commit/patch1"), "another project's edits");
    let tests = format!("npm test && pre-commit run --all-files && test ! -e '{}'", stashed.display());
    stack.lands_only_the_good_change(Changes { tests: &tests, ..LINTED });
}
