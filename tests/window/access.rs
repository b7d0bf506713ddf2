//! The window for everyone: by keyboard alone, to a screen reader, in the dark, enlarged, and with an input
//! method.

use std::cell::RefCell;
use std::fs;

use fantoccini::key::Key;
use serde_json::{Value, json};

use crate::desktop::Desktop;
use crate::driver::{Window, eventually};
use crate::{jobs, project};

const AXE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../ui/node_modules/axe-core/axe.min.js");
const VIOLATIONS: &str = "return axe.run().then(({ violations }) => violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`)))";

/// Controls that stick out of the side of the window, with no scroller to bring them in, and titles of rows that
/// are squeezed to nothing, or a pane that is a sliver.
const CUT_OFF: &str = "const scrolls = (box) => box && (/auto/.test(getComputedStyle(box).overflowX) || scrolls(box.parentElement));
    return [...document.querySelectorAll('button, input, textarea')]
        .filter((control) => control.getBoundingClientRect().right > innerWidth + 1 && !scrolls(control))
        .concat([...document.querySelectorAll('[role=treeitem] .truncate')].filter((title) => title.clientWidth < 40 && title.scrollWidth > 80))
        .concat([...document.querySelectorAll('article, main aside')].filter((pane) => pane.clientWidth > 0 && pane.clientWidth < 320))
        .map((control) => control.outerHTML.slice(-160))";

/// Goes through every screen and the whole life of a change with no pointer, and runs `check` at each stop. It
/// returns a list of faults.
fn tour(desktop: &Desktop, window: &Window, check: &str) {
    let faults = RefCell::new(Vec::new());
    let stop = |words: &str| {
        window.see(words);
        window.see_gone("body", "Loading…");
        let found = window.script(check);
        faults
            .borrow_mut()
            .extend(found.as_array().unwrap().iter().map(|fault| format!("At {words:?}: {fault}")));
    };
    let go = |key| window.chord(&[Key::Control.into(), key]);
    let escape = || window.type_keys(&Key::Escape);

    stop("Welcome to Nodgate");
    window.press_by_keys("Try the sample");
    stop("Add phase");
    window.type_keys("jj");
    stop("What to do");
    window.press_by_keys("Close the details");
    window.press_by_keys("Diagram");
    stop("Stage 1");
    window.press_by_keys("Source");
    stop("cc:TODO");
    window.press_by_keys("Run");
    stop("Who receives it");
    window.press_by_keys("Show everything");
    stop("Is the order right?");
    window.press_by_keys("Share and start");
    stop("Review 4 changes");
    window.type_keys("jj");
    stop("Builder");
    window.press_by_keys("Close the details");
    for (view, words) in
        [("Timeline", "Timeline"), ("What was shared", "What was shared"), ("Report", "Report")]
    {
        window.press_by_keys(view);
        stop(words);
    }

    window.press_by_keys("Review 4 changes");
    window.see("From line");
    stop("Checks passed");
    assert_eq!(window.count("main:focus"), 1, "Tab would start again from the sidebar");
    window.press_by_keys("Side by side");
    stop("From line");
    window.press_by_keys("Files");
    window.type_keys("c");
    window.see_in("footer:has(textarea:focus)", "Send");
    stop("To comment on one line");
    escape();
    window.press_by_keys("Approve");
    stop("Approved “");

    go('3');
    window.press_by_keys("New job");
    stop("Start the job");
    escape();
    let sample = fs::read_dir(desktop.path("nodgate/samples")).unwrap().next().unwrap().unwrap().path();
    jobs::start(desktop, &sample, "Bake", "echo warm oven", &["--foreground"]);
    stop("warm oven");
    go('4');
    stop("Tokens");
    go('2');
    window.press_by_keys("History");
    stop("Plans.md on main");
    go('k');
    window.see_focus("[role=dialog] input");
    window.type_keys("from an agent");
    window.see_in("[role=menuitem][data-focused]", "from an agent");
    window.type_keys(&Key::Enter);
    stop("Open or drop a plan from an agent");
    go(',');
    stop("Private copies");
    window.press_by_keys("Agents");
    stop("Add an agent");
    window.press_by_keys("This project");
    stop("Project commands");
    go('k');
    stop("Open a folder");
    window.see_focus("[role=dialog] input");
    window.type_keys("switch branch");
    window.see_in("[role=menuitem][data-focused]", "Switch branch");
    window.type_keys(&Key::Enter);
    window.see_in("[role=dialog] h2", "branch");
    stop("Cancel");
    let faults = faults.into_inner();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// For a state of the window that the tour does not pass through.
#[track_caller]
pub fn passes_axe(window: &Window) {
    window.see_gone("body", "Loading…");
    window.script(&fs::read_to_string(AXE).unwrap());
    assert_eq!(window.script(VIOLATIONS), json!([]));
}

fn tour_with_axe(dark: bool) {
    let desktop = Desktop::start();
    desktop.write(
        ".config/gtk-3.0/settings.ini",
        &format!("[Settings]\ngtk-application-prefer-dark-theme = {dark}\n"),
    );
    let window = desktop.open();
    window.see("Welcome to Nodgate");
    assert_eq!(window.script("return matchMedia('(prefers-color-scheme: dark)').matches"), dark);
    window.script(&fs::read_to_string(AXE).unwrap());
    tour(&desktop, &window, VIOLATIONS);
}

#[test]
fn every_screen_is_reached_by_keyboard_and_passes_axe_in_the_light() {
    tour_with_axe(false);
}

#[test]
fn every_screen_passes_axe_in_the_dark() {
    tour_with_axe(true);
}

#[track_caller]
fn see_width(window: &Window, width: u64) {
    eventually(&format!("the page is {width} wide"), || {
        let now = window.script("return innerWidth");
        (now == width).then_some(()).ok_or(now)
    });
}

#[test]
fn at_twice_the_size_in_the_smallest_window_no_control_is_cut_off_and_the_size_is_remembered() {
    let desktop = Desktop::start();
    let window = desktop.open();
    window.see("Welcome to Nodgate");
    window.resize(900, 600);
    see_width(&window, 900);
    (0..6).for_each(|_| window.chord(&[Key::Control.into(), '=']));
    see_width(&window, 450);
    tour(&desktop, &window, CUT_OFF);

    // Emptied first, or the page that is leaving would be taken for the new one and be sent the key.
    window.script("document.body.replaceChildren(); location.reload()");
    window.see("Inbox");
    see_width(&window, 450);
    window.chord(&[Key::Control.into(), '0']);
    see_width(&window, 900);
}

#[test]
fn keys_that_an_input_method_takes_do_nothing_else() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.see("From line");
    // WebDriver has no input method, so these are the events as WebKit sends them. It tells whether one was acted on.
    let acts = |event: Value| {
        window.script(&format!(
            "const event = new KeyboardEvent('keydown', {{ bubbles: true, cancelable: true, ...{event} }});
             return !document.activeElement.dispatchEvent(event)"
        )) == true
    };
    assert!(!acts(json!({"key": "c", "isComposing": true})) && !acts(json!({"key": "a", "keyCode": 229})));
    assert!(acts(json!({"key": "c"})));

    window.press("Plan");
    window.choose("Write the greeting");
    window.press("Edit");
    window.click("//label[.='What to do']/..//textarea");
    assert!(
        !acts(json!({"key": "Enter", "keyCode": 229}))
            && !acts(json!({"key": "Escape", "isComposing": true}))
    );
    assert!(acts(json!({"key": "Enter", "keyCode": 13})));
}

#[test]
fn a_screen_that_throws_leaves_the_others_usable_and_a_reload_mends_it() {
    let desktop = Desktop::start();
    let project = jobs::shop(&desktop);
    jobs::finish(&desktop, &project, "Sweep");
    let window = desktop.open_folder(&project);
    window.see("There is no plan yet");
    window.script("Date.prototype.toDateString = () => { throw new Error('no dates today') }");

    window.press("Inbox");
    window.see_in("main [role=alert]", "no dates today");
    window.press("Plan");
    window.see("There is no plan yet");
    window.press("Inbox");
    window.press("Reload the window");
    window.see_in("[role=option]", "Sweep");
}
