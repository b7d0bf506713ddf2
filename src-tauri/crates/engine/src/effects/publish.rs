//! A landing into a pull request. The tree that is pushed has passed the checks, and the push is never forced.
//!
//! It records nothing. Each step first looks at what the site has, so after a crash or a failure it goes on from
//! there, and neither opens nor posts twice.

use git2::Oid;
use nodgate_core::forge::description;
use nodgate_core::forge::issues::IssueAddress;
use nodgate_core::run::{Land, Outcome, Publish, Published};
use nodgate_protocol::*;

use super::JobContext;
use super::land::HookedCommit;
use crate::crash;
use crate::error::{EngineError, EngineResult};
use crate::forge::{Draft, Forge, Head, Pull, Repository};
use crate::git::{Checkout, Hooks, oid, tree};
use crate::plans::create::stem;
use crate::projects::forges::no_site;

/// Stands in each of Nodgate's replies, before the id of the comment that it answers.
pub const REPLY_MARK: &str = "<!-- nodgate reply to ";

/// The commit that a change sits on, and that commit's tree with the change.
type Stacked = (Oid, Oid);

struct Publishing<'a> {
    context: &'a JobContext<'a>,
    land: &'a Land,
    job: &'a Publish,
    checkout: Checkout,
    upstream: Repository,
    forge: Box<dyn Forge>,
    /// The remote that is pushed to, and the name of its repository.
    remote: String,
    pushed_to: String,
    trunk: Oid,
}

impl JobContext<'_> {
    pub(super) fn publish(&self, land: &Land, job: &Publish) -> Result<Outcome, Failure> {
        let upstream_remote = self.origin.upstream.as_deref().ok_or_else(no_site)?;
        let (checkout, upstream) = self.project.connect(upstream_remote)?;
        let remote = checkout.push_remote(upstream_remote);
        let pushed_to = self.project.repository_of(&checkout, &remote)?.ok_or_else(no_site)?.name;
        let forge = upstream.api()?;
        // The site says more plainly than git that it is away, or that the token is no good.
        forge.find_open(&Head { repository: &pushed_to, branch: &self.origin.branch })?;
        checkout.fetch_branch(upstream_remote, &self.origin.branch)?;
        let trunk = checkout.remote_tip(upstream_remote, &self.origin.branch)?;
        Publishing { context: self, land, job, checkout, upstream, forge, remote, pushed_to, trunk }.run()
    }
}

impl Publishing<'_> {
    fn run(&self) -> Result<Outcome, Failure> {
        let Self { context, land, job, checkout, .. } = self;
        let objects = &context.objects;
        let (built_on, mut tree) = match self.stack()? {
            Ok(stacked) => stacked,
            Err(paths) => return Ok(Outcome::Conflict { parent: None, paths }),
        };
        let onto = objects.tree_of(built_on)?;
        if tree == onto && job.earlier.is_none() {
            return Ok(Outcome::Landed { commit: None, followers: Vec::new(), checks: Vec::new() });
        }
        let (branch, head) = self.branch(tree)?;
        if let Some((earlier, head)) = job.earlier.as_ref().zip(head) {
            tree = self.with_others_commits(oid(&earlier.pushed)?, head, tree)?;
        }
        let mut checks = Vec::new();
        let mut pushed = head.unwrap_or(built_on);
        if head.is_none() || objects.tree_of(pushed)? != tree {
            if (tree != objects.patch(&land.check.revision)?.1 || land.recheck)
                && !land.check.commands.is_empty()
            {
                match context.check_again(land, tree, onto)? {
                    Ok(results) => checks = results,
                    Err(failed) => return Ok(Outcome::Checked(failed)),
                }
            }
            let hooks = Hooks::of(checkout, &objects.source.config)?.filter(|_| !land.skip_hooks);
            let message = match hooks.map(|hooks| context.run_hooks(&hooks, land, onto, tree)).transpose()? {
                Some(HookedCommit::Rewritten(tree)) => {
                    return Ok(Outcome::Rewritten(context.freeze(onto, tree)?));
                }
                Some(HookedCommit::Message(message)) => message,
                None => land.message.clone(),
            };
            let parents: Vec<_> =
                [pushed].into_iter().chain((!checkout.holds(pushed, built_on)).then_some(built_on)).collect();
            objects.export(tree, checkout)?;
            pushed = checkout.commit_tree(tree, &parents, &message)?;
            checkout.push_to(&self.remote, pushed, &branch)?;
            crash::point(format_args!("pushed"));
        }
        let pull = self.pull_request(&branch)?;
        crash::point(format_args!("pull-request-opened"));
        let pushed = CommitId::from(pushed.to_string());
        self.reply(pull.number, &pushed)?;
        crash::point(format_args!("replied"));
        let Pull { number, address, base, .. } = pull;
        let earlier = job.earlier.as_ref().filter(|earlier| earlier.request.number == number);
        let reviews = earlier.map(|earlier| earlier.request.reviews.clone()).unwrap_or_default();
        let published = Published {
            request: PullRequest {
                number,
                address,
                branch,
                base,
                head: pushed.clone(),
                checks: Vec::new(),
                reviews,
            },
            pushed,
            built_on: built_on.to_string().into(),
            seen: earlier.map(|earlier| earlier.seen.clone()).unwrap_or_default(),
            offered: earlier.map(|earlier| earlier.offered.clone()).unwrap_or_default(),
            owed: Vec::new(),
        };
        Ok(Outcome::Published { published: Box::new(published), checks })
    }

    /// The change goes on its parents, and on the latest trunk only where it needs that, so that a stacked pull request
    /// shows nothing but its own change.
    fn stack(&self) -> EngineResult<Result<Stacked, Vec<String>>> {
        let Publish { earlier, parents, needs_trunk, .. } = self.job;
        let bases = parents
            .iter()
            .map(|parent| &parent.pushed)
            .chain(earlier.iter().map(|earlier| &earlier.built_on));
        let mut bases = bases.map(oid).collect::<EngineResult<Vec<_>>>()?;
        if !(parents.is_empty() || *needs_trunk)
            && let Ok(stacked) = self.stack_on(&bases)?
        {
            return Ok(Ok(stacked));
        }
        bases.push(self.trunk);
        self.stack_on(&bases)
    }

    fn stack_on(&self, bases: &[Oid]) -> EngineResult<Result<Stacked, Vec<String>>> {
        let (objects, checkout) = (&self.context.objects, &self.checkout);
        let mut base = bases.first().copied().unwrap_or(self.trunk);
        for &other in bases {
            if checkout.holds(other, base) {
                base = other;
            } else if !checkout.holds(base, other) {
                let [common, ours, theirs] =
                    [checkout.merge_base(base, other)?, base, other].map(|commit| objects.tree_of(commit));
                let merged = match objects.merge(common?, ours?, theirs?)? {
                    Ok(merged) => merged,
                    Err(paths) => return Ok(Err(paths)),
                };
                objects.export(merged, checkout)?;
                base = checkout.commit_tree(merged, &[base, other], "Merge what this change builds on\n")?;
            }
        }
        Ok(objects.apply(&self.land.check.revision, objects.tree_of(base)?)?.map(|tree| (base, tree)))
    }

    fn head<'a>(&'a self, branch: &'a str) -> Head<'a> {
        Head { repository: &self.pushed_to, branch }
    }

    /// The branch to push to, and its commit at the remote. One that holds `tree` already is from an earlier try.
    fn branch(&self, tree: Oid) -> Result<(String, Option<Oid>), Failure> {
        if let Some(earlier) = &self.job.earlier {
            let branch = earlier.request.branch.clone();
            return Ok((branch.clone(), self.checkout.fetch_branch(&self.remote, &branch)?));
        }
        let Proposal { task, title, .. } = &self.job.proposal;
        let name = format!("nodgate/{}", stem(&format!("{task} {title}")).trim_end_matches('-'));
        let mut number = 1;
        loop {
            let branch = if number == 1 { name.clone() } else { format!("{name}-{number}") };
            let Some(head) = self.checkout.fetch_branch(&self.remote, &branch)? else {
                return Ok((branch, None));
            };
            if self.context.objects.tree_of(head)? == tree && !self.checkout.holds(self.trunk, head) {
                return Ok((branch, Some(head)));
            }
            if let Some(Pull { address, .. }) = self.forge.find_open(&self.head(&branch))? {
                let error = Error::new(
                    ErrorCode::Stale,
                    text!("This task has an open pull request already: {address}"),
                );
                return Err(EngineError::from(
                    error.hint(text!("Close that one and approve again, or reject this change.")),
                )
                .into());
            }
            number += 1;
        }
    }

    /// `tree` with whatever was pushed since Nodgate's last commit.
    fn with_others_commits(&self, pushed: Oid, head: Oid, tree: Oid) -> EngineResult<Oid> {
        let objects = &self.context.objects;
        objects.merge(objects.tree_of(pushed)?, objects.tree_of(head)?, tree)?.map_err(|paths| {
            let paths = nodgate_core::words::list(&paths);
            Error::new(
                ErrorCode::NotLanded,
                text!("Somebody else's commits in the pull request clash with this in {paths}."),
            )
            .hint(text!(
                "Nothing was pushed. Ask for a change that leaves their lines alone, or reject this version."
            ))
            .into()
        })
    }

    fn pull_request(&self, branch: &str) -> EngineResult<Pull> {
        // A fork's branch cannot be the base of a pull request in the repository that it was forked from.
        let parent = self.job.parents.first().filter(|_| self.pushed_to == self.upstream.name);
        let base = parent.map_or(&self.context.origin.branch, |parent| &parent.request.branch);
        if let Some(pull) = self.forge.find_open(&self.head(branch))? {
            if pull.base != *base {
                self.forge.retarget(pull.number, base)?;
            }
            return Ok(Pull { base: base.clone(), ..pull });
        }
        let proposal = &self.job.proposal;
        let issue = IssueAddress::resolved_by(&proposal.done_when).and_then(|issue| self.reference(&issue));
        let template = self.template()?;
        let description = self
            .context
            .project
            .language()
            .scope(|| description::describe(proposal, issue.as_slice(), &template));
        let title = nodgate_core::secrets::redact(proposal.message.lines().next().unwrap_or(&proposal.title));
        Ok(self.forge.open(&Draft {
            head: self.head(branch),
            base,
            title: &title,
            description: &description,
        })?)
    }

    /// How this repository's site refers to an issue. None for one on another site.
    fn reference(&self, issue: &IssueAddress) -> Option<String> {
        let repository = issue.repository.strip_prefix(self.upstream.site.url.as_str())?;
        let is_own = repository.eq_ignore_ascii_case(&self.upstream.name);
        Some(format!("{}#{}", if is_own { "" } else { repository }, issue.number))
    }

    fn template(&self) -> EngineResult<String> {
        let objects = &self.context.objects;
        let root = objects.tree_of(self.trunk)?;
        for path in description::TEMPLATES {
            let folder = match tree::parent(path) {
                "" => Some(root),
                folder => tree::find(objects, root, folder)?.and_then(tree::Entry::tree),
            };
            let mut files = tree::entries(objects, folder)?.into_iter();
            if let Some((_, file)) = files.find(|(name, file)| {
                file.is_file() && description::is_template(&String::from_utf8_lossy(name), tree::name(path))
            }) {
                return Ok(String::from_utf8_lossy(objects.find_blob(file.id)?.content()).into_owned());
            }
        }
        Ok(String::new())
    }

    fn reply(&self, number: u64, pushed: &CommitId) -> EngineResult<()> {
        let earlier = self.job.earlier.as_ref();
        let Some(earlier) =
            earlier.filter(|earlier| earlier.request.number == number && !earlier.owed.is_empty())
        else {
            return Ok(());
        };
        let posted = self.forge.comments(number)?;
        let summary = description::plain(&self.job.proposal.summary);
        let words =
            self.context.project.language().scope(|| t!("The change is now as in {pushed}. {summary}"));
        for comment in &earlier.owed {
            let mark = format!("{REPLY_MARK}{} -->", comment.id);
            if !posted.iter().any(|other| other.said.text.contains(&mark)) {
                self.forge.reply(number, comment, &format!("{words}\n\n{mark}"))?;
            }
        }
        Ok(())
    }
}
