//! Plan files through the command line and the daemon: reading, marking, naming and editing them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use nodgate_protocol::client::Client;
use nodgate_protocol::methods::{
    PlanAttach, PlanChange, PlanCheck, PlanCreate, PlanList, PlanRead, PlanWait, ProjectOpen,
};
use nodgate_protocol::{Home, PlanEdit, PlanFile, PlanSaving, ProjectId};
use serde_json::json;

use crate::project::{Project, eventually, plan};

/// The calls that the window makes.
struct Calls {
    client: Client,
    project: ProjectId,
}

impl Calls {
    fn new(project: &Project) -> Self {
        project.nodgate("inbox").exits(0);
        let client = Client::new(Home::at(&project.nodgate_home()), || Ok(()));
        let opened = client.call(ProjectOpen { path: project.repo.to_str().unwrap().to_owned() }).unwrap();
        Self { client, project: opened.id }
    }

    fn read(&self) -> PlanFile {
        self.client.call(PlanRead { project: self.project.clone(), plan: None }).unwrap()
    }

    fn retitle(&self, seen: &PlanFile, task: usize, title: &str) -> PlanSaving {
        let edit = PlanEdit::SetTitle { line: seen.plan.tasks[task].line, title: title.to_owned() };
        self.change(seen, edit)
    }

    fn change(&self, seen: &PlanFile, edit: PlanEdit) -> PlanSaving {
        let (plan, base) = (seen.path.clone(), seen.text.clone());
        self.client.call(PlanChange { project: self.project.clone(), plan, base, edit }).unwrap()
    }

    /// Deletes the last task, adds one and gives its id.
    fn replace_last_task(&self) -> String {
        let seen = self.read();
        self.change(&seen, PlanEdit::DeleteTask { line: seen.plan.tasks.last().unwrap().line });
        self.change(&self.read(), PlanEdit::AddTask { phase: None, title: "Another".into() });
        self.read().plan.tasks.pop().unwrap().key
    }
}

#[test]
fn a_plan_is_shown_with_its_problems_and_needs_no_repository_or_daemon() {
    let project = Project::new("1");
    fs::remove_dir_all(project.repo.join(".git")).unwrap();
    project.write("list.md", "## Task 1: Mow\n**Status:** later\n\n## Task 2: Rake\nDepends on: Task 1\n");
    let shown = project.nodgate("plan show list.md").exits(0).json;
    let task = &shown["tasks"][1];
    assert_eq!(
        json!([shown["format"], task["id"], task["title"], task["status"], task["depends"], task["line"]]),
        json!(["task-list", "2", "Rake", "todo", ["1"], 4])
    );
    assert_eq!(json!([shown["tasks"][0]["status"], shown["problems"][0]["line"]]), json!(["unknown", 1]));
    assert!(project.nodgate("daemon status").json["pid"].is_null());
}

#[test]
fn marking_keeps_every_other_byte_the_permissions_and_a_link() {
    let project = Project::new("1");
    let text = "\u{feff}- [ ] Mow  `cc:TODO`  \r\n- [x] Dig `cc:完了`";
    project.write("real.md", text);
    fs::set_permissions(project.repo.join("real.md"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.md", project.repo.join("link.md")).unwrap();
    project.nodgate("plan mark link.md --line 1 done").exits(0);
    assert_eq!(project.read("real.md"), text.replace("[ ] Mow  `cc:TODO`", "[x] Mow  `cc:完了`"));
    assert_eq!(fs::metadata(project.repo.join("real.md")).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(project.repo.join("link.md").is_symlink());
    assert_eq!(project.nodgate("plan mark link.md --line 9 done").exits(2).error().0, "bad_usage");
}

#[test]
fn a_file_that_cannot_be_a_plan_is_refused_with_the_cause() {
    let project = Project::new("1");
    fs::write(project.repo.join("latin.md"), b"# Plan\n- [ ] Caf\xe9\n").unwrap();
    fs::File::create(project.repo.join("huge.md")).unwrap().set_len(1 << 32).unwrap();
    let causes = [
        ("latin.md", "not UTF-8 text (see line 2)"),
        ("huge.md", "10 MB"),
        (".agents", "not a file"),
        ("no.md", "no plan"),
    ];
    for (file, cause) in causes {
        let refusal = project.nodgate(&format!("plan show {file}")).exits(2);
        assert!(refusal.error().1.contains(cause), "{:#}", refusal.json);
    }
}

#[test]
fn a_named_plan_is_run_and_none_outside_the_repository_is() {
    let project = Project::new("1");
    fs::write(project.home().join("other.md"), plan("9")).unwrap();
    let manifest =
        json!({"plans": {"spring": {"path": "plans/a.md"}, "away": project.home().join("other.md")}});
    project.commit(&[("plans/manifest.json", &manifest.to_string()), ("plans/a.md", "- [ ] T001 Sow\n")]);
    let run = project.nodgate("work --plan spring --external-policy allow --approve auto").exits(0);
    assert_eq!(run.states(), "succeeded T001:done");
    assert_eq!(project.read("plans/a.md"), "- [x] T001 Sow\n");
    assert!(project.nodgate("work --plan away").exits(2).error().1.contains("outside"));
    assert!(
        project.nodgate("work --plan autumn").exits(2).json["error"]["hint"].to_string().contains("spring")
    );
}

#[test]
fn an_edit_joins_one_made_elsewhere_and_never_overwrites_it() {
    let project = Project::new("1 2");
    let calls = Calls::new(&project);
    let seen = calls.read();
    let elsewhere = seen.text.replace("Write note 2", "Theirs");
    project.write("Plans.md", &elsewhere);
    assert!(matches!(calls.retitle(&seen, 1, "Mine"), PlanSaving::Clash(_)));
    assert_eq!(project.read("Plans.md"), elsewhere);
    calls.retitle(&seen, 0, "Mine");
    assert_eq!(project.read("Plans.md"), elsewhere.replace("Write note 1", "Mine"));
}

#[test]
fn a_save_by_rename_ends_the_wait_for_a_change() {
    let project = Project::new("1");
    let calls = Calls::new(&project);
    let wait = PlanWait { project: calls.project.clone(), plan: None, version: Some(calls.read().version) };
    let (changed, changes) = std::sync::mpsc::channel();
    let watch = nodgate_engine::plans::watch(&project.repo.join("Plans.md"), move || _ = changed.send(()));
    let _watch = watch.unwrap();
    // The second save shows that the watch outlives the file that it began with.
    for tasks in ["1 2 3", "1 2"] {
        project.write("Plans.md", &plan(tasks));
        eventually("the save is noticed", || changes.try_recv().is_ok());
    }
    assert!(calls.client.call(wait).unwrap());
    assert_eq!(calls.read().plan.tasks.len(), 2);
}

#[test]
fn a_new_plan_is_named_in_the_manifest_and_replaces_no_file() {
    let project = Project::new("1");
    let calls = Calls::new(&project);
    let create = |name: Option<&str>| {
        calls.client.call(PlanCreate { project: calls.project.clone(), name: name.map(Into::into) })
    };
    assert!(create(None).is_err());
    assert_eq!(create(Some("../Next year")).unwrap().path, "plans/next-year.md");
    let listed = calls.client.call(PlanList { project: calls.project.clone() }).unwrap();
    assert_eq!(
        json!(listed),
        json!([{"path": "plans/next-year.md", "name": "../Next year"}, {"path": "Plans.md", "name": null}])
    );
    assert_eq!(project.read("Plans.md"), plan("1"));
}

#[test]
fn an_attachment_is_on_the_consent_sheet_and_reaches_the_agent() {
    let project = Project::new("1");
    project.write("Plans.md", &plan("1").replace("note 1", "note 1 [lost](/plans/attachments/lost.png)"));
    project.builder("cp plans/attachments/my-sketch.txt \"$SIGNALS/seen\"; echo done > note.txt");
    let calls = Calls::new(&project);
    let PlanFile { path: plan, text: base, plan: read, .. } = calls.read();
    let (name, base64) = ("My (sketch).txt".to_owned(), "aGVsbG8=".to_owned());
    calls
        .client
        .call(PlanAttach {
            project: calls.project.clone(),
            plan,
            base,
            line: read.tasks[0].line,
            name,
            base64,
        })
        .unwrap();

    let run = project.nodgate("work").exits(3).json["run"].take();
    assert_eq!(
        project.detail("-")["sheet"]["tasks"][0]["attachments"],
        json!(["plans/attachments/my-sketch.txt"])
    );
    project.approve("-").exits(0);
    project.nodgate(&format!("wait {}", run.as_str().unwrap())).exits(3);
    assert_eq!(fs::read_to_string(project.signals.join("seen")).unwrap(), "hello");
}

#[test]
fn tasks_that_have_not_started_follow_an_edit_and_a_wider_scope_asks_again() {
    let project = Project::new("1 2:1 3:1");
    project.builder("wait_for go; echo hello > \"note-$NODGATE_TASK.txt\"");
    project.nodgate("work --external-policy allow --approve auto --detach").exits(0);
    project.await_call("builder 1 1");
    eventually("the task is marked", || project.read("Plans.md").contains("cc:WIP"));

    // Task 1 has started, 2 gains a file and a new dependency, 3 is deleted and 4 is new.
    let edited = plan("1 2:4 4:1")
        .replacen("cc:TODO", "cc:WIP", 1)
        .replace("Write note 1", "Too late")
        .replace("Write note 2", "Copy [this](/plans/attachments/poem.txt)");
    project.write("plans/attachments/poem.txt", "A poem.\n");
    project.write("Plans.md.new", &edited);
    fs::rename(project.repo.join("Plans.md.new"), project.repo.join("Plans.md")).unwrap();
    eventually("the run asks again", || !project.open_decisions().is_empty());
    assert_eq!(project.detail("-")["sheet"]["new"], json!(["Task 4", "The file plans/attachments/poem.txt"]));
    assert_eq!(project.calls(), ["builder 1 1"]);

    project.approve("-").exits(0);
    project.signal("go");
    project.nodgate("wait r1");
    let mut built = project.calls();
    built.retain(|call| call.starts_with("builder"));
    assert_eq!(built, ["builder 1 1", "builder 4 1", "builder 2 1"]);
    assert!(project.prompt("builder-2-1").contains("poem.txt"));
    assert!(project.prompt("reviewer-1-1").contains("Write note 1"));
    let without_status =
        |text: &str| text.lines().map(|line| line.split("cc:").next().unwrap()).collect::<String>();
    assert_eq!(without_status(&project.read("Plans.md")), without_status(&edited));
    assert_eq!(project.read("Plans.md").matches("cc:done").count(), 2, "nobody built task 1's new words");
}

const UNATTENDED: &str = "work --external-policy allow --approve auto";

/// A project whose only plan is at `path`.
fn with_only_plan(path: &str, text: &str) -> Project {
    let project = Project::new("1");
    project.git("rm --quiet Plans.md");
    project.commit(&[(path, text)]);
    project
}

#[test]
fn a_new_task_never_gets_an_id_that_was_committed_archived_or_run() {
    let project = Project::new("1 2");
    let calls = Calls::new(&project);
    assert_eq!(calls.replace_last_task(), "3");
    project.nodgate("work 3 --external-policy allow").exits(3);
    assert_eq!(calls.replace_last_task(), "4");
    project.write(".claude/memory/archive/Plans-2026-01-05.md", &plan("7"));
    assert_eq!(calls.replace_last_task(), "8");
}

#[test]
fn a_mistyped_dependency_holds_its_task_until_it_is_corrected() {
    let project = Project::new("1.1 1.2:1.11");
    project.nodgate(UNATTENDED);
    assert!(project.repo.join("note-1.1.txt").exists());
    assert!(!project.calls().iter().any(|call| call.contains("1.2")));
    assert_eq!(project.nodgate("plan show").json["problems"][0]["blocking"], true);
    project.write("Plans.md", &project.read("Plans.md").replace("1.11", "1.1"));
    assert_eq!(project.nodgate("plan show").json["problems"], json!([]));
}

#[test]
fn a_dependency_that_history_or_an_archive_shows_finished_is_met() {
    let project = Project::new("1");
    let done = |tasks| plan(tasks).replace("cc:TODO", "cc:done");
    project.commit(&[("Plans.md", &done("1"))]);
    project.commit(&[("Plans.md", &plan("3:1,2")), ("Plans-archive.md", &done("2"))]);
    let calls = Calls::new(&project);
    let check =
        PlanCheck { project: calls.project.clone(), plan: "Plans.md".into(), text: plan("3:1,2 4:9") };
    let problems = calls.client.call(check).unwrap();
    assert_eq!(problems.iter().map(|problem| problem.blocking).collect::<Vec<_>>(), [false, true]);
    assert_eq!(project.nodgate(UNATTENDED).exits(0).states(), "succeeded 3:done");
}

#[test]
fn a_kiro_plan_runs_what_is_queued_and_not_what_is_ticked_under_a_heading() {
    let text =
        "## Task 1: Storage\n- [x] 1.1 Add the table\n\n## Task 2: Screens\n- [~] 2.1 List\n- [ ] 2.2 Edit\n";
    let project = with_only_plan(".kiro/specs/shelves/tasks.md", text);
    assert_eq!(project.nodgate(UNATTENDED).exits(0).states(), "succeeded 2.1:done 2.2:done");
    assert_eq!(
        project.read(".kiro/specs/shelves/tasks.md"),
        text.replace("[~]", "[x]").replace("[ ]", "[x]")
    );
}

#[test]
fn only_required_leaves_out_an_optional_task_between_required_ones() {
    let text = "- [ ] 1. Shelves\n  - [ ] 1.1 Add the table\n  - [ ]* 1.2 More tests\n- [ ] 2. List them\n";
    let project = with_only_plan(".kiro/specs/shelves/tasks.md", text);
    project.nodgate("work --approve auto").exits(3);
    project.nodgate(&format!("approve {} --only required", project.item("-"))).exits(0);
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded 1.1:done 2:done");
    assert!(!project.calls().iter().any(|call| call.contains("1.2")));
}

#[test]
fn an_openspec_change_is_the_plan_and_an_archived_one_is_not() {
    let text = "## 1. Storage\n\n- [ ] 1.1 Add the table\n";
    let project = with_only_plan("openspec/changes/archive/2026-01-05-add-racks/tasks.md", text);
    assert_eq!(project.nodgate("plan show").exits(2).error().0, "plan_missing");
    project.commit(&[("openspec/changes/add-shelves/tasks.md", text)]);
    assert_eq!(project.nodgate(UNATTENDED).exits(0).states(), "succeeded 1.1:done");
}
