//! `attention/*`, `notification/*` and `inbox/mark`.

use nodgate_core::attention::{self, News};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use rusqlite::Connection;

use crate::error::EngineResult;
use crate::runtime::Engine;
use crate::store::{background_jobs, events, inbox, projects, runs};

/// How many items the tray lists.
const LISTED: u32 = 8;

impl Engine {
    /// The tray follows the Inbox's events, and must look again when a setting of its own changes.
    pub(super) fn refresh_tray(&self) -> EngineResult<()> {
        self.db(|db| {
            let project = projects::list(db)?.into_iter().next();
            project.map_or(Ok(()), |project| {
                events::append_to_project(db, &project.id, &EventBody::InboxChanged)
            })
        })?;
        self.announce();
        Ok(())
    }
}

impl Handle<InboxMark> for Engine {
    fn handle(&self, InboxMark { selection, mark }: InboxMark) -> Result<u32> {
        if matches!(mark, Mark::Snooze { until } if until <= crate::now()) {
            return Err(Error::new(ErrorCode::BadUsage, text!("That time has passed."))
                .hint(text!("Choose a later one.")));
        }
        let changed = self.db(|db| inbox::mark(db, &selection, mark))?;
        self.snoozed.notify_all();
        self.announce();
        Ok(changed)
    }
}

/// Seconds since midnight, in this machine's time zone.
fn time_of_day() -> u32 {
    let now = jiff::ZonedDateTime::now().time();
    now.hour() as u32 * 3600 + now.minute() as u32 * 60 + now.second() as u32
}

fn project_name(db: &Connection, item: &Item) -> EngineResult<String> {
    Ok(projects::get(db, &item.project)?.name)
}

impl Handle<AttentionRead> for Engine {
    fn handle(&self, _: AttentionRead) -> Result<Attention> {
        let filter = InboxFilter { open_only: true, ..InboxFilter::default() };
        Ok(self.db(|db| {
            let page = inbox::page(db, &InboxList { filter, group: None, offset: 0, limit: LISTED })?;
            let headline = |item: &Item| Ok(attention::headline(item, &project_name(db, item)?));
            let running = background_jobs::active(db)?
                .into_iter()
                .filter(|background_job| background_job.ended.is_none());
            let mut background_jobs: Vec<_> = running.map(|background_job| background_job.view()).collect();
            background_jobs
                .iter_mut()
                .for_each(|view| view.spec.goal = attention::safe_title(&view.spec.goal));
            Ok(Attention {
                decisions: page.decisions,
                unread: page.unread,
                waiting: page.items.iter().map(headline).collect::<EngineResult<_>>()?,
                runs: runs::live(db)?,
                background_jobs,
                settings: inbox::settings(db)?,
            })
        })?)
    }
}

impl Handle<NotificationNext> for Engine {
    fn handle(&self, request: NotificationNext) -> Result<Announcement> {
        Ok(self.db(|db| {
            let named = |(first, count)| Ok(News { project: project_name(db, &first)?, first, count });
            let news = inbox::news(db, request.on_screen.as_ref())?;
            let news = news.into_iter().map(named).collect::<EngineResult<Vec<_>>>()?;
            if news.is_empty() && inbox::news(db, None)?.is_empty() {
                return Ok(Announcement::Nothing);
            }
            let settings = inbox::settings(db)?;
            let second = time_of_day();
            let headline = attention::announce(&news, &settings);
            Ok(match settings.quiet_hours.and_then(|hours| attention::quiet_left(hours, second / 60)) {
                Some(minutes) if headline.is_some() => {
                    Announcement::Held { seconds: minutes * 60 - second % 60 }
                }
                _ => Announcement::News { headline, through: events::latest(db)? },
            })
        })?)
    }
}

impl Handle<NotificationDone> for Engine {
    fn handle(&self, request: NotificationDone) -> Result<()> {
        Ok(self.db(|db| inbox::announced(db, request.through.min(events::latest(db)?)))?)
    }
}

impl Handle<NotificationConfigure> for Engine {
    fn handle(&self, NotificationConfigure { settings }: NotificationConfigure) -> Result<()> {
        if settings
            .quiet_hours
            .is_some_and(|hours| hours.from.max(hours.until) >= attention::DAY || hours.from == hours.until)
        {
            let error =
                Error::new(ErrorCode::BadUsage, text!("Quiet hours need two different times of day."));
            return Err(error.hint(text!("Choose times such as 22:00 and 07:00.")));
        }
        self.db(|db| inbox::configure(db, &settings))?;
        Ok(self.refresh_tray()?)
    }
}
