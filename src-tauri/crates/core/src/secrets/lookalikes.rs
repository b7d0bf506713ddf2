//! Recognising a file that the person keeps back under another name: renamed, copied or pasted, and perhaps edited.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Shorter lines, such as a closing bracket, are in every file.
const SHORTEST_LINE: usize = 6;
/// So few lines turn up in a longer file by chance.
const SHORTEST_PASTE: usize = 3;
const MOST_LINES: usize = 20_000;

/// The files that may have come from one that is kept back, by the lines that they gained.
#[derive(Default)]
pub struct Suspects {
    /// Each one's path, and how many lines it has in all.
    files: Vec<(String, usize)>,
    places_by_line: HashMap<u64, Vec<usize>>,
}

fn lines(content: &[u8]) -> HashSet<u64> {
    let digest = |line: &[u8]| {
        let mut hasher = DefaultHasher::new();
        line.hash(&mut hasher);
        hasher.finish()
    };
    let lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let lines: HashSet<_> =
        lines.filter(|line| line.len() >= SHORTEST_LINE).take(MOST_LINES).map(digest).collect();
    let whole = content.trim_ascii();
    if lines.is_empty() && !whole.is_empty() { [digest(whole)].into() } else { lines }
}

impl Suspects {
    /// `old` is empty for a new file.
    pub fn add(&mut self, path: &str, old: &[u8], new: &[u8]) {
        let now = lines(new);
        for &line in now.difference(&lines(old)) {
            self.places_by_line.entry(line).or_default().push(self.files.len());
        }
        self.files.push((path.to_owned(), now.len()));
    }

    /// Those that gained most of the lines of `original`, or most of whose own lines they gained from it.
    pub fn taken_from(&self, original: &[u8]) -> Vec<&str> {
        let original = lines(original);
        let mut gained = HashMap::<usize, usize>::new();
        for &place in original.iter().filter_map(|line| self.places_by_line.get(line)).flatten() {
            *gained.entry(place).or_default() += 1;
        }
        let files = gained.into_iter().map(|(place, gained)| (&self.files[place], gained));
        files
            .filter(|((_, own), gained)| {
                gained * 2 > *own || *gained >= SHORTEST_PASTE && gained * 2 > original.len()
            })
            .map(|((path, _), _)| path.as_str())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_copy_a_part_and_a_paste_are_recognised_and_a_shared_heading_is_not() {
        let list = "name,salary\nfirst,1000\nsecond,2000\nthird,3000\n";
        let notes = "Some notes\nabout the work\nthat go on\nfor a while\nand then end\n";
        let mut suspects = Suspects::default();
        for (path, old, new) in [
            ("edited", "", list.replace("3000", "3500").replace('\n', "\r\n")),
            ("part", "", "second,2000\n".to_owned()),
            ("pasted", notes, format!("{notes}{list}")),
            ("heading", "", "name,salary\nother,10\nanother,20\n".to_owned()),
            ("had it before", list, format!("{list}fourth,4000\n")),
        ] {
            suspects.add(path, old.as_bytes(), new.as_bytes());
        }
        let mut found = suspects.taken_from(list.as_bytes());
        found.sort_unstable();
        assert_eq!(found, ["edited", "part", "pasted"]);
    }
}
