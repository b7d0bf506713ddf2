//! What agents answer, read leniently and judged strictly: extra fields pass, but nothing missing or
//! garbled ever counts as a yes.

pub mod claims;
pub mod contract;
pub mod schema;

use nodgate_protocol::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::evidence::Demonstration;

pub const DONE_RULE: &str = "dod-items-verified-with-evidence";

/// Each rule's name on the wire, and what it asks.
pub const SELF_REVIEW_RULES: [(&str, &str); 5] = [
    ("dry-violation-none", "you reused what the project has instead of writing it again"),
    ("plans-cc-markers-untouched", "you left the plan file alone"),
    ("all-declared-symbols-called", "all that you added is used, or is an export that the task asks for"),
    (DONE_RULE, "you saw each part of the definition of done hold"),
    (
        "no-existing-test-regression",
        "no test fails that passed before: you ran them after your last edit, or changed nothing that they run",
    ),
];

const SCORES: [&str; 4] = ["completeness", "quality", "regression", "design"];

#[derive(Debug, PartialEq)]
pub enum BuilderAnswer {
    Completed {
        report: BuilderReport,
        /// The self-review rules that lack a yes with evidence.
        unproven: Vec<&'static str>,
    },
    /// The builder stopped of its own accord, for this reason.
    GaveUp(Text),
    Asks(Asked),
}

#[derive(Debug, PartialEq)]
pub struct Asked {
    /// The advisor, a task's id, or anything else for the person.
    pub whom: String,
    pub question: String,
    /// Names the occasion, so that it is advised on only once.
    pub trigger: Option<String>,
}

impl Asked {
    pub const ADVISOR: &str = "advisor";
}

#[derive(Debug, PartialEq)]
pub struct Advice {
    pub decision: Decision,
    pub summary: String,
    pub instructions: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Decision {
    Plan,
    Correction,
    Stop,
}

/// What a builder says of its work.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct BuilderReport {
    pub summary: String,
    pub done_evidence: Option<String>,
    /// The findings of a task that asks for an answer rather than a change.
    pub findings: Option<String>,
    pub commit_message: Option<String>,
    pub demonstration: Demonstration,
}

#[derive(Debug, PartialEq)]
pub struct Judgement {
    pub verdict: Verdict,
    pub summary: Text,
    pub findings: Vec<Finding>,
    /// Mistakes that any task of the run could make.
    pub lessons: Vec<String>,
    /// It approved while listing a gap that blocks.
    pub drifted: bool,
    pub scores: Option<Scores>,
    pub alignment: Option<Alignment>,
    pub citations: Vec<CriterionCitation>,
}

impl Judgement {
    /// From an answer whose `feedback` lists remarks, which block only if the verdict does.
    pub(crate) fn with_feedback(verdict: Verdict, summary: Text, answer: &Value) -> Self {
        let severity = if verdict == Verdict::Pass { Severity::Minor } else { Severity::Major };
        let notes = answer["feedback"].as_array().into_iter().flatten();
        let findings = notes.map(|note| Finding { severity, ..finding(note) }).collect();
        Self {
            verdict,
            summary,
            findings,
            lessons: Vec::new(),
            drifted: false,
            scores: None,
            alignment: None,
            citations: citations(answer),
        }
    }
}

pub(crate) fn malformed(cause: impl Into<Text>) -> Failure {
    let cause = cause.into();
    Failure::new(
        FailureCategory::Worker,
        FailureCode::MalformedAnswer,
        text!("Its answer could not be understood: {cause}."),
    )
}

pub(crate) fn read<T: DeserializeOwned>(answer: &Value) -> Result<T, Failure> {
    if !answer.is_object() {
        return Err(malformed(text!("it is not a JSON object")));
    }
    T::deserialize(answer).map_err(|cause| malformed(cause.to_string()))
}

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

pub fn builder(answer: &Value) -> Result<BuilderAnswer, Failure> {
    #[derive(Deserialize)]
    struct Wire {
        status: String,
    }
    let asks = |whom: String| {
        let question = text(&answer["question"]).ok_or_else(|| malformed(text!("it asks no question")))?;
        Ok(BuilderAnswer::Asks(Asked { whom, question, trigger: text(&answer["trigger_hash"]) }))
    };
    if answer["schema_version"] == "advisor-request.v1" {
        return asks(Asked::ADVISOR.to_owned());
    }
    let summary = text(&answer["summary"]);
    match read::<Wire>(answer)?.status.as_str() {
        "completed" => {
            let entries = answer["self_review"].as_array().map_or(&[][..], Vec::as_slice);
            let proven = |rule: &str| {
                let mut claims = entries.iter().filter(|entry| entry["rule"] == rule).peekable();
                claims.peek().is_some()
                    && claims.all(|entry| entry["verified"] == true && text(&entry["evidence"]).is_some())
            };
            let done = entries.iter().find(|entry| entry["rule"] == DONE_RULE);
            Ok(BuilderAnswer::Completed {
                report: BuilderReport {
                    summary: summary.ok_or_else(|| malformed(text!("it has no summary")))?,
                    done_evidence: done.and_then(|entry| text(&entry["evidence"])),
                    findings: text(&answer["report"]),
                    commit_message: text(&answer["commit_message"]),
                    demonstration: Demonstration::read(answer),
                },
                unproven: SELF_REVIEW_RULES.iter().map(|rule| rule.0).filter(|rule| !proven(rule)).collect(),
            })
        }
        "question" => asks(text(&answer["ask"]).unwrap_or_default()),
        "failed" | "escalated" => {
            let reason = text(&answer["escalation_reason"]).or(summary);
            Ok(BuilderAnswer::GaveUp(reason.map_or(text!("It gave no reason."), Text::from)))
        }
        other => Err(malformed(text!("the status is \"{other}\""))),
    }
}

/// What a builder said in place of finishing: its question, or why it gave up. Empty if it finished.
pub fn complaint(answer: &Value) -> String {
    match builder(answer) {
        Ok(BuilderAnswer::Asks(asked)) => asked.question,
        Ok(BuilderAnswer::GaveUp(reason)) => reason.english(),
        _ => String::new(),
    }
}

/// The answer of a builder that was only to read and tell.
pub fn findings(answer: &Value) -> Result<String, Failure> {
    match builder(answer)? {
        BuilderAnswer::Completed { report, .. } => Ok(report.findings.unwrap_or(report.summary)),
        BuilderAnswer::GaveUp(reason) => {
            Err(Failure::new(FailureCategory::Worker, FailureCode::GaveUp, reason))
        }
        BuilderAnswer::Asks(_) => Err(malformed(text!("it answers with a question"))),
    }
}

pub fn advice(answer: &Value) -> Result<Advice, Failure> {
    #[derive(Deserialize)]
    struct Wire {
        decision: Decision,
    }
    let (Wire { decision }, given) = (read(answer)?, &answer["executor_instructions"]);
    let instructions =
        given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice).iter().filter_map(text).collect();
    let said: Vec<_> = ["summary", "stop_reason"].iter().filter_map(|field| text(&answer[field])).collect();
    if said.is_empty() {
        return Err(malformed(text!("it has no summary")));
    }
    Ok(Advice { decision, summary: said.join(" "), instructions })
}

pub fn review(answer: &Value) -> Result<Judgement, Failure> {
    #[derive(Deserialize)]
    struct Wire {
        verdict: String,
        #[serde(default)]
        gaps: Vec<Value>,
    }
    let wire: Wire = read(answer)?;
    if answer.get("schema_version").is_some_and(|version| version != "review-result.v1") {
        return Err(malformed(text!("it is not a review")));
    }
    let findings: Vec<_> = wire.gaps.iter().map(finding).collect();
    let blocking = findings.iter().any(|finding| finding.severity != Severity::Minor);
    let verdict = match wire.verdict.as_str() {
        "APPROVE" if !blocking => Verdict::Pass,
        "APPROVE" | "REQUEST_CHANGES" => Verdict::Fail,
        other => return Err(malformed(text!("the verdict is \"{other}\""))),
    };
    let updates = answer["memory_updates"].as_array().into_iter().flatten();
    Ok(Judgement {
        verdict,
        summary: text(&answer["summary"]).unwrap_or_default().into(),
        findings,
        lessons: updates
            .filter(|update| update["scope"] == "universal")
            .filter_map(|update| text(&update["text"]))
            .collect(),
        drifted: blocking && wire.verdict == "APPROVE",
        scores: None,
        alignment: None,
        citations: citations(answer),
    })
}

/// The engine has taken out those whose quote is not in the file.
fn citations(answer: &Value) -> Vec<CriterionCitation> {
    let entries = answer["citations"].as_array().into_iter().flatten();
    entries.filter_map(|entry| CriterionCitation::deserialize(entry).ok()).collect()
}

/// The files of the project that a review claims to have read. One that it only asks for has no line, or the first.
pub fn cited_files(answer: &Value) -> Vec<String> {
    let is_file = |path: &String| {
        let plain = path.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
        plain && !path.starts_with('/') && std::path::Path::new(path).extension().is_some()
    };
    let findings = answer["gaps"].as_array().into_iter().flatten().map(finding);
    findings.filter(|found| found.line > Some(1)).filter_map(|found| found.path).filter(is_file).collect()
}

/// A gap blocks unless it clearly says that it is small.
pub(crate) fn finding(gap: &Value) -> Finding {
    let severity = match text(&gap["severity"]).unwrap_or_default().to_lowercase().as_str() {
        "critical" => Severity::Critical,
        "minor" | "medium" | "low" => Severity::Minor,
        _ => Severity::Major,
    };
    let location = text(&gap["location"]);
    let mut parts = location.iter().flat_map(|location| location.split([':', '#']));
    let path =
        parts.next().map(|path| path.trim_start_matches("/workspace/").trim_start_matches("./").to_owned());
    let digits = parts
        .next()
        .and_then(|rest| rest.trim_start_matches([' ', 'L']).split(|c: char| !c.is_ascii_digit()).next());
    Finding {
        severity,
        path,
        line: digits.and_then(|digits| digits.parse().ok()),
        location,
        issue: text(&gap["issue"]).or_else(|| text(gap)).unwrap_or_else(|| gap.to_string()),
        suggestion: text(&gap["suggestion"]),
        confirmed: false,
        assessment: contract::assessment(gap),
    }
}

/// Passes when the mean, with the lowest scores counted twice, reaches `threshold`, no score is 1, and the
/// evaluator wrote no other verdict.
pub fn evaluation(answer: &Value, threshold: f64) -> Result<Judgement, Failure> {
    let score = |name: &&str| {
        let score = answer["scores"][name].as_f64().filter(|score| (1.0..=5.0).contains(score));
        score.ok_or_else(|| malformed(text!("the {name} score is not a number from 1 to 5")))
    };
    let scores = SCORES.iter().map(score).collect::<Result<Vec<_>, _>>()?;
    let lowest = scores.iter().copied().fold(f64::MAX, f64::min);
    let twice = scores.iter().filter(|&&score| score == lowest).count() as f64;
    let weighted = (scores.iter().sum::<f64>() + lowest * twice) / (scores.len() as f64 + twice);
    let overruled =
        text(&answer["verdict"]).filter(|said| !["PASS", "APPROVE"].contains(&&*said.to_uppercase()));
    let passed = weighted >= threshold && lowest > 1.0 && overruled.is_none();
    let sides = [text!("completeness"), text!("quality"), text!("breaking nothing"), text!("design")];
    let weak = sides.into_iter().zip(&scores).filter(|&(_, &score)| score < threshold || score <= 1.0);
    let weak = Text::join(weak.map(|(side, _)| side), ", ");
    let summary =
        if passed { text!("The work is good enough.") } else { text!("The work is not good enough yet.") };
    let weak = (!weak.is_empty()).then(|| text!("It is weak in: {weak}."));
    let own = overruled.map(|said| text!("Its own verdict is {said:.40}."));
    let summary = Text::join([summary].into_iter().chain(weak).chain(own), " ");
    let [completeness, quality, regression, design] = [0, 1, 2, 3].map(|at| scores[at]);
    let scores =
        Scores { completeness, quality, regression, design, weighted: (weighted * 100.0).round() / 100.0 };
    let verdict = if passed { Verdict::Pass } else { Verdict::Fail };
    Ok(Judgement { scores: Some(scores), ..Judgement::with_feedback(verdict, summary, answer) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_clean_approval_passes() {
        let verdict = |answer: Value| review(&answer).ok().map(|judgement| judgement.verdict);
        let approving = |gap: Value| verdict(json!({"verdict": "APPROVE", "gaps": [gap]}));

        assert_eq!(approving(json!({"severity": "minor", "issue": "a name"})), Some(Verdict::Pass));
        assert_eq!(approving(json!({"severity": "CRITICAL", "issue": "loses data"})), Some(Verdict::Fail));
        assert_eq!(approving(json!({"issue": "no severity"})), Some(Verdict::Fail));
        assert_eq!(approving(json!("a bare sentence")), Some(Verdict::Fail));
        for garbled in [
            json!({}),
            json!("APPROVE"),
            json!(["APPROVE"]),
            json!({"verdict": "looks fine"}),
            json!({"verdict": "APPROVE", "gaps": "none"}),
            json!({"schema_version": "worker-report.v1", "verdict": "APPROVE"}),
        ] {
            assert_eq!(verdict(garbled.clone()), None, "{garbled}");
        }
    }

    #[test]
    fn a_finding_is_pinned_to_the_first_line_that_it_names() {
        for (location, line) in [
            ("src/a.rs:12", Some(12)),
            ("./src/a.rs:12-20", Some(12)),
            ("src/a.rs#L12", Some(12)),
            ("src/a.rs", None),
        ] {
            let found = finding(&json!({"location": location}));
            assert_eq!((found.path.as_deref(), found.line), (Some("src/a.rs"), line));
        }
    }

    #[test]
    fn a_self_review_needs_a_yes_and_evidence_for_every_rule() {
        let rules = SELF_REVIEW_RULES.map(|rule| rule.0);
        let answer = json!({"status": "completed", "summary": "Did it.", "self_review": [
            {"rule": rules[0], "verified": true, "evidence": "searched"},
            {"rule": rules[1], "verified": false, "evidence": "oops"},
            {"rule": rules[2], "verified": true, "evidence": " "},
        ]});
        let expected = BuilderAnswer::Completed {
            report: BuilderReport { summary: "Did it.".into(), ..BuilderReport::default() },
            unproven: rules[1..].into(),
        };
        assert_eq!(builder(&answer), Ok(expected));
    }

    #[test]
    fn the_lowest_scores_count_twice_and_must_be_in_range() {
        let scored = |scores: [u32; 4]| {
            let scores: Value = SCORES.into_iter().zip(scores).collect();
            evaluation(&json!({"scores": scores}), 3.5).ok().map(|judgement| judgement.verdict)
        };
        assert_eq!(scored([4, 4, 4, 4]), Some(Verdict::Pass));
        assert_eq!(scored([5, 5, 2, 2]), Some(Verdict::Fail));
        assert_eq!(scored([2, 2, 2, 50]), None);
    }
}
