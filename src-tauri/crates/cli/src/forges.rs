//! Hosting sites: signing in, importing issues, and following pull requests.

use clap::Args;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::Session;
use crate::args::choice;
use crate::reply::Reply;

#[derive(Args)]
pub struct Forge {
    /// Read a token from standard input, and keep it in your keyring
    #[arg(long)]
    sign_in: bool,
    /// Forget the token in your keyring
    #[arg(long, conflicts_with = "sign_in")]
    sign_out: bool,
    /// The site [default: that of this repository's remote]
    #[arg(long, requires = "kind")]
    url: Option<String>,
    /// The program that the site runs
    #[arg(long, value_name = "github|gitlab|gitea", value_parser = choice::<ForgeKind>)]
    kind: Option<ForgeKind>,
}

pub fn forge(session: &Session, flags: Forge) -> Result<Reply> {
    let status = || {
        session.client.call(ForgeRead { project: session.project()? })?.ok_or_else(|| {
            Error::new(ErrorCode::RepositoryNotReady, t!("The project is not connected to a hosting site."))
                .hint(t!("Open a project that was cloned from GitHub, GitLab or Gitea."))
        })
    };
    if !flags.sign_in && !flags.sign_out {
        let status = status()?;
        let page = status.token_pages.iter().find(|page| Some(page.0) == flags.kind.or(status.kind));
        let state = status.signed_in.as_ref().map_or(t!("Not signed in").to_owned(), Text::to_string);
        let mut text = format!("{}/{}\n{state}", status.url, status.repository);
        text.extend(
            page.filter(|_| status.signed_in.is_none())
                .map(|page| t!("\nMake a token at {page}", page = page.1)),
        );
        return Ok(Reply::new(status, text));
    }
    let (url, kind) =
        flags.url.map_or_else(|| status().map(|status| (status.url, status.kind)), |url| Ok((url, None)))?;
    let kind = flags.kind.or(kind).ok_or_else(|| {
        Error::new(ErrorCode::BadUsage, t!("It is not known what kind of site {url} is."))
            .hint(t!("Say so with --kind."))
    })?;
    let token = flags.sign_in.then(crate::agents::read_key).transpose().context("read the key")?;
    session.client.call(ForgeSignIn { url: url.clone(), kind, token })?;
    let text = if flags.sign_in {
        t!("The key is in your keyring.")
    } else {
        t!("The key is no longer in your keyring.")
    };
    Ok(Reply::new(json!({"url": url}), text))
}

pub fn import(session: &Session, addresses: Vec<String>, plan: Option<String>) -> Result<Reply> {
    let project = session.project()?;
    if addresses.is_empty() {
        let issues = session.client.call(IssueList { project })?;
        let text: String =
            issues.iter().map(|issue| format!("{}  {}\n", issue.address, issue.title)).collect();
        return Ok(Reply::new(
            json!({"issues": issues}),
            if issues.is_empty() { t!("There is no open issue.") } else { &text },
        ));
    }
    let imported = session.client.call(IssueImport { project, plan, addresses })?;
    let line = |ImportedIssue { address, task, updated, warnings }: &ImportedIssue| {
        let line = if *updated {
            t!("Task {task} is up to date with {address}")
        } else {
            t!("Task {task} is {address}")
        };
        warnings.iter().fold(line, |text, warning| format!("{text}\n  {warning}"))
    };
    let text = imported.iter().map(line).collect::<Vec<_>>().join("\n");
    Ok(Reply::new(json!({"tasks": imported}), text))
}

pub fn pulls(session: &Session, run: Option<RunId>) -> Result<Reply> {
    let runs = match run {
        Some(run) => vec![run],
        None => {
            let runs = session.client.call(RunList { project: Some(session.project()?) })?;
            runs.into_iter().filter(|run| !run.state.has_ended()).map(|run| run.id).collect()
        }
    };
    let mut listed = Vec::new();
    let mut text = String::new();
    for run in runs {
        for task in session.client.call(PullRefresh { run: run.clone() })?.tasks {
            let Some(request) = &task.pull_request else { continue };
            text += &format!(
                "{run} {}  {}  {}\n{}",
                task.id,
                task.state.word(),
                request.address,
                verdicts(request)
            );
            listed.push(json!({"run": run, "task": task.id, "state": task.state, "pull_request": request}));
        }
    }
    Ok(Reply::new(
        json!({"pulls": listed}),
        if listed.is_empty() { t!("No task has a pull request.") } else { &text },
    ))
}

fn verdicts(request: &PullRequest) -> String {
    let checks = request.checks.iter().map(|CiCheck { name, passed, .. }| match passed {
        Some(true) => t!("Passed: {command}", command = name),
        Some(false) => t!("Did not pass: {command}", command = name),
        None => t!("Still running: {name}"),
    });
    let reviews = request.reviews.iter().map(|PullReview { author: reviewer, approves }| match approves {
        true => t!("Approved by {reviewer}."),
        false => t!("Changes asked for by {reviewer}."),
    });
    checks.chain(reviews).map(|line| format!("  {line}\n")).collect()
}

pub fn merge(session: &Session, run: RunId, task: TaskId) -> Result<Reply> {
    let tasks = session.client.call(RunRead { run: run.clone() })?.tasks;
    let request = tasks.into_iter().find(|own| own.id == task).and_then(|task| task.pull_request);
    let head = request.map_or("".into(), |request| request.head);
    crate::runs::steer(session, PullMerge { run, task, head })
}

pub fn describe_feedback(PullFeedback { failures, comments }: &PullFeedback) -> String {
    let failures = failures.iter().map(|failure| {
        format!("\n{}\n{}\n", t!("Did not pass: {command}", command = failure.name), failure.log)
    });
    let comments = comments.iter().map(|PullComment { author, place, text, .. }| {
        format!("\n{author} {}\n{text}\n", place.as_deref().unwrap_or_default())
    });
    failures.chain(comments).collect()
}
