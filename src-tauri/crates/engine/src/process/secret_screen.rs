//! Spares a supervisor from compiling the rules for secrets, which costs more than all else that it does for a
//! process with little output. The screen is worked out from the rules, so it never passes a text that one matches.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use nodgate_core::secrets;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::Extractor;

/// Past this much text, the compiled rules are the quicker.
const MOST_SCREENED_BYTES: usize = 64 << 10;

/// Every match of a rule starts with one of these, in lower case. `None` if a rule can start with anything.
static OPENINGS: LazyLock<Option<Vec<String>>> = LazyLock::new(|| {
    let mut openings = Vec::new();
    for rule in secrets::rules() {
        // Case is ignored throughout, and spelling out each mixture of cases would cut the openings short.
        let rule = rule.replace("(?i:", "(?:");
        let rule = ParserBuilder::new().unicode(false).utf8(false).build().parse(&rule).ok()?;
        for literal in Extractor::new().limit_class(4).extract(&rule).literals()? {
            openings.push(str::from_utf8(literal.as_bytes()).ok()?.to_ascii_lowercase());
        }
    }
    openings.sort_unstable();
    openings.dedup_by(|longer, shorter| longer.starts_with(shorter.as_str()));
    Some(openings)
});

fn has_opening(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    OPENINGS.as_ref().is_none_or(|openings| openings.iter().any(|opening| text.contains(opening)))
}

/// `false` only if no rule matches `text`.
pub(super) fn may_match(text: &str) -> bool {
    static SCREENED: AtomicUsize = AtomicUsize::new(0);
    SCREENED.fetch_add(text.len(), Ordering::Relaxed) > MOST_SCREENED_BYTES || has_opening(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::strategy::Union;

    use super::*;

    /// A text that one of the rules matches. Assertions cannot be generated, and hold at a text's ends anyway.
    fn matching_text() -> impl Strategy<Value = String> {
        let rules = secrets::rules().map(|rule| {
            let rule = rule.replace(r"\b", "").replace("?$", "?");
            proptest::string::bytes_regex(&format!("(?-u){rule}")).expect("a valid rule")
        });
        Union::new(rules).prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    proptest! {
        #[test]
        fn whatever_a_rule_matches_is_held_back(text in matching_text()) {
            prop_assert!(has_opening(&text));
        }
    }

    #[test]
    fn ordinary_output_passes() {
        assert!(!has_opening(r#"{"status": "completed", "summary": "Added a line. 12 tests passed."}"#));
    }
}
