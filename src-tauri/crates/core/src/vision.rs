//! The vision file as four answers. Saving one changes its section and no other byte.

use std::ops::Range;

use nodgate_protocol::{Error, ErrorCode, Lang, Result, Vision, t};

use crate::modes::contract::VISION;

fn headings() -> [&'static str; 4] {
    [t!("Project Goals"), t!("Key Features"), t!("Technical Constraints"), t!("Non-Goals")]
}

/// A part's heading in every language, since a file keeps the one that it was begun in.
fn names(part: usize) -> [&'static str; 3] {
    Lang::ALL.map(|lang| lang.scope(headings)[part])
}

fn parts(vision: &Vision) -> [&str; 4] {
    [&vision.goals, &vision.features, &vision.constraints, &vision.non_goals].map(|part| part.trim())
}

/// What stands under one of these headings, up to the next heading of that level.
fn section(text: &str, names: [&str; 3]) -> Option<Range<usize>> {
    let (mut at, mut start) = (0, None);
    for line in text.split_inclusive('\n') {
        match (line.trim_start_matches('\u{feff}').strip_prefix("## "), start) {
            (Some(_), Some(start)) => return Some(start..at),
            (Some(heading), None) if names.iter().any(|name| name.eq_ignore_ascii_case(heading.trim())) => {
                start = Some(at + line.len());
            }
            _ => {}
        }
        at += line.len();
    }
    start.map(|start| start..at)
}

pub fn read(text: &str) -> Vision {
    let [goals, features, constraints, non_goals] = [0, 1, 2, 3].map(|part| {
        section(text, names(part)).map_or(String::new(), |at| text[at].trim().replace("\r\n", "\n"))
    });
    Vision { goals, features, constraints, non_goals }
}

/// `text` with each part in which `new` differs from `base`, the vision that the person saw.
pub fn write(text: &str, base: &Vision, new: &Vision, lang: Lang) -> Result<String> {
    let saved = read(text);
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = if text.trim().is_empty() { lang.scope(|| t!("# Vision\n")) } else { text }.to_owned();
    for (at, heading) in lang.scope(headings).into_iter().enumerate() {
        let [saved, base, new] = [&saved, base, new].map(|vision| parts(vision)[at]);
        if new == base || new == saved {
            continue;
        }
        if saved != base {
            let message = t!("\"{heading}\" was changed in {VISION} meanwhile.", heading = headings()[at]);
            return Err(
                Error::new(ErrorCode::Stale, message).hint(t!("Nothing was saved. Open the vision again."))
            );
        }
        if !text.ends_with('\n') {
            text += end;
        }
        let place = section(&text, names(at)).unwrap_or_else(|| {
            text += &format!("{end}## {heading}{end}");
            text.len()..text.len()
        });
        // A heading of the sections' own level would end this one.
        let line = |line: &str| format!("{}{line}{end}", if line.starts_with("## ") { "#" } else { "" });
        let gap = if place.end < text.len() { end } else { "" };
        text.replace_range(place, &format!("{end}{}{gap}", new.lines().map(line).collect::<String>()));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goals(text: &str) -> Vision {
        Vision { goals: text.into(), ..Vision::default() }
    }

    #[test]
    fn saving_one_part_keeps_every_other_byte() {
        let text = "# Ours\r\n\r\n## project goals\r\nOld\r\n## Notes\r\nMine\r\n## 非目标\r\nNo app";
        let base = read(text);
        assert_eq!(base, Vision { non_goals: "No app".into(), ..goals("Old") });
        let new = Vision { goals: "New\n## Soon".into(), ..base.clone() };
        assert_eq!(
            write(text, &base, &new, Lang::En).unwrap(),
            "# Ours\r\n\r\n## project goals\r\n\r\nNew\r\n### Soon\r\n\r\n## Notes\r\nMine\r\n## 非目标\r\nNo app\r\n"
        );
    }

    #[test]
    fn a_new_file_is_in_the_projects_language() {
        let written = write("", &Vision::default(), &goals("卖茶"), Lang::Zh).unwrap();
        assert_eq!(written, "# 项目愿景\n\n## 项目目标\n\n卖茶\n");
        let written = write("", &Vision::default(), &goals("茶"), Lang::Ja).unwrap();
        assert_eq!(
            (written.as_str(), read(&written)),
            ("# ビジョン\n\n## プロジェクトの目標\n\n茶\n", goals("茶"))
        );
    }

    #[test]
    fn an_edit_made_elsewhere_is_never_overwritten() {
        let (text, base) = ("## Project Goals\nTheirs\n", goals("Old"));
        assert_eq!(write(text, &base, &goals("Mine"), Lang::En).unwrap_err().code, ErrorCode::Stale);
        let other = Vision { features: "A menu".into(), ..base.clone() };
        assert_eq!(read(&write(text, &base, &other, Lang::En).unwrap()).goals, "Theirs");
    }
}
