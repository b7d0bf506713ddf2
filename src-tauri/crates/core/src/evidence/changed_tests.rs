//! Which tests a patch adds or changes, and what their results without and with the rest of it come to.

use std::collections::HashSet;
use std::sync::LazyLock;

use nodgate_protocol::{Evidence, TestEvidence, TestOutcome, text};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::test_results::{TestCase, TestResults};
use crate::risk;

/// How many are listed.
const MOST_TESTS: usize = 200;

/// Whether a file goes with the tests when they are run without the rest of a patch.
pub fn belongs_to_tests(path: &str) -> bool {
    (risk::is_test(path) || path.ends_with("conftest.py")) && !path.ends_with(".md")
}

/// A Rust file's code, and its tests, which are the module at its end.
pub fn split_inline_tests(source: &str) -> (&str, &str) {
    static MODULE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^#\[cfg\(test\)\]\s+(?:#\[.*\]\s+)*mod \w+ \{").expect("the pattern is valid")
    });
    source.split_at(MODULE.find(source).map_or(source.len(), |module| module.start()))
}

/// A changed file that holds tests. It is empty where it does not exist.
pub struct TestFile {
    pub path: String,
    pub old: String,
    pub new: String,
}

impl TestFile {
    /// For a Rust file: its old code with its new tests.
    pub fn with_only_new_tests(&self) -> String {
        format!("{}\n{}", split_inline_tests(&self.old).0, split_inline_tests(&self.new).1)
    }

    fn may_hold(&self, case: &TestCase) -> bool {
        let name = self.path.rsplit('/').next().unwrap_or(&self.path);
        let stem = name.split('.').next().unwrap_or(name);
        case.place.as_ref().is_none_or(|place| place.split(['.', '/', '\\']).any(|part| part == stem))
    }

    fn changes(&self, case: &TestCase) -> bool {
        self.may_hold(case) && self.new.contains(&case.own_name) && {
            let old = definitions(&self.old, &case.own_name);
            definitions(&self.new, &case.own_name).iter().any(|new| !old.contains(new))
        }
    }
}

/// Each place that defines a test of this name: its decorators, its first line, and all that is indented below it.
fn definitions<'a>(source: &'a str, name: &str) -> Vec<Vec<&'a str>> {
    let lines: Vec<_> = source.lines().filter(|line| !line.trim().is_empty()).collect();
    let depth = |line: &str| line.len() - line.trim_start().len();
    let quotes = ['"', '\'', '`'];
    let defines = |line: &str| {
        line.match_indices(name).any(|(at, _)| {
            let (lead, rest) = (&line[..at], &line[at + name.len()..]);
            (lead.ends_with(' ') && rest.starts_with('('))
                || (lead.ends_with(quotes) && rest.starts_with(quotes))
        })
    };
    let definition = |at: usize| {
        let own = depth(lines[at]);
        // A decorator can run over several lines, so all is taken up to the topmost that is met.
        let mut first = at;
        for (above, line) in lines[..at].iter().enumerate().rev() {
            if depth(line) == own
                && (line.trim_start().starts_with('@') || line.trim_start().starts_with("#["))
            {
                first = above;
            } else if depth(line) < own || (depth(line) == own && !line.trim_start().starts_with([')', ']']))
            {
                break;
            }
        }
        let body =
            lines[at + 1..].iter().take_while(|line| depth(line) > own || line.trim_start().starts_with(')'));
        lines[first..=at + body.count()].to_vec()
    };
    (0..lines.len()).filter(|&at| !name.is_empty() && defines(lines[at])).map(definition).collect()
}

/// One run of the tests.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TestRun {
    pub results: TestResults,
    /// Whether its command failed.
    pub failed: bool,
}

/// A test counts if its source changed, or if the rest of the patch changes its result. Proof comes first.
fn compare(files: &[TestFile], before: &TestRun, after: &TestRun) -> Vec<TestEvidence> {
    let evidence = |(name, case): (&String, &TestCase)| {
        let earlier = before.results.0.get(name).map(|earlier| earlier.outcome);
        let counts = earlier.is_some_and(|earlier| earlier != case.outcome)
            || files.iter().any(|file| file.changes(case));
        counts.then(|| TestEvidence {
            name: name.clone(),
            before: earlier.unwrap_or(if before.failed { TestOutcome::Failed } else { TestOutcome::Skipped }),
            after: case.outcome,
            unreached: earlier.is_none(),
        })
    };
    let mut tests: Vec<_> = after.results.0.iter().filter_map(evidence).collect();
    tests.sort_by_key(|test| (test.after != TestOutcome::Failed, !test.is_proof()));
    tests.truncate(MOST_TESTS);
    tests
}

/// The tests that ran on the `base` and now have this outcome, where `None` is to be gone. One that runs in
/// another file, or with other parameters, is not lost.
fn lost(base: &TestRun, after: &TestRun, now: Option<TestOutcome>) -> Vec<String> {
    let has_run = |(_, case): &(&String, &TestCase)| case.outcome != TestOutcome::Skipped;
    let new = after.results.0.iter().filter(has_run).filter(|(name, _)| !base.results.0.contains_key(*name));
    let moved: HashSet<_> = new.map(|(_, case)| &case.own_name).collect();
    let lost = base.results.0.iter().filter(has_run).filter(|(name, case)| {
        after.results.0.get(*name).map(|case| case.outcome) == now
            && (now.is_some() || !moved.contains(&case.own_name))
    });
    lost.map(|(name, _)| name.clone()).collect()
}

/// All that the runs show. `base` is the project without any of the patch.
pub fn evidence(files: &[TestFile], base: Option<&TestRun>, before: &TestRun, after: &TestRun) -> Evidence {
    let tests = compare(files, before, after);
    let lost = |now| base.map(|base| lost(base, after, now)).unwrap_or_default();
    let tests_note = match (before.failed, after.failed) {
        _ if !tests.is_empty() => None,
        (_, true) => Some(text!("The tests gave no result that could be compared.")),
        (true, _) => Some(text!("The changed tests fail without the rest of the change, and pass with it.")),
        (false, _) => Some(text!("The tests pass without the rest of the change too.")),
    };
    // A run that broke before it named a test says nothing of which are left.
    let has_broken = after.failed && after.results.0.is_empty();
    let vanished_tests = if has_broken { Vec::new() } else { lost(None) };
    Evidence {
        tests,
        tests_note,
        vanished_tests,
        skipped_tests: lost(Some(TestOutcome::Skipped)),
        ..Evidence::default()
    }
}

/// For results from a tree with withheld content, which a test could put in its name. Only the tests that the
/// shared `files` name are kept, under those names.
pub fn named_in(files: &[TestFile], run: TestRun) -> TestRun {
    let mut results = TestResults::default();
    for case in run.results.0.into_values() {
        let holds = |file: &&TestFile| {
            file.may_hold(&case)
                && [&file.old, &file.new].iter().any(|text| !definitions(text, &case.own_name).is_empty())
        };
        if let Some(file) = files.iter().find(holds) {
            let known = results.0.entry(format!("{} > {}", file.path, case.own_name)).or_insert(case.clone());
            known.outcome = known.outcome.max(case.outcome);
        }
    }
    TestRun { results, ..run }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(failed: bool, cases: &[(&str, &str)]) -> TestRun {
        let case = |&(name, inside): &(&str, &str)| {
            let (class, name) = name.rsplit_once('.').unwrap();
            format!(r#"<testcase classname="tests.{class}" name="{name}">{inside}</testcase>"#)
        };
        let report = format!("<testsuite>{}</testsuite>", cases.iter().map(case).collect::<String>());
        TestRun { results: TestResults::read(&[report], ""), failed }
    }

    fn files() -> [TestFile; 1] {
        let old = "def test_same():\n    assert 1\n\n@cases(\n    1,\n)\ndef test_cases(n):\n    assert n\n";
        let new = old.replace("    1,\n", "    1, 2\n") + "\ndef test_new():\n    assert fixed()\n";
        [TestFile { path: "tests/test_a.py".into(), old: old.into(), new }]
    }

    const AFTER: [(&str, &str); 4] = [
        ("test_a.test_same", ""),
        ("test_a.test_cases[2]", ""),
        ("test_a.test_new", ""),
        ("test_b.test_new", ""),
    ];

    fn outcomes(before: &TestRun) -> Vec<String> {
        let tests = compare(&files(), before, &run(false, &AFTER));
        tests.iter().map(|test| format!("{}: {}", test.name, test.outcome().english())).collect()
    }

    #[test]
    fn only_new_and_changed_tests_are_listed() {
        let mut before = AFTER;
        before[2].1 = "<failure/>";
        assert_eq!(
            outcomes(&run(true, &before)),
            [
                "tests.test_a.test_new: Failed before, passes now",
                "tests.test_a.test_cases[2]: Passed before too"
            ]
        );
    }

    #[test]
    fn a_test_whose_file_did_not_load_is_not_said_to_have_run() {
        assert_eq!(outcomes(&run(true, &[]))[1], "tests.test_a.test_new: Could not run before, passes now");
    }

    #[test]
    fn a_name_that_the_shared_files_lack_is_dropped() {
        let leaky = run(false, &[("test_a.test_cases[hunter2]", ""), ("test_a.hunter2", "")]);
        assert_eq!(
            Vec::from_iter(named_in(&files(), leaky).results.0.into_keys()),
            ["tests/test_a.py > test_cases"]
        );
    }

    #[test]
    fn inline_tests_are_put_after_the_old_code() {
        let file = |code, test| format!("{code}\n#[cfg(test)]\nmod tests {{ {test} }}");
        let changed = TestFile { path: "src/lib.rs".into(), old: file("old", "a"), new: file("new", "b") };
        assert_eq!(changed.with_only_new_tests(), file("old\n", "b"));
    }
}
