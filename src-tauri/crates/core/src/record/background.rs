//! A background job.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use crate::background::observer::{Call, Observer, Purpose};
use crate::background::traces::Traces;
use crate::background::{BackgroundJob, Ended, Stamp};

#[derive(Serialize, Deserialize)]
#[serde(remote = "BackgroundJob")]
struct BackgroundJobRecord {
    id: BackgroundJobId,
    project: ProjectId,
    spec: BackgroundJobSpec,
    policy: SnapshotPolicy,
    replaces: Option<BackgroundJobId>,
    traces: Traces,
    started_at: Timestamp,
    ended: Option<Ended>,
    observer: Observer,
    stall: Option<ItemId>,
    questions: Vec<ItemId>,
    unreadable: Vec<usize>,
    items: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ended")]
struct EndedRecord {
    at: Timestamp,
    state: BackgroundJobState,
    exit_code: Option<i32>,
    reason: Text,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Stamp")]
struct StampRecord {
    file: String,
    end: u64,
    modified: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Observer")]
struct ObserverRecord {
    worker: Option<Worker>,
    grant: Option<GrantId>,
    asked: Option<ItemId>,
    call: Option<Call>,
    calls: u32,
    session: Option<String>,
    note: Option<ObserverNote>,
    seen: Vec<Stamp>,
    owed: Option<Purpose>,
    failures: u32,
    rests_until: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Call")]
struct CallRecord {
    number: u32,
    grant: GrantId,
    purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Purpose")]
#[serde(tag = "type", rename_all = "snake_case")]
enum PurposeRecord {
    Progress { since: Vec<Stamp>, until: Vec<Stamp> },
    Summary,
    Diagnosis,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Traces")]
struct TracesRecord(Vec<(usize, u32)>);

stored_as! {
    BackgroundJob: BackgroundJobRecord,
    Ended: EndedRecord,
    Stamp: StampRecord,
    Observer: ObserverRecord,
    Call: CallRecord,
    Purpose: PurposeRecord,
    Traces: TracesRecord,
}
