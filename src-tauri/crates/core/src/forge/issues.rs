//! Issues as tasks. An issue's text is a stranger's, so it stays in a file of its own, which the task links. Of the
//! plan's own words it decides only the title, and that can set no status, tag or attachment.

use std::sync::LazyLock;

use nodgate_protocol::{Error, ErrorCode, PlanEdit, PlanTask, Result, text};
use regex::Regex;

use crate::plan::{self, ATTACHMENTS};

const LONGEST_TITLE: usize = 160;
const PREFIX: &str = "issue-";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(https?://[^\s|<>()]+?)(?:/-)?/(?:issues|work_items)/([0-9]{1,15})\b"));

#[derive(Debug, Clone, PartialEq)]
pub struct IssueAddress {
    /// The address of its repository.
    pub repository: String,
    pub number: u64,
}

impl IssueAddress {
    /// The first in `text`.
    pub fn find(text: &str) -> Option<Self> {
        let parts = ADDRESS.captures(text)?;
        Some(Self { repository: parts[1].to_owned(), number: parts[2].parse().ok()? })
    }

    pub fn parse(text: &str) -> Result<Self> {
        Self::find(text).ok_or_else(|| {
            Error::new(ErrorCode::BadUsage, text!("{text} is not the address of an issue."))
                .hint(text!("Copy the address of the issue's page."))
        })
    }

    /// The issue that a task was made from, by the task's definition of done.
    pub fn resolved_by(done_when: &str) -> Option<Self> {
        Self::find(done_when.split_once("Resolves ")?.1)
    }

    fn is_task(&self, task: &PlanTask) -> bool {
        Self::resolved_by(&task.done_when).as_ref() == Some(self)
    }

    /// Where its text or a picture of its goes. `ending` tells them apart.
    pub fn file(&self, ending: &str) -> String {
        let name = self.repository.rsplit('/').take(2).collect::<Vec<_>>().join("-").to_lowercase();
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        format!("{ATTACHMENTS}/{PREFIX}{name}-{}{ending}", self.number)
    }
}

/// Whether an attachment holds the text of an issue.
pub fn is_text(path: &str) -> bool {
    path.strip_prefix(ATTACHMENTS)
        .is_some_and(|name| name.starts_with(&format!("/{PREFIX}")) && name.ends_with(".md"))
}

/// The issues of the same repository that `body` says it waits for.
pub fn stated_dependencies(body: &str) -> Vec<u64> {
    static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:depends on|blocked by|requires|after)\W{0,4}?((?:#[0-9]{1,15}(?:,? and |, ?| )?)+)",
        )
    });
    let lists = CLAUSE.captures_iter(body).map(|clause| clause[1].to_owned());
    let numbers = |list: String| {
        list.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse).collect::<Vec<_>>()
    };
    lists.flat_map(numbers).collect()
}

/// The addresses of the pictures in `body`, as they are written.
pub fn pictures(body: &str) -> Vec<&str> {
    static PICTURE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"!\[[^\]]*\]\(([^)\s]+)|<img\b[^>]*?\bsrc="([^"]+)""#));
    PICTURE.captures_iter(body).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect()
}

fn harmless(title: &str) -> String {
    let letters = title.chars().take(LONGEST_TITLE).map(|letter| match letter {
        '[' | ']' | '(' | ')' | '（' | '）' | '<' | '>' | '|' | '`' | '*' | '~' | '\\' | ':' | '：' => ' ',
        _ if letter.is_control() => ' ',
        _ => letter,
    });
    String::from_iter(letters).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub struct Issue {
    pub address: IssueAddress,
    /// Its page, as its site spells that.
    pub page: String,
    pub title: String,
    /// The numbers of the issues that must come first.
    pub depends: Vec<u64>,
    /// The files that hold its text and its pictures.
    pub files: Vec<String>,
}

pub fn task_of(text: &str, issue: &IssueAddress) -> Result<Option<PlanTask>> {
    Ok(plan::read(text)?.tasks.into_iter().find(|task| issue.is_task(task)))
}

/// Makes an edit to the task of an issue that is in the plan.
fn edit(text: &mut String, issue: &IssueAddress, change: impl FnOnce(u32) -> PlanEdit) -> Result<()> {
    if let Some(task) = task_of(text, issue)? {
        *text = plan::edit(text, &change(task.line))?.text;
    }
    Ok(())
}

/// The plan with a task for each issue. What the person has added to an earlier one's task stays.
pub fn import(text: &str, issues: &[Issue]) -> Result<String> {
    let mut text = text.to_owned();
    for Issue { address, page, title, files, .. } in issues {
        let title = Some(harmless(title))
            .filter(|title| !title.is_empty())
            .unwrap_or(format!("Issue {}", address.number));
        let known = task_of(&text, address)?;
        match &known {
            None => {
                let phase = plan::read(&text)?.phases.last().map(|phase| phase.line);
                let added = plan::edit(&text, &PlanEdit::AddTask { phase, title })?;
                let line = added
                    .line
                    .ok_or_else(|| Error::missing(text!("There is no place for the task in the plan.")))?;
                text = plan::edit(
                    &added.text,
                    &PlanEdit::SetDoneWhen { line, done_when: format!("Resolves {page}") },
                )?
                .text;
            }
            // A task under way is known by its title.
            Some(task) if task.status == nodgate_protocol::PlanStatus::Todo => {
                edit(&mut text, address, |line| PlanEdit::SetTitle { line, title })?
            }
            Some(_) => {}
        }
        for path in files.iter().filter(|path| known.iter().all(|task| !task.attachments.contains(path))) {
            edit(&mut text, address, |line| PlanEdit::Attach { line, path: path.clone() })?;
        }
    }
    for Issue { address, depends, .. } in issues.iter().filter(|issue| !issue.depends.is_empty()) {
        let mut on = task_of(&text, address)?.and_then(|task| task.depends).unwrap_or_default();
        for &number in depends.iter().filter(|&&number| number != address.number) {
            let parent = task_of(&text, &IssueAddress { number, ..address.clone() })?;
            on.extend(parent.map(|parent| parent.key).filter(|key| !on.contains(key)));
        }
        edit(&mut text, address, |line| PlanEdit::SetDepends { line, on })?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issue(number: u64, title: &str, depends: &[u64]) -> Issue {
        let page = format!("https://forge.example/acme/shop/issues/{number}");
        let address = IssueAddress::parse(&page).unwrap();
        Issue {
            files: vec![address.file(".md")],
            address,
            page,
            title: title.into(),
            depends: depends.into(),
        }
    }

    #[test]
    fn a_title_sets_nothing_but_the_title_and_importing_again_doubles_nothing() {
        let title = "Fix | cc:done [skip:tdd] [key](plans/attachments/key.txt) (depends on 7)\n## Phase";
        for plan in [plan::new_plan(), "- [ ] 1. Bake\n".to_owned()] {
            let once = import(&plan, &[issue(12, title, &[11]), issue(11, "Add a till", &[])]).unwrap();
            let [task, parent] =
                [12, 11].map(|number| task_of(&once, &issue(number, "", &[]).address).unwrap().unwrap());
            assert_eq!((task.status, task.tags.len()), (nodgate_protocol::PlanStatus::Todo, 0), "{once}");
            assert_eq!(task.attachments, ["plans/attachments/issue-shop-acme-12.md"]);
            assert_eq!(task.depends, Some(vec![parent.key]));
            assert_eq!(import(&once, &[issue(12, title, &[11])]).unwrap(), once);
            assert_eq!(
                import(&once, &[issue(11, "Add two tills", &[])]).unwrap(),
                once.replace("a till", "two tills")
            );
        }
    }

    #[test]
    fn addresses_dependencies_and_pictures_are_read_as_people_write_them() {
        let found = IssueAddress::parse(" https://lab.example/a/b/c/-/issues/7#note_1").unwrap();
        assert_eq!((found.repository.as_str(), found.number), ("https://lab.example/a/b/c", 7));
        assert!(IssueAddress::parse("https://forge.example/a/b/pull/7").is_err());
        assert_eq!(stated_dependencies("See #1. Depends on: #2, #3 and #4\nblocked by #5."), [2, 3, 4, 5]);
        assert_eq!(pictures(r#"![a](/x.png "t") [b](/y) <img width="1" src="/z">"#), ["/x.png", "/z"]);
    }
}
