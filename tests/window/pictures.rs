//! The manual's pictures, taken on a walk through the sample.

use std::path::Path;

use crate::desktop::Desktop;
use crate::project;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/images");

#[test]
#[ignore = "it rewrites docs/images"]
fn take_the_manuals_pictures() {
    let desktop = Desktop::start();
    let window = desktop.open();
    let take = |name| window.save_picture(&Path::new(FOLDER).join(name));
    window.resize(1280, 800);
    window.press("Try the sample");
    window.press("Diagram");
    window.choose("Add the menu");
    window.see("What to do");
    take("plan.png");

    window.press("Table");
    window.press("Run");
    window.see("Who receives it");
    take("consent.png");

    project::agree(&window);
    window.see("Review 4 changes");
    window.choose("Add the menu");
    window.see("Version 1");
    take("run.png");

    window.press("Review 4 changes");
    window.choose_item("Give the site its look");
    window.see_in("article", "Looks different");
    take("proposal.png");

    window.choose_item("Link the pages");
    window.see_in("article", "Failed before, passes now");
    take("evidence.png");
}
