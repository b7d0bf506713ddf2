//! Choosing the runner for a job's workspace. A job keeps to its first choice, also under the next daemon.

use nodgate_protocol::{Failure, RunnerConfig};

use super::copies::Copies;
use crate::error::EngineResult;
use crate::process::remote::{Placement, Purpose, Runner};
use crate::records;
use crate::runners::{self, images, sheet, trial};
use crate::workspace::Lease;

const CHOICE: &str = "runner.json";

impl Copies<'_> {
    /// The run's runners that may be given a workspace. One with withheld content goes only where that was granted.
    pub fn runners(&self, holds_withheld: bool) -> EngineResult<Vec<RunnerConfig>> {
        let context = self.context;
        let mut configs = runners::named(&context.resources.home, &context.origin.options.runners)?;
        configs.retain(|config| !holds_withheld || self.permit.lets_withheld_go_to(config));
        Ok(configs)
    }

    /// Like [`Self::lease`], on one of the run's runners if it has any that may. It waits for a free slot.
    pub fn lease_on_runner(&self, kind: &str, holds_withheld: bool) -> Result<Lease, Failure> {
        let context = self.context;
        let configs = self.runners(holds_withheld)?;
        if configs.is_empty() {
            return Ok(self.lease(kind)?);
        }
        let first_tree = context.project.first_tree(&context.checkout, &context.objects, &context.origin)?;
        for config in &configs {
            self.permit.cover_runner(&sheet::scope(config, &context.objects, first_tree)?)?;
        }
        let home = &context.resources.home;
        let make_container = |config: &RunnerConfig| {
            let link = trial::link(home, config);
            trial::of_container(
                &link,
                images::of_project(&link, &context.objects, self.shared(first_tree)?.files)?,
            )
        };
        let place = |runner: &Runner| {
            let others = configs.iter().filter(|other| other.id != runner.config.id);
            Placement {
                runner: runner.clone(),
                others: others.map(|other| Runner::new(other.clone(), &home.private())).collect(),
                keep: context.keep.clone(),
                purpose: Purpose::Turn,
            }
        };
        // A runner has warm copies of its own, so it has folders of its own here too.
        let lease_for = |runner: &Runner| self.lease(&format!("{kind}-on-{}", runner.config.id));
        let seats = &context.resources.runners.seats;

        let chosen = records::load::<Runner>(&context.path(CHOICE))?;
        let chosen = chosen.filter(|runner| configs.iter().any(|config| config.id == runner.config.id));
        if let Some(runner) = &chosen {
            let mut folder = lease_for(runner)?;
            if folder.inherited {
                folder.seat = Some(seats.take_back(place(runner)));
                return Ok(folder);
            }
        }
        while !context.cancel_token.is_cancelled() {
            let ready = || context.resources.runners.ready(home, context.run, &configs, make_container);
            let runners = chosen.clone().map_or_else(ready, |runner| Ok(vec![runner]))?;
            if let Some(seat) = seats.try_take(&runners, place) {
                records::save(&context.path(CHOICE), &seat.placement.runner)?;
                let mut folder = lease_for(&seat.placement.runner)?;
                folder.seat = Some(seat);
                return Ok(folder);
            }
        }
        Err(super::interrupted())
    }
}
