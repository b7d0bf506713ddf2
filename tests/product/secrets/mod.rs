//! Secrets stay back, honest work passes, and what the person unticks stays so. Every value is made up.

mod needed;
mod saving;
mod unticked;

use std::fs;

use crate::consent::key;
use crate::project::Project;

const AUTO: &str = "--external-policy allow --approve auto";
/// A builder that keeps a copy of all that it is given.
const LOOKS: &str = r#"find . -path ./.git -prune -o -type f -exec cat {} + > "$SIGNALS/saw-$NODGATE_TASK"
                       echo done > "note-$NODGATE_TASK.txt""#;

fn saw(project: &Project, task: &str) -> String {
    let seen = fs::read_to_string(project.signals.join(format!("saw-{task}"))).unwrap();
    assert!(seen.contains("A project."), "task {task} saw nothing");
    seen
}

/// It has no vendor's prefix.
fn password(tag: &str) -> String {
    key("")[4..20].to_owned() + tag
}

#[test]
fn secrets_in_settings_files_reach_no_agent_and_survive_its_edits() {
    let project = Project::new("1");
    let files = [
        ("gradle.properties", "signing.password=§\n"),
        ("config/app.yml", "db:\n  password: § # production\n"),
        ("my.cnf", "[client]\npassword = §\n"),
        ("settings.xml", "<server><password>§</password></server>\n"),
        ("wp-config.php", "<?php\ndefine( 'DB_PASSWORD', '§' );\n"),
        ("db.py", "URL = 'postgres://app:§@db.example.com/app'\n"),
        ("kubeconfig", "users:\n- name: a\n  user:\n    token: §\n"),
    ]
    .map(|(path, text)| (path, text.replace('§', &password(""))));
    project.commit(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let paths = files.each_ref().map(|file| file.0).join(" ");
    project.builder(&format!("{LOOKS}; for file in {paths}; do echo '# edited' >> $file; done"));

    project.work().exits(3);
    assert!(!saw(&project, "1").contains(&password("")));
    project.approve("1").exits(0);
    for (path, text) in files {
        assert_eq!(project.read(path), text + "# edited\n");
    }
}

#[test]
fn dummies_names_versions_and_lock_files_are_offered_without_a_flag_for_keys() {
    let project = Project::new("1");
    project.builder(
        r#"mkdir tests; echo 'const user = { password: "Xk92mQ7vLp3w" };' > tests/user.js
           echo 'TOKEN_URL = "/api/v1/oauth/token"' > auth.py
           echo 'API_KEY=your_api_key_here_123' > .env.example
           echo 'const accessToken = "mock-access-token-123";' > client.ts
           echo '{"@acme/tokens": "1.0.0-alpha.25"}' > deps.json
           echo 'js-token: sha512-pb/MYmXstAkysRFx8piNI1tGFNQIFA3vkE3Gq4EuA1dF6gHp' > yarn.lock"#,
    );
    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed");
    let proposal = project.detail("1")["proposal"].take();
    assert_eq!(proposal["files"].as_array().unwrap().len(), 6);
    assert!(!proposal["flags"].to_string().contains("adds_key"), "{proposal}");
}

#[test]
fn a_patch_that_copies_a_withheld_value_is_refused() {
    for (path, text) in [("db.py", "password = '§'\n"), (".env", "DB_PASSWORD=§\n")] {
        let project = Project::new("1");
        project.commit(&[(path, &text.replace('§', &password("")))]);
        project.builder(&format!(
            "echo a > a.txt; [ $NODGATE_ROUND != 1 ] || echo use {} > b.txt",
            password("")
        ));
        project.work().exits(3);
        assert!(project.prompt("builder-1-2").contains("b.txt adds what looks like a key"), "{path}");
        assert_eq!(project.detail("1")["proposal"]["files"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_commit_hook_edits_files_but_cannot_copy_withheld_text_into_one_in_any_form() {
    let project = Project::new("1");
    project.commit(&[("hr/pay.txt", "PAY-MARKER\n"), ("id_rsa", "KEY-MARKER\n")]);
    project.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\n[ -e note-1.txt ] || exit 0\n\
         { echo tidy; cat hr/pay.txt; rev id_rsa; git show HEAD:id_rsa; } > note-1.txt 2>/dev/null\ngit add note-1.txt\n",
    );
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs::set_permissions(project.repo.join(".git/hooks/pre-commit"), executable).unwrap();
    project.nodgate("work --approve auto").exits(3);
    project.nodgate(&format!("approve {} --exclude hr", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(0);
    assert_eq!(project.read("note-1.txt"), "tidy\n");
}
