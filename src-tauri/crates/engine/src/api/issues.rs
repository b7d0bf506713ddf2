//! `issue/*`: a site's issues as tasks of a plan.

use std::path::Path;

use nodgate_core::forge::issues::{self, IssueAddress};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::forge::{Forge, Repository};
use crate::plans::{self, create};
use crate::projects::forges::no_site;
use crate::projects::user_config;
use crate::runtime::Engine;

const MOST_ISSUES: usize = 200;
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

fn fetch(forge: &dyn Forge, address: IssueAddress) -> Result<Fetched> {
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
        let configured = user_config(&self.home)?.forges;
        let mut all = Vec::new();
        for address in
            addresses.iter().map(|address| IssueAddress::parse(address)).collect::<Result<Vec<_>>>()?
        {
            let repository = Repository::at(&address.repository, &configured)?.ok_or_else(no_site)?;
            all.push(fetch(&*repository.api()?, address)?);
        }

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
        let imported = |(issue, mut warnings): (&issues::Issue, Vec<Text>)| {
            for &number in &issue.depends {
                if issues::task_of(&after, &IssueAddress { number, ..issue.address.clone() })?.is_none() {
                    warnings.push(text!("It waits for issue {number}, which is not in the plan."));
                }
            }
            Ok(ImportedIssue {
                address: issue.page.clone(),
                task: issues::task_of(&after, &issue.address)?.map(|task| task.key).unwrap_or_default(),
                updated: issues::task_of(&before, &issue.address)?.is_some(),
                warnings,
            })
        };
        issues.iter().zip(warnings).map(imported).collect()
    }
}
