//! Telling a secret's value from a name, a version, a reference or a dummy.

/// For each letter from a to z, those that often follow it in the words that programmers write.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklorstuy",
    "abdegilmorsuy",
    "abcdefgilmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorstu",
    "aeimortuy",
    "abcdefgklmnoprstvxz",
    "aeosuw",
    "aeisu",
    "adefilopstuy",
    "abeilmopsuy",
    "acdefgiklnostuvy",
    "abcdfgiklmnoprstuvwx",
    "adehiloprstuy",
    "lu",
    "acdefgiklmnoprstuvy",
    "acehiklmnopqstuwy",
    "acehilmoprstuwy",
    "abcdefgilmnprst",
    "aeio",
    "aehinorst",
    "aceipt",
    "elmnopst",
    "aeio",
];

/// Nobody who wanted to keep a value secret would put these in it.
const DUMMY_WORDS: [&str; 27] = [
    "12345",
    "abc123",
    "abcdef",
    "change",
    "default",
    "demo",
    "dummy",
    "example",
    "fake",
    "foobar",
    "insecure",
    "invalid",
    "mock",
    "p@ss",
    "passw",
    "placeholder",
    "qwerty",
    "redacted",
    "replace",
    "sample",
    "secret",
    "test",
    "token",
    "wrong",
    "xxxx",
    "your",
    "00000000",
];

/// The examples in the standards for OAuth, which manuals and comments quote.
const PUBLISHED: [&str; 4] = ["2YotnFZFEjr1", "czZCaGRSa3F0", "mF_9.B5f-4.1", "tGzv3JOkF0XG"];

fn is_pronounceable(word: &[u8]) -> bool {
    let word = word.to_ascii_lowercase();
    let is_usual = |pair: &&[u8]| FOLLOWERS[usize::from(pair[0] - b'a')].as_bytes().contains(&pair[1]);
    let unusual = word.len() - 1 - word.windows(2).filter(is_usual).count();
    unusual <= word.len() / 6 && word.iter().any(|letter| b"aeiouy".contains(letter))
}

/// The runs of letters in a name, which also end at the humps of `camelCase` and `APIKey`.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphabetic()).flat_map(|mut run| {
        std::iter::from_fn(move || {
            let is_hump = |&at: &usize| {
                run[at].is_ascii_uppercase()
                    && (run[at - 1].is_ascii_lowercase()
                        || run.get(at + 1).is_some_and(u8::is_ascii_lowercase))
            };
            let (word, rest) = run.split_at((1..run.len()).find(is_hump).unwrap_or(run.len()));
            run = rest;
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

fn count(value: &[u8], test: fn(&u8) -> bool) -> usize {
    value.iter().filter(|byte| test(byte)).count()
}

/// A short word turns up in a long key by chance, so there it takes a longer one.
pub(super) fn is_dummy(value: &[u8]) -> bool {
    let lower = String::from_utf8_lossy(value).to_ascii_lowercase();
    let shortest = match value.len() {
        ..48 => 4,
        48..128 => 6,
        _ => 8,
    };
    DUMMY_WORDS.iter().any(|word| word.len() >= shortest && lower.contains(word))
        || PUBLISHED.iter().any(|opening| value.starts_with(opening.as_bytes()))
}

/// For a value in a vendor's format, which takes more than a common word to be passed over.
pub(super) fn calls_itself_a_dummy(value: &[u8]) -> bool {
    let lower = String::from_utf8_lossy(value).to_ascii_lowercase();
    ["example", "xxxxxxxx", "placeholder", "-your-", "_your_"].iter().any(|word| lower.contains(word))
}

/// It stands for a value that is kept elsewhere, or is a path, a version, a pattern or a password's hash.
fn is_reference(value: &[u8]) -> bool {
    let text = String::from_utf8_lossy(value);
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_enclosed =
        [("${", "}"), ("$(", ")"), ("#{", "}"), ("{", "}"), ("<", ">"), ("%(", ")s"), ("ENC[", "]")]
            .iter()
            .any(|(open, close)| text.starts_with(open) && text.ends_with(close));
    let version = text.trim_start_matches(['^', '~', 'v', '=', '>']).split(['.', '-', '+']);
    is_enclosed
        || ["{{", "${", "://", "\\d", "\\w", "a-z", "0-9"].iter().any(|mark| text.contains(mark))
        || [
            "./", "../", "~/", "$2a$", "$2b$", "$2y$", "$argon2", "pbkdf2", "sha256", "sha512", "sha1-",
            "arn:", "ENC(",
        ]
        .iter()
        .any(|opening| text.starts_with(opening))
        || text.strip_prefix('$').is_some_and(|name| is_variable(name) && name == name.to_uppercase())
        || version.take(2).filter(|part| part.parse::<u16>().is_ok()).count() == 2
}

fn letters_in_words(value: &[u8]) -> usize {
    words(value).filter(|word| word.len() >= 3 && is_pronounceable(word)).map(<[u8]>::len).sum()
}

pub(super) fn is_mostly_words(value: &[u8]) -> bool {
    letters_in_words(value) * 3 >= count(value, u8::is_ascii_alphanumeric) * 2
}

/// As a generator makes them: varied, and not mostly words.
pub(super) fn is_random(value: &[u8]) -> bool {
    let letters = count(value, u8::is_ascii_alphabetic);
    let digits = count(value, u8::is_ascii_digit);
    let distinct = value.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones() as usize;
    let is_hex = value.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    let breaks = value.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    let humps =
        value.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let is_jumbled = breaks + humps >= 2 + value.len().min(48) / 12;
    letters >= 2
        && distinct >= (value.len() * 2 / 3).min(10)
        && is_jumbled
        && (is_hex && digits > 0 || letters_in_words(value) * 5 < letters * 3)
}

fn could_be_secret(value: &[u8], shortest: usize) -> bool {
    value.len() >= shortest
        && value.iter().all(u8::is_ascii_graphic)
        && !is_dummy(value)
        && !is_reference(value)
}

pub(super) fn is_key(value: &[u8]) -> bool {
    could_be_secret(value, 12) && is_random(value)
}

/// As in `harbour2019`. Code has its own numbers, as in `base64`, and a dummy counts from one.
fn ends_in_own_number(value: &[u8]) -> bool {
    let digits = value.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let number = &value[value.len() - digits..];
    digits >= 2 && !matches!(number, b"16" | b"32" | b"64" | b"123" | b"128" | b"256" | b"512" | b"1234")
}

/// Random, or as a person makes one up to satisfy a form, and no name in code.
pub(super) fn is_password(value: &[u8]) -> bool {
    let has = |class| count(value, class) > 0;
    let has_both_cases = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let has_sign = has(|byte| b"!#%*+=?@^".contains(byte));
    let is_numbered_word =
        has(u8::is_ascii_alphabetic) && !has(u8::is_ascii_punctuation) && ends_in_own_number(value);
    let is_chosen = has_both_cases && (has(u8::is_ascii_digit) || has_sign && !is_mostly_words(value))
        || is_numbered_word;
    could_be_secret(value, 8) && (is_chosen && !has(|byte| b"./([".contains(byte)) || is_random(value))
}

/// A name in code, such as `hashedV2` or `user2Pwd`. A chosen password has more digits, or a sign.
pub(super) fn is_identifier(value: &[u8]) -> bool {
    let name = value.trim_ascii();
    let name = name.strip_suffix(b")").unwrap_or(name);
    name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(byte))
        && is_mostly_words(name)
        && !ends_in_own_number(name)
}
