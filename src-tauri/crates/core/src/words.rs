//! Counts, lists and shortened text, as people write them.

use nodgate_protocol::{Text, text};

/// "1 file", "2 files". The catalogues hold "{count} file" and "{count} files".
pub fn count(number: usize, noun: &'static str) -> Text {
    let english = ["{count} ", noun, if number == 1 { "" } else { "s" }].concat();
    Text::message(english, [("count", number.to_string().into())])
}

/// "a", "a and b", "a, b, c, d, e and 7 more".
pub fn list(items: &[impl ToString]) -> Text {
    list_texts(items.iter().map(|item| item.to_string().into()).collect())
}

pub fn list_texts(mut words: Vec<Text>) -> Text {
    const SHOWN: usize = 5;
    let total = words.len();
    words.truncate(SHOWN);
    let last = match total {
        ..=1 => return words.pop().unwrap_or_default(),
        2..=SHOWN => words.pop().unwrap_or_default(),
        count => {
            return text!(
                "{others} and {count} more",
                others = Text::join(words, text!(", ")),
                count = count - SHOWN
            );
        }
    };
    text!("{others} and {last}", others = Text::join(words, text!(", ")))
}

/// At most this many letters, and then "…".
pub fn cut(text: &str, letters: usize) -> String {
    text.char_indices()
        .nth(letters)
        .map_or(text.to_owned(), |(end, _)| format!("{}…", text[..end].trim_end()))
}

/// On one line, and with nothing that Markdown would act on.
pub fn inert(text: &str) -> String {
    let escape = |letter: char| "\\`*_[]<>|#&~".contains(letter).then_some('\\').into_iter().chain([letter]);
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().flat_map(escape).collect()
}
