//! The variables and servers that a project asks for.
//!
//! A repository chooses them, so they are never in the environment of the program that starts the sandbox.
//! They travel as the text of a script, which a shell inside the sandbox runs before the process's own program.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nodgate_protocol::{Environment, Service};

use super::{Host, services};

/// Holds that script, which keeps its values off every command line.
const SCRIPT_VARIABLE: &str = "NODGATE_PROVISION";

/// The sandbox's own, which a project cannot set.
const RESERVED: &[&str] = &["HOME", "PATH", "TMPDIR"];

#[derive(Clone, Default)]
pub(crate) struct Provision {
    /// With the addresses of this process's servers in them.
    pub variables: BTreeMap<String, String>,
    /// Shell code that starts the servers.
    servers: String,
}

impl Provision {
    /// `shares_network` says that the process's loopback is this computer's, so that its servers need ports of their own.
    pub(super) fn new(host: &Host, environment: &Environment, shares_network: bool) -> Self {
        Self::with(|service| services::find(host, service), environment, shares_network)
    }

    /// `find` gives a server's program.
    pub(super) fn with(
        find: impl Fn(Service) -> Result<PathBuf, String>,
        environment: &Environment,
        shares_network: bool,
    ) -> Self {
        let mut variables = environment.variables.clone();
        variables.retain(|name, value| may_be_set(name) && !value.contains('\0'));
        let servers = services::script(find, &environment.services, shares_network, &mut variables);
        Self { variables, servers }
    }

    pub(super) fn has_servers(&self) -> bool {
        !self.servers.is_empty()
    }

    /// Makes `argv` start behind the script, and returns the variable that it needs for that.
    pub(super) fn wrap(&self, argv: &mut Vec<String>) -> Option<(String, String)> {
        if self.variables.is_empty() && !self.has_servers() {
            return None;
        }
        let exports = exports(&self.variables);
        let script = if self.has_servers() {
            // This shell outlives the process's program, to stop the servers in good order.
            format!("{}\n({exports}exec \"$@\")\nexit\n", self.servers)
        } else {
            format!("{exports}exec \"$@\"\n")
        };
        let shell = crate::platform::shell(|| Host::current().find("git", &[]));
        let start = format!("eval \"unset {SCRIPT_VARIABLE}; ${SCRIPT_VARIABLE}\"");
        argv.splice(..0, [shell.to_string_lossy().into_owned(), "-c".into(), start, "sh".into()]);
        Some((SCRIPT_VARIABLE.into(), script))
    }
}

/// Shell code that sets the variables of a [`Provision`].
pub(crate) fn exports(variables: &BTreeMap<String, String>) -> String {
    variables.iter().map(|(name, value)| format!("export {name}={}\n", quoted(value))).collect()
}

pub(crate) fn quoted(value: &str) -> String {
    format!("'{}'", value.replace('\'', r"'\''"))
}

fn may_be_set(name: &str) -> bool {
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let upper = name.to_ascii_uppercase();
    is_name && !RESERVED.contains(&&*upper) && !upper.starts_with("NODGATE_")
}
