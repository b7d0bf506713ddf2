use super::{WORKFLOW, check, package, workflow};

#[test]
fn the_lock_file_or_the_manifest_names_the_package_manager() {
    let manifest = r#"{"scripts": {"test": "jest"}, "devDependencies": {}}"#;
    for (file, setup, test) in [
        ("README", "npm install --no-package-lock", "npm test"),
        ("package-lock.json", "npm ci", "npm test"),
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
        ("yarn.lock", "yarn install --frozen-lockfile", "yarn test"),
        ("bun.lockb", "bun install --frozen-lockfile", "bun run test"),
    ] {
        check(
            &[("package.json", manifest), (file, "")],
            &[&format!("setup: {setup}"), &format!("check: {test}")],
        );
    }
    let berry = r#"{"packageManager": "yarn@4.1.0"}"#;
    check(
        &[("package.json", berry), ("yarn.lock", ""), ("package-lock.json", "")],
        &["setup: yarn install --immutable"],
    );
}

#[test]
fn a_placeholder_or_a_broken_manifest_gives_nothing() {
    check(&[("package.json", &package(&[("test", "echo \"Error: no test specified\" && exit 1")]))], &[]);
    check(&[("package.json", "[")], &[]);
}

#[test]
fn lint_typecheck_and_build_are_gates_unless_the_tests_run_them_anyway() {
    let mut scripts =
        vec![("lint", "eslint ."), ("typecheck", "tsc"), ("build", "vite build"), ("dev", "vite")];
    check(
        &[("package.json", &package(&scripts))],
        &["lint: npm run lint && npm run typecheck", "check: npm run build", "preview: npm run dev"],
    );
    scripts.extend([("pretest", "npm run lint"), ("test", "run-s type* && jest"), ("dev", "jest --watch")]);
    check(&[("package.json", &package(&scripts))], &["build: npm run build", "check: npm test"]);
}

#[test]
fn a_script_that_rewrites_watches_or_downloads_is_no_gate() {
    let scripts = [
        ("test", "node --test"),
        ("lint", "npm run style"),
        ("style", "eslint --fix ."),
        ("lint:check", "eslint ."),
        ("typecheck", "tsc -w"),
        ("build", "next build"),
    ];
    check(
        &[("package.json", &package(&scripts)), ("app/layout.tsx", "import {Inter} from 'next/font/google'")],
        &["lint: npm run lint:check", "check: npm test"],
    );
}

#[test]
fn tests_are_kept_from_watching() {
    let cases: [(&[_], _); 6] = [
        (&[("test", "vitest")], "check: CI=true npm test"),
        (&[("test", "vitest run")], "check: npm test"),
        (&[("test", "react-scripts test")], "check: CI=true npm test"),
        (&[("test", "jest --watchAll")], "check: npm test -- --watch=false --watchAll=false"),
        (&[("test", "jest --watch"), ("test:ci", "jest")], "check: npm run test:ci"),
        (&[("test", "playwright test"), ("test:unit", "jest")], "check: npm run test:unit"),
    ];
    for (scripts, expected) in cases {
        check(&[("package.json", &package(scripts))], &[expected]);
    }
}

#[test]
fn ci_says_which_scripts_are_kept_green_and_what_the_tests_need_first() {
    let scripts = [
        ("test", "jest"),
        ("lint", "eslint ."),
        ("tsc", "tsc"),
        ("build", "x"),
        ("db:migrate", "knex migrate:latest"),
    ];
    let ci = workflow(&[
        "npm install",
        "cp .env.example .env",
        "npm run lint || true",
        "npm run tsc",
        "npm run db:migrate",
        "npm test",
    ]);
    check(
        &[
            ("package.json", &package(&scripts)),
            ("package-lock.json", ""),
            (".env.example", ""),
            (WORKFLOW, &ci),
        ],
        &[
            "setup: (test -e .env || cp .env.example .env) && npm install --no-save",
            "lint: npm run tsc",
            "check: npm run db:migrate && npm test",
        ],
    );
}

#[test]
fn a_workspace_is_installed_once_and_its_members_scripts_stand_in_for_the_roots() {
    let app = r#"{"name": "a", "dependencies": {"b": "*"}, "scripts": {"test": "vitest", "build": "tsc", "dev": "vite"}}"#;
    let library = r#"{"name": "b", "scripts": {"test": "jest", "build": "tsc"}}"#;
    let members = [("apps/a/package.json", app), ("packages/b/package.json", library)];
    let pnpm = [("pnpm-workspace.yaml", "packages:\n  - apps/*\n  - 'packages/**'"), ("pnpm-lock.yaml", "")];
    check(
        &[members, pnpm].concat(),
        &[
            "setup: pnpm install --frozen-lockfile",
            "build: pnpm --recursive run build",
            "check: CI=true pnpm --recursive run test",
            "preview: (cd apps/a && pnpm run dev)",
        ],
    );
    let yarn =
        [("package.json", r#"{"workspaces": ["apps/*", "packages/*", "examples/*"]}"#), ("yarn.lock", "")];
    check(
        &[&members[..], &yarn, &[("examples/c/package.json", library)]].concat(),
        &[
            "setup: yarn install --frozen-lockfile",
            "build: (cd packages/b && yarn run build) && (cd apps/a && yarn run build)",
            "check: (cd packages/b && yarn test) && (cd apps/a && CI=true yarn test)",
            "preview: (cd apps/a && yarn run dev)",
        ],
    );
}

#[test]
fn a_root_script_is_judged_by_what_it_runs_in_the_members() {
    let root = r#"{"workspaces": ["a"], "scripts": {"test": "turbo run test", "lint": "turbo run lint"}}"#;
    check(
        &[
            ("package.json", root),
            ("a/package.json", &package(&[("test", "vitest"), ("lint", "eslint --fix")])),
        ],
        &["setup: npm install --no-package-lock", "check: CI=true npm test"],
    );
}
