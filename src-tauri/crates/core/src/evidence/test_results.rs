//! Reads results test by test: from JUnit XML and Jest's JSON, and from what unittest, cargo, go and Node print.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use nodgate_protocol::TestOutcome::{self, Failed, Passed, Skipped};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::terminal;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestCase {
    /// What the test is called in its source, without its class, suite or parameters.
    pub own_name: String,
    /// Its file or module, where the runner names one.
    pub place: Option<String>,
    pub outcome: TestOutcome,
}

/// By full name. Of two results under one name, the worse stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResults(pub BTreeMap<String, TestCase>);

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

impl TestResults {
    /// What was printed is read only if no report names a test, since both would name the same ones.
    pub fn read(reports: &[String], output: &str) -> Self {
        let mut results = Self::default();
        for report in reports {
            results.read_junit(report);
            results.read_jest(report);
        }
        if results.0.is_empty() {
            let lines: Vec<_> = output.lines().map(|line| terminal::plain(line).trim().to_owned()).collect();
            results.read_unittest(&lines);
            results.read_cargo(&lines);
            results.read_go(&lines);
            results.read_node(&lines);
        }
        results
    }

    fn add(&mut self, name: String, own_name: &str, place: Option<&str>, outcome: TestOutcome) {
        let case = TestCase { own_name: own_name.to_owned(), place: place.map(str::to_owned), outcome };
        let known = self.0.entry(name).or_insert(case);
        known.outcome = known.outcome.max(outcome);
    }

    fn read_junit(&mut self, report: &str) {
        static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w:]+)[\[(].*"));
        let Ok(document) = roxmltree::Document::parse(report) else { return };
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let class = case.attribute("classname").unwrap_or_default();
            let name = case.attribute("name").unwrap_or_default();
            // This is how pytest and Vitest report a file that does not load.
            if class == name
                || case.children().any(|node| node.attribute("message") == Some("collection failure"))
            {
                continue;
            }
            let has = |tag| case.children().any(|node| node.has_tag_name(tag));
            let outcome = match (has("failure") || has("error"), has("skipped")) {
                (true, _) => Failed,
                (_, true) => Skipped,
                _ => Passed,
            };
            let own_name = PARAMETERS.replace(name.rsplit(" > ").next().unwrap_or(name), "$1");
            let own_name = own_name.rsplit("::").next().unwrap_or(&own_name);
            let place = case.attribute("file").or(Some(class).filter(|class| class.contains(['.', '/'])));
            let separator = if class.contains('/') || name.contains(' ') { " > " } else { "." };
            let name = if class.is_empty() { name.to_owned() } else { format!("{class}{separator}{name}") };
            self.add(name, own_name, place, outcome);
        }
    }

    fn read_jest(&mut self, report: &str) {
        let Ok(report) = serde_json::from_str::<Value>(report) else { return };
        for file in report["testResults"].as_array().into_iter().flatten() {
            let place =
                file["name"].as_str().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
            for test in file["assertionResults"].as_array().into_iter().flatten() {
                let outcome = match test["status"].as_str() {
                    Some("passed") => Passed,
                    Some("failed") => Failed,
                    _ => Skipped,
                };
                let name = format!("{place} > {}", test["fullName"].as_str().unwrap_or_default());
                self.add(name, test["title"].as_str().unwrap_or_default(), Some(place), outcome);
            }
        }
    }

    /// A test's own output can come between its name and its result, so failures are taken from the summary.
    fn read_unittest(&mut self, lines: &[String]) {
        static NAMED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:(FAIL|ERROR|UNEXPECTED SUCCESS): )?(test\w*) \(([\w.]+)\)(?: \.\.\.| [(\[]|$)")
        });
        static ENDED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^Ran \d+ tests? in "));
        static SKIPPED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"\.\.\. (skipped ['"]|expected failure$)"#));
        let Some(end) = lines.iter().rposition(|line| ENDED.is_match(line)) else { return };
        let mut current = None;
        for line in &lines[..end] {
            if let Some(found) = NAMED.captures(line).filter(|found| !found[3].starts_with("unittest.loader"))
            {
                let own_name = found[2].to_owned();
                let class = found[3].strip_suffix(&format!(".{own_name}")).unwrap_or(&found[3]).to_owned();
                let place = Some(class.as_str()).filter(|class| !class.starts_with("__main__"));
                let name = format!("{class}.{own_name}");
                self.add(
                    name.clone(),
                    &own_name,
                    place,
                    if found.get(1).is_some() { Failed } else { Passed },
                );
                current = Some(name);
            }
            if let Some(case) =
                current.as_ref().filter(|_| SKIPPED.is_match(line)).and_then(|name| self.0.get_mut(name))
            {
                case.outcome = case.outcome.max(Skipped);
            }
        }
    }

    /// A documentation test is named by its line, which moves, so it is left out.
    fn read_cargo(&mut self, lines: &[String]) {
        static RESULT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^test ((?:\S+::)?(\w+))(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
        });
        for found in lines.iter().filter_map(|line| RESULT.captures(line)) {
            let outcome = match &found[3] {
                "ok" => Passed,
                "FAILED" => Failed,
                _ => Skipped,
            };
            self.add(found[1].to_owned(), &found[2], None, outcome);
        }
    }

    /// A package is named after its tests.
    fn read_go(&mut self, lines: &[String]) {
        static RESULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^--- (PASS|FAIL|SKIP): ((\w+)\S*) \("));
        static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:ok|FAIL)\s+(\S+)\s"));
        let mut waiting = Vec::new();
        for line in lines {
            waiting.extend(RESULT.captures(line));
            let Some(package) = PACKAGE.captures(line) else { continue };
            for found in waiting.drain(..) {
                let outcome = match &found[1] {
                    "PASS" => Passed,
                    "FAIL" => Failed,
                    _ => Skipped,
                };
                self.add(format!("{}.{}", &package[1], &found[2]), &found[3], None, outcome);
            }
        }
    }

    /// TAP, and the default reporter of `node --test`. Both give a suite a result too.
    fn read_node(&mut self, lines: &[String]) {
        static RESULT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:(ok|not ok) \d+ (?:- )?(.+?)|([✔✖﹣]) (.+?) \([\d.]+ms\))( # .*)?$")
        });
        for (at, line) in lines.iter().enumerate() {
            let Some(found) = RESULT.captures(line) else { continue };
            let group = |tap, spec| found.get(tap).or(found.get(spec)).map_or("", |group| group.as_str());
            let name = group(2, 4);
            let is_suite = lines[at..].iter().take(4).any(|line| line == "type: 'suite'")
                || (found.get(3).is_some() && lines.iter().any(|line| line.strip_prefix("▶ ") == Some(name)));
            let is_file = name.ends_with("js") && name.contains('.') && !name.contains(' ');
            let outcome = match group(1, 3) {
                _ if found.get(5).is_some() => Skipped,
                "ok" | "✔" => Passed,
                "﹣" => Skipped,
                _ => Failed,
            };
            if !is_suite && !is_file {
                self.add(name.to_owned(), name, None, outcome);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(report: &str, output: &str, expected: &[&str]) {
        let results = TestResults::read(&[report.to_owned()], output).0;
        let line =
            |(name, case): (&String, &TestCase)| format!("{name} | {} | {:?}", case.own_name, case.outcome);
        assert_eq!(results.iter().map(line).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn reports_are_read_with_or_without_a_root_for_all_suites() {
        check(
            r#"<testsuite><testcase classname="shop.CartTest" name="adds()"><failure/></testcase>
            <testcase classname="tests.test_a" name="test_sum[1-2]"><skipped/></testcase>
            <testcase classname="src/a.test.js" name="cart &gt; is empty"/>
            <testcase classname="" name="tests.test_b"><error message="collection failure"/></testcase></testsuite>"#,
            "ok 1 - printed too",
            &[
                "shop.CartTest.adds() | adds | Failed",
                "src/a.test.js > cart > is empty | is empty | Passed",
                "tests.test_a.test_sum[1-2] | test_sum | Skipped",
            ],
        );
        check(
            r#"{"testResults": [{"name": "/w/a.test.js", "assertionResults": [
                {"fullName": "cart adds", "title": "adds", "status": "failed"},
                {"fullName": "cart sums", "title": "sums", "status": "pending"}]}]}"#,
            "",
            &["a.test.js > cart adds | adds | Failed", "a.test.js > cart sums | sums | Skipped"],
        );
    }

    #[test]
    fn unittest_is_read_past_docstrings_and_output_and_only_if_it_reached_its_end() {
        let output = "test_a (m.C.test_a)\nAdds up. ... noise\nFAIL\ntest_b (m.C) ... skipped 'later'\n\
                      test_c (m.C.test_c) ... ok\ntest_x (unittest.loader._FailedTest.test_x) ... ERROR\n\
                      FAIL: test_a (m.C.test_a) (n=2)\n";
        check("", output, &[]);
        check(
            "",
            &format!("{output}Ran 4 tests in 0.001s"),
            &[
                "m.C.test_a | test_a | Failed",
                "m.C.test_b | test_b | Skipped",
                "m.C.test_c | test_c | Passed",
            ],
        );
    }

    #[test]
    fn cargo_go_and_node_are_read_from_what_they_print() {
        check(
            "",
            "test cart::adds ... FAILED\ntest slow ... ignored, later\ntest src/lib.rs - add (line 3) ... ok",
            &["cart::adds | adds | Failed", "slow | slow | Skipped"],
        );
        check(
            "",
            "--- FAIL: TestSum (0.00s)\n    --- PASS: TestSum/zero (0.00s)\nFAIL\nFAIL\tshop\t0.01s\n\
             --- PASS: TestSum (0.00s)\nok  \tshop/tax\t(cached)",
            &[
                "shop.TestSum | TestSum | Failed",
                "shop.TestSum/zero | TestSum | Passed",
                "shop/tax.TestSum | TestSum | Passed",
            ],
        );
        check(
            "",
            "ok 2 - sums # SKIP\n▶ cart\n  ✖ adds (1.2ms)\n✖ cart (2ms)\n✖ /w/b.test.js (30ms)",
            &["adds | adds | Failed", "sums | sums | Skipped"],
        );
    }
}
