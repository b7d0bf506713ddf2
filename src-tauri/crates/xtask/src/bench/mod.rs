//! Benchmarks. Each prints rows of one table: Nodgate with its defaults against a baseline that is given
//! the same agents and checks, measured in alternation.

mod arena;
mod daemon;
mod door;
mod features;
mod makespan;
mod overhead;
mod projects;
mod scale;
mod stacks;

use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use crate::DESKTOP;
use crate::setup::{self, Purpose};
use crate::shell::{self, cargo, output};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Overhead,
    Projects,
    Makespan,
    Daemon,
    Door,
    Scale,
    Features,
    Window,
}

#[derive(clap::Args)]
pub struct Options {
    /// Default: all of them
    parts: Vec<Part>,
    /// The sizes of the repositories for `overhead`
    #[arg(long, value_delimiter = ',', default_value = "200,5000,50000")]
    files: Vec<u32>,
    /// The stacks for `projects`. Default: all whose tools are installed
    #[arg(long, value_delimiter = ',')]
    stacks: Vec<String>,
    /// Measure `overhead` and `projects` on a copy of this project instead
    #[arg(long, value_name = "FOLDER")]
    project: Option<std::path::PathBuf>,
    /// How often each pair is measured
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

pub fn run(options: &Options) -> Result<()> {
    setup::prepare(Purpose::Terminal)?;
    shell::run(&mut cargo(&["build", "--release", "--package", "nodgate"]))?;
    println!("| What | Baseline | Nodgate | Baseline / Nodgate (range) |\n|---|---|---|---|");
    let all = <Part as clap::ValueEnum>::value_variants().iter();
    for part in all.filter(|part| options.parts.is_empty() || options.parts.contains(part)) {
        match part {
            Part::Overhead => match &options.project {
                Some(folder) => overhead::per_task(1, Some(folder), options.rounds),
                None => options
                    .files
                    .iter()
                    .try_for_each(|&files| overhead::per_task(files, None, options.rounds)),
            },
            Part::Projects => projects::run(options.project.as_deref(), &options.stacks, options.rounds),
            Part::Makespan => makespan::run(options.rounds),
            Part::Daemon => daemon::run(),
            Part::Door => door::run(options.rounds),
            Part::Scale => scale::run(options.rounds),
            Part::Features => features::run(options.rounds),
            Part::Window => window(options.rounds),
        }?;
    }
    Ok(())
}

/// It is built on the window's tests, and prints a table of its own.
fn window(rounds: u32) -> Result<()> {
    setup::prepare(Purpose::Tests)?;
    shell::run(cargo(&["build", "--release", "--example", "empty-window"]).args(DESKTOP))?;
    shell::run(cargo(&["bench", "--bench", "window-speed"]).args(DESKTOP).args([
        "--",
        "--rounds",
        &rounds.to_string(),
    ]))
}

/// In milliseconds. What the other side left unwritten is flushed first, so that this side does not pay for it.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    output(&mut Command::new("sync"))?;
    let began = Instant::now();
    work()?;
    Ok(began.elapsed().as_secs_f64() * 1000.0)
}

/// The least, the median and the greatest.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    [values[0], values[values.len() / 2], values[values.len() - 1]]
}

/// `pairs` are the baseline's and Nodgate's figures, by round.
fn row(what: &str, unit: &str, pairs: &[[f64; 2]]) {
    let [baseline, nodgate] = [0, 1].map(|side| spread(pairs.iter().map(|pair| pair[side]))[1]);
    let [least, ratio, most] = spread(pairs.iter().map(|pair| pair[0] / pair[1]));
    let range = if pairs.len() > 1 { format!(" ({least:.2} to {most:.2})") } else { String::new() };
    println!("| {what} | {baseline:.0} {unit} | {nodgate:.0} {unit} | {ratio:.2}{range} |");
}
