//! Holds a result against the templates that need no command. Files are read as agents may see them, so no
//! verdict can give a secret away.

pub(crate) mod template;
mod verifiers;

use jsonschema::PatternOptions;
use nodgate_protocol::{Citation, Proof, Text, Verdict, text};
use serde_json::Value;

use self::template::MOST_BACKTRACKS;
pub use self::template::{Template, pattern};
pub use self::verifiers::Verifiers;
use crate::{paths, words};

const LONGEST_OUTPUT: usize = 100_000;
const EVIDENCE: &str = "cited_evidence_exists";

/// One result and what it is held to.
#[derive(Debug, Clone, PartialEq)]
pub struct Verification {
    pub verifiers: Verifiers,
    /// What it may change, where empty means anything; `None` if it only reads.
    pub writes: Option<Vec<String>>,
    pub changed: Vec<String>,
    /// The worker's summary and report.
    pub output: String,
    pub evidence: Vec<Citation>,
    /// The requirements that nothing accounts for.
    pub unmet: Vec<String>,
    /// Those that only a worker's word accounts for.
    pub claimed: Vec<String>,
    /// Uncommitted files that its worker was given.
    pub attachments: Vec<String>,
    /// The project's own.
    pub checks: Vec<String>,
}

pub enum Found {
    Nothing,
    Folder,
    File(Vec<u8>),
}

/// A tree of the project.
pub trait Files {
    fn find(&self, path: &str) -> Found;
    /// The paths that end in this one.
    fn ending_in(&self, tail: &str) -> Vec<String>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct VerifierResult {
    pub proof: Proof,
    pub cause: Cause,
}

/// What is behind a check that did not pass.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    Worker,
    /// Nothing that the worker was allowed to do would have changed it.
    Circumstance,
    /// The file is not in the project, and the worker could not have made it.
    Absent(String),
    /// The command is not on this machine.
    Environment,
}

type Judged = (Verdict, Text);

fn rule(passed: bool, yes: impl Into<Text>, no: impl Into<Text>) -> Judged {
    if passed { (Verdict::Pass, yes.into()) } else { (Verdict::Fail, no.into()) }
}

fn holds(content: &[u8], needle: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    squeezed(&String::from_utf8_lossy(content)).contains(&squeezed(needle))
}

impl Verification {
    /// `before` and `after` are the project without and with the result.
    pub fn verify(&self, before: &dyn Files, after: &dyn Files) -> Vec<VerifierResult> {
        let result = |template: &Template| {
            let (verdict, detail) = self.rule_on(template, before, after)?;
            let cause = match template {
                Template::FileExists(path)
                | Template::FileContains { path, .. }
                | Template::JsonSchemaValid { path, .. }
                    if !self.writes.as_ref().is_some_and(|writes| paths::covers(writes, path)) =>
                {
                    match after.find(path) {
                        Found::Nothing => Cause::Absent(path.clone()),
                        _ => Cause::Circumstance,
                    }
                }
                _ => Cause::Worker,
            };
            Some(VerifierResult { proof: Proof { check: template.to_string(), verdict, detail }, cause })
        };
        self.citations(before, after)
            .into_iter()
            .chain(self.verifiers.templates.iter().filter_map(result))
            .collect()
    }

    /// `None` where a command decides.
    fn rule_on(&self, template: &Template, before: &dyn Files, after: &dyn Files) -> Option<Judged> {
        let unsure = |why: Text| (Verdict::Inconclusive, why);
        Some(match template {
            Template::FileExists(path) => rule(
                !matches!(after.find(path), Found::Nothing),
                text!("{path} exists."),
                text!("{path} does not exist."),
            ),
            Template::FileContains { path, needle } => {
                let Found::File(content) = after.find(path) else {
                    return Some((Verdict::Fail, text!("There is no file {path}.")));
                };
                let quoted =
                    self.evidence.iter().filter(|one| one.path == *path).find_map(|one| one.quote.as_ref());
                match (needle, quoted) {
                    (Some(needle), _) => rule(
                        String::from_utf8_lossy(&content).contains(needle.as_str()),
                        text!("{path} contains “{needle}”."),
                        text!("{path} does not contain “{needle}”."),
                    ),
                    (None, Some(quote)) => rule(
                        holds(&content, quote),
                        text!("It holds what was quoted."),
                        text!("It does not hold what was quoted."),
                    ),
                    (None, None) => unsure(text!(
                        "No text was named to look for, and the worker quoted none from this file."
                    )),
                }
            }
            Template::JsonSchemaValid { path, schema } => {
                fits(path, schema.as_deref(), before, after).unwrap_or_else(|failed| failed)
            }
            Template::OutputMatches(source) => {
                let end =
                    self.output.char_indices().nth(LONGEST_OUTPUT).map_or(self.output.len(), |(end, _)| end);
                match pattern(source).and_then(|pattern| pattern.is_match(&self.output[..end])) {
                    Ok(found) => rule(
                        found,
                        text!("The report matches."),
                        text!("The report does not match the pattern {source}"),
                    ),
                    Err(_) => unsure(text!("The pattern takes too many steps on this report.")),
                }
            }
            Template::PatchNonEmpty => rule(
                !self.changed.is_empty(),
                text!("It changes {files}.", files = words::count(self.changed.len(), "file")),
                text!("Nothing was changed."),
            ),
            Template::ChangedPathsWithinAllowlist => {
                let allowed =
                    |path: &&String| self.writes.as_ref().is_some_and(|writes| paths::covers(writes, path));
                let strays: Vec<_> = self.changed.iter().filter(|path| !allowed(path)).collect();
                rule(
                    strays.is_empty(),
                    text!("It changes only what it may."),
                    text!("It may not change {strays}.", strays = words::list(&strays)),
                )
            }
            Template::RequirementCoverage if self.verifiers.requirements.is_empty() => {
                unsure(text!("It names no requirement."))
            }
            Template::RequirementCoverage => rule(
                self.unmet.is_empty(),
                text!(
                    "There is an account of {requirements}.",
                    requirements = words::list(&self.verifiers.requirements)
                )
                .then(if self.claimed.is_empty() {
                    Text::default()
                } else {
                    text!("Only the builder says so of {claimed}.", claimed = words::list(&self.claimed))
                }),
                text!("Nothing shows that it meets {unmet}.", unmet = words::list(&self.unmet)),
            ),
            Template::TestsPass if self.verifiers.commands_of(template, &self.checks).is_empty() => {
                unsure(text!("The project has no check, and no test_command was named."))
            }
            Template::TestsPass | Template::CommandExitZero(_) => return None,
        })
    }

    /// A citation may be of the project as the worker found it or as it left it.
    fn citations(&self, before: &dyn Files, after: &dyn Files) -> Option<VerifierResult> {
        let is_in = |citation: &Citation, files: &dyn Files| {
            let Ok(path) = paths::relative(&citation.path) else { return false };
            let bears_out = |path: &str| match files.find(path) {
                Found::Nothing => false,
                Found::Folder => citation.quote.is_none(),
                Found::File(content) => {
                    let lines = content.split_inclusive(|&byte| byte == b'\n').count().max(1);
                    citation.line.is_none_or(|line| line as usize <= lines)
                        && citation.quote.as_ref().is_none_or(|quote| holds(&content, quote))
                }
            };
            bears_out(&path) || files.ending_in(&path).iter().any(|path| bears_out(path))
        };
        let invented =
            self.evidence.iter().filter(|one| !is_in(one, after) && !is_in(one, before)).map(|one| {
                let line = one.line.map(|line| format!(":{line}")).unwrap_or_default();
                let place = format!("{}{line}", one.path);
                if one.quote.is_some() { text!("{place} as quoted") } else { place.into() }
            });
        let invented: Vec<_> = invented.collect();
        let (verdict, detail) = rule(
            invented.is_empty(),
            text!(
                "{citations} found in the project.",
                citations = words::count(self.evidence.len(), "citation")
            ),
            text!("It cites what the project does not hold: {invented}.", invented = words::list(&invented)),
        );
        (!self.evidence.is_empty()).then(|| VerifierResult {
            proof: Proof { check: EVIDENCE.into(), verdict, detail },
            cause: Cause::Worker,
        })
    }
}

fn fits(path: &str, schema: Option<&str>, before: &dyn Files, after: &dyn Files) -> Result<Judged, Judged> {
    let json = |found: Found, path: &str| match found {
        Found::File(content) => {
            serde_json::from_slice::<Value>(content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&content))
                .map_err(|cause| text!("{path} is not JSON: {cause}."))
        }
        _ => Err(text!("There is no file {path}.")),
    };
    let document = json(after.find(path), path).map_err(|fault| (Verdict::Fail, fault))?;
    let own = || {
        let named = document["$schema"].as_str().filter(|named| !named.contains("://"))?;
        paths::relative(&format!("{path}/../{named}")).ok()
    };
    let Some(schema) = schema.map(str::to_owned).or_else(own) else {
        return Ok((
            Verdict::Pass,
            text!("{path} is well-formed JSON. No schema in the project was named for it."),
        ));
    };
    // The schema as it was, so that a worker cannot pass by loosening it.
    let found = match before.find(&schema) {
        Found::Nothing => after.find(&schema),
        found => found,
    };
    let unsure = |why: Text| (Verdict::Inconclusive, why);
    let options = jsonschema::options().offline();
    let options =
        options.with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MOST_BACKTRACKS));
    let validator = options.build(&json(found, &schema).map_err(unsure)?);
    let validator = validator.map_err(|cause| {
        unsure(text!("{schema} is not a usable schema: {cause}.", cause = cause.masked()))
    })?;
    let fault = |error: jsonschema::ValidationError| {
        text!("at \"{place}\" {fault}", place = error.instance_path(), fault = error.masked())
    };
    let faults: Vec<_> = validator.iter_errors(&document).take(5).map(fault).collect();
    Ok(rule(
        faults.is_empty(),
        text!("{path} fits {schema}."),
        text!("{path} does not fit {schema}: {faults}.", faults = Text::join(faults.clone(), "; ")),
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::answers::BuilderReport;
    use crate::answers::claims;

    impl<const N: usize> Files for [(&str, &str); N] {
        fn find(&self, path: &str) -> Found {
            self.iter().find(|file| file.0 == path).map_or(Found::Nothing, |file| Found::File(file.1.into()))
        }

        fn ending_in(&self, tail: &str) -> Vec<String> {
            self.iter()
                .map(|file| file.0.to_owned())
                .filter(|path| path.ends_with(&format!("/{tail}")))
                .collect()
        }
    }

    const BEFORE: [(&str, &str); 2] =
        [("schema.json", r#"{"required": ["price"]}"#), ("src/old.js", "gone\n")];
    const AFTER: [(&str, &str); 5] = [
        ("schema.json", "{}"),
        ("data/good.json", r#"{"$schema": "../schema.json", "price": 2}"#),
        ("data/bad.json", r#"{"$schema": "../schema.json"}"#),
        ("data/plain.json", "[]"),
        ("src/cart.js", "let total = 0;\ntotal  += fee: 2;\n"),
    ];

    fn verification() -> Verification {
        Verification {
            verifiers: Verifiers { requirements: vec!["R1".into()], ..Verifiers::default() },
            writes: Some(vec!["data".into()]),
            changed: vec!["data/good.json".into(), "src/cart.js".into()],
            output: format!("No cause. The root cause is the fee. {}!", "a".repeat(60)),
            evidence: Vec::new(),
            unmet: vec!["R1".into()],
            claimed: Vec::new(),
            attachments: Vec::new(),
            checks: Vec::new(),
        }
    }

    #[test]
    fn each_template_does_what_its_name_says() {
        use Verdict::{Fail, Inconclusive, Pass};
        for (template, verdict) in [
            ("file_exists:src/cart.js", Pass),
            ("file_exists:src/old.js", Fail),
            ("file_contains:src/cart.js:fee: 2", Pass),
            ("file_contains:src/cart.js:discount", Fail),
            ("file_contains:src/cart.js", Inconclusive),
            ("json_schema_valid:data/good.json", Pass),
            ("json_schema_valid:data/bad.json", Fail),
            ("json_schema_valid:data/plain.json", Pass),
            ("json_schema_valid:data/bad.json:schema.json", Fail),
            ("json_schema_valid:data/good.json:none.json", Inconclusive),
            ("json_schema_valid:src/cart.js", Fail),
            ("output_matches:(?i)(?<!no )CAUSE is", Pass),
            ("output_matches:^The", Fail),
            ("output_matches:(a+)+$", Fail),
            (r"output_matches:(a+)+\1(?=b)", Inconclusive),
            ("tests_pass", Inconclusive),
            ("patch_non_empty", Pass),
            ("changed_paths_within_allowlist", Fail),
            ("requirement_coverage", Fail),
        ] {
            let mut verification = verification();
            verification.verifiers.templates = vec![Template::parse(template).unwrap()];
            let results = verification.verify(&BEFORE, &AFTER);
            assert_eq!(
                (results[0].proof.check.as_str(), results[0].proof.verdict),
                (template, verdict),
                "{results:?}"
            );
        }
    }

    #[test]
    fn a_file_that_the_worker_could_not_have_made_is_not_its_fault() {
        let mut verification = verification();
        verification.verifiers.templates =
            ["data/new.json", "spec.md"].map(|path| Template::FileExists(path.into())).into();
        let causes: Vec<_> =
            verification.verify(&BEFORE, &AFTER).into_iter().map(|result| result.cause).collect();
        assert_eq!(causes, [Cause::Worker, Cause::Absent("spec.md".into())]);
    }

    #[test]
    fn cited_files_lines_and_quotes_must_exist() {
        let ruling = |report: &str, evidence: Value| {
            let account = BuilderReport { findings: Some(report.into()), ..BuilderReport::default() };
            let evidence = claims::read(&json!({"evidence": evidence}), &account, &[]).evidence;
            Verification { evidence, ..verification() }.verify(&BEFORE, &AFTER).remove(0).proof.detail
        };
        let honest = "See `cart.js:2`, /workspace/src/old.js:1, http://a.example/b.js:80 and shop.com:443 at 10.0.0.1:80.";
        let quote = |quote| json!([{"path": "src/cart.js", "line": 0, "quote": quote}]);
        assert_eq!(ruling(honest, quote("total += fee")), "3 citations found in the project.");
        assert_eq!(
            ruling("See src/cart.js:3 and src/fees.js:1.", quote("total -= fee")),
            "It cites what the project does not hold: src/cart.js as quoted, src/cart.js:3 and src/fees.js:1."
        );
    }
}
