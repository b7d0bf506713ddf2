//! Every other screen, in one walk through a project of a usual size and one ten times that.

use std::path::PathBuf;

use crate::cases::{job, plan};
use crate::desktop::Desktop;
use crate::project;

/// Each stop's name, the script that leads up to it, and the one that is timed.
pub const STOPS: [(&str, &str, &str); 14] = [
    ("Consent sheet", "await see('[role=treeitem]')", "await press('nav button', 'Inbox'); await press('article button', 'Show everything'); await see('article [role=treeitem]')"),
    ("A prompt on it", "await press('article button', ' prompts, ')", "await press('article button', 'Building it'); await see('code', 'The task')"),
    ("List of runs", "await press('nav button', 'Plan')", "await press('[aria-label=History]'); await see('[aria-label=Runs] [role=option]')"),
    ("A finished run", "", "await press('[aria-label=Runs] [aria-posinset=\"2\"]'); await press('main button', 'Diagram'); await see('[role=option]', 'part 1 of')"),
    ("A transcript", "", "await press('[role=option]', 'part 1 of'); await press('[aria-label=Conversation] button', 'Building');
         await see('[aria-label=Transcript] [data-index]')"),
    ("Timeline", "", "await press('main button', 'Timeline'); await see('[aria-label=Timeline] [role=option]')"),
    ("Receipts", "", "await press('main button', 'What was shared'); await see('main [role=option]', 'tester')"),
    ("Report", "", "await press('main button', 'Report'); await see('[aria-label=Landed] [role=option]')"),
    ("Background jobs", "", "await press('nav button', 'Background jobs'); await see('[aria-label=\"Background jobs\"] [role=option]')"),
    ("Usage", "", "await press('nav button', 'Usage'); await see('[aria-label=Calls] [role=option]')"),
    (
        "Task graph",
        "await press('nav button', 'Go to'); await press('[role=menuitem]', 'from an agent'); await see('[data-drop=task-graph]')",
        "const node = (_, at) => ({ node_id: `n${at}`, objective: `Study ${at}`, dependencies: at < 8 ? [] : [`n${at - 8}`],
           requirement_refs: ['R1'], verifier_plan: { template_checks: ['output_matches:seen'] } });
         const graph = { version: 1, root_goal: 'Study', nodes: Array.from({ length: 100 * size }, node), requirements: [{ id: 'R1', text: 'A study' }],
           acceptance_criteria: [{ id: 'A1', description: 'Seen', check: 'output_matches:seen', requirement_refs: ['R1'] }] };
         const dataTransfer = new DataTransfer();
         dataTransfer.items.add(new File([JSON.stringify(graph)], 'study.json'));
         find('h1').dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
         await see('[role=option]', 'Study 0')",
    ),
    ("Agents' settings", "", "await press('nav button', 'Settings'); await press('main button', 'Agents'); await see('main', 'tester')"),
    ("Project's settings", "", "await press('main button', 'This project'); await see('label', 'Check')"),
    ("Command palette", "", "await press('nav button', 'Go to'); await see('[role=menuitem]')"),
];

/// Half of its plan has landed, and the other half waits for consent.
pub fn project(desktop: &Desktop, size: usize) -> PathBuf {
    let (plan, paths) = (plan(20 * size), (0..5000 * size).map(|at| format!("src/{}/{at}.ts", at / 250)));
    let paths: Vec<_> = paths.collect();
    let files = paths
        .iter()
        .map(|path| (path.as_str(), path.as_str()))
        .chain([("Plans.md", plan.as_str()), (".agents/config.toml", "[ci]\ncommand = 'true'")]);
    let project = project::with_builder(desktop, "echo x > note-$NODGATE_TASK", &Vec::from_iter(files));
    let half = format!("1-{}", 10 * size);
    desktop.nodgate(&project, &["work", &half, "--external-policy=allow", "--approve=auto"]);
    desktop.nodgate(&project, &["work", "all", "--detach"]);
    (0..10 * size).for_each(|_| job(desktop, &project, &["--foreground"]));
    project
}
