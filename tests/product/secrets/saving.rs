//! Save my edits and Publish keep secrets back.

use super::password;
use crate::consent::key;
use crate::project::Project;

#[test]
fn saving_leaves_out_keys_and_records_unless_they_are_named() {
    let project = Project::new("1");
    project.commit(&[("known.js", &format!("key = '{}'\n", key("OLD")))]);
    project.write("known.js", &(project.read("known.js") + "// A remark.\n"));
    project.write("README.md", &format!("password: {}\n", password("")));
    project.write("settings.js", &format!("key = '{}'\n", key("NEW")));
    project.write("customers.csv", "name,email\nA,a@example.com\n");
    project.write("later.txt", "Not yet.\n");
    let saved = || project.git("show --format= --name-only");

    let state = project.nodgate("git save --exclude later.txt").exits(0).json;
    assert_eq!((saved().as_str(), state["doubtful"].as_array().unwrap().len()), ("known.js", 3));
    project.nodgate("git save --include customers.csv").exits(0);
    assert_eq!(saved(), "customers.csv\nlater.txt");
    assert!(project.nodgate("git save").error().1.contains("settings.js: It holds what looks like a key"));
    assert_eq!(project.nodgate("git save --include nothing.txt").error().0, "bad_usage");
}

#[test]
fn publishing_sends_nothing_while_any_new_commit_holds_a_key() {
    let project = Project::new("1");
    project.git("init --quiet --bare ../remote.git");
    project.git("remote add origin ../remote.git");
    project.commit(&[("app.js", &format!("key = '{}'\n", key("")))]);
    project.commit(&[("app.js", "key = read()\n")]);
    let refused = project.nodgate("git push");
    assert_eq!(refused.error(), ("holds_secret", "Its commits seem to hold a secret, in app.js."));
    assert_eq!(project.git("ls-remote origin"), "");

    project.nodgate("git push --release app.js").exits(0);
    project.commit(&[("app.js", "key = read();\n")]);
    assert_eq!(project.nodgate("git push").exits(0).json["ahead"], 0);
}
