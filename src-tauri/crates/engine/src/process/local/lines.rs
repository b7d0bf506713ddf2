//! Splits a stream into lines in bounded memory.

use std::borrow::Cow;

/// An agent's event can carry a whole file or an image.
const LONGEST: usize = 8 << 20;

#[derive(Debug, PartialEq)]
pub(super) enum Line<'a> {
    Text(Cow<'a, str>),
    /// Dropped whole, since a part could end in half a secret, which nothing would recognise.
    TooLong {
        bytes: usize,
    },
}

#[derive(Default)]
pub(super) struct Lines {
    partial: Vec<u8>,
    length: usize,
    /// `unfinished` has not been asked since the line grew.
    grew: bool,
}

impl Lines {
    pub fn feed(&mut self, chunk: &[u8], mut each: impl FnMut(Line)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            self.extend(&chunk[start..end]);
            self.emit(&mut each);
            start = end + 1;
        }
        self.extend(&chunk[start..]);
    }

    /// Gives the last line, if no newline ended it.
    pub fn finish(&mut self, each: impl FnOnce(Line)) {
        if self.length > 0 {
            self.emit(each);
        }
    }

    /// The line so far, if that is news: a prompt, or a progress bar. What a carriage return has since
    /// written over is forgotten, so a bar can run for days.
    pub fn unfinished(&mut self) -> Option<String> {
        if !std::mem::take(&mut self.grew) || self.length > LONGEST {
            return None;
        }
        let last_letter = self.partial.iter().rposition(|&byte| byte != b'\r')?;
        self.partial.drain(..memchr::memrchr(b'\r', &self.partial[..last_letter]).map_or(0, |at| at + 1));
        self.length = self.partial.len();
        Some(String::from_utf8_lossy(&self.partial).into_owned())
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.grew |= !bytes.is_empty();
        self.length = self.length.saturating_add(bytes.len());
        if self.length <= LONGEST {
            self.partial.extend_from_slice(bytes);
        }
    }

    fn emit(&mut self, each: impl FnOnce(Line)) {
        each(if self.length > LONGEST {
            Line::TooLong { bytes: self.length }
        } else {
            let end = self.partial.iter().rposition(|&byte| byte != b'\r').map_or(0, |at| at + 1);
            Line::Text(String::from_utf8_lossy(&self.partial[..end]))
        });
        self.partial.clear();
        self.length = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(chunks: &[&[u8]]) -> Vec<String> {
        let mut seen = Vec::new();
        let mut lines = Lines::default();
        let mut keep = |line: Line| match line {
            Line::Text(text) => seen.push(text.into_owned()),
            Line::TooLong { bytes } => seen.push(format!("<{bytes}>")),
        };
        chunks.iter().for_each(|chunk| lines.feed(chunk, &mut keep));
        assert!(lines.partial.capacity() <= 2 * LONGEST);
        lines.finish(keep);
        seen
    }

    #[test]
    fn a_line_is_whole_wherever_the_chunks_break() {
        assert_eq!(
            split(&[b"caf\xc3", b"\xa9\r", b"\n\nbad \xff\nlast"]),
            ["café", "", "bad \u{fffd}", "last"]
        );
    }

    #[test]
    fn a_progress_bar_is_news_once_and_forgets_what_it_wrote_over() {
        let mut lines = Lines::default();
        lines.feed(b"\r10%\r20%\r", |_| unreachable!());
        assert_eq!([lines.unfinished(), lines.unfinished()], [Some("20%\r".into()), None]);
        let mut last = None;
        lines.finish(|line| last = Some(line == Line::Text("20%".into())));
        assert_eq!(last, Some(true));
    }

    #[test]
    fn an_endless_line_is_counted_and_not_kept() {
        let megabyte = vec![b'x'; 1 << 20];
        let mut chunks = vec![&megabyte[..]; 20];
        chunks.push(b"\nnext\n");
        assert_eq!(split(&chunks), ["<20971520>", "next"]);
    }
}
