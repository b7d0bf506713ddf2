//! Every job starts from what set-up makes of its tree, and from nothing that another job left.

use crate::project::Project;

#[test]
fn nothing_that_a_job_leaves_reaches_the_next() {
    let project = Project::new("1 2:1 3:2");
    project.commit(&[(".gitignore", "deps\ndist\n*.db\n")]);
    let look = r#"test "$(cat deps/a deps/b ~/tool)" = "$(printf 'a\nb\nt')" && test "$(ls deps | wc -l)" = 3 && test -x deps/a && test -L deps/c && test ! -e dist -a ! -e app.db"#;
    let spoil = "echo z > deps/a; chmod -x deps/a; rm deps/b deps/c; touch deps/new app.db; mkdir dist; echo z > ~/tool";
    project.commands(
        "mkdir deps; echo a > deps/a; chmod +x deps/a; echo b > deps/b; ln -s a deps/c; echo t > ~/tool",
        &format!("{look} && test ! -e ~/left && {{ {spoil}; touch ~/left; }}"),
    );
    project.builder(&format!("{look} || exit 1; {spoil}; echo x > note-$NODGATE_TASK.txt"));
    project.work_unattended().exits(0);
    assert_eq!((project.builder_turns(), project.set_ups()), (3, 1));
}

#[test]
fn it_runs_again_from_clean_for_whatever_it_read_listed_or_looked_for() {
    let scenes = [
        ("sh tools/install.sh", "echo bad > schema/app.prisma"),
        ("sh tools/install.sh", "echo bad > parts/new"),
        ("sh tools/install.sh", "echo bad > override.txt"),
        ("git show HEAD:schema/app.prisma > made", "echo bad > schema/app.prisma"),
        ("git ls-files > made", "touch schema/bad"),
    ];
    for (setup, edit) in scenes {
        let project = Project::new("1");
        let install = "test ! -e made\ncat schema/app.prisma parts/* > made\nif test -f override.txt; then cat override.txt >> made; fi\n";
        project.commit(&[
            ("tools/install.sh", install),
            ("schema/app.prisma", "good\n"),
            ("parts/one", "good\n"),
            (".gitignore", "made\n"),
        ]);
        project.commands(setup, "! grep -q bad made");
        project.builder(edit);
        let run = project.work_unattended().exits(1);
        assert_eq!(run.json["tasks"][0]["failure"]["code"], "check_failed", "{setup}; {edit}");
        assert_eq!(project.set_ups(), 2);
    }
}

#[test]
fn what_it_made_lands_only_where_the_builder_changed_it_or_stopped_ignoring_it() {
    let project = Project::new("1");
    project.commit(&[("tracked", "before\n"), (".gitignore", "hidden.lock\n")]);
    let setup = "echo 1 | tee app.lock other.lock hidden.lock > tracked; mkdir out node_modules; touch out/made; ln -s made out/link";
    project.commands(setup, "grep -q 1 tracked && ! git diff --quiet");
    project.builder("echo 2 > app.lock; : > .gitignore; touch out/mine node_modules/added");
    project.work().exits(3);
    let files = project.proposal("1")["files"].take();
    let paths: Vec<_> = files.as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect();
    assert_eq!(paths, [".gitignore", "app.lock", "hidden.lock", "out/mine"]);
}

#[test]
fn a_builders_conversation_follows_it_and_no_other_builder_gets_it() {
    let project = Project::new("1 2:1");
    project.commands(
        "mkdir -p ~/.config/tool; git config app.mode test",
        "test $(git config app.mode) = test && test ! -e wrong",
    );
    project.builder(
        r#"ls ~/.config | xargs > "$SIGNALS/home-$NODGATE_TASK-$NODGATE_ROUND"; mkdir -p ~/.config/agent
echo x > note-$NODGATE_TASK.txt; if [ $NODGATE_TASK$NODGATE_ROUND = 11 ]; then touch wrong; else rm -f wrong; fi"#,
    );
    project.work_unattended().exits(0);
    let homes = ["home-1-1", "home-1-2", "home-2-1"].map(|turn| project.noted(turn).replace("pip ", ""));
    assert_eq!(homes, ["tool", "agent tool", "tool"]);
}

#[test]
fn only_listed_paths_and_the_parts_of_cargos_folder_that_it_checks_survive() {
    let project = Project::new("1 2:1");
    let settings = "[ci]\ncommand = 'true'\n[workspace]\nkeep = ['build/cache']\n";
    project.commit(&[
        (".agents/config.toml", settings),
        (".gitignore", "build\ntarget\n"),
        ("Cargo.toml", ""),
    ]);
    project.builder(
        r#"find build target -type f 2> /dev/null | LC_ALL=C sort | xargs > "$SIGNALS/left"; echo x > note-$NODGATE_TASK.txt
mkdir -p build/cache target/debug/deps target/debug/.fingerprint target/tmp
touch build/cache/a build/b target/.rustc_info.json target/debug/deps/c target/debug/old-program target/tmp/d"#,
    );
    project.work_unattended().exits(0);
    assert_eq!(project.noted("left"), "build/cache/a target/.rustc_info.json target/debug/deps/c");
}

#[test]
fn a_new_set_up_starts_with_the_branchs_downloads_and_never_with_a_patchs() {
    let project = Project::new("1 2");
    project.commit(&[("wanted", "branch\n"), (".gitignore", "had\n")]);
    project.commands(
        "mkdir -p ~/.npm/_cacache; ls ~/.npm/_cacache > had; touch ~/.npm/_cacache/$(cat wanted)",
        r#"test "$(cat had)" = branch -o "$(cat wanted)" = branch"#,
    );
    project.builder("echo task$NODGATE_TASK > wanted");
    assert_eq!(
        project.nodgate("work all --external-policy allow --sequential").states(),
        "waiting 1:proposed 2:proposed"
    );
    assert_eq!((project.builder_turns(), project.set_ups()), (2, 3));
}

#[test]
fn what_it_made_outlasts_the_daemon() {
    let project = Project::new("1 2");
    project.commands("echo 1 > ~/tool", "test -f ~/tool");
    project.nodgate("work 1 --external-policy allow --approve auto").exits(0);
    project.nodgate("daemon stop").exits(0);
    project.nodgate("work 2 --external-policy allow --approve auto").exits(0);
    assert_eq!(project.set_ups(), 1);
}
