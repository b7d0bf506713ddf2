//! Reading a patch, however large, and reading only what is new in it.

use std::fs;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::project;

const CHANGES: &str = "[aria-label='Changed files']";

#[test]
fn a_huge_patch_is_listed_and_collapsed_and_only_what_is_on_screen_is_drawn() {
    let desktop = Desktop::start();
    let build = r#"mkdir many; for n in $(seq 5000); do echo "$n" > "many/$n.txt"; done
        seq 100000 > Cargo.lock; head -c 5000000 /dev/zero | tr '\0' ' ' > blank.txt"#;
    let project = project::with_builder(&desktop, build, &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    let few_rows = || assert!(window.count("article [data-index]") < 100);

    window.see_in(CHANGES, "5,002 files");
    window.see_in(CHANGES, "Cargo.lock New Generated, so collapsed");
    few_rows();
    window.press("blank.txt");
    window.see_in(CHANGES, "Lines are cut after");
    window.press("Files");
    window.press("Cargo.lock");
    window.see_in(CHANGES, "+100,000 −0 Viewed From line 1");
    few_rows();
    window.script("document.querySelector('article > div').scrollTop += 70_000 * 20");
    window.see_in(CHANGES, "70000 + 70000 70001 + 70001");
    window.see_at_end("many/99");
    few_rows();
    window.press("Reject");
    window.see("Rejected “Write the greeting”");
}

#[test]
fn after_rework_only_the_viewed_file_that_changed_reopens_and_shows_what_is_new() {
    let desktop = Desktop::start();
    let build = r#"for n in 1 2 3 4 5 6 7 8; do seq -f "file $n line %g" 9 > "$n.txt"; done
        case "$PROMPT" in *signature*) echo 'Yours truly' >> 5.txt;; esac"#;
    let project = project::with_builder(&desktop, build, &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.press("Files");
    for n in 1..=8 {
        window.tick(&format!("Viewed {n}.txt"));
    }
    window.see_in(CHANGES, "8 viewed");
    window.press("Ask for changes");
    window.see_focus("footer textarea");
    window.type_keys("Add a signature");
    window.press("Send");

    window.see_in(CHANGES, "5.txt New Changed again");
    window.see_in(CHANGES, "Only what changed since you last looked");
    window.see_in(CHANGES, "7 viewed");
    window.see_in("article ins", "Yours truly");
    window.see_count("article ins", 1);
    window.see_count(&format!("{CHANGES} [aria-expanded=true]"), 1);
    window.click("//*[@role='link'][.='Show all']");
    window.see_in("article ins", "file 5 line 1");
}

#[test]
fn a_diff_has_colours_changed_words_findings_on_their_lines_renames_and_pictures() {
    let desktop = Desktop::start();
    let picture = |width| format!("<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='10'/>\n");
    let build = r#"sed -i s/price/cost/ cart.js; sed -i "s/'20'/'30'/" logo.svg; mv old.txt renamed.txt"#;
    let logo = picture(20);
    let files = [("cart.js", "const total = price * 2;\n"), ("logo.svg", &logo), ("old.txt", "Same text\n")];
    let project = project::with_builder(&desktop, build, &files);
    desktop.write(
        "signals/gaps",
        r#"{"severity": "minor", "location": "cart.js:1", "issue": "Name the factor"}"#,
    );
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");

    window.see_in("article ins [data-syntax=keyword]", "const");
    window.see_in("article del mark", "price");
    window.see_in("article ins mark", "cost");
    window.see_in(CHANGES, "const total = cost * 2; Minor Name the factor");
    window.press("Side by side");
    eventually("the two versions stand beside each other", || {
        let tops = window.script(
            "return ['del', 'ins'].map(tag => document.querySelector(tag)?.getBoundingClientRect().top)",
        );
        (tops[0].is_number() && tops[0] == tops[1]).then_some(()).ok_or(tops)
    });
    let hidden = "return [...document.querySelectorAll('article [data-index]')]
        .filter(row => row.scrollHeight > row.offsetHeight + 1).map(row => row.innerText)";
    eventually("a line that wraps makes its row taller", || {
        let rows = window.script(hidden);
        (rows == serde_json::json!([])).then_some(()).ok_or(rows)
    });
    window.see_at_end("Before, 20 × 10 After, 30 × 10");
    window.see_in(CHANGES, "renamed.txt Renamed from old.txt");
    assert_eq!(fs::read_to_string(project.join("logo.svg")).unwrap(), logo);
}
