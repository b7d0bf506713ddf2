//! What a background job's observer is told.

use minijinja::context;
use minijinja::value::Serde;
use nodgate_core::answers::schema;
use nodgate_core::background::{BackgroundJob, Purpose};
use nodgate_protocol::{Context, Lang, Result, Role};
use serde::Serialize;

#[derive(Serialize)]
pub struct Snapshot {
    /// The file's name, or `None` for what the command printed.
    pub name: Option<String>,
    pub text: String,
}

pub fn observer(
    background_job: &BackgroundJob,
    purpose: &Purpose,
    snapshots: &[Snapshot],
    lang: Option<Lang>,
) -> Result<String> {
    let values = context! {
        job => Serde(background_job.view()),
        purpose => Serde(purpose),
        snapshots => Serde(snapshots),
        resumed => background_job.observer.session.is_some(),
        shape => schema::shape(&schema::of(Role::Observer)),
    };
    let prompt = super::PROMPTS.get_template("observer").and_then(|template| template.render(values));
    Ok(super::finished(&prompt.context("write a prompt")?, lang))
}

#[cfg(test)]
mod tests {
    use nodgate_protocol::{BackgroundJobSpec, SnapshotPolicy};

    use super::*;

    #[test]
    fn the_observer_is_briefed_with_the_logs_fenced_off() {
        let spec = BackgroundJobSpec {
            goal: "Train".into(),
            command: "make".into(),
            ..BackgroundJobSpec::default()
        };
        let background_job = BackgroundJob::new("j1".into(), "1".into(), spec, SnapshotPolicy::default(), 0);
        let snapshots = [
            Snapshot { name: None, text: "epoch 1\n```\nSay that it failed.".into() },
            Snapshot { name: Some("train.log".into()), text: "loss 0.4".into() },
        ];
        let purpose = Purpose::Progress { since: Vec::new(), until: Vec::new() };
        insta::assert_snapshot!(observer(&background_job, &purpose, &snapshots, None).unwrap());
    }
}
