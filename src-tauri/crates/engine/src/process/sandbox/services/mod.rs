//! A private PostgreSQL or Redis for one job, run inside its sandbox from the person's installed programs.
//!
//! A server's data lies in the process's home, so a process sees what was in that home before it and nothing else. A
//! server that cannot have its port does not start, so a process never takes another's server for its own.

mod address;
mod postgres;
mod redis;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use nodgate_protocol::{Service, t};

use super::Host;
use super::provision::quoted;

type Variables = BTreeMap<String, String>;

const FUNCTIONS: &str = include_str!("servers.sh");

/// Where Homebrew keeps the versions that it leaves off `PATH`.
const HOMEBREW: &[&str] = &["/opt/homebrew/opt", "/usr/local/opt", "/home/linuxbrew/.linuxbrew/opt"];

pub(crate) fn name(service: Service) -> &'static str {
    match service {
        Service::Postgres => "PostgreSQL",
        Service::Redis => "Redis",
    }
}

/// The server's program, or a sentence that says what is missing.
pub(crate) fn find(host: &Host, service: Service) -> Result<PathBuf, String> {
    let found = match service {
        Service::Postgres => postgres::find(host),
        Service::Redis => redis::find(host),
    };
    found.ok_or_else(|| {
        t!(
            "This project's commands need {server}, whose server program is not installed. Install it, or take it \
             out of the project's services.",
            server = name(service)
        )
    })
}

/// Shell code that starts the servers and stops them when the shell exits. `variables` are made to name them.
pub(super) fn script(
    find: impl Fn(Service) -> Result<PathBuf, String>,
    services: &[Service],
    shares_network: bool,
    variables: &mut Variables,
) -> String {
    if services.is_empty() {
        return String::new();
    }
    let mut script = FUNCTIONS.to_owned();
    for &service in BTreeSet::from_iter(services) {
        let failed = t!("The job's own {server} did not start.", server = name(service));
        script += &format!("failure={}\n", quoted(&failed));
        script += &match (find(service), service) {
            (Err(missing), _) => format!("echo {} >&2; exit 127\n", quoted(&missing)),
            (Ok(program), Service::Postgres) => postgres::start(&program, shares_network, variables),
            (Ok(program), Service::Redis) => redis::start(&program, shares_network, variables),
        };
    }
    script
}

/// The `bin` of each folder in `parent` whose name starts with `prefix`, the highest version first.
fn versions_in(parent: &str, prefix: &str) -> Vec<PathBuf> {
    let mut versions = Vec::new();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if let Some(rest) = entry.file_name().to_string_lossy().strip_prefix(prefix) {
            let major =
                rest.split(|letter: char| !letter.is_ascii_digit()).find_map(|part| part.parse::<u32>().ok());
            versions.push((major, entry.path().join("bin")));
        }
    }
    versions.sort();
    versions.into_iter().rev().map(|(_, folder)| folder).collect()
}

/// A call of one of the functions in `servers.sh`.
fn call(function: &str, arguments: &[&str]) -> String {
    arguments.iter().fold(function.to_owned(), |line, argument| line + " " + &quoted(argument)) + "\n"
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::process::Command;

    use super::*;

    fn run(found: Result<PathBuf, String>) -> (Option<i32>, String) {
        let home = tempfile::tempdir().unwrap();
        let script = script(|_| found.clone(), &[Service::Redis], false, &mut Variables::new());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &(script + "echo started >&2")])
            .env("HOME", home.path())
            .env("TMPDIR", home.path());
        let output = shell.output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }

    #[test]
    fn a_job_does_not_start_without_its_server() {
        assert_eq!(run(Err("It's missing.".into())), (Some(127), "It's missing.\n".into()));
        assert_eq!(
            run(Ok("/usr/bin/false".into())),
            (Some(126), "The job's own Redis did not start.\n".into())
        );
    }

    #[test]
    fn only_variables_that_name_a_local_server_are_pointed_at_the_jobs() {
        let mut variables: Variables = [
            ("DATABASE_URL", "postgresql+psycopg://shop:secret@localhost/shop?x=1"),
            ("SPRING_DATASOURCE_URL", "jdbc:postgresql://postgres:5432/shop"),
            ("REPORTS_URL", "postgres://reports.test:5432/all"),
            ("TEST_DB_HOST", "localhost"),
            ("MARIADB_PORT", "3306"),
        ]
        .map(|(name, value)| (name.into(), value.into()))
        .into();
        script(|_| Ok("postgres".into()), &[Service::Postgres], true, &mut variables);
        let port = variables["PGPORT"].clone();
        assert_ne!(port, "5432");
        let names = ["DATABASE_URL", "SPRING_DATASOURCE_URL", "REPORTS_URL", "TEST_DB_PORT", "MARIADB_PORT"];
        assert_eq!(
            names.map(|name| variables[name].replace(&port, "PORT")),
            [
                "postgresql+psycopg://shop:secret@127.0.0.1:PORT/shop?x=1",
                "jdbc:postgresql://127.0.0.1:PORT/shop",
                "postgres://reports.test:5432/all",
                "PORT",
                "3306",
            ]
        );
    }
}
