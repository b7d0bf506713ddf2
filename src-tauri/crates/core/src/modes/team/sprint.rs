//! A task's sprint contract: how it is reviewed, what is risky about it, how often it may be fixed and
//! how hard its builder should think. Keywords count as whole words, so "author" is not "auth".

use std::collections::HashSet;

use nodgate_protocol::{Effort, PlanTask, ReviewProfile, Sprint, SprintRisk};

/// The first that matches, with the fixes that it allows.
const PROFILES: [(ReviewProfile, u32, &str); 3] = [
    (
        ReviewProfile::UiRubric,
        10,
        "ui-rubric,design,styling,aesthetic,visual polish,originality,craft,functionality,layout,デザイン,レイアウト",
    ),
    (ReviewProfile::Browser, 5, "browser,chrome,playwright,ui,responsive,ブラウザ,画面"),
    (ReviewProfile::Runtime, 3, "runtime,typecheck,lint,test,api,probe,integration,e2e,テスト,型チェック"),
];
const USUAL_FIXES: u32 = 3;
const MOST_FIXES: u32 = 30;

const RISKS: [(SprintRisk, &str); 3] = [
    (
        SprintRisk::SecuritySensitive,
        "security,auth,authentication,permission,secret,guardrail,セキュリティ,認証,権限",
    ),
    (SprintRisk::StateMigration, "migration,schema,state,resume,session,artifact,マイグレーション,スキーマ"),
    (SprintRisk::UxRegression, "browser,ui,layout,responsive,playwright,chrome,ブラウザ,レイアウト"),
];

struct Text {
    /// In lower case, with one space around each word.
    spaced: String,
}

impl Text {
    fn new(text: &str) -> Self {
        let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        // Japanese runs on into a Latin word without a space.
        let part = |word: &str| {
            let mut last_ascii = None;
            let apart = |letter: char| {
                let turns =
                    last_ascii.replace(letter.is_ascii()).is_some_and(|last| last != letter.is_ascii());
                turns.then_some(' ').into_iter().chain(letter.to_lowercase())
            };
            word.chars().flat_map(apart).chain([' ']).collect::<String>()
        };
        Self { spaced: " ".to_owned() + &words.map(part).collect::<String>() }
    }

    /// `keywords` are separated by commas. A plural counts too.
    fn has(&self, keywords: &str) -> bool {
        keywords.split(',').any(|keyword| match keyword.is_ascii() {
            true => ["", "s"]
                .iter()
                .any(|end| self.spaced.contains(&format!(" {}{end} ", keyword.replace('-', " ")))),
            false => self.spaced.contains(keyword),
        })
    }
}

/// What looks like the path of a file or folder.
fn paths(text: &str) -> HashSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"/._-".contains(letter));
    let is_file = |word: &str| {
        word.rsplit_once('.').is_some_and(|(stem, end)| {
            stem.len() > 1 && end.starts_with(|letter: char| letter.is_ascii_lowercase())
        })
    };
    words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains('/') || is_file(word)).collect()
}

pub fn of(task: &PlanTask) -> Sprint {
    let tags: Vec<_> = task.tags.iter().map(|tag| tag.replace(' ', "").to_lowercase()).collect();
    let tagged = |wanted: &str| tags.iter().any(|tag| tag.starts_with(wanted));
    let (terms, whole) = (Text::new(&format!("{} {}", task.title, task.done_when)), Text::new(&task.brief));

    let profile = PROFILES.iter().find(|profile| terms.has(profile.2));
    let stated = tags.iter().find_map(|tag| tag.strip_prefix("max_iterations:")?.parse().ok());
    let mut risks: Vec<_> = tagged("needs-spike").then_some(SprintRisk::NeedsSpike).into_iter().collect();
    risks.extend(RISKS.iter().filter(|risk| terms.has(risk.1)).map(|risk| risk.0));
    risks.extend(tagged("advisor:required").then_some(SprintRisk::AdvisorRequired));

    let paths = paths(&task.brief);
    let under = |folders: &[&str]| {
        paths.iter().any(|path| {
            path.rsplit_once('/')
                .is_some_and(|(above, _)| above.split('/').any(|name| folders.contains(&name)))
        })
    };
    let central = under(&["core", "guardrails", "security"]);
    let points = u32::from(paths.len() >= 4)
        + u32::from(central)
        + u32::from(whole.has("architecture,security,design,migration"))
        + 3 * u32::from(
            whole.has("effort high,effort xhigh,ultrathink")
                || tagged("effort:high")
                || tagged("effort:xhigh"),
        );
    let effort = |points| match points {
        ..3 => Effort::Medium,
        _ if central || whole.has("architecture,security,migration,effort xhigh") => Effort::Xhigh,
        _ => Effort::High,
    };
    Sprint {
        profile: profile.map_or(ReviewProfile::Static, |profile| profile.0),
        risks,
        fixes: stated
            .filter(|fixes| (1..=MOST_FIXES).contains(fixes))
            .or(profile.map(|profile| profile.1))
            .unwrap_or(USUAL_FIXES),
        tests_first: tagged("tdd:required")
            || (!tagged("tdd:skip")
                && !tagged("skip:tdd")
                && under(&["src", "app", "cmd", "go", "lib", "pkg", "internal"])),
        effort: effort(points),
        effort_after_failure: effort(points + 2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sprint(content: &str) -> Sprint {
        let table = format!(
            "| Task | Content | DoD | Depends | Status |\n|-|-|-|-|-|\n| 1 | {content} | Works | - | cc:TODO |\n"
        );
        of(&crate::plan::read(&table).unwrap().tasks[0])
    }

    #[test]
    fn profiles_caps_and_risks_follow_whole_words_and_tags() {
        use {ReviewProfile::*, SprintRisk::*};
        for (content, profile, fixes, risks) in [
            ("Build the author statement", Static, 3, vec![]),
            ("Add API tests for auth", Runtime, 3, vec![SecuritySensitive]),
            ("Login UIを作る", Browser, 5, vec![UxRegression]),
            ("Visual polish of the schema page", UiRubric, 10, vec![StateMigration]),
            ("認証を追加 [needs-spike]", Static, 3, vec![NeedsSpike, SecuritySensitive]),
            ("Tidy <!-- max_iterations: 7 --> <!-- advisor:required -->", Static, 7, vec![AdvisorRequired]),
            ("Tidy <!-- max_iterations: 99 -->", Static, 3, vec![]),
        ] {
            let sprint = sprint(content);
            assert_eq!((sprint.profile, sprint.fixes, sprint.risks), (profile, fixes, risks), "{content}");
        }
    }

    #[test]
    fn effort_adds_up_from_size_place_subject_and_failure() {
        use Effort::*;
        for (content, first, after_failure) in [
            ("Fix a typo, e.g. in README.md", Medium, Medium),
            ("Rename in a1.js, b1.js, c1.js and d1.js", Medium, High),
            ("Plan the migration in core/a.rs, b1.rs, c1.rs and d1.rs", Xhigh, Xhigh),
            ("Sort the list. effort: high", High, High),
        ] {
            let sprint = sprint(content);
            assert_eq!((sprint.effort, sprint.effort_after_failure), (first, after_failure), "{content}");
        }
    }

    #[test]
    fn tests_come_first_for_source_code_unless_a_tag_says_otherwise() {
        let first =
            ["Change src/a.ts", "Change src/a.ts [tdd:skip:docs]", "Change docs/a.md", "Tidy [tdd:required]"];
        assert_eq!(first.map(|content| sprint(content).tests_first), [true, false, false, true]);
    }
}
