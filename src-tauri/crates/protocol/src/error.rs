//! Refusals. Programs branch on the code; people read the message and the hint.

use crate::{Text, text};

nouns! {
    #[derive(Copy, Eq)]
    pub enum ErrorCode {
        BadUsage,
        NotARepository,
        /// No branch is checked out, or not the one that is needed. `git/switch` mends it.
        NoBranch,
        /// The branch that work is to be merged into was not found. `project/choose_trunk` mends it.
        NoTrunk,
        /// `git/save` mends it.
        NoCommits,
        /// `git/identify` mends it.
        NoIdentity,
        /// The person's uncommitted work is in the way. `git/save` mends it.
        LocalEdits,
        /// The remote has commits that are not here. `git/pull` mends it.
        Behind,
        /// The remote's commits clash with those here. `git/sort_out` mends it.
        Clash,
        /// A push would send what looks like a secret.
        HoldsSecret,
        /// Anything else that git stands in the way of, such as a rebase.
        RepositoryNotReady,
        PlanMissing,
        PlanInvalid,
        /// The file changed elsewhere since the caller read it.
        PlanChanged,
        NothingToDo,
        ConfigInvalid,
        NoAgent,
        /// The system's keyring is missing or locked.
        KeyringUnavailable,
        /// An installer, a sign-in, a clone or a question to a provider did not succeed.
        SetUpFailed,
        /// A hosting site has no sign-in, or refuses it. `forge/sign_in` mends it.
        ForgeSignIn,
        /// A hosting site could not be reached, or refused something else.
        ForgeFailed,
        /// An SSH host's key is unknown or has changed. `runner/trust` mends it.
        HostKey,
        RunnerUnreachable,
        /// A runner lacks something, such as a sandbox.
        RunnerFailed,
        PolicyRefused,
        /// The project allows no autonomous session. `auto/enable` mends it.
        AutonomyOff,
        RunActive,
        NotFound,
        /// The item was already decided, or a newer one replaced it.
        Stale,
        /// The proposal builds on others that have not landed.
        BuildsOnOthers,
        /// Changes that have landed build on the one to undo.
        HasDependants,
        NotLanded,
        PreviewFailed,
        DataUnreadable,
        DaemonUnreachable,
        Internal,
    }

    #[derive(thiserror::Error)]
    #[error("{message}")]
    #[ts(rename = "Refusal")]
    pub struct Error {
        pub code: ErrorCode,
        /// The cause, in plain words.
        pub message: Text,
        /// The next step.
        pub hint: Option<Text>,
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<Text>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    /// Something that was named by its id does not exist.
    pub fn missing(message: impl Into<Text>) -> Self {
        Self::new(ErrorCode::NotFound, message).hint(text!("Check the id in the Inbox or the run."))
    }

    pub fn internal(message: impl Into<Text>) -> Self {
        Self::new(ErrorCode::Internal, message)
    }

    pub fn hint(self, hint: impl Into<Text>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// Turns a library's error into an internal one that says what was being done.
pub trait Context<T> {
    /// `doing` completes the sentence "Could not ...", and the whole sentence is translated.
    fn context(self, doing: &str) -> Result<T>;
}

impl<T, E: std::fmt::Display> Context<T> for Result<T, E> {
    fn context(self, doing: &str) -> Result<T> {
        self.map_err(|cause| {
            let sentence = format!("Could not {doing}: {{cause}}");
            Error::internal(Text::message(sentence, [("cause", cause.to_string().into())]))
        })
    }
}
