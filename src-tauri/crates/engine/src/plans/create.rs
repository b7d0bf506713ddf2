//! New files in the repository: plans, and what is attached to their tasks. None replaces a file of the
//! person's, and none is put outside the repository by way of a link.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use nodgate_core::plan::{ATTACHMENTS, new_plan};
use nodgate_protocol::{Context, Error, ErrorCode, Result, t, text};
use serde_json::{Value, json};

use super::locate::{DEFAULT_PLAN, MANIFEST, inside, manifest};
use super::update;

const MESSAGE_FILES: &str = ".agents/attachments/messages";
const LARGEST_ATTACHMENT: usize = 20 * 1024 * 1024;

/// Makes an empty plan and gives its path. One with a name is entered in the manifest.
pub fn plan(repo: &Path, name: Option<&str>) -> Result<String> {
    let taken =
        |message: String| Error::new(ErrorCode::BadUsage, message).hint(text!("Choose another name."));
    let Some(name) = name.map(str::trim) else {
        let made = write_new(repo, DEFAULT_PLAN, new_plan().as_bytes())?;
        return made
            .then(|| DEFAULT_PLAN.to_owned())
            .ok_or_else(|| taken(t!("There is already a file called {path}.", path = DEFAULT_PLAN)));
    };
    if slug(name).is_empty() {
        return Err(Error::new(ErrorCode::BadUsage, text!("A plan's name needs a letter or a digit."))
            .hint(text!("Type a short name.")));
    }
    if manifest(repo)?.contains_key(name) {
        return Err(taken(t!("There is already a plan called \"{name}\".")));
    }
    let path = format!("plans/{}.md", stem(name));
    if !write_new(repo, &path, new_plan().as_bytes())? {
        return Err(taken(t!("There is already a file called {path}.")));
    }
    write_new(repo, MANIFEST, json!({"schema_version": "plans-manifest.v1"}).to_string().as_bytes())?;
    update(&repo.join(inside(repo, Path::new(MANIFEST))?), |text| {
        let mut manifest: serde_json::Map<String, Value> =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).context("read the manifest")?;
        if let Value::Object(plans) = manifest.entry("plans").or_insert(json!({})) {
            plans.insert(name.to_owned(), json!(path));
        }
        Ok(serde_json::to_string_pretty(&manifest).context("write the manifest")? + "\n")
    })?;
    Ok(path)
}

/// Stores a file among the attachments and gives its path. The same file twice is stored once.
pub fn attachment(repo: &Path, name: &str, base64: &str) -> Result<String> {
    store(repo, ATTACHMENTS, name, base64)
}

/// The same for a file that goes with a message, in a folder that git ignores.
pub fn untracked_attachment(repo: &Path, name: &str, base64: &str) -> Result<String> {
    write_new(repo, &format!("{MESSAGE_FILES}/.gitignore"), b"*\n")?;
    store(repo, MESSAGE_FILES, name, base64)
}

fn store(repo: &Path, folder: &str, name: &str, base64: &str) -> Result<String> {
    let bytes = BASE64_STANDARD
        .decode(base64)
        .map_err(|cause| Error::new(ErrorCode::BadUsage, text!("{name} did not arrive whole: {cause}")))?;
    if bytes.len() > LARGEST_ATTACHMENT {
        return Err(Error::new(ErrorCode::BadUsage, text!("{name} is larger than 20 MB."))
            .hint(text!("Attach a smaller file, or only the part that matters.")));
    }
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let stem = Some(self::stem(stem)).filter(|stem| !stem.is_empty()).unwrap_or("file".to_owned());
    let extension = Some(slug(extension))
        .filter(|ending| !ending.is_empty())
        .map_or(String::new(), |ending| format!(".{ending}"));
    let mut count = 1;
    loop {
        let number = if count == 1 { String::new() } else { format!("-{count}") };
        let path = format!("{folder}/{stem}{number}{extension}");
        let same = || {
            let file = repo.join(&path);
            fs::symlink_metadata(&file).is_ok_and(|known| known.is_file())
                && fs::read(&file).is_ok_and(|known| known == bytes)
        };
        if write_new(repo, &path, &bytes)? || same() {
            return Ok(path);
        }
        count += 1;
    }
}

/// For a file that Nodgate keeps up to date, such as the text of an issue.
pub fn replace(repo: &Path, path: &str, bytes: &[u8]) -> Result<()> {
    if !write_new(repo, path, bytes)? {
        crate::records::replace(
            &repo.join(inside(repo, Path::new(path))?),
            bytes,
            crate::records::Kind::Durable,
        )
        .context("save the file")?;
    }
    Ok(())
}

/// A part of a name that every file system and a Markdown link can hold.
fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect()
}

/// On Windows, `con.md` is the console.
pub fn stem(name: &str) -> String {
    let slug = slug(name);
    if nodgate_core::names::fits_windows(&slug) { slug } else { slug + "-file" }
}

/// False if something is already at `path`.
fn write_new(repo: &Path, path: &str, bytes: &[u8]) -> Result<bool> {
    let failed = |cause: io::Error| {
        Error::new(ErrorCode::PlanInvalid, text!("Could not create {path}: {cause}"))
            .hint(crate::error::hint(Some(cause.kind())))
    };
    let mut folder = repo.to_owned();
    for name in Path::new(path).parent().into_iter().flatten() {
        folder.push(name);
        if !folder.exists() {
            fs::create_dir(&folder).map_err(failed)?;
        }
        inside(repo, &folder)?;
    }
    let mut builder = tempfile::Builder::new();
    if let Some(mode) = crate::platform::creation_mode() {
        builder.permissions(mode);
    }
    let mut draft = builder.prefix(".nodgate-").tempfile_in(&folder).map_err(failed)?;
    draft.write_all(bytes).and_then(|()| draft.as_file().sync_all()).map_err(failed)?;
    match draft.persist_noclobber(repo.join(path)) {
        Ok(_) => Ok(true),
        Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(refused) => Err(failed(refused.error)),
    }
}
