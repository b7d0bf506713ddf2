//! Visits a project without and with a revision, both at once, and compares what was seen.

use std::collections::BTreeMap;

use nodgate_core::evidence::addresses::{self, MOST_PAGES};
use nodgate_core::evidence::faults::{self, Fault, Obstacle};
use nodgate_core::evidence::pixels::Cells;
use nodgate_core::run::{Outcome, PageComparison};
use nodgate_protocol::*;

use super::side::Side;
use crate::browser::{self, Page, Picture, Plan, Visit};
use crate::effects::JobContext;
use crate::error::EngineResult;
use crate::git::tree;
use crate::process::sandbox::{self, NetworkPolicy};
use crate::{pictures, projects};

type Visits = BTreeMap<String, Result<Visit, Obstacle>>;

/// Without the change, then with it.
type Sides<'a> = [Side<'a>; 2];

fn no_pictures(reason: Text) -> Text {
    text!("No pictures, because {reason}")
}

impl JobContext<'_> {
    pub(in crate::effects) fn compare_pages(&self, comparison: &PageComparison) -> Result<Outcome, Failure> {
        super::gathered(self.page_evidence(comparison), |why| Evidence {
            pages_notes: vec![no_pictures(Obstacle::Unfinished.reason()).then(why)],
            ..Evidence::default()
        })
    }

    /// What every visit to this preview shares.
    pub(in crate::effects) fn visit_plan(&self, preview: Option<String>) -> EngineResult<Plan> {
        let chosen = projects::user_config(&self.resources.home)?.browser;
        Ok(Plan {
            browser: preview.as_ref().and_then(|_| browser::install::find(chosen.as_deref())),
            is_confined: sandbox::unavailable().is_none(),
            preview,
            ..Plan::default()
        })
    }

    fn page_evidence(&self, comparison: &PageComparison) -> Result<Evidence, Failure> {
        let is_precaution = comparison.expected.is_empty() && comparison.walkthroughs.is_empty();
        let plan =
            Plan { clock: comparison.clock, is_precaution, ..self.visit_plan(comparison.preview.clone())? };
        let permit = self.permit(&comparison.grant)?;
        let copies = self.copies(&permit, permit.reads(), None)?;
        let (base, changed) = self.objects.patch(&comparison.revision)?;
        let mut sides = [
            Side::new(&copies, comparison, base, Plan { is_base: true, ..plan.clone() })?,
            Side::new(&copies, comparison, changed, plan.clone())?,
        ];
        sides[0].pages.extend(comparison.added.iter().map(|address| (address.clone(), Ok(None))));

        let mut evidence = Evidence::default();
        let mut addresses = Vec::new();
        if plan.browser.is_some() {
            addresses = self.first_addresses(comparison, sides[1].files())?;
        } else if plan.preview.is_some() {
            evidence.pages_notes.push(no_pictures(Obstacle::NoBrowser.reason()));
        }
        let hindrance = |walkthrough: &Walkthrough| hindrance(walkthrough, &plan, comparison);
        let possible: Vec<_> =
            comparison.walkthroughs.iter().filter(|own| hindrance(own).is_none()).cloned().collect();
        for (round, walkthroughs) in [("first", &possible[..]), ("linked", &[])] {
            follow_links(&mut sides, &mut addresses)?;
            visit(&mut sides, round, first(&addresses), round == "first", walkthroughs)?;
        }
        if addresses.len() > MOST_PAGES {
            evidence.pages_notes.push(text!("The project has more pages. Only {MOST_PAGES} were compared."));
        }
        compare_all(&mut sides, first(&addresses), comparison, &mut evidence)?;

        let [mut before, mut after] = sides.map(|side| side.replays.into_iter());
        for walkthrough in &comparison.walkthroughs {
            let (before, after) = match hindrance(walkthrough) {
                Some(obstacle) => (None, Err(obstacle)),
                None => {
                    (before.next().and_then(Result::ok), after.next().unwrap_or(Err(Obstacle::Unfinished)))
                }
            };
            let title = walkthrough.title.clone();
            if let Err(obstacle) = &after {
                evidence.pages_notes.push(text!(
                    "\"{title}\" was not replayed, because {reason}",
                    reason = obstacle.reason()
                ));
            }
            let steps = walkthrough.steps.iter().map(WalkthroughStep::describe).collect();
            evidence.walkthroughs.push(WalkthroughEvidence { title, steps, before, after: after.ok() });
        }
        Ok(evidence)
    }

    /// Those that should change come first, since only so many are compared.
    fn first_addresses(&self, comparison: &PageComparison, files: git2::Oid) -> EngineResult<Vec<String>> {
        let of_files = tree::changes(&self.objects, None, Some(files))?
            .into_iter()
            .filter_map(|file| addresses::of_file(&file.path));
        let named = comparison.expected.iter().chain(&comparison.known).cloned();
        let mut addresses = Vec::new();
        named.chain(["/".to_owned()]).chain(of_files).for_each(|address| add(&mut addresses, address));
        Ok(addresses)
    }
}

/// One too many is kept, to show that there are more.
fn add(addresses: &mut Vec<String>, address: String) {
    if addresses.len() <= MOST_PAGES && !addresses.contains(&address) {
        addresses.push(address);
    }
}

fn first(addresses: &[String]) -> &[String] {
    &addresses[..addresses.len().min(MOST_PAGES)]
}

fn hindrance(walkthrough: &Walkthrough, plan: &Plan, comparison: &PageComparison) -> Option<Obstacle> {
    let may_run_commands = plan.is_confined && (plan.preview.is_some() || comparison.check.is_some());
    if walkthrough.runs_commands() && !may_run_commands {
        Some(Obstacle::NoSandbox)
    } else if walkthrough.needs_browser() && plan.browser.is_none() {
        Some(if plan.preview.is_some() { Obstacle::NoBrowser } else { Obstacle::NoPreview })
    } else {
        None
    }
}

/// Adds the pages that those which are known already link to.
fn follow_links(sides: &mut Sides, addresses: &mut Vec<String>) -> EngineResult<()> {
    let mut next = 0;
    while let Some(address) = addresses.get(next).cloned() {
        for side in sides.iter_mut().rev() {
            side.recall(std::slice::from_ref(&address))?;
            let links = seen(&side.pages, &address).into_iter().flat_map(|page| &page.links);
            links.filter_map(|link| addresses::normal(link)).for_each(|link| add(addresses, link));
        }
        next += 1;
    }
    Ok(())
}

fn visit(
    [before, after]: &mut Sides,
    round: &str,
    addresses: &[String],
    follows_links: bool,
    walkthroughs: &[Walkthrough],
) -> Result<(), Failure> {
    let mut with = after.start(round, addresses, follows_links, walkthroughs)?;
    if !sandbox::has_own_loopback(NetworkPolicy::Loopback) {
        // On one loopback, two previews could want the same port.
        after.finish(with.take())?;
    }
    let without = before.start(round, addresses, follows_links, walkthroughs)?;
    after.finish(with)?;
    before.finish(without)
}

fn seen<'a>(visits: &'a Visits, address: &str) -> Option<&'a Page> {
    visits.get(address)?.as_ref().ok()?.as_ref()
}

/// A page that would be flagged is visited once more on both sides, and only what shows both times counts.
fn compare_all(
    sides: &mut Sides,
    addresses: &[String],
    comparison: &PageComparison,
    evidence: &mut Evidence,
) -> Result<(), Failure> {
    let firsts = sides.each_mut().map(|side| std::mem::take(&mut side.pages));
    let mut pages = Vec::new();
    for address in addresses {
        pages.extend(compare(address, &firsts, None, comparison)?);
    }
    let is_doubted = |page: &PageEvidence| {
        (page.unexpected || !page.errors.is_empty())
            && page.wide.before.is_some()
            && page.wide.after.is_some()
    };
    let doubted: Vec<_> =
        pages.iter().filter(|(page, _)| is_doubted(page)).map(|(page, _)| page.address.clone()).collect();
    visit(sides, "again", &doubted, false, &[])?;

    let mut notes = obstacles(addresses, &firsts, comparison);
    for (mut page, mut new_faults) in pages {
        if let (Some(before), Some(after)) =
            (seen(&sides[0].pages, &page.address), seen(&sides[1].pages, &page.address))
            && let Some(confirmed) = compare(&page.address, &firsts, Some([before, after]), comparison)?
        {
            (page, new_faults) = confirmed;
        }
        notes.extend(faults::describe(&new_faults, |fault| matches!(fault, Fault::Offline(_))));
        let has_faults = !page.errors.is_empty() || !page.accessibility.is_empty();
        if page.has_changed() || has_faults || comparison.expected.contains(&page.address) {
            evidence.pages.push(page);
        } else {
            evidence.unchanged_pages.push(page.address);
        }
    }
    for note in notes {
        if !evidence.pages_notes.contains(&note) {
            evidence.pages_notes.push(note);
        }
    }
    Ok(())
}

/// Why pages have no picture, or no earlier one.
fn obstacles(addresses: &[String], [before, after]: &[Visits; 2], comparison: &PageComparison) -> Vec<Text> {
    let note = |address: &String| match (before.get(address)?, after.get(address)?) {
        (_, Err(obstacle @ (Obstacle::Hangs | Obstacle::SignIn))) => {
            Some(text!("No pictures of {address}, because {reason}", reason = obstacle.reason()))
        }
        (_, Err(obstacle)) => Some(no_pictures(obstacle.reason())),
        (Err(obstacle), Ok(Some(_))) => {
            Some(text!("No pictures from before the change, because {reason}", reason = obstacle.reason()))
        }
        (Ok(None), Ok(None)) if comparison.expected.contains(address) => {
            Some(text!("No pictures of {address}, because the preview has no such page."))
        }
        _ => None,
    };
    addresses.iter().filter_map(note).collect()
}

/// `None` where there is nothing to show. `again` is a second visit to both sides.
fn compare(
    address: &str,
    visits: &[Visits; 2],
    again: Option<[&Page; 2]>,
    comparison: &PageComparison,
) -> EngineResult<Option<(PageEvidence, Vec<Fault>)>> {
    let [before, after] = visits.each_ref().map(|side| seen(side, address));
    let [is_known_before, is_known_after] =
        visits.each_ref().map(|side| side.get(address).is_some_and(Result::is_ok));
    if !is_known_after || before.or(after).is_none() {
        return Ok(None);
    }
    let pictures = |of: fn(&Page) -> &Picture| -> EngineResult<Pictures> {
        let regions = match (before, after) {
            (Some(before), Some(after)) => {
                changes([of(before), of(after)], again.map(|pages| pages.map(of)))?.regions()
            }
            _ => Vec::new(),
        };
        let file = |page: Option<&Page>| page.map(|page| of(page).file.clone());
        Ok(Pictures { before: file(before), after: file(after), regions })
    };
    // A new page is not blamed for what is wrong with the whole site.
    let earlier = before.or_else(|| seen(&visits[0], "/")).map_or(&[][..], |page| &page.faults);
    let mut new_faults = after.map(|after| faults::new_in(&after.faults, earlier)).unwrap_or_default();
    if let Some([before, after]) = again {
        let repeated = faults::new_in(&after.faults, &before.faults);
        new_faults.retain(|fault| repeated.contains(fault));
    }
    let mut page = PageEvidence {
        address: address.to_owned(),
        wide: pictures(|page| &page.wide)?,
        phone: pictures(|page| &page.phone)?,
        is_new: is_known_before && before.is_none(),
        unexpected: false,
        errors: faults::describe(&new_faults, Fault::is_error),
        accessibility: faults::describe(&new_faults, Fault::is_barrier),
    };
    page.unexpected = before.is_some() && page.has_changed() && !comparison.expected.contains(&page.address);
    Ok(Some((page, new_faults)))
}

fn changes(first: [&Picture; 2], again: Option<[&Picture; 2]>) -> EngineResult<Cells> {
    let differences = |[one, other]: [&Picture; 2]| -> EngineResult<Cells> {
        if one.file == other.file {
            return Ok(Cells::default());
        }
        Ok(pictures::load(&one.file)?.differences(&pictures::load(&other.file)?))
    };
    let cells = differences(first)?;
    let Some(again) = again else { return Ok(cells) };
    let restless = [differences([first[0], again[0]])?, differences([first[1], again[1]])?];
    Ok(cells.confirmed(&differences(again)?, &restless))
}
