use super::{Tree, WORKFLOW, check, package, workflow};
use crate::detect::{commands, has_source_code, preview};

#[test]
fn stacks_side_by_side_are_all_checked_but_not_examples() {
    let web = package(&[("test", "jest"), ("dev", "vite")]);
    check(
        &[
            ("services/api/go.mod", ""),
            ("web/package.json", &web),
            ("web/package-lock.json", ""),
            ("examples/a/go.mod", ""),
            ("docs/package.json", &web),
            ("Makefile", "test:\n\tcd web && npm test\n"),
        ],
        &[
            "setup: (cd web && npm ci) && (cd services/api && go mod download)",
            "check: (cd web && npm test) && (cd services/api && go test ./...)",
            "preview: (cd web && npm run dev)",
        ],
    );
}

#[test]
fn beside_a_root_with_tests_only_the_folders_that_ci_names_count() {
    let tested = package(&[("test", "jest"), ("lint", "eslint"), ("build", "tsc")]);
    let ci = "on: pull_request\njobs:\n  admin:\n    defaults: {run: {working-directory: ./admin}}\n    \
              steps: [{run: npm test && npm run lint}, {run: npm run build, continue-on-error: true}]";
    check(
        &[
            ("Cargo.toml", ""),
            ("admin/package.json", &tested),
            ("bindings/package.json", &tested),
            (WORKFLOW, ci),
        ],
        &[
            "setup: cargo fetch",
            "lint: (cd admin && npm run lint)",
            "check: cargo test && (cd admin && npm test)",
        ],
    );
}

#[test]
fn a_workflow_that_does_not_check_changes_is_no_evidence() {
    let vet = workflow(&["go vet ./..."]);
    for (path, text) in [
        (WORKFLOW, vet.replace("[push]", "{push: {tags: ['v*']}}")),
        (WORKFLOW, vet.replace("[push]", "[schedule]")),
        (WORKFLOW, vet.replace("jobs:", "jobs: [")),
        (".github/workflows/release.yml", vet.clone()),
    ] {
        check(&[("go.mod", ""), (path, &text)], &["setup: go mod download", "check: go test ./..."]);
    }
}

#[test]
fn names_from_the_repository_are_quoted() {
    for (folder, quoted) in [("my app; $(id)", "'my app; $(id)'"), ("-P", "./-P")] {
        let manifest = format!("{folder}/package.json");
        check(&[(&manifest, &package(&[("test", "jest")]))], &[&format!("check: (cd {quoted} && npm test)")]);
    }
}

#[test]
fn a_collection_of_projects_gets_no_check_rather_than_a_part_of_one() {
    let paths: Vec<_> = (0..30).map(|day| format!("day{day}/go.mod")).collect();
    check(&paths.iter().map(|path| (path.as_str(), "")).collect::<Vec<_>>(), &[]);
}

#[test]
fn a_large_tree_is_not_listed_whole() {
    let paths: Vec<_> = (0..2000).map(|at| format!("part{}/module{at}/a.c", at % 40)).collect();
    let contents: Vec<_> = paths.iter().map(|path| (path.as_str(), "")).collect();
    let tree = Tree::new(&contents);
    commands(&tree);
    assert!(tree.listings.take() < 450);
    preview(&tree);
    assert!(tree.listings.take() < 5);
}

#[test]
fn prose_and_settings_are_not_source_code() {
    let prose = [("README.md", ""), ("docs/conf.py", ""), ("eslint.config.js", ""), (".github/a.js", "")];
    assert!(!has_source_code(&Tree::new(&prose)));
    assert!(has_source_code(&Tree::new(&[("README.md", ""), ("a/b/c/d/Main.hs", "")])));
}
