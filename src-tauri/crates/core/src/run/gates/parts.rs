//! A combined result is no better verified than its parts.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{GateResult, GateRule, doubts};
use crate::run::TaskIndex;
use crate::run::kinds::integrate;
use crate::run::step::Step;
use crate::words;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartsGate;

impl GateRule for PartsGate {
    fn enter(&self, step: &mut Step, at: TaskIndex) -> GateResult {
        let run = &*step.run;
        let unverified = integrate::parts(run, at).iter().filter(|&&part| !super::is_verified(run, part));
        let unverified: Vec<_> = unverified.map(|&part| run.tasks[part].id()).collect();
        if unverified.is_empty() {
            return GateResult::Pass;
        }
        let detail = text!("You let {parts} through unverified.", parts = words::list(&unverified));
        let proof =
            Proof { check: "nodes_verified".into(), verdict: Verdict::Inconclusive, detail: detail.clone() };
        step.edit(at).attempt.proofs.push(proof);
        doubts::doubt(detail)
    }
}
