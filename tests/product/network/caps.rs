//! A job that passes a cap is stopped, and the job beside it is not.

use crate::project::Project;

#[track_caller]
fn check(limit: &str, greedy: &str, said: &str) {
    let project = Project::new("1 2");
    project.user_config(&format!("[limits]\n{limit}\n{}", project.workers()));
    project.builder(&format!("if [ $NODGATE_TASK = 1 ]; then {greedy}; fi; touch note-$NODGATE_TASK"));
    assert_eq!(project.work().states(), "waiting 1:blocked 2:proposed");
    let failure = project.detail("1")["failure"].take();
    assert_eq!(failure["code"], "over_limit");
    assert!(failure["message"].as_str().unwrap().contains(said), "{failure}");
    assert!(failure["hint"].as_str().unwrap().contains(limit.split(' ').next().unwrap()), "{failure}");
    assert_eq!(project.calls().iter().filter(|call| call.starts_with("builder 1")).count(), 1);
}

#[test]
fn memory() {
    let greedy = "/usr/bin/python3 -c 'import time; held = b\"x\" * (150 << 20); time.sleep(100)'";
    check("memory_megabytes = 100", greedy, "more than 100 MB of memory");
}

#[test]
fn processes() {
    check("processes = 20", "for n in $(seq 30); do sleep 100 & done; wait", "more than 20 processes");
}

#[test]
fn disk() {
    // Other tests free room meanwhile, so it goes on until it is stopped, up to a bound.
    let greedy = "for n in $(seq 40); do head -c 20M /dev/zero >> ~/big; sleep 0.3; done";
    check("disk_megabytes = 10", greedy, "more than 10 MB of files");
}
