//! Whether a task's setbacks repeat. Reviews are compared by what they found, not by which files changed,
//! so steady progress in one file is no plateau.

use std::collections::BTreeSet;

use nodgate_protocol::{Finding, Severity};

const ALIKE: f64 = 0.7;
/// Two findings in one file with this share of their words in common are the same finding, reworded.
const SAME_FINDING: f64 = 0.5;
const MOST_FINDINGS: usize = 30;

/// The blocking findings of the last three reviews, each as its file and its words.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct RecentReviews(pub(crate) Vec<Vec<(Option<String>, BTreeSet<String>)>>);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Trend {
    Moving,
    /// One more review like the last two makes a plateau.
    Near,
    Plateau,
}

/// Without numbers, which change from one try to the next: times, ports, lines.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// A short name for a failure that stays the same when only its numbers change.
pub fn signature(text: &str) -> String {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", words(text).flat_map(String::into_bytes).fold(0xcbf2_9ce4_8422_2325, mix))
}

fn jaccard(shared: usize, a: usize, b: usize) -> f64 {
    shared as f64 / (a + b - shared).max(1) as f64
}

impl RecentReviews {
    pub fn add<'a>(&mut self, findings: impl Iterator<Item = &'a Finding>) -> Trend {
        let blocking = findings.filter(|finding| finding.severity != Severity::Minor).take(MOST_FINDINGS);
        self.0
            .push(blocking.map(|finding| (finding.path.clone(), words(&finding.issue).collect())).collect());
        self.0.drain(..self.0.len().saturating_sub(3));

        let shrinks = self.0.windows(2).all(|pair| pair[1].len() < pair[0].len());
        match self.0.len() {
            _ if shrinks => Trend::Moving,
            3 if (self.alike(0, 1) + self.alike(0, 2) + self.alike(1, 2)) / 3.0 > ALIKE => Trend::Plateau,
            count if self.alike(count - 2, count - 1) > ALIKE => Trend::Near,
            _ => Trend::Moving,
        }
    }

    fn alike(&self, first: usize, second: usize) -> f64 {
        let (first, second) = (&self.0[first], &self.0[second]);
        let recurs = |(path, words): &&(Option<String>, BTreeSet<String>)| {
            second.iter().any(|other| {
                other.0 == *path
                    && jaccard(words.intersection(&other.1).count(), words.len(), other.1.len())
                        >= SAME_FINDING
            })
        };
        jaccard(first.iter().filter(recurs).count().min(second.len()), first.len(), second.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trends(reviews: &[&[&str]]) -> Vec<Trend> {
        let finding = |issue: &&str| Finding {
            severity: Severity::Major,
            location: None,
            path: Some("cart.js".into()),
            line: None,
            issue: (*issue).into(),
            suggestion: None,
            confirmed: false,
            assessment: None,
        };
        let mut recent = RecentReviews::default();
        reviews
            .iter()
            .map(|issues| recent.add(issues.iter().map(finding).collect::<Vec<_>>().iter()))
            .collect()
    }

    #[test]
    fn the_same_finding_three_times_is_a_plateau_even_when_reworded() {
        let reviews: [&[&str]; 3] =
            [&["The total ignores tax"], &["The total still ignores tax"], &["Total ignores the tax"]];
        assert_eq!(trends(&reviews), [Trend::Moving, Trend::Near, Trend::Plateau]);
    }

    #[test]
    fn new_findings_or_ever_fewer_in_one_file_are_progress() {
        assert_eq!(
            trends(&[&["Tax is missing"], &["Rounds down"], &["No empty cart message"]]),
            [Trend::Moving; 3]
        );
        assert_eq!(trends(&[&[], &[], &[]]), [Trend::Moving; 3]);
        let all = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
        assert_eq!(trends(&[&all, &all[1..], &all[2..]]), [Trend::Moving; 3]);
    }

    #[test]
    fn a_signature_ignores_numbers() {
        assert_eq!(signature("failed in 0.31s at line 4"), signature("Failed in 12.0s at line 9"));
        assert_ne!(signature("cart failed"), signature("login failed"));
    }
}
