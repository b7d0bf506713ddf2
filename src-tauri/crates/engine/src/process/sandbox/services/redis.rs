//! A process's Redis, or Valkey in its place.

use std::path::{Path, PathBuf};

use super::address::{Address, LOOPBACK, Vocabulary, random_password};
use super::{HOMEBREW, Host, Variables, call, versions_in};

const VOCABULARY: Vocabulary =
    Vocabulary { schemes: &["redis", "valkey"], prefixes: &["REDIS_", "VALKEY_"], usual_port: 6379 };

pub(super) fn find(host: &Host) -> Option<PathBuf> {
    let elsewhere = HOMEBREW
        .iter()
        .flat_map(|folder| [versions_in(folder, "redis"), versions_in(folder, "valkey")].concat());
    let folders: Vec<_> = host.job_path().into_iter().chain(elsewhere).collect();
    // The path is not resolved: Debian's is a link to a program that looks at the name that it was called by.
    let look = |name: &&str| folders.iter().map(|folder| folder.join(name)).find(|program| program.is_file());
    ["redis-server", "valkey-server"].iter().find_map(look)
}

pub(super) fn start(program: &Path, shares_network: bool, variables: &mut Variables) -> String {
    let port = VOCABULARY.redirect(variables, shares_network);
    variables.entry("REDIS_URL".into()).or_insert_with(|| format!("redis://{LOOPBACK}:{port}"));
    let addresses = VOCABULARY.addresses(variables);

    let in_variable =
        VOCABULARY.fields(variables, &["PASSWORD"]).into_iter().map(|(_, password)| password).next();
    let named =
        addresses.iter().find_map(Address::password).or(in_variable.filter(|password| password != "null"));
    // A project that builds its own address would not send a password that we made up.
    let takes_any = shares_network && VOCABULARY.fields(variables, &["PORT"]).is_empty();
    let password = named.or_else(|| takes_any.then(random_password));

    // With a rule for saving, it also saves when it is stopped.
    let mut settings = format!("port {port}\nsave 86400 1\n");
    if shares_network {
        settings += &format!("bind {LOOPBACK}\n");
    }
    if let Some(password) = password {
        settings += &format!("requirepass {}\n", in_quotes(&password));
        for mut address in addresses {
            match address.user().filter(|user| user != "default") {
                Some(user) => {
                    let rule = in_quotes(&format!(">{}", address.password().unwrap_or(password.clone())));
                    let line = format!("user {} on {rule} ~* +@all\n", in_quotes(&user));
                    if !settings.contains(&line) {
                        settings += &line;
                    }
                }
                // redis-cli takes an empty name for a user's.
                None => address.url.set_username("default").unwrap_or_default(),
            }
            if address.password().is_some() || address.url.set_password(Some(&password)).is_ok() {
                address.store(variables);
            }
        }
    }
    call("start_redis", &[&program.to_string_lossy(), &settings])
}

fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.as_bytes().escape_ascii())
}
