//! Nodgate's rules. Nothing in this crate touches a file, a clock, git, a process or a database: text
//! and results come in as values, and what should happen goes out as values.

pub mod answers;
pub mod assignment;
pub mod attention;
pub mod backend;
pub mod budget;
pub mod check_output;
pub mod command_line;
pub mod commit_message;
pub mod config;
pub mod consent;
pub mod contract;
pub mod coverage;
pub mod detect;
pub mod forge;
pub mod graph;
pub mod names;
pub mod plan;
pub mod plateau;
pub mod policy;
pub mod risk;
pub mod run;
pub mod secrets;
pub mod series;
pub mod sprint;
pub mod team;
pub mod terminal;
pub mod tools;
pub mod vision;
pub mod words;
pub mod workload;
