//! Plain log files, read as the window and the observer read them.

use std::io::Write;
use std::io::{Seek, SeekFrom};

use tempfile::NamedTempFile;

use super::*;

fn redactor() -> Redactor {
    Redactor::new(vec!["plum-and-pear".into()], Vec::new())
}

fn file(text: &str) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

fn page(file: &NamedTempFile, place: LogPlace) -> (Vec<String>, LogPage) {
    let page = Log::file(file.path()).page(&place, redactor()).unwrap();
    (page.lines.iter().map(LogLine::text).collect(), page)
}

#[test]
fn paging_either_way_meets_every_line_once() {
    let expected: Vec<_> = (0..1300).map(|number| format!("{number} {}", " ".repeat(number % 400))).collect();
    let file = file(&(expected.join("\n") + "\n"));
    let mut forwards = Vec::new();
    let mut place = Some(0);
    while let Some(at) = place {
        let (lines, page) = page(&file, LogPlace::From { at });
        forwards.extend(lines);
        place = page.later;
    }
    let (mut backwards, last) = page(&file, LogPlace::End { unless: None });
    place = last.earlier;
    while let Some(at) = place {
        let (lines, page) = page(&file, LogPlace::Before { at });
        backwards.splice(..0, lines);
        place = page.earlier;
    }
    assert!(forwards == expected && backwards == expected);
}

#[test]
fn a_bar_that_rewrote_itself_for_hours_is_one_line() {
    let file = file(&format!("start\n{}\r 99% done", "\r 10% done".repeat(100_000)));
    assert_eq!(page(&file, LogPlace::End { unless: None }).0, ["start", " 99% done"]);
    assert_eq!(page(&file, LogPlace::From { at: 0 }).0, ["start", " 99% done"]);
}

#[test]
fn the_end_of_a_terabyte_is_read_without_the_rest() {
    let mut file = file("");
    file.seek(SeekFrom::Start(1 << 40)).unwrap();
    file.write_all("\nlast words\n".repeat(600).as_bytes()).unwrap();
    let (lines, page) = page(&file, LogPlace::End { unless: None });
    assert_eq!((lines.last().unwrap().as_str(), page.earlier > Some(1 << 40)), ("last words", true));
}

#[test]
fn an_excerpt_is_what_is_new_without_colours_secrets_or_half_secrets() {
    let mut file = file("old\n");
    let since = Log::file(file.path()).stamp();
    write!(file, "\x1b[31mnew\x1b[0m plum-and-pear\nthen plum-and-pe").unwrap();
    let until = Log::file(file.path()).stamp();
    writeln!(file, "ar\nlater").unwrap();
    let excerpt = |between, most| Log::file(file.path()).excerpt(between, most, redactor()).unwrap();
    assert_eq!(excerpt(Some((&since, &until)), 100), "new [redacted]\nthen ");
    assert_eq!(excerpt(None, 16), "[redacted]\nlater");
    let replaced = Stamp { file: "another".into(), ..since };
    assert!(excerpt(Some((&replaced, &until)), 100).starts_with("old\n"));
}

#[test]
fn a_search_goes_back_in_steps_ignores_case_and_finds_no_secret() {
    let file =
        file(&(0..450).map(|number| format!("Érror (x) {number} plum-and-pear\nfine\n")).collect::<String>());
    let log = Log::file(file.path());
    let mut counts = Vec::new();
    let mut before = None;
    while counts.is_empty() || before.is_some() {
        let matches = log.search("érror (", before, redactor()).unwrap();
        counts.push((matches.lines.len(), matches.lines[0].text()));
        before = matches.earlier;
    }
    let step = |count, number| (count, format!("Érror (x) {number} [redacted]"));
    assert_eq!(counts, [step(200, 449), step(200, 249), step(50, 49)]);
    assert_eq!(log.search("plum-and", None, redactor()).unwrap().lines, []);
}

#[test]
fn a_private_key_is_blanked_wherever_the_reading_starts() {
    let fence = |word| format!("-----{word} RSA PRIVATE KEY-----\n");
    let file = file(&format!("{}MIIbWFkZSB1cA\nMIIbm90IGEga2V5\n{}MIInd\n", fence("BEGIN"), fence("END")));
    let found = Log::file(file.path()).search("MII", None, redactor()).unwrap().lines;
    assert_eq!(Vec::from_iter(found.iter().map(LogLine::text)), ["MIInd"]);
    assert_eq!(page(&file, LogPlace::From { at: fence("BEGIN").len() as u64 }).0[..2], ["[redacted]"; 2]);
}

#[test]
fn a_search_finds_words_that_change_colour_part_way() {
    let file = file("\x1b[1;31merror\x1b[0m: no oven\nfine\n");
    let found = Log::file(file.path()).search("error: no", None, redactor()).unwrap().lines;
    assert_eq!(Vec::from_iter(found.iter().map(LogLine::text)), ["error: no oven"]);
}
