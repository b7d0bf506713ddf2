//! The project without or with a change, as visits to its preview find it. It holds only what agents may see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nodgate_core::evidence::faults::Obstacle;
use nodgate_core::run::PageComparison;
use nodgate_protocol::{Failure, Replayed, Walkthrough};

use crate::browser::{self, Findings, Picture, Plan, Visit};
use crate::effects::copies::{Copies, Form};
use crate::error::{EngineError, EngineResult};
use crate::process::sandbox::NetworkPolicy;
use crate::workspace::Lease;
use crate::{pictures, prompts, records, removal, upgrade};

const LONGEST_SECONDS: u64 = 600;

pub(super) struct Side<'a> {
    copies: &'a Copies<'a>,
    comparison: &'a PageComparison,
    view: Form,
    identity: String,
    /// What every visit to it shares.
    plan: Plan,
    pub pages: BTreeMap<String, Result<Visit, Obstacle>>,
    /// In the order in which they were asked for.
    pub replays: Vec<Result<Replayed, Obstacle>>,
}

/// A visit under way.
pub(super) struct Started {
    process: String,
    plan: Plan,
    /// It is held until the visit ends.
    folder: Result<Lease, Obstacle>,
}

impl<'a> Side<'a> {
    pub fn new(
        copies: &'a Copies<'a>,
        comparison: &'a PageComparison,
        stored: git2::Oid,
        plan: Plan,
    ) -> EngineResult<Self> {
        let view = copies.shared(stored)?;
        let identity = copies.context.identity(view.files)?;
        Ok(Self { copies, comparison, view, identity, plan, pages: BTreeMap::new(), replays: Vec::new() })
    }

    pub fn files(&self) -> git2::Oid {
        self.view.files
    }

    fn memory(&self, address: &str) -> EngineResult<PathBuf> {
        let PageComparison { preview, install, clock, .. } = self.comparison;
        let environment = self.copies.permit.environment();
        self.copies.context.memory(&(
            &self.identity,
            preview,
            install,
            clock,
            environment,
            &self.plan.browser,
            address,
        ))
    }

    /// Takes what earlier jobs saw of these pages.
    pub fn recall(&mut self, addresses: &[String]) -> EngineResult<()> {
        for address in addresses {
            if !self.pages.contains_key(address)
                && let Some(visit) = records::load(&self.memory(address)?)?
            {
                self.pages.insert(address.clone(), Ok(visit));
            }
        }
        Ok(())
    }

    /// Starts a visit to those of the `addresses` that it has not seen, unless there is nothing to do.
    pub fn start(
        &self,
        round: &str,
        addresses: &[String],
        follows_links: bool,
        walkthroughs: &[Walkthrough],
    ) -> Result<Option<Started>, Failure> {
        let plan = Plan {
            addresses: addresses
                .iter()
                .filter(|address| !self.pages.contains_key(*address))
                .cloned()
                .collect(),
            known: follows_links.then(|| self.pages.keys().cloned().collect()),
            walkthroughs: walkthroughs.into(),
            ..self.plan.clone()
        };
        if plan.addresses.is_empty() && walkthroughs.is_empty() {
            return Ok(None);
        }
        let Self { copies, comparison, .. } = *self;
        let context = copies.context;
        let process = format!("{round}-{}", if plan.is_base { "before" } else { "after" });
        let mut folder = copies.lease(if plan.is_base { "base" } else { "check" })?;
        if !context.has_started(&process) {
            let setup = format!("{process}-setup");
            let Ok(install) =
                copies.install(comparison.install.as_deref(), self.view, &mut folder, &setup)?
            else {
                return Ok(Some(Started { process, plan, folder: Err(Obstacle::SetupFailed) }));
            };
            folder.hold(&context.objects, &copies.contents(self.view, install))?;
            folder.install(&copies.installs());
        }
        context.launch(&process, || {
            let outbox = context.create_outbox(&process)?;
            let file = outbox.join("plan.json");
            records::save(&file, &plan)?;
            let mut confinement = context.confinement(&folder, NetworkPolicy::Loopback);
            confinement.read.extend(browser::install::needed_paths(plan.browser.as_deref()));
            confinement.write.push(outbox);
            let listed = plan.preview.as_ref().or(comparison.check.as_ref()).map_or("", String::as_str);
            let script = r#"exec "$NODGATE_PROGRAM" visit "$NODGATE_PLAN""#;
            let mut spec = copies.permit.command(listed, script, confinement, LONGEST_SECONDS)?;
            for (name, path) in [("NODGATE_PROGRAM", upgrade::own_program()), ("NODGATE_PLAN", &file)] {
                spec.env.insert(name.into(), path.to_string_lossy().into_owned());
            }
            Ok(spec)
        })?;
        Ok(Some(Started { process, plan, folder: Ok(folder) }))
    }

    /// Waits for the visit, and takes in what it found.
    pub fn finish(&mut self, started: Option<Started>) -> Result<(), Failure> {
        let Some(Started { process, plan, folder }) = started else { return Ok(()) };
        let context = self.copies.context;
        let outbox = context.outbox(&process);
        if folder.is_ok() {
            context.exit(&process)?;
        }
        let obstacle = folder.err().unwrap_or(Obstacle::Unfinished);
        let left = pictures::read_left(&outbox, browser::FINDINGS)
            .and_then(|left| serde_json::from_slice(&left).ok());
        let findings: Findings =
            left.and_then(|left| serde_json::from_value(prompts::redact_json(left)).ok()).unwrap_or_default();

        self.pages.extend(plan.addresses.into_iter().map(|address| (address, Err(obstacle.clone()))));
        for (address, mut visit) in findings.pages {
            if let Ok(Some(page)) = &mut visit
                && !(self.keep(&outbox, &mut page.wide)? && self.keep(&outbox, &mut page.phone)?)
            {
                visit = Err(Obstacle::Unfinished);
            }
            if let Ok(visit) = &visit {
                records::save(&self.memory(&address)?, visit)?;
            }
            self.pages.insert(address, visit);
        }
        let mut replays = findings.replays.into_iter();
        for _ in &plan.walkthroughs {
            let mut replay = replays.next().unwrap_or(Err(obstacle.clone()));
            if let Ok(replayed) = &mut replay
                && let Some(file) = replayed.picture.take()
            {
                let mut picture = Picture { file, elements: Vec::new() };
                replayed.picture = self.keep(&outbox, &mut picture)?.then_some(picture.file);
            }
            self.replays.push(replay);
        }
        Ok(removal::remove(&outbox).map_err(EngineError::from)?)
    }

    /// Moves a picture to the run's own. False if it is not there, or is none.
    fn keep(&self, outbox: &Path, picture: &mut Picture) -> EngineResult<bool> {
        let content = pictures::read_left(outbox, &picture.file).unwrap_or_default();
        let elements = std::mem::take(&mut picture.elements);
        let kept = pictures::keep(&self.copies.context.evidence_folder()?, &content, &elements)?;
        Ok(kept.map(|path| picture.file = path).is_some())
    }
}
