//! What a confined process may reach over the network.

use std::collections::BTreeMap;
use std::path::Path;

use nodgate_protocol::{AllowedHost, Context, Result};

use super::survey::HostSurvey;
use super::{Host, Program, has_own_loopback};
use crate::process::door::{DoorPlan, DoorSpec, Key, Place, Proxies};

/// Below a process's scratch folder.
pub(super) const CERTIFICATES: &str = "certificates";
pub(super) const OPENING_DOOR: &str = "open a job's way to the network";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NetworkPolicy {
    /// A loopback interface, and nothing else.
    #[default]
    Loopback,
    /// That, and the door of its supervisor.
    Door,
    /// Whatever this computer can reach. Only for a vendor's program that is given no project and no prompt.
    Open,
}

impl NetworkPolicy {
    /// From the `network` flag that settings, grants and stored processes hold.
    pub fn from_flag(network: bool) -> Self {
        if network { Self::Door } else { Self::Loopback }
    }

    /// Whether consent to this policy is also consent to `wanted`.
    pub fn covers(self, wanted: Self) -> bool {
        self == wanted || wanted == Self::Loopback
    }
}

/// What a process's door lets by.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DoorTerms {
    pub hosts: Vec<AllowedHost>,
    pub keys: Vec<Key>,
    /// The ports that the process serves on are opened on this computer's loopback.
    pub publishes: bool,
}

/// What only a process with a supervisor has, and so the only kind that can have a door.
pub(crate) struct Entrance<'a> {
    pub nodgate: &'a Path,
    /// The hosts that the person has allowed so far by answering questions.
    pub answers: &'a [String],
}

impl Entrance<'_> {
    /// Makes the door, and has `program` start behind it. `env` holds the process's own variables.
    pub(super) fn open(
        self,
        (host, survey): (&Host, &HostSurvey),
        program: &mut Program,
        env: &BTreeMap<String, String>,
        scratch: &Path,
    ) -> Result<DoorSpec> {
        let confinement = &mut program.confinement;
        let terms = std::mem::take(&mut confinement.door);
        let is_inside = has_own_loopback(confinement.network);
        let folder = scratch.join(CERTIFICATES);
        confinement.read.extend((!terms.keys.is_empty()).then(|| folder.clone()));
        let place = if is_inside { Place::OwnLoopback } else { Place::SharedLoopback };
        let door = self.plan(place, (host, survey), terms, env).carry_out(&folder).context(OPENING_DOOR)?;
        if is_inside {
            confinement.read.push(self.nodgate.into());
            let nodgate = self.nodgate.to_string_lossy().into_owned();
            program.argv.splice(..0, [nodgate].into_iter().chain(door.entrance()));
        }
        Ok(door)
    }

    pub(super) fn plan(
        &self,
        place: Place,
        (host, survey): (&Host, &HostSurvey),
        DoorTerms { hosts, keys, publishes }: DoorTerms,
        env: &BTreeMap<String, String>,
    ) -> DoorPlan<'_> {
        let own = super::environment::CERTIFICATES.iter().filter_map(|name| Some(env.get(*name)?.into()));
        DoorPlan {
            place,
            hosts,
            answers: self.answers,
            keys,
            proxies: Proxies::of([&host.vars, env]),
            tool_proxies: survey.sources_of_packages.proxies.clone(),
            trusted: host.certificates().chain(own).chain(survey.registries.local_paths.clone()).collect(),
            publishes,
        }
    }
}

/// Changes all of a process's environment to use its door.
pub(super) fn lead_through(door: &DoorSpec, env: &mut BTreeMap<String, String>, scratch: &Path) {
    door.lead_through(env, &scratch.join(CERTIFICATES));
}
