//! The servers that CI starts for its tests, and the variables of the jobs that use them.

use nodgate_protocol::{Environment, Service};
use serde_json::Value;

use super::files::{members, strings};
use super::workflows::{self, Job, Workflows};
use crate::secrets;

/// Variables that describe the CI machine or steer programs in general, rather than the project's tests.
const FOREIGN_NAMES: [&str; 9] =
    ["CI", "PATH", "HOME", "SHELL", "ENV", "BASH_ENV", "TERM", "TMPDIR", "NODE_OPTIONS"];
const FOREIGN_PREFIXES: [&str; 8] =
    ["LD_", "DYLD_", "GIT", "NODGATE_", "HARNESS_", "CARGO_", "RUST", "ACTIONS_"];
const FOREIGN_PARTS: [&str; 5] = ["TOKEN", "COLOR", "PROXY", "REGISTRY", "INDEX_URL"];

/// A server as one job starts it.
struct Container<'a> {
    service: Service,
    /// The name under which a job that is itself in a container reaches it.
    host: &'a str,
    definition: &'a Value,
}

pub fn of(workflows: &Workflows) -> Environment {
    let mut environment = Environment::default();
    for job in &workflows.jobs {
        let containers = containers(job);
        let by_actions = actions(job).filter_map(service_named);
        let services: Vec<_> =
            containers.iter().map(|container| container.service).chain(by_actions).collect();
        // The first job that uses a server speaks for it, as two jobs' variables may not go together.
        if services.iter().all(|service| environment.services.contains(service)) {
            continue;
        }
        environment.services.extend(services);
        for (name, value) in variables(job, &containers) {
            environment.variables.insert(name, value);
        }
    }
    environment.services.sort();
    environment.services.dedup();
    environment
}

fn containers(job: &Job) -> Vec<Container<'_>> {
    let container = |(host, definition)| {
        let image = Value::as_str(definition).or_else(|| definition["image"].as_str())?;
        let name = if image.starts_with('$') { host } else { image.split(':').next()? };
        Some(Container { service: service_named(name)?, host, definition })
    };
    members(&job.definition["services"]).filter_map(container).collect()
}

/// The actions of a job's steps, or the workflow that it calls.
fn actions(job: &Job) -> impl Iterator<Item = &str> {
    workflows::steps(&job.definition).chain([&job.definition]).filter_map(|step| step["uses"].as_str())
}

fn service_named(name: &str) -> Option<Service> {
    let last = name.split('@').next()?.rsplit('/').next()?;
    last.split(|letter: char| !letter.is_alphanumeric()).find_map(|word| match word {
        "postgres" | "postgresql" | "postgis" | "pgvector" | "pg" => Some(Service::Postgres),
        "redis" | "valkey" => Some(Service::Redis),
        _ => None,
    })
}

/// In rising order of precedence.
fn variables(job: &Job, containers: &[Container]) -> Vec<(String, String)> {
    let runs_tests =
        |step: &&Value| step["run"].as_str().is_some_and(|run| run.contains("test") || run.contains("spec"));
    let tables = containers.iter().map(|container| &container.definition["env"]);
    let tables = tables.chain([&job.workflow_env, &job.definition["env"]]);
    let tables = tables.chain(workflows::steps(&job.definition).filter(runs_tests).map(|step| &step["env"]));
    let variable = |(name, value): (&str, &Value)| {
        let value =
            containers.iter().fold(scalar(value)?, |value, container| container.localise(name, value));
        (is_the_projects(name) && is_plain(&value)).then(|| (name.to_owned(), value))
    };
    tables.flat_map(members).filter_map(variable).collect()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn is_the_projects(name: &str) -> bool {
    let upper = name.to_uppercase();
    name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !FOREIGN_NAMES.contains(&&*upper)
        && !FOREIGN_PREFIXES.iter().any(|prefix| upper.starts_with(prefix))
        && !FOREIGN_PARTS.iter().any(|part| upper.contains(part))
}

/// The password of a throwaway server on this machine is no secret.
fn is_plain(value: &str) -> bool {
    let is_local =
        url::Url::parse(value).is_ok_and(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1")));
    !value.contains(['$', '\0']) && (is_local || secrets::redact(value) == value)
}

impl Container<'_> {
    /// The value with this server at `localhost`, on its usual port.
    fn localise(&self, name: &str, mut value: String) -> String {
        let port = match self.service {
            Service::Postgres => "5432",
            Service::Redis => "6379",
        };
        let mappings = strings(&self.definition["ports"]);
        let mapped = mappings.iter().filter_map(|mapping| Some(mapping.split_once(':')?.0.to_owned()));
        let chosen_by_ci =
            value.find("${{").zip(value.find("}}")).and_then(|(from, to)| value.get(from..to + 2));
        let chosen_by_ci =
            chosen_by_ci.filter(|text| text.contains(&format!("services.{}.ports", self.host)));
        for other in mapped.chain(chosen_by_ci.map(str::to_owned)).collect::<Vec<_>>() {
            value = if value == other {
                port.to_owned()
            } else {
                value.replace(&format!(":{other}"), &format!(":{port}"))
            };
        }
        if name.contains("HOST") && value == self.host {
            return "localhost".to_owned();
        }
        match url::Url::parse(&value) {
            Ok(mut url) if url.host_str() == Some(self.host) => {
                url.set_host(Some("localhost")).map_or(value, |()| url.into())
            }
            _ => value,
        }
    }
}
