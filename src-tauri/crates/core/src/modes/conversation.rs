//! Conversations: one agent meets each of the person's requests with an answer, a question, one small change, or
//! tasks for the plan. A change costs two turns: that one, and a review.

use nodgate_protocol::Result;

use super::team;
use crate::run::gates::{Gate, ReplyGate};
use crate::run::{Mode, Policy, TaskSpec};

pub fn policy() -> Policy {
    let mut policy = team::lean(team::policy());
    policy.pipeline.gates.insert(0, Gate::Reply(ReplyGate));
    Policy { mode: Mode::Conversation, ..policy }
}

/// The task for a conversation's request. They are numbered from 1.
pub fn request(number: usize, text: &str) -> Result<TaskSpec> {
    let mut task = TaskSpec { picked: number > 1, ..TaskSpec::for_requirement(0, text)? };
    task.plan.id = number.to_string().into();
    Ok(task)
}
