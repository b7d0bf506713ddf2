//! Work that is not done twice: checks of one tree, turns for clashes that need none, and words that a model has read.

use std::fs;

use crate::project::{Project, eventually};

impl Project {
    /// How many times a check has started.
    fn checks_run(&self) -> usize {
        let jobs = fs::read_dir(self.nodgate_home().join("data/jobs")).unwrap().flatten();
        let processes = jobs.flat_map(|job| fs::read_dir(job.path()).unwrap().flatten());
        let outputs =
            processes.flat_map(|process| fs::read_dir(process.path()).into_iter().flatten().flatten());
        outputs
            .filter(|file| fs::read_to_string(file.path()).is_ok_and(|text| text.contains("checked 42")))
            .count()
    }

    fn approve_all(&self) {
        self.nodgate("approve --unflagged");
        self.nodgate("wait r1");
    }
}

const COUNTED: &str = "echo checked $((6 * 7))";

#[test]
fn a_batch_of_approvals_is_checked_once() {
    let project = Project::new("1 2 3 4 5 6 7 8");
    project.check(COUNTED);
    project.work().exits(3);
    project.approve_all();
    assert_eq!(project.shell("ls note-* | wc -l"), "8");
    // The trial, each change, the batch, and at most three that were checked ahead of the approval.
    assert!((10..=13).contains(&project.checks_run()), "{}", project.checks_run());
}

#[test]
fn the_branch_moves_once_for_a_batch_even_if_the_run_is_cancelled_meanwhile() {
    let project = Project::new("1 2 3 4");
    project.check("test $(ls note-* | wc -l) -lt 4 || sleep 3");
    project.work().exits(3);
    project.approve("1").exits(0);
    let moves = || project.git("reflog --format=%H").lines().map(str::to_owned).collect::<Vec<_>>();
    let approving = std::thread::scope(|scope| {
        let approving = scope.spawn(|| project.nodgate("approve --unflagged"));
        eventually("all three are queued", || {
            project.nodgate("status r1").states().matches("landing").count() == 3
        });
        project.nodgate("cancel r1");
        approving.join().unwrap()
    });
    project.nodgate("wait r1");
    let notes_at =
        |commit: &String| project.git(&format!("ls-tree --name-only {commit}")).matches("note-").count();
    let mut counts = Vec::from_iter(moves().iter().map(notes_at));
    counts.dedup();
    assert_eq!(counts, [4, 1, 0], "{}", approving.json);
    assert_eq!(project.git("log --format=%s --diff-filter=A -- note-*").lines().count(), 4);
}

#[test]
fn a_batch_lands_whole_and_once_though_the_daemon_dies_at_each_step_of_it() {
    let mut project = Project::new("1 2 3");
    project.check("true");
    let points = project.signals.join("points");
    project.env.push(("NODGATE_CRASH_POINTS".into(), points.to_str().unwrap().into()));
    project.work().exits(3);
    project.commit(&[("README.md", "Changed, so that no change would land as it was checked.\n")]);
    fs::create_dir(&points).unwrap();
    project.plain("approve --unflagged");
    eventually("all have landed", || project.plain("wait r1").status.success());
    assert!(
        ["commit-recorded", "files-updated", "branch-moved"].iter().all(|point| points.join(point).exists())
    );
    assert_eq!(project.git("log --format=%s --diff-filter=A -- note-*").lines().count(), 3);
    assert_eq!(project.git("reflog --format=%s").matches("note").count(), 1);
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_batch_that_fails_is_halved_until_the_change_that_breaks_it_is_found() {
    let project = Project::new("1 2 3 4 5 6 7 8");
    project.check("test $(git grep -l 'heav[y]' | wc -l) -lt 2");
    project.builder("case $NODGATE_TASK$NODGATE_ROUND in 21 | 61) echo heavy;; *) echo light;; esac > note-$NODGATE_TASK.txt");
    project.work().exits(3);
    project.approve_all();
    assert_eq!(project.shell("ls note-* | wc -l; cat note-* | grep -c heavy"), "7\n1");
    assert_eq!(project.builder_turns(), 9);
}

#[test]
fn what_was_checked_while_it_waited_lands_with_no_further_check() {
    let project = Project::new("1 2");
    project.check(COUNTED);
    project.work().exits(3);
    project.approve("1").exits(0);
    eventually("the trial, each change, and both together", || project.checks_run() == 4);
    project.approve("2").exits(0);
    project.nodgate("wait r1").exits(0);
    assert_eq!(project.checks_run(), 4);
}

#[test]
fn a_branch_that_has_just_passed_needs_no_trial_until_it_changes() {
    let project = Project::new("1 2 3");
    project.check(COUNTED);
    let checks_after = |task| {
        project.nodgate(&format!("work {task} --external-policy allow --approve auto")).exits(0);
        project.checks_run()
    };
    assert_eq!([checks_after(1), checks_after(2)], [2, 3]);
    project.commit(&[("README.md", "Changed by the person.\n")]);
    assert_eq!(checks_after(3), 5);
}

#[test]
fn tasks_that_each_append_to_one_file_land_with_one_turn_each_and_the_person_is_told() {
    let project = Project::new("1 2 3 4 5");
    project.commit(&[("breads.txt", "Rye\r\n"), ("CHANGELOG.md", "# Changes\n\n## 1.0\n")]);
    project.check("test $(wc -l < breads.txt) = $(($(grep -c '^- ' CHANGELOG.md) + 1))");
    project.builder(
        r#"printf 'Loaf %s\r\n' $NODGATE_TASK >> breads.txt
           sed -i "s/^## 1.0/## Next\n\n- Loaf $NODGATE_TASK\n\n&/" CHANGELOG.md"#,
    );
    project.work().exits(3);
    for task in ["1", "2", "3", "4", "5"] {
        project.approve(task).exits(0);
    }
    assert_eq!(project.read("breads.txt"), "Rye\r\nLoaf 1\r\nLoaf 2\r\nLoaf 3\r\nLoaf 4\r\nLoaf 5\r\n");
    assert_eq!(
        project.read("CHANGELOG.md"),
        "# Changes\n\n## Next\n\n- Loaf 1\n- Loaf 2\n- Loaf 3\n- Loaf 4\n- Loaf 5\n\n## 1.0\n"
    );
    assert_eq!(project.builder_turns(), 5);
    let told = project.nodgate("inbox").json.to_string();
    assert_eq!(
        told.matches("in CHANGELOG.md and breads.txt, and both additions were kept.").count(),
        4,
        "{told}"
    );
}

#[test]
fn two_values_for_one_setting_go_to_a_builder() {
    let project = Project::new("1 2");
    project.commit(&[("shop.toml", "name = 'Shop'\n")]);
    project.builder("printf \"name = 'Shop'\\nport = $NODGATE_TASK\\n\" > shop.toml");
    project.work().exits(3);
    project.approve("1").exits(0);
    project.approve("2");
    project.await_call("builder 2 2");
    assert_eq!(project.read("shop.toml"), "name = 'Shop'\nport = 1\n");
}

#[test]
fn prompts_begin_alike_for_every_task_and_a_second_review_gets_what_changed() {
    let project = Project::new("1 2:1");
    project.commit(&[("AGENTS.md", "Bake with care.\n")]);
    project.builder(
        "seq -f 'line %g' 500 > note-$NODGATE_TASK.txt; echo round $NODGATE_ROUND >> note-$NODGATE_TASK.txt",
    );
    project.reviewer(
        r#"if [ $NODGATE_TASK$NODGATE_ROUND = 11 ]; then
             echo '{"verdict": "REQUEST_CHANGES", "gaps": [{"severity": "major", "issue": "Not yet."}]}'; exit
           fi
           cp .git/whole.patch "$SIGNALS/whole-$NODGATE_TASK" || true"#,
    );
    project.work_unattended().exits(0);
    for role in ["builder", "reviewer"] {
        let starts = ["1-1", "1-2", "2-1"].map(|turn| {
            project.prompt(&format!("{role}-{turn}")).split_once("## The task").unwrap().0.to_owned()
        });
        assert!(starts[0].contains("Bake with care.") && starts[0].contains("\"schema_version\""));
        assert!(starts.iter().all(|start| *start == starts[0]), "{starts:#?}");
    }
    let second = project.prompt("reviewer-1-2");
    assert!(
        second.contains("-round 1\n+round 2") && second.contains("Not yet.") && !second.contains("line 250")
    );
    assert!(project.noted("whole-1").contains("+line 250"));
}
