//! The Plan screen edits the file itself: only what was changed, and never over an edit made elsewhere.

use std::fs;
use std::path::PathBuf;

use fantoccini::key::Key;

use crate::desktop::Desktop;
use crate::driver::{Window, eventually};
use crate::{access, project};

/// With a byte order mark, Windows line ends, padding and no final line end, all of which must stay.
const PLAN: &str = "\u{feff}# Garden\r
\r
## Phase 1: Beds\r
\r
| Task | Content       | DoD       | Depends | Status  |\r
|------|---------------|-----------|---------|---------|\r
| 1.1  | Dig the beds  | Four beds | -       | cc:完了 |\r
| 1.2  | Lay the paths | Dry feet  | 1.1     | cc:TODO |\r
| 1.3  | Sow beans     | Two rows  | -       | cc:TODO |";

const TABLE: &str = "[role=tree]";

struct Garden {
    window: Window,
    folder: PathBuf,
    desktop: Desktop,
}

impl Garden {
    fn with(file: &str, text: &str) -> Self {
        let desktop = Desktop::start();
        let folder = desktop.repository("garden", &[(file, text)]);
        let window = desktop.open_folder(&folder);
        window.press("Plan");
        Self { window, folder, desktop }
    }

    /// Types over the field of the details that has this label.
    fn retype(&self, label: &str, text: &str) {
        self.window.click(&format!(r#"//label[.="{label}"]/..//textarea"#));
        self.window.chord(&[Key::Control.into(), 'a']);
        self.window.type_keys(text);
    }

    /// Opens the source, and types at its end.
    fn type_at_end(&self, keys: &str) {
        self.window.press("Source");
        self.window.click(r#"//*[@aria-label="Source of the plan"]"#);
        self.window.chord(&[Key::Control.into(), Key::End.into()]);
        self.window.type_keys(keys);
    }

    /// As an editor does that writes a new file and renames it into place.
    fn save_elsewhere(&self, text: &str) {
        self.desktop.write("garden/Plans.md.new", text);
        fs::rename(self.folder.join("Plans.md.new"), self.folder.join("Plans.md")).unwrap();
    }

    #[track_caller]
    fn holds(&self, path: &str, expected: &str) {
        eventually(&format!("{path} holds {expected:?}"), || {
            let text = fs::read_to_string(self.folder.join(path)).unwrap_or_default();
            (text == expected).then_some(()).ok_or(text)
        });
    }
}

#[test]
fn editing_a_task_in_the_table_changes_one_line_and_can_be_undone() {
    let garden = Garden::with("Plans.md", PLAN);
    let window = &garden.window;
    window.choose("Lay the paths");
    garden.retype("What to do", "Lay brick paths");
    window.type_keys(&Key::Enter);
    let edited = PLAN.replace("Lay the paths", "Lay brick paths");
    garden.holds("Plans.md", &edited);
    assert_eq!(garden.desktop.git(&garden.folder, &["diff", "--numstat"]), "1\t1\tPlans.md");

    window.press("Status: To do");
    window.click(r#"//*[@role="menuitem"][contains(., "Done")]"#);
    garden.holds("Plans.md", &edited.replace("1.1     | cc:TODO", "1.1     | cc:完了"));
    window.press("Move down");
    eventually("the rows trade places", || {
        let table = window.text(TABLE);
        let traded = table.split_once("Sow beans").is_some_and(|(_, below)| below.contains("Lay brick"));
        traded.then_some(()).ok_or(table)
    });
    window.press("Delete task");
    window.see_in(TABLE, "1 of 2 finished");
    for _ in 0..4 {
        window.press("Undo");
    }
    garden.holds("Plans.md", PLAN);
}

#[test]
fn a_plan_is_made_from_nothing_without_any_markdown() {
    let garden = Garden::with("README.md", "A garden.\n");
    let window = &garden.window;
    window.press("New plan");
    window.see("This plan has no tasks yet");
    window.see_focus("[aria-label='New task']");
    window.type_keys(&format!("Dig{}", Key::Enter));
    window.see_in(TABLE, "Dig");
    window.press("Add phase");
    window.see_focus("[role=dialog] input");
    window.type_keys(&format!("Crops{}", Key::Enter));
    window.see_in(TABLE, "Phase 2: Crops");
    window.click(r#"//input[@aria-label="New task"]"#);
    window.type_keys(&format!("Sow | water{}", Key::Enter));
    window.see_in("aside", "Task 2.1");
    garden.retype("Done when", "Two rows");
    window.press("Choose what it comes after");
    window.click(r#"//*[@role="option"][contains(., "Dig")]"#);
    window.press("Done");
    let header = "| Task | Content | DoD | Depends | Status |\n|------|---------|-----|---------|--------|";
    garden.holds(
        "Plans.md",
        &format!(
            "# Plan\n\n## Phase 1\n\n{header}\n| 1.1 | Dig | - | - | cc:TODO |\n\n\
             ## Phase 2: Crops\n\n{header}\n| 2.1 | Sow \\| water | Two rows | 1.1 | cc:TODO |\n"
        ),
    );

    window.press("Plan: Plans.md");
    window.choose("New plan");
    window.see_focus("[role=dialog] input");
    window.type_keys(&format!("Next year{}", Key::Enter));
    window.see_in("main header", "plans/next-year.md");
    window.see("This plan has no tasks yet");
}

#[test]
fn an_edit_made_elsewhere_appears_at_once_and_one_that_clashes_shows_both_versions() {
    let garden = Garden::with("Plans.md", PLAN);
    let window = &garden.window;
    window.choose("Sow beans");
    garden.retype("What to do", "Sow peas");
    let elsewhere = PLAN.replace("Sow beans", "Sow leeks").replace("Dig the", "Turn the");
    garden.save_elsewhere(&elsewhere);
    window.see_in(TABLE, "Sow leeks");

    window.type_keys(&Key::Enter);
    window.see_in("[role=alert]", "1.3 · Sow peas · Two rows");
    window.see_in("[role=alert]", "Sow leeks");
    garden.holds("Plans.md", &elsewhere);
    window.press("Keep mine");
    garden.holds("Plans.md", &elsewhere.replace("leeks", "peas"));
}

#[test]
fn typing_in_the_source_shows_its_problems_and_takes_in_what_is_saved_elsewhere() {
    let garden = Garden::with("Plans.md", PLAN);
    let window = &garden.window;
    let row = "| 1.4 | Net them | - | the roof | cc:TODO |";
    garden.type_at_end(&format!("{}{row}", Key::Enter));
    window.see_in(".cm-problem", "\"the roof\" cannot be read");
    let layout = window.script("return getComputedStyle(document.querySelector('.cm-editor')).display");
    assert_eq!(layout, "flex", "the content security policy admits the editor's styles");

    let elsewhere = PLAN.replace("Dig the", "Turn the");
    garden.save_elsewhere(&elsewhere);
    window.see_in(".cm-content", "Turn the beds");
    window.press("Save");
    let saved = format!("{elsewhere}\r\n{row}");
    garden.holds("Plans.md", &saved);
    window.see_gone("main", "Discard");

    window.click(r#"//*[@aria-label="Source of the plan"]"#);
    window.chord(&[Key::Control.into(), Key::Home.into()]);
    window.type_keys(&format!("{} at home", Key::End));
    window.see("Discard");
    let elsewhere = saved.replace("# Garden", "# Allotment");
    garden.save_elsewhere(&elsewhere);
    window.see_in("[role=alert]", "# Garden at home # Allotment");
    window.press("Keep theirs");
    window.see_in(".cm-content", "# Allotment");
    garden.holds("Plans.md", &elsewhere);
}

#[test]
fn typing_that_gave_way_in_a_clash_is_restored_and_keeping_it_keeps_their_other_rows() {
    let garden = Garden::with("Plans.md", PLAN);
    let window = &garden.window;
    let to_the_title =
        String::from(char::from(Key::Left)).repeat("     | Two rows  | -       | cc:TODO |".len());
    garden.type_at_end(&format!("{to_the_title} early"));
    window.see_in(".cm-content", "Sow beans early");
    let elsewhere = PLAN.replace("Sow beans", "Sow leeks").replace("Lay the", "Rake the")
        + "\r\n| 1.4  | Net them | - | - | cc:TODO |";
    garden.save_elsewhere(&elsewhere);
    window.see_in("[role=alert]", "Sow beans early");
    access::passes_axe(window);

    window.press("Keep theirs");
    window.see_in(".cm-content", "Sow leeks");
    let shown = window.text(".cm-content");
    window.click(r#"//*[@aria-label="Source of the plan"]"#);
    window.chord(&[Key::Control.into(), 'z']);
    assert_eq!(window.text(".cm-content"), shown, "no step of the typing is left to undo");

    window.press("Restore my typing");
    window.press("Keep mine");
    garden.holds("Plans.md", &elsewhere.replace("Sow leeks", "Sow beans early"));
}

#[test]
fn tasks_that_both_sides_add_at_the_end_are_both_kept() {
    let garden = Garden::with("Plans.md", PLAN);
    garden.type_at_end(&format!("{}| 1.4 | Net them | - | - | cc:TODO |", Key::Enter));
    garden.window.see_in(".cm-content", "Net them | - | - | cc:TODO |");
    let elsewhere = format!("{PLAN}\r\n| 1.4 | Water them | - | - | cc:TODO |");
    garden.save_elsewhere(&elsewhere);
    garden.window.see_in(".cm-content", "Water them");
    garden.window.press("Save");
    garden.holds("Plans.md", &format!("{elsewhere}\r\n| 1.5 | Net them | - | - | cc:TODO |"));
}

#[test]
fn a_second_clash_stands_beside_the_first_and_both_outlast_a_reload() {
    let garden = Garden::with("Plans.md", PLAN);
    let window = &garden.window;
    let mut elsewhere = PLAN.to_owned();
    for (title, mine, theirs) in
        [("Sow beans", "Sow peas", "Sow leeks"), ("Lay the paths", "Lay bricks", "Lay gravel")]
    {
        window.choose(title);
        window.see_field("What to do", title);
        garden.retype("What to do", mine);
        elsewhere = elsewhere.replace(title, theirs);
        garden.save_elsewhere(&elsewhere);
        window.see_in(TABLE, theirs);
        window.type_keys(&Key::Enter);
        window.see(mine);
    }
    window.see_count("[role=alert]", 2);
    access::passes_axe(window);

    window.reload();
    window.press("Plan");
    window.see_count("[role=alert]", 2);
    window.press("Keep mine");
    window.see_count("[role=alert]", 1);
    window.press("Keep mine");
    garden.holds("Plans.md", &elsewhere.replace("leeks", "peas").replace("gravel", "bricks"));
}

#[test]
fn run_warns_of_unsaved_typing_and_discarded_typing_is_restored_after_a_reload() {
    let garden = Garden::with("Plans.md", PLAN);
    let window = &garden.window;
    garden.type_at_end(&format!("{0}{0}Mind the frost.", Key::Enter));
    window.press("Run");
    window.see_in("[role=dialog]", "Some of your typing is not saved");
    window.press("Go back");
    window.press("Discard");
    window.see_gone(".cm-content", "frost");

    window.reload();
    window.press("Plan");
    window.chord(&[Key::Control.into(), 'k']);
    window.choose("Discarded typing");
    window.see_in("[role=dialog]", "Mind the frost.");
    access::passes_axe(window);
    window.press("Restore");
    window.press("Save");
    garden.holds("Plans.md", &format!("{PLAN}\r\n\r\nMind the frost."));
}

#[test]
fn the_plan_shows_a_task_as_its_run_has_it() {
    let desktop = Desktop::start();
    let build = r#"[ "$NODGATE_TASK" != 3 ]; echo made > "$NODGATE_TASK.txt""#;
    let folder = project::with_builder(&desktop, build, &[("Plans.md", project::THREE_TASKS)]);
    let window = project::run(&desktop, &folder);
    window.press("Plan");
    let see_row = |title: &str, state: &str| {
        let row = format!(
            "return [...document.querySelectorAll('[role=treeitem]')].map((row) => row.innerText).find((text) => text.includes({title:?})) ?? ''"
        );
        eventually(&format!("{title} reads {state}"), || {
            let text = window.script(&row);
            text.as_str().unwrap().contains(state).then_some(()).ok_or(text)
        });
    };
    see_row("Lay the floor", "Proposed");
    see_row("Plant the tree", "Blocked");
    window.choose("Plant the tree");
    window.see_in("aside", "Blocked");
    see_row("Lay the floor", "Waits for your decision · tester");
    access::passes_axe(&window);
}

#[test]
fn unsaved_typing_in_the_source_outlasts_the_window() {
    let Garden { window, folder, desktop } = Garden::with("Plans.md", PLAN);
    window.press("Source");
    window.click(r#"//*[@aria-label="Source of the plan"]"#);
    window.chord(&[Key::Control.into(), Key::Home.into()]);
    window.type_keys(&format!("{} at home", Key::End));
    window.see_in(".cm-content", "# Garden at home");
    drop(window);

    let garden = Garden { window: desktop.open(), folder, desktop };
    garden.window.press("Plan");
    garden.window.see("Your typing in the source is not saved");
    garden.window.press("Save");
    garden.holds("Plans.md", &PLAN.replace("# Garden", "# Garden at home"));
}

#[test]
fn a_dropped_file_is_attached_to_the_task_and_named_on_the_consent_sheet() {
    let desktop = Desktop::start();
    let folder = project::with_builder(&desktop, "true", &[("Plans.md", PLAN)]);
    let garden = Garden { window: desktop.open_folder(&folder), folder, desktop };
    garden.window.press("Plan");
    garden.window.choose("Sow beans");
    garden.window.see("Attach");
    // WebDriver cannot drag from outside the window.
    garden.window.script(
        "const dataTransfer = new DataTransfer();
         dataTransfer.items.add(new File(['two rows'], 'My sketch.txt'));
         document.querySelector('aside section').dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }))",
    );
    garden.holds("plans/attachments/my-sketch.txt", "two rows");
    garden.window.see_in("aside", "my-sketch.txt");
    garden.window.press("Run");
    garden.window.click("//button[contains(., 'What they may read')]");
    garden.window.see_in("[aria-label='Attached files']", "plans/attachments/my-sketch.txt Sow beans");

    garden.window.press("Plan");
    garden.window.choose("Sow beans");
    garden.window.press("Remove my-sketch.txt");
    garden.window.see("A screenshot or a document");
    garden.holds("Plans.md", PLAN);
}

#[test]
fn the_diagram_of_a_long_plan_folds_what_is_finished_and_finds_any_task() {
    // Ten phases, five of them finished, each of ten chains of three tasks after the phase before.
    let phase = |phase: u32| {
        let row = |task: u32| {
            let after = match (phase, task) {
                (_, 11..) => format!("{phase}.{}", task - 10),
                (1, _) => "-".to_owned(),
                _ => format!("Phase {}", phase - 1),
            };
            let status = if phase <= 5 { "done" } else { "TODO" };
            format!("| {phase}.{task} | Plant {phase}x{task}y | - | {after} | cc:{status} |\n")
        };
        let header = "| Task | Content | DoD | Depends | Status |\n|-|-|-|-|-|";
        format!("## Phase {phase}\n{header}\n{}", (1..=30).map(row).collect::<String>())
    };
    let garden = Garden::with("Plans.md", &(1..=10).map(phase).collect::<String>());
    let window = &garden.window;
    window.press("Diagram");
    window.see("37 h 30 min one at a time, 3 h 45 min side by side");
    window.see("Longest path: 15 tasks");
    window.see_in("[role=listbox]", "Phase 5 30 tasks finished");
    let cards =
        || window.script("return document.querySelectorAll('[role=option]').length").as_u64().unwrap();
    let near = cards();
    assert!(near < 60, "{near} cards are rendered");

    window.press("Zoom out");
    window.press("Zoom out");
    eventually("more cards fit", || (cards() > near).then_some(()).ok_or(near));
    window.click(r#"//input[@type="search"]"#);
    window.type_keys(&format!("10x30y{}", Key::Enter));
    window.see_in("[role=option][aria-selected=true]", "Plant 10x30y");
    window.see_in("[role=listbox]", "Stage 15");
}

#[test]
fn a_task_is_renamed_in_its_row_and_dragged_to_another_place_and_onto_what_it_waits_for() {
    let garden = Garden::with("Plans.md", PLAN);
    let window = &garden.window;
    let row = |title: &str| format!("//*[@role='treeitem'][contains(., '{title}')]");
    window.choose("Sow beans");
    window.type_keys(&Key::Enter);
    window.see_focus("[role=treeitem] input");
    window.type_keys(&format!("Sow peas{}", Key::Enter));
    let renamed = PLAN.replace("Sow beans", "Sow peas");
    garden.holds("Plans.md", &renamed);
    window.see_focus(TABLE);
    window.press("Close the details");

    window.drag(&format!("{}/*[starts-with(@title, 'Drag')]", row("Sow peas")), &row("Lay the paths"), 0.0);
    window.see("Wait for “Lay the paths”");
    window.let_go();
    window.see_in(TABLE, "Two rows 1.2");
    window.drag(&row("Sow peas"), &row("Dig the beds"), -8.0);
    window.see("Move above “Dig the beds”");
    window.let_go();
    window.see_in(TABLE, "To do 1.1 Dig the beds");
    let lines: Vec<_> = renamed.split("\r\n").collect();
    let linked = lines[8].replace("| -  ", "| 1.2  ");
    garden.holds("Plans.md", &[&lines[..6], &[linked.as_str()], &lines[6..8]].concat().join("\r\n"));
}

#[test]
fn deleting_a_task_that_has_parts_asks_first() {
    let plan = "- [ ] 1. Dig\n  - [ ] 1.1 Turn\n  - [ ] 1.2 Rake\n- [ ] 2. Sow\n";
    let garden = Garden::with("Plans.md", plan);
    garden.window.choose("Dig");
    garden.window.press("Delete task");
    garden.window.see_in("[role=dialog]", "The 2 tasks under it go too");
    garden.holds("Plans.md", plan);
    garden.window.press("Delete them all");
    garden.holds("Plans.md", "- [ ] 2. Sow\n");
}

#[test]
fn a_card_that_is_dragged_onto_another_in_the_diagram_waits_for_it_unless_that_makes_a_cycle() {
    let garden = Garden::with("Plans.md", project::THREE_TASKS);
    let window = &garden.window;
    let link = |task: &str, first: &str| {
        let card = |title| format!("//*[@role='option'][contains(., '{title}')]");
        window.drag(&card(task), &card(first), 0.0);
        window.see(&format!("Wait for “{first}”"));
        window.let_go();
    };
    window.press("Diagram");
    link("Plant the tree", "Raise the wall");
    let linked = project::THREE_TASKS.replace("It grows | -", "It grows | 2");
    garden.holds("Plans.md", &linked);
    window.see("Longest path: 3 tasks.");

    link("Lay the floor", "Plant the tree");
    window.see_in("[role=alert]", "in a cycle");
    garden.holds("Plans.md", &linked);
}
