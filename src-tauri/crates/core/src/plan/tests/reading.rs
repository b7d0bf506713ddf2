//! Each kind of plan, and each kind of variation, reads as a person would read it.

use nodgate_protocol::{ErrorCode, PlanFormat, PlanPriority, PlanStatus};

use super::*;
use crate::plan::{MAX_BYTES, MAX_TASKS};

#[test]
fn every_kind_is_recognised_by_its_content() {
    use PlanFormat::*;
    assert_eq!(KINDS.map(|text| plan(text).format), [PlansV2, PlansV1, PlansV1, TaskList, SpecKit, Kiro]);
    reads(TABLES, &["1.1 Done", "1.2 Todo 1.1", "2.1 Todo", "2.2 Todo"]);
    reads(CHECKLIST, &["T001 Done", "T002 Todo T001", "_ Todo", "_ Todo"]);
    reads(HEADINGS, &["1.1 Done", "1.2 Todo 1.1", "2.1 Todo 1.2"]);
    reads(TASK_LIST, &["1 Todo", "2 Todo 1", "3 Todo"]);
    reads(
        SPEC_KIT,
        &["T001 Done", "T002 Todo", "T003 Todo", "T004 Todo", "T005 Todo T002,T003", "T006 Dropped"],
    );
    reads(KIRO, &["1 Todo", "1.1 Done", "1.2 Todo", "1.3 Todo", "2 Wip", "3 Todo"]);
    assert!(KINDS.iter().all(|text| plan(text).problems.is_empty()));
}

#[test]
fn titles_are_free_of_ids_markers_and_tags_which_are_kept_beside_them() {
    let titles = |text| plan(text).tasks.into_iter().map(|task| task.title).collect::<Vec<_>>();
    assert_eq!(titles(CHECKLIST), ["Measure the walls", "Order the units", "Fit the sink", "Tile the wall"]);
    assert_eq!(
        titles(SPEC_KIT)[1..3],
        ["Write the reader, which takes two lines to describe", "Write the writer"]
    );
    let dig = &plan(TABLES).tasks[0];
    assert_eq!(
        (&*dig.title, &dig.tags[..], dig.phase.as_deref()),
        ("Dig the beds", &["tdd:required".to_owned()][..], Some("Phase 1: Beds"))
    );
    assert_eq!(plan(CHECKLIST).tasks[2].priority, Some(PlanPriority::High));
    assert_eq!(plan(KIRO).tasks[3].priority, Some(PlanPriority::Optional));
    assert_eq!(plan(HEADINGS).tasks[0].done_when, "no old paint left; dry");
    let moving = plan(TASK_LIST).tasks;
    assert_eq!(
        (moving[0].agent.as_deref(), moving[0].minutes, moving[1].minutes),
        (Some("packer"), Some(90), Some(30))
    );
    assert_eq!(moving[1].done_when, "nothing rattles");
}

#[test]
fn line_ends_a_bom_letter_case_blank_rows_and_a_title_change_nothing() {
    for text in KINDS {
        let gists =
            |text: &str| plan(text).tasks.iter().map(|task| gist(task).to_lowercase()).collect::<Vec<_>>();
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\u{feff}{text}"),
            text.to_uppercase(),
            text.to_lowercase(),
            text.replace('\n', "\n\n"),
            text.replace('\n', "  \n"),
            text.replace("cc:TODO |\n", "cc:TODO |\n| | | | | |\n"),
            format!("Notes from Monday\n\n{}", text.trim_end()),
        ];
        for variant in variants {
            assert_eq!(gists(&variant), gists(text), "{variant}");
        }
    }
    reads(&format!("\u{feff}{}", table("| 1 | a | b | - | cc:done |")), &["1 Done"]);
    reads(&format!("Spring jobs\n{}", table("| 1 | a | b | - | cc:done |")), &["1 Done"]);
}

#[test]
fn every_spelling_of_a_status_is_read_and_an_unknown_one_is_not_guessed() {
    use PlanStatus::*;
    let spellings: [(PlanStatus, &[&str]); 6] = [
        (
            Todo,
            &[
                "cc:TODO",
                "cc:todo",
                "pm:requested",
                "pm:依頼中",
                "cursor:依頼中",
                "",
                "pending",
                "`cc:TODO` soon",
            ],
        ),
        (Wip, &["cc:WIP", "cc:WORK", "[in_progress]", "cursor:WIP", "cc:作業中", "cc:WIP — then cc:完了"]),
        (
            Done,
            &[
                "cc:完了 [1a2b3c4]",
                "cc:完成 ✅",
                "cc:완료",
                "✅ `cc:Done`",
                "**cc:DONE 2026-01-05**",
                "pm:確認済",
                "✅",
            ],
        ),
        (Blocked, &["blocked (no key)", "blocked: rain", "cc:blocked", "[blocked]", "cc:保留"]),
        (Dropped, &["cc:withdrawn", "cc:不要"]),
        (Unknown, &["cc:someday", "cc:donee", "ask later", "❓"]),
    ];
    for (status, cells) in spellings {
        for cell in cells {
            let plan = plan(&table(&format!("| 1 | a | b | - | {cell} |\n")));
            assert_eq!(
                (plan.tasks[0].status, plan.problems.len()),
                (status, usize::from(status == Unknown)),
                "{cell}"
            );
        }
    }
}

#[test]
fn columns_are_found_by_their_names() {
    reads("| # | Task | Owner | Status |\n|-|-|-|-|\n| 1 | Mow | 2 | cc:done |", &["1 Done"]);
    reads("| ID | タスク | 依存 | 状態 | GH |\n|-|-|-|-|-|\n| A-1 | 草刈り | — | 完了 | #4 |", &["A-1 Done"]);
    reads("| Task | Status |\n|-|-|\n| 1.1 Mow | cc:TODO |\n| Rake | cc:done |", &["1.1 Todo", "_ Done"]);
    reads("Task | Content | Status\n--- | --- | ---\n**7** | Mow | cc:WIP", &["7 Wip"]);
    reads("| 1 | Mow | Short | - | cc:done |\n| 2 | Rake | Clear | 1 | cc:TODO |", &["1 Done", "2 Todo 1"]);
}

#[test]
fn damaged_rows_keep_their_status_and_dependencies() {
    let rows = "\
| 1 | Run `a | b` | ok | - | cc:done |
| 2 | Either | this | or that | 1 | cc:WIP |
| 3 | A \\| B | ok | 2 | cc:done see x | y |
|| 4 | Doubled | ok | 3 | cc:TODO |

Some prose.

| 5 | Stray | ok | 4 | cc:TODO |
| 6 | Too short | cc:TODO |
| 7 | Holds a table | ok | 5 | cc:done as follows:
| a | b |
|---|---|
| 1 | 2 |
| 8 | After it | ok | 7 | cc:TODO |
";
    let text = table(rows);
    reads(
        &text,
        &["1 Done", "2 Wip 1", "3 Done 2", "4 Todo 3", "5 Todo 4", "6 Todo ?", "7 Done 5", "8 Todo 7"],
    );
    let tasks = plan(&text).tasks;
    assert_eq!(
        [&*tasks[0].title, &tasks[1].done_when, &tasks[2].title],
        ["Run `a | b`", "this | or that", "A | B"]
    );

    let pasted = plan(&table("| 1 | a | b | - | cc:done |\n| 2 | c | d | 1 | a | b | - | cc:done |\n"));
    assert_eq!((gist(&pasted.tasks[1]), pasted.problems.len()), ("2 Done 1".to_owned(), 1));
}

#[test]
fn legends_summaries_examples_and_steps_are_not_tasks() {
    let around = "\
---
title: cc:TODO
---
| Status | Meaning |
|---|---|
| cc:TODO | waiting |

| Phase | Theme | Tasks | Tests | Status |
|---|---|---|---|---|
| 1 | Beds | 2 | 0 | cc:done |

| # | Title | Branch | Status |
|---|---|---|---|
| 12 | Tidy | tidy | open |

```markdown
| 9 | Quoted | x | - | cc:TODO |
```sh
make
```
- [ ] T009 Quoted `cc:TODO`
```

<!--
## Task 9: Commented out
-->

## Marker legend

- [ ] Not started `cc:TODO`

## Before each release

- [ ] water the plants

## Work

";
    reads(&format!("{around}{}", table("| 1 | a | b | - | cc:TODO |\n")), &["1 Todo"]);
    reads("### Task 1: Mow `pm:approved`\n- [ ] edges `cc:TODO`\n\n### 1. A chapter\n", &["1 Done"]);
    reads("- [ ] Show `cc:done` rows in grey\n- [ ] Set `cursor:pointer`\n", &["_ Todo", "_ Todo"]);
}

#[test]
fn a_task_listed_twice_is_read_once_from_where_its_status_is() {
    let overview =
        "| # | Task | Depends on |\n|-|-|-|\n| 1 | Mow | - |\n\n## Task 1: Mow\n**Status:** DONE\n";
    assert_eq!(plan(overview).tasks.iter().map(|task| task.line).collect::<Vec<_>>(), [5]);
    let detailed = plan(&table("| T1 | Mow | ok | - | cc:done |\n\n### T1 — Mow\nMind the frogs.\n"));
    assert_eq!(detailed.tasks.len(), 1);
    assert!(detailed.tasks[0].brief.contains("Mind the frogs."));
}

#[test]
fn a_table_that_only_repeats_checkboxes_gives_them_its_dependencies() {
    let overview = "| Task | Depends on | Blocks |\n|-|-|-|\n| 1 | - | 2 |\n| 2 | 1 | 3 |\n| 3 | 1 | - |\n";
    let boxes = "## Jobs\n- [x] 1. Mow\n- [ ] 2. Rake\n- [ ] 3. Burn\n  - **Blocked by**: Task 2\n";
    reads(&format!("{overview}{boxes}"), &["1 Done", "2 Todo 1", "3 Todo 2"]);
}

#[test]
fn a_yaml_block_that_opens_a_task_holds_its_fields_and_a_later_one_is_an_example() {
    let text = "\
### JOB-1: Mow\n```yaml\nstatus: done\ndepends_on: []\n```
### JOB-1A: Rake\n\n```yaml\ndepends_on:\n  - JOB-1\ntool:\n  status: done\n```
### JOB-2: Burn\nWrite this:\n```yaml\nstatus: done\n```
";
    reads(text, &["JOB-1 Done", "JOB-1A Todo JOB-1", "JOB-2 Todo"]);
}

#[test]
fn unmarked_items_take_the_state_of_their_column() {
    reads(
        "## 🔴 In Progress\n- [ ] Mow\n## 未着手\n- [ ] Rake\n- [ ] **BLOCKED** Burn\n## Done\n- [ ] Dig\n",
        &["_ Wip", "_ Todo", "_ Blocked", "_ Done"],
    );
}

#[test]
fn every_form_of_dependency_is_expanded_or_left_for_the_person() {
    let forms = [
        ("none", ""),
        ("—", ""),
        ("None (not even 1.1)", ""),
        ("1.1,1.10", "1.1,1.10"),
        ("Tasks 1.1 and 1.2 (both)", "1.1,1.2"),
        ("1.1-1.10", "1.1,1.2,1.10"),
        ("1.1–2", "1.1,1.2"),
        ("UI-01〜03", "UI-01,UI-02,UI-03"),
        ("UI-02..03", "UI-02,UI-03"),
        ("UI-02", "UI-02"),
        ("1.10-UI-01", "1.10,UI-01"),
        ("1.*", "1.1,1.2,1.10"),
        ("Phase 1, UI-01", "1.1,1.2,1.10,UI-01"),
        ("All Phase 2 tasks", "UI-01,UI-02,UI-03,2.9"),
        ("All previous tasks", "1.1,1.2,1.10,UI-01,UI-02,UI-03"),
        ("2.9", "2.9"),
        ("0.4", "0.4"),
        ("1.1 or 1.2", "?"),
        ("1.1, 2", "?"),
        ("the roof", "?"),
    ];
    let rows =
        |ids: &[&str]| ids.iter().map(|id| format!("| {id} | a | b | - | cc:TODO |\n")).collect::<String>();
    for (text, expected) in forms {
        let (first, second) =
            (table(&rows(&["1.1", "1.2", "1.10"])), table(&rows(&["UI-01", "UI-02", "UI-03"])));
        let plan = plan(&format!(
            "## Phase 1\n{first}## Phase 2\n{second}| X | a | b | {text} | cc:TODO |\n{}",
            rows(&["2.9"])
        ));
        assert_eq!(gist(&plan.tasks[6]), format!("X Todo {expected}").trim_end(), "{text}");
    }
}

#[test]
fn a_cycle_names_its_tasks_and_an_unknown_dependency_is_no_cycle() {
    let problems = |rows| {
        plan(&table(rows))
            .problems
            .into_iter()
            .map(|problem| (problem.line, problem.blocking, problem.message))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        problems(
            "| 1 | a | b | 2 | cc:TODO |\n| 2 | a | b | 1 | cc:TODO |\n| 3 | a | b | 2, 9 | cc:TODO |\n"
        ),
        [
            (3, true, "These tasks wait for each other in a cycle, so none can start: 1 → 2 → 1.".to_owned()),
            (
                5,
                true,
                "This depends on 9, which the plan does not hold and no archive or earlier commit shows finished. \
                 Correct or remove that dependency."
                    .to_owned()
            ),
        ]
    );
}

#[test]
fn a_row_with_words_before_it_is_pointed_out() {
    let plan = plan(&table("x | 1 | a | b | - | cc:TODO |\n| 2 | a | b | - | cc:TODO |\n"));
    assert_eq!((plan.tasks.len(), plan.problems[0].line), (1, 3));
}

#[test]
fn a_fence_that_never_closes_is_pointed_out() {
    assert_eq!(plan("## Task 1: Mow\n```\n## Task 2: Rake\n").problems[0].line, 2);
}

#[test]
fn plans_are_read_up_to_the_limits_and_refused_past_them() {
    let chain = |count| {
        table(&(1..=count).map(|n| format!("| {n} | a | b | {} | cc:TODO |\n", n + 1)).collect::<String>())
    };
    assert_eq!(plan(&chain(MAX_TASKS)).tasks.len(), MAX_TASKS);
    for (text, cause) in [(chain(MAX_TASKS + 1), "10,000 tasks"), ("x".repeat(MAX_BYTES + 1), "10 MB")] {
        let refusal = read(&text).unwrap_err();
        assert_eq!(
            (refusal.code, refusal.message.to_string().contains(cause)),
            (ErrorCode::PlanInvalid, true)
        );
    }
}
