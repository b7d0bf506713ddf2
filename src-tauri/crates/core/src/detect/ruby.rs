//! Ruby, with Bundler or without.

use super::Guess;
use super::files::Folder;
use super::workflows::Workflows;

/// The system's gem folder cannot be written in the sandbox.
const INSTALL: &str =
    "bundle config set --local path .bundle/gems && echo '*' > .bundle/.gitignore && bundle install";
const LOAD_ALL_TESTS: &str =
    r#"ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].each { |file| require file }'"#;

pub fn guess(folder: &Folder, workflows: &Workflows) -> Option<Guess> {
    let has_bundle = folder.has("Gemfile");
    if !has_bundle && !folder.has("Rakefile") && !folder.file_names().any(|name| name.ends_with(".gemspec")) {
        return None;
    }
    let run = |command: &str| if has_bundle { format!("bundle exec {command}") } else { command.to_owned() };
    let is_rails = folder.has("bin/rails") && folder.has("config/application.rb");

    let mut check = Vec::from_iter(tests(folder, is_rails).map(run));
    if is_rails && !check.is_empty() && folder.has("config/database.yml") {
        check.insert(0, format!("RAILS_ENV=test {}", run("rails db:test:prepare")));
    }
    let calls = workflows.calls_in(folder);
    let is_in_ci = |linter: &&str| calls.iter().any(|call| call.runs(linter) && call.suits_a_gate());
    Some(Guess {
        setup: Vec::from_iter(has_bundle.then(|| INSTALL.to_owned())),
        lint: ["rubocop", "standardrb"].into_iter().filter(is_in_ci).map(run).collect(),
        check,
        preview: is_rails.then(|| run("rails server --port $PORT")),
        stands_alone: folder.has("Gemfile.lock"),
        ..Guess::default()
    })
}

fn tests(folder: &Folder, is_rails: bool) -> Option<&'static str> {
    let rakefile = folder.text("Rakefile");
    if folder.has_any(&[".rspec", "spec/spec_helper.rb"]) {
        Some("rspec")
    } else if is_rails {
        folder.has_folder("test").then_some("rails test")
    } else if rakefile.contains("TestTask") || rakefile.contains("task :test") {
        Some("rake test")
    } else {
        folder.folder("test").file_names().any(|name| name.ends_with(".rb")).then_some(LOAD_ALL_TESTS)
    }
}
