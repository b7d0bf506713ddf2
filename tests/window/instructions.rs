//! Giving an agent the person's own instructions, and interrupting it with a note.

use std::fs;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::project;

/// Stands in for Claude Code. Each turn records its prompt and what it finds, edits a file, and never ends.
const CLAUDE: &str = r#"[ "$1" = -p ] || exit 0
read -r prompt
echo "$(cat ~/.claude/CLAUDE.md ~/.claude/skills/*/* greeting.txt) $prompt" > "$SIGNALS/draft"
echo half-done > greeting.txt
mv "$SIGNALS/draft" "$SIGNALS/turn"
exec sleep 600"#;

#[test]
fn a_builder_gets_what_is_ticked_and_keeps_its_edits_when_it_is_interrupted() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "", &[]);
    let (signals, others) = (desktop.path("signals"), desktop.path("nodgate/config.toml"));
    let claude = format!(
        "[[workers]]\nid = 'claude'\nkind = 'claude'\nroles = ['builder']\nallow_paths = [{signals:?}]\n\
         env = {{ SIGNALS = {signals:?} }}\n"
    );
    desktop.write("nodgate/config.toml", &(claude + &fs::read_to_string(others).unwrap()));
    desktop.install("claude", CLAUDE);
    desktop.write(".claude/CLAUDE.md", "Be brief.");
    desktop.write(".claude/skills/poems/SKILL.md", "Rhyme.");
    desktop.write(".claude.json", r#"{"mcpServers": {"docs": {"command": "npx", "args": ["docs-server"]}}}"#);
    let turn_with = |words: &str| {
        eventually(words, || {
            fs::read_to_string(signals.join("turn")).ok().filter(|turn| turn.contains(words)).ok_or(())
        })
    };

    let window = project::ask_to_run(&desktop, &project);
    window.see("Your MCP server docs, for Claude Code when it builds");
    window.click("//label[contains(., 'Your own instructions for Claude Code')]");
    project::agree(&window);
    assert!(!turn_with("Be brief.").contains("Rhyme."));

    window.choose("Write the greeting");
    window.see("reads the note as soon as its present step ends");
    window.fill("Your note", "Say it in French");
    window.tick("Interrupt it now");
    window.see("It stops now");
    window.press("Send");
    assert!(turn_with("Say it in French").contains("half-done"));
    desktop.nodgate(&project, &["cancel", "r1"]);
}
