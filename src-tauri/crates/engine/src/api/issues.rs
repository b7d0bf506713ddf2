//! `issue/*`: a site's issues as tasks of a plan.

use std::collections::HashMap;
use std::path::Path;

use nodgate_core::config::ForgeConfig;
use nodgate_core::forge::issues::{self, IssueAddress};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::forge::{Forge, Repository};
use crate::plans::{self, create};
use crate::projects::forges::no_site;
use crate::projects::user_config;
use crate::runtime::Engine;

const MOST_ISSUES: usize = 1000;
/// Sites frown on many requests at once.
const AT_ONCE: usize = 4;
const MOST_PICTURES: usize = 10;

impl Handle<IssueList> for Engine {
    fn handle(&self, IssueList { project }: IssueList) -> Result<Vec<IssueListing>> {
        let project = self.project(&project)?;
        let checkout = project.checkout()?;
        let upstream = project.upstream(&checkout, &checkout.branch()?.unwrap_or_default())?;
        upstream.ok_or_else(no_site)?.1.api()?.issues()
    }
}

/// An issue with the files that it becomes, and what could not be brought along.
struct Fetched {
    issue: issues::Issue,
    contents: Vec<Vec<u8>>,
    warnings: Vec<Text>,
}

fn fetch(forge: &dyn Forge, address: &IssueAddress) -> Result<Fetched> {
    let found = forge.issue(address.number)?;
    // The site's spelling is the one by which the task is found again.
    let address = IssueAddress::parse(&found.address)?;
    let mut files = vec![address.file(".md")];
    let mut contents =
        vec![format!("# {}\n\n{}\n\n{}\n", found.title, found.address, found.body).into_bytes()];
    let mut warnings = Vec::new();
    for (link, number) in issues::pictures(&found.body).into_iter().zip(1..) {
        let picture = (number <= MOST_PICTURES).then(|| forge.picture(link).ok().flatten()).flatten();
        match picture.and_then(|bytes| {
            Some((infer::get(&bytes).filter(|_| infer::is_image(&bytes))?.extension(), bytes))
        }) {
            Some((ending, bytes)) => {
                files.push(address.file(&format!("-{number}.{ending}")));
                contents.push(bytes);
            }
            None => warnings.push(text!("This picture was not brought along: {link:.200}")),
        }
    }
    let depends = [found.blocked_by, issues::stated_dependencies(&found.body)].concat();
    Ok(Fetched {
        issue: issues::Issue { address, page: found.address, title: found.title, depends, files },
        contents,
        warnings,
    })
}

/// In the order of `addresses`. Each repository is signed in to once.
fn fetch_all(addresses: &[IssueAddress], configured: &[ForgeConfig]) -> Result<Vec<Fetched>> {
    let mut forges = HashMap::new();
    for IssueAddress { repository, .. } in addresses {
        if !forges.contains_key(repository) {
            forges.insert(repository, Repository::at(repository, configured)?.ok_or_else(no_site)?.api()?);
        }
    }
    let fetch_part = |part: &[IssueAddress]| -> Result<Vec<_>> {
        part.iter().map(|address| fetch(&*forges[&address.repository], address)).collect()
    };
    std::thread::scope(|scope| {
        let parts = addresses.chunks(addresses.len().div_ceil(AT_ONCE).max(1));
        let fetching: Vec<_> = parts.map(|part| scope.spawn(|| fetch_part(part))).collect();
        let mut all = Vec::new();
        for part in fetching {
            all.extend(part.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(all)
    })
}

fn store(repo: &Path, fetched: &Fetched) -> Result<()> {
    fetched
        .issue
        .files
        .iter()
        .zip(&fetched.contents)
        .try_for_each(|(path, bytes)| create::replace(repo, path, bytes))
}

impl Handle<IssueImport> for Engine {
    /// Everything is fetched first, so that the plan gets all of them or none.
    fn handle(
        &self,
        IssueImport { project: id, plan, addresses }: IssueImport,
    ) -> Result<Vec<ImportedIssue>> {
        if addresses.len() > MOST_ISSUES {
            let error = Error::new(
                ErrorCode::BadUsage,
                text!("At most {MOST_ISSUES} issues can be imported at once."),
            );
            return Err(error.hint(text!("Import them in parts.")));
        }
        let project = self.project(&id)?;
        let addresses =
            addresses.iter().map(|address| IssueAddress::parse(address)).collect::<Result<Vec<_>>>()?;
        let all = fetch_all(&addresses, &user_config(&self.home)?.forges)?;

        let _revising = project.locks.revising.lock();
        let path = self.plan_to_add_to(&id, plan.as_deref())?;
        let used = self.used_task_ids(&id, &path)?;
        let file = project.root().join(path);
        all.iter().try_for_each(|fetched| store(project.root(), fetched))?;
        let (issues, warnings): (Vec<_>, Vec<_>) =
            all.into_iter().map(|fetched| (fetched.issue, fetched.warnings)).unzip();
        let texts = std::cell::Cell::default();
        plans::update(&file, |before| {
            let after =
                nodgate_core::plan::with_unused_ids(before, &issues::import(before, &issues)?, &used)?;
            texts.set((before.to_owned(), after.clone()));
            Ok(after)
        })?;
        let (before, after): (String, String) = texts.take();
        let (before, after) = (issues::tasks_by_issue(&before)?, issues::tasks_by_issue(&after)?);
        let imported = |(issue, mut warnings): (&issues::Issue, Vec<Text>)| {
            let absent =
                issue.depends.iter().filter(|&&number| !after.contains_key(&issue.address.sibling(number)));
            warnings
                .extend(absent.map(|number| text!("It waits for issue {number}, which is not in the plan.")));
            ImportedIssue {
                address: issue.page.clone(),
                task: after.get(&issue.address).map(|(_, task)| task.key.clone()).unwrap_or_default(),
                updated: before.contains_key(&issue.address),
                warnings,
            }
        };
        Ok(issues.iter().zip(warnings).map(imported).collect())
    }
}
