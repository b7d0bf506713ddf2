//! What Nodgate's programs say to each other: the nouns, the events, the errors, the one table of
//! methods, and the client for the daemon's socket.
//!
//! Nothing here decides anything. The TypeScript types of the window are generated from these, so a
//! change here is followed by `UPDATE_GENERATED=1 cargo test typescript`.

// `t!` names this crate, here too.
extern crate self as nodgate_protocol;

/// Declares data that crosses the socket, with the derives that all such data needs.
macro_rules! nouns {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

mod assignment;
mod attention;
mod background_job;
pub mod client;
mod consent;
mod contract;
mod conversation;
mod error;
mod event;
mod evidence;
mod failure;
mod forge;
mod graph;
mod home;
mod ids;
mod inbox;
pub mod language;
pub mod log;
pub mod methods;
mod network;
mod onboarding;
mod plan;
mod project;
mod proposal;
mod report;
mod run;
mod runner;
mod ship;
mod task_conversation;
mod team;
pub mod text;
mod transcript;
#[cfg(test)]
mod typescript;
mod upkeep;
mod usage;
pub mod wire;
mod word;
mod worker;

pub use assignment::*;
pub use attention::*;
pub use background_job::*;
pub use consent::*;
pub use contract::*;
pub use conversation::*;
pub use error::*;
pub use event::*;
pub use evidence::*;
pub use failure::*;
pub use forge::*;
pub use graph::*;
pub use home::*;
pub use ids::*;
pub use inbox::*;
pub use language::{Lang, Language, LanguageChoice};
pub use network::*;
pub use nodgate_macros::{t, text};
pub use onboarding::*;
pub use plan::*;
pub use project::*;
pub use proposal::*;
pub use report::*;
pub use run::*;
pub use runner::*;
pub use ship::*;
pub use task_conversation::*;
pub use team::*;
pub use text::Text;
pub use transcript::*;
pub use upkeep::*;
pub use usage::*;
pub use word::*;
pub use worker::*;
