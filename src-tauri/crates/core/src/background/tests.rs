//! Scenarios on a background job with a clock, a log and an observer that the test plays.

use nodgate_protocol::*;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::config::WorkerConfig;
use crate::consent::ObserverRequest;
use crate::consent::Scope;
use crate::inbox::ItemChange;

struct Scene {
    background_job: BackgroundJob,
    pulse: Pulse,
    log: Stamp,
    now: Timestamp,
    items: Vec<Item>,
    calls: Vec<Call>,
    abandoned: Vec<u32>,
}

fn worker() -> Worker {
    WorkerConfig::new("claude", WorkerKind::Claude).describe()
}

fn granted() -> Option<Consent> {
    Some(Consent::Granted("1".into()))
}

fn ask() -> Consent {
    let recipient =
        Recipient { worker: worker(), hosts: vec![], roles: vec![], billing: String::new(), folders: vec![] };
    let sheet = ObserverSheet {
        recipient,
        classification: Classification::Private,
        logs: vec![],
        prompt: String::new(),
        terms: vec![],
        enforced: vec![],
        not_enforced: vec![],
    };
    Consent::Ask(Box::new(ObserverRequest { sheet, scope: Scope::default() }))
}

fn command(command: &str) -> BackgroundJobSpec {
    BackgroundJobSpec { command: command.into(), ..BackgroundJobSpec::default() }
}

impl Scene {
    /// It is looked at every minute, and stalls after ten.
    fn new(consent: Option<Consent>) -> Self {
        let spec = spec::complete(command("train")).unwrap();
        let stamps = vec![Stamp::default()];
        let mut scene = Self {
            pulse: Pulse::new(&spec, stamps.clone(), 0),
            background_job: BackgroundJob::new("j1".into(), "1".into(), spec, SnapshotPolicy::default(), 0),
            log: Stamp::default(),
            now: 0,
            items: Vec::new(),
            calls: Vec::new(),
            abandoned: Vec::new(),
        };
        scene.apply(Input::Started { stamps, observer: consent.map(|consent| (worker(), consent)) });
        scene
    }

    fn apply(&mut self, input: Input) {
        let output = step(&mut self.background_job, input, self.now).unwrap();
        for change in output.items {
            match change {
                ItemChange::Open { item, .. } => self.items.push(item),
                ItemChange::Update { id, open, .. } => self.item(&id).open = open,
                ItemChange::Reassign { .. } => unreachable!(),
                ItemChange::Reword { id, title, .. } => self.item(&id).title = title,
            }
        }
        output.lapsed.iter().for_each(|id| self.item(id).kind = ItemKind::Notice);
        self.calls.extend(output.call);
        self.abandoned.extend(output.abandon);
    }

    fn item(&mut self, id: &ItemId) -> &mut Item {
        self.items.iter_mut().find(|item| item.id == *id).unwrap()
    }

    /// Returns how many seconds passed until the look.
    fn look(&mut self) -> i64 {
        let waited = self.pulse.due - std::mem::replace(&mut self.now, self.pulse.due);
        let stamps = vec![self.log.clone()];
        let silent_ms = self.pulse.look(&stamps, self.now);
        self.apply(Input::Looked { stamps, silent_ms, unreadable: Vec::new() });
        waited / 1000
    }

    fn print(&mut self) {
        self.log.end += 10;
        self.look();
    }

    fn answer(&mut self, status: &str) {
        let answer = Ok(json!({"status": status, "summary": "Seen.", "recommended_action": ""}));
        self.apply(Input::Answered { call: self.calls.len() as u32, answer, session: Some("talk".into()) });
    }

    fn end(&mut self, end: End) {
        self.apply(Input::Ended { end, at: self.now, unreadable: Vec::new() });
    }

    fn types(&self) -> Vec<ItemType> {
        self.items.iter().map(|item| item.r#type).collect()
    }

    fn decisions(&self) -> usize {
        self.items.iter().filter(|item| item.open && item.kind.is_decision()).count()
    }
}

#[test]
fn each_ending_makes_one_item_however_often_it_is_reported() {
    let endings = [
        (End::Code(0), ItemType::TaskCompleted),
        (End::Code(3), ItemType::TaskFailed),
        (End::Signal, ItemType::TaskFailed),
        (End::Marker { success: true, code: None }, ItemType::TaskCompleted),
        (End::Marker { success: false, code: Some(0) }, ItemType::TaskFailed),
        (End::TimedOut, ItemType::TaskTimedOut),
        (End::Stopped, ItemType::TaskCancelled),
        (End::NotStarted("no such file".into()), ItemType::TaskFailed),
        (End::Interrupted, ItemType::TaskInterrupted),
    ];
    for (end, expected) in endings {
        let mut scene = Scene::new(None);
        scene.end(end);
        scene.end(End::Code(1));
        assert_eq!((scene.types(), scene.background_job.is_active()), (vec![expected], false));
    }
}

#[test]
fn an_unchanged_log_is_never_sent_and_is_looked_at_less_and_less() {
    let mut scene = Scene::new(granted());
    let pauses: Vec<_> = (0..6).map(|_| scene.look()).collect();
    // The fourth is cut short, to be there when the silence becomes a stall.
    assert_eq!(pauses, [60, 120, 240, 180, 300, 300]);
    assert_eq!(scene.calls, []);
    scene.print();
    assert_eq!((scene.calls.len(), scene.look()), (1, 60));
}

#[test]
fn each_long_silence_is_one_question_that_lapses_when_output_comes_back() {
    let mut scene = Scene::new(None);
    for silences in 1..=2 {
        (0..10).for_each(|_| _ = scene.look());
        assert_eq!((scene.types(), scene.decisions()), (vec![ItemType::WorkerStalled; silences], 1));
        scene.print();
        assert_eq!((scene.decisions(), scene.background_job.view().stalled), (0, false));
    }
}

#[test]
fn a_night_that_the_machine_slept_through_is_no_silence() {
    let mut scene = Scene::new(None);
    assert_eq!(scene.pulse.look(&[scene.log.clone()], 8 * 3_600_000), 60_000);
}

#[test]
fn four_requests_for_input_are_four_items_but_one_lasting_failure_is_one() {
    let mut scene = Scene::new(granted());
    for status in ["needs_input", "needs_input", "needs_input", "needs_input", "failed", "failed"] {
        scene.print();
        scene.answer(status);
    }
    assert_eq!(
        scene.types(),
        [vec![ItemType::WorkerNeedsInput; 4], vec![ItemType::WorkerReportedFailure]].concat()
    );
    assert_eq!((scene.background_job.state(), scene.decisions()), (BackgroundJobState::Running, 5));
    scene.end(End::Code(0));
    assert_eq!((scene.decisions(), scene.items.iter().all(|item| item.open)), (0, true));
}

#[test]
fn an_ending_does_not_wait_for_the_observer_whose_summary_follows_once() {
    let mut scene = Scene::new(granted());
    scene.print();
    scene.print();
    scene.end(End::Code(1));
    assert_eq!((scene.types(), scene.calls.len()), (vec![ItemType::TaskFailed], 1));
    scene.answer("running");
    assert_eq!(scene.calls[1].purpose, Purpose::Summary);
    scene.answer("completed");
    assert_eq!((scene.types(), scene.calls.len()), (vec![ItemType::TaskFailed], 2));
    assert_eq!(
        (scene.background_job.state(), scene.background_job.is_active()),
        (BackgroundJobState::Failed, false)
    );
}

#[test]
fn nothing_is_sent_before_consent_or_after_it_is_revoked() {
    let mut scene = Scene::new(Some(ask()));
    scene.print();
    assert_eq!(scene.calls, []);
    let yes = Input::Decided { item: "j1-1".into(), grant: Some("1".into()) };
    scene.apply(yes.clone());
    assert_eq!(step(&mut scene.background_job, yes, 0).unwrap_err().code, ErrorCode::Stale);
    scene.look();
    scene.apply(Input::Revoked);
    scene.answer("needs_input");
    scene.print();
    scene.end(End::Code(0));
    assert_eq!((scene.calls.len(), &scene.abandoned[..]), (1, &[1][..]));
    assert_eq!(scene.types(), [ItemType::ConsentRequested, ItemType::TaskCompleted]);
}

#[test]
fn an_observer_that_keeps_failing_is_rested_reported_once_and_misses_no_line() {
    let mut scene = Scene::new(granted());
    for _ in 0..60 {
        scene.print();
        scene.answer("nonsense");
    }
    assert_eq!((scene.types(), scene.calls.len()), (vec![ItemType::WorkerUnavailable], 5));
    assert!(matches!(&scene.calls[4].purpose, Purpose::Progress { since, .. } if since[0].end == 0));
}

#[test]
fn a_diagnosis_of_an_unwatched_job_asks_once_and_then_comes_to_the_inbox() {
    let mut scene = Scene::new(None);
    scene.end(End::Code(1));
    for _ in 0..2 {
        scene.apply(Input::Diagnose { worker: worker(), consent: ask() });
    }
    scene.apply(Input::Decided { item: "j1-2".into(), grant: Some("1".into()) });
    scene.answer("failed");
    assert_eq!((scene.calls.len(), &scene.calls[0].purpose), (1, &Purpose::Diagnosis));
    assert_eq!(scene.types(), [ItemType::TaskFailed, ItemType::ConsentRequested, ItemType::WorkerDiagnosis]);
}

#[test]
fn a_spec_that_cannot_run_is_refused_with_its_cause() {
    let refusal = |spec| spec::complete(spec).unwrap_err().message;
    assert_eq!(refusal(command(" ")), "The command is empty.");
    assert!(refusal(command("echo 'open")).to_string().contains("quote"));
    assert_eq!(
        refusal(command("make && make test")),
        "The command holds &&, which only a shell understands."
    );
    for seconds in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let spec = BackgroundJobSpec { interval_seconds: Some(seconds), ..command("make") };
        assert_eq!(refusal(spec).english(), format!("The interval cannot be {seconds} seconds."));
    }
    assert_eq!(spec::complete(command("/bin/sh -c 'a && b'")).unwrap().goal, "sh");
    assert_eq!(spec::complete(command("python ml/train.py --key 1")).unwrap().goal, "python train.py");
    assert_eq!(spec::complete(command("python3 -m unittest -v")).unwrap().goal, "python3 unittest");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn in_any_order_of_events_it_ends_once_and_is_summed_up_once(moves in prop::collection::vec(0..7u8, 0..40)) {
        let mut scene = Scene::new(granted());
        for next in moves.into_iter().chain([2, 3, 3]) {
            match next {
                0 => _ = scene.look(),
                1 => scene.print(),
                2 => scene.end(End::Code(0)),
                other => scene.answer(["running", "needs_input", "failed", "nonsense"][usize::from(other) - 3]),
            }
        }
        let summaries = scene.calls.iter().filter(|call| call.purpose == Purpose::Summary).count();
        let endings = scene.types().into_iter().filter(|name| name.to_string().starts_with("task.")).count();
        prop_assert_eq!((endings, summaries, scene.decisions(), scene.background_job.is_active()), (1, 1, 0, false));
    }
}
