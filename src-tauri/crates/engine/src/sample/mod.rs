//! The sample project, for people who have no agent yet. Its practice agents are ordinary `command`
//! workers, so the run that they take part in is a real one.

use std::path::{Path, PathBuf};

use git2::{IndexAddOption, Repository, RepositoryInitOptions};
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Role, WorkerKind, language};

use crate::error::EngineResult;

const FILES: [(&str, &str); 5] = [
    (".agents/config.toml", include_str!("project/.agents/config.toml")),
    ("Plans.md", include_str!("project/Plans.md")),
    ("README.md", include_str!("project/README.md")),
    ("check.sh", include_str!("project/check.sh")),
    ("index.html", include_str!("project/index.html")),
];

/// Makes a new repository in `samples`. Earlier samples are left as they are.
pub(crate) fn create(samples: &Path) -> EngineResult<PathBuf> {
    std::fs::create_dir_all(samples)?;
    let mut root = samples.join("Sample bakery");
    let mut number = 1;
    while let Err(cause) = std::fs::create_dir(&root) {
        if cause.kind() != std::io::ErrorKind::AlreadyExists {
            return Err(cause.into());
        }
        number += 1;
        root = samples.join(format!("Sample bakery {number}"));
    }
    std::fs::create_dir(root.join(".agents"))?;
    for (path, content) in FILES {
        let content = if path.ends_with(".md") { language::document(content) } else { content.to_owned() };
        std::fs::write(root.join(path), content)?;
    }

    let repo = Repository::init_opts(&root, RepositoryInitOptions::new().initial_head("main")?)?;
    // The sample must work for someone who has never set git up, and whatever they have set.
    let mut config = repo.config()?;
    if repo.signature().is_err() {
        config.set_str("user.name", "Nodgate sample")?;
        config.set_str("user.email", "sample@localhost")?;
    }
    config.set_bool("commit.gpgsign", false)?;
    config.set_str("core.hooksPath", ".git/hooks")?;
    let mut index = repo.index()?;
    index.add_all(FILES.map(|file| file.0), IndexAddOption::FORCE, None)?;
    index.write()?;
    let author = repo.signature()?;
    let tree = repo.find_tree(index.write_tree()?)?;
    repo.commit(Some("HEAD"), &author, &author, "Start the bakery's website\n", &tree, &[])?;
    Ok(root)
}

pub(crate) fn workers() -> Vec<WorkerConfig> {
    let program = crate::upgrade::own_program().to_string_lossy().into_owned();
    let worker = |role: Role| WorkerConfig {
        command: vec![program.clone(), "practice".to_owned()],
        provider: Some("local".to_owned()),
        roles: vec![role],
        scripted: true,
        ..WorkerConfig::new(role.as_str(), WorkerKind::Command)
    };
    vec![worker(Role::Builder), worker(Role::Reviewer)]
}
