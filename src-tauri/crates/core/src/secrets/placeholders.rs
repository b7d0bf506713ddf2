//! A secret inside an ordinary file is swapped for a placeholder named after the file and its place in it, never after
//! the secret, so a placeholder gives nothing away.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

const OPENING: &str = "NODGATE_SECRET_";

static PLACEHOLDERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("{OPENING}[0-9A-F]{{12}}")).expect("a valid pattern"));

pub(super) fn is_among(text: &[u8]) -> bool {
    memchr::memmem::find(text, OPENING.as_bytes()).is_some()
}

pub fn has_placeholder(content: &[u8]) -> bool {
    is_among(content) && PLACEHOLDERS.is_match(content)
}

/// The placeholder of the secret at `place` (from 0) in the file at `path`.
pub fn placeholder(path: &[u8], place: usize) -> String {
    format!("{OPENING}{:012X}", super::short_digest([&(place as u64).to_le_bytes(), path]))
}

/// The file as agents see it. `found` are its secrets, in order.
pub fn mask(path: &[u8], content: &[u8], found: &[Range<usize>]) -> Vec<u8> {
    super::replace(content, found, |place| placeholder(path, place))
}

/// Puts secrets back in place of their placeholders. One that `secret_of` does not know stays as it is.
pub fn restore<'a, 's>(
    content: &'a [u8],
    mut secret_of: impl FnMut(&[u8]) -> Option<&'s [u8]>,
) -> Cow<'a, [u8]> {
    if !is_among(content) {
        return Cow::Borrowed(content);
    }
    PLACEHOLDERS.replace_all(content, |found: &Captures| secret_of(&found[0]).unwrap_or(&found[0]).to_vec())
}
