use super::*;

/// Made-up keys are put together here so that this file holds none.
fn key(prefix: &str, length: usize) -> String {
    prefix.to_owned() + &"Q7ZK2M9XW4B8N3VH6T5RJ1CD".repeat(4)[..length]
}

#[test]
fn keys_are_redacted_and_their_surroundings_kept() {
    let pem = format!("-----BEGIN RSA {0} KEY-----\n{1}\n-----END RSA {0} KEY-----", "PRIVATE", key("", 64));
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
fn a_value_is_hidden_wherever_the_text_repeats_it() {
    let text = format!("password = '{0}'\nlogin('me', '{0}')", key("", 16));
    assert_eq!(redact(&text), "password = '[redacted]'\nlogin('me', '[redacted]')");
}

#[test]
fn a_password_that_a_person_made_up_is_hidden() {
    for password in ["harbour2019", "Harbour19!", "hQ#vk!Rz%m"] {
        assert_eq!(redact(&format!("password: {password}")), "password: [redacted]");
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
        "const user = { password: \"password1234\" };",
        "tokenizer_name = \"Qwen/Qwen2.5-7B-Instruct\"",
        "const tokenAddress = \"0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48\";",
        "secretName: \"my-app-tls-2024\"",
        "TOKEN_URL = \"/api/v1/oauth/token\"",
        "PASSWORD_HASHER = \"pbkdf2_sha256\"",
        "API_KEY=your_api_key_here_123",
        "api_key = \"dummy-api-key-12345\"",
        "\"js-tokens\": \"^4.0.0\", \"@acme/token\": \"1.0.0-alpha.25\"",
        "password: ${{ secrets.DB_PASSWORD_2 }}",
        "password = passwordSha256",
        "password: \"administrator123\"",
        "password = base64.b64decode(raw2)",
        "cache_key = \"v2-deps-8f3a9c1e7b2d4a6f\"",
        "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app",
        "AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE",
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
        (0..2).find(|&place| placeholder(b"app.py", place).as_bytes() == name).map(|n| secrets[n].as_bytes())
    });
    assert_eq!(restored, format!("# new\n{file}").as_bytes());
}

#[test]
fn secret_files_are_known_by_name() {
    for path in [
        ".env",
        "api/.env.production",
        "prod.env",
        "deploy/id_rsa",
        "TLS/Server.KEY",
        ".aws/config",
        "db/root_password.txt",
    ] {
        assert!(secret_file(path).is_some(), "{path}");
    }
    for path in [
        ".env.example",
        "src/env.ts",
        "id_rsa.pub",
        "docs/keys.md",
        "mail/reset_password.txt",
        "src/credentials.rs",
    ] {
        assert_eq!(secret_file(path), None, "{path}");
    }
}

#[test]
fn a_placeholder_is_the_same_in_every_build() {
    assert_eq!(placeholder(b"app.py", 1), "NODGATE_SECRET_200169EC395A");
}

#[test]
fn in_tests_only_a_vendors_key_counts() {
    let password = format!("password = '{}'", key("", 16));
    let counts = |path, text: &str| find_in(path, text.as_bytes()).len();
    assert_eq!([counts("app/db.py", &password), counts("tests/test_db.py", &password)], [1, 0]);
    assert_eq!(counts("tests/test_db.py", &key("ghp_", 36)), 1);
}

#[test]
fn lists_of_people_and_dumps_are_told_from_other_data() {
    let personal = |(path, text): (&str, &str)| personal_records(path, text.as_bytes());
    for file in [
        ("export.csv", "Name,E-mail\nA,a@example.com\n"),
        ("data/Customers.tsv", "a\t1\n"),
        ("payroll-2026.xlsx", "PK"),
        ("db/prod-dump.sql", "INSERT INTO t VALUES (1);"),
        ("shop.sql.gz", "x"),
        ("db.sqlite3", "SQLite"),
        ("users.json", r#"[{"mail": "a@example.com"}]"#),
    ] {
        assert!(personal(file), "{file:?}");
    }
    for file in [
        ("countries.csv", "code,name\nfr,France\n"),
        ("tests/fixtures/users.csv", "name,email\nA,a@example.com\n"),
        ("migrations/001_users.sql", "CREATE TABLE users (email text);"),
        ("locales/users.json", r#"{"email": "E-mail"}"#),
        ("src/customers.ts", "a@example.com"),
    ] {
        assert!(!personal(file), "{file:?}");
    }
}

/// Fills in a line of `made-up.txt`.
fn drawn(template: &str, dice: &mut fastrand::Rng) -> String {
    const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    let mut parts = template.split('‹');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (order, rest) in parts.filter_map(|part| part.split_once('›')) {
        let mixed = format!("{UPPER}abcdefghijklmnopqrstuvwxyz");
        let alphabet = match order.chars().next() {
            Some('u') => UPPER.to_owned(),
            Some('l') => UPPER.to_lowercase(),
            Some('x') => "0123456789abcdef".to_owned(),
            Some('d') => "0123456789".to_owned(),
            Some('b') => mixed + "+/",
            Some('w') => mixed + "-_",
            Some('p') => mixed + "!#$%*+-=?@^_",
            _ => mixed,
        };
        let length = order.get(1..).map_or(0, |length| length.parse().unwrap());
        text.extend((0..length).map(|_| char::from(alphabet.as_bytes()[dice.usize(..alphabet.len())])));
        text += rest;
    }
    text.replace("\\\\", "\0")
        .replace("\\n", "\n")
        .replace("\\r", "\r")
        .replace("\\t", "\t")
        .replace('\0', "\\")
}

/// `cargo xtask secrets` shows what this prints. A secret is hidden if no 6 characters in a row are left of it.
#[test]
fn nine_in_ten_made_up_secrets_are_hidden() {
    const DRAWS: usize = 20;
    let lines = include_str!("../../../../../tests/secrets/made-up.txt").lines();
    let kinds: Vec<_> =
        lines.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' ')).collect();
    let mut dice = fastrand::Rng::with_seed(1);
    let mut hidden = 0;
    for (path, template) in &kinds {
        let mut is_hidden = || {
            let marked = drawn(template, &mut dice);
            let secret = marked.split(['«', '»']).nth(1).unwrap();
            let file = marked.replace(['«', '»'], "");
            let left = replace(file.as_bytes(), &find_in(path, file.as_bytes()), |_| " ".into());
            secret.as_bytes().windows(6).all(|piece| memchr::memmem::find(&left, piece).is_none())
        };
        let own = (0..DRAWS).filter(|_| is_hidden()).count();
        if own < DRAWS {
            println!("{path}: {own} of {DRAWS}");
        }
        hidden += own;
    }
    let all = kinds.len() * DRAWS;
    println!("{hidden} of {all} made-up secrets of {} kinds are hidden", kinds.len());
    assert!(hidden * 10 >= all * 9);
}
