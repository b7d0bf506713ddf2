//! `ask/*`: conversations in the person's own words.

use std::path::Path;

use nodgate_core::modes::conversation;
use nodgate_core::run::{Input, Run};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::plans::create;
use crate::runtime::Engine;
use crate::runtime::starting::Given;
use crate::store::runs;

const MOST_FILES: usize = 20;

fn store(repo: &Path, files: &[Upload]) -> Result<Vec<String>> {
    if files.len() > MOST_FILES {
        let error = Error::new(ErrorCode::BadUsage, text!("A message can have at most {MOST_FILES} files."));
        return Err(error.hint(text!("Send the others with your next message.")));
    }
    files.iter().map(|file| create::untracked_attachment(repo, &file.name, &file.base64)).collect()
}

impl Handle<AskStart> for Engine {
    fn handle(&self, AskStart { project, text, files, options }: AskStart) -> Result<RunView> {
        let context = self.project(&project)?;
        context.ensure_takes_requests()?;
        let mut task = conversation::request(1, &text)?;
        task.plan.attachments = store(context.root(), &files)?;
        let given = Given { title: task.plan.title.clone(), tasks: vec![task], ..Given::default() };
        self.start(project, options, conversation::policy(), Some(given))
    }
}

impl Handle<AskReply> for Engine {
    fn handle(&self, AskReply { run, text, files }: AskReply) -> Result<RunView> {
        let project = self.project_of(&run)?;
        let _revising = project.locks.revising.lock();
        let Conversation { run: summary, exchanges } = self.handle(AskRead { run: run.clone() })?;
        let mut task = conversation::request(exchanges.len() + 1, &text)?;
        let (open, cancelled, origin) = self
            .run(&run, |run| (run.open_request().cloned(), run.is_cancelled(), run.header.origin.clone()))?;
        if cancelled {
            let error = Error::new(ErrorCode::Stale, text!("This conversation was ended."));
            return Err(error.hint(text!("Start a new one.")));
        }
        if origin.options.branch.is_none() && project.checkout()?.branch_for_run()? != summary.branch {
            let message = text!("This conversation is about the branch {branch}.", branch = summary.branch);
            return Err(Error::new(ErrorCode::Stale, message)
                .hint(text!("Switch back to it, or start a new conversation.")));
        }
        let paths = store(project.root(), &files)?;
        if let Some(task) = open {
            self.apply(&run, Input::Attach { task: task.clone(), paths })?;
            self.reopen(&run, None, None, Input::Say { task, text })?;
        } else {
            task.plan.attachments = paths;
            self.add_task(&run, task)?;
        }
        self.handle(RunRead { run })
    }
}

impl Handle<AskRead> for Engine {
    fn handle(&self, AskRead { run }: AskRead) -> Result<Conversation> {
        self.run(&run, Run::conversation)?
            .ok_or_else(|| Error::missing(text!("{run} is not a conversation.")))
    }
}

impl Handle<AskList> for Engine {
    fn handle(&self, AskList { project }: AskList) -> Result<Vec<RunSummary>> {
        Ok(self.db(|db| runs::conversations(db, &project))?)
    }
}
