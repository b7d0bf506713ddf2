//! The files that Nodgate writes into a project when asked: its settings, its vision and agents' skills. Nothing
//! is written through a link that leads out of the project, and a run needs none of them committed.

mod language;
mod skills;

use std::path::{Path, PathBuf};

use nodgate_core::config::{PROJECT_CONFIG, ProjectConfig};
use nodgate_core::modes::contract::VISION;
use nodgate_core::vision;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use toml_edit::DocumentMut;

use crate::plans;
use crate::projects::read_settings;
use crate::runtime::Engine;

fn inside(root: &Path, path: &str) -> Result<PathBuf> {
    let file = root.join(path);
    let there = file.ancestors().find(|place| place.symlink_metadata().is_ok());
    if there.and_then(|place| dunce::canonicalize(place).ok()).is_some_and(|place| place.starts_with(root)) {
        return Ok(file);
    }
    Err(Error::new(ErrorCode::ConfigInvalid, text!("{path} leads out of the project, through a link."))
        .hint(text!("Nothing was written there. Put a real file or folder in the link's place.")))
}

/// Makes the file if there is none, unless the edit is refused.
pub(super) fn edit_file(root: &Path, path: &str, edit: impl Fn(&str) -> Result<String>) -> Result<()> {
    let file = inside(root, path)?;
    if !file.exists() {
        edit("")?;
        std::fs::create_dir_all(file.parent().unwrap_or(root))
            .map_err(|cause| Error::internal(text!("Could not make a folder for {path}: {cause}")))?;
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&file)
            .map_err(|cause| Error::internal(text!("Could not create {path}: {cause}")))?;
    }
    plans::update(&file, edit)
}

/// Sets each table's key, and keeps the rest of the settings file as it is, comments included.
pub(super) fn edit_settings(
    root: &Path,
    values: &[(&str, &str, impl Into<toml_edit::Value> + Copy)],
) -> Result<()> {
    edit_file(root, PROJECT_CONFIG, |text| {
        ProjectConfig::parse(text)?;
        let mut settings: DocumentMut = text.parse().context("read the settings")?;
        for &(table, key, value) in values {
            let slot = &mut settings.entry(table).or_insert(toml_edit::table())[key];
            let value = value.into();
            if (slot.as_str(), slot.as_bool()) != (value.as_str(), value.as_bool()) {
                *slot = toml_edit::value(value);
            }
        }
        let text = settings.to_string();
        ProjectConfig::parse(&text).map_err(|error| error.hint(text!("The file was left as it is.")))?;
        Ok(text)
    })
}

impl Handle<ProjectBasics> for Engine {
    fn handle(&self, ProjectBasics { project }: ProjectBasics) -> Result<Basics> {
        let project_context = self.project(&project)?;
        let (commands, ProjectConfig { project: about, workflow, .. }) = project_context.commands()?;
        let word = |value: serde_json::Value| value.as_str().map(str::to_owned);
        Ok(Basics {
            name: Some(if about.name.is_empty() { project_context.record.name.clone() } else { about.name }),
            description: Some(about.description),
            check: commands.check,
            lang: Some(about.lang.unwrap_or_else(Lang::current).code().to_owned()),
            mode: word(serde_json::json!(workflow.mode)),
            profile: word(serde_json::json!(workflow.profile)),
        })
    }
}

impl Handle<ProjectInit> for Engine {
    fn handle(&self, ProjectInit { project, basics }: ProjectInit) -> Result<Basics> {
        let project_context = self.project(&project)?;
        let usual = self.handle(ProjectBasics { project: project.clone() })?;
        let guess =
            Some(project_context.commands()?.0).filter(|commands| commands.detected).unwrap_or_default();
        let keeps_guessed_check = basics.check.is_none() || basics.check == guess.check;
        let values = [
            ("project", "name", basics.name.or(usual.name)),
            ("project", "description", basics.description),
            ("project", "lang", basics.lang.or(usual.lang)),
            ("ci", "command", basics.check.or(guess.check)),
            // Nothing is guessed once there is a check, so these would otherwise be lost.
            ("ci", "lint", guess.lint.filter(|_| keeps_guessed_check)),
            ("ci", "build", guess.build.filter(|_| keeps_guessed_check)),
            ("workspace", "setup", guess.setup),
            ("workflow", "mode", basics.mode.or(usual.mode)),
            ("workflow", "profile", basics.profile.or(usual.profile)),
        ];
        let said = values.iter().filter_map(|(table, key, value)| Some((*table, *key, value.as_deref()?)));
        edit_settings(project_context.root(), &said.collect::<Vec<_>>())?;
        self.handle(ProjectBasics { project })
    }
}

impl Handle<VisionRead> for Engine {
    fn handle(&self, VisionRead { project }: VisionRead) -> Result<Vision> {
        Ok(vision::read(&read_settings(&inside(self.project(&project)?.root(), VISION)?)?))
    }
}

impl Handle<VisionSave> for Engine {
    fn handle(&self, VisionSave { project, base, vision: new }: VisionSave) -> Result<Vision> {
        let project_context = self.project(&project)?;
        let lang = project_context.commands()?.1.project.lang.unwrap_or_else(Lang::current);
        if new != base {
            edit_file(project_context.root(), VISION, |text| vision::write(text, &base, &new, lang))?;
        }
        self.handle(VisionRead { project })
    }
}
