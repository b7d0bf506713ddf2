//! File names that are different text and yet one file: on Windows and macOS, those that differ only by case,
//! and on macOS also by how an accent is encoded.

use unicode_normalization::UnicodeNormalization;

/// The same for every spelling of a name or a path.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_uppercase()
    } else {
        name.to_lowercase().to_uppercase().nfd().collect()
    }
}

/// Whether `path` is `folder` or lies below it, in any spelling. For what is forbidden, on every system: a
/// repository moves between them.
pub fn may_be_within(path: &str, folder: &str) -> bool {
    crate::paths::within(&folded(path), &folded(folder))
}

/// Whether Windows takes a name for an ordinary file, and for none but the one that has this very name.
pub fn fits_windows(name: &str) -> bool {
    let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
    let device = stem.trim_end_matches(' ').to_ascii_uppercase();
    let port = device.strip_prefix("COM").or_else(|| device.strip_prefix("LPT"));
    let is_device = matches!(&*device, "AUX" | "CON" | "CONIN$" | "CONOUT$" | "NUL" | "PRN")
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric));
    // `ENV~1` is a second name of `.env`, and `GIT~1` of `.git`.
    let number = stem.rsplit_once('~').map(|(_, number)| number).filter(|number| !number.is_empty());
    let is_short = stem.len() <= 8
        && extension.len() <= 3
        && number.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
    let is_forbidden = |letter: char| letter < ' ' || r#"<>:"/\|?*"#.contains(letter);
    !(is_device || is_short || name.ends_with(['.', ' ']) || name.contains(is_forbidden))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_streams_short_names_and_endings_that_windows_drops_do_not_fit_it() {
        for name in [
            "nul",
            "Aux.c",
            "com1 .tar.gz",
            "LPT²",
            ".env:x",
            ".env.",
            ".git ",
            "GIT~1",
            "PLANS~12.MD",
            "a\\b",
            "a?",
        ] {
            assert!(!fits_windows(name), "{name}");
        }
        for name in [".env", "null", "com10", "console.log", "notes~", "a~b.md", "chapter-one~1.md", "é 語"]
        {
            assert!(fits_windows(name), "{name}");
        }
    }

    #[test]
    fn case_and_the_encoding_of_accents_do_not_tell_names_apart() {
        for (one, other) in
            [("README", "ReadMe"), ("Café", "CAFE\u{301}"), ("\u{212a}ey", "key"), ("ſecret", "SECRET")]
        {
            assert_eq!(folded(one), folded(other));
        }
        assert_ne!(folded("café"), folded("cafe"));
    }
}
