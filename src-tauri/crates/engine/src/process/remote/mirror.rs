//! Making a folder hold what another computer's does. The changes may come from a runner and the folder from an
//! agent, so no path can lead out of the folder, and no link is followed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path};

use filetime::FileTime;
use nodgate_protocol::Timestamp;

use super::listing::{Changes, Chunk, Entry};
use crate::platform::{self, FILE, LINK, PROGRAM};
use crate::removal;

fn stays_inside(path: &str) -> bool {
    let is_name = |name: &str| {
        let is_one = Path::new(name).components().eq([Component::Normal(name.as_ref())]);
        // Windows drops a name's last dots and spaces, and reads a colon as the start of a stream.
        is_one && !(cfg!(windows) && (name.ends_with(['.', ' ']) || name.contains(':')))
    };
    path.split('/').all(is_name)
}

fn lies_in_folders(root: &Path, path: &str) -> bool {
    let mut folders = path.match_indices('/').map(|(at, _)| root.join(&path[..at]));
    folders.all(|folder| folder.symlink_metadata().is_ok_and(|found| found.is_dir()))
}

/// `time_of` turns a file's path and its time on the other computer into its time here, where `None` is now.
/// `content` is asked for each chunk of each file, in order.
pub(crate) fn apply(
    root: &Path,
    changes: &Changes,
    time_of: impl Fn(&str, Timestamp) -> Option<Timestamp>,
    mut content: impl FnMut(&Chunk) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    if let Some(path) = changes.keys().find(|path| !stays_inside(path)) {
        return Err(io::Error::other(format!("{path:?} is no path inside a workspace")));
    }
    // These go first: on a file system that ignores case, one can be in a new file's way.
    for (path, _) in changes.iter().filter(|(path, entry)| entry.is_none() && lies_in_folders(root, path)) {
        removal::remove(&root.join(path))?;
    }
    for (path, entry) in changes {
        match entry {
            None => {}
            Some(Entry::Folder) if lies_in_folders(root, &format!("{path}/")) => {}
            Some(Entry::Folder) => fs::create_dir(removal::make_way(root, path)?)?,
            Some(Entry::Link(target)) => {
                platform::create_marked_entry(&removal::make_way(root, path)?, LINK, target.as_bytes())?;
            }
            Some(Entry::File { is_program, chunks, modified }) => {
                let place = removal::make_way(root, path)?;
                platform::create_marked_entry(&place, if *is_program { PROGRAM } else { FILE }, &[])?;
                let mut file = File::options().write(true).open(&place)?;
                chunks.iter().try_for_each(|chunk| file.write_all(&content(chunk)?))?;
                if let Some(time) = time_of(path, *modified) {
                    let time = FileTime::from_unix_time(
                        time.div_euclid(1000),
                        time.rem_euclid(1000) as u32 * 1_000_000,
                    );
                    filetime::set_file_handle_times(&file, None, Some(time))?;
                }
            }
        }
    }
    Ok(())
}

/// Build tools go by the order of files' times. So a new file keeps its age, whatever the two clocks say, and one that
/// takes the place of another is newer than anything that was built from that.
pub(crate) fn ages_kept(
    their_now: Timestamp,
    was_there: impl Fn(&str) -> bool,
) -> impl Fn(&str, Timestamp) -> Option<Timestamp> {
    let now = crate::now();
    move |path, modified| {
        (!was_there(path)).then(|| now.saturating_sub(their_now.saturating_sub(modified).max(0)).max(0))
    }
}

#[cfg(test)]
mod tests {
    use super::super::listing::{self, Listing};
    use super::*;

    fn list(root: &Path) -> Listing {
        listing::scan(root, None, |_, _, _| true).unwrap()
    }

    #[cfg(unix)]
    fn lay_out(script: &str) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        assert!(
            std::process::Command::new("sh")
                .args(["-ec", script])
                .current_dir(&root)
                .status()
                .unwrap()
                .success()
        );
        root
    }

    #[test]
    fn a_runners_programs_and_links_keep_their_kind_on_any_disk() {
        let root = tempfile::tempdir().unwrap();
        let file = |is_program| Some(Entry::File { is_program, chunks: Vec::new(), modified: 0 });
        let made =
            [("link", Some(Entry::Link("program".into()))), ("plain", file(false)), ("program", file(true))];
        let made = Changes::from(made.map(|(path, entry)| (path.to_owned(), entry)));
        apply(root.path(), &made, |_, _| None, |_| Ok(Vec::new())).unwrap();
        assert_eq!(
            listing::changes(&listing::changed(Listing::new(), &made), &list(root.path())),
            Changes::new()
        );
    }

    #[test]
    #[cfg(unix)]
    fn files_folders_and_links_can_each_take_the_others_place() {
        let wanted =
            lay_out("mkdir -p a/in empty; echo 1 >a/in/f; echo 2 >b; ln -s b c; echo 3 >d; chmod +x d");
        let copy = lay_out("echo 1 >a; mkdir -p b/in stray; echo 2 >b/in/f; echo 2 >c; echo 3 >d");
        let changes = listing::changes(&list(copy.path()), &list(wanted.path()));
        let files = changes.iter().filter(|(_, entry)| matches!(entry, Some(Entry::File { .. })));
        let mut contents = files.map(|(path, _)| fs::read(wanted.path().join(path)));
        apply(copy.path(), &changes, |_, _| None, |_| contents.next().unwrap()).unwrap();
        assert_eq!(listing::changes(&list(copy.path()), &list(wanted.path())), Changes::new());
    }

    #[test]
    #[cfg(unix)]
    fn nothing_outside_the_folder_is_written_or_removed() {
        let outer = lay_out("mkdir copy outside; echo kept >outside/f; ln -s ../outside copy/link");
        let before = list(&outer.path().join("outside"));
        let try_one = |path: &str, entry| {
            apply(
                &outer.path().join("copy"),
                &[(path.to_owned(), entry)].into(),
                |_, _| None,
                |_| Ok(Vec::new()),
            )
        };
        let file = Entry::File { is_program: false, chunks: Vec::new(), modified: 0 };
        let absolute = outer.path().join("outside/f").display().to_string();
        for path in ["../outside/f", &absolute, "", "a/./b"] {
            assert!(try_one(path, Some(file.clone())).is_err() && try_one(path, None).is_err(), "{path}");
        }
        try_one("link/f", None).unwrap();
        try_one("link/f", Some(file)).unwrap();
        assert_eq!(list(&outer.path().join("outside")), before);
    }
}
