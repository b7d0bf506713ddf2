//! `project/create`: a repository for a person who has only an idea.

use std::fs;
use std::path::PathBuf;

use nodgate_core::modes::conversation;
use nodgate_protocol::methods::{FolderTrack, Handle, ProjectCreate};
use nodgate_protocol::{Project, Result};

use crate::error::EngineError;
use crate::plans::create::stem;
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
        // The folder is made again once the person has mended what was wrong, such as a missing name for commits.
        self.handle(FolderTrack { path: folder.to_string_lossy().into_owned() })
            .inspect_err(|_| drop(fs::remove_dir_all(&folder)))
    }
}
