//! GitHub's REST API. Gitea's is the same in much.

use nodgate_protocol::{CiCheck, IssueListing, PullComment, PullReview, Result};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::http::{Http, or_none};
use super::{Check, Comment, Draft, Forge, Head, Issue, Pull, PullState};

pub struct Github {
    pub http: Http,
    /// As in "owner/name".
    pub name: String,
}

#[derive(Deserialize)]
pub struct WireIssue {
    pub number: u64,
    title: String,
    body: Option<String>,
    html_url: String,
    pull_request: Option<Value>,
}

#[derive(Deserialize)]
struct WirePull {
    number: u64,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    merge_commit_sha: Option<String>,
    base: WireBranch,
    head: WireBranch,
}

#[derive(Deserialize)]
struct WireBranch {
    r#ref: String,
    sha: String,
    repo: Option<Value>,
}

#[derive(Deserialize)]
pub struct WireUser {
    pub login: String,
}

/// A comment of any kind, or a review.
#[derive(Deserialize)]
pub struct WireRemark {
    pub id: u64,
    user: Option<WireUser>,
    body: Option<String>,
    author_association: Option<String>,
    /// A review's.
    pub state: Option<String>,
    path: Option<String>,
    line: Option<u64>,
    /// Gitea's name for the line. At GitHub it counts the lines of the diff.
    position: Option<u64>,
    in_reply_to_id: Option<u64>,
    pub comments_count: Option<u64>,
}

#[derive(Deserialize)]
struct WireStatus {
    id: u64,
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
struct WireCheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    output: Value,
    app: Value,
}

impl From<WirePull> for Pull {
    fn from(pull: WirePull) -> Self {
        let state = match (pull.merged_at, pull.state.as_str()) {
            (Some(_), _) => PullState::Merged(pull.merge_commit_sha),
            (_, "open") => PullState::Open,
            _ => PullState::Closed,
        };
        Self {
            number: pull.number,
            address: pull.html_url,
            state,
            base: pull.base.r#ref,
            head: pull.head.sha,
        }
    }
}

impl WireRemark {
    pub fn author(&self) -> &str {
        self.user.as_ref().map_or("", |user| &user.login)
    }

    fn is_by_member(&self) -> bool {
        matches!(self.author_association.as_deref(), Some("OWNER" | "MEMBER" | "COLLABORATOR"))
    }

    pub fn verdict(&self) -> Option<PullReview> {
        let approves = match self.state.as_deref()? {
            "APPROVED" => true,
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => false,
            _ => return None,
        };
        Some(PullReview { author: self.author().to_owned(), approves })
    }

    /// None for an approval, a review that is not sent yet, and a remark with no words. `kind` keeps ids apart.
    pub fn comment(&self, kind: &str, by_member: bool) -> Option<Comment> {
        let asks = !matches!(self.state.as_deref(), Some("APPROVED" | "PENDING" | "DISMISSED"));
        let text = self.body.clone().filter(|text| asks && !text.trim().is_empty())?;
        let line = self
            .line
            .or(self.position.filter(|_| self.author_association.is_none()))
            .filter(|&line| line > 0);
        let place = self.path.as_ref().map(|path| line.map_or(path.clone(), |line| format!("{path}:{line}")));
        let thread = place.as_ref().map(|_| self.in_reply_to_id.unwrap_or(self.id).to_string());
        let id = format!("{kind}-{}", self.id);
        Some(Comment {
            said: PullComment { id, thread, author: self.author().to_owned(), place, text },
            by_member,
        })
    }
}

impl Github {
    pub fn path(&self, rest: impl std::fmt::Display) -> String {
        format!("repos/{}{rest}", self.name)
    }

    /// `blockers` is where the site lists what an issue waits for.
    pub fn issue_with(&self, number: u64, blockers: &str) -> Result<Issue> {
        let issue: WireIssue = self.http.get(&self.path(format_args!("/issues/{number}")))?;
        let blockers: Vec<WireIssue> =
            or_none(self.http.list(&self.path(format_args!("/issues/{number}/{blockers}"))))?;
        let repository = |issue: &WireIssue| issue.html_url.rsplit_once('/').map(|parts| parts.0.to_owned());
        let own = blockers.iter().filter(|other| repository(other) == repository(&issue));
        let blocked_by = own.map(|other| other.number).collect();
        Ok(Issue {
            title: issue.title,
            body: issue.body.unwrap_or_default(),
            address: issue.html_url,
            blocked_by,
        })
    }

    pub fn statuses(&self, pull: &Pull) -> Result<Vec<Check>> {
        let check = |status: WireStatus| Check {
            id: format!("status-{}-{}", pull.head, status.id),
            shown: CiCheck {
                name: status.context,
                passed: (status.state != "pending")
                    .then_some(!["failure", "error"].contains(&status.state.as_str())),
                address: status.target_url.filter(|address| !address.is_empty()),
            },
            summary: status.description.unwrap_or_default(),
            log: None,
        };
        let statuses =
            self.http.list_in(&self.path(format_args!("/commits/{}/status", pull.head)), "statuses")?;
        Ok(statuses.into_iter().map(check).collect())
    }

    pub fn remarks(&self, rest: impl std::fmt::Display) -> Result<Vec<WireRemark>> {
        self.http.list(&self.path(rest))
    }

    fn head_name(&self, head: &Head) -> String {
        format!("{}:{}", head.repository.split('/').next().unwrap_or_default(), head.branch)
    }

    fn change(&self, method: Method, rest: impl std::fmt::Display, body: &Value) -> Result<()> {
        self.http.send::<Value>(method, &self.path(rest), body).map(drop)
    }
}

impl Forge for Github {
    fn issues(&self) -> Result<Vec<IssueListing>> {
        let issues: Vec<WireIssue> = self.http.list(&self.path("/issues?state=open"))?;
        let issues = issues.into_iter().filter(|issue| issue.pull_request.is_none());
        Ok(issues
            .map(|issue| IssueListing { number: issue.number, title: issue.title, address: issue.html_url })
            .collect())
    }

    fn issue(&self, number: u64) -> Result<Issue> {
        self.issue_with(number, "dependencies/blocked_by")
    }

    fn picture(&self, link: &str) -> Result<Option<Vec<u8>>> {
        self.http.on_site(link).map(|address| self.http.download(address.as_str())).transpose()
    }

    fn find_open(&self, head: &Head) -> Result<Option<Pull>> {
        let name = String::from_iter(url::form_urlencoded::byte_serialize(self.head_name(head).as_bytes()));
        let pulls: Vec<WirePull> =
            self.http.list(&self.path(format_args!("/pulls?state=open&head={name}")))?;
        // Gitea lists them all.
        let is_own = |pull: &WirePull| {
            let from = pull.head.repo.as_ref().and_then(|repo| repo["full_name"].as_str());
            pull.head.r#ref == head.branch
                && from.is_some_and(|from| from.eq_ignore_ascii_case(head.repository))
        };
        Ok(pulls.into_iter().find(is_own).map(Pull::from))
    }

    fn open(&self, Draft { head, base, title, description }: &Draft) -> Result<Pull> {
        let head = if head.repository == self.name { head.branch.to_owned() } else { self.head_name(head) };
        let body = json!({"head": head, "base": base, "title": title, "body": description});
        self.http.send::<WirePull>(Method::POST, &self.path("/pulls"), &body).map(Pull::from)
    }

    fn pull(&self, number: u64) -> Result<Pull> {
        self.http.get::<WirePull>(&self.path(format_args!("/pulls/{number}"))).map(Pull::from)
    }

    fn retarget(&self, number: u64, base: &str) -> Result<()> {
        self.change(Method::PATCH, format_args!("/pulls/{number}"), &json!({"base": base}))
    }

    fn merge(&self, number: u64, head: &str) -> Result<()> {
        let repository: Value = self.http.get(&self.path(""))?;
        let ways = [("allow_merge_commit", "merge"), ("allow_squash_merge", "squash")];
        let way = ways.iter().find(|(setting, _)| repository[setting] != false).map_or("rebase", |way| way.1);
        self.change(
            Method::PUT,
            format_args!("/pulls/{number}/merge"),
            &json!({"sha": head, "merge_method": way}),
        )
    }

    fn checks(&self, pull: &Pull) -> Result<Vec<Check>> {
        let check = |run: WireCheckRun| Check {
            id: format!("check-{}", run.id),
            shown: CiCheck {
                name: run.name,
                passed: run.conclusion.map(|end| ["success", "neutral", "skipped"].contains(&end.as_str())),
                address: run.html_url,
            },
            summary: ["title", "summary"]
                .map(|part| run.output[part].as_str().unwrap_or_default())
                .join("\n"),
            log: (run.app["slug"] == "github-actions")
                .then(|| self.path(format_args!("/actions/jobs/{}/logs", run.id))),
        };
        let runs =
            self.http.list_in(&self.path(format_args!("/commits/{}/check-runs", pull.head)), "check_runs")?;
        Ok(runs.into_iter().map(check).chain(self.statuses(pull)?).collect())
    }

    fn log(&self, path: &str) -> Result<String> {
        self.http.text(path)
    }

    fn reviews(&self, number: u64) -> Result<Vec<PullReview>> {
        let reviews = self.remarks(format_args!("/pulls/{number}/reviews"))?;
        Ok(reviews.iter().filter(|review| review.is_by_member()).filter_map(WireRemark::verdict).collect())
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let mut comments = Vec::new();
        for (kind, list) in [("issues", "comments"), ("pulls", "reviews"), ("pulls", "comments")] {
            let remarks = self.remarks(format_args!("/{kind}/{number}/{list}"))?;
            let kind = format!("{kind}-{list}");
            comments.extend(remarks.iter().filter_map(|remark| remark.comment(&kind, remark.is_by_member())));
        }
        Ok(comments)
    }

    fn reply(&self, number: u64, to: &PullComment, text: &str) -> Result<()> {
        match &to.thread {
            Some(thread) => self.change(
                Method::POST,
                format_args!("/pulls/{number}/comments/{thread}/replies"),
                &json!({"body": text}),
            ),
            None => self.change(
                Method::POST,
                format_args!("/issues/{number}/comments"),
                &json!({"body": format!("@{} {text}", to.author)}),
            ),
        }
    }
}
