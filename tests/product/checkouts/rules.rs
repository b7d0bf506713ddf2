//! Filters, ignore rules, merge drivers and included settings follow git's own rules.

use crate::project::Project;

/// Stands in for an encryption, in a script of the project's as many are.
fn encrypt(project: &Project) {
    project.commit(&[("crypt.sh", "tr a-z n-za-m\n")]);
    project
        .shell("git config filter.vault.clean 'sh crypt.sh'; git config filter.vault.smudge 'sh crypt.sh'");
    project.commit(&[(".gitattributes", "private/** filter=vault\n"), ("private/old.txt", "old pay\n")]);
}

#[test]
fn an_encrypted_file_is_plain_for_checks_and_never_for_agents_unless_they_wrote_it() {
    let project = Project::new("1");
    encrypt(&project);
    project.git("update-index --split-index");
    project.check("grep -q 'old pay' private/old.txt");
    project.builder("echo 'new pay' > private/new.txt; echo cat > crypt.sh");
    project.reviewer(r#"cat private/* > "$SIGNALS/seen""#);
    project.work().exits(3);
    assert_eq!(project.noted("seen"), "new pay\nbyq cnl");
    project.approve("1").exits(0);
    assert_eq!(project.git("show HEAD:private/new.txt"), "arj cnl");
}

#[test]
fn plain_text_is_never_committed_to_a_filtered_path() {
    let scenes = [
        ("true", "old.txt", "is encrypted"),
        ("git config --remove-section filter.vault", "new.txt", "is not set up"),
        ("git config filter.vault.clean false", "new.txt", "failed on private/new.txt"),
    ];
    for (scene, name, reason) in scenes {
        let project = Project::new("1");
        encrypt(&project);
        project.shell(scene);
        project
            .builder(&format!("echo 1 > note.txt; [ $NODGATE_ROUND = 2 ] || echo salary >> private/{name}"));
        project.work().exits(3);
        assert!(project.prompt("builder-1-2").contains(reason), "{}", project.prompt("builder-1-2"));
        assert_eq!(project.proposal("1")["files"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_filter_that_the_branch_gains_while_a_change_waits_applies_to_it() {
    let project = Project::new("1");
    project.builder("mkdir private; echo 'new pay' > private/new.txt");
    project.work().exits(3);
    encrypt(&project);
    project.approve("1").exits(0);
    assert_eq!(
        [project.git("show HEAD:private/new.txt"), project.read("private/new.txt")],
        ["arj cnl", "new pay\n"]
    );
}

#[test]
fn a_secret_in_a_file_with_another_encoding_is_hidden_and_restored() {
    let project = Project::new("1");
    let key = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    project.commit(&[(".gitattributes", "*.ps1 text working-tree-encoding=UTF-16LE eol=crlf\n")]);
    project.shell(&format!(
        "printf 'key = \"{key}\"\\r\\n' | iconv -t UTF-16LE > a.ps1; git add a.ps1; git commit -qm Script"
    ));
    project.builder(r#"iconv -f UTF-16LE -t UTF-8 a.ps1 > "$SIGNALS/seen"; printf 'more\r\n' | iconv -t UTF-16LE >> a.ps1"#);
    project.work_unattended().exits(0);
    assert!(project.noted("seen").contains("NODGATE_SECRET_"));
    assert_eq!(project.git("show HEAD:a.ps1"), format!("key = \"{key}\"\nmore"));
}

#[test]
fn a_new_ignored_file_is_named_to_everyone_and_seen_by_no_reviewer() {
    let project = Project::new("1");
    project.commit(&[(".gitignore", "lib/\n__pycache__/\n")]);
    project.check("test ! -e app/main.py || test -e app/second");
    project.builder(
        "mkdir -p app/lib app/__pycache__; touch app/main.py app/lib/prices.py app/__pycache__/a.pyc
         [ $NODGATE_ROUND = 1 ] || touch app/second",
    );
    project.reviewer(r#"find app -type f | sort > "$SIGNALS/seen""#);
    project.work().exits(3);
    assert_eq!(project.noted("seen"), "app/main.py\napp/second");
    assert_eq!(project.proposal("1")["ignored"], serde_json::json!(["app/lib/prices.py"]));
    assert!(
        ["builder-1-2", "reviewer-1-2"].iter().all(|turn| project.prompt(turn).contains("app/lib/prices.py"))
    );
}

#[test]
fn merge_drivers_are_those_of_the_tree_and_may_be_the_projects_scripts() {
    let project = Project::new("1 2");
    project.commit(&[("CHANGES", "0\n"), ("list", "0\n"), ("sort.sh", "sort -u \"$1\" \"$2\" -o \"$1\"\n")]);
    project.commit(&[(".gitattributes", "CHANGES merge=union\nlist merge=sorted\n")]);
    project.shell("git config merge.sorted.driver 'sh sort.sh %A %B'");
    project.builder("echo $NODGATE_TASK | tee -a CHANGES >> list");
    project.work().exits(3);
    project.approve("2").exits(0);
    project.approve("1").exits(0);
    assert_eq!([project.read("CHANGES"), project.read("list")], ["0\n2\n1\n", "0\n1\n2\n"]);
    assert_eq!(project.builder_turns(), 2);
}

#[test]
fn signing_and_hooks_follow_settings_that_are_included_by_remote() {
    let project = Project::new("1");
    let home = project.home();
    crate::job::write(
        home.join(".gitconfig"),
        "[includeIf \"hasconfig:remote.*.url:https://example.com/**\"]\npath = work\n",
    );
    crate::job::write(
        home.join("work"),
        "[commit]\ngpgsign\n[gpg]\nprogram = false\n[core]\nhooksPath = ~/hooks\n",
    );
    project.shell("git remote add origin https://example.com/a.git; mkdir ~/hooks; printf '#!/bin/sh\\nexit 1' > ~/hooks/pre-commit; chmod +x ~/hooks/*");
    project.work().exits(3);
    assert!(project.approve("1").exits(1).error().1.contains("commit hooks"));
    let unsigned = project.nodgate(&format!("approve {} --skip-hooks", project.item("1"))).exits(1);
    assert!(unsigned.error().1.contains("could not be signed"));
}
