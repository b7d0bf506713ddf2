//! The rules of evidence: which tests and pages a change concerns, how results are read, and what supports each
//! criterion. A builder only says where to look. Nothing counts until Nodgate has seen it.

pub mod addresses;
pub mod changed_tests;
pub mod criteria;
pub mod faults;
pub mod pixels;
pub mod test_commands;
pub mod test_results;

use nodgate_protocol::{Evidence, RiskFlag, RiskKind, StepAction, Text, Walkthrough, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MOST_WALKTHROUGHS: usize = 5;
const MOST_STEPS: usize = 30;
const MOST_LINKS: usize = 100;

/// Each is gathered by a job of its own.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Tests,
    /// With the walk-throughs.
    Pages,
}

/// What a project gathers evidence with.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Means {
    /// Those of its checks that build it and, last, run its tests.
    pub test_commands: Vec<String>,
    pub preview: Option<String>,
    /// Addresses that are always compared.
    pub pages: Vec<String>,
}

/// Where a builder says that its work can be seen.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Demonstration {
    pub pages: Vec<String>,
    pub walkthroughs: Vec<Walkthrough>,
    pub criteria: Vec<Link>,
}

/// The tests, walk-throughs and pages that are said to show one criterion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub number: usize,
    pub shown_by: Vec<String>,
}

impl Demonstration {
    /// An entry that cannot be read is left out, and so shows nothing.
    pub fn read(answer: &Value) -> Self {
        let entries = |field| answer[field].as_array().into_iter().flatten();
        let pages = entries("pages").filter_map(Value::as_str).filter_map(addresses::normal);
        let walkthroughs = entries("walkthroughs").filter_map(walkthrough);
        let links = entries("criteria").filter_map(|entry| Link::deserialize(entry).ok());
        Self {
            pages: pages.take(addresses::MOST_PAGES).collect(),
            walkthroughs: walkthroughs.take(MOST_WALKTHROUGHS).collect(),
            criteria: links.take(MOST_LINKS).collect(),
        }
    }
}

/// One that expects nothing cannot fail, and so is none.
fn walkthrough(entry: &Value) -> Option<Walkthrough> {
    let mut read = Walkthrough::deserialize(entry).ok().filter(|read| read.steps.len() <= MOST_STEPS)?;
    for step in &mut read.steps {
        match step.action {
            StepAction::Open => step.target = addresses::normal(&step.target)?,
            StepAction::Expect if step.text.is_empty() => step.text = std::mem::take(&mut step.target),
            _ => {}
        }
    }
    let mut judged =
        read.steps.iter().filter(|step| matches!(step.action, StepAction::Expect | StepAction::Run));
    judged.any(|step| !step.text.trim().is_empty()).then_some(read)
}

/// What in the evidence calls for a close look. A flag's paths are tests' names or pages' addresses.
pub fn flags(evidence: &Evidence) -> Vec<RiskFlag> {
    let flag = |kind, message: Text, paths: Vec<String>| {
        (!paths.is_empty()).then_some(RiskFlag { kind, message, paths })
    };
    let unexpected = evidence.pages.iter().filter(|page| page.unexpected);
    let faulty = evidence.pages.iter().filter(|page| !page.errors.is_empty());
    [
        flag(
            RiskKind::TestsLost,
            text!("removes tests that used to run ({count})", count = evidence.vanished_tests.len()),
            evidence.vanished_tests.clone(),
        ),
        flag(
            RiskKind::TestsLost,
            text!("skips tests that used to run ({count})", count = evidence.skipped_tests.len()),
            evidence.skipped_tests.clone(),
        ),
        flag(
            RiskKind::UnexpectedLook,
            text!("changes a page that the builder did not mention"),
            unexpected.map(|page| page.address.clone()).collect(),
        ),
        flag(
            RiskKind::PageErrors,
            text!("brings a new error to a page"),
            faulty.map(|page| page.address.clone()).collect(),
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_walkthrough_that_expects_nothing_or_leaves_the_project_is_left_out() {
        let open = |target| json!({"action": "open", "target": target});
        let expect = json!({"action": "expect", "target": "Rye"});
        let read = Demonstration::read(&json!({
            "pages": ["menu.html", "https://example.com/", 7],
            "walkthroughs": [
                {"title": "Only opens", "steps": [open("/")]},
                {"title": "Leaves", "steps": [open("file:///notes.txt"), expect]},
                {"title": "Garbled", "steps": [{"action": "dance"}, expect]},
                {"title": "Sound", "steps": [open("menu.html"), expect]},
            ],
        }));
        assert_eq!(read.pages, ["/menu.html"]);
        let [only] = &read.walkthroughs[..] else { panic!("{read:?}") };
        let steps: Vec<_> = only.steps.iter().map(|step| step.describe().english()).collect();
        assert_eq!(steps, ["Open /menu.html", "See \"Rye\""]);
    }
}
