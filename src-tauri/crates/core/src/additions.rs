//! Two changes that each only add lines at the same place. Git calls that a conflict, but unless both add the same
//! thing, keeping both is what anyone would do.

use std::collections::HashSet;

/// The lines to keep at such a place in the file at `path`, with `first`'s before `second`'s.
pub fn join<'a>(path: &str, first: &[&'a str], second: &[&'a str]) -> Option<Vec<&'a str>> {
    if is_prose(path) {
        // Each may have begun the same section.
        let shared = first.iter().zip(second).take_while(|(own, other)| own == other).count();
        let is_heading = first[..shared].iter().any(|line| line.starts_with('#'));
        let is_blank = |line: &&&str| line.trim().is_empty();
        let (first_gap, second_gap) =
            (first.iter().rev().take_while(is_blank), second.iter().rev().take_while(is_blank));
        let gap = if is_heading { first_gap.count().min(second_gap.count()) } else { 0 };
        return Some([&first[..first.len() - gap], &second[if is_heading { shared } else { 0 }..]].concat());
    }
    names(first).is_disjoint(&names(second)).then(|| [first, second].concat())
}

fn is_prose(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    [".md", ".rst", ".adoc"].iter().any(|ending| name.ends_with(ending))
        || ["changelog", "changes", "history", "news"].contains(&name.trim_end_matches(".txt"))
}

/// What the outermost of these lines define, as far as their words tell: `def price`, `port`, `import os`.
fn names<'a>(lines: &[&'a str]) -> HashSet<&'a str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let has_words = |line: &&&str| line.contains(char::is_alphanumeric);
    let outermost = lines.iter().filter(has_words).map(|line| indent(line)).min();
    let name = |line: &&'a str| {
        let line = line.trim();
        let (head, rest) = line.split_at(line.find(['=', ':', '(', '{', '<', '>']).unwrap_or(line.len()));
        let is_definition =
            !head.is_empty() && !rest.starts_with("::") && (!rest.starts_with('(') || head.contains(' '));
        let is_import = ["import", "export", "const", "use"].contains(&head.trim());
        if is_definition && !is_import { head.trim_end() } else { line }
    };
    let own = lines.iter().filter(has_words).filter(|line| Some(indent(line)) == outermost);
    // An attribute or a decorator stands before many things.
    own.map(name).filter(|name| !name.starts_with("#[") && !name.starts_with('@')).collect()
}

#[cfg(test)]
mod tests {
    fn join(path: &str, first: &str, second: &str) -> Option<String> {
        let [first, second] = [first, second].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        super::join(path, &first, &second).map(|lines| lines.concat())
    }

    #[test]
    fn different_things_are_both_kept_whole() {
        for (path, first, second) in [
            ("a.rs", "\n#[test]\nfn rye() {\n    bake();\n}\n", "\n#[test]\nfn spelt() {\n    bake();\n}\n"),
            ("a.rs", "use crate::rye;\n", "use crate::spelt;\n"),
            ("a.js", "import { rye } from './rye';\n", "import { spelt } from './spelt';\n"),
            ("a.js", "test('rye', () => {\n  bake();\n});\n", "test('spelt', () => {\n  bake();\n});\n"),
            ("package.json", "    \"rye\": \"^1\",\n", "    \"spelt\": \"^2\",\n"),
            ("index.html", "<li>Rye</li>\n", "<li>Spelt</li>\n"),
            ("CHANGELOG.md", "- Fixed: rye\n", "- Fixed: spelt\n"),
        ] {
            assert_eq!(join(path, first, second), Some(format!("{first}{second}")));
        }
    }

    #[test]
    fn two_versions_of_one_thing_are_left_to_a_builder() {
        for (path, first, second) in [
            ("a.toml", "port = 1\n", "port=2\n"),
            ("a.py", "def price(loaf):\n    return 1\n", "\ndef price():\n    return 2\n"),
            ("a.yaml", "cache:\n  size: 1\n", "cache:\n  path: x\n"),
            ("requirements.txt", "flask==2\n", "flask>=3\n"),
            ("a.py", "import os\nimport re\n", "import os\n"),
        ] {
            assert_eq!(join(path, first, second), None, "{first}");
        }
    }

    #[test]
    fn a_section_that_both_began_is_there_once() {
        let joined = join("CHANGELOG.md", "## Next\n\n- Rye\n\n", "## Next\n\n- Spelt\n\n");
        assert_eq!(joined.unwrap(), "## Next\n\n- Rye\n- Spelt\n\n");
    }
}
