//! What an endpoint says of itself. None of these questions runs a model or costs anything.

use std::time::Duration;

use reqwest::{Client, Method};
use serde_json::{Value, json};

use super::{Endpoint, Protocol, trouble};
use crate::Trouble;

const DEADLINE: Duration = Duration::from_secs(8);
const LOADING_DEADLINE: Duration = Duration::from_secs(180);
const OLLAMA_PORT: &str = ":11434";

/// The names of the models that an endpoint offers.
pub fn models(endpoint: &Endpoint) -> Result<Vec<String>, Trouble> {
    ask(endpoint, async |http| list(http, endpoint).await)
}

/// Fails if the endpoint is down, is no such API, refuses the key, or is an Ollama without the model.
pub fn verify(endpoint: &Endpoint, model: &str) -> Result<(), Trouble> {
    ask(endpoint, async |http| {
        let is_listing = match list(http, endpoint).await {
            Ok(names) if names.iter().any(|name| is_named(name, model)) => true,
            // Other servers take names that they do not list.
            Ok(_) if loaded_in_ollama(http, endpoint).await.is_none() => true,
            Ok(_) => {
                return Err(Trouble::new(
                    None,
                    format!("Ollama has no model called {model}. Download it there."),
                ));
            }
            Err(trouble) if trouble.is_about_key() || trouble.status == Some(Trouble::UNAVAILABLE) => {
                return Err(trouble);
            }
            Err(_) => false,
        };
        // Some servers list their models for anybody, and some for nobody. All look at the key of an empty
        // request before they object to it.
        let request = endpoint.request(http, Method::POST, endpoint.protocol.path()).json(&json!({}));
        match json_of(request.timeout(DEADLINE)).await {
            Err(trouble) if trouble.is_about_key() || trouble.status == Some(403) => Err(trouble),
            Err(trouble) if !is_listing && !matches!(trouble.status, Some(400 | 422 | 429)) => Err(trouble),
            _ => Ok(()),
        }
    })
}

fn ask<T>(
    endpoint: &Endpoint,
    question: impl AsyncFnOnce(&Client) -> Result<T, Trouble>,
) -> Result<T, Trouble> {
    let answer = endpoint.http().and_then(|http| crate::block_on(question(&http)));
    answer.map_err(|cause| Trouble::new(None, cause))?
}

async fn list(http: &Client, endpoint: &Endpoint) -> Result<Vec<String>, Trouble> {
    let path = if endpoint.protocol == Protocol::Anthropic { "models?limit=1000" } else { "models" };
    let listed = json_of(endpoint.request(http, Method::GET, path).timeout(DEADLINE)).await?;
    let models = match listed.get("data").unwrap_or(&listed) {
        Value::Array(models) => &models[..],
        // Ollama's, until it has a model.
        Value::Null => &[],
        _ => return Err(not_an_api()),
    };
    Ok(models.iter().filter_map(|model| model["id"].as_str().map(str::to_owned)).collect())
}

async fn json_of(request: reqwest::RequestBuilder) -> Result<Value, Trouble> {
    trouble::send(request).await?.json().await.map_err(|_| not_an_api())
}

fn not_an_api() -> Trouble {
    Trouble::new(None, "What answers at this address is not a model's API.")
}

fn is_named(listed: &str, model: &str) -> bool {
    [listed, listed.trim_end_matches(":latest")].iter().any(|name| name.eq_ignore_ascii_case(model))
}

/// The context length with which Ollama runs a model. It cuts a longer prompt without saying so.
pub(super) async fn ollama_context(http: &Client, endpoint: &Endpoint, model: &str) -> Option<usize> {
    let length = |loaded: Vec<Value>| {
        let own = loaded.iter().find(|own| own["name"].as_str().is_some_and(|name| is_named(name, model)))?;
        own["context_length"].as_u64().filter(|&length| length > 0)?.try_into().ok()
    };
    if let Some(length) = length(loaded_in_ollama(http, endpoint).await?) {
        return Some(length);
    }
    // Without a prompt, this only loads the model.
    let load =
        http.post(ollama_address(endpoint, "generate")?).json(&json!({"model": model, "stream": false}));
    json_of(load.timeout(LOADING_DEADLINE)).await.ok()?;
    length(loaded_in_ollama(http, endpoint).await?)
}

/// `None` if the endpoint is not Ollama.
async fn loaded_in_ollama(http: &Client, endpoint: &Endpoint) -> Option<Vec<Value>> {
    let listed = json_of(http.get(ollama_address(endpoint, "ps")?).timeout(DEADLINE)).await.ok()?;
    listed["models"].as_array().cloned()
}

fn ollama_address(endpoint: &Endpoint, path: &str) -> Option<String> {
    let root = endpoint.url.trim_end_matches('/').strip_suffix("/v1")?;
    (endpoint.direct || root.ends_with(OLLAMA_PORT)).then(|| format!("{root}/api/{path}"))
}
