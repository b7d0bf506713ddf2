//! Whether what an agent said, or a check printed, names a withheld file.

use std::collections::BTreeSet;

/// The words of a text that may be paths.
pub struct Mentions<'a> {
    text: &'a str,
    words: BTreeSet<&'a str>,
}

impl<'a> Mentions<'a> {
    pub fn of(text: &'a str) -> Self {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && !"._-/@+".contains(letter));
        Self { text, words: words.map(|word| word.trim_end_matches('.')).collect() }
    }

    /// By its path, or by its name alone where that is no ordinary word.
    pub fn names(&self, path: &str) -> bool {
        let ends_in = |whole: &str, end: &str| {
            whole.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
        };
        let is_it = |word: &&str| {
            let word = word.trim_start_matches("../").trim_start_matches("./");
            word.contains(['.', '_', '/']) && (ends_in(word, path) || ends_in(path, word))
        };
        self.words.iter().any(is_it) || path.contains(' ') && self.text.contains(path)
    }

    /// The paths below `folder` that it gives.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &'a str> {
        let folder = format!("{}/", folder.trim_end_matches('/'));
        self.words.iter().filter_map(move |&word| word.find(&folder).map(|start| &word[start..]))
    }

    pub fn has_placeholder(&self) -> bool {
        super::placeholders::is_among(self.text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_by_its_path_or_its_end_and_not_by_a_longer_name() {
        let names = |text, path| Mentions::of(text).names(path);
        assert!(names("ENOENT: open '/work/tests/keys/test.pem'", "tests/keys/test.pem"));
        assert!(names("I cannot go on without test.pem.", "tests/keys/test.pem"));
        assert!(names("cat: ./.env.test: No such file", ".env.test"));
        assert!(!names("process.env is undefined; see .env.example", ".env"));
        assert!(!names("Wrong credentials in other/test.pem", "credentials"));
        assert_eq!(Mentions::of("no /work/hr/pay.csv").below("hr").collect::<Vec<_>>(), ["hr/pay.csv"]);
    }
}
