//! What a worker that is held to verifiers says beyond the usual answer. All of it is a claim, and none of it is required.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use nodgate_protocol::{Citation, Claims, Failure, Role, Verdict};
use regex::Regex;
use serde_json::{Value, json};

use super::schema::{list, object};
use crate::answers::{self, BuilderReport};
use crate::paths;

/// What a reviewer says when it cannot tell.
const INCONCLUSIVE: &str = "INCONCLUSIVE";
const MOST_CITATIONS: usize = 200;
const MOST_WANTED: usize = 20;

/// `src/cart.js:12` in running text. The first group is what makes it part of something else, such as an address.
static CITED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([/:@\\]*)([\w.-]+(?:/[\w.-]+)*\.([A-Za-z]\w*)):([0-9]{1,9})\b")
        .expect("the pattern is valid")
});
const DOMAINS: [&str; 9] = ["com", "org", "net", "io", "dev", "app", "ai", "local", "internal"];

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

fn cited_in(text: &str) -> impl Iterator<Item = Citation> {
    CITED.captures_iter(text).filter_map(|found| {
        let path = if &found[1] == "/" { found[2].strip_prefix("workspace/")? } else { &found[2] };
        let is_host = !path.contains('/') && DOMAINS.contains(&&found[3]);
        let citation = Citation { path: path.to_owned(), line: found[4].parse().ok(), quote: None };
        (matches!(&found[1], "" | "/") && !is_host).then_some(citation)
    })
}

fn citation(entry: &Value) -> Option<Citation> {
    let path = entry["path"].as_str().map(str::trim).filter(|path| !path.is_empty())?;
    Some(Citation {
        path: path.trim_start_matches("/workspace/").to_owned(),
        line: entry["line"].as_u64().filter(|&line| line > 0).map(|line| line.try_into().unwrap_or(u32::MAX)),
        quote: entry["quote"].as_str().filter(|quote| !quote.trim().is_empty()).map(str::to_owned),
    })
}

pub fn read(answer: &Value, report: &BuilderReport, requirements: &[String]) -> Claims {
    let listed = answer["evidence"].as_array().into_iter().flatten().filter_map(citation);
    let prose = texts(&answer["evidence"]).chain([report.summary.as_str()]).chain(report.findings.as_deref());
    let mut seen = BTreeSet::new();
    let evidence = listed
        .chain(prose.flat_map(cited_in))
        .filter(|one| seen.insert((one.path.clone(), one.line, one.quote.clone())));
    // The definition of done lists the requirements, so in an answer with no list its evidence speaks for them.
    let all_done = answer["requirements"].is_null()
        && matches!(answers::builder(answer), Ok(answers::BuilderAnswer::Completed { unproven, .. }) if !unproven.contains(&answers::DONE_RULE));
    let entry = |id: &String| {
        answer["requirements"].as_array().into_iter().flatten().find(|entry| entry["id"] == *id)
    };
    let is_denied = |id: &&String| entry(id).is_some_and(|entry| entry["met"] == false);
    let is_met = |id: &&String| {
        entry(id).map_or(all_done, |entry| {
            entry["met"] == true && entry["evidence"].as_str().is_some_and(|text| !text.trim().is_empty())
        })
    };
    Claims {
        summary: report.summary.clone(),
        report: report.findings.clone().filter(|findings| *findings != report.summary),
        evidence: evidence.take(MOST_CITATIONS).collect(),
        requirements_met: requirements.iter().filter(is_met).cloned().collect(),
        requirements_unmet: requirements.iter().filter(is_denied).cloned().collect(),
        risks: texts(&answer["risks"]).map(str::to_owned).collect(),
        next_steps: texts(&answer["next_steps"]).map(str::to_owned).collect(),
    }
}

/// The paths that a worker that gave up says it needs, as far as an agent could be given them. `None` if it
/// asks for nothing.
pub fn wanted(answer: &Value) -> Option<Vec<String>> {
    let asked: Vec<_> = texts(&answer["missing_context"]).take(MOST_WANTED).collect();
    let path = |path: &&str| paths::relative(path.trim_start_matches("/workspace/")).ok();
    (!asked.is_empty() && answer["status"] != "completed").then(|| asked.iter().filter_map(path).collect())
}

/// Whether a monitor is to look again, when it has looked `looks` times. One that does not say looks twice.
pub fn keeps_watching(answer: &Value, looks: u32) -> bool {
    answer["watching"].as_bool().unwrap_or(looks == 1)
}

/// A review that may also say that it cannot tell.
pub fn review(answer: &Value) -> Result<answers::Judgement, Failure> {
    if answer["verdict"] != INCONCLUSIVE {
        return answers::review(answer);
    }
    let mut objection = answer.clone();
    objection["verdict"] = "REQUEST_CHANGES".into();
    Ok(answers::Judgement { verdict: Verdict::Inconclusive, ..answers::review(&objection)? })
}

/// The schema of a role's answer where verifiers hold the work.
pub fn schema(role: Role, monitors: bool) -> Value {
    let mut schema = answers::schema::of(role);
    let text = json!({"type": "string"});
    let mut fields = schema["properties"].take();
    for name in ["pages", "walkthroughs", "criteria", "citations"] {
        fields.as_object_mut().map(|fields| fields.remove(name));
    }
    if role == Role::Builder {
        fields.as_object_mut().map(|fields| fields.remove("self_review"));
        fields["evidence"] = list(&object(json!({"path": text, "line": {"type": "integer"}, "quote": text})));
        fields["requirements"] =
            list(&object(json!({"id": text, "met": {"type": "boolean"}, "evidence": text})));
        for name in ["risks", "next_steps", "missing_context"] {
            fields[name] = list(&text);
        }
        if monitors {
            fields["watching"] = json!({"type": "boolean"});
        }
    } else if let Some(verdicts) = fields.pointer_mut("/verdict/enum").and_then(Value::as_array_mut) {
        verdicts.push(INCONCLUSIVE.into());
    }
    object(fields)
}
