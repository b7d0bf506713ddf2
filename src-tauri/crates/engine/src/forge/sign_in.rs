//! Where a site's token comes from: a variable, the keyring, or the site's own program.

use std::time::Duration;

use nodgate_core::config::ForgeConfig;
use nodgate_protocol::{Error, ErrorCode, ForgeKind, Home, Result, Secret, Text, text};
use toml_edit::{ArrayOfTables, Item, Table, value};
use url::Url;

use super::Site;
use crate::git::Git;
use crate::process::sandbox::Host;
use crate::{keyring, settings};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(20));

/// With these, `gh` and `glab` report to nobody and look for no update, so asking for a token contacts no site.
const QUIET: [(&str, &str); 4] = [
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GH_TELEMETRY", "false"),
    ("GLAB_CHECK_UPDATE", "false"),
    ("GLAB_SEND_TELEMETRY", "false"),
];

fn label(url: &Url) -> String {
    format!("token for {url}")
}

pub(super) fn configured(config: &ForgeConfig) -> Result<Option<(Secret, Text)>> {
    if let Some(name) = &config.key_env {
        let token =
            Host::current().vars.get(&crate::platform::variable_name(name)).map(|token| Secret::new(token));
        let token = token.filter(|token| !token.expose().is_empty()).ok_or_else(|| {
            Error::new(
                ErrorCode::ForgeSignIn,
                text!("{name}, which is to hold the token for {url}, is not set.", url = config.url),
            )
            .hint(text!("Sign in to it in Settings."))
        })?;
        return Ok(Some((token, text!("Signed in with the token in {name}"))));
    }
    let token =
        config.keyring.then(|| keyring::read(&label(&Site::parse(&config.url)?))).transpose()?.flatten();
    Ok(token.map(|token| (Secret::new(&token), text!("Signed in with a token in your keyring"))))
}

pub(super) fn of_program(url: &Url, kind: ForgeKind) -> Option<(Secret, Text)> {
    let host = url.authority();
    // Each program gives a token from these to whatever host is named, and not only to one that it is signed in to.
    let (program, arguments, for_any_host) = match kind {
        ForgeKind::Github => (
            "gh",
            &["auth", "token", "--hostname", host][..],
            &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"][..],
        ),
        ForgeKind::Gitlab => (
            "glab",
            &["config", "get", "token", "--host", host][..],
            &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"][..],
        ),
        ForgeKind::Gitea => return None,
    };
    let variables = for_any_host.iter().map(|&name| (name, "")).chain(QUIET);
    let asking = variables
        .fold(Git::program(program, arguments), |asking, (name, value)| asking.variable(name, value));
    let token = asking.deadline(PATIENCE).text().ok().filter(|token| !token.is_empty())?;
    Some((Secret::new(&token), text!("Signed in through {program}")))
}

/// Keeps a token that the site accepts, or without one, forgets the site's.
pub fn save(home: &Home, url: &str, kind: ForgeKind, token: Option<Secret>) -> Result<()> {
    let url = Site::parse(url)?;
    match &token {
        Some(token) => {
            let site =
                Site { url: url.clone(), kind: Some(kind), token: Some((token.clone(), Text::default())) };
            let token = keyring::checked(token)?;
            // Gitea tells who it is only to a token with a scope that nothing else here needs.
            let probe = if kind == ForgeKind::Gitea { "repos/search?limit=1" } else { "user" };
            site.http(kind)?.get::<serde_json::Value>(probe)?;
            keyring::store(&label(&url), token)?;
        }
        None => keyring::forget(&label(&url))?,
    }
    settings::edit(home, |document, _| {
        let listed = document.get("forges").cloned().and_then(|item| item.into_array_of_tables().ok());
        let is_other = |table: &Table| {
            table["url"].as_str().and_then(|own| Site::parse(own).ok()).as_ref() != Some(&url)
        };
        let mut tables: ArrayOfTables = listed.into_iter().flatten().filter(is_other).collect();
        let kind = serde_json::json!(kind);
        tables.extend(token.is_some().then(|| {
            let address = url.as_str().trim_end_matches('/');
            Table::from_iter([
                ("url", value(address)),
                ("kind", value(kind.as_str().unwrap_or_default())),
                ("keyring", value(true)),
            ])
        }));
        document["forges"] = Item::ArrayOfTables(tables);
        Ok(())
    })
}
