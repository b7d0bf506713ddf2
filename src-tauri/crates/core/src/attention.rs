//! The silence policy: the person is told of decisions, failures and completions, and of nothing else.
//!
//! What is said outside the window is built from fixed words, an item's title and its project's name. An
//! item's line is never used, since it can quote a log or an agent.

use nodgate_protocol::{Headline, Item, ItemKind, ItemType, NotificationSettings, QuietHours, t};

use crate::{secrets, words};

pub const DAY: u32 = 24 * 60;
const LONGEST_TITLE: usize = 60;

/// Items of one type that have not been announced: the first, its project's name, and how many there are.
pub struct News {
    pub first: Item,
    pub project: String,
    pub count: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Decision,
    Failure,
    Completion,
}

fn read(item: &Item) -> (Option<Topic>, &'static str) {
    let (topic, what) = match (item.kind, item.r#type) {
        (ItemKind::Consent, _) => (None, t!("Your consent is needed")),
        (ItemKind::Proposal, _) => (None, t!("A change is ready")),
        (_, ItemType::WorkerNeedsInput) => (Some(Topic::Failure), t!("Job asked for input")),
        (_, ItemType::WorkerStalled) => (None, t!("Job stalled")),
        (_, ItemType::WorkerReportedFailure) => (None, t!("Job may be failing")),
        (ItemKind::Question, _) => (None, t!("A task needs you")),
        (_, ItemType::TaskCompleted) => (Some(Topic::Completion), t!("Job finished")),
        (_, ItemType::WorkerDiagnosis) => (Some(Topic::Completion), t!("Diagnosis ready")),
        (_, ItemType::RunEnded) => (Some(Topic::Completion), t!("Run ended")),
        (_, ItemType::TaskFailed) => (Some(Topic::Failure), t!("Job failed")),
        (_, ItemType::TaskTimedOut) => (Some(Topic::Failure), t!("Job timed out")),
        (_, ItemType::TaskInterrupted) => (Some(Topic::Failure), t!("Job interrupted")),
        (_, ItemType::WorkerUnavailable) => (Some(Topic::Failure), t!("An agent is not answering")),
        (_, ItemType::TurnStuck) => (Some(Topic::Failure), t!("An agent may be stuck")),
        (_, ItemType::DiskFull) => (Some(Topic::Failure), t!("Work is paused")),
        (_, ItemType::TaskCancelled) => (None, t!("Job stopped")),
        _ => (None, t!("Update")),
    };
    (if item.kind.is_decision() { Some(Topic::Decision) } else { topic }, what)
}

/// A title's first line without its code spans and secrets, short enough for a menu.
pub fn safe_title(title: &str) -> String {
    let title = secrets::redact(title);
    let prose: Vec<_> = title.lines().next().unwrap_or_default().split('`').step_by(2).collect();
    crate::words::cut(&prose.join("…").replace(char::is_control, " "), LONGEST_TITLE)
}

pub fn headline(item: &Item, project: &str) -> Headline {
    let about = format!("{} ({})", safe_title(&item.title.to_string()), safe_title(project));
    Headline { item: item.id.clone(), what: read(item).1.to_owned(), about }
}

/// One notification for all of `news`, which leads to the most pressing item.
pub fn announce(news: &[News], settings: &NotificationSettings) -> Option<Headline> {
    let topics = [
        (Topic::Decision, settings.decisions),
        (Topic::Failure, settings.failures),
        (Topic::Completion, settings.completions),
    ];
    let (mut lead, mut counts, mut total) = (None, Vec::new(), 0);
    for (topic, _) in topics.into_iter().filter(|topic| topic.1) {
        let of_topic = || news.iter().filter(|news| read(&news.first).0 == Some(topic));
        let count = of_topic().map(|news| news.count as usize).sum();
        lead = lead.or(of_topic().next());
        counts.extend((count > 0).then(|| match topic {
            Topic::Decision => words::count(count, "decision"),
            Topic::Failure => words::count(count, "failure"),
            Topic::Completion => words::count(count, "completion"),
        }));
        total += count;
    }
    let first = lead.map(|news| headline(&news.first, &news.project))?;
    if total == 1 {
        return Some(first);
    }
    let about =
        t!("{what}: {about}, and {count} more", what = first.what, about = first.about, count = total - 1);
    Some(Headline { what: words::list(&counts).to_string(), about, ..first })
}

/// How many minutes of quiet are left at `minute` after midnight, if it is quiet then.
pub fn quiet_left(QuietHours { from, until }: QuietHours, minute: u32) -> Option<u32> {
    let (length, passed) = ((until + DAY - from) % DAY, (minute + DAY - from) % DAY);
    (passed < length).then(|| length - passed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn news(kind: ItemKind, r#type: ItemType, count: u32) -> News {
        let first = Item {
            id: r#type.to_string().into(),
            kind,
            r#type,
            project: "1".into(),
            run: None,
            task: None,
            background_job: None,
            thread: None,
            open: true,
            set_aside: None,
            snoozed_until: None,
            title: format!("Call `drop_all()` with ghp_{}\nSecond line", "a1".repeat(18)).into(),
            line: "Traceback".into(),
            created_at: 0,
        };
        News { first, project: "shop".into(), count }
    }

    #[test]
    fn a_notification_shows_no_code_no_output_and_no_secret() {
        let said =
            announce(&[news(ItemKind::Notice, ItemType::TaskFailed, 1)], &NotificationSettings::default());
        let about = "Call … with [redacted] (shop)".into();
        assert_eq!(
            said,
            Some(Headline {
                item: ItemType::TaskFailed.to_string().into(),
                what: "Job failed".into(),
                about
            })
        );
    }

    #[test]
    fn a_burst_is_one_notification_of_the_wanted_kinds_that_leads_to_a_decision() {
        let burst = [
            news(ItemKind::Notice, ItemType::TaskCompleted, 40),
            news(ItemKind::Notice, ItemType::TaskCancelled, 5),
            news(ItemKind::Notice, ItemType::TaskTimedOut, 1),
            news(ItemKind::Proposal, ItemType::TaskProposed, 2),
        ];
        let said = |settings| announce(&burst, &settings).map(|said| format!("{}: {}", said.item, said.what));
        let all = NotificationSettings::default();
        assert_eq!(said(all).unwrap(), "task.proposed: 2 decisions, 1 failure and 40 completions");
        let failures = NotificationSettings { decisions: false, completions: false, ..all };
        assert_eq!(said(failures).unwrap(), "task.timed_out: Job timed out");
        assert_eq!(said(NotificationSettings { failures: false, ..failures }), None);
    }

    #[test]
    fn quiet_hours_can_pass_midnight() {
        let left = |hour: u32| quiet_left(QuietHours { from: 22 * 60, until: 7 * 60 }, hour * 60);
        assert_eq!([21, 22, 3, 7].map(left), [None, Some(540), Some(240), None]);
    }
}
