//! Which worker gets a task: a hard filter, then a score that keeps its parts so that it can explain itself.
//!
//! With no history the score depends on what the person has said of each worker alone.

mod profile;
pub mod roster;
mod score;
#[cfg(test)]
mod tests;
pub(crate) mod variant;

use std::collections::{BTreeMap, HashSet};

use nodgate_protocol::{
    Candidate, ConfidenceFactors, Dimension, Profile, Role, TrackRecord, Worker, WorkerId, text,
};

pub use self::profile::{Demands, default_profile, profile_fault};
pub use self::variant::Variant;

/// What the tasks of a plan are taken to be, since a plan does not say.
pub const PLAN_WORK: Dimension = Dimension::CodeImplementation;

/// A worker as the assignment sees it.
#[derive(Debug, Clone)]
pub struct Applicant {
    pub worker: Worker,
    pub profile: Profile,
    /// Why it can have no task at all, besides being disabled.
    pub barred: Option<String>,
    pub history: Vec<Trial>,
}

/// An attempt that was verified, or that failed by the worker's own fault.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    pub dimensions: Vec<Dimension>,
    pub passed: bool,
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
    pub latency_ms: u64,
}

/// A worker that may have a task, and why it would.
#[derive(Debug, Clone, PartialEq)]
pub struct Pick {
    pub worker: WorkerId,
    pub why: nodgate_protocol::Text,
}

#[derive(Default)]
pub struct Vacancy<'a> {
    pub demands: Option<&'a Demands>,
    pub weights: BTreeMap<Dimension, f64>,
    pub patches: bool,
}

/// Best first, then those that are not eligible. A tie goes to the earlier applicant.
pub fn rank(applicants: &[Applicant], vacancy: &Vacancy) -> Vec<Candidate> {
    let dimensions: Vec<_> = vacancy.weights.keys().copied().collect();
    let mut candidates: Vec<_> = applicants
        .iter()
        .map(|applicant| {
            let reasons = profile::exclusions(applicant, vacancy);
            Candidate {
                worker_id: applicant.worker.id.clone(),
                name: applicant.worker.name.clone(),
                eligible: reasons.is_empty(),
                score: None,
                reasons,
                breakdown: None,
                record: track_record(&applicant.history, &dimensions),
            }
        })
        .collect();
    let dearest = score::dearest(candidates.iter().filter(|one| one.eligible).map(|one| &one.record));
    for (candidate, applicant) in candidates.iter_mut().zip(applicants).filter(|pair| pair.0.eligible) {
        let parts = score::parts(&applicant.profile, &vacancy.weights, &candidate.record, &dearest);
        (candidate.score, candidate.breakdown) = (Some(parts.total), Some(parts));
    }
    candidates.sort_by(|a, b| b.score.unwrap_or(f64::MIN).total_cmp(&a.score.unwrap_or(f64::MIN)));
    candidates
}

/// The workers for a run, in the person's order, each without the builder's role unless it may build.
/// `assigned` are those that a task graph's nodes were given to.
pub fn staff(applicants: Vec<Applicant>, assigned: &HashSet<&WorkerId>) -> Vec<Worker> {
    let vacancy = Vacancy { demands: None, weights: [(PLAN_WORK, 1.0)].into(), patches: true };
    let able = if assigned.is_empty() { picks(&rank(&applicants, &vacancy)) } else { Vec::new() };
    let worker = |Applicant { mut worker, profile, .. }| {
        let builds = assigned.contains(&worker.id) || able.iter().any(|pick| pick.worker == worker.id);
        worker.roles.retain(|&role| builds || (profile.enabled && role != Role::Builder));
        worker
    };
    applicants.into_iter().map(worker).collect()
}

/// The median minutes of each builder's passing turns, once it has had a few.
pub fn paces(applicants: &[Applicant]) -> BTreeMap<WorkerId, u32> {
    let pace = |Applicant { worker, history, .. }: &Applicant| {
        let mut times: Vec<_> =
            history.iter().filter(|trial| trial.passed).map(|trial| trial.latency_ms).collect();
        times.sort_unstable();
        let median = times.get(times.len() / 2).filter(|_| times.len() >= 3)?;
        Some((worker.id.clone(), median.div_ceil(60_000).try_into().ok()?))
    };
    applicants.iter().filter_map(pace).collect()
}

/// The trials that share a dimension with the task, or all of them where it names none.
pub fn track_record(history: &[Trial], dimensions: &[Dimension]) -> TrackRecord {
    let alike =
        |trial: &&Trial| dimensions.is_empty() || trial.dimensions.iter().any(|own| dimensions.contains(own));
    let trials = || history.iter().filter(alike);
    let mean = |measure: fn(&Trial) -> Option<f64>| {
        let (sum, count) =
            trials().filter_map(measure).fold((0.0, 0.0), |so_far, one| (so_far.0 + one, so_far.1 + 1.0));
        (count > 0.0).then(|| sum / count)
    };
    TrackRecord {
        passed: trials().filter(|trial| trial.passed).count() as u32,
        failed: trials().filter(|trial| !trial.passed).count() as u32,
        tokens: mean(|trial| trial.tokens.map(|tokens| tokens as f64)),
        dollars: mean(|trial| trial.dollars),
        latency_ms: mean(|trial| Some(trial.latency_ms as f64)),
    }
}

/// How sure the choice of `chosen` among the ranked `candidates` is, from 0 to 1.
pub fn confidence(
    candidates: &[Candidate],
    chosen: &Candidate,
    profile: &Profile,
    vacancy: &Vacancy,
    verifiable: bool,
) -> (f64, ConfidenceFactors) {
    let rival =
        candidates.iter().filter(|other| other.worker_id != chosen.worker_id).find_map(|other| other.score);
    let score_margin = rival.zip(chosen.score).map_or(0.5, |(rival, own)| own - rival);
    let evidence_samples = chosen.record.passed + chosen.record.failed;
    let samples = f64::from(evidence_samples);
    let confidence = 0.5
        + 0.25 * samples / (samples + 5.0)
        + 0.15 * if verifiable { 1.0 } else { 0.6 }
        + 0.1 * score_margin.min(1.0);
    let share = |part: f64, whole: f64| if whole > 0.0 { score::rounded(part / whole) } else { 1.0 };
    let weights = &vacancy.weights;
    let skilled = weights.keys().filter(|&&dimension| score::skill(profile, dimension) > 0.0).count();
    let factors = ConfidenceFactors {
        capability_match: share(
            chosen.breakdown.as_ref().map_or(0.0, |parts| parts.soft_capability),
            weights.values().sum(),
        ),
        task_coverage: share(skilled as f64, weights.len() as f64),
        evidence_samples,
        verifier_available: verifiable,
        score_margin,
    };
    (score::rounded(confidence.clamp(0.0, 1.0)), factors)
}

/// The eligible ones among the ranked `candidates`, each with its reason in words.
pub fn picks(candidates: &[Candidate]) -> Vec<Pick> {
    let eligible: Vec<_> = candidates.iter().filter_map(|one| Some((one, one.score?))).collect();
    let pick = |(at, &(candidate, score)): (usize, &(&Candidate, f64))| {
        let standing = match (at, eligible.get(1)) {
            (0, None) => text!("It is the only builder that can do this."),
            (0, Some(&(_, next))) if next == score => {
                text!("It is the first of the builders that suit this work best.")
            }
            (0, Some((other, _))) => {
                text!("It suits this work better than {name} does.", name = other.name)
            }
            _ => text!("It stands in for {name}.", name = eligible[0].0.name),
        };
        let TrackRecord { passed, failed, .. } = candidate.record;
        let why = match passed + failed {
            0 => standing,
            tried => text!("{standing} {passed} of its last {tried} such attempts passed."),
        };
        Pick { worker: candidate.worker_id.clone(), why }
    };
    eligible.iter().enumerate().map(pick).collect()
}
