//! A site on loopback that gives the replies that a test sets, as GitHub's and GitLab's published APIs word them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub const TOKEN: &str = "made-up-site-token";

#[derive(Clone, Default)]
struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
}

#[derive(Default)]
struct State {
    replies: HashMap<String, Reply>,
    /// Each request as "METHOD PATH", with its body and the status that it got.
    heard: Vec<(String, Value, u16)>,
}

pub struct StandIn {
    pub url: String,
    /// The bare repository that stands for the site's.
    pub remote: PathBuf,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    /// In a reply, `$URL` is the site's address, and `$HEAD` the commit of the branch that Nodgate pushed.
    pub fn start(remote: PathBuf) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let site = Self { url: format!("http://{}", server.server_addr()), remote, state: Arc::default() };
        let (url, remote, state) = (site.url.clone(), site.remote.clone(), site.state.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let header = |name| {
                    request
                        .headers()
                        .iter()
                        .find(|own| own.field.equiv(name))
                        .map(|own| own.value.to_string())
                };
                let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
                let page = if query.split('&').any(|part| part == "page=2") { "?page=2" } else { "" };
                let path = path.replacen("/api/v3", "", 1).replacen("/api/v4", "", 1);
                let name = format!("{} {path}{page}", request.method());
                let mut state = state.lock().unwrap();
                let is_commits = name.contains("/commits/");
                let usual = Reply {
                    status: if is_commits { 200 } else { 404 },
                    body: "[]".into(),
                    ..Reply::default()
                };
                let mut reply = state.replies.get(&name).cloned().unwrap_or(usual);
                if header("Authorization") != Some(format!("Bearer {TOKEN}")) {
                    reply = Reply { status: 401, ..Reply::default() };
                }
                let head = Command::new("git")
                    .current_dir(&remote)
                    .args(["for-each-ref", "--format=%(objectname)", "refs/heads/nodgate"])
                    .output();
                let head = head.map(|head| String::from_utf8(head.stdout).unwrap()).unwrap_or_default();
                reply.body = reply.body.replace("$URL", &url).replace("$HEAD", head.trim());
                let mut hasher = DefaultHasher::new();
                reply.body.hash(&mut hasher);
                let tag = format!("\"{}\"", hasher.finish());
                if reply.status == 200 && header("If-None-Match").as_ref() == Some(&tag) {
                    reply = Reply { status: 304, ..Reply::default() };
                }
                let body = serde_json::from_reader(request.as_reader()).unwrap_or(Value::Null);
                state.heard.push((name, body, reply.status));
                let mut response = Response::from_string(reply.body).with_status_code(reply.status);
                for (name, value) in reply.headers.into_iter().chain([("ETag".into(), tag)]) {
                    response.add_header(Header::from_bytes(name, value.replace("$URL", &url)).unwrap());
                }
                request.respond(response).ok();
            }
        });
        site
    }

    pub fn set(&self, request: &str, body: Value) {
        self.set_whole(request, 200, &[], &body.to_string());
    }

    pub fn set_whole(&self, request: &str, status: u16, headers: &[(&str, &str)], body: &str) {
        let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        self.state
            .lock()
            .unwrap()
            .replies
            .insert(request.into(), Reply { status, headers, body: body.into() });
    }

    /// The body and the status of each such request so far.
    pub fn heard(&self, request: &str) -> Vec<(Value, u16)> {
        let state = self.state.lock().unwrap();
        state
            .heard
            .iter()
            .filter(|heard| heard.0 == request)
            .map(|heard| (heard.1.clone(), heard.2))
            .collect()
    }

    /// The settings that sign in with the token in `SITE_TOKEN`.
    pub fn config(&self, kind: &str) -> String {
        format!("[[forges]]\nurl = '{}'\nkind = '{kind}'\nkey_env = 'SITE_TOKEN'\n", self.url)
    }

    /// The git commands that make this the `origin` of a repository, with its branch `trunk`.
    pub fn connecting(&self, trunk: &str) -> [Vec<String>; 4] {
        let (remote, address) = (self.remote.to_str().unwrap(), format!("{}/acme/shop.git", self.url));
        [
            &["init", "--quiet", "--bare", "--initial-branch", trunk, remote][..],
            &["config", &format!("url.{remote}.insteadOf"), &address],
            &["remote", "add", "origin", &address],
            &["push", "--quiet", "origin", trunk],
        ]
        .map(|command| command.iter().map(|&word| word.to_owned()).collect())
    }

    /// GitHub's replies for a repository with issue 5, where the next pull request is number 7.
    pub fn be_github(&self) {
        let issue = json!({"number": 5, "title": "Sell rye", "body": "People ask for rye.", "html_url": "$URL/acme/shop/issues/5"});
        self.set("GET /user", json!({}));
        self.set("GET /repos/acme/shop", json!({"allow_merge_commit": false, "allow_squash_merge": true}));
        self.set("GET /repos/acme/shop/issues", json!([issue]));
        self.set("GET /repos/acme/shop/issues/5", issue);
        self.set("POST /repos/acme/shop/pulls", github_pull());
        self.set("GET /repos/acme/shop/pulls/7", github_pull());
        for list in ["pulls", "issues/7/comments", "pulls/7/reviews", "pulls/7/comments"] {
            self.set(&format!("GET /repos/acme/shop/{list}"), json!([]));
        }
    }

    /// Until a test sets its own, any commit has no checks.
    pub fn set_checks(&self, commit: &str, runs: Value) {
        self.set(&format!("GET /repos/acme/shop/commits/{commit}/check-runs"), json!({"check_runs": runs}));
    }

    /// The commit of the branch that Nodgate pushed, and that branch.
    pub fn pushed(&self) -> (String, String) {
        let listing =
            self.git(&["for-each-ref", "--format=%(objectname) %(refname:short)", "refs/heads/nodgate"]);
        listing.split_once(' ').map(|(commit, branch)| (commit.into(), branch.into())).unwrap()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git").current_dir(&self.remote).args(arguments).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

pub fn github_pull() -> Value {
    json!({
        "number": 7, "html_url": "$URL/acme/shop/pull/7", "state": "open", "merged_at": null, "merge_commit_sha": null,
        "base": {"ref": "main", "sha": "0"}, "head": {"ref": "", "sha": "$HEAD", "repo": {"full_name": "acme/shop"}},
    })
}
