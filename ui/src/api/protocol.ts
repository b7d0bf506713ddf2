// Generated from the protocol crate by `UPDATE_GENERATED=1 cargo test typescript`. Do not edit.

/**
 * A line of the ledger: one turn of one agent.
 */
export type AgentCall = { job: JobId,
/**
 * When it ended.
 */
at: number,
/**
 * The name of its project. A test of an agent has none.
 */
project: string | null, run: RunId | null,
/**
 * The task's id and title, or what else the call was for.
 */
subject: string, role: Role, worker: string, provider: string, model: string | null,
/**
 * This turn's own share of its conversation. Null if the agent reported nothing.
 */
usage: Usage | null, duration_ms: number,
/**
 * An estimate: its task and the files that it read, less its answer, at four characters a token.
 */
kept_out_tokens: number,
/**
 * The code of its failure.
 */
failure: string | null, };

export type Alignment = "aligned" | "misaligned" | "contract_issue";

/**
 * A host that a job may reach.
 */
export type AllowedHost = {
/**
 * `name`, `name:port` or `*.name`. Without a port, it means 80 and 443.
 */
host: string, source: HostSource,
/**
 * Whose packages come from it.
 */
ecosystem: Ecosystem | null,
/**
 * The address of a package index on it. The hosts that this names for downloads are allowed with it.
 */
index: string | null, };

export type Alternative = { task: TaskId, builder: string, state: TaskState,
/**
 * Its proposal, while that is on offer.
 */
item: ItemId | null, };

export type Announcement = { "type": "nothing" } | { "type": "held", seconds: number, } | { "type": "news", headline: Headline | null, through: number, };

export type Answers = {
/**
 * One of the offered scopes. Default: every task.
 */
priority: PlanPriority | null,
/**
 * One task at a time.
 */
sequential: boolean, skipped_spikes: Array<TaskId>,
/**
 * Tasks whose prompts the person unticked. The run goes without them and all that builds on them.
 */
left_out: Array<TaskId>, };

export type ApiProtocol = "anthropic" | "openai" | "responses";

export type Approval = "ask" | "auto";

/**
 * The project's conversations, newest first.
 */
export type AskList = { project: ProjectId, };

export type AskRead = { run: RunId, };

/**
 * Goes on with a conversation. While its last request is open, the message belongs to that one.
 */
export type AskReply = { run: RunId, text: string, files: Array<Upload>, };

/**
 * Asks for something in the person's own words. An agent answers, asks back, makes one small change, or drafts
 * tasks for the plan in `options`.
 */
export type AskStart = { project: ProjectId, text: string, files: Array<Upload>, options: RunOptions, };

/**
 * What a reviewer says of the fix for a finding.
 */
export type Assessment = { category: string,
/**
 * Out of 10.
 */
confidence: number,
/**
 * How many lines the fix changes.
 */
lines: number | null, reversible: boolean, };

export type Assignment = {
/**
 * The worker's name.
 */
worker: string,
/**
 * Why that worker was chosen.
 */
why: Text, };

/**
 * Every project at a glance.
 */
export type Attention = {
/**
 * Open decisions and unread notices. Snoozed ones count as neither.
 */
decisions: number, unread: number,
/**
 * The first few of them, in the Inbox's order.
 */
waiting: Array<Headline>,
/**
 * Those that have not ended.
 */
runs: Array<RunSummary>, workloads: Array<BackgroundJobView>, settings: NotificationSettings, };

export type AttentionRead = Record<symbol, never>;

/**
 * Allows autonomous sessions, in the project's settings.
 */
export type AutoEnable = { project: ProjectId, };

/**
 * Starts an autonomous session on the project's vision.
 */
export type AutoStart = { project: ProjectId, options: RunOptions, environment: { [key in string]: string }, };

/**
 * Asks an agent why it ended as it did. The answer, or first a request for consent, comes to the Inbox.
 */
export type BackgroundJobDiagnose = { workload: BackgroundJobId, backend: string | null, };

/**
 * A line of a background job's timeline.
 */
export type BackgroundJobEvent = { at: number,
/**
 * `task.started`, `worker.observation`, or the type of the Inbox item that it made.
 */
type: ItemType, tone: Tone, text: Text,
/**
 * What the observer recommends.
 */
advice: Text | null, };

/**
 * A job's last `limit` events, oldest first.
 */
export type BackgroundJobEvents = { workload: BackgroundJobId, limit: number, };

export type BackgroundJobId = string;

/**
 * The running jobs, and then the latest.
 */
export type BackgroundJobList = { project: ProjectId | null, limit: number, };

/**
 * `log` is 0 for what it printed, and from 1 for its log files.
 */
export type BackgroundJobLog = { workload: BackgroundJobId, log: number, place: LogPlace, };

/**
 * A job's state, why it ended, and its observer's latest note.
 */
export type BackgroundJobRead = { workload: BackgroundJobId, };

/**
 * Asks the person to start a long command, such as a build or a training run, which Nodgate then watches.
 * It returns the Inbox item that asks them. Once they agree, that item's line names the job.
 */
export type BackgroundJobRequest = { project: ProjectId, spec: BackgroundJobSpec, parent: Parentage, };

/**
 * Starts a new background job like one that has ended.
 */
export type BackgroundJobRerun = { workload: BackgroundJobId, env: { [key in string]: string } | null, };

/**
 * Searches back from `before`, or from the end, in any case.
 */
export type BackgroundJobSearch = { workload: BackgroundJobId, log: number, text: string, before: number | null, };

export type BackgroundJobSpec = {
/**
 * What it is for, and what the observer should look out for. Default: the program's name.
 */
goal: string, command: string,
/**
 * Hands the command to a shell. Otherwise it is only split into words.
 */
shell: boolean,
/**
 * Relative to the project. The other paths are relative to this one.
 */
folder: string,
/**
 * Files that it writes to, watched along with what it prints.
 */
logs: Array<string>, success_file: string | null, failure_file: string | null, limit_seconds: number | null,
/**
 * How often the logs are looked at. Default: 60.
 */
interval_seconds: number | null,
/**
 * How long a silence counts as a stall. Default: ten intervals, and at least 30.
 */
stall_seconds: number | null, observer: ObserverChoice,
/**
 * The conversation that started it, for grouping the Inbox.
 */
thread: string | null,
/**
 * The run whose landed work it tests, as a CI run does. If it fails, a task that mends that is offered.
 */
after: RunId | null,
/**
 * The runner that it runs on. Default: this computer.
 */
runner: string | null, };

/**
 * Starts the person's own command, with all their rights, and returns at once. `env` is the whole
 * environment to run it in; without one it gets the daemon's.
 */
export type BackgroundJobStart = { project: ProjectId, spec: BackgroundJobSpec, policy: SnapshotPolicy, env: { [key in string]: string } | null, };

export type BackgroundJobState = "running" | "completed" | "failed" | "cancelled" | "timed_out" | "interrupted";

/**
 * Returns once every process that it started is gone.
 */
export type BackgroundJobStop = { workload: BackgroundJobId, };

export type BackgroundJobView = { id: BackgroundJobId, project: ProjectId, state: BackgroundJobState,
/**
 * With every default filled in, paths absolute, and secrets blanked.
 */
spec: BackgroundJobSpec, started_at: number, ended_at: number | null, exit_code: number | null,
/**
 * Why it ended, in words.
 */
reason: Text | null,
/**
 * It is running, and has been silent for too long.
 */
stalled: boolean,
/**
 * It has written its success file, and some of its processes go on. They can still be stopped.
 */
left_running: boolean,
/**
 * The name of the worker that is allowed to observe it.
 */
observer: string | null,
/**
 * The observer has been asked, and has not answered yet.
 */
observing: boolean, observer_calls: number,
/**
 * The consent item that the observer waits on. The command does not wait.
 */
consent: ItemId | null,
/**
 * The observer's latest.
 */
note: ObserverNote | null, replaces: BackgroundJobId | null, };

/**
 * What is left out keeps its value, or else gets the usual one.
 */
export type Basics = { name: string | null, description: string | null, check: string | null,
/**
 * These three are spelled as in the settings file.
 */
lang: string | null, mode: string | null, profile: string | null, };

export type Blueprint = { spec: string, contract: Commitments, };

/**
 * The parts of a score. They add up to `total`.
 */
export type Breakdown = { soft_capability: number, preference_bias: number, quality_evidence: number, uncertainty: number, expected_tokens: number, expected_cost: number, expected_latency: number,
/**
 * What a run of failures takes back.
 */
operational_risk: number, total: number, };

/**
 * Null means no limit. Agents on this machine count towards none but the last.
 */
export type Budget = {
/**
 * The most that one run may cost.
 */
run_dollars: number | null,
/**
 * The most tokens that one run may use, input and output together.
 */
run_tokens: number | null,
/**
 * The most that a day may cost, over all projects, by this computer's calendar.
 */
day_dollars: number | null,
/**
 * The most tokens that a day may use.
 */
day_tokens: number | null,
/**
 * How many turns one provider may have at once, over all runs.
 */
calls_per_provider: number | null, };

export type BudgetRead = Record<symbol, never>;

/**
 * Runs that are paused for a budget look again.
 */
export type BudgetSave = { budget: Budget, };

export type BulkDecision = { landed: Array<ItemId>,
/**
 * Approved, but something was in the way.
 */
not_landed: Array<ItemId>,
/**
 * Flagged, unchecked, waived or degraded, or built on one that is.
 */
left: Array<ItemId>, };

export type CallFilter = { project: ProjectId | null,
/**
 * This many days of the calendar, today included.
 */
days: number | null,
/**
 * Words that must all be in a call's subject, worker, provider, model, role, run or failure.
 */
search: string, failed_only: boolean, };

export type Candidate = { worker_id: WorkerId, name: string, eligible: boolean, score: number | null,
/**
 * Why it is not eligible.
 */
reasons: Array<string>, breakdown: Breakdown | null, record: TrackRecord, };

export type Capabilities = { modalities: Array<string>,
/**
 * Only a worker with `patch` is given a change to make.
 */
tools: Array<string>,
/**
 * `none` marks a worker that only reads.
 */
write_isolation: string, network: boolean, structured_output: boolean, context_tokens: number, persistent_session: boolean, provider_protocol: string, privacy_zone: string,
/**
 * From 0 to 1, by the name of a dimension.
 */
soft: { [key in string]: number }, };

/**
 * The adversarial read of a contract.
 */
export type Challenge = { summary: Text, findings: Array<Finding>,
/**
 * The planner has since rewritten the contract to meet it.
 */
answered: boolean, };

export type ChangeKind = "added" | "modified" | "deleted" | "renamed";

export type CheckRemark = "no_tests" | "flaky" | "already_failing";

export type CheckResult = { command: string, passed: boolean, duration_ms: number,
/**
 * Whose transcript is the output.
 */
job: JobId,
/**
 * Why one that did not pass says nothing against the change.
 */
remark: CheckRemark | null, };

export type CiCheck = { name: string,
/**
 * Null while it runs.
 */
passed: boolean | null, address: string | null, };

export type CiFailure = {
/**
 * Names this run of the check.
 */
id: string, name: string,
/**
 * The lines of its log that matter.
 */
log: string, };

export type Citation = { path: string, line: number | null, quote: string | null, };

/**
 * A worker's own account.
 */
export type Claims = { summary: string, report: string | null, evidence: Array<Citation>,
/**
 * The requirements that it says it met, and those that it says it did not.
 */
requirements_met: Array<string>, requirements_unmet: Array<string>, risks: Array<string>, next_steps: Array<string>, };

export type ClashingLines = {
/**
 * In the saved text.
 */
line: number, mine: string, theirs: string, };

export type Classification = "private" | "public" | "synthetic";

export type Colour = "grey" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";

/**
 * Where a set-up command, a check or a hook connected.
 */
export type CommandReceipt = {
/**
 * Whose transcript is the output.
 */
job: JobId, at: number, command: string, hosts: Array<HostVisit>, };

export type Commands = { check: string | null,
/**
 * These two run before the check, and block like it.
 */
lint: string | null, build: string | null,
/**
 * Installs dependencies in a workspace.
 */
setup: string | null,
/**
 * Serves the project, for trying a proposal.
 */
preview: string | null,
/**
 * Guessed from the project's files rather than saved in its settings.
 */
detected: boolean, environment: Environment, };

export type Comment = { path: string,
/**
 * In the new file, or for a removed line in the old one.
 */
line: number, removed: boolean, text: string,
/**
 * For a comment on a picture. `path` is then the address of its page.
 */
spot?: PictureSpot | null, };

/**
 * How the person wants a change, or its undoing, to be committed.
 */
export type CommitChoices = {
/**
 * In place of the proposed message.
 */
message: string | null,
/**
 * Land without the commit hooks. The commit records it.
 */
skip_hooks: boolean, };

/**
 * A git commit, in full.
 */
export type CommitId = string;

export type Commitments = { deliverables: Array<string>, acceptance_criteria: Array<string>, };

export type Compilation = {
/**
 * With any, it cannot run.
 */
problems: Array<GraphProblem>,
/**
 * Also there when the only problem is that a node has no worker.
 */
graph: CompiledGraph | null,
/**
 * The id that it was recorded under.
 */
record: string | null, };

export type CompiledGraph = { goal: string, shape: GraphShape,
/**
 * Each after those that it depends on.
 */
nodes: Array<GraphNode>,
/**
 * The nodes that go to the person have none.
 */
assignments: { [key in TaskId]: NodeAssignment }, requirements: Array<RequirementCoverage>, criteria: Array<CriterionView>, constraints: Array<string>,
/**
 * Asked before any node starts.
 */
questions: Array<string>, warnings: Array<string>, };

export type ConfidenceFactors = {
/**
 * The worker's skill in what the node asks for, as a weighted mean. 1 where it asks for nothing.
 */
capability_match: number,
/**
 * The share of the node's dimensions in which the worker has any skill.
 */
task_coverage: number, evidence_samples: number, verifier_available: boolean, score_margin: number, };

export type ConsentChoices = {
/**
 * Files and folders that the person unticked.
 */
excluded: Array<string>,
/**
 * The set-up files that the person ticked.
 */
setup_files: Array<string>,
/**
 * The registries whose tokens the person ticked.
 */
registry_tokens: Array<string>,
/**
 * The ids of the person's own instructions, skills and MCP servers that they ticked.
 */
personal: Array<string>,
/**
 * The runners that get withheld files, for checks.
 */
withheld_to: Array<string>,
/**
 * Agents and checks get the branch's earlier commits, without what is withheld.
 */
history: boolean,
/**
 * Files that look secret but are not, to be shared as they are.
 */
released: Array<string>,
/**
 * Yes to running commands without a sandbox.
 */
unconfined: boolean,
/**
 * Do not ask again in this project for the same or a narrower scope.
 */
remember: boolean, answers: Answers, };

/**
 * What one folder ("" for the top) of a consent sheet holds, folders first.
 */
export type ConsentFiles = { item: ItemId, folder: string, };

/**
 * Each task that stays out of a sheet's run without the `unticked` ones, with those of them that keep it out.
 */
export type ConsentLeftOut = { item: ItemId, unticked: Array<TaskId>, };

/**
 * The prompts for one task of a consent sheet, as they are under those choices, or else as it was shown.
 */
export type ConsentPrompts = { item: ItemId, task: TaskId, choices: ConsentChoices | null, };

/**
 * Accepts a contract as the person edited it.
 */
export type ContractAccept = { item: ItemId, blueprint: Blueprint, };

/**
 * Builds an agreed contract and runs the checks. The work is kept for evaluate_change. It returns at once with the run.
 */
export type ContractBuild = { project: ProjectId,
/**
 * The task that the contract was planned for, such as task-001. Default: the latest.
 */
task: TaskId | null, options: RunOptions, environment: { [key in string]: string }, };

/**
 * Gives work the three review passes and Fix-First, whose fixes wait for approval. It returns at once with the run.
 */
export type ContractEvaluate = { project: ProjectId,
/**
 * A task that was only built, whose work is evaluated; or one whose contract the work is held to.
 */
task: TaskId | null,
/**
 * A commit or a range. Default: the uncommitted edits, else the last commit.
 */
commits: string | null, options: RunOptions, environment: { [key in string]: string }, };

/**
 * Has a spec and a contract written for a requirement and read adversarially, and builds nothing. It
 * returns at once with the run.
 */
export type ContractPlan = { project: ProjectId, requirement: string, options: RunOptions, environment: { [key in string]: string }, };

/**
 * Goes on with the latest unfinished contract run, or the latest for that requirement.
 */
export type ContractResume = { project: ProjectId, autonomous: boolean, requirement: string | null, };

/**
 * Takes a requirement through planning, building, checks and review. It returns at once with the run;
 * the person gives consent, accepts the contract and approves the change in the Inbox.
 */
export type ContractRun = { project: ProjectId, requirement: string, options: RunOptions, environment: { [key in string]: string }, };

/**
 * A run whose tasks are the person's requests.
 */
export type Conversation = { run: RunSummary,
/**
 * Oldest first.
 */
exchanges: Array<Exchange>, };

/**
 * Lines that a reviewer points to for a criterion. Nodgate found them in the file.
 */
export type CriterionCitation = {
/**
 * From 1.
 */
criterion: number, path: string, line: number, };

export type CriterionEvidence = { text: string,
/**
 * Empty means that only the builder says so.
 */
evidence: Array<Support>, };

export type CriterionView = { id: string, description: string,
/**
 * Null where a reviewer judges it.
 */
check: NodeCheck | null, };

export type Decision = {
/**
 * The commit that an approval or an undo made.
 */
commit: CommitId | null, };

/**
 * One bounded question or change.
 */
export type Delegation = {
/**
 * What to find out or to change.
 */
goal: string,
/**
 * The files and folders that the worker may read. With no path of any kind, the whole project.
 */
paths: Array<string>,
/**
 * Background files, which need not be committed.
 */
context_packs: Array<string>,
/**
 * The files and folders that it may change. With none, it only reads and reports.
 */
write_paths: Array<string>, };

export type DelegationCompile = { project: ProjectId, task: Delegation, staffing: Staffing, external_policy: ExternalPolicy, };

/**
 * Hands one bounded question or change to a worker. It returns at once, with a warning if that costs more
 * than it saves. The person is asked before anything is shared. Follow it with run_report.
 */
export type DelegationStart = { project: ProjectId, task: Delegation, staffing: Staffing, parent: Parentage, options: RunOptions | null, };

/**
 * What approving a change does.
 */
export type Deliver = "commit" | "pull-request";

/**
 * What to send with a bug report, as text, which is also written to the file `to`. It holds no key, no
 * path of the person's and nothing of a project.
 */
export type DiagnosticsReport = { to: string | null, };

export type DiffLine = { kind: DiffLineKind, old: number | null, new: number | null, text: string, };

export type DiffLineKind = "hunk" | "context" | "added" | "removed";

/**
 * A stretch of a file's diff. A removed line is on the same page as the added one that took its place.
 */
export type DiffPage = { lines: number,
/**
 * How many rows its lines fill when the two versions stand side by side.
 */
rows: number,
/**
 * The highest line numbers on it. Zero where it has none of that version.
 */
last_old: number, last_new: number, };

/**
 * Removes idle workspaces and the logs of runs that are over. Unlanded work stays.
 */
export type DiskFree = Record<symbol, never>;

export type DiskRead = Record<symbol, never>;

/**
 * In bytes.
 */
export type DiskUse = { workspaces: number,
/**
 * Transcripts, check output and agents' conversations.
 */
logs: number,
/**
 * The database and every patch. These are never freed.
 */
records: number,
/**
 * What `disk/free` would give back now.
 */
freeable: number, };

export type DraftTask = { title: string, done_when: string,
/**
 * Earlier tasks of the same draft, counted from 1.
 */
depends: Array<number>, };

export type Ecosystem = "node" | "python" | "conda" | "rust" | "go" | "java" | "ruby" | "php" | "dotnet";

/**
 * Where the person edits a proposal by hand.
 */
export type EditingFolder = { path: string,
/**
 * The files that they have changed there, and that are in no version yet.
 */
edited: Array<string>, };

export type Effort = "medium" | "high" | "xhigh";

export type Entry = { kind: EntryKind, text: string, };

export type EntryKind = "message" | "tool" | "output" | "answer" | "error" | "note";

/**
 * What set-up, builders, checks and hooks have around them, besides the project's files.
 */
export type Environment = { variables: { [key in string]: string }, services: Array<Service>, };

export type ErrorCode = "bad_usage" | "not_a_repository" | "no_branch" | "no_trunk" | "no_commits" | "no_identity" | "local_edits" | "behind" | "clash" | "holds_secret" | "repository_not_ready" | "plan_missing" | "plan_invalid" | "plan_changed" | "nothing_to_do" | "config_invalid" | "no_agent" | "keyring_unavailable" | "set_up_failed" | "forge_sign_in" | "forge_failed" | "host_key" | "runner_unreachable" | "runner_failed" | "policy_refused" | "autonomy_off" | "run_active" | "not_found" | "stale" | "builds_on_others" | "has_dependants" | "not_landed" | "preview_failed" | "data_unreadable" | "daemon_unreachable" | "internal";

export type Estimate = { sequential_minutes: number, parallel_minutes: number, };

export type Event = {
/**
 * Rises by at least one with each event.
 */
seq: number, at: number, project: ProjectId, run: RunId | null, body: EventBody, };

export type EventBody = { "type": "run_changed", summary: RunSummary, } | { "type": "task_changed", task: TaskView, } | { "type": "task_removed", task: TaskId, } | { "type": "item_changed", item: Item, } | { "type": "inbox_changed" } | { "type": "workload_changed", workload: BackgroundJobId, } | { "type": "milestone", task: TaskId | null, tone: Tone, text: Text, };

export type Evidence = {
/**
 * Each part of the definition of done.
 */
criteria: Array<CriterionEvidence>,
/**
 * The new and changed tests.
 */
tests: Array<TestEvidence>,
/**
 * Tests that ran without the change, and are gone.
 */
vanished_tests: Array<string>,
/**
 * Tests that ran without the change, and are now skipped.
 */
skipped_tests: Array<string>,
/**
 * What is known where there are no results test by test.
 */
tests_note: Text | null,
/**
 * The pages that were meant to change, look different or have a new fault.
 */
pages: Array<PageEvidence>,
/**
 * The addresses of the other pages that were compared.
 */
unchanged_pages: Array<string>,
/**
 * Why pictures are missing, or a walk-through was not replayed.
 */
pages_notes: Array<Text>, walkthroughs: Array<WalkthroughEvidence>, };

/**
 * One request. What was said after it is among its task's messages.
 */
export type Exchange = { request: string,
/**
 * Relative to the repository.
 */
attachments: Array<string>, task: TaskView,
/**
 * How it is being met, once that is known.
 */
response: Response | null,
/**
 * The same in one line.
 */
line: Text | null,
/**
 * The Inbox item that holds the response, or the problem that stopped it.
 */
item: ItemId | null, };

export type ExecutionMode = "read_only" | "patch" | "execute" | "monitor";

export type ExternalPolicy = "never" | "ask" | "allow";

export type Failure = { category: FailureCategory,
/**
 * For a usage limit, where the provider named a time.
 */
reset: Reset | null, code: FailureCode, message: Text,
/**
 * The next step for the person.
 */
hint: Text | null,
/**
 * What only an expert can use, such as an exit code.
 */
details?: Text | null, };

export type FailureCategory = "worker" | "rejection" | "account" | "provider" | "environment" | "refused" | "consent" | "conflict" | "interrupted";

/**
 * A stable name for programs.
 */
export type FailureCode = "advised_to_stop" | "already_failing" | "asked_again" | "branch_busy" | "cancelled" | "cannot_start" | "changes_requested" | "check_failed" | "command_missing" | "conflict" | "contract_refused" | "crashed" | "exit_code" | "filter_failed" | "flaky" | "gave_up" | "given_up" | "hook_failed" | "hook_objects" | "hook_unstable" | "pull_request_closed" | "inconclusive" | "interrupted" | "malformed_answer" | "missing_context" | "missing_key" | "no_answer" | "no_change" | "no_credit" | "no_sandbox" | "no_tests" | "not_granted" | "not_started" | "out_of_scope" | "outage" | "over_budget" | "over_limit" | "plateau" | "program_missing" | "refused" | "self_review" | "session_lost" | "setup_failed" | "signed_out" | "still_going" | "silent" | "timed_out" | "usage_limit" | "worker_gone" | StopKind | ErrorCode;

export type FileChange = { path: string,
/**
 * Where a renamed file was.
 */
from: string | null, kind: ChangeKind, added: number, removed: number, binary: boolean,
/**
 * A lock file or the output of a tool, which starts collapsed.
 */
generated: boolean,
/**
 * `proposal/image` can show it.
 */
image: boolean,
/**
 * It gains what looks like a key, or is the kind of file that holds one. Agents do not see that part.
 */
adds_key: boolean, viewed: Viewed, };

export type FileDiff = {
/**
 * Those of the page that was asked for.
 */
lines: Array<DiffLine>, pages: Array<DiffPage>,
/**
 * What is not shown as lines: "Binary file", "Made executable", "Long lines are cut".
 */
notes: Array<string>,
/**
 * The file has unchanged lines that more context would show.
 */
has_more: boolean, };

export type Finding = { severity: Severity,
/**
 * `file:line`, where the reviewer gave one.
 */
location: string | null,
/**
 * The location, taken apart.
 */
path: string | null, line: number | null, issue: string, suggestion: string | null,
/**
 * Two passes found it, which makes it high confidence.
 */
confirmed: boolean, assessment: Assessment | null, };

/**
 * A task that would mend something that broke after its work had landed.
 */
export type Fix = {
/**
 * The id that it would have in the plan.
 */
task: TaskId, title: Text, command: string,
/**
 * The end of what the command printed. It is attached to the task.
 */
output: string, };

/**
 * What `folder/track` would take in, for a folder that is no repository.
 */
export type FolderSurvey = { path: string, };

/**
 * Makes a folder a repository with one commit, ignoring secrets and dependencies, and opens it.
 */
export type FolderTrack = { path: string, };

/**
 * The same for the address of a repository that is still to be cloned.
 */
export type ForgeFind = { address: string, };

export type ForgeKind = "github" | "gitlab" | "gitea";

/**
 * Null for a project whose remote is no hosting site.
 */
export type ForgeRead = { project: ProjectId, };

/**
 * Tries a token at the site, and keeps it in the keyring. Without one, the token there is forgotten.
 */
export type ForgeSignIn = { url: string, kind: ForgeKind, token: Secret | null, };

/**
 * The site that a project's remote is on.
 */
export type ForgeStatus = {
/**
 * As in "https://forge.example".
 */
url: string,
/**
 * As in "owner/name".
 */
repository: string,
/**
 * Null until the person has said.
 */
kind: ForgeKind | null,
/**
 * Where the sign-in comes from, if there is one.
 */
signed_in: Text | null,
/**
 * For each kind of site, the page on which it makes a token.
 */
token_pages: Array<[ForgeKind, string]>, deliver: Deliver, };

export type Freshness = { version: string, skills: Array<SkillFile>,
/**
 * What is wrong with the settings, or is passed over in them, in words.
 */
settings: Array<string>, };

/**
 * How often one kind of gate let work through, and how often it sent work back.
 */
export type GateTally = { name: Text, passed: number, failed: number, };

/**
 * Keeps a name and address for commits where git has none. Git's own settings stay as they are.
 */
export type GitIdentify = { identity: Identity, };

/**
 * Merges in the remote's commits. On a conflict nothing changes.
 */
export type GitPull = { project: ProjectId, };

/**
 * Sends nothing unless every file that `git/secrets` names is `released`.
 */
export type GitPush = { project: ProjectId, released: Array<string>, };

export type GitRead = { project: ProjectId, };

/**
 * Commits the person's edits: those to `paths`, or without any, all that are not doubtful.
 */
export type GitSave = { project: ProjectId, message: string | null, paths: Array<string> | null, };

/**
 * The files in which the commits that `git/push` would send seem to hold a secret.
 */
export type GitSecrets = { project: ProjectId, };

/**
 * Starts a run in which an agent merges commits that clash. It lands as a merge once the person approves.
 */
export type GitSortOut = { project: ProjectId, options: RunOptions, };

export type GitState = {
/**
 * Null when no branch is checked out.
 */
branch: string | null, branches: Array<string>,
/**
 * The files that `git/save` can commit. Secret files are never among them.
 */
edits: Array<string>,
/**
 * Those of them that it commits only if they are named, and why.
 */
doubtful: Array<Withheld>, identity: Identity | null,
/**
 * Where `git/pull` and `git/push` go.
 */
remote: string | null,
/**
 * Commits that are not published, and published ones that are not here, as last fetched.
 */
ahead: number, behind: number, };

/**
 * Makes the branch if there is none of that name.
 */
export type GitSwitch = { project: ProjectId, branch: string, };

export type GrantId = string;

/**
 * The grants in force: remembered ones, and those of runs that have not ended.
 */
export type GrantList = { project: ProjectId, };

/**
 * Ends a grant and stops the jobs that rest on it.
 */
export type GrantRevoke = { grant: GrantId, };

export type GrantView = { id: GrantId, project: ProjectId, granted_at: number, remembered: boolean,
/**
 * What it covers, in words.
 */
covers: Array<Text>, };

/**
 * Checks a task graph and gives each node a worker, with scores, checks and risks. It lists every
 * problem with its JSON path, calls no model and starts nothing. A graph with no problem is recorded.
 */
export type GraphCompile = { project: ProjectId,
/**
 * The document, or a string that holds its text.
 */
task_graph: unknown, staffing: Staffing, external_policy: ExternalPolicy, };

/**
 * The latest task graphs and delegated tasks, or those with this label or from this conversation.
 */
export type GraphList = { project: ProjectId, parent: Parentage, };

export type GraphNode = { id: TaskId, objective: string, kind: NodeKind, depends: Array<TaskId>, requirements: Array<string>, checks: Array<NodeCheck>,
/**
 * What a reviewer is asked to judge.
 */
judged: Array<string>,
/**
 * What cannot be verified goes to the person, rather than failing the node.
 */
escalates: boolean, };

/**
 * Null for a task that is not a node of a task graph.
 */
export type GraphNodeRead = { run: RunId, task: TaskId, };

export type GraphProblem = {
/**
 * Such as `$.nodes[2].dependencies[0]`.
 */
path: string, message: string, };

/**
 * The results of a task graph or a delegated task: for each node, what its worker claims, what was
 * verified, and its failures.
 */
export type GraphRead = { run: RunId,
/**
 * Holds the reply back for up to 45 seconds, until the run has ended or needs the person.
 */
wait: boolean, };

/**
 * A task graph, and what it compiled to at the time.
 */
export type GraphRecord = { listing: GraphRecordListing,
/**
 * The text of the document.
 */
task_graph: string, graph: CompiledGraph, };

export type GraphRecordListing = { id: string,
/**
 * When it was last compiled.
 */
at: number, goal: string, nodes: number, };

export type GraphRecordRead = { project: ProjectId, record: string, };

/**
 * The task graphs that were last compiled without a problem, newest first.
 */
export type GraphRecords = { project: ProjectId, };

/**
 * A run of a task graph. What workers claim is kept apart from what was verified.
 */
export type GraphReport = { summary: RunSummary, parent: Parentage,
/**
 * Root verification passed.
 */
accepted: boolean,
/**
 * The nodes, and last the root, which combines them.
 */
reports: Array<NodeReport>,
/**
 * The Inbox item that offers the result.
 */
proposal: ItemId | null, estimate: TokenEstimate | null, warnings: Array<string>, };

export type GraphRunListing = { summary: RunSummary, parent: Parentage, };

export type GraphShape = "fast_path" | "graph";

/**
 * Runs a task graph: each node is verified, and then their combined result. It returns at once. The person
 * is asked before anything is shared, and gets the result as one proposal. Follow it with run_report.
 */
export type GraphStart = { project: ProjectId, task_graph: unknown, staffing: Staffing, parent: Parentage,
/**
 * How many nodes workers may have at once. Default: 1.
 */
max_parallel: number | null, options: RunOptions | null, };

export type Grouping = "origin" | "thread";

/**
 * An item in words that are safe outside the window: no code, no output and no secrets.
 */
export type Headline = { item: ItemId,
/**
 * "Job failed".
 */
what: string,
/**
 * "Train the model (shop)".
 */
about: string, };

export type HostAnswer = "once" | "project" | "no";

export type HostKey = {
/**
 * As `ssh-keygen -l` prints it: "SHA256:...".
 */
fingerprint: string,
/**
 * The host was known under another key.
 */
changed: boolean, };

/**
 * A job was refused a host, and the person is asked about it.
 */
export type HostRequest = { host: string,
/**
 * For a private address, the allowed name that led to it.
 */
via: string | null,
/**
 * It is this computer, or an address on its own network.
 */
private: boolean, };

/**
 * Who named a host.
 */
export type HostSource = "person" | "tool" | "project" | "lock_file";

/**
 * What one job did with one host.
 */
export type HostVisit = { host: string,
/**
 * It was not let through.
 */
refused: boolean,
/**
 * For a private address, the allowed name that led to it.
 */
via: string | null,
/**
 * In bytes, as they crossed the wire.
 */
sent: number, received: number, };

export type HostsAllow = { project: ProjectId, host: string, };

/**
 * Answers a job's request for hosts. Running jobs get a yes at once.
 */
export type HostsAnswer = { item: ItemId, answer: HostAnswer, };

export type HostsForget = { project: ProjectId, host: string, };

/**
 * The hosts that are allowed for the whole project.
 */
export type HostsList = { project: ProjectId, };

export type Identity = { name: string, email: string, };

/**
 * `data:` addresses.
 */
export type ImagePair = { before: string | null, after: string | null, };

export type ImportedIssue = { address: string,
/**
 * The key of its task in the plan.
 */
task: string,
/**
 * It had a task already, which is now up to date.
 */
updated: boolean,
/**
 * What could not be brought along, in words.
 */
warnings: Array<Text>, };

/**
 * Approves those of `items` that automatic approval would, and returns once they have landed.
 */
export type InboxApprove = { items: Array<ItemId>, };

export type InboxFilter = { project: ProjectId | null, open_only: boolean,
/**
 * The snoozed items instead of the others.
 */
snoozed: boolean, kind: ItemKind | null, type: string | null,
/**
 * The id of a run or a background job.
 */
origin: string | null, thread: string | null,
/**
 * Words that must all be in its title, its line or its ids, in any case.
 */
text: string | null, };

/**
 * One project's items, or every project's. With `group`, the items of each group follow its first.
 */
export type InboxList = { filter: InboxFilter, group: Grouping | null, offset: number, limit: number, };

/**
 * Returns how many items it changed.
 */
export type InboxMark = { selection: Selection, mark: Mark, };

/**
 * A page of the project's Inbox: what waits for the person, and then what has happened.
 */
export type InboxOfProject = { project: ProjectId,
/**
 * Only what is not yet decided or read.
 */
open_only: boolean,
/**
 * Only the items of this run or job.
 */
origin: string | null, offset: number, };

export type InboxPage = {
/**
 * Open decisions first and oldest first, then everything else, newest first.
 */
items: Array<Item>,
/**
 * Whether a later page exists.
 */
more: boolean,
/**
 * How many decisions and notices are open and not snoozed. Of the filter, only the project counts.
 */
decisions: number, unread: number,
/**
 * The last event that this page includes.
 */
seq: number, };

/**
 * Those of `items` that `inbox/approve` would approve now.
 */
export type InboxUnflagged = { items: Array<ItemId>, };

/**
 * Adds issues to the plan as tasks, or brings their tasks up to date.
 */
export type IssueImport = { project: ProjectId, plan: string | null, addresses: Array<string>, };

/**
 * The latest open issues of the project's site.
 */
export type IssueList = { project: ProjectId, };

export type IssueListing = { number: number, title: string, address: string, };

export type Item = { id: ItemId, kind: ItemKind,
/**
 * Finer than `kind`.
 */
type: ItemType, project: ProjectId,
/**
 * It comes from either a run or a background job.
 */
run: RunId | null, workload: BackgroundJobId | null,
/**
 * A task of the run, or the background job again.
 */
task: TaskId | null,
/**
 * The conversation that started the run or the background job.
 */
thread: string | null,
/**
 * Not yet decided or acknowledged.
 */
open: boolean,
/**
 * For a proposal that is settled and whose change is not in the project.
 */
set_aside: SetAside | null, snoozed_until: number | null, title: Text,
/**
 * What is asked, or what happened, in one line.
 */
line: Text, created_at: number, };

/**
 * Closes a notice, or a background job's question.
 */
export type ItemAck = { item: ItemId, };

export type ItemAnswer = { item: ItemId, text: string, };

/**
 * Says yes: grants consent, lands a proposal, or tries again after a problem. For a proposal it
 * returns once the landing is over, with `not_landed` if it did not happen.
 */
export type ItemApprove = { item: ItemId,
/**
 * Also approve the proposals that this one builds on.
 */
with_parents: boolean, consent: ConsentChoices | null, commit: CommitChoices | null, };

export type ItemBody = { "type": "consent", sheet: Sheet, } | { "type": "observer", sheet: ObserverSheet, } | { "type": "job_request", spec: BackgroundJobSpec, } | { "type": "proposal", proposal: Proposal, } | { "type": "problem", failure: Failure, } | { "type": "question", text: Text, } | { "type": "files", files: Array<Withheld>, } | { "type": "fix", fix: Fix, } | { "type": "referral", referral: Referral, } | { "type": "hosts", hosts: Array<HostRequest>, } | { "type": "pull_feedback", feedback: PullFeedback, } | { "type": "trial", trial: Trial, } | { "type": "commands", commands: SuggestedCommands, } | { "type": "notice", text: Text, };

/**
 * Picks findings to fix or drafted tasks to keep, by their places from 0. Tasks go into `plan`, else into the
 * plan that the run's options name.
 */
export type ItemChoose = { item: ItemId, chosen: Array<number>, plan: string | null, };

export type ItemDetail = { item: Item, body: ItemBody, };

export type ItemId = string;

export type ItemKind = "consent" | "proposal" | "question" | "notice";

export type ItemRead = { item: ItemId, };

export type ItemReject = { item: ItemId, };

/**
 * Sends a proposal back to its builder. The new revision passes every gate again.
 */
export type ItemRevise = { item: ItemId, note: string, comments: Array<Comment>, };

/**
 * What an item, or an event of a background job, is about.
 */
export type ItemType = "budget.reached" | "build.completed" | "commands.not_found" | "commands.proposed" | "consent.ended" | "consent.granted" | "consent.refused" | "consent.requested" | "contract.proposed" | "data.damaged" | "disk.full" | "files.added" | "files.needed" | "fix.proposed" | "host.requested" | "job.requested" | "log.unreadable" | "plan.drafted" | "plan.not_updated" | "plan.reworded" | "pull_request.feedback" | "pull_request.pushed" | "forge.unreachable" | "review.completed" | "review.failed" | "review.findings" | "run.ended" | "run.refused" | "task.answered" | "task.blocked" | "task.cancelled" | "task.completed" | "task.decision" | "task.failed" | "task.inconclusive" | "task.interrupted" | "task.proposed" | "task.question" | "task.resumed" | "task.started" | "task.timed_out" | "trial.failed" | "turn.stuck" | "worker.diagnosis" | "worker.needs_input" | "worker.observation" | "worker.reported_failure" | "worker.stalled" | "worker.summary" | "worker.unavailable";

/**
 * Takes a decision back: reverts a landed proposal, returning once that is over, or brings back a
 * rejected or undone one as a new item.
 */
export type ItemUndo = { item: ItemId, with_dependants: boolean, commit: CommitChoices | null, };

export type JobEnd = { at: number, ok: boolean,
/**
 * Nodgate or the person ended it, so it has not failed.
 */
stopped: boolean,
/**
 * The result in a few words: "Asked for changes".
 */
note: Text, };

export type JobId = string;

export type JobKind = { "type": "turn", role: Role, } | { "type": "check" } | { "type": "hook" } | { "type": "evidence" } | { "type": "landing" };

/**
 * Entries from `offset`. With `wait`, an empty page is held back until there is more, the job
 * ends or half a minute passes.
 */
export type JobTranscript = { job: JobId, offset: number, wait: boolean, };

export type JobView = { id: JobId, kind: JobKind, round: number,
/**
 * The worker's name, for an agent turn.
 */
worker: string | null, started_at: number, ended: JobEnd | null, };

export type Landed = { task: TaskId, title: string, commit: CommitId | null, co_author: string | null,
/**
 * Why it does not count as verified, if it does not.
 */
unverified: Text | null, criteria: Array<CriterionEvidence>, };

export type Lang = "en" | "zh" | "ja";

export type Language = { chosen: LanguageChoice, effective: Lang, };

export type LanguageAssign = { project: ProjectId, lang: Lang | null, };

export type LanguageChoice = "system" | "en" | "zh" | "ja";

export type LanguageGet = Record<symbol, never>;

/**
 * With none, the project follows the person's language.
 */
export type LanguageOfProject = { project: ProjectId, };

/**
 * Saves the choice in the person's settings file. Whatever is said from then on follows it.
 */
export type LanguageSet = { chosen: LanguageChoice, };

/**
 * What a review pass is for.
 */
export type Lens = "primary" | "second_opinion" | "adversarial" | "cross_model" | "alignment";

export type Lessons = {
/**
 * Relative to the repository.
 */
path: string, text: string, };

export type LessonsRead = { project: ProjectId, };

/**
 * Saves how `text` differs from `base`, together with whatever the reflector added since.
 */
export type LessonsSave = { project: ProjectId, base: string, text: string, };

export type LogLine = { at: number, spans: Array<Span>, };

export type LogMatches = {
/**
 * Latest first.
 */
lines: Array<LogLine>,
/**
 * Where to search on from. Null once the start of the log was reached.
 */
earlier: number | null, };

export type LogPage = { lines: Array<LogLine>,
/**
 * Where the page before this one ends, and where the next begins. Null if there is none.
 */
earlier: number | null, later: number | null,
/**
 * Changes when the log is replaced by another file, which makes earlier places meaningless.
 */
file: string,
/**
 * The place where the log ends. It falls when the log is emptied.
 */
end: number, version: string,
/**
 * Why it cannot be shown.
 */
problem: string | null, };

export type LogPlace = { "type": "end", unless: string | null, } | { "type": "before", at: number, } | { "type": "from", at: number, };

/**
 * Reading applies to notices only, so that no decision is ever made in passing.
 */
export type Mark = { "type": "read" } | { "type": "unread" } | { "type": "snooze", until: number, } | { "type": "wake" };

/**
 * An installed agent that Nodgate's MCP server can be registered with.
 */
export type McpHost = { id: string, name: string,
/**
 * Its settings file.
 */
file: string, registered: boolean, };

export type McpHosts = Record<symbol, never>;

/**
 * Adds Nodgate's MCP server to an agent's own settings, or takes it out.
 */
export type McpRegister = { host: string, registered: boolean, };

/**
 * A note, a question, an answer or advice. Every agent that works on the task later is told of it.
 */
export type Message = { at: number,
/**
 * "You", "Task 3", "Advisor" or "Hook".
 */
from: Text, to: Text, by_person: boolean, text: Text, };

export type NodeAssignment = {
/**
 * Null if no worker is eligible.
 */
worker_id: WorkerId | null, pinned: boolean, why: string,
/**
 * Who takes over, in order.
 */
fallbacks: Array<WorkerId>, confidence: number, confidence_factors: ConfidenceFactors,
/**
 * Best first, then those that are not eligible.
 */
candidates: Array<Candidate>, risk_manifest: RiskManifest | null, };

export type NodeCheck = { template: string, meaning: string, };

export type NodeFailure = { worker: WorkerId | null, category: FailureCategory, code: FailureCode, message: Text,
/**
 * Another attempt could mend it.
 */
retryable: boolean,
/**
 * It counts against the worker in later assignments.
 */
blamed: boolean, };

export type NodeKind = "probe" | "work" | "verify" | "merge" | "decision" | "wait";

export type NodeReport = { task: TaskId, state: TaskState, waiting: Text | null, worker: WorkerId | null, claims: Claims | null, verified: Array<Proof>, changed_paths: Array<string>,
/**
 * Oldest first.
 */
failures: Array<NodeFailure>, };

/**
 * When a note that is sent now reaches a task's builder.
 */
export type NoteArrival = "next_step" | "after_turn" | "next_turn";

export type NotificationConfigure = { settings: NotificationSettings, };

export type NotificationDone = { through: number, };

/**
 * What there is to announce, leaving out the item that the person is looking at.
 */
export type NotificationNext = { on_screen: ItemId | null, };

export type NotificationSettings = { decisions: boolean, failures: boolean, completions: boolean, quiet_hours: QuietHours | null,
/**
 * Keeps the machine from sleeping while work runs.
 */
keep_awake: boolean, };

/**
 * An observer's opinion. It never ends a background job or changes its state.
 */
export type ObservedStatus = "running" | "needs_input" | "stalled" | "failed" | "completed";

export type ObserverChoice = {
/**
 * A worker's id or kind, or "none". Default: the first worker that can observe, if there is one.
 */
backend: string | null,
/**
 * These two stand in for the worker's own.
 */
model: string | null, program: string | null, };

export type ObserverNote = { status: ObservedStatus, summary: string, recommended_action: string | null, };

/**
 * The consent sheet for watching a background job.
 */
export type ObserverSheet = { recipient: Recipient, classification: Classification,
/**
 * Snapshots are taken of what the command prints, and of those of these that stay ticked.
 */
logs: Array<string>,
/**
 * What the observer is told first, with the lines still to come named in square brackets.
 */
prompt: string,
/**
 * What is sent, how often, and what is kept, in words.
 */
terms: Array<Text>, enforced: Array<Text>, not_enforced: Array<Text>, };

export type PageEvidence = { address: string, phone: Pictures,
/**
 * It does not exist without the change.
 */
is_new: boolean,
/**
 * It looks different, and neither its own file nor the builder said that it would.
 */
unexpected: boolean,
/**
 * New script errors, console errors and failed requests.
 */
errors: Array<Text>,
/**
 * New accessibility violations.
 */
accessibility: Array<Text>, before: string | null, after: string | null,
/**
 * Where they differ.
 */
regions: Array<Region>, };

/**
 * The larger piece of work that a run is part of.
 */
export type Parentage = {
/**
 * A short name, the same for every call that serves one request of the user.
 */
label: string | null,
/**
 * The conversation that asked.
 */
thread: string | null, };

/**
 * Why a task is not doing what its state says.
 */
export type Pause = "stopped" | "needs_you" | "waiting" | "undone";

/**
 * The person's own instructions or skills for an agent, or one of their MCP servers.
 */
export type PersonalExtra = {
/**
 * Such as "claude:skills" or "codex:mcp:docs".
 */
id: string, label: Text,
/**
 * Its files, its command or its address.
 */
detail: string, ticked: boolean, };

/**
 * A place on one of a change's pictures, in pixels.
 */
export type PictureSpot = { picture: string, x: number, y: number, };

/**
 * Paths of PNG files. A side on which the page does not exist has none.
 */
export type Pictures = { before: string | null, after: string | null,
/**
 * Where they differ.
 */
regions: Array<Region>, };

export type Plan = { format: PlanFormat,
/**
 * In file order.
 */
tasks: Array<PlanTask>,
/**
 * The headings that hold tasks or are waiting for some, in file order.
 */
phases: Array<PlanPhase>, problems: Array<PlanProblem>, };

/**
 * Stores a file in the repository and links it from the task on `line` of `base`.
 */
export type PlanAttach = { project: ProjectId, plan: string, base: string, line: number, name: string, base64: string, };

/**
 * Makes one change to `base`, the text that the caller saw, and saves it like `plan/save`.
 */
export type PlanChange = { project: ProjectId, plan: string, base: string, edit: PlanEdit, };

/**
 * The problems of a text that is not saved yet.
 */
export type PlanCheck = { project: ProjectId, plan: string, text: string, };

/**
 * Lines that were changed in two ways. Either outcome keeps every change that does not clash.
 */
export type PlanClash = { places: Array<ClashingLines>,
/**
 * The text that is saved now, on which both outcomes are based.
 */
saved: string, keeping_mine: string, keeping_theirs: string, };

/**
 * Starts an empty plan: the project's own, or with `name` one more in the manifest.
 */
export type PlanCreate = { project: ProjectId, name: string | null, };

/**
 * One change to a plan. `line` is that of the task or phase in the text being changed; a `phase` is
 * a heading's line, and null stands for the end of the plan.
 */
export type PlanEdit = { "type": "add_task", phase: number | null, title: string, } | { "type": "set_title", line: number, title: string, } | { "type": "set_done_when", line: number, done_when: string, } | { "type": "set_depends", line: number, on: Array<string>, } | { "type": "set_status", line: number, status: PlanStatus, } | { "type": "move_task", line: number, up: boolean, } | { "type": "move_to_phase", line: number, phase: number, } | { "type": "place_task", line: number, beside: number, above: boolean, } | { "type": "delete_task", line: number, } | { "type": "attach", line: number, path: string, } | { "type": "detach", line: number, path: string, } | { "type": "add_phase", title: string, } | { "type": "rename_phase", line: number, title: string, } | { "type": "move_phase", line: number, up: boolean, } | { "type": "delete_phase", line: number, };

/**
 * A project's plan file as it is saved now.
 */
export type PlanFile = {
/**
 * Relative to the repository.
 */
path: string, text: string,
/**
 * Differs whenever the path or the text does.
 */
version: string, plan: Plan, graph: PlanGraph, };

export type PlanFormat = "plans-v2" | "plans-v1" | "task-list" | "spec-kit" | "kiro" | "unknown";

/**
 * The work that is left, as a graph.
 */
export type PlanGraph = {
/**
 * One for each task.
 */
nodes: Array<PlanNode>,
/**
 * The chain of tasks that decides how long the work takes, first to last.
 */
longest_path: Array<number>,
/**
 * With one task at a time.
 */
sequential_minutes: number,
/**
 * With an agent free for every task that is ready.
 */
parallel_minutes: number,
/**
 * How many tasks have no estimate, and what each was taken to need.
 */
unestimated: number, assumed_minutes: number, };

/**
 * Named plans, and files in the usual places.
 */
export type PlanList = { project: ProjectId, };

export type PlanListing = { path: string,
/**
 * Its name in `plans/manifest.json`.
 */
name: string | null, };

/**
 * Two sets of changes to one text, put together.
 */
export type PlanMerge = { "type": "merged", text: string, } | { "type": "clash" } & PlanClash;

export type PlanNode = {
/**
 * 0 with no work left; else one more than the latest wave that it waits for. Null for a task in
 * or behind a cycle.
 */
wave: number | null,
/**
 * The tasks that come before it, by what it states or by the order of the file.
 */
after: Array<number>, };

/**
 * When a task may start, apart from the dependencies that it states.
 */
export type PlanOrder = "free" | { "step": number };

export type PlanPhase = { title: string, line: number, };

export type PlanPriority = "high" | "medium" | "low" | "optional";

export type PlanProblem = { line: number, message: string,
/**
 * It keeps a task from running; otherwise it only says how something was read.
 */
blocking: boolean, };

/**
 * The tasks of the plan file `plan` of which a run knows more than the file's status says.
 */
export type PlanProgress = { project: ProjectId, plan: string, };

/**
 * `plan` is a path or a manifest name; without it, the project's plan.
 */
export type PlanRead = { project: ProjectId, plan: string | null, };

/**
 * Brings unsaved typing up to date with a newer saved text. Writes nothing.
 */
export type PlanRebase = { base: string, text: string, saved: string, };

/**
 * Saves how `text` differs from `base`, together with whatever was saved elsewhere since.
 */
export type PlanSave = { project: ProjectId, plan: string, base: string, text: string, };

export type PlanSaving = { "type": "saved",
/**
 * The text that was replaced. Saving it on the base of the new text undoes the change.
 */
before: string, file: PlanFile,
/**
 * Where the task or phase that was changed now starts.
 */
line: number | null, } | { "type": "clash" } & PlanClash;

export type PlanStatus = "todo" | "wip" | "done" | "blocked" | "dropped" | "unknown";

export type PlanTask = {
/**
 * Null where the file gives none.
 */
id: string | null, title: string, status: PlanStatus,
/**
 * What the task itself states, expanded. Null where that is unreadable.
 */
depends: Array<string> | null, line: number,
/**
 * The definition of done; empty where the file gives none.
 */
done_when: string,
/**
 * The heading that the task stands under.
 */
phase: string | null, phase_line: number | null,
/**
 * The task's name in a run: its id, made unique where that is missing or repeated.
 */
key: string,
/**
 * The status as the file spells it.
 */
marker: string,
/**
 * The dependencies as the file spells them.
 */
depends_text: string,
/**
 * The tasks of this file that it, or its phase, says it depends on.
 */
needs: Array<number>,
/**
 * The task that this one is a part of.
 */
parent: number | null, order: PlanOrder,
/**
 * Everything that the file says about the task.
 */
brief: string,
/**
 * Without their brackets: `tdd:required`.
 */
tags: Array<string>, priority: PlanPriority | null,
/**
 * The kind of agent that the plan asks for.
 */
agent: string | null, minutes: number | null,
/**
 * A person must do it.
 */
manual: boolean,
/**
 * Relative to the repository.
 */
attachments: Array<string>, };

/**
 * True as soon as the plan is no longer at `version` (null: missing or unreadable); false after half
 * a minute.
 */
export type PlanWait = { project: ProjectId, plan: string | null, version: string | null, };

/**
 * Something that Nodgate or a project needs of this machine.
 */
export type Prerequisite = { name: string, ready: boolean,
/**
 * No run can succeed without it.
 */
required: boolean,
/**
 * Its version, or what is wrong and what to do.
 */
detail: string,
/**
 * The page of its installer.
 */
download: string | null, };

/**
 * Asks the login shell for its PATH again, and looks for git, the sandbox and a project's tools.
 */
export type PrerequisiteList = { project: ProjectId | null, };

export type Preview = {
/**
 * On this machine.
 */
address: string,
/**
 * The address of the page that the change is about.
 */
page: string, job: JobId, };

/**
 * Opens it in a window, and returns once the person has pointed at a spot there: a comment with no words yet.
 */
export type PreviewPoint = { item: ItemId, };

export type PreviewRead = { item: ItemId, };

/**
 * Runs the project's preview command on a proposal, and returns once it serves. `command` is what the
 * person was shown; asking for it is their consent. It stops when the proposal is decided.
 */
export type PreviewStart = { item: ItemId, command: string,
/**
 * The person typed the command. It becomes the project's once it serves.
 */
typed: boolean, };

export type PreviewStop = { item: ItemId, };

/**
 * Dollars for a million tokens, as the person states them.
 */
export type Prices = {
/**
 * Dollars for a million tokens sent, for an agent that states no cost itself.
 */
input: number,
/**
 * Dollars for a million tokens received.
 */
output: number,
/**
 * Without it, cached tokens cost the same as other input.
 */
cached: number | null, };

/**
 * What the person says of a worker.
 */
export type Profile = { enabled: boolean,
/**
 * From -1 to 1.
 */
preference_bias: number, capabilities: Capabilities, };

/**
 * Gives each entry of a `workers.json` to the worker with its id, else to a free one of its kind. The reply
 * has each entry's id, and the name of the worker that took its capabilities.
 */
export type ProfileImport = { project: ProjectId, text: string, };

export type ProfileList = { project: ProjectId, };

/**
 * With no profile, the worker goes back to the defaults for its kind.
 */
export type ProfileSave = { worker: WorkerId, profile: Profile | null, };

export type ProfileView = { worker: Worker, profile: Profile,
/**
 * It differs from the defaults for its kind.
 */
edited: boolean, record: TrackRecord, };

export type Project = { id: ProjectId, name: string, path: string,
/**
 * The sample, whose only workers are the scripted practice agents.
 */
sample: boolean,
/**
 * Only the person sets it.
 */
classification: Classification, };

/**
 * What `project/init` would write if it were told nothing.
 */
export type ProjectBasics = { project: ProjectId, };

/**
 * Saves in the project's settings which branch its work is merged into.
 */
export type ProjectChooseTrunk = { project: ProjectId, branch: string, };

export type ProjectClassify = { project: ProjectId, classification: Classification, };

/**
 * Clones a repository into a new folder inside `into` or the home folder, and opens it.
 */
export type ProjectClone = { url: string, into: string | null, };

/**
 * Saves the commands in the project's settings file.
 */
export type ProjectConfigure = { project: ProjectId, check: string | null, lint: string | null, build: string | null, setup: string | null, preview: string | null, };

/**
 * Makes a repository for the idea in a new folder inside `into` or the home folder, and opens it.
 */
export type ProjectCreate = { idea: string, into: string | null, };

/**
 * Saves in the project's settings what approving a change does.
 */
export type ProjectDeliver = { project: ProjectId, deliver: Deliver, };

export type ProjectId = string;

export type ProjectInit = { project: ProjectId, basics: Basics, };

/**
 * Most recently opened first. An Inbox item can be the first news of one that another client opened.
 */
export type ProjectList = Record<symbol, never>;

/**
 * Adds the repository around a folder, or finds it again.
 */
export type ProjectOpen = { path: string, };

export type ProjectRead = { project: ProjectId, };

/**
 * Makes a fresh sample project and opens it.
 */
export type ProjectSample = Record<symbol, never>;

export type ProjectStatus = { project: Project,
/**
 * The branch that a new run would land on.
 */
branch: string | null, commands: Commands,
/**
 * Why no run can start in this repository as it is.
 */
problem: Refusal | null, };

/**
 * Tries the project's set-up, commit hooks and checks on its branch, in the sandbox, and returns when they
 * have ended. No agent takes part.
 */
export type ProjectTrial = { project: ProjectId, };

/**
 * Refreshes the installed skills that nobody has edited, or with `check` only says what is out of date.
 */
export type ProjectUpdate = { project: ProjectId, check: boolean, };

/**
 * Something that Nodgate or a reviewer looked at.
 */
export type Proof = { check: string, verdict: Verdict, detail: Text, };

export type Proposal = { task: TaskId, title: string, done_when: string,
/**
 * The builder's own account. It is a claim; the checks and reviews are the evidence.
 */
summary: string,
/**
 * What the builder gave as evidence for the definition of done. Also a claim.
 */
done_evidence: string | null,
/**
 * What Nodgate saw for itself.
 */
proof: Evidence,
/**
 * Markdown, for a task that yields a report instead of a change.
 */
report: string | null, builder: Text,
/**
 * The frozen patch: this commit against its parent.
 */
revision: CommitId,
/**
 * How many times it was sent back before this revision.
 */
fixes: number,
/**
 * Empty when the project has no check, which reads "unchecked".
 */
checks: Array<CheckResult>,
/**
 * It is a task graph's result, so there is no one builder to send it back to.
 */
combined: boolean,
/**
 * For such a result, the checks that ran on its steps, each by itself.
 */
step_checks: Array<CheckResult>, reviews: Array<Review>, flags: Array<RiskFlag>, files: Array<FileChange>,
/**
 * New files and folders that git ignores, which therefore do not land.
 */
ignored: Array<string>,
/**
 * The commit's message, without Nodgate's trailers.
 */
message: string,
/**
 * The person chose to land it without the commit hooks.
 */
hooks_skipped: boolean,
/**
 * The proposals that must land first, in landing order.
 */
builds_on: Array<ProposalRef>,
/**
 * Where several agents have the task, each one's version, this one included. Approving one withdraws the others.
 */
alternatives: Array<Alternative>,
/**
 * The undecided proposals that are withdrawn if this one is turned down.
 */
withdraws: Array<ItemId>,
/**
 * The landed proposals that would have to be undone with it.
 */
dependants: Array<ProposalRef>,
/**
 * Approving it pushes it to a pull request.
 */
by_pull_request: boolean,
/**
 * It was approved, and that cannot be undone here: it went out as a pull request, or merged the work of others.
 */
is_final: boolean,
/**
 * The person let it past gates that it did not pass. It is never shown as verified.
 */
waiver: Waiver | null,
/**
 * What the task's agents have used so far.
 */
usage: Usage | null, state: ProposalState, };

/**
 * Puts a proposal's files in a folder for the person to edit. Edits that are there already stay.
 */
export type ProposalCheckOut = { item: ItemId, };

/**
 * Moves those files to a folder in the project that git ignores, and names it.
 */
export type ProposalClearWay = { item: ItemId, };

/**
 * One file of a proposal's patch, or with `since_viewed`, what changed in it since it was viewed.
 */
export type ProposalDiff = { item: ItemId, path: string, since_viewed: boolean,
/**
 * From 0. Null for every line.
 */
page: number | null,
/**
 * How many unchanged lines stand around each change. Default: 3.
 */
context: number | null, };

export type ProposalDiscardEdits = { item: ItemId, };

/**
 * Puts `text` in place of one line of that folder, counted from 1, which must still read `was`.
 */
export type ProposalEditLine = { item: ItemId, path: string, line: number, was: string, text: string, };

/**
 * That folder, if the proposal's task has one.
 */
export type ProposalEdits = { item: ItemId, };

export type ProposalImage = { item: ItemId, path: string, };

/**
 * The person's files that git ignores, and that the proposal would overwrite.
 */
export type ProposalInTheWay = { item: ItemId, };

/**
 * A proposal's patch as agents may see it, with placeholders for secrets.
 */
export type ProposalPatch = { item: ItemId, };

/**
 * One of the pictures that a proposal's `proof` names, as a `data:` address.
 */
export type ProposalPicture = { item: ItemId, path: string, };

/**
 * Runs a proposal's checks again. It comes back as a new item, with its reviews.
 */
export type ProposalRecheck = { item: ItemId, };

export type ProposalRef = { task: TaskId, title: string, item: ItemId, };

/**
 * Writes the patch, or the report, to the file `to`.
 */
export type ProposalSave = { item: ItemId, to: string, };

export type ProposalState = { "type": "open", obstacle: Failure | null, } | { "type": "landing" } | { "type": "published" } | { "type": "landed", commit: CommitId | null, obstacle: Failure | null, } | { "type": "undoing" } | { "type": "undone", commit: CommitId | null, } | { "type": "rejected" } | { "type": "reviewed" } | { "type": "built" } | { "type": "withdrawn", reason: Text, };

/**
 * Makes a new version of the edits in that folder. It passes every gate again.
 */
export type ProposalTakeEdits = { item: ItemId, };

export type ProposalView = { item: ItemId, path: string, viewed: boolean, };

export type PullComment = { id: string,
/**
 * What a reply is sent to, where the site has threads.
 */
thread: string | null, author: string,
/**
 * A file, with a line if it has one.
 */
place: string | null, text: string, };

/**
 * What a pull request's checks and the project's members ask for.
 */
export type PullFeedback = { failures: Array<CiFailure>, comments: Array<PullComment>, };

/**
 * Merges a task's pull request, if its last commit is still `head`.
 */
export type PullMerge = { run: RunId, task: TaskId, head: CommitId, };

/**
 * Asks the site about a run's pull requests now, and not at the next look.
 */
export type PullRefresh = { run: RunId, };

export type PullRequest = { number: number, address: string, branch: string,
/**
 * The branch that it is to be merged into.
 */
base: string,
/**
 * Its last commit.
 */
head: CommitId,
/**
 * Those of `head`.
 */
checks: Array<CiCheck>,
/**
 * Each colleague's latest verdict.
 */
reviews: Array<PullReview>, };

export type PullReview = { author: string, approves: boolean, };

/**
 * Asked once, on the first consent sheet.
 */
export type Questions = {
/**
 * The ways to narrow the run, narrowest first. Empty where the plan gives no choice.
 */
scopes: Array<ScopeChoice>, waves: Array<Wave>,
/**
 * Null unless every task has an estimate, from the plan or from its builder's usual pace.
 */
estimate: Estimate | null,
/**
 * The tasks that are looked into, read-only, before they are built.
 */
spikes: Array<TaskId>, };

/**
 * In minutes after local midnight. They may pass midnight.
 */
export type QuietHours = { from: number, until: number, };

export type Readiness = { "state": "ready", version: string | null, } | { "state": "signed_out", hint: string, } | { "state": "no_key", hint: string, } | { "state": "missing", hint: string, } | { "state": "unusable", hint: string, };

/**
 * What one agent turn was given. It is stored before the agent starts.
 */
export type Receipt = { job: JobId, at: number, task: TaskId, role: Role, worker: Worker, grant: GrantId,
/**
 * How much was available to it. `receipt/files` lists it.
 */
files: number, bytes: number,
/**
 * The files that it was seen to read. Shell commands can read others unseen.
 */
read: Array<string>,
/**
 * The running total of its conversation, where the agent reports one.
 */
usage: Usage | null, conversation: string | null,
/**
 * Where it connected, and where it was not let through.
 */
hosts: Array<HostVisit>, };

/**
 * What one folder ("" for the top) of a turn's workspace held, folders first.
 */
export type ReceiptFiles = { job: JobId, folder: string, };

export type Recipient = { worker: Worker,
/**
 * What it is asked to be in this run.
 */
roles: Array<Role>,
/**
 * How it is signed in and who pays, in words.
 */
billing: string,
/**
 * Extra folders that it may read and write.
 */
folders: Array<string>,
/**
 * The hosts that it may reach in every role.
 */
hosts: Array<string>, };

/**
 * What a contract run cannot decide by itself.
 */
export type Referral = { "type": "contract", blueprint: Blueprint, challenge: Challenge | null, } | { "type": "findings", findings: Array<Finding>, fixes: Array<Finding>, } | { "type": "draft", tasks: Array<DraftTask>, };

export type Refusal = { code: ErrorCode,
/**
 * The cause, in plain words.
 */
message: Text,
/**
 * The next step.
 */
hint: Text | null, };

/**
 * In pixels.
 */
export type Region = { x: number, y: number, width: number, height: number, };

export type Remaining = { task: string, title: string,
/**
 * Where it stands, in words.
 */
standing: Text, };

export type Replayed = {
/**
 * From 1. Null if every step held.
 */
failed_step: number | null,
/**
 * The path of a picture of where it ended.
 */
picture: string | null,
/**
 * What its commands printed.
 */
output: string, };

export type Report = { summary: RunSummary,
/**
 * In the order that they landed.
 */
landed: Array<Landed>,
/**
 * Distinct files, and lines, over all that landed.
 */
files: number, added: number, removed: number,
/**
 * The plan's open tasks, in this run or not.
 */
remaining: Array<Remaining>, gates: Array<GateTally>,
/**
 * The checks on the branch with everything in. Null until they have run, or if there are none.
 */
closing: Array<CheckResult> | null,
/**
 * A percentage, where the closing checks print one.
 */
coverage: number | null, waves: Array<WaveTime>, estimate: Estimate | null,
/**
 * How long any job was running. Waiting for the person does not count.
 */
working_ms: number,
/**
 * How long the same jobs would have taken one after another.
 */
sequential_ms: number,
/**
 * How many times sooner it was over for running jobs together, to one decimal. Null before any work.
 */
speedup: number | null,
/**
 * Every agent turn, oldest first.
 */
turns: Array<TurnTime>, messages: Array<Message>, usage: Usage | null, };

/**
 * The report as Markdown. With `to`, it is also written to that file.
 */
export type ReportExport = { run: RunId, to: string | null, };

/**
 * The Markdown file that holds the report of a plan's run, once that has ended.
 */
export type ReportFile = { run: RunId, };

export type RequirementCoverage = { id: string, text: string, kind: string, required: boolean, nodes: Array<TaskId>, criteria: Array<string>, };

/**
 * When a provider said that its limit resets.
 */
export type Reset = { at: number,
/**
 * The same in this machine's time zone: "Jan 31, 15:00".
 */
words: string, };

export type Response = "answer" | "question" | "change" | "draft";

/**
 * Points Codex at a provider of the Responses API. Only the three named variables are read from the file.
 */
export type ResponsesProvider = { env_file: string, id: string, name: string, base_url_env: string, model_env: string, api_key_env: string, };

export type Review = { reviewer: Text, lens: Lens,
/**
 * What people call this pass. It is filled in when a proposal or a trail is read, and is not stored.
 */
name?: string, verdict: Verdict,
/**
 * Its objections do not send work back.
 */
advisory: boolean,
/**
 * Reviewed in a fresh context, but by the provider that built it.
 */
same_provider: boolean,
/**
 * The builder's own provider stood in for a reviewer from another one. It never lands by itself.
 */
degraded: boolean, summary: Text, findings: Array<Finding>, citations?: Array<CriterionCitation>, };

/**
 * What its reviewer looks at most closely.
 */
export type ReviewProfile = "static" | "runtime" | "browser" | "ui_rubric";

export type RiskFlag = { kind: RiskKind,
/**
 * Completes "Look closely: ...".
 */
message: Text, paths: Array<string>, };

export type RiskKind = "tests_changed" | "settings_changed" | "dependencies_changed" | "much_deleted" | "security_sensitive" | "adds_key" | "replaces_yours" | "tests_lost" | "unexpected_look" | "page_errors";

export type RiskManifest = {
/**
 * `program:model`.
 */
destination: string, provider: string, fallback_destinations: Array<string>, privacy_zone: string,
/**
 * All that the worker gets, what it may change included. "." is the whole project.
 */
transmitted_paths: Array<string>, write_paths: Array<string>, execution_mode: ExecutionMode, commands: Array<string>, persistent_session: boolean,
/**
 * Whether a result wakes the conversation that asked for it. It never does: it goes to the Inbox.
 */
callback: boolean,
/**
 * Something leaves the machine.
 */
consent_required: boolean, };

export type Role = "builder" | "reviewer" | "advisor" | "planner" | "evaluator" | "observer";

/**
 * One builder turn, with the planning before it and the gates after it.
 */
export type Round = { number: number,
/**
 * None where that of an earlier round stands.
 */
blueprint: Blueprint | null, challenge: Challenge | null,
/**
 * The findings that this round was started to fix.
 */
fixes: Array<Finding>, build: JobId | null, checks: Array<CheckResult>, triage: Triage | null, scores: Scores | null, alignment: Alignment | null, reviews: Array<Review>, };

/**
 * Ends the run's processes now. Finished proposals stay in the Inbox.
 */
export type RunCancel = { run: RunId, };

/**
 * Where the run's set-up commands, checks and hooks connected, oldest first.
 */
export type RunConnections = { run: RunId, };

export type RunId = string;

/**
 * The latest runs, newest first.
 */
export type RunList = { project: ProjectId | null, };

export type RunOptions = {
/**
 * A path, else a name in the plan manifest. Default: the project's plan.
 */
plan: string | null,
/**
 * A task id or a range of them. Default: every open task.
 */
tasks: string | null,
/**
 * How many tasks may be in the hands of agents at once.
 */
parallel: number | null,
/**
 * The id or kind of the worker that builds.
 */
backend: string | null, approve: Approval, external_policy: ExternalPolicy,
/**
 * Default: the project's.
 */
data_classification: Classification | null,
/**
 * The branch to land on, which is made if there is none. Default: the one checked out.
 */
branch: string | null,
/**
 * Approved changes arrive in the person's files, uncommitted.
 */
no_commit: boolean,
/**
 * Default: the project's.
 */
deliver: Deliver | null,
/**
 * The conversation that starts it, for grouping the Inbox.
 */
thread: string | null,
/**
 * The builder that the caller's environment names. It gives way to `backend`.
 */
backend_from_environment: string | null,
/**
 * Takes the default answers to the opening questions.
 */
no_discuss: boolean,
/**
 * Lets a builder use its own automatic permission mode, inside the sandbox.
 */
auto_mode: boolean,
/**
 * Builds and lands nothing: reviews the commits that `tasks` names, else the uncommitted edits,
 * else the last commit.
 */
reviewer_only: boolean,
/**
 * A contract waits for the person to accept it, also where the other options would skip that.
 */
confirm_contract: boolean,
/**
 * The runners that share its jobs, or "local" for this computer's sandbox. Default: the person's own choice.
 */
runners: Array<string>, };

/**
 * A run's state, and each task's worker and what it waits for.
 */
export type RunRead = { run: RunId, };

/**
 * Oldest first.
 */
export type RunReceipts = { run: RunId, };

export type RunReport = { run: RunId, };

export type RunResume = { run: RunId, };

/**
 * Starts a run. Unless a grant covers it, it waits on a consent item.
 */
export type RunStart = { project: ProjectId, options: RunOptions, };

export type RunState = "running" | "waiting" | "succeeded" | "partial" | "failed" | "cancelled";

/**
 * Lets each task finish its current phase, and then starts and lands nothing until `run/resume`.
 */
export type RunStop = { run: RunId, };

export type RunSummary = { id: RunId, project: ProjectId, state: RunState,
/**
 * The plan file, relative to the repository, or for a run without one, its title.
 */
plan: string, branch: string, started_at: number, ended_at: number | null, total: number, done: number,
/**
 * The agents' work that remains, by the plan's estimates or the builders' usual pace. Null unless the
 * run is under way and every task that remains has one of them.
 */
minutes_left: number | null,
/**
 * The consent item that the run waits on.
 */
consent: ItemId | null,
/**
 * Its tasks are the requests of a conversation.
 */
is_conversation: boolean,
/**
 * The person stopped it, and can resume it.
 */
stopped: boolean,
/**
 * Null until it starts, and for a run that has no commands to try.
 */
trial: Trial | null, };

export type RunView = { summary: RunSummary,
/**
 * In plan order.
 */
tasks: Array<TaskView>,
/**
 * The names of the workers that build and review, first choice first.
 */
builders: Array<string>, reviewers: Array<string>,
/**
 * Its tasks end in reports, and nothing lands.
 */
report_only: boolean, check: string | null, parallel: number,
/**
 * Settings that were passed over, in words.
 */
warnings: Array<string>,
/**
 * The last event that this view includes.
 */
seq: number, };

export type RunnerAdd = { runner: RunnerConfig, };

/**
 * Reaches the runner, puts Nodgate's program there, and tries its sandbox. Nothing of a project is sent.
 */
export type RunnerCheck = { id: string, };

/**
 * Removes the copies of projects that it keeps.
 */
export type RunnerClear = { id: string, };

/**
 * A place where jobs may run.
 */
export type RunnerConfig = {
/**
 * Its name, for `--runner`.
 */
id: string,
/**
 * What it is.
 */
kind: RunnerKind,
/**
 * The name that `ssh` takes, or a WSL distribution. Slurm without it uses this computer's `sbatch`.
 */
host: string | null,
/**
 * A container's image. Without it, the project's `devcontainer.json` decides.
 */
image: string | null,
/**
 * The program and its first arguments, in place of `ssh`, `podman`, `docker`, `wsl` or `sbatch`.
 */
command: Array<string>,
/**
 * Further arguments for `podman run`, `docker run` or `sbatch`.
 */
options: Array<string>,
/**
 * How many jobs it runs at once. Without it, a host takes one for each core, a container 4 and Slurm 16.
 */
slots: number | null,
/**
 * Where Nodgate keeps its files on the host. Without it, `.local/share/nodgate-runner` in your home there.
 */
folder: string | null,
/**
 * A Linux build of this version of `nodgate`, for a runner that cannot run this computer's.
 */
program: string | null,
/**
 * How long a host may be out of reach before its tasks move to another of the run's. Without it, 60.
 */
lost_seconds: number | null,
/**
 * Slurm's partition.
 */
partition: string | null,
/**
 * Slurm's time limit for each job, such as "2:00:00".
 */
time: string | null,
/**
 * The memory that Slurm gives each job, such as "16G".
 */
memory: string | null,
/**
 * The GPUs that Slurm gives each job.
 */
gpus: number | null, };

export type RunnerKind = "container" | "wsl" | "ssh" | "slurm";

export type RunnerList = Record<symbol, never>;

export type RunnerListing = { runners: Array<RunnerView>,
/**
 * The hosts that `~/.ssh/config` names.
 */
ssh_hosts: Array<string>,
/**
 * What `runner/set_up_wsl` would run in its new distribution. Null without WSL's program, or with a runner in WSL.
 */
wsl_set_up: Array<string> | null, };

/**
 * Makes it the runner of every run that names none, if it passes a check. Null is this computer's sandbox.
 */
export type RunnerPrefer = { id: string | null, };

export type RunnerRemove = { id: string, };

/**
 * Installs WSL and a distribution of Nodgate's own, and tries it. One that passes becomes the default, if there is none.
 */
export type RunnerSetUpWsl = Record<symbol, never>;

/**
 * What trying a runner found.
 */
export type RunnerTrial = { id: string,
/**
 * Why it cannot take tasks.
 */
problem: Refusal | null,
/**
 * The key that the host showed, if that is the problem. `runner/trust` accepts it.
 */
host_key: HostKey | null,
/**
 * What does not work in its sandbox, in words.
 */
warnings: Array<Text>,
/**
 * How many jobs it runs at once. Zero if it has a problem.
 */
slots: number, };

/**
 * Accepts its host's key, if that has this fingerprint, and checks it again.
 */
export type RunnerTrust = { id: string, fingerprint: string, };

export type RunnerView = { config: RunnerConfig,
/**
 * Where it is, in words.
 */
place: Text,
/**
 * It takes the runs that name no runner.
 */
is_default: boolean, };

export type ScopeChoice = {
/**
 * Tasks of this priority or higher, with those that they depend on.
 */
priority: PlanPriority, tasks: Array<TaskId>, };

/**
 * Each from 1 to 5.
 */
export type Scores = { completeness: number, quality: number, regression: number, design: number,
/**
 * The mean, with the lowest counted twice.
 */
weighted: number, };

/**
 * An API key on its way to the keyring. It is never part of a reply, and does not print.
 */
export type Secret = string;

export type Selection = { "type": "items", items: Array<ItemId>, } | { "type": "matching", filter: InboxFilter, };

/**
 * A server of which each job gets its own, empty one.
 */
export type Service = "postgres" | "redis";

export type SessionEnd = { kind: StopKind, reason: Text, };

export type SetAside = "rejected" | "withdrawn" | "undone";

export type Severity = "critical" | "major" | "minor";

/**
 * A file or folder among those that may be sent.
 */
export type SharedEntry = {
/**
 * Relative to the repository.
 */
path: string, folder: boolean, files: number, bytes: number, };

export type Sheet = { tasks: Array<SheetTask>, questions: Questions | null,
/**
 * A remembered grant covers all of it, so only the questions are asked.
 */
granted: boolean,
/**
 * Every worker that may be used, fallbacks included.
 */
recipients: Array<Recipient>, classification: Classification,
/**
 * How much may be sent. `consent/files` lists it.
 */
files: number, bytes: number, withheld: Array<Withheld>, commands: Array<SheetCommand>,
/**
 * What agents may change, in words.
 */
writes: Array<Text>,
/**
 * What this machine enforces, and what it does not, in words.
 */
enforced: Array<Text>, not_enforced: Array<Text>,
/**
 * What could be exposed, what the provider may keep, and what stays on this machine, in words.
 */
risks: Array<Text>,
/**
 * What the run is likely to use, going by earlier tasks, and the budgets that hold it, in words.
 */
cost: Array<Text>,
/**
 * No sandbox can start here. Running the commands without one needs a yes of its own.
 */
unconfined: boolean,
/**
 * What this asks for beyond an earlier grant, in words. Empty for a first request.
 */
new: Array<Text>,
/**
 * Paths that are unticked.
 */
excluded: Array<string>,
/**
 * Those among them that the person has not seen before, and why they start unticked.
 */
private: Array<Withheld>,
/**
 * Paths that are released as false alarms.
 */
released: Array<string>,
/**
 * Ignored set-up files, such as `.env`, that checks get only if they are ticked.
 */
setup_files: Array<string>, environment: Environment,
/**
 * The package registries for which the person has a token. Set-up gets one only if it is ticked.
 */
registry_tokens: Array<string>,
/**
 * What set-up, builders and commands that use the network may reach.
 */
hosts: Array<AllowedHost>,
/**
 * The hosts that the person has allowed for the whole project.
 */
project_hosts: Array<string>,
/**
 * Whether the branch's history is ticked.
 */
history: boolean,
/**
 * What the person has set up for their agents. An agent gets only what is ticked.
 */
personal: Array<PersonalExtra>,
/**
 * Where its jobs run. Empty for this computer's sandbox.
 */
runners: Array<SheetRunner>, };

export type SheetCommand = {
/**
 * "Checks each change".
 */
purpose: Text, command: string, network: boolean, };

/**
 * What an agent is told when it first takes a part in a task.
 */
export type SheetPrompt = {
/**
 * "Building it".
 */
purpose: string,
/**
 * The workers that may receive it, the first choice first.
 */
recipients: Array<string>,
/**
 * What agents have yet to write is named in square brackets.
 */
text: string, };

/**
 * A runner as the consent sheet shows it.
 */
export type SheetRunner = { id: string,
/**
 * Where it is, in words.
 */
place: Text,
/**
 * What it receives, and what it does not, in words.
 */
terms: Array<Text>,
/**
 * Whether it is ticked to get withheld files, for checks. Null if it is on this computer, and needs no tick.
 */
withheld: boolean | null, };

export type SheetTask = { id: TaskId, title: string,
/**
 * The files attached to it that may be sent.
 */
attachments: Array<string>, depends: Array<TaskId>,
/**
 * The run can go without it, so it can be unticked.
 */
optional: boolean, };

/**
 * Pushes the branch if it is ready and still at `tip`, and opens its pull request.
 */
export type ShipPush = { run: RunId, tip: CommitId, released: Array<string>, };

/**
 * The shipment that `ship/start` began this run for, or else the project's latest.
 */
export type ShipRead = { project: ProjectId, run: RunId | null, };

/**
 * Puts work on a branch of its own on the latest trunk, and starts a run that checks, reviews and fixes it
 * there. The work is the current branch's commits, unless one of the fields names other work. It pushes
 * nothing: once the run has succeeded, the person does that in Nodgate.
 */
export type ShipStart = { project: ProjectId,
/**
 * Something to plan and build first.
 */
requirement: string | null,
/**
 * A finished run, of which only the commits are taken.
 */
run: RunId | null, options: RunOptions, environment: { [key in string]: string }, };

export type ShipState = { "type": "preparing" } | { "type": "not_ready", why: string, } | { "type": "ready" } | { "type": "pushed", request: ShipmentRequest, };

export type Shipment = { run: RunId, title: string, branch: string, trunk: string,
/**
 * Where a push goes, without any sign-in that its address holds.
 */
remote: string | null,
/**
 * What `ship/push` must be given.
 */
tip: CommitId,
/**
 * The subject of each commit that the trunk lacks, oldest first.
 */
commits: Array<string>, state: ShipState,
/**
 * What the person should know before pushing, in words.
 */
warnings: Array<string>,
/**
 * The files in which its commits seem to hold a secret. `ship/push` must be given these too.
 */
secrets: Array<string>,
/**
 * The body of the pull request, in Markdown.
 */
description: string, };

export type ShipmentRequest = { "type": "opened", address: string, } | { "type": "to_open", address: string, why: string, } | { "type": "no_forge" };

export type SkillFile = { host: SkillHost,
/**
 * Relative to the repository.
 */
path: string, state: SkillState, };

/**
 * An agent that the person talks to.
 */
export type SkillHost = "cursor" | "claude" | "codex";

/**
 * With no `hosts`, for all. Only `force` overwrites a file that the person has edited.
 */
export type SkillInstall = { project: ProjectId, hosts: Array<SkillHost>, lang: string | null, force: boolean, };

export type SkillState = "missing" | "current" | "written" | "outdated" | "edited";

/**
 * What the person says beforehand about sending snapshots.
 */
export type SnapshotPolicy = { external_policy: ExternalPolicy, data_classification: Classification, };

export type Span = { text: string, colour: Colour | null, bold: boolean, };

/**
 * The terms of one task, worked out from what the plan says of it.
 */
export type Sprint = { profile: ReviewProfile, risks: Array<SprintRisk>,
/**
 * How often it may be sent back.
 */
fixes: number,
/**
 * A failing test comes before the code.
 */
tests_first: boolean,
/**
 * For its first try.
 */
effort: Effort,
/**
 * For a try after a failure.
 */
effort_after_failure: Effort, };

export type SprintRisk = "needs_spike" | "security_sensitive" | "state_migration" | "ux_regression" | "advisor_required";

/**
 * Who may be given a graph's nodes.
 */
export type Staffing = {
/**
 * The text of a `workers.json`, whose workers build in place of the configured ones.
 */
roster: string | null,
/**
 * A worker's id for a node's id, in place of the best score.
 */
pins: { [key in TaskId]: WorkerId },
/**
 * The id or kind of the only worker that may build.
 */
worker: string | null,
/**
 * The model, or an alias of one, that this worker is to use.
 */
model: string | null,
/**
 * Claude Code's program, in place of the installed one.
 */
claude_command: string | null, responses_provider: ResponsesProvider | null, };

export type StopKind = "vision_complete" | "stop_signal" | "max_tasks" | "consecutive_blocked" | "vision_drift" | "vision_stale" | "budget" | "strategist_failed" | "cancelled";

/**
 * Commands that an agent proposes for a project that has none that work.
 */
export type SuggestedCommands = {
/**
 * The agent's name.
 */
agent: string, setup: string | null, check: string,
/**
 * The agent's own account of them.
 */
reason: string, trial: Trial, };

export type Support = { kind: SupportKind, text: Text, };

export type SupportKind = "test" | "walkthrough" | "picture" | "citation" | "step";

export type TaskAction = "stop" | "resume" | "cancel" | "retry" | "waive" | "note" | "mark_done" | "also_give";

/**
 * Has `worker` build the task too. Each result is proposed, and approving one withdraws the others.
 */
export type TaskAlso = { run: RunId, task: TaskId, worker: WorkerId, };

export type TaskCancel = { run: RunId, task: TaskId, };

/**
 * Tries a blocked node again with more to read. The person is asked before that is shared.
 */
export type TaskContext = { run: RunId, task: TaskId, context_packs: Array<string>, };

export type TaskConversation = {
/**
 * What the builder said of its latest work, whether or not that was offered. It is a claim.
 */
account: string | null,
/**
 * Oldest first.
 */
versions: Array<TaskVersion>,
/**
 * The Inbox item in which the task waits for the person, other than a proposal.
 */
question: ItemId | null, };

export type TaskConversationRead = { run: RunId, task: TaskId, };

/**
 * Counts a blocked or held task as done by the person, unverified.
 */
export type TaskFinish = { run: RunId, task: TaskId, };

/**
 * Unique within a run.
 */
export type TaskId = string;

/**
 * The task's `note_arrival` says when its builder reads it. `interrupt` ends a running turn first, and
 * keeps its work and its conversation.
 */
export type TaskNote = { run: RunId, task: TaskId, text: string, interrupt: boolean, };

/**
 * Where a task of a plan stands in the latest run that has it.
 */
export type TaskProgress = { run: RunId, task: TaskId,
/**
 * As the run has it. The plan may since have other words under that id.
 */
title: string, state: TaskState, pause: Pause | null, };

export type TaskResume = { run: RunId, task: TaskId, };

/**
 * Starts a task again with a fresh budget, and with `worker` as its builder if one is named.
 */
export type TaskRetry = { run: RunId, task: TaskId, worker: WorkerId | null, };

export type TaskState = "pending" | "planning" | "working" | "checking" | "reviewing" | "proposed" | "landing" | "done" | "blocked" | "rejected" | "cancelled";

export type TaskStop = { run: RunId, task: TaskId, };

export type TaskTrail = { task: TaskId, requirement: string, state: TaskState, rounds: Array<Round>, };

/**
 * One time that a task's work was offered.
 */
export type TaskVersion = { item: ItemId,
/**
 * From 1.
 */
number: number, at: number, summary: string,
/**
 * What became of it.
 */
standing: Text,
/**
 * What the person said since the version before.
 */
asked: Array<Text>,
/**
 * The files that the version before changed, and this one does not.
 */
dropped: Array<string>, };

export type TaskView = { id: TaskId, title: string, state: TaskState, pause: Pause | null,
/**
 * The tasks of this run that it builds on.
 */
depends: Array<TaskId>,
/**
 * What it waits for, in words.
 */
waiting: Text | null, builder: Assignment | null, reviewer: Assignment | null,
/**
 * From 1; 0 until it starts.
 */
round: number,
/**
 * Oldest first.
 */
jobs: Array<JobView>,
/**
 * Why it is blocked.
 */
failure: Failure | null,
/**
 * Its latest proposal.
 */
item: ItemId | null, commit: CommitId | null,
/**
 * From its first delivery until it is closed.
 */
pull_request: PullRequest | null,
/**
 * What the person can do with it now.
 */
actions: Array<TaskAction>, sprint: Sprint | null,
/**
 * Oldest first.
 */
messages: Array<Message>, note_arrival: NoteArrival, };

/**
 * Offers a blocked task's last revision as it is, with the reason on record.
 */
export type TaskWaive = { run: RunId, task: TaskId, reason: string, };

export type TestEvidence = { name: string,
/**
 * With the change's tests, and without the rest of it.
 */
before: TestOutcome, after: TestOutcome,
/**
 * It was not even reached without the change, as when its file does not load or compile.
 */
unreached: boolean, };

/**
 * From the best to the worst.
 */
export type TestOutcome = "passed" | "skipped" | "failed";

/**
 * Made by [`text!`](crate::text!), or from a string that is the same in every language.
 */
export type Text = string;

/**
 * At four characters to a token.
 */
export type TokenEstimate = { delegated: number, returned: number, saved: number, };

export type Tone = "plain" | "good" | "bad" | "needs_you";

/**
 * Calls a tool for an agent's conversation in `project`, and gives the reply as JSON text.
 */
export type ToolCall = { project: ProjectId, name: string, arguments: unknown, };

/**
 * What a reply can depend on. Events report the first four; the others change only by a call, or outside Nodgate.
 */
export type Topic = "runs" | "tasks" | "inbox" | "background_jobs" | "projects" | "git" | "plans" | "settings" | "workers" | "grants" | "usage" | "previews" | "edits" | "forges";

export type Totals = { calls: number,
/**
 * How many of the calls reported tokens, and how many have a cost. The sums cover only those.
 */
counted: number, priced: number, input_tokens: number, output_tokens: number, cached_tokens: number, dollars: number, duration_ms: number, kept_out_tokens: number, };

/**
 * A worker's recent attempts that were verified or turned down. Means are per attempt.
 */
export type TrackRecord = { passed: number, failed: number, tokens: number | null, dollars: number | null, latency_ms: number | null, };

/**
 * What tracking a folder with git would take in.
 */
export type Tracking = { files: Array<string>, bytes: number, ignored: Array<Withheld>, };

export type Trail = { run: RunId, threshold: number, tasks: Array<TaskTrail>, autonomous: boolean,
/**
 * Why an autonomous session is not going on.
 */
ending: SessionEnd | null, };

/**
 * Each round of a contract run: its contract, checks, scores and findings. Null for any other run.
 */
export type TrailRead = { run: RunId, };

export type TranscriptPage = { entries: Array<Entry>,
/**
 * The offset of the next page.
 */
next: number,
/**
 * The job is over and nothing follows this page.
 */
ended: boolean, };

/**
 * A failed check, beside the same check on the branch without the change.
 */
export type Triage = { command: string, failed_before: boolean,
/**
 * Lines of its output.
 */
new: Array<string>, already_failing: Array<string>, };

/**
 * The project's commands, tried in the sandbox on the untouched branch.
 */
export type Trial = { running: boolean, setup: CheckResult | null, hooks: CheckResult | null, checks: Array<CheckResult>,
/**
 * What could not even start.
 */
obstacle: Failure | null,
/**
 * The hosts that a failed set-up was refused, and that the person has not said no to.
 */
wanted_hosts: Array<HostRequest>, };

/**
 * Lets a run go on, although its trial found a command that cannot start.
 */
export type TrialSkip = { item: ItemId, };

/**
 * Has an agent look for commands that work. They are tried, and then come as an item of their own.
 */
export type TrialSuggest = { item: ItemId, };

export type TurnTime = { worker: string, role: Role, task: TaskId, started_at: number, duration_ms: number, };

/**
 * A picture or a document that goes with a request.
 */
export type Upload = { name: string, base64: string, };

export type Usage = {
/**
 * Everything that the model was sent, cached or not.
 */
input_tokens: number, output_tokens: number,
/**
 * The part of the input that the provider read from its cache.
 */
cached_tokens: number,
/**
 * An estimate: the agent's own, or else at the prices that the person set. Null unless every part has one.
 */
dollars: number | null, };

/**
 * Newest first, and at most 1,000 at once.
 */
export type UsageCalls = { filter: CallFilter, offset: number, limit: number, };

/**
 * Writes the calls to the file `to` as CSV, and returns how many.
 */
export type UsageExport = { filter: CallFilter, to: string, };

export type UsageGroup = { label: string, totals: Totals, };

export type UsageRead = { filter: CallFilter, };

export type UsageReport = { totals: Totals,
/**
 * Oldest first, labelled as 2027-01-31, with empty days too. At most the last 366.
 */
by_day: Array<UsageGroup>,
/**
 * These three hold at most 50 each, those with the most tokens first.
 */
by_worker: Array<UsageGroup>, by_project: Array<UsageGroup>, by_task: Array<UsageGroup>, };

export type Verdict = "pass" | "fail" | "inconclusive";

export type Viewed = "no" | "yes" | "changed" | "as_before";

/**
 * The four parts of the project's vision, in Markdown.
 */
export type Vision = { goals: string, features: string, constraints: string, non_goals: string, };

export type VisionRead = { project: ProjectId, };

/**
 * Saves the parts that differ from `base`, which the caller saw.
 */
export type VisionSave = { project: ProjectId, base: Vision, vision: Vision, };

export type Waiver = { reason: Text,
/**
 * What was wrong with it.
 */
overruled: Text, at: number, };

export type WalkthroughEvidence = { title: string,
/**
 * In words.
 */
steps: Array<Text>,
/**
 * Null where it could not be replayed.
 */
before: Replayed | null, after: Replayed | null, };

export type Wave = { tasks: Array<WaveTask>, };

export type WaveTask = { id: TaskId, title: string, depends: Array<TaskId>, minutes: number | null, };

export type WaveTime = { tasks: Array<TaskId>,
/**
 * Of its slowest task.
 */
working_ms: number, };

export type Withheld = { path: string, reason: string,
/**
 * The file is shared, with its secrets replaced by placeholders.
 */
masked: boolean,
/**
 * It was only taken for a secret, so the person can release it as a false alarm.
 */
releasable: boolean, };

export type Worker = { id: WorkerId,
/**
 * As people know it: "Claude Code".
 */
name: string, kind: WorkerKind,
/**
 * Who receives the data; "local" if nothing leaves the machine.
 */
provider: string, roles: Array<Role>, model: string | null,
/**
 * A practice agent that follows a script. Its name says so.
 */
scripted: boolean, };

/**
 * Stops a worker's installer, sign-in or test.
 */
export type WorkerAbandon = { worker: WorkerId, };

/**
 * Adds the built-in agent for the provider whose key this is, with that provider's usual model.
 */
export type WorkerAddByKey = { key: Secret, };

export type WorkerId = string;

/**
 * Runs the vendor's installer, and returns when it has ended.
 */
export type WorkerInstall = { worker: WorkerId, };

export type WorkerKind = "claude" | "codex" | "cursor" | "acp" | "api" | "command";

/**
 * Looks for the agents that a project would use, and asks each whether it is signed in.
 */
export type WorkerList = { project: ProjectId | null, };

/**
 * Names a worker's program, by its own path or that of its folder.
 */
export type WorkerLocate = { worker: WorkerId, path: string, };

/**
 * Asks an `api` worker's endpoint for its models, with `key` or else the one that is stored.
 */
export type WorkerModels = { settings: WorkerSettings, key: Secret | null, };

/**
 * Puts a worker first, which makes it the first choice for its roles.
 */
export type WorkerPrefer = { worker: WorkerId, };

/**
 * Removes its key too.
 */
export type WorkerRemove = { worker: WorkerId, };

/**
 * Changes a worker in the person's settings, or adds a `new` one. A `key` goes to the keyring.
 */
export type WorkerSave = { settings: WorkerSettings, key: Secret | null, new: boolean, };

/**
 * What a form can change of a worker. A blank text means the default. Its `env` and its key never
 * leave the daemon.
 */
export type WorkerSettings = { id: WorkerId, kind: WorkerKind,
/**
 * The program and its first arguments, quoted as for a shell.
 */
command: string, provider: string, roles: Array<Role>, model: string,
/**
 * Without one, that of the protocol's own vendor.
 */
url: string | null,
/**
 * Further hosts that it may reach.
 */
allow_hosts: Array<string>, protocol: ApiProtocol,
/**
 * It uses a key from the system's keyring.
 */
keyring: boolean,
/**
 * The variable in which its program expects the key.
 */
key_as: string, prices: Prices | null, };

/**
 * Starts the vendor's sign-in, which opens a browser, and returns when it has ended.
 */
export type WorkerSignIn = { worker: WorkerId, };

export type WorkerStatus = { worker: Worker, readiness: Readiness,
/**
 * How it is signed in and who pays, in words.
 */
billing: string, settings: WorkerSettings,
/**
 * The vendor's command that `worker/install` would run.
 */
installer: string | null,
/**
 * `worker/sign_in` can start its vendor's sign-in.
 */
can_sign_in: boolean, };

/**
 * A start for a new worker.
 */
export type WorkerTemplate = { label: string, about: string, settings: WorkerSettings,
/**
 * Where its vendor hands out keys.
 */
keys_page: string | null, };

export type WorkerTemplates = Record<symbol, never>;

/**
 * Sends the worker one fixed sentence, and nothing of any project.
 */
export type WorkerTest = { worker: WorkerId, };

/**
 * What came of a short real turn, with no project.
 */
export type WorkerTrial = { failure: Failure | null, duration_ms: number, usage: Usage | null, };

export interface Methods {
  "project/open": { params: ProjectOpen; reply: Project };
  "project/clone": { params: ProjectClone; reply: Project };
  "project/create": { params: ProjectCreate; reply: Project };
  "project/sample": { params: ProjectSample; reply: Project };
  "project/list": { params: ProjectList; reply: Array<Project> };
  "project/read": { params: ProjectRead; reply: ProjectStatus };
  "project/configure": { params: ProjectConfigure; reply: ProjectStatus };
  "project/choose_trunk": { params: ProjectChooseTrunk; reply: null };
  "project/trial": { params: ProjectTrial; reply: Trial };
  "project/basics": { params: ProjectBasics; reply: Basics };
  "project/init": { params: ProjectInit; reply: Basics };
  "project/update": { params: ProjectUpdate; reply: Freshness };
  "skill/install": { params: SkillInstall; reply: Array<SkillFile> };
  "vision/read": { params: VisionRead; reply: Vision };
  "vision/save": { params: VisionSave; reply: Vision };
  "project/classify": { params: ProjectClassify; reply: Project };
  "folder/survey": { params: FolderSurvey; reply: Tracking };
  "folder/track": { params: FolderTrack; reply: Project };
  "git/read": { params: GitRead; reply: GitState };
  "git/save": { params: GitSave; reply: GitState };
  "git/identify": { params: GitIdentify; reply: null };
  "git/switch": { params: GitSwitch; reply: GitState };
  "git/pull": { params: GitPull; reply: GitState };
  "git/sort_out": { params: GitSortOut; reply: RunView };
  "git/secrets": { params: GitSecrets; reply: Array<string> };
  "git/push": { params: GitPush; reply: GitState };
  "ship/start": { params: ShipStart; reply: RunView };
  "ship/read": { params: ShipRead; reply: Shipment | null };
  "ship/push": { params: ShipPush; reply: Shipment };
  "forge/read": { params: ForgeRead; reply: ForgeStatus | null };
  "forge/find": { params: ForgeFind; reply: ForgeStatus | null };
  "forge/sign_in": { params: ForgeSignIn; reply: null };
  "project/deliver": { params: ProjectDeliver; reply: null };
  "issue/list": { params: IssueList; reply: Array<IssueListing> };
  "issue/import": { params: IssueImport; reply: Array<ImportedIssue> };
  "pull/refresh": { params: PullRefresh; reply: RunView };
  "pull/merge": { params: PullMerge; reply: RunView };
  "disk/read": { params: DiskRead; reply: DiskUse };
  "disk/free": { params: DiskFree; reply: DiskUse };
  "worker/list": { params: WorkerList; reply: Array<WorkerStatus> };
  "worker/templates": { params: WorkerTemplates; reply: Array<WorkerTemplate> };
  "worker/save": { params: WorkerSave; reply: null };
  "worker/add_by_key": { params: WorkerAddByKey; reply: null };
  "worker/locate": { params: WorkerLocate; reply: null };
  "worker/remove": { params: WorkerRemove; reply: null };
  "worker/prefer": { params: WorkerPrefer; reply: null };
  "worker/models": { params: WorkerModels; reply: Array<string> };
  "worker/test": { params: WorkerTest; reply: WorkerTrial };
  "worker/install": { params: WorkerInstall; reply: null };
  "worker/sign_in": { params: WorkerSignIn; reply: null };
  "worker/abandon": { params: WorkerAbandon; reply: null };
  "prerequisite/list": { params: PrerequisiteList; reply: Array<Prerequisite> };
  "diagnostics/report": { params: DiagnosticsReport; reply: string };
  "usage/read": { params: UsageRead; reply: UsageReport };
  "usage/calls": { params: UsageCalls; reply: Array<AgentCall> };
  "usage/export": { params: UsageExport; reply: number };
  "budget/read": { params: BudgetRead; reply: Budget };
  "budget/save": { params: BudgetSave; reply: Budget };
  "plan/read": { params: PlanRead; reply: PlanFile };
  "plan/progress": { params: PlanProgress; reply: Array<TaskProgress> };
  "plan/list": { params: PlanList; reply: Array<PlanListing> };
  "plan/create": { params: PlanCreate; reply: PlanFile };
  "plan/wait": { params: PlanWait; reply: boolean };
  "plan/edit": { params: PlanChange; reply: PlanSaving };
  "plan/save": { params: PlanSave; reply: PlanSaving };
  "plan/attach": { params: PlanAttach; reply: PlanSaving };
  "plan/merge": { params: PlanRebase; reply: PlanMerge };
  "plan/check": { params: PlanCheck; reply: Array<PlanProblem> };
  "graph/compile": { params: GraphCompile; reply: Compilation };
  "graph/records": { params: GraphRecords; reply: Array<GraphRecordListing> };
  "graph/record": { params: GraphRecordRead; reply: GraphRecord };
  "graph/start": { params: GraphStart; reply: GraphReport };
  "delegation/start": { params: DelegationStart; reply: GraphReport };
  "delegation/compile": { params: DelegationCompile; reply: Compilation };
  "graph/read": { params: GraphRead; reply: GraphReport };
  "graph/node": { params: GraphNodeRead; reply: NodeReport | null };
  "graph/list": { params: GraphList; reply: Array<GraphRunListing> };
  "task/context": { params: TaskContext; reply: RunView };
  "profile/list": { params: ProfileList; reply: Array<ProfileView> };
  "profile/save": { params: ProfileSave; reply: null };
  "profile/import": { params: ProfileImport; reply: Array<[string, string | null]> };
  "tool/call": { params: ToolCall; reply: string };
  "mcp/hosts": { params: McpHosts; reply: Array<McpHost> };
  "mcp/register": { params: McpRegister; reply: Array<McpHost> };
  "run/start": { params: RunStart; reply: RunView };
  "run/read": { params: RunRead; reply: RunView };
  "run/list": { params: RunList; reply: Array<RunSummary> };
  "run/stop": { params: RunStop; reply: RunView };
  "run/resume": { params: RunResume; reply: RunView };
  "run/cancel": { params: RunCancel; reply: RunView };
  "run/report": { params: RunReport; reply: Report };
  "report/export": { params: ReportExport; reply: string };
  "report/file": { params: ReportFile; reply: string | null };
  "run/receipts": { params: RunReceipts; reply: Array<Receipt> };
  "run/connections": { params: RunConnections; reply: Array<CommandReceipt> };
  "receipt/files": { params: ReceiptFiles; reply: Array<SharedEntry> };
  "ask/start": { params: AskStart; reply: RunView };
  "ask/reply": { params: AskReply; reply: RunView };
  "ask/read": { params: AskRead; reply: Conversation };
  "ask/list": { params: AskList; reply: Array<RunSummary> };
  "contract/run": { params: ContractRun; reply: RunView };
  "contract/plan": { params: ContractPlan; reply: RunView };
  "contract/build": { params: ContractBuild; reply: RunView };
  "contract/evaluate": { params: ContractEvaluate; reply: RunView };
  "trail/read": { params: TrailRead; reply: Trail | null };
  "contract/resume": { params: ContractResume; reply: RunView };
  "contract/accept": { params: ContractAccept; reply: null };
  "item/choose": { params: ItemChoose; reply: null };
  "auto/start": { params: AutoStart; reply: RunView };
  "auto/enable": { params: AutoEnable; reply: null };
  "lessons/read": { params: LessonsRead; reply: Lessons };
  "lessons/save": { params: LessonsSave; reply: Lessons };
  "task/stop": { params: TaskStop; reply: RunView };
  "task/resume": { params: TaskResume; reply: RunView };
  "task/cancel": { params: TaskCancel; reply: RunView };
  "task/retry": { params: TaskRetry; reply: RunView };
  "task/also": { params: TaskAlso; reply: RunView };
  "task/waive": { params: TaskWaive; reply: RunView };
  "task/note": { params: TaskNote; reply: RunView };
  "task/conversation": { params: TaskConversationRead; reply: TaskConversation };
  "task/finish": { params: TaskFinish; reply: RunView };
  "job/transcript": { params: JobTranscript; reply: TranscriptPage };
  "workload/start": { params: BackgroundJobStart; reply: BackgroundJobView };
  "workload/rerun": { params: BackgroundJobRerun; reply: BackgroundJobView };
  "workload/request": { params: BackgroundJobRequest; reply: Item };
  "workload/read": { params: BackgroundJobRead; reply: BackgroundJobView };
  "workload/list": { params: BackgroundJobList; reply: Array<BackgroundJobView> };
  "workload/events": { params: BackgroundJobEvents; reply: Array<BackgroundJobEvent> };
  "workload/stop": { params: BackgroundJobStop; reply: BackgroundJobView };
  "workload/diagnose": { params: BackgroundJobDiagnose; reply: BackgroundJobView };
  "workload/log": { params: BackgroundJobLog; reply: LogPage };
  "workload/search": { params: BackgroundJobSearch; reply: LogMatches };
  "attention/read": { params: AttentionRead; reply: Attention };
  "notification/next": { params: NotificationNext; reply: Announcement };
  "notification/done": { params: NotificationDone; reply: null };
  "notification/configure": { params: NotificationConfigure; reply: null };
  "language/get": { params: LanguageGet; reply: Language };
  "language/set": { params: LanguageSet; reply: Language };
  "language/project": { params: LanguageOfProject; reply: Lang | null };
  "language/assign": { params: LanguageAssign; reply: null };
  "inbox/list": { params: InboxList; reply: InboxPage };
  "inbox/project": { params: InboxOfProject; reply: InboxPage };
  "inbox/mark": { params: InboxMark; reply: number };
  "item/read": { params: ItemRead; reply: ItemDetail };
  "item/approve": { params: ItemApprove; reply: Decision };
  "item/reject": { params: ItemReject; reply: null };
  "item/answer": { params: ItemAnswer; reply: null };
  "item/ack": { params: ItemAck; reply: null };
  "item/undo": { params: ItemUndo; reply: Decision };
  "item/revise": { params: ItemRevise; reply: null };
  "inbox/approve": { params: InboxApprove; reply: BulkDecision };
  "inbox/unflagged": { params: InboxUnflagged; reply: Array<ItemId> };
  "trial/skip": { params: TrialSkip; reply: null };
  "trial/suggest": { params: TrialSuggest; reply: null };
  "proposal/recheck": { params: ProposalRecheck; reply: null };
  "proposal/diff": { params: ProposalDiff; reply: FileDiff };
  "proposal/in_the_way": { params: ProposalInTheWay; reply: Array<string> };
  "proposal/clear_way": { params: ProposalClearWay; reply: string };
  "proposal/patch": { params: ProposalPatch; reply: string };
  "proposal/image": { params: ProposalImage; reply: ImagePair };
  "proposal/picture": { params: ProposalPicture; reply: string };
  "proposal/view": { params: ProposalView; reply: null };
  "proposal/check_out": { params: ProposalCheckOut; reply: EditingFolder };
  "proposal/edits": { params: ProposalEdits; reply: EditingFolder | null };
  "proposal/take_edits": { params: ProposalTakeEdits; reply: null };
  "proposal/discard_edits": { params: ProposalDiscardEdits; reply: null };
  "proposal/edit_line": { params: ProposalEditLine; reply: EditingFolder };
  "proposal/save": { params: ProposalSave; reply: null };
  "preview/start": { params: PreviewStart; reply: Preview };
  "preview/read": { params: PreviewRead; reply: Preview | null };
  "preview/point": { params: PreviewPoint; reply: Comment | null };
  "preview/stop": { params: PreviewStop; reply: null };
  "consent/files": { params: ConsentFiles; reply: Array<SharedEntry> };
  "consent/prompts": { params: ConsentPrompts; reply: Array<SheetPrompt> };
  "consent/left_out": { params: ConsentLeftOut; reply: Array<[TaskId, Array<TaskId>]> };
  "grant/list": { params: GrantList; reply: Array<GrantView> };
  "grant/revoke": { params: GrantRevoke; reply: null };
  "hosts/answer": { params: HostsAnswer; reply: null };
  "hosts/list": { params: HostsList; reply: Array<string> };
  "hosts/allow": { params: HostsAllow; reply: null };
  "hosts/forget": { params: HostsForget; reply: null };
  "runner/list": { params: RunnerList; reply: RunnerListing };
  "runner/add": { params: RunnerAdd; reply: null };
  "runner/set_up_wsl": { params: RunnerSetUpWsl; reply: RunnerTrial };
  "runner/remove": { params: RunnerRemove; reply: null };
  "runner/prefer": { params: RunnerPrefer; reply: null };
  "runner/check": { params: RunnerCheck; reply: RunnerTrial };
  "runner/trust": { params: RunnerTrust; reply: RunnerTrial };
  "runner/clear": { params: RunnerClear; reply: null };
}

export const READS: Partial<Record<keyof Methods, Topic[]>> = {
  "project/list": ["projects","inbox"],
  "project/read": ["git","settings"],
  "project/update": ["settings"],
  "vision/read": ["settings"],
  "git/read": ["git"],
  "git/secrets": ["git"],
  "ship/read": ["runs","git"],
  "forge/read": ["forges","settings"],
  "forge/find": ["forges"],
  "issue/list": ["forges"],
  "worker/list": ["workers"],
  "worker/templates": ["workers"],
  "usage/read": ["tasks","usage"],
  "usage/calls": ["tasks","usage"],
  "budget/read": ["settings"],
  "plan/read": ["runs","plans"],
  "plan/progress": ["runs","tasks"],
  "plan/list": ["plans"],
  "graph/compile": ["workers"],
  "graph/records": ["workers"],
  "profile/list": ["workers"],
  "mcp/hosts": ["settings"],
  "run/read": [],
  "run/list": ["runs"],
  "run/report": ["runs","plans"],
  "run/receipts": ["tasks"],
  "run/connections": ["tasks","runs"],
  "receipt/files": [],
  "ask/read": ["runs","tasks"],
  "ask/list": ["runs"],
  "trail/read": ["runs","tasks"],
  "lessons/read": ["settings"],
  "task/conversation": ["tasks","inbox"],
  "workload/read": ["background_jobs"],
  "workload/list": ["background_jobs"],
  "workload/events": ["background_jobs"],
  "language/project": ["settings"],
  "inbox/list": ["inbox"],
  "item/read": ["inbox"],
  "proposal/diff": [],
  "proposal/in_the_way": ["git"],
  "proposal/image": [],
  "proposal/picture": [],
  "proposal/edits": ["edits"],
  "preview/read": ["previews"],
  "consent/files": [],
  "grant/list": ["runs","background_jobs","grants"],
  "hosts/list": ["grants","inbox"],
  "runner/list": ["settings"],
};

export const CHANGES: Partial<Record<keyof Methods, Topic[]>> = {
  "project/open": ["projects"],
  "project/clone": ["projects"],
  "project/create": ["projects"],
  "project/sample": ["projects"],
  "project/configure": ["settings"],
  "project/choose_trunk": ["settings","git"],
  "skill/install": ["settings"],
  "vision/save": ["settings"],
  "project/classify": ["projects"],
  "folder/track": ["projects"],
  "git/save": ["git","plans"],
  "git/identify": ["git"],
  "git/switch": ["git","plans"],
  "git/pull": ["git","plans"],
  "git/push": ["git"],
  "ship/push": ["git"],
  "forge/sign_in": ["forges"],
  "project/deliver": ["settings"],
  "issue/import": ["plans"],
  "pull/merge": ["git"],
  "worker/save": ["workers"],
  "worker/add_by_key": ["workers"],
  "worker/locate": ["workers"],
  "worker/remove": ["workers"],
  "worker/prefer": ["workers"],
  "worker/test": ["usage"],
  "worker/install": ["workers"],
  "worker/sign_in": ["workers"],
  "budget/save": ["settings"],
  "plan/create": ["plans"],
  "profile/save": ["workers"],
  "profile/import": ["workers"],
  "mcp/register": ["settings"],
  "item/choose": ["plans"],
  "auto/enable": ["settings"],
  "lessons/save": ["settings"],
  "workload/stop": ["background_jobs"],
  "language/assign": ["settings"],
  "proposal/clear_way": ["git"],
  "proposal/view": ["inbox"],
  "proposal/check_out": ["edits"],
  "proposal/take_edits": ["edits"],
  "proposal/discard_edits": ["edits"],
  "proposal/edit_line": ["edits"],
  "preview/start": ["previews","settings"],
  "preview/point": [],
  "preview/stop": ["previews"],
  "grant/revoke": ["grants"],
  "hosts/answer": ["grants"],
  "hosts/allow": ["grants"],
  "hosts/forget": ["grants"],
  "runner/add": ["settings"],
  "runner/set_up_wsl": ["settings"],
  "runner/remove": ["settings"],
  "runner/prefer": ["settings"],
};

export const REPORTS: Record<EventBody["type"], Topic[]> = {
  "run_changed": ["runs"],
  "task_changed": ["tasks"],
  "task_removed": ["tasks"],
  "item_changed": ["inbox"],
  "inbox_changed": ["inbox"],
  "workload_changed": ["background_jobs"],
  "milestone": [],
};
