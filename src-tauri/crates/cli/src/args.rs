//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use nodgate_protocol::{
    Approval, Classification, Comment, ExternalPolicy, GrantId, ItemId, JobId, RunId, TaskId, WorkerId,
};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::help::{examples, explain_ids};

/// Hand a plan to coding agents, decide what they may see, and approve or reject what they made.
#[derive(Parser)]
#[command(name = "nodgate", version, after_help = CLOSING, max_term_width = 120, mut_subcommands = explain_ids)]
pub struct Cli {
    /// Print exactly one JSON value
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    /// Act on the repository around this folder instead of the working directory
    #[arg(long, global = true, value_name = "FOLDER", display_order = 900)]
    pub repo: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

const CLOSING: &str = concat!(
    examples!("nodgate demo", "nodgate doctor", "nodgate work all", "nodgate inbox"),
    "\n\nExit codes: 0 success; 1 did not succeed; 2 bad usage, settings or plan; 3 waiting for a person."
);

#[derive(Subcommand)]
pub enum Command {
    /// Say what you want: an agent answers, asks back, makes one small change, or drafts tasks for the plan
    #[command(after_help = examples!(
        r#"nodgate ask "Where are the prices kept?""#,
        r#"nodgate ask --continue "Make them look like this" --attach sketch.png"#,
    ))]
    Ask(crate::ask::Ask),
    /// Run a plan's open tasks
    #[command(after_help = examples!(
        "nodgate work all",
        "nodgate work 3-6 --parallel 2 --backend codex",
        "nodgate work all --external-policy allow --approve auto --json",
        "nodgate work --reviewer-only main..HEAD",
    ))]
    Work(Work),
    /// Have a requirement planned as a contract, built, checked and scored
    #[command(after_help = examples!(
        r#"nodgate run "Let people reset their password by e-mail""#,
        r#"nodgate run "Add a dark theme" --only plan"#,
        "nodgate run --resume",
    ))]
    Run(crate::contracts::Run),
    /// Work towards the project's vision, one contract after another
    Auto(crate::contracts::Shared),
    /// Show each round of a contract run, by default this repository's latest
    Trail { run: Option<RunId> },
    /// Show the lessons that contract runs are given
    Lessons,
    /// Make the sample project and run it with the scripted practice agents
    ///
    /// Unless the flags say otherwise, it allows them and approves their changes for you.
    Demo(Start),
    /// Read a plan or set a task's status, with no daemon and no repository
    #[command(subcommand)]
    #[command(after_help = examples!(
        "nodgate plan show docs/Plans.md",
        "nodgate plan mark Plans.md --line 14 done",
    ))]
    Plan(crate::plan::Command),
    /// Check a task graph and show who would get each node, and why; no model is called
    #[command(after_help = examples!(
        "nodgate decompose --plan-file graph.json",
        r#"nodgate decompose --goal "Add export" --requirement "As CSV" --requirement "As JSON""#,
    ))]
    Decompose(Box<crate::graphs::args::Decompose>),
    /// Run a task graph as one proposal; without --execute, only show what would happen
    #[command(after_help = examples!("nodgate graph-run --plan-file graph.json --max-parallel 4 --execute"))]
    GraphRun(Box<crate::graphs::args::GraphRun>),
    /// Hand one bounded question or change to a worker; without --execute, only show what would happen
    #[command(after_help = examples!(
        r#"nodgate delegate --goal "Why is the total wrong?" --path src/cart --execute"#,
        r#"nodgate delegate --goal "Round the total" --write-path src/cart --execute"#,
    ))]
    Delegate(Box<crate::graphs::args::Delegate>),
    /// List task graphs and delegated tasks by conversation and label, or show the reports of one
    Delegations(crate::graphs::args::Delegations),
    /// Serve Nodgate's tools to an agent's conversation, on standard input and output
    #[command(after_help = examples!("nodgate mcp --register claude"))]
    Mcp(crate::mcp::Mcp),
    /// Show a run, by default this repository's latest
    Status { run: Option<RunId> },
    /// Follow a run until it ends or needs a person
    Wait { run: RunId },
    /// Let each task finish its current phase, then start and land nothing until it is resumed
    Stop(Steered),
    /// Go on with a stopped run or task
    Resume(Steered),
    /// End the processes of a run or a task now; finished proposals stay in the Inbox
    Cancel(Steered),
    /// Start a blocked, rejected, undone or held task again
    #[command(after_help = examples!("nodgate retry r1 2.1 --worker codex"))]
    Retry {
        run: RunId,
        task: TaskId,
        /// The agent that builds it from now on
        #[arg(long)]
        worker: Option<WorkerId>,
        /// For a node of a task graph: one more file or folder for it to read
        #[arg(long, value_name = "PATH", conflicts_with = "worker")]
        context_pack: Vec<String>,
    },
    /// Give a task to one more agent; approving one of the results withdraws the others
    #[command(after_help = examples!("nodgate also r1 2.1 codex"))]
    Also {
        run: RunId,
        task: TaskId,
        /// The agent that builds it too
        worker: WorkerId,
    },
    /// Offer a blocked task's work as it is; the reason is kept with it
    #[command(after_help = examples!(r#"nodgate waive r1 2.1 "That test fails on main too""#))]
    Waive {
        run: RunId,
        task: TaskId,
        /// Why it may pass, for the commit's message
        reason: String,
    },
    /// Send a task's builder a note. Claude Code and Codex read it at their next tool call, others at their next turn
    Note {
        run: RunId,
        task: TaskId,
        /// The note
        text: String,
        /// End its turn now, and have it go on from its work so far with the note
        #[arg(long)]
        interrupt: bool,
    },
    /// Count a blocked or held task as done by you, so that what builds on it can start
    Done { run: RunId, task: TaskId },
    /// Print a run's completion report as Markdown, by default that of this repository's latest
    Report { run: Option<RunId> },
    /// Print what an agent or a check said
    Log { job: JobId },
    /// Long jobs: start a command, walk away, and hear of it in the Inbox
    #[command(subcommand)]
    #[command(after_help = examples!(
        r#"nodgate async-task start --command "python train.py" --log-path train.log --backend none"#,
        "nodgate async-task log j1 --search loss",
    ))]
    AsyncTask(crate::background::AsyncTask),
    /// List this repository's Inbox
    #[command(after_help = examples!(
        "nodgate inbox --unread-only",
        "nodgate inbox --all --kind proposal --json",
    ))]
    Inbox(crate::inbox::List),
    /// Show an Inbox item in full: a consent sheet, or a proposal with its evidence and diff
    #[command(after_help = examples!("nodgate show r1-7", "nodgate show r1-1 --prompts 2.1"))]
    Show {
        item: ItemId,
        /// For consent: the prompts that may be sent for this task, word for word
        #[arg(long, value_name = "TASK")]
        prompts: Option<TaskId>,
    },
    /// Say yes to an Inbox item: give consent, land a proposal, or try again
    #[command(after_help = examples!(
        "nodgate approve r1-7",
        r#"nodgate approve r1-7 --message "fix(cart): round the total""#,
        "nodgate approve r1-1 --exclude hr/ --remember",
        "nodgate approve --unflagged",
    ))]
    Approve(Approve),
    /// Say no to an Inbox item
    Reject { item: ItemId },
    /// Revert a landed proposal and reopen its task, or bring a rejected one back
    Undo {
        item: ItemId,
        /// Also revert the changes that landed on top of it
        #[arg(long)]
        with_dependants: bool,
        #[command(flatten)]
        commit: Commit,
    },
    /// Put a proposal's files in a folder for you to edit; your edits become a new version
    #[command(after_help = examples!("nodgate edit r1-7", "nodgate edit r1-7 --done"))]
    Edit {
        item: ItemId,
        /// Have your edits checked and reviewed; they come back as a new item
        #[arg(long)]
        done: bool,
        /// Throw your edits away
        #[arg(long, conflicts_with = "done")]
        discard: bool,
    },
    /// Run a proposal's checks again, as when one was flaky; it comes back as a new item
    Recheck { item: ItemId },
    /// For a failed trial: have an agent look for commands that work; they come as a new item
    Suggest { item: ItemId },
    /// Send a proposal back to its builder with a note and comments on lines
    #[command(after_help = examples!(
        r#"nodgate revise r1-7 "Keep the old name" --comment "src/cart.js:12: This can be negative""#,
    ))]
    Revise {
        item: ItemId,
        /// What should change
        note: Option<String>,
        /// A comment on one line; may be repeated
        #[arg(long, value_name = "PATH:LINE: TEXT", value_parser = crate::proposals::comment)]
        comment: Vec<Comment>,
        /// A comment on a spot of a page's wide picture, in pixels; may be repeated
        #[arg(long, value_name = "ADDRESS@X,Y: TEXT", value_parser = crate::evidence::point)]
        point: Vec<Comment>,
    },
    /// Accept a contract as you edited it, from a JSON file
    Accept {
        item: ItemId,
        /// The `blueprint` of `nodgate show ITEM --json`, with your edits
        file: PathBuf,
    },
    /// Pick the findings to fix, or the drafted tasks to keep, by their numbers
    #[command(after_help = examples!("nodgate choose r1-4 1 3"))]
    Choose {
        item: ItemId,
        /// As `nodgate show` lists them, from 1
        #[arg(required = true)]
        numbers: Vec<u32>,
    },
    /// Answer a builder's question
    Answer {
        item: ItemId,
        /// Your answer
        text: String,
    },
    /// Save a proposal as a patch file, or a report as Markdown
    Save {
        item: ItemId,
        /// Where to write it
        file: PathBuf,
    },
    /// Serve a proposal with the project's preview command
    #[command(after_help = examples!(r#"nodgate try r1-7 --command "npm run dev""#))]
    Try {
        item: ItemId,
        /// The project's preview command, repeated as your consent to run it
        #[arg(long)]
        command: Option<String>,
        /// Stop serving it
        #[arg(long, conflicts_with = "command")]
        stop: bool,
    },
    /// Mark notices as read
    #[command(after_help = examples!(
        "nodgate ack r1-9 j1-1",
        "nodgate ack --matching --type task.completed",
    ))]
    Ack(crate::inbox::Chosen),
    /// Mark notices as unread again
    Unread(crate::inbox::Chosen),
    /// Put Inbox items out of sight for a while
    #[command(after_help = examples!("nodgate snooze r1-7 --for 4h"))]
    Snooze(crate::inbox::Snooze),
    /// Bring snoozed items back now
    Wake(crate::inbox::Chosen),
    /// Show or change what the app notifies you of
    #[command(after_help = examples!("nodgate notifications --completions off --quiet-hours 22:00-07:00"))]
    Notifications(crate::notifications::Changes),
    /// Show or change the language that you read
    Language(crate::language::Flags),
    /// List the consent that is in force for this repository
    Grants,
    /// List, allow or forget the hosts that this repository's jobs may reach beyond the sheet
    Hosts(crate::hosts::Hosts),
    /// List, add and check the containers, SSH hosts and clusters that jobs can run on
    Runners {
        #[command(subcommand)]
        command: Option<crate::runners::Runners>,
    },
    /// Withdraw consent, and stop the jobs that rest on it
    Revoke { grant: GrantId },
    /// Show what each agent turn of a run was given and was seen to read, and where each job connected
    Receipts { run: RunId },
    /// Say what kind of data this project is
    Classify {
        /// A private project is never shared with an agent unasked
        #[arg(value_name = "private|public|synthetic", value_parser = choice::<Classification>)]
        classification: Classification,
    },
    /// Put work on a branch of its own on the latest trunk, check, review and fix it, and open a pull request
    #[command(after_help = examples!("nodgate ship", "nodgate ship --run r1 --push"))]
    Ship(crate::ship::Ship),
    /// Show the project's hosting site, or sign in to one
    #[command(after_help = examples!("nodgate forge", "nodgate forge --sign-in --kind gitea"))]
    Forge(crate::forges::Forge),
    /// Add issues to the plan as tasks; with no address, list the project's open issues
    #[command(after_help = examples!("nodgate import https://forge.example/acme/shop/issues/12"))]
    Import {
        /// The pages of the issues
        addresses: Vec<String>,
        /// The plan: a path, else a name in plans/manifest.json
        #[arg(long)]
        plan: Option<String>,
    },
    /// Ask the site now about the pull requests of a run, by default of every run that goes on
    Pulls { run: Option<RunId> },
    /// Merge a task's pull request
    Merge { run: RunId, task: TaskId },
    /// Write the project's settings, by asking for them
    #[command(after_help = examples!(r#"nodgate init --yes --ci "npm test""#))]
    Init(crate::onboarding::Init),
    /// Write or change the project's vision, from which autonomous runs take their tasks
    Vision(crate::onboarding::VisionFlags),
    /// Add skills, reviewers and rules for Cursor, Claude Code and Codex to the project
    Install(crate::onboarding::Install),
    /// Refresh the installed skills that you have not edited, check the settings, and look for a newer Nodgate
    Update {
        /// Only say what is out of date
        #[arg(long)]
        check: bool,
    },
    /// Save, switch, get the latest, publish, or start tracking a folder
    #[command(subcommand)]
    Git(crate::maintenance::Git),
    /// Show how much room Nodgate's data takes
    Disk {
        /// Remove idle workspaces and the logs of runs that are over; unlanded work stays
        #[arg(long)]
        free: bool,
    },
    /// Say whether git, the sandbox, this project's tools and each agent are ready
    Doctor {
        /// Also run the project's set-up, commit hooks and checks on its branch, in the sandbox
        #[arg(long)]
        trial: bool,
    },
    /// Make a report to send with a bug; it holds no keys, no paths of yours and nothing of a project
    #[command(after_help = examples!("nodgate diagnostics report.txt"))]
    Diagnostics {
        /// Save it here instead of printing it
        file: Option<PathBuf>,
    },
    /// Test, install or sign in to an agent
    #[command(subcommand)]
    Agent(crate::agents::Agent),
    /// API keys, which are kept in the system's keyring
    #[command(subcommand)]
    #[command(after_help = examples!("nodgate key set anthropic < key.txt"))]
    Key(crate::agents::Key),
    /// Show the tokens, cost and time of agents' calls
    #[command(after_help = examples!(
        "nodgate usage --all --days 7 --by task",
        "nodgate usage --calls --failed --search reviewer",
        "nodgate usage --csv calls.csv",
    ))]
    Usage(crate::usage::Usage),
    /// Show or change the budgets at which work pauses and asks
    #[command(after_help = examples!("nodgate budget --run-dollars 5 --calls-per-provider none"))]
    Budget(crate::usage::Budgets),
    /// Clone a repository into a new folder here, with git's own sign-in, and open it
    Clone {
        /// Its HTTPS or SSH address
        url: String,
    },
    /// The background service, which other commands start when they need it
    #[command(subcommand)]
    Daemon(Daemon),
    /// Print a script that completes these commands in a shell
    #[command(after_help = examples!(
        "nodgate completions bash > ~/.local/share/bash-completion/completions/nodgate",
        r#"nodgate completions zsh > "${fpath[1]}/_nodgate""#,
        "nodgate completions fish > ~/.config/fish/completions/nodgate.fish",
        "nodgate completions powershell >> $PROFILE",
    ))]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    Practice,
    #[command(hide = true)]
    Worker,
    #[command(hide = true)]
    Probe { address: Option<String> },
    #[command(hide = true)]
    Visit {
        plan: PathBuf,
        #[arg(allow_hyphen_values = true)]
        steps: Vec<String>,
    },
}

#[derive(Args)]
pub struct Steered {
    /// By default this repository's latest
    pub run: Option<RunId>,
    /// Only this task
    #[arg(long)]
    pub task: Option<TaskId>,
}

#[derive(Args)]
pub struct Work {
    /// `all`, a task's id, or a range such as 3-6; the word "composer" means --cursor
    pub tasks: Vec<String>,
    /// The plan: a path, else a name in plans/manifest.json
    #[arg(long)]
    pub plan: Option<String>,
    /// How many tasks agents may have at once [default: auto, which is every ready task up to 4]
    #[arg(long, value_name = "N|auto", value_parser = parallel)]
    pub parallel: Option<Parallel>,
    /// One task at a time
    #[arg(long, conflicts_with = "parallel")]
    pub sequential: bool,
    /// The worker that builds, by id or kind
    #[arg(long, value_name = "WORKER")]
    pub backend: Option<String>,
    /// The same as --backend codex
    #[arg(long, conflicts_with = "backend")]
    pub codex: bool,
    /// Cursor builds, without the self-review, the sprint contracts and the opening questions
    #[arg(long, conflicts_with_all = ["backend", "codex"])]
    pub cursor: bool,
    /// Only review a commit or range, else your uncommitted edits, else the last commit. A task that you name is marked done if it passes
    #[arg(long)]
    pub reviewer_only: bool,
    /// Let a builder use its own automatic permission mode, inside the sandbox
    #[arg(long)]
    pub auto_mode: bool,
    /// Run ready tasks at once, as every run does unless it is sequential
    #[arg(long, conflicts_with = "sequential")]
    pub team: bool,
    /// Skip the opening questions; consent is still asked
    #[arg(long)]
    pub no_discuss: bool,
    #[command(flatten)]
    pub start: Start,
}

/// The flags of every command that starts a run.
#[derive(Args)]
#[command(next_help_heading = "Starting a run")]
pub struct Start {
    /// With auto, a checked and reviewed change that has no risk flag lands by itself [default: ask]
    #[arg(long, value_name = "ask|auto", value_parser = choice::<Approval>)]
    pub approve: Option<Approval>,
    /// never: only local agents; allow: consent to this run's sheet, commands included [default: ask]
    #[arg(long, value_name = "never|ask|allow", value_parser = choice::<ExternalPolicy>)]
    pub external_policy: Option<ExternalPolicy>,
    /// What kind of data the project is [default: the project's own, at first private]
    #[arg(long, value_name = "private|public|synthetic", value_parser = choice::<Classification>)]
    pub data_classification: Option<Classification>,
    /// The branch to land on, made if there is none [default: the one checked out]
    #[arg(long)]
    pub branch: Option<String>,
    /// What approving a change does [default: the project's own, at first commit]
    #[arg(long, value_name = "commit|pull-request", value_parser = choice::<nodgate_protocol::Deliver>)]
    pub deliver: Option<nodgate_protocol::Deliver>,
    /// Write approved changes to your files without committing them
    #[arg(long)]
    pub no_commit: bool,
    /// The conversation that starts it, for grouping the Inbox [default: $CODEX_THREAD_ID]
    #[arg(long, value_name = "ID")]
    pub thread_id: Option<String>,
    /// Run its jobs there. Several share the run; `local` is this computer [default: your own, at first local]
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub runner: Vec<String>,
    /// Return at once and leave the run going
    #[arg(long)]
    pub detach: bool,
}

#[derive(Args)]
pub struct Approve {
    #[arg(required_unless_present = "unflagged")]
    pub item: Option<ItemId>,
    /// Every proposal of this repository that is checked, reviewed and has no risk flag
    #[arg(long, conflicts_with_all = ["item", "message", "skip_hooks", "anyway"])]
    pub unflagged: bool,
    /// For a proposal: also approve those that it builds on
    #[arg(long)]
    pub with_parents: bool,
    #[command(flatten)]
    pub commit: Commit,
    /// For a failed trial: go on, although a command cannot start
    #[arg(long)]
    pub anyway: bool,
    /// For consent or a host: do not ask again in this project for the same or less
    #[arg(long)]
    pub remember: bool,
    /// For consent: send no prompt for this task, and run without it and what builds on it
    #[arg(long, value_name = "TASK")]
    pub leave_out: Vec<TaskId>,
    /// For consent: keep this file, folder or log from the agents
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<String>,
    /// For consent: share this file or folder, which the sheet has unticked
    #[arg(long, value_name = "PATH")]
    pub include: Vec<String>,
    /// For consent: let the checks on this runner have the files that agents do not get
    #[arg(long, value_name = "RUNNER")]
    pub send_withheld: Vec<String>,
    /// For consent: give the checks this uncommitted set-up file, such as .env
    #[arg(long, value_name = "PATH")]
    pub setup_file: Vec<String>,
    /// For consent: let set-up use your token for this package registry
    #[arg(long, value_name = "NAME")]
    pub registry_token: Vec<String>,
    /// For consent: give an agent your own instructions, skills or an MCP server, by its id on the sheet
    #[arg(long, value_name = "ID")]
    pub personal: Vec<String>,
    /// For consent: give agents none of those that an earlier sheet had ticked
    #[arg(long)]
    pub no_personal: bool,
    /// For consent: share the branch's earlier commits, searched for secrets
    #[arg(long)]
    pub history: bool,
    /// For consent: do not share them, although the sheet does
    #[arg(long, conflicts_with = "history")]
    pub no_history: bool,
    /// For consent: share this file as it is, since what looks like a secret in it is none
    #[arg(long, value_name = "PATH")]
    pub release: Vec<String>,
    /// For consent, where no sandbox can start: run the commands with all your access
    #[arg(long)]
    pub unconfined: bool,
    /// For the opening questions: run only tasks of this priority or higher, and what they depend on
    #[arg(long, value_name = "required|recommended", value_parser = ["required", "recommended"], hide_possible_values = true)]
    pub only: Option<String>,
    /// For the opening questions: one task at a time
    #[arg(long)]
    pub sequential: bool,
    /// For the opening questions: build this task without looking into it first
    #[arg(long, value_name = "TASK")]
    pub skip_spike: Vec<TaskId>,
}

#[derive(Args)]
pub struct Commit {
    /// For a proposal: the commit's message, in place of the proposed one
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = crate::proposals::message)]
    pub message: Option<String>,
    /// For a proposal: do not run the commit hooks; the commit records that
    #[arg(long)]
    pub skip_hooks: bool,
}

#[derive(Subcommand)]
pub enum Daemon {
    /// Start it unless it is running
    Start,
    /// Print its process id
    Status,
    /// End it; its jobs go on, and the next one picks them up
    Stop,
    #[command(hide = true)]
    Run {
        /// Wait for the running daemon to end, and take its place
        #[arg(long)]
        queue: bool,
    },
}

/// `None` is auto.
type Parallel = Option<u32>;

fn parallel(text: &str) -> Result<Parallel, std::num::ParseIntError> {
    (text != "auto").then(|| text.parse()).transpose()
}

/// Reads a choice by the name that it has in JSON.
pub fn choice<T: DeserializeOwned>(text: &str) -> Result<T, value::Error> {
    T::deserialize(text.into_deserializer())
}
