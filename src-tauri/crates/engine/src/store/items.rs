//! Single items of the Inbox.

use nodgate_core::inbox::{Body, ItemChange};
use nodgate_protocol::{Item, ItemId, ItemKind, Proposal, RunId, TaskId, t};
use rusqlite::{Connection, params};

use super::inbox::{NEWS, words};
use super::{Json, all, execute, json, named};
use crate::error::EngineResult;

/// Returns the item as it now is.
pub fn apply(db: &Connection, change: &ItemChange) -> EngineResult<Item> {
    match change {
        ItemChange::Open { item, body } => {
            let sql = format!(
                "INSERT INTO items (id, project, origin, thread, kind, type, decision, open, news, words, item, body)
                 VALUES (?, ?, ?, ?, ?, ?, ?, 1, {NEWS}, ?, ?, ?)"
            );
            let values = params![
                item.id.as_str(),
                item.project.as_str(),
                item.origin(),
                item.thread.as_deref().unwrap_or_default(),
                item.kind.as_str(),
                item.r#type.to_string(),
                item.kind.is_decision(),
                words(item),
                Json(item),
                Json(body)
            ];
            execute(db, &sql, values)?;
            Ok(item.clone())
        }
        ItemChange::Update { id, open, line, body } => {
            let before = get(db, id)?;
            let snoozed_until = before.snoozed_until.filter(|_| *open);
            let set_aside = body.as_ref().map_or(before.set_aside, Body::set_aside);
            let item = Item { open: *open, set_aside, snoozed_until, line: line.clone(), ..before };
            update(db, item, body.as_ref())
        }
        ItemChange::Reassign { id, task } => {
            update(db, Item { task: Some(task.clone()), ..get(db, id)? }, None)
        }
        ItemChange::Reword { id, title, text } => {
            let item = Item { title: title.clone(), line: text.clone(), ..get(db, id)? };
            update(db, item, Some(&Body::Notice(text.clone())))
        }
    }
}

/// Turns a question that needs no answer any more into a notice.
pub fn lapse(db: &Connection, id: &ItemId) -> EngineResult<Item> {
    update(db, Item { kind: ItemKind::Notice, ..get(db, id)? }, None)
}

/// An item that opens again, as after a landing that failed, is news again.
fn update(db: &Connection, item: Item, body: Option<&Body>) -> EngineResult<Item> {
    let sql = format!(
        "UPDATE items SET news = iif(?1 AND NOT open, {NEWS}, news), open = ?1, snoozed_until = ?2, kind = ?3,
                          decision = ?4, words = ?5, item = ?6, body = coalesce(?7, body) WHERE id = ?8"
    );
    let Item { id, kind, open, snoozed_until, .. } = &item;
    let decision = kind.is_decision();
    let words = words(&item);
    let body = body.map(Json);
    execute(
        db,
        &sql,
        params![open, snoozed_until, kind.as_str(), decision, words, Json(&item), body, id.as_str()],
    )?;
    Ok(item)
}

pub fn get(db: &Connection, id: &ItemId) -> EngineResult<Item> {
    named(
        db,
        "SELECT item FROM items WHERE id = ?",
        [id.as_str()],
        || t!("There is no Inbox item {id}."),
        |row| json(row, 0),
    )
}

pub fn body(db: &Connection, id: &ItemId) -> EngineResult<Body> {
    named(
        db,
        "SELECT body FROM items WHERE id = ?",
        [id.as_str()],
        || t!("There is no Inbox item {id}."),
        |row| json(row, 0),
    )
}

/// Oldest first.
pub fn proposals_of(db: &Connection, run: &RunId, task: &TaskId) -> EngineResult<Vec<(Item, Box<Proposal>)>> {
    let sql = "SELECT item, body FROM items INDEXED BY items_of_origin
               WHERE origin = ? AND kind = 'proposal' AND item ->> 'task' = ? ORDER BY rowid";
    let items = all(db, sql, [run.as_str(), task.as_str()], |row| Ok((json(row, 0)?, json(row, 1)?)))?;
    let proposal = |(item, body)| match body {
        Body::Proposal(proposal) => Some((item, proposal)),
        _ => None,
    };
    Ok(items.into_iter().filter_map(proposal).collect())
}
