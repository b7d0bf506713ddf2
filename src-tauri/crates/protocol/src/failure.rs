//! Why work did not succeed. A failure is data, not an error: its category decides retry and blame.

use crate::*;

nouns! {
    pub struct Failure {
        pub category: FailureCategory,
        /// For a usage limit, where the provider named a time.
        pub reset: Option<Box<Reset>>,
        pub code: FailureCode,
        pub message: Text,
        /// The next step for the person.
        pub hint: Option<Text>,
        /// What only an expert can use, such as an exit code.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub details: Option<Box<Text>>,
    }

    #[derive(Copy, Eq)]
    pub enum FailureCategory {
        /// The agent crashed, hung, gave up or answered nonsense.
        Worker,
        /// A check or a reviewer turned the work down.
        Rejection,
        /// Signed out or out of credit. Only the person can mend it.
        Account,
        /// A usage limit or an outage, which passes by itself.
        Provider,
        /// The machine or the repository: a missing program, a full disk.
        Environment,
        /// The provider, or an organisation's policy, refused the call.
        Refused,
        /// No grant covers it.
        Consent,
        /// It does not combine with other changes.
        Conflict,
        /// The job was cut short by a crash or restart.
        Interrupted,
    }

    /// A stable name for programs.
    #[derive(Copy, Eq)]
    pub enum FailureCode {
        AdvisedToStop,
        AlreadyFailing,
        AskedAgain,
        BranchBusy,
        Cancelled, CannotStart,
        ChangesRequested,
        CheckFailed,
        CommandMissing,
        Conflict,
        ContractRefused,
        Crashed,
        ExitCode,
        FilterFailed,
        Flaky,
        GaveUp,
        GivenUp,
        HookFailed,
        HookObjects,
        HookUnstable,
        PullRequestClosed,
        Inconclusive,
        Interrupted,
        MalformedAnswer,
        MissingContext,
        MissingKey,
        NoAnswer,
        NoChange,
        NoCredit,
        NoSandbox,
        NoTests,
        NotGranted,
        NotStarted,
        OutOfScope,
        Outage,
        OverBudget,
        OverLimit,
        Plateau,
        ProgramMissing,
        Refused,
        SelfReview,
        SessionLost,
        SetupFailed,
        SignedOut, StillGoing,
        Silent,
        TimedOut,
        UsageLimit,
        WorkerGone,
        /// Why an autonomous session stopped.
        #[serde(untagged)]
        Stopped(StopKind),
        /// A refusal that a job ran into.
        #[serde(untagged)]
        Error(ErrorCode),
    }
}

impl Failure {
    pub fn new(category: FailureCategory, code: FailureCode, message: impl Into<Text>) -> Self {
        Self { category, reset: None, code, message: message.into(), hint: None, details: None }
    }

    pub fn details(self, details: Text) -> Self {
        Self { details: Some(Box::new(details)), ..self }
    }

    pub fn hint(self, hint: impl Into<Text>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// What went wrong around a job, rather than in it, is never the worker's fault.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = Self::new(FailureCategory::Environment, FailureCode::Error(error.code), error.message);
        Self { hint: error.hint, ..failure }
    }
}

impl std::fmt::Display for FailureCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        serde::Serialize::serialize(self, formatter)
    }
}
