use super::{Tree, WORKFLOW, check, workflow};
use crate::detect::commands;

#[test]
fn rust() {
    check(
        &[("Cargo.toml", "[dependencies]\naxum = '1'"), ("src/main.rs", "")],
        &["setup: cargo fetch", "check: cargo test", "preview: cargo run"],
    );
    let ci = workflow(&["cargo fmt --check", "cargo clippy -- -D warnings", "cargo test --all-features"]);
    let workspace = [("Cargo.toml", "[workspace]\nmembers = ['a']"), ("a/Cargo.toml", ""), (WORKFLOW, &ci)];
    let tests = "check: cargo test --workspace --all-features";
    check(&workspace, &["setup: cargo fetch", "lint: cargo fmt --check", tests]);
    check(
        &[&workspace[..], &[("rust-toolchain.toml", "[toolchain]\nchannel = '1.90'")]].concat(),
        &["setup: cargo fetch", "lint: cargo fmt --check && cargo clippy -- -D warnings", tests],
    );
}

#[test]
fn go() {
    check(
        &[("go.mod", ""), ("main.go", "http.ListenAndServe("), (WORKFLOW, &workflow(&["go vet ./..."]))],
        &["setup: go mod download", "lint: go vet ./...", "check: go test ./...", "preview: go run ."],
    );
    check(
        &[("go.work", ""), ("a/go.mod", ""), ("a/vendor/modules.txt", ""), ("b/go.mod", "")],
        &["setup: (cd b && go mod download)", "check: (cd a && go test ./...) && (cd b && go test ./...)"],
    );
}

#[test]
fn the_jvm_is_checked_offline_through_the_projects_wrapper_and_once_for_all_modules() {
    let cases: [(&[_], _); 4] = [
        (&[("pom.xml", "<module>a</module>"), ("a/pom.xml", "")], "mvn -B --offline test"),
        (&[("pom.xml", ""), ("mvnw", "#!/bin/sh"), ("build.gradle", "")], "./mvnw -B --offline test"),
        (&[("settings.gradle", ""), ("a/build.gradle", "")], "gradle --no-daemon --offline test"),
        (&[("build.gradle.kts", ""), ("gradlew", "")], "bash gradlew --no-daemon --offline test"),
    ];
    for (contents, expected) in cases {
        let found = commands(&Tree::new(contents));
        assert_eq!(found.check.as_deref(), Some(expected));
        assert!(!found.setup.unwrap().contains("--offline"));
    }
}

#[test]
fn ruby() {
    let install = "setup: bundle config set --local path .bundle/gems && echo '*' > .bundle/.gitignore && bundle install";
    check(
        &[("Gemfile", ""), (".rspec", ""), (WORKFLOW, &workflow(&["bundle exec rubocop"]))],
        &[install, "lint: bundle exec rubocop", "check: bundle exec rspec"],
    );
    check(&[("Rakefile", "Rake::TestTask.new")], &["check: rake test"]);
    check(
        &[
            ("Gemfile", ""),
            ("bin/rails", ""),
            ("config/application.rb", ""),
            ("config/database.yml", ""),
            ("test/a.rb", ""),
        ],
        &[
            install,
            "check: RAILS_ENV=test bundle exec rails db:test:prepare && bundle exec rails test",
            "preview: bundle exec rails server --port $PORT",
        ],
    );
}

#[test]
fn php() {
    let install = "setup: composer install --no-interaction";
    let scripts =
        r#"{"scripts": {"test": ["phpunit"], "phpstan": "phpstan", "lint": "@style", "style": "pint"}}"#;
    check(
        &[("composer.json", scripts)],
        &[install, "lint: composer run-script phpstan", "check: composer run-script test"],
    );
    check(
        &[("composer.json", r#"{"require-dev": {"phpunit/phpunit": "*"}}"#), ("phpunit.xml.dist", "")],
        &[install, "check: vendor/bin/phpunit"],
    );
}

#[test]
fn dotnet() {
    check(
        &[("My Shop.sln", "src/Shop/Shop.csproj Shop.Tests.csproj"), ("src/Shop/Shop.csproj", "")],
        &[
            "setup: dotnet restore './My Shop.sln'",
            "build: dotnet build './My Shop.sln' --no-restore",
            "check: dotnet test './My Shop.sln' --no-restore",
        ],
    );
    check(&[("game.sln", "game.vcxproj")], &[]);
}

#[test]
fn make_and_static_pages() {
    check(
        &[("Makefile", "deps:\nall test: deps\nserve:\nlint: style\nstyle:\n\t@black .\n")],
        &["setup: make deps", "check: make test", "preview: make serve"],
    );
    check(&[("Makefile", "test := 1\nall:\n\techo test: x\n")], &[]);
    check(
        &[("Makefile", "test:\n\tgotestsum\n"), ("go.mod", "")],
        &["setup: go mod download", "check: go test ./..."],
    );
    check(&[("index.html", "")], &["preview: python3 -m http.server --bind 127.0.0.1 $PORT"]);
}
