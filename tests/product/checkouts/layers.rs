//! Installed packages, large files and the first build are on disk once, and no job can change them for another.

use std::fs;

use crate::job::write;
use crate::project::{Project, eventually};

impl Project {
    /// How many files of this name Nodgate's copies have on disk, each counted once however many names it has.
    fn copies_of(&self, name: &str) -> usize {
        let line = format!(
            "find \"$NODGATE_HOME/data/workspaces\" -type f -name '{name}' -printf '%i\\n' | sort -u"
        );
        self.shell(&line).lines().count()
    }
}

const INSTALL: &str = "mkdir -p web/node_modules/oven ~/.m2/repository/oven; cd web/node_modules/oven; \
                       seq 300 | xargs touch; echo hot | tee part ~/.m2/repository/oven/part > /dev/null";

#[test]
fn packages_are_installed_once_and_each_job_finds_them_whole() {
    let project = Project::new("1 2 3:1 4:2 5:3");
    project.commit(&[(".gitignore", "node_modules\n"), ("web/page", "A page\n")]);
    let look = "test \"$(cat web/node_modules/oven/part ~/.m2/repository/oven/part)\" = \"$(printf 'hot\\nhot')\" && \
                test $(ls web/node_modules/oven | wc -l) = 301";
    let spoil = "echo cold >> web/node_modules/oven/part; rm -r web ~/.m2; mkdir -p web/node_modules ~/.m2/repository; \
                 git checkout --quiet web";
    project.commands(INSTALL, &format!("{look} && {{ {spoil}; }}"));
    project.builder(&format!("{look} || exit 1; {spoil}; echo x > note-$NODGATE_TASK.txt"));
    project.work_unattended().exits(0);
    assert_eq!((project.builder_turns(), project.set_ups(), project.copies_of("300")), (5, 1, 1));
    assert_eq!(project.git("ls-files web"), "web/page");
}

#[test]
fn large_files_are_on_disk_once_and_every_kind_of_edit_to_them_lands() {
    let project = Project::new("1 2:1 3:2");
    project.shell(
        "mkdir -p art/old art/gone; for name in kept edited removed moved old/covered gone/inner; do \
           { echo $name; head -c 9000000 /dev/zero; } > art/$name.bin; done; git add art; git commit --quiet -m Art",
    );
    project.commands(
        "head -c 4 art/kept.bin > made",
        "test \"$(cat made)\" = kept -a -z \"$(git status --porcelain art)\"",
    );
    project.builder(
        "case $NODGATE_TASK in
           1) test -z \"$(git status --porcelain art)\"; echo x > art/new.txt;;
           2) echo more >> art/edited.bin; rm art/removed.bin; git mv art/moved.bin moved.bin;;
           3) rm -r art/old art/gone; mkdir art/old; echo x > art/old/new.txt;;
         esac",
    );
    project.nodgate("work 1 --external-policy allow --approve auto").exits(0);
    assert_eq!(project.copies_of("kept.bin"), 1);
    for task in ["2", "3"] {
        project.nodgate(&format!("work {task} --external-policy allow")).exits(3);
        project.approve(task).exits(0);
    }
    assert_eq!(
        project.shell("git ls-files art '*.bin' | xargs"),
        "art/edited.bin art/kept.bin art/new.txt art/old/new.txt moved.bin"
    );
    assert_eq!(project.shell("tail -c 5 art/edited.bin; head -c 5 moved.bin"), "more\nmoved");
}

#[test]
fn only_the_set_up_of_the_persons_own_branch_reads_their_caches_and_it_cannot_change_them() {
    let project = Project::new("1");
    let cache = project.home().join(".npm/_cacache");
    write(cache.join("private"), "another project's");
    let registry = project.home().join(".cargo/registry/cache/ours");
    write(registry.join("rye-1.0.0.crate"), "rye");
    write(registry.join("private-1.0.0.crate"), "another project's");
    write(project.home().join(".cargo/registry/index/ours/config.json"), "{}");
    let lock = "[[package]]\nname = 'rye'\nversion = '1.0.0'\nchecksum = 'a'\n";
    project.commit(&[(".gitignore", "seen\n"), ("Cargo.lock", lock), ("package.json", "{}")]);
    project.commands(
        "ls ~/.npm/_cacache > seen; rm -f ~/.npm/_cacache/private; echo spoilt >> ~/.cargo/registry/cache/ours/rye-1.0.0.crate",
        "if test -e changed; then ! grep private seen; else grep private seen; fi",
    );
    project.builder("find ~ -name 'private*' -o -name 'rye*' | xargs -n1 basename > \"$SIGNALS/found\"; echo '{ }' > package.json; touch changed");
    project.work().exits(3);
    assert_eq!((project.noted("found").as_str(), project.builder_turns()), ("rye-1.0.0.crate", 1));
    assert_eq!(project.nodgate("status").json["trial"]["checks"][0]["passed"], true);
    assert_eq!(project.proposal("1")["checks"][0]["passed"], true);
    assert_eq!(fs::read_to_string(cache.join("private")).unwrap(), "another project's");
    assert_eq!(fs::read_to_string(registry.join("rye-1.0.0.crate")).unwrap(), "rye");
}

#[test]
fn the_copies_are_cut_back_to_their_limit_when_a_run_ends() {
    let project = Project::new("1 2");
    project.user_config(&format!("[limits]\nworkspaces_megabytes = 1\n{}", project.workers()));
    project.commit(&[(".gitignore", "out\n")]);
    project.builder("head -c 30000000 /dev/zero > out; echo x > note-$NODGATE_TASK.txt");
    project.work_unattended().exits(0);
    eventually("they are cut back", || project.nodgate("disk").json["workspaces"].as_u64() < Some(1 << 20));
}
