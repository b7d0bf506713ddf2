//! The ledger, budgets, the cap on calls, and waiting for a limit to reset.

use std::fs;

use nodgate_protocol::methods::RunRead;
use serde_json::{Value, json};

use super::{Agent, KEY_ENV, Model, Step, table};
use crate::project::{Project, eventually, plan};
use crate::rerun::isolated;

const AGENT: Agent = Agent::OpenAi;

/// Each task's builder makes two requests, which at these prices cost $1.
fn paying(tasks: &str) -> (Project, Model) {
    let mut project = Project::new(tasks);
    project.env.extend(KEY_ENV.iter().map(|&(name, key)| (name.into(), key.into())));
    let build =
        |nth| [Step::Call("write", json!({"path": format!("{nth}.txt"), "content": "x"})), AGENT.report()];
    let model = Model::following((0..9).flat_map(build));
    let priced = table(&AGENT.worker(&model), &["builder"]) + "prices = { input = 500, output = 0 }\n";
    // With a builder that costs nothing beside it, the work would drift there.
    project.user_config(&(priced + &project.workers().replace("['builder']", "[]")));
    (project, model)
}

fn work(project: &Project) -> String {
    project.nodgate("work all --external-policy allow --sequential").states()
}

fn waiting(project: &Project) -> String {
    project.nodgate("status").json["tasks"][0]["waiting"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn the_ledger_says_what_is_not_known_and_exports_nothing_that_a_spreadsheet_would_run() {
    isolated(&[], |_| {
        let (project, _model) = paying("1");
        project.commit(&[("Plans.md", &plan("1").replace("Write note 1", "Café, \"x\";=1+1"))]);
        work(&project);
        let report = project.nodgate("usage --days 7").exits(0).json;
        let totals = &report["totals"];
        assert_eq!(
            json!([totals["calls"], totals["counted"], totals["priced"], totals["dollars"]]),
            json!([2, 1, 1, 1.0])
        );
        assert_eq!((report["by_day"].as_array().unwrap().len(), &report["by_day"][6]["totals"]), (7, totals));
        assert_eq!(
            json!([report["by_worker"][0]["label"], report["by_project"][0]["label"]]),
            json!(["openai", "my café"])
        );
        let text = String::from_utf8(project.plain("usage").stdout).unwrap();
        assert!(text.contains("$1.00+") && text.contains("1 call had no known cost."), "{text}");

        let found = |filter: &str| {
            project.nodgate(&format!("usage --calls 9 {filter}")).exits(0).json["calls"]
                .as_array()
                .unwrap()
                .len()
        };
        assert_eq!(["--all", "--search REVIEWER", "--search %", "--failed"].map(found), [2, 1, 0, 0]);

        project.nodgate("usage --csv calls.csv").exits(0);
        let csv = project.read("calls.csv");
        assert!(csv.contains(",my café,r1,\"1 Café, \"\"x\"\";'=1+1\",builder,openai,"), "{csv}");
        assert!(
            csv.contains(",scripted,2000,400,100,1.000000,") && csv.contains("reviewer-provider,,,,,,"),
            "{csv}"
        );
        assert_eq!(project.nodgate("usage --csv no/such.csv").exits(2).error().0, "bad_usage");
    });
}

#[test]
fn what_an_agent_read_and_did_not_hand_back_counts_as_kept_out() {
    isolated(&[], |_| {
        let (project, _) = paying("1");
        project.commit(&[("long.txt", &"word\n".repeat(8000))]);
        let model = Model::following([AGENT.read("long.txt"), AGENT.review(None)]);
        project.user_config(&(table(&AGENT.worker(&model), &["reviewer"]) + &project.workers()));
        work(&project);
        let kept =
            project.nodgate("usage --search openai").json["totals"]["kept_out_tokens"].as_u64().unwrap();
        assert!((9950..10_010).contains(&kept), "{kept}");
    });
}

#[test]
fn a_run_pauses_before_it_passes_its_budget_and_goes_on_when_allowed_also_after_a_restart() {
    isolated(&[], |_| {
        let (project, model) = paying("1 2 3");
        project.nodgate("budget --run-dollars 0").exits(2);
        project.nodgate("budget --run-dollars 2.5").exits(0);
        assert_eq!(work(&project), "waiting 1:proposed 2:proposed 3:working");
        assert_eq!(model.replies(), 4);
        let failure = project.detail("-")["failure"].take();
        assert_eq!(failure["message"], "This run has used $2.00, and going on would take it past $2.50.");
        project.approve("1").exits(0);

        project.kill_daemon();
        project.approve("-").exits(0);
        let run = project.nodgate("wait r1");
        assert_eq!(
            (run.states().as_str(), &run.json["tasks"][2]["round"]),
            ("waiting 1:done 2:proposed 3:proposed", &json!(1))
        );
    });
}

#[test]
fn a_days_budget_spans_runs_and_the_sheet_goes_by_earlier_tasks() {
    isolated(&[], |_| {
        let (project, model) = paying("1 2 3");
        project.nodgate("work 1 --external-policy allow --approve auto").exits(0);
        project.nodgate("budget --day-tokens 3000").exits(0);
        project.nodgate("work all --sequential").exits(3);
        let expected = [
            "Going by 1 earlier task, expect about 4,200 tokens; their cost is not known.",
            "Work pauses and asks before it passes 3,000 tokens a day.",
        ];
        assert_eq!(project.detail("-")["sheet"]["cost"], json!(expected));
        project.approve("-").exits(0);
        project.nodgate("wait r2").exits(3);
        assert_eq!((model.replies(), project.open_decisions().len()), (2, 1));

        project.nodgate("budget --day-tokens 5000").exits(0);
        assert_eq!(project.nodgate("wait r2").states(), "waiting 2:proposed 3:working");
        project.nodgate(&format!("reject {}", project.item("-"))).exits(0);
        assert_eq!(
            (project.nodgate("wait r2").states().as_str(), model.replies()),
            ("cancelled 2:proposed 3:cancelled", 4)
        );
    });
}

#[test]
fn a_provider_gets_no_more_calls_at_once_than_the_cap_also_across_a_restart() {
    let project = Project::new("1 2 3 4");
    project.builder(
        "mkdir \"$SIGNALS/seat-$NODGATE_TASK\"; ls -d \"$SIGNALS\"/seat-* | wc -l >> \"$SIGNALS/counts\"
         wait_for go; echo x > \"$NODGATE_TASK.txt\"; rmdir \"$SIGNALS/seat-$NODGATE_TASK\"",
    );
    project.nodgate("budget --calls-per-provider 2").exits(0);
    project.nodgate("work all --external-policy allow --detach").exits(0);
    let counts = || fs::read_to_string(project.signals.join("counts")).unwrap_or_default();
    eventually("two have started", || counts().lines().count() == 2);
    let mut before = project.call(RunRead { run: "r1".into() }).unwrap().seq;
    project.kill_daemon();
    project.nodgate("daemon start").exits(0);
    eventually("the next daemon makes a task wait", || {
        let latest = project.call(RunRead { run: "r1".into() }).unwrap().seq;
        let mut events = project.client().subscribe(Some(before)).unwrap();
        let mut said = String::new();
        while before < latest {
            let event = events.next_event().unwrap();
            (before, said) = (event.seq, format!("{said}{event:?}"));
        }
        said.contains("waits its turn")
    });
    assert_eq!(counts().lines().count(), 2);

    project.signal("go");
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed 2:proposed 3:proposed 4:proposed");
    assert_eq!(counts().lines().map(str::trim).max(), Some("2"));
}

#[test]
fn a_usage_limit_is_waited_out_across_a_restart_and_uses_no_try() {
    let project = Project::new("1");
    project.builder(
        "[ -e \"$SIGNALS/limited\" ] || {
           reset=$(($(date +%s) + 20)); echo $reset > \"$SIGNALS/limited\"
           echo \"Claude AI usage limit reached|$reset\"; exit 0; }
         date +%s > \"$SIGNALS/resumed\"; echo x > note.txt",
    );
    project.nodgate("work all --external-policy allow --detach").exits(0);
    eventually("it pauses", || {
        let why = waiting(&project);
        why.starts_with("Paused until ") && why.contains("when the limit of builder resets")
    });
    project.kill_daemon();

    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
    assert_eq!(project.calls(), ["builder 1 1", "builder 1 1", "reviewer 1 1"]);
    assert_eq!(project.open_decisions().len(), 1);
    let time = |name| fs::read_to_string(project.signals.join(name)).unwrap().trim().parse::<u64>().unwrap();
    assert!(time("resumed") >= time("limited"));
}

#[test]
fn a_limit_moves_the_task_to_a_fallback_on_the_sheet_unless_the_builder_was_chosen() {
    isolated(&[], |_| {
        let (project, _) = paying("1");
        let model = Model::following([Step::Explain(429, "Slow down.", Some("Retry-After: 7200".into()))]);
        project.user_config(&(table(&AGENT.worker(&model), &["builder"]) + &project.workers()));
        project.nodgate("work all --external-policy allow --backend openai --detach").exits(0);
        eventually("it pauses", || waiting(&project).contains("when the limit of openai resets"));
        project.nodgate("cancel r1");
        assert!(project.calls().is_empty());

        let run = project.work();
        assert_eq!(run.states(), "waiting 1:proposed");
        assert_eq!(run.json["tasks"][0]["builder"]["why"], Value::from("It stands in for openai."));
        assert_eq!(model.requests().len(), 2);
    });
}

#[test]
fn claude_is_not_left_to_sit_out_a_long_wait() {
    isolated(&[], |_| {
        let model = Model::following([Step::Explain(429, "Rate limited.", Some("Retry-After: 50".into()))]);
        let bench = crate::job::Bench::new();
        let (outcome, job) = bench.turn(&Agent::Claude.worker(&model), |_| ());
        let failure = outcome.answer.unwrap_err();
        assert_eq!(
            (&*failure.code.to_string(), failure.reset.is_some(), model.replies()),
            ("usage_limit", true, 1),
            "{}",
            job.output()
        );
    });
}
