//! Files that are private as a whole.

use std::collections::HashSet;

use nodgate_protocol::t;

use crate::risk;

/// How much of a file is read to tell whether it holds people's records.
const OPENING_BYTES: usize = 256 << 10;
/// So many different e-mail addresses make a list of people.
const MANY_ADDRESSES: usize = 5;

const TABLES: [&str; 2] = ["csv", "tsv"];
const OTHER_TEXT: [&str; 4] = ["sql", "json", "jsonl", "ndjson"];
const SPREADSHEETS: [&str; 4] = ["xls", "xlsx", "ods", "parquet"];
const DATABASES: [&str; 8] = ["dump", "sqlite", "sqlite3", "mdb", "accdb", "rdb", "mbox", "vcf"];
const PEOPLE: &str = "applicants clients contacts customer customers donors employees leads members orders patients \
                      payroll people salaries staff students subscribers users";
const PERSONAL_COLUMNS: &str =
    "birthdate birthday dob email iban mail passport phone salary ssn surname telephone";

/// Why a file of this name is never shared.
pub fn secret_file(path: &str) -> Option<&'static str> {
    let path = path.to_ascii_lowercase();
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if matches!(extension, "example" | "sample" | "template" | "dist" | "pub") {
        return None;
    }
    if name.starts_with(".env.")
        || matches!(extension, "env" | "envrc")
        || name == "env.local"
        || name.starts_with(".dev.vars")
    {
        return Some(t!("Settings files like this usually hold keys and passwords"));
    }
    let key_extension =
        matches!(extension, "pem" | "key" | "p12" | "pfx" | "jks" | "keystore" | "ppk" | "p8");
    if key_extension || matches!(name, "id_rsa" | "id_dsa" | "id_ecdsa" | "id_ed25519") {
        return Some(t!("It looks like a private key"));
    }
    let in_key_folder = folder.split('/').any(|part| matches!(part, ".ssh" | ".aws" | ".gnupg"));
    let is_named_so = name.strip_suffix(".txt").is_some_and(|stem| {
        let (owner, kind) = stem.rsplit_once(['_', '-']).unwrap_or(("", stem));
        matches!(kind, "password" | "secret" | "token" | "apikey")
            && matches!(owner, "" | "access" | "admin" | "api" | "db" | "root")
    });
    let credentials = is_named_so
        || matches!(extension, "netrc" | "pypirc" | "pgpass" | "htpasswd" | "git-credentials")
        || matches!(extension, "tfstate" | "kdbx")
        || matches!(name, "credentials" | "credentials.json" | ".credentials.json")
        || matches!(name, "secrets.json" | "secrets.yml" | "secrets.yaml" | "secrets.toml");
    (in_key_folder || credentials).then_some(t!("It looks like a file of credentials"))
}

pub(super) fn is_test_material(path: &str) -> bool {
    risk::is_test(path) || risk::has_word(path, &["conftest", "fixture", "mock", "mocks", "testing"])
}

/// Tests and manuals, in which what looks like a key is seldom a real one.
pub fn may_hold_examples(path: &str) -> bool {
    is_test_material(path)
        || risk::has_word(path, &["doc", "docs", "example", "examples", "rfcs", "samples"])
        || matches!(extension(path).as_str(), "md" | "mdx" | "rst" | "adoc")
}

fn extension(path: &str) -> String {
    path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}

fn names_any(text: &str, words: &str) -> bool {
    risk::has_word(text, &words.split_whitespace().collect::<Vec<_>>())
}

/// Whether a file of this name is worth reading for [`personal_records`].
pub fn may_hold_records(path: &str) -> bool {
    let extension = extension(path.trim_end_matches(".gz"));
    [&TABLES[..], &OTHER_TEXT, &SPREADSHEETS, &DATABASES].concat().contains(&extension.as_str())
        && !is_test_material(path)
        && !risk::is_manifest(path)
        && !risk::is_generated(path, "")
}

/// Whether a file looks like a dump of a database, or a list of people.
pub fn personal_records(path: &str, content: &[u8]) -> bool {
    if content.is_empty() || !may_hold_records(path) {
        return false;
    }
    let kind = extension(path.trim_end_matches(".gz"));
    let kind = kind.as_str();
    let is_named_so = names_any(path.rsplit('/').next().unwrap_or(path), PEOPLE);
    if DATABASES.contains(&kind) || SPREADSHEETS.contains(&kind) || path.ends_with(".gz") {
        return is_named_so || kind == "sql" || DATABASES.contains(&kind);
    }
    let text = String::from_utf8_lossy(&content[..content.len().min(OPENING_BYTES)]).to_lowercase();
    let addresses = addresses(&text);
    let holds_people = match kind {
        "sql" => {
            let has_rows = text.contains("insert into") || text.contains("from stdin");
            has_rows && (addresses > 0 && is_named_so || names_any(path, "backup dump"))
        }
        _ if TABLES.contains(&kind) => {
            let header = text.lines().next().unwrap_or_default();
            let has_rows = text.lines().nth(1).is_some();
            header.contains([',', ';', '\t'])
                && (is_named_so || has_rows && names_any(header, PERSONAL_COLUMNS))
        }
        _ => is_named_so && addresses > 0,
    };
    holds_people || addresses >= MANY_ADDRESSES
}

/// How many different e-mail addresses a text holds.
fn addresses(text: &str) -> usize {
    let is_address = |word: &&str| {
        let Some((user, host)) = word.split_once('@') else { return false };
        let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
        !user.is_empty()
            && host.starts_with(char::is_alphabetic)
            && ending.len() >= 2
            && ending.chars().all(char::is_alphabetic)
    };
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"@._+-".contains(letter));
    words.filter(is_address).collect::<HashSet<_>>().len()
}
