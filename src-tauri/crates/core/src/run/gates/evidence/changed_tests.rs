//! Which of a revision's tests are run without the rest of it.

use nodgate_protocol::FileChange;

use crate::evidence::changed_tests::belongs_to_tests;
use crate::run::attempt::Revision;
use crate::run::gates::checks;
use crate::run::phase::Hold;
use crate::run::{Check, Run, TaskIndex, TestComparison};

pub fn are_changed(run: &Run, at: TaskIndex, revision: &Revision) -> bool {
    let snapshot = &revision.snapshot;
    (!snapshot.signs.inline_tests.is_empty() || snapshot.files.iter().flat_map(test_paths).next().is_some())
        && run
            .header
            .setup
            .means
            .test_commands
            .last()
            .is_some_and(|last| checks::commands(run, at).contains(last))
}

pub fn comparison(run: &Run, at: TaskIndex, revision: &Revision) -> Result<TestComparison, Hold> {
    let snapshot = &revision.snapshot;
    let may_remove = |file: &FileChange| {
        let is_more_than_new_tests =
            file.removed > 0 || file.from.is_some() || file.path.ends_with("conftest.py");
        is_more_than_new_tests && test_paths(file).next().is_some()
    };
    Ok(TestComparison {
        check: Check { commands: run.header.setup.means.test_commands.clone(), ..checks::effect(run, at)? },
        files: snapshot.files.iter().flat_map(test_paths).cloned().collect(),
        inline: snapshot.signs.inline_tests.clone(),
        may_lose_tests: snapshot.files.iter().any(may_remove)
            || !snapshot.signs.tests_off.is_empty()
            || !snapshot.signs.inline_tests.is_empty(),
    })
}

fn test_paths(file: &FileChange) -> impl Iterator<Item = &String> {
    file.from.iter().chain([&file.path]).filter(|path| belongs_to_tests(path))
}
