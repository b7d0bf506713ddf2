//! A Vite app with Vitest, on the copies of both that the window is built with.

use std::path::Path;

use serde_json::json;

use super::columns;
use super::pages::assert_nothing_changes;
use crate::project::Project;

const ROUTER: &str = r#"import "./style.css";
import { price } from "./price.ts";
const pages: Record<string, string> = {
  "/": `<h1>Bakery</h1><a href="/menu">Menu</a> <a href="/hours">Hours</a>`,
  "/menu": `<h1>Menu</h1><p>Rye, ${price(380)}</p>`,
  "/hours": `<h1>Hours</h1><ul><li>From seven</li></ul>`,
};
document.querySelector("main")!.innerHTML = pages[location.pathname];
"#;

/// Nodgate detects its preview and its check.
fn app(tasks: &str, body: &str) -> Project {
    let mut project = Project::new(tasks);
    let tools =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/node_modules/.bin").canonicalize().unwrap();
    project.env.push(("PATH".into(), format!("{}:{}", tools.display(), std::env::var("PATH").unwrap())));
    let html = format!(
        "<!doctype html><html lang=en><title>Bakery</title><main></main>{body}<script type=module src=/src/main.ts></script>"
    );
    project.commit(&[
        (".agents/config.toml", "[workspace]\nsetup = ''\n"),
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"type": "module", "scripts": {"dev": "vite", "test": "vitest run --globals"}}"#),
        ("index.html", &html),
        ("src/main.ts", ROUTER),
        ("src/style.css", "h1 { color: black }\n"),
        ("src/price.ts", "export const price = (cents: number) => String(cents / 100);\n"),
        (
            "src/price.test.ts",
            "import { price } from './price.ts';\ntest('is text', () => expect(price(1)).toBe('0.01'));\n",
        ),
    ]);
    project
}

#[test]
fn a_change_to_a_vite_app_comes_with_its_test_its_pages_and_its_script_error() {
    let project = app("1", "");
    let change = r#"sed -i 's|String(cents / 100)|(cents / 100).toFixed(2)|' src/price.ts
        echo "test('has two decimals', () => expect(price(380)).toBe('3.80'));" >> src/price.test.ts
        echo 'li { color: maroon }' >> src/style.css
        echo 'if (location.pathname === "/") document.querySelector("nav")!.remove();' >> src/main.ts"#;
    project.builder(&(change.to_owned() + &project.saying("pages", &json!({"pages": ["/menu"]}))));
    let proof = project.first_proposal()["proof"].take();
    let error = "Script error: TypeError: Cannot read properties of null (reading 'remove')";
    assert_eq!(
        columns(&proof["pages"], &["address", "unexpected", "errors"]),
        json!([["/menu", false, []], ["/", false, [error]], ["/hours", true, []]]),
        "{proof:#}"
    );
    assert_ne!(proof["pages"][0]["regions"], json!([]));
    assert_eq!(
        columns(&proof["tests"], &["name", "before"]),
        json!([["src/price.test.ts > has two decimals", "failed"]])
    );
}

#[test]
#[ignore = "a measurement; see docs/reference/performance.md"]
fn animations_clocks_and_chance_are_no_change_in_fifty_runs_of_a_vite_app() {
    let project = app("1", include_str!("restless.html"));
    project.commit(&[("src/main.ts", "import './style.css';\n")]);
    project.commit(&[(".agents/config.toml", "[ci]\ncommand = 'true'\n")]);
    assert_nothing_changes(&project, 50, &json!(["/"]));
}
