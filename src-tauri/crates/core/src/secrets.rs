//! Recognising secrets, by a file's name and by content.
//!
//! A secret inside an ordinary file is swapped for a placeholder named after the file and its place in
//! it, never after the secret, so a placeholder gives nothing away.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use nodgate_protocol::t;
use regex::bytes::{Captures, Regex};

const PLACEHOLDER: &str = "NODGATE_SECRET_";

/// Where a pattern has a group, only the group is secret.
const CERTAIN: &[&str] = &[
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^-]*(?:-[^-]+)*?[A-Za-z0-9+/]{20}[^-]*(?:-----END [A-Z ]+-----)?",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{40,}|glpat-[A-Za-z0-9_-]{20,})",
    r"\bsk-(?:ant|proj|svcacct|admin|or)-[A-Za-z0-9_-]{20,}|\bsk-[A-Za-z0-9]{32,}",
    r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    r"\bxox[abeprs]-[A-Za-z0-9-]{20,}|hooks\.slack\.com/services/([A-Za-z0-9/]{30,})",
    r"\bAIza[A-Za-z0-9_-]{35}|\bGOCSPX-[A-Za-z0-9_-]{20,}",
    r"\b(?:npm_[A-Za-z0-9]{36}|pypi-[A-Za-z0-9_-]{50,}|hf_[A-Za-z0-9]{30,})",
    r"\bSG\.[A-Za-z0-9_-]{20,}\.[A-Za-z0-9_-]{30,}",
    r"\beyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{20,}",
];

/// These only count when the group also looks random.
const LIKELY: &[&str] = &[
    r"://[^\s:/@]{1,64}:([^\s:/@$<{]{8,128})@",
    r#"(?i:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key|private[_-]?key)[A-Za-z_]{0,12}["']?[ \t]*(?::=|=>|[:=])[ \t]*["'`]([A-Za-z0-9+/=_.!@#%^&*~-]{12,256})["'`]"#,
    r"(?m)(?:SECRET|TOKEN|PASSW(?:OR)?D|API_?KEY|ACCESS_KEY|(?i:secret|token|password|api_?key):)[A-Z_]{0,12}[ \t]*[:=]?[ \t]([A-Za-z0-9+/=_-]{16,256})\r?$",
    r"(?:SECRET|TOKEN|PASSW(?:OR)?D|API_?KEY|ACCESS_KEY)[A-Z_]{0,12}=([A-Za-z0-9+/=_-]{12,256})",
];

static RULES: LazyLock<Vec<(Regex, bool)>> = LazyLock::new(|| {
    let rules = CERTAIN.iter().map(|rule| (rule, true)).chain(LIKELY.iter().map(|rule| (rule, false)));
    rules.map(|(rule, certain)| (pattern(rule), certain)).collect()
});

/// On a short text, such as a line of output, one pass over all rules costs far less than one for each.
static ANY_RULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&CERTAIN.iter().chain(LIKELY).map(|rule| format!("(?:{rule})")).collect::<Vec<_>>().join("|"))
});
const SHORT: usize = 1024;

static PLACEHOLDERS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{PLACEHOLDER}[0-9A-F]{{12}}")));

fn pattern(rule: &str) -> Regex {
    Regex::new(&format!("(?-u){rule}")).expect("the rules are valid patterns")
}

/// The pattern of each rule. It is matched on bytes, without Unicode.
pub fn rules() -> impl Iterator<Item = &'static str> {
    CERTAIN.iter().chain(LIKELY).copied()
}

/// Changes whenever the rules do, so that results of older rules are not reused.
pub fn rules_version() -> u64 {
    let mut hasher = DefaultHasher::new();
    (CERTAIN, LIKELY, env!("CARGO_PKG_VERSION")).hash(&mut hasher);
    hasher.finish()
}

/// Why a file of this name is never shared.
pub fn secret_file(path: &str) -> Option<&'static str> {
    let path = path.to_ascii_lowercase();
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if matches!(extension, "example" | "sample" | "template" | "dist" | "pub") {
        return None;
    }
    if name.starts_with(".env.") || matches!(extension, "env" | "envrc") || name == "env.local" {
        return Some(t!("Settings files like this usually hold keys and passwords"));
    }
    let key_extension =
        matches!(extension, "pem" | "key" | "p12" | "pfx" | "jks" | "keystore" | "ppk" | "p8");
    if key_extension || matches!(name, "id_rsa" | "id_dsa" | "id_ecdsa" | "id_ed25519") {
        return Some(t!("It looks like a private key"));
    }
    let in_key_folder = folder.split('/').any(|part| matches!(part, ".ssh" | ".aws" | ".gnupg"));
    let credentials = matches!(extension, "netrc" | "pypirc" | "pgpass" | "htpasswd" | "git-credentials")
        || matches!(extension, "tfstate" | "kdbx")
        || matches!(name, "credentials" | "credentials.json" | ".credentials.json")
        || matches!(name, "secrets.json" | "secrets.yml" | "secrets.yaml" | "secrets.toml");
    (in_key_folder || credentials).then_some(t!("It looks like a file of credentials"))
}

/// The secrets in `content`, in order and not overlapping.
pub fn find(content: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if content.len() < SHORT && !ANY_RULE.is_match(content) {
        return found;
    }
    for (rule, certain) in RULES.iter() {
        for captures in rule.captures_iter(content) {
            let secret = captures.get(1).unwrap_or_else(|| captures.get_match());
            if *certain || looks_random(secret.as_bytes()) {
                found.push(secret.range());
            }
        }
    }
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

/// Tells a key from a name such as `user_password_field`: it has letters, digits and little repetition.
fn looks_random(value: &[u8]) -> bool {
    let mut distinct = value.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
        && distinct.len() >= (value.len() * 2 / 3).min(11)
        && !value.starts_with(PLACEHOLDER.as_bytes())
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

/// The placeholder of the secret at `place` (from 0) in the file at `path`.
pub fn placeholder(path: &[u8], place: usize) -> String {
    let mut hasher = DefaultHasher::new();
    (path, place).hash(&mut hasher);
    format!("{PLACEHOLDER}{:012X}", hasher.finish() >> 16)
}

/// The file as agents see it. `found` is what [`find`] gave for it.
pub fn mask(path: &[u8], content: &[u8], found: &[Range<usize>]) -> Vec<u8> {
    replace(content, found, |place| placeholder(path, place))
}

/// Puts secrets back in place of their placeholders. One that `secret_of` does not know stays as it is.
pub fn restore<'a, 's>(
    content: &'a [u8],
    mut secret_of: impl FnMut(&[u8]) -> Option<&'s [u8]>,
) -> Cow<'a, [u8]> {
    PLACEHOLDERS.replace_all(content, |found: &Captures| secret_of(&found[0]).unwrap_or(&found[0]).to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made-up keys are put together here so that this file holds none.
    fn key(prefix: &str, length: usize) -> String {
        prefix.to_owned() + &"Q7ZK2M9XW4B8N3VH6T5RJ1CD".repeat(4)[..length]
    }

    #[test]
    fn keys_are_redacted_and_their_surroundings_kept() {
        let pem =
            format!("-----BEGIN RSA {0} KEY-----\n{1}\n-----END RSA {0} KEY-----", "PRIVATE", key("", 64));
        for (before, secret, after) in [
            ("id = ", key("AKIA", 16), ";"),
            ("", key("ghp_", 36), "\n"),
            ("Bearer ", key("sk-ant-", 40), ""),
            ("é ", pem, " é"),
            ("postgres://app:", key("", 14), "@db/app"),
            ("const apiKey = \"", key("", 20), "\";"),
            ("export DB_PASSWORD=", key("", 20), "\n"),
            ("  password: ", key("", 20), "\r\nnext: 1"),
        ] {
            assert_eq!(redact(&format!("{before}{secret}{after}")), format!("{before}[redacted]{after}"));
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        for text in [
            "password = \"user_password_field\"",
            "token: process.env.GITHUB_TOKEN",
            "const token = await readToken2(session);",
            "https://user:${PASSWORD}@host/",
            "if (text.startsWith('-----BEGIN PRIVATE KEY-----')) {",
            "class=\"task-list-item-checkbox-with-a-long-name\"",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn a_masked_file_restores_to_the_same_bytes_around_an_edit() {
        let secrets = [key("AKIA", 16), key("ghp_", 36)];
        let file = format!("a = '{}'\ntoken = '{}'\n", secrets[0], secrets[1]);
        let masked = mask(b"app.py", file.as_bytes(), &find(file.as_bytes()));
        assert!(find(&masked).is_empty());

        let edited = [b"# new\n".as_slice(), &masked].concat();
        let restored = restore(&edited, |name| {
            (0..2)
                .find(|&place| placeholder(b"app.py", place).as_bytes() == name)
                .map(|n| secrets[n].as_bytes())
        });
        assert_eq!(restored, format!("# new\n{file}").as_bytes());
    }

    #[test]
    fn secret_files_are_known_by_name() {
        for path in
            [".env", "api/.env.production", "prod.env", "deploy/id_rsa", "TLS/Server.KEY", ".aws/config"]
        {
            assert!(secret_file(path).is_some(), "{path}");
        }
        for path in [".env.example", "src/env.ts", "id_rsa.pub", "docs/keys.md", "src/credentials.rs"] {
            assert_eq!(secret_file(path), None, "{path}");
        }
    }
}
