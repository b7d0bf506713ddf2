//! The vocabulary of statuses, and finding one in a cell or a line.
//!
//! A word that is not listed here reads as `Unknown`, never as something to do.

use nodgate_protocol::PlanStatus::{self, Blocked, Done, Dropped, Todo, Unknown, Wip};

use super::source::{Source, Span};

#[derive(Debug, Clone, PartialEq)]
pub struct Marker {
    pub span: Span,
    pub status: PlanStatus,
    pub family: Family,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    /// `cc:done`, `pm:approved`.
    Prefixed,
    /// `done`, `IN PROGRESS`, or a symbol by itself.
    Bare,
}

pub const STATUSES: [PlanStatus; 5] = [Todo, Wip, Done, Blocked, Dropped];

/// Words that go together, in the order of [`STATUSES`]. A writer that finds one uses its fellows.
pub const SETS: &[[&str; 5]] = &[
    ["todo", "wip", "done", "blocked", "dropped"],
    ["not started", "in progress", "done", "blocked", "dropped"],
    ["pending", "in_progress", "complete", "blocked", "cancelled"],
    ["to do", "doing", "completed", "on hold", "skipped"],
    ["未着手", "進行中", "完了", "保留", "不要"],
    ["待办", "进行中", "完成", "阻塞", "取消"],
    ["대기", "진행중", "완료", "보류", "취소"],
    ["pendente", "em andamento", "concluído", "bloqueado", "cancelado"],
    ["⬜", "🔄", "✅", "⛔", "🚫"],
];

const SYNONYMS: &[(PlanStatus, &[&str])] = &[
    (Todo, &["requested", "open", "planned", "ready", "backlog", "to-do", "not_started", "not-started"]),
    (
        Todo,
        &[
            "依頼中",
            "要修正",
            "将来",
            "未完了",
            "未開始",
            "未开始",
            "未完成",
            "待辦",
            "예정",
            "☐",
            "🔲",
            "[ ]",
        ],
    ),
    (Wip, &["work", "working", "in-progress", "inprogress", "started", "作業中", "対応中", "진행 중", "🚧"]),
    (Done, &["approved", "confirmed", "finished", "merged", "implemented", "feito", "✔", "✓", "☑", "[x]"]),
    (
        Done,
        &[
            "完了済",
            "完了済み",
            "確認済",
            "確認済み",
            "承認",
            "承認済",
            "承認済み",
            "検証待ち",
            "已完成",
            "已确认",
        ],
    ),
    (Blocked, &["on-hold", "on_hold", "ブロック", "ブロック中"]),
    (Dropped, &["withdrawn", "canceled", "wontfix", "won't do", "中止", "已取消"]),
];

fn vocabulary() -> impl Iterator<Item = (PlanStatus, &'static str)> {
    let sets = SETS.iter().flat_map(|set| STATUSES.into_iter().zip(*set));
    sets.chain(SYNONYMS.iter().flat_map(|(status, words)| words.iter().map(|word| (*status, *word))))
}

pub fn meaning(word: &str) -> PlanStatus {
    let word = word.to_lowercase();
    vocabulary().find(|(_, known)| *known == word).map_or(Unknown, |(status, _)| status)
}

/// The longest known word or symbol that `text` starts with.
fn leading_word(text: &str) -> Option<(&str, PlanStatus)> {
    let first = text.bytes().next()?.to_ascii_lowercase();
    let found =
        vocabulary().filter(|(_, known)| known.as_bytes()[0] == first).filter_map(|(status, known)| {
            let (word, rest) = text.split_at_checked(known.len())?;
            let goes_on = rest.strip_prefix(['-', '_']).unwrap_or(rest).starts_with(char::is_alphabetic);
            let whole = !goes_on || !known.ends_with(char::is_alphabetic);
            (whole && word.to_lowercase() == known).then_some((word, status))
        });
    found.max_by_key(|(word, _)| word.len())
}

/// Every marker with a prefix in `text`, which must be a slice of the source.
pub fn prefixed<'a>(source: &'a Source, text: &'a str) -> impl Iterator<Item = Marker> + 'a {
    let pattern = pattern!(r"(?i-u:cc|pm|cursor)[:：] ?\p{L}+(?:[_-]\p{L}+)*");
    pattern.find_iter(text).filter_map(move |found| {
        if text[..found.start()].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let (prefix, word) = found.as_str().split_once([':', '：'])?;
        let start = source.locate(found.as_str()).start;
        let (word, status) = match leading_word(text[found.end() - word.len()..].trim_start()) {
            Some(known) => known,
            // Ordinary prose and style sheets have these too.
            None if word.starts_with(' ') || prefix.eq_ignore_ascii_case("cursor") => return None,
            None if word.contains("作業中") || word.to_lowercase().contains("in_progress") => (word, Wip),
            None => (word, Unknown),
        };
        Some(Marker { span: start..source.locate(word).end, status, family: Family::Prefixed })
    })
}

/// The marker that a status cell or field starts with, after any emphasis or symbols.
pub fn leading(source: &Source, text: &str) -> Option<Marker> {
    let bare = |(word, status)| Marker { span: source.locate(word), status, family: Family::Bare };
    // In "~~todo~~ done" the first is an earlier status, and colour codes come from pasting.
    let passed_over = pattern!(r"^(?:~~[^~]*~~\s+|\x1b\[[0-9;]*m)+").find(text);
    let text = &text[passed_over.map_or(0, |found| found.end())..];
    let symbol = leading_word(text.trim_start_matches(['`', '*', '_', ' ']));
    if let Some(tick @ ("[x]" | "[X]", _)) = symbol {
        return Some(bare(tick));
    }
    let words = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let start = source.locate(words).start;
    let head = &words[..words.floor_char_boundary(80)];
    let marker = prefixed(source, head).next().filter(|marker| marker.span.start == start);
    marker.or_else(|| leading_word(words).or(symbol).map(bare))
}

/// What a status cell or field says; nothing where it is blank.
pub fn stated(source: &Source, text: &str) -> Option<Marker> {
    if is_blank(text) {
        return None;
    }
    let first = || prefixed(source, text).next();
    let unknown = Marker { span: source.locate(text), status: Unknown, family: Family::Bare };
    Some(leading(source, text).or_else(first).unwrap_or(unknown))
}

/// Nothing, or a dash that stands for nothing.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '-' | '–' | '—' | '―' | '−' | 'ー' | '－' | '`'))
}

/// What the character in a checkbox says, in any tool.
pub fn ticked(tick: &str) -> PlanStatus {
    match tick.trim() {
        "" => Todo,
        "x" | "X" | "✓" | "✔" | "✅" => Done,
        "-" | "/" => Wip,
        _ => Unknown,
    }
}
