//! The view of a project's files that detection reads.

use serde_json::Value;

/// Paths are relative to the project's root, with `/` between their parts. The root's is empty.
pub trait Files {
    /// What is directly in a folder. One that is not there is empty.
    fn list(&self, folder: &str) -> Vec<Entry>;
    fn read(&self, path: &str) -> Option<String>;
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    Folder,
    File,
    Executable,
}

/// One folder, listed once. A file that is missing or malformed reads as an empty one.
#[derive(Clone)]
pub(super) struct Folder<'a> {
    files: &'a dyn Files,
    pub path: String,
    entries: Vec<Entry>,
}

impl<'a> Folder<'a> {
    pub fn root(files: &'a dyn Files) -> Self {
        Self::at(files, String::new())
    }

    fn at(files: &'a dyn Files, path: String) -> Self {
        let mut entries = files.list(&path);
        entries.sort();
        Self { files, path, entries }
    }

    /// The folder at a path below this one.
    pub fn folder(&self, path: &str) -> Self {
        Self::at(self.files, self.path_of(path))
    }

    pub fn parent(&self) -> Option<Self> {
        let path = self.path.rsplit_once('/').map_or("", |(parent, _)| parent);
        (!self.path.is_empty()).then(|| Self::at(self.files, path.to_owned()))
    }

    pub fn path_of(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }

    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| entry.kind != EntryKind::Folder).map(|entry| entry.name.as_str())
    }

    pub fn folder_names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| entry.kind == EntryKind::Folder).map(|entry| entry.name.as_str())
    }

    fn kind(&self, path: &str) -> Option<EntryKind> {
        match path.split_once('/') {
            Some((first, rest)) => self.has_folder(first).then(|| self.folder(first).kind(rest))?,
            None => {
                let at = self.entries.binary_search_by(|entry| entry.name.as_str().cmp(path)).ok()?;
                Some(self.entries[at].kind)
            }
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.kind(path).is_some_and(|kind| kind != EntryKind::Folder)
    }

    pub fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.kind(path) == Some(EntryKind::Folder)
    }

    /// The command that runs a shell script here, if there is one of that name.
    pub fn script(&self, name: &str) -> Option<String> {
        match self.kind(name)? {
            EntryKind::Executable => Some(format!("./{name}")),
            EntryKind::File => Some(format!("bash {name}")),
            EntryKind::Folder => None,
        }
    }

    pub fn text(&self, path: &str) -> String {
        let text = self.has(path).then(|| self.files.read(&self.path_of(path))).flatten().unwrap_or_default();
        text.trim_start_matches('\u{feff}').to_owned()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap_or_default()
    }

    /// As JSON, in which a missing key reads as null.
    pub fn toml(&self, path: &str) -> Value {
        toml::from_str(&self.text(path)).unwrap_or_default()
    }

    pub fn yaml(&self, path: &str) -> Value {
        let mut yaml: serde_yaml_ng::Value = serde_yaml_ng::from_str(&self.text(path)).unwrap_or_default();
        yaml.apply_merge().ok().and_then(|()| serde_json::to_value(yaml).ok()).unwrap_or_default()
    }
}

/// The strings in a list, or the one string that stands in its place.
pub(super) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// The keys and values of a table. Anything else has none.
pub(super) fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}
