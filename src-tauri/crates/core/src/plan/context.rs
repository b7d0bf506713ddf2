//! What a plan says to all its tasks: its prose, as opposed to the tasks themselves.

use std::collections::HashSet;

use nodgate_protocol::Plan;

use super::source::{Kind, Source};

const LONGEST: usize = 8000;

/// Each heading's text up to its first task, under that heading. `plan` is what was read from `text`.
pub fn shared_context(text: &str, plan: &Plan) -> String {
    let source = Source::new(text);
    let task_lines: HashSet<_> = plan.tasks.iter().map(|task| task.line as usize - 1).collect();
    let mut sections = vec![("", Vec::new())];
    // The level of the heading that is a task, while its lines last.
    let mut within_task = None;
    let mut is_past_a_task = false;
    for at in 0..source.count() {
        let is_task = task_lines.contains(&at);
        if let Kind::Heading(level) = source.kind(at) {
            within_task = within_task.filter(|&outer| level > outer).or(is_task.then_some(level));
            is_past_a_task = within_task.is_some();
            sections.push((source.line(at), Vec::new()));
        } else if let Some((_, prose)) = sections.last_mut().filter(|_| !is_past_a_task) {
            if is_task {
                // The head of the table that the task is a row of.
                while prose.pop_if(|line: &mut &str| line.contains('|') || line.trim().is_empty()).is_some() {
                }
                is_past_a_task = true;
            } else if source.kind(at) != Kind::Rule {
                prose.push(source.line(at));
            }
        }
    }
    let section = |(heading, prose): (&str, Vec<&str>)| {
        let prose = prose.join("\n");
        (!prose.trim().is_empty()).then(|| format!("{heading}\n{}\n\n", prose.trim()))
    };
    crate::words::cut(sections.into_iter().filter_map(section).collect::<String>().trim(), LONGEST)
}

#[cfg(test)]
mod tests {
    fn context(text: &str) -> String {
        super::shared_context(text, &crate::plan::read(text).unwrap())
    }

    #[test]
    fn the_prose_around_the_tasks_is_shared_and_the_tasks_are_not() {
        let table = "# Shop\n\n## Context\n\nMoney is whole cents.\n\n## Phase 1\n\nKeep the old API.\n\n\
                     | Task | Content | DoD | Depends | Status |\n|-|-|-|-|-|\n| 1 | Add tax | Works | - | cc:TODO |\n\n\
                     ## Notes\n\n| Code | Rate |\n|-|-|\n| DE | 19 |\n";
        assert_eq!(
            context(table),
            "## Context\nMoney is whole cents.\n\n## Phase 1\nKeep the old API.\n\n## Notes\n| Code | Rate |\n|-|-|\n| DE | 19 |"
        );
        assert_eq!(
            context("Use tabs.\r\n\r\n- [ ] Add tax\r\n  For Germany only.\r\n- [ ] Add fees\r\n"),
            "Use tabs."
        );
        assert_eq!(
            context("## Phase 1\n\n### 1.1 Add tax `cc:TODO`\n\nOnly here.\n\n#### Detail\n\nAnd here.\n"),
            ""
        );
    }
}
