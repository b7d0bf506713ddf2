//! The turns that a task may have, for the consent sheet. They are made as the real ones are.

use nodgate_protocol::*;

use crate::answers::BuilderReport;
use crate::findings;
use crate::run::{Purpose, Run, TaskIndex, TaskKind, Turn, briefing, staffing};

impl Run {
    /// The first turn of each kind, with the names of those who could take it. None has a grant, so none can start.
    pub fn preview(&self, task: &TaskId, now: Timestamp) -> Result<Vec<(Turn, Vec<String>)>> {
        let Some(at) = self.index_of(task) else {
            return Err(Error::missing(text!("There is no task {id} in this run.", id = task)));
        };
        let preview = |purpose: Purpose| {
            let workers = staffing::candidates(self, at, &purpose);
            let judges = matches!(purpose, Purpose::Judge { .. });
            let mut turn = briefing::turn(self, at, at, purpose, "".into(), &workers.first()?.id, now);
            let given = turn.task.given.as_ref().map(|given| given.commit.clone());
            let built = turn.task.built.as_ref().map(|built| &built.revision);
            let summary = match given {
                Some(_) => turn.task.plan.brief.clone(),
                None => text!("[The builder's summary]").to_string(),
            };
            let report = built
                .map_or(BuilderReport { summary, ..BuilderReport::default() }, |built| built.report.clone());
            turn.report = turn.report.or(judges.then_some(report));
            turn.revision = turn.revision.or(given).or(built.map(|built| built.snapshot.commit.clone()));
            if judges && turn.task.given.is_some() && matches!(self.pipeline(at).kind, TaskKind::Judge { .. })
            {
                turn.checks.clear();
            }
            Some((turn, workers.iter().map(|worker| worker.name.clone()).collect()))
        };
        Ok(purposes(self, at).into_iter().filter_map(preview).collect())
    }
}

fn purposes(run: &Run, at: TaskIndex) -> Vec<Purpose> {
    let pipeline = run.pipeline(at);
    if matches!(pipeline.kind, TaskKind::Strategise(_)) {
        return vec![Purpose::Choose { tasks: Vec::new() }, Purpose::Reflect { tasks: Vec::new() }];
    }
    let question = || text!("[A builder's question]").to_string();
    let builds = pipeline.builds();
    let before = [
        (pipeline.planning.is_some(), Purpose::Plan),
        (pipeline.planning.is_some_and(|planning| planning.challenges), Purpose::Challenge),
        (run.tasks[at].spec.needs_spike(), Purpose::Spike),
        (builds, Purpose::Build),
    ];
    let passes = pipeline.passes().iter().map(|&pass| (true, Purpose::Judge { pass }));
    let aside = [
        (builds && pipeline.retry.consults > 0, Purpose::Advise { question: question() }),
        (builds && run.tasks.len() > 1, Purpose::Answer { from: "[…]".into(), question: question() }),
        (builds && run.header.setup.wants_suggestion, Purpose::SuggestCommands { failure: None }),
    ];
    before
        .into_iter()
        .chain(passes)
        .chain(aside)
        .filter_map(|(has, purpose)| has.then_some(purpose))
        .collect()
}

impl Purpose {
    /// What the turn is for, in words.
    pub fn describe(&self) -> Text {
        match self {
            Self::Plan => text!("Writing the contract"),
            Self::Challenge => text!("Challenging the contract"),
            Self::Choose { .. } => text!("Picking the next task"),
            Self::Reflect { .. } => text!("Drawing lessons"),
            Self::Spike => text!("Looking into it"),
            Self::Build => text!("Building it"),
            Self::Judge { pass } if pass.lens == Lens::Primary => text!("Reviewing it"),
            Self::Judge { pass } => findings::pass_name(pass.lens),
            Self::Advise { .. } => text!("Advising its builder, if asked"),
            Self::SuggestCommands { .. } => text!("Finding out how to check the project"),
            Self::Answer { .. } => text!("Answering another builder, if asked"),
        }
    }
}
