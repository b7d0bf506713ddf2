//! Judging a change, and what that does to the repository.

use std::fs;
use std::path::PathBuf;

use crate::desktop::Desktop;
use crate::driver::{Window, eventually};
use crate::project;

fn open_sample(desktop: &Desktop) -> (Window, PathBuf) {
    let window = desktop.open();
    window.press("Try the sample");
    window.press("Run");
    window.see("(scripted)");
    project::agree(&window);
    let sample = fs::read_dir(desktop.path("nodgate/samples")).unwrap().next().unwrap().unwrap().path();
    (window, sample)
}

#[test]
fn the_sample_goes_from_run_to_an_approved_commit_and_a_marked_plan() {
    let desktop = Desktop::start();
    let (window, sample) = open_sample(&desktop);
    let start = desktop.git(&sample, &["rev-parse", "HEAD"]);

    window.click("//button[starts-with(., 'Review ')]");
    window.see_in("article", "Checks passed");
    window.see_in("article", "Review passed");
    window.see_in("article", "From line");
    let (title, added) = (window.text("article h2"), window.text("article ins"));
    window.press("Approve");
    window.see_in(project::FOOT, "1 of");

    assert_eq!(desktop.git(&sample, &["rev-parse", "HEAD~"]), start);
    let commit = desktop.git(&sample, &["show"]);
    assert!(commit.contains(&title) && commit.contains(&added), "{title}, {added}: {commit}");
    let marker = format!("cc:done [{}]", desktop.git(&sample, &["rev-parse", "--short=7", "HEAD"]));
    eventually("the plan is marked", || {
        let plan = fs::read_to_string(sample.join("Plans.md")).unwrap();
        plan.lines().any(|row| row.contains(&title) && row.contains(&marker)).then_some(()).ok_or(plan)
    });
}

#[test]
fn the_sample_shows_its_pictures_and_evidence_and_a_click_on_a_picture_goes_to_the_builder() {
    let desktop = Desktop::start();
    let (window, _) = open_sample(&desktop);
    window.press("Review 4 changes");
    window.choose_item("Add the menu");
    window.see_in("article", "/menu.html: A new page");
    window.see_in("article", "A test that failed before: The menu has three loaves with a price");
    window.choose_item("Add the opening hours");
    window.see_in("article", "Seen by");
    window.see_in("article", "Only the builder says so");

    window.choose_item("Link the pages");
    window.see_in("article", "Nodgate walked through it: From the home page to the menu");
    window.see_count("article [data-frame] img", 2);
    eventually("a region is marked", || {
        (window.count("article [data-region]") > 0).then_some(()).ok_or("none is")
    });
    window.click("//button[. = 'Slider']");
    window.see_count("article input[type=range]", 1);
    window.click("//button[. = 'Side by side']");
    window.press("Point at something to change");
    window.fill("Your comment on spot 1", "Make these buttons");
    window.press("Ask for changes");
    window.see("A spot on Home page");
    window.press("Send");
    window.see("Its next version will come to the Inbox");
}

#[test]
fn a_rejected_change_lands_nothing_and_its_task_can_be_retried() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo '<b>hello</b>' > greeting.txt", &[]);
    let window = project::run(&desktop, &project);

    window.press("Review 1 change");
    window.see_in("article", "Unchecked");
    window.see_in("article", "Same AI company as the builder");
    window.see_in("article ins", "<b>hello</b>");
    assert!(!window.text("article").contains("Checks passed"));
    window.press("Reject");
    window.choose_item("Rejected");
    window.see("Nothing in your project was changed");
    window.see_count("[role=option] [aria-label=Rejected]", 1);
    assert_eq!(desktop.git(&project, &["log", "--format=%s"]), "Start");
    assert!(!project.join("greeting.txt").exists());

    window.press("Open the task");
    window.press("Try again");
    window.see("Review 1 change");
}

#[test]
fn a_file_in_the_way_is_named_and_approving_works_once_it_is_gone() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");

    fs::write(project.join("greeting.txt"), "mine\n").unwrap();
    window.press("Approve");
    window.see_in("article footer [role=alert]", "greeting.txt");
    assert_eq!(fs::read_to_string(project.join("greeting.txt")).unwrap(), "mine\n");

    fs::remove_file(project.join("greeting.txt")).unwrap();
    window.press("Approve");
    window.see("Run finished");
    assert_eq!(desktop.git(&project, &["show", "HEAD:greeting.txt"]), "hello");
}

#[test]
fn the_practice_builder_says_that_it_cannot_act_on_comments_and_does_not_repeat_its_edit() {
    let desktop = Desktop::start();
    let (window, _) = open_sample(&desktop);
    window.press("Review 4 changes");
    window.choose_item("Link the pages");
    window.see_in("article h2", "Link the pages");
    window.press("Ask for changes");
    window.see_focus("footer textarea");
    window.type_keys("Make them bold");
    window.press("Send");
    window.see("Withdrawn. You asked for changes.");
    window.see_count("[role=option] [aria-label='No longer on offer']", 1);
    window.click("//*[@role='option'][contains(., 'Link the pages')][contains(., 'Review this change')]");
    window.see_in("article", "a script cannot act on comments");
    window.see_in("article", "Same as in the last version");
    window.press("index.html");
    window.see_in("article ins", "See the menu");
    window.see_count("article ins", 2);
}

#[test]
fn the_end_of_the_sample_opens_its_site() {
    let desktop = Desktop::start();
    desktop.install("xdg-open", r#"cat "$1" > "$HOME/opening"; mv "$HOME/opening" "$HOME/opened""#);
    let (window, _) = open_sample(&desktop);
    window.press("Review 4 changes");
    window.choose_item("Link the pages");
    window.press("Approve all 4");
    window.choose_item("Run finished");
    window.press("See the site");
    let page = eventually("a browser is given it", || fs::read_to_string(desktop.path("opened")));
    assert!(page.contains("See the menu"), "{page}");
}
