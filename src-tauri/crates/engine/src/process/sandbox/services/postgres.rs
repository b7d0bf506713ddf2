//! A process's PostgreSQL, with the users and databases that the project's variables name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::address::{Address, LOOPBACK, Vocabulary, random_password};
use super::{HOMEBREW, Host, Variables, call, versions_in};

const VOCABULARY: Vocabulary = Vocabulary {
    schemes: &["postgres", "postgresql", "postgis"],
    prefixes: &["PG", "PG_", "POSTGRES_", "POSTGRESQL_", "DB_", "DATABASE_", "DATASOURCE_"],
    usual_port: 5432,
};

/// The user and the database that every server has.
const USUAL: &str = "postgres";

pub(super) fn find(host: &Host) -> Option<PathBuf> {
    let elsewhere = (versions_in("/usr/lib/postgresql", "").into_iter())
        .chain(versions_in("/usr", "pgsql-"))
        .chain(HOMEBREW.iter().flat_map(|folder| versions_in(folder, "postgresql")))
        .chain(versions_in("/Applications/Postgres.app/Contents/Versions", ""));
    let programs = host.job_path().into_iter().chain(elsewhere).map(|folder| folder.join("postgres"));
    // Only the server's own folder has `initdb`, and PATH may hold a link to the server alone.
    programs
        .filter_map(|program| dunce::canonicalize(program).ok())
        .find(|real| real.with_file_name("initdb").is_file())
}

pub(super) fn start(program: &Path, shares_network: bool, variables: &mut Variables) -> String {
    let port = VOCABULARY.redirect(variables, shares_network).to_string();
    let values =
        |fields| VOCABULARY.fields(variables, fields).into_iter().map(|(_, value)| value).collect::<Vec<_>>();
    let named_users = values(&["USERNAME", "USER"]);
    let named_password = values(&["PASSWORD", "PASS"]).into_iter().next();
    let named_databases = values(&["DATABASE", "DB", "NAME"]);
    let addresses = VOCABULARY.addresses(variables);

    // A project that builds its own address and names no password would not send one that we made up.
    let sends_none = named_password.is_none() && !values(&["PORT"]).is_empty();
    let usual_password = named_password.or_else(|| addresses.iter().find_map(Address::password));
    let usual_password = usual_password.unwrap_or_else(random_password);
    let user =
        (addresses.iter().find_map(Address::user).or(named_users.first().cloned())).unwrap_or(USUAL.into());
    let database = addresses.iter().find_map(Address::database).or(named_databases.first().cloned());
    let database = database.unwrap_or_else(|| user.clone());

    let mut passwords: BTreeMap<_, _> =
        named_users.into_iter().chain([USUAL.into()]).map(|user| (user, usual_password.clone())).collect();
    let mut databases = BTreeSet::from_iter(named_databases.into_iter().chain([database.clone()]));
    let mut has_addresses_without_password = false;
    for mut address in addresses {
        databases.extend(address.database());
        let own_user = address.user().unwrap_or_else(|| user.clone());
        let password = address.password().or(passwords.get(&own_user).cloned());
        let password = password.unwrap_or_else(|| usual_password.clone());
        if shares_network && address.password().is_none() {
            if address.is_jdbc() {
                has_addresses_without_password |= VOCABULARY.fields(variables, &["PASSWORD"]).is_empty();
            } else if address
                .url
                .set_username(&own_user)
                .and(address.url.set_password(Some(&password)))
                .is_ok()
            {
                address.store(variables);
            }
        }
        passwords.insert(own_user, password);
    }

    let password = passwords.get(&user).unwrap_or(&usual_password);
    let [in_url_user, in_url_password, in_url_database] = [&user, password, &database]
        .map(|part| utf8_percent_encode(part, NON_ALPHANUMERIC).to_string().replace("%5F", "_"));
    let url = format!("postgresql://{in_url_user}:{in_url_password}@{LOOPBACK}:{port}/{in_url_database}");
    for (name, value) in
        [("DATABASE_URL", &url), ("PGUSER", &user), ("PGPASSWORD", password), ("PGDATABASE", &database)]
    {
        variables.entry(name.into()).or_insert_with(|| value.clone());
    }
    variables.insert("PGHOST".into(), LOOPBACK.into());
    // Go's driver insists on TLS unless it is told otherwise.
    variables.insert("PGSSLMODE".into(), "disable".into());
    variables.insert("PGPORT".into(), port.clone());

    let asks_for_password = shares_network && !sends_none && !has_addresses_without_password;
    let listens_on = if shares_network { LOOPBACK } else { "*" };
    let authentication = if asks_for_password { "md5" } else { "trust" };
    call(
        "start_postgres",
        &[&program.to_string_lossy(), &port, listens_on, authentication, &sql(&passwords, &databases)],
    )
}

/// For the server's single-user mode, in which a statement ends with its line.
fn sql(passwords: &BTreeMap<String, String>, databases: &BTreeSet<String>) -> String {
    let enclosed = |text: &str, quote: &str| {
        format!("{quote}{}{quote}", text.replace(quote, &quote.repeat(2)).replace(['\n', '\r'], " "))
    };
    let mut statements = String::new();
    for (user, password) in passwords {
        let role = enclosed(user, "\"");
        statements += &format!("CREATE ROLE {role} LOGIN SUPERUSER CREATEDB\n");
        statements += &format!("ALTER ROLE {role} PASSWORD {}\n", enclosed(password, "'"));
    }
    for database in databases {
        statements += &format!("CREATE DATABASE {}\n", enclosed(database, "\""));
    }
    statements
}
