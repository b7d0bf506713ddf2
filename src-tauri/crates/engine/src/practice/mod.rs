//! The practice agents. They follow a script for the sample's four tasks, and say so. The builder
//! forgets a price the first time, so that a review sends a task back.

use std::io::{self, Write};
use std::time::Duration;
use std::{env, fs};

use nodgate_core::answers::SELF_REVIEW_RULES;
use nodgate_protocol::{Lang, t};
use serde_json::{Value, json};

/// Slow enough to follow in the window.
const PACE: Duration = Duration::from_millis(500);

/// One turn as a `command` worker, in the working directory.
pub fn turn(out: &mut impl Write) -> io::Result<()> {
    let prompt = io::read_to_string(io::stdin())?;
    let asked = Lang::ALL.into_iter().find(|&lang| prompt.contains(&crate::prompts::answer_in(lang)));
    asked.unwrap_or(Lang::En).scope(|| play(out))
}

fn play(out: &mut impl Write) -> io::Result<()> {
    let variable = |name| env::var(name).map_err(|_| io::Error::other(format!("{name} is not set")));
    let task = variable("NODGATE_TASK")?;
    let reviews = variable("NODGATE_ROLE")? == "reviewer";
    let step = if reviews { t!("Reading the change.") } else { t!("Editing the files.") };
    for line in [t!("This is a scripted practice agent; no model is involved."), step] {
        writeln!(out, "{line}")?;
        out.flush()?;
        std::thread::sleep(PACE);
    }
    writeln!(out, "{}", if reviews { review(&task)? } else { build(&task, &variable("NODGATE_ROUND")?)? })
}

/// A task that is sent back finds its edit made already.
fn replace(file: &str, old: &str, new: &str) -> io::Result<()> {
    let text = fs::read_to_string(file)?;
    if text.contains(new) { Ok(()) } else { fs::write(file, text.replacen(old, new, 1)) }
}

fn build(task: &str, round: &str) -> io::Result<Value> {
    let (summary, evidence) = match task {
        "1" => {
            fs::write("style.css", include_str!("work/style.css"))?;
            replace(
                "index.html",
                "  </head>",
                "    <link rel=\"stylesheet\" href=\"style.css\">\n  </head>",
            )?;
            (
                t!(
                    "The site now has warm colours and a readable typeface, in one style sheet that every page can share."
                ),
                t!("index.html links to style.css."),
            )
        }
        "2" => {
            if fs::exists("menu.html")? {
                replace("menu.html", "Dark rye</li>", "Dark rye, €3.80</li>")?;
                fs::create_dir_all("tests")?;
                let name = t!("The menu has three loaves with a price");
                fs::write(
                    "tests/menu.sh",
                    format!("check '{name}' test \"$(grep -sc '<li>.*€' menu.html)\" = 3\n"),
                )?;
            } else {
                fs::write("menu.html", include_str!("work/menu.html"))?;
            }
            (
                t!("There is now a menu page that lists the three loaves and what they cost."),
                t!("menu.html has a line for each loaf."),
            )
        }
        "3" => {
            fs::write("hours.html", include_str!("work/hours.html"))?;
            (
                t!("There is now a page with the opening hours for each day of the week."),
                t!("hours.html covers the whole week."),
            )
        }
        "4" => {
            let links = "    <p><a href=\"menu.html\">See the menu</a></p>\n    \
                         <p><a href=\"hours.html\">When we are open</a></p>\n  </body>";
            replace("index.html", "  </body>", links)?;
            (
                t!("The home page now links to the menu and to the opening hours."),
                t!("index.html links to both pages."),
            )
        }
        _ => {
            let summary =
                t!("The practice builder follows a script, and knows only the sample's own four tasks.");
            return Ok(json!({"schema_version": "worker-report.v1", "status": "failed", "summary": summary}));
        }
    };
    let summary = match (task, round) {
        (_, "1") | ("2", "2") => summary.to_owned(),
        _ => t!("{summary} It is the same as before: a script cannot act on comments."),
    };
    let rules =
        SELF_REVIEW_RULES.map(|(rule, _)| json!({"rule": rule, "verified": true, "evidence": evidence}));
    Ok(json!({
        "schema_version": "worker-report.v1", "status": "completed", "summary": summary, "self_review": rules,
        "criteria": [{"number": 1, "shown_by": ["/hours.html"]}],
        "walkthroughs": Vec::from_iter((task == "4").then(walkthrough)),
    }))
}

fn walkthrough() -> Value {
    json!({"title": t!("From the home page to the menu"), "steps": [
        {"action": "open", "target": "/"},
        {"action": "click", "target": "See the menu"},
        {"action": "expect", "text": "Sourdough"},
    ]})
}

fn review(task: &str) -> io::Result<Value> {
    let menu = if task == "2" { fs::read_to_string("menu.html")? } else { String::new() };
    let unpriced = menu.lines().zip(1..).filter(|(line, _)| line.contains("<li>") && !line.contains('€'));
    let gap = |(_, number)| json!({"severity": "major", "location": format!("menu.html:{number}"), "issue": t!("One loaf has no price.")});
    let gaps: Vec<_> = unpriced.map(gap).collect();
    let (verdict, summary) = match gaps.is_empty() {
        true => ("APPROVE", t!("The change does what the task asks.")),
        false => ("REQUEST_CHANGES", t!("The task asks for a price on every loaf.")),
    };
    let citation = json!({"criterion": 1, "path": "hours.html", "line": 11, "quote": "Monday to Friday"});
    let citations = Vec::from_iter((task == "3").then_some(citation));
    Ok(
        json!({"schema_version": "review-result.v1", "verdict": verdict, "summary": summary, "gaps": gaps, "citations": citations}),
    )
}
