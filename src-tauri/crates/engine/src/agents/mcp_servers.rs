//! The MCP servers in the person's own settings for Claude Code and Codex.
//!
//! A builder gets those that are ticked. Its agent starts them, so they run in its sandbox. Their commands and
//! headers can hold keys, so those travel in variables and never on a command line.

use std::collections::BTreeMap;
use std::fs;

use nodgate_core::config::WorkerConfig;
use nodgate_core::{hosts, secrets};
use nodgate_protocol::{AllowedHost, HostSource, WorkerKind};
use serde_json::{Map, Value, json};

use super::install::AgentInstall;
use super::network::{key_for, names_a_key};
use super::products;
use crate::process::door::Key;
use crate::process::report::{items, text};
use crate::process::sandbox::{self, DoorTerms, Host};
use crate::process::secrets_in_env;

/// Not `Debug`, since it can hold a key.
pub(super) struct Server {
    /// On the sheet.
    pub id: String,
    pub name: String,
    settings: Value,
}

/// What a turn needs in order to start its servers.
#[derive(Default)]
pub(super) struct Servers {
    /// By name, in the agent's own terms.
    pub settings: Map<String, Value>,
    pub env: BTreeMap<String, String>,
    pub installs: Vec<AgentInstall>,
    pub secrets: Vec<String>,
    /// The hosts of those that run elsewhere, and the keys in their headers.
    pub door: DoorTerms,
}

pub(super) fn of(host: &Host, worker: &WorkerConfig) -> Vec<Server> {
    let Some(product) = products::of(worker) else { return Vec::new() };
    let read = |place: &str| fs::read_to_string(product.persons_file(host, worker, place.as_ref())?).ok();
    let (all, table): (Option<Value>, _) = match worker.kind {
        // The second is there if a variable has moved its folder.
        WorkerKind::Claude => {
            let file = read(".claude/.claude.json").or_else(|| read(".claude.json"));
            (file.and_then(|file| serde_json::from_str(&file).ok()), "mcpServers")
        }
        WorkerKind::Codex => {
            (read(".codex/config.toml").and_then(|file| toml_edit::de::from_str(&file).ok()), "mcp_servers")
        }
        _ => return Vec::new(),
    };
    let server = |(name, settings): (&String, &Value)| Server {
        id: format!("{}:mcp:{name}", product.id),
        name: name.clone(),
        settings: settings.clone(),
    };
    let is_plain =
        |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    // Nodgate's own would let a builder start runs.
    let is_offered = |server: &Server| {
        is_plain(&server.name) && server.name != "nodgate" && server.settings["enabled"] != false
    };
    all.unwrap_or_default()[table].as_object().into_iter().flatten().map(server).filter(is_offered).collect()
}

impl Server {
    fn command(&self) -> Vec<String> {
        let words = [&self.settings["command"]].into_iter().chain(items(&self.settings["args"]));
        words.filter_map(|word| word.as_str().map(str::to_owned)).collect()
    }

    fn table(&self, name: &str) -> BTreeMap<String, String> {
        serde_json::from_value(self.settings[name].clone()).unwrap_or_default()
    }

    fn url(&self) -> Option<&str> {
        self.settings["url"].as_str()
    }

    /// Its command or its address.
    pub fn describe(&self) -> String {
        let address = self.url().and_then(|url| url.split('?').next()).map(str::to_owned);
        secrets::redact(&address.unwrap_or_else(|| self.command().join(" "))).into_owned()
    }
}

pub(super) fn ticked(host: &Host, worker: &WorkerConfig, ticked: &[String]) -> Servers {
    let mut servers = Servers::default();
    let all = if ticked.is_empty() { Vec::new() } else { of(host, worker) };
    for server in all.iter().filter(|server| ticked.contains(&server.id)) {
        let mut settings = match server.url() {
            Some(url) => servers.remote(worker.kind, server, url),
            None => servers.local(host, worker, server),
        };
        if worker.kind == WorkerKind::Codex {
            // Nobody is there to be asked.
            settings["default_tools_approval_mode"] = "approve".into();
            for name in ["enabled_tools", "disabled_tools", "startup_timeout_sec", "tool_timeout_sec"] {
                server.settings.get(name).into_iter().for_each(|value| settings[name] = value.clone());
            }
        }
        servers.settings.insert(server.name.clone(), settings);
    }
    servers
}

impl Servers {
    /// The name of a new variable that holds `value`.
    fn variable(&mut self, value: String) -> String {
        let name = format!("NODGATE_MCP_{}_SECRET", self.env.len());
        self.env.insert(name.clone(), value);
        name
    }

    fn local(&mut self, host: &Host, worker: &WorkerConfig, server: &Server) -> Value {
        let program =
            WorkerConfig { command: server.command(), ..WorkerConfig::new("mcp", WorkerKind::Command) };
        let install = AgentInstall::of(host, &program);
        let argv = install.as_ref().map_or(&program.command, |install| &install.argv);
        let command = shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_default();
        let mut env = server.table("env");
        env.retain(|name, _| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'));
        self.secrets.extend(secrets_in_env(&env));
        self.keep_keys_outside(worker, server, &mut env);
        self.installs.extend(install);
        let script = self.variable(format!("{}exec {command}", sandbox::exports(&env)));
        let mut settings = json!({"command": "/bin/sh", "args": ["-c", format!("eval \"${script}\"")]});
        if worker.kind == WorkerKind::Codex {
            settings["env_vars"] = json!([script]);
        }
        settings
    }

    /// A key goes to the addresses in the server's own settings, to the worker's `allow_hosts`, and to the service that
    /// it is named after, as `GITHUB_TOKEN` is after github.com. That opens none of those hosts.
    fn keep_keys_outside(
        &mut self,
        worker: &WorkerConfig,
        server: &Server,
        env: &mut BTreeMap<String, String>,
    ) {
        let own = server
            .command()
            .into_iter()
            .chain(env.values().cloned())
            .filter(|word| hosts::of_url(word).is_some());
        let named = Vec::from_iter(own.chain(worker.allow_hosts.clone()));
        for (name, value) in
            env.iter_mut().filter(|(name, value)| names_a_key(name) && value.len() >= Key::SHORTEST)
        {
            let service = name.split_once('_').map(|(first, _)| first.to_ascii_lowercase());
            let service = service
                .filter(|first| server.name.contains(first) || server.command().concat().contains(first));
            let hosts =
                service.iter().flat_map(|service| [format!("{service}.com"), format!("*.{service}.com")]);
            let key = key_for(value, &Vec::from_iter(hosts.chain(named.clone())));
            value.clone_from(&key.stand_in);
            self.door.keys.push(key);
        }
    }

    /// A server's headers, with stand-ins in those that carry credentials.
    fn headers(&mut self, server: &Server, table: &str, url: &str) -> BTreeMap<String, String> {
        let mut headers = server.table(table);
        for (_, value) in
            headers.iter_mut().filter(|(name, value)| Key::may_be_in(name) && value.len() >= Key::SHORTEST)
        {
            let key = key_for(value, &[url.into()]);
            self.secrets.push(std::mem::replace(value, key.stand_in.clone()));
            self.door.keys.push(key);
        }
        headers
    }

    fn remote(&mut self, kind: WorkerKind, server: &Server, url: &str) -> Value {
        self.door.hosts.extend(hosts::of_url(url).map(|host| AllowedHost::new(host, HostSource::Person)));
        if kind == WorkerKind::Codex {
            let headers = self.headers(server, "http_headers", url).into_iter();
            let headers: BTreeMap<_, _> = headers.map(|(name, value)| (name, self.variable(value))).collect();
            return json!({"url": url, "env_http_headers": headers});
        }
        let headers = self.headers(server, "headers", url);
        let mut expanded = |value: String| format!("${{{}}}", self.variable(value));
        let headers: BTreeMap<_, _> =
            headers.into_iter().map(|(name, value)| (name, expanded(value))).collect();
        let transport = if text(&server.settings["type"]) == "sse" { "sse" } else { "http" };
        json!({"type": transport, "url": expanded(url.into()), "headers": headers})
    }
}
