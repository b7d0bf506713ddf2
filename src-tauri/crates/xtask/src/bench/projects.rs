//! Projects with real dependencies, from the consent to four proposals. The baseline is four worktrees at once, each set
//! up from the person's warm caches and checked with the commands that Nodgate detects.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::arena::{Arena, Project, lanes};
use super::{row, stacks, timed};
use crate::replay::{Commands, commands_on, items};
use crate::shell::output;

const TASKS: u32 = 4;

pub fn run(folder: Option<&Path>, names: &[String], rounds: u32) -> Result<()> {
    let tasks = lanes(2 * TASKS, 2 * TASKS);
    if let Some(folder) = folder {
        let builder = "echo $NODGATE_TASK > note-$NODGATE_TASK.txt";
        let project = Project { copy_of: Some(folder), tasks, builder, ..Project::default() };
        return compare(&folder.display().to_string(), &project, None, rounds);
    }
    for stack in
        stacks::ALL.iter().filter(|stack| names.is_empty() || names.iter().any(|name| name == stack.name))
    {
        if output(Command::new("sh").args(["-c", "command -v \"$0\"", stack.tool])).is_err() {
            println!("| {} is not installed | | | |", stack.tool);
            continue;
        }
        let own_files =
            stack.files.iter().map(|&(path, content)| (path.to_owned(), content.to_owned())).collect();
        let project =
            Project { own_files, tasks: tasks.clone(), builder: stack.change, ..Project::default() };
        compare(stack.name, &project, Some(stack.first_use), rounds)?;
    }
    Ok(())
}

fn compare(name: &str, project: &Project, first_use: Option<&str>, rounds: u32) -> Result<()> {
    let (mut first, mut second, mut disk) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rounds {
        let arena = Arena::new(project)?;
        if let Some(command) = first_use {
            arena.shell(&arena.repo(), command)?;
            arena.git(&arena.repo(), "add --all")?;
            arena.git(&arena.repo(), "commit --quiet --allow-empty --message=Lock")?;
            arena.reset_baseline()?;
        }
        let [times, megabytes] = four_tasks(&arena, 1, first_use.is_none())?;
        first.push(times);
        disk.push(megabytes);
        second.push(four_tasks(&arena, 1 + TASKS, false)?[0]);
    }
    row(&format!("{name}, first run"), "ms", &first);
    row(&format!("{name}, second run"), "ms", &second);
    row(&format!("{name}, disk after the first"), "MB", &disk);
    Ok(())
}

/// The times and the growth on disk, each of the baseline and of Nodgate. `warms` has the person run the commands first.
fn four_tasks(arena: &Arena, first: u32, warms: bool) -> Result<[[f64; 2]; 2]> {
    let started = arena.ask(&format!("work {first}-{} --no-discuss --detach", first + TASKS - 1))?;
    let run = started["run"].as_str().context("start a run")?;
    let consent = arena.ask(&format!("wait {run}"))?["consent"]
        .as_str()
        .context("find the consent request")?
        .to_owned();
    let commands = commands_on(&arena.ask(&format!("show {consent}"))?["body"]["sheet"]);
    if warms {
        in_worktree(arena, &commands, &arena.add_worktree(0)?, 0)?;
    }

    let baseline = measured(arena, || {
        let worktrees = (first..first + TASKS).map(|task| Ok((arena.add_worktree(task)?, task)));
        let worktrees = worktrees.collect::<Result<Vec<_>>>()?;
        std::thread::scope(|scope| {
            let threads = worktrees
                .iter()
                .map(|(worktree, task)| scope.spawn(|| in_worktree(arena, &commands, worktree, *task)));
            let threads: Vec<_> = threads.collect();
            threads.into_iter().try_for_each(|thread| thread.join().ok().context("finish a worktree")?)
        })
    })?;
    let mut status = serde_json::Value::Null;
    let nodgate = measured(arena, || {
        arena.ask(&format!("approve {consent}"))?;
        status = arena.ask(&format!("wait {run}"))?;
        Ok(())
    })?;
    ensure!(
        items(&status["tasks"]).all(|task| task["state"] == "proposed"),
        "Not all were proposed: {status}"
    );
    arena.ask(&format!("cancel {run}"))?;
    arena.ask(&format!("wait {run}"))?;
    Ok([0, 1].map(|figure| [baseline[figure], nodgate[figure]]))
}

fn in_worktree(arena: &Arena, commands: &Commands, worktree: &Path, task: u32) -> Result<()> {
    let exports = commands
        .variables
        .iter()
        .map(|(name, value)| Ok(format!("export {name}={}\n", shlex::try_quote(value)?)));
    let exports = exports.collect::<Result<String>>()?;
    arena.turn(worktree, "builder", task, 1)?;
    commands
        .in_order
        .iter()
        .try_for_each(|command| arena.shell(worktree, &format!("{exports}{command}")).map(drop))
}

/// The milliseconds that `work` takes, and the megabytes by which the disk's free space shrinks.
fn measured(arena: &Arena, work: impl FnOnce() -> Result<()>) -> Result<[f64; 2]> {
    let free = || {
        output(&mut Command::new("sync"))?;
        anyhow::Ok(fs4::free_space(&arena.folder)? as f64 / 1e6)
    };
    let before = free()?;
    Ok([timed(work)?, before - free()?])
}
