//! What must hold of each reader, whatever it is given. An input's first line names the reader.

use std::collections::BTreeMap;

use nodgate_core::answers::{claims, contract as reading};
use nodgate_core::assignment::{Applicant, default_profile, roster};
use nodgate_core::background::Traces;
use nodgate_core::config::{ProjectConfig, UserConfig, WorkerConfig};
use nodgate_core::modes::graph;
use nodgate_core::{answers, backend, coverage, forge, plan, secrets, terminal, vision};
use nodgate_core::{paths, triage};
use nodgate_protocol::*;
use serde_json::Value;

pub fn check(input: &[u8]) {
    let Some((reader, bytes)) = input.iter().position(|&byte| byte == b'\n').map(|at| input.split_at(at + 1))
    else {
        return;
    };
    let text = &*String::from_utf8_lossy(bytes);
    match reader.trim_ascii() {
        b"plan" => plan(text),
        b"edit" => edit(text),
        b"graph" => task_graph(text),
        b"config" => config(text),
        b"answer" => serde_json::from_str(text).iter().for_each(answer),
        b"secrets" => masking(bytes),
        b"output" => output(text),
        _ => {}
    }
}

fn plan(text: &str) {
    let Ok(read) = plan::read(text) else { return };
    assert_eq!(plan::graph(&read).nodes.len(), read.tasks.len());
    let chosen = plan::select(&read, None).unwrap_or_default();
    assert!(chosen.iter().flat_map(|task| &task.depends).all(|id| chosen.iter().any(|task| task.id == *id)));

    let gist = |plan: &Plan| -> Vec<_> {
        plan.tasks
            .iter()
            .map(|task| (task.key.clone(), task.status, task.depends.clone(), task.line))
            .collect()
    };
    if !text.contains(['\r', '\u{feff}']) {
        let from_windows = plan::read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).ok();
        assert_eq!(from_windows.as_ref().map(gist), Some(gist(&read)));
    }

    // A run's markers never make a task into another.
    let keys = |plan: &Plan| plan.tasks.iter().map(|task| task.key.clone()).collect::<Vec<_>>();
    let status = [PlanStatus::Wip, PlanStatus::Done, PlanStatus::Todo][text.len() % 3];
    let marks: Vec<_> = chosen.iter().map(|task| (task.id.clone(), status, Some("0a1b2c3".into()))).collect();
    if let Ok(marked) = plan::mark_tasks(text, &marks).and_then(|marked| plan::read(&marked)) {
        assert_eq!(keys(&marked), keys(&read));
    }
}

/// The first line is typed into one field of the plan that follows.
fn edit(input: &str) {
    let (typed, text) = input.split_once('\n').unwrap_or_default();
    let Some(before) = plan::read(text).ok().filter(|plan| !plan.tasks.is_empty()) else { return };
    let _ = plan::select(&before, Some(typed));
    let (at, other) = (typed.len() % before.tasks.len(), &before.tasks[text.len() % before.tasks.len()]);
    let (line, up, title) = (before.tasks[at].line, text.len() % 2 == 0, || typed.to_owned());
    let phase = before.phases.get(text.len() % before.phases.len().max(1)).map_or(0, |phase| phase.line);
    let path = || "plans/attachments/a.png".to_owned();
    for change in [
        PlanEdit::AddTask { phase: up.then_some(phase), title: title() },
        PlanEdit::SetTitle { line, title: title() },
        PlanEdit::SetDoneWhen { line, done_when: title() },
        PlanEdit::SetDepends { line, on: vec![other.key.clone()] },
        PlanEdit::SetStatus { line, status: other.status },
        PlanEdit::MoveTask { line, up },
        PlanEdit::MoveToPhase { line, phase },
        PlanEdit::DeleteTask { line },
        PlanEdit::Attach { line, path: path() },
        PlanEdit::Detach { line, path: path() },
        PlanEdit::AddPhase { title: title() },
        PlanEdit::RenamePhase { line: phase, title: title() },
        PlanEdit::MovePhase { line: phase, up },
        PlanEdit::DeletePhase { line: phase },
    ] {
        let Ok(edited) = plan::edit(text, &change) else { continue };
        let after = plan::read(&edited.text).expect("an edit leaves a plan").tasks;
        let sound = match &change {
            PlanEdit::AddTask { .. } => after.len() == before.tasks.len() + 1,
            PlanEdit::SetTitle { .. } => after[at].title == typed.trim(),
            PlanEdit::SetDoneWhen { .. } => after[at].done_when == typed.trim(),
            PlanEdit::SetStatus { status, .. } => after[at].status == *status,
            PlanEdit::DeleteTask { .. } | PlanEdit::DeletePhase { .. } => after.len() <= before.tasks.len(),
            _ => after.len() == before.tasks.len(),
        };
        assert!(sound, "{change:?} gave {:?}", edited.text);
        let _ = plan::merge(text, &edited.text, input);
    }
}

fn task_graph(text: &str) {
    let valid = match graph::read(text.into(), &paths::Place { root: "/shop".as_ref(), escapes: &|_| false })
    {
        Ok(valid) => valid,
        Err(problems) => return assert!(!problems.is_empty(), "it was refused without a reason"),
    };
    let worker = WorkerConfig::new("codex", WorkerKind::Codex).describe();
    let applicants =
        [Applicant { profile: default_profile(&worker), worker, barred: None, history: Vec::new() }];
    let here = graph::Surroundings { applicants: &applicants, pins: &BTreeMap::new(), checks: &[] };
    let tasks = graph::compile(valid, &here).tasks();
    for (at, task) in tasks.iter().enumerate() {
        let is_earlier = |id: &TaskId| tasks[..at].iter().any(|earlier| earlier.plan.id == *id);
        assert!(task.plan.depends.iter().all(is_earlier) && !is_earlier(&task.plan.id));
        for path in task.writes.iter().chain(&task.reads) {
            assert_eq!(paths::relative(path).as_ref(), Ok(path));
        }
    }
}

fn config(text: &str) {
    if let Ok(config) = ProjectConfig::parse(text) {
        assert!((1.0..=5.0).contains(&config.workflow.pass_threshold) && config.workflow.max_iterations > 0);
    }
    for worker in UserConfig::parse("config.toml", text).into_iter().flat_map(|config| config.workers) {
        assert!(
            worker.kind != WorkerKind::Api || !worker.describe().is_local() || worker.is_on_this_machine()
        );
    }
    let _ = (roster::read(text), backend::exported(text), forge::Remote::of(text));
    let base = vision::read(text);
    let new = Vision { features: "A menu".into(), ..base.clone() };
    assert_eq!(vision::write(text, &base, &new, Lang::En).map(|saved| vision::read(&saved)).ok(), Some(new));
}

fn answer(answer: &Value) {
    let passes = |judged: std::result::Result<answers::Judgement, Failure>| {
        judged.ok().filter(|judged| judged.verdict == Verdict::Pass)
    };
    let said = |field: &str| answer[field].as_str().unwrap_or_default().trim().to_uppercase();
    if let Some(review) = passes(claims::review(answer)) {
        assert_eq!(said("verdict"), "APPROVE");
        assert!(review.findings.iter().all(|finding| finding.severity == Severity::Minor));
    }
    if let Some(scores) = passes(answers::evaluation(answer, 3.5)).and_then(|judged| judged.scores) {
        assert!((3.5..=5.0).contains(&scores.weighted));
    }
    assert!(passes(reading::alignment(answer)).is_none() || said("alignment") == "ALIGNED");
    if let Ok(answers::BuilderAnswer::Completed { report, .. }) = answers::builder(answer) {
        claims::read(answer, &report, &[]);
    }
    let _ = (answers::advice(answer), claims::wanted(answer), reading::with_lessons("", answer));
    let _ = (reading::blueprint(answer), reading::draft(answer), reading::choice(answer));
}

fn masking(content: &[u8]) {
    // A file that spells out one of its own placeholders is taken to mean that secret.
    if String::from_utf8_lossy(content).contains("NODGATE_SECRET_") {
        return;
    }
    let found = secrets::find(content);
    assert!(found.windows(2).all(|pair| pair[0].end <= pair[1].start));
    let masked = secrets::mask(b"a", content, &found);
    let restored = secrets::restore(&masked, |name| {
        let place = (0..found.len()).find(|&place| secrets::placeholder(b"a", place).as_bytes() == name)?;
        Some(&content[found[place].clone()])
    });
    assert_eq!(String::from_utf8_lossy(&restored), String::from_utf8_lossy(content));
    secrets::redact(&String::from_utf8_lossy(content));
}

fn output(text: &str) {
    let mut screen = terminal::Terminal::default();
    for span in text.split('\n').flat_map(|line| screen.line(line)) {
        assert!(!span.text.contains(|letter: char| letter.is_control() && letter != '\t'), "{span:?}");
    }
    assert!(coverage::in_output(text).is_none_or(|share| (0.0..=100.0).contains(&share)));
    assert_eq!(triage::compare("", text, Some(text)).new, [""; 0]);
    let is_secret = |value: &&str| value.len() >= 8 && *value != "[redacted]";
    if let Some(value) = text.lines().next().map(str::trim).filter(is_secret) {
        assert_ne!(Traces::of(&[value.into()]).blank(text), text);
    }
}
