//! One turn of an Agent Client Protocol agent, which runs as our child in the same sandbox.
//!
//! The agent is offered no files and no terminal of ours. Its requests for permission are answered by
//! [`Policy`], one at a time and never for good.

mod opencode;
mod policy;
mod updates;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentBlock, InitializeRequest, LoadSessionRequest, NewSessionRequest, PromptRequest,
    RequestPermissionRequest, SessionConfigOptionCategory, SessionConfigValueId, SessionId,
    SessionNotification, SetSessionConfigOptionRequest, StopReason, TextContent,
};
use agent_client_protocol::{
    AcpAgent, AcpAgentConfig, Agent, Client, Error, ErrorCode, LineDirection, on_receive_notification,
    on_receive_request,
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Brief, Line, Trouble};
use policy::Policy;
use updates::Updates;

/// An agent that fails this many requests in a row would go on for a minute or more.
const FAILED_REQUESTS: u32 = 3;
const MOST_STEPS: u32 = 1000;
const REMINDER: &str =
    "Go on with the tools that you are allowed, and end with the JSON object that was asked for.";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub model: Option<String>,
    /// Further folders that it may use.
    pub folders: Vec<PathBuf>,
    pub is_opencode: bool,
}

/// Returns the turn's last line.
pub(crate) async fn turn(brief: &Brief, settings: &Settings, workspace: &Path) -> Line {
    let updates = Arc::new(Mutex::new(Updates::default()));
    let policy = Policy { may_write: brief.may_write, workspace, folders: &settings.folders };
    let (stuck, mut is_stuck) = tokio::sync::mpsc::unbounded_channel();
    let logged = updates.clone();
    let noticed = stuck.clone();
    let agent = AcpAgent::new(AcpAgentConfig::new(&settings.program).args(&settings.args)).with_debug(
        move |line, direction| match (direction, opencode::failed_request(line)) {
            (LineDirection::Stderr, Some(trouble)) if logged.lock().count_failure() >= FAILED_REQUESTS => {
                let _ = stuck.send(Line::Failed(trouble));
            }
            (LineDirection::Stderr, Some(trouble)) => Line::Retrying(trouble).print(),
            (LineDirection::Stderr, None) => eprintln!("{line}"),
            _ => {}
        },
    );
    let mut ended = None;
    let conversation = Client
        .v1()
        .on_receive_notification(
            async |notification: SessionNotification, _| {
                let mut updates = updates.lock();
                updates.take(notification.update).into_iter().for_each(Line::print);
                if let Some(line) = going_in_circles(&updates, settings) {
                    let _ = noticed.send(line);
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async |request: RequestPermissionRequest, responder, _| {
                let call = updates.lock().call(request.tool_call);
                responder.respond(policy.answer(&call, &request.options))
            },
            on_receive_request!(),
        )
        .connect_with(agent, async |connection| {
            ended = Some(converse(&connection, brief, settings, workspace, &updates).await?);
            Ok(())
        });
    let cut_short = tokio::select! {
        closed = conversation => closed.err().map(|error| Line::Failed(trouble(&error))),
        Some(line) = is_stuck.recv() => Some(line),
    };

    let Updates { session, used, .. } = std::mem::take(&mut *updates.lock());
    let used = match session.filter(|_| settings.is_opencode) {
        Some(session) => opencode::used(&settings.program, &session).await,
        None => used,
    };
    used.into_iter().map(Line::Used).for_each(Line::print);
    // How the agent exits once it has answered does not matter.
    ended.or(cut_short).unwrap_or(Line::Finished("".into()))
}

fn going_in_circles(updates: &Updates, settings: &Settings) -> Option<Line> {
    // OpenCode takes a reply that broke off for a step, and asks again at once, for ever.
    if settings.is_opencode && updates.messages_in_a_row > FAILED_REQUESTS {
        return Some(Line::Failed(Trouble::new(
            Some(Trouble::UNAVAILABLE),
            "Its replies keep breaking off.",
        )));
    }
    (updates.steps > MOST_STEPS)
        .then(|| Line::GaveUp(format!("It took {MOST_STEPS} steps without finishing.")))
}

async fn converse(
    agent: &ConnectionTo<Agent>,
    brief: &Brief,
    settings: &Settings,
    workspace: &Path,
    updates: &Mutex<Updates>,
) -> Result<Line, Error> {
    let hello = agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
    if hello.protocol_version != ProtocolVersion::V1 {
        return Ok(Line::GaveUp("It does not speak version 1 of the Agent Client Protocol.".into()));
    }
    let (session, options) = match &brief.session {
        Some(_) if !hello.agent_capabilities.load_session => return Ok(Line::SessionLost),
        Some(id) => {
            match agent.send_request(LoadSessionRequest::new(id.clone(), workspace)).block_task().await {
                Ok(loaded) => (SessionId::from(id.clone()), loaded.config_options),
                Err(error) if error.code == ErrorCode::AUTH_REQUIRED => return Err(error),
                Err(_) => return Ok(Line::SessionLost),
            }
        }
        None => {
            let new = agent.send_request(NewSessionRequest::new(workspace)).block_task().await?;
            (new.session_id, new.config_options)
        }
    };
    if let Some(model) = &settings.model {
        let mut options = options.into_iter().flatten();
        let Some(option) = options.find(|option| option.category == Some(SessionConfigOptionCategory::Model))
        else {
            return Ok(Line::GaveUp(
                "It offers no choice of model. Name the model in its command instead.".into(),
            ));
        };
        let choice = SessionConfigValueId::from(model.clone());
        agent
            .send_request(SetSessionConfigOptionRequest::new(session.clone(), option.id, choice))
            .block_task()
            .await?;
    }
    if hello.agent_capabilities.load_session {
        Line::Session(session.to_string()).print();
    }
    updates.lock().session = Some(session.to_string());

    let mut said = String::new();
    // A refused permission ends some agents' turn, before they have answered.
    for text in [&brief.prompt, REMINDER] {
        let prompt = PromptRequest::new(session.clone(), vec![ContentBlock::Text(TextContent::new(text))]);
        let response = agent.send_request(prompt).block_task().await?;
        said = updates.lock().finish(response.usage);
        match response.stop_reason {
            StopReason::EndTurn if crate::ends_with_object(&said) => break,
            StopReason::EndTurn => {}
            StopReason::Refusal => return Ok(Line::Refused),
            _ => return Ok(Line::GaveUp("It stopped at a limit of its own.".into())),
        }
    }
    Ok(Line::Finished(said.into()))
}

fn trouble(error: &Error) -> Trouble {
    let details = error
        .data
        .as_ref()
        .and_then(|data| data.as_str().or(data["details"].as_str()).or(data["data"].as_str()));
    let message = format!("{} {}", error.message, details.unwrap_or_default());
    Trouble::new((error.code == ErrorCode::AUTH_REQUIRED).then_some(401), message.trim())
}
