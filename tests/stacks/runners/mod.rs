//! Runs and background jobs on real OpenSSH, Podman and Slurm.

mod containers;
mod lab;
mod slurm;
mod speed;
mod ssh;

use std::fs;

use serde_json::Value;

use crate::job::{NO_FILES, files_holding};
use crate::project::{Project, eventually};
use crate::sites::Site;

const KEY: &str = "plum-and-pear-and-quince";
const WITHHELD: &str = "walnut-and-hazel-and-almond";

impl Project {
    /// The scripted workers, and `runners`. The builder has a key, and may reach `site`.
    fn configure(&mut self, runners: &str, site: &Site) {
        self.env.push(("MY_KEY".into(), KEY.into()));
        let more = format!("key_env = 'MY_KEY'\nallow_hosts = ['{}']\n", site.host);
        self.user_config(
            &(self.worker("builder", "builder") + &more + &self.worker("reviewer", "reviewer") + runners),
        );
    }

    fn work_on(&self, runners: &str, more: &str) -> crate::project::Reply {
        self.nodgate(
            &format!("work all --external-policy allow --runner {runners} {more}")
                .trim_end()
                .replace("  ", " "),
        )
    }

    fn await_signal(&self, name: &str) {
        eventually(name, || self.signals.join(name).exists());
    }

    fn said(&self, name: &str) -> String {
        fs::read_to_string(self.signals.join(name)).unwrap_or_default()
    }

    fn builds(&self) -> Vec<String> {
        self.calls().into_iter().filter(|call| call.starts_with("builder")).collect()
    }

    /// Starts a background job that is a line of shell code, and returns its id.
    fn start_job(&self, runner: &str, code: &str) -> String {
        let mut command = self.command(env!("CARGO_BIN_EXE_nodgate"));
        command.args([
            "async-task",
            "start",
            "--json",
            "--backend=none",
            "--shell",
            "--runner",
            runner,
            "--command",
            code,
        ]);
        crate::project::Reply::of(command.output().unwrap()).exits(0).json["id"].as_str().unwrap().to_owned()
    }

    fn job_log(&self, job: &str) -> String {
        String::from_utf8(self.plain(&format!("async-task log {job}")).stdout).unwrap()
    }

    #[track_caller]
    fn await_log(&self, job: &str, words: &str) {
        eventually(words, || self.job_log(job).contains(words));
    }

    fn ended_job(&self, job: &str) -> Value {
        self.nodgate(&format!("async-task wait {job}")).json
    }
}

/// A plan of two tasks lands through `runner`. Its set-up, its checks and its builder's call with a key all work
/// there, and neither the key nor a withheld file is left anywhere in `theirs`. `fetch` is a command that gets an address.
fn a_plan_lands(project: &Project, site: &Site, runner: &str, fetch: &str, theirs: &[&std::path::Path]) {
    let settings = "[ci]\nbuild = 'cat made/by-setup > built'\ncommand = 'test $(cat built) = $GREETING'\n\
        [workspace]\nsetup = 'mkdir made && cp greeting made/by-setup'\nenv = { GREETING = 'hello' }\n";
    project.commit(&[
        (".agents/config.toml", settings),
        (".gitignore", "made\nbuilt\n"),
        ("greeting", "hello\n"),
        ("old.txt", "To be removed.\n"),
        (".env", &format!("PASSWORD={WITHHELD}\n")),
    ]);
    project.builder(&format!(
        "test ! -e .env; test -e made/by-setup; pwd > $SIGNALS/folder; rm -f old.txt
         {fetch} --header \"Authorization: Bearer $API_KEY\" http://{} > reply-$NODGATE_TASK.txt
         printf '#!/bin/sh\\n' > run-$NODGATE_TASK; chmod +x run-$NODGATE_TASK",
        site.host
    ));
    assert_eq!(
        project.work_on(runner, "").states(),
        "waiting 1:proposed 2:proposed",
        "{:#}",
        project.nodgate("status").json
    );
    project.approve("1").exits(0);
    project.approve("2").exits(0);
    assert_eq!(project.nodgate("wait r1").states(), "succeeded 1:done 2:done");
    assert_eq!(
        (project.read("reply-2.txt"), project.said("folder")),
        ("hello".into(), "/nodgate/workspace\n".into())
    );
    assert!(
        project.git("ls-files --stage run-1").starts_with("100755") && !project.repo.join("old.txt").exists()
    );
    assert_eq!(Vec::from_iter(site.requests().iter().map(|request| request.contains(KEY))), [true, true]);
    for folder in theirs {
        assert_ne!(files_holding(folder, "To be removed."), NO_FILES);
        assert_eq!([KEY, WITHHELD].map(|secret| files_holding(folder, secret)), [NO_FILES; 2]);
    }
}
