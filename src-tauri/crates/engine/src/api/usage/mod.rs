//! `usage/*` and `budget/*`.

mod export;

use std::collections::HashMap;
use std::path::Path;

use jiff::ToSpan;
use jiff::civil::Date;
use nodgate_core::run::{BudgetEvent, Input};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use rusqlite::{Connection, OpenFlags};

use crate::error::{EngineError, EngineResult};
use crate::projects::user_config;
use crate::runtime::Engine;
use crate::settings;
use crate::store::calls::{self, Grouping, Selection};
use crate::store::runs;
use crate::usage::today;

const MOST_DAYS: u32 = 366;
const LARGEST_PAGE: u32 = 1000;

impl Engine {
    /// On a connection of its own, so that a long report holds up no run.
    fn read_usage<T>(
        &self,
        filter: CallFilter,
        read: impl FnOnce(&Connection, &Selection) -> EngineResult<T>,
    ) -> Result<T> {
        let file = self.db(|db| Ok(db.path().unwrap_or_default().to_owned()))?;
        let mut db =
            Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(EngineError::from)?;
        let first_day = filter.days.and_then(first_of_last).map(|day| day.to_string()).unwrap_or_default();
        Ok(read(&*db.transaction().map_err(EngineError::from)?, &Selection { first_day, filter })?)
    }

    fn calls(&self, filter: CallFilter, offset: u32, limit: u32) -> Result<Vec<AgentCall>> {
        let mut calls = self.read_usage(filter, |db, selection| calls::list(db, selection, offset, limit))?;
        calls.iter_mut().for_each(|call| call.project = call.project.as_deref().map(project_name));
        Ok(calls)
    }
}

fn first_of_last(days: u32) -> Option<Date> {
    today().checked_sub(jiff::Span::new().try_days(days.saturating_sub(1)).ok()?).ok()
}

fn project_name(path: &str) -> String {
    Path::new(path).file_name().map_or(t!("No project").into(), |name| name.to_string_lossy().into_owned())
}

/// From the start of the period, or else from the first call, until today.
fn every_day(days: Vec<UsageGroup>, period: Option<u32>) -> Vec<UsageGroup> {
    let first = period.and_then(first_of_last).or_else(|| days.first()?.label.parse().ok());
    let first = first.unwrap_or_else(today).max(first_of_last(MOST_DAYS).unwrap_or_else(today));
    let known: HashMap<_, _> = days.into_iter().map(|day| (day.label, day.totals)).collect();
    let last = today();
    let labels = first.series(1.day()).take_while(|&day| day <= last).map(|day| day.to_string());
    labels.map(|label| UsageGroup { totals: known.get(&label).copied().unwrap_or_default(), label }).collect()
}

impl Handle<UsageRead> for Engine {
    fn handle(&self, request: UsageRead) -> Result<UsageReport> {
        self.read_usage(request.filter, |db, selection| {
            let by = |grouping| calls::groups(db, selection, grouping);
            let named = |group: UsageGroup| UsageGroup { label: project_name(&group.label), ..group };
            Ok(UsageReport {
                totals: calls::totals(db, selection)?,
                by_day: every_day(by(Grouping::Day)?, selection.filter.days),
                by_worker: by(Grouping::Worker)?,
                by_project: by(Grouping::Project)?.into_iter().map(named).collect(),
                by_task: by(Grouping::Task)?,
            })
        })
    }
}

impl Handle<UsageCalls> for Engine {
    fn handle(&self, request: UsageCalls) -> Result<Vec<AgentCall>> {
        self.calls(request.filter, request.offset, request.limit.min(LARGEST_PAGE))
    }
}

impl Handle<UsageExport> for Engine {
    fn handle(&self, request: UsageExport) -> Result<u32> {
        let calls = self.calls(request.filter, 0, u32::MAX)?;
        super::proposals::export(
            &request.to,
            &export::csv(&calls).map_err(crate::error::EngineError::from)?,
        )?;
        Ok(calls.len() as u32)
    }
}

impl Handle<BudgetRead> for Engine {
    fn handle(&self, _: BudgetRead) -> Result<Budget> {
        Ok(user_config(&self.home)?.budget)
    }
}

impl Handle<BudgetSave> for Engine {
    fn handle(&self, BudgetSave { budget }: BudgetSave) -> Result<Budget> {
        if !budget.is_valid() {
            return Err(Error::new(ErrorCode::BadUsage, text!("A budget must be more than zero."))
                .hint(text!("Leave it out for no limit.")));
        }
        settings::edit(&self.home, |document, _| {
            let item = document.entry("budget").or_insert(toml_edit::table());
            let mut table = std::mem::take(item).into_table().unwrap_or_default();
            settings::set(&mut table, "run_dollars", budget.run_dollars)?;
            settings::set(&mut table, "run_tokens", budget.run_tokens)?;
            settings::set(&mut table, "day_dollars", budget.day_dollars)?;
            settings::set(&mut table, "day_tokens", budget.day_tokens)?;
            settings::set(&mut table, "calls_per_provider", budget.calls_per_provider)?;
            *item = table.into();
            Ok(())
        })?;
        for run in self.db(runs::live)? {
            self.apply(&run.id, Input::Budget(BudgetEvent::BudgetsChanged))?;
        }
        Ok(budget)
    }
}
