//! Nodgate's rules. Nothing in this crate touches a file, a clock, git, a process or a database: text
//! and results come in as values, and what should happen goes out as values.

pub mod answers;
pub mod assignment;
pub mod attention;
pub mod backend;
pub mod background;
pub mod budget;
pub mod check_output;
pub mod command_line;
pub mod commit_message;
pub mod config;
pub mod consent;
pub mod coverage;
pub mod dag;
pub mod detect;
pub mod findings;
pub mod forge;
pub mod hosts;
pub mod inbox;
pub mod modes;
pub mod names;
pub mod paths;
pub mod plan;
pub mod plateau;
mod record;
pub mod risk;
pub mod run;
pub mod secrets;
pub mod series;
pub mod team;
pub mod terminal;
pub mod ticks;
pub mod tools;
pub mod triage;
pub mod verification;
pub mod vision;
pub mod words;
