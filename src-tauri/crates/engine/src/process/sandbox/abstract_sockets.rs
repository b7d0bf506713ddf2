//! Linux has sockets with a name and no file, such as the X server's. They belong to the network, so hiding
//! folders does not keep them from a process that shares it. Landlock does, from Linux 6.12.

#[cfg(target_os = "linux")]
fn rules() -> Option<landlock::RulesetCreated> {
    use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.scope(Scope::AbstractUnixSocket).and_then(Ruleset::create).ok()
}

/// Whether this is a system that has them and cannot close them off.
pub(super) fn stay_open() -> bool {
    #[cfg(target_os = "linux")]
    return rules().is_none();
    #[cfg(not(target_os = "linux"))]
    false
}

/// Keeps the calling thread, and every process that it starts, from those that others have opened.
pub(crate) fn close_off() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    if let Some(rules) = rules() {
        rules.restrict_self().map_err(std::io::Error::other)?;
    }
    Ok(())
}
