//! A landing is all or nothing, and an undo takes back no more than it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::{Project, eventually};

/// Puts a `git` on the project's `PATH` that runs `code` in place of the first update of the person's files.
/// `$GIT` is the real one.
fn upset_the_first_update(project: &mut Project, code: &str) {
    let (git, signals) = (project.shell("command -v git"), project.signals.display());
    let script = format!(
        "#!/bin/sh\nGIT={git}\ncase \"$*\" in *'read-tree -m -u'*) if mkdir '{signals}/upset' 2> /dev/null; then\n\
         {code}\ntouch '{signals}/over'; exit 1; fi;; esac\nexec $GIT \"$@\"\n"
    );
    let program = project.signals.join("bin/git");
    crate::job::write(program.clone(), &script);
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    project.env.push(("PATH".into(), format!("{signals}/bin:{}", std::env::var("PATH").unwrap())));
}

#[test]
fn an_undo_takes_back_only_what_its_task_landed() {
    for flags in ["", " --no-commit"] {
        let project = Project::new("1 2");
        project.builder("echo same > helper.txt; echo x > note-$NODGATE_TASK.txt");
        project.nodgate(&format!("work all --external-policy allow{flags}")).exits(3);
        let second = project.item("2");
        project.approve("1").exits(0);
        project.approve("2").exits(0);
        project.nodgate(&format!("undo {second}")).exits(0);
        assert_eq!(project.shell("echo *.txt"), "helper.txt note-1.txt", "{flags}");
    }
}

#[test]
fn a_change_that_the_person_had_made_already_cannot_be_undone() {
    let project = Project::new("1");
    project.work().exits(3);
    let item = project.item("1");
    project.commit(&[("note-1.txt", "1\n")]);
    project.approve("1").exits(0);
    assert_eq!(project.nodgate(&format!("undo {item}")).error().0, "nothing_to_do");
    assert_eq!(project.git("show HEAD:note-1.txt"), "1");
}

#[test]
fn an_update_that_fails_halfway_is_taken_back_but_for_what_the_person_typed_meanwhile() {
    let mut project = Project::new("1");
    project.commit(&[("a.txt", "old\n"), ("cut.txt", "old\n"), ("mine.txt", "old\n"), ("was-file", "old\n")]);
    project.builder(
        "for file in a cut mine; do echo a new text > $file.txt; done
         rm was-file; mkdir was-file; echo new > was-file/inner",
    );
    upset_the_first_update(
        &mut project,
        "echo a new text > a.txt; printf 'a n' > cut.txt; echo typed > mine.txt
         rm was-file; mkdir was-file; echo new > was-file/inner",
    );
    project.work().exits(3);
    let tip = project.git("rev-parse HEAD");
    project.approve("1").exits(1);
    assert_eq!(project.shell("cat a.txt cut.txt was-file mine.txt"), "old\nold\nold\ntyped");
    assert_eq!(project.git("rev-parse HEAD"), tip);

    project.git("checkout mine.txt");
    project.approve("1").exits(0);
    assert_eq!(
        (project.git("status --porcelain"), project.read("cut.txt")),
        (String::new(), "a new text\n".into())
    );
}

#[test]
fn whatever_the_person_commits_after_a_crash_in_mid_landing_done_means_on_the_branch() {
    for update in ["", "$GIT \"$@\";", "echo 1 > note-1.txt;"] {
        for commit in ["true", "git commit -qam Mine", "git commit -qm Mine README.md"] {
            let mut project = Project::new("1");
            upset_the_first_update(&mut project, &format!("{update} kill -KILL $PPID"));
            project.nodgate("work all --external-policy allow --approve auto --detach").exits(0);
            eventually("the daemon dies", || project.signals.join("over").exists());
            project.shell(&format!("echo mine > README.md; {commit}"));
            assert_eq!(project.nodgate("wait r1").states(), "succeeded 1:done", "{update} {commit}");
            assert_eq!(
                (project.git("show HEAD:note-1.txt"), project.read("README.md")),
                ("1".into(), "mine\n".into())
            );
            assert_eq!(project.git("diff --cached --name-only"), "");
        }
    }
}

#[test]
fn a_moment_of_index_lock_is_waited_out() {
    let mut project = Project::new("1");
    upset_the_first_update(&mut project, "touch .git/index.lock; $GIT \"$@\"; rm .git/index.lock");
    project.work_unattended().exits(0);
    assert_eq!(project.read("note-1.txt"), "1\n");
}

#[test]
fn nothing_lands_under_a_rebase_in_another_worktree() {
    let project = Project::new("1");
    project.nodgate("work all --external-policy allow --branch side").exits(3);
    project.shell("git worktree add -q ../side side; cd ../side; git rebase --exec false HEAD~ || true");
    assert!(project.approve("1").exits(1).error().1.contains("side is being rebased"));
    project.shell("cd ../side; git rebase --abort");
    project.approve("1").exits(0);
    assert_eq!(project.shell("cd ../side; git status --porcelain; cat note-1.txt"), "1");
}

#[test]
fn a_proposal_follows_a_renamed_or_moved_folder_and_not_a_copy() {
    for (place, is_opened) in [("renamed", false), ("signals/moved", true)] {
        let mut project = Project::new("1");
        project.work().exits(3);
        let (item, copy) = (project.item("1"), project.repo.with_file_name("copy"));
        let moved = project.repo.with_file_name(place);
        project.shell("cp -r . ../copy");
        fs::rename(&project.repo, &moved).unwrap();
        project.repo.clone_from(&copy);
        project.nodgate("git status").exits(0);
        if is_opened {
            project.nodgate(&format!("git status --repo ../{place}")).exits(0);
        }
        project.nodgate(&format!("approve {item}")).exits(0);
        assert!(moved.join("note-1.txt").exists() && !copy.join("note-1.txt").exists(), "{place}");
    }
}

#[test]
fn a_proposal_outlives_its_pruned_base() {
    let project = Project::new("1");
    project.commit(&[("list.txt", "first\n2\n3\n4\n5\n"), ("other.txt", "first\n")]);
    project.builder("echo 6 >> list.txt");
    project.work().exits(3);
    project.nodgate("daemon stop");
    project.shell(
        "perl -pi -e s/first/amended/ list.txt other.txt; git commit -q --amend -m Amended list.txt other.txt
         git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    project.approve("1").exits(0);
    assert_eq!(project.read("list.txt"), "amended\n2\n3\n4\n5\n6\n");
}

#[test]
fn a_file_that_was_touched_and_not_edited_is_in_no_changes_way() {
    let project = Project::new("1");
    project.builder("echo More >> README.md");
    project.work().exits(3);
    project.shell("touch -t 202001010000 README.md");
    project.approve("1").exits(0);
    assert!(project.read("README.md").ends_with("More\n"));
}
