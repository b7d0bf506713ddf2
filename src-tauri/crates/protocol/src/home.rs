//! Where one user's config, data and socket live.

use std::path::{Path, PathBuf};

use crate::{Context, Error, ErrorCode, Result, t};

#[derive(Debug, Clone)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
}

impl Home {
    /// `NODGATE_HOME` if it is set, else the platform's folders.
    pub fn from_env() -> Result<Self> {
        if let Some(folder) = std::env::var_os("NODGATE_HOME").filter(|value| !value.is_empty()) {
            return Ok(Self::at(&std::path::absolute(folder).context("resolve NODGATE_HOME")?));
        }
        let folders = directories::ProjectDirs::from("", "", "nodgate").ok_or_else(|| {
            Error::new(ErrorCode::BadUsage, t!("This account has no home folder."))
                .hint(t!("Set NODGATE_HOME to a folder where Nodgate may keep its data."))
        })?;
        let usual = folders.data_local_dir();
        // Build tools trip over the space in "Application Support", and a socket's path must be short.
        let moves = cfg!(target_os = "macos") && !usual.join("data").exists();
        let short = std::env::home_dir().filter(|_| moves).map(|home| home.join(".nodgate"));
        Ok(Self { config: folders.config_dir().into(), data: short.unwrap_or_else(|| usual.into()) })
    }

    pub fn at(folder: &Path) -> Self {
        Self { config: folder.into(), data: folder.into() }
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// The owner-only folder of the database, socket, jobs and workspaces.
    pub fn private(&self) -> PathBuf {
        self.data.join("data")
    }

    /// Where sample projects are made. They are the person's own repositories, so not in `private`.
    pub fn samples(&self) -> PathBuf {
        self.data.join("samples")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.private().join("daemon.log")
    }

    pub fn window_log(&self) -> PathBuf {
        self.private().join("window.log")
    }
}
