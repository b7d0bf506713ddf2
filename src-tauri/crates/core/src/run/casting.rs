//! Which worker takes each part, and with which model. Settings only reorder the workers that the person
//! has set up and consented to.

use nodgate_protocol::{Lens, Role, Worker, t};

use super::Purpose;
use crate::backend::is_of_kind;
use crate::config::{Drivers, Mechanism, Models, Part, ProjectConfig};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Casting {
    pub(crate) drivers: Drivers,
    pub(crate) models: Models,
    pub(crate) cross_model: String,
    pub(crate) mechanism: Mechanism,
}

fn part(purpose: &Purpose) -> Part {
    match purpose {
        Purpose::Plan => Part::Planner,
        Purpose::Build | Purpose::Spike | Purpose::Answer { .. } => Part::Builder,
        Purpose::Judge { pass } if pass.lens == Lens::Alignment => Part::AlignmentEvaluator,
        Purpose::Judge { pass } if pass.role == Role::Evaluator => Part::Evaluator,
        Purpose::Judge { .. } | Purpose::Challenge => Part::Reviewer,
        Purpose::Advise { .. } | Purpose::SuggestCommands { .. } => Part::Advisor,
        Purpose::Choose { .. } => Part::Strategist,
        Purpose::Reflect { .. } => Part::Reflector,
    }
}

fn lens(purpose: &Purpose) -> Option<Lens> {
    if let Purpose::Judge { pass } = purpose { Some(pass.lens) } else { None }
}

/// What a turn is for, as `command` workers and the audit trail are told.
pub fn name(purpose: &Purpose) -> &'static str {
    match (lens(purpose), part(purpose)) {
        _ if *purpose == Purpose::Challenge => "challenger",
        _ if matches!(purpose, Purpose::SuggestCommands { .. }) => "commands",
        (Some(Lens::Adversarial), _) => "adversarial",
        (Some(Lens::CrossModel), _) => "cross_model",
        (_, Part::AlignmentEvaluator) => "alignment_evaluator",
        (_, Part::Strategist) => "strategist",
        (_, Part::Reflector) => "reflector",
        _ => purpose.role().as_str(),
    }
}

fn is_called(worker: &Worker, name: &str) -> bool {
    worker.id.as_str() == name || is_of_kind(worker, &name.to_lowercase())
}

fn names_one(driver: &&String) -> bool {
    !["", "auto"].contains(&driver.as_str())
}

impl Casting {
    pub fn of(config: &ProjectConfig) -> Self {
        Self {
            drivers: config.drivers.clone(),
            models: config.models.clone(),
            cross_model: config.native.adversarial_model.clone(),
            mechanism: config.native.adversarial_mechanism,
        }
    }

    /// One for each driver that is named and not set up.
    pub fn warnings(&self, workers: &[Worker]) -> Vec<String> {
        let roles = serde_json::json!(self.drivers.roles);
        let roles = roles.as_object().into_iter().flatten();
        let named =
            roles.filter_map(|(role, name)| Some((format!("roles.{role}"), name.as_str()?.to_owned())));
        named
            .chain([("default".to_owned(), self.drivers.default.clone())])
            .filter(|(_, name)| names_one(&name) && !workers.iter().any(|worker| is_called(worker, name)))
            .map(|(key, name)| {
                t!("drivers.{key} names \"{name}\", which is not set up, so another stands in.")
            })
            .collect()
    }

    /// 0 if the role's own setting names the worker, and 1 if the default does. The default leaves the extra
    /// passes alone, since their point is to differ.
    pub fn rank(&self, purpose: &Purpose, worker: &Worker) -> Option<usize> {
        let part = part(purpose);
        let own = Some(self.drivers.roles.get(part)).filter(|_| lens(purpose) != Some(Lens::CrossModel));
        let default = Some(&self.drivers.default).filter(|_| part != Part::Reviewer);
        [own, default]
            .iter()
            .position(|name| name.filter(names_one).is_some_and(|name| is_called(worker, name)))
    }

    /// Puts the candidates for a turn in order. The two extra passes keep to different providers where they
    /// can, and neither stands in for the other: a pass that fails is shown as missing.
    pub fn arrange(&self, purpose: &Purpose, author: Option<&Worker>, workers: &mut Vec<&Worker>) {
        let kin = |worker: &Worker| author.is_some_and(|author| author.provider == worker.provider);
        let named = workers.iter().any(|worker| self.rank(purpose, worker).is_some());
        let wants_kin = match lens(purpose) {
            Some(Lens::Adversarial) if !named => Some(true),
            Some(Lens::CrossModel) => Some(self.mechanism == Mechanism::Subagent),
            _ => None,
        };
        let insists = lens(purpose) == Some(Lens::CrossModel) && self.mechanism == Mechanism::Cli;
        if let Some(wanted) = wants_kin
            && (insists || workers.iter().any(|worker| kin(worker) == wanted))
        {
            workers.retain(|worker| kin(worker) == wanted);
        }
        let usual = match purpose.role() {
            Role::Builder => Some("cursor"),
            Role::Planner => Some("codex"),
            _ => None,
        };
        workers.sort_by_key(|worker| {
            (self.rank(purpose, worker).unwrap_or(2), !usual.is_some_and(|kind| is_of_kind(worker, kind)))
        });
    }

    /// Whether the turn asks for the cross-model pass's own model, which its reviewer may not offer.
    pub fn borrows_model(&self, purpose: &Purpose) -> bool {
        lens(purpose) == Some(Lens::CrossModel) && !self.cross_model.is_empty()
    }

    /// None leaves the worker's own, and a blank one is the agent's default. A `second_try` borrows none.
    pub fn model(&self, purpose: &Purpose, worker: &Worker, second_try: bool) -> Option<String> {
        let (models, part) = (&self.models, part(purpose));
        if self.borrows_model(purpose) && !second_try {
            return Some(self.cross_model.clone());
        }
        let of_kind =
            models.driver_defaults.iter().find(|(name, _)| is_called(worker, name)).map(|own| own.1);
        let of_driver = models.driver_defaults.get(worker.id.as_str()).or(of_kind);
        let chain = [Some(&models.role_configs.get(part).model), of_driver, Some(&models.default)];
        let said = chain.into_iter().flatten().find(|model| !model.is_empty());
        let model = models.role_overrides.get(part).as_ref().or(said).cloned();
        // Only an agent's program has a default to fall back on.
        model.filter(|model| !model.is_empty() || !is_of_kind(worker, "api"))
    }
}

#[cfg(test)]
mod tests {
    use nodgate_protocol::WorkerKind;

    use super::*;
    use crate::config::WorkerConfig;
    use crate::team::Pass;

    fn casting(text: &str) -> Casting {
        Casting::of(&ProjectConfig::parse(text).unwrap())
    }

    fn workers() -> [Worker; 2] {
        [("claude", WorkerKind::Claude), ("mine", WorkerKind::Codex)]
            .map(|(id, kind)| WorkerConfig::new(id, kind).describe())
    }

    #[test]
    fn a_model_comes_from_the_role_then_the_driver_then_the_default_and_a_blank_override_counts() {
        let [claude, codex] = workers();
        let casting = casting(
            "[models]\ndefault = 'd'\ndriver_defaults.codex = 'c'\nrole_overrides.builder = ''\n\
             role_configs.builder.model = 'b'\nrole_configs.reviewer.model = 'r'\n[native]\nadversarial_model = 'x'",
        );
        let cross = Purpose::Judge { pass: Pass::extra(Lens::CrossModel) };
        for (purpose, worker, second_try, model) in [
            (&Purpose::Build, &codex, false, ""),
            (&Purpose::Plan, &codex, false, "c"),
            (&Purpose::Plan, &claude, false, "d"),
            (&cross, &codex, false, "x"),
            (&cross, &codex, true, "r"),
        ] {
            assert_eq!(casting.model(purpose, worker, second_try).as_deref(), Some(model));
        }
        assert_eq!(Casting::default().model(&Purpose::Plan, &codex, false), None);
    }

    #[test]
    fn a_driver_comes_from_the_role_then_the_default_and_a_missing_one_is_reported() {
        let workers = workers();
        let arranged = |text, purpose| {
            let mut order: Vec<_> = workers.iter().collect();
            casting(text).arrange(&purpose, Some(&workers[0]), &mut order);
            order.iter().map(|worker| worker.id.as_str()).collect::<Vec<_>>().join(" ")
        };
        let extra = |lens| Purpose::Judge { pass: Pass::extra(lens) };
        let missing = "[drivers]\ndefault = 'claude'\nroles.planner = 'cursor'";
        assert_eq!(arranged("", Purpose::Plan), "mine claude");
        assert_eq!(arranged(missing, Purpose::Plan), "claude mine");
        assert_eq!(
            arranged("[drivers]\ndefault = 'claude'\nroles.builder = 'codex'", Purpose::Build),
            "mine claude"
        );
        assert_eq!(arranged("", extra(Lens::Adversarial)), "claude");
        assert_eq!(arranged(missing, extra(Lens::CrossModel)), "mine");
        assert_eq!(arranged("native.adversarial_mechanism = 'subagent'", extra(Lens::CrossModel)), "claude");
        assert_eq!(
            casting(missing).warnings(&workers),
            ["drivers.roles.planner names \"cursor\", which is not set up, so another stands in."]
        );
    }
}
