//! .NET: a solution, or a project that has none above it.

use super::files::Folder;
use super::{Guess, shell};

const SOLUTIONS: [&str; 2] = [".sln", ".slnx"];
const PROJECTS: [&str; 3] = [".csproj", ".fsproj", ".vbproj"];

pub fn guess(folder: &Folder) -> Option<Guess> {
    // Of several, the one with the shortest name is usually the whole.
    let find = |endings: &[&str]| {
        let names = folder.file_names().filter(|name| endings.iter().any(|ending| name.ends_with(ending)));
        names.min_by_key(|name| name.len())
    };
    let solution = find(&SOLUTIONS);
    let name = solution.or_else(|| find(&PROJECTS))?;
    let text = folder.text(name).to_lowercase();
    // Visual C++ has solutions too.
    if solution.is_some() && !PROJECTS.iter().any(|ending| text.contains(ending)) {
        return None;
    }
    let file = shell::quote(&format!("./{name}"));
    let has_tests =
        ["test", "xunit", "nunit", "specs"].iter().any(|word| text.replace("latest", "").contains(word));
    Some(Guess {
        setup: vec![format!("dotnet restore {file}")],
        // `dotnet test` builds only what the tests refer to.
        build: vec![format!("dotnet build {file} --no-restore")],
        check: Vec::from_iter(has_tests.then(|| format!("dotnet test {file} --no-restore"))),
        preview: text
            .contains("microsoft.net.sdk.web")
            .then(|| format!("dotnet run --project {file} --urls http://127.0.0.1:$PORT")),
        covers_subfolders: solution.is_some(),
        ..Guess::default()
    })
}
