//! The person's settings for package registries.

/// The registries for which the person's settings hold a token.
pub fn with_tokens() -> Vec<String> {
    Vec::new()
}
