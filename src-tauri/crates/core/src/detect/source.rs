//! Whether a tree holds a program at all, as against only prose, data or settings.

use std::collections::VecDeque;

use super::files::{Files, Folder};

const MOST_FOLDERS: usize = 2000;
const ENDINGS: &str = "c cc clj cljs cpp cr cs cxx dart elm erl ex exs f90 fs go groovy hs java jl js jsx kt lua m \
    mjs cjs ml nim php pl pm py r rb rs scala sol svelte swift ts tsx vb vue zig";
const NOT_THE_PROGRAM: [&str; 6] = ["doc", "docs", "node_modules", "vendor", "third_party", "venv"];

pub fn has_source_code(files: &dyn Files) -> bool {
    let root = Folder::root(files);
    let mut waiting = VecDeque::from([String::new()]);
    for _ in 0..MOST_FOLDERS {
        let Some(path) = waiting.pop_front() else { break };
        let folder = root.folder(&path);
        if folder.file_names().any(is_source) {
            return true;
        }
        let names =
            folder.folder_names().filter(|name| !name.starts_with('.') && !NOT_THE_PROGRAM.contains(name));
        waiting.extend(names.map(|name| folder.path_of(name)));
    }
    false
}

fn is_source(name: &str) -> bool {
    let Some((stem, ending)) = name.rsplit_once('.') else { return false };
    let is_settings = name.starts_with('.') || stem.ends_with(".config");
    !is_settings && ENDINGS.split(' ').any(|known| known.eq_ignore_ascii_case(ending))
}
