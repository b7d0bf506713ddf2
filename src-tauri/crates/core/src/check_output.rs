//! What a check's output says beyond its exit code: that no test ran, that a program is missing, or that
//! the failure is one that the branch has already.
//!
//! A reading never turns a failure into a pass. Output that is not understood gives the plain answer: tests
//! may have run, the command started, and the failure is new.

mod excerpt;
mod failures;
mod missing_program;
mod test_counts;

use regex::RegexSet;

pub use self::excerpt::{last_lines, relevant_lines};
pub use self::failures::{Comparison, compare, same_failure};
pub use self::missing_program::cannot_start;
pub use self::test_counts::ran_no_tests;
use crate::terminal;

/// The lines that say something, without colours and indentation.
fn plain_lines(output: &str) -> Vec<String> {
    output
        .lines()
        .map(|line| terminal::plain(line).trim().to_owned())
        .filter(|line| !line.is_empty())
        .collect()
}

fn any_of(patterns: &[&str]) -> RegexSet {
    RegexSet::new(patterns).expect("the patterns are valid")
}
