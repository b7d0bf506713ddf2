//! Assignment learns from what was verified.

use nodgate_protocol::methods::{ProfileList, ProfileSave, ProjectOpen};
use nodgate_protocol::{Profile, ProfileView};

use super::{graph, reader, shop, writer};
use crate::project::Project;

impl Project {
    pub fn profile(&self, worker: &str) -> ProfileView {
        self.nodgate("daemon start");
        let project = self.call(ProjectOpen { path: self.repo.display().to_string() }).unwrap().id;
        self.call(ProfileList { project })
            .unwrap()
            .into_iter()
            .find(|view| view.worker.id.as_str() == worker)
            .unwrap()
    }

    fn edit_profile(&self, worker: &str, edit: impl FnOnce(&mut Profile)) {
        let mut profile = self.profile(worker).profile;
        edit(&mut profile);
        self.call(ProfileSave { worker: worker.into(), profile: Some(profile) }).unwrap();
    }
}

#[test]
fn a_worker_that_keeps_failing_loses_its_assignments() {
    let project = shop();
    project.edit_profile("first", |profile| _ = profile.capabilities.soft.insert("debugging".into(), 1.0));
    project.edit_profile("second", |profile| _ = profile.capabilities.soft.insert("debugging".into(), 0.3));
    project.builder(r#"REPORT="$WORKER""#);
    let mut node = reader("find", &["output_matches:second"]);
    node["soft_capability_weights"] = serde_json::json!({"debugging": 1});
    let graph = graph("requirement_coverage", &[node]);
    let failed_first: Vec<_> =
        (0..5).map(|_| !project.execute(&graph).exits(0).failures("find").is_empty()).collect();
    assert_eq!((&failed_first[..2], &failed_first[3..]), (&[true, true][..], &[false, false][..]));
    assert_eq!(project.on_graph("decompose", &graph).json["assignments"]["find"]["worker_id"], "second");
    assert_eq!(project.profile("second").record.passed, 5);
}

#[test]
fn what_is_not_the_workers_fault_is_not_held_against_it() {
    let project = shop();
    project.builder("[ $NODGATE_TASK = reads ] || echo 1 > src/a");
    let nodes = [
        writer("strays", "docs", &[]),
        writer("lacks-a-tool", "src", &["command_exit_zero:no-such-program"]),
        reader("reads", &["command_exit_zero:false"]),
    ];
    project.execute(&graph("tests_pass", &nodes)).exits(1);
    for worker in ["first", "second"] {
        assert_eq!(project.profile(worker).record, Default::default());
    }
}

#[test]
fn a_plan_in_markdown_feeds_the_history_and_goes_to_the_first_choice_whatever_that_says() {
    let project = shop();
    project.builder(r#"echo "$WORKER" > note.txt"#);
    project.check("grep -q second note.txt");
    for _ in 0..2 {
        assert_eq!(project.work().exits(1).json["tasks"][0]["builder"]["worker"], "first");
    }
    assert_eq!(project.profile("first").record.failed, 8);
}

#[test]
fn a_patch_never_goes_to_a_worker_that_only_reads_even_on_request() {
    let project = shop();
    project.edit_profile("first", |profile| profile.capabilities.tools.retain(|tool| tool != "patch"));
    project.builder("");
    let run = project
        .execute(&graph("tests_pass", &[writer("mend", "src", &[]), reader("find", &["tests_pass"])]))
        .exits(1);
    assert_eq!(run.failures("mend"), ["second no_change", "second no_change"]);
    assert_eq!(project.nodgate("retry r1 mend --worker first").exits(2).error().0, "no_agent");
    assert_eq!(project.work().json["tasks"][0]["builder"]["worker"], "second");
}
