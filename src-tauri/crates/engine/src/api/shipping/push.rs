//! Where a shipment stands, and its last step. What is pushed is exactly what passed and what the person saw.

use std::collections::HashSet;

use git2::Oid;
use nodgate_core::forge::Remote;
use nodgate_core::{secrets, words};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::forge::{Draft, Head, Pull, Repository};
use crate::git::{Checkout, oid, outgoing};
use crate::projects::forges::no_site;
use crate::projects::user_config;
use crate::runtime::Engine;
use crate::store::shipments::{self, Record};

/// GitHub takes 65,536 characters.
const LONGEST_DESCRIPTION: usize = 60_000;

fn text(words: &str) -> String {
    words::inert(&secrets::redact(words))
}

fn state(record: &Record, report: &Report, checkout: &Checkout, tip: Oid) -> EngineResult<ShipState> {
    let not_ready = |why: &str| ShipState::NotReady { why: why.to_owned() };
    let landed: HashSet<_> = super::commits_of(report, checkout)?.into_iter().collect();
    let start = oid(&record.start)?;
    let name = |commit: Oid| CommitId::from(commit.to_string());
    let added: HashSet<_> = checkout.commits_since(start, tip)?.into_iter().collect();
    Ok(match (&record.pushed, report.summary.state) {
        (Some((pushed, request)), _) if *pushed == name(tip) => {
            ShipState::Pushed { request: request.clone() }
        }
        (_, RunState::Running | RunState::Waiting) => ShipState::Preparing,
        (_, RunState::Cancelled) => not_ready(t!("Its run was cancelled.")),
        (_, RunState::Failed | RunState::Partial) => {
            not_ready(t!("It has not passed its checks and reviews."))
        }
        _ if added != landed || !checkout.holds(tip, start) => {
            not_ready(t!("The branch has changed since it was checked. Switch to it and ship it again."))
        }
        _ if name(tip) == record.base => not_ready(t!("Nothing has landed on the branch.")),
        _ => ShipState::Ready,
    })
}

/// One that is open already is left as it is.
fn open_pull_request(repository: &Repository, pushed_to: &str, shipment: &Shipment) -> Result<Pull> {
    let Shipment { title, branch, trunk, description, .. } = shipment;
    if repository.site.token.is_none() {
        return Err(repository.site.signed_out());
    }
    let forge = repository.api()?;
    let head = Head { repository: pushed_to, branch };
    forge.find_open(&head)?.map_or_else(|| forge.open(&Draft { head, base: trunk, title, description }), Ok)
}

impl Engine {
    /// Where Nodgate cannot open the pull request, the person gets the site's own page for one.
    fn request(&self, checkout: &Checkout, shipment: &Shipment) -> ShipmentRequest {
        let Some(pushed_to) = checkout.push_address(&shipment.trunk) else { return ShipmentRequest::NoForge };
        let Some(own) = Repository::remote(&pushed_to) else { return ShipmentRequest::NoForge };
        let upstream = checkout.upstream(&shipment.trunk).and_then(|remote| checkout.remote_address(&remote));
        let on_same_site =
            |address: &String| Repository::remote(address).is_some_and(|other| other.host == own.host);
        let upstream = upstream.filter(on_same_site).unwrap_or(pushed_to.clone());
        let open = || {
            let configured = user_config(&self.home)?.forges;
            let at = |address| Repository::at(address, &configured)?.ok_or_else(no_site);
            open_pull_request(&at(&upstream)?, &at(&pushed_to)?.name, shipment)
        };
        let Shipment { title, branch, trunk, description, .. } = shipment;
        match open() {
            Ok(pull) => ShipmentRequest::Opened { address: pull.address },
            Err(error) => ShipmentRequest::ToOpen {
                address: Repository::remote(&upstream).unwrap_or(own.clone()).compare_page(
                    trunk,
                    (&own, branch),
                    title,
                    description,
                ),
                why: error.message.to_string(),
            },
        }
    }

    /// The shipment that `run` is the run of, or else the project's latest.
    fn shipment(&self, project: &ProjectId, run: Option<&RunId>) -> EngineResult<Option<(Record, Shipment)>> {
        let record = match run {
            Some(run) => {
                let branch = self.run(run, |run| run.header.origin.branch.clone())?;
                self.db(|db| shipments::of_branch(db, project, &branch))?
                    .filter(|own| own.run.as_ref() == Some(run))
            }
            None => self.db(|db| shipments::latest(db, project))?,
        };
        let Some((run, record)) = record.and_then(|record| Some((record.run.clone()?, record))) else {
            return Ok(None);
        };
        let checkout = self.project(project)?.checkout()?;
        // A branch that was merged and deleted has nothing left to say.
        let Ok(tip) = checkout.tip(&record.branch) else { return Ok(None) };
        let report = self.handle(RunReport { run: run.clone() })?;
        let ids = checkout.commits_since(oid(&record.base)?, tip)?;
        let commits = ids.iter().map(|&id| checkout.subject(id)).collect::<EngineResult<Vec<_>>>()?;
        let state = state(&record, &report, &checkout, tip)?;

        let mut warnings = record.warnings.clone();
        let mut description = String::new();
        let mut secret = Vec::new();
        if matches!(state, ShipState::Ready | ShipState::Pushed { .. }) {
            let unverified = report.landed.iter().filter_map(|task| task.unverified.as_ref());
            warnings.extend(unverified.map(|why| t!("It is not verified. {why}")));
            // Reviewers are never shown a secret, so only this stands between one and the remote.
            secret = checkout.secrets_in(ids)?;
            if !secret.is_empty() {
                warnings.push(t!(
                    "Its commits seem to hold a secret, in {secret}.",
                    secret = words::list(&secret)
                ));
            }
            description =
                self.project(project)?.language().scope(|| self.description(&record, &run, &commits))?;
        }
        let address = checkout.push_address(&record.trunk);
        let shipment = Shipment {
            run,
            title: secrets::redact(&record.title).into_owned(),
            branch: record.branch.clone(),
            trunk: record.trunk.clone(),
            remote: address.map(|address| Remote::of(&address).map_or(address, |forge| forge.name())),
            tip: tip.to_string().into(),
            commits,
            state,
            warnings,
            secrets: secret,
            description,
        };
        Ok(Some((record, shipment)))
    }

    /// The commits, what the reviewers said, and the report of each run that had a part in it.
    fn description(&self, record: &Record, run: &RunId, commits: &[String]) -> EngineResult<String> {
        let mut page = t!("## Commits\n\n").to_owned();
        page.extend(commits.iter().map(|subject| format!("- {}\n", text(subject))));
        page += t!("\n## Reviews\n\n");
        for item in self.handle(RunRead { run: run.clone() })?.tasks.into_iter().filter_map(|task| task.item)
        {
            let ItemBody::Proposal { proposal } = self.handle(ItemRead { item })?.body else { continue };
            for review in &proposal.reviews {
                page += &format!("- {}\n", nodgate_core::forge::description::verdict(review));
                page.extend(review.findings.iter().map(|finding| {
                    let place = finding.location.as_deref().unwrap_or_default();
                    format!("  - {}: {} {}\n", finding.severity.word(), text(&finding.issue), text(place))
                }));
            }
        }
        for run in [run].into_iter().chain(&record.source) {
            let report = self.handle(ReportExport { run: run.clone(), to: None })?;
            page += &format!("\n{report}\n").replace("\n#", "\n##");
        }
        if page.len() > LONGEST_DESCRIPTION {
            page.truncate(page.floor_char_boundary(LONGEST_DESCRIPTION));
            page += t!("\n\nThe rest of the report is too long to show here.\n");
        }
        Ok(page)
    }
}

impl Handle<ShipRead> for Engine {
    fn handle(&self, ShipRead { project, run }: ShipRead) -> Result<Option<Shipment>> {
        Ok(self.shipment(&project, run.as_ref())?.map(|found| found.1))
    }
}

impl Handle<ShipPush> for Engine {
    fn handle(&self, ShipPush { run, tip, released }: ShipPush) -> Result<Shipment> {
        let project = self.run(&run, |run| run.header.origin.project.clone())?;
        let (mut record, shipment) = self
            .shipment(&project, Some(&run))?
            .ok_or_else(|| Error::missing(text!("There is no branch to ship in run {run}.")))?;
        let refuse = |code, why: &str| Err(Error::new(code, why).hint(text!("Nothing was pushed.")));
        match &shipment.state {
            ShipState::Preparing => {
                return refuse(ErrorCode::RunActive, t!("It is still being checked and reviewed."));
            }
            ShipState::NotReady { why } => return refuse(ErrorCode::Stale, why),
            _ if shipment.tip != tip => {
                return refuse(ErrorCode::Stale, t!("The branch is no longer what you were shown."));
            }
            ShipState::Ready | ShipState::Pushed { .. } => {}
        }
        outgoing::ensure_released(shipment.secrets.clone(), &released)?;
        let checkout = self.project(&project)?.online_checkout()?;
        checkout.push_commit(oid(&tip)?, &record.branch, &record.trunk)?;
        let request = self.request(&checkout, &shipment);
        record.pushed = Some((tip, request.clone()));
        self.db(|db| shipments::save(db, &project, &record))?;
        Ok(Shipment { state: ShipState::Pushed { request }, ..shipment })
    }
}
