//! The guide, under Help.

use fantoccini::key::Key;

use crate::access::passes_axe;
use crate::desktop::Desktop;
use crate::driver::{Window, eventually};

#[track_caller]
fn follow(window: &Window, words: &str) {
    window.click(&format!(r#"//*[@role="link"][.="{words}"]"#));
}

#[test]
fn the_guide_opens_before_there_is_a_project_and_shows_its_pictures() {
    let desktop = Desktop::start();
    let window = desktop.open();
    follow(&window, "Help");
    window.see_in("article h2", "The guide");
    passes_axe(&window);

    follow(&window, "Judge a change");
    window.see_in("article h2:focus", "Judge a change");
    eventually("its picture has loaded", || {
        let loaded = window.script("return document.querySelector('article img')?.naturalWidth > 0");
        (loaded == true).then_some(()).ok_or("it has not")
    });
    passes_axe(&window);

    window.press("Go back");
    window.see("Welcome to Nodgate");
}

#[test]
fn the_sidebar_and_the_palette_lead_to_the_guide_and_a_link_leads_to_its_heading() {
    let desktop = Desktop::start();
    let window = desktop.open();
    window.press("Try the sample");
    window.see("Add phase");
    window.press("Help");
    follow(&window, "Decide what agents see");
    follow(&window, "saved");
    window.see_in("article h3:focus", "Save and publish");
    window.press("All topics");
    follow(&window, "Glossary");
    window.see_in("article table", "Sandbox");
    passes_axe(&window);

    window.chord(&[Key::Control.into(), 'k']);
    window.see_focus("[role=dialog] input");
    window.type_keys("help");
    window.see_in("[role=menuitem][data-focused]", "Help");
    window.type_keys(&Key::Enter);
    window.see_in("article h2", "The guide");
}
