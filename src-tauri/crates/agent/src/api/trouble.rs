//! Reading why a request failed.

use genai::{Error, webc};
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, Response, StatusCode};
use serde_json::Value;

use crate::Trouble;

pub(super) fn of_genai(error: &Error) -> Trouble {
    let body = match error {
        Error::WebStream { error, .. } => {
            return error.downcast_ref().map_or_else(|| unreachable(&**error), of_genai);
        }
        Error::ChatResponse { body, .. } => return in_stream(body),
        Error::StreamParse { serde_error, .. } => {
            return Trouble::new(Some(Trouble::UNAVAILABLE), serde_error);
        }
        Error::HttpError { body, .. }
        | Error::WebAdapterCall { webc_error: webc::Error::ResponseFailedStatus { body, .. }, .. } => body,
        Error::WebAdapterCall { webc_error: webc::Error::Reqwest(cause), .. } => {
            return unreachable(cause);
        }
        _ => return Trouble::new(None, error),
    };
    refusal(error.status(), error.headers(), body)
}

/// The response, if it is a success.
pub(super) async fn send(request: RequestBuilder) -> Result<Response, Trouble> {
    let response = request.send().await.map_err(of_connection)?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status(), response.headers().clone());
    Err(refusal(Some(status), Some(&headers), &response.text().await.unwrap_or_default()))
}

pub(super) fn of_connection(error: reqwest::Error) -> Trouble {
    unreachable(&error)
}

/// The innermost cause is the one that tells a closed port from a bad certificate.
fn unreachable(error: &dyn std::error::Error) -> Trouble {
    let causes = std::iter::successors(Some(error), |&cause| cause.source());
    Trouble::new(Some(Trouble::UNAVAILABLE), causes.last().unwrap_or(error))
}

fn refusal(status: Option<StatusCode>, headers: Option<&HeaderMap>, body: &str) -> Trouble {
    let asked = headers.and_then(|headers| headers.get("retry-after")?.to_str().ok());
    let message = match (body.trim_start().chars().next(), status) {
        (None | Some('<'), Some(status)) => status.to_string(),
        _ => complaint(body),
    };
    Trouble {
        wait_ms: asked.and_then(wait_ms),
        ..Trouble::new(status.map(|status| status.as_u16()), message)
    }
}

/// An error that follows a status of 200 names its real one, by number or by kind.
pub(super) fn in_stream(body: &Value) -> Trouble {
    const KINDS: [(&str, u16); 7] = [
        ("context_length", 400),
        ("invalid_request", 400),
        ("authentication", 401),
        ("billing", 402),
        ("permission", 403),
        ("not_found", 404),
        ("rate_limit", 429),
    ];
    let error = body.get("error").unwrap_or(body);
    let number = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    let named = format!("{} {}", error["type"], error["code"]);
    let kind = KINDS.iter().find(|(kind, _)| named.contains(kind)).map(|&(_, status)| status);
    let status = number.filter(|code| (400..600).contains(code)).or(kind).unwrap_or(Trouble::UNAVAILABLE);
    Trouble::new(Some(status), complaint(&body.to_string()))
}

impl Trouble {
    /// The request was longer than the model's context.
    pub(super) fn is_overflow(&self) -> bool {
        self.status == Some(413)
            || self.objects_to(&["context length", "context_length", "context size", "context window"])
            || self.objects_to(&["prompt is too long", "maximum number of tokens", "token limit"])
    }

    /// Gemini refuses a key with a status of 400.
    pub(super) fn is_about_key(&self) -> bool {
        self.status == Some(401) || self.objects_to(&["api key"])
    }

    /// The server does not take the model's earlier reasoning back.
    pub(super) fn is_about_reasoning(&self) -> bool {
        self.objects_to(&["`thinking`", "reasoning_content", "encrypted content", "encrypted_content"])
    }

    fn objects_to(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        matches!(self.status, Some(400 | 422)) && phrases.iter().any(|phrase| message.contains(phrase))
    }
}

/// The message and code in an error's body, which both protocols put in the same place.
fn complaint(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini puts it in a list.
    let json = json.get(0).unwrap_or(&json);
    let error = json.get("error").unwrap_or(json);
    match (error["message"].as_str(), error["code"].as_str().or(error["type"].as_str())) {
        (Some(message), Some(code)) => format!("{message} ({code})"),
        (message, _) => message.or(error.as_str()).unwrap_or(body).to_owned(),
    }
}

/// `Retry-After` holds seconds or a date.
fn wait_ms(header: &str) -> Option<u64> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header).ok()?;
        Some(date.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    header.trim().parse().ok().or_else(until_date).map(|seconds: f64| (seconds * 1000.0) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_inside_a_stream_is_an_outage_only_if_it_names_no_other_cause() {
        let errors =
            [r#"{"type":"authentication_error"}"#, r#"{"code":402}"#, r#"{"type":"overloaded_error"}"#];
        let status = |error: &str| in_stream(&serde_json::from_str(error).unwrap()).status;
        assert_eq!(errors.map(status), [401, 402, 503].map(Some));
    }

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        assert_eq!(["2", "0.5", "-1", "soon"].map(wait_ms), [Some(2000), Some(500), Some(0), None]);
        assert_eq!(wait_ms("Wed, 21 Oct 2015 07:28:00 GMT"), Some(0));
        assert!(wait_ms("Fri, 01 Jan 2100 00:00:00 GMT") > Some(1 << 30));
    }
}
