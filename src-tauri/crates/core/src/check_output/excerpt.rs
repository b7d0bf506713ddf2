//! The part of a check's output that an agent should read.

use super::failures::is_failure;
use crate::terminal;

/// Output of up to this many bytes is given whole.
const SHORT: usize = 1500;
const LONGEST: usize = 8000;
const LONGEST_LINE: usize = 400;
/// A trace stands above its error in Python, and below it in most other tools.
const BEFORE: usize = 8;
const AFTER: usize = 10;
/// Where tools sum up.
const LAST: usize = 8;

/// The lines that name a failure with those around them, the earliest first, and the last few. With no such line,
/// as much of the end as fits. Colours are dropped, and each gap is marked.
pub fn relevant_lines(output: &str) -> String {
    let lines = lines(output);
    let failures: Vec<_> = (0..lines.len()).filter(|&at| is_failure(lines[at].trim())).collect();
    let size: usize = lines.iter().map(String::len).sum();
    let tail = if failures.is_empty() || size <= SHORT { lines.len() } else { LAST };
    let around = failures.iter().flat_map(|&at| at.saturating_sub(BEFORE)..(at + AFTER + 1).min(lines.len()));
    // Every failure is named before any is explained, as far as half the space goes.
    let named = failures.iter().copied().scan(0, |size, at| {
        *size += lines[at].len();
        (*size < LONGEST / 2).then_some(at)
    });
    select(&lines, (0..lines.len()).rev().take(tail).chain(named).chain(around))
}

/// How a check that passed summed up.
pub fn last_lines(output: &str) -> String {
    let lines = lines(output);
    lines[lines.len().saturating_sub(LAST)..].join("\n")
}

fn lines(output: &str) -> Vec<String> {
    let plain = output.lines().map(|line| crate::words::cut(terminal::plain(line).trim_end(), LONGEST_LINE));
    plain.filter(|line| !line.is_empty()).collect()
}

/// As many of the `wanted` lines as fit, in their own order.
fn select(lines: &[String], wanted: impl Iterator<Item = usize>) -> String {
    let mut kept = std::collections::BTreeSet::new();
    let mut size = 0;
    for at in wanted {
        size += if kept.contains(&at) { 0 } else { lines[at].len() + 1 };
        if size > LONGEST {
            break;
        }
        kept.insert(at);
    }
    let mut text = String::new();
    let mut next = 0;
    for at in kept {
        if at > next {
            text += &format!("[{} lines left out]\n", at - next);
        }
        text += &format!("{}\n", lines[at]);
        next = at + 1;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(what: &str) -> String {
        (0..2000).map(|number| format!("\x1b[32m{what}\x1b[0m part-{number}\n")).collect()
    }

    #[test]
    fn a_failure_far_from_the_end_is_found_without_the_noise_around_it() {
        let failure = "\x1b[31mFAILED\x1b[0m tests/test_cart.py::test_tax\n    assert 19 == 7\n";
        let excerpt =
            relevant_lines(&format!("{}{failure}{}1 failed, 9 passed\n", noise("Compiling"), noise("ok")));
        assert!(excerpt.contains("FAILED tests/test_cart.py::test_tax\n    assert 19 == 7\n"), "{excerpt}");
        assert!(excerpt.starts_with("[1992 lines left out]\n") && excerpt.ends_with("1 failed, 9 passed\n"));
        assert!(excerpt.len() < 1000 && !excerpt.contains('\x1b'));
    }

    #[test]
    fn short_output_is_whole_and_output_that_names_no_failure_gives_its_end() {
        assert_eq!(relevant_lines("one\ntwo\n"), "one\ntwo\n");
        let excerpt = relevant_lines(&noise("step"));
        assert!(
            excerpt.ends_with("step part-1999\n") && (LONGEST - 100..LONGEST + 100).contains(&excerpt.len())
        );
    }
}
