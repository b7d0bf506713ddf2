//! A person's checkout with the real tools on their `PATH`, and the one trial that every project is put to.

use std::fs;
use std::path::{Path, PathBuf};

use crate::project::Project;

/// What `cargo xtask test-stacks` installed.
pub fn installed(path: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("stacks").join(path);
    assert!(folder.exists(), "{} is missing: run `cargo xtask test-stacks`", folder.display());
    folder
}

pub struct Stack {
    pub project: Project,
}

/// The builder's work, as shell code.
pub struct Changes<'a> {
    pub good: &'a str,
    /// Must be kept from landing, with `complaint` in what the builder or the person is told.
    pub bad: &'a str,
    pub complaint: &'a str,
    /// What the builder runs after its good change.
    pub tests: &'a str,
}

impl Stack {
    /// A project of these files and no settings for Nodgate.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let mut project = Project::new("1 2");
        project.git("rm --quiet .agents/config.toml");
        let usual = std::env::var_os("PATH").unwrap();
        let tools = [installed("node/node_modules/.bin"), installed("bin")];
        let path = std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&usual))).unwrap();
        project.env.push(("PATH".into(), path.into_string().unwrap()));
        for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
            let folder =
                std::env::var_os(name).map_or(std::env::home_dir().unwrap().join(usual), PathBuf::from);
            project.env.push((name.into(), folder.display().to_string()));
        }
        project.env.extend(std::env::var("RUSTUP_TOOLCHAIN").map(|name| ("RUSTUP_TOOLCHAIN".into(), name)));
        files.iter().for_each(|(path, content)| project.write(path, content));
        Self { project }
    }

    /// Runs a command as the person would, in their checkout.
    #[track_caller]
    pub fn run(&self, command: &str) -> String {
        let output = self.project.command("sh").args(["-ec", command]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{command}: {printed}{}", String::from_utf8_lossy(&output.stderr));
        printed
    }

    /// Commits everything, through whatever hooks are installed.
    #[track_caller]
    pub fn commit(&self) {
        self.run("git add --all && git commit --quiet --message 'chore: start'");
    }

    /// The good change must land, and its builder's own test run must pass. Then the bad one must not land.
    #[track_caller]
    pub fn lands_only_the_good_change(&self, changes: Changes) {
        let project = &self.project;
        let Changes { good, bad, complaint, tests } = changes;
        project.builder(&format!(
            "{good}\necho good > good.txt\nif ({tests}) > \"$SIGNALS/tests\" 2>&1; then touch \"$SIGNALS/passed\"; fi"
        ));
        self.work_and_approve("1");
        assert!(
            project.repo.join("good.txt").exists(),
            "the good change did not land: {}",
            self.told_of("1")
        );
        let output = fs::read_to_string(project.signals.join("tests")).unwrap();
        assert!(project.signals.join("passed").exists(), "the builder could not run the tests: {output}");
        assert_eq!(project.git("status --porcelain -- . :!Plans.md"), "");

        project.builder(&format!("{bad}\necho bad > bad.txt"));
        self.work_and_approve("2");
        assert!(!project.repo.join("bad.txt").exists(), "the bad change landed");
        let told = self.told_of("2");
        assert!(told.contains(complaint), "nobody was told of {complaint:?}: {told}");
    }

    fn work_and_approve(&self, task: &str) {
        let run = self.project.nodgate(&format!("work {task} --external-policy allow"));
        if run.states().contains(&format!("{task}:proposed")) {
            self.project.approve(task);
            self.project.nodgate(&format!("wait {}", run.json["run"].as_str().unwrap()));
        }
    }

    /// The open items of the Inbox, and the builder's prompt for its second try at the task.
    fn told_of(&self, task: &str) -> String {
        let shown = |item: &serde_json::Value| {
            self.project.nodgate(&format!("show {}", item["id"].as_str().unwrap()))
        };
        let items: String = self
            .project
            .open_decisions()
            .iter()
            .map(|item| format!("{}\n", shown(item).json["body"]))
            .collect();
        items
            + &fs::read_to_string(self.project.signals.join(format!("prompt-builder-{task}-2")))
                .unwrap_or_default()
    }
}
