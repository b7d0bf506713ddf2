//! `project/create`: a repository for a person who has only an idea.

use std::fs;
use std::path::PathBuf;

use nodgate_core::modes::conversation;
use nodgate_protocol::methods::{Handle, ProjectCreate, ProjectOpen};
use nodgate_protocol::{Identity, Project, Result};

use crate::error::EngineError;
use crate::git::tracking;
use crate::plans::create::stem;
use crate::projects::identity;
use crate::runtime::Engine;

const WORDS_IN_NAME: usize = 5;

impl Handle<ProjectCreate> for Engine {
    fn handle(&self, ProjectCreate { idea, into }: ProjectCreate) -> Result<Project> {
        let request = conversation::request(1, &idea)?.plan;
        let words: Vec<_> = request.title.split_whitespace().take(WORDS_IN_NAME).collect();
        let name = Some(stem(&words.join(" "))).filter(|name| !name.starts_with('-') && !name.is_empty());
        let name = name.unwrap_or("project".to_owned());
        let into = into.map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default();
        let mut folder = into.join(&name);
        for number in 2.. {
            if folder.symlink_metadata().is_err() {
                break;
            }
            folder = into.join(format!("{name}-{number}"));
        }
        fs::create_dir(&folder)
            .and_then(|()| fs::write(folder.join("README.md"), format!("{}\n", request.brief)))
            .map_err(|cause| EngineError::of_file(&folder, &cause))?;
        let author = identity(&self.home)?.unwrap_or_else(account);
        // The folder is made again once the person has mended what was wrong.
        tracking::track(&folder, Some(author)).inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
        let project = self.handle(ProjectOpen { path: folder.to_string_lossy().into_owned() })?;
        self.project(&project.id)?.keep_last_resort_identity(&account())?;
        Ok(project)
    }
}

/// The person's account on this computer. A project that begins here has nobody else to name them to.
fn account() -> Identity {
    let home = std::env::home_dir().unwrap_or_default();
    let name = home.file_name().map_or(String::new(), |name| name.to_string_lossy().into_owned());
    let name =
        Some(name.trim_matches(|letter: char| !letter.is_alphanumeric())).filter(|name| !name.is_empty());
    Identity { name: name.unwrap_or("Owner").to_owned(), email: "owner@localhost".to_owned() }
}
