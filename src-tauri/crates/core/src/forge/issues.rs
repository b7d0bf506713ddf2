//! Issues as tasks. An issue's text is a stranger's, so it stays in a file of its own, which the task links. Of the
//! plan's own words it decides only the title, and that can set no status, tag or attachment.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use nodgate_protocol::{Error, ErrorCode, PlanStatus, PlanTask, Result, text};
use regex::Regex;

use crate::plan::{self, ATTACHMENTS, Value};

const LONGEST_TITLE: usize = 160;
const PREFIX: &str = "issue-";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(https?://[^\s|<>()]+?)(?:/-)?/(?:issues|work_items)/([0-9]{1,15})\b"));

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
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

    /// Another issue of the same repository.
    pub fn sibling(&self, number: u64) -> Self {
        Self { number, repository: self.repository.clone() }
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

impl Issue {
    fn task_title(&self) -> String {
        Some(harmless(&self.title))
            .filter(|title| !title.is_empty())
            .unwrap_or(format!("Issue {}", self.address.number))
    }
}

/// The first task that was made from each issue, with its place among the plan's tasks.
pub fn tasks_by_issue(text: &str) -> Result<HashMap<IssueAddress, (usize, PlanTask)>> {
    let tasks = plan::read(text)?.tasks.into_iter().enumerate().rev();
    Ok(tasks
        .filter_map(|(at, task)| Some((IssueAddress::resolved_by(&task.done_when)?, (at, task))))
        .collect())
}

/// Gives the task of each issue the value that `wanted` names for it.
fn update(
    text: &str,
    issues: &[&Issue],
    wanted: impl Fn(&Issue, &PlanTask) -> Option<Value>,
) -> Result<String> {
    let tasks = tasks_by_issue(text)?;
    let value = |issue: &&Issue| {
        let (at, task) = tasks.get(&issue.address)?;
        Some((*at, wanted(issue, task)?))
    };
    plan::set_values(text, &issues.iter().filter_map(value).collect::<Vec<_>>())
}

fn add_missing(text: &str, issues: &[&Issue]) -> Result<String> {
    let known = tasks_by_issue(text)?;
    let new: Vec<_> = issues.iter().filter(|issue| !known.contains_key(&issue.address)).collect();
    let titles: Vec<_> = new.iter().map(|issue| issue.task_title()).collect();
    let (text, first) = plan::add_tasks(text, &Vec::from_iter(titles.iter().map(String::as_str)))?;
    let resolves = new.iter().map(|issue| Value::DoneWhen(format!("Resolves {}", issue.page)));
    plan::set_values(&text, &(first..).zip(resolves).collect::<Vec<_>>())
}

/// The plan with a task for each issue. What the person has added to an earlier one's task stays.
pub fn import(text: &str, issues: &[Issue]) -> Result<String> {
    let mut seen = HashSet::new();
    let issues: Vec<_> = issues.iter().filter(|issue| seen.insert(&issue.address)).collect();
    let mut text = update(&add_missing(text, &issues)?, &issues, |issue, task| {
        // A task under way is known by its title.
        let title = issue.task_title();
        (task.status == PlanStatus::Todo && task.title != title).then_some(Value::Title(title))
    })?;
    for nth in 0..issues.iter().map(|issue| issue.files.len()).max().unwrap_or_default() {
        text = update(&text, &issues, |issue, task| {
            issue
                .files
                .get(nth)
                .filter(|path| !task.attachments.contains(path))
                .cloned()
                .map(Value::Attachment)
        })?;
    }
    let tasks = tasks_by_issue(&text)?;
    update(&text, &issues, |issue, task| {
        let parents = issue.depends.iter().filter_map(|&number| tasks.get(&issue.address.sibling(number)));
        let is_new =
            |key: &String| *key != task.key && !task.depends.iter().flatten().any(|stated| stated == key);
        let new: BTreeSet<_> = parents.filter(|(_, parent)| is_new(&parent.key)).map(|&(at, _)| at).collect();
        (!new.is_empty()).then(|| Value::Parents(new.into_iter().collect()))
    })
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
            let [task, parent] = [12, 11]
                .map(|number| tasks_by_issue(&once).unwrap()[&issue(number, "", &[]).address].1.clone());
            assert_eq!((task.status, task.tags.len()), (PlanStatus::Todo, 0), "{once}");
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
    fn many_issues_at_once_read_as_they_would_one_by_one_in_any_kind_of_plan() {
        let titles = ["Sell rye", "T007 Fish &amp; chips", "2. Second", "", "Price it", "Bake", "Slice"];
        let issues: Vec<_> = (1..)
            .zip(titles)
            .map(|(number, title)| issue(number, title, &[number / 2, number - 1]))
            .collect();
        let sections = "## Tasks\n\n### Task 1: Bake\n\n**Status:** cc:TODO\n";
        for plan in [&plan::new_plan(), "- [ ] 1. Bake\r\n- [x] 2. Cool", "- [ ] Bake\n", sections] {
            let one_more = |text: String, issue| import(&text, std::slice::from_ref(issue)).expect(&text);
            let read = |text: &str| {
                let tasks = plan::read(text).unwrap().tasks.into_iter();
                Vec::from_iter(tasks.map(|task| (task.title, task.done_when, task.attachments, task.needs)))
            };
            assert_eq!(
                read(&import(plan, &issues).unwrap()),
                read(&issues.iter().fold(plan.to_owned(), one_more)),
                "{plan}"
            );
        }
    }

    #[test]
    fn issues_that_wait_for_each_other_are_refused() {
        let refusal = import(&plan::new_plan(), &[issue(1, "Hen", &[2]), issue(2, "Egg", &[1])]).unwrap_err();
        assert!(refusal.message.english().contains("in a cycle"), "{refusal}");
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
