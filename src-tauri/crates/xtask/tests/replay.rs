//! `cargo xtask replay`, through the `nodgate` that the workspace's tests build.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::Command;

fn git(repo: &Path, arguments: &[&str]) {
    let identity =
        ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    assert!(Command::new("git").args(identity).args(arguments).current_dir(repo).status().unwrap().success());
}

#[test]
fn a_broken_commit_is_told_from_one_that_only_nodgate_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let repo = folder.path();
    let commit = |path: &str, content: &str| {
        fs::write(repo.join(path), content).unwrap();
        git(repo, &["add", "--all", "--force"]);
        git(repo, &["commit", "--quiet", "--message=Change"]);
    };
    git(repo, &["init", "--quiet"]);
    fs::write(repo.join("Makefile"), "test:\n\t@grep -q 4 sum || { echo wrong sum; false; }\n").unwrap();
    fs::write(repo.join(".gitignore"), "*.log\n").unwrap();
    commit("sum", "4\n");
    std::os::unix::fs::symlink("sum", repo.join("link")).unwrap();
    commit("notes", "Honest work.\n");
    // No agent can add an ignored file.
    commit("kept.log", "Added by force.\n");
    commit("sum", "5\n");

    let xtask = Path::new(env!("CARGO_BIN_EXE_xtask"));
    let mut replay = Command::new(xtask);
    let output = replay
        .arg("replay")
        .arg(repo)
        .arg("--nodgate")
        .arg(xtask.with_file_name("nodgate"))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), 4, "{output:?}");
    assert!(lines[0].contains(" refused by Nodgate: "), "{printed}");
    assert!(lines[1].contains(" red in a fresh clone too: `make test` failed: wrong sum"), "{printed}");
    assert_eq!(
        lines[2],
        "1 of 3 commits landed as they were; 1 red in a fresh clone too; 1 refused by Nodgate"
    );
    let counts = Vec::from_iter(lines[3].split(' ').filter_map(|word| word.parse::<usize>().ok()));
    assert!(
        matches!(counts[..], [(4..), sent, repeated] if sent / 3 < repeated && repeated < sent),
        "{printed}"
    );
    assert!(!output.status.success());
}
