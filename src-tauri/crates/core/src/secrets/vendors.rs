//! Keys whose format gives them away: the rules of gitleaks, which `build.rs` turns into a table, and a few more.
//!
//! A rule is only tried near a random-looking word, and only compiled once its keyword has been seen there.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use super::{Haystack, values};

/// No vendor's key is shorter.
const SHORTEST_KEY: usize = 16;
/// Few names in code have so many letters in a row.
const LONGEST_NAME: usize = 30;
/// How far from a key its vendor's name is sought, within the line.
const REACH: usize = 120;

struct Rule {
    /// In lower case. Every match holds one.
    keywords: &'static [&'static str],
    /// Where it has groups, the first that matches is the secret.
    pattern: &'static str,
    /// In bits for each character. A value with less is a dummy. Without it, the format alone makes a key.
    entropy: Option<f64>,
}

const fn rule(keywords: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { keywords, pattern, entropy: None }
}

const MAINTAINED: &[Rule] = &include!(concat!(env!("OUT_DIR"), "/vendor_rules.rs"));

/// Formats that gitleaks lacks, or holds to one exact length.
const OWN: &[Rule] = &[
    rule(&["akia", "asia"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    rule(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"\bgh[pousr]_[A-Za-z0-9]{30,}"),
    rule(&["github_pat_", "glpat-"], r"\b(?:github_pat_\w{40,}|glpat-[\w-]{20,})"),
    rule(&["sk-"], r"\bsk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|\bsk-[A-Za-z0-9]{32,}"),
    rule(
        &["whsec_", "gsk_", "hf_", "xai-"],
        r"\b(?:whsec_[A-Za-z0-9]{16,}|(?:gsk_|hf_|xai-)[A-Za-z0-9]{30,})",
    ),
    rule(&["k_live_", "k_test_"], r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    rule(&[".eyj"], r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
    rule(&["key-", "-us"], r"\b(?:key-[0-9a-f]{32}|[0-9a-f]{32}-us\d{1,2})\b"),
    rule(&["xox"], r"\bxox[abeprs]-[A-Za-z0-9-]{20,}"),
    rule(&["hooks.slack.com"], r"hooks\.slack\.com/services/([A-Za-z0-9/]{30,})"),
    rule(&["/api/webhooks/"], r"/api/webhooks/\d+/([\w-]{60,})"),
    rule(&["aiza", "gocspx-"], r"\bAIza[\w-]{35}|\bGOCSPX-[\w-]{20,}"),
    rule(&["npm_", "pypi-"], r"\b(?:npm_[A-Za-z0-9]{36}|pypi-[\w-]{50,})"),
    rule(&["sg."], r"\bSG\.[\w-]{20,}\.[\w-]{30,}"),
    rule(&[":aa"], r"(?:\b|bot)(\d{8,10}:AA[\w-]{33})"),
    rule(&["\"ac", "'ac"], r#"["']AC[0-9a-f]{32}["'], ?["']([0-9a-f]{32})["']"#),
];

fn rules() -> impl Iterator<Item = &'static Rule> {
    OWN.iter().chain(MAINTAINED)
}

/// The text that decides what is found here.
pub(super) fn sources() -> impl Iterator<Item = &'static str> {
    MAINTAINED.iter().map(|rule| rule.pattern).chain([include_str!("vendors.rs")])
}

struct Index {
    keywords: AhoCorasick,
    /// For each keyword, the place of its rule.
    owners: Vec<usize>,
    rules: Vec<(&'static Rule, OnceLock<Regex>)>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| Index {
    // The kind that is quickest to build.
    keywords: AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .prefilter(false)
        .build(rules().flat_map(|rule| rule.keywords))
        .expect("few enough keywords"),
    owners: rules().enumerate().flat_map(|(place, rule)| rule.keywords.iter().map(move |_| place)).collect(),
    rules: rules().map(|rule| (rule, OnceLock::new())).collect(),
});

fn compile(rule: &Rule) -> Regex {
    RegexBuilder::new(rule.pattern).unicode(false).build().expect("a test compiles every rule")
}

fn entropy(value: &[u8]) -> f64 {
    let mut sorted = value.to_vec();
    sorted.sort_unstable();
    let shares = sorted.chunk_by(u8::eq).map(|same| same.len() as f64 / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}

/// The parts of lines that lie around a long word which is no ordinary name. They do not overlap, nor cut a word.
fn stretches(text: &[u8]) -> Vec<Range<usize>> {
    let is_in_word =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+' | b'/' | b'.');
    let mut stretches = Vec::<Range<usize>>::new();
    let mut start = 0;
    for word in text.split(|byte| !is_in_word(byte)) {
        let end = start + word.len();
        let is_odd = || {
            word.iter().any(u8::is_ascii_digit)
                || word.iter().all(u8::is_ascii_uppercase)
                || word.split(|byte| !byte.is_ascii_alphabetic()).any(|run| run.len() >= LONGEST_NAME)
                || values::is_random(word)
        };
        if word.len() >= SHORTEST_KEY && is_odd() {
            let before = text[..start].iter().rev().take(REACH).take_while(|byte| **byte != b'\n').count();
            let after = text[end..].iter().take(REACH).take_while(|byte| **byte != b'\n').count();
            let cut = text[end + after..].iter().take(REACH).take_while(|byte| is_in_word(byte)).count();
            match stretches.last_mut() {
                Some(last) if last.end >= start - before => last.end = end + after + cut,
                _ => stretches.push(start - before..end + after + cut),
            }
        }
        start = end + 1;
    }
    stretches
}

pub(super) fn find(haystack: &Haystack) -> Vec<Range<usize>> {
    let mut found = private_keys(haystack);
    for stretch in stretches(haystack.text) {
        let seen = INDEX.keywords.find_overlapping_iter(&haystack.lower[stretch.clone()]);
        let mut places: Vec<_> = seen.map(|keyword| INDEX.owners[keyword.pattern()]).collect();
        places.sort_unstable();
        places.dedup();
        for (rule, compiled) in places.into_iter().map(|place| &INDEX.rules[place]) {
            for groups in
                compiled.get_or_init(|| compile(rule)).captures_iter(&haystack.text[stretch.clone()])
            {
                let is_whole = |group: &regex::bytes::Match| group.len() >= SHORTEST_KEY;
                let secret =
                    groups.iter().skip(1).flatten().find(is_whole).unwrap_or_else(|| groups.get_match());
                if is_issued(rule, secret.as_bytes()) {
                    found.push(stretch.start + secret.start()..stretch.start + secret.end());
                }
            }
        }
    }
    found
}

fn is_issued(rule: &Rule, value: &[u8]) -> bool {
    let Some(least) = rule.entropy else { return !values::calls_itself_a_dummy(value) };
    // A vendor's own prefix may say "test", as in `sk_test_`.
    let body = &value[value.len().min(8)..];
    // Some formats are loose enough to match a name in code.
    let is_name = values::is_mostly_words(value);
    entropy(value) > least && !values::is_dummy(body) && !is_name
}

/// From each opening line to its closing one, where there is a key between them.
fn private_keys(haystack: &Haystack) -> Vec<Range<usize>> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let block = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^-]*(?:-[^-]+)*?[A-Za-z0-9+/]{20}[^-]*(?:-----END [A-Z ]+-----)?";
        compile(&rule(&[], block))
    });
    if haystack
        .mentions("private key")
        .all(|at| !haystack.text[at.end..].iter().take(8).any(|byte| *byte == b'-'))
    {
        return Vec::new();
    }
    BLOCK.find_iter(haystack.text).map(|block| block.range()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_compiles() {
        assert!(rules().map(compile).count() > 200);
    }

    #[test]
    fn ordinary_output_calls_for_no_rule() {
        let line = r#"{"schema_version": "worker-report", "summary": "Added src/components/Button.tsx. 12 tests passed."}"#;
        assert!(stretches(line.as_bytes()).is_empty());
    }
}
