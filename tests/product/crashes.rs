//! The daemon dies before and after every kind of effect, and at random. Afterwards each task has landed
//! once, no finished turn was repeated, no process is left, and the person's edits are as they were.

mod agreement;
mod person;

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use self::person::Person;
use crate::processes::processes_with;
use crate::project::{Project, Reply, eventually};
use crate::small_disks::on_small_disks;

const TASKS: &str = "1 2:1 3:1 4:2,3 5 6:5";

/// The person has a staged, an unstaged and an untracked edit. Task 5 fails its first review.
fn project_with_edits() -> Project {
    let project = Project::new(TASKS);
    project.reviewer(
        r#"[ $NODGATE_TASK$NODGATE_ROUND != 51 ] || { echo '{"verdict": "REQUEST_CHANGES"}'; exit; }"#,
    );
    project.write("README.md", "staged\r\n");
    project.git("add README.md");
    project.write("README.md", "staged, then edited\r\n");
    project.write("mine.txt", "untracked");
    project
}

#[track_caller]
fn assert_whole(project: &Project, other_commits: &[&str]) {
    let log = project.git("log --format=%s");
    let mut commits: Vec<_> =
        log.lines().filter(|subject| *subject != "Prepare" && !subject.starts_with("Mark")).collect();
    commits.sort();
    let tasks = (1..=6).map(|task| format!("Write note {task}"));
    assert_eq!(
        commits,
        other_commits.iter().map(|&commit| commit.to_owned()).chain(tasks).collect::<Vec<_>>()
    );
    let calls = project.calls();
    assert_eq!((calls.len(), calls.iter().collect::<BTreeSet<_>>().len()), (14, 14), "{calls:?}");
    assert_eq!(project.git("status --porcelain"), "MM README.md\n?? mine.txt");
    assert_eq!(
        [project.git("show :README.md"), project.read("README.md"), project.read("mine.txt")],
        ["staged", "staged, then edited\r\n", "untracked"]
    );
    let data = project.nodgate_home().join("data/jobs");
    eventually("no process is left", || processes_with(data.to_str().unwrap()).is_empty());
}

/// Asks again for as long as the daemon dies under the command.
fn insist(project: &Project, arguments: &str) -> Reply {
    let replies = (0..100).map(|_| project.nodgate(arguments));
    replies.into_iter().find(|reply| reply.json["error"]["code"] != "daemon_unreachable").unwrap()
}

#[test]
fn dying_before_and_after_every_kind_of_effect_loses_and_repeats_nothing() {
    let mut project = project_with_edits();
    let points = project.home().join("crashes");
    fs::create_dir(&points).unwrap();
    project.env.push(("NODGATE_CRASH_POINTS".into(), points.display().to_string()));
    let open = |task: &str| {
        let items = insist(&project, "inbox --unread-only").json["items"].take();
        items.as_array().unwrap().iter().find(|item| item["task"] == task).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };

    project.nodgate("work --external-policy allow --detach");
    insist(&project, "wait r1").exits(3);
    eventually("the waiting changes have been checked", || {
        insist(&project, "status");
        points.join("stored-lookahead").exists()
    });
    let rejected = open("6");
    for command in ["reject", "undo"] {
        project.nodgate(&format!("{command} {rejected}"));
        insist(&project, "wait r1").exits(3);
    }
    let last = open("6");
    project.nodgate("approve --unflagged");
    insist(&project, "wait r1").exits(0);
    project.nodgate(&format!("undo {last}"));
    assert!(insist(&project, "wait r1").exits(1).states().ends_with("5:done 6:pending"));

    assert_whole(&project, &["Revert \"Write note 6\""]);
    assert!(!project.repo.join("note-6.txt").exists());
    let reached: BTreeSet<_> = fs::read_dir(points)
        .unwrap()
        .map(|point| point.unwrap().file_name().into_string().unwrap())
        .collect();
    let kinds = [
        "trial",
        "builder",
        "reviewer",
        "check",
        "replay",
        "lookahead",
        "landing",
        "undo",
        "markers",
        "marker-commit",
        "verification",
    ];
    let around =
        kinds.iter().flat_map(|kind| ["before", "after", "stored"].map(|when| format!("{when}-{kind}")));
    let within = [
        "started-main",
        "started-check",
        "started-once",
        "commit-recorded",
        "files-updated",
        "branch-moved",
        "markers-staged",
    ];
    assert_eq!(reached, around.chain(within.map(String::from)).collect());
}

/// `NODGATE_SOAK_KILLS=1000` makes it the full soak.
#[test]
fn random_kills_lose_and_repeat_nothing() {
    let wanted: u64 = std::env::var("NODGATE_SOAK_KILLS").map_or(40, |kills| kills.parse().unwrap());
    let mut kills = 0;
    while kills < wanted {
        let project = project_with_edits();
        project.nodgate("work --external-policy allow --approve auto --detach").exits(0);
        let first = kills;
        while project.nodgate("status").json["state"] == "running" {
            let mut seeded = DefaultHasher::new();
            kills.hash(&mut seeded);
            // The range widens as a run goes on, so that it ends on a slow machine too.
            std::thread::sleep(Duration::from_millis(seeded.finish() % (20 + 3 * (kills - first))));
            project.kill_daemon();
            kills += 1;
        }
        project.nodgate("wait r1").exits(0);
        assert_whole(&project, &[]);
    }
}

/// `NODGATE_SOAK_SEEDS=1..200` makes it a soak, and `7..8` repeats one seed.
#[test]
fn whatever_a_person_does_at_random_the_branch_the_plan_and_the_inbox_agree() {
    let seeds = std::env::var("NODGATE_SOAK_SEEDS").unwrap_or_else(|_| "1..3".into());
    let (first, end) = seeds.split_once("..").unwrap();
    on_small_disks(first.parse().unwrap()..end.parse().unwrap(), |root, seed| {
        let mut person = Person::new(root, seed);
        for _ in 0..30 {
            person.take_a_step();
            agreement::assert_holds(&person.project, &person.typed);
        }
        person.finish_the_plan();
        agreement::assert_holds(&person.project, &person.typed);
    });
}

#[test]
fn while_agents_flood_and_the_database_is_held_no_decision_is_lost() {
    let project = Project::new("0 1 2 3 4 5 6 7 8");
    project.builder("[ $NODGATE_TASK = 0 ] || while :; do seq 250; sleep 0.25; done; echo x > note.txt");
    project.nodgate("work --external-policy allow --parallel 9 --detach").exits(0);
    eventually("one is proposed while eight print", || {
        project.open_decisions().len() == 1 && project.calls().len() == 10
    });
    let item = project.item("0");

    let database = rusqlite::Connection::open(project.nodgate_home().join("data/nodgate.sqlite3")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| project.nodgate(&format!("reject {item}")).exits(0));
        scope.spawn(|| project.nodgate("cancel r1").exits(0));
        // Longer than the five seconds after which a connection gives up by default.
        std::thread::sleep(Duration::from_secs(7));
        database.execute_batch("COMMIT").unwrap();
    });
    let states = project.nodgate("status").states();
    assert!(
        states.starts_with("cancelled 0:rejected") && states.matches(":cancelled").count() == 8,
        "{states}"
    );
    assert_eq!(processes_with(project.nodgate_home().join("data/jobs").to_str().unwrap()), [0; 0]);
}
