//! Bad input gets a plain message with the next step, and nothing of the person's changes.

use std::fs;

use crate::project::{Project, plan};

#[track_caller]
fn refused(project: &Project, arguments: &str, code: &str, part: &str) {
    let before = (project.git("status --porcelain"), project.git("rev-list --all"));
    let reply = project.nodgate(arguments).exits(2);
    assert!(reply.error().0 == code && reply.error().1.contains(part), "{reply:?}");
    assert_eq!((project.git("status --porcelain"), project.git("rev-list --all")), before);
    assert!(project.calls().is_empty());
}

#[test]
fn a_folder_that_is_no_repository() {
    let project = Project::new("1");
    refused(&project, "work --repo ../signals", "not_a_repository", "is not a git repository");
    refused(&project, "work --repo ../nowhere", "not_a_repository", "is not a folder");
}

#[test]
fn a_repository_with_no_branch_or_no_commits() {
    let project = Project::new("1");
    project.git("switch --quiet --detach");
    refused(&project, "work", "no_branch", "not on a branch");
    project.git("checkout --quiet --orphan fresh");
    refused(&project, "work", "no_commits", "The branch fresh has no commits.");
}

#[test]
fn a_missing_empty_finished_or_circular_plan() {
    let project = Project::new("1");
    refused(&project, "work 7", "bad_usage", "7");
    project.write("Plans.md", &plan("1 2:3 3:4 4:2"));
    for task in ["2", "3", "4"] {
        refused(&project, "work", "plan_invalid", task);
    }
    project.write("Plans.md", &plan("1").replace("cc:TODO", "cc:done"));
    refused(&project, "work", "nothing_to_do", "");
    project.write("Plans.md", "");
    refused(&project, "work", "plan_invalid", "no tasks");
    fs::remove_file(project.repo.join("Plans.md")).unwrap();
    refused(&project, "work", "plan_missing", "no plan");
}

#[test]
fn broken_settings_name_the_line() {
    let project = Project::new("1");
    project.user_config("[[workers]]\nid = 'a'\nkind = 'command'\ncomand = ['x']\n");
    refused(&project, "work", "config_invalid", "config.toml, line 4: unknown field `comand`");
    project.user_config(&project.workers());
    project.write(".agents/config.toml", "[ci]\n\ncommand = npm test\n");
    refused(&project, "work", "config_invalid", ".agents/config.toml, line 3: ");
}

#[test]
fn no_agent_or_no_reviewer() {
    let project = Project::new("1");
    refused(&project, "work --backend gemini", "no_agent", "no builder called \"gemini\"");
    project.user_config(&project.workers().replace("roles = ['reviewer']", "roles = ['builder']"));
    refused(&project, "work", "no_agent", "reviewer");
    project.user_config("[[workers]]\nid = 'claude'\nkind = 'claude'\ncommand = ['/nowhere/claude']\n");
    refused(&project, "work", "no_agent", "No agent is set up");
}

#[test]
fn bad_usage_is_json_too() {
    let project = Project::new("1");
    refused(&project, "work --approve maybe", "bad_usage", "expected `ask` or `auto`");
    refused(&project, "work --parallel 0", "bad_usage", "From 1 to 64");
    refused(&project, "approve r9-1", "not_found", "r9-1");
    refused(&project, "log ../../daemon", "not_found", "no job");
}
