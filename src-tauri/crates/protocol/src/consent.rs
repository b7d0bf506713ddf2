//! The consent sheet: what a run will really do, for the person to accept or refuse.

use crate::{
    AllowedHost, Answers, Classification, Environment, GrantId, HostVisit, JobId, ProjectId, Questions, Role,
    TaskId, Text, Timestamp, Usage, Worker,
};

nouns! {
    pub struct Sheet {
        pub tasks: Vec<SheetTask>,
        pub questions: Option<Questions>,
        /// A remembered grant covers all of it, so only the questions are asked.
        pub granted: bool,
        /// Every worker that may be used, fallbacks included.
        pub recipients: Vec<Recipient>,
        pub classification: Classification,
        /// How much may be sent. `consent/files` lists it.
        pub files: u32,
        pub bytes: u64,
        pub withheld: Vec<Withheld>,
        pub commands: Vec<SheetCommand>,
        /// What agents may change, in words.
        pub writes: Vec<Text>,
        /// What this machine enforces, and what it does not, in words.
        pub enforced: Vec<Text>,
        pub not_enforced: Vec<Text>,
        /// What could be exposed, what the provider may keep, and what stays on this machine, in words.
        pub risks: Vec<Text>,
        /// What the run is likely to use, going by earlier tasks, and the budgets that hold it, in words.
        pub cost: Vec<Text>,
        /// No sandbox can start here. Running the commands without one needs a yes of its own.
        pub unconfined: bool,
        /// What this asks for beyond an earlier grant, in words. Empty for a first request.
        pub new: Vec<Text>,
        /// Paths that are unticked.
        pub excluded: Vec<String>,
        /// Those among them that the person has not seen before, and why they start unticked.
        #[serde(default)]
        pub private: Vec<Withheld>,
        /// Paths that are released as false alarms.
        pub released: Vec<String>,
        /// Ignored set-up files, such as `.env`, that checks get only if they are ticked.
        pub setup_files: Vec<String>,
        #[serde(default)]
        pub environment: Environment,
        /// The package registries for which the person has a token. Set-up gets one only if it is ticked.
        #[serde(default)]
        pub registry_tokens: Vec<String>,
        /// What set-up, builders and commands that use the network may reach.
        #[serde(default)]
        pub hosts: Vec<AllowedHost>,
        /// The hosts that the person has allowed for the whole project.
        #[serde(default)]
        pub project_hosts: Vec<String>,
        /// Whether the branch's history is ticked.
        #[serde(default)]
        pub history: bool,
        /// What the person has set up for their agents. An agent gets only what is ticked.
        #[serde(default)]
        pub personal: Vec<PersonalExtra>,
        /// Where its jobs run. Empty for this computer's sandbox.
        #[serde(default)]
        pub runners: Vec<crate::SheetRunner>,
    }

    /// The person's own instructions or skills for an agent, or one of their MCP servers.
    pub struct PersonalExtra {
        /// Such as "claude:skills" or "codex:mcp:docs".
        pub id: String,
        pub label: Text,
        /// Its files, its command or its address.
        pub detail: String,
        pub ticked: bool,
    }

    pub struct SheetTask {
        pub id: TaskId,
        pub title: String,
        /// The files attached to it that may be sent.
        pub attachments: Vec<String>,
        pub depends: Vec<TaskId>,
        /// The run can go without it, so it can be unticked.
        pub optional: bool,
    }

    /// What an agent is told when it first takes a part in a task.
    pub struct SheetPrompt {
        /// "Building it".
        pub purpose: String,
        /// The workers that may receive it, the first choice first.
        pub recipients: Vec<String>,
        /// What agents have yet to write is named in square brackets.
        pub text: String,
    }

    pub struct Recipient {
        pub worker: Worker,
        /// What it is asked to be in this run.
        pub roles: Vec<Role>,
        /// How it is signed in and who pays, in words.
        pub billing: String,
        /// Extra folders that it may read and write.
        pub folders: Vec<String>,
        /// The hosts that it may reach in every role.
        #[serde(default)]
        pub hosts: Vec<String>,
    }

    pub struct Withheld {
        pub path: String,
        pub reason: String,
        /// The file is shared, with its secrets replaced by placeholders.
        pub masked: bool,
        /// It was only taken for a secret, so the person can release it as a false alarm.
        pub releasable: bool,
    }

    pub struct SheetCommand {
        /// "Checks each change".
        pub purpose: Text,
        pub command: String,
        pub network: bool,
    }

    /// A file or folder among those that may be sent.
    pub struct SharedEntry {
        /// Relative to the repository.
        pub path: String,
        pub folder: bool,
        pub files: u32,
        pub bytes: u64,
    }

    #[derive(Default)]
    #[serde(default)]
    pub struct ConsentChoices {
        /// Files and folders that the person unticked.
        pub excluded: Vec<String>,
        /// The set-up files that the person ticked.
        pub setup_files: Vec<String>,
        /// The registries whose tokens the person ticked.
        pub registry_tokens: Vec<String>,
        /// The ids of the person's own instructions, skills and MCP servers that they ticked.
        pub personal: Vec<String>,
        /// The runners that get withheld files, for checks.
        pub withheld_to: Vec<String>,
        /// Agents and checks get the branch's earlier commits, without what is withheld.
        pub history: bool,
        /// Files that look secret but are not, to be shared as they are.
        pub released: Vec<String>,
        /// Yes to running commands without a sandbox.
        pub unconfined: bool,
        /// Do not ask again in this project for the same or a narrower scope.
        pub remember: bool,
        pub answers: Answers,
    }

    pub struct GrantView {
        pub id: GrantId,
        pub project: ProjectId,
        pub granted_at: Timestamp,
        pub remembered: bool,
        /// What it covers, in words.
        pub covers: Vec<Text>,
    }

    /// What one agent turn was given. It is stored before the agent starts.
    pub struct Receipt {
        pub job: JobId,
        pub at: Timestamp,
        pub task: TaskId,
        pub role: Role,
        pub worker: Worker,
        pub grant: GrantId,
        /// How much was available to it. `receipt/files` lists it.
        pub files: u32,
        pub bytes: u64,
        /// The files that it was seen to read. Shell commands can read others unseen.
        pub read: Vec<String>,
        /// The running total of its conversation, where the agent reports one.
        pub usage: Option<Usage>,
        pub conversation: Option<String>,
        /// Where it connected, and where it was not let through.
        #[serde(default)]
        pub hosts: Vec<HostVisit>,
    }
}
