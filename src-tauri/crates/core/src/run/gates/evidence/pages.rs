//! Which of a project's pages are photographed for a revision, and what a failed walk-through costs.

use nodgate_protocol::*;

use crate::evidence::addresses;
use crate::evidence::changed_tests::belongs_to_tests;
use crate::run::attempt::Revision;
use crate::run::phase::Hold;
use crate::run::retry::Setback;
use crate::run::{Feedback, PageComparison, Run};

pub fn are_shown(run: &Run, revision: &Revision) -> bool {
    let may_look_different = run.header.setup.means.preview.is_some()
        && !revision.snapshot.files.iter().all(|file| belongs_to_tests(&file.path));
    may_look_different || !revision.report.demonstration.walkthroughs.is_empty()
}

pub fn comparison(run: &Run, revision: &Revision) -> Result<PageComparison, Hold> {
    let setup = &run.header.setup;
    let shown = &revision.report.demonstration;
    let files = &revision.snapshot.files;
    let paths = files.iter().flat_map(|file| file.from.iter().chain([&file.path]));
    let added = files.iter().filter(|file| file.kind == ChangeKind::Added);
    Ok(PageComparison {
        grant: run.grant()?,
        revision: revision.snapshot.commit.clone(),
        install: setup.install.clone(),
        preview: setup.means.preview.clone(),
        check: setup.checks.first().cloned(),
        expected: shown
            .pages
            .iter()
            .cloned()
            .chain(paths.filter_map(|path| addresses::of_file(path)))
            .collect(),
        added: added.filter_map(|file| addresses::of_file(&file.path)).collect(),
        known: setup.means.pages.iter().filter_map(|address| addresses::normal(address)).collect(),
        walkthroughs: shown.walkthroughs.clone(),
        clock: run.header.started_at,
    })
}

pub fn setback(evidence: &Evidence) -> Option<Setback> {
    evidence.walkthroughs.iter().find_map(|walkthrough| {
        let after = walkthrough.after.as_ref()?;
        let number = after.failed_step?;
        let failed = walkthrough.steps.get(number.saturating_sub(1) as usize).cloned().unwrap_or_default();
        let message =
            text!("The walk-through \"{title}\" fails at step {number}: {failed}", title = walkthrough.title);
        let feedback = Feedback::note(format!("{}\n{}", message.english(), after.output).trim_end());
        Some(Setback::rejection(FailureCode::CheckFailed, message, vec![feedback]).blamed())
    })
}
