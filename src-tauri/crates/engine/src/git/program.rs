//! Running the git program. It never prompts, takes every path literally, and runs none of the person's
//! hooks unless it is told to.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use git2::{Oid, Signature};
use nodgate_core::secrets;
use nodgate_protocol::{Error, ErrorCode, Identity, t, text};

use crate::error::{self, EngineResult};
use crate::platform::{self, Group};
use crate::process::sandbox::Host;

/// With fewer bytes than this free, a disk counts as full.
const FULL_BELOW: u64 = 64 << 10;

pub struct Git {
    /// For messages.
    name: &'static str,
    command: Command,
    arguments: Vec<OsString>,
    hooks: bool,
    allows_no: bool,
    deadline: Option<Duration>,
}

impl Git {
    pub fn new(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = Host::current().command("git");
        command.args(["--literal-pathspecs", "-c", "user.useConfigOnly=true", "-c", "core.longpaths=true"]);
        // The daemon may have been started from a git hook, where these point at that repository.
        for variable in
            ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"]
        {
            command.env_remove(variable);
        }
        command.env("GIT_TERMINAL_PROMPT", "0").current_dir(folder).stdin(Stdio::null());
        let arguments = arguments.iter().map(Into::into).collect();
        Self { name: "Git", command, arguments, hooks: false, allows_no: false, deadline: None }
    }

    /// Another program that is asked one thing.
    pub fn program(name: &'static str, arguments: &[&str]) -> Self {
        let mut command = Host::current().command(name);
        command.stdin(Stdio::null());
        Self { name, command, ..Self::new(Path::new("."), arguments).with_hooks() }
    }

    /// A setting that other users of the computer cannot read in the list of processes.
    pub fn secret_setting(mut self, setting: Option<&(String, String)>) -> Self {
        if let Some((key, value)) = setting {
            self.command.envs([
                ("GIT_CONFIG_COUNT", "1"),
                ("GIT_CONFIG_KEY_0", key),
                ("GIT_CONFIG_VALUE_0", value),
            ]);
        }
        self
    }

    pub fn author(mut self, author: Option<&Signature>) -> Self {
        if let Some(author) = author {
            let [name, email] = [author.name_bytes(), author.email_bytes()].map(String::from_utf8_lossy);
            let at = author.when();
            let zone = author.when().offset_minutes().abs();
            let date = format!("@{} {}{:02}{:02}", at.seconds(), at.sign(), zone / 60, zone % 60);
            self.command.envs([
                ("GIT_AUTHOR_NAME", &*name),
                ("GIT_AUTHOR_EMAIL", &email),
                ("GIT_AUTHOR_DATE", &date),
            ]);
        }
        self
    }

    pub fn input(mut self, bytes: &[u8]) -> EngineResult<Self> {
        let mut file = platform::anonymous_file()?;
        file.write_all(bytes)?;
        file.rewind()?;
        self.command.stdin(file);
        Ok(self)
    }

    /// The input of a command that was given `-z --stdin`.
    pub fn paths(self, paths: &[impl AsRef<str>]) -> EngineResult<Self> {
        self.input(paths.iter().flat_map(|path| [path.as_ref(), "\0"]).collect::<String>().as_bytes())
    }

    pub fn variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.command.args(["-c", &format!("{key}={value}")]);
        self
    }

    /// For a command whose exit code 1 is an answer, such as "none" or "it conflicts".
    pub fn allow_no(self) -> Self {
        Self { allows_no: true, ..self }
    }

    /// Uses this file in place of the person's index.
    pub fn index(mut self, file: &Path) -> Self {
        self.command.env("GIT_INDEX_FILE", file).args(["-c", "core.splitIndex=false"]);
        self
    }

    pub fn identity(mut self, identity: Option<&Identity>) -> Self {
        if let Some(Identity { name, email }) = identity {
            self.command.args(["-c", &format!("user.name={name}"), "-c", &format!("user.email={email}")]);
        }
        self
    }

    /// For what the person does themselves, with a button in place of a terminal.
    pub fn with_hooks(self) -> Self {
        Self { hooks: true, ..self }
    }

    /// For a command that waits on another program or on the network.
    pub fn deadline(self, deadline: Option<Duration>) -> Self {
        Self { deadline, ..self }
    }

    pub fn run(self) -> EngineResult<()> {
        self.output().map(drop)
    }

    pub fn id(self) -> EngineResult<Oid> {
        Ok(self.text()?.parse()?)
    }

    pub fn text(self) -> EngineResult<String> {
        Ok(String::from_utf8_lossy(&self.output()?).trim().to_owned())
    }

    /// The records of a command that was given `-z`.
    pub fn records(self) -> EngineResult<Vec<String>> {
        let output = self.output()?;
        let records = output.split(|&byte| byte == 0).filter(|record| !record.is_empty());
        Ok(records.map(|record| String::from_utf8_lossy(record).into_owned()).collect())
    }

    pub fn output(mut self) -> EngineResult<Vec<u8>> {
        if !self.hooks {
            self.command.args(["-c", &format!("core.hooksPath={}", platform::NOWHERE)]);
        }
        // Files, unlike pipes, are not held open by a helper that git leaves behind.
        let mut output = platform::anonymous_file()?;
        let mut errors = platform::anonymous_file()?;
        self.command.args(&self.arguments).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        let folder = self.command.get_current_dir().map(Path::to_owned);
        let status = await_exit(self.command, self.deadline).map_err(|cause| {
            let message = text!("The git program could not be started: {cause}.");
            Error::new(ErrorCode::RepositoryNotReady, message).hint(text!("Install git, then try again."))
        })?;
        let status = status
            .ok_or_else(|| refused(t!("{program} got no answer in time.", program = self.name), None))?;
        if status.success() || (self.allows_no && status.code() == Some(1)) {
            return contents(&mut output);
        }
        let said = [contents(&mut errors)?, contents(&mut output)?].concat();
        let said = secrets::redact(String::from_utf8_lossy(&said).trim()).into_owned();
        // Git does not always say why it could not write a file.
        let is_full =
            folder.is_some_and(|folder| fs4::available_space(folder).is_ok_and(|free| free < FULL_BELOW));
        let cause = error::kind_in(&said).or(is_full.then_some(io::ErrorKind::StorageFull));
        Err(refused(t!("{program} said: {said}", program = self.name), cause).into())
    }
}

fn refused(message: String, cause: Option<io::ErrorKind>) -> Error {
    let hint = match cause {
        Some(_) => error::hint(cause),
        None => text!("Close other programs that are using the project, then try again."),
    };
    Error::new(ErrorCode::NotLanded, message).hint(hint)
}

fn contents(file: &mut File) -> EngineResult<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `None` if it was stopped at the deadline.
fn await_exit(mut command: Command, deadline: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let Some(deadline) = deadline else { return command.status().map(Some) };
    let (sender, ended) = mpsc::channel();
    let group = Group::spawn(command, move |status| drop(sender.send(status)))?;
    let status = ended.recv_timeout(deadline).ok();
    if status.is_none() {
        // Git removes its lock files, and what it was waiting for ends with it.
        group.terminate();
        ended.recv().ok();
    }
    status.transpose()
}
