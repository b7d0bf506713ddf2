//! Turns the rules of gitleaks (MIT, © Zachary Rice) into a static table, so that no process has to read or compile
//! them as it starts. Each rule gets the keywords of which every match must hold one.

use std::fmt::Write;
use std::path::Path;

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};

/// These go by a name or a file's structure and not by a vendor's format, which is what `secrets/settings.rs` is for.
const LEFT_OUT: [&str; 8] = [
    "curl-auth-header",
    "curl-auth-user",
    "freemius-secret-key",
    "generic-api-key",
    "hashicorp-tf-password",
    "kubernetes-secret-yaml",
    "nuget-config-password",
    "private-key",
];

fn shortest(keywords: &[String]) -> usize {
    keywords.iter().map(String::len).min().unwrap_or(0)
}

/// Empty if the pattern can match without any fixed text.
fn keywords(pattern: &Hir) -> Vec<String> {
    match pattern.kind() {
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).to_ascii_lowercase()],
        HirKind::Capture(group) => keywords(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => keywords(&repeated.sub),
        HirKind::Concat(parts) => {
            parts.iter().map(keywords).max_by_key(|own| shortest(own)).unwrap_or_default()
        }
        HirKind::Alternation(choices) => {
            let each: Vec<_> = choices.iter().map(keywords).collect();
            if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
        }
        _ => Vec::new(),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut table = String::from("[\n");
    for rule in scrub_cli::rules::load_embedded()? {
        let pattern = rule.regex.as_str();
        // Keywords are sought in any case, and a literal of mixed case would be parsed as a row of classes.
        let plain = pattern.replace("(?i)", "").replace("(?i:", "(?:");
        let keywords = keywords(&ParserBuilder::new().unicode(false).utf8(false).build().parse(&plain)?);
        if shortest(&keywords) >= 2 && !LEFT_OUT.contains(&rule.id.as_str()) {
            let entropy = rule.entropy.unwrap_or(0.0);
            writeln!(
                table,
                "Rule {{ keywords: &{keywords:?}, pattern: {pattern:?}, entropy: Some({entropy:?}) }}, // {}",
                rule.id
            )?;
        }
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("vendor_rules.rs"), table + "]")?)
}
