//! Git works in a copy, and tells nothing that is withheld.

use crate::project::Project;

/// Everything that the repository holds, reachable or not.
const DUMP: &str =
    r#"git cat-file --batch-all-objects --batch > "$SIGNALS/objects-$NODGATE_ROLE-$NODGATE_TASK""#;

#[test]
fn a_builder_can_diff_stash_describe_and_commit() {
    let project = Project::new("1");
    project.git("tag --annotate --message=First v1.2.0");
    project.commit(&[("later.txt", "after the tag\n")]);
    project.builder(
        r#"{ git status --porcelain; git diff-index --quiet HEAD; git branch --show-current; git describe
echo more >> README.md; git diff --numstat; git stash -q; cat README.md; git stash pop -q
git rev-list --count HEAD; git fsck --no-dangling; git commit -qam mine; git rev-list --count HEAD; } > "$SIGNALS/git" 2>&1"#,
    );
    project.work_unattended().exits(0);
    assert_eq!(project.noted("git"), "main\nv1.2.0\n1\t0\tREADME.md\nA project.\n1\n2");
    assert_eq!(project.read("README.md"), "A project.\nmore\n");
}

#[test]
fn a_check_gets_a_clean_commit_of_the_change_and_a_reviewer_its_diff() {
    let project = Project::new("1");
    project.shell("git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q origin");
    project.check(r#"test -z "$(git status --porcelain)" && git diff --quiet origin/main && test "$(git ls-files | wc -l)" = "$(find . -type f -not -path './.git/*' | wc -l)""#);
    project.builder("rm README.md; echo 1 > note.txt");
    project.reviewer(r#"git diff --name-status HEAD > "$SIGNALS/diff""#);
    project.work_unattended().exits(0);
    assert_eq!(project.noted("diff"), "D\tREADME.md\nA\tnote.txt");
}

#[test]
fn its_objects_hold_no_secret_no_earlier_version_and_no_other_tasks_work() {
    let project = Project::new("1 2");
    project.commit(&[("customers.txt", "a customer list\n"), (".env", "TOKEN=withheld-value\n")]);
    project.builder(&format!("{DUMP}; echo \"work of task $NODGATE_TASK\" > note.txt"));
    project.nodgate("work 1 --external-policy allow").exits(3);
    project.nodgate(&format!("reject {}", project.item("1"))).exits(0);
    project.shell("git rm -q customers.txt; git commit -qm Remove customers.txt");
    project.nodgate("work 2 --external-policy allow").exits(3);

    let holds = |task, text| {
        String::from_utf8_lossy(
            &std::fs::read(project.signals.join(format!("objects-builder-{task}"))).unwrap(),
        )
        .contains(text)
    };
    assert!(holds(1, "a customer list") && !holds(1, "withheld-value"));
    assert!(holds(2, "A project."));
    assert!(["customer", "withheld-value", "work of task 1", "Prepare"].iter().all(|text| !holds(2, text)));
}

#[test]
fn history_is_shared_when_it_is_ticked_without_secrets_and_without_files_that_are_gone() {
    let project = Project::new("1");
    let key = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    project.commit(&[("app.py", &format!("first = '{key}'\n")), ("old-name.txt", "salaries\n")]);
    project.shell("git mv old-name.txt private.txt; echo second > app.py; git commit -qam 'Second version'");
    project.builder(r#"git log --format=%s -p > "$SIGNALS/log"; echo 1 > note.txt"#);
    project.nodgate("work all --no-discuss").exits(3);
    project.nodgate(&format!("approve {} --history --exclude private.txt", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(3);
    let log = project.noted("log");
    assert!(log.contains("Second version") && log.contains("-first = 'NODGATE_SECRET_"), "{log}");
    assert!(!log.contains(&key) && !log.contains("salaries"), "{log}");
}

#[test]
fn nothing_that_a_builder_does_to_the_repository_runs_or_lasts() {
    let project = Project::new("1 2:1");
    let ran = project.signals.join("ran");
    project.builder(&format!(
        "git config core.fsmonitor >> \"$SIGNALS/settings\" || true\n\
         git config core.fsmonitor 'touch {0}'; git config filter.x.clean 'touch {0}'; mkdir .git/info\n\
         echo '* filter=x' > .git/info/attributes; echo 'note*' > .git/info/exclude; rm .git/index\n\
         echo x > note-$NODGATE_TASK.txt",
        ran.display()
    ));
    project.work_unattended().exits(0);
    assert!(!ran.exists());
    assert_eq!((project.noted("settings"), project.read("note-2.txt")), (String::new(), "x\n".into()));
}

#[test]
fn a_submodule_is_there_for_builders_and_checks_and_cannot_be_changed() {
    let project = Project::new("1");
    project.shell(
        "git init -qb main ../lib; cd ../lib; echo shared > lib.txt; git add .; git -c user.name=A -c user.email=a@example.com commit -qm Lib
         cd - > /dev/null; git -c protocol.file.allow=always submodule add -q ../lib vendor/lib; git commit -qm Vendor",
    );
    project.check(r#"grep -q shared vendor/lib/lib.txt && test -z "$(git status --porcelain)""#);
    project
        .builder("cp vendor/lib/lib.txt copy.txt; [ $NODGATE_ROUND = 2 ] || echo mine > vendor/lib/lib.txt");
    project.work_unattended().exits(0);
    assert!(project.prompt("builder-1-2").contains("vendor/lib/lib.txt belongs to another repository"));
    assert_eq!(project.read("copy.txt"), "shared\n");
    assert!(project.git("ls-tree HEAD vendor/lib").starts_with("160000"));
}

#[test]
fn a_sparse_partial_clone_fetches_what_it_lacks_and_keeps_its_committed_check() {
    let mut project = Project::new("1");
    project.commit(&[("app/a.txt", "a\n"), ("other/b.txt", "b\n")]);
    project.check("grep -q b other/b.txt && test ! -e app/bad");
    project.shell(
        "git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse \"file://$PWD\" ../part
         cd ../part; git sparse-checkout set app; git config user.name A; git config user.email a@example.com",
    );
    project.repo = project.repo.with_file_name("part");
    project
        .builder("if [ $NODGATE_ROUND = 1 ]; then touch app/bad; else rm app/bad; cp other/b.txt app/; fi");
    project.work_unattended().exits(0);
    assert_eq!((project.builder_turns(), project.read("app/b.txt")), (2, "b\n".into()));
    assert!(!project.repo.join("other").exists());
}

#[test]
fn a_sha256_repository_is_refused_by_name() {
    let project = Project::new("1");
    project.shell("rm -rf .git; git init -qb main --object-format=sha256");
    let refused = project.work();
    assert!(refused.error().1.contains("SHA-256"), "{refused:?}");
}

#[test]
fn the_next_job_finds_its_repository_as_new_whatever_became_of_its_files() {
    let project = Project::new("1 2:1");
    let listing = "find .git -printf '%p %y %m %n\\n' | sort";
    project.builder(&format!(
        r#"{listing} > "$SIGNALS/found-$NODGATE_TASK"; git status --short > "$SIGNALS/status-$NODGATE_TASK"
        echo x > note-$NODGATE_TASK.txt; git add --all; git commit --quiet --message=Own; git branch other
        ln .git/HEAD .git/hooks/post-commit; ln .git/index .git/copy; echo junk >> .git/config
        mv .git/objects/info .git/moved; ln -s ../moved .git/objects/info; chmod a-w .git/refs/heads .git/config"#
    ));
    project.work_unattended().exits(0);
    assert!(project.noted("found-1").contains(".git/index f"));
    assert_eq!(
        (project.noted("found-2"), project.noted("status-2")),
        (project.noted("found-1"), String::new())
    );
}
