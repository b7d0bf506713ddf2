//! Requests to one site's API. A repeated read is conditional, pages are followed, and after a rate limit nothing is
//! asked until the time that the site named. The token goes to that site alone.

use std::collections::HashMap;
use std::io::Read;
use std::sync::LazyLock;
use std::time::Duration;

use nodgate_protocol::{Context, Error, ErrorCode, Result, Secret, Timestamp, text};
use parking_lot::Mutex;
use reqwest::blocking::{Client, Response};
use reqwest::header::{ETAG, IF_NONE_MATCH, LINK};
use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

const PATIENCE: Duration = Duration::from_secs(60);
const LARGEST_REPLY: u64 = 20 << 20;
const MOST_PAGES: usize = 20;
const MOST_CACHED: usize = 2000;
/// For a rate limit that names no time.
const USUAL_PAUSE_MS: Timestamp = 60_000;

#[derive(Clone)]
struct Page {
    tag: Option<String>,
    body: Value,
    next: Option<Url>,
}

static CACHE: LazyLock<Mutex<HashMap<Url, Page>>> = LazyLock::new(Mutex::default);
/// By the address of a site's API.
static PAUSED_UNTIL: LazyLock<Mutex<HashMap<Url, Timestamp>>> = LazyLock::new(Mutex::default);

pub struct Http {
    client: Client,
    site: Url,
    /// It ends in a slash.
    api: Url,
    token: Option<Secret>,
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

impl Http {
    pub fn new(site: Url, api: Url, token: Option<Secret>) -> Result<Self> {
        nodgate_agent::prepare_tls();
        let client = Client::builder().timeout(PATIENCE).user_agent("nodgate").build();
        Ok(Self { client: client.context("reach the site")?, site, api, token })
    }

    fn host(&self) -> &str {
        self.site.authority()
    }

    fn failed(&self, cause: impl ToString) -> Error {
        let message = text!(
            "{host} did not answer as expected: {cause}",
            host = self.host(),
            cause = cause.to_string()
        );
        Error::new(ErrorCode::ForgeFailed, message).hint(text!("Nothing is lost. Try again in a while."))
    }

    fn limited(&self, until: Timestamp) -> Error {
        let minutes = ((until - crate::now()) / 60_000).max(0) + 1;
        let message = text!("{host} takes no more requests for now.", host = self.host());
        Error::new(ErrorCode::ForgeFailed, message).hint(text!("It can be asked again in {minutes} min."))
    }

    fn address(&self, path: &str) -> Result<Url> {
        self.api.join(path).map_err(|cause| self.failed(cause))
    }

    fn request(
        &self,
        method: Method,
        address: Url,
        body: Option<&Value>,
        tag: Option<&str>,
    ) -> Result<Response> {
        if let Some(&until) = PAUSED_UNTIL.lock().get(&self.api).filter(|&&until| until > crate::now()) {
            return Err(self.limited(until));
        }
        let is_own = [&self.api, &self.site].iter().any(|own| own.origin() == address.origin());
        let mut request = self.client.request(method, address);
        if let Some(token) = self.token.as_ref().filter(|_| is_own) {
            request = request.bearer_auth(token.expose());
        }
        if let Some(tag) = tag {
            request = request.header(IF_NONE_MATCH, tag);
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let response = request.send().map_err(|_| {
            Error::new(ErrorCode::ForgeFailed, text!("{host} cannot be reached.", host = self.host()))
                .hint(text!("Check your connection. Nothing is lost."))
        })?;
        match response.status() {
            status if status.is_success() || status == StatusCode::NOT_MODIFIED => Ok(response),
            _ => Err(self.refusal(response)),
        }
    }

    fn refusal(&self, response: Response) -> Error {
        let status = response.status();
        let seconds =
            |name| header(&response, name)?.parse::<i64>().ok().map(|seconds| seconds.saturating_mul(1000));
        let is_spent = header(&response, "x-ratelimit-remaining") == Some("0");
        let reset = seconds("retry-after").map(|wait| crate::now().saturating_add(wait));
        let reset =
            reset.or(seconds("x-ratelimit-reset").filter(|_| is_spent)).or(seconds("ratelimit-reset"));
        let is_limit = status == StatusCode::FORBIDDEN && (is_spent || seconds("retry-after").is_some());
        if status == StatusCode::TOO_MANY_REQUESTS || is_limit {
            let until = reset.unwrap_or(crate::now() + USUAL_PAUSE_MS);
            PAUSED_UNTIL.lock().insert(self.api.clone(), until);
            return self.limited(until);
        }
        let host = self.host();
        if status == StatusCode::UNAUTHORIZED || (status == StatusCode::NOT_FOUND && self.token.is_none()) {
            let message = match self.token {
                Some(_) => text!("{host} does not accept your sign-in."),
                None => text!("You are not signed in to {host}."),
            };
            return Error::new(ErrorCode::ForgeSignIn, message).hint(text!("Sign in to it in Settings."));
        }
        let said = self.json(response).unwrap_or_default();
        let detail = [&said["errors"][0]["message"], &said["message"][0], &said["message"]]
            .into_iter()
            .find_map(Value::as_str);
        let why = format!("{:.300}", detail.or(status.canonical_reason()).unwrap_or(status.as_str()));
        let code = if status == StatusCode::NOT_FOUND { ErrorCode::NotFound } else { ErrorCode::ForgeFailed };
        Error::new(code, text!("{host} refused: {why}"))
            .hint(text!("Check the address, and what your sign-in may do there."))
    }

    fn bytes(&self, response: Response) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        response.take(LARGEST_REPLY + 1).read_to_end(&mut body).map_err(|cause| self.failed(cause))?;
        if body.len() as u64 > LARGEST_REPLY {
            Err(self.failed(text!("it is larger than 20 MB")))
        } else {
            Ok(body)
        }
    }

    fn json(&self, response: Response) -> Result<Value> {
        let body = self.bytes(response)?;
        if body.is_empty() {
            Ok(Value::Null)
        } else {
            serde_json::from_slice(&body).map_err(|cause| self.failed(cause))
        }
    }

    fn read<T: DeserializeOwned>(&self, body: Value) -> Result<T> {
        serde_json::from_value(body).map_err(|cause| self.failed(cause))
    }

    fn page(&self, address: Url) -> Result<Page> {
        let known = CACHE.lock().get(&address).cloned();
        let tag = known.as_ref().and_then(|known| known.tag.as_deref());
        let response = self.request(Method::GET, address.clone(), None, tag)?;
        if let Some(known) = known.filter(|_| response.status() == StatusCode::NOT_MODIFIED) {
            return Ok(known);
        }
        let links = header(&response, LINK.as_str()).unwrap_or_default().split(',');
        let next =
            links.filter(|link| link.contains("rel=\"next\"")).find_map(|link| link.split(['<', '>']).nth(1));
        // Behind a proxy, a site may not know its own address.
        let next = next.and_then(|next| address.join(&format!("?{}", next.split_once('?')?.1)).ok());
        let page = Page {
            tag: header(&response, ETAG.as_str()).map(str::to_owned),
            next,
            body: self.json(response)?,
        };
        let mut cache = CACHE.lock();
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        cache.extend(page.tag.is_some().then(|| (address, page.clone())));
        Ok(page)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(self.page(self.address(path)?)?.body)
    }

    /// The entries of every page. A page that is no list has them in its `field`.
    pub fn list_in<T: DeserializeOwned>(&self, path: &str, field: &str) -> Result<Vec<T>> {
        let mut first = self.address(path)?;
        first.query_pairs_mut().extend_pairs([("per_page", "100"), ("limit", "50")]);
        let mut next = Some(first);
        let mut all = Vec::new();
        for _ in 0..MOST_PAGES {
            let Some(address) = next else { break };
            let page = self.page(address)?;
            all.extend(
                self.read::<Option<Vec<T>>>(page.body.get(field).unwrap_or(&page.body).clone())?
                    .unwrap_or_default(),
            );
            next = page.next;
        }
        Ok(all)
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.list_in(path, "")
    }

    pub fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: &Value) -> Result<T> {
        self.read(self.json(self.request(method, self.address(path)?, Some(body), None)?)?)
    }

    /// `path` may be a whole address.
    pub fn download(&self, path: &str) -> Result<Vec<u8>> {
        self.bytes(self.request(Method::GET, self.address(path)?, None, None)?)
    }

    pub fn text(&self, path: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.download(path)?).into_owned())
    }

    /// Where a link in an issue leads, if that is on this site. A stranger's link must not make this computer ask
    /// anywhere else.
    pub fn on_site(&self, link: &str) -> Option<Url> {
        let address = self.site.join(link).ok()?;
        let is_githubs = self.site.host_str() == Some("github.com")
            && address.scheme() == "https"
            && address.host_str()?.ends_with(".githubusercontent.com");
        (address.origin() == self.site.origin() || is_githubs).then_some(address)
    }
}

/// For what a site may not offer.
pub fn or_none<T>(listed: Result<Vec<T>>) -> Result<Vec<T>> {
    listed.or_else(|error| if error.code == ErrorCode::NotFound { Ok(Vec::new()) } else { Err(error) })
}
