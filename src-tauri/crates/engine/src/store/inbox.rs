//! The Inbox as a whole: its pages, bulk changes, snoozes and what has yet to be announced.
//!
//! A page costs as much as the items up to its end, whatever follows. Only a filter that few items meet
//! reads them all.

use std::collections::{BTreeSet, HashSet};

use nodgate_protocol::Lang;
use nodgate_protocol::methods::InboxList;
use nodgate_protocol::*;
use rusqlite::types::Value;
use rusqlite::{Connection, params, params_from_iter};

use super::{Json, all, events, execute, id, json, one};
use crate::error::EngineResult;

/// As the partial indexes spell it.
const WAITING: &str = "open AND snoozed_until IS NULL";
/// The number of the event that is about to report an item.
pub(super) const NEWS: &str = "(SELECT coalesce(max(seq), 0) + 1 FROM events)";

/// What `filter.text` is looked for in. It holds every language, since the person may change theirs.
pub(super) fn words(item: &Item) -> String {
    let task = item.task.as_ref().map(TaskId::as_str).unwrap_or_default();
    let mut worded = Vec::from(Lang::ALL.map(|lang| lang.scope(|| format!("{} {}", item.title, item.line))));
    worded.dedup();
    format!("{} {} {task}", worded.join(" "), item.id).to_lowercase()
}

/// SQL, and the values of its parameters.
fn condition(filter: &InboxFilter) -> (String, Vec<Value>) {
    let mut sql = match (filter.snoozed, filter.open_only) {
        (true, _) => "snoozed_until IS NOT NULL",
        (false, true) => WAITING,
        (false, false) => "snoozed_until IS NULL",
    }
    .to_owned();
    let text = filter.text.as_deref().unwrap_or_default().to_lowercase();
    let tests = [
        ("project = ?", filter.project.as_ref().map(ProjectId::as_str)),
        ("kind = ?", filter.kind.map(ItemKind::as_str)),
        ("type = ?", filter.r#type.as_deref()),
        ("origin = ?", filter.origin.as_deref()),
        ("thread = ?", filter.thread.as_deref()),
    ];
    let searches = text.split_whitespace().take(16).map(|word| ("instr(words, ?)", Some(word)));
    let mut values = Vec::new();
    for (test, value) in tests.into_iter().chain(searches) {
        if let Some(value) = value {
            sql += &format!(" AND {test}");
            values.push(Value::Text(value.to_owned()));
        }
    }
    (sql, values)
}

pub fn page(db: &Connection, query: &InboxList) -> EngineResult<InboxPage> {
    let (condition, values) = condition(&query.filter);
    let offset = query.offset as usize;
    let limit = query.limit as usize;
    let wanted = offset + limit + 1;
    let ranked = |also: &str, value: Option<&str>, most: usize| {
        let sql = format!("SELECT number FROM items WHERE {condition} {also} ORDER BY rank LIMIT ?");
        let more =
            value.map(|value| Value::Text(value.into())).into_iter().chain([Value::Integer(most as i64)]);
        all(db, &sql, params_from_iter(values.iter().cloned().chain(more)), |row| row.get::<_, i64>(0))
    };
    let numbers = match query.group {
        None => ranked("", None, wanted)?,
        // A group stands where its first item would.
        Some(grouping) => {
            let column = if grouping == Grouping::Origin { "origin" } else { "thread" };
            let mut groups =
                db.prepare_cached(&format!("SELECT {column} FROM items WHERE {condition} ORDER BY rank"))?;
            let mut groups = groups.query(params_from_iter(&values))?;
            let mut numbers = Vec::new();
            let mut met = HashSet::new();
            while let Some(row) = groups.next()?.filter(|_| numbers.len() < wanted) {
                let group: String = row.get(0)?;
                if !met.contains(&group) {
                    numbers.extend(ranked(
                        &format!("AND {column} = ?"),
                        Some(&group),
                        wanted - numbers.len(),
                    )?);
                    met.insert(group);
                }
            }
            numbers
        }
    };
    let item =
        |number: &i64| one(db, "SELECT item FROM items WHERE number = ?", [number], |row| json(row, 0));
    let count = |ranks: &str| {
        let of = if query.filter.project.is_some() { "project = ?1" } else { "?1 IS NULL" };
        let sql = format!(
            "SELECT count(*) FROM items INDEXED BY waiting_items WHERE {WAITING} AND {ranks} AND {of}"
        );
        one(db, &sql, [query.filter.project.as_ref().map(ProjectId::as_str)], |row| row.get(0))
    };
    Ok(InboxPage {
        items: numbers.iter().skip(offset).take(limit).map(item).collect::<EngineResult<_>>()?,
        more: numbers.len() == wanted,
        decisions: count("rank < 0")?,
        unread: count("rank > 0")?,
        seq: events::latest(db)?,
    })
}

/// Returns how many items changed. Those that the mark does not apply to are passed over.
pub fn mark(db: &Connection, selection: &Selection, mark: Mark) -> EngineResult<u32> {
    let (chosen, values) = match selection {
        Selection::Matching { filter } => condition(filter),
        Selection::Items { items } => {
            items.iter().try_for_each(|item| super::items::get(db, item).map(drop))?;
            ("id IN (SELECT value FROM json_each(?))".to_owned(), vec![serde_json::to_string(items)?.into()])
        }
    };
    let (applies, open, until) = match mark {
        Mark::Read => ("open AND NOT decision", false, None),
        Mark::Unread => ("NOT open AND NOT decision", true, None),
        Mark::Snooze { until } => ("open", true, Some(until)),
        Mark::Wake => ("snoozed_until IS NOT NULL", true, None),
    };
    change(db, &format!("{applies} AND {chosen}"), values, (open, until), "news")
}

/// Brings back what was snoozed until `now`, as news. Returns how many, and when the next is due.
pub fn wake(db: &Connection, now: Timestamp) -> EngineResult<(u32, Option<Timestamp>)> {
    let woken = change(db, "snoozed_until <= ?", vec![now.into()], (true, None), NEWS)?;
    let sql = "SELECT min(snoozed_until) FROM items WHERE snoozed_until IS NOT NULL";
    Ok((woken, one(db, sql, [], |row| row.get(0))?))
}

/// However many items change, a project hears of it once.
fn change(
    db: &Connection,
    condition: &str,
    values: Vec<Value>,
    (open, until): (bool, Option<Timestamp>),
    news: &str,
) -> EngineResult<u32> {
    let sql = format!(
        "UPDATE items SET open = {open}, snoozed_until = ?1, news = {news},
                          item = json_set(item, '$.open', json('{open}'), '$.snoozed_until', ?1)
         WHERE {condition} RETURNING project"
    );
    let transaction = db.unchecked_transaction()?;
    let values = [Value::from(until)].into_iter().chain(values);
    let projects: Vec<ProjectId> = all(&transaction, &sql, params_from_iter(values), |row| id(row, 0))?;
    for project in BTreeSet::from_iter(&projects) {
        events::append_to_project(&transaction, project, &EventBody::InboxChanged)?;
    }
    transaction.commit()?;
    Ok(projects.len() as u32)
}

/// For each type of item that has not been announced, the first and how many there are.
pub fn news(db: &Connection, except: Option<&ItemId>) -> EngineResult<Vec<(Item, u32)>> {
    let sql = format!(
        "SELECT item, count(*), min(rank) FROM items INDEXED BY news_items
         WHERE {WAITING} AND news > (SELECT announced FROM notifications) AND id IS NOT ?
         GROUP BY kind, type ORDER BY 3"
    );
    all(db, &sql, [except.map(ItemId::as_str)], |row| Ok((json(row, 0)?, row.get(1)?)))
}

pub fn announced(db: &Connection, through: i64) -> EngineResult<()> {
    execute(db, "UPDATE notifications SET announced = max(announced, ?)", [through]).map(drop)
}

pub fn settings(db: &Connection) -> EngineResult<NotificationSettings> {
    one(db, "SELECT settings FROM notifications", [], |row| json(row, 0))
}

pub fn configure(db: &Connection, settings: &NotificationSettings) -> EngineResult<()> {
    execute(db, "UPDATE notifications SET settings = ?", params![Json(settings)]).map(drop)
}

#[cfg(test)]
mod tests {
    use nodgate_core::inbox::{Body, ItemChange};

    use super::*;
    use crate::store::{self, items};

    /// Each item is given as "ORIGIN-NUMBER KIND THREAD TITLE".
    fn inbox(items: &[&str]) -> Connection {
        let db = store::open(":memory:".as_ref()).unwrap();
        for described in items {
            let [id, kind, thread, title] = described.splitn(4, ' ').collect::<Vec<_>>()[..] else {
                panic!()
            };
            let item = Item {
                id: id.into(),
                kind: serde_json::from_value(kind.into()).unwrap(),
                r#type: if kind == "question" { ItemType::TaskQuestion } else { ItemType::RunEnded },
                project: "1".into(),
                run: Some(id[..2].into()),
                task: None,
                background_job: None,
                thread: Some(thread.into()),
                open: true,
                set_aside: None,
                snoozed_until: None,
                title: title.into(),
                line: Text::default(),
                created_at: 0,
            };
            let item =
                items::apply(&db, &ItemChange::Open { item, body: Body::Notice(Text::default()) }).unwrap();
            events::append_item(&db, item).unwrap();
        }
        db
    }

    fn sample() -> Connection {
        inbox(&[
            "r1-1 notice a Café 100%",
            "r2-1 proposal b Menu",
            "r3-1 notice a Hours",
            "r1-2 question a Café menu",
        ])
    }

    /// Read a page of one at a time.
    fn listed(db: &Connection, filter: InboxFilter, group: Option<Grouping>) -> String {
        let mut ids = Vec::new();
        for offset in 0.. {
            let page = page(db, &InboxList { filter: filter.clone(), group, offset, limit: 1 }).unwrap();
            ids.extend(page.items.into_iter().map(|item| item.id.to_string()));
            if !page.more {
                break;
            }
        }
        ids.join(" ")
    }

    #[test]
    fn decisions_come_first_and_a_group_stands_where_its_first_item_would() {
        let order = |group| listed(&sample(), InboxFilter::default(), group);
        assert_eq!(order(None), "r2-1 r1-2 r3-1 r1-1");
        assert_eq!(order(Some(Grouping::Origin)), "r2-1 r1-2 r1-1 r3-1");
        assert_eq!(order(Some(Grouping::Thread)), "r2-1 r1-2 r3-1 r1-1");
    }

    #[test]
    fn a_search_needs_every_word_in_any_case_and_has_no_wildcards() {
        let found = |text: &str| {
            listed(&sample(), InboxFilter { text: Some(text.into()), ..Default::default() }, None)
        };
        assert_eq!([found("MENU CAFÉ"), found("%"), found("' OR 1 --")], ["r1-2", "r1-1", ""]);
    }

    #[test]
    fn marking_everything_as_read_decides_nothing() {
        let db = sample();
        let everything = Selection::Matching { filter: InboxFilter::default() };
        let unread = || listed(&db, InboxFilter { open_only: true, ..Default::default() }, None);
        assert_eq!((mark(&db, &everything, Mark::Read).unwrap(), unread()), (2, "r2-1 r1-2".into()));
        assert!(!items::get(&db, &"r3-1".into()).unwrap().open);
        mark(&db, &Selection::Items { items: vec!["r3-1".into()] }, Mark::Unread).unwrap();
        assert_eq!(unread(), "r2-1 r1-2 r3-1");
    }

    #[test]
    fn a_snoozed_item_is_out_of_sight_and_count_and_comes_back_as_news() {
        let db = sample();
        announced(&db, events::latest(&db).unwrap()).unwrap();
        mark(&db, &Selection::Items { items: vec!["r2-1".into()] }, Mark::Snooze { until: 50 }).unwrap();
        let query = InboxList { filter: InboxFilter::default(), group: None, offset: 0, limit: 9 };
        let seen = || page(&db, &query).map(|page| (page.items.len(), page.decisions)).unwrap();
        assert_eq!(listed(&db, InboxFilter { snoozed: true, ..Default::default() }, None), "r2-1");
        assert_eq!(
            (wake(&db, 49).unwrap(), seen(), news(&db, None).unwrap().len()),
            ((0, Some(50)), (3, 1), 0)
        );
        assert_eq!((wake(&db, 50).unwrap(), seen(), news(&db, None).unwrap().len()), ((1, None), (4, 2), 1));
        assert_eq!(news(&db, Some(&"r2-1".into())).unwrap(), []);
    }
}
