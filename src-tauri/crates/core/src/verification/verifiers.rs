//! What a result must show.

use serde::{Deserialize, Serialize};

use super::Template;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Verifiers {
    pub templates: Vec<Template>,
    /// What `tests_pass` runs in place of the project's check.
    pub test_command: Option<String>,
    /// The ids of the requirements that it must account for.
    pub requirements: Vec<String>,
}

impl Verifiers {
    /// One of them looks at the work itself.
    pub fn has_proof(&self) -> bool {
        let proves =
            |template: &Template| !template.is_about_a_patch() && *template != Template::RequirementCoverage;
        self.templates.iter().any(proves)
    }

    pub fn require(&mut self, template: Template) {
        if !self.templates.contains(&template) {
            self.templates.push(template);
        }
    }

    /// The commands behind a template. `checks` are the project's.
    pub fn commands_of<'a>(&'a self, template: &'a Template, checks: &'a [String]) -> Vec<&'a String> {
        match (template, &self.test_command) {
            (Template::CommandExitZero(command), _) | (Template::TestsPass, Some(command)) => vec![command],
            (Template::TestsPass, None) => checks.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn all_commands(&self, checks: &[String]) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let commands = self.templates.iter().flat_map(|template| self.commands_of(template, checks));
        commands.filter(|command| seen.insert(*command)).cloned().collect()
    }
}
