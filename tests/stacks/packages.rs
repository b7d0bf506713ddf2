//! Projects whose tests need what their package tool installs.

use crate::index;
use crate::job::write;
use crate::stack::{Changes, Stack};

pub const NODE_FILES: [(&str, &str); 3] = [
    (".gitignore", "node_modules\n"),
    ("add.js", "module.exports = (a, b) => a + b;\n"),
    (
        "add.test.js",
        "require('node:test')('adds up', () => require('node:assert').equal(require('./add')(2, 3), 5));\n",
    ),
];

const PYTHON_FILES: [(&str, &str); 3] = [
    (".gitignore", ".venv\n__pycache__\n"),
    ("add.py", "def add(a, b):\n    return a + b\n"),
    ("test_add.py", "from add import add\n\n\ndef test_adds_up():\n    assert add(2, 3) == 5\n"),
];

fn python_changes(tests: &str) -> Changes<'_> {
    Changes {
        good: "sed -i 's/a + b/b + a/' add.py",
        bad: "sed -i 's/ + / - /' add.py",
        complaint: "test_adds_up",
        tests,
    }
}

#[test]
fn pnpm() {
    let stack = Stack::new(&NODE_FILES);
    let manifest = r#"{"scripts": {"test": "node --test"}, "dependencies": {"same": "file:vendor/same"}}"#;
    stack.project.write("package.json", manifest);
    stack.project.write("vendor/same/package.json", r#"{"name": "same", "version": "1.0.0"}"#);
    stack.project.write("vendor/same/index.js", "module.exports = (value) => value;\n");
    stack.project.write("add.js", "module.exports = (a, b) => require('same')(a + b);\n");
    stack.run("pnpm install --offline");
    stack.commit();
    stack.lands_only_the_good_change(Changes {
        good: "sed -i 's/a + b/b + a/' add.js",
        bad: "sed -i 's/ + / - /' add.js",
        complaint: "adds up",
        tests: "pnpm test",
    });
}

/// The index is named only in the person's own settings.
#[test]
fn uv() {
    let stack = Stack::new(&PYTHON_FILES);
    let settings = format!("[[index]]\nurl = '{}'\ndefault = true\n", *index::URL);
    write(stack.project.home().join(".config/uv/uv.toml"), &settings);
    let manifest = "[project]\nname = 'add'\nversion = '1.0'\nrequires-python = '>=3.11'\n\n\
                    [dependency-groups]\ndev = ['pytest']\n";
    stack.project.write("pyproject.toml", manifest);
    stack.run("uv lock");
    stack.commit();
    stack.lands_only_the_good_change(python_changes("uv run --offline pytest"));
}

/// Poetry keeps its environment in the home folder.
#[test]
fn poetry() {
    let stack = Stack::new(&PYTHON_FILES);
    let manifest = format!(
        "[tool.poetry]\npackage-mode = false\n\n[tool.poetry.dependencies]\npython = '^3.11'\n\n\
         [tool.poetry.group.dev.dependencies]\npytest = '*'\n\n[[tool.poetry.source]]\nname = 'ours'\nurl = '{}'\n",
        *index::URL
    );
    stack.project.write("pyproject.toml", &manifest);
    stack.run("poetry lock");
    stack.commit();
    stack.lands_only_the_good_change(python_changes("poetry run python -m pytest"));
}

/// The dependency is in a folder that the person's settings put in crates.io's place.
#[test]
fn cargo() {
    let source = "pub fn add(a: i8, b: i8) -> i8 {\n    same::same(a + b)\n}\n\n\
                  #[test]\nfn adds_up() {\n    assert_eq!(add(2, 3), 5);\n}\n";
    let stack = Stack::new(&[
        (".gitignore", "/target\n"),
        ("Cargo.toml", "[package]\nname = \"add\"\nedition = \"2021\"\n\n[dependencies]\nsame = \"1\"\n"),
        ("src/lib.rs", source),
    ]);
    let crates = stack.project.home().join("crates");
    write(
        crates.join("same/Cargo.toml"),
        "[package]\nname = \"same\"\nversion = \"1.0.0\"\nedition = \"2021\"\n",
    );
    write(crates.join("same/src/lib.rs"), "pub fn same(value: i8) -> i8 { value }\n");
    write(crates.join("same/.cargo-checksum.json"), r#"{"files": {}}"#);
    let settings = format!(
        "[source.crates-io]\nreplace-with = 'ours'\n[source.ours]\ndirectory = '{}'\n",
        crates.display()
    );
    write(stack.project.home().join(".cargo/config.toml"), &settings);
    stack.run("cargo generate-lockfile");
    stack.commit();
    stack.lands_only_the_good_change(Changes {
        good: "sed -i 's/a + b/b + a/' src/lib.rs",
        bad: "sed -i 's/ + / - /' src/lib.rs",
        complaint: "adds_up",
        tests: "cargo test --offline",
    });
}

#[test]
fn git_lfs() {
    let test = "require('node:test')('reads the model', () =>\n  \
                require('node:assert').match(require('node:fs').readFileSync('model.bin', 'utf8'), /^weights/));\n";
    let stack = Stack::new(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("model.test.js", test),
        ("model.bin", "weights 1\n"),
    ]);
    stack.run("git lfs install && git lfs track '*.bin'");
    stack.commit();
    stack.lands_only_the_good_change(Changes {
        good: "echo 'weights 2' > second.bin",
        bad: "echo noise > model.bin",
        complaint: "reads the model",
        tests: "npm test",
    });
    assert!(stack.project.git("show main:second.bin").starts_with("version https://git-lfs"));
    assert_eq!(
        stack.run("rm second.bin && git checkout --quiet second.bin && cat second.bin"),
        "weights 2\n"
    );
}

/// Each task makes the project depend on a crate of its own. The first one's first try breaks another crate.
#[test]
fn cargo_builds_a_dependency_once_and_writes_a_lock_file_that_clashes_anew() {
    let manifest =
        |name: &str| format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n");
    let stack = Stack::new(&[
        (".gitignore", "/target\n"),
        (
            "Cargo.toml",
            &(manifest("shop") + "\n[dependencies]\nflour.path = \"flour\"\nsalt.path = \"salt\"\n"),
        ),
        ("src/lib.rs", "#[test]\nfn weighs() {\n    assert_eq!(flour::GRAMS, 500);\n}\n"),
        ("flour/Cargo.toml", &manifest("flour")),
        ("flour/src/lib.rs", "pub const GRAMS: u32 = 500;\n"),
    ]);
    let project = &stack.project;
    for name in ["loaf1", "loaf2", "salt"] {
        project.write(&format!("{name}/Cargo.toml"), &manifest(name));
        project.write(&format!("{name}/src/lib.rs"), "");
    }
    stack.run("cargo generate-lockfile");
    stack.commit();
    project.builder(
        "case $NODGATE_TASK$NODGATE_ROUND in
           11) sed -i s/500/400/ flour/src/lib.rs;;
           *) sed -i s/400/500/ flour/src/lib.rs; echo \"loaf$NODGATE_TASK.path = 'loaf$NODGATE_TASK'\" >> Cargo.toml;;
         esac
         cargo update --workspace --offline",
    );
    // A second check at once would get a new folder, where cargo takes the project's own crates for newer than the build.
    project.nodgate("work all --external-policy allow --parallel 1").exits(3);
    assert!(project.prompt("builder-1-2").contains("weighs"), "a stale build passed for the changed file");
    let check_of_second = project.detail("2")["proposal"]["checks"][0].take();
    let libraries = stack.run("find \"$NODGATE_HOME\" -name 'libsalt-*.rlib' -path '*/layer/*'");
    assert_eq!(libraries.lines().count(), 1, "{libraries}");
    let log =
        String::from_utf8(project.plain(&format!("log {}", check_of_second["job"].as_str().unwrap())).stdout)
            .unwrap();
    assert!(log.contains("Compiling loaf2") && !log.contains("Compiling salt"), "{log}");

    project.approve("1").exits(0);
    project.approve("2");
    project.nodgate("wait r1").exits(3);
    project.approve("2").exits(0);
    assert!(!project.calls().contains(&"builder 2 2".to_owned()));
    stack.run("cargo test --locked --offline && grep -q loaf1 Cargo.lock && grep -q loaf2 Cargo.lock");
}
