//! GitLab's REST API, in which a pull request is a merge request.

use std::collections::HashMap;

use nodgate_protocol::{CiCheck, IssueListing, PullComment, PullReview, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::http::{Http, or_none};
use super::{Check, Comment, Draft, Forge, Head, Issue, Pull, PullState};

/// The least role that may write to a repository.
const DEVELOPER: u64 = 30;

pub struct Gitlab {
    pub http: Http,
    /// As in "group/name".
    pub name: String,
}

#[derive(Deserialize)]
struct WireIssue {
    iid: u64,
    project_id: u64,
    title: String,
    description: Option<String>,
    web_url: String,
    link_type: Option<String>,
}

#[derive(Deserialize)]
struct WireRequest {
    iid: u64,
    web_url: String,
    state: String,
    source_project_id: Option<u64>,
    target_branch: String,
    sha: Option<String>,
    merge_commit_sha: Option<String>,
    squash_commit_sha: Option<String>,
}

#[derive(Deserialize)]
struct WireId {
    id: u64,
}

#[derive(Deserialize)]
struct WirePipeline {
    id: u64,
    project_id: u64,
}

#[derive(Deserialize)]
struct WireJob {
    id: u64,
    name: String,
    status: String,
    allow_failure: bool,
    web_url: String,
}

#[derive(Deserialize)]
struct WireUser {
    id: u64,
    username: String,
}

#[derive(Deserialize)]
struct WireApproval {
    user: WireUser,
}

#[derive(Deserialize)]
struct WireDiscussion {
    id: String,
    notes: Vec<WireNote>,
}

#[derive(Deserialize)]
struct WireNote {
    id: u64,
    body: String,
    author: WireUser,
    system: bool,
    position: Option<Value>,
}

impl From<WireRequest> for Pull {
    fn from(request: WireRequest) -> Self {
        let state = match request.state.as_str() {
            "merged" => PullState::Merged(
                request.merge_commit_sha.or(request.squash_commit_sha).or(request.sha.clone()),
            ),
            "closed" => PullState::Closed,
            _ => PullState::Open,
        };
        let head = request.sha.unwrap_or_default();
        Self { number: request.iid, address: request.web_url, state, base: request.target_branch, head }
    }
}

fn project(name: &str) -> String {
    format!("projects/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

impl Gitlab {
    fn request(&self, number: u64, rest: &str) -> String {
        format!("{}/merge_requests/{number}{rest}", project(&self.name))
    }

    fn is_member(&self, user: u64) -> Result<bool> {
        let found = self
            .http
            .get(&format!("{}/members/all/{user}", project(&self.name)))
            .map(|member: Value| vec![member]);
        Ok(or_none(found)?.iter().any(|member| member["access_level"].as_u64() >= Some(DEVELOPER)))
    }
}

impl Forge for Gitlab {
    fn issues(&self) -> Result<Vec<IssueListing>> {
        let issues: Vec<WireIssue> =
            self.http.list(&format!("{}/issues?state=opened", project(&self.name)))?;
        Ok(issues
            .into_iter()
            .map(|issue| IssueListing { number: issue.iid, title: issue.title, address: issue.web_url })
            .collect())
    }

    fn issue(&self, number: u64) -> Result<Issue> {
        let path = format!("{}/issues/{number}", project(&self.name));
        let issue: WireIssue = self.http.get(&path)?;
        let links: Vec<WireIssue> = or_none(self.http.list(&format!("{path}/links")))?;
        let blocks = |other: &&WireIssue| {
            other.project_id == issue.project_id && other.link_type.as_deref() == Some("is_blocked_by")
        };
        let blocked_by = links.iter().filter(blocks).map(|other| other.iid).collect();
        Ok(Issue {
            title: issue.title,
            body: issue.description.unwrap_or_default(),
            address: issue.web_url,
            blocked_by,
        })
    }

    fn picture(&self, link: &str) -> Result<Option<Vec<u8>>> {
        let upload =
            (link.starts_with("/uploads/") && !link.contains("..")).then(|| project(&self.name) + link);
        upload
            .or_else(|| self.http.on_site(link).map(String::from))
            .map(|path| self.http.download(&path))
            .transpose()
    }

    fn find_open(&self, head: &Head) -> Result<Option<Pull>> {
        let source: WireId = self.http.get(&project(head.repository))?;
        let branch = utf8_percent_encode(head.branch, NON_ALPHANUMERIC);
        let path = format!("{}/merge_requests?state=opened&source_branch={branch}", project(&self.name));
        let requests: Vec<WireRequest> = self.http.list(&path)?;
        Ok(requests.into_iter().find(|request| request.source_project_id == Some(source.id)).map(Pull::from))
    }

    fn open(&self, Draft { head, base, title, description }: &Draft) -> Result<Pull> {
        let target: WireId = self.http.get(&project(&self.name))?;
        // A line that starts with a slash is a command to GitLab, such as /merge.
        let description = format!("\n{description}").replace("\n/", "\n\\/");
        let body = json!({
            "source_branch": head.branch, "target_branch": base, "target_project_id": target.id,
            "title": title, "description": description.trim_start(),
        });
        self.http
            .send::<WireRequest>(Method::POST, &(project(head.repository) + "/merge_requests"), &body)
            .map(Pull::from)
    }

    fn pull(&self, number: u64) -> Result<Pull> {
        self.http.get::<WireRequest>(&self.request(number, "")).map(Pull::from)
    }

    fn retarget(&self, number: u64, base: &str) -> Result<()> {
        self.http
            .send::<Value>(Method::PUT, &self.request(number, ""), &json!({"target_branch": base}))
            .map(drop)
    }

    fn merge(&self, number: u64, head: &str) -> Result<()> {
        self.http.send::<Value>(Method::PUT, &self.request(number, "/merge"), &json!({"sha": head})).map(drop)
    }

    fn checks(&self, pull: &Pull) -> Result<Vec<Check>> {
        let mut request: Value = self.http.get(&self.request(pull.number, ""))?;
        let Ok(WirePipeline { id, project_id }) = serde_json::from_value(request["head_pipeline"].take())
        else {
            return Ok(Vec::new());
        };
        let check = |job: WireJob| Check {
            id: format!("job-{}", job.id),
            shown: CiCheck {
                name: job.name,
                passed: match job.status.as_str() {
                    "success" | "skipped" => Some(true),
                    "failed" | "canceled" => Some(job.allow_failure),
                    _ => None,
                },
                address: Some(job.web_url),
            },
            summary: String::new(),
            log: Some(format!("projects/{project_id}/jobs/{}/trace", job.id)),
        };
        Ok(self
            .http
            .list(&format!("projects/{project_id}/pipelines/{id}/jobs"))?
            .into_iter()
            .map(check)
            .collect())
    }

    fn log(&self, path: &str) -> Result<String> {
        self.http.text(path)
    }

    fn reviews(&self, number: u64) -> Result<Vec<PullReview>> {
        let approvals: Vec<WireApproval> =
            self.http.list_in(&self.request(number, "/approvals"), "approved_by")?;
        Ok(approvals
            .into_iter()
            .map(|approval| PullReview { author: approval.user.username, approves: true })
            .collect())
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let mut members = HashMap::new();
        let mut comments = Vec::new();
        for WireDiscussion { id: thread, notes } in self.http.list(&self.request(number, "/discussions"))? {
            for WireNote { id, body, author, position, .. } in notes.into_iter().filter(|note| !note.system) {
                let by_member =
                    members.get(&author.id).copied().map_or_else(|| self.is_member(author.id), Ok)?;
                members.insert(author.id, by_member);
                let place = position.and_then(|at| {
                    let path = at["new_path"].as_str()?;
                    Some(at["new_line"].as_u64().map_or(path.to_owned(), |line| format!("{path}:{line}")))
                });
                let thread = Some(thread.clone());
                let said = PullComment {
                    id: format!("note-{id}"),
                    thread,
                    author: author.username,
                    place,
                    text: body,
                };
                comments.push(Comment { said, by_member });
            }
        }
        Ok(comments)
    }

    fn reply(&self, number: u64, to: &PullComment, text: &str) -> Result<()> {
        let notes =
            to.thread.as_ref().map_or("/notes".to_owned(), |thread| format!("/discussions/{thread}/notes"));
        self.http.send::<Value>(Method::POST, &self.request(number, &notes), &json!({"body": text})).map(drop)
    }
}
