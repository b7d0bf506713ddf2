//! The screens that are measured, each with a small and a large input.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::desktop::Desktop;
use crate::project;

pub struct Case {
    pub name: &'static str,
    pub sizes: [usize; 2],
    /// Returns the folder to launch on, which shows its plan. Without one the app starts on the Inbox.
    pub prepare: fn(&Desktop, usize) -> Option<PathBuf>,
    /// Scripts, with the functions of `probes.js`. Only `open` is timed.
    pub before: &'static str,
    pub open: &'static str,
    pub scroller: &'static str,
    /// Whether the first task is then typed in and saved.
    pub edit: bool,
}

const ON_PLAN: &str = "await see('[role=treeitem]')";
const ON_INBOX: &str = "await see('h2', 'Nothing needs you')";
const PLAN: Case = Case {
    name: "Plan of 1,000 tasks",
    sizes: [40, 1000],
    prepare: only_a_plan,
    before: ON_INBOX,
    open: "await press('nav button', 'Plan'); await see('[role=treeitem]')",
    scroller: "[role=tree]",
    edit: true,
};

pub const CASES: [Case; 8] = [
    Case {
        name: "Diff of 100,000 lines in one file",
        sizes: [200, 100_000],
        prepare: |desktop, lines| proposal(desktop, 1, lines),
        before: ON_PLAN,
        open: "await press('nav button', 'Inbox'); const file = await see('[data-index] button', '1.ts');
               if (file.ariaExpanded === 'false') file.click(); await see('ins')",
        scroller: "article > div",
        edit: false,
    },
    Case {
        name: "Diff of 100,000 lines in 5,000 files",
        sizes: [10, 5000],
        prepare: |desktop, files| proposal(desktop, files, 20),
        before: ON_PLAN,
        open: "await press('nav button', 'Inbox'); await press('article :is(button, label)', 'Diff'); await see('ins')",
        scroller: "article > div",
        edit: false,
    },
    PLAN,
    Case { name: "Plan of 10,000 tasks", sizes: [40, 10_000], ..PLAN },
    Case {
        name: "Plan graph of 1,000 tasks",
        open: "await press('nav button', 'Plan'); await press('main :is(button, label)', 'Diagram'); await see('[role=option]')",
        scroller: "[role=listbox]",
        edit: false,
        ..PLAN
    },
    Case {
        name: "Run graph of 1,000 tasks",
        sizes: [40, 1000],
        prepare: stalled_run,
        before: "await see('h2', 'Nothing needs you'); await see('footer', 'tasks done')",
        open: "await press('nav button', 'Plan'); await see('main button', 'Timeline'); await press('main button', 'Diagram'); await see('[role=option]')",
        scroller: "[role=listbox]",
        edit: false,
    },
    Case {
        name: "Inbox of 100,000 items",
        sizes: [40, 100_000],
        prepare: inbox,
        before: ON_PLAN,
        // The sidebar has read the first page by now, so that read is in the row for launching.
        open: "await press('nav button', 'Inbox'); await see('article')",
        scroller: "[role=listbox]",
        edit: false,
    },
    Case {
        name: "Log of 1 GB",
        sizes: [10_000, 1_000_000_000],
        prepare: log,
        before: ON_PLAN,
        open: "await press('nav button', 'Background jobs'); await press('main button', 'Output');
               await press('[role=menuitem]', 'train.log'); await see('[aria-label=Log]', 'the last line')",
        scroller: "[aria-label=Log]",
        edit: false,
    },
];

/// Four chains of tasks, in phases of twenty.
pub fn plan(tasks: usize) -> String {
    let row = |at: usize| {
        let head = "| Task | Description | DoD | Depends | Status |\n|---|---|---|---|---|";
        let phase =
            if at % 20 == 1 { format!("\n## Phase {}\n\n{head}\n", at / 20 + 1) } else { String::new() };
        let depends = if at > 4 { (at - 4).to_string() } else { "-".to_owned() };
        format!("{phase}| {at} | Build part {at} of the shop | Its tests pass | {depends} | cc:TODO |\n")
    };
    (1..=tasks).map(row).collect()
}

fn known_project(desktop: &Desktop, tasks: usize) -> PathBuf {
    let project = desktop.repository("shop", &[("Plans.md", &plan(tasks))]);
    desktop.nodgate(&project, &["inbox"]);
    project
}

fn only_a_plan(desktop: &Desktop, tasks: usize) -> Option<PathBuf> {
    known_project(desktop, tasks);
    None
}

fn proposal(desktop: &Desktop, files: usize, lines: usize) -> Option<PathBuf> {
    let line = "export const part%g = price(\"item\", 2) + 1; // of the shop";
    let build = format!(
        "mkdir src; seq -f '{line}' {lines} > src/1.ts; cd src; seq -f %g.ts {files} | tail -n +2 | xargs -r -n 500 sh -c 'tee \"$@\" < 1.ts > /dev/null' sh"
    );
    let project = project::with_builder(desktop, &build, &[]);
    project::run(desktop, &project).see("Review 1 change");
    Some(project)
}

fn stalled_run(desktop: &Desktop, tasks: usize) -> Option<PathBuf> {
    // The agents wait until the desktop's folder is removed.
    let build = r#"while [ -e "$SIGNALS/stay" ]; do sleep 2; done"#;
    let project = project::with_builder(desktop, build, &[("Plans.md", &plan(tasks))]);
    desktop.write("signals/stay", "");
    project::run(desktop, &project).see("Building");
    None
}

/// One job really ends, and its item is copied in the database.
pub fn inbox(desktop: &Desktop, items: usize) -> Option<PathBuf> {
    let project = known_project(desktop, 4);
    job(desktop, &project, &["--foreground"]);
    desktop.nodgate(&project, &["daemon", "stop"]);
    let copy = "WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
        INSERT INTO items (id, project, origin, thread, kind, type, decision, open, news, words, item, body)
        SELECT id || n, project, origin, thread, kind, type, decision, open, news, words,
               json_set(item, '$.id', id || n), body
        FROM copies, (SELECT * FROM items LIMIT 1)";
    let database = rusqlite::Connection::open(desktop.path("nodgate/data/nodgate.sqlite3")).unwrap();
    assert_eq!(database.execute(copy, [items as i64]).unwrap(), items - 1);
    drop(database);
    desktop.nodgate(&project, &["daemon", "start"]);
    Some(project)
}

fn log(desktop: &Desktop, bytes: usize) -> Option<PathBuf> {
    let project = known_project(desktop, 4);
    let block: String =
        (0..250).map(|step| format!("step {step:03} of the training, loss 0.123456\n")).collect();
    let mut file = File::create(project.join("train.log")).unwrap();
    (0..bytes / block.len()).for_each(|_| file.write_all(block.as_bytes()).unwrap());
    writeln!(file, "the last line").unwrap();
    job(desktop, &project, &["--foreground", "--log-path", "train.log"]);
    Some(project)
}

pub fn job(desktop: &Desktop, project: &Path, flags: &[&str]) {
    let start = ["async-task", "start", "--backend", "none", "--goal", "Train", "--command", "true"];
    desktop.nodgate(project, &[&start, flags].concat());
}
