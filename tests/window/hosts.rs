//! The hosts on the sheet, a question about another, its receipt, and taking it back.

use crate::desktop::Desktop;
use crate::{access, project};

#[test]
fn a_refused_host_is_asked_about_shown_in_the_receipt_and_can_be_taken_back() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let host = server.server_addr().to_string();
    std::thread::spawn(move || {
        server
            .incoming_requests()
            .for_each(|request| drop(request.respond(tiny_http::Response::from_string("hello"))));
    });
    let desktop = Desktop::start();
    let build =
        format!("until curl --silent --fail --noproxy \"\" http://{host} > greeting.txt; do sleep 0.1; done");
    let settings = "[ci]\ncommand = 'true'\n[workspace]\nhosts = ['packages.test']\n";
    let project = project::with_builder(&desktop, &build, &[(".agents/config.toml", settings)]);
    let window = project::ask_to_run(&desktop, &project);
    window.see("packages.test named by the project");
    project::agree(&window);

    window.press("Inbox");
    window.choose_item(&format!("wants {host}"));
    window.see_in("article", "This is on this computer or your own network");
    access::passes_axe(&window);
    window.press("For this project");
    window.choose_item("Review this change");
    window.press("Open the task");
    window.press("What was shared");
    window.see_in("aside[aria-label=Receipt]", &host);
    access::passes_axe(&window);

    window.press("Settings");
    window.press("This project");
    window.press("Stop allowing");
    window.see("Jobs reach only what the consent sheet lists");
    window.fill("Another host", "no host");
    window.press("Allow the host");
    window.see("\"no host\" is not a host.");
    access::passes_axe(&window);
}
