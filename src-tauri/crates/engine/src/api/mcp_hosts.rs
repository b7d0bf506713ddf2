//! Registers `nodgate mcp` in the settings of the agents that the person talks to. Every other setting is
//! kept, and a file that cannot be read is left alone.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::methods::{Handle, McpHosts, McpRegister};
use nodgate_protocol::{Error, ErrorCode, McpHost, Result, WorkerKind, text};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, value};

use crate::error::EngineResult;
use crate::runtime::Engine;
use crate::{agents, records};

const SERVER: &str = "nodgate";

struct HostSettings {
    id: &'static str,
    name: &'static str,
    kind: Option<WorkerKind>,
    file: PathBuf,
    args: &'static [&'static str],
}

fn hosts() -> Vec<HostSettings> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let folder =
        |variable, usual: &str| std::env::var_os(variable).map_or_else(|| home.join(usual), PathBuf::from);
    let host = |id, name, kind, file| HostSettings { id, name, kind, file, args: &["mcp"] };
    let mut hosts = vec![
        host(
            "claude",
            "Claude Code",
            Some(WorkerKind::Claude),
            folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
        ),
        host("codex", "Codex", Some(WorkerKind::Codex), folder("CODEX_HOME", ".codex").join("config.toml")),
        // Cursor does not start a server in the project's folder.
        HostSettings {
            args: &["mcp", "--repo", "${workspaceFolder}"],
            ..host("cursor", "Cursor", None, home.join(".cursor/mcp.json"))
        },
    ];
    hosts.retain(|host| {
        let found = |kind| !agents::discover(&[WorkerConfig::new(host.id, kind)]).is_empty();
        let own_folder = host.file.parent().filter(|folder| *folder != home);
        host.file.exists() || own_folder.is_some_and(Path::is_dir) || host.kind.is_some_and(found)
    });
    hosts
}

impl HostSettings {
    fn is_toml(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "toml")
    }

    fn text(&self) -> Result<String> {
        match std::fs::read_to_string(&self.file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(String::new()),
            read => read.map_err(|_| self.unreadable()),
        }
    }

    /// A parser's own words could quote a key from the file.
    fn unreadable(&self) -> Error {
        Error::new(
            ErrorCode::ConfigInvalid,
            text!("{file} could not be understood, and was left as it is.", file = self.file.display()),
        )
        .hint(text!("Mend it, so that {name} can read it too, and try again.", name = self.name))
    }

    /// The program that it starts as our server.
    fn registered(&self) -> Option<String> {
        let text = self.text().ok()?;
        if self.is_toml() {
            let settings: DocumentMut = text.parse().ok()?;
            return Some(settings.get("mcp_servers")?.get(SERVER)?.get("command")?.as_str()?.to_owned());
        }
        Some(serde_json::from_str::<Value>(&text).ok()?["mcpServers"][SERVER]["command"].as_str()?.to_owned())
    }

    /// Its settings with `program` as our server, or with no server of ours.
    fn with(&self, program: Option<&str>, text: &str) -> Option<String> {
        let home = std::env::var("NODGATE_HOME").ok().map(|home| ("NODGATE_HOME", home));
        if self.is_toml() {
            let mut settings: DocumentMut = text.parse().ok()?;
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            let servers =
                settings.entry("mcp_servers").or_insert(Item::Table(implicit)).as_table_like_mut()?;
            servers.remove(SERVER);
            if let Some(program) = program {
                let mut server = Table::new();
                server["command"] = value(program);
                server["args"] = value(Array::from_iter(self.args.iter().copied()));
                server["env"] = value(InlineTable::from_iter(home));
                servers.insert(SERVER, Item::Table(server));
            }
            return Some(settings.to_string());
        }
        let mut settings: Value =
            if text.trim().is_empty() { json!({}) } else { serde_json::from_str(text).ok()? };
        let servers = settings.as_object_mut()?.entry("mcpServers").or_insert(json!({})).as_object_mut()?;
        servers.remove(SERVER);
        if let Some(program) = program {
            let env = Value::from_iter(home);
            servers.insert(
                SERVER.into(),
                json!({"type": "stdio", "command": program, "args": self.args, "env": env}),
            );
        }
        Some(format!("{settings:#}\n"))
    }

    /// In one step, and through a link, as a file under a dotfile manager is.
    fn save(&self, text: &str) -> EngineResult<()> {
        let file = dunce::canonicalize(&self.file).unwrap_or_else(|_| self.file.clone());
        Ok(records::replace(&file, text.as_bytes(), records::Kind::Durable)?)
    }
}

fn own_program() -> String {
    crate::upgrade::own_program().to_string_lossy().into_owned()
}

impl Handle<McpHosts> for Engine {
    fn handle(&self, _: McpHosts) -> Result<Vec<McpHost>> {
        let program = Some(own_program());
        let view = |host: HostSettings| McpHost {
            id: host.id.into(),
            name: host.name.into(),
            file: host.file.display().to_string(),
            registered: host.registered() == program,
        };
        Ok(hosts().into_iter().map(view).collect())
    }
}

impl Handle<McpRegister> for Engine {
    fn handle(&self, request: McpRegister) -> Result<Vec<McpHost>> {
        let host = hosts().into_iter().find(|host| host.id == request.host).ok_or_else(|| {
            Error::new(ErrorCode::NoAgent, text!("\"{host}\" is not installed here.", host = request.host))
                .hint(text!("Install claude, codex or cursor, and name that one."))
        })?;
        let program = request.registered.then(own_program);
        host.save(&host.with(program.as_deref(), &host.text()?).ok_or_else(|| host.unreadable())?)?;
        self.handle(McpHosts {})
    }
}
