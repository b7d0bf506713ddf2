//! A clone of the repository and a home for Nodgate, both thrown away afterwards. The person's own home stays
//! in force, so that their toolchains and registry settings are found.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{prompts, worker};
use crate::shell;

pub const BRANCH: &str = "replay";
pub const PLAN: &str = "replay-plan.md";
const SETTINGS: &str = ".agents/config.toml";

pub struct Scratch {
    folder: TempDir,
    nodgate: PathBuf,
}

impl Scratch {
    pub fn new(repository: &Path, nodgate: PathBuf, keep: bool) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("replay-").disable_cleanup(keep).tempdir()?;
        let scratch = Self { folder, nodgate };
        clone(repository, &scratch.repo())?;
        let settings = [
            ("user.name", "Replay"),
            ("user.email", "replay@localhost"),
            ("commit.gpgsign", "false"),
            ("gc.auto", "0"),
        ];
        for (key, value) in settings {
            scratch.git(&["config", key, value])?;
        }
        scratch.set_up_workers()?;
        Ok(scratch)
    }

    fn set_up_workers(&self) -> Result<()> {
        let shared = self.folder().join("worker");
        fs::create_dir_all(&shared)?;
        // A copy, so that the sandbox need not show the target folder, and a build cannot replace it.
        let program = shared.join(format!("worker{}", std::env::consts::EXE_SUFFIX));
        fs::copy(std::env::current_exe()?, &program)?;
        let command = json!([program, "replay-worker", self.spool()]);
        let mut config = "language = 'en'\n".to_owned();
        for role in ["builder", "reviewer"] {
            config += &format!(
                "[[workers]]\nid = '{role}'\nkind = 'command'\nprovider = 'local'\nroles = ['{role}']\n\
                 command = {command}\nallow_paths = {}\n",
                json!([shared])
            );
        }
        fs::create_dir_all(self.home())?;
        Ok(fs::write(self.home().join("config.toml"), config)?)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn repo(&self) -> PathBuf {
        self.folder().join("repo")
    }

    fn home(&self) -> PathBuf {
        self.folder().join("home")
    }

    fn spool(&self) -> PathBuf {
        self.folder().join("worker/edits")
    }

    pub fn prompts(&self) -> PathBuf {
        self.spool().with_file_name(prompts::FILE)
    }

    /// Puts the branch on the commit's parent, and gives the builder the commit's edits.
    pub fn prepare(&self, commit: &str, no_checks: bool) -> Result<()> {
        self.git(&["checkout", "--quiet", "--force", "-B", BRANCH, &format!("{commit}^")])?;
        self.git(&["clean", "--quiet", "-fdx"])?;
        worker::record_edits(&self.repo(), commit, &self.spool())?;
        fs::write(
            self.repo().join(PLAN),
            "| Task | Content | Status |\n|---|---|---|\n| 1 | Make the change | cc:TODO |\n",
        )?;
        if no_checks {
            fs::create_dir_all(self.repo().join(".agents"))?;
            fs::write(
                self.repo().join(SETTINGS),
                "[ci]\ncommand = 'true'\n[workspace]\nsetup = 'true'\nservices = []\n",
            )?;
        }
        Ok(())
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        shell::output(Command::new("git").args(arguments).current_dir(self.repo()))
    }

    /// What it prints with `--json`, whatever its exit code.
    pub fn nodgate(&self, arguments: &[&str]) -> Result<Value> {
        let mut command = shell::outside_cargo(&self.nodgate);
        command.args(arguments).arg("--json").current_dir(self.repo()).env("NODGATE_HOME", self.home());
        let output = command.stdin(Stdio::null()).output().context("start nodgate")?;
        ensure!(
            !output.stdout.is_empty(),
            "nodgate {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.nodgate(&["daemon", "stop"]).ok();
    }
}

/// With the tags, from which some projects take their version.
pub fn clone(repository: &Path, to: &Path) -> Result<()> {
    shell::output(
        Command::new("git").args(["clone", "--quiet", "--no-checkout", "--"]).arg(repository).arg(to),
    )
    .map(drop)
}
