//! An agent sorts out a clash in Get latest.

use crate::project::Project;

const SORT_OUT: &str = "git sort-out --external-policy allow";

/// Both sides start from `files`, and each commits what its shell code does.
fn diverged(files: &[(&str, &str)], theirs: &str, ours: &str) -> Project {
    let project = Project::new("1 2");
    let commit = |code: &str| {
        assert!(project.command("sh").args(["-ec", code]).status().unwrap().success());
        project.git("add --all");
        project.git("commit --quiet --message=Edit");
    };
    project.commit(files);
    project.git("init --quiet --bare ../remote.git");
    project.git("remote add origin ../remote.git");
    commit(theirs);
    project.git("push --quiet origin main");
    project.git("reset --quiet --hard HEAD~");
    commit(ours);
    assert_eq!(project.nodgate("git pull").error().0, "clash");
    project
}

/// Has the builder run `code`, approves the merge, and gives the builder's prompt.
#[track_caller]
fn sort_out(project: &Project, code: &str) -> String {
    project.builder(code);
    assert_eq!(project.nodgate(SORT_OUT).states(), "waiting merge:proposed");
    project.approve("merge").exits(0);
    assert_eq!(project.git("rev-parse HEAD^2"), project.git("rev-parse origin/main"));
    project.prompt("builder-merge-1")
}

fn files(project: &Project) -> String {
    project.git("ls-files -- :!.agents :!README.md :!Plans.md").replace('\n', " ")
}

#[test]
fn the_result_lands_as_a_merge_and_markers_that_are_left_send_it_back() {
    let project = diverged(
        &[("menu.txt", "Rye\n")],
        "echo Rye 3 > menu.txt; echo Open > news.txt",
        "echo Dark rye > menu.txt",
    );
    project.builder(
        "grep -q '^>>>>>>> origin' menu.txt; [ $NODGATE_ROUND = 1 ] || echo 'Dark rye 3' > menu.txt",
    );
    assert_eq!(project.nodgate(SORT_OUT).states(), "waiting merge:proposed");
    assert!(project.prompt("builder-merge-2").contains("menu.txt still has conflict markers."));
    let item = project.item("merge");
    project.approve("merge").exits(0);
    assert_eq!(project.read("menu.txt") + &project.read("news.txt"), "Dark rye 3\nOpen\n");
    assert_eq!(project.git("rev-parse HEAD^2"), project.git("rev-parse origin/main"));
    project.nodgate("git push").exits(0);
    assert_eq!(project.nodgate(&format!("show {item}")).json["body"]["proposal"]["is_final"], true);
    assert_eq!(project.nodgate(&format!("undo {item}")).error().0, "policy_refused");
    assert_eq!(project.nodgate(SORT_OUT).error().1, "There is no clash to sort out.");
}

#[test]
fn both_versions_of_a_picture_reach_the_builder_and_stay_unless_it_chooses() {
    let [theirs, ours] =
        ["theirs", "ours"].map(|side| format!(r"printf '\0{side}' | tee logo.png > door.png"));
    let project = diverged(&[("logo.png", "\0"), ("door.png", "\0\0")], &theirs, &ours);
    let prompt = sort_out(&project, "mv logo.from-origin.png logo.png");
    assert!(prompt.contains("logo.png: ours is there, and theirs is at logo.from-origin.png."), "{prompt}");
    assert_eq!(files(&project), "door.from-origin.png door.png logo.png");
    let contents = ["logo.png", "door.png", "door.from-origin.png"].map(|path| project.read(path));
    assert_eq!(contents, ["\0theirs", "\0ours", "\0theirs"]);
}

#[test]
fn what_one_side_deleted_or_renamed_and_the_other_changed_is_all_there_for_the_builder() {
    let start = [("a.txt", "Rye\n"), ("b.txt", "Wheat\n"), ("c.txt", "Spelt and oats\n")];
    let theirs = "rm a.txt; echo Theirs >> b.txt; mv c.txt theirs.txt; mkdir news; echo Open > news/today";
    let ours = "echo Ours >> a.txt; rm b.txt; mv c.txt ours.txt; echo Shut > news";
    let project = diverged(&start, theirs, ours);
    let prompt = sort_out(&project, "cat a.txt b.txt > joined.txt; rm a.txt b.txt theirs.txt");
    assert!(prompt.contains("a.txt: they deleted") && prompt.contains("b.txt: they changed"), "{prompt}");
    assert_eq!(files(&project), "joined.txt news news.from-origin/today ours.txt");
    assert_eq!(project.read("joined.txt"), "Rye\nOurs\nWheat\nTheirs\n");
}

#[test]
fn a_merge_that_keeps_every_file_as_it_was_still_lands() {
    let project = diverged(&[("a.txt", "Rye\n")], "rm a.txt", "echo Ours >> a.txt");
    sort_out(&project, "");
    assert_eq!(project.read("a.txt"), "Rye\nOurs\n");
    project.nodgate("git push").exits(0);
}

#[test]
fn a_plan_is_merged_by_its_tasks_and_the_other_sides_settings_are_put_beside_ours() {
    let edit = |task, check| {
        format!("sed -i s/note.{task}/card/ Plans.md; sed -i s/true/{check}/ .agents/config.toml")
    };
    let project = diverged(&[("a.txt", "Rye\n")], &edit(1, "pwd"), &edit(2, "ls"));
    sort_out(&project, "");
    assert_eq!(project.read("Plans.md").matches("Write card").count(), 2);
    assert!(project.read(".agents/config.toml").contains("ls"));
    assert!(project.read(".agents/config.from-origin.toml").contains("pwd"));
}

#[test]
fn a_clash_in_an_unticked_file_is_given_to_no_agent() {
    let project = diverged(&[("pay.bin", "\0")], r"printf '\0a' > pay.bin", r"printf '\0b' > pay.bin");
    project.nodgate("work 1").exits(3);
    project.nodgate(&format!("approve {} --exclude pay.bin", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(3);
    assert!(project.nodgate(SORT_OUT).error().1.contains("pay.bin, which you keep from agents"));
    assert!(project.calls().iter().all(|call| !call.contains("merge")));
}
