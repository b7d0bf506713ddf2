//! A change's evidence in words, and comments on its pictures.

use nodgate_core::words::list;
use nodgate_protocol::methods::ItemRead;
use nodgate_protocol::*;

use crate::Session;
use crate::items::section;
use crate::reply::worded;

pub fn describe(proposal: &Proposal) -> String {
    let proof = &proposal.proof;
    let same = (!proof.unchanged_pages.is_empty())
        .then(|| t!("These look the same: {pages}", pages = list(&proof.unchanged_pages)));
    let pages = proof.pages.iter().map(page).chain(same).chain(worded(&proof.pages_notes));
    let criteria = proof.criteria.iter().map(|own| format!("{}\n{}", own.text, own.describe()));
    // A proposal of an earlier release has no criteria.
    let whole = proof.criteria.is_empty().then(|| proposal.done_when.clone());
    let claim = proposal.done_evidence.iter().map(|said| t!("The builder says: {said}"));
    let tests = proof.tests.iter().map(|test| format!("{}: {}", test.outcome(), test.name));
    [
        section(t!("What it looks like"), pages),
        section(t!("Done when"), criteria.chain(whole).chain(claim)),
        section(t!("New and changed tests"), tests.chain(proof.tests_note.iter().map(Text::to_string))),
        section(t!("Walk-throughs"), proof.walkthroughs.iter().map(walkthrough)),
    ]
    .concat()
}

fn page(page: &PageEvidence) -> String {
    let before = page.wide.before.iter().map(|path| t!("Before: {path}"));
    let after = page.wide.after.iter().map(|path| t!("After: {path}"));
    let phone = page.phone.after.iter().map(|path| t!("On a phone: {path}"));
    let faults = page.errors.iter().chain(&page.accessibility).map(Text::to_string);
    let heading = format!("{}: {}", page.address, page.outcome());
    Vec::from_iter([heading].into_iter().chain(faults).chain(before).chain(after).chain(phone)).join("\n")
}

fn walkthrough(walkthrough: &WalkthroughEvidence) -> String {
    let heading = format!("{}: {}", walkthrough.title, walkthrough.outcome());
    let steps = walkthrough.steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}"));
    let ends = walkthrough.after.iter().flat_map(|after| {
        let picture = after.picture.iter().map(|path| t!("After: {path}"));
        after.output.lines().map(|line| format!("| {line}")).chain(picture)
    });
    Vec::from_iter([heading].into_iter().chain(steps).chain(ends)).join("\n")
}

/// Reads `ADDRESS@X,Y: TEXT`. Its picture is filled in by [`on_pictures`].
pub fn point(text: &str) -> Result<Comment, String> {
    let at = |(sign, _): (usize, &str)| {
        let (place, remark) = text[sign + 1..].split_once(':')?;
        let (x, y) = place.split_once(',')?;
        let spot = PictureSpot { picture: String::new(), x: x.parse().ok()?, y: y.parse().ok()? };
        let path = nodgate_core::evidence::addresses::normal(&text[..sign])?;
        Some(Comment { path, line: 0, removed: false, text: remark.trim().to_owned(), spot: Some(spot) })
    };
    text.match_indices('@').find_map(at).ok_or_else(|| t!("write it as ADDRESS@X,Y: TEXT").to_owned())
}

pub fn on_pictures(session: &Session, item: &ItemId, mut points: Vec<Comment>) -> Result<Vec<Comment>> {
    for Comment { path: address, spot, .. } in &mut points {
        let pages = match session.client.call(ItemRead { item: item.clone() })?.body {
            ItemBody::Proposal { proposal } => proposal.proof.pages,
            _ => Vec::new(),
        };
        let picture =
            pages.into_iter().find(|page| page.address == *address).and_then(|page| page.wide.after);
        let picture = picture.ok_or_else(|| {
            Error::new(ErrorCode::BadUsage, t!("This change has no picture of {address}."))
                .hint(t!("`nodgate show {item}` lists its pages."))
        })?;
        spot.iter_mut().for_each(|spot| spot.picture.clone_from(&picture));
    }
    Ok(points)
}
