//! Opening and closing a run's items in the Inbox.

use nodgate_protocol::*;

use super::TaskIndex;
use super::step::Step;
use crate::consent::ConsentRequest;
use crate::inbox::{Body, ItemChange};
use crate::words;

pub fn open(
    step: &mut Step,
    r#type: ItemType,
    at: Option<TaskIndex>,
    title: impl Into<Text>,
    line: impl Into<Text>,
    body: Body,
) -> ItemId {
    let id = ItemId::from(step.next_id(""));
    let item = Item {
        id: id.clone(),
        kind: body.kind(),
        r#type,
        project: step.run.header.origin.project.clone(),
        run: Some(step.run.header.id.clone()),
        background_job: None,
        thread: step.run.header.origin.options.thread.clone(),
        task: at.map(|at| step.run.tasks[at].id().clone()),
        open: true,
        set_aside: None,
        snoozed_until: None,
        title: title.into(),
        line: line.into(),
        created_at: step.now,
    };
    step.out.items.push(ItemChange::Open { item, body });
    id
}

pub fn close(step: &mut Step, id: ItemId, line: impl Into<Text>) {
    step.out.items.push(ItemChange::Update { id, open: false, line: line.into(), body: None });
}

pub fn notify(step: &mut Step, r#type: ItemType, title: Text, text: Text) -> ItemId {
    open(step, r#type, None, title, text.clone(), Body::Notice(text))
}

pub fn disk(step: &mut Step, full: bool) {
    if full && step.run.header.disk_item.is_none() {
        let text = text!(
            "Work is paused, and nothing is lost. It goes on by itself once there is room; Settings can \
                        free Nodgate's own share."
        );
        step.announce(Tone::NeedsYou, text!("The disk is full. {text}"));
        step.run.header.disk_item = Some(notify(step, ItemType::DiskFull, text!("The disk is full"), text));
    } else if let Some(item) = step.run.header.disk_item.take_if(|_| !full) {
        close(step, item, text!("There is room again"));
    }
}

pub fn ask_consent(step: &mut Step, request: ConsentRequest) {
    close_consent(step, text!("Replaced by a newer request"));
    let sheet = &request.sheet;
    let mut names: Vec<_> = sheet.recipients.iter().map(|recipient| &recipient.worker.name).collect();
    names.dedup();
    let title = match sheet.granted {
        true => text!("Run {tasks}?", tasks = words::count(sheet.tasks.len(), "task")),
        // The person can untick files, so only the sheet itself counts them.
        false => text!("Share files with {names}?", names = words::list(&names)),
    };
    let line = match sheet.new.as_slice() {
        [] => text!("Needed to start {tasks}", tasks = words::count(sheet.tasks.len(), "task")),
        new => text!("New: {new}", new = words::list_texts(new.into())),
    };
    step.announce(Tone::NeedsYou, &title);
    let item = open(step, ItemType::ConsentRequested, None, title, line, Body::Consent(Box::new(request)));
    step.run.header.grant = None;
    step.run.header.consent_item = Some(item);
}

pub fn close_consent(step: &mut Step, line: Text) {
    if let Some(item) = step.run.header.consent_item.take() {
        close(step, item, line);
    }
}

pub fn ask_about(step: &mut Step, at: TaskIndex, r#type: ItemType, failure: Failure) {
    close_question(step, at, text!("Replaced by a newer question"));
    let title = step.run.tasks[at].spec.plan.title.clone();
    let item = open(step, r#type, Some(at), title, failure.message.clone(), Body::Problem(failure));
    step.edit(at).question = Some(item);
}

pub fn close_question(step: &mut Step, at: TaskIndex, line: impl Into<Text>) {
    if let Some(item) = step.run.tasks[at].question.clone() {
        step.edit(at).question = None;
        close(step, item, line);
    }
}

pub fn stale() -> Error {
    Error::new(ErrorCode::Stale, text!("That was already decided, or a newer item replaced it."))
        .hint(text!("Look at the Inbox for what is open now."))
}
