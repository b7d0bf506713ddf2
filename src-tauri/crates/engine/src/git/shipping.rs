//! Git for shipping: the trunk, and commits carried onto it in memory. The person's files, the branch that
//! they are on and the trunk itself never change here.

use git2::{Oid, Sort};
use nodgate_core::words;
use nodgate_protocol::{Error, ErrorCode, t, text};

use super::checkout::not_ready;
use super::commands::{ensure_branch_name, no_remote};
use super::{Checkout, tree};
use crate::error::EngineResult;

const MOST_COMMITS: usize = 500;

pub struct Trunk {
    pub name: String,
    /// That of the remote that takes pull requests, where it has one.
    pub tip: Oid,
}

impl Checkout {
    /// The branch that is `named`, else the remote's default one, else the one with a usual name. "main" is
    /// taken as no choice, since tools write it into the settings of any repository.
    pub fn trunk(&self, named: Option<&str>) -> EngineResult<String> {
        let exists = |name: &&str| self.tip(name).is_ok() || self.published(name).is_some();
        let named = named.filter(|name| !name.is_empty() && (*name != "main" || exists(name)));
        let default = self.remote("HEAD").and_then(|remote| {
            let head = self.git(&["symbolic-ref", &format!("refs/remotes/{remote}/HEAD")]).text().ok()?;
            head.strip_prefix(&format!("refs/remotes/{remote}/")).map(str::to_owned)
        });
        let usual = || default.as_deref().into_iter().chain(["main", "master", "trunk"]).find(exists);
        named.or_else(usual).filter(exists).map(str::to_owned).ok_or_else(|| {
            let message = text!(
                "There is no branch {name} to merge this into.",
                name = named.unwrap_or(t!("main or master"))
            );
            Error::new(ErrorCode::NoTrunk, message)
                .hint(text!(
                    "Choose your team's main branch. It is kept as trunk_branch in the project's settings."
                ))
                .into()
        })
    }

    pub fn latest_trunk(&self, named: Option<&str>) -> EngineResult<Trunk> {
        let name = self.trunk(named)?;
        let upstream = self.upstream(&name);
        upstream.as_ref().map(|remote| self.fetch(remote)).transpose()?;
        let published = upstream.and_then(|remote| self.remote_tip(&remote, &name).ok());
        Ok(Trunk { tip: published.map_or_else(|| self.tip(&name), Ok)?, name })
    }

    /// What `tip` has and `base` lacks, oldest first.
    pub fn commits_since(&self, base: Oid, tip: Oid) -> EngineResult<Vec<Oid>> {
        let mut walk = self.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.push(tip)?;
        walk.hide(base)?;
        let commits = walk.take(MOST_COMMITS + 1).collect::<Result<Vec<_>, _>>()?;
        if commits.len() > MOST_COMMITS {
            let message = t!("It is more than {MOST_COMMITS} commits ahead of the main branch.");
            return Err(not_ready(message, t!("Check which branch is the main one, or send it in parts.")));
        }
        Ok(commits)
    }

    pub fn holds(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.graph_descendant_of(tip, commit).unwrap_or(false)
    }

    pub fn subject(&self, commit: Oid) -> EngineResult<String> {
        Ok(String::from_utf8_lossy(self.find_commit(commit)?.summary_bytes().unwrap_or_default())
            .into_owned())
    }

    /// The trunk with each of `commits` on top, one for one and with its author. Merges, and commits whose
    /// change is there already, are left out.
    pub fn carry(&self, commits: &[Oid], trunk: &Trunk) -> EngineResult<Oid> {
        let mut tip = trunk.tip;
        for &id in commits.iter().filter(|&&id| !self.holds(trunk.tip, id)) {
            let commit = self.find_commit(id)?;
            if commit.parent_count() != 1 {
                continue;
            }
            if commit.parent_id(0)? == tip {
                tip = id;
                continue;
            }
            let onto = self.find_commit(tip)?.tree_id();
            match tree::merge(self, commit.parent(0)?.tree_id(), onto, commit.tree_id())? {
                Ok(merged) if merged == onto => {}
                Ok(merged) => {
                    let message = String::from_utf8_lossy(commit.message_bytes());
                    tip = self.commit_tree_by(Some(&commit.author()), merged, &[tip], &message)?;
                }
                Err(paths) => {
                    let subject = self.subject(id)?;
                    let paths = words::list(&paths);
                    return Err(not_ready(
                        t!(
                            "\"{subject}\" does not fit on the latest {trunk}: {paths} differs there.",
                            trunk = trunk.name
                        ),
                        t!(
                            "Bring the main branch into yours and send that, or say what you want when you send it, to have it built afresh."
                        ),
                    ));
                }
            }
        }
        Ok(tip)
    }

    /// Makes a branch at `tip`, called `name` or, if that is taken here or on the remote, `name-2` and so on.
    pub fn new_branch(&self, name: &str, tip: Oid) -> EngineResult<String> {
        ensure_branch_name(name)?;
        let names = (1..).map(|nth| if nth == 1 { name.to_owned() } else { format!("{name}-{nth}") });
        let free = names.into_iter().find(|name| self.tip(name).is_err() && self.published(name).is_none());
        let name = free.unwrap_or_default();
        self.git(&["branch", "--", &name, &tip.to_string()]).run()?;
        Ok(name)
    }

    /// Only if it is still at `tip`.
    pub fn drop_branch(&self, name: &str, tip: Oid) -> EngineResult<()> {
        self.git(&["update-ref", "-d", &format!("refs/heads/{name}"), &tip.to_string()]).run()
    }

    /// The remote that work for the trunk is pushed to. In a fork, the pull request is opened at another.
    fn shipping_remote(&self, trunk: &str) -> Option<String> {
        self.upstream(trunk).map(|upstream| self.push_remote(&upstream))
    }

    /// Its address, as the person wrote it.
    pub fn push_address(&self, trunk: &str) -> Option<String> {
        let remote = self.shipping_remote(trunk)?;
        let setting = |key| self.git(&["config", "--get", &format!("remote.{remote}.{key}")]).text().ok();
        setting("pushurl").or_else(|| setting("url"))
    }

    /// Exactly this commit, never by force and with no tag.
    pub fn push_commit(&self, commit: Oid, branch: &str, trunk: &str) -> EngineResult<()> {
        let remote = self.shipping_remote(trunk).ok_or_else(no_remote)?;
        self.push_to(&remote, commit, branch)
    }
}
