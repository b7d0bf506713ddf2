//! A pull request's description, in Markdown. What an agent wrote cannot mention a person or close an issue.

use nodgate_protocol::*;

use crate::{secrets, words};

/// GitHub takes 65,536 characters.
const LONGEST: usize = 60_000;
/// Where sites look for a repository's template, in lower case and without an ending.
pub const TEMPLATES: [&str; 6] = [
    ".github/pull_request_template",
    ".gitea/pull_request_template",
    ".forgejo/pull_request_template",
    ".gitlab/merge_request_templates/default",
    "pull_request_template",
    "docs/pull_request_template",
];
const SUMMARY_HEADINGS: [&str; 7] = ["summary", "description", "what", "changes", "overview", "概要", "描述"];
const EVIDENCE_HEADINGS: [&str; 6] = ["test", "verif", "evidence", "proof", "テスト", "测试"];
const ISSUE_HEADINGS: [&str; 3] = ["issue", "ticket", "related"];

/// Whether a file of this `name` is the one that an entry of [`TEMPLATES`] ends in.
pub fn is_template(name: &str, stem: &str) -> bool {
    name.to_lowercase().strip_prefix(stem).is_some_and(|ending| ["", ".md", ".txt"].contains(&ending))
}

pub fn plain(text: impl ToString) -> String {
    words::inert(&secrets::redact(&text.to_string())).replace('@', "@\u{200b}").replace("://", ":\u{200b}//")
}

/// Each part goes under the template's heading for it. A part that has none goes before or after the template.
/// `closes` are references to issues, such as "#12".
pub fn describe(proposal: &Proposal, closes: &[String], template: &str) -> String {
    let mut page = template.trim().to_owned();
    let closing: String = closes.iter().map(|issue| format!("Closes {issue}\n")).collect();
    let summary = plain(&proposal.summary);
    let evidence = evidence(proposal);
    if !put_under(&mut page, &ISSUE_HEADINGS, &closing) {
        page = format!("{closing}\n{page}");
    }
    if !put_under(&mut page, &EVIDENCE_HEADINGS, &evidence) {
        page += &format!("\n\n## {}\n\n{evidence}", t!("Evidence"));
    }
    if !put_under(&mut page, &SUMMARY_HEADINGS, &summary) {
        page = format!("{summary}\n\n{}", page.trim_start());
    }
    page.truncate(page.floor_char_boundary(LONGEST));
    page
}

fn put_under(page: &mut String, headings: &[&str], part: &str) -> bool {
    let mut end = 0;
    let found = page.split_inclusive('\n').any(|line| {
        end += line.len();
        line.starts_with('#') && headings.iter().any(|word| line.to_lowercase().contains(word))
    });
    if found {
        page.insert_str(end, &format!("\n{}\n", part.trim_end()));
    }
    found
}

fn evidence(proposal: &Proposal) -> String {
    let mut lines = Vec::from_iter(proposal.waiver.iter().map(|waiver| {
        t!(
            "**Not verified.** {overruled} {reason}",
            overruled = plain(&waiver.overruled),
            reason = plain(&waiver.reason)
        )
    }));
    lines.extend(proposal.checks.is_empty().then(|| t!("No check ran.").to_owned()));
    lines.extend(proposal.checks.iter().map(|check| match check.passed {
        true => t!("Passed: {command}", command = plain(&check.command)),
        false => t!("Did not pass: {command}", command = plain(&check.command)),
    }));
    lines.extend(proposal.proof.criteria.iter().map(criterion));
    lines.extend(proposal.reviews.iter().map(verdict));
    lines.extend(
        proposal.flags.iter().map(|flag| t!("Look closely: {message}", message = plain(&flag.message))),
    );
    lines.iter().map(|line| format!("- {line}\n")).collect()
}

fn criterion(CriterionEvidence { text, evidence }: &CriterionEvidence) -> String {
    let shown: Vec<_> = evidence.iter().map(|support| plain(&support.text)).collect();
    let shown = if shown.is_empty() { t!("Only the builder says so").to_owned() } else { shown.join("; ") };
    format!("{}: {shown}", plain(text))
}

pub fn verdict(review: &Review) -> String {
    let mut reviewer = plain(&review.reviewer);
    if review.degraded {
        reviewer = t!("{reviewer}, degraded: the builder's provider stood in");
    } else if review.same_provider {
        reviewer = t!("{reviewer} (the builder's provider)");
    }
    let verdict = match review.verdict {
        Verdict::Pass => t!("Approved by {reviewer}."),
        Verdict::Fail => t!("Changes asked for by {reviewer}."),
        Verdict::Inconclusive => t!("No verdict from {reviewer}."),
    };
    format!("{verdict} {}", plain(&review.summary))
}
