//! Telling a change's own failures from those that the branch already had. It only informs: a check that
//! fails has failed, whoever broke it.

use nodgate_protocol::{Text, Triage, text};

use crate::check_output::{self, Comparison};

const MOST_LINES: usize = 30;

/// `before` is the output on the branch alone, if the check fails there too.
pub fn compare(command: &str, output: &str, before: Option<&str>) -> Triage {
    let Comparison { mut new, mut already_failing } =
        check_output::compare(output, before.unwrap_or_default());
    already_failing.truncate(MOST_LINES);
    new.truncate(MOST_LINES);
    Triage { command: command.to_owned(), failed_before: before.is_some(), new, already_failing }
}

/// One sentence, for the person.
pub fn verdict(triage: &Triage) -> Text {
    match (triage.failed_before, triage.new.is_empty()) {
        (false, _) => text!("It passes without this change, so the failure is new."),
        (true, true) => text!("It was already failing without this change, and shows no new failure."),
        (true, false) => text!("It was already failing without this change, and now shows new failures too."),
    }
}

/// The whole of it, for the builder and the log.
pub fn describe(triage: &Triage) -> Text {
    let labelled = [(text!("New"), &triage.new), (text!("Already failing"), &triage.already_failing)];
    let lines = labelled.iter().flat_map(|(label, lines)| {
        lines.iter().map(move |line| Text::join([label.clone(), line.into()], ": "))
    });
    Text::join([verdict(triage)].into_iter().chain(lines), "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_the_same_one_at_another_line_and_speed_but_not_under_another_name() {
        let before = "ok a\nFAIL case1 at t.js:10 (3 ms)";
        let triage = compare("t", "FAIL case1 at t.js:14 (21 ms)\nFAIL case2 at t.js:20\nok b", Some(before));
        assert_eq!(triage.already_failing, ["FAIL case1 at t.js:14 (21 ms)"]);
        assert_eq!(triage.new, ["FAIL case2 at t.js:20"]);
    }
}
