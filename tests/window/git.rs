//! What git needs of a person, done with buttons.

use std::fs;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::{access, project};

#[test]
fn someone_new_to_git_tracks_a_plain_folder_after_a_look_at_what_that_takes_in() {
    let desktop = Desktop::start();
    desktop.write("notes/ideas.txt", "An idea\n");
    desktop.write("notes/.env", "TOKEN=made-up\n");
    desktop.write("notes/node_modules/left-pad/index.js", "pad\n");
    desktop.write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    let folder = desktop.path("notes");
    let window = desktop.open_folder(&folder);

    window.press("Start tracking this folder");
    window.see_in("[aria-label=Tracked]", "ideas.txt");
    window.see_in("[aria-label=Ignored]", ".env");
    window.see_in("[aria-label=Ignored]", "node_modules");
    assert!(!folder.join(".git").exists());
    window.press("Start tracking");
    window.fill("Name", "New Name");
    window.fill("E-mail", "new@example.com");
    window.press("Start tracking");
    window.see("Set up notes");
    let tracked = desktop.git(&folder, &["ls-tree", "-r", "--name-only", "HEAD"]);
    assert_eq!(tracked.lines().filter(|path| *path != ".gitignore").collect::<Vec<_>>(), ["ideas.txt"]);
}

#[test]
fn a_missing_name_is_asked_for_and_the_approval_goes_on() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");

    let nameless = "[user]\nuseConfigOnly = true\n";
    desktop.write(".gitconfig", nameless);
    window.press("Approve");
    window.press("Set name and e-mail");
    window.fill("Name", "New Name");
    window.fill("E-mail", "new@example.com");
    window.press("Save");
    window.see("Approved “Write the greeting”");
    let author = desktop.git(&project, &["log", "--format=%an %ae", "--", "greeting.txt"]);
    assert_eq!(author, "New Name new@example.com");
    assert_eq!(fs::read_to_string(desktop.path(".gitconfig")).unwrap(), nameless);
}

#[test]
fn edits_in_the_way_are_saved_with_one_button_and_the_change_lands_on_top() {
    let desktop = Desktop::start();
    let list = "a\nb\nc\nd\ne\nf\ng\nh\n";
    let project = project::with_builder(&desktop, "echo theirs >> list.txt", &[("list.txt", list)]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");

    desktop.write("greeter/list.txt", &format!("mine\n{list}"));
    window.press("Approve");
    window.press("Save my edits");
    window.see_in("[aria-label='Edited files']", "list.txt");
    window.fill("What did you change?", "Put mine first");
    window.press("Save");
    window.see("Approved “Write the greeting”");
    assert_eq!(fs::read_to_string(project.join("list.txt")).unwrap(), format!("mine\n{list}theirs\n"));
    assert!(desktop.git(&project, &["log", "--format=%s"]).contains("Put mine first"));
}

#[test]
fn a_detached_head_is_put_on_a_branch_and_the_run_starts() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "true", &[]);
    desktop.git(&project, &["switch", "--detach"]);
    let window = desktop.open_folder(&project);
    window.press("Plan");
    window.press("Run");
    window.press("Switch branch");
    window.choose("main");
    window.press("Switch");
    window.see("Who receives it");
    assert_eq!(desktop.git(&project, &["branch", "--show-current"]), "main");
}

#[test]
fn publishing_behind_the_remote_gets_the_latest_first() {
    let desktop = Desktop::start();
    let first = desktop.repository("first", &[("a.txt", "a\n")]);
    let home = desktop.path("");
    desktop.git(&home, &["clone", "--bare", "first", "remote.git"]);
    desktop.git(&home, &["clone", "remote.git", "second"]);
    desktop.git(&first, &["commit", "--allow-empty", "--message", "Theirs"]);
    desktop.git(&first, &["push", "../remote.git", "main"]);
    desktop.git(&desktop.path("second"), &["commit", "--allow-empty", "--message", "Mine"]);

    let window = desktop.open_folder(&desktop.path("second"));
    window.press("Branch: main");
    window.choose("Publish");
    window.press("Send");
    window.press("Get latest");
    window.press("Get it");
    window.press("Send");
    eventually("both commits are published", || {
        let log = desktop.git(&desktop.path("remote.git"), &["log", "--format=%s"]);
        (log.contains("Mine") && log.contains("Theirs")).then_some(()).ok_or(log)
    });
}

#[test]
fn a_run_can_leave_its_changes_uncommitted() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = desktop.open_folder(&project);
    window.press("Plan");
    window.press("Run options");
    window.tick("Is only put in your files");
    window.press("Use these");
    window.press("Run");
    project::agree(&window);
    window.press("Review 1 change");
    window.press("Approve");
    window.see("Approved “Write the greeting”");
    window.choose_item("Approved");
    window.see("It is in your files, and not yet saved");
    assert_eq!(fs::read_to_string(project.join("greeting.txt")).unwrap(), "hello\n");
    assert_eq!(desktop.git(&project, &["log", "--format=%s"]), "Start");
}

#[test]
fn a_run_can_land_on_a_branch_of_its_own() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = desktop.open_folder(&project);
    window.press("Plan");
    window.press("Run options");
    window.fill("Branch to land on", "trial");
    window.press("Use these");
    window.see("On trial");
    access::passes_axe(&window);
    window.press("Run");
    project::agree(&window);
    window.press("Review 1 change");
    window.see_in("article footer", "It lands on trial, not on the branch that you are on.");
    window.press("Approve");
    window.see("Approved “Write the greeting”. It is on trial");
    window.choose_item("Approved");
    window.see_in("article", "It is saved in the history of trial");
    assert_eq!(desktop.git(&project, &["show", "trial:greeting.txt"]), "hello");
    assert_eq!(desktop.git(&project, &["log", "--format=%s", "main"]), "Start");
}

#[test]
fn an_agent_sorts_out_a_clash_in_get_latest() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo 'Dark rye 3' > menu.txt", &[("menu.txt", "Rye\n")]);
    let git = |arguments: &str| desktop.git(&project, &arguments.split(' ').collect::<Vec<_>>());
    git("init --quiet --bare ../remote.git");
    git("remote add origin ../remote.git");
    desktop.write("greeter/menu.txt", "Rye 3\n");
    git("commit --all --message=Theirs");
    git("push --quiet origin main");
    git("reset --hard HEAD~");
    desktop.write("greeter/menu.txt", "Dark rye\n");
    git("commit --all --message=Mine");

    let window = desktop.open_folder(&project);
    window.click("//footer//button[contains(., 'main')]");
    window.choose("Get latest");
    window.press("Get it");
    window.press("Have an agent sort this out");
    window.press("Share and start");
    window.press("Review 1 change");
    window.press("Approve");
    window.see("Approved “Merge the latest from origin”");
    assert_eq!(git("rev-parse HEAD^2"), git("rev-parse origin/main"));
}
