//! Pointing at something in a change while it runs.

use std::fs;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::project;

#[test]
fn trying_a_change_opens_its_page_and_a_click_there_reaches_the_builder() {
    let desktop = Desktop::start();
    desktop.install("xdg-open", r#"printf %s "$1" > "$HOME/opening"; mv "$HOME/opening" "$HOME/opened""#);
    let build = "echo '<title>Loaves</title><h1 style=height:90vh>Rye</h1>' > menu.html
                 if [ -f .git/pictures/pointed-1.png ]; then touch was-shown; fi";
    let project = project::with_builder(&desktop, build, &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.press("Try it");
    window.fill("Preview command", "python3 -m http.server --bind 127.0.0.1 $PORT");
    window.press("Start and open");
    let address = eventually("the browser is opened", || fs::read_to_string(desktop.path("opened")));
    assert!(address.ends_with("/menu.html"), "{address}");

    window.press("Point at something");
    let xdotool = |words: &str| {
        let output = desktop.command("xdotool").args(words.split(' ')).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let field = "What should change at the spot on /menu.html?";
    eventually("the spot is taken", || {
        let page = xdotool("search --onlyvisible --name ^Loaves");
        if !page.is_empty() {
            xdotool(&format!(
                "windowsize --sync {page} 700 500 windowmove {page} 0 0 windowactivate --sync {page}"
            ));
            xdotool(&format!(
                "mousemove --window {page} 640 465 click 1 sleep 0.2 mousemove --window {page} 200 300 click 1 sleep 1"
            ));
        }
        (window.count(&format!("[aria-label='{field}']")) == 1).then_some(()).ok_or(page)
    });
    window.fill(field, "Larger");
    window.press("Ask for changes");
    window.press("Send");
    window.see_in("article", "was-shown");
}
