//! A private copy behaves as a checkout, and a check's verdict is that of a fresh clone.

mod differential;
mod hooks;
#[cfg(target_os = "linux")]
mod layers;
mod repository;
mod rules;
mod set_up;
mod trial;
mod verdicts;

use std::fs;

use serde_json::Value;

use crate::project::{Project, Reply};

impl Project {
    /// Runs a line of shell in the person's checkout, and returns what it printed.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        let output = self.command("sh").args(["-ec", line]).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    pub fn commands(&self, setup: &str, check: &str) {
        let settings = format!("[ci]\ncommand = '''{check}'''\n[workspace]\nsetup = '''{setup}'''\n");
        self.commit(&[(".agents/config.toml", &settings)]);
    }

    /// Runs the plan with changes landing by themselves where they may.
    #[track_caller]
    pub fn work_unattended(&self) -> Reply {
        self.nodgate("work all --external-policy allow --approve auto")
    }

    /// What an agent's code wrote to `$SIGNALS/NAME`.
    #[track_caller]
    pub fn noted(&self, name: &str) -> String {
        fs::read_to_string(self.signals.join(name)).unwrap().trim_end().to_owned()
    }

    #[track_caller]
    pub fn proposal(&self, task: &str) -> Value {
        self.detail(task)["proposal"].take()
    }

    pub fn builder_turns(&self) -> usize {
        self.calls().iter().filter(|call| call.starts_with("builder")).count()
    }

    /// How many times the set-up command has run.
    fn set_ups(&self) -> usize {
        let jobs = fs::read_dir(self.nodgate_home().join("data/jobs")).unwrap().flatten();
        let processes = jobs.flat_map(|job| fs::read_dir(job.path()).unwrap().flatten());
        processes.filter(|process| process.file_name().to_string_lossy().ends_with("setup")).count()
    }
}
