//! Changing the workers in the person's settings file. Comments, and keys that no form shows, stay as they are.

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{
    ApiProtocol, Error, ErrorCode, Home, Result, Role, WorkerKind, WorkerSettings, t, text,
};
use toml_edit::{ArrayOfTables, Item, Table};

use super::install;
use crate::process::sandbox::Host;
use crate::settings::{edit, set};

pub(crate) fn shown(worker: &WorkerConfig) -> WorkerSettings {
    WorkerSettings {
        id: worker.id.as_str().into(),
        kind: worker.kind,
        command: shlex::try_join(worker.command.iter().map(String::as_str)).unwrap_or_default(),
        provider: worker.provider.clone().unwrap_or_default(),
        roles: worker.roles.clone(),
        model: worker.model.clone(),
        url: worker.url.clone(),
        allow_hosts: worker.allow_hosts.clone(),
        protocol: worker.protocol,
        keyring: worker.keyring,
        key_as: worker.key_as.clone().unwrap_or_default(),
        prices: worker.prices,
    }
}

/// The worker that a form describes, with what the form does not show taken from `before`.
pub(crate) fn applied(form: WorkerSettings, before: Option<&WorkerConfig>) -> Result<WorkerConfig> {
    let said = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let command = nodgate_core::command_line::split(&form.command)
        .ok_or_else(|| refusal(t!("has a quote in its command that is not closed")))?;
    let before = before.cloned().unwrap_or_else(|| WorkerConfig::new(form.id.as_str().trim(), form.kind));
    let address = |worker: &WorkerConfig| (worker.kind, worker.api_url().to_owned());
    let earlier = address(&before);
    let mut worker = WorkerConfig {
        kind: form.kind,
        command,
        provider: said(form.provider),
        roles: Role::ALL.into_iter().filter(|role| form.roles.contains(role)).collect(),
        model: form.model.trim().into(),
        // A blank address must not come to mean the vendor's, which would then get the key.
        url: form.url.map(|url| url.trim().to_owned()),
        allow_hosts: form.allow_hosts.into_iter().filter_map(said).collect(),
        protocol: form.protocol,
        keyring: form.keyring,
        key_as: said(form.key_as),
        prices: form.prices,
        ..before
    };
    // A key from the environment goes only to the address that it was named for.
    if worker.keyring || address(&worker) != earlier {
        worker.key_env = None;
    }
    Ok(worker)
}

pub(crate) fn refusal(fault: &str) -> Error {
    Error::new(ErrorCode::BadUsage, text!("This agent {fault}.")).hint(text!("Correct that, and try again."))
}

/// Once a file lists a worker, only listed ones are used. So those that were found are listed first.
fn edit_workers(home: &Home, change: impl Fn(&mut Vec<Table>) -> Result<()>) -> Result<()> {
    let host = Host::current();
    edit(home, |document, config| {
        let listed = document.get("workers").cloned().and_then(|item| item.into_array_of_tables().ok());
        let mut tables: Vec<_> = listed.into_iter().flatten().collect();
        if config.workers.is_empty() {
            for found in install::candidates(&host, &[])
                .iter()
                .filter(|found| install::resolved(&host, found).is_some())
            {
                write(found, tables.push_mut(Table::new()))?;
            }
        }
        let first = tables.first().and_then(Table::position);
        change(&mut tables)?;
        tables.iter_mut().for_each(|table| place(table, first.unwrap_or(isize::MAX)));
        document.insert("workers", Item::ArrayOfTables(ArrayOfTables::from_iter(tables)));
        Ok(())
    })
}

/// Tables that share a position in the file are written in the order of their list.
fn place(table: &mut Table, position: isize) {
    table.set_position(Some(position));
    table.iter_mut().filter_map(|(_, item)| item.as_table_mut()).for_each(|inner| place(inner, position));
}

fn is(table: &Table, id: &str) -> bool {
    table.get("id").and_then(Item::as_str) == Some(id)
}

pub(crate) fn save(home: &Home, worker: &WorkerConfig) -> Result<()> {
    edit_workers(home, |tables| match tables.iter_mut().find(|table| is(table, &worker.id)) {
        Some(table) => write(worker, table),
        None => write(worker, tables.push_mut(Table::new())),
    })
}

pub(crate) fn remove(home: &Home, id: &str) -> Result<()> {
    edit_workers(home, |tables| {
        tables.retain(|table| !is(table, id));
        Ok(())
    })
}

pub(crate) fn prefer(home: &Home, id: &str) -> Result<()> {
    edit_workers(home, |tables| {
        tables.sort_by_key(|table| !is(table, id));
        Ok(())
    })
}

/// Defaults are left out.
fn write(worker: &WorkerConfig, table: &mut Table) -> Result<()> {
    let is_api = worker.kind == WorkerKind::Api;
    set(table, "id", Some(&worker.id))?;
    set(table, "kind", Some(worker.kind))?;
    set(table, "command", Some(&worker.command).filter(|command| !command.is_empty()))?;
    set(
        table,
        "protocol",
        Some(worker.protocol).filter(|&protocol| is_api || protocol != ApiProtocol::default()),
    )?;
    set(table, "url", worker.url.as_ref())?;
    set(table, "model", Some(&worker.model).filter(|model| !model.is_empty()))?;
    set(table, "provider", worker.provider.as_ref())?;
    set(table, "roles", Some(&worker.roles).filter(|&roles| *roles != Role::ALL))?;
    set(table, "allow_hosts", Some(&worker.allow_hosts).filter(|hosts| !hosts.is_empty()))?;
    set(table, "keyring", worker.keyring.then_some(true))?;
    set(table, "on_runner", worker.on_runner.then_some(true))?;
    set(table, "key_env", worker.key_env.as_ref())?;
    set(table, "key_as", worker.key_as.as_ref())?;
    set(table, "prices", worker.prices)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_in_the_environment_does_not_follow_its_worker_to_another_address() {
        let before =
            WorkerConfig { key_env: Some("KEY".into()), ..WorkerConfig::new("api", WorkerKind::Api) };
        let keeps_key = |form| applied(form, Some(&before)).unwrap().key_env.is_some();
        assert!(keeps_key(WorkerSettings { model: "another".into(), ..shown(&before) }));
        assert!(!keeps_key(WorkerSettings {
            url: Some("https://other.example/v1".into()),
            ..shown(&before)
        }));
        assert!(!keeps_key(WorkerSettings { kind: WorkerKind::Codex, ..shown(&before) }));
    }

    #[test]
    fn a_blank_address_is_refused_and_does_not_mean_the_vendors() {
        let fault = |url: Option<&str>| {
            let form = shown(&WorkerConfig::new("api", WorkerKind::Api));
            applied(WorkerSettings { url: url.map(str::to_owned), ..form }, None).unwrap().url_fault()
        };
        assert_eq!([None, Some(""), Some(" ")].map(|url| fault(url).is_some()), [false, true, true]);
    }
}
