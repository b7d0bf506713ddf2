//! Go. `./...` stops at another module, so each module is a part of its own.

use super::Guess;
use super::files::Folder;
use super::workflows::Workflows;

pub fn guess(folder: &Folder, workflows: &Workflows) -> Option<Guess> {
    if !folder.has("go.mod") {
        return None;
    }
    let vets = workflows.calls_in(folder).iter().any(|call| call.starts_with(&["go", "vet"]));
    let is_vendored = folder.has("vendor/modules.txt");
    Some(Guess {
        setup: Vec::from_iter((!is_vendored).then(|| "go mod download".to_owned())),
        lint: Vec::from_iter(vets.then(|| "go vet ./...".to_owned())),
        check: vec!["go test ./...".to_owned()],
        preview: folder.text("main.go").contains("ListenAndServe").then(|| "go run .".to_owned()),
        stands_alone: true,
        ..Guess::default()
    })
}
