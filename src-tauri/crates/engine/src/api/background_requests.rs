//! A job that an agent's conversation asks for. A job has all the person's rights, so it is only an Inbox
//! item until they say yes.

use nodgate_core::background::spec;
use nodgate_core::inbox::{Body, ItemChange};
use nodgate_protocol::methods::{BackgroundJobRequest, Handle, InboxList};
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::runtime::Engine;
use crate::runtime::background::start::locate;
use crate::store::{events, inbox, items};

const MOST_OPEN: u32 = 20;

/// What could make the command that the person reads differ from the one that runs.
fn deceives(letter: char) -> bool {
    (letter.is_control() && letter != '\n')
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl Engine {
    /// With a spec, the answer is yes. The item closes first, so that no crash or second click starts it twice.
    pub(super) fn decide_job_request(
        &self,
        item: &Item,
        spec: Option<BackgroundJobSpec>,
    ) -> EngineResult<()> {
        let closed = |line: String| ItemChange::Update {
            id: item.id.clone(),
            open: false,
            line: line.into(),
            body: None,
        };
        self.change_item(|db| match items::get(db, &item.id)?.open {
            true => Ok(closed(if spec.is_some() { t!("Allowed") } else { t!("Not allowed") }.to_owned())),
            false => Err(Error::new(ErrorCode::Stale, text!("That was already decided."))
                .hint(text!("Look at the jobs."))
                .into()),
        })?;
        let Some(spec) = spec else { return Ok(()) };
        let policy = SnapshotPolicy::default();
        let started = self.start_background_job(&item.project, spec, policy, None, None);
        let line = match &started {
            Ok(background_job) => t!("Started as job {id}", id = background_job.id),
            Err(error) => t!("Allowed, but it did not start. {message}", message = error.0.message),
        };
        self.change_item(|_| Ok(closed(line)))?;
        started.map(drop)
    }
}

impl Handle<BackgroundJobRequest> for Engine {
    fn handle(
        &self,
        BackgroundJobRequest { project, mut spec, parent }: BackgroundJobRequest,
    ) -> Result<Item> {
        spec.thread = parent.thread.or(spec.thread);
        let project_context = self.project(&project)?;
        let spec = spec::complete(spec)?;
        // Until the person agrees, the caller learns nothing of what lies outside the project.
        let mut paths = std::iter::once(&spec.folder)
            .chain(&spec.logs)
            .chain(&spec.success_file)
            .chain(&spec.failure_file);
        let place = nodgate_core::paths::Place {
            root: project_context.root(),
            escapes: &|path| super::graphs::escapes(&project_context, path),
        };
        let stray =
            paths.find_map(|path| Some((path, place.resolve(path).err().filter(|_| !path.is_empty())?)));
        if let Some((path, fault)) = stray {
            return Err(Error::new(ErrorCode::BadUsage, text!("{path} {fault}."))
                .hint(text!("Name a path in the project.")));
        }
        if spec.runner.is_some() {
            let error = Error::new(ErrorCode::BadUsage, text!("Only the person can send a job to a runner."));
            return Err(error.hint(text!("Ask for it without one.")));
        }
        if spec.command.contains(deceives) {
            let error =
                Error::new(ErrorCode::BadUsage, text!("The command holds characters that cannot be shown."));
            return Err(error.hint(text!("Write it in plain text.")));
        }
        let spec = locate(project_context.root(), spec)?;
        Ok(self.change_item(|db| {
            let filter = InboxFilter {
                project: Some(project.clone()),
                open_only: true,
                r#type: Some(ItemType::JobRequested.to_string()),
                ..Default::default()
            };
            if inbox::page(db, &InboxList { filter, group: None, offset: 0, limit: MOST_OPEN - 1 })?.more {
                let error =
                    Error::new(ErrorCode::BadUsage, text!("{MOST_OPEN} jobs already wait for the person."));
                return Err(error.hint(text!("Ask them to look at Nodgate's Inbox.")).into());
            }
            let item = Item {
                id: format!("ask-{}", events::latest(db)? + 1).into(),
                kind: ItemKind::Consent,
                r#type: ItemType::JobRequested,
                project,
                run: None,
                background_job: None,
                task: None,
                thread: spec.thread.clone(),
                open: true,
                set_aside: None,
                snoozed_until: None,
                title: t!("Start this job?").into(),
                line: nodgate_core::secrets::redact(&spec.goal).into_owned().into(),
                created_at: crate::now(),
            };
            Ok(ItemChange::Open { item, body: Body::JobRequest(Box::new(spec)) })
        })?)
    }
}
