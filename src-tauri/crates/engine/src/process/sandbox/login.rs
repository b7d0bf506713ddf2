//! What the person's login shell knows of their tools, which a program that starts from a launcher does not inherit.
//!
//! Only `PATH` and the variables of toolchains and registries are kept, so any other key that a profile
//! exports stays there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use nodgate_protocol::t;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{HelperProcess, HostSurvey, registries, toolchains};
use crate::records;

const DEADLINE: Duration = Duration::from_secs(5);
/// Profiles print greetings, so the answer is marked.
const MARK: &str = "nodgate-path-follows";

static PROFILE: Mutex<Option<Profile>> = Mutex::new(None);

/// Not `Debug`, since it can hold a registry's token.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Profile {
    pub path: Vec<PathBuf>,
    pub tool_variables: BTreeMap<String, String>,
}

/// The shell is asked the first time.
pub(super) fn profile() -> Profile {
    PROFILE.lock().get_or_insert_with(|| ask().unwrap_or_default()).clone()
}

/// An error is a sentence, and leaves the last answer standing.
pub(crate) fn refresh() -> Result<(), String> {
    let answer = ask();
    let mut profile = PROFILE.lock();
    let profile = profile.get_or_insert_default();
    HostSurvey::forget();
    *profile = answer?;
    Ok(())
}

/// On a runner: asks the shell, and keeps its answer in `file`, so that no job waits for a profile. The settings for
/// registries are left out, since a job there has the person's computer's.
pub(crate) fn remember(file: &Path) -> Result<(), String> {
    refresh()?;
    let mut profile = profile();
    profile.tool_variables.retain(|name, _| toolchains::reads_variable(name));
    records::save(file, &profile).map_err(|error| error.0.message.to_string())
}

/// Takes what was [remembered](remember), or else nothing, in place of asking.
pub(crate) fn recall(file: &Path) {
    *PROFILE.lock() = Some(records::load(file).ok().flatten().unwrap_or_default());
}

fn ask() -> Result<Profile, String> {
    let Some(shell) = crate::platform::login_shell() else {
        return Ok(Profile::default());
    };
    let mut command = Command::new(&shell);
    // Version managers set themselves up only in an interactive shell.
    command.args(["-l", "-i", "-c", &format!("echo; /usr/bin/env; echo {MARK}; /usr/bin/env printenv PATH")]);
    command.env("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
    let shell = shell.display();
    let ended = HelperProcess::start(command).and_then(|helper| helper.wait(DEADLINE));
    let said = ended.map_err(|cause| t!("Your shell, {shell}, did not start: {cause}."))?;
    let said = said.ok_or_else(|| {
        t!(
            "Your shell, {shell}, did not get through its profile in {seconds} seconds.",
            seconds = DEADLINE.as_secs()
        )
    })?;
    let path = said.output.lines().skip_while(|line| !line.ends_with(MARK)).nth(1);
    let path = path.ok_or_else(|| t!("Your shell, {shell}, did not tell its PATH."))?;
    let variables = said.output.lines().filter_map(|line| line.split_once('='));
    let for_tools =
        variables.filter(|(name, _)| toolchains::reads_variable(name) || registries::reads_variable(name));
    Ok(Profile {
        path: std::env::split_paths(path).collect(),
        tool_variables: for_tools.map(|(name, value)| (name.into(), value.into())).collect(),
    })
}
