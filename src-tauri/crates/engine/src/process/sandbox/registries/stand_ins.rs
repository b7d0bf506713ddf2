//! Taking the tokens out of set-up's copy of the settings, for its door to add.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nodgate_core::hosts;
use nodgate_protocol::{AllowedHost, HostSource};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::RegistrySettings;
use super::hosts::ecosystem_of;
use crate::process::door::Key;
use crate::process::sandbox::DoorTerms;

impl RegistrySettings {
    /// Puts stand-ins in place of the `ticked` registries' tokens. Each token goes only to its own registry.
    pub fn leave_tokens_at_the_door(&mut self, ticked: &[String], door: &mut DoorTerms) {
        for registry in ticked {
            let own = hosts::pattern(registry)
                .filter(|_| ecosystem_of(registry).is_none() || registry.contains(['.', ':']));
            door.hosts.extend(own.iter().map(|host| AllowedHost::new(host, HostSource::Person)));
            let hosts = own.map_or_else(|| hosts_for_name(registry, &door.hosts), |host| vec![host]);
            let tokens = self.tokens.get(registry).into_iter().flatten();
            let mut secrets =
                Vec::from_iter(BTreeSet::from_iter(tokens.flat_map(|token| secret_parts(token))));
            // One can hold another.
            secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
            for secret in secrets.iter().filter(|secret| secret.len() >= Key::SHORTEST) {
                // Two registries can share a token, which then has one stand-in.
                match door.keys.iter_mut().find(|key| key.is(secret)) {
                    Some(key) => key.hosts.extend(hosts.clone()),
                    None => door.keys.extend(self.replace(secret, &hosts, &door.hosts)),
                }
            }
        }
    }

    fn holds(&self, text: &str) -> bool {
        self.files.values().chain(self.variables.values()).any(|setting| setting.contains(text))
    }

    /// `None` if the settings do not spell it this way.
    fn replace(&mut self, written: &str, hosts: &[String], allowed: &[AllowedHost]) -> Option<Key> {
        // npm decodes this field, and tools decode the password in an address, before they send them.
        let is_encoded = self.holds(&format!("_password={written}"));
        let decoded = BASE64_STANDARD.decode(written).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let mut key = Key::new(&match decoded.filter(|_| is_encoded) {
            Some(password) => password,
            None if self.holds(&format!("{written}@")) => {
                percent_decode_str(written).decode_utf8_lossy().into()
            }
            None => written.into(),
        });
        key.hosts = hosts.into();
        key.is_in_path = self.holds(&format!("/{written}/"));
        let is_plain = |host: &&String| {
            let address = format!("http://{host}");
            let mut indexes = allowed.iter().filter_map(|allowed| allowed.index.as_ref());
            self.holds(&address) || indexes.any(|index| index.starts_with(&address))
        };
        key.plain_hosts = hosts.iter().filter(is_plain).cloned().collect();

        let in_json = Value::from(written).to_string();
        let spellings = [written, &in_json[1..in_json.len() - 1], &super::xml::escaped(written)];
        let is_held = spellings.iter().any(|spelling| self.holds(spelling));
        let stand_in = if is_encoded { BASE64_STANDARD.encode(&key.stand_in) } else { key.stand_in.clone() };
        for setting in self.files.values_mut().chain(self.variables.values_mut()) {
            spellings.iter().for_each(|spelling| *setting = setting.replace(spelling, &stand_in));
        }
        is_held.then_some(key)
    }
}

/// For a token that is kept under a name, such as "acme (Cargo)" or "$NPM_TOKEN": the registries that settings name
/// for its tool. A host that only a lock file names gets none.
fn hosts_for_name(registry: &str, allowed: &[AllowedHost]) -> Vec<String> {
    let ecosystem = ecosystem_of(registry.rsplit('(').next().unwrap_or(registry));
    let fits = |host: &&AllowedHost| {
        ecosystem.is_some() && host.ecosystem == ecosystem && host.source != HostSource::LockFile
    };
    let fitting = Vec::from_iter(allowed.iter().filter(fits));
    // The person's own settings know a registry's name best. A variable is there for the project's settings to use.
    let is_own = |host: &AllowedHost| host.source == HostSource::Person;
    let has_own = !registry.starts_with('$') && fitting.iter().any(|host| is_own(host));
    fitting.into_iter().filter(|host| !has_own || is_own(host)).map(|host| host.host.clone()).collect()
}

/// What of a setting is sent as the secret, without the user's name and the words around it.
fn secret_parts(token: &str) -> Vec<String> {
    fn leaves(value: &Value) -> Vec<String> {
        let fields = value.as_object().into_iter().flatten().filter(|(name, _)| *name != "username");
        value
            .as_str()
            .map(str::to_owned)
            .into_iter()
            .chain(fields.flat_map(|(_, field)| leaves(field)))
            .collect()
    }
    if let Ok(sign_ins @ Value::Object(_)) = serde_json::from_str(token) {
        return leaves(&sign_ins);
    }
    let of_nuget = token.split(';').find_map(|field| field.trim().strip_prefix("Password="));
    let password =
        token.split_once(':').map(|(_, password)| password).filter(|password| !password.is_empty());
    vec![of_nuget.or(token.strip_prefix("Bearer ")).or(password).unwrap_or(token).to_owned()]
}

#[cfg(test)]
mod tests {
    use nodgate_protocol::Ecosystem;

    use super::*;
    use crate::process::sandbox::Host;

    #[test]
    fn no_spelling_of_a_token_stays_in_the_settings_and_each_goes_to_its_own_registry() {
        let home = tempfile::tempdir().unwrap();
        let encoded = BASE64_STANDARD.encode("plum-for-npm");
        for (place, text) in [
            (".npmrc", &*format!("//npm.test/:username=me\n//npm.test/:_password={encoded}\n")),
            (".cargo/credentials.toml", "[registries.acme]\ntoken = 'Bearer plum-for-cargo'\n"),
            (
                ".m2/settings.xml",
                "<settings><servers><server><id>a</id><password>plum&amp;maven</password></server></servers></settings>",
            ),
        ] {
            std::fs::create_dir_all(home.path().join(place).parent().unwrap()).unwrap();
            std::fs::write(home.path().join(place), text).unwrap();
        }
        let host = Host::at(home.path(), &[("PIP_INDEX_URL", "https://me:plum%40pip@pip.test/simple")]);
        let ticked = Vec::from_iter(RegistrySettings::read(&host, &[]).tokens.into_keys());
        let mut settings = RegistrySettings::read(&host, &ticked);
        let named = [
            ("own.test", Ecosystem::Rust, HostSource::Person),
            ("theirs.test", Ecosystem::Rust, HostSource::Project),
            ("maven.test", Ecosystem::Java, HostSource::Project),
            ("locked.test", Ecosystem::Java, HostSource::LockFile),
        ];
        let hosts = named.map(|(host, ecosystem, source)| AllowedHost {
            ecosystem: Some(ecosystem),
            ..AllowedHost::new(host, source)
        });
        let mut door = DoorTerms { hosts: hosts.into(), ..DoorTerms::default() };
        settings.leave_tokens_at_the_door(&ticked, &mut door);

        assert!(!settings.holds("plum") && !settings.holds(&encoded));
        let goes_to = |value| {
            door.keys
                .iter()
                .find(|key| key.is(value))
                .map(|key| Vec::from_iter(BTreeSet::from_iter(key.hosts.clone())).join(" "))
                .unwrap_or_default()
        };
        assert_eq!(
            ["plum-for-npm", "plum-for-cargo", "plum&maven", "plum@pip"].map(goes_to),
            ["npm.test", "own.test", "maven.test", "pip.test"]
        );
    }
}
