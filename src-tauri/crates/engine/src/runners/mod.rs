//! The person's runners, as the daemon has them: which are ready, which are lost, and what a run may send them.
//!
//! A runner takes no job before it has passed a trial. One that is lost takes none until it has passed another, unless
//! its run has no other.

pub(crate) mod images;
pub(crate) mod sheet;
pub(crate) mod trial;
pub(crate) mod wsl;

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use nodgate_protocol::{Error, ErrorCode, Home, Result, RunId, RunnerConfig, RunnerKind, text};
use parking_lot::Mutex;

use crate::process::remote::{Runner, Seats};
use crate::projects::user_config;

/// How often a lost runner is tried again, while jobs could use it.
const RETRIAL: Duration = Duration::from_secs(15);

/// A container runner, once it has its images.
type Made = Mutex<Option<Runner>>;

#[derive(Default)]
pub struct Runners {
    pub seats: Arc<Seats>,
    /// A run keeps to the image that it began with. Each is locked while it is pulled or built.
    containers: Mutex<HashMap<(RunId, String), Arc<Made>>>,
    retried: Mutex<HashMap<String, Instant>>,
}

/// The settings of the runners with these ids.
pub fn named(home: &Home, ids: &[String]) -> Result<Vec<RunnerConfig>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let all = user_config(home)?.runners;
    let find = |id: &String| {
        all.iter().find(|runner| runner.id == *id).cloned().ok_or_else(|| {
            Error::new(ErrorCode::NotFound, text!("There is no runner {id}."))
                .hint(text!("Add it in Settings, or choose another."))
        })
    };
    ids.iter().map(find).collect()
}

pub fn one_named(home: &Home, id: &str) -> Result<RunnerConfig> {
    Ok(named(home, &[id.to_owned()])?.remove(0))
}

/// Tries a run's runners side by side. Returns their slots, and a warning about each that is left out for now.
pub fn try_for_run(home: &Home, configs: &[RunnerConfig]) -> Result<(u32, Vec<String>)> {
    let lang = nodgate_protocol::Lang::current();
    let trials: Vec<_> = thread::scope(|scope| {
        let trials =
            configs.iter().map(|config| scope.spawn(move || lang.scope(|| trial::for_jobs(home, config))));
        Vec::from_iter(trials).into_iter().filter_map(|trial| trial.join().ok()).collect()
    });
    let errors = || trials.iter().filter_map(|trial| trial.as_ref().err());
    let slots = trials.iter().flatten().map(|passed| passed.slots).sum();
    // A key is the person's decision, which another host must not make them miss.
    match errors().find(|error| slots == 0 || error.code == ErrorCode::HostKey) {
        Some(error) => Err(error.clone()),
        None => Ok((slots, errors().map(|error| error.message.to_string()).collect())),
    }
}

impl Runners {
    /// Those of `configs` that can take a job of the run. `make_container` is called once for each container.
    pub fn ready(
        &self,
        home: &Home,
        run: &RunId,
        configs: &[RunnerConfig],
        make_container: impl Fn(&RunnerConfig) -> Result<Runner>,
    ) -> Result<Vec<Runner>> {
        let mut ready = Vec::new();
        for config in configs {
            if config.kind == RunnerKind::Container {
                let made =
                    self.containers.lock().entry((run.clone(), config.id.clone())).or_default().clone();
                let mut made = made.lock();
                let runner = made.clone().filter(|runner| runner.config == *config);
                ready.push(made.insert(runner.map_or_else(|| make_container(config), Ok)?).clone());
                continue;
            }
            let passed = trial::last_passed(home, config);
            if passed.as_ref().is_none_or(Runner::is_lost) {
                self.try_again(home, config);
            }
            ready.extend(passed);
        }
        if ready.iter().any(|runner| !runner.is_lost()) {
            ready.retain(|runner| !runner.is_lost());
        } else if ready.is_empty() {
            try_for_run(home, configs)?;
            ready.extend(configs.iter().filter_map(|config| trial::last_passed(home, config)));
        }
        Ok(ready)
    }

    fn try_again(&self, home: &Home, config: &RunnerConfig) {
        let mut retried = self.retried.lock();
        if retried.get(&config.id).is_none_or(|last| last.elapsed() > RETRIAL) {
            retried.insert(config.id.clone(), Instant::now());
            let (home, config) = (home.clone(), config.clone());
            thread::spawn(move || trial::for_jobs(&home, &config));
        }
    }
}
