//! The ways of working. Each makes a [`Policy`](crate::run::Policy) and tasks, which the run's machine carries out.

pub mod contract;
pub mod conversation;
pub mod graph;
pub mod merge;
pub mod team;
