//! Whether there is a newer Nodgate. It reads the announcement that the window's updater reads, and a build that
//! was given no releases page contacts nobody.

use std::env::consts::{ARCH, OS};
use std::error::Error;
use std::time::Duration;

use nodgate_protocol::t;
use semver::Version;
use serde::{Deserialize, Serialize};

const PATIENCE: Duration = Duration::from_secs(20);
const LONGEST_ANNOUNCEMENT: usize = 64 << 10;

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Release {
    NoAddress,
    SwitchedOff,
    Current,
    Newer { version: String, page: String },
    Unknown { cause: String },
}

#[derive(Deserialize)]
struct Announcement {
    version: String,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Releases are announced only where the updater has a key.
fn releases_page() -> Option<String> {
    let built_in =
        option_env!("UPDATER_PUBLIC_KEY").filter(|key| !key.is_empty()).and(option_env!("UPDATER_RELEASES"));
    let page = variable("NODGATE_RELEASES").or(built_in.map(str::to_owned))?;
    Some(page.trim_end_matches('/').to_owned())
}

fn announcement(page: &str) -> String {
    let (system, kind) = match OS {
        "macos" => ("darwin", "app"),
        "windows" => (OS, "nsis"),
        _ => (OS, "deb"),
    };
    format!("{page}/latest/download/update-{system}-{ARCH}-{kind}.json")
}

fn latest_version(page: &str) -> Result<Version, Box<dyn Error>> {
    nodgate_agent::prepare_tls();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let client = reqwest::Client::builder().timeout(PATIENCE).build()?;
        let mut response = client.get(announcement(page)).send().await?.error_for_status()?;
        let mut body = Vec::new();
        while body.len() < LONGEST_ANNOUNCEMENT
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        Ok(serde_json::from_slice::<Announcement>(&body)?.version.parse()?)
    })
}

impl Release {
    pub fn look_up() -> Self {
        if variable("NODGATE_NO_UPDATES").is_some() {
            return Self::SwitchedOff;
        }
        let Some(page) = releases_page() else { return Self::NoAddress };
        let is_newer =
            |latest: &Version| env!("CARGO_PKG_VERSION").parse().is_ok_and(|own: Version| own < *latest);
        match latest_version(&page) {
            Ok(latest) if is_newer(&latest) => {
                Self::Newer { version: latest.to_string(), page: format!("{page}/latest") }
            }
            Ok(_) => Self::Current,
            Err(cause) => Self::Unknown { cause: cause.to_string() },
        }
    }

    /// There is a newer one, or there may be.
    pub fn needs_attention(&self) -> bool {
        matches!(self, Self::Newer { .. } | Self::Unknown { .. })
    }

    pub fn describe(&self) -> String {
        match self {
            Self::NoAddress => {
                t!("This build was given no address for releases, so it cannot look for a newer version.")
                    .to_owned()
            }
            Self::SwitchedOff => {
                t!("It did not look for a newer version, because NODGATE_NO_UPDATES is set.").to_owned()
            }
            Self::Current => t!("There is no newer version.").to_owned(),
            Self::Newer { version, page } => t!("Nodgate {version} is available at {page}"),
            Self::Unknown { cause } => t!("It could not find out whether there is a newer version: {cause}"),
        }
    }
}
