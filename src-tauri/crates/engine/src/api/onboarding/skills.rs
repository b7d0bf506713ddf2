//! Four skills, two read-only reviewers and three rules, in the layout of each agent that the person talks to.
//!
//! A file's last line holds a digest of the rest, so an edit shows in any clone and needs no record of ours.

use std::path::Path;

use nodgate_core::config::ProjectConfig;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use super::{edit_file, inside};
use crate::error::EngineResult;
use crate::projects::{read_settings, user_config};
use crate::records;
use crate::runtime::Engine;

const HOSTS: [SkillHost; 3] = [SkillHost::Cursor, SkillHost::Claude, SkillHost::Codex];
const STAMP: &str = "Written by Nodgate:";

#[derive(Clone, Copy, PartialEq)]
enum PieceKind {
    Skill,
    Reviewer,
    Rule,
}

/// Its kind, its name, and its text in English. The first line of that says what it is for.
type Piece = (PieceKind, &'static str, &'static str);

macro_rules! pieces {
    ($($kind:ident $name:literal,)*) => {
        [$((PieceKind::$kind, $name, include_str!(concat!("pieces/", $name, ".md"))),)*]
    };
}

const PIECES: [Piece; 9] = pieces![
    Skill "plan",
    Skill "build",
    Skill "eval",
    Skill "ship",
    Reviewer "evaluator",
    Reviewer "adversarial-reviewer",
    Rule "trust-boundary",
    Rule "fix-first",
    Rule "workflow",
];

/// Codex has no folder for rules, so they end each of its skills.
fn path(host: SkillHost, (kind, name, _): Piece) -> Option<String> {
    Some(match (host, kind) {
        (SkillHost::Cursor, PieceKind::Skill) => format!(".cursor/skills/nodgate-{name}/SKILL.md"),
        (SkillHost::Cursor, PieceKind::Reviewer) => format!(".cursor/agents/nodgate-{name}.md"),
        (SkillHost::Cursor, PieceKind::Rule) => format!(".cursor/rules/nodgate-{name}.mdc"),
        (SkillHost::Claude, PieceKind::Skill) => format!(".claude/skills/nodgate-{name}/SKILL.md"),
        (SkillHost::Claude, PieceKind::Reviewer) => format!(".claude/agents/nodgate-{name}.md"),
        (SkillHost::Claude, PieceKind::Rule) => format!(".claude/rules/nodgate-{name}.md"),
        (SkillHost::Codex, PieceKind::Skill) => format!(".agents/skills/nodgate-{name}/SKILL.md"),
        (SkillHost::Codex, PieceKind::Reviewer) => format!(".codex/agents/nodgate-{name}.toml"),
        (SkillHost::Codex, PieceKind::Rule) => return None,
    })
}

fn render(
    host: SkillHost,
    (kind, name, english): Piece,
    lang: Lang,
    config: &ProjectConfig,
) -> EngineResult<String> {
    let split = |english: &str| {
        let (about, body) = english.split_once("\n\n").unwrap_or_default();
        lang.scope(|| (language::document(about), language::document(body)))
    };
    let (about, body) = split(english);
    // A JSON string is one in YAML and TOML too.
    let about = json!(about);
    let named = format!("name: nodgate-{name}\ndescription: {about}");
    let toml = (host, kind) == (SkillHost::Codex, PieceKind::Reviewer);
    let text = match (host, kind) {
        _ if toml => format!(
            "name = \"nodgate-{name}\"\ndescription = {about}\nsandbox_mode = \"read-only\"\ndeveloper_instructions = '''\n{body}'''\n"
        ),
        (SkillHost::Codex, _) => {
            let rules = PIECES.iter().filter(|piece| piece.0 == PieceKind::Rule).map(|rule| split(rule.2).1);
            format!("---\n{named}\n---\n\n{body}\n{}", rules.collect::<Vec<_>>().join("\n"))
        }
        (_, PieceKind::Skill) => format!("---\n{named}\n---\n\n{body}"),
        (SkillHost::Cursor, PieceKind::Reviewer) => {
            let own = Some(config.native.adversarial_model.trim())
                .filter(|own| !own.is_empty() && name != "evaluator");
            format!("---\n{named}\nmodel: {}\nreadonly: true\n---\n\n{body}", json!(own.unwrap_or("inherit")))
        }
        (SkillHost::Claude, PieceKind::Reviewer) => {
            format!("---\n{named}\ntools: Read, Grep, Glob\n---\n\n{body}")
        }
        (SkillHost::Cursor, PieceKind::Rule) => {
            format!("---\ndescription: {about}\nalwaysApply: true\n---\n\n{body}")
        }
        (SkillHost::Claude, PieceKind::Rule) => body,
    };
    let stamp = format!("{STAMP} {} {}", lang.code(), digest(&text)?);
    Ok(if toml { format!("{text}\n# {stamp}\n") } else { format!("{text}\n<!-- {stamp} -->\n") })
}

fn digest(text: &str) -> EngineResult<String> {
    Ok(records::digest(&text.trim_end())?[..12].to_owned())
}

/// The language of a file that is exactly as Nodgate wrote it.
fn untouched(text: &str) -> Option<Lang> {
    let (rest, last) = text.trim_end().rsplit_once('\n')?;
    let mut words = last.split_once(STAMP)?.1.trim_end_matches("-->").split_whitespace();
    let lang = Lang::from_code(words.next()?)?;
    (words.next()? == digest(rest).ok()? && words.next().is_none()).then_some(lang)
}

/// Looks at every file, and writes those for which `wanted` names a language, given its state and its own.
fn visit(
    root: &Path,
    config: &ProjectConfig,
    wanted: impl Fn(SkillHost, SkillState, Option<Lang>) -> Option<Lang>,
) -> Result<Vec<SkillFile>> {
    let mut files = Vec::new();
    let mut writes = Vec::new();
    for (host, piece) in HOSTS.into_iter().flat_map(|host| PIECES.map(|piece| (host, piece))) {
        let Some(path) = path(host, piece) else { continue };
        // Git may have changed the line ends. What cannot be read is not ours.
        let text = read_settings(&root.join(&path)).map(|text| text.replace("\r\n", "\n")).ok();
        let own = text.as_deref().and_then(untouched);
        // One agent's folder is often a link to another's, and then either's text will do.
        let place = |host| dunce::canonicalize(root.join(self::path(host, piece)?)).ok();
        let current = |lang| {
            let mut sharing = HOSTS.into_iter().filter(|&other| place(other) == place(host));
            sharing.any(|other| render(other, piece, lang, config).ok() == text)
        };
        let mut state = match own {
            Some(lang) if current(lang) => SkillState::Current,
            Some(_) => SkillState::Outdated,
            _ if root.join(&path).exists() => SkillState::Edited,
            _ => SkillState::Missing,
        };
        let new = wanted(host, state, own).map(|lang| render(host, piece, lang, config)).transpose()?;
        if let Some(new) = new.filter(|new| Some(new) != text.as_ref()) {
            inside(root, &path)?;
            writes.push((path.clone(), new));
            state = SkillState::Written;
        }
        files.push(SkillFile { host, path, state });
    }
    writes.iter().try_for_each(|(path, new)| edit_file(root, path, |_| Ok(new.clone())))?;
    Ok(files)
}

impl Handle<SkillInstall> for Engine {
    fn handle(&self, SkillInstall { project, hosts, lang, force }: SkillInstall) -> Result<Vec<SkillFile>> {
        let project_context = self.project(&project)?;
        let config = project_context.commands()?.1;
        let lang = lang.map(|lang| serde_json::from_value(json!(lang))).transpose();
        let lang = lang.map_err(|cause| Error::new(ErrorCode::BadUsage, text!("The language: {cause}.")))?;
        let chosen = |host| hosts.is_empty() || hosts.contains(&host);
        let mut files = visit(project_context.root(), &config, |host, state, _| {
            (chosen(host) && (force || state != SkillState::Edited))
                .then_some(lang.or(config.project.lang).unwrap_or_else(Lang::current))
        })?;
        files.retain(|file| chosen(file.host));
        Ok(files)
    }
}

impl Handle<ProjectUpdate> for Engine {
    fn handle(&self, ProjectUpdate { project, check }: ProjectUpdate) -> Result<Freshness> {
        let project_context = self.project(&project)?;
        let (config, mut settings) = match project_context.commands() {
            Ok((_, config)) => (Some(config), Vec::new()),
            Err(error) => (None, vec![error.0.to_string()]),
        };
        // The files follow the settings, so none is rewritten while those cannot be read.
        let writes = !check && config.is_some();
        let config = config.unwrap_or_default();
        settings.extend(config.warnings.iter().cloned());
        settings.extend(user_config(&self.home).err().map(|error| error.0.to_string()));
        let skills = visit(project_context.root(), &config, |_, state, own| {
            own.filter(|_| writes && state == SkillState::Outdated)
        })?;
        Ok(Freshness { version: env!("CARGO_PKG_VERSION").to_owned(), skills, settings })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_skills_call_only_tools_that_exist_and_the_same_ones_in_each_language() {
        let call = regex::Regex::new(r"\*\*([a-z_]+)\*\*").unwrap();
        for (kind, name, english) in PIECES {
            let [en, zh, ja] = Lang::ALL
                .map(|lang| lang.scope(|| language::document(english)))
                .map(|text| call.captures_iter(&text).map(|found| found[1].to_owned()).collect::<Vec<_>>());
            assert_eq!((&en, &en), (&zh, &ja), "{name}");
            assert!(kind != PieceKind::Skill || !en.is_empty(), "{name} calls nothing");
            for tool in en {
                assert!(nodgate_core::tools::TOOLS.iter().any(|own| own.name == tool), "{name} calls {tool}");
            }
        }
    }

    #[test]
    fn a_reviewer_for_codex_is_toml_that_cannot_write() {
        let text = render(SkillHost::Codex, PIECES[4], Lang::Zh, &ProjectConfig::default()).unwrap();
        assert_eq!(
            text.parse::<toml_edit::DocumentMut>().unwrap()["sandbox_mode"].as_str(),
            Some("read-only")
        );
        assert_eq!(untouched(&text), Some(Lang::Zh));
        assert_eq!(untouched(&format!("{} mine\n", text.trim_end())), None);
    }
}
