//! From a remote's address to its site, and to the API of its repository there.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use nodgate_core::config::ForgeConfig;
use nodgate_core::forge::Remote;
use nodgate_protocol::{Context, Error, ErrorCode, ForgeKind, Result, Secret, Text, text};
use url::Url;

use super::gitea::Gitea;
use super::github::Github;
use super::gitlab::Gitlab;
use super::http::Http;
use super::{Forge, sign_in};
use crate::git::Git;

const WELL_KNOWN: [(&str, ForgeKind); 3] = [
    ("github.com", ForgeKind::Github),
    ("gitlab.com", ForgeKind::Gitlab),
    ("codeberg.org", ForgeKind::Gitea),
];

pub struct Site {
    /// It ends in a slash.
    pub url: Url,
    pub kind: Option<ForgeKind>,
    /// With where it comes from, in words.
    pub token: Option<(Secret, Text)>,
}

pub struct Repository {
    pub site: Site,
    /// As in "owner/name".
    pub name: String,
}

/// The host that the person's SSH settings give for a name, which may be an alias.
fn ssh_host(name: &str) -> Option<String> {
    let settings =
        Git::program("ssh", &["-G", "--", name]).deadline(Some(Duration::from_secs(10))).text().ok()?;
    let host = settings.lines().find_map(|line| line.strip_prefix("hostname "))?;
    // Where port 22 is closed, these sites take SSH under another name.
    let other = WELL_KNOWN.iter().map(|known| known.0).find(|known| host.ends_with(&format!("ssh.{known}")));
    Some(other.unwrap_or(host).to_owned())
}

impl Repository {
    /// With the name that its host has on the web. None for a folder.
    pub fn remote(address: &str) -> Option<Remote> {
        let mut remote = Remote::of(address)?;
        remote.host = remote.by_ssh.then(|| ssh_host(&remote.host)).flatten().unwrap_or(remote.host);
        Some(remote)
    }

    pub fn at(address: &str, configured: &[ForgeConfig]) -> Result<Option<Self>> {
        let Some(remote) = Self::remote(address) else { return Ok(None) };
        let own = Site::parse(&remote.site())?;
        let is_own =
            |url: &Url| if remote.by_ssh { url.host() == own.host() } else { url.origin() == own.origin() };
        let config = configured
            .iter()
            .find_map(|config| Some((Site::parse(&config.url).ok().filter(is_own)?, config)));
        let site = match config {
            Some((url, config)) => {
                let token = sign_in::configured(config)?.or_else(|| sign_in::of_program(&url, config.kind));
                Site { url, kind: Some(config.kind), token }
            }
            None => Site::unconfigured(own),
        };
        let name = remote.path.strip_prefix(&site.url.path()[1..]).unwrap_or(&remote.path).to_owned();
        Ok(Some(Self { site, name }))
    }

    pub fn api(&self) -> Result<Box<dyn Forge>> {
        let kind = self.site.kind.ok_or_else(|| self.site.signed_out())?;
        let (http, name) = (self.site.http(kind)?, self.name.clone());
        Ok(match kind {
            ForgeKind::Github => Box::new(Github { http, name }),
            ForgeKind::Gitlab => Box::new(Gitlab { http, name }),
            ForgeKind::Gitea => Box::new(Gitea(Github { http, name })),
        })
    }
}

impl Site {
    pub fn parse(url: &str) -> Result<Url> {
        let parsed = Url::parse(&format!("{}/", url.trim().trim_end_matches('/'))).ok();
        parsed.filter(|url| ["http", "https"].contains(&url.scheme())).ok_or_else(|| {
            Error::new(ErrorCode::BadUsage, text!("{url} is not the address of a site."))
                .hint(text!("Start it with https://."))
        })
    }

    /// A token of `gh` or `glab` goes only over HTTPS, since the address may be a stranger's.
    fn unconfigured(url: Url) -> Self {
        let known = WELL_KNOWN.iter().find(|known| url.host_str() == Some(known.0)).map(|known| known.1);
        let kinds = known.map_or(vec![ForgeKind::Github, ForgeKind::Gitlab], |kind| vec![kind]);
        let mut kinds = kinds.into_iter().filter(|_| url.scheme() == "https");
        match kinds.find_map(|kind| Some((kind, sign_in::of_program(&url, kind)?))) {
            Some((kind, token)) => Self { url, kind: Some(kind), token: Some(token) },
            None => Self { url, kind: known, token: None },
        }
    }

    pub fn signed_out(&self) -> Error {
        Error::new(
            ErrorCode::ForgeSignIn,
            text!("You are not signed in to {host}.", host = self.url.authority()),
        )
        .hint(text!("Sign in to it in Settings."))
    }

    pub(super) fn http(&self, kind: ForgeKind) -> Result<Http> {
        let api = match kind {
            ForgeKind::Github if self.url.host_str() == Some("github.com") => "https://api.github.com/",
            ForgeKind::Github => "api/v3/",
            ForgeKind::Gitlab => "api/v4/",
            ForgeKind::Gitea => "api/v1/",
        };
        let token = self.token.as_ref().map(|token| token.0.clone());
        Http::new(self.url.clone(), self.url.join(api).context("reach the site")?, token)
    }

    /// The git setting that signs in to this site over HTTP, and to no other.
    pub fn git_setting(&self) -> Option<(String, String)> {
        let credentials = BASE64_STANDARD.encode(format!("oauth2:{}", self.token.as_ref()?.0.expose()));
        Some((format!("http.{}.extraHeader", self.url), format!("Authorization: Basic {credentials}")))
    }

    pub fn token_page(&self, kind: ForgeKind) -> String {
        let page = match kind {
            ForgeKind::Github => "settings/tokens/new?scopes=repo,workflow&description=Nodgate",
            ForgeKind::Gitlab => "-/user_settings/personal_access_tokens?name=Nodgate&scopes=api",
            ForgeKind::Gitea => "user/settings/applications",
        };
        format!("{}{page}", self.url)
    }
}
