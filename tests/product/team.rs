//! Team mode through the CLI. Its rules one by one are scenarios on the core.

use serde_json::{Value, json};

use crate::project::{Project, plan};

/// Title, type of agent, dependencies and minutes.
const SEVEN: [(&str, &str, &str, u32); 7] = [
    ("Serve the menu", "backend-developer", "none", 20),
    ("Draw the menu", "ui-developer", "none", 18),
    ("Connect the two", "frontend-developer", "1, 2", 15),
    ("Add order numbers", "backend-developer", "3", 22),
    ("Store orders", "backend-developer", "3", 12),
    ("Cover ordering", "qa-engineer", "1, 2, 3, 4, 5", 25),
    ("Describe ordering", "docs-writer", "1, 2, 3, 4, 5", 15),
];

fn ids(list: &Value, field: &str) -> String {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[field].as_str().unwrap_or_default())
        .collect::<Vec<_>>()
        .join(" ")
}

/// A second builder, `other`, which leaves its name in the note.
fn with_other_builder(project: &Project, settings: &str) {
    project.user_config(&format!("{settings}\n{}{}", project.workers(), project.worker("other", "builder")));
    project.builder(r#"printf "${WORKER#builder}" > "note-$NODGATE_TASK.txt""#);
}

#[test]
fn seven_tasks_run_in_four_waves_from_the_questions_to_the_report() {
    let project = Project::new("1");
    let task = |((title, agent, depends, minutes), number): (&(&str, &str, &str, u32), u32)| {
        format!(
            "## Task {number}: {title}\n\nAgent: {agent}\nDepends on: {depends}\nEstimated time: {minutes} minutes\n\n"
        )
    };
    let described = (".claude/agents/qa-engineer.md", "Always test the empty basket.");
    project.commit(&[
        ("Plans.md", &SEVEN.iter().zip(1..).map(task).collect::<String>()),
        described,
        ("docs/a.md", "Notes."),
    ]);
    project.check("echo TOTAL 40 4 90%");

    project.nodgate("work --approve auto").exits(3);
    let questions = project.detail("-")["sheet"]["questions"].take();
    let waves: Vec<_> =
        questions["waves"].as_array().unwrap().iter().map(|wave| ids(&wave["tasks"], "id")).collect();
    assert_eq!(waves, ["1 2", "3", "4 5", "6 7"]);
    assert_eq!(questions["estimate"], json!({"sequential_minutes": 127, "parallel_minutes": 82}));
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(0);

    assert!(
        project.prompt("builder-2-1").contains("front-end engineer")
            && project.prompt("builder-2-1").contains("in docs/")
    );
    assert!(project.prompt("builder-6-1").contains(described.1));
    assert_eq!(
        project.git("log --format=%(trailers:key=Co-authored-by,valueonly)").matches("builder <").count(),
        7
    );
    let report = project.nodgate("report").exits(0).json;
    assert_eq!(
        [&report["files"], &report["coverage"], &report["closing"][0]["passed"]],
        [&json!(7), &json!(90.0), &json!(true)]
    );
    assert_eq!(
        (report["turns"].as_array().unwrap().len(), ids(&report["gates"], "name")),
        (14, "Checks Reviews".into())
    );
    let markdown = String::from_utf8(project.plain("report r1").stdout).unwrap();
    for part in
        ["# Run r1: 7 of 7 done", "| 3 | Connect the two |", "| 4 | 6, 7 |", "82 min in parallel and 127"]
    {
        assert!(markdown.contains(part), "no {part} in {markdown}");
    }
}

#[test]
fn a_remembered_grant_still_asks_the_questions_that_have_a_choice_and_a_spike_cannot_write() {
    let project = Project::new("1 2 3");
    project.commit(&[(
        "Plans.md",
        &plan("1 2 3").replace("note 2", "note 2 [needs-spike]").replace("note 3", "note 3 [Optional]"),
    )]);
    project.builder(r#"if echo x > "note-$NODGATE_TASK.txt"; then :; else REPORT=Read-only.; fi"#);
    project.nodgate("work 1 --approve auto").exits(3);
    project.nodgate(&format!("approve {} --remember", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(0);

    assert_eq!(project.nodgate("work").exits(3).states(), "waiting 2:pending 3:pending");
    assert_eq!(project.detail("-")["sheet"]["granted"], true);
    project.nodgate(&format!("approve {} --only required", project.item("-"))).exits(0);
    assert_eq!(project.nodgate("wait r2").exits(3).states(), "waiting 2:proposed");
    assert!(project.prompt("builder-2-1").contains("Spike to Task 2: Read-only."));
    assert_eq!(project.nodgate("grants").json["grants"].as_array().unwrap().len(), 1);
    assert_eq!(project.nodgate("work 3 --no-discuss").exits(3).states(), "waiting 3:proposed");
}

#[test]
fn the_builder_is_chosen_by_flag_then_environment_then_project_then_user() {
    let mut project = Project::new("1 2 3 4 5");
    with_other_builder(&project, "backend = 'other'");
    let built_by = |project: &Project, task: &str, flags: &str| {
        let output = project.plain(&format!("work {task} --external-policy allow --approve auto{flags}"));
        (project.read(&format!("note-{task}.txt")), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(built_by(&project, "1", "").0, "other");
    project.write("env.local", "export HARNESS_IMPL_BACKEND=builder\n");
    assert_eq!(built_by(&project, "2", "").0, "");
    project.env.push(("HARNESS_IMPL_BACKEND".into(), "other".into()));
    assert_eq!(built_by(&project, "3", "").0, "other");
    assert_eq!(built_by(&project, "4", " --backend builder").0, "");

    assert_eq!(project.nodgate("work 5 --backend nobody").exits(2).error().0, "no_agent");
    assert!(project.nodgate("work composer 2.5 5").exits(2).error().1.contains("\"cursor\""));
    project.env.push(("HARNESS_IMPL_BACKEND".into(), "nobody".into()));
    let (note, warning) = built_by(&project, "5", "");
    assert!(note.is_empty() && warning.contains("names the builder \"nobody\""), "{warning}");
}

#[test]
fn a_type_of_agent_goes_to_the_worker_that_is_pinned_to_it() {
    let project = Project::new("1");
    with_other_builder(&project, "agent_types = { writer = 'other' }");
    project.commit(&[("Plans.md", "## Task 1: Code\n\n## Task 2: Words\n\nAgent: writer\n")]);
    project.nodgate("work --external-policy allow --approve auto").exits(0);
    assert_eq!([project.read("note-1.txt"), project.read("note-2.txt")], ["", "other"]);
}

#[test]
fn gates_and_hooks_are_on_the_sheet_block_in_order_and_hand_their_output_back() {
    let project = Project::new("1");
    let settings = "[ci]\nlint = 'grep -q 2 note.txt || grep -q 3 note.txt || { echo LINT-SAYS; exit 1; }'\ncommand = 'true'\n\
                    [hooks]\ntask_complete = 'grep -q 3 note.txt || { echo HOOK-$NODGATE_TASK $(cat id_rsa); exit 2; }'\n";
    project.commit(&[(".agents/config.toml", settings), ("id_rsa", "KEY-MARKER")]);
    project.builder("echo $NODGATE_ROUND > note.txt");
    project.nodgate("work").exits(3);
    assert_eq!(project.detail("-")["sheet"]["commands"].as_array().unwrap().len(), 3);
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    assert_eq!(
        project.calls(),
        ["builder 1 1", "builder 1 2", "reviewer 1 2", "builder 1 3", "reviewer 1 3"]
    );
    assert!(project.prompt("builder-1-2").contains("```text\nLINT-SAYS"));
    assert!(
        project.prompt("builder-1-3").contains("HOOK-1")
            && !project.prompt("builder-1-3").contains("KEY-MARKER")
    );
}

#[test]
fn a_question_and_a_note_reach_the_builder() {
    let project = Project::new("1");
    project.builder(r#"[ $NODGATE_ROUND != 1 ] || { echo '{"status": "question", "question": "Euros?"}'; exit; }; wait_for go; echo x > note.txt"#);
    project.work().exits(3);
    assert_eq!(project.detail("1")["text"], "Euros?");
    project.nodgate(&format!("answer {} Pounds.", project.item("1"))).exits(0);
    project.await_call("builder 1 2");
    project.nodgate("note r1 1 Sorted.").exits(0);
    project.signal("go");
    project.nodgate("wait r1").exits(3);
    assert!(
        project
            .prompt("builder-1-3")
            .contains("The person to Task 1: Pounds.\nThe person to Task 1: Sorted.")
    );
}

#[test]
fn a_slow_first_reviewer_gives_way_to_the_next() {
    let project = Project::new("1");
    let second = project.worker("second", "reviewer");
    project.user_config(&format!("{}{second}[limits]\nreview_seconds = 1\n", project.workers()));
    // The last reviewer is not hurried.
    project.reviewer("[ $WORKER = second ] || wait_for never; sleep 1.2");
    project.work().exits(3);
    assert_eq!(project.detail("1")["proposal"]["reviews"][0]["reviewer"], "second");
}

#[test]
fn cursorignore_keeps_files_from_agents_and_out_of_patches() {
    let project = Project::new("1");
    project.commit(&[
        (".cursorignore", "*.csv\r\n!prices.csv\r\n"),
        ("hr/pay.csv", "x"),
        ("prices.csv", "x"),
    ]);
    project.builder(r#"find . -name '*.csv' > "$SIGNALS/saw"; echo x > note.txt; [ $NODGATE_ROUND = 2 ] || echo x > unseen.csv"#);
    project.work().exits(3);
    assert_eq!(project.read("../signals/saw"), "./prices.csv\n");
    assert!(project.prompt("builder-1-2").contains("unseen.csv is listed in .cursorignore"));
}

#[test]
fn reviewing_existing_work_changes_nothing_and_keeps_its_secrets() {
    let project = Project::new("1");
    let key = crate::consent::key("REVIEW");
    project.commit(&[("app.py", &format!("token = '{key}'\n"))]);
    project.commit(&[("app.py", "print('COMMITTED')\n")]);
    project.write("new.py", "print('EDITED')\n");
    let review =
        |range: &str| project.nodgate(&format!("work {range} --reviewer-only --external-policy allow"));

    assert_eq!(review("all").exits(0).states(), "succeeded review:done");
    assert!(project.prompt("reviewer-review-1").contains("+print('EDITED')"));
    project.reviewer(r#"echo '{"verdict": "REQUEST_CHANGES", "gaps": [{"issue": "Untested."}]}'; exit"#);
    let item = review("HEAD~1..HEAD").exits(1).json["tasks"][0]["item"].take();
    let prompt = project.prompt("reviewer-review-1");
    assert!(prompt.contains("+print('COMMITTED')") && !prompt.contains(&key) && !prompt.contains("EDITED"));
    let shown = project.nodgate(&format!("show {}", item.as_str().unwrap())).json;
    assert_eq!(shown["body"]["proposal"]["reviews"][0]["findings"][0]["issue"], "Untested.");

    assert_eq!(review("nonsense").exits(2).error().0, "bad_usage");
    assert_eq!((project.git("status --porcelain").as_str(), project.calls().len()), ("?? new.py", 2));
}

#[test]
fn a_failure_after_done_offers_a_fix_that_joins_the_plan_only_when_approved() {
    let project = Project::new("1 2");
    project.check("! ls broken");
    project.builder(r#"echo x > "note-$NODGATE_TASK.txt"; rm -f broken"#);
    project.work().exits(3);
    project.approve("1").exits(0);
    project.commit(&[("broken", "")]);
    project.nodgate(&format!("reject {}", project.item("2"))).exits(0);
    assert_eq!(project.nodgate("report").json["closing"][0]["passed"], false);
    assert!(!project.read("Plans.md").contains("1.fix"));

    let approve = format!("approve {}", project.item("-"));
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| project.nodgate(&approve)))));
    assert_eq!(
        project.read("Plans.md").matches("This succeeds again").count(),
        1,
        "{}",
        project.read("Plans.md")
    );
    assert_eq!(project.nodgate("wait r2").exits(3).states(), "waiting 1.fix:pending");
    project.approve("-").exits(0);
    project.nodgate("wait r2").exits(3);
    project.approve("1.fix").exits(0);
    assert!(
        project.prompt("builder-1.fix-1").contains("failure.txt") && !project.repo.join("broken").exists()
    );
}

#[test]
fn a_watched_command_that_fails_after_landing_offers_a_fix_with_its_output() {
    let project = Project::new("1");
    project.write("../ci.sh", "echo DEPLOY-BROKE; exit $1");
    project.nodgate("work --external-policy allow --approve auto").exits(0);
    for code in [0, 1] {
        let flags = ["async-task", "start", "--backend=none", "--foreground", "--after=r1", "--command"];
        let mut watch = project.command(env!("CARGO_BIN_EXE_nodgate"));
        assert_eq!(
            watch.args(flags).arg(format!("sh ../ci.sh {code}")).output().unwrap().status.code(),
            Some(code)
        );
        assert_eq!(project.open_decisions().len(), code as usize);
    }
    let fix = project.detail("-")["fix"].take();
    assert_eq!([&fix["task"], &fix["output"]], ["1.fix", "DEPLOY-BROKE\n"]);
}
