//! Replays a repository's last commits through Nodgate, one run each. The builder makes the very edit that the
//! real commit made, so each should be offered, land, and give the real commit's tree. What does not is either
//! red in a plain fresh clone too, or honest work that Nodgate refused.

mod fixes;
mod fresh_clone;
mod prompts;
mod run;
mod scratch;
pub mod worker;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use self::fresh_clone::Comparison;
pub use self::run::{Commands, commands_on, items};
use self::scratch::Scratch;
use crate::shell;

const LONGEST_REASON: usize = 400;

#[derive(clap::Args)]
pub struct Options {
    /// The repository. It is only read, but its set-up and checks are also run outside any sandbox
    folder: PathBuf,
    /// How many commits to replay, along the first parents of HEAD
    #[arg(long, default_value_t = 10, value_name = "N")]
    last: u32,
    /// Use `true` as the set-up and the check, instead of what Nodgate detects
    #[arg(long)]
    no_checks: bool,
    /// Also check in a fresh clone the commits that landed
    #[arg(long, conflicts_with = "no_checks")]
    compare_all: bool,
    /// Replay the last bug fixes that came with tests instead, and count whose tests fail without them
    #[arg(long, conflicts_with_all = ["no_checks", "compare_all"])]
    fixes: bool,
    /// The program to try [default: the newer of the debug and the release build]
    #[arg(long, value_name = "PROGRAM")]
    nodgate: Option<PathBuf>,
    /// Keep the scratch clone and Nodgate's logs, and say where they are
    #[arg(long)]
    keep: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Landed,
    RedInFreshClone,
    Refused,
    LandedButRed,
    NotCompared,
    LeftOut,
}

impl Verdict {
    const FAILURES: [Self; 5] =
        [Self::RedInFreshClone, Self::Refused, Self::LandedButRed, Self::NotCompared, Self::LeftOut];

    fn label(self) -> &'static str {
        match self {
            Self::Landed => "landed",
            Self::RedInFreshClone => "red in a fresh clone too",
            Self::Refused => "refused by Nodgate",
            Self::LandedButRed => "landed, but red in a fresh clone",
            Self::NotCompared => "not landed and not compared",
            Self::LeftOut => "left out",
        }
    }

    fn may_be_nodgates_fault(self) -> bool {
        matches!(self, Self::Refused | Self::LandedButRed | Self::NotCompared)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let scratch = Scratch::new(&options.folder, program(options)?, options.keep)?;
    if options.keep {
        eprintln!("The scratch folder is {}", scratch.folder().display());
    }
    if options.fixes {
        return fixes::count(&scratch, options.last as usize);
    }
    let limit = format!("--max-count={}", options.last);
    let commits =
        scratch.git(&["rev-list", "--first-parent", "--min-parents=1", "--reverse", &limit, "HEAD"])?;
    ensure!(!commits.is_empty(), "the repository has no commit with a parent");

    let mut verdicts = Vec::new();
    for commit in commits.lines() {
        let (verdict, reason) = replay(&scratch, commit, options)?;
        if verdict != Verdict::Landed {
            let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
            println!("{commit:.8} {}: {reason:.LONGEST_REASON$}", verdict.label());
        }
        verdicts.push(verdict);
    }
    println!("{}\n{}", figure(&verdicts), prompts::figure(&scratch.prompts())?);
    ensure!(
        !verdicts.iter().any(|verdict| verdict.may_be_nodgates_fault()),
        "not every commit got a fresh clone's verdict"
    );
    Ok(())
}

fn program(options: &Options) -> Result<PathBuf> {
    if let Some(named) = &options.nodgate {
        return named.canonicalize().with_context(|| format!("there is no {}", named.display()));
    }
    let name = format!("nodgate{}", std::env::consts::EXE_SUFFIX);
    let builds = ["debug", "release"].map(|profile| shell::target().join(profile).join(&name));
    let dated = builds.into_iter().filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
    dated.max().map(|(_, path)| path).context("build `nodgate` first, or name it with --nodgate")
}

fn replay(scratch: &Scratch, commit: &str, options: &Options) -> Result<(Verdict, String)> {
    if let Err(why) = scratch.prepare(commit, options.no_checks) {
        return Ok((Verdict::LeftOut, format!("{why:#}")));
    }
    let outcome = run::through_nodgate(scratch, commit)?;
    if outcome.refusal.is_none() && !options.compare_all {
        return Ok((Verdict::Landed, String::new()));
    }
    Ok(match (outcome.refusal, fresh_clone::check(scratch, commit, &outcome.commands)?) {
        (None, Comparison::Red(failure)) => (Verdict::LandedButRed, failure),
        (None, _) => (Verdict::Landed, String::new()),
        (Some(_), Comparison::Red(failure)) => (Verdict::RedInFreshClone, failure),
        (Some(refusal), Comparison::Green) => (Verdict::Refused, refusal),
        (Some(refusal), Comparison::NeedsServices) => (Verdict::NotCompared, refusal),
    })
}

fn figure(verdicts: &[Verdict]) -> String {
    let count = |wanted: Verdict| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    let replayed = verdicts.len() - count(Verdict::LeftOut);
    let mut figure = format!("{} of {replayed} commits landed as they were", count(Verdict::Landed));
    for verdict in Verdict::FAILURES.into_iter().filter(|verdict| count(*verdict) > 0) {
        figure += &format!("; {} {}", count(verdict), verdict.label());
    }
    figure
}
