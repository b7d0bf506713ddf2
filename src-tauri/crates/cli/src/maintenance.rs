//! The project's git commands, its classification, and Nodgate's disk space.

use clap::Subcommand;
use indicatif::HumanBytes;
use nodgate_core::paths::within;
use nodgate_core::words::{count, list};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::Session;
use crate::items::section;
use crate::reply::Reply;

#[derive(Subcommand)]
pub enum Git {
    /// Show the branch, the unsaved edits and what is unpublished
    Status,
    /// Commit your edits, leaving out secrets, records of people and installed dependencies
    Save {
        /// The commit's message
        #[arg(long, short)]
        message: Option<String>,
        /// Do not save this file or folder
        #[arg(long, value_name = "PATH")]
        exclude: Vec<String>,
        /// Save this file, although it looks private
        #[arg(long, value_name = "PATH")]
        include: Vec<String>,
    },
    /// Give the name and address for commits, where git has none
    Identity {
        /// Your name
        name: String,
        /// Your e-mail address
        email: String,
    },
    /// Switch to a branch, making it if there is none
    Switch {
        /// The branch's name
        branch: String,
    },
    /// Get the latest from the remote; on a conflict nothing changes
    Pull,
    /// Have an agent merge the latest commits where they clash with yours
    SortOut(crate::args::Start),
    /// Publish the branch, unless its new commits seem to hold a secret
    Push {
        /// Send this file all the same, since what looks like a secret in it is none
        #[arg(long, value_name = "PATH")]
        release: Vec<String>,
    },
    /// Start tracking a folder that is no repository
    Track {
        /// Only list what would be tracked and what would be ignored
        #[arg(long)]
        dry_run: bool,
    },
}

pub fn git(session: &Session, chore: Git) -> Result<Reply> {
    let client = &session.client;
    let state = match chore {
        Git::Status => client.call(GitRead { project: session.project()? }),
        Git::Save { message, exclude, include } => save(session, message, &exclude, &include),
        Git::Switch { branch } => client.call(GitSwitch { project: session.project()?, branch }),
        Git::Pull => client.call(GitPull { project: session.project()? }),
        Git::SortOut(flags) => {
            let project = session.project()?;
            let begin = |options| client.call(GitSortOut { project, options });
            return crate::runs::start_with(session, RunOptions::default(), &flags, begin);
        }
        Git::Push { release } => client
            .call(GitPush { project: session.project()?, released: release })
            .map_err(|error| match &error.hint {
                Some(hint) if error.code == ErrorCode::HoldsSecret => {
                    let hint = hint.clone().then(t!("To do that, add --release PATH for each file."));
                    error.hint(hint)
                }
                _ => error,
            }),
        Git::Track { dry_run } => return track(session, dry_run),
        Git::Identity { name, email } => {
            let identity = Identity { name, email };
            client.call(GitIdentify { identity: identity.clone() })?;
            return Ok(Reply::new(identity, t!("Kept for commits wherever git has no name of its own.")));
        }
    }?;
    let mut text =
        state.branch.as_ref().map_or(t!("Not on a branch.").to_owned(), |branch| t!("On {branch}."));
    if !state.edits.is_empty() {
        text += &t!("\nUnsaved edits: {edits}", edits = list(&state.edits));
    }
    text += section(t!("Saved only with --include"), state.doubtful.iter().map(reason)).trim_end();
    if let Some(remote) = &state.remote {
        text += &t!(
            "\n{commits} to publish to {remote}, {behind} to get.",
            commits = count(state.ahead as usize, "commit"),
            behind = state.behind
        );
    }
    Ok(Reply::new(state, text))
}

fn reason(file: &Withheld) -> String {
    format!("{}: {}", file.path, file.reason)
}

fn save(
    session: &Session,
    message: Option<String>,
    exclude: &[String],
    include: &[String],
) -> Result<GitState> {
    let project = session.project()?;
    let GitState { mut edits, mut doubtful, .. } =
        session.client.call(GitRead { project: project.clone() })?;
    if let Some(path) =
        exclude.iter().chain(include).find(|path| !edits.iter().any(|edit| within(edit, path)))
    {
        let error = Error::new(ErrorCode::BadUsage, t!("{path} is not among the edits that can be saved."));
        return Err(error.hint(t!("`nodgate git status` lists those.")));
    }
    doubtful.retain(|file| !include.contains(&file.path));
    edits.retain(|edit| {
        !exclude.iter().chain(doubtful.iter().map(|file| &file.path)).any(|out| within(edit, out))
    });
    if edits.is_empty() && !doubtful.is_empty() {
        let files = doubtful.iter().map(reason).collect::<Vec<_>>().join("\n");
        let error = Error::new(ErrorCode::NothingToDo, t!("Every edit was left out.\n{files}"));
        return Err(error.hint(t!("Take out what is private, or save a file as it is with --include PATH.")));
    }
    session.client.call(GitSave { project, message, paths: Some(edits) })
}

fn track(session: &Session, dry_run: bool) -> Result<Reply> {
    let path = session.folder.to_string_lossy().into_owned();
    let survey = session.client.call(FolderSurvey { path: path.clone() })?;
    let files = count(survey.files.len(), "file");
    let size = HumanBytes(survey.bytes);
    let mut text = if dry_run {
        survey.files.iter().map(|file| format!("  {file}\n")).collect::<String>()
            + &t!("Would track {files}, {size}.")
    } else {
        session.client.call(FolderTrack { path })?;
        t!("Tracking {files}, {size}.")
    };
    text.extend(
        survey
            .ignored
            .iter()
            .map(|file| t!("\nIgnored: {path} ({reason})", path = file.path, reason = file.reason)),
    );
    Ok(Reply::new(survey, text))
}

pub fn classify(session: &Session, classification: Classification) -> Result<Reply> {
    let project = session.client.call(ProjectClassify { project: session.project()?, classification })?;
    let text = t!(
        "{name} now counts as {classification}.",
        name = project.name,
        classification = classification.word()
    );
    Ok(Reply::new(project, text))
}

pub fn disk(session: &Session, free: bool) -> Result<Reply> {
    let used = if free { session.client.call(DiskFree {}) } else { session.client.call(DiskRead {}) }?;
    let [workspaces, logs, records, freeable] =
        [used.workspaces, used.logs, used.records, used.freeable].map(HumanBytes);
    let text = t!(
        "Workspaces           {workspaces}\nLogs                 {logs}\nPatches and records  {records}\n\
         `nodgate disk --free` gives back {freeable}."
    );
    Ok(Reply::new(used, text))
}
