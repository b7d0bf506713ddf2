//! Lets `?` carry the errors of git, SQLite and the file system up to where they become a refusal or a
//! job's failure.

use std::io::{self, ErrorKind};

use nodgate_protocol::{Error, ErrorCode, Failure, Text, text};

#[derive(Debug)]
pub struct EngineError(pub Error);

pub type EngineResult<T> = Result<T, EngineError>;

/// What to do about a failure. `kind` is the system's own cause, where there is one.
pub fn hint(kind: Option<ErrorKind>) -> Text {
    match kind {
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            text!("The disk is full. Make room, which Settings can help with, then try again.")
        }
        Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            text!("Check that you are allowed to change that file and its folder, then try again.")
        }
        Some(ErrorKind::NotFound) => text!("Check that the project's folder is still there, then try again."),
        _ => text!("Try again. If it happens again, report it with the diagnostics from Settings."),
    }
}

/// Git and libgit2 pass on the system's words for a cause, and not its code.
pub fn kind_in(message: &str) -> Option<ErrorKind> {
    const WORDS: [(&str, ErrorKind); 5] = [
        ("No space left", ErrorKind::StorageFull),
        ("Out of diskspace", ErrorKind::StorageFull),
        ("quota exceeded", ErrorKind::QuotaExceeded),
        ("Read-only file system", ErrorKind::ReadOnlyFilesystem),
        // With a reason in brackets it is a server that refused.
        ("Permission denied\n", ErrorKind::PermissionDenied),
    ];
    let lines = format!("{message}\n");
    WORDS.into_iter().find(|(words, _)| lines.contains(words)).map(|(_, kind)| kind)
}

impl EngineError {
    fn new(what: Text, cause: &dyn std::fmt::Display, kind: Option<ErrorKind>) -> Self {
        Self(
            Error::new(ErrorCode::Internal, Text::join([what, cause.to_string().into()], ": "))
                .hint(hint(kind)),
        )
    }

    pub fn of_file(path: &std::path::Path, cause: &io::Error) -> Self {
        let what = text!("{path} could not be read or written", path = path.display());
        Self::new(what, cause, Some(cause.kind()))
    }

    pub fn damaged(cause: &dyn std::fmt::Display) -> Self {
        let error = Error::new(ErrorCode::DataUnreadable, text!("A stored record is damaged: {cause}."));
        Self(
            error.hint(text!(
                "It was set aside, and everything else goes on. Do that part of the work again."
            )),
        )
    }

    pub fn is_damage(&self) -> bool {
        self.0.code == ErrorCode::DataUnreadable
    }
}

impl From<io::Error> for EngineError {
    fn from(cause: io::Error) -> Self {
        Self::new(text!("A file could not be read or written"), &cause, Some(cause.kind()))
    }
}

impl From<git2::Error> for EngineError {
    fn from(cause: git2::Error) -> Self {
        Self::new(text!("Git reported a problem"), &cause, kind_in(cause.message()))
    }
}

impl From<rusqlite::Error> for EngineError {
    fn from(cause: rusqlite::Error) -> Self {
        if let rusqlite::Error::FromSqlConversionFailure(_, _, cause) = &cause {
            return Self::damaged(cause);
        }
        let is_full = cause.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull);
        Self::new(
            text!("Nodgate's database reported a problem"),
            &cause,
            is_full.then_some(ErrorKind::StorageFull),
        )
    }
}

impl From<serde_json::Error> for EngineError {
    fn from(cause: serde_json::Error) -> Self {
        Self::new(text!("A stored record could not be read or written"), &cause, cause.io_error_kind())
    }
}

impl From<Error> for EngineError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        error.0
    }
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        error.0.into()
    }
}
