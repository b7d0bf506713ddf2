//! Getting a container runner its images: the one that the person names, or those of the project's dev container.

use std::fs;

use git2::Oid;
use nodgate_core::devcontainer::{DevContainer, Source};
use nodgate_protocol::{Error, ErrorCode, Result, RunnerConfig, RunnerKind, text};

use crate::error::EngineResult;
use crate::git::{ObjectStore, tree};
use crate::process::remote::WORKSPACE;
use crate::process::remote::container::{self, Container, Image, Service};
use crate::process::remote::link::Link;
use crate::records;

pub fn plain(link: &Link, image: &str) -> Result<Container> {
    Ok(Container {
        is_rootless: container::is_rootless(link)?,
        image: container::image(link, image)?,
        ..Container::default()
    })
}

/// `None` unless the runner is the project's dev container.
pub fn dev_container(
    config: &RunnerConfig,
    objects: &ObjectStore,
    files: Oid,
) -> Result<Option<DevContainer>> {
    let read = |path: &str| String::from_utf8(tree::read(objects, files, path).ok()??).ok();
    (config.kind == RunnerKind::Container && config.image.is_none())
        .then(|| DevContainer::read(&read))
        .transpose()
}

/// A build has the network, so `files` must be no more than agents may see.
pub fn of_project(link: &Link, objects: &ObjectStore, files: Oid) -> EngineResult<Container> {
    let config = &link.runner.config;
    let Some(definition) = dev_container(config, objects, files)? else {
        return Ok(plain(link, config.image.as_deref().unwrap_or_default())?);
    };
    let image = provide(link, &definition.image, objects, files)?;
    let variables = definition.variables(&image.variables, WORKSPACE);
    let mut services = Vec::new();
    for service in definition.services {
        let image = provide(link, &service.image, objects, files)?;
        let ports = if service.ports.is_empty() { image.ports } else { service.ports };
        services.push(Service {
            name: service.name,
            image: image.id,
            variables: service.variables,
            command: service.command,
            ports,
        });
    }
    Ok(Container { image, variables, services, is_rootless: container::is_rootless(link)? })
}

fn provide(link: &Link, source: &Source, objects: &ObjectStore, files: Oid) -> EngineResult<Image> {
    let (context, dockerfile, arguments, target) = match source {
        Source::Image(name) => return Ok(container::image(link, name)?),
        Source::Build { context, dockerfile, arguments, target } => (context, dockerfile, arguments, target),
    };
    let missing = |file: &str| {
        Error::new(ErrorCode::ConfigInvalid, text!("The project has no {file}."))
            .hint(text!("Mend that and commit it, or give the runner an `image`."))
    };
    let steps = tree::read(objects, files, dockerfile)?.ok_or_else(|| missing(dockerfile))?;
    let folder = if context.is_empty() {
        Some(files)
    } else {
        tree::find(objects, files, context)?.and_then(tree::Entry::tree)
    };
    let folder = folder.ok_or_else(|| missing(context))?;
    let scratch = tempfile::tempdir()?;
    let [steps_file, context] = ["Dockerfile", "context"].map(|name| scratch.path().join(name));
    fs::write(&steps_file, &steps)?;
    crate::workspace::files::export(objects, folder, &context)?;

    // Named without the context, so that each build takes the last one's place.
    let tag = format!("nodgate-dev-container:{:.12}", records::digest(&(&steps, source))?);
    let mut command = vec![
        "build".to_owned(),
        "--quiet".into(),
        format!("--tag={tag}"),
        format!("--file={}", steps_file.display()),
    ];
    command.extend(arguments.iter().map(|(name, value)| format!("--build-arg={name}={value}")));
    command.extend(target.iter().map(|target| format!("--target={target}")));
    command.push(context.to_string_lossy().into());
    let built = container::engine(link, &command)?;
    Ok(container::image(link, built.lines().next_back().unwrap_or(&tag))?)
}
