//! Recognising secrets, by a file's name and by content. This one scanner serves views, patches, logs and all that is
//! saved or published.
//!
//! Every job's supervisor uses it on its first line of output, so nothing here is compiled or read before a text calls
//! for it.

mod files;
mod lookalikes;
mod mentions;
mod placeholders;
mod settings;
#[cfg(test)]
mod tests;
mod values;
mod vendors;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use sha1::{Digest, Sha1};

pub use self::files::{may_hold_examples, may_hold_records, personal_records, secret_file};
pub use self::lookalikes::Suspects;
pub use self::mentions::Mentions;
pub use self::placeholders::{has_placeholder, mask, placeholder, restore};
use crate::risk;

/// A longer secret, such as a private key, is recognised wherever it stands.
const LONGEST_REPEATED: usize = 256;

/// A content, with a copy in lower case to search.
struct Haystack<'a> {
    text: &'a [u8],
    lower: Vec<u8>,
}

impl Haystack<'_> {
    /// Where each mention of a lower-case `word` lies, in any case.
    fn mentions<'s>(&'s self, word: &'s str) -> impl Iterator<Item = Range<usize>> + 's {
        memchr::memmem::find_iter(&self.lower, word).map(|start| start..start + word.len())
    }
}

/// Changes whenever the rules do, so that results of older rules are not reused.
pub fn rules_version() -> u64 {
    let own = [include_str!("mod.rs"), include_str!("settings.rs"), include_str!("values.rs")];
    short_digest(own.into_iter().chain(vendors::sources()).map(str::as_bytes))
}

/// The same in every build of Nodgate.
fn short_digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let digest = parts.into_iter().fold(Sha1::new(), Sha1::chain_update).finalize();
    digest.iter().take(6).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The secrets in a text that may have come from anywhere, in order and not overlapping.
pub fn find(content: &[u8]) -> Vec<Range<usize>> {
    scan(content, &[vendors::find, settings::find])
}

/// The secrets in a project's file, which are among those that [`find`] gives. Tests, translations and what a tool
/// generated are full of passwords that open nothing, so there only a vendor's key or a private key counts.
pub fn find_in(path: &str, content: &[u8]) -> Vec<Range<usize>> {
    let is_made_up = files::is_test_material(path)
        || risk::is_generated(path, "")
        || risk::has_word(path, &["locale", "locales", "i18n", "translations"]);
    if is_made_up { scan(content, &[vendors::find]) } else { find(content) }
}

/// Whether a file's `new` content holds a secret that its `old` did not. A new file of a secret's name counts too.
pub fn are_added(path: &str, old: Option<&[u8]>, new: &[u8]) -> bool {
    let is_new = |secret: &[u8]| old.is_none_or(|old| memchr::memmem::find(old, secret).is_none());
    (old.is_none() && secret_file(path).is_some())
        || find_in(path, new).into_iter().any(|at| is_new(&new[at]))
}

type Finder = fn(&Haystack) -> Vec<Range<usize>>;

fn scan(content: &[u8], finders: &[Finder]) -> Vec<Range<usize>> {
    let haystack = Haystack { text: content, lower: content.to_ascii_lowercase() };
    let mut found: Vec<_> = finders.iter().flat_map(|find| find(&haystack)).collect();
    found.retain(|range| !placeholders::is_among(&content[range.clone()]));
    found.extend(repetitions(content, &found));
    found.sort_by_key(|range| range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    found
}

/// Every place that holds one of the `found` values, since a secret is no less one where nothing names it so.
fn repetitions(content: &[u8], found: &[Range<usize>]) -> Vec<Range<usize>> {
    if found.is_empty() {
        return Vec::new();
    }
    let values: BTreeSet<_> = found.iter().map(|range| &content[range.clone()]).collect();
    let mut search = AhoCorasick::builder();
    let search = search.kind(Some(AhoCorasickKind::NoncontiguousNFA)).match_kind(MatchKind::LeftmostLongest);
    let search = search.build(values.into_iter().filter(|value| value.len() <= LONGEST_REPEATED));
    search.iter().flat_map(|search| search.find_iter(content)).map(|place| place.range()).collect()
}

fn replace(content: &[u8], found: &[Range<usize>], with: impl Fn(usize) -> String) -> Vec<u8> {
    let mut result = Vec::with_capacity(content.len());
    let mut copied = 0;
    for (place, range) in found.iter().enumerate() {
        result.extend_from_slice(&content[copied..range.start]);
        result.extend_from_slice(with(place).as_bytes());
        copied = range.end;
    }
    result.extend_from_slice(&content[copied..]);
    result
}

/// Text that is safe to store or send: a log, a prompt, a transcript.
pub fn redact(text: &str) -> Cow<'_, str> {
    let found = find(text.as_bytes());
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let redacted = replace(text.as_bytes(), &found, |_| "[redacted]".to_owned());
    Cow::Owned(String::from_utf8_lossy(&redacted).into_owned())
}
