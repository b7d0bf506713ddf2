//! Listing, sorting out and deciding Inbox items.

use clap::{Args, ValueEnum};
use nodgate_core::paths::within;
use nodgate_core::words::count;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::args::{Approve, choice};
use crate::reply::{Reply, pad};
use crate::{Session, amounts, proposals};

#[derive(Args, Default)]
pub struct Filter {
    /// Every project's items
    #[arg(long)]
    all: bool,
    /// Only what is not yet decided or acknowledged
    #[arg(long)]
    unread_only: bool,
    /// The snoozed items instead of the others
    #[arg(long)]
    snoozed: bool,
    /// Only items of this kind
    #[arg(long, value_name = "consent|proposal|question|notice", value_parser = choice::<ItemKind>)]
    kind: Option<ItemKind>,
    /// Only items of this type, such as task.failed
    #[arg(long, value_name = "TYPE")]
    r#type: Option<String>,
    /// Only the items of this run or job
    #[arg(long, value_name = "ID")]
    from: Option<String>,
    /// Only the items of work that this conversation started
    #[arg(long, value_name = "ID")]
    thread_id: Option<String>,
    /// Only items that hold all of these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    filter: Filter,
    /// Keep together the items of each run or job, or of each thread
    #[arg(long)]
    group: Option<Group>,
    /// List at most this many
    #[arg(long, value_name = "N", default_value_t = 1000)]
    limit: u32,
    /// Pass over this many first
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    Run,
    Thread,
}

#[derive(Args)]
pub struct Chosen {
    #[arg(required_unless_present = "matching", conflicts_with_all = ["matching", "Filter"])]
    items: Vec<ItemId>,
    /// In place of ids: every item that `nodgate inbox` would list with the flags below
    #[arg(long)]
    matching: bool,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Args)]
pub struct Snooze {
    /// How long, such as 90s, 30m, 4h or 2d
    #[arg(long = "for", value_name = "TIME", default_value = "1h", value_parser = amounts::seconds)]
    seconds: f64,
    #[command(flatten)]
    chosen: Chosen,
}

/// The conversation that a command is run from.
pub fn thread(flag: Option<String>) -> Option<String> {
    flag.or_else(|| std::env::var("CODEX_THREAD_ID").ok()).filter(|thread| !thread.is_empty())
}

impl Filter {
    fn resolve(self, session: &Session) -> Result<InboxFilter> {
        Ok(InboxFilter {
            project: if self.all { None } else { Some(session.project()?) },
            open_only: self.unread_only,
            snoozed: self.snoozed,
            kind: self.kind,
            r#type: self.r#type,
            origin: self.from,
            thread: self.thread_id,
            text: self.search,
        })
    }
}

pub fn list(session: &Session, List { filter, group, limit, offset }: List) -> Result<Reply> {
    let group =
        group.map(|group| if matches!(group, Group::Run) { Grouping::Origin } else { Grouping::Thread });
    let filter = filter.resolve(session)?;
    let narrowed = filter
        != InboxFilter { project: filter.project.clone(), open_only: filter.open_only, ..Default::default() };
    let InboxPage { items, more, decisions, unread, .. } =
        session.client.call(InboxList { filter, group, offset, limit })?;

    let heading = |item: &Item| match (group?, &item.thread) {
        (Grouping::Origin, _) => {
            let id = item.origin();
            Some(if item.run.is_some() { t!("Run {id}") } else { t!("Job {id}") })
        }
        (Grouping::Thread, Some(thread)) => Some(t!("Thread {thread}")),
        (Grouping::Thread, None) => Some(t!("No thread").to_owned()),
    };
    let width = items.iter().map(|item| item.id.as_str().len()).max().unwrap_or(0);
    let mut text = String::new();
    for group in items.chunk_by(|one, next| heading(one) == heading(next)) {
        text.extend(heading(&group[0]).map(|heading| heading + "\n"));
        for item in group {
            let mark = if item.open { '*' } else { ' ' };
            let line = item.line.to_string();
            let line = line.lines().next().unwrap_or_default();
            text += &format!(
                "{mark} {:width$}  {}  {}  ({line})\n",
                item.id,
                pad(item.kind.word(), 8),
                item.title
            );
        }
    }
    if more {
        text += &t!("There are more. Go on with --offset {offset}.", offset = offset as usize + items.len());
    } else if items.is_empty() {
        text += if narrowed { t!("No item matches.") } else { t!("Nothing needs you.") };
    }
    Ok(Reply::new(json!({"items": items, "more": more, "decisions": decisions, "unread": unread}), text))
}

pub fn approve(session: &Session, approve: Approve) -> Result<Reply> {
    let Approve {
        item,
        with_parents,
        commit,
        anyway,
        remember,
        exclude,
        include,
        setup_file,
        registry_token,
        personal,
        no_personal,
        history,
        no_history,
        release,
        unconfined,
        only,
        sequential,
        skip_spike,
        leave_out,
        send_withheld,
        ..
    } = approve;
    let Some(item) = item else {
        let filter = Filter { unread_only: true, kind: Some(ItemKind::Proposal), ..Filter::default() };
        let open = InboxList { filter: filter.resolve(session)?, group: None, offset: 0, limit: u32::MAX };
        return proposals::approve_unflagged(session, session.client.call(open)?.items);
    };
    let detail = session.client.call(ItemRead { item: item.clone() })?;
    let commit = proposals::commit_choices(commit, &item, detail.item.kind == ItemKind::Proposal)?;
    if anyway {
        return go_on_anyway(session, detail);
    }
    let consent = match &detail.body {
        ItemBody::Consent { sheet } => Some(ConsentChoices {
            excluded: [still_unticked(sheet, &include)?, exclude].concat(),
            setup_files: setup_file,
            withheld_to: crate::runners::given_withheld(sheet, send_withheld)?,
            registry_tokens: offered_tokens(sheet, registry_token)?,
            personal: offered_extras(sheet, personal, no_personal)?,
            history: history || (sheet.history && !no_history),
            released: [&sheet.released[..], &release].concat(),
            unconfined,
            remember,
            answers: Answers {
                priority: only
                    .map(|only| if only == "required" { PlanPriority::High } else { PlanPriority::Medium }),
                sequential,
                skipped_spikes: skip_spike,
                left_out: leave_out,
            },
        }),
        ItemBody::Hosts { .. } => Some(ConsentChoices { remember, ..ConsentChoices::default() }),
        ItemBody::Observer { .. } => Some(ConsentChoices { excluded: exclude, ..ConsentChoices::default() }),
        _ => None,
    };
    let consent_asked = matches!(detail.body, ItemBody::Consent { .. });
    let decision = session.client.call(ItemApprove { item: item.clone(), with_parents, consent, commit });
    let commit = decision
        .map_err(|error| match error.code {
            ErrorCode::BuildsOnOthers => error.hint(t!("Approve those first, or add --with-parents.")),
            ErrorCode::NotLanded => proposals::explain(session, &item, error),
            ErrorCode::BadUsage if consent_asked => {
                error.hint(t!("Add --unconfined to say yes to that, or reject it."))
            }
            _ => error,
        })?
        .commit;
    let run = &detail.item.run;
    let origin = detail.item.origin();
    let text = match &commit {
        Some(commit) => t!("Landed as {commit}: {title}", commit = commit.short(), title = detail.item.title),
        None if detail.item.kind == ItemKind::Proposal => t!("Approved: {title}", title = detail.item.title),
        None if matches!(detail.body, ItemBody::Notice { .. }) => t!("Closed.").to_owned(),
        None if matches!(detail.body, ItemBody::Fix { .. }) => {
            t!("Added, in a run of its own. See `nodgate status`.").to_owned()
        }
        None if matches!(detail.body, ItemBody::JobRequest { .. } | ItemBody::Hosts { .. }) => {
            session.client.call(ItemRead { item: item.clone() })?.item.line.to_string()
        }
        None if matches!(detail.body, ItemBody::Commands { .. }) => {
            t!("Saved in the project's settings. Follow the run with `nodgate wait {origin}`.")
        }
        None if run.is_none() => t!("Allowed. See its notes with `nodgate async-task events {origin}`."),
        None => t!("The run goes on. Follow it with `nodgate wait {origin}`."),
    };
    Ok(Reply::new(json!({"item": item, "run": run, "commit": commit}), text))
}

fn still_unticked(sheet: &Sheet, ticked: &[String]) -> Result<Vec<String>> {
    if let Some(path) = ticked.iter().find(|path| !sheet.excluded.iter().any(|out| within(out, path))) {
        return Err(Error::new(ErrorCode::BadUsage, t!("The sheet does not list {path} as unticked."))
            .hint(t!("`nodgate show` lists what is left out.")));
    }
    Ok(sheet.excluded.iter().filter(|out| !ticked.iter().any(|path| within(out, path))).cloned().collect())
}

fn offered_tokens(sheet: &Sheet, named: Vec<String>) -> Result<Vec<String>> {
    match named.iter().find(|name| !sheet.registry_tokens.contains(name)) {
        Some(name) => Err(Error::new(ErrorCode::BadUsage, t!("The sheet offers no token for {name}."))
            .hint(t!("`nodgate show` lists those that it offers."))),
        None => Ok(named),
    }
}

fn offered_extras(sheet: &Sheet, named: Vec<String>, only_named: bool) -> Result<Vec<String>> {
    if let Some(id) = named.iter().find(|&id| sheet.personal.iter().all(|own| own.id != *id)) {
        return Err(Error::new(ErrorCode::BadUsage, t!("The sheet offers nothing called {id}."))
            .hint(t!("`nodgate show` lists those that it offers.")));
    }
    let chosen = sheet.personal.iter().filter(|own| named.contains(&own.id) || (own.ticked && !only_named));
    Ok(chosen.map(|own| own.id.clone()).collect())
}

fn go_on_anyway(session: &Session, ItemDetail { item, body }: ItemDetail) -> Result<Reply> {
    if !matches!(body, ItemBody::Trial { .. }) {
        let error = Error::new(ErrorCode::BadUsage, t!("{id} is not a failed trial.", id = item.id));
        return Err(error.hint(t!("Leave out --anyway.")));
    }
    session.client.call(TrialSkip { item: item.id.clone() })?;
    let text = t!("The run goes on. Follow it with `nodgate wait {origin}`.", origin = item.origin());
    Ok(Reply::new(json!({"item": item.id, "run": item.run, "commit": null}), text))
}

pub fn answer(session: &Session, item: ItemId, text: String) -> Result<Reply> {
    session.client.call(ItemAnswer { item: item.clone(), text })?;
    Ok(Reply::new(json!({"item": item}), t!("Answered. The task goes on.")))
}

pub fn reject(session: &Session, item: ItemId) -> Result<Reply> {
    session.client.call(ItemReject { item: item.clone() })?;
    Ok(Reply::new(json!({"item": item}), t!("Rejected.")))
}

/// A decision that is named is refused, and one that merely matches is passed over.
pub fn ack(session: &Session, chosen: Chosen) -> Result<Reply> {
    if chosen.matching {
        return mark(session, chosen, Mark::Read);
    }
    chosen.items.iter().try_for_each(|item| session.client.call(ItemAck { item: item.clone() }))?;
    Ok(Reply::new(json!({"item": chosen.items.first(), "changed": chosen.items.len()}), t!("Closed.")))
}

pub fn snooze(session: &Session, Snooze { seconds, chosen }: Snooze) -> Result<Reply> {
    let now = std::time::UNIX_EPOCH.elapsed().context("read the clock")?.as_millis() as i64;
    mark(session, chosen, Mark::Snooze { until: now + (seconds * 1000.0) as i64 })
}

pub fn mark(session: &Session, Chosen { items, matching, mut filter }: Chosen, mark: Mark) -> Result<Reply> {
    filter.snoozed |= mark == Mark::Wake;
    let selection = if matching {
        Selection::Matching { filter: filter.resolve(session)? }
    } else {
        Selection::Items { items }
    };
    let changed = session.client.call(InboxMark { selection, mark })?;
    let items = count(changed as usize, "item");
    let text = match mark {
        Mark::Read => t!("{items} marked as read."),
        Mark::Unread => t!("{items} marked as unread."),
        Mark::Snooze { .. } => t!("{items} snoozed."),
        Mark::Wake => t!("{items} brought back."),
    };
    Ok(Reply::new(json!({"changed": changed}), text))
}
