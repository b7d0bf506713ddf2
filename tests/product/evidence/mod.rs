//! What Nodgate sees for itself of a change, with real test runners and a real browser.

mod changed_tests;
mod pages;
mod vite;
mod walkthroughs;

use serde_json::{Value, json};

use crate::job::write;
use crate::project::Project;

const SERVE: &str = "python3 -m http.server --bind 127.0.0.1 $PORT";

fn page(body: &str) -> String {
    format!("<!doctype html><html lang=en><title>Bakery</title><link rel=stylesheet href=/style.css>{body}")
}

/// Two pages that share a style sheet.
fn site(tasks: &str) -> Project {
    let project = Project::new(tasks);
    project.commit(&[
        ("index.html", &page("<h1>Bakery</h1><a href=menu.html>Menu</a>")),
        ("menu.html", &page("<h1>Menu</h1><p class=price>Rye, 3.80</p>")),
        ("style.css", "h1 { color: black }\n"),
    ]);
    project.preview(SERVE);
    project
}

impl Project {
    fn preview(&self, command: &str) {
        self.commit(&[(
            ".agents/config.toml",
            &format!("[ci]\ncommand = 'true'\n[workspace]\npreview = '{command}'\n"),
        )]);
    }

    /// Shell code that has a worker add these fields to its answer.
    fn saying(&self, name: &str, fields: &Value) -> String {
        let fields = fields.to_string();
        write(self.signals.join(name), &format!("{},", &fields[1..fields.len() - 1]));
        format!("\nMORE=$(cat \"$SIGNALS/{name}\")\n")
    }

    /// Runs the plan, and returns the first task's proposal.
    #[track_caller]
    fn first_proposal(&self) -> Value {
        self.work().exits(3);
        let mut detail = self.detail("1");
        assert!(detail["proposal"].is_object(), "{detail:#}");
        detail["proposal"].take()
    }
}

/// These fields of each entry.
fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |entry: &Value| Value::from_iter(fields.iter().map(|field| entry[field].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn each_criterion_has_its_evidence_or_is_a_claim_and_the_report_says_the_same() {
    let project = Project::new("1");
    let plan = crate::project::plan("1").replace("It exists", "It adds; It is documented; It is quick");
    project.commit(&[("Plans.md", &plan), ("calc.py", "def add(a, b):\n    return a - b\n")]);
    project.check("pytest");
    let links = json!({"criteria": [{"number": 1, "shown_by": ["test_add"]}, {"number": 3, "shown_by": ["test_speed"]}]});
    project.builder(
        &(r"sed -i 's/a - b/a + b  # Sums two numbers./' calc.py
            printf 'from calc import add\ndef test_add():\n    assert add(1, 2) == 3\n' > test_calc.py"
            .to_owned()
            + &project.saying("links", &links)),
    );
    let cite =
        |criterion, quote| json!({"criterion": criterion, "path": "calc.py", "line": 1, "quote": quote});
    project
        .reviewer(&project.saying("cited", &json!({"citations": [cite(2, "Sums two"), cite(3, "@cache")]})));
    project.first_proposal();
    let lines = [
        ("It adds", "A test that failed before: test_calc.test_add"),
        ("It is documented", "Seen by reviewer in calc.py, line 2"),
        ("It is quick", "Only the builder says so"),
    ];
    let printed = |arguments: &str| String::from_utf8(project.plain(arguments).stdout).unwrap();
    let shown = printed(&format!("show {}", project.item("1")));
    project.approve("1").exits(0);
    let report = printed("report r1").replace('\\', "");
    for (criterion, evidence) in lines {
        assert!(shown.contains(&format!("  {criterion}\n    {evidence}\n")), "{shown}");
        assert!(report.contains(&format!("- {criterion}: {evidence}\n")), "{report}");
    }
}

#[test]
fn a_change_with_no_tests_in_a_project_with_no_preview_starts_no_further_job() {
    let project = Project::new("1");
    project.work().exits(3);
    let run = project.call(nodgate_protocol::methods::RunRead { run: "r1".into() }).unwrap();
    assert_eq!(run.tasks[0].jobs.len(), 3, "a build, a check and a review");
}
