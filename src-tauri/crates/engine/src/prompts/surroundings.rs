//! What a prompt says of the project. All of it comes from a view, so it holds nothing that is withheld.

use std::collections::BTreeMap;
use std::path::Path;

use git2::Oid;
use nodgate_core::consent::Filter;
use nodgate_core::modes::contract::{LESSONS, VISION};
use nodgate_core::run::{Origin, Purpose, Turn};
use nodgate_protocol::{Comment, Lang};
use serde::Serialize;

use super::guidance::{self, LONGEST_FILE};
use crate::error::{EngineError, EngineResult};
use crate::git::{ObjectStore, diff, tree};
use crate::process::sandbox;
use crate::projects::ProjectContext;

const LONGEST_DIFF: usize = 200 << 10;
/// A copy's `.git` is made anew for every job.
const PATCH_FILE: &str = ".git/whole.patch";

#[derive(Serialize)]
pub struct Surroundings {
    pub folder: String,
    pub plan: String,
    /// The person keeps the plan file from agents, so they hear only of their own task.
    pub is_plan_withheld: bool,
    /// The folders of notes that the project has, such as `docs/`.
    pub references: Vec<String>,
    /// The project's own description of the task's type of agent.
    pub speciality: Option<String>,
    /// The project's own AGENTS.md and CLAUDE.md, unless the agent loads them itself.
    pub guidance: String,
    /// The text of the issues that the task was made from.
    pub issues: Vec<String>,
    /// For a contract run.
    pub lessons: Option<String>,
    pub vision: Option<String>,
    pub patch: Option<String>,
    /// `patch` is only what has changed since the same pass last judged it.
    pub is_since_review: bool,
    /// The file in the agent's folder that holds the whole patch, if the prompt does not.
    pub patch_file: Option<&'static str>,
    pub clashed: Vec<String>,
    pub setup_failure: Option<String>,
    pub history: bool,
    /// The language that the project's settings name.
    pub lang: Option<Lang>,
    pub sights: Sights,
}

/// What an agent is given to look at. Paths are in its folder.
#[derive(Default, Serialize)]
pub struct Sights {
    /// Each copy, by the picture's own path.
    pub pictures: BTreeMap<String, String>,
    /// The command that takes steps in a browser.
    pub browse: Option<String>,
    pub pointed: Vec<Pointed>,
}

/// A comment on a picture.
#[derive(Serialize)]
pub struct Pointed {
    pub comment: Comment,
    pub element: Option<String>,
    /// With the spot marked.
    pub picture: Option<String>,
}

pub struct Sources<'a> {
    pub project: &'a ProjectContext,
    pub objects: &'a ObjectStore,
    pub origin: &'a Origin,
    pub filter: &'a Filter,
    /// The tree that the task's patch is measured from.
    pub base: Oid,
    /// What the agent's folder holds.
    pub view: Oid,
    pub folder: &'a Path,
    /// The files of `view` that are not committed.
    pub attachments: &'a [String],
    /// Earlier edits to these files no longer applied.
    pub clashed: &'a [String],
    /// What set-up said, if it failed.
    pub setup_failure: Option<String>,
    /// The copy has the branch's earlier commits.
    pub history: bool,
    /// The file of instructions that the agent's program loads by itself.
    pub self_loaded: Option<&'a str>,
}

impl Surroundings {
    pub fn of(turn: &Turn, sources: Sources) -> EngineResult<Self> {
        let Sources {
            project,
            objects,
            origin,
            filter,
            base,
            view,
            folder,
            attachments,
            clashed,
            setup_failure,
            history,
            self_loaded,
        } = sources;
        let builds = turn.purpose == Purpose::Build;
        let shared =
            |tree: Oid| Ok::<_, EngineError>(project.view(objects, tree, filter, &turn.task.reads)?.tree);
        let patch = turn.revision.as_ref().filter(|_| !builds || !clashed.is_empty()).map(|revision| {
            let (before, after) = objects.patch(revision)?;
            diff::text(objects, shared(if builds { before } else { base })?, shared(after)?, LONGEST_DIFF)
        });
        let mut patch = patch.transpose()?;
        let mut is_since_review = false;
        if let (Some(whole), Some(reviewed), Some(revision)) = (&mut patch, &turn.reviewed, &turn.revision) {
            let ((earlier_base, earlier), (own_base, after)) =
                (objects.patch(reviewed)?, objects.patch(revision)?);
            let news = diff::text(objects, shared(earlier)?, shared(after)?, LONGEST_DIFF)?.shown;
            is_since_review =
                earlier_base == own_base && !news.is_empty() && news.len() * 2 < whole.shown.len();
            if is_since_review {
                let shown = std::mem::replace(&mut whole.shown, news);
                whole.whole.get_or_insert(shown);
            }
        }
        let whole = patch.as_ref().and_then(|patch| patch.whole.as_ref());
        whole.map(|whole| std::fs::write(folder.join(PATCH_FILE), whole)).transpose()?;
        // A judge reads the guidance as it was before the patch, which could have rewritten it.
        let guided_by = if builds { view } else { shared(base)? };
        let tree_of = |path: &str| if attachments.iter().any(|own| own == path) { view } else { guided_by };
        let read = |path: &str| -> EngineResult<Option<String>> {
            let text = tree::read(objects, tree_of(path), path)?;
            Ok(text.map(|text| String::from_utf8_lossy(&text[..text.len().min(LONGEST_FILE)]).into_owned()))
        };
        let of_contract = |path| if turn.briefing.about.is_some() { read(path) } else { Ok(None) };
        let issues =
            turn.task.plan.attachments.iter().filter(|path| nodgate_core::forge::issues::is_text(path));
        let issues = issues.filter_map(|path| read(path).transpose()).collect::<EngineResult<_>>()?;
        let mut references = Vec::new();
        for folder in ["memory-bank", "docs"] {
            references.extend(
                tree::find(objects, view, folder)?.and_then(tree::Entry::tree).map(|_| format!("{folder}/")),
            );
        }
        let agent = turn.task.agent.as_ref().filter(|agent| tree::plain_name(agent.as_bytes()).is_some());
        let plan = project.plan_of(origin);
        Ok(Self {
            issues,
            folder: match origin.options.runners.is_empty() {
                true => sandbox::inside(folder).display().to_string(),
                false => crate::process::remote::WORKSPACE.into(),
            },
            is_plan_withheld: tree::find(objects, base, &plan)?.is_some()
                && tree::find(objects, shared(base)?, &plan)?.is_none(),
            plan,
            lang: project.own_language(),
            references,
            speciality: agent.map(|agent| read(&format!(".claude/agents/{agent}.md"))).transpose()?.flatten(),
            guidance: guidance::text(objects, tree_of, self_loaded)?,
            lessons: of_contract(LESSONS)?,
            vision: of_contract(VISION)?,
            is_since_review,
            patch_file: whole.map(|_| PATCH_FILE),
            patch: patch.map(|patch| patch.shown),
            clashed: clashed.into(),
            setup_failure,
            history,
            sights: Sights::default(),
        })
    }
}
