//! `nodgate init`, `vision`, `install` and `update`. Questions go to standard error, and Enter or the end of the
//! input takes the answer that is offered.

use clap::Args;
use nodgate_core::config::PROJECT_CONFIG;
use nodgate_core::modes::contract::VISION;
use nodgate_core::words::count;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::Session;
use crate::args::choice;
use crate::items::section;
use crate::releases::Release;
use crate::reply::{Reply, Status, printable};

const LANGS: [&str; 3] = ["en", "zh", "ja"];
const NATIVE: &str = "cursor-native";

fn uncommitted() -> &'static str {
    t!("Nothing was committed, and runs do not need it to be.")
}

#[derive(Args)]
pub struct Init {
    /// Ask nothing: keep what is set, and take the usual answers for the rest
    #[arg(short, long, alias = "non-interactive")]
    yes: bool,
    /// The project's name
    #[arg(long)]
    name: Option<String>,
    /// The command that checks a change
    #[arg(long, value_name = "COMMAND")]
    ci: Option<String>,
    /// The language of the files that Nodgate writes for the project
    #[arg(long, value_parser = LANGS)]
    lang: Option<String>,
}

/// With none of these, each is asked for.
#[derive(Args)]
pub struct VisionFlags {
    /// Only print it
    #[arg(long, conflicts_with_all = ["goals", "features", "constraints", "non_goals"])]
    show: bool,
    /// What the project is for
    #[arg(long, allow_hyphen_values = true)]
    goals: Option<String>,
    /// What it must be able to do
    #[arg(long, allow_hyphen_values = true)]
    features: Option<String>,
    /// What it must be built with, or keep to
    #[arg(long, allow_hyphen_values = true)]
    constraints: Option<String>,
    /// What it should not become
    #[arg(long, allow_hyphen_values = true)]
    non_goals: Option<String>,
}

#[derive(Args)]
pub struct Install {
    /// Also overwrite files that you have edited
    #[arg(long)]
    force: bool,
    /// The language to write them in [default: the project's]
    #[arg(long, value_parser = LANGS)]
    lang: Option<String>,
    /// Only for this agent [default: all three]
    #[arg(long = "for", value_name = "cursor|claude|codex", value_parser = choice::<SkillHost>)]
    hosts: Vec<SkillHost>,
}

fn line() -> Result<String> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).context("read your answer")?;
    Ok(line.trim_end().to_owned())
}

pub fn ask(question: &str, usual: &str) -> Result<String> {
    eprint!("{question} [{}]: ", printable(usual));
    Ok(Some(line()?.trim()).filter(|answer| !answer.is_empty()).unwrap_or(usual).to_owned())
}

pub fn init(session: &Session, flags: Init) -> Result<Reply> {
    let project = session.project()?;
    let usual = session.client.call(ProjectBasics { project: project.clone() })?;
    let answer = |given: Option<String>, question: &str, usual: Option<String>, choices: &[&str]| {
        if flags.yes || given.is_some() {
            return Ok::<_, Error>(given);
        }
        let question = if choices.is_empty() {
            question.to_owned()
        } else {
            format!("{question} ({})", choices.join(", "))
        };
        loop {
            let answer = ask(&question, usual.as_deref().unwrap_or_default())?;
            let by_number = answer.parse().ok().and_then(|number: usize| choices.get(number.checked_sub(1)?));
            let answer = by_number.map_or(answer, |choice| (*choice).to_owned());
            if choices.is_empty() || choices.contains(&answer.as_str()) {
                return Ok(Some(answer).filter(|answer| !answer.is_empty()));
            }
            eprintln!("{}", t!("Type one of the choices, or its number."));
        }
    };
    let basics = Basics {
        name: answer(flags.name, t!("The project's name"), usual.name, &[])?,
        description: answer(None, t!("What it is, in a sentence"), usual.description, &[])?,
        check: answer(flags.ci, t!("The command that checks a change"), usual.check, &[])?,
        lang: answer(flags.lang, t!("Language"), usual.lang, &LANGS)?,
        profile: answer(None, t!("Profile"), usual.profile, &["lite", "standard", "autonomous"])?,
        mode: answer(
            None,
            t!("Work from Nodgate, or through skills in Cursor"),
            usual.mode,
            &["orchestrator", NATIVE],
        )?,
    };
    let basics = session.client.call(ProjectInit { project: project.clone(), basics })?;
    let mut text = match &basics.check {
        Some(check) => t!("Saved {PROJECT_CONFIG}. Every change must pass: {check}\n"),
        None => {
            t!("Saved {PROJECT_CONFIG}. There is no check, so changes will arrive marked unchecked.\n")
        }
    };
    let mut skills = Vec::new();
    if basics.mode.as_deref() == Some(NATIVE) {
        skills = session.client.call(SkillInstall {
            project,
            hosts: vec![SkillHost::Cursor],
            lang: None,
            force: false,
        })?;
        text += &(listing(&skills) + &unregistered(session, &skills)?);
    }
    Ok(Reply::new(json!({"settings": basics, "skills": skills}), text + uncommitted()))
}

pub fn vision(session: &Session, flags: VisionFlags) -> Result<Reply> {
    let project = session.project()?;
    let base = session.client.call(VisionRead { project: project.clone() })?;
    let given = [flags.goals, flags.features, flags.constraints, flags.non_goals];
    let guided = !flags.show && given.iter().all(Option::is_none);
    if guided {
        eprintln!("{}", t!("End each answer with an empty line. An empty answer keeps what is there."));
    }
    let mut new = base.clone();
    for ((question, part), given) in questions(&mut new).into_iter().zip(given) {
        let mut lines = Vec::from_iter(given);
        if guided {
            eprintln!("\n{question}\n{}", printable(part));
            while let Some(line) = Some(line()?).filter(|line| !line.is_empty()) {
                lines.push(line);
            }
        }
        if !lines.is_empty() {
            *part = lines.join("\n");
        }
    }
    let changed = new != base;
    let mut saved = session.client.call(VisionSave { project, base, vision: new })?;
    let parts = questions(&mut saved).map(|(question, part)| section(question, [part.clone()])).concat();
    let text = if changed {
        format!("{parts}\n{} {}", t!("Saved {VISION}."), uncommitted())
    } else if parts.is_empty() {
        t!("There is no vision yet. `nodgate vision` asks for one.").to_owned()
    } else {
        parts
    };
    Ok(Reply::new(saved, text))
}

fn questions(vision: &mut Vision) -> [(&'static str, &mut String); 4] {
    [
        (t!("What is the project for, and for whom?"), &mut vision.goals),
        (t!("What must it be able to do?"), &mut vision.features),
        (t!("What must it be built with, or keep to?"), &mut vision.constraints),
        (t!("What should it not become?"), &mut vision.non_goals),
    ]
}

fn paths(files: &[SkillFile], state: SkillState) -> Vec<String> {
    files.iter().filter(|file| file.state == state).map(|file| file.path.clone()).collect()
}

fn listing(files: &[SkillFile]) -> String {
    let current = paths(files, SkillState::Current).len();
    [
        section(t!("Written"), paths(files, SkillState::Written)),
        section(t!("Out of date; `nodgate update` refreshes them"), paths(files, SkillState::Outdated)),
        section(
            t!("Kept, as you have edited them; `nodgate install --force` replaces them"),
            paths(files, SkillState::Edited),
        ),
        if current > 0 {
            t!("Up to date: {files}.\n", files = count(current, "skill file"))
        } else {
            String::new()
        },
    ]
    .concat()
}

fn unregistered(session: &Session, files: &[SkillFile]) -> Result<String> {
    let known = session.client.call(McpHosts {})?;
    let mut hosts: Vec<_> = files.iter().map(|file| json!(file.host)).collect();
    hosts.dedup();
    hosts.retain(|id| !known.iter().any(|host| host.registered && *id == host.id));
    let lines = hosts.iter().filter_map(|id| id.as_str()).map(|id| format!("nodgate mcp --register {id}"));
    Ok(section(
        t!("The skills call Nodgate's MCP tools. Once an agent is installed, give it those with"),
        lines,
    ))
}

pub fn install(session: &Session, Install { force, lang, hosts }: Install) -> Result<Reply> {
    let skills = session.client.call(SkillInstall { project: session.project()?, hosts, lang, force })?;
    let text = listing(&skills) + &unregistered(session, &skills)? + uncommitted();
    Ok(Reply::new(json!({"skills": skills}), text))
}

/// What is out of date, a line for each.
pub fn stale(freshness: &Freshness) -> Vec<String> {
    let outdated = paths(&freshness.skills, SkillState::Outdated).len();
    let skills = (outdated > 0)
        .then(|| t!("Out of date: {files}. Run `nodgate update`.", files = count(outdated, "skill file")));
    skills.into_iter().chain(freshness.settings.clone()).collect()
}

pub fn update(session: &Session, check: bool) -> Result<Reply> {
    let freshness = session.client.call(ProjectUpdate { project: session.project()?, check })?;
    let settings = section(t!("Settings"), freshness.settings.clone());
    let release = Release::look_up();
    let text = format!(
        "{} {}\n{}{}",
        t!("This is Nodgate {version}.", version = freshness.version),
        release.describe(),
        listing(&freshness.skills),
        if settings.is_empty() { t!("The settings are in order.") } else { &settings }
    );
    let is_behind = !stale(&freshness).is_empty() || (check && release.needs_attention());
    let mut reply = Reply::new(freshness, text);
    reply.json["release"] = json!(release);
    Ok(Reply { status: if is_behind { Status::Failure } else { Status::Success }, ..reply })
}
