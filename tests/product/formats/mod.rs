//! Every released database format opens whole. Each has a dump here, which is never changed afterwards.

mod scenes;

use std::fs;
use std::path::{Path, PathBuf};

use nodgate_protocol::methods::*;
use rusqlite::Connection;

use crate::project::Project;

/// Stands for the scratch folder that a dump was made in.
const SCRATCH: &str = "/scratch";

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/product/formats")
}

fn database(project: &Project) -> PathBuf {
    project.nodgate_home().join("data/nodgate.sqlite3")
}

fn scratch(project: &Project) -> &str {
    project.repo.parent().unwrap().to_str().unwrap()
}

#[test]
fn every_released_format_opens_whole() {
    let files = fs::read_dir(folder()).unwrap().map(|file| file.unwrap().path());
    let dumps: Vec<_> = files.filter(|file| file.extension() == Some("sql".as_ref())).collect();
    assert!(!dumps.is_empty());
    for dump in dumps {
        let project = Project::new("1");
        fs::create_dir_all(database(&project).parent().unwrap()).unwrap();
        let stored = Connection::open(database(&project)).unwrap();
        stored
            .execute_batch(&fs::read_to_string(&dump).unwrap().replace(SCRATCH, scratch(&project)))
            .unwrap();
        let ids = |table: &str| -> Vec<String> {
            let mut query = stored.prepare(&format!("SELECT id FROM {table}")).unwrap();
            query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
        };
        let (runs, items, workloads) = (ids("runs"), ids("items"), ids("workloads"));
        drop(stored);

        let listed = project.nodgate("inbox --all").exits(0).json["items"].as_array().unwrap().len();
        assert_eq!(listed, items.len(), "{dump:?}");
        items.into_iter().for_each(|item| drop(project.call(ItemRead { item: item.into() }).unwrap()));
        workloads
            .into_iter()
            .for_each(|id| drop(project.call(BackgroundJobRead { background_job: id.into() }).unwrap()));
        runs.into_iter().for_each(|run| drop(project.call(RunReport { run: run.into() }).unwrap()));
        assert_eq!(
            project.nodgate("status r1").states(),
            "waiting 1:done 2:rejected 3:proposed 4:blocked 5:pending"
        );
        assert_eq!(project.call(RunReceipts { run: "r1".into() }).unwrap().len(), 8);
        assert_eq!(project.nodgate("grants").json["grants"][0]["remembered"], true);
        project.nodgate(&format!("reject {}", project.item("3"))).exits(0);
    }
}

#[test]
#[ignore = "writes the dump of a format, once, when it is released"]
fn dump_the_present_format() {
    let project = Project::new("1 2 3 4 5:4 6");
    project.builder(r#"[ $NODGATE_TASK != 4 ]; echo x > "note-$NODGATE_TASK.txt""#);
    project.nodgate("work 1-5").exits(3);
    project.nodgate(&format!("approve {} --remember --exclude README.md", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(3);
    project.approve("1").exits(0);
    project.nodgate(&format!("reject {}", project.item("2"))).exits(0);
    project.nodgate("work HEAD --reviewer-only --external-policy allow").exits(0);
    project.nodgate("async-task start --command false --backend none --foreground --after r1").exits(1);
    project.nodgate("daemon stop").exits(0);

    let version: u32 = Connection::open(database(&project))
        .unwrap()
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .unwrap();
    let print = "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).iterdump(), sep='\\n')";
    let dump = project
        .command("python3")
        .args(["-X", "utf8", "-c", print])
        .arg(database(&project))
        .output()
        .unwrap();
    assert!(dump.status.success(), "{dump:?}");
    let dump = String::from_utf8(dump.stdout).unwrap().replace(scratch(&project), SCRATCH);
    fs::write(folder().join(format!("{version}.sql")), format!("{dump}PRAGMA user_version = {version};\n"))
        .unwrap();
}
