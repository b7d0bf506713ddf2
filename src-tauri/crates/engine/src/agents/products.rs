//! The agent programs that Nodgate knows by name, and the workers that a person can start from.

use std::path::{Path, PathBuf};

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{ApiProtocol, WorkerKind, WorkerTemplate, t};

use super::settings::shown;
use crate::process::sandbox::Host;

#[derive(Debug, PartialEq)]
pub(crate) struct Product {
    pub id: &'static str,
    kind: WorkerKind,
    pub command: &'static [&'static str],
    /// The variable in which it expects a key.
    pub key_as: &'static str,
    /// The vendor's own for Linux and macOS, as its documentation gives it.
    pub unix_installer: &'static str,
    /// The arguments that sign in through a browser. Empty where that needs a terminal.
    pub sign_in: &'static [&'static str],
    /// A variable that can move one of its folders, and that folder's usual place in the home.
    moved_by: Option<(&'static str, &'static str)>,
    /// The files of a repository through which it would run hooks or plugins, or take variables or keys.
    pub project_settings: &'static [&'static str],
    /// These two are places in the home.
    pub own_instructions: &'static [&'static str],
    pub own_skills: &'static [&'static str],
}

const CLAUDE: Product = Product {
    id: "claude",
    kind: WorkerKind::Claude,
    command: &["claude"],
    key_as: "ANTHROPIC_API_KEY",
    unix_installer: "curl -fsSL https://claude.ai/install.sh | bash",
    sign_in: &["auth", "login"],
    moved_by: Some(("CLAUDE_CONFIG_DIR", ".claude")),
    project_settings: &[".claude/settings.json"],
    own_instructions: &[".claude/CLAUDE.md", ".claude/rules"],
    own_skills: &[".claude/skills", ".claude/agents", ".claude/commands"],
};
const CODEX: Product = Product {
    id: "codex",
    kind: WorkerKind::Codex,
    command: &["codex"],
    key_as: "CODEX_API_KEY",
    unix_installer: "curl -fsSL https://chatgpt.com/codex/install.sh | sh",
    sign_in: &["login"],
    moved_by: Some(("CODEX_HOME", ".codex")),
    // It obeys none until the project is trusted, which it never is.
    project_settings: &[],
    own_instructions: &[".codex/AGENTS.md", ".codex/AGENTS.override.md"],
    own_skills: &[".agents/skills", ".codex/skills", ".codex/agents"],
};
const CURSOR: Product = Product {
    id: "cursor",
    kind: WorkerKind::Cursor,
    // It is also called `agent`, but so are other programs.
    command: &["cursor-agent"],
    key_as: "CURSOR_API_KEY",
    unix_installer: "curl -fsS https://cursor.com/install | bash",
    sign_in: &["login"],
    moved_by: None,
    project_settings: &[
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        ".cursor/settings.json",
        ".cursor/plugins",
        ".claude/settings.json",
        ".claude/settings.local.json",
    ],
    own_instructions: &[],
    own_skills: &[".cursor/skills", ".cursor/agents", ".agents/skills"],
};
pub(super) const OPENCODE: Product = Product {
    id: "opencode",
    kind: WorkerKind::Acp,
    command: &["opencode", "acp"],
    key_as: "OPENCODE_API_KEY",
    unix_installer: "curl -fsSL https://opencode.ai/install | bash",
    sign_in: &[],
    moved_by: Some(("XDG_CONFIG_HOME", ".config")),
    project_settings: &[
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
        ".opencode/plugin",
        ".opencode/plugins",
        ".opencode/tool",
        ".opencode/tools",
    ],
    own_instructions: &[".config/opencode/AGENTS.md"],
    own_skills: &[".config/opencode/skills", ".agents/skills", ".claude/skills"],
};
pub(super) const GEMINI: Product = Product {
    id: "gemini",
    kind: WorkerKind::Acp,
    command: &["gemini", "--acp"],
    key_as: "GEMINI_API_KEY",
    unix_installer: "npm install --global --prefix ~/.local @google/gemini-cli",
    sign_in: &[],
    moved_by: None,
    project_settings: &[".gemini/settings.json", ".gemini/.env", ".gemini/extensions", ".gemini/policies"],
    own_instructions: &[".gemini/GEMINI.md"],
    own_skills: &[".gemini/skills", ".gemini/agents", ".agents/skills"],
};
pub(super) const ALL: [&Product; 5] = [&CLAUDE, &CODEX, &CURSOR, &OPENCODE, &GEMINI];

pub(crate) fn of(worker: &WorkerConfig) -> Option<&'static Product> {
    let program = worker.command.first().and_then(|program| Path::new(program).file_stem());
    let runs = |product: &Product| program.is_some_and(|program| program == product.command[0]);
    ALL.into_iter()
        .find(|product| product.kind == worker.kind && (worker.kind != WorkerKind::Acp || runs(product)))
}

impl Product {
    pub fn worker(&self) -> WorkerConfig {
        let command = self.command.iter().filter(|_| self.kind == WorkerKind::Acp).map(|&word| word.into());
        WorkerConfig { command: command.collect(), ..WorkerConfig::new(self.id, self.kind) }
    }

    /// The person's own file that this program would find at `place` in a home.
    pub fn persons_file(&self, host: &Host, worker: &WorkerConfig, place: &Path) -> Option<PathBuf> {
        let moved = self.moved_by.and_then(|(variable, usual)| {
            let folder = worker.env.get(variable).map(PathBuf::from).or_else(|| host.path_in(variable))?;
            Some(folder.join(place.strip_prefix(usual).ok()?))
        });
        moved.or_else(|| Some(host.home.as_ref()?.join(place)))
    }

    fn about(&self) -> &'static str {
        match self.kind {
            WorkerKind::Claude => t!("With a Claude subscription or a key."),
            WorkerKind::Codex => t!("With a ChatGPT subscription or a key."),
            WorkerKind::Cursor => t!("With a Cursor account. Not checked against the real program."),
            _ if *self == OPENCODE => t!("With the provider that it is set up for, or a key."),
            _ => t!("With a key."),
        }
    }

    /// Of these programs only Claude Code can work without a sandbox, and so on Windows.
    fn can_work_here(&self) -> bool {
        !cfg!(windows) || self.kind == WorkerKind::Claude
    }

    pub fn installer(&self) -> Option<&'static str> {
        match self.kind {
            WorkerKind::Claude if cfg!(windows) => Some("irm https://claude.ai/install.ps1 | iex"),
            _ => self.can_work_here().then_some(self.unix_installer),
        }
    }

    /// It is listed even when it is not installed, so that a new person has something to install.
    pub fn is_suggested(&self) -> bool {
        self.can_work_here() && matches!(self.kind, WorkerKind::Claude | WorkerKind::Codex)
    }
}

/// Those that need no install come first.
pub(crate) fn templates() -> Vec<WorkerTemplate> {
    let template = |label: &str, about: &str, worker: WorkerConfig, keys_page: Option<&str>| WorkerTemplate {
        label: label.into(),
        about: about.into(),
        settings: shown(&worker),
        keys_page: keys_page.map(str::to_owned),
    };
    let api =
        |id, protocol| WorkerConfig { protocol, keyring: true, ..WorkerConfig::new(id, WorkerKind::Api) };
    let local = |id, url: &str| WorkerConfig {
        url: Some(url.into()),
        provider: Some("local".into()),
        ..WorkerConfig::new(id, WorkerKind::Api)
    };
    let by_key = t!("Nothing to install. You pay for each use.");
    let stays = t!("A model on this computer. Nothing leaves it, unless you choose a cloud model.");
    let mut templates = vec![
        template(
            t!("Anthropic API key"),
            by_key,
            api("anthropic", ApiProtocol::Anthropic),
            Some("https://platform.claude.com/settings/keys"),
        ),
        template(
            t!("OpenAI API key"),
            by_key,
            api("openai", ApiProtocol::Openai),
            Some("https://platform.openai.com/api-keys"),
        ),
        template("Ollama", stays, local("ollama", "http://localhost:11434/v1"), None),
        template("llama.cpp", stays, local("llama.cpp", "http://localhost:8080/v1"), None),
        template(
            t!("Another API"),
            t!("Any server that works like OpenAI's or Anthropic's."),
            WorkerConfig { url: Some("https://".into()), ..api("api", ApiProtocol::Openai) },
            None,
        ),
    ];
    templates.extend(
        ALL.map(|product| {
            template(&product.worker().describe().name, product.about(), product.worker(), None)
        }),
    );
    templates.extend([
        template(
            t!("Another ACP agent"),
            t!("Any program that speaks the Agent Client Protocol."),
            WorkerConfig::new("agent", WorkerKind::Acp),
            None,
        ),
        template(
            t!("Your own program"),
            t!("It reads a prompt, and prints an answer."),
            WorkerConfig::new("program", WorkerKind::Command),
            None,
        ),
    ]);
    templates
}
