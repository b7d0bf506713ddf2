//! The reflector's lessons. They live in a file of the project, since they are the person's to edit.

use nodgate_core::answers::contract as reading;
use nodgate_core::modes::contract::LESSONS;
use nodgate_protocol::*;
use serde_json::Value;

use super::files;
use crate::error::EngineResult;
use crate::projects::{ProjectContext, read_settings};

/// All of it goes into every prompt.
const LONGEST: usize = 40 << 10;

/// A link could bring in a file from elsewhere, so it reads as no lessons.
pub(crate) fn read(project: &ProjectContext) -> EngineResult<String> {
    let file = project.root().join(LESSONS);
    if file.is_symlink() { Ok(String::new()) } else { read_settings(&file) }
}

pub(crate) fn update(
    project: &ProjectContext,
    edit: impl FnOnce(String) -> Result<String>,
) -> EngineResult<Lessons> {
    let _writing = project.locks.lessons.lock();
    let text = edit(read(project)?)?;
    if text.len() > LONGEST {
        let error = Error::new(
            ErrorCode::BadUsage,
            text!("The lessons would be longer than {kilobytes} kB.", kilobytes = LONGEST >> 10),
        );
        return Err(error.hint(text!("Remove those that no longer matter.")).into());
    }
    files::ignore_audit_log(&project.checkout()?)?;
    files::write(project.root(), LESSONS, &text)?;
    Ok(Lessons { path: LESSONS.to_owned(), text })
}

/// The rest of a reflection stands even if its lessons do not fit.
pub fn keep_lessons(project: &ProjectContext, answer: &Value) {
    if let Err(error) = update(project, |kept| Ok(reading::with_lessons(&kept, answer))) {
        tracing::warn!(error = %error.0, "could not keep the lessons");
    }
}
