//! `task/conversation`, and the earlier version against which a new one is first shown.

use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::runtime::Engine;
use crate::store::items;

impl Engine {
    /// The version before this one, if the person asked for something in between.
    pub(super) fn sent_back_before(&self, item: &Item, task: &TaskId) -> EngineResult<Option<Box<Proposal>>> {
        let run = item.of_run()?;
        let offered = self.db(|db| items::proposals_of(db, run, task))?;
        let conversation = self.run(run, |run| run.task_conversation(task, &offered))?;
        let versions = conversation.map(|conversation| conversation.versions).unwrap_or_default();
        let place = versions.iter().position(|version| version.item == item.id && !version.asked.is_empty());
        Ok(place.and_then(|place| offered.into_iter().take(place).next_back()).map(|(_, proposal)| proposal))
    }
}

impl Handle<TaskConversationRead> for Engine {
    fn handle(&self, TaskConversationRead { run, task }: TaskConversationRead) -> Result<TaskConversation> {
        let offered = self.db(|db| items::proposals_of(db, &run, &task))?;
        self.run(&run, |run| run.task_conversation(&task, &offered))?
            .ok_or_else(|| Error::missing(text!("There is no task {id} in this run.", id = task)))
    }
}
