//! Task graphs and their reports, for people.

use nodgate_core::words::{count, list};
use nodgate_protocol::*;

use crate::reply::pad;

pub fn compiled(graph: &CompiledGraph) -> String {
    let mut lines = vec![format!("{} ({})", graph.goal, count(graph.nodes.len(), "node"))];
    for node in &graph.nodes {
        lines.push(format!("\n{}  {}", node.id, node.objective));
        let mut row = |label: &str, text: String| {
            lines.extend((!text.is_empty()).then(|| format!("  {} {text}", pad(label, 9))))
        };
        row(t!("After"), list(&node.depends).to_string());
        let Some(assignment) = graph.assignments.get(&node.id) else {
            row(t!("Worker"), t!("none: it goes to you").into());
            continue;
        };
        let worker = list(assignment.worker_id.as_slice());
        row(
            t!("Worker"),
            t!(
                "{worker}, confidence {confidence:.2}. {why}",
                confidence = assignment.confidence,
                why = assignment.why
            ),
        );
        row(t!("Or else"), list(&assignment.fallbacks).to_string());
        for excluded in assignment.candidates.iter().filter(|candidate| !candidate.eligible) {
            row(t!("Not"), format!("{}: {}", excluded.worker_id, excluded.reasons.join(", ")));
        }
        if let Some(risk) = &assignment.risk_manifest {
            row(
                t!("Sends"),
                t!(
                    "{transmitted_paths} to {destination} ({provider})",
                    transmitted_paths = risk.transmitted_paths.join(", "),
                    destination = risk.destination,
                    provider = risk.provider
                ),
            );
            row(t!("Changes"), risk.write_paths.join(", "));
            risk.commands.iter().for_each(|command| row(t!("Runs"), command.clone()));
        }
        node.checks.iter().for_each(|check| row(t!("Checks"), check.meaning.clone()));
        node.judged.iter().for_each(|criterion| row(t!("Reviews"), criterion.clone()));
    }
    lines.push(t!("\nThe combined result must meet:").into());
    for criterion in &graph.criteria {
        let how = criterion.check.as_ref().map_or(t!("A reviewer judges it"), |check| &check.meaning);
        lines.push(format!("  {}  {} ({how})", criterion.id, criterion.description));
    }
    lines.extend(graph.questions.iter().map(|question| t!("You will be asked: {question}")));
    lines.extend(graph.warnings.iter().map(|warning| t!("Warning: {warning}")));
    lines.join("\n")
}

pub fn report(report: &GraphReport) -> String {
    let mut lines = Vec::new();
    let has_news =
        |node: &&NodeReport| node.claims.is_some() || !node.verified.is_empty() || !node.failures.is_empty();
    for node in report.reports.iter().filter(has_news) {
        lines.push(match &node.worker {
            Some(worker) => t!("\n{task}, by {worker}", task = node.task),
            None => t!("\nThe combined result").to_owned(),
        });
        if let Some(claims) = &node.claims {
            lines.push(t!("  The worker says:").into());
            let said = [&claims.summary].into_iter().chain(&claims.report).cloned();
            let risks = claims.risks.iter().map(|risk| t!("Risk: {risk}"));
            let all: Vec<_> =
                said.chain(risks).chain(claims.next_steps.iter().map(|step| t!("Next: {step}"))).collect();
            lines.extend(all.iter().flat_map(|text| text.lines()).map(|line| format!("    | {line}")));
        }
        lines.push(
            if node.verified.is_empty() {
                t!("  Nothing of it was verified.")
            } else {
                t!("  Nodgate found:")
            }
            .into(),
        );
        lines.extend(
            node.verified
                .iter()
                .map(|proof| format!("    {} {}", pad(proof.verdict.word(), 12), proof.detail)),
        );
        for failure in &node.failures {
            let code = &failure.code;
            let message = &failure.message;
            lines.push(match &failure.worker {
                Some(worker) => t!("  An attempt by {worker} failed ({code}): {message}"),
                None => t!("  An attempt failed ({code}): {message}"),
            });
        }
    }
    if let Some(TokenEstimate { delegated, returned, saved }) =
        report.estimate.filter(|tokens| tokens.returned > 0)
    {
        lines.push(t!(
            "\nAbout {delegated} tokens were delegated and {returned} came back, which saves {saved}."
        ));
    }
    lines.join("\n")
}

/// By conversation, and in each by label.
pub fn listing(runs: &[GraphRunListing]) -> String {
    let mut runs: Vec<_> = runs.iter().collect();
    runs.sort_by_key(|run| (&run.parent.thread, &run.parent.label));
    let group = |runs: &[&GraphRunListing]| {
        let heading =
            runs[0].parent.thread.as_ref().map_or(t!("No thread").to_owned(), |thread| t!("Thread {thread}"));
        let line = |run: &&GraphRunListing| {
            format!("\n  {:6} {} {}", run.summary.id, pad(run.summary.state.word(), 10), run.summary.plan)
        };
        heading + &runs.iter().map(line).collect::<String>()
    };
    let groups: Vec<_> = runs.chunk_by(|a, b| a.parent.thread == b.parent.thread).map(group).collect();
    if groups.is_empty() { t!("Nothing has been delegated here.").to_owned() } else { groups.join("\n") }
}

pub fn records(records: &[GraphRecordListing]) -> String {
    let line = |record: &GraphRecordListing| {
        format!("{}  {} ({})", record.id, record.goal, count(record.nodes as usize, "node"))
    };
    let lines: Vec<_> = records.iter().map(line).collect();
    if lines.is_empty() { t!("No task graph has been recorded here.").to_owned() } else { lines.join("\n") }
}
