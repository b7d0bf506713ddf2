//! Repositories as people have them, and the git chores that stand in for a terminal.

use std::fs;

use crate::job::script;
use crate::project::{Project, plan};

#[test]
fn without_commits_dependants_build_on_each_other_and_undo_takes_the_bytes_back() {
    let project = Project::new("1 2:1 3");
    project.builder("echo $NODGATE_TASK >> README.md; mkdir -p notes; echo x > notes/$NODGATE_TASK");
    let head = project.git("rev-parse HEAD");
    project.nodgate("work 1-2 --no-commit --external-policy allow --approve auto").exits(0);
    project.kill_daemon();
    project.nodgate("work 3 --no-commit --external-policy allow").exits(3);
    let item = project.item("3");

    project.write("README.md", "Mine.\n");
    assert_eq!(
        project.approve("3").exits(1).error().1,
        "It would overwrite your own unsaved work in README.md."
    );
    assert!(!project.repo.join("notes/3").exists());
    project.write("README.md", "A project.\n1\n2\n");
    project.approve("3").exits(0);
    assert_eq!(project.read("README.md"), "A project.\n1\n2\n3\n");

    project.nodgate(&format!("undo {item}")).exits(0);
    assert_eq!(project.read("README.md"), "A project.\n1\n2\n");
    assert_eq!(project.git("status --porcelain -uall"), " M Plans.md\n M README.md\n?? notes/1\n?? notes/2");
    assert_eq!(project.git("rev-parse HEAD"), head);
}

#[test]
fn an_uncommitted_change_that_the_person_threw_away_is_not_built_on() {
    let project = Project::new("1 2");
    project.builder("echo $NODGATE_TASK >> README.md");
    project.nodgate("work 1 --no-commit --external-policy allow --approve auto").exits(0);
    project.git("checkout -- README.md");
    project.nodgate("work 2 --no-commit --external-policy allow --approve auto").exits(0);
    assert_eq!(project.read("README.md"), "A project.\n2\n");
}

#[test]
fn a_chosen_branch_is_made_and_gets_the_commits_while_master_stays() {
    let project = Project::new("1");
    project.git("branch --move master");
    let head = project.git("rev-parse HEAD");
    assert_eq!(project.nodgate("work --branch a..b").exits(2).error().0, "bad_usage");
    assert_eq!(project.nodgate("work --branch try/it --no-commit").exits(2).error().0, "no_branch");
    project.nodgate("work --branch try/it --external-policy allow --approve auto").exits(0);
    assert_eq!((project.git("rev-parse master"), project.git("show try/it:note-1.txt")), (head, "1".into()));
}

#[test]
fn submodules_and_lfs_pointers_are_kept_and_without_lfs_a_new_file_for_it_is_refused() {
    let project = Project::new("1");
    project.commit(&[(".gitattributes", "*.psd filter=lfs -text\n"), ("art.psd", "a pointer\n")]);
    project.git(&format!("update-index --add --cacheinfo 160000,{},vendor", project.git("rev-parse HEAD")));
    project.git("commit --quiet --message=Submodule");
    fs::create_dir(project.repo.join("vendor")).unwrap();
    let kept = project.git("ls-files --stage -- vendor art.psd");
    project
        .builder("echo x > note.txt; [ $NODGATE_ROUND = 2 ] || { echo raw > new.psd; echo x > vendor/a; }");
    project.nodgate("work --external-policy allow --approve auto").exits(0);
    let prompt = project.prompt("builder-1-2");
    assert!(
        prompt.contains("new.psd must go through git's filter \"lfs\"")
            && prompt.contains("vendor/a belongs to another"),
        "{prompt}"
    );
    assert_eq!(project.git("ls-files --stage -- vendor *.psd"), kept);
}

#[test]
fn a_signer_that_hangs_is_ended_and_nothing_lands_unsigned() {
    let project = Project::new("1");
    project.work().exits(3);
    project.user_config(&(project.workers() + "[limits]\ncheck_seconds = 1\n"));
    script(project.repo.with_file_name("signer"), "while :; do sleep 1; done");
    project.git("config commit.gpgsign true");
    project.git("config gpg.program ../signer");
    assert_eq!(
        project.approve("1").exits(1).error().1,
        "The commit could not be signed. Git got no answer in time."
    );
    assert_eq!(project.git("log -1 --format=%s"), "Prepare");
    project.git("config commit.gpgsign false");
    project.user_config(&project.workers());
    project.approve("1").exits(0);
}

#[test]
fn a_plain_folder_is_tracked_without_its_secrets_and_dependencies_and_without_touching_git_settings() {
    let project = Project::new("1");
    fs::remove_dir_all(project.repo.join(".git")).unwrap();
    for path in
        [".env", "keys/my [old] key.pem", "web/node_modules/a/index.js", "target/CACHEDIR.TAG", "web/app.js"]
    {
        project.write(path, "content\n");
    }
    let survey = project.nodgate("git track --dry-run").exits(0).json;
    assert_eq!(
        survey["files"],
        serde_json::json!([".agents/config.toml", "Plans.md", "README.md", "web/app.js"])
    );
    assert_eq!(project.nodgate("git track").exits(2).error().0, "no_identity");
    assert!(!project.repo.join(".git").exists() && !project.repo.join(".gitignore").exists());

    assert_eq!(project.nodgate("git identity Tester nobody").exits(2).error().0, "bad_usage");
    project.nodgate("git identity Tester tester@example.com").exits(0);
    project.nodgate("git track").exits(0);
    assert_eq!(project.git("ls-files"), ".agents/config.toml\n.gitignore\nPlans.md\nREADME.md\nweb/app.js");
    project.nodgate("work --external-policy allow --approve auto").exits(0);
    assert_eq!(project.git("log --format=%ae"), ["tester@example.com"; 3].join("\n"));
    assert_eq!(project.git("status --porcelain"), "");
    assert!(!project.read(".git/config").contains("tester") && !project.home().join(".gitconfig").exists());
}

#[test]
fn saving_edits_clears_the_way_for_a_landing_and_commits_no_secret() {
    let project = Project::new("1");
    let lines = "a\nb\nc\nd\ne\nf\n";
    project.commit(&[("list.txt", lines), ("gone.txt", "x\n")]);
    project.builder("echo g >> list.txt");
    project.work().exits(3);
    project.write("list.txt", &format!("mine\n{lines}"));
    project.write(".env", "A=1\n");
    project.git("add .env");
    project.git("rm --quiet gone.txt");
    project.approve("1").exits(1);
    assert_eq!(project.detail("1")["proposal"]["state"]["obstacle"]["code"], "local_edits");

    project.nodgate("git save").exits(0);
    project.approve("1").exits(0);
    assert_eq!(project.read("list.txt"), format!("mine\n{lines}g\n"));
    assert_eq!(project.git("status --porcelain"), "A  .env");
    assert_eq!(project.nodgate("git save").exits(2).error().0, "nothing_to_do");
}

#[test]
fn switching_keeps_edits_and_commits_that_would_be_lost() {
    let project = Project::new("1");
    project.nodgate("git switch draft").exits(0);
    project.commit(&[("README.md", "A draft.\n")]);
    project.write("README.md", "Unsaved.\n");
    assert_eq!(project.nodgate("git switch main").exits(1).error().0, "local_edits");
    project.git("switch --quiet --detach");
    project.git("commit --quiet --all --message=Adrift");
    assert!(project.nodgate("git switch main").exits(2).error().1.contains("on no branch"));
    assert_eq!(project.nodgate("git switch rescued").exits(0).json["branch"], "rescued");
    assert_eq!(project.nodgate("git switch main").exits(0).json["branch"], "main");
}

#[test]
fn publishing_says_when_to_get_the_latest_and_a_clash_changes_nothing() {
    let project = Project::new("1");
    assert_eq!(project.nodgate("git push").exits(2).error().0, "repository_not_ready");
    project.git("init --quiet --bare --initial-branch=main ../remote.git");
    project.git("remote add origin ../remote.git");
    project.nodgate("git push").exits(0);
    project.git("clone --quiet ../remote.git ../theirs");
    let publish = |path: &str| {
        project.write(&format!("../theirs/{path}"), "theirs\n");
        project.git("-C ../theirs add .");
        project.git(
            "-C ../theirs -c user.name=Other -c user.email=other@example.com commit --quiet --message=Theirs",
        );
        project.git("-C ../theirs push --quiet");
    };
    publish("theirs.txt");
    project.commit(&[("Plans.md", &plan("1 2"))]);
    project.write("README.md", "Unsaved.\n");
    assert_eq!(project.nodgate("git push").exits(1).error().0, "behind");
    assert_eq!(project.nodgate("git pull").exits(0).json["ahead"], 2);
    assert_eq!(project.nodgate("git push").exits(0).json["ahead"], 0);
    assert_eq!([project.read("theirs.txt"), project.read("README.md")], ["theirs\n", "Unsaved.\n"]);

    project.git("-C ../theirs pull --quiet");
    publish("README.md");
    assert_eq!(project.nodgate("git pull").exits(1).error().0, "local_edits");
    project.nodgate("git save").exits(0);
    assert_eq!(
        project.nodgate("git pull").exits(2).error().1,
        "The latest changes clash with yours in README.md."
    );
    assert_eq!(
        (project.git("status --porcelain").as_str(), project.read("README.md").as_str()),
        ("", "Unsaved.\n")
    );
}

#[test]
fn a_path_of_240_characters_lands_and_is_undone() {
    let project = Project::new("1");
    let path = "long-é/".repeat(33) + "notes.txt";
    assert_eq!(path.chars().count(), 240);
    project.commit(&[(&path, "before\n")]);
    project.builder(&format!("echo after > {path}"));
    project.work().exits(3);
    let item = project.item("1");
    project.approve("1").exits(0);
    assert_eq!(project.read(&path), "after\n");
    project.nodgate(&format!("undo {item}")).exits(0);
    assert_eq!(project.read(&path), "before\n");
}

#[test]
fn a_save_that_is_refused_leaves_what_was_staged_as_it_was() {
    let project = Project::new("1");
    project.write("README.md", "staged\n");
    project.git("add README.md");
    project.write("README.md", "staged, then edited\n");
    project.write("new.txt", "new\n");
    let hook = script(project.repo.join(".git/hooks/pre-commit"), "exit 1");
    project.nodgate("git save").exits(2);
    assert_eq!(project.git("status --porcelain"), "MM README.md\n?? new.txt");
    assert_eq!(project.git("show :README.md"), "staged");
    fs::remove_file(hook).unwrap();
    project.nodgate("git save").exits(0);
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_run_that_is_refused_cancels_no_other_and_makes_no_branch() {
    let project = Project::new("1 2");
    project.nodgate("work 1").exits(3);
    project.nodgate("work 2 --external-policy allow").exits(3);
    assert_eq!(project.nodgate("work all --branch other").exits(1).error().0, "run_active");
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:pending");
    assert_eq!(project.git("branch --format=%(refname:short)"), "main");
}
