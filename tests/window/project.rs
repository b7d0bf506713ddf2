//! A small project with a `command` worker, for tests that decide what the agent does.

use std::path::{Path, PathBuf};

use crate::desktop::Desktop;
use crate::driver::Window;

/// Runs `$BUILD` as the builder. As the reviewer it approves, with the findings in `signals/gaps`. Asked for
/// the project's commands, it answers with `signals/commands`.
const WORKER: &str = r#"
PROMPT=$(cat)
if [ "$NODGATE_TASK" = commands ]; then
  cat "$SIGNALS/commands" 2> /dev/null || echo '{"setup": "", "check": "", "reason": ""}'
  exit
fi
if [ "$NODGATE_ROLE" = reviewer ]; then
  echo "{\"schema_version\": \"review-result.v1\", \"verdict\": \"APPROVE\", \"gaps\": [$(cat "$SIGNALS/gaps" 2> /dev/null)]}"
  exit
fi
eval "$BUILD"
for rule in dry-violation-none plans-cc-markers-untouched all-declared-symbols-called \
  dod-items-verified-with-evidence no-existing-test-regression; do
  rules="$rules${rules:+,}{\"rule\": \"$rule\", \"verified\": true, \"evidence\": \"seen\"}"
done
echo "{\"schema_version\": \"worker-report.v1\", \"status\": \"completed\", \"summary\": \"Built.\", \"report\": \"$REPORT\", \"self_review\": [$rules]}"
"#;

/// The status bar.
pub const FOOT: &str = "#root > div > footer";

const ONE_TASK: &str = "\
| Task | Description | DoD | Depends | Status |
|---|---|---|---|---|
| 1 | Write the greeting | It says hello | - | cc:TODO |
";

/// Task 2 builds on task 1, and task 3 on neither.
pub const THREE_TASKS: &str = "\
| Task | Description | DoD | Depends | Status |
|---|---|---|---|---|
| 1 | Lay the floor | It is flat | - | cc:TODO |
| 2 | Raise the wall | It stands | 1 | cc:TODO |
| 3 | Plant the tree | It grows | - | cc:TODO |
";

/// `build` is the shell code of the builder's turn. It has `$PROMPT`, may set `$REPORT`, and can reach the folder `$SIGNALS`,
/// which the test knows as `signals`. Unless `files` say otherwise, the project has one task and no check.
pub fn with_builder(desktop: &Desktop, build: &str, files: &[(&str, &str)]) -> PathBuf {
    let signals = desktop.path("signals");
    std::fs::create_dir(&signals).unwrap();
    let config = format!(
        "[[workers]]\nid = 'tester'\nkind = 'command'\nprovider = 'local'\nallow_paths = [{signals:?}]\n\
         command = ['sh', '-ec', '''{WORKER}''']\nenv = {{ SIGNALS = {signals:?}, BUILD = {build:?} }}\n"
    );
    desktop.write("nodgate/config.toml", &config);
    desktop.repository("greeter", &[&[("Plans.md", ONE_TASK)], files].concat())
}

/// Opens the project and presses Run, which leads to the consent sheet, and unfolds that.
pub fn ask_to_run(desktop: &Desktop, project: &Path) -> Window {
    let window = desktop.open_folder(project);
    window.press("Plan");
    window.press("Run");
    window.see("Who receives it");
    window.see_in(FOOT, "Waiting for you");
    window.press("Show everything");
    window
}

/// Agrees to the consent sheet, which leads to the run.
#[track_caller]
pub fn agree(window: &Window) {
    window.press("Share and start");
    window.see("Timeline");
    window.see_gone("main", "This run waits for your consent");
}

/// Opens the project, runs its plan and agrees to the sheet.
pub fn run(desktop: &Desktop, project: &Path) -> Window {
    let window = ask_to_run(desktop, project);
    agree(&window);
    window
}

/// The file as the branch has it, once it does. A landing writes the files first, so they cannot tell.
pub fn landed(desktop: &Desktop, project: &Path, file: &str) -> String {
    crate::driver::eventually(&format!("{file} lands"), || {
        let is_there = !desktop.git(project, &["ls-tree", "HEAD", "--", file]).is_empty();
        is_there.then(|| desktop.git(project, &["show", &format!("HEAD:{file}")])).ok_or("it has not")
    })
}
