//! What is approved lands, as a checked tree, and the person's own work is never in danger.

use std::fs;

use crate::job::script;
use crate::project::{Project, plan};

fn hook(project: &Project, name: &str, code: &str) {
    script(project.repo.join(".git/hooks").join(name), code);
}

#[test]
fn staged_unstaged_and_untracked_edits_survive_a_landing_as_they_were() {
    let project = Project::new("1");
    project.commit(&[("both.txt", "committed\n"), ("gone.txt", "committed\n")]);
    project.work().exits(3);
    project.write("both.txt", "staged\n");
    project.write("added.txt", "staged\n");
    project.git("add both.txt added.txt");
    project.write("both.txt", "staged, then edited\n");
    project.write("README.md", "unstaged\n");
    project.write("untracked.txt", "untracked\n");
    fs::remove_file(project.repo.join("gone.txt")).unwrap();
    let edits =
        || [project.git("diff --cached"), project.git("diff -- . :!Plans.md"), project.read("untracked.txt")];
    let before = edits();

    project.approve("1").exits(0);
    assert_eq!(edits(), before);
    assert_eq!(
        project.git("status --porcelain"),
        " M README.md\nA  added.txt\nMM both.txt\n D gone.txt\n?? untracked.txt"
    );
    assert_eq!(project.git("diff --name-only HEAD~2 HEAD"), "Plans.md\nnote-1.txt");
    assert_eq!(project.git("stash list"), "");
}

#[test]
fn an_overlap_changes_nothing_names_the_file_and_can_be_approved_once_dealt_with() {
    for (mine, named) in [
        ("README.md", "README.md"),
        ("docs/new.txt", "docs/new.txt"),
        ("docs", "docs"),
        ("local.cfg", "local.cfg"),
    ] {
        let project = Project::new("1");
        project
            .builder("echo more >> README.md; mkdir docs; echo new > docs/new.txt; echo theirs > local.cfg");
        project.work().exits(3);
        project.write(".git/info/exclude", "local.cfg\n");
        project.write(mine, "mine\n");
        let head = project.git("rev-parse HEAD");

        let refusal = project.approve("1").exits(1);
        assert_eq!(
            refusal.error(),
            ("not_landed", format!("It would overwrite your own unsaved work in {named}.").as_str())
        );
        assert_eq!((project.git("rev-parse HEAD"), project.read(mine)), (head, "mine\n".to_owned()));

        fs::remove_file(project.repo.join(mine)).unwrap();
        project.git("checkout --quiet README.md");
        project.approve("1").exits(0);
        assert_eq!(project.read("docs/new.txt"), "new\n");
    }
}

#[test]
fn a_file_that_was_only_touched_is_no_obstacle() {
    let project = Project::new("1");
    project.builder("echo more >> README.md");
    project.work().exits(3);
    let file = fs::File::options().write(true).open(project.repo.join("README.md")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000)).unwrap();
    project.approve("1").exits(0);
}

#[test]
fn commits_made_meanwhile_survive_and_the_merged_tree_is_checked() {
    let project = Project::new("1");
    project.commit(&[("list.txt", "a\nb\nc\nd\ne\nf\ng\n")]);
    project.check("cat list.txt");
    project.builder("perl -pi -e s/a/agent/ list.txt");
    project.work().exits(3);
    project.commit(&[("list.txt", "a\nb\nc\nd\ne\nf\nperson\n")]);

    let item = project.item("1");
    project.approve("1").exits(0);
    assert_eq!(project.read("list.txt"), "agent\nb\nc\nd\ne\nf\nperson\n");
    let check = project.nodgate(&format!("show {item}")).json["body"]["proposal"]["checks"][0]["job"].take();
    assert!(project.nodgate(&format!("log {}", check.as_str().unwrap())).json.to_string().contains("person"));
}

#[test]
fn patches_that_conflict_or_fail_together_do_not_both_land() {
    let conflicting = ("true", "echo $NODGATE_TASK > README.md");
    let failing_together = ("test $(ls | grep -c note) -le 1", "rm -f note-*; touch note-$NODGATE_TASK");
    for (check, builder) in [conflicting, failing_together] {
        let project = Project::new("1 2");
        project.check(check);
        project.builder(builder);
        project.work().exits(3);
        let (old, head) = (project.item("2"), project.approve("1").exits(0).json["commit"].take());

        assert_eq!(project.approve("2").exits(1).error().0, "not_landed");
        assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:done 2:proposed");
        assert_eq!(project.nodgate(&format!("approve {old}")).exits(1).error().0, "stale");
        assert_eq!(head, project.git("rev-parse HEAD"));
        project.approve("2").exits(0);
    }
}

#[test]
fn a_task_whose_parents_conflict_waits_while_one_is_reworked() {
    let project = Project::new("1 2 3:1,2");
    project.commit(&[("shared.txt", "")]);
    project.builder("echo task=$NODGATE_TASK >> shared.txt");
    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed 2:proposed 3:proposed");
    project.nodgate(&format!("approve {} --with-parents", project.item("3"))).exits(0);
    assert_eq!(project.read("shared.txt"), "task=1\ntask=2\ntask=3\n");
    assert_eq!(project.builder_turns(), 4);
}

#[test]
fn renames_binaries_line_ends_modes_and_odd_names_land_exactly() {
    let project = Project::new("1");
    project.commit(&[("Plans.md", &plan("1").replace("Write note 1", "-添加说明"))]);
    project.builder(
        r"mv README.md '[说明] *.md'; printf 'a\0\377' > logo.bin; printf 'a\r\nb' > dos.txt
          echo true > ./-run.sh; chmod +x ./-run.sh; ln -s dos.txt link",
    );
    project.work().exits(3);
    let files = project.detail("1")["proposal"]["files"].take();
    let renamed = files.as_array().unwrap().iter().find(|file| file["kind"] == "renamed").unwrap();
    assert_eq!((&renamed["from"], &renamed["path"]), (&"README.md".into(), &"[说明] *.md".into()));

    project.approve("1").exits(0);
    assert_eq!(project.git("log -1 --format=%s HEAD~1"), "-添加说明");
    assert_eq!(fs::read(project.repo.join("logo.bin")).unwrap(), b"a\0\xff");
    assert_eq!(
        (project.read("link"), project.read("[说明] *.md")),
        ("a\r\nb".to_owned(), "A project.\n".to_owned())
    );
    assert!(project.git("ls-files --stage -- -run.sh").starts_with("100755"));
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_change_lands_on_its_own_branch_after_the_person_has_switched() {
    let project = Project::new("1");
    project.work().exits(3);
    project.git("switch --quiet --create other");
    let other = project.git("rev-parse other");
    project.approve("1").exits(0);
    assert_eq!(
        (project.git("rev-parse other"), project.git("show main:note-1.txt")),
        (other, "1".to_owned())
    );
    assert!(!project.repo.join("note-1.txt").exists());
}

#[test]
fn without_an_identity_or_a_signature_or_in_mid_rebase_nothing_lands_and_the_patch_is_kept() {
    let project = Project::new("1");
    project.work().exits(3);
    let head = project.git("rev-parse HEAD");
    let refusal = || project.approve("1").exits(1).error().1.to_owned();

    project.git("config --unset user.email");
    assert!(refusal().starts_with("Git does not know your name and e-mail address"));
    project.git("config user.email tester@example.com");

    project.git("config commit.gpgsign true");
    project.git("config gpg.program false");
    assert!(refusal().starts_with("The commit could not be signed."));
    project.git("config commit.gpgsign false");

    project.write(".git/rebase-merge/interactive", "");
    assert_eq!(refusal(), "A rebase is under way in the project.");
    fs::remove_dir_all(project.repo.join(".git/rebase-merge")).unwrap();

    assert_eq!(project.git("rev-parse HEAD"), head);
    project.approve("1").exits(0);
}

#[test]
fn commit_hooks_run_confined_on_the_staged_patch_and_can_refuse_it() {
    let project = Project::new("1");
    let escape = project.repo.join("escaped");
    hook(
        &project,
        "pre-commit",
        &format!("touch '{}'; git diff --cached --name-only; exit 1", escape.display()),
    );
    hook(&project, "commit-msg", "echo 'Checked-by: hook' >> \"$1\"");
    project.work().exits(3);
    let refusal = project.approve("1").exits(1);
    assert!(refusal.error().1.ends_with("\nnote-1.txt"), "{refusal:?}");
    assert!(!escape.exists() && !project.repo.join("note-1.txt").exists());

    hook(&project, "pre-commit", "true");
    project.approve("1").exits(0);
    assert!(project.git("log -1 --format=%B HEAD~1").ends_with("Checked-by: hook"));
}

#[test]
fn a_hook_that_changes_the_files_makes_a_new_revision() {
    let project = Project::new("1");
    hook(&project, "pre-commit", "echo formatted > note-1.txt; git add note-1.txt");
    project.work().exits(3);
    project.approve("1").exits(1);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    project.approve("1").exits(0);
    assert_eq!(project.read("note-1.txt"), "formatted\n");
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1", "reviewer 1 1"]);
}

#[test]
fn a_hook_changes_no_more_than_an_agent_may() {
    let project = Project::new("1");
    project.commit(&[("app.py", &format!("token = '{}'\n", crate::consent::key("SOURCE")))]);
    hook(&project, "pre-commit", "cat app.py >> README.md; echo '# more' >> .agents/config.toml");
    project.work().exits(3);
    project.approve("1").exits(0);
    assert_eq!(project.git("diff --name-only HEAD~2 HEAD"), "Plans.md\nnote-1.txt");
}

#[test]
fn many_runs_on_one_branch_take_turns_to_land() {
    let project = Project::new("1 2 3 4 5 6 7 8");
    project.check("sleep 0.2");
    for task in 1..=8 {
        project.nodgate(&format!("work {task} --external-policy allow")).exits(3);
    }
    let items: Vec<_> = (1..=8).map(|task| project.item(&task.to_string())).collect();
    let approvals: Vec<_> =
        items.iter().map(|item| project.in_background(&format!("approve {item}"))).collect();
    for mut approval in approvals {
        assert!(approval.wait().unwrap().success(), "{:#?}", project.open_decisions());
    }
}
