//! `nodgate`: the command line, the daemon and the supervisor, in one program.
//!
//! Commands are clients of the daemon, like the window. Each returns a [`Reply`] or an error, and only
//! this file prints them, so with `--json` standard output is always exactly one JSON value.

mod agents;
mod amounts;
mod args;
mod ask;
mod background;
mod contracts;
mod daemon;
mod diagnostics;
mod evidence;
mod forges;
mod grants;
mod graphs;
mod help;
mod hosts;
mod inbox;
mod items;
mod language;
mod maintenance;
mod mcp;
mod notifications;
mod onboarding;
mod plan;
mod progress;
mod proposals;
mod releases;
mod reply;
mod runners;
mod runs;
mod ship;
mod trial;
mod usage;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use nodgate_engine::process::sandbox::self_test;
use nodgate_protocol::client::Client;
use nodgate_protocol::methods::{ProjectOpen, TaskAlso, TaskFinish, TaskNote, TaskRetry, TaskWaive};
use nodgate_protocol::{Context, Error, ErrorCode, Home, Mark, Project, ProjectId, Result};

use crate::args::{Cli, Command};
use crate::reply::Reply;

/// What every command that talks to the daemon needs.
pub struct Session {
    pub client: Client,
    pub home: Home,
    pub json: bool,
    /// A folder in the repository to act on.
    pub folder: PathBuf,
}

impl Session {
    pub fn project(&self) -> Result<ProjectId> {
        Ok(self.open()?.id)
    }

    pub fn open(&self) -> Result<Project> {
        self.client.call(ProjectOpen { path: self.folder.to_string_lossy().into_owned() })
    }

    /// Whether a person is there to be asked.
    pub fn is_attended(&self) -> bool {
        !self.json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
    }
}

fn main() -> ExitCode {
    // Every job waits for this, so it neither builds the whole command line nor reads the settings.
    match &std::env::args_os().collect::<Vec<_>>()[..] {
        [_, word, job] if word == "supervise" => {
            return reply::print(false, nodgate_engine::supervise(job.as_ref()).map(|()| Reply::none()));
        }
        [_, word, arguments @ ..] if word == "enter-sandbox" => {
            return nodgate_engine::enter_sandbox(arguments);
        }
        [_, word, verb, folder] if word == "runner" => {
            if let Some(served) = nodgate_engine::on_runner::main(verb, folder.as_ref()) {
                return reply::print(false, served.context("serve as a runner").map(|()| Reply::none()));
            }
        }
        _ => {}
    }
    if let Ok(home) = Home::from_env() {
        nodgate_protocol::language::follow(&home);
    }
    // Noted before an upgrade can move it.
    nodgate_engine::upgrade::own_program();
    match Cli::try_parse().map_err(|answer| language::help::translated(answer, Cli::command())) {
        Ok(cli) => reply::print(cli.json, execute(cli)),
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            let error =
                Error::new(ErrorCode::BadUsage, usage.to_string().trim_start_matches("error: ").trim_end());
            reply::print(true, Err(error.hint("See nodgate --help.")))
        }
        Err(usage) => usage.exit(),
    }
}

fn execute(cli: Cli) -> Result<Reply> {
    let session = || {
        let home = Home::from_env()?;
        let folder =
            std::path::absolute(cli.repo.as_deref().unwrap_or(".".as_ref())).context("find the folder")?;
        Ok::<_, Error>(Session {
            home: home.clone(),
            client: Client::new(home.clone(), move || daemon::start(&home).map(drop)),
            json: cli.json,
            folder,
        })
    };
    match cli.command {
        Command::Ask(flags) => ask::execute(&session()?, flags),
        Command::Work(work) => runs::work(&session()?, work),
        Command::Run(flags) => contracts::run(&session()?, flags),
        Command::Auto(flags) => contracts::auto(&session()?, flags),
        Command::Trail { run } => contracts::trail(&session()?, run),
        Command::Lessons => contracts::lessons(&session()?),
        Command::Accept { item, file } => contracts::accept(&session()?, item, file),
        Command::Choose { item, numbers } => contracts::choose(&session()?, item, numbers),
        Command::Demo(start) => runs::demo(&session()?, &start),
        Command::Plan(command) => plan::execute(cli.repo.as_deref(), command),
        Command::Decompose(flags) => graphs::decompose(&session()?, *flags),
        Command::GraphRun(flags) => graphs::run(&session()?, *flags),
        Command::Delegate(flags) => graphs::delegate(&session()?, *flags),
        Command::Delegations(flags) => graphs::list(&session()?, flags),
        Command::Mcp(mcp) => mcp::execute(session()?, mcp),
        Command::Status { run } => runs::status(&session()?, run),
        Command::Wait { run } => runs::wait(&session()?, run),
        Command::Stop(what) => runs::stop(&session()?, what),
        Command::Resume(what) => runs::resume(&session()?, what),
        Command::Cancel(what) => runs::cancel(&session()?, what),
        Command::Retry { run, task, context_pack: context_packs, .. } if !context_packs.is_empty() => {
            runs::steer(&session()?, nodgate_protocol::methods::TaskContext { run, task, context_packs })
        }
        Command::Retry { run, task, worker, .. } => runs::steer(&session()?, TaskRetry { run, task, worker }),
        Command::Also { run, task, worker } => runs::steer(&session()?, TaskAlso { run, task, worker }),
        Command::Waive { run, task, reason } => runs::steer(&session()?, TaskWaive { run, task, reason }),
        Command::Note { run, task, text, interrupt } => {
            runs::note(&session()?, TaskNote { run, task, text, interrupt })
        }
        Command::Done { run, task } => runs::steer(&session()?, TaskFinish { run, task }),
        Command::Report { run } => runs::report(&session()?, run),
        Command::Log { job } => runs::log(&session()?, job),
        Command::AsyncTask(command) => background::execute(&session()?, command),
        Command::Inbox(flags) => inbox::list(&session()?, flags),
        Command::Show { item, prompts: None } => items::show(&session()?, item),
        Command::Show { item, prompts: Some(task) } => items::prompts(&session()?, item, task),
        Command::Approve(approve) => inbox::approve(&session()?, approve),
        Command::Reject { item } => inbox::reject(&session()?, item),
        Command::Undo { item, with_dependants, commit } => {
            proposals::undo(&session()?, item, with_dependants, commit)
        }
        Command::Edit { item, done, discard } => proposals::edit(&session()?, item, done, discard),
        Command::Recheck { item } => proposals::recheck(&session()?, item),
        Command::Suggest { item } => trial::suggest(&session()?, item),
        Command::Revise { item, note, mut comment, point } => {
            let session = session()?;
            comment.extend(evidence::on_pictures(&session, &item, point)?);
            proposals::revise(&session, item, note, comment)
        }
        Command::Answer { item, text } => inbox::answer(&session()?, item, text),
        Command::Save { item, file } => proposals::save(&session()?, item, &file),
        Command::Try { item, command, stop } => proposals::try_out(&session()?, item, command, stop),
        Command::Ack(chosen) => inbox::ack(&session()?, chosen),
        Command::Unread(chosen) => inbox::mark(&session()?, chosen, Mark::Unread),
        Command::Snooze(snooze) => inbox::snooze(&session()?, snooze),
        Command::Wake(chosen) => inbox::mark(&session()?, chosen, Mark::Wake),
        Command::Notifications(changes) => notifications::execute(&session()?, changes),
        Command::Language(flags) => language::execute(&session()?, flags),
        Command::Hosts(flags) => hosts::execute(&session()?, flags),
        Command::Runners { command } => runners::execute(&session()?, command),
        Command::Grants => grants::list(&session()?),
        Command::Revoke { grant } => grants::revoke(&session()?, grant),
        Command::Receipts { run } => grants::receipts(&session()?, run),
        Command::Classify { classification } => maintenance::classify(&session()?, classification),
        Command::Forge(flags) => forges::forge(&session()?, flags),
        Command::Import { addresses, plan } => forges::import(&session()?, addresses, plan),
        Command::Pulls { run } => forges::pulls(&session()?, run),
        Command::Merge { run, task } => forges::merge(&session()?, run, task),
        Command::Ship(flags) => ship::execute(&session()?, flags),
        Command::Init(flags) => onboarding::init(&session()?, flags),
        Command::Vision(flags) => onboarding::vision(&session()?, flags),
        Command::Install(flags) => onboarding::install(&session()?, flags),
        Command::Update { check } => onboarding::update(&session()?, check),
        Command::Git(chore) => maintenance::git(&session()?, chore),
        Command::Disk { free } => maintenance::disk(&session()?, free),
        Command::Doctor { trial } => agents::doctor(&session()?, trial),
        Command::Diagnostics { file } => diagnostics::execute(&session()?, file),
        Command::Agent(command) => agents::agent(&session()?, command),
        Command::Key(command) => agents::key(&session()?, command),
        Command::Usage(usage) => usage::usage(&session()?, usage),
        Command::Budget(budgets) => usage::budget(&session()?, budgets),
        Command::Clone { url } => agents::clone(&session()?, url),
        Command::Completions { shell } => Ok(help::completions(shell)),
        Command::Worker => nodgate_agent::run().context("take the turn").map(|()| Reply::none()),
        Command::Probe { address } => {
            self_test::probe(address.as_deref()).context("reach a server").map(|()| Reply::none())
        }
        Command::Daemon(command) => daemon::execute(&Home::from_env()?, &command),
        Command::Visit { plan, steps } => {
            nodgate_engine::browser::visit(&plan, &steps, &mut std::io::stdout())
                .context("visit the pages")?;
            Ok(Reply::none())
        }
        Command::Practice => {
            nodgate_engine::practice::turn(&mut std::io::stdout()).context("follow the script")?;
            Ok(Reply::none())
        }
    }
}
