//! `nodgate visit`: starts a project's preview and a browser beside it, photographs pages and replays
//! walk-throughs.
//!
//! It runs in a job's sandbox together with the code that it looks at, so it needs no network but that sandbox's
//! own, and whatever it leaves in its folder is as untrusted as that code.

mod activity;
mod devtools;
pub(crate) mod install;
pub(crate) mod pointing;
mod program;
mod tab;
mod walkthrough;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nodgate_core::evidence::addresses::MOST_PAGES;
use nodgate_core::evidence::faults::{Fault, Obstacle};
use nodgate_protocol::{Region, Replayed, StepAction, Timestamp, Walkthrough, WalkthroughStep};
use serde::{Deserialize, Serialize};

use self::devtools::Browser;
use self::program::Preview;
pub(crate) use self::program::{named_ports, preview_variables, served_port};
use self::tab::Tab;

/// Beside the plan.
pub(crate) const FINDINGS: &str = "findings.json";
/// Each takes long to give up on, and more of them would say nothing new.
const MOST_HANGS: usize = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub browser: Option<PathBuf>,
    /// The browser's own sandbox cannot start inside ours.
    pub is_confined: bool,
    pub preview: Option<String>,
    pub addresses: Vec<String>,
    /// With these, which are known already, the pages that are linked to are visited too.
    pub known: Option<Vec<String>>,
    pub walkthroughs: Vec<Walkthrough>,
    /// Steps are likely to fail on this side, so they are not waited for as long.
    pub is_base: bool,
    /// No page is meant to change, so the preview, which may never serve any, is not waited for as long.
    pub is_precaution: bool,
    pub clock: Timestamp,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub pages: BTreeMap<String, Result<Visit, Obstacle>>,
    /// In the plan's order.
    pub replays: Vec<Result<Replayed, Obstacle>>,
}

/// `None` where there is no such page.
pub(crate) type Visit = Option<Page>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Page {
    pub wide: Picture,
    pub phone: Picture,
    pub faults: Vec<Fault>,
    pub links: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Picture {
    pub file: String,
    pub elements: Vec<Element>,
}

/// What is at a place on a picture.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Element {
    #[serde(flatten)]
    pub region: Region,
    pub label: String,
}

/// Carries out the plan in `file`, and leaves the findings and pictures beside it. With `steps`, it replays only
/// those, and says what it saw: that is how a reviewer browses.
pub fn visit(file: &Path, steps: &[String], out: &mut impl Write) -> io::Result<()> {
    let plan: Plan = serde_json::from_slice(&std::fs::read(file)?)?;
    if !steps.is_empty() {
        // The reviewer's copy is thrown away, and is the one place that every agent may both write and read.
        let folder = tempfile::Builder::new().prefix(".pictures-").tempdir_in(".")?.keep();
        return browse(Session::start(&plan, &folder), steps, out);
    }
    let findings = Session::start(&plan, &file.with_file_name("")).carry_out();
    std::fs::write(file.with_file_name(FINDINGS), serde_json::to_vec(&findings)?)
}

fn browse(mut session: Session, words: &[String], out: &mut impl Write) -> io::Result<()> {
    let mut words = words.iter().cloned();
    let mut steps = Vec::new();
    while let Some(action) = words.next() {
        let mut next = || words.next().ok_or_else(|| io::Error::other(format!("{action} lacks an argument")));
        let (action, target, text) = match action.as_str() {
            "open" => (StepAction::Open, next()?, String::new()),
            "click" => (StepAction::Click, next()?, String::new()),
            "type" => (StepAction::Type, next()?, next()?),
            "expect" => (StepAction::Expect, String::new(), next()?),
            _ => return Err(io::Error::other(format!("{action} is not open, click, type or expect"))),
        };
        steps.push(WalkthroughStep { action, target, text });
    }
    let because = |obstacle: Obstacle| io::Error::other(obstacle.reason().english());
    let replayed = session.replay(&Walkthrough { title: String::new(), steps }).map_err(because)?;
    match replayed.failed_step {
        Some(step) => writeln!(out, "Step {step} failed.\n{}", replayed.output)?,
        None => writeln!(out, "{}", session.tab().and_then(Tab::describe).map_err(because)?)?,
    }
    replayed
        .picture
        .iter()
        .try_for_each(|file| writeln!(out, "Picture: {}", session.folder.join(file).display()))
}

/// The preview and the browser, or why there is none.
struct Session<'a> {
    plan: &'a Plan,
    folder: &'a Path,
    preview: Result<Preview, Obstacle>,
    tab: Result<Tab, Obstacle>,
}

impl<'a> Session<'a> {
    fn start(plan: &'a Plan, folder: &'a Path) -> Self {
        let needs_browser = !plan.addresses.is_empty()
            || plan.walkthroughs.is_empty()
            || plan.walkthroughs.iter().any(Walkthrough::needs_browser);
        let preview = plan.preview.as_deref().ok_or(Obstacle::NoPreview).and_then(Preview::start);
        // The browser starts while the preview does.
        let program = plan.browser.as_deref().filter(|_| needs_browser && preview.is_ok());
        let browser = program
            .ok_or(Obstacle::NoBrowser)
            .and_then(|program| Browser::headless(program, plan.is_confined));
        let start_up = Duration::from_secs(if plan.is_precaution { 30 } else { 120 });
        let tab = browser.and_then(|browser| Tab::new(browser, folder));
        Self { plan, folder, preview: preview.and_then(|own| own.serving(start_up)), tab }
    }

    fn tab(&mut self) -> Result<&mut Tab, Obstacle> {
        let preview = self.preview.as_ref().map_err(Clone::clone)?;
        let tab = self.tab.as_mut().map_err(|obstacle| obstacle.clone())?;
        tab.origin = preview.origin();
        Ok(tab)
    }

    /// A preview that has crashed explains whatever else happened.
    fn unless_ended<T>(&mut self, result: Result<T, Obstacle>) -> Result<T, Obstacle> {
        if let Some(ended) = self.preview.as_mut().ok().and_then(Preview::ending) {
            self.preview = Err(ended.clone());
            return Err(ended);
        }
        result
    }

    fn carry_out(mut self) -> Findings {
        let plan = self.plan;
        let mut findings = Findings::default();
        let mut addresses = plan.addresses.clone();
        let mut hangs = 0;
        while let Some(address) = addresses.get(findings.pages.len()).cloned() {
            let tab = if hangs < MOST_HANGS { self.tab() } else { Err(Obstacle::Unfinished) };
            let visit = tab.and_then(|tab| tab.visit(&address, plan.clock));
            let visit = self.unless_ended(visit);
            hangs += usize::from(matches!(visit, Err(Obstacle::Hangs)));
            if let (Ok(Some(page)), Some(known)) = (&visit, &plan.known) {
                for link in &page.links {
                    if addresses.len() + known.len() < MOST_PAGES
                        && !addresses.contains(link)
                        && !known.contains(link)
                    {
                        addresses.push(link.clone());
                    }
                }
            }
            findings.pages.insert(address, visit);
        }
        for walkthrough in &plan.walkthroughs {
            let replayed = self.replay(walkthrough);
            findings.replays.push(self.unless_ended(replayed));
        }
        findings
    }
}
