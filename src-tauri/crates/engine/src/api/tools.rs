//! `tool/call`: the only method that the MCP server uses for its caller, who is held to one project.

use nodgate_core::tools;
use nodgate_protocol::methods::{self, Handle, InboxList, InboxOfProject, ToolCall};
use nodgate_protocol::{Error, InboxFilter, InboxPage, ProjectId, Result, text};
use serde_json::json;

use crate::error::EngineResult;
use crate::runtime::Engine;

const PAGE: u32 = 50;

impl Engine {
    /// The project of what an argument names, if it is an id.
    fn owner(&self, field: &str, id: &str) -> EngineResult<Option<ProjectId>> {
        Ok(Some(match field {
            "run" => self.run(&id.into(), |run| run.header.origin.project.clone())?,
            "item" => self.item(&id.into())?.0.project,
            "workload" => self.handle(methods::BackgroundJobRead { background_job: id.into() })?.project,
            _ => return Ok(None),
        }))
    }
}

impl Handle<ToolCall> for Engine {
    fn handle(&self, ToolCall { project, name, mut arguments }: ToolCall) -> Result<String> {
        let tool = tools::admit(&name, &arguments)?;
        for (field, value) in arguments.as_object().into_iter().flatten() {
            if let Some(id) = value.as_str()
                && self.owner(field, id)?.is_some_and(|owner| owner != project)
            {
                return Err(Error::missing(text!("There is no {field} {id}.")));
            }
        }
        if tool.takes_project {
            arguments["project"] = json!(project);
        }
        let mut reply = methods::dispatch(self, tool.method, arguments).map_err(|error| Error {
            message: nodgate_core::secrets::redact(&error.message.to_string()).into_owned().into(),
            ..error
        })?;
        tools::disclose(&mut reply);
        Ok(reply.to_string())
    }
}

impl Handle<InboxOfProject> for Engine {
    fn handle(
        &self,
        InboxOfProject { project, open_only, origin, offset }: InboxOfProject,
    ) -> Result<InboxPage> {
        let filter = InboxFilter { project: Some(project), open_only, origin, ..InboxFilter::default() };
        self.handle(InboxList { filter, group: None, offset, limit: PAGE })
    }
}
