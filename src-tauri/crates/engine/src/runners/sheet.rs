//! What the consent sheet says of a runner, and what a grant holds of it.

use git2::Oid;
use nodgate_core::config::{WorkerConfig, runner_place};
use nodgate_core::consent::RunnerScope;
use nodgate_core::devcontainer::{DevContainer, Source};
use nodgate_core::words;
use nodgate_protocol::{RunnerConfig, RunnerKind, SheetRunner, Text, text};

use super::images;
use crate::error::EngineResult;
use crate::git::ObjectStore;
use crate::{agents, records};

/// `tree` is the project as the run began with it. Slots and limits are left out, since they change nothing of what is sent.
pub fn scope(config: &RunnerConfig, objects: &ObjectStore, tree: Oid) -> EngineResult<RunnerScope> {
    let RunnerConfig { id, kind, host, image, command, options, folder, program, .. } = config;
    let definition = images::dev_container(config, objects, tree)?;
    let fingerprint = records::digest(&(kind, host, image, command, options, folder, program, definition))?;
    Ok(RunnerScope { id: id.clone(), fingerprint })
}

pub fn describe(
    config: &RunnerConfig,
    objects: &ObjectStore,
    tree: Oid,
    team: &[&WorkerConfig],
    gets_withheld: bool,
) -> EngineResult<SheetRunner> {
    let mut terms = Vec::new();
    if config.is_on_this_computer() {
        terms.push(text!(
            "Set-up, agents and checks run there. Checks get the whole project, as in the usual sandbox."
        ));
    } else {
        terms.push(text!(
            "Set-up, agents and checks run there. It receives the ticked files, the prompts and the agents' work, and keeps copies until you clear it."
        ));
        terms.push(text!(
            "Its jobs reach the network through this computer, which keeps your API keys and registry tokens."
        ));
    }
    if config.kind != RunnerKind::Container {
        for worker in team {
            let name = worker.describe().name;
            let (variables, has_sign_in) = agents::secrets_beyond_the_door(worker);
            terms.extend((!variables.is_empty()).then(|| {
                text!("These secrets of {name} travel to it, since this computer cannot add them on the way: {variables}", variables = variables.join(", "))
            }));
            terms.extend(
                has_sign_in.then(|| text!("{name} must be signed in there too. Your sign-in is not copied.")),
            );
        }
    }
    terms.extend(images::dev_container(config, objects, tree)?.iter().flat_map(of_dev_container));
    terms.push(text!("Commit hooks, Try it and pictures of pages stay in this computer's sandbox."));
    let withheld = (!config.is_on_this_computer()).then_some(gets_withheld);
    Ok(SheetRunner { id: config.id.clone(), place: runner_place(config), terms, withheld })
}

fn of_dev_container(definition: &DevContainer) -> Vec<Text> {
    let images =
        [&definition.image].into_iter().chain(definition.services.iter().map(|service| &service.image));
    let mut terms = Vec::from_iter(images.map(|source| match source {
        Source::Image(image) => text!("It runs the image {image}."),
        Source::Build { dockerfile, .. } => {
            text!("It builds {dockerfile} from the ticked files. That build can reach any host.")
        }
    }));
    if !definition.passed_over.is_empty() {
        let settings = words::list(&Vec::from_iter(&definition.passed_over));
        terms.push(text!("These settings of the dev container are passed over: {settings}"));
    }
    terms
}
