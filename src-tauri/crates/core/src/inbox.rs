//! How the Inbox changes, and what its items hold.

use nodgate_protocol::*;

use crate::consent::{ConsentRequest, ObserverRequest};

#[derive(Debug, Clone, PartialEq)]
pub enum ItemChange {
    Open {
        item: Item,
        body: Body,
    },
    /// A body of `None` stays as it is.
    Update {
        id: ItemId,
        open: bool,
        line: Text,
        body: Option<Body>,
    },
    /// A proposal becomes that of another task.
    Reassign {
        id: ItemId,
        task: TaskId,
    },
    /// A notice gets new words, and stays as read or unread as it was.
    Reword {
        id: ItemId,
        title: Text,
        text: Text,
    },
}

/// An item's detail as it is stored.
#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    Consent(Box<ConsentRequest>),
    Observer(Box<ObserverRequest>),
    JobRequest(Box<BackgroundJobSpec>),
    Proposal(Box<Proposal>),
    Problem(Failure),
    Question(Text),
    Referral(Box<Referral>),
    Fix(Fix),
    /// Unless a task has `needed` them, nothing waits for the answer.
    Files {
        files: Vec<Withheld>,
        needed: bool,
    },
    PullFeedback(Box<PullFeedback>),
    Trial(Box<Trial>),
    Commands(Box<SuggestedCommands>),
    Hosts(Vec<HostRequest>),
    Notice(Text),
}

impl Body {
    pub fn kind(&self) -> ItemKind {
        match self {
            Self::Consent(_) | Self::Observer(_) | Self::JobRequest(_) => ItemKind::Consent,
            Self::Proposal(proposal)
                if matches!(proposal.state, ProposalState::Reviewed | ProposalState::Built) =>
            {
                ItemKind::Notice
            }
            Self::Proposal(_) => ItemKind::Proposal,
            Self::Files { needed: false, .. } => ItemKind::Notice,
            Self::Problem(_)
            | Self::Files { .. }
            | Self::Question(_)
            | Self::Fix(_)
            | Self::PullFeedback(_)
            | Self::Referral(_)
            | Self::Trial(_)
            | Self::Hosts(_)
            | Self::Commands(_) => ItemKind::Question,
            Self::Notice(_) => ItemKind::Notice,
        }
    }

    pub fn set_aside(&self) -> Option<SetAside> {
        let Self::Proposal(proposal) = self else { return None };
        match proposal.state {
            ProposalState::Rejected => Some(SetAside::Rejected),
            ProposalState::Withdrawn { .. } => Some(SetAside::Withdrawn),
            ProposalState::Undone { .. } => Some(SetAside::Undone),
            _ => None,
        }
    }
}
