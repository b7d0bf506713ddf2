//! One of the person's workers, as their own settings file describes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nodgate_protocol::{ApiProtocol, Prices, Role, Worker, WorkerKind, t};
use schemars::JsonSchema;
use serde::Deserialize;
use url::{Host, Position, Url};

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkerConfig {
    /// Its name. Required.
    pub id: String,
    /// What it is. Required.
    pub kind: WorkerKind,
    /// The program, by name or full path, and its first arguments. Required for `acp` and `command`.
    #[serde(default)]
    pub command: Vec<String>,
    /// Who receives the data. `local` is your statement that nothing leaves the machine. Without it, the vendor,
    /// an `api` worker's host, or `unknown`.
    pub provider: Option<String>,
    /// What it may be asked to be.
    #[serde(default = "every_role")]
    pub roles: Vec<Role>,
    /// Passed to the agent. Required for `api`.
    #[serde(default)]
    pub model: String,
    /// Added to the worker's scrubbed environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Further folders that it may read and write, in every role. Here and in `command`, `~/` is your home folder.
    #[serde(default)]
    pub allow_paths: Vec<PathBuf>,
    /// Further hosts that it may reach, as `name`, `name:port` or `*.name`.
    #[serde(default)]
    pub allow_hosts: Vec<String>,
    /// For `api`: the address up to its `/v1`. Without it, that of the protocol's own vendor.
    pub url: Option<String>,
    /// For `api`. `openai` is Chat Completions, but Responses at OpenAI itself.
    #[serde(default)]
    pub protocol: ApiProtocol,
    /// For `api`: the most that one request holds, at three bytes a token. Without it, 120000.
    pub context_tokens: Option<usize>,
    /// Its key is in the system's keyring.
    #[serde(default)]
    pub keyring: bool,
    /// Its key is in this variable of the daemon's environment.
    pub key_env: Option<String>,
    /// The variable in which its program expects the key, where that is not the usual one.
    pub key_as: Option<String>,
    /// Its program is installed on your runners, and is not looked for on this computer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_runner: bool,
    /// For an agent that states no cost itself.
    pub prices: Option<Prices>,
    /// For a worker that one run made from another, the id under which their key is kept.
    #[serde(skip)]
    pub made_from: Option<String>,
    /// Set for the sample's practice agents only; no file can claim it.
    #[serde(skip)]
    pub scripted: bool,
}

fn every_role() -> Vec<Role> {
    Role::ALL.into()
}

impl WorkerConfig {
    /// A worker with every default.
    pub fn new(id: &str, kind: WorkerKind) -> Self {
        Self {
            id: id.to_owned(),
            kind,
            command: Vec::new(),
            provider: None,
            roles: every_role(),
            model: String::new(),
            env: BTreeMap::new(),
            allow_paths: Vec::new(),
            allow_hosts: Vec::new(),
            url: None,
            protocol: ApiProtocol::default(),
            context_tokens: None,
            keyring: false,
            key_env: None,
            key_as: None,
            on_runner: false,
            prices: None,
            made_from: None,
            scripted: false,
        }
    }

    pub fn has_key(&self) -> bool {
        self.keyring || self.key_env.is_some()
    }

    pub fn api_url(&self) -> &str {
        self.url.as_deref().unwrap_or(match self.protocol {
            ApiProtocol::Anthropic => "https://api.anthropic.com/v1",
            ApiProtocol::Openai | ApiProtocol::Responses => "https://api.openai.com/v1",
        })
    }

    /// With its port, if it has one.
    pub fn api_host(&self) -> String {
        let Ok(url) = Url::parse(self.api_url()) else { return String::new() };
        url[Position::BeforeHost..Position::AfterPort].to_owned()
    }

    /// What is wrong with it, as the end of a sentence. It quotes no value, since that could be a key.
    pub fn fault(&self) -> Option<&'static str> {
        let is_variable = |name: &String| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let prices =
            self.prices.iter().flat_map(|prices| [prices.input, prices.output, prices.cached.unwrap_or(0.0)]);
        Some(match self.kind {
            _ if self.id.trim().is_empty() => t!("needs a name"),
            WorkerKind::Command | WorkerKind::Acp if self.command.is_empty() => {
                t!("needs a program, as in command = [\"/path/to/program\"]")
            }
            _ if self.allow_paths.iter().any(|path| !path.is_absolute() && !path.starts_with("~")) => {
                t!("has a relative path in allow_paths")
            }
            _ if self.allow_hosts.iter().any(|host| crate::hosts::pattern(host).is_none()) => {
                t!("has an entry in allow_hosts that is not name, name:port or *.name")
            }
            _ if self.keyring && self.key_env.is_some() => {
                t!("has both keyring and key_env, and can use only one")
            }
            _ if !self.key_env.iter().chain(&self.key_as).all(is_variable) => {
                t!("needs the name of a variable in key_env and key_as, not its value")
            }
            _ if prices.into_iter().any(|price| !(0.0..1e9).contains(&price)) => {
                t!("has a price below zero, or none that can be paid")
            }
            WorkerKind::Api if self.model.is_empty() => t!("needs a model"),
            WorkerKind::Api => return self.url_fault(),
            _ if self.url.is_some() => t!("has a url, which only a worker of the kind api can use"),
            _ => return None,
        })
    }

    pub fn url_fault(&self) -> Option<&'static str> {
        let Some(url) =
            Url::parse(self.api_url()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        else {
            return Some(t!("needs an address that starts with https:// or http://"));
        };
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Some(t!("has a password or a query in its address. Keys belong in the keyring"));
        }
        (self.provider.as_deref() == Some("local") && !self.is_on_this_machine())
            .then_some(t!("is called local, but its address is not on this computer"))
    }

    /// Ollama takes such a model's requests on this computer, and passes them on to its own service.
    pub fn has_cloud_model(&self) -> bool {
        let tag = self.model.rsplit_once(':').map(|(_, tag)| tag.trim().to_ascii_lowercase());
        tag.is_some_and(|tag| tag == "cloud" || tag.ends_with("-cloud"))
    }

    pub fn is_on_this_machine(&self) -> bool {
        Url::parse(self.api_url()).is_ok_and(|url| match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        })
    }

    /// What clients and runs may know of it. The environment stays out, since it can hold a key.
    pub fn describe(&self) -> Worker {
        let host = self.api_host();
        let (usual_id, product, provider) = match (self.kind, self.id.as_str()) {
            (WorkerKind::Claude, _) => ("claude", "Claude Code", "anthropic"),
            (WorkerKind::Codex, _) => ("codex", "Codex", "openai"),
            (WorkerKind::Cursor, _) => ("cursor", "Cursor", "cursor"),
            (WorkerKind::Api, _) if host == "api.anthropic.com" => {
                ("anthropic", "Anthropic API", "anthropic")
            }
            (WorkerKind::Api, _) if host == "api.openai.com" => ("openai", "OpenAI API", "openai"),
            // A server on this machine can pass requests on, so only the person can call it local.
            (WorkerKind::Api, id @ "api") if host != "local" && !host.is_empty() => {
                (id, host.as_str(), host.as_str())
            }
            (WorkerKind::Api, id) if host != "local" => (id, id, host.as_str()),
            (WorkerKind::Acp, id @ "opencode") => (id, "OpenCode", "unknown"),
            (WorkerKind::Acp, id @ "gemini") => (id, "Gemini CLI", "unknown"),
            // A program that does not say where its data goes is not taken to be local.
            (_, id) => (id, id, "unknown"),
        };
        let name = match () {
            () if self.scripted => format!("Practice {} (scripted)", self.id),
            () if self.id == usual_id => product.to_owned(),
            () => format!("{product} ({})", self.id),
        };
        Worker {
            id: self.id.as_str().into(),
            name,
            kind: self.kind,
            provider: match self.provider.as_deref().filter(|own| !own.trim().is_empty()) {
                Some("local") if self.has_cloud_model() => "ollama.com",
                stated => stated.unwrap_or(provider),
            }
            .to_owned(),
            roles: self.roles.clone(),
            model: Some(self.model.clone()).filter(|model| !model.is_empty()),
            scripted: self.scripted,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::UserConfig;

    #[test]
    fn an_api_worker_is_local_only_if_it_says_so_and_its_address_is_on_this_machine() {
        let provider = |url: &str, more: &str| {
            let text = format!("[[workers]]\nid = 'a'\nkind = 'api'\nmodel = 'm'\nurl = '{url}'\n{more}");
            UserConfig::parse("c.toml", &text).map(|config| config.workers[0].describe().provider).ok()
        };
        assert_eq!(provider("http://127.0.0.1:1/v1", "").as_deref(), Some("127.0.0.1:1"));
        assert_eq!(provider("http://local/v1", "").as_deref(), Some("unknown"));
        assert_eq!(provider("http://[::1]:1/v1", "provider = 'local'").as_deref(), Some("local"));
        for url in ["http://localhost.example/v1", "http://localhost@far.example/", "localhost:1"] {
            assert_eq!(provider(url, "provider = 'local'"), None, "{url}");
        }
    }

    #[test]
    fn a_cloud_model_behind_a_local_ollama_is_not_local() {
        let provider = |model: &str| {
            let worker = WorkerConfig::new("ollama", WorkerKind::Api);
            WorkerConfig { provider: Some("local".into()), model: model.into(), ..worker }.describe().provider
        };
        let models = ["gpt-oss:120b-cloud", "glm-4.6:cloud", "cloud:7b"];
        assert_eq!(models.map(provider), ["ollama.com", "ollama.com", "local"]);
    }

    #[test]
    fn a_command_worker_is_external_unless_it_says_otherwise() {
        assert!(!WorkerConfig::new("mine", WorkerKind::Command).describe().is_local());
    }
}
