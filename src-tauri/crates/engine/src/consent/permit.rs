//! The choke point. A process can only be described through a permit, and a permit only exists for a
//! grant that is in the database and has not been revoked.

use nodgate_core::config::WorkerConfig;
use nodgate_core::consent::{Filter, Grant, Monitoring, RunnerScope, Scope, WorkerScope};
use nodgate_core::run::Suite;
use nodgate_protocol::{
    AllowedHost, ConsentChoices, Environment, Failure, FailureCategory, FailureCode, GrantId, Role,
    RunnerConfig, SheetCommand, t, text,
};
use rusqlite::Connection;

use crate::error::EngineResult;
use crate::git::Hooks;
use crate::process::ProcessSpec;
use crate::process::sandbox::{self, Confinement, NetworkPolicy};
use crate::projects::ProjectContext;
use crate::store::grants;
use crate::{agents, records};

pub struct Permit(Grant);

/// Leave to start one worker in one role.
pub struct AgentPermit<'a> {
    pub worker: &'a WorkerConfig,
    role: Role,
}

fn not_covered(what: impl std::fmt::Display) -> Failure {
    Failure::new(
        FailureCategory::Consent,
        FailureCode::NotGranted,
        text!("You have not allowed this: {what}."),
    )
}

pub fn scope_of(worker: &WorkerConfig, roles: &[Role]) -> EngineResult<WorkerScope> {
    Ok(WorkerScope::new(
        worker,
        roles,
        records::digest(&(
            &worker.command,
            &worker.env,
            agents::endpoint(worker),
            &worker.url,
            worker.keyring,
            &worker.key_env,
        ))?,
    ))
}

impl Permit {
    pub fn obtain(db: &Connection, grant: &GrantId) -> Result<Self, Failure> {
        grants::get(db, grant)?.map(Self).ok_or_else(|| not_covered(t!("the grant was revoked")))
    }

    pub fn choices(&self) -> &ConsentChoices {
        &self.0.choices
    }

    pub fn filter(&self) -> Filter {
        self.0.filter()
    }

    pub fn environment(&self) -> &Environment {
        &self.0.scope.environment
    }

    /// What set-up, builders and commands that use the network may reach.
    pub fn hosts(&self) -> &[AllowedHost] {
        &self.0.scope.hosts
    }

    /// For a command that the person was shown and asked for just now.
    pub fn with_command(mut self, command: &str) -> Self {
        let asked =
            SheetCommand { purpose: String::new().into(), command: command.to_owned(), network: true };
        self.0.scope.commands.push(asked);
        self
    }

    /// For trying the commands that an agent proposes.
    pub fn for_suggestion(mut self, suite: &Suite) -> Self {
        self.0.choices.registry_tokens.clear();
        suite.install.iter().chain(&suite.commands).fold(self, |permit, command| permit.with_command(command))
    }

    /// For a trial that the person asks for, of the commands that they see in Settings. No agent takes part.
    /// What they ticked for the project, if they had that remembered, holds here too.
    pub fn for_trial(
        remembered: Option<Grant>,
        project: &ProjectContext,
        suite: &Suite,
        hooks: Option<&Hooks>,
        environment: Environment,
    ) -> EngineResult<Self> {
        let mut grant = remembered.unwrap_or_default();
        let checkout = project.checkout()?;
        let objects = project.objects(&checkout)?;
        let tree = objects.tree_of(checkout.tip(&checkout.branch_for_run()?)?)?;
        let hosts =
            super::hosts::of_project(project, &objects, tree, suite.install.iter().chain(&suite.commands))?;
        grant.scope = Scope { ignored: project.ignored()?, environment, hosts, ..Scope::default() };
        grant.choices.unconfined = true;
        grant.choices.excluded.extend(project.ticks()?.unticked);
        let hooks = hooks.map(Hooks::listed);
        let commands = suite.install.iter().chain(&suite.commands).chain(&hooks);
        Ok(commands.fold(Self(grant), |permit, command| permit.with_command(command)))
    }

    /// The only files and folders that agents get. Empty means all.
    pub fn reads(&self) -> &[String] {
        &self.0.scope.reads
    }

    pub fn cover_reads(&self, paths: &[String]) -> Result<(), Failure> {
        self.0.lacks_reads(paths).pop().map_or(Ok(()), |new| Err(not_covered(new)))
    }

    /// The settings are read afresh for each job, so the runner is compared with what was granted.
    pub fn cover_runner(&self, runner: &RunnerScope) -> Result<(), Failure> {
        self.0.lacks_runner(runner).map_or(Ok(()), |new| Err(not_covered(new)))
    }

    pub fn lets_withheld_go_to(&self, runner: &RunnerConfig) -> bool {
        runner.is_on_this_computer() || self.choices().withheld_to.contains(&runner.id)
    }

    pub fn covers_attachment(&self, path: &str) -> bool {
        self.0.scope.attachments.contains(path)
    }

    /// Tells apart the grants whose workspaces must not be shared.
    pub fn reach(&self, filter: &Filter) -> EngineResult<String> {
        let folders: Vec<_> = self.0.scope.workers.iter().flat_map(|worker| &worker.folders).collect();
        // What the person adds was never in a workspace, so holding it back calls for no new one.
        let filter = Filter { added: Vec::new(), ..filter.clone() };
        let files = records::digest(&(filter, folders, &self.0.scope.attachments, self.reads()))?;
        if self.choices().history { records::digest(&(files, "history")) } else { Ok(files) }
    }

    /// The settings are read afresh for each turn, so the worker is compared with what was granted.
    pub fn agent<'a>(&self, worker: &'a WorkerConfig, role: Role) -> Result<AgentPermit<'a>, Failure> {
        match self.0.lacks_worker(&scope_of(worker, &[role])?) {
            Some(new) => Err(not_covered(new)),
            None => Ok(AgentPermit { worker, role }),
        }
    }

    pub fn observer<'a>(
        &self,
        worker: &'a WorkerConfig,
        of: &Monitoring,
    ) -> Result<AgentPermit<'a>, Failure> {
        self.0
            .lacks_monitoring(of)
            .map_or_else(|| self.agent(worker, Role::Observer), |new| Err(not_covered(new)))
    }

    /// `listed` is the command as the sheet showed it, and `script` what the shell is given for it.
    pub fn command(
        &self,
        listed: &str,
        script: &str,
        confinement: Confinement,
        seconds: u64,
    ) -> Result<ProcessSpec, Failure> {
        let scope = &self.0.scope;
        if !scope.commands.iter().any(|have| {
            have.command == listed && NetworkPolicy::from_flag(have.network).covers(confinement.network)
        }) {
            return Err(not_covered(listed));
        }
        if confinement.placement.is_none() && !self.0.choices.unconfined && !sandbox::enforcement().confined {
            return Err(not_covered(t!("commands outside a sandbox")));
        }
        let mut confinement = Confinement { environment: self.environment().clone(), ..confinement };
        confinement.door.hosts = self.hosts().into();
        Ok(ProcessSpec::shell(script, confinement, std::time::Duration::from_secs(seconds)))
    }
}

impl AgentPermit<'_> {
    pub fn process_spec(&self, turn: agents::Turn) -> Result<ProcessSpec, Failure> {
        agents::process_spec(agents::Turn { worker: self.worker, role: self.role, ..turn })
    }
}
