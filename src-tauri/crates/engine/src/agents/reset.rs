//! When a usage limit resets, from the words in which agents say it.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan, ZonedDateTime};
use nodgate_protocol::{Reset, Timestamp};
use regex::Regex;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) (?:resets?|again) \s (?:at\s|on\s)?
        (?: (?<month>[a-z]{3})[a-z]* \s (?<day>\d{1,2}) (?:st|nd|rd|th)? ,? \s (?: (?<year>\d{4}) ,? \s )? (?:at\s)?
          | (?<weekday>mon|tue|wed|thu|fri|sat|sun)[a-z]* ,? \s (?:at\s)? )?
        (?<hour>\d{1,2}) (?: :(?<minute>\d\d) )? \s? (?<half>am|pm)
        (?: \s \( (?<zone>[^)]+) \) )?";
    Regex::new(pattern).expect("it is a constant")
});
static DELAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:resets?|again) in ((?:\d+(?:\.\d+)? ?[a-z]+,? ?)+)").expect("it is a constant")
});

/// A time without a zone is in `local`, as the agent ran on this machine.
pub(super) fn parse(said: &str, said_at: Timestamp, local: TimeZone) -> Option<Timestamp> {
    let now = jiff::Timestamp::from_millisecond(said_at).ok()?.to_zoned_datetime(local);
    let epoch = || said.rsplit_once("limit reached|")?.1.trim().parse::<Timestamp>().ok()?.checked_mul(1000);
    let delay = || {
        let span: Span = DELAY.captures(said)?[1].trim_end_matches([',', ' ']).parse().ok()?;
        now.checked_add(span).ok()
    };
    epoch().or_else(|| Some(clock(said, &now).or_else(delay)?.timestamp().as_millisecond()))
}

pub(super) fn shown(at: Timestamp) -> Option<Reset> {
    let local = jiff::Timestamp::from_millisecond(at).ok()?.to_zoned_datetime(TimeZone::system());
    Some(Reset { at, words: local.strftime("%b %-d, %H:%M").to_string() })
}

fn clock(said: &str, now: &ZonedDateTime) -> Option<ZonedDateTime> {
    let found = CLOCK.captures(said)?;
    let number = |name| found.name(name)?.as_str().parse::<i8>().ok();
    let zone = found.name("zone").and_then(|zone| TimeZone::get(zone.as_str()).ok());
    let now = now.with_time_zone(zone.unwrap_or_else(|| now.time_zone().clone()));
    let hour = number("hour")? % 12 + if found["half"].eq_ignore_ascii_case("pm") { 12 } else { 0 };
    let time = Time::new(hour, number("minute").unwrap_or(0), 0, 0).ok()?;
    let (date, period) = match found.name("month") {
        Some(name) => {
            let month = (1..).zip(MONTHS).find(|(_, month)| name.as_str().eq_ignore_ascii_case(month))?.0;
            let year = found.name("year").and_then(|year| year.as_str().parse().ok()).unwrap_or(now.year());
            (Date::new(year, month, number("day")?).ok()?, 1.year())
        }
        None => match found.name("weekday") {
            Some(name) => {
                let is_named =
                    |day: &Date| day.strftime("%a").to_string().eq_ignore_ascii_case(name.as_str());
                (now.date().series(1.day()).take(7).find(is_named)?, 1.week())
            }
            None => (now.date(), 1.day()),
        },
    };
    let named = date.to_datetime(time).to_zoned_datetime(now.time_zone().clone()).ok()?;
    // Times are rounded, so one that has only just passed does not mean the next day's.
    let is_next = found.name("year").is_none() && named < now.checked_sub(1.hour()).ok()?;
    if is_next { named.checked_add(period).ok() } else { Some(named) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reset_is_read_in_each_agents_words() {
        let at = |time: &str| time.parse::<jiff::Timestamp>().unwrap().as_millisecond();
        let local = TimeZone::fixed(jiff::tz::offset(-5));
        for (said, expected) in [
            ("You've hit your limit · resets 3pm", Some("2026-12-30T20:00Z")),
            ("You've hit your limit · resets 12:30am", Some("2026-12-31T05:30Z")),
            ("You've hit your limit · resets 12pm", Some("2026-12-30T17:00Z")),
            ("You've hit your limit · resets 3pm (Asia/Tokyo)", Some("2026-12-31T06:00Z")),
            ("You've hit your weekly limit · resets Jan 2, 9am (UTC)", Some("2027-01-02T09:00Z")),
            ("You've hit your weekly limit · resets Mon 12:00am", Some("2027-01-04T05:00Z")),
            ("You've hit your weekly limit · resets Wed 9am", Some("2027-01-06T14:00Z")),
            ("Claude AI usage limit reached|1798675200", Some("2026-12-31T00:00Z")),
            ("You've hit your usage limit. Try again at 3:05 PM.", Some("2026-12-30T20:05Z")),
            ("Upgrade, or try again at Jan 3rd, 2027 8:15 AM.", Some("2027-01-03T13:15Z")),
            ("Usage limit reached. Try again in 2 days 3 hours.", Some("2027-01-01T20:10Z")),
            ("Rate limit reached. Please try again in 1m30s. Visit the page.", Some("2026-12-30T17:11:30Z")),
            ("You've hit your limit · resets Feb 31, 3pm", None),
            ("You've hit your limit. Try again later.", None),
        ] {
            assert_eq!(parse(said, at("2026-12-30T17:10Z"), local.clone()), expected.map(at), "{said}");
        }
    }
}
