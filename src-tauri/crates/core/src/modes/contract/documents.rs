//! A task's rounds as Markdown files with JSON twins.

use nodgate_protocol::*;
use serde_json::{Value, json};

use crate::findings::review_name;
use crate::triage;

fn twin(value: Value) -> String {
    format!("{value:#}\n")
}

fn bullets(findings: &[Finding]) -> String {
    let line = |finding: &Finding| {
        let place = finding.location.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        format!("- {}: {}{place}\n", weight(finding), finding.issue.replace('\n', " "))
    };
    findings.iter().map(line).collect()
}

/// How grave a finding is, and how sure.
pub fn weight(finding: &Finding) -> String {
    let severity = finding.severity.word();
    if finding.confirmed { t!("{severity}, high confidence") } else { severity.to_string() }
}

fn section(review: &Review) -> String {
    let Review { reviewer, verdict, summary, findings, .. } = review;
    let who = match (review.degraded, review.same_provider) {
        (true, _) => t!("{reviewer}, degraded: the builder's provider stood in"),
        (_, true) => t!("{reviewer}, same provider"),
        _ => reviewer.to_string(),
    };
    format!("\n## {}: {} ({who})\n\n{summary}\n\n{}", review_name(review), verdict.word(), bullets(findings))
}

fn issues<'a>(reviews: impl IntoIterator<Item = &'a Review>) -> Vec<&'a str> {
    reviews.into_iter().flat_map(|review| &review.findings).map(|finding| finding.issue.as_str()).collect()
}

/// `blueprint` as Markdown, without its spec.
pub fn contract(blueprint: &Blueprint, done: bool) -> String {
    let Commitments { deliverables, acceptance_criteria } = &blueprint.contract;
    let boxes = deliverables.iter().map(|text| format!("- [{}] {text}\n", if done { 'x' } else { ' ' }));
    let criteria = acceptance_criteria.iter().zip(1..).map(|(text, number)| format!("{number}. {text}\n"));
    let (boxes, criteria): (String, String) = (boxes.collect(), criteria.collect());
    t!("# Contract\n\n## Deliverables\n\n{boxes}\n## Acceptance criteria\n\n{criteria}")
}

fn agreement(round: &Round, blueprint: &Blueprint, done: bool) -> [(&'static str, &'static str, String); 4] {
    let challenge = round.challenge.as_ref().map(|Challenge { summary, findings, .. }| {
        t!("\n## Adversarial read\n\n{summary}\n\n{findings}", findings = bullets(findings))
    });
    let deliverables = &blueprint.contract.deliverables;
    let sidecar = json!({
        "iteration": round.number,
        "deliverables": deliverables.iter().map(|text| json!({"text": text, "done": done})).collect::<Vec<_>>(),
        "acceptance_criteria": blueprint.contract.acceptance_criteria,
        "technical_summary": blueprint.spec.split("\n\n").find(|part| !part.starts_with('#')).unwrap_or_default(),
        "complexity": match deliverables.len() { ..3 => "simple", 3..7 => "medium", _ => "complex" },
    });
    [
        (
            "spec",
            "md",
            t!(
                "# Spec\n\n{spec}\n{challenge}",
                spec = blueprint.spec,
                challenge = challenge.unwrap_or_default()
            ),
        ),
        (
            "spec",
            "json",
            twin(json!({"iteration": round.number, "spec": blueprint.spec, "challenge": round.challenge})),
        ),
        ("contract", "md", contract(blueprint, done)),
        ("contract", "json", twin(sidecar)),
    ]
}

fn evaluation(round: &Round) -> Option<[(&'static str, &'static str, String); 2]> {
    let reviews: Vec<_> = round.reviews.iter().filter(|review| review.lens != Lens::Alignment).collect();
    let failed = round.checks.iter().find(|check| check.failed());
    let verdict = match (failed, reviews.iter().find(|review| review.lens == Lens::Primary)) {
        (Some(_), _) => "CI_FAIL",
        (_, primary) => match primary?.verdict {
            Verdict::Pass => "PASS",
            Verdict::Fail => "ITERATE",
            Verdict::Inconclusive => "INCONCLUSIVE",
        },
    };
    let scores = round.scores.map(|own| {
        [
            ("completeness", own.completeness),
            ("quality", own.quality),
            ("regression", own.regression),
            ("design", own.design),
        ]
    });
    let mut text = t!("# Evaluation\n\nVerdict: {verdict}\n");
    text.extend(failed.map(|check| t!("\nThe check failed: {command}\n", command = check.command)));
    text.extend(round.triage.iter().map(|triage| format!("\n{}\n", triage::describe(triage))));
    text.extend(scores.map(|_| t!("\n| Dimension | Score |\n|---|---|\n")));
    let names = [t!("completeness"), t!("quality"), t!("regression"), t!("design")];
    text.extend(
        scores.iter().flatten().zip(names).map(|((_, score), name)| format!("| {name} | {score} |\n")),
    );
    text.extend(reviews.iter().map(|review| section(review)));
    let sidecar = json!({
        "iteration": round.number, "verdict": verdict, "scores": scores.map(Value::from_iter),
        "weighted": round.scores.map(|scores| scores.weighted), "feedback": issues(reviews.iter().copied()),
        "reviews": reviews, "triage": round.triage, "fixed": round.fixes,
    });
    Some([("evaluation", "md", text), ("evaluation", "json", twin(sidecar))])
}

fn alignment_word(round: &Round) -> &'static str {
    match round.alignment {
        Some(Alignment::Aligned) => "ALIGNED",
        Some(Alignment::Misaligned) => "MISALIGNED",
        Some(Alignment::ContractIssue) => "CONTRACT_ISSUE",
        None => "INCONCLUSIVE",
    }
}

/// Each file's name and text.
pub fn of(task: &TaskTrail) -> Vec<(String, String)> {
    let (mut files, mut standing) = (Vec::new(), None);
    for round in &task.rounds {
        standing = round.blueprint.as_ref().or(standing);
        let done =
            task.state == TaskState::Done && round.build.is_some() && Some(round) == task.rounds.last();
        let mut own: Vec<_> =
            standing.into_iter().flat_map(|blueprint| agreement(round, blueprint, done)).collect();
        own.extend(evaluation(round).into_iter().flatten());
        if let Some(review) = round.reviews.iter().find(|review| review.lens == Lens::Alignment) {
            let verdict = alignment_word(round);
            let sidecar =
                json!({"iteration": round.number, "verdict": verdict, "feedback": issues([review])});
            own.push((
                "alignment",
                "md",
                t!("# Alignment\n\nVerdict: {verdict}\n{review}", review = section(review)),
            ));
            own.push(("alignment", "json", twin(sidecar)));
        }
        files.extend(
            own.into_iter().map(|(stem, ending, text)| (format!("{stem}-r{}.{ending}", round.number), text)),
        );
    }
    if let Some(last) = task.rounds.iter().rfind(|round| round.scores.is_some()) {
        let insights = json!({
            "schema_version": "1.0",
            "task": {"id": task.task, "requirement": task.requirement, "state": task.state},
            "quality_summary": last.scores,
            "alignment_summary": last.alignment.map(|_| alignment_word(last)),
            "learning_summary": {
                "issues": issues(task.rounds.iter().flat_map(|round| &round.reviews)),
                "next_focus": issues(&last.reviews),
            },
            "source_artifacts": files.iter().map(|file| &file.0).collect::<Vec<_>>(),
        });
        files.push(("insights.json".to_owned(), twin(insights)));
    }
    files
}
