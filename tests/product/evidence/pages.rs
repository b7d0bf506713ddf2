//! Pictures before and after.

use serde_json::{Value, json};

use super::{columns, page, site};
use crate::project::Project;

fn is_png(path: &Value) -> bool {
    path.as_str().is_some_and(|path| std::fs::read(path).unwrap().starts_with(b"\x89PNG"))
}

#[test]
fn an_intended_change_is_shown_and_one_on_another_page_is_flagged_and_can_be_pointed_at() {
    let project = site("1");
    project.builder(
        r#"[ $NODGATE_ROUND = 1 ] || cp .git/pictures/pointed-1.png "$SIGNALS"
           sed -i s/Bakery\</Bread\</g index.html; echo '.price { color: maroon }' >> style.css"#,
    );
    let proposal = project.first_proposal();
    let pages = &proposal["proof"]["pages"];
    assert_eq!(
        columns(pages, &["address", "unexpected", "errors"]),
        json!([["/", false, []], ["/menu.html", true, []]])
    );
    assert_eq!(columns(&proposal["flags"], &["kind", "paths"]), json!([["unexpected_look", ["/menu.html"]]]));
    for pictures in [&pages[0], &pages[0]["phone"]] {
        assert!(is_png(&pictures["before"]) && is_png(&pictures["after"]));
        let [heading] = &pictures["regions"].as_array().unwrap()[..] else { panic!("{pictures:#}") };
        assert!(heading["y"].as_u64() < Some(60) && heading["width"].as_u64() < Some(200), "{heading}");
    }

    let item = project.item("1");
    project.nodgate(&format!("revise {item} --point /shop@1,1:Bigger")).exits(2);
    project.nodgate(&format!("revise {item} --point /@30,40:Bigger")).exits(0);
    project.nodgate("wait r1").exits(3);
    let prompt = project.prompt("builder-1-2");
    assert!(
        prompt.contains("40 from the top, on <h1> Bread (.git/pictures/pointed-1.png): Bigger"),
        "{prompt}"
    );
    assert!(is_png(&json!(project.signals.join("pointed-1.png"))));
}

#[test]
fn a_new_page_shows_its_own_errors_and_barriers_and_nothing_that_is_withheld() {
    let project = site("1");
    project.commit(&[("id_rsa", "A KEY")]);
    let body = "<p style=color:#ddd>Faint</p><button></button><script>fetch(\"/id_rsa\"); missing()</script>";
    project.builder(&format!("echo '{}' > hours.html", page(body)));
    let proof = project.first_proposal()["proof"].take();
    let errors = ["Script error: ReferenceError: missing is not defined", "Failed request: /id_rsa (404)"];
    let barriers = [
        "This text is hard to read against its background: Faint",
        "A screen reader has no name for this: button",
    ];
    assert_eq!(
        columns(&proof["pages"], &["address", "before", "errors", "accessibility"]),
        json!([["/hours.html", null, errors, barriers]])
    );
    assert_eq!(proof["unchanged_pages"], json!(["/", "/menu.html"]));
}

/// Its home page never stands still, and its other page shows the server's time.
fn restless_site() -> Project {
    let project = site("1");
    let server = "import http.server, os, time\n\
        class Pages(http.server.SimpleHTTPRequestHandler):\n\
        \x20 def do_GET(self):\n\
        \x20   open('time.txt', 'w').write(str(time.time_ns()))\n\
        \x20   super().do_GET()\n\
        http.server.HTTPServer(('127.0.0.1', int(os.environ['PORT'])), Pages).serve_forever()\n";
    project.commit(&[("index.html", &page(include_str!("restless.html"))), ("serve.py", server)]);
    project.commit(&[(
        "menu.html",
        &page("<p id=t></p><script>fetch('time.txt').then(r => r.text()).then(s => t.append(s))</script>"),
    )]);
    project.preview("python3 serve.py");
    project
}

/// Makes so many runs that each add a note, and sees that each finds the pages at these `addresses` the same.
pub fn assert_nothing_changes(project: &Project, tasks: u32, addresses: &Value) {
    let tasks: Vec<_> = (1..=tasks).map(|task| task.to_string()).collect();
    project.commit(&[("Plans.md", &crate::project::plan(&tasks.join(" ")))]);
    for task in &tasks {
        project.nodgate(&format!("work {task} --external-policy allow")).exits(3);
        let proof = project.detail(task)["proposal"]["proof"].take();
        assert_eq!(
            (&proof["pages"], &proof["unchanged_pages"]),
            (&json!([]), addresses),
            "{task}: {proof:#}"
        );
    }
}

#[test]
fn animations_clocks_and_chance_are_no_change() {
    assert_nothing_changes(&restless_site(), 1, &json!(["/", "/menu.html"]));
}

#[test]
#[ignore = "a measurement; see docs/reference/performance.md"]
fn animations_clocks_and_chance_are_no_change_in_fifty_runs() {
    assert_nothing_changes(&restless_site(), 50, &json!(["/", "/menu.html"]));
}

#[test]
fn what_keeps_pictures_from_being_taken_is_said_and_the_change_is_still_offered() {
    let locked = "import http.server, os\n\
        class Locked(http.server.BaseHTTPRequestHandler):\n\
        \x20 def do_GET(self): self.send_error(401)\n\
        http.server.HTTPServer(('127.0.0.1', int(os.environ['PORT'])), Locked).serve_forever()\n";
    for (preview, settings, note) in [
        ("echo Out of flour; exit 1", "", "No pictures, because the preview command ended. Out of flour"),
        ("python3 locked.py", "", "No pictures of /, because the page needs a sign-in."),
        (
            "python3 locked.py",
            "browser = 'no-such-browser'\n",
            "No pictures, because no browser was found. Install",
        ),
    ] {
        let project = Project::new("1");
        project.user_config(&(settings.to_owned() + &project.workers()));
        project.commit(&[("locked.py", locked)]);
        project.preview(preview);
        let steps = json!([{"action": "open", "target": "/"}, {"action": "expect", "text": "Rye"}]);
        let walkthroughs = json!({"walkthroughs": [{"title": "Buy", "steps": steps}]});
        project.builder(&("touch note.txt".to_owned() + &project.saying("steps", &walkthroughs)));
        let proof = project.first_proposal()["proof"].take();
        assert!(proof["pages_notes"][0].as_str().unwrap().starts_with(note), "{proof:#}");
        assert_eq!([&proof["pages"], &proof["criteria"][0]["evidence"]], [&json!([]); 2]);
        assert!(proof["walkthroughs"][0]["after"].is_null());
    }
}

#[test]
fn a_page_that_asks_until_it_gets_an_answer_is_photographed() {
    let project = site("1");
    let body = "<script>while (!prompt(\"Your name?\")) {}</script><h1>Hours</h1>";
    project.builder(&format!("echo '{}' > hours.html", page(body)));
    assert!(is_png(&project.first_proposal()["proof"]["pages"][0]["after"]));
}

#[test]
fn a_site_that_a_run_begins_does_not_stop_it_for_consent() {
    let project = Project::new("1 2:1");
    project.builder("echo $NODGATE_TASK > index.html");
    project.work().exits(3);
    project.approve("1").exits(0);
    project.approve("2").exits(0);
    assert_eq!(project.nodgate("wait r1").states(), "succeeded 1:done 2:done");
}

#[test]
fn a_reviewer_of_the_browser_profile_gets_the_pictures() {
    let project = site("1");
    project.commit(&[(
        "Plans.md",
        &crate::project::plan("1").replace("Write note 1", "Make the UI responsive"),
    )]);
    project.builder("echo '<p>Open daily</p>' >> index.html");
    project.reviewer(r#"cp .git/pictures/2.png "$SIGNALS""#);
    let after = project.first_proposal()["proof"]["pages"][0]["after"].take();
    assert!(
        project
            .prompt("reviewer-1-1")
            .contains("/\n  Before: .git/pictures/1.png\n  After: .git/pictures/2.png")
    );
    assert_eq!(
        std::fs::read(project.signals.join("2.png")).unwrap(),
        std::fs::read(after.as_str().unwrap()).unwrap()
    );
}
