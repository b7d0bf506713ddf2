//! Overhead against the usual recipe: a fresh git worktree for each task, a commit and a cherry-pick.
//! Nodgate's time is that of a whole `nodgate work`, from starting the command to the last marker commit.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use super::arena::{Arena, Project, lanes};
use super::{row, timed};

const TASKS: u32 = 5;

fn recipe(arena: &Arena, project: &Project, task: u32) -> Result<()> {
    let worktree = arena.add_worktree(task)?;
    arena.turn(&worktree, "builder", task, 1)?;
    arena.shell(&worktree, project.check)?;
    arena.turn(&worktree, "reviewer", task, 1)?;
    arena.land(&worktree)
}

/// The agent and the check are instant. The builder notes when it started.
pub fn per_task(files: u32, copy_of: Option<&Path>, rounds: u32) -> Result<()> {
    let project = Project {
        files,
        copy_of,
        tasks: lanes(TASKS * (rounds + 1), 1),
        builder: "date +%s%N > started-$NODGATE_TASK; echo \"// $NODGATE_TASK\" >> src/0/0/file0.js",
        check: "test -f README.md",
        ..Project::default()
    };
    let arena = Arena::new(&project)?;
    let (mut whole, mut starts) = (Vec::new(), Vec::new());
    for round in 0..=rounds {
        let (first, last) = (round * TASKS + 1, (round + 1) * TASKS);
        let baseline = timed(|| (first..=last).try_for_each(|task| recipe(&arena, &project, task)))?;
        let mut began = SystemTime::UNIX_EPOCH.elapsed()?;
        let nodgate = timed(|| {
            began = SystemTime::UNIX_EPOCH.elapsed()?;
            arena.work(&format!("{first}-{last}"))
        })?;
        whole.push([baseline, nodgate].map(|total| total / f64::from(TASKS)));

        let started: u128 =
            std::fs::read_to_string(arena.repo().join(format!("started-{first}")))?.trim().parse()?;
        let adding = timed(|| arena.add_worktree(0))?;
        arena.git(&arena.baseline(), "worktree remove ../task-0")?;
        starts.push([adding, (started - began.as_nanos()) as f64 / 1e6]);
    }
    let name = copy_of.map_or_else(|| format!("{files} files"), |folder| folder.display().to_string());
    row(&format!("Overhead per task, {name}"), "ms", &whole[1..]);
    row("The same, first five tasks of a new project", "ms", &whole[..1]);
    row("Start to first agent, against one `git worktree add`", "ms", &starts[1..]);
    Ok(())
}
