//! The lines of `.cursorignore` as their author meant them. A line that is passed over would share the very
//! files that it names, so one that cannot be read is an error.

use ignore::gitignore::GitignoreBuilder;
use nodgate_protocol::{Error, ErrorCode, Result, text};

pub fn patterns(text: &str) -> Result<Vec<String>> {
    let mut patterns = Vec::new();
    for (line, number) in
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).zip(1..)
    {
        let meant = as_meant(line);
        if line.contains('\0') || GitignoreBuilder::new("").add_line(None, &meant).is_err() {
            let error = Error::new(
                ErrorCode::ConfigInvalid,
                text!(".cursorignore, line {number}: this is not a pattern."),
            );
            return Err(error.hint(text!("Correct or remove that line, and save the file as UTF-8.")));
        }
        // Both readings hold, so a guess can only keep more back.
        let differs = meant != line && GitignoreBuilder::new("").add_line(None, line).is_ok();
        patterns.extend(differs.then(|| line.to_owned()));
        patterns.extend((!meant.is_empty() && (meant == line || !meant.starts_with('!'))).then_some(meant));
    }
    Ok(patterns)
}

/// Without an indent, quotes or a remark at its end, and with `/` for `./` and for Windows' separator.
fn as_meant(line: &str) -> String {
    let text = line.split(" #").next().unwrap_or(line).trim().trim_matches(['"', '\'']);
    let mut pieces = text.split('\\');
    let mut meant = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let escapes = piece.starts_with(['#', '!', ' ', '[', ']', '{', '}', '?']);
        meant.extend([if escapes { "\\" } else { "/" }, piece]);
    }
    meant.strip_prefix("./").map_or(meant.clone(), |rest| format!("/{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keeps_back(text: &str, path: &str) -> bool {
        let mut rules = GitignoreBuilder::new("");
        patterns(text).unwrap().iter().for_each(|line| _ = rules.add_line(None, line).unwrap());
        rules.build().unwrap().matched_path_or_any_parents(path, false).is_ignore()
    }

    #[test]
    fn a_line_keeps_its_files_back_however_it_was_typed() {
        for text in [
            "\u{feff}hr/\r\n",
            "a\rhr\r",
            "  hr",
            "./hr/",
            "hr  # pay",
            "\"hr/\"",
            r"hr\",
            r"hr\*.csv",
            r".\hr\pay.csv",
        ] {
            assert!(keeps_back(text, "hr/pay.csv") && !keeps_back(text, "src/main.rs"), "{text}");
        }
        assert!(keeps_back(r"\#notes", "#notes") && keeps_back("issue #1.md", "issue #1.md"));
        assert!(keeps_back("*.csv\n !pay.csv", "pay.csv") && !keeps_back("*.csv\n!pay.csv", "pay.csv"));
    }

    #[test]
    fn a_line_that_is_no_pattern_is_named() {
        for text in ["ok\n*.{csv,xls", "ok\nh\0r\0"] {
            assert_eq!(patterns(text).unwrap_err().message, ".cursorignore, line 2: this is not a pattern.");
        }
    }
}
