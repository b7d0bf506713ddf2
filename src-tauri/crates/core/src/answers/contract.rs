//! The answers that only contract runs ask for.

use std::sync::LazyLock;

use nodgate_protocol::*;
use regex::Regex;
use serde_json::Value;

use super::{Judgement, malformed, read, text};

const LONGEST_CONTRACT: usize = 60_000;
const MOST_DRAFTED: usize = 30;
const MOST_LESSONS: usize = 10;
const LONGEST_LESSON: usize = 500;
/// An absolute path under one of these is a file on the machine. Any other is taken for a web address.
const SYSTEM_FOLDERS: [&str; 11] =
    ["etc", "home", "Users", "root", "var", "usr", "opt", "tmp", "proc", "sys", "mnt"];

/// The first path in `text` that leads out of the repository.
fn path_outside(text: &str) -> Option<&str> {
    let outside = |word: &&str| {
        let names: Vec<_> = word.trim_start_matches("file://").split(['/', '\\']).collect();
        let mut depths = names.iter().scan(0, |depth, name| {
            *depth += if *name == ".." { -1 } else { i32::from(!["", "."].contains(name)) };
            Some(*depth)
        });
        match names[..] {
            [_] | ["", "usr", "bin", "env"] => false,
            ["~", ..] => true,
            [drive, ..] if matches!(drive.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':']) => true,
            ["", top, _, ..] if SYSTEM_FOLDERS.contains(&top) => true,
            _ => depths.any(|depth| depth < 0),
        }
    };
    // A quoted import starts from the file that holds it, not from the top.
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(?:from|import|require)\s*\(?['"]\.\./[^'"\s]*['"]"#).expect("the pattern is valid")
    });
    let apart = |letter: char| letter.is_whitespace() || "`'\"()[]<>,;=*，。：".contains(letter);
    IMPORT.split(text).flat_map(|text| text.split(apart)).find(outside)
}

/// Drops blank lines. The error is a sentence on why the contract cannot be built from.
pub fn vet(mut blueprint: Blueprint) -> Result<Blueprint, Text> {
    let Commitments { deliverables, acceptance_criteria } = &mut blueprint.contract;
    deliverables.retain(|line| !line.trim().is_empty());
    acceptance_criteria.retain(|line| !line.trim().is_empty());
    if acceptance_criteria.is_empty() {
        return Err(text!("The contract has no acceptance criteria."));
    }
    let texts = || deliverables.iter().chain(acceptance_criteria.iter()).chain([&blueprint.spec]);
    if texts().map(String::len).sum::<usize>() > LONGEST_CONTRACT {
        return Err(text!(
            "The contract is longer than {kilobytes} kB.",
            kilobytes = LONGEST_CONTRACT / 1000
        ));
    }
    if let Some(path) = texts().find_map(|text| path_outside(text)) {
        return Err(text!("The contract names {path:.200}, which lies outside the repository."));
    }
    Ok(blueprint)
}

pub fn blueprint(answer: &Value) -> Result<Blueprint, Failure> {
    vet(read(answer)?).map_err(|why| Failure::new(FailureCategory::Worker, FailureCode::ContractRefused, why))
}

/// The tasks of a planner that finds the wish too large for one contract.
pub fn draft(answer: &Value) -> Result<Option<Vec<DraftTask>>, Failure> {
    answer["tasks"].get(1).map(|_| drafted_tasks(answer)).transpose()
}

pub fn drafted_tasks(answer: &Value) -> Result<Vec<DraftTask>, Failure> {
    let tasks = answer["tasks"].as_array().map_or(&[][..], Vec::as_slice);
    if tasks.len() > MOST_DRAFTED {
        return Err(malformed(text!("it has more than {MOST_DRAFTED} tasks")));
    }
    let task = |(task, number): (&Value, u32)| {
        let task: DraftTask = read(task)?;
        let sound = !task.title.trim().is_empty() && task.depends.iter().all(|on| (1..number).contains(on));
        sound
            .then_some(task)
            .ok_or_else(|| malformed(text!("task {number} has no title, or depends on a later one")))
    };
    tasks.iter().zip(1..).map(task).collect()
}

pub fn alignment(answer: &Value) -> Result<Judgement, Failure> {
    let said = text(&answer["alignment"]).unwrap_or_default().to_uppercase();
    let (alignment, verdict, usual) = match said.as_str() {
        "ALIGNED" => (Alignment::Aligned, Verdict::Pass, text!("It does what was asked for.")),
        "MISALIGNED" => (Alignment::Misaligned, Verdict::Fail, text!("It strays from the contract.")),
        "CONTRACT_ISSUE" => {
            (Alignment::ContractIssue, Verdict::Fail, text!("The contract strays from the wish."))
        }
        _ => return Err(malformed(text!("the alignment is not ALIGNED, MISALIGNED or CONTRACT_ISSUE"))),
    };
    let summary = text(&answer["summary"]).map_or(usual, Text::from);
    Ok(Judgement { alignment: Some(alignment), ..Judgement::with_feedback(verdict, summary, answer) })
}

pub enum Choice {
    Next(String),
    /// With the strategist's reason.
    Complete(String),
}

pub fn choice(answer: &Value) -> Result<Choice, Failure> {
    match (answer["vision_complete"] == true, text(&answer["requirement"])) {
        (true, _) => Ok(Choice::Complete(text(&answer["reason"]).unwrap_or_default())),
        (false, Some(requirement)) => Ok(Choice::Next(requirement)),
        (false, None) => {
            Err(malformed(text!("it names no next task, and does not call the vision complete")))
        }
    }
}

/// The end that a reflector calls for, if any.
pub fn reflection(answer: &Value) -> Result<Option<SessionEnd>, Failure> {
    let (kind, what) = match answer["vision"].as_str() {
        Some("on_course") => return Ok(None),
        Some("drift") => (StopKind::VisionDrift, text!("The work has drifted from the vision.")),
        Some("stale") => (StopKind::VisionStale, text!("The vision no longer fits the project.")),
        _ => return Err(malformed(text!("the vision is not on_course, drift or stale"))),
    };
    Ok(Some(SessionEnd { kind, reason: what.then(text(&answer["reason"]).unwrap_or_default()) }))
}

/// The lessons file with a reflector's new lessons at its end. What the person wrote stays as it is.
pub fn with_lessons(kept: &str, answer: &Value) -> String {
    let mut all = kept.to_owned();
    for lesson in answer["lessons"].as_array().into_iter().flatten().filter_map(text).take(MOST_LESSONS) {
        let lesson: String = lesson.replace(char::is_control, " ").chars().take(LONGEST_LESSON).collect();
        let line = format!("- {lesson}");
        if !all.lines().any(|known| known == line) {
            let gap = if all.is_empty() || all.ends_with('\n') { "" } else { "\n" };
            all += &format!("{gap}{line}\n");
        }
    }
    all
}

/// What a reviewer says of a gap beyond the least answer.
pub(crate) fn assessment(gap: &Value) -> Option<Assessment> {
    let number = |field: &str| gap[field].as_u64().and_then(|number| u32::try_from(number).ok());
    Some(Assessment {
        category: text(&gap["category"])?.to_lowercase().replace("behavior", "behaviour"),
        confidence: number("confidence").filter(|confidence| *confidence <= 10).unwrap_or(0),
        lines: number("fix_lines"),
        reversible: gap["reversible"] == true,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_that_leaves_the_repository_is_found_and_a_web_address_is_not() {
        for path in
            ["src/../../x", "../x", r"..\x", "/etc/passwd", "~/.ssh/id", r"C:\keys", "file:///etc/hosts"]
        {
            assert_eq!(path_outside(&format!("Read `{path}` first.")), Some(path));
        }
        let harmless =
            "POST /api/users, /home or https://a.example/b... in src/../lib/a.rs, 1..5 and/or /usr/bin/env";
        assert_eq!(path_outside(harmless), None);
        assert_eq!(path_outside("Add `import { a } from '../lib/a'` and `require(\"../b\")`."), None);
        assert_eq!(path_outside("Copy it from ../b"), Some("../b"));
    }

    #[test]
    fn a_criterion_may_say_acceptance() {
        let answer = json!({"spec": "", "contract": {"deliverables": [], "acceptance_criteria": ["The acceptance test passes", " "]}});
        assert_eq!(blueprint(&answer).unwrap().contract.acceptance_criteria, ["The acceptance test passes"]);
    }

    #[test]
    fn lessons_are_added_once_below_what_the_person_wrote() {
        let answer = json!({"lessons": ["Test first.", "Two\nlines"]});
        let once = with_lessons("Mine", &answer);
        assert_eq!(once, "Mine\n- Test first.\n- Two lines\n");
        assert_eq!(with_lessons(&once, &answer), once);
    }
}
