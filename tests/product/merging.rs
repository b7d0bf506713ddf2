//! An agent sorts out a clash in Get latest.

use crate::project::Project;

const SORT_OUT: &str = "git sort-out --external-policy allow";

/// Both sides have changed `path`, and the remote has also added a file.
fn clashing(path: &str, theirs: &str, ours: &str) -> Project {
    let project = Project::new("1");
    project.commit(&[(path, "Rye\n")]);
    project.git("init --quiet --bare ../remote.git");
    project.git("remote add origin ../remote.git");
    project.commit(&[(path, theirs), ("news.txt", "Open\n")]);
    project.git("push --quiet origin main");
    project.git("reset --quiet --hard HEAD~");
    project.commit(&[(path, ours)]);
    assert_eq!(project.nodgate("git pull").error().0, "clash");
    project
}

#[test]
fn the_result_lands_as_a_merge_and_markers_that_are_left_send_it_back() {
    let project = clashing("menu.txt", "Rye 3\n", "Dark rye\n");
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
    assert_eq!(project.nodgate(&format!("undo {item}")).error().0, "policy_refused");
    assert_eq!(project.nodgate(SORT_OUT).error().1, "There is no clash to sort out.");
}

#[test]
fn a_clash_that_cannot_be_marked_is_given_to_no_agent() {
    let project = clashing("logo.png", "\0theirs", "\0ours");
    assert!(project.nodgate(SORT_OUT).error().1.contains("logo.png"));
    assert!(project.calls().is_empty());
}
