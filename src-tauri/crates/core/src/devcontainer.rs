//! Reading a project's `devcontainer.json`, and the Compose files that it names.
//!
//! Only what describes the inside of a container is read: images, Dockerfiles, variables, and services with their
//! commands and ports. Whatever would run on this computer, mount its folders, read its variables or give a container
//! more rights is passed over, and named.

use std::collections::{BTreeMap, BTreeSet};

use nodgate_protocol::{Error, ErrorCode, Result, Text, text};
use serde::Serialize;
use serde_json::Value;

use crate::config::is_image_name;

const FILES: [&str; 2] = [".devcontainer/devcontainer.json", ".devcontainer.json"];
/// In `devcontainer.json` or in a service.
const PASSED_OVER: &str = "cap_add capAdd devices env_file features initializeCommand mounts onCreateCommand \
    postCreateCommand postStartCommand privileged runArgs securityOpt updateContentCommand volumes workspaceMount";

#[derive(Debug, PartialEq, Serialize)]
pub struct DevContainer {
    pub image: Source,
    /// A value can refer to one of the image's, as `${containerEnv:NAME}`.
    variables: BTreeMap<String, String>,
    pub services: Vec<Service>,
    /// The settings that have no effect here.
    pub passed_over: BTreeSet<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub enum Source {
    Image(String),
    /// The paths are relative to the repository.
    Build {
        context: String,
        dockerfile: String,
        arguments: BTreeMap<String, String>,
        target: Option<String>,
    },
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Service {
    pub name: String,
    pub image: Source,
    pub variables: BTreeMap<String, String>,
    pub command: Vec<String>,
    /// Those that it listens on. Empty leaves that to its image.
    pub ports: Vec<u16>,
}

fn invalid(message: Text) -> Error {
    Error::new(ErrorCode::ConfigInvalid, message)
        .hint(text!("Mend that and commit it, or give the runner an `image`."))
}

impl DevContainer {
    /// `read` gives the text of a file in the repository.
    pub fn read(read: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let found = FILES.iter().find_map(|file| Some((*file, read(file)?)));
        let (file, text) =
            found.ok_or_else(|| invalid(text!("The project has no {file}.", file = FILES[0])))?;
        let settings: Value =
            json5::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| unreadable(file, cause))?;
        let mut passed_over = BTreeSet::from_iter(passed_over_in(&settings));
        let mut variables = BTreeMap::new();
        let mut services = Vec::new();
        let image = if settings["dockerComposeFile"].is_null() {
            let mut build = settings["build"].clone();
            if let Some(older) = settings.get("dockerFile") {
                build = serde_json::json!({"dockerfile": older, "context": settings["context"]});
            }
            source(file, &settings["image"], &build, false)?
        } else {
            let (compose_file, all) = compose_services(file, &settings["dockerComposeFile"], read)?;
            let name = settings["service"].as_str().unwrap_or_default();
            let own =
                all.get(name).ok_or_else(|| invalid(text!("{compose_file} has no service \"{name}\".")))?;
            let wanted = settings.get("runServices").map(words);
            for (other, service) in all.iter().filter(|(other, _)| *other != name) {
                if wanted.as_ref().map_or(service["profiles"].is_null(), |wanted| wanted.contains(other)) {
                    services.push(Service::read(&compose_file, other, service)?);
                    passed_over.extend(passed_over_in(service));
                }
            }
            passed_over.extend(passed_over_in(own));
            variables = pairs(&own["environment"]);
            source(&compose_file, &own["image"], &own["build"], true)?
        };
        variables.extend(pairs(&settings["containerEnv"]).into_iter().chain(pairs(&settings["remoteEnv"])));
        Ok(Self { image, variables, services, passed_over })
    }

    /// `of_image` are the image's own, and `workspace` is where the project is inside.
    pub fn variables(
        &self,
        of_image: &BTreeMap<String, String>,
        workspace: &str,
    ) -> BTreeMap<String, String> {
        let known = |name: &str| match name.strip_prefix("containerEnv:") {
            Some(name) => of_image.get(name.split(':').next()?).cloned(),
            None => (name == "containerWorkspaceFolder").then(|| workspace.to_owned()),
        };
        self.variables.iter().map(|(name, value)| (name.clone(), expand(value, known))).collect()
    }
}

impl Service {
    fn read(file: &str, name: &str, settings: &Value) -> Result<Self> {
        if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        {
            return Err(invalid(text!("{file} names \"{name}\", which cannot be used.")));
        }
        let port = |port: &Value| {
            let text = expand(&plain(port.get("target").unwrap_or(port))?, |_| None);
            text.trim_end_matches("/tcp").rsplit(':').next()?.parse().ok()
        };
        let ports =
            ["ports", "expose"].iter().filter_map(|key| settings[key].as_array()).flatten().filter_map(port);
        let command = match settings["command"].as_str() {
            Some(line) => crate::command_line::split(line).unwrap_or_default(),
            None => words(&settings["command"]),
        };
        Ok(Self {
            name: name.into(),
            image: source(file, &settings["image"], &settings["build"], true)?,
            variables: expanded(pairs(&settings["environment"])),
            command,
            ports: ports.collect(),
        })
    }
}

fn unreadable(file: &str, cause: impl ToString) -> Error {
    invalid(text!("{file} cannot be read: {cause}", cause = cause.to_string()))
}

fn passed_over_in(settings: &Value) -> impl Iterator<Item = String> {
    PASSED_OVER.split(' ').filter(|key| !settings[key].is_null()).map(str::to_owned)
}

/// The first file, from which the paths in all of them start, and the services. A later file adds to an earlier one.
fn compose_services(
    file: &str,
    named: &Value,
    read: &dyn Fn(&str) -> Option<String>,
) -> Result<(String, BTreeMap<String, Value>)> {
    let files = words(named).iter().map(|name| beside(file, name)).collect::<Result<Vec<_>>>()?;
    let mut services = BTreeMap::<String, Value>::new();
    for file in &files {
        let text = read(file).ok_or_else(|| invalid(text!("The project has no {file}.")))?;
        let mut yaml: serde_yaml_ng::Value =
            serde_yaml_ng::from_str(&text).map_err(|cause| unreadable(file, cause))?;
        yaml.apply_merge().map_err(|cause| unreadable(file, cause))?;
        let listed = serde_json::to_value(&yaml["services"]).map_err(|cause| unreadable(file, cause))?;
        for (name, added) in listed.as_object().into_iter().flatten() {
            let service = services.entry(name.clone()).or_default();
            let variables = [&service["environment"], &added["environment"]].into_iter().flat_map(pairs);
            let variables = Value::from_iter(variables);
            added.as_object().into_iter().flatten().for_each(|(key, value)| service[key] = value.clone());
            service["environment"] = variables;
        }
    }
    Ok((files.into_iter().next().unwrap_or_default(), services))
}

/// Compose tells a Dockerfile's place from the context, and `devcontainer.json` from its own.
fn source(file: &str, image: &Value, build: &Value, is_compose: bool) -> Result<Source> {
    if build.is_null() {
        let name = expand(image.as_str().unwrap_or_default(), |_| None);
        return match is_image_name(&name) {
            true => Ok(Source::Image(name)),
            false if name.is_empty() => {
                Err(invalid(text!("{file} names neither an image nor a Dockerfile.")))
            }
            false => Err(invalid(text!("{file} names \"{name}\", which cannot be used."))),
        };
    }
    let context = build.as_str().or(build["context"].as_str()).unwrap_or(".");
    let dockerfile = build["dockerfile"].as_str().unwrap_or("Dockerfile");
    Ok(Source::Build {
        dockerfile: beside(
            file,
            &if is_compose { format!("{context}/{dockerfile}") } else { dockerfile.into() },
        )?,
        context: beside(file, context)?,
        arguments: expanded(pairs(&build["args"])),
        target: build["target"].as_str().map(str::to_owned),
    })
}

/// The path in the repository that `file` means by `name`.
fn beside(file: &str, name: &str) -> Result<String> {
    let outside = || invalid(text!("{file} names {name}, which is outside the project."));
    let mut path: Vec<_> = file.split('/').collect();
    path.pop();
    for (place, part) in name.split('/').enumerate() {
        match part {
            "" if place == 0 => return Err(outside()),
            "" | "." => {}
            ".." => drop(path.pop().ok_or_else(outside)?),
            part => path.push(part),
        }
    }
    Ok(path.join("/"))
}

fn plain(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn words(value: &Value) -> Vec<String> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(plain).collect()
}

/// A name without a value would take this computer's, and is left out.
fn pairs(value: &Value) -> BTreeMap<String, String> {
    let table = value
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((name.clone(), plain(value)?)));
    let list = value.as_array().into_iter().flatten().filter_map(|pair| pair.as_str()?.split_once('='));
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    table
        .chain(list.map(|(name, value)| (name.into(), value.into())))
        .filter(|(name, _)| is_name(name))
        .collect()
}

fn expanded(pairs: BTreeMap<String, String>) -> BTreeMap<String, String> {
    pairs.into_iter().map(|(name, value)| (name, expand(&value, |_| None))).collect()
}

/// Each `${...}` that is not `known` becomes its default, as in `${NAME:-default}` and `${localEnv:NAME:default}`.
fn expand(text: &str, known: impl Fn(&str) -> Option<String>) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, (reference, after))) =
        rest.split_once("${").and_then(|(before, on)| Some((before, on.split_once('}')?)))
    {
        let default = match reference.split_once("Env:") {
            Some((_, name)) => name.split_once(':'),
            None => reference.split_once('-'),
        };
        expanded += before;
        expanded += &known(reference).unwrap_or_else(|| default.unwrap_or_default().1.to_owned());
        rest = after;
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(settings: &str, compose: &str) -> Result<DevContainer> {
        let files = [(FILES[0], settings), ("compose.yml", compose)];
        DevContainer::read(&|path| Some(files.iter().find(|file| file.0 == path)?.1.to_owned()))
    }

    fn map(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
        pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    }

    #[test]
    fn nothing_of_this_computer_is_read_run_or_mounted() {
        let settings = r#"{
            // As an editor writes it.
            "build": { "dockerfile": "Dockerfile", "context": "..", "args": { "A": "${localEnv:KEY}" } },
            "initializeCommand": "make", "mounts": ["source=/,target=/host"], "runArgs": ["--privileged"],
            "remoteEnv": { "PATH": "${containerEnv:PATH}:${containerWorkspaceFolder}/bin", "B": "${localEnv:B:none}", },
        }"#;
        let container = read(settings, "").unwrap();
        let dockerfile = ".devcontainer/Dockerfile".into();
        assert_eq!(
            container.image,
            Source::Build { context: "".into(), dockerfile, arguments: map(&[("A", "")]), target: None }
        );
        assert_eq!(
            container.variables(&map(&[("PATH", "/bin")]), "/w"),
            map(&[("B", "none"), ("PATH", "/bin:/w/bin")])
        );
        assert_eq!(Vec::from_iter(container.passed_over), ["initializeCommand", "mounts", "runArgs"]);
    }

    #[test]
    fn a_compose_file_gives_the_services_beside_the_projects_own() {
        let compose = "services:\n  app: {image: app, volumes: ['/:/host'], environment: [URL=db, KEY]}\n  \
            db: {image: 'postgres:${V:-17}', ports: ['15432:5432'], command: postgres -N 5, environment: {N: 1}}\n  \
            tool: {image: tool, profiles: [debug]}\n";
        let container =
            read(r#"{"dockerComposeFile": "../compose.yml", "service": "app"}"#, compose).unwrap();
        assert_eq!(
            (&container.image, &container.variables),
            (&Source::Image("app".into()), &map(&[("URL", "db")]))
        );
        let command = ["postgres", "-N", "5"].map(String::from).into();
        let image = Source::Image("postgres:17".into());
        assert_eq!(
            container.services,
            [Service { name: "db".into(), image, variables: map(&[("N", "1")]), command, ports: vec![5432] }]
        );
    }

    #[test]
    fn what_leads_out_of_the_project_is_refused() {
        for (settings, expected) in [
            (r#"{"build": {"context": "../.."}}"#, "names ../.., which is outside the project."),
            (
                r#"{"build": {"dockerfile": "/etc/passwd"}}"#,
                "names /etc/passwd, which is outside the project.",
            ),
            (r#"{"image": "--privileged"}"#, "names \"--privileged\", which cannot be used."),
            (r#"{"image": "oci-archive:/a.tar"}"#, "names \"oci-archive:/a.tar\", which cannot be used."),
            ("[]", "names neither an image nor a Dockerfile."),
        ] {
            assert_eq!(read(settings, "").unwrap_err().message.english(), format!("{} {expected}", FILES[0]));
        }
    }
}
