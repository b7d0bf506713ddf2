//! Reading and writing a plan file. A reader sees the old text or the new, never a mixture, and an edit
//! is made again on top of whatever was saved elsewhere meanwhile.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use nodgate_core::plan::{MAX_BYTES, too_large};
use nodgate_protocol::{Error, ErrorCode, Result, t, text};

const ATTEMPTS: usize = 5;

/// Not a project's, since the person's settings file is saved here too. It covers one small file's rewrite.
static WRITING: Mutex<()> = Mutex::new(());

pub fn load(path: &Path) -> Result<String> {
    let name = path.display();
    let unreadable = |cause: io::Error| match cause.kind() {
        io::ErrorKind::NotFound => Error::new(ErrorCode::PlanMissing, text!("There is no plan at {name}."))
            .hint(text!("Check the file's name, or start one with \"New plan\".")),
        _ => Error::new(ErrorCode::PlanInvalid, text!("Could not read {name}: {cause}"))
            .hint(text!("Check that you are allowed to open the file.")),
    };
    // Opening a pipe would wait for ever.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(Error::new(ErrorCode::PlanInvalid, text!("{name} is not a file."))
            .hint(text!("Name the plan's own file, such as Plans.md.")));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|cause| {
        let valid = &cause.as_bytes()[..cause.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|byte| **byte == b'\n').count();
        Error::new(ErrorCode::PlanInvalid, text!("{name} is not UTF-8 text (see line {line})."))
            .hint(text!("Open it in an editor and save it with the encoding UTF-8."))
    })
}

/// Replaces the file's text with what `edit` makes of it. `edit` may be called more than once.
pub fn update(path: &Path, edit: impl Fn(&str) -> Result<String>) -> Result<()> {
    let _turn = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    let unwritable = |cause: io::Error| {
        Error::new(ErrorCode::PlanInvalid, text!("Could not save {path}: {cause}", path = path.display()))
            .hint(crate::error::hint(Some(cause.kind())))
    };
    remove_abandoned_drafts(path);
    for _ in 0..ATTEMPTS {
        let old = load(path)?;
        let new = edit(&old)?;
        if new == old {
            return Ok(());
        }
        if new.len() > MAX_BYTES {
            return Err(too_large());
        }
        // Renaming over a link would replace the link rather than the file.
        let target = dunce::canonicalize(path).map_err(unwritable)?;
        let draft = draft(&target, &new).map_err(unwritable)?;
        // Editors take no lock, so the last look comes after the slow work and just before the rename.
        if load(path)? == old {
            return crate::platform::replace(draft, &target).map_err(unwritable);
        }
    }
    Err(Error::new(
        ErrorCode::PlanChanged,
        text!("{path} keeps changing, so it was not saved.", path = path.display()),
    )
    .hint(text!("Try again once the other program has finished with it.")))
}

const DRAFT: &str = ".nodgate-draft-";

/// A draft is locked for as long as its writer lives.
fn remove_abandoned_drafts(path: &Path) {
    let folder = dunce::canonicalize(path).ok().and_then(|target| target.parent()?.read_dir().ok());
    for file in folder.into_iter().flatten().flatten() {
        let is_draft = file.file_name().to_string_lossy().starts_with(DRAFT) && file.path().is_file();
        if is_draft && fs::File::open(file.path()).is_ok_and(|draft| draft.try_lock().is_ok()) {
            fs::remove_file(file.path()).ok();
        }
    }
}

fn draft(target: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let permissions = fs::metadata(target)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, t!("the file is read-only")));
    }
    let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(target.parent().unwrap_or(target))?;
    draft.as_file().lock()?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
