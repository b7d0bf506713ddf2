//! Listing, reading, searching and editing, held to the workspace without the help of any sandbox.
//!
//! Every path goes through [`Files::resolve`], which follows no link. Errors are sentences for the model.

use std::fmt::Write;
use std::fs;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use regex::Regex;

use super::LONGEST_OUTPUT;
use crate::Line;

const LARGEST_FILE: u64 = 8 << 20;
const LONGEST_LINE: usize = 2000;
const LONGEST_MATCH: usize = 300;
/// Leaves room for the sentence that says where a page ends.
const PAGE: usize = LONGEST_OUTPUT - 200;

pub(super) type Output = Result<String, String>;

pub(super) struct Files<'a> {
    /// With no link in it.
    pub root: &'a Path,
}

impl Files<'_> {
    fn resolve(&self, path: &str) -> Result<PathBuf, String> {
        let mut place = self.root.to_owned();
        for part in Path::new(path).strip_prefix(self.root).unwrap_or(Path::new(path)).components() {
            match part {
                Component::CurDir => continue,
                Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => place.push(name),
                _ => return Err(format!("{path} is not among the project's files. Give a path inside it.")),
            }
            // Windows takes `NUL` for a device, and drops the dot of `.git.` and the space of `.. `.
            if !std::path::absolute(&place).is_ok_and(|taken| taken.as_os_str() == place.as_os_str()) {
                return Err(format!("{path} is not a name that a file can have on this system."));
            }
            if place.is_symlink() {
                return Err(format!("{path} goes through a link, and links are not followed."));
            }
        }
        // Opening a pipe would wait for ever.
        if place.exists() && !place.is_file() && !place.is_dir() {
            return Err(format!("{path} is neither a file nor a folder."));
        }
        Ok(place)
    }

    /// The files at or under a path, in order, each with its name in the project.
    fn walk(&self, path: &str) -> Result<impl Iterator<Item = (String, PathBuf)>, String> {
        let top = self.resolve(path)?;
        if !top.exists() {
            return Err(format!("There is no {path}."));
        }
        let walk = |from: &Path| {
            let mut walk = ignore::WalkBuilder::new(from);
            let goal = top.clone();
            let top = top.clone();
            walk.hidden(false).git_global(false).require_git(false).sort_by_file_name(Ord::cmp);
            // Ignore files above the workspace are not the project's.
            walk.parents(false).filter_entry(move |entry| {
                entry.file_name() != ".git"
                    && (goal.starts_with(entry.path()) || entry.path().starts_with(&goal))
            });
            walk.build().flatten().skip_while(move |entry| entry.path() != top).peekable()
        };
        // From the root, for the ignore files on the way. What they hide can still be asked for by name.
        let mut entries = walk(self.root);
        if entries.peek().is_none() {
            entries = walk(&top);
        }
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        Ok(files.map(|entry| (self.name(entry.path()), entry.into_path())))
    }

    fn name(&self, file: &Path) -> String {
        file.strip_prefix(self.root).unwrap_or(file).to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    pub fn list(&self, path: &str) -> Output {
        let mut page = String::new();
        for (name, _) in self.walk(path)? {
            if page.len() + name.len() > PAGE {
                return Ok(page + "[There are more. List one folder at a time.]");
            }
            let _ = writeln!(page, "{name}");
        }
        Ok(page)
    }

    pub fn read(&self, path: &str, from_line: usize) -> Output {
        let file = self.resolve(path)?;
        let text = text_of(&file)?;
        Line::Read(self.name(&file)).print();
        let mut page = String::new();
        for (number, line) in (1..).zip(text.lines()).skip(from_line.saturating_sub(1)) {
            let line = shorten(line, LONGEST_LINE);
            if page.len() + line.len() > PAGE {
                return Ok(format!("{page}[The file goes on. Read from line {number} for more.]"));
            }
            let _ = writeln!(page, "{number}\t{line}");
        }
        Ok(page)
    }

    pub fn search(&self, pattern: &str, path: &str) -> Output {
        let pattern = Regex::new(pattern).map_err(|cause| cause.to_string())?;
        let mut page = String::new();
        for (name, file) in self.walk(path)? {
            let text = text_of(&file).unwrap_or_default();
            let matches = (1_u64..).zip(text.lines()).filter(|(_, line)| pattern.is_match(line));
            for (nth, (number, line)) in matches.enumerate() {
                let found = format!("{name}:{number}: {}\n", shorten(line, LONGEST_MATCH));
                if page.len() + found.len() > PAGE {
                    return Ok(page + "[There are more. Narrow the search.]");
                }
                if nth == 0 {
                    Line::Read(name.clone()).print();
                }
                page += &found;
            }
        }
        Ok(page)
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> Output {
        let text = text_of(&self.resolve(path)?)?;
        // The model is shown lines without their endings.
        let windows = text.contains("\r\n") && !old.contains('\r') && !new.contains('\r');
        let [old, new] =
            [old, new].map(|part| if windows { part.replace('\n', "\r\n") } else { part.into() });
        match text.matches(&old).count() {
            1 => self.write(path, &text.replacen(&old, &new, 1)),
            0 => Err("`old` is not in the file. Read it again, and copy the text exactly.".into()),
            count => Err(format!("`old` is in the file {count} times. Give more of the text around it.")),
        }
    }

    pub fn write(&self, path: &str, content: &str) -> Output {
        let file = self.resolve(path)?;
        let written =
            fs::create_dir_all(file.parent().unwrap_or(&file)).and_then(|()| fs::write(&file, content));
        written.map(|()| "Saved.".into()).map_err(|cause| cause.to_string())
    }

    pub fn delete(&self, path: &str) -> Output {
        fs::remove_file(self.resolve(path)?).map(|()| "Deleted.".into()).map_err(|cause| cause.to_string())
    }
}

fn text_of(file: &Path) -> Output {
    if file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_FILE) {
        return Err(format!("The file is larger than {} MB.", LARGEST_FILE >> 20));
    }
    let bytes = fs::read(file).map_err(|cause| cause.to_string())?;
    String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
        .ok_or("The file is not UTF-8 text.".into())
}

fn shorten(line: &str, most: usize) -> String {
    match line.floor_char_boundary(most) {
        end if end < line.len() => format!("{} [{} more bytes]", &line[..end], line.len() - end),
        _ => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scratch() -> (tempfile::TempDir, PathBuf) {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap().join("workspace");
        fs::create_dir(&root).unwrap();
        (scratch, root)
    }

    #[test]
    #[cfg(unix)]
    fn no_path_leads_out_of_the_workspace() {
        let (_scratch, root) = scratch();
        let outside = root.with_file_name("outside.txt");
        fs::write(&outside, "outside").unwrap();
        std::os::unix::fs::symlink(&outside, root.join("link")).unwrap();
        std::os::unix::fs::symlink("..", root.join("up")).unwrap();
        std::os::unix::fs::symlink("../new.txt", root.join("dangling")).unwrap();
        let files = Files { root: &root };
        let through_root = format!("{}/../outside.txt", root.display());
        let relative =
            ["../outside.txt", "a/../../outside.txt", "link", "up/outside.txt", "dangling", ".GIT/config"];
        for path in relative.into_iter().chain([outside.to_str().unwrap(), &through_root]) {
            let tries = [
                files.read(path, 1),
                files.list(path),
                files.search("outside", path),
                files.edit(path, "outside", "changed"),
                files.write(path, "changed"),
                files.delete(path),
            ];
            assert!(tries.iter().all(Result::is_err), "{path}: {tries:?}");
        }
        assert_eq!([files.search("outside", "."), files.list("")], [Ok(String::new()), Ok(String::new())]);
        assert_eq!(fs::read_to_string(outside).unwrap(), "outside");
        assert!(!root.with_file_name("new.txt").exists());
    }

    #[test]
    #[cfg(windows)]
    fn a_name_that_windows_would_read_as_another_is_refused() {
        let (_scratch, root) = scratch();
        let files = Files { root: &root };
        for path in
            ["NUL", ".git./config", r".. \outside.txt", r"..\outside.txt", "C:outside.txt", r"\outside.txt"]
        {
            assert!(files.write(path, "changed").is_err(), "{path}");
        }
        files.write(r"src\a.txt", "").unwrap();
        assert_eq!(files.list("").unwrap(), "src/a.txt\n");
    }

    #[test]
    fn the_projects_ignore_file_holds_in_a_subfolder_but_for_what_is_named() {
        let (_scratch, root) = scratch();
        let files = Files { root: &root };
        for path in [".gitignore", "web/app.js", "web/deps/a.js", "zoo.js"] {
            files.write(path, "/web/deps\n").unwrap();
        }
        assert_eq!(files.list("web").unwrap(), "web/app.js\n");
        assert_eq!(files.list("web/deps").unwrap(), "web/deps/a.js\n");
    }

    #[test]
    fn an_edit_needs_one_match_and_keeps_the_files_line_endings() {
        let (_scratch, root) = scratch();
        let files = Files { root: &root };
        files.write("src/a.txt", "one\r\ntwo\r\ntwo\r\n").unwrap();
        assert!(files.edit("src/a.txt", "two", "2").unwrap_err().contains("2 times"));
        assert!(files.edit("src/a.txt", "three", "3").is_err());
        files.edit("src/a.txt", "one\ntwo", "1\n2").unwrap();
        assert_eq!(fs::read_to_string(root.join("src/a.txt")).unwrap(), "1\r\n2\r\ntwo\r\n");
    }

    #[test]
    fn a_long_file_comes_in_pages_that_miss_no_line() {
        let (_scratch, root) = scratch();
        let files = Files { root: &root };
        files.write("long.txt", &"a line of some length\n".repeat(1000)).unwrap();
        let first = files.read("long.txt", 1).unwrap();
        let next = first.lines().count();
        assert!(first.len() <= LONGEST_OUTPUT && first.ends_with(&format!("from line {next} for more.]")));
        assert_eq!(files.read("long.txt", next).unwrap().lines().count(), 1001 - next);
    }
}
