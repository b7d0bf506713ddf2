//! The members of an npm, pnpm, Yarn or Bun workspace.

use std::collections::HashSet;

use super::scripts::Package;
use crate::detect::files::{self, Folder, strings};
use crate::detect::parts::is_side_folder;

const MOST_FOLDERS: usize = 300;

pub fn is_root(package: &Package) -> bool {
    !patterns(package).is_empty()
}

pub fn root_above<'a>(folder: &Folder<'a>) -> Option<Package<'a>> {
    let above = std::iter::successors(folder.parent(), Folder::parent);
    above.filter_map(|folder| Package::read(&folder)).find(is_root)
}

fn patterns(package: &Package) -> Vec<String> {
    let of_pnpm = package.folder.yaml("pnpm-workspace.yaml");
    let of_others = &package.manifest["workspaces"];
    let patterns = [&of_pnpm["packages"], of_others, &of_others["packages"]].into_iter().flat_map(strings);
    patterns.map(|pattern| pattern.trim_start_matches("./").trim_end_matches('/').to_owned()).collect()
}

/// Each member comes after those that it depends on.
pub fn members<'a>(root: &Package<'a>) -> Vec<Package<'a>> {
    let patterns = patterns(root);
    let wanted = patterns.iter().filter(|pattern| !pattern.starts_with('!'));
    let mut folders: Vec<_> = wanted.flat_map(|pattern| expand(&root.folder, pattern)).collect();
    folders.sort_by(|one, other| one.path.cmp(&other.path));
    folders.dedup_by(|one, other| one.path == other.path);
    let mut waiting: Vec<_> = folders.iter().filter_map(Package::read).collect();
    waiting.retain(|member| !patterns.contains(&format!("!{}", path(root, member))));

    in_dependency_order(waiting)
}

fn in_dependency_order(mut waiting: Vec<Package>) -> Vec<Package> {
    let mut ordered = Vec::new();
    loop {
        let names = waiting.iter().filter_map(|member| member.manifest["name"].as_str());
        let names: HashSet<_> = names.map(str::to_owned).collect();
        let before = ordered.len();
        ordered
            .extend(waiting.extract_if(.., |member| !dependencies(member).any(|name| names.contains(name))));
        if ordered.len() == before {
            // What is left depends on a cycle, where any order is as good as another.
            ordered.append(&mut waiting);
            return ordered;
        }
    }
}

fn dependencies<'m>(member: &'m Package) -> impl Iterator<Item = &'m str> {
    let tables = ["dependencies", "devDependencies"].map(|key| &member.manifest[key]);
    tables.into_iter().flat_map(files::members).map(|(name, _)| name)
}

/// The folders that a pattern names. `**` is followed for two levels.
fn expand<'a>(root: &Folder<'a>, pattern: &str) -> Vec<Folder<'a>> {
    let children = |folders: &[Folder<'a>], part: &str| -> Vec<Folder<'a>> {
        let fits = |name: &&str| match part.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end) && *name != "node_modules",
            None => *name == part,
        };
        let each = folders
            .iter()
            .flat_map(|folder| folder.folder_names().filter(fits).map(|name| folder.folder(name)));
        each.take(MOST_FOLDERS).collect()
    };
    pattern.split('/').fold(vec![root.clone()], |folders, part| {
        if part != "**" {
            return children(&folders, part);
        }
        let first = children(&folders, "*");
        let second = children(&first, "*");
        [first, second].concat()
    })
}

/// A member's path from the workspace's root.
pub fn path<'m>(root: &Package, member: &'m Package) -> &'m str {
    member.folder.path[root.folder.path.len()..].trim_start_matches('/')
}

pub fn is_side_member(root: &Package, member: &Package) -> bool {
    // A member that holds the tests of the others is wanted.
    path(root, member).split('/').any(|name| is_side_folder(name) && !matches!(name, "test" | "tests"))
}
