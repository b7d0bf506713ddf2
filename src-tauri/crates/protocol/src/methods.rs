//! The one table of methods. It yields each request type, the daemon's dispatch and the window's
//! TypeScript types. Names are `resource/verb`.
//!
//! A method is for the person alone, unless its row ends in `=> tool "name"`. Then an agent can call it over
//! MCP too, with its comment as the description, so its reply must hold nothing that a grant could withhold.
//!
//! A row also says when a reply that a client keeps is out of date. `=> reads [..]` names the [`Topic`]s that the
//! reply depends on; with none, it never needs reading again. `=> changes [..]` names those that the call
//! changes and that neither an event nor its own reply reports.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::*;

pub trait Method: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;
}

/// The daemon's side of one method.
pub trait Handle<M: Method> {
    fn handle(&self, request: M) -> Result<M::Reply>;
}

fn serve<M: Method>(handler: &impl Handle<M>, params: Value) -> Result<Value> {
    let request = serde_json::from_value(params).map_err(|cause| {
        Error::new(ErrorCode::BadUsage, t!("Bad request to {method}: {cause}", method = M::NAME))
    })?;
    serde_json::to_value(handler.handle(request)?).context("encode the reply")
}

fn schema<M: schemars::JsonSchema>() -> Value {
    let settings =
        schemars::generate::SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<M>().into()
}

macro_rules! methods {
    ($(
        $(#[$doc:meta])* $name:literal $request:ident { $($fields:tt)* } -> $reply:ty
        $(=> tool $tool:literal)? $(=> reads [$($reads:ident),*])? $(=> changes [$($changes:ident),*])?;
    )*) => {
        $(
            nouns! { $(#[$doc])* pub struct $request { $($fields)* } }

            impl Method for $request {
                const NAME: &'static str = $name;
                type Reply = $reply;
            }
        )*

        pub fn dispatch<H>(handler: &H, method: &str, params: Value) -> Result<Value>
        where
            $(H: Handle<$request>,)*
        {
            match method {
                $($name => serve::<$request>(handler, params),)*
                _ => Err(Error::new(ErrorCode::BadUsage, t!("There is no method {method}."))),
            }
        }

        /// Each tool's name, its method, and the schema of that method's request.
        pub fn tools() -> Vec<(&'static str, &'static str, Value)> {
            vec![$($(($tool, $name, schema::<$request>()),)?)*]
        }

        #[cfg(test)]
        pub(crate) fn declare_all(module: &mut crate::typescript::Module) {
            $(
                module.method::<$request, $reply>($name);
                $(module.reads.push(($name, vec![$(Topic::$reads),*]));)?
                $(module.changes.push(($name, vec![$(Topic::$changes),*]));)?
            )*
        }
    };
}

methods! {
    /// Adds the repository around a folder, or finds it again.
    "project/open" ProjectOpen { pub path: String } -> Project => changes [Projects];
    /// Clones a repository into a new folder inside `into` or the home folder, and opens it.
    "project/clone" ProjectClone { pub url: String, pub into: Option<String> } -> Project => changes [Projects];
    /// Makes a repository for the idea in a new folder inside `into` or the home folder, and opens it.
    "project/create" ProjectCreate { pub idea: String, pub into: Option<String> } -> Project => changes [Projects];
    /// Makes a fresh sample project and opens it.
    "project/sample" ProjectSample {} -> Project => changes [Projects];
    /// Most recently opened first. An Inbox item can be the first news of one that another client opened.
    "project/list" ProjectList {} -> Vec<Project> => reads [Projects, Inbox];
    "project/read" ProjectRead { pub project: ProjectId } -> ProjectStatus => reads [Git, Settings];
    /// Saves the commands in the project's settings file.
    "project/configure" ProjectConfigure {
        pub project: ProjectId,
        pub check: Option<String>,
        pub lint: Option<String>,
        pub build: Option<String>,
        pub setup: Option<String>,
        pub preview: Option<String>,
    } -> ProjectStatus => changes [Settings];
    /// Saves in the project's settings which branch its work is merged into.
    "project/choose_trunk" ProjectChooseTrunk { pub project: ProjectId, pub branch: String } -> () => changes [Settings, Git];
    /// Tries the project's set-up, commit hooks and checks on its branch, in the sandbox, and returns when they
    /// have ended. No agent takes part.
    "project/trial" ProjectTrial { pub project: ProjectId } -> Trial;
    /// What `project/init` would write if it were told nothing.
    "project/basics" ProjectBasics { pub project: ProjectId } -> Basics;
    "project/init" ProjectInit { pub project: ProjectId, pub basics: Basics } -> Basics;
    /// Refreshes the installed skills that nobody has edited, or with `check` only says what is out of date.
    "project/update" ProjectUpdate { pub project: ProjectId, pub check: bool } -> Freshness => reads [Settings];
    /// With no `hosts`, for all. Only `force` overwrites a file that the person has edited.
    "skill/install" SkillInstall {
        pub project: ProjectId,
        pub hosts: Vec<SkillHost>,
        pub lang: Option<String>,
        pub force: bool,
    } -> Vec<SkillFile> => changes [Settings];
    "vision/read" VisionRead { pub project: ProjectId } -> Vision => reads [Settings];
    /// Saves the parts that differ from `base`, which the caller saw.
    "vision/save" VisionSave { pub project: ProjectId, pub base: Vision, pub vision: Vision } -> Vision => changes [Settings];
    "project/classify" ProjectClassify { pub project: ProjectId, pub classification: Classification } -> Project => changes [Projects];

    /// What `folder/track` would take in, for a folder that is no repository.
    "folder/survey" FolderSurvey { pub path: String } -> Tracking;
    /// Makes a folder a repository with one commit, ignoring secrets and dependencies, and opens it.
    "folder/track" FolderTrack { pub path: String } -> Project => changes [Projects];

    "git/read" GitRead { pub project: ProjectId } -> GitState => reads [Git];
    /// Commits the person's edits: those to `paths`, or without any, all that are not doubtful.
    "git/save" GitSave { pub project: ProjectId, pub message: Option<String>, pub paths: Option<Vec<String>> } -> GitState => changes [Git, Plans];
    /// Keeps a name and address for commits where git has none. Git's own settings stay as they are.
    "git/identify" GitIdentify { pub identity: Identity } -> () => changes [Git];
    /// Makes the branch if there is none of that name.
    "git/switch" GitSwitch { pub project: ProjectId, pub branch: String } -> GitState => changes [Git, Plans];
    /// Merges in the remote's commits. On a conflict nothing changes.
    "git/pull" GitPull { pub project: ProjectId } -> GitState => changes [Git, Plans];
    /// Starts a run in which an agent merges commits that clash. It lands as a merge once the person approves.
    "git/sort_out" GitSortOut { pub project: ProjectId, pub options: RunOptions } -> RunView;
    /// The files in which the commits that `git/push` would send seem to hold a secret.
    "git/secrets" GitSecrets { pub project: ProjectId } -> Vec<String> => reads [Git];
    /// Sends nothing unless every file that `git/secrets` names is `released`.
    "git/push" GitPush { pub project: ProjectId, #[serde(default)] pub released: Vec<String> } -> GitState => changes [Git];

    /// Puts work on a branch of its own on the latest trunk, and starts a run that checks, reviews and fixes it
    /// there. The work is the current branch's commits, unless one of the fields names other work. It pushes
    /// nothing: once the run has succeeded, the person does that in Nodgate.
    "ship/start" ShipStart {
        pub project: ProjectId,
        /// Something to plan and build first.
        pub requirement: Option<String>,
        /// A finished run, of which only the commits are taken.
        pub run: Option<RunId>,
        #[serde(default)]
        #[schemars(skip)]
        pub options: RunOptions,
        #[serde(default)]
        #[schemars(skip)]
        pub environment: BTreeMap<String, String>,
    } -> RunView => tool "ship";
    /// The shipment that `ship/start` began this run for, or else the project's latest.
    "ship/read" ShipRead { pub project: ProjectId, pub run: Option<RunId> } -> Option<Shipment> => reads [Runs, Git];
    /// Pushes the branch if it is ready and still at `tip`, and opens its pull request.
    "ship/push" ShipPush { pub run: RunId, pub tip: CommitId, #[serde(default)] pub released: Vec<String> } -> Shipment => changes [Git];

    /// Null for a project whose remote is no hosting site.
    "forge/read" ForgeRead { pub project: ProjectId } -> Option<ForgeStatus> => reads [Forges, Settings];
    /// The same for the address of a repository that is still to be cloned.
    "forge/find" ForgeFind { pub address: String } -> Option<ForgeStatus> => reads [Forges];
    /// Tries a token at the site, and keeps it in the keyring. Without one, the token there is forgotten.
    "forge/sign_in" ForgeSignIn { pub url: String, pub kind: ForgeKind, pub token: Option<Secret> } -> () => changes [Forges];
    /// Saves in the project's settings what approving a change does.
    "project/deliver" ProjectDeliver { pub project: ProjectId, pub deliver: Deliver } -> () => changes [Settings];
    /// The latest open issues of the project's site.
    "issue/list" IssueList { pub project: ProjectId } -> Vec<IssueListing> => reads [Forges];
    /// Adds issues to the plan as tasks, or brings their tasks up to date.
    "issue/import" IssueImport { pub project: ProjectId, pub plan: Option<String>, pub addresses: Vec<String> } -> Vec<ImportedIssue> => changes [Plans];
    /// Asks the site about a run's pull requests now, and not at the next look.
    "pull/refresh" PullRefresh { pub run: RunId } -> RunView;
    /// Merges a task's pull request, if its last commit is still `head`.
    "pull/merge" PullMerge { pub run: RunId, pub task: TaskId, pub head: CommitId } -> RunView => changes [Git];

    "disk/read" DiskRead {} -> DiskUse;
    /// Removes idle workspaces and the logs of runs that are over. Unlanded work stays.
    "disk/free" DiskFree {} -> DiskUse;

    /// Looks for the agents that a project would use, and asks each whether it is signed in.
    "worker/list" WorkerList { pub project: Option<ProjectId> } -> Vec<WorkerStatus> => reads [Workers];
    "worker/templates" WorkerTemplates {} -> Vec<WorkerTemplate> => reads [Workers];
    /// Changes a worker in the person's settings, or adds a `new` one. A `key` goes to the keyring.
    "worker/save" WorkerSave { pub settings: WorkerSettings, pub key: Option<Secret>, pub new: bool } -> () => changes [Workers];
    /// Adds the built-in agent for the provider whose key this is, with that provider's usual model.
    "worker/add_by_key" WorkerAddByKey { pub key: Secret } -> () => changes [Workers];
    /// Names a worker's program, by its own path or that of its folder.
    "worker/locate" WorkerLocate { pub worker: WorkerId, pub path: String } -> () => changes [Workers];
    /// Removes its key too.
    "worker/remove" WorkerRemove { pub worker: WorkerId } -> () => changes [Workers];
    /// Puts a worker first, which makes it the first choice for its roles.
    "worker/prefer" WorkerPrefer { pub worker: WorkerId } -> () => changes [Workers];
    /// Asks an `api` worker's endpoint for its models, with `key` or else the one that is stored.
    "worker/models" WorkerModels { pub settings: WorkerSettings, pub key: Option<Secret> } -> Vec<String>;
    /// Sends the worker one fixed sentence, and nothing of any project.
    "worker/test" WorkerTest { pub worker: WorkerId } -> WorkerTrial => changes [Usage];
    /// Runs the vendor's installer, and returns when it has ended.
    "worker/install" WorkerInstall { pub worker: WorkerId } -> () => changes [Workers];
    /// Starts the vendor's sign-in, which opens a browser, and returns when it has ended.
    "worker/sign_in" WorkerSignIn { pub worker: WorkerId } -> () => changes [Workers];
    /// Stops a worker's installer, sign-in or test.
    "worker/abandon" WorkerAbandon { pub worker: WorkerId } -> ();
    /// Asks the login shell for its PATH again, and looks for git, the sandbox and a project's tools.
    "prerequisite/list" PrerequisiteList { pub project: Option<ProjectId> } -> Vec<Prerequisite>;
    /// What to send with a bug report, as text, which is also written to the file `to`. It holds no key, no
    /// path of the person's and nothing of a project.
    "diagnostics/report" DiagnosticsReport { pub to: Option<String> } -> String;

    "usage/read" UsageRead { pub filter: CallFilter } -> UsageReport => reads [Tasks, Usage];
    /// Newest first, and at most 1,000 at once.
    "usage/calls" UsageCalls { pub filter: CallFilter, pub offset: u32, pub limit: u32 } -> Vec<AgentCall> => reads [Tasks, Usage];
    /// Writes the calls to the file `to` as CSV, and returns how many.
    "usage/export" UsageExport { pub filter: CallFilter, pub to: String } -> u32;
    "budget/read" BudgetRead {} -> Budget => reads [Settings];
    /// Runs that are paused for a budget look again.
    "budget/save" BudgetSave { pub budget: Budget } -> Budget => changes [Settings];

    /// `plan` is a path or a manifest name; without it, the project's plan.
    "plan/read" PlanRead { pub project: ProjectId, pub plan: Option<String> } -> PlanFile => reads [Runs, Plans];
    /// The tasks of the plan file `plan` of which a run knows more than the file's status says.
    "plan/progress" PlanProgress { pub project: ProjectId, pub plan: String } -> Vec<TaskProgress> => reads [Runs, Tasks];
    /// Named plans, and files in the usual places.
    "plan/list" PlanList { pub project: ProjectId } -> Vec<PlanListing> => reads [Plans];
    /// Starts an empty plan: the project's own, or with `name` one more in the manifest.
    "plan/create" PlanCreate { pub project: ProjectId, pub name: Option<String> } -> PlanFile => changes [Plans];
    /// True as soon as the plan is no longer at `version` (null: missing or unreadable); false after half
    /// a minute.
    "plan/wait" PlanWait { pub project: ProjectId, pub plan: Option<String>, pub version: Option<String> } -> bool;
    /// Makes one change to `base`, the text that the caller saw, and saves it like `plan/save`.
    "plan/edit" PlanChange {
        pub project: ProjectId,
        pub plan: String,
        pub base: String,
        pub edit: PlanEdit,
    } -> PlanSaving;
    /// Saves how `text` differs from `base`, together with whatever was saved elsewhere since.
    "plan/save" PlanSave { pub project: ProjectId, pub plan: String, pub base: String, pub text: String } -> PlanSaving;
    /// Stores a file in the repository and links it from the task on `line` of `base`.
    "plan/attach" PlanAttach {
        pub project: ProjectId,
        pub plan: String,
        pub base: String,
        pub line: u32,
        pub name: String,
        pub base64: String,
    } -> PlanSaving;
    /// Brings unsaved typing up to date with a newer saved text. Writes nothing.
    "plan/merge" PlanRebase { pub base: String, pub text: String, pub saved: String } -> PlanMerge;
    /// The problems of a text that is not saved yet.
    "plan/check" PlanCheck { pub project: ProjectId, pub plan: String, pub text: String } -> Vec<PlanProblem>;

    /// Checks a task graph and gives each node a worker, with scores, checks and risks. It lists every
    /// problem with its JSON path, calls no model and starts nothing. A graph with no problem is recorded.
    "graph/compile" GraphCompile {
        pub project: ProjectId,
        /// The document, or a string that holds its text.
        #[ts(type = "unknown")]
        pub task_graph: Value,
        #[serde(default)]
        pub staffing: Staffing,
        #[serde(default)]
        pub external_policy: ExternalPolicy,
    } -> Compilation => tool "decompose" => reads [Workers];
    /// The task graphs that were last compiled without a problem, newest first.
    "graph/records" GraphRecords { pub project: ProjectId } -> Vec<GraphRecordListing> => reads [Workers];
    "graph/record" GraphRecordRead { pub project: ProjectId, pub record: String } -> GraphRecord;
    /// Runs a task graph: each node is verified, and then their combined result. It returns at once. The person
    /// is asked before anything is shared, and gets the result as one proposal. Follow it with run_report.
    "graph/start" GraphStart {
        pub project: ProjectId,
        #[ts(type = "unknown")]
        pub task_graph: Value,
        #[serde(default)]
        pub staffing: Staffing,
        #[serde(default)]
        pub parent: Parentage,
        /// How many nodes workers may have at once. Default: 1.
        pub max_parallel: Option<u32>,
        #[schemars(skip)]
        pub options: Option<RunOptions>,
    } -> GraphReport => tool "graph_run";
    /// Hands one bounded question or change to a worker. It returns at once, with a warning if that costs more
    /// than it saves. The person is asked before anything is shared. Follow it with run_report.
    "delegation/start" DelegationStart {
        pub project: ProjectId,
        pub task: Delegation,
        #[serde(default)]
        pub staffing: Staffing,
        #[serde(default)]
        pub parent: Parentage,
        #[schemars(skip)]
        pub options: Option<RunOptions>,
    } -> GraphReport => tool "delegate";
    "delegation/compile" DelegationCompile {
        pub project: ProjectId,
        pub task: Delegation,
        pub staffing: Staffing,
        pub external_policy: ExternalPolicy,
    } -> Compilation;
    /// The results of a task graph or a delegated task: for each node, what its worker claims, what was
    /// verified, and its failures.
    "graph/read" GraphRead {
        pub run: RunId,
        /// Holds the reply back for up to 45 seconds, until the run has ended or needs the person.
        #[serde(default)]
        pub wait: bool,
    } -> GraphReport => tool "run_report";
    /// Null for a task that is not a node of a task graph.
    "graph/node" GraphNodeRead { pub run: RunId, pub task: TaskId } -> Option<NodeReport>;
    /// The latest task graphs and delegated tasks, or those with this label or from this conversation.
    "graph/list" GraphList { pub project: ProjectId, #[serde(default)] pub parent: Parentage } -> Vec<GraphRunListing> => tool "list_delegations";
    /// Tries a blocked node again with more to read. The person is asked before that is shared.
    "task/context" TaskContext { pub run: RunId, pub task: TaskId, pub context_packs: Vec<String> } -> RunView;
    "profile/list" ProfileList { pub project: ProjectId } -> Vec<ProfileView> => reads [Workers];
    /// With no profile, the worker goes back to the defaults for its kind.
    "profile/save" ProfileSave { pub worker: WorkerId, pub profile: Option<Profile> } -> () => changes [Workers];
    /// Gives each entry of a `workers.json` to the worker with its id, else to a free one of its kind. The reply
    /// has each entry's id, and the name of the worker that took its capabilities.
    "profile/import" ProfileImport { pub project: ProjectId, pub text: String } -> Vec<(String, Option<String>)> => changes [Workers];
    /// Calls a tool for an agent's conversation in `project`, and gives the reply as JSON text.
    "tool/call" ToolCall { pub project: ProjectId, pub name: String, #[ts(type = "unknown")] pub arguments: Value } -> String;
    "mcp/hosts" McpHosts {} -> Vec<McpHost> => reads [Settings];
    /// Adds Nodgate's MCP server to an agent's own settings, or takes it out.
    "mcp/register" McpRegister { pub host: String, pub registered: bool } -> Vec<McpHost> => changes [Settings];

    /// Starts a run. Unless a grant covers it, it waits on a consent item.
    "run/start" RunStart { pub project: ProjectId, pub options: RunOptions } -> RunView;
    /// A run's state, and each task's worker and what it waits for.
    "run/read" RunRead { pub run: RunId } -> RunView => tool "run_status" => reads [];
    /// The latest runs, newest first.
    "run/list" RunList { pub project: Option<ProjectId> } -> Vec<RunSummary> => tool "list_runs" => reads [Runs];
    /// Lets each task finish its current phase, and then starts and lands nothing until `run/resume`.
    "run/stop" RunStop { pub run: RunId } -> RunView;
    "run/resume" RunResume { pub run: RunId } -> RunView;
    /// Ends the run's processes now. Finished proposals stay in the Inbox.
    "run/cancel" RunCancel { pub run: RunId } -> RunView;
    "run/report" RunReport { pub run: RunId } -> Report => reads [Runs, Plans];
    /// The report as Markdown. With `to`, it is also written to that file.
    "report/export" ReportExport { pub run: RunId, pub to: Option<String> } -> String;
    /// The Markdown file that holds the report of a plan's run, once that has ended.
    "report/file" ReportFile { pub run: RunId } -> Option<String>;
    /// Oldest first.
    "run/receipts" RunReceipts { pub run: RunId } -> Vec<Receipt> => reads [Tasks];
    /// Where the run's set-up commands, checks and hooks connected, oldest first.
    "run/connections" RunConnections { pub run: RunId } -> Vec<CommandReceipt> => reads [Tasks, Runs];
    /// What one folder ("" for the top) of a turn's workspace held, folders first.
    "receipt/files" ReceiptFiles { pub job: JobId, pub folder: String } -> Vec<SharedEntry> => reads [];

    /// Asks for something in the person's own words. An agent answers, asks back, makes one small change, or drafts
    /// tasks for the plan in `options`.
    "ask/start" AskStart {
        pub project: ProjectId,
        pub text: String,
        pub files: Vec<Upload>,
        pub options: RunOptions,
    } -> RunView;
    /// Goes on with a conversation. While its last request is open, the message belongs to that one.
    "ask/reply" AskReply { pub run: RunId, pub text: String, pub files: Vec<Upload> } -> RunView;
    "ask/read" AskRead { pub run: RunId } -> Conversation => reads [Runs, Tasks];
    /// The project's conversations, newest first.
    "ask/list" AskList { pub project: ProjectId } -> Vec<RunSummary> => reads [Runs];

    /// Takes a requirement through planning, building, checks and review. It returns at once with the run;
    /// the person gives consent, accepts the contract and approves the change in the Inbox.
    "contract/run" ContractRun {
        pub project: ProjectId,
        pub requirement: String,
        #[serde(default)]
        #[schemars(skip)]
        pub options: RunOptions,
        #[serde(default)]
        #[schemars(skip)]
        pub environment: BTreeMap<String, String>,
    } -> RunView => tool "run_contract";
    /// Has a spec and a contract written for a requirement and read adversarially, and builds nothing. It
    /// returns at once with the run.
    "contract/plan" ContractPlan {
        pub project: ProjectId,
        pub requirement: String,
        #[serde(default)]
        #[schemars(skip)]
        pub options: RunOptions,
        #[serde(default)]
        #[schemars(skip)]
        pub environment: BTreeMap<String, String>,
    } -> RunView => tool "plan_contract";
    /// Builds an agreed contract and runs the checks. The work is kept for evaluate_change. It returns at once with the run.
    "contract/build" ContractBuild {
        pub project: ProjectId,
        /// The task that the contract was planned for, such as task-001. Default: the latest.
        pub task: Option<TaskId>,
        #[serde(default)]
        #[schemars(skip)]
        pub options: RunOptions,
        #[serde(default)]
        #[schemars(skip)]
        pub environment: BTreeMap<String, String>,
    } -> RunView => tool "build_contract";
    /// Gives work the three review passes and Fix-First, whose fixes wait for approval. It returns at once with the run.
    "contract/evaluate" ContractEvaluate {
        pub project: ProjectId,
        /// A task that was only built, whose work is evaluated; or one whose contract the work is held to.
        pub task: Option<TaskId>,
        /// A commit or a range. Default: the uncommitted edits, else the last commit.
        pub commits: Option<String>,
        #[serde(default)]
        #[schemars(skip)]
        pub options: RunOptions,
        #[serde(default)]
        #[schemars(skip)]
        pub environment: BTreeMap<String, String>,
    } -> RunView => tool "evaluate_change";
    /// Each round of a contract run: its contract, checks, scores and findings. Null for any other run.
    "trail/read" TrailRead { pub run: RunId } -> Option<Trail> => tool "contract_trail" => reads [Runs, Tasks];
    /// Goes on with the latest unfinished contract run, or the latest for that requirement.
    "contract/resume" ContractResume { pub project: ProjectId, pub autonomous: bool, pub requirement: Option<String> } -> RunView;
    /// Accepts a contract as the person edited it.
    "contract/accept" ContractAccept { pub item: ItemId, pub blueprint: Blueprint } -> ();
    /// Picks findings to fix or drafted tasks to keep, by their places from 0. Tasks go into `plan`, else into the
    /// plan that the run's options name.
    "item/choose" ItemChoose { pub item: ItemId, pub chosen: Vec<u32>, pub plan: Option<String> } -> () => changes [Plans];
    /// Starts an autonomous session on the project's vision.
    "auto/start" AutoStart {
        pub project: ProjectId,
        #[serde(default)]
        pub options: RunOptions,
        #[serde(default)]
        pub environment: BTreeMap<String, String>,
    } -> RunView;
    /// Allows autonomous sessions, in the project's settings.
    "auto/enable" AutoEnable { pub project: ProjectId } -> () => changes [Settings];
    "lessons/read" LessonsRead { pub project: ProjectId } -> Lessons => reads [Settings];
    /// Saves how `text` differs from `base`, together with whatever the reflector added since.
    "lessons/save" LessonsSave { pub project: ProjectId, pub base: String, pub text: String } -> Lessons => changes [Settings];

    "task/stop" TaskStop { pub run: RunId, pub task: TaskId } -> RunView;
    "task/resume" TaskResume { pub run: RunId, pub task: TaskId } -> RunView;
    "task/cancel" TaskCancel { pub run: RunId, pub task: TaskId } -> RunView;
    /// Starts a task again with a fresh budget, and with `worker` as its builder if one is named.
    "task/retry" TaskRetry { pub run: RunId, pub task: TaskId, pub worker: Option<WorkerId> } -> RunView;
    /// Has `worker` build the task too. Each result is proposed, and approving one withdraws the others.
    "task/also" TaskAlso { pub run: RunId, pub task: TaskId, pub worker: WorkerId } -> RunView;
    /// Offers a blocked task's last revision as it is, with the reason on record.
    "task/waive" TaskWaive { pub run: RunId, pub task: TaskId, pub reason: String } -> RunView;
    /// The task's `note_arrival` says when its builder reads it. `interrupt` ends a running turn first, and
    /// keeps its work and its conversation.
    "task/note" TaskNote { pub run: RunId, pub task: TaskId, pub text: String, #[serde(default)] pub interrupt: bool } -> RunView;
    "task/conversation" TaskConversationRead { pub run: RunId, pub task: TaskId } -> TaskConversation => reads [Tasks, Inbox];
    /// Counts a blocked or held task as done by the person, unverified.
    "task/finish" TaskFinish { pub run: RunId, pub task: TaskId } -> RunView;

    /// Entries from `offset`. With `wait`, an empty page is held back until there is more, the job
    /// ends or half a minute passes.
    "job/transcript" JobTranscript { pub job: JobId, pub offset: u64, pub wait: bool } -> TranscriptPage;

    /// Starts the person's own command, with all their rights, and returns at once. `env` is the whole
    /// environment to run it in; without one it gets the daemon's.
    "workload/start" BackgroundJobStart {
        pub project: ProjectId,
        pub spec: BackgroundJobSpec,
        pub policy: SnapshotPolicy,
        pub env: Option<BTreeMap<String, String>>,
    } -> BackgroundJobView;
    /// Starts a new background job like one that has ended.
    "workload/rerun" BackgroundJobRerun {
        #[serde(rename = "workload")] pub background_job: BackgroundJobId,
        pub env: Option<BTreeMap<String, String>>,
    } -> BackgroundJobView;
    /// Asks the person to start a long command, such as a build or a training run, which Nodgate then watches.
    /// It returns the Inbox item that asks them. Once they agree, that item's line names the job.
    "workload/request" BackgroundJobRequest {
        pub project: ProjectId,
        pub spec: BackgroundJobSpec,
        #[serde(default)]
        pub parent: Parentage,
    } -> Item => tool "start_job";
    /// A job's state, why it ended, and its observer's latest note.
    "workload/read" BackgroundJobRead { #[serde(rename = "workload")] pub background_job: BackgroundJobId } -> BackgroundJobView => tool "job_status" => reads [BackgroundJobs];
    /// The running jobs, and then the latest.
    "workload/list" BackgroundJobList { pub project: Option<ProjectId>, pub limit: u32 } -> Vec<BackgroundJobView> => tool "list_jobs" => reads [BackgroundJobs];
    /// A job's last `limit` events, oldest first.
    "workload/events" BackgroundJobEvents { #[serde(rename = "workload")] pub background_job: BackgroundJobId, pub limit: u32 } -> Vec<BackgroundJobEvent> => tool "job_events" => reads [BackgroundJobs];
    /// Returns once every process that it started is gone.
    "workload/stop" BackgroundJobStop { #[serde(rename = "workload")] pub background_job: BackgroundJobId } -> BackgroundJobView => changes [BackgroundJobs];
    /// Asks an agent why it ended as it did. The answer, or first a request for consent, comes to the Inbox.
    "workload/diagnose" BackgroundJobDiagnose { #[serde(rename = "workload")] pub background_job: BackgroundJobId, pub backend: Option<String> } -> BackgroundJobView;
    /// `log` is 0 for what it printed, and from 1 for its log files.
    "workload/log" BackgroundJobLog { #[serde(rename = "workload")] pub background_job: BackgroundJobId, pub log: u32, pub place: LogPlace } -> LogPage;
    /// Searches back from `before`, or from the end, in any case.
    "workload/search" BackgroundJobSearch {
        #[serde(rename = "workload")] pub background_job: BackgroundJobId,
        pub log: u32,
        pub text: String,
        pub before: Option<u64>,
    } -> LogMatches;

    "attention/read" AttentionRead {} -> Attention;
    /// What there is to announce, leaving out the item that the person is looking at.
    "notification/next" NotificationNext { pub on_screen: Option<ItemId> } -> Announcement;
    "notification/done" NotificationDone { pub through: i64 } -> ();
    "notification/configure" NotificationConfigure { pub settings: NotificationSettings } -> ();

    "language/get" LanguageGet {} -> Language;
    /// Saves the choice in the person's settings file. Whatever is said from then on follows it.
    "language/set" LanguageSet { pub chosen: LanguageChoice } -> Language;
    /// With none, the project follows the person's language.
    "language/project" LanguageOfProject { pub project: ProjectId } -> Option<Lang> => reads [Settings];
    "language/assign" LanguageAssign { pub project: ProjectId, pub lang: Option<Lang> } -> () => changes [Settings];

    /// One project's items, or every project's. With `group`, the items of each group follow its first.
    "inbox/list" InboxList {
        pub filter: InboxFilter,
        pub group: Option<Grouping>,
        pub offset: u32,
        pub limit: u32,
    } -> InboxPage => reads [Inbox];
    /// A page of the project's Inbox: what waits for the person, and then what has happened.
    "inbox/project" InboxOfProject {
        pub project: ProjectId,
        /// Only what is not yet decided or read.
        #[serde(default)]
        pub open_only: bool,
        /// Only the items of this run or job.
        pub origin: Option<String>,
        #[serde(default)]
        pub offset: u32,
    } -> InboxPage => tool "inbox";
    /// Returns how many items it changed.
    "inbox/mark" InboxMark { pub selection: Selection, pub mark: Mark } -> u32;
    "item/read" ItemRead { pub item: ItemId } -> ItemDetail => reads [Inbox];
    /// Says yes: grants consent, lands a proposal, or tries again after a problem. For a proposal it
    /// returns once the landing is over, with `not_landed` if it did not happen.
    "item/approve" ItemApprove {
        pub item: ItemId,
        /// Also approve the proposals that this one builds on.
        pub with_parents: bool,
        pub consent: Option<ConsentChoices>,
        pub commit: Option<CommitChoices>,
    } -> Decision;
    "item/reject" ItemReject { pub item: ItemId } -> ();
    "item/answer" ItemAnswer { pub item: ItemId, pub text: String } -> ();
    /// Closes a notice, or a background job's question.
    "item/ack" ItemAck { pub item: ItemId } -> ();
    /// Takes a decision back: reverts a landed proposal, returning once that is over, or brings back a
    /// rejected or undone one as a new item.
    "item/undo" ItemUndo { pub item: ItemId, pub with_dependants: bool, pub commit: Option<CommitChoices> } -> Decision;
    /// Sends a proposal back to its builder. The new revision passes every gate again.
    "item/revise" ItemRevise { pub item: ItemId, pub note: String, pub comments: Vec<Comment> } -> ();
    /// Approves those of `items` that automatic approval would, and returns once they have landed.
    "inbox/approve" InboxApprove { pub items: Vec<ItemId> } -> BulkDecision;
    /// Those of `items` that `inbox/approve` would approve now.
    "inbox/unflagged" InboxUnflagged { pub items: Vec<ItemId> } -> Vec<ItemId>;

    /// Lets a run go on, although its trial found a command that cannot start.
    "trial/skip" TrialSkip { pub item: ItemId } -> ();
    /// Has an agent look for commands that work. They are tried, and then come as an item of their own.
    "trial/suggest" TrialSuggest { pub item: ItemId } -> ();
    /// Runs a proposal's checks again. It comes back as a new item, with its reviews.
    "proposal/recheck" ProposalRecheck { pub item: ItemId } -> ();
    /// One file of a proposal's patch, or with `since_viewed`, what changed in it since it was viewed.
    "proposal/diff" ProposalDiff {
        pub item: ItemId,
        pub path: String,
        pub since_viewed: bool,
        /// From 0. Null for every line.
        pub page: Option<u32>,
        /// How many unchanged lines stand around each change. Default: 3.
        pub context: Option<u32>,
    } -> FileDiff => reads [];
    /// The person's files that git ignores, and that the proposal would overwrite.
    "proposal/in_the_way" ProposalInTheWay { pub item: ItemId } -> Vec<String> => reads [Git];
    /// Moves those files to a folder in the project that git ignores, and names it.
    "proposal/clear_way" ProposalClearWay { pub item: ItemId } -> String => changes [Git];
    /// A proposal's patch as agents may see it, with placeholders for secrets.
    "proposal/patch" ProposalPatch { pub item: ItemId } -> String => tool "read_patch";
    "proposal/image" ProposalImage { pub item: ItemId, pub path: String } -> ImagePair => reads [];
    /// One of the pictures that a proposal's `proof` names, as a `data:` address.
    "proposal/picture" ProposalPicture { pub item: ItemId, pub path: String } -> String => reads [];
    "proposal/view" ProposalView { pub item: ItemId, pub path: String, pub viewed: bool } -> () => changes [Inbox];
    /// Puts a proposal's files in a folder for the person to edit. Edits that are there already stay.
    "proposal/check_out" ProposalCheckOut { pub item: ItemId } -> EditingFolder => changes [Edits];
    /// That folder, if the proposal's task has one.
    "proposal/edits" ProposalEdits { pub item: ItemId } -> Option<EditingFolder> => reads [Edits];
    /// Makes a new version of the edits in that folder. It passes every gate again.
    "proposal/take_edits" ProposalTakeEdits { pub item: ItemId } -> () => changes [Edits];
    "proposal/discard_edits" ProposalDiscardEdits { pub item: ItemId } -> () => changes [Edits];
    /// Puts `text` in place of one line of that folder, counted from 1, which must still read `was`.
    "proposal/edit_line" ProposalEditLine {
        pub item: ItemId,
        pub path: String,
        pub line: u32,
        pub was: String,
        pub text: String,
    } -> EditingFolder => changes [Edits];
    /// Writes the patch, or the report, to the file `to`.
    "proposal/save" ProposalSave { pub item: ItemId, pub to: String } -> ();

    /// Runs the project's preview command on a proposal, and returns once it serves. `command` is what the
    /// person was shown; asking for it is their consent. It stops when the proposal is decided.
    "preview/start" PreviewStart {
        pub item: ItemId,
        pub command: String,
        /// The person typed the command. It becomes the project's once it serves.
        #[serde(default)]
        pub typed: bool,
    } -> Preview => changes [Previews, Settings];
    "preview/read" PreviewRead { pub item: ItemId } -> Option<Preview> => reads [Previews];
    /// Opens it in a window, and returns once the person has pointed at a spot there: a comment with no words yet.
    "preview/point" PreviewPoint { pub item: ItemId } -> Option<Comment> => changes [];
    "preview/stop" PreviewStop { pub item: ItemId } -> () => changes [Previews];

    /// What one folder ("" for the top) of a consent sheet holds, folders first.
    "consent/files" ConsentFiles { pub item: ItemId, pub folder: String } -> Vec<SharedEntry> => reads [];
    /// The prompts for one task of a consent sheet, as they are under those choices, or else as it was shown.
    "consent/prompts" ConsentPrompts {
        pub item: ItemId,
        pub task: TaskId,
        pub choices: Option<ConsentChoices>,
    } -> Vec<SheetPrompt>;
    /// Each task that stays out of a sheet's run without the `unticked` ones, with those of them that keep it out.
    "consent/left_out" ConsentLeftOut { pub item: ItemId, pub unticked: Vec<TaskId> } -> Vec<(TaskId, Vec<TaskId>)>;
    /// The grants in force: remembered ones, and those of runs that have not ended.
    "grant/list" GrantList { pub project: ProjectId } -> Vec<GrantView> => reads [Runs, BackgroundJobs, Grants];
    /// Ends a grant and stops the jobs that rest on it.
    "grant/revoke" GrantRevoke { pub grant: GrantId } -> () => changes [Grants];
    /// Answers a job's request for hosts. Running jobs get a yes at once.
    "hosts/answer" HostsAnswer { pub item: ItemId, pub answer: HostAnswer } -> () => changes [Grants];
    /// The hosts that are allowed for the whole project.
    "hosts/list" HostsList { pub project: ProjectId } -> Vec<String> => reads [Grants, Inbox];
    "hosts/allow" HostsAllow { pub project: ProjectId, pub host: String } -> () => changes [Grants];
    "hosts/forget" HostsForget { pub project: ProjectId, pub host: String } -> () => changes [Grants];

    "runner/list" RunnerList {} -> RunnerListing => reads [Settings];
    "runner/add" RunnerAdd { pub runner: RunnerConfig } -> () => changes [Settings];
    /// Installs WSL and a distribution of Nodgate's own, and tries it. One that passes becomes the default, if there is none.
    "runner/set_up_wsl" RunnerSetUpWsl {} -> RunnerTrial => changes [Settings];
    "runner/remove" RunnerRemove { pub id: String } -> () => changes [Settings];
    /// Makes it the runner of every run that names none, if it passes a check. Null is this computer's sandbox.
    "runner/prefer" RunnerPrefer { pub id: Option<String> } -> () => changes [Settings];
    /// Reaches the runner, puts Nodgate's program there, and tries its sandbox. Nothing of a project is sent.
    "runner/check" RunnerCheck { pub id: String } -> RunnerTrial;
    /// Accepts its host's key, if that has this fingerprint, and checks it again.
    "runner/trust" RunnerTrust { pub id: String, pub fingerprint: String } -> RunnerTrial;
    /// Removes the copies of projects that it keeps.
    "runner/clear" RunnerClear { pub id: String } -> ();
}
