//! What agents are told.

use crate::project::{Project, plan};

const OBJECTION: &str = r#"[ "$NODGATE_ROUND" != 1 ] || { echo '{"verdict": "REQUEST_CHANGES", "gaps": [{"severity": "major", "issue": "Rye has no price"}]}'; exit; }"#;

#[test]
fn the_plans_prose_reaches_agents_as_it_is_now_unless_the_plan_is_unticked() {
    let project = Project::new("1 2");
    project.write("Plans.md", &format!("## Context\n\nMoney is whole cents.\n\n## Work\n\n{}", plan("1 2")));
    project.nodgate("work 1 --external-policy allow").exits(3);
    assert!(project.prompt("builder-1-1").contains("Money is whole cents."));
    assert!(project.prompt("reviewer-1-1").contains("Money is whole cents."));

    project.nodgate("work 2").exits(3);
    project.nodgate(&format!("approve {} --exclude Plans.md", project.item("-"))).exits(0);
    project.nodgate("wait r2").exits(3);
    assert!(!project.prompt("builder-2-1").contains("whole cents"));
}

#[test]
fn a_task_hears_what_its_parents_did_and_of_the_tasks_still_to_come() {
    let project = Project::new("1 2:1");
    project.work().exits(3);
    assert!(project.prompt("builder-1-1").contains("\n2: "));
    assert!(project.prompt("builder-2-1").contains("  Built.\n  Files: note-1.txt"));
}

#[test]
fn a_lone_task_is_not_told_of_other_agents() {
    let project = Project::new("1");
    project.work().exits(3);
    assert!(!project.prompt("builder-1-1").contains("Other agents"));
}

#[test]
fn a_reviewer_hears_the_last_review_and_how_the_checks_summed_up() {
    let project = Project::new("1");
    project.check("echo $((6 * 2)) passed");
    project.builder("echo $NODGATE_ROUND > note.txt");
    project.reviewer(OBJECTION);
    project.work().exits(3);
    assert!(!project.prompt("reviewer-1-1").contains("The last review"));
    let second = project.prompt("reviewer-1-2");
    assert!(second.contains("Rye has no price") && second.contains("12 passed"), "{second}");
}

#[test]
fn what_checks_print_of_withheld_files_does_not_reach_a_reviewer() {
    let project = Project::new("1");
    project.commit(&[("private.txt", "the-margin-is-40\n")]);
    project.check("cat private.txt");
    project.nodgate("work all").exits(3);
    project.nodgate(&format!("approve {} --exclude private.txt", project.item("-"))).exits(0);
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
    assert!(!project.prompt("reviewer-1-1").contains("the-margin"));
}

#[test]
fn generated_files_are_summarised_but_a_builder_cannot_call_its_own_code_generated() {
    let project = Project::new("1");
    project.commit(&[("schema.ts", "// @generated\n")]);
    project.builder("seq -f 'package-%g' 3000 > uv.lock; seq -f 'type-%g' 3000 >> schema.ts; (echo '// @generated'; seq -f 'code-%g' 500) > app.js");
    project.reviewer("grep -q package-3000 .git/whole.patch");
    assert_eq!(project.work().states(), "waiting 1:proposed");
    let prompt = project.prompt("reviewer-1-1");
    assert!(
        prompt.contains("uv.lock, which gains 3000 lines")
            && prompt.contains("schema.ts, which gains 3000 lines")
    );
    assert!(prompt.contains("+code-500") && prompt.len() < 12_000, "{}", prompt.len());
}

#[test]
fn a_builder_gets_the_lines_of_a_failure_wherever_they_stand() {
    let project = Project::new("1");
    project.check("grep -q 1 note.txt || exit 0; seq 9000; echo FAILED test_$((3 + 4)); seq 9000; exit 1");
    project.builder("echo $NODGATE_ROUND > note.txt");
    project.work().exits(3);
    let prompt = project.prompt("builder-1-2");
    assert!(prompt.contains("FAILED test_7") && prompt.len() < 6000, "{prompt}");
}

#[test]
fn guidance_arrives_once_through_links_and_imports_and_never_from_what_is_withheld() {
    let project = Project::new("1");
    for name in ["AGENTS.md", "CLAUDE.md"] {
        std::os::unix::fs::symlink("ai/rules.md", project.repo.join(name)).unwrap();
    }
    project.git("add AGENTS.md CLAUDE.md");
    project.git("commit --quiet --message=Link");
    project.commit(&[
        ("ai/rules.md", "Indent with tabs. @style.md @../.env @../../outside.md @/etc/passwd\n"),
        ("ai/style.md", "Write short lines. @rules.md\n"),
        (".env", "COLOUR=mauve\n"),
    ]);
    project.work().exits(3);
    for prompt in ["builder-1-1", "reviewer-1-1"].map(|turn| project.prompt(turn)) {
        let count = |text| prompt.matches(text).count();
        assert_eq!(["Indent with tabs", "Write short lines", "mauve", "root:"].map(count), [1, 1, 0, 0]);
    }
}
