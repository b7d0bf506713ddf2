//! The real Claude Code, Codex and OpenCode, at the versions in `tests/agents`, and the built-in agent, against
//! a scripted model.
//!
//! Every test that starts one of them runs through `isolated`: an empty environment, a scratch home, a made-up
//! key and no network but loopback. Those whose workers are only shell code need not.

mod acp;
mod built_in;
mod cursor;
mod door;
mod endpoints;
mod graphs;
mod instructions;
mod keys;
mod model;
mod notes;
mod runners;
mod runs;
mod set_up;
mod sign_in;
mod turns;
mod usage;
mod watching;

use std::path::{Path, PathBuf};

use model::{Model, Step};
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::WorkerKind;
use serde_json::{Value, json};

const KEY: &str = "made-up-key-of-the-worker";
/// The built-in agent has no `env` to take its key from.
const KEY_ENV: &[(&str, &str)] = &[("KEY_OF_THE_WORKER", KEY)];

#[derive(Clone, Copy, PartialEq)]
enum Agent {
    Claude,
    Codex,
    OpenCode,
    /// The built-in agent, on each protocol.
    Anthropic,
    OpenAi,
    Responses,
}

/// Makes a test for each agent from a function that takes the agent and the scratch folder. `$vars` is the
/// test's environment.
macro_rules! for_agents {
    ($agents:tt; $vars:expr; $($name:ident),* $(,)?) => {
        $(super::for_agents!(@one $agents; $vars; $name);)*
    };
    (@one [$($test:ident: $agent:ident),*]; $vars:expr; $name:ident) => {
        mod $name {$(
            #[test]
            fn $test() {
                crate::rerun::isolated($vars, |scratch| super::$name(super::Agent::$agent, scratch));
            }
        )*}
    };
}

macro_rules! for_both_agents {
    ($($rest:tt)*) => { super::for_agents!([claude: Claude, codex: Codex]; $($rest)*); };
}

macro_rules! for_every_agent {
    ($($name:ident),* $(,)?) => {
        super::for_agents!(
            [claude: Claude, codex: Codex, opencode: OpenCode, anthropic: Anthropic, openai: OpenAi, responses: Responses];
            crate::real_agents::KEY_ENV;
            $($name),*
        );
    };
}
use {for_agents, for_both_agents, for_every_agent};

/// A worker as a table of the settings file.
fn table(worker: &WorkerConfig, roles: &[&str]) -> String {
    let mut fields = json!({
        "id": worker.id, "kind": worker.kind, "command": worker.command, "roles": roles, "model": worker.model,
        "url": worker.url, "protocol": worker.protocol, "key_env": worker.key_env, "provider": worker.provider,
    });
    worker.env.iter().for_each(|(name, value)| fields[format!("env.{name}")] = json!(value));
    let stated = fields.as_object().unwrap().iter().filter(|(_, value)| !value.is_null());
    "[[workers]]\n".to_owned()
        + &stated.map(|(name, value)| format!("{name} = {value}\n")).collect::<String>()
}

impl Agent {
    fn id(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Responses => "responses",
        }
    }

    fn is_built_in(self) -> bool {
        matches!(self, Self::Anthropic | Self::OpenAi | Self::Responses)
    }

    /// Claude Code's own program, which its install script would link; and Codex's npm shim.
    fn program(self) -> PathBuf {
        let cpu = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
        let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/agents/node_modules");
        let (folder, name) = match self {
            Self::Claude => (format!("@anthropic-ai/claude-code-{system}-{cpu}"), "claude"),
            Self::OpenCode => (format!("opencode-{system}-{cpu}/bin"), "opencode"),
            _ => (".bin".to_owned(), "codex"),
        };
        let program = installed.join(folder).canonicalize().map(|folder| folder.join(name));
        program.expect("the real agents are not installed: run `cargo xtask test`")
    }

    /// A worker that signs in as the person's own files say.
    fn installed(self) -> WorkerConfig {
        let mut command = vec![self.program().display().to_string()];
        command.extend((self == Self::OpenCode).then(|| "acp".into()));
        let kind = match self {
            Self::Claude => WorkerKind::Claude,
            Self::Codex => WorkerKind::Codex,
            Self::OpenCode => WorkerKind::Acp,
            Self::Anthropic | Self::OpenAi | Self::Responses => {
                return WorkerConfig::new(self.id(), WorkerKind::Api);
            }
        };
        WorkerConfig { command, ..WorkerConfig::new(self.id(), kind) }
    }

    /// A worker that talks to `model` with a key of its own.
    fn worker(self, model: &Model) -> WorkerConfig {
        let mut worker = self.installed();
        if self == Self::Claude {
            worker.env.insert("ANTHROPIC_BASE_URL".into(), model.url.clone());
            worker.env.insert("ANTHROPIC_API_KEY".into(), KEY.into());
        } else if self.is_built_in() {
            worker.protocol = serde_json::from_value(self.id().into()).unwrap();
            (worker.url, worker.model) = (Some(format!("{}/v1", model.url)), "scripted".into());
            worker.key_env = Some(KEY_ENV[0].0.into());
        } else if self == Self::OpenCode {
            let options = json!({"baseURL": format!("{}/v1", model.url), "apiKey": KEY});
            let provider =
                json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}});
            let settings = json!({"enabled_providers": ["scripted"], "provider": {"scripted": provider}});
            worker.env.insert("OPENCODE_CONFIG_CONTENT".into(), settings.to_string());
            // It would look for a list of models and for packages.
            worker.env.insert("OPENCODE_DISABLE_MODELS_FETCH".into(), "1".into());
            worker.env.insert("npm_config_offline".into(), "true".into());
            worker.model = "scripted/m".into();
        } else {
            let provider = format!(
                "model_providers.scripted={{name='scripted', base_url='{}/v1', env_key='SCRIPTED_KEY'}}",
                model.url
            );
            worker.command.extend(["-c", "model_provider=scripted", "-c", &provider].map(str::to_owned));
            worker.env.insert("SCRIPTED_KEY".into(), KEY.into());
        }
        worker
    }

    fn run(self, command: &str) -> Step {
        match self {
            Self::Claude => Step::Call("Bash", json!({"command": command})),
            Self::Codex => javascript(format!("text(await tools.exec_command({}))", json!({"cmd": command}))),
            // The built-in agent has no such tool, and must say so.
            _ => Step::Call("bash", json!({"command": command, "description": "A command"})),
        }
    }

    fn read(self, path: &str) -> Step {
        match self {
            Self::Claude => Step::Call("Read", json!({"file_path": path})),
            Self::Codex => self.run(&format!("cat '{path}'")),
            Self::OpenCode => Step::Call("read", json!({"filePath": path})),
            _ => Step::Call("read", json!({"path": path})),
        }
    }

    /// Replaces one line, with the agent's own editing tool.
    fn edit(self, path: &str, old: &str, new: &str) -> Step {
        match self {
            Self::Claude => {
                Step::Call("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
            }
            Self::Codex => {
                let patch =
                    format!("*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n");
                javascript(format!("text(await tools.apply_patch({}))", json!(patch)))
            }
            Self::OpenCode => {
                Step::Call("edit", json!({"filePath": path, "oldString": old, "newString": new}))
            }
            _ => Step::Call("edit", json!({"path": path, "old": old, "new": new})),
        }
    }

    /// The answer to a turn on a `Bench`.
    fn done(self) -> Step {
        self.answer(json!({"summary": "done"}))
    }

    fn answer(self, answer: Value) -> Step {
        match self {
            Self::Claude => Step::Call("StructuredOutput", answer),
            Self::Codex => Step::Say(answer.to_string()),
            Self::OpenCode => Step::Say(format!("Here it is.\n```json\n{answer:#}\n```")),
            _ => Step::Call("answer", answer),
        }
    }
}

/// Codex has one tool, which runs a script that calls the others.
fn javascript(source: String) -> Step {
    Step::Call("exec", source.into())
}
