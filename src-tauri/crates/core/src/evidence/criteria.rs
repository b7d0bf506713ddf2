//! What supports each part of a definition of done.

use nodgate_protocol::*;

use super::{Link, addresses};

/// Of one kind, for one criterion.
const MOST_SHOWN: usize = 3;

/// Its parts stand on lines of their own, or between semicolons outside code.
pub fn split(done_when: &str) -> Vec<String> {
    let mut is_in_code = false;
    let is_boundary = |letter| {
        is_in_code ^= letter == '`';
        letter == '\n' || (matches!(letter, ';' | '；') && !is_in_code)
    };
    let lines = done_when.replace("<br>", "\n");
    let parts = lines.split(is_boundary).map(|part| part.trim().trim_start_matches("- "));
    parts.filter(|part| !["", "-"].contains(part)).map(str::to_owned).collect()
}

/// The builder's `links` say which evidence belongs to which criterion. A sole criterion has all of it.
pub fn support(
    criteria: Vec<String>,
    evidence: &Evidence,
    links: &[Link],
    reviews: &[Review],
) -> Vec<CriterionEvidence> {
    let is_sole = criteria.len() == 1;
    let supported = |(text, number): (String, usize)| {
        let names = links.iter().filter(|link| link.number == number).flat_map(|link| &link.shown_by);
        let names: Vec<_> = names.map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
        let is_linked = |is_named: &dyn Fn(&str) -> bool| is_sole || names.iter().any(|name| is_named(name));
        let tests = evidence.tests.iter().filter(|test| test.is_proof());
        let tests = tests.filter(|test| is_linked(&|name| names_test(name, &test.name))).map(|test| {
            let name = &test.name;
            if test.unreached {
                text!("A test that could not run before: {name}")
            } else {
                text!("A test that failed before: {name}")
            }
        });
        let walkthroughs = evidence.walkthroughs.iter().filter(|own| own.is_proof());
        let walkthroughs = walkthroughs
            .filter(|own| is_linked(&|name| name == own.title))
            .map(|own| text!("Nodgate walked through it: {title}", title = own.title));
        let pages = evidence.pages.iter().filter(|page| page.has_changed() && !page.unexpected);
        let pages = pages
            .filter(|page| is_linked(&|name| addresses::normal(name).as_ref() == Some(&page.address)))
            .map(|page| {
                let address =
                    if page.address == "/" { text!("Home page") } else { page.address.as_str().into() };
                text!("A picture for you to judge: {address}")
            });
        let citations = reviews.iter().filter(|review| review.verdict == Verdict::Pass).flat_map(|review| {
            let cited = review.citations.iter().filter(|cited| cited.criterion as usize == number);
            cited.map(|CriterionCitation { path, line, .. }| {
                text!("Seen by {reviewer} in {path}, line {line}", reviewer = review.reviewer)
            })
        });
        let evidence = of_kind(SupportKind::Test, tests)
            .chain(of_kind(SupportKind::Walkthrough, walkthroughs))
            .chain(of_kind(SupportKind::Picture, pages))
            .chain(of_kind(SupportKind::Citation, citations));
        CriterionEvidence { text, evidence: evidence.collect() }
    };
    criteria.into_iter().zip(1..).map(supported).collect()
}

/// The line, from 1, at which a quote begins. Of several, it is the one nearest to `near`.
pub fn line_of(content: &str, quote: &str, near: usize) -> Option<usize> {
    let quoted: Vec<_> = quote.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let lines: Vec<_> = content.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).collect();
    if !quote.contains(char::is_alphanumeric) {
        return None;
    }
    let places = lines
        .windows(quoted.len())
        .filter(|own| own.iter().zip(&quoted).all(|(own, quoted)| own.0.contains(quoted)));
    places.map(|own| own[0].1).min_by_key(|line: &usize| line.abs_diff(near))
}

fn of_kind(kind: SupportKind, texts: impl Iterator<Item = Text>) -> impl Iterator<Item = Support> {
    texts.take(MOST_SHOWN).map(move |text| Support { kind, text })
}

/// Runners spell a test's file and class in their own ways, so only its own name is compared.
fn names_test(given: &str, test: &str) -> bool {
    let own = given.rsplit("::").next().and_then(|rest| rest.rsplit(" > ").next()).unwrap_or(given);
    let own = if own.contains(' ') { own } else { own.rsplit('.').next().unwrap_or(own) };
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    !own.is_empty()
        && test.match_indices(own).any(|(at, _)| {
            let rest = &test[at + own.len()..];
            !test[..at].ends_with(is_word) && (rest.is_empty() || rest.starts_with(['[', '/']))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_seen_to_hold_supports_a_criterion() {
        let test = |name: &str, before| TestEvidence {
            name: name.into(),
            before,
            after: TestOutcome::Passed,
            unreached: false,
        };
        let evidence = Evidence {
            tests: vec![
                test("test_mail.Mail.test_expires", TestOutcome::Failed),
                test("test_mail.Mail.test_sent", TestOutcome::Passed),
            ],
            ..Evidence::default()
        };
        let links = ["test_mail.py::Mail::test_expires", "test_sent", "test_made_up", "expires"];
        let links: Vec<_> = links
            .iter()
            .zip(1..)
            .map(|(&name, number)| Link { number, shown_by: vec![name.into()] })
            .collect();
        let criteria = split("It expires; `a; b` is sent<br>- It works on a phone\nIt is quick");
        let found = support(criteria, &evidence, &links, &[]);
        let found: Vec<_> =
            found.iter().map(|own| format!("{}: {}", own.text, own.describe().english())).collect();
        let expected = [
            "It expires: A test that failed before: test_mail.Mail.test_expires",
            "`a; b` is sent: Only the builder says so",
            "It works on a phone: Only the builder says so",
            "It is quick: Only the builder says so",
        ];
        assert_eq!(found, expected);
    }
}
