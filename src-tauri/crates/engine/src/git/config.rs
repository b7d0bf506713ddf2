//! The person's git settings, as the git program reads them. libgit2 follows only some kinds of include.

use std::collections::BTreeSet;
use std::path::Path;

use super::Git;
use crate::error::EngineResult;

/// Keys and values, weakest first. Sections and names are in lower case.
#[derive(Debug, Default, PartialEq)]
pub struct GitConfig(Vec<(String, String)>);

impl GitConfig {
    pub fn read(folder: &Path) -> EngineResult<Self> {
        let records = Git::new(folder, &["config", "--list", "-z"]).with_hooks().records()?;
        // A key with no value is a yes.
        let pairs = records.iter().map(|record| record.split_once('\n').unwrap_or((record, "true")));
        Ok(Self(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()))
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// An empty value counts as none.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries().rfind(|entry| entry.0 == key).map(|entry| entry.1).filter(|value| !value.is_empty())
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false))
    }

    /// The middle parts of the keys `section.NAME.key`.
    pub fn names_in(&self, section: &str) -> BTreeSet<&str> {
        let within = self.entries().filter_map(|(key, _)| key.strip_prefix(section)?.strip_prefix('.'));
        within.filter_map(|rest| Some(rest.rsplit_once('.')?.0)).collect()
    }

    /// The remote that a partial clone gets its missing files from.
    pub fn promisor(&self) -> Option<&str> {
        let promises = |remote: &&str| self.is_true(&format!("remote.{remote}.promisor"));
        self.get("extensions.partialclone").or_else(|| self.names_in("remote").into_iter().find(promises))
    }
}

/// Settings as the text of a config file.
pub fn file_text(settings: &[(String, String)]) -> String {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    let mut text = String::new();
    for (key, value) in settings {
        let Some((heading, name)) = key.rsplit_once('.') else { continue };
        let heading = match heading.split_once('.') {
            Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
            None => heading.to_owned(),
        };
        text += &format!("[{heading}]\n\t{name} = {}\n", quoted(value));
    }
    text
}
