//! Gitea and Forgejo, where they differ from GitHub.

use nodgate_protocol::{IssueListing, PullComment, PullReview, Result};
use reqwest::Method;
use serde_json::{Value, json};

use super::github::{Github, WireRemark, WireUser};
use super::{Check, Comment, Draft, Forge, Head, Issue, Pull};

pub struct Gitea(pub Github);

impl Gitea {
    /// Any user may ask who can be assigned, and those are the people with access of their own.
    fn membership(&self) -> Result<impl Fn(&WireRemark) -> bool + use<>> {
        let members: Vec<WireUser> = self.0.http.list(&self.0.path("/assignees"))?;
        Ok(move |remark: &WireRemark| members.iter().any(|member| member.login == remark.author()))
    }
}

impl Forge for Gitea {
    fn issues(&self) -> Result<Vec<IssueListing>> {
        self.0.issues()
    }

    fn issue(&self, number: u64) -> Result<Issue> {
        self.0.issue_with(number, "dependencies")
    }

    fn picture(&self, link: &str) -> Result<Option<Vec<u8>>> {
        self.0.picture(link.strip_prefix('/').filter(|rest| rest.starts_with("attachments/")).unwrap_or(link))
    }

    fn find_open(&self, head: &Head) -> Result<Option<Pull>> {
        self.0.find_open(head)
    }

    fn open(&self, draft: &Draft) -> Result<Pull> {
        self.0.open(draft)
    }

    fn pull(&self, number: u64) -> Result<Pull> {
        self.0.pull(number)
    }

    fn retarget(&self, number: u64, base: &str) -> Result<()> {
        self.0.retarget(number, base)
    }

    fn merge(&self, number: u64, head: &str) -> Result<()> {
        let Self(api) = self;
        let repository: Value = api.http.get(&api.path(""))?;
        let body = json!({"Do": repository["default_merge_style"].as_str().unwrap_or("merge"), "head_commit_id": head});
        api.http
            .send::<Value>(Method::POST, &api.path(format_args!("/pulls/{number}/merge")), &body)
            .map(drop)
    }

    fn checks(&self, pull: &Pull) -> Result<Vec<Check>> {
        self.0.statuses(pull)
    }

    fn log(&self, path: &str) -> Result<String> {
        self.0.log(path)
    }

    fn reviews(&self, number: u64) -> Result<Vec<PullReview>> {
        let reviews = self.0.remarks(format_args!("/pulls/{number}/reviews"))?;
        Ok(reviews.into_iter().filter(self.membership()?).filter_map(|review| review.verdict()).collect())
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let is_by_member = self.membership()?;
        let read = |kind, remark: &WireRemark| remark.comment(kind, is_by_member(remark));
        let general = self.0.remarks(format_args!("/issues/{number}/comments"))?;
        let mut comments: Vec<_> = general.iter().filter_map(|remark| read("comment", remark)).collect();
        for review in self.0.remarks(format_args!("/pulls/{number}/reviews"))? {
            comments.extend(read("review", &review));
            if review.comments_count > Some(0) && review.state.as_deref() != Some("PENDING") {
                let on_lines =
                    self.0.remarks(format_args!("/pulls/{number}/reviews/{}/comments", review.id))?;
                comments.extend(on_lines.iter().filter_map(|remark| read("comment", remark)));
            }
        }
        Ok(comments)
    }

    /// Its API has no replies to comments on lines.
    fn reply(&self, number: u64, to: &PullComment, text: &str) -> Result<()> {
        self.0.reply(number, &PullComment { thread: None, ..to.clone() }, text)
    }
}
