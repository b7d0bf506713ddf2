CREATE TABLE events (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    at      INTEGER NOT NULL,
    project TEXT NOT NULL,
    run     TEXT,
    body    TEXT NOT NULL
) STRICT;
CREATE TABLE grants (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    TEXT NOT NULL,
    run        TEXT NOT NULL,
    remembered INTEGER NOT NULL,
    granted_at INTEGER NOT NULL,
    revoked_at INTEGER,
    terms      TEXT NOT NULL
) STRICT;
CREATE TABLE items (
    number        INTEGER PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    project       TEXT NOT NULL,
    origin        TEXT NOT NULL,
    thread        TEXT NOT NULL,
    kind          TEXT NOT NULL,
    type          TEXT NOT NULL,
    decision      INTEGER NOT NULL,
    open          INTEGER NOT NULL,
    snoozed_until INTEGER,
    news          INTEGER NOT NULL,
    rank          INTEGER NOT NULL GENERATED ALWAYS AS
                  (CASE WHEN open AND decision THEN number - (1 << 62) ELSE (1 << 62) - number END) STORED,
    words         TEXT NOT NULL,
    item          TEXT NOT NULL,
    body          TEXT NOT NULL
) STRICT;
CREATE TABLE jobs (
    id     TEXT PRIMARY KEY,
    run    TEXT NOT NULL,
    work   TEXT NOT NULL,
    killed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE TABLE notifications (
    announced INTEGER NOT NULL,
    settings  TEXT NOT NULL
) STRICT;
CREATE TABLE projects (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    path      TEXT NOT NULL UNIQUE,
    sample    INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    class     TEXT NOT NULL DEFAULT '"private"'
) STRICT;
CREATE TABLE receipts (
    number  INTEGER PRIMARY KEY,
    job     TEXT NOT NULL UNIQUE,
    run     TEXT NOT NULL,
    task    TEXT NOT NULL,
    -- The ledger's columns, filled in when the turn ends. Tokens are the turn's own, not running totals.
    at           INTEGER,
    day          TEXT,
    project      INTEGER,
    subject      TEXT,
    role         TEXT,
    worker       TEXT,
    provider     TEXT,
    model        TEXT,
    conversation TEXT,
    input        INTEGER,
    output       INTEGER,
    cached       INTEGER,
    dollars      REAL,
    millis       INTEGER,
    kept_out     INTEGER,
    failure      TEXT,
    -- Both are null, and the run is blank, for a call outside any run.
    receipt TEXT,
    given   TEXT
) STRICT;
CREATE TABLE runs (
    number  INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    ended   INTEGER NOT NULL,
    summary TEXT NOT NULL,
    head    TEXT NOT NULL
) STRICT;
CREATE TABLE shipments (
    project TEXT NOT NULL,
    branch  TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, branch)
) STRICT;
CREATE TABLE tasks (
    run      TEXT NOT NULL,
    position INTEGER NOT NULL,
    task     TEXT NOT NULL,
    PRIMARY KEY (run, position)
) STRICT;
CREATE TABLE trials (
    job    TEXT PRIMARY KEY,
    worker TEXT NOT NULL,
    model  TEXT,
    at     INTEGER NOT NULL,
    trial  TEXT NOT NULL
) STRICT;
CREATE TABLE viewed (
    run      TEXT NOT NULL,
    task     TEXT NOT NULL,
    path     TEXT NOT NULL,
    revision TEXT NOT NULL,
    PRIMARY KEY (run, task, path)
) STRICT;
CREATE TABLE workload_events (
    number   INTEGER PRIMARY KEY,
    workload TEXT NOT NULL,
    event    TEXT NOT NULL
) STRICT;
CREATE TABLE workloads (
    number   INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    project  TEXT NOT NULL,
    active   INTEGER NOT NULL,
    workload TEXT NOT NULL
) STRICT;
CREATE INDEX runs_of_project ON runs (project, number);
CREATE INDEX live_runs ON runs (number) WHERE NOT ended;
CREATE INDEX workloads_of_project ON workloads (project, active, number);
CREATE INDEX active_workloads ON workloads (number) WHERE active;
CREATE INDEX events_of_workload ON workload_events (workload);
CREATE INDEX items_in_order ON items (rank);
CREATE INDEX items_of_project ON items (project, rank);
CREATE INDEX items_of_origin ON items (origin, rank);
CREATE INDEX items_of_thread ON items (thread, rank);
CREATE INDEX waiting_items ON items (rank, project, open, snoozed_until) WHERE open AND snoozed_until IS NULL;
CREATE INDEX news_items ON items (news) WHERE open AND snoozed_until IS NULL;
CREATE INDEX snoozed_items ON items (snoozed_until) WHERE snoozed_until IS NOT NULL;
CREATE INDEX grants_of_project ON grants (project);
CREATE INDEX receipts_of_day ON receipts (day, at);
CREATE INDEX receipts_of_run ON receipts (run, task);
CREATE INDEX trials_of_worker ON trials (worker, model, at);
PRAGMA user_version = 1;
