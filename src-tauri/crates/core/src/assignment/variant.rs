//! A worker as one run wants it: under another id, or with another model, program or provider.

use nodgate_protocol::{Error, ErrorCode, ResponsesProvider, Result, WorkerKind, t};
use serde_json::Value;
use url::{Position, Url};

use crate::command_line::variable;
use crate::config::WorkerConfig;

const KEY_VARIABLE: &str = "NODGATE_PROVIDER_KEY";

/// It is stored with the run, so it holds no key.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Variant {
    pub id: String,
    /// What it is made from, if no configured worker has its id.
    pub kind: Option<WorkerKind>,
    pub model: Option<String>,
    pub program: Option<String>,
    pub provider: Option<ResponsesProvider>,
}

impl Variant {
    /// `env_file` is the text of the provider's file.
    pub fn of(&self, configured: &[WorkerConfig], env_file: &str) -> Result<Option<WorkerConfig>> {
        let namesake = configured.iter().find(|worker| worker.id == self.id);
        let base = namesake.or_else(|| configured.iter().find(|worker| Some(worker.kind) == self.kind));
        let Some(mut worker) = base.cloned().or_else(|| Some(WorkerConfig::new("", self.kind?))) else {
            return Ok(None);
        };
        worker.made_from = Some(std::mem::replace(&mut worker.id, self.id.clone()));
        if let Some(program) = &self.program {
            worker.command = vec![program.clone()];
        }
        if let Some(provider) = &self.provider {
            point(&mut worker, provider, env_file)?;
        }
        if let Some(model) = self.model.clone().filter(|model| *model != worker.model) {
            (worker.model, worker.prices) = (model, None);
        }
        Ok(Some(worker))
    }
}

fn point(codex: &mut WorkerConfig, provider: &ResponsesProvider, env_file: &str) -> Result<()> {
    let invalid = |fault: String| {
        Error::new(ErrorCode::ConfigInvalid, format!("{}: {fault}.", provider.env_file))
            .hint(t!("Set it there, or name another variable with --base-url-env or --model-env."))
    };
    let needed = |name: &str| variable(env_file, name).ok_or_else(|| invalid(t!("{name} is not set")));
    let (address, model) = (needed(&provider.base_url_env)?, needed(&provider.model_env)?);
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.filter(|url| url.username().is_empty() && url.password().is_none());
    let host = url.as_ref().map(|url| &url[Position::BeforeHost..Position::AfterPort]);
    let host = host.ok_or_else(|| {
        invalid(t!(
            "{base_url_env} is not a web address without a password",
            base_url_env = provider.base_url_env
        ))
    })?;
    let id = provider.id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");

    let mut table = format!(
        "name={}, base_url={}, wire_api=\"responses\"",
        Value::from(&*provider.name),
        Value::from(address)
    );
    if let Some(key) = variable(env_file, &provider.api_key_env) {
        table += &format!(", env_key=\"{KEY_VARIABLE}\"");
        codex.env.insert(KEY_VARIABLE.into(), key.into());
    }
    if codex.command.is_empty() {
        codex.command.push("codex".into());
    }
    let settings = [format!("model_provider=\"{id}\""), format!("model_providers.{id}={{{table}}}")];
    codex.command.extend(settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]));
    // The key that it has is for another provider.
    (codex.keyring, codex.key_env, codex.prices) = (false, None, None);
    (codex.provider, codex.model) = (Some(host.to_owned()), model.to_owned());
    Ok(())
}
