//! Putting the passes' findings together, and Fix-First: which are fixed unasked and which are the person's.

use std::collections::{HashMap, HashSet};

use nodgate_protocol::*;

/// The categories in which a fix cannot change what the program does for its users.
pub const HARMLESS: [&str; 4] = ["mistake", "style", "documentation", "test"];
pub const WEIGHTY: [&str; 5] = ["security", "behaviour", "architecture", "data_model", "public_api"];
const CERTAIN: u32 = 7;
const SMALL: u32 = 3;
/// Fixes that together reach more files than this are no longer small.
const MOST_FILES: usize = 3;

/// Its findings are sorted by Fix-First rather than all sent back.
pub fn is_extra(review: &Review) -> bool {
    matches!(review.lens, Lens::Adversarial | Lens::CrossModel)
}

fn category(finding: &Finding) -> &str {
    finding.assessment.as_ref().map_or("", |assessment| &assessment.category)
}

/// Two findings are one if they share any of these: the same words, or the same line and category.
fn marks(finding: &Finding) -> impl Iterator<Item = String> + use<> {
    let path = finding.path.as_deref().unwrap_or_default();
    let place = finding.line.map(|line| format!("{path}:{line}:{}", category(finding)));
    place.into_iter().chain([format!("{path} {}", finding.issue.to_lowercase())])
}

/// Marks what two passes found as high confidence, and says on each missing pass what the review amounts to.
pub fn synthesise(reviews: &mut [Review]) {
    // An objection without a finding must still reach the person.
    for review in reviews.iter_mut().filter(|review| is_extra(review) && review.verdict == Verdict::Fail) {
        if review.findings.is_empty() {
            let said = text!(
                "{reviewer} asks for changes, and lists none. {summary}",
                reviewer = review.reviewer,
                summary = review.summary
            );
            review.findings.push(Finding {
                severity: Severity::Major,
                path: None,
                line: None,
                location: None,
                issue: said.english().trim_end().to_owned(),
                suggestion: None,
                confirmed: false,
                assessment: None,
            });
        }
    }
    let mut finders = HashMap::<String, HashSet<usize>>::new();
    for (pass, review) in reviews.iter().enumerate() {
        for mark in review.findings.iter().flat_map(marks) {
            finders.entry(mark).or_default().insert(pass);
        }
    }
    for finding in reviews.iter_mut().flat_map(|review| &mut review.findings) {
        finding.confirmed = marks(finding).any(|mark| finders[&mark].len() > 1);
    }
    let is_missing = |review: &Review| is_extra(review) && review.verdict == Verdict::Inconclusive;
    let missing = reviews.iter().filter(|review| is_missing(review)).count();
    for review in reviews.iter_mut().filter(|review| is_missing(review)) {
        let amounts_to = match (missing, review.lens) {
            (2.., _) => text!("Single-reviewer mode"),
            (_, Lens::CrossModel) => text!("Two passes only, with no cross-model review"),
            _ => text!("Two passes only, with no adversarial review"),
        };
        review.summary = Text::join([amounts_to, review.summary.clone()], ". ");
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Sorted {
    /// Certain, small and reversible.
    pub fixes: Vec<Finding>,
    /// For the person, as one batch.
    pub asks: Vec<Finding>,
}

/// `changed` are the patch's files, and `left` what the person has already declined. A minor finding that
/// is neither fixable nor weighty is only shown on the proposal.
pub fn sort(reviews: &[Review], changed: &[&str], left: &[Finding], may_fix: bool) -> Sorted {
    let gating = reviews.iter().filter(|review| is_extra(review) && !review.advisory);
    let mut found: Vec<_> = gating.flat_map(|review| &review.findings).collect();
    let fixable = |finding: &Finding| {
        let in_patch = finding.path.as_deref().is_some_and(|path| changed.contains(&path));
        let plain = finding.assessment.as_ref().is_some_and(|said| {
            said.confidence + u32::from(finding.confirmed) >= CERTAIN
                && said.lines.is_some_and(|lines| lines <= SMALL)
                && said.reversible
        });
        in_patch && plain && HARMLESS.contains(&category(finding))
    };
    let weighty =
        |finding: &Finding| finding.severity != Severity::Minor || WEIGHTY.contains(&category(finding));
    // Where two passes differ about one finding, the more careful view is kept.
    found.sort_by_key(|finding| (fixable(finding) || !weighty(finding), !finding.confirmed));
    let mut seen: HashSet<_> = left.iter().flat_map(marks).collect();
    found.retain(|finding| {
        let known = marks(finding).any(|mark| seen.contains(&mark));
        seen.extend(marks(finding));
        !known
    });
    let files: HashSet<_> =
        found.iter().filter(|finding| fixable(finding)).map(|finding| &finding.path).collect();
    let may_fix = may_fix && files.len() <= MOST_FILES;
    let (fixes, mut asks): (Vec<_>, Vec<_>) =
        found.into_iter().cloned().partition(|finding| may_fix && fixable(finding));
    asks.retain(weighty);
    Sorted { fixes, asks }
}

/// As people are told it.
pub fn pass_name(lens: Lens) -> Text {
    match lens {
        Lens::Primary => text!("Review"),
        Lens::SecondOpinion => text!("Second opinion"),
        Lens::Adversarial => text!("Adversarial review"),
        Lens::CrossModel => text!("Cross-model review"),
        Lens::Alignment => text!("Alignment review"),
    }
}

/// No other model had a part in a cross-model pass that the builder's provider took.
pub fn review_name(review: &Review) -> Text {
    match review.lens {
        Lens::CrossModel if review.same_provider => text!("Further review"),
        lens => pass_name(lens),
    }
}

pub fn name_reviews(reviews: &mut [Review]) {
    for review in reviews {
        review.name = review_name(review).to_string();
    }
}
