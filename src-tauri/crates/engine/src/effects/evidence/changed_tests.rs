//! Runs a revision's tests with and without the rest of it, as its checks were run.

use git2::Oid;
use nodgate_core::evidence::changed_tests::{self, TestFile, TestRun};
use nodgate_core::evidence::test_commands;
use nodgate_core::evidence::test_results::TestResults;
use nodgate_core::run::{Check, Outcome, TestComparison};
use nodgate_core::secrets;
use nodgate_protocol::{Evidence, Failure, FailureCategory, FailureCode, text};
use serde_json::Value;

use crate::effects::commands::Subject;
use crate::effects::copies::Copies;
use crate::effects::{JobContext, interrupted};
use crate::error::{EngineError, EngineResult};
use crate::git::tree::{self, Entry};
use crate::process::sandbox::NetworkPolicy;
use crate::process::{Ending, MAIN};
use crate::{pictures, records, removal};

impl JobContext<'_> {
    pub(in crate::effects) fn compare_tests(&self, comparison: &TestComparison) -> Result<Outcome, Failure> {
        super::gathered(self.test_evidence(comparison), |why| Evidence {
            tests_note: Some(text!("The tests were not compared.").then(why)),
            ..Evidence::default()
        })
    }

    fn test_evidence(&self, comparison: &TestComparison) -> Result<Evidence, Failure> {
        let check = &comparison.check;
        let permit = self.permit(&check.grant)?;
        let copies = self.copies(&permit, &[], None)?;
        let (base, changed) = self.objects.patch(&check.revision)?;
        let views = (copies.shared(base)?.files, copies.shared(changed)?.files);
        let paths = comparison.files.iter().chain(&comparison.inline);
        let files = paths.map(|path| self.test_file(views, path)).collect::<EngineResult<Vec<_>>>()?;

        let subjects = [changed, self.with_only_tests(comparison, base, changed)?, base]
            .map(|tree| copies.subject(tree));
        let [after, before, base] = subjects;
        let (after, before, base) = (after?, before?, base?);
        let is_private = after.is_private || before.is_private || base.is_private;
        let run = |subject: &Subject, name: &str| {
            let run = copies.test_run(check, subject, name)?;
            Ok::<_, Failure>(if is_private { changed_tests::named_in(&files, run) } else { run })
        };
        let after = run(&after, MAIN)?;
        let before = run(&before, "before")?;
        let base = comparison.may_lose_tests.then(|| run(&base, "base")).transpose()?;
        Ok(changed_tests::evidence(&files, base.as_ref(), &before, &after))
    }

    fn test_file(&self, (old, new): (Oid, Oid), path: &str) -> EngineResult<TestFile> {
        let read = |id| {
            Ok::<_, EngineError>(
                String::from_utf8_lossy(&tree::read(&self.objects, id, path)?.unwrap_or_default()).into(),
            )
        };
        Ok(TestFile { path: path.to_owned(), old: read(old)?, new: read(new)? })
    }

    fn with_only_tests(&self, comparison: &TestComparison, base: Oid, changed: Oid) -> EngineResult<Oid> {
        let mut edits = Vec::new();
        for path in &comparison.files {
            edits.push((path.clone(), tree::find(&self.objects, changed, path)?));
        }
        for path in &comparison.inline {
            let content = self.test_file((base, changed), path)?.with_only_new_tests();
            edits.push((
                path.clone(),
                Some(Entry { id: self.objects.blob(content.as_bytes())?, mode: tree::FILE }),
            ));
        }
        self.objects.edit(base, &edits)
    }
}

impl Copies<'_> {
    /// A tree's tests run at most once in a run, so one task's change serves as the next one's base.
    fn test_run(&self, check: &Check, subject: &Subject, process: &str) -> Result<TestRun, Failure> {
        let context = self.context;
        let job = Some(context.job).filter(|_| !self.permit.choices().setup_files.is_empty());
        let tree = context.identity(subject.form.files)?;
        let memory =
            context.memory(&(tree, job, &check.commands, &check.install, self.permit.environment()))?;
        if let Some(run) = records::load(&memory)? {
            return Ok(run);
        }
        let (command, builds) = check.commands.split_last().ok_or_else(interrupted)?;
        let _core = self.take_core(subject)?;
        let mut folder = self.lease_for(subject)?;
        let exit = context.process(process, || {
            let installed = self.install(
                check.install.as_deref(),
                subject.view,
                &mut folder,
                &format!("{process}-setup"),
            )?;
            let install = match installed {
                Ok(install) => install,
                Err(failed) => return Err(context.setup_failure(&failed)?),
            };
            self.populate(subject, &mut folder, &self.contents_of(subject, install))?;
            folder.install(&self.installs());
            let package =
                tree::read(&context.objects, subject.form.files, "package.json")?.unwrap_or_default();
            let package: Value = serde_json::from_slice(&package).unwrap_or_default();
            let script = test_commands::reporting(builds, command, |name| {
                package["scripts"][name].as_str().map(str::to_owned)
            });
            let reports = context.create_outbox(process)?;
            let mut confinement = context.confinement(&folder, NetworkPolicy::from_flag(check.network));
            confinement.write.push(reports.clone());
            let mut spec =
                self.permit.command(command, &script, confinement, context.limits()?.check_seconds)?;
            spec.env.insert(test_commands::REPORTS.into(), reports.to_string_lossy().into_owned());
            Ok(spec)
        });
        self.remove_extras(subject, &folder)?;
        let results = if exit.is_ok() { read_results(&context.outbox(process)) } else { Default::default() };
        removal::remove(&context.outbox(process)).map_err(EngineError::from)?;
        let exit = exit?;
        context.note_connections(process, command, &exit)?;
        let Ending::Code(code) = exit.ending else {
            let message = text!("This did not run to its end: {command}");
            return Err(Failure::new(FailureCategory::Environment, FailureCode::CheckFailed, message));
        };
        let run = TestRun { results, failed: code != 0 };
        records::save(&memory, &run)?;
        Ok(run)
    }
}

fn read_results(folder: &std::path::Path) -> TestResults {
    let read = |name: &str| Some(String::from_utf8_lossy(&pictures::read_left(folder, name)?).into_owned());
    let names = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|file| file.file_name().into_string().ok());
    let reports: Vec<_> =
        names.filter(|name| name != test_commands::OUTPUT).filter_map(|name| read(&name)).collect();
    let cases = TestResults::read(&reports, &read(test_commands::OUTPUT).unwrap_or_default()).0.into_iter();
    TestResults(cases.map(|(name, case)| (secrets::redact(&name).into_owned(), case)).collect())
}
