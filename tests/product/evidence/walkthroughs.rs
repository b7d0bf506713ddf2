//! A builder's steps, replayed without and with its change.

use serde_json::{Value, json};

use super::{page, site};
use crate::project::Project;

fn failed_steps(proof: &Value) -> [&Value; 2] {
    ["before", "after"].map(|side| &proof["walkthroughs"][0][side]["failed_step"])
}

#[test]
fn steps_in_a_browser_are_replayed_on_both_sides() {
    let project = site("1");
    let form = "<label>Name <input id=who></label><button onclick=\"setTimeout(() => out.append(`Thanks, ${who.value}`), 5000)\">Order</button><p id=out></p>";
    let steps = json!([
        {"action": "open", "target": "/"},
        {"action": "click", "target": "Menu"},
        {"action": "type", "target": "Name", "text": "Table 4"},
        {"action": "click", "target": "Order"},
        {"action": "expect", "text": "Thanks, Table 4"},
    ]);
    let said = project.saying("steps", &json!({"walkthroughs": [{"title": "Order", "steps": steps}]}));
    project.builder(&format!("echo '{}' > menu.html{said}", page(form)));
    let proof = project.first_proposal()["proof"].take();
    assert_eq!(failed_steps(&proof), [&json!(3), &Value::Null], "{proof:#}");
    assert!(proof["walkthroughs"][0]["after"]["picture"].is_string());
    assert_eq!(proof["criteria"][0]["evidence"][0]["text"], "Nodgate walked through it: Order");
}

#[test]
fn a_command_that_does_not_print_what_was_promised_sends_the_work_back() {
    let project = Project::new("1");
    let steps = json!([{"action": "run", "target": "sh greet.sh", "text": "round 2"}]);
    let said = project.saying("steps", &json!({"walkthroughs": [{"title": "Greet", "steps": steps}]}));
    project.builder(&format!("echo \"echo round $NODGATE_ROUND\" > greet.sh{said}"));
    let proof = project.first_proposal()["proof"].take();
    let prompt = project.prompt("builder-1-2");
    assert!(
        prompt.contains("\"Greet\" fails at step 1") && prompt.contains("$ sh greet.sh\nround 1"),
        "{prompt}"
    );
    assert_eq!(failed_steps(&proof), [&json!(1), &Value::Null]);
    assert_eq!(proof["walkthroughs"][0]["after"]["output"], "$ sh greet.sh\nround 2\n");
}
