//! The pictures and the browser that an agent is given. They lie in its copy's `.git`, which is made anew for every
//! job and is no part of a patch.

use std::path::Path;

use nodgate_core::run::{Feedback, Purpose};
use nodgate_protocol::Context;

use super::active::ActiveTurn;
use crate::browser::Plan;
use crate::error::EngineResult;
use crate::prompts::{Pointed, Sights};
use crate::{pictures, removal, upgrade};

const FOLDER: &str = ".git/pictures";

impl ActiveTurn<'_> {
    fn looks(&self) -> bool {
        matches!(self.turn.purpose, Purpose::Judge { .. }) && self.turn.task.is_looked_at()
    }

    /// For a reviewer that is to look, and that may run commands.
    pub(super) fn browsing_plan(&self) -> EngineResult<Option<Plan>> {
        let browses = self.looks() && self.turn.tuning.throwaway && !self.context.has_runner();
        let plan = browses.then(|| self.context.visit_plan(self.turn.preview.clone())).transpose()?;
        Ok(plan.filter(|plan| plan.browser.is_some()))
    }

    pub(super) fn lay_out_sights(&self, root: &Path) -> EngineResult<Sights> {
        let place = |name: String, content: &[u8]| -> EngineResult<String> {
            let path = format!("{FOLDER}/{name}");
            std::fs::write(removal::make_way(root, &path)?, content)?;
            Ok(path)
        };
        let mut sights = Sights::default();
        for path in self.turn.evidence.pictures().filter(|_| self.looks()) {
            if let Ok(content) = std::fs::read(path) {
                let copy = place(format!("{}.png", sights.pictures.len() + 1), &content)?;
                sights.pictures.entry(path.clone()).or_insert(copy);
            }
        }
        if let Some(plan) = self.browsing_plan()? {
            let plan = place("browser.json".into(), &serde_json::to_vec(&plan)?)?;
            let program = upgrade::own_program().to_string_lossy();
            sights.browse = Some(shlex::try_join([&program, "visit", &plan]).context("write a prompt")?);
        }
        for feedback in self.turn.feedback.iter().filter(|_| self.builds()) {
            let Feedback::Person { comments, .. } = feedback else { continue };
            for (comment, spot) in
                comments.iter().filter_map(|comment| Some((comment, comment.spot.as_ref()?)))
            {
                let name = format!("pointed-{}.png", sights.pointed.len() + 1);
                // A client names the picture. One that is not the run's, or has been freed, leaves only the words.
                let folder = pictures::folder(&self.context.resources.home, self.context.run);
                let spot = Some(spot).filter(|spot| Path::new(&spot.picture).parent() == Some(&folder));
                let marked = spot.and_then(|spot| pictures::marked(spot).ok());
                let picture = marked.map(|content| place(name, &content)).transpose()?;
                sights.pointed.push(Pointed {
                    comment: comment.clone(),
                    element: spot.and_then(pictures::element_at),
                    picture,
                });
            }
        }
        Ok(sights)
    }
}
