//! Secrets that only their place gives away: the value of a setting that is named like one, in any of the usual
//! syntaxes, the password in an address, and the data of a Kubernetes Secret.

use std::ops::Range;

use super::{Haystack, values};

/// Every name of a secret holds one of these.
const STEMS: [&str; 9] = ["pass", "pwd", "secret", "token", "key", "auth", "credential", "salt", "sig"];
/// These may follow the word that tells what a setting is: `secret_key_base`, `TOKEN_PROD`.
const QUALIFIERS: &str = "b base data dev hex live prod production staging str string value";
/// A `key` or a `token` of these kinds opens nothing.
const HARMLESS: &str = "cache cancellation continuation csrf foreign gpg host i idempotency next object page partition \
                        primary pub public publishable row site sort storage translation xsrf";
/// What stands between a name and its value. Where one begins another, the longer comes first.
const SEPARATORS: [&str; 9] = [":=", "=>", ":-", "||", "??", "?=", "<-", "=", ":"];
/// In a format that gives a setting's name and its value separately, what leads from the one to the other.
const VALUE_FIELDS: [&str; 6] = ["value=", "value:", "\"value\":", "</key>", "{", "default"];
/// Words that a password follows, in SQL and on command lines.
const PHRASES: [&str; 5] = ["identified by ", "sshpass -p", "bearer ", "basic ", "password is "];
const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 16 << 10;

#[derive(Clone, Copy)]
enum Kind {
    Password,
    Key,
}

impl Kind {
    fn of(name: &[u8]) -> Option<Self> {
        let is_among =
            |list: &str, word: &[u8]| list.split(' ').any(|own| own.as_bytes().eq_ignore_ascii_case(word));
        let mut words: Vec<_> = values::words(name).collect();
        while words.pop_if(|word| is_among(QUALIFIERS, word)).is_some() {}
        let last = words.pop()?.to_ascii_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| last.ends_with(ending.as_bytes()));
        if ends_in(&["password", "passwd", "passphrase", "pwd"])
            || is_among("pass dbpass requirepass storepass", &last)
        {
            // The shell's working folder.
            return (!matches!(name, b"PWD" | b"OLDPWD")).then_some(Self::Password);
        }
        let is_key = ends_in(&["secret", "token", "apikey", "accesskey", "secretkey", "privatekey"])
            || is_among("auth authorization credential credentials salt sig", &last)
            || last == b"key" && (!words.is_empty() || name == b"KEY");
        (is_key && !words.last().is_some_and(|word| is_among(HARMLESS, word))).then_some(Self::Key)
    }

    fn fits(self, value: &[u8]) -> bool {
        match self {
            Self::Password => values::is_password(value),
            Self::Key => values::is_key(value),
        }
    }
}

/// A place in a text, which moves forward over what it is told to expect.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn take(&mut self, expected: &str) -> bool {
        let next = self.text[self.at..].get(..expected.len());
        let is_next = next.is_some_and(|next| next.eq_ignore_ascii_case(expected.as_bytes()));
        self.at += if is_next { expected.len() } else { 0 };
        is_next
    }

    fn take_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|choice| self.take(choice))
    }

    fn take_while(&mut self, most: usize, test: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.text[start..].iter().take(most).take_while(|byte| test(**byte)).count();
        start..self.at
    }

    fn skip(&mut self, bytes: &[u8]) -> bool {
        !self.take_while(LONGEST_NAME, |byte| bytes.contains(&byte)).is_empty()
    }

    fn quoted(mut self) -> Option<Range<usize>> {
        self.take_any(&["[]byte(", "b", "r", "@", "\\"]);
        let quote = *self.text.get(self.at).filter(|byte| b"\"'`".contains(byte))?;
        self.at += 1;
        let mut value = self.take_while(LONGEST_VALUE, |byte| byte != quote && byte != b'\n');
        // Inside another string the closing quote is escaped.
        value.end -= usize::from(self.text[value.clone()].ends_with(b"\\"));
        (self.text.get(self.at) == Some(&quote)).then_some(value)
    }

    /// Up to a space, a quote or any of `stops`. Code is no value: a call, an index, or a list of arguments.
    fn bare(mut self, stops: &[u8]) -> Option<Range<usize>> {
        let is_in_value =
            |byte: u8| byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte) && !stops.contains(&byte);
        let mut value = self.take_while(LONGEST_VALUE, is_in_value);
        value.end -= self.text[value.clone()].iter().rev().take_while(|byte| b",;.".contains(byte)).count();
        let text = &self.text[value.clone()];
        let name = text.split(|byte| b"([<".contains(byte)).next().unwrap_or_default();
        let is_path = name.iter().all(|byte| is_in_name(*byte) || b":$>&*!@?".contains(byte));
        let is_code =
            is_path && (name.len() < text.len() || name.contains(&b'.')) && !values::is_random(name);
        (!is_code && !values::is_identifier(text)).then_some(value)
    }

    fn value(self, stops: &[u8]) -> Option<Range<usize>> {
        self.quoted().or_else(|| self.bare(stops))
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)
}

/// The value that is given to the name at `name`.
fn value_of(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let before = text[..name.start].last().copied().unwrap_or(b'\n');
    // On a line of its own a value may hold anything. Within an address or a connection string, some signs end it.
    let stops: &[u8] = match before {
        b'?' | b'&' => b"&#<)",
        b';' => b";<",
        b'{' => b"}",
        _ => b";",
    };
    let mut cursor = Cursor { text, at: name.end };
    let is_quoted = cursor.take_any(&["\"", "'", "\\\""]);
    if cursor.take(">") {
        return cursor.bare(b"<");
    }
    cursor.skip(b"])");
    let is_spaced = cursor.skip(b" \t");

    let mut field = cursor;
    field.skip(b", \t\r\n");
    if field.take_any(&VALUE_FIELDS) {
        field.skip(b" \t\r\n");
        field.take_any(&["<string>", "default"]);
        field.skip(b" =");
        return field.value(b"<");
    }
    if cursor.take_any(&SEPARATORS) {
        cursor.skip(b" \t");
        let mut typed = cursor;
        typed.take_while(LONGEST_NAME, |byte| byte.is_ascii_alphabetic() || b"&' ".contains(&byte));
        if text[..typed.at].ends_with(b" ") && typed.take("= ") {
            return typed.quoted();
        }
        // A YAML block has its text on the next line.
        let mut block = cursor;
        if block.take_any(&[">-", "|-", ">", "|"]) && block.take_any(&["\n", "\r\n"]) {
            block.skip(b" ");
            return block.bare(b"");
        }
        return cursor.value(stops);
    }
    let is_first_argument =
        is_quoted && text[..name.start.saturating_sub(1)].trim_ascii_end().ends_with(b"(");
    let is_setter = text[name.clone()].rsplit(|byte| *byte == b'.').next()?.starts_with(b"set");
    if is_first_argument && cursor.take(",") || is_setter && cursor.take("(") || cursor.take("or ") {
        cursor.skip(b" ");
        return cursor.quoted();
    }
    // A directive or a flag: `requirepass x`, `ENV TOKEN x`, `--password x`, `PASSWORD 'x'`.
    let line = text[..name.start].trim_ascii_end();
    let is_directive = before == b'\n' || text[name.start] == b'-' || line.ends_with(b"ENV");
    let bare = || cursor.bare(stops).filter(|value| is_directive && values::is_random(&text[value.clone()]));
    cursor.quoted().or_else(bare).filter(|_| is_spaced && !is_quoted)
}

fn named(haystack: &Haystack, stem: Range<usize>) -> Option<Range<usize>> {
    let text = haystack.text;
    let before =
        text[..stem.start].iter().rev().take(LONGEST_NAME).take_while(|byte| is_in_name(**byte)).count();
    let name = stem.start - before..Cursor { text, at: stem.end }.take_while(LONGEST_NAME, is_in_name).end;
    // A word inside a long run of base64 is there by chance.
    if name.len() >= LONGEST_NAME || matches!(text[..name.start].last(), Some(b'+')) {
        return None;
    }
    let kind = Kind::of(&text[name.clone()])?;
    value_of(text, &name).filter(|value| kind.fits(&text[value.clone()]))
}

/// The password in `user:password@host`, where `host` is the place of the `@`.
fn before_host(text: &[u8], host: usize) -> Option<Range<usize>> {
    let is_in_login = |byte: &&u8| byte.is_ascii_graphic() && !b"/\"'`@".contains(byte);
    let start = host - text[..host].iter().rev().take(256).take_while(is_in_login).count();
    let is_address = text[..start].ends_with(b"://") || text[host..].starts_with(b"@tcp(");
    match memchr::memchr(b':', &text[start..host]).filter(|_| is_address) {
        Some(colon) => Some(start + colon + 1..host).filter(|at| values::is_password(&text[at.clone()])),
        None => {
            Some(start..host).filter(|at| is_address && at.len() >= 20 && values::is_key(&text[at.clone()]))
        }
    }
}

/// A password after a flag of one letter, which only means that for certain programs.
fn in_commands(haystack: &Haystack) -> Vec<Range<usize>> {
    let text = haystack.text;
    let mut found = Vec::new();
    for (program, flag) in [("mysql", " -p"), ("curl ", " -u "), ("docker login", " -p ")] {
        for mention in haystack.mentions(program) {
            let line = Cursor { text, at: mention.start }.take_while(300, |byte| byte != b'\n');
            let Some(offset) = memchr::memmem::find(&text[line.clone()], flag.as_bytes()) else { continue };
            let value = Cursor { text, at: line.start + offset + flag.len() }.value(b";");
            found.extend(value.map(|value| {
                value.start + memchr::memchr(b':', &text[value.clone()]).map_or(0, |user| user + 1)..value.end
            }));
        }
    }
    found.retain(|value| values::is_password(&text[value.clone()]));
    found
}

/// Whatever a Kubernetes Secret lists under `data` or `stringData`, under any name.
fn in_kubernetes_secrets(haystack: &Haystack) -> Vec<Range<usize>> {
    let text = haystack.text;
    let mut found = Vec::new();
    if haystack.mentions("kind: secret").next().is_none() {
        return found;
    }
    let mut listed = Vec::new();
    let mut is_secret = false;
    let mut is_in_data = false;
    let mut start = 0;
    for line in text.split(|byte| *byte == b'\n').chain([&b"---"[..]]) {
        match line.trim_ascii_end() {
            b"---" => {
                found.extend(listed.drain(..).filter(|_| is_secret));
                is_secret = false;
            }
            b"kind: Secret" => is_secret = true,
            b"data:" | b"stringData:" => is_in_data = true,
            [b' ', ..] if is_in_data => {
                let colon = memchr::memmem::find(line, b": ");
                listed.extend(colon.and_then(|colon| Cursor { text, at: start + colon + 2 }.value(b"")));
            }
            [] | [b'#', ..] => {}
            _ => is_in_data = false,
        }
        start += line.len() + 1;
    }
    found.retain(|value| values::is_password(&text[value.clone()]));
    found
}

pub(super) fn find(haystack: &Haystack) -> Vec<Range<usize>> {
    let text = haystack.text;
    let named =
        STEMS.iter().flat_map(|stem| haystack.mentions(stem)).filter_map(|stem| named(haystack, stem));
    let in_addresses = memchr::memchr_iter(b'@', text).filter_map(|host| before_host(text, host));
    let after_phrases = PHRASES.iter().flat_map(|phrase| haystack.mentions(phrase)).filter_map(|phrase| {
        let mut cursor = Cursor { text, at: phrase.end };
        cursor.skip(b" ");
        cursor.value(b";").filter(|value| values::is_key(&text[value.clone()]))
    });
    named
        .chain(in_addresses)
        .chain(after_phrases)
        .chain(in_commands(haystack))
        .chain(in_kubernetes_secrets(haystack))
        .collect()
}
