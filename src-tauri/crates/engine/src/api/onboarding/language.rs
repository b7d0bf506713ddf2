//! The language of a project's generated files and of its agents' answers.

use nodgate_core::config::{PROJECT_CONFIG, ProjectConfig};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use toml_edit::DocumentMut;

use super::{edit_file, edit_settings};
use crate::runtime::Engine;

impl Handle<LanguageOfProject> for Engine {
    fn handle(&self, LanguageOfProject { project }: LanguageOfProject) -> Result<Option<Lang>> {
        Ok(self.project(&project)?.commands()?.1.project.lang)
    }
}

impl Handle<LanguageAssign> for Engine {
    fn handle(&self, LanguageAssign { project, lang }: LanguageAssign) -> Result<()> {
        let project_context = self.project(&project)?;
        match (lang, project_context.commands()?.1.project.lang) {
            (Some(lang), _) => edit_settings(project_context.root(), &[("project", "lang", lang.code())]),
            (None, None) => Ok(()),
            (None, Some(_)) => edit_file(project_context.root(), PROJECT_CONFIG, |text| {
                ProjectConfig::parse(text)?;
                let mut settings: DocumentMut = text.parse().context("read the settings")?;
                if let Some(table) = settings.get_mut("project").and_then(|item| item.as_table_like_mut()) {
                    table.remove("lang");
                }
                Ok(settings.to_string())
            }),
        }
    }
}
