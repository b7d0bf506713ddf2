//! A task's versions, each with what the person asked of it.

use std::collections::HashSet;

use nodgate_protocol::*;

use crate::run::Run;

impl Run {
    /// `offered` are the task's proposals, oldest first.
    pub fn task_conversation(
        &self,
        task: &TaskId,
        offered: &[(Item, Box<Proposal>)],
    ) -> Option<TaskConversation> {
        let task = self.task(task)?;
        let version = |(place, (item, proposal)): (usize, &(Item, Box<Proposal>))| {
            let mut version = TaskVersion {
                item: item.id.clone(),
                number: place as u32 + 1,
                at: item.created_at,
                summary: proposal.summary.clone(),
                standing: item.line.clone(),
                asked: Vec::new(),
                dropped: Vec::new(),
            };
            if let Some((earlier_item, earlier)) = offered[..place].last() {
                let since = earlier_item.created_at..=item.created_at;
                let asked = task.messages.iter().filter(|said| said.by_person && since.contains(&said.at));
                version.asked = asked.map(|said| said.text.clone()).collect();
                let kept: HashSet<_> = proposal.files.iter().map(|file| &file.path).collect();
                let changed_before = earlier.files.iter().map(|file| &file.path);
                version.dropped = changed_before.filter(|path| !kept.contains(path)).cloned().collect();
            }
            version
        };
        Some(TaskConversation {
            account: task.attempt.revision.as_ref().map(|revision| revision.report.summary.clone()),
            versions: offered.iter().enumerate().map(version).collect(),
            question: task.question.clone(),
        })
    }
}
