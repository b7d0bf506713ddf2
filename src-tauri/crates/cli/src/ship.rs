//! `nodgate ship`. It pushes only on `--push` or a typed yes.

use clap::Args;
use nodgate_core::words::count;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::args::Start;
use crate::items::section;
use crate::onboarding::ask;
use crate::reply::{Reply, Status, printable};
use crate::{Session, runs};

#[derive(Args)]
pub struct Ship {
    /// What to build first, on the latest trunk [default: ship the branch that you are on]
    requirement: Option<String>,
    /// Ship only what this finished run landed
    #[arg(long, conflicts_with = "requirement")]
    run: Option<RunId>,
    /// Go on with the latest shipment
    #[arg(long, conflicts_with_all = ["requirement", "run"])]
    resume: bool,
    /// Push it and open the pull request as soon as it has passed, unless there is a warning to read
    #[arg(long, conflicts_with = "detach")]
    push: bool,
    /// Push it despite its warnings
    #[arg(long, requires = "push")]
    despite_warnings: bool,
    #[command(flatten)]
    start: Start,
}

pub fn execute(session: &Session, flags: Ship) -> Result<Reply> {
    let client = &session.client;
    let project = session.project()?;
    let read = |run| {
        client.call(ShipRead { project: project.clone(), run })?.ok_or_else(|| {
            Error::new(ErrorCode::NothingToDo, t!("Nothing is being shipped."))
                .hint(t!("Start with `nodgate ship`."))
        })
    };
    let mut reply = if flags.resume {
        runs::wait(session, read(None)?.run)?
    } else {
        let started = runs::start_with(session, RunOptions::default(), &flags.start, |options| {
            client.call(ShipStart {
                project: project.clone(),
                requirement: flags.requirement,
                run: flags.run,
                options,
                environment: nodgate_core::config::environment(|name| std::env::var(name).ok()),
            })
        })?;
        crate::contracts::annotate(session, started)?
    };
    let mut shipment = read(reply.json["run"].as_str().map(RunId::from))?;

    let attended = session.is_attended();
    let told = flags.push && (shipment.warnings.is_empty() || flags.despite_warnings);
    let agrees = |shipment: &Shipment| {
        eprintln!("{}", printable(&contents(shipment)));
        ask(t!("Push it and open a pull request? Type yes"), "no")
            .map(|answer| ["yes", "y"].contains(&&*answer.to_lowercase()))
    };
    if shipment.state == ShipState::Ready
        && (told || (attended && shipment.remote.is_some() && agrees(&shipment)?))
    {
        shipment =
            client.call(ShipPush { run: shipment.run, tip: shipment.tip, released: shipment.secrets })?;
        if let ShipState::Pushed { request: ShipmentRequest::ToOpen { address, .. } } = &shipment.state
            && attended
        {
            // The address is printed too.
            let _ = open::that_detached(address);
        }
    }

    let Shipment { branch, remote, warnings, .. } = &shipment;
    let (status, next) = match (&shipment.state, remote) {
        (ShipState::Preparing, _) => {
            (reply.status, t!("Afterwards, go on with `nodgate ship --resume`.").to_owned())
        }
        (ShipState::NotReady { why }, _) => (Status::Failure, t!("{branch} cannot be pushed. {why}")),
        (ShipState::Ready, None) => {
            (Status::Success, t!("It is ready. There is no remote to push it to.").to_owned())
        }
        (ShipState::Ready, Some(remote)) => {
            let despite = if warnings.is_empty() { "" } else { " --despite-warnings" };
            (
                Status::Waiting,
                t!("Nothing is pushed yet. `nodgate ship --resume --push{despite}` sends it to {remote}."),
            )
        }
        (ShipState::Pushed { request }, _) => (
            Status::Success,
            match request {
                ShipmentRequest::Opened { address } => t!("Pushed. The pull request is at {address}"),
                ShipmentRequest::ToOpen { address, why } => {
                    t!("Pushed. {why}\nOpen the pull request at {address}")
                }
                ShipmentRequest::NoForge => {
                    t!("Pushed. The remote is a folder, which takes no pull requests.").to_owned()
                }
            },
        ),
    };
    reply.json["shipment"] = json!(shipment);
    Ok(Reply { status, text: format!("{}\n{}\n{next}", reply.text, contents(&shipment)), ..reply })
}

fn contents(Shipment { branch, trunk, commits, warnings, .. }: &Shipment) -> String {
    let heading = t!("{commits} on {branch}, for {trunk}", commits = count(commits.len(), "commit"));
    section(&heading, commits.clone()) + &section(t!("Warnings"), warnings.clone())
}
