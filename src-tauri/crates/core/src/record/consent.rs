//! Grants, and the bodies of Inbox items.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use crate::consent::{
    ConsentRequest, Grant, Monitoring, ObserverRequest, ParentTask, RunnerScope, Scope, WorkerScope,
};
use crate::inbox::Body;
use crate::ticks::Ticks;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Scope")]
struct ScopeRecord {
    tasks: BTreeSet<TaskId>,
    workers: Vec<WorkerScope>,
    classification: Classification,
    commands: Vec<SheetCommand>,
    attachments: BTreeSet<String>,
    #[serde(default)]
    reads: Vec<String>,
    ignored: Vec<String>,
    #[serde(default)]
    added: Vec<String>,
    unconfined: bool,
    monitoring: Option<Monitoring>,
    #[serde(default)]
    environment: Environment,
    #[serde(default)]
    submodules: BTreeSet<String>,
    #[serde(default)]
    parent_task: Option<ParentTask>,
    #[serde(default)]
    hosts: Vec<AllowedHost>,
    #[serde(default)]
    runners: Vec<RunnerScope>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunnerScope")]
struct RunnerScopeRecord {
    id: String,
    fingerprint: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ParentTask")]
struct ParentTaskRecord {
    label: String,
    writes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Monitoring")]
struct MonitoringRecord {
    goal: String,
    logs: Vec<String>,
    interval_seconds: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "WorkerScope")]
struct WorkerScopeRecord {
    worker: Worker,
    fingerprint: String,
    folders: BTreeSet<PathBuf>,
    #[serde(default)]
    hosts: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Grant")]
struct GrantRecord {
    scope: Scope,
    choices: ConsentChoices,
    false_alarms: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ConsentRequest")]
struct ConsentRequestRecord {
    sheet: Sheet,
    scope: Scope,
    tree: String,
    #[serde(default)]
    committed: Option<String>,
    covered_by: Option<GrantId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ObserverRequest")]
struct ObserverRequestRecord {
    sheet: ObserverSheet,
    scope: Scope,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Body")]
enum BodyRecord {
    Consent(Box<ConsentRequest>),
    Observer(Box<ObserverRequest>),
    JobRequest(Box<BackgroundJobSpec>),
    Proposal(Box<Proposal>),
    Problem(Failure),
    Question(Text),
    Referral(Box<Referral>),
    Fix(Fix),
    Files { files: Vec<Withheld>, needed: bool },
    PullFeedback(Box<PullFeedback>),
    Trial(Box<Trial>),
    Commands(Box<SuggestedCommands>),
    Hosts(Vec<HostRequest>),
    Notice(Text),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ticks")]
struct TicksRecord {
    unticked: BTreeSet<String>,
    seen: Option<String>,
}

stored_as! {
    Ticks: TicksRecord,
    Scope: ScopeRecord,
    RunnerScope: RunnerScopeRecord,
    ParentTask: ParentTaskRecord,
    Monitoring: MonitoringRecord,
    WorkerScope: WorkerScopeRecord,
    Grant: GrantRecord,
    ConsentRequest: ConsentRequestRecord,
    ObserverRequest: ObserverRequestRecord,
    Body: BodyRecord,
}
