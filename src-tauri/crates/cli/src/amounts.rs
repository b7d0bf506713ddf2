//! Money, counts and lengths of time as people type them. What has two readings is refused.
//! The window's fields follow the same rules, and `tests/amounts.json` holds both to them.

use nodgate_protocol::t;

const MULTIPLES: [(&str, f64); 6] =
    [("k", 1e3), ("m", 1e6), ("b", 1e9), ("万", 1e4), ("億", 1e8), ("亿", 1e8)];

const UNITS: [(&[&str], f64); 4] = [
    (&["s", "sec", "secs", "second", "seconds", "秒"], 1.0),
    (&["m", "min", "mins", "minute", "minutes", "分", "分钟"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours", "時間", "小时"], 3_600.0),
    (&["d", "day", "days", "日", "天"], 86_400.0),
];

const LARGEST: f64 = 1e12;

#[derive(Debug, PartialEq)]
enum Refusal {
    Unreadable,
    /// A mark that could be a decimal point or part the thousands.
    Ambiguous,
}

impl Refusal {
    fn explain(self, expected: &'static str) -> &'static str {
        match self {
            Self::Unreadable => expected,
            Self::Ambiguous => t!("that mark could mean thousands or decimals; write 1500 or 1.5 instead"),
        }
    }
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    read_dollars(text).map_err(|refusal| refusal.explain(t!("write an amount of dollars, such as 5 or 0.50")))
}

pub fn count(text: &str) -> Result<u64, &'static str> {
    let count = read_count(text).map(|count| count as u64);
    count.map_err(|refusal| refusal.explain(t!("write a whole number, such as 8, 500k or 1.5M")))
}

/// A number with no unit is seconds.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    read_seconds(text).map_err(|refusal| refusal.explain(t!("write a time, such as 90s, 30m or 1h30m")))
}

fn read_dollars(text: &str) -> Result<f64, Refusal> {
    decimal(plain(text).trim_start_matches('$').trim_end_matches("usd").trim_end_matches('$'))
}

fn read_count(text: &str) -> Result<f64, Refusal> {
    let text = plain(text);
    let multiple = MULTIPLES.iter().find_map(|(suffix, times)| Some((text.strip_suffix(suffix)?, times)));
    let count = match multiple {
        Some((number, times)) => decimal(number)? * times,
        // A count has no decimals, so its marks can only part the thousands.
        None => decimal(&ungrouped(&text).ok_or(Refusal::Unreadable)?)?,
    };
    let whole = (count - count.round()).abs() < 1e-4 && count <= LARGEST;
    whole.then_some(count.round()).ok_or(Refusal::Unreadable)
}

fn read_seconds(text: &str) -> Result<f64, Refusal> {
    let text = plain(text);
    if !text.contains(char::is_alphabetic) {
        return decimal(&text);
    }
    let mut rest = text.as_str();
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(char::is_alphabetic).ok_or(Refusal::Unreadable)?);
        rest = tail.trim_start_matches(char::is_alphabetic);
        let word = &tail[..tail.len() - rest.len()];
        let (_, unit) = UNITS.iter().find(|(words, _)| words.contains(&word)).ok_or(Refusal::Unreadable)?;
        seconds += decimal(number)? * unit;
    }
    (seconds <= LARGEST).then_some(seconds).ok_or(Refusal::Unreadable)
}

/// Trimmed and in lower case, with full-width characters and other spaces as ordinary ones.
fn plain(text: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        c if c.is_whitespace() => ' ',
        c => c,
    };
    text.trim().chars().map(narrow).collect::<String>().to_lowercase()
}

fn decimal(text: &str) -> Result<f64, Refusal> {
    let text = text.trim();
    // The decimal point is the last mark, unless it is one of several alike.
    let point = text.rfind(['.', ',']).filter(|&at| !text[..at].contains(&text[at..=at]));
    let (whole, fraction) = point.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    let digits =
        if whole.is_empty() && !fraction.is_empty() { Some(String::new()) } else { ungrouped(whole) };
    let digits = digits.filter(|_| is_digits(fraction)).ok_or(Refusal::Unreadable)?;
    // Nobody ends a third decimal with a zero, but 1.875 is a usual price.
    if point.is_some() && ungrouped(text).is_some() && (text.contains(',') || text.ends_with('0')) {
        return Err(Refusal::Ambiguous);
    }
    format!("0{digits}.{fraction}0")
        .parse()
        .ok()
        .filter(|number| *number <= LARGEST)
        .ok_or(Refusal::Unreadable)
}

/// The digits of a whole number whose thousands may be parted by one kind of mark.
fn ungrouped(text: &str) -> Option<String> {
    let Some(mark) = text.chars().find(|c| !c.is_ascii_digit()) else {
        return (!text.is_empty()).then(|| text.to_owned());
    };
    let groups: Vec<_> = text.split(mark).collect();
    let sound = ",. _'".contains(mark)
        && (1..=3).contains(&groups[0].len())
        && !text.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && is_digits(group));
    sound.then(|| groups.concat())
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::Value;

    use super::*;

    #[test]
    fn amounts_are_read_as_typed_or_refused() {
        let cases: BTreeMap<String, BTreeMap<String, Value>> =
            serde_json::from_str(include_str!("../../../../tests/amounts.json")).unwrap();
        let check = |kind: &str, read: fn(&str) -> Result<f64, Refusal>| {
            for (text, expected) in &cases[kind] {
                let refusal = if expected == "ambiguous" { Refusal::Ambiguous } else { Refusal::Unreadable };
                assert_eq!(read(text), expected.as_f64().ok_or(refusal), "{text:?} as {kind}");
            }
        };
        check("dollars", read_dollars);
        check("count", read_count);
        check("seconds", read_seconds);
    }
}
