//! `nodgate runners`: the places besides this computer where jobs can run.

use clap::{Args, Subcommand};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::Session;
use crate::args::choice;
use crate::reply::{Reply, Status, pad, worded};

#[derive(Subcommand)]
pub enum Runners {
    /// List your runners. This is the default
    List,
    /// Add a runner to your settings, and check it
    Add(Box<Add>),
    /// On Windows, install WSL with a distribution of Nodgate's own, and use it as the sandbox
    SetUpWsl,
    /// Reach a runner, put Nodgate's program there, and try its sandbox
    Check {
        /// A runner's id, from `nodgate runners`
        id: String,
    },
    /// Accept the key of a runner's SSH host, by the fingerprint that `check` shows
    Trust {
        /// A runner's id, from `nodgate runners`
        id: String,
        /// Such as SHA256:...
        fingerprint: String,
    },
    /// Use this runner for every run that names none, or with `local` this computer again
    Default {
        /// A runner's id, from `nodgate runners`
        id: String,
    },
    /// Remove the copies of your projects from a runner
    Clear {
        /// A runner's id, from `nodgate runners`
        id: String,
    },
    /// Remove a runner from your settings
    Remove {
        /// A runner's id, from `nodgate runners`
        id: String,
    },
}

#[derive(Args)]
pub struct Add {
    /// Its name, for --runner
    id: String,
    /// What it is
    #[arg(long, value_name = "ssh|container|slurm|wsl", value_parser = choice::<RunnerKind>, default_value = "ssh")]
    kind: RunnerKind,
    /// The name that ssh takes, or a WSL distribution [default for ssh: the id]
    #[arg(long)]
    host: Option<String>,
    /// A container's image [default: the project's devcontainer.json]
    #[arg(long)]
    image: Option<String>,
    /// How many jobs it runs at once
    #[arg(long, value_name = "N")]
    slots: Option<u32>,
    /// Slurm's partition
    #[arg(long)]
    partition: Option<String>,
    /// Slurm's time limit for each job, such as 2:00:00
    #[arg(long)]
    time: Option<String>,
    /// The memory that Slurm gives each job, such as 16G
    #[arg(long)]
    memory: Option<String>,
    /// The GPUs that Slurm gives each job
    #[arg(long, value_name = "N")]
    gpus: Option<u32>,
}

pub fn execute(session: &Session, command: Option<Runners>) -> Result<Reply> {
    let client = &session.client;
    match command.unwrap_or(Runners::List) {
        Runners::List => {}
        Runners::Add(add) => {
            let Add { id, kind, host, image, slots, partition, time, memory, gpus } = *add;
            let host = host.or_else(|| (kind == RunnerKind::Ssh).then(|| id.clone()));
            let runner = RunnerConfig {
                id: id.clone(),
                kind,
                host,
                image,
                slots,
                partition,
                time,
                memory,
                gpus,
                ..Default::default()
            };
            client.call(RunnerAdd { runner })?;
            return Ok(describe_trial(client.call(RunnerCheck { id })?));
        }
        Runners::SetUpWsl => return Ok(describe_trial(client.call(RunnerSetUpWsl {})?)),
        Runners::Check { id } => return Ok(describe_trial(client.call(RunnerCheck { id })?)),
        Runners::Trust { id, fingerprint } => {
            return Ok(describe_trial(client.call(RunnerTrust { id, fingerprint })?));
        }
        Runners::Clear { id } => {
            client.call(RunnerClear { id: id.clone() })?;
            return Ok(Reply::new(json!({"id": id}), t!("{id} no longer has copies of your projects.")));
        }
        Runners::Default { id } => {
            client.call(RunnerPrefer { id: Some(id).filter(|id| id != LOCAL_RUNNER) })?
        }
        Runners::Remove { id } => client.call(RunnerRemove { id })?,
    }
    let listing = client.call(RunnerList {})?;
    let width = listing.runners.iter().map(|runner| runner.config.id.len()).max().unwrap_or_default();
    let line = |RunnerView { config, place, is_default }: &RunnerView| {
        let place = if *is_default { t!("{place} (default)") } else { place.to_string() };
        format!("{}  {place}\n", pad(&config.id, width))
    };
    let text: String = listing.runners.iter().map(line).collect();
    let none = t!(
        "You have no runners, so jobs run in this computer's sandbox. Add one with `nodgate runners add`."
    );
    Ok(Reply::new(listing, if text.is_empty() { none } else { &text }))
}

fn describe_trial(trial: RunnerTrial) -> Reply {
    let RunnerTrial { id, slots, .. } = &trial;
    let (status, lines) = match (&trial.problem, &trial.host_key) {
        (None, _) => (
            Status::Success,
            [vec![t!("{id} is ready. Jobs at once: {slots}")], worded(&trial.warnings)].concat(),
        ),
        (Some(problem), Some(HostKey { fingerprint, .. })) => {
            let advice = t!(
                "Compare its key with the host's own. If they agree, run: nodgate runners trust {id} {fingerprint}"
            );
            (Status::Waiting, vec![problem.message.to_string(), advice])
        }
        (Some(Error { message, hint, .. }), None) => {
            (Status::Failure, [message].into_iter().chain(hint).map(Text::to_string).collect())
        }
    };
    Reply { status, ..Reply::new(&trial, lines.join("\n")) }
}

/// A runner on the consent sheet.
pub fn describe(SheetRunner { id, place, terms, withheld }: &SheetRunner) -> String {
    let withheld = withheld.map(|is_ticked| match is_ticked {
        true => t!("Checks there also get what is left out here.").to_owned(),
        false => t!("Checks that need what is left out here run on this computer, unless you give --send-withheld {id}."),
    });
    [format!("{id}: {place}")].into_iter().chain(worded(terms)).chain(withheld).collect::<Vec<_>>().join("\n")
}

/// The runners that get withheld files: those that are ticked already, and the `named` ones.
pub fn given_withheld(sheet: &Sheet, named: Vec<String>) -> Result<Vec<String>> {
    if let Some(id) = named.iter().find(|&id| sheet.runners.iter().all(|runner| runner.id != *id)) {
        return Err(Error::new(ErrorCode::BadUsage, t!("The sheet offers nothing called {id}."))
            .hint(t!("`nodgate show` lists those that it offers.")));
    }
    let chosen =
        sheet.runners.iter().filter(|runner| runner.withheld == Some(true) || named.contains(&runner.id));
    Ok(chosen.map(|runner| runner.id.clone()).collect())
}
