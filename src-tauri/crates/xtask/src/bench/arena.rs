//! A generated project, twice: once for Nodgate and once for the baselines, which use git worktrees.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::shell::{self, output, program};

/// A builder's or a reviewer's code runs first, and unless it exits, says that all is well.
const ANSWER: &str = r#"
if [ "$NODGATE_ROLE" = reviewer ]; then echo '{"verdict": "APPROVE", "gaps": []}'; exit; fi
if [ "$NODGATE_PURPOSE" = strategist ]; then echo '{"vision_complete": true}'; exit; fi
if [ "$NODGATE_ROLE" = planner ]; then echo '{"spec": "A line.", "contract": {"deliverables": [], "acceptance_criteria": ["It is there"]}}'; exit; fi
if [ "$NODGATE_ROLE" = evaluator ]; then echo '{"scores": {"completeness": 5, "quality": 5, "regression": 5, "design": 5}}'; exit; fi
for rule in dry-violation-none plans-cc-markers-untouched all-declared-symbols-called \
  dod-items-verified-with-evidence no-existing-test-regression; do
  rules="$rules${rules:+,}{\"rule\": \"$rule\", \"verified\": true, \"evidence\": \"Scripted.\"}"
done
echo "{\"status\": \"completed\", \"summary\": \"Added a line.\", \"self_review\": [$rules]}"
"#;

#[derive(Default)]
pub struct Project<'a> {
    /// How many source files are generated.
    pub files: u32,
    /// A folder whose files it has too.
    pub copy_of: Option<&'a Path>,
    pub own_files: Vec<(String, String)>,
    /// Each task's dependencies and estimate. Ids count from 1.
    pub tasks: Vec<(Vec<u32>, u32)>,
    pub builder: &'a str,
    pub reviewer: &'a str,
    /// Without one, its commands are detected.
    pub check: &'a str,
}

/// It is removed afterwards.
pub struct Arena {
    pub folder: PathBuf,
    agent: String,
}

/// Tasks that each build on the one `width` before.
pub fn lanes(tasks: u32, width: u32) -> Vec<(Vec<u32>, u32)> {
    (1..=tasks).map(|id| (id.checked_sub(width).filter(|&id| id > 0).into_iter().collect(), 1)).collect()
}

/// A task graph of read-only nodes, eight wide.
pub fn graph(nodes: u32) -> Value {
    let node = |(depends, id): (Vec<u32>, u32)| {
        let depends: Vec<_> = depends.iter().map(|id| format!("look{id}")).collect();
        json!({"node_id": format!("look{id}"), "objective": "Look", "dependencies": depends, "requirement_refs": ["R1"], "verifier_plan": {"template_checks": ["output_matches:line"]}})
    };
    let nodes: Vec<_> = lanes(nodes, 8).into_iter().map(|task| task.0).zip(1..).map(node).collect();
    let wanted = json!([{"id": "R1", "text": "A look"}]);
    let met = json!([{"id": "A1", "description": "Seen", "check": "output_matches:line", "requirement_refs": ["R1"]}]);
    json!({"version": 1, "root_goal": "Look", "requirements": wanted, "acceptance_criteria": met, "nodes": nodes})
}

fn source(number: u32) -> (String, String) {
    let line = |line| {
        format!(
            "export const value{line} = compute({number}, \"{:x}\");\n",
            number.wrapping_mul(2_654_435_761) ^ line
        )
    };
    (
        format!("src/{}/{}/file{number}.js", number / 500, number % 500 / 20),
        (0..20 + number % 100).map(line).collect(),
    )
}

impl Arena {
    pub fn new(project: &Project) -> Result<Self> {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("bench-{}-{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let Project { builder, reviewer, check, .. } = project;
        let agent =
            format!("if [ $NODGATE_ROLE = builder ]; then :\n{builder}\nelse :\n{reviewer}\nfi{ANSWER}");
        // Not in the target folder, where cargo would take a generated project for a part of this one.
        let arena = Self { folder: std::env::temp_dir().join(name), agent };

        if let Some(folder) = project.copy_of {
            fs::create_dir_all(&arena.folder)?;
            shell::run(Command::new("cp").arg("-RH").arg(folder).arg(arena.repo()))?;
        }

        let task = |((depends, minutes), id): (&(Vec<u32>, u32), u32)| {
            let depends = depends.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            format!(
                "## Task {id}: Add line {id}\n\nDepends on: {}\nEstimated time: {minutes} minutes\n\n",
                if depends.is_empty() { "none" } else { &depends }
            )
        };
        let fixed = [
            ("Plans.md", project.tasks.iter().zip(1..).map(task).collect()),
            ("README.md", "A generated project.\n".to_owned()),
            (
                "../config.toml",
                format!("[[workers]]\nid = 'scripted'\nkind = 'command'\nprovider = 'local'\nroles = ['planner', 'builder', 'evaluator', 'reviewer']\ncommand = ['sh', '-c', '''{}''']\n", arena.agent),
            ),
            ("../gitconfig", "[user]\nname = Bench\nemail = bench@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n".to_owned()),
        ];
        let settings =
            (".agents/config.toml", format!("[ci]\ncommand = '''{check}'''\n[workspace]\nsetup = ''\n"));
        let fixed = fixed.into_iter().chain((!check.is_empty()).then_some(settings));
        let fixed = fixed.map(|(path, content)| (path.to_owned(), content));
        for (path, content) in
            (0..project.files).map(source).chain(fixed).chain(project.own_files.iter().cloned())
        {
            let file = arena.repo().join(path);
            fs::create_dir_all(file.parent().unwrap_or(&file))?;
            fs::write(file, content)?;
        }
        for arguments in ["init --quiet", "add --all", "commit --quiet --message=Start", "repack -adq"] {
            arena.git(&arena.repo(), arguments)?;
        }
        arena.reset_baseline()?;
        Ok(arena)
    }

    pub fn repo(&self) -> PathBuf {
        self.folder.join("nodgate")
    }

    pub fn baseline(&self) -> PathBuf {
        self.folder.join("baseline")
    }

    pub fn reset_baseline(&self) -> Result<()> {
        fs::remove_dir_all(self.baseline()).ok();
        self.git(&self.repo(), "clone --quiet . ../baseline").map(drop)
    }

    pub fn git(&self, folder: &Path, arguments: &str) -> Result<String> {
        let mut git = Command::new("git");
        output(
            git.args(arguments.split(' '))
                .current_dir(folder)
                .env("GIT_CONFIG_GLOBAL", self.folder.join("gitconfig")),
        )
    }

    pub fn add_worktree(&self, task: u32) -> Result<PathBuf> {
        self.git(&self.baseline(), &format!("worktree add --quiet --detach ../task-{task}"))?;
        Ok(self.folder.join(format!("task-{task}")))
    }

    pub fn shell(&self, worktree: &Path, code: &str) -> Result<String> {
        output(shell::outside_cargo("sh").args(["-c", code]).current_dir(worktree))
    }

    /// A turn of the same agent that Nodgate has. A builder's work is committed.
    pub fn turn(&self, worktree: &Path, role: &str, task: u32, round: u32) -> Result<String> {
        let answer = self.shell(
            worktree,
            &format!("NODGATE_ROLE={role} NODGATE_TASK={task} NODGATE_ROUND={round}\n{}", self.agent),
        )?;
        if role == "builder" {
            self.git(worktree, "add --all")?;
            self.git(
                worktree,
                if round > 1 { "commit --quiet --amend --no-edit" } else { "commit --quiet --message=Task" },
            )?;
        }
        Ok(answer)
    }

    pub fn land(&self, worktree: &Path) -> Result<()> {
        self.git(&self.baseline(), &format!("cherry-pick {}", self.git(worktree, "rev-parse HEAD")?))?;
        let name = worktree.file_name().unwrap_or_default().to_string_lossy();
        self.git(&self.baseline(), &format!("worktree remove --force ../{name}")).map(drop)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut nodgate = program("release", "nodgate");
        nodgate.args(arguments.split(' ')).current_dir(self.repo());
        nodgate.env("NODGATE_HOME", &self.folder).env("GIT_CONFIG_GLOBAL", self.folder.join("gitconfig"));
        nodgate
    }

    /// What it prints with `--json`, whatever its exit code.
    pub fn ask(&self, arguments: &str) -> Result<Value> {
        let reply: Value = serde_json::from_slice(&self.command(arguments).arg("--json").output()?.stdout)?;
        ensure!(reply["error"].is_null(), "nodgate {arguments}: {reply}");
        Ok(reply)
    }

    /// Starts `nodgate mcp`, and calls one tool.
    pub fn tool(&self, name: &str, arguments: &Value) -> Result<Value> {
        let mut server = self.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut input = server.stdin.take().context("talk to the MCP server")?;
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        for message in [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
        ] {
            writeln!(input, "{message}")?;
        }
        let reply = BufReader::new(server.stdout.take().context("hear the MCP server")?).lines().nth(1);
        drop(input);
        server.wait()?;
        let reply: Value = serde_json::from_str(&reply.context("hear the MCP server")??)?;
        ensure!(reply["result"]["isError"] == false, "{name}: {reply}");
        Ok(reply)
    }

    /// Runs tasks to their commits.
    pub fn work(&self, arguments: &str) -> Result<()> {
        shell::output(&mut self.command(&format!("work {arguments} --external-policy=allow --approve=auto")))
            .map(drop)
    }

    /// The daemon's folder under `/proc`.
    pub fn daemon(&self) -> Result<PathBuf> {
        Ok(format!("/proc/{}", self.ask("daemon start")?["pid"]).into())
    }
}

/// From a line of a process's status, such as `VmHWM:  9000 kB`.
pub fn figure(process: &Path, name: &str) -> Option<f64> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1)?.parse().ok())
}

impl Drop for Arena {
    fn drop(&mut self) {
        self.ask("daemon stop").ok();
        fs::remove_dir_all(&self.folder).ok();
    }
}
