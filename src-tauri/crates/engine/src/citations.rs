//! A judge that points at a line of a file that does not exist has not read the work.

use git2::{Oid, Repository};
use nodgate_core::evidence::criteria;
use nodgate_core::{answers, paths};
use nodgate_protocol::{Failure, FailureCategory, FailureCode, text};
use serde_json::{Value, json};

use crate::git::tree;

/// `trees` are the project without and with the work. Paths are often shortened, so any file of the same name
/// will do. The answer counts as garbled: it is asked for again, and then another judge is.
pub fn verify(repo: &Repository, trees: [Oid; 2], answer: &Value) -> Result<(), Failure> {
    let mut cited = answers::cited_files(answer);
    for id in trees {
        cited.retain(|path| !matches!(tree::find(repo, id, path), Ok(Some(_))));
    }
    let name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_lowercase();
    for id in trees {
        if !cited.is_empty() {
            let names: Vec<_> =
                tree::changes(repo, None, Some(id))?.iter().map(|file| name(&file.path)).collect();
            cited.retain(|path| !names.contains(&name(path)));
        }
    }
    cited.first().map_or(Ok(()), |path| {
        let message = text!("It cites {path:.200}, which is not in the project.");
        Err(Failure::new(FailureCategory::Worker, FailureCode::MalformedAnswer, message))
    })
}

/// Keeps the citations for criteria whose quote is in the file, each with the line where it is. `view` is the work
/// as the judge had it.
pub fn keep_found(repo: &Repository, view: Oid, answer: &mut Value) {
    let Some(citations) = answer.get_mut("citations").and_then(Value::as_array_mut) else { return };
    citations.retain_mut(|citation| {
        let found = || {
            let path = paths::relative(citation["path"].as_str()?.trim_start_matches("/workspace/")).ok()?;
            let content = tree::read(repo, view, &path).ok()??;
            let near = citation["line"].as_u64().unwrap_or_default() as usize;
            Some((
                path,
                criteria::line_of(&String::from_utf8_lossy(&content), citation["quote"].as_str()?, near)?,
            ))
        };
        found()
            .map(|(path, line)| {
                *citation = json!({"criterion": citation["criterion"], "path": path, "line": line})
            })
            .is_some()
    });
}
