//! Settings files in YAML: Yarn's, conda's, Bundler's and RubyGems's.
//!
//! These tools write plain blocks, so the files are read by indentation. A credential in any other style takes
//! its whole line with it.

use super::gate::{Gate, host_of, unquoted};

const YARN_SETTINGS: &[&str] = &[
    "caFilePath",
    "enableStrictSsl",
    "httpProxy",
    "httpsCaFilePath",
    "httpsProxy",
    "npmAlwaysAuth",
    "npmAuthIdent",
    "npmAuthToken",
    "npmRegistries",
    "npmRegistryServer",
    "npmScopes",
    "unsafeHttpWhitelist",
];

const CONDA_SETTINGS: &[&str] =
    &["channel_alias", "channel_priority", "channels", "custom_channels", "default_channels", "ssl_verify"];

/// A line and the lines under it.
struct Block<'a> {
    line: &'a str,
    children: Vec<Block<'a>>,
}

impl<'a> Block<'a> {
    /// What comes before the value, as it is written, and the value.
    fn parts(&self) -> (&'a str, &'a str) {
        let line = self.line.split(" #").next().unwrap_or_default().trim_end();
        let value_at = match line.trim_start().strip_prefix("- ") {
            Some(item) => line.len() - item.len(),
            None => line.find(": ").map_or(line.len(), |colon| colon + 2),
        };
        line.split_at(value_at)
    }

    fn key(&self) -> &'a str {
        unquoted(self.parts().0.trim().trim_end_matches(':'))
    }

    fn value(&self) -> &'a str {
        unquoted(self.parts().1)
    }

    /// The line with another value, in the quotes that it had.
    fn with(&self, value: &str) -> String {
        let (start, written) = self.parts();
        format!("{start}{}\n", written.replacen(self.value(), value, 1))
    }
}

fn parse(text: &str) -> Vec<Block<'_>> {
    let is_content = |line: &&str| !matches!(line.trim(), "" | "---") && !line.trim_start().starts_with('#');
    nest(&text.lines().filter(is_content).collect::<Vec<_>>())
}

fn nest<'a>(mut lines: &[&'a str]) -> Vec<Block<'a>> {
    // A list's items may stand at the depth of their key.
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let mut blocks = Vec::new();
    while let [line, rest @ ..] = lines {
        let under = rest.iter().take_while(|next| depth(next) > depth(line)).count();
        blocks.push(Block { line, children: nest(&rest[..under]) });
        lines = &rest[under..];
    }
    blocks
}

/// `registry` is the one that credentials at this depth are for, unless a setting among them names another.
fn filter(blocks: &[Block], registry: &str, gate: &mut Gate) -> String {
    let server = blocks.iter().find(|block| block.key() == "npmRegistryServer");
    let registry = &server.and_then(|block| host_of(block.value())).unwrap_or_else(|| registry.into());
    let mut copy = String::new();
    for block in blocks {
        if matches!(block.key(), "npmAuthToken" | "npmAuthIdent") {
            let token = block.children.is_empty().then(|| gate.token(registry, block.value())).flatten();
            copy.extend(token.map(|token| block.with(&token)));
        } else if block.line.contains("npmAuth") {
            continue;
        } else if block.children.is_empty() {
            copy.extend(gate.value(block.value()).map(|value| block.with(&value)));
        } else {
            let inner = filter(&block.children, &host_of(block.key()).unwrap_or(registry.clone()), gate);
            copy.extend((!inner.is_empty()).then(|| block.with(block.value()) + &inner));
        }
    }
    copy
}

fn only(text: &str, wanted: &[&str], tool: &str, gate: &mut Gate) -> Option<String> {
    let mut blocks = parse(text);
    blocks.retain(|block| wanted.contains(&block.key()));
    Some(filter(&blocks, tool, gate))
}

pub(super) fn yarn(text: &str, gate: &mut Gate) -> Option<String> {
    only(text, YARN_SETTINGS, "Yarn", gate)
}

pub(super) fn conda(text: &str, gate: &mut Gate) -> Option<String> {
    only(text, CONDA_SETTINGS, "conda", gate)
}

pub(super) fn rubygems(text: &str, gate: &mut Gate) -> Option<String> {
    only(text, &[":sources", ":ssl_ca_cert"], "RubyGems", gate)
}

pub(super) fn bundler(text: &str, gate: &mut Gate) -> Option<String> {
    let mut copy = String::new();
    for block in parse(text) {
        let kept = if is_bundler_setting(block.key()) {
            gate.value(block.value())
        } else {
            bundler_host(block.key()).and_then(|host| gate.token(&host, block.value()))
        };
        copy.extend(kept.map(|value| block.with(&value)));
    }
    (!copy.is_empty()).then(|| format!("---\n{copy}"))
}

pub(super) fn is_bundler_setting(key: &str) -> bool {
    key.starts_with("BUNDLE_MIRROR__")
        || matches!(key, "BUNDLE_RETRY" | "BUNDLE_SSL_CA_CERT" | "BUNDLE_TIMEOUT")
}

/// Bundler keeps the sign-in for `gems.example.com` as `BUNDLE_GEMS__EXAMPLE__COM`.
pub(super) fn bundler_host(key: &str) -> Option<String> {
    let name = key.strip_prefix("BUNDLE_")?.to_ascii_lowercase().replace("___", "-").replace("__", ".");
    let (first, rest) = name.split_once('.')?;
    let is_setting = matches!(first, "build" | "local" | "mirror") || (first == "gem" && !rest.contains('.'));
    (!is_setting).then(|| host_of(&name).unwrap_or(name))
}
