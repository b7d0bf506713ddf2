//! An agent from nothing but a key.

use std::cmp::Reverse;

use nodgate_protocol::{ApiProtocol, WorkerKind};

use super::WorkerConfig;

pub struct KeyProvider {
    id: &'static str,
    protocol: ApiProtocol,
    /// How its keys begin, and no other provider's. A bare `sk-` is used by many.
    prefixes: &'static [&'static str],
    /// The variable by which its own tools are sent to a gateway.
    pub address_variable: &'static str,
    /// What its address needs after that variable's value.
    path: &'static str,
    /// The name of its all-round models, up to their version.
    family: &'static str,
}

const PROVIDERS: [KeyProvider; 2] = [
    KeyProvider {
        id: "anthropic",
        protocol: ApiProtocol::Anthropic,
        prefixes: &["sk-ant-api"],
        address_variable: "ANTHROPIC_BASE_URL",
        path: "/v1",
        family: "claude-sonnet-",
    },
    KeyProvider {
        id: "openai",
        protocol: ApiProtocol::Openai,
        prefixes: &["sk-proj-", "sk-svcacct-"],
        address_variable: "OPENAI_BASE_URL",
        path: "",
        family: "gpt-",
    },
];

impl KeyProvider {
    pub fn of(key: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|provider| provider.prefixes.iter().any(|prefix| key.starts_with(prefix)))
    }

    /// Without a model yet.
    pub fn worker(&self, gateway: Option<&str>) -> WorkerConfig {
        let url = gateway.map(|address| format!("{}{}", address.trim_end_matches('/'), self.path));
        WorkerConfig {
            protocol: self.protocol,
            keyring: true,
            url,
            ..WorkerConfig::new(self.id, WorkerKind::Api)
        }
    }

    /// The newest all-round model, or else the first of those `listed`.
    pub fn usual_model<'a>(&self, listed: &'a [String]) -> Option<&'a String> {
        let version = |name: &str| {
            let parts =
                name.strip_prefix(self.family)?.split(['-', '.']).map(|part| part.parse::<u32>().ok());
            // A date may follow the version.
            Some(Vec::from_iter(
                parts.collect::<Option<Vec<_>>>()?.into_iter().take_while(|&part| part < 100),
            ))
        };
        let newest = listed.iter().filter_map(|name| Some((version(name)?, Reverse(name.len()), name))).max();
        newest.map(|(.., name)| name).or(listed.first())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_could_be_another_providers_is_taken_for_nobodys() {
        let provider = |key| KeyProvider::of(key).map(|provider| provider.id);
        assert_eq!(["sk-ant-api03-x", "sk-proj-x"].map(provider), [Some("anthropic"), Some("openai")]);
        assert_eq!(["sk-or-v1-x", "sk-0123", "sk-ant-oat01-x", ""].map(provider), [None; 4]);
    }

    #[test]
    fn the_newest_all_round_model_is_chosen() {
        let choice = |provider: &KeyProvider, listed: &str| {
            provider.usual_model(&Vec::from_iter(listed.split(' ').map(str::to_owned))).cloned().unwrap()
        };
        let [anthropic, openai] = &PROVIDERS;
        let claudes = "claude-opus-4-6 claude-sonnet-4-20250514 claude-sonnet-4-5-20250929 claude-haiku-4-5";
        assert_eq!(choice(anthropic, claudes), "claude-sonnet-4-5-20250929");
        assert_eq!(
            choice(openai, "whisper-1 gpt-4o gpt-5.2-2025-12-11 gpt-5.2 gpt-5.3-mini gpt-5"),
            "gpt-5.2"
        );
        assert_eq!(choice(openai, "own other"), "own");
    }
}
