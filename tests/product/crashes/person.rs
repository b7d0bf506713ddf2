//! A person who acts at random on a project whose tasks all edit the same two files. Each step is printed.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use nodgate_protocol::methods::{PlanChange, PlanRead, ProjectOpen};
use nodgate_protocol::{PlanEdit, PlanSaving};
use serde_json::Value;

use super::agreement::{LISTS, PLAN, Typed, runs};
use super::insist;
use crate::job::script;
use crate::project::Project;
use crate::small_disks::{Filler, LIMITS};

/// It starts from the branch's list, so a clash never brings back a line that was taken out.
const BUILDER: &str = r#"list=list-$((NODGATE_TASK % 2)).txt
{ git show HEAD:$list; echo task-$NODGATE_TASK; } | sort -u > $list"#;

/// It speaks as Cursor does, which lets it report tokens for the budgets to count.
const REVIEWER: &str = r#"cat > /dev/null
echo '{"type":"assistant","message":{"content":[{"text":"{\"verdict\": \"APPROVE\"}"}]}}'
echo '{"type":"result","usage":{"inputTokens":900,"outputTokens":100}}'"#;

const WORK: &str = "work all --external-policy allow --detach";

pub struct Person {
    pub project: Project,
    pub typed: Vec<Typed>,
    random: fastrand::Rng,
}

impl Person {
    pub fn new(root: &Path, seed: u64) -> Self {
        println!("seed {seed}");
        let project = Project::within(root, "1 2 3:1 4 5:2,3 6");
        let reviewer = script(project.signals.join("cursor-agent"), REVIEWER);
        let reviewer = format!(
            "[[workers]]\nid = 'reviewer'\nkind = 'cursor'\nroles = ['reviewer']\ncommand = [{reviewer:?}]\n"
        );
        project.user_config(&(project.worker("builder", "builder") + &reviewer + LIMITS));
        project.builder(BUILDER);
        project.commit(&[(LISTS[0], "a\nb\nc\n"), (LISTS[1], "a\nb\nc\n"), ("mine.txt", "")]);
        project.git("branch side");
        insist(&project, WORK).exits(0);
        let person = Self { project, typed: Vec::new(), random: fastrand::Rng::with_seed(seed) };
        person.wait();
        person
    }

    /// Asks something of Nodgate, with something else going on meanwhile, and waits for what comes of it.
    pub fn take_a_step(&mut self) {
        if self.random.u8(0..3) == 0 {
            self.edit_by_hand();
        }
        let command = self.choose_a_command();
        let data = self.project.nodgate_home().join("data");
        let disk = [self.project.repo.join(".git"), data].into_iter().nth(self.random.usize(0..12));
        let room = self.random.u64(0..48) << 10;
        println!("nodgate {command}, with this disk full: {disk:?}");
        let full = disk.map(|disk| Filler::new(&disk, room));
        let mut asking = self.project.in_background(&command);
        std::thread::sleep(Duration::from_millis(self.random.u64(0..250)));
        drop(full);
        self.interfere();
        asking.wait().unwrap();
        self.wait();
    }

    /// With nothing in the way any more, every task lands.
    pub fn finish_the_plan(&mut self) {
        let project = &self.project;
        insist(project, "budget --run-tokens none --calls-per-provider none").exits(0);
        insist(project, "git save");
        insist(project, "git switch main").exits(0);
        self.wait();
        for run in runs(project) {
            insist(project, &format!("cancel {}", run["run"].as_str().unwrap()));
        }
        for item in project.open_decisions() {
            insist(project, &format!("reject {}", item["id"].as_str().unwrap()));
        }
        self.wait();
        let last = project.work_unattended();
        if last.json["error"]["code"] != "nothing_to_do" {
            last.exits(0);
        }
        assert!(!project.read(PLAN).contains("cc:TODO"), "{}", project.read(PLAN));
    }

    fn wait(&self) {
        for run in runs(&self.project).iter().filter(|run| run["state"] == "running") {
            insist(&self.project, &format!("wait {}", run["run"].as_str().unwrap()));
        }
    }

    fn is_on_main(&self) -> bool {
        self.project.git("branch --show-current") == "main"
    }

    fn choose_a_command(&mut self) -> String {
        let items = insist(&self.project, "inbox").exits(0).json["items"].take();
        let mut pick = |wanted: &dyn Fn(&Value) -> bool| {
            let items: Vec<_> = items.as_array().unwrap().iter().filter(|item| wanted(item)).collect();
            self.random.choice(items).map(|item| item["id"].as_str().unwrap().to_owned())
        };
        let open = pick(&|item| item["open"] == true && item["kind"] != "notice");
        let decided = pick(&|item| item["open"] == false && item["kind"] == "proposal");
        match (self.random.u8(0..20), open, decided) {
            (0..8, Some(item), _) => format!("approve {item} --with-parents"),
            (8, Some(item), _) => format!("reject {item}"),
            (9, ..) => "approve --unflagged".to_owned(),
            (0..14, _, Some(item)) if self.random.u8(0..4) > 0 => format!("undo {item} --with-dependants"),
            (14, ..) => format!("budget --run-tokens {}", self.random.choice(["2k", "5k", "none"]).unwrap()),
            (15, ..) => format!("budget --calls-per-provider {}", self.random.choice(["1", "none"]).unwrap()),
            (16, ..) => "git save".to_owned(),
            _ if !self.is_on_main() => "git switch main".to_owned(),
            _ => format!("{WORK} --branch main --approve {}", self.random.choice(["ask", "auto"]).unwrap()),
        }
    }

    /// What can happen at any moment.
    fn interfere(&mut self) {
        let branch = self.random.choice(["main", "main", "side"]).unwrap();
        match self.random.u8(0..10) {
            0 | 1 => {
                println!("  the daemon is killed");
                insist(&self.project, "daemon start");
                self.project.kill_daemon();
            }
            2 => {
                self.type_in("mine.txt");
                self.git("commit --quiet --message=Mine -- mine.txt");
            }
            3 => {
                println!("  nodgate git switch {branch}");
                insist(&self.project, &format!("git switch {branch}"));
            }
            4 if self.is_on_main() => self.add_a_task(),
            _ => {}
        }
    }

    /// An editor and git take no lock that Nodgate could heed, so this is done while it rests.
    fn edit_by_hand(&mut self) {
        let file = self.random.choice([LISTS[0], LISTS[1], PLAN]).unwrap();
        match self.random.u8(0..4) {
            0 => self.type_in(file),
            1 => {
                let branch = if self.is_on_main() { "side" } else { "main" };
                self.git(&format!("switch --quiet {branch}"));
            }
            _ => {
                self.type_in(file);
                self.git(&format!("commit --quiet --message=Mine -- {file}"));
            }
        }
    }

    /// Git may refuse, as it would a person.
    fn git(&self, arguments: &str) {
        let status = self.project.command("git").args(arguments.split(' ')).output().unwrap().status;
        println!("  git {arguments}: {status}");
    }

    fn type_in(&mut self, file: &'static str) {
        let text = format!("mine-{}.", self.typed.len());
        println!("  types {text} in {file}");
        let mut opened = fs::File::options().append(true).open(self.project.repo.join(file)).unwrap();
        // A blank line keeps it out of the plan's table.
        opened.write_all(format!("{}{text}\n", if file == PLAN { "\n" } else { "" }).as_bytes()).unwrap();
        self.typed.push(Typed { file, text });
    }

    fn add_a_task(&mut self) {
        let title = format!("Write mine-{}.", self.typed.len());
        println!("  adds the task {title}");
        insist(&self.project, "daemon start");
        let project =
            self.project.call(ProjectOpen { path: self.project.repo.to_string_lossy().into() }).unwrap().id;
        let base = self.project.call(PlanRead { project: project.clone(), plan: None }).unwrap().text;
        let edit = PlanEdit::AddTask { phase: None, title: title.clone() };
        if let Ok(PlanSaving::Saved { .. }) =
            self.project.call(PlanChange { project, plan: PLAN.into(), base, edit })
        {
            self.typed.push(Typed { file: PLAN, text: title });
        }
    }
}
