//! The project's instructions for agents, as far as a prompt must carry them.

use std::collections::BTreeSet;

use git2::{Oid, Repository};

use crate::agents::instructions::{self, AGENTS_MD, CLAUDE_MD};
use crate::error::EngineResult;
use crate::git::tree;

pub(super) const LONGEST_FILE: usize = 40 << 10;
const MOST_FILES: usize = 20;

/// AGENTS.md, CLAUDE.md and what they import, each once, less what the agent gets by loading `self_loaded`.
/// `tree_of` names the tree in which to look for one of the two.
pub(super) fn text(
    repo: &Repository,
    tree_of: impl Fn(&str) -> Oid,
    self_loaded: Option<&str>,
) -> EngineResult<String> {
    let mut known = BTreeSet::new();
    if let Some(name) = self_loaded {
        // Only CLAUDE.md's own program follows imports.
        let most = if name == CLAUDE_MD { MOST_FILES } else { 1 };
        known.extend(with_imports(repo, tree_of(name), name)?.into_iter().take(most).map(|file| file.path));
    }
    let mut parts = Vec::new();
    for name in [AGENTS_MD, CLAUDE_MD] {
        let files = with_imports(repo, tree_of(name), name)?.into_iter();
        let new = files.filter(|file| known.insert(file.path.clone()));
        parts.extend(new.map(|file| format!("<!-- {} -->\n{}", file.path, file.text)));
    }
    Ok(parts.join("\n\n"))
}

struct File {
    /// Once links are followed.
    path: String,
    text: String,
}

fn with_imports(repo: &Repository, root: Oid, name: &str) -> EngineResult<Vec<File>> {
    let mut files: Vec<File> = Vec::new();
    let mut pending = vec![name.to_owned()];
    while let Some(named) = pending.pop().filter(|_| files.len() < MOST_FILES) {
        if let Some(path) = tree::resolve(repo, root, &named)?
            && files.iter().all(|file| file.path != path)
            && let Some(bytes) = tree::read(repo, root, &path)?.filter(|bytes| !bytes.contains(&0))
        {
            let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_FILE)]).into_owned();
            let imports = instructions::imports(&text).rev();
            pending.extend(imports.map(|import| tree::join(tree::parent(&path), import)));
            files.push(File { path, text });
        }
    }
    Ok(files)
}
