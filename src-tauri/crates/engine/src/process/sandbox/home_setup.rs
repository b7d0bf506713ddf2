//! Giving one job the person's tools and settings, and the project's variables and servers.

use std::collections::BTreeMap;
use std::path::Path;

use nodgate_protocol::{Context, Result};
use parking_lot::Mutex;

use super::environment::text;
use super::registries::RegistrySettings;
use super::survey::HostSurvey;
use super::{DoorTerms, Host, Program, create_private};

pub(super) const PLACING: &str = "give a job your tools' settings";

/// Fills the process's home, and widens `program` to what that needs. Returns the variables to start it with.
pub(super) fn prepare(
    host: &Host,
    survey: &HostSurvey,
    program: &mut Program,
    scratch: &Path,
) -> Result<BTreeMap<String, String>> {
    let mut variables = survey.variables.clone();
    let confinement = &mut program.confinement;
    let has_tokens = !confinement.registry_tokens.is_empty();
    if confinement.cache.is_none() && (has_tokens || !survey.files.is_empty()) {
        confinement.cache = Some(scratch.join("home"));
    }
    let Some(home) = &confinement.cache else { return Ok(variables) };
    // Processes that start together can share a home. The second then finds its files in place.
    static FILLING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = FILLING.lock();
    create_private(home).context("create a job's home folder")?;
    survey.files.place(home).context(PLACING)?;

    if has_tokens {
        let signed_in = signed_in(host, survey, &confinement.registry_tokens, &mut confinement.door);
        let files: Vec<_> = signed_in.files.iter().collect();
        let outside = scratch.join("registries");
        survey.files.link(home, &outside, &files).context(PLACING)?;
        confinement.write.push(outside);
        variables.extend(signed_in.variables);
    }
    Ok(variables)
}

/// The settings with stand-ins for the `ticked` registries' tokens, which go to the `door`. Of the files, only those that differ.
pub(super) fn signed_in(
    host: &Host,
    survey: &HostSurvey,
    ticked: &[String],
    door: &mut DoorTerms,
) -> RegistrySettings {
    let mut settings = RegistrySettings::read(host, ticked);
    settings.leave_tokens_at_the_door(ticked, door);
    settings.files.retain(|place, content| survey.registries.files.get(place) != Some(content));
    settings
}

/// Java takes the home folder from the account and not from `HOME`, so its build tools have to be told.
pub(super) fn java_home_variables(home: &str) -> Vec<(String, String)> {
    let folder = |name| text(&Path::new(home).join(name));
    // Maven's launcher splits its options at spaces. Java's own variable does not, but announces itself.
    let option = if home.contains(' ') {
        ("JAVA_TOOL_OPTIONS".into(), format!("-Duser.home=\"{home}\""))
    } else {
        ("MAVEN_OPTS".into(), format!("-Duser.home={home}"))
    };
    vec![option, ("GRADLE_USER_HOME".into(), folder(".gradle")), ("MAVEN_USER_HOME".into(), folder(".m2"))]
}
