//! Which of the machine's paths a process sees, in a form that every sandbox can apply.
//!
//! Rules name real paths, with no link in them, so a link can neither widen a rule nor get round one. They
//! are ordered parents first, and the last rule over a path decides.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Confinement, Host, HostSurvey};

/// Of two rules for one path, the greater holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Read,
    Write,
    Hidden,
}

#[derive(Debug, Default)]
pub(super) struct Mounts {
    pub rules: Vec<(PathBuf, Access)>,
    /// Links on the way to visible paths, which lie outside them, and their targets.
    pub links: BTreeMap<PathBuf, PathBuf>,
}

/// Rules whose paths have been resolved, in no order of precedence yet.
#[derive(Clone, Default)]
pub(super) struct Resolved {
    rules: BTreeMap<PathBuf, Access>,
    links: BTreeMap<PathBuf, PathBuf>,
}

impl Resolved {
    /// Paths that do not exist are left out.
    pub fn extend(&mut self, wanted: impl IntoIterator<Item = (PathBuf, Access)>) {
        for (path, access) in wanted {
            let Ok(real) = dunce::canonicalize(&path) else { continue };
            if access != Access::Hidden && real != path {
                collect_links(&path, &mut self.links);
            }
            let held = self.rules.entry(real).or_insert(access);
            *held = access.max(*held);
        }
    }

    /// Drops the rules that others make needless, which are most of those for single programs.
    pub fn simplified(self, home: Option<&PathBuf>) -> Self {
        let mut all = self;
        all.extend(home.map(|home| (home.clone(), Access::Hidden)));
        let view = Mounts::from_resolved(all);
        let shown = view.rules.into_iter().filter(|(_, access)| *access != Access::Hidden);
        Self { rules: shown.collect(), links: view.links }
    }
}

impl Mounts {
    pub fn of(host: &Host, survey: &HostSurvey, confinement: &Confinement) -> Self {
        let mut all = survey.readable.clone();
        // A project's own `.venv` can be on PATH. Where the project is the home itself, its tools stay.
        let real_home = host.home.as_ref().and_then(|home| dunce::canonicalize(home).ok());
        for hidden in confinement.hide.iter().filter_map(|path| dunce::canonicalize(path).ok()) {
            if !real_home.as_ref().is_some_and(|home| home.starts_with(&hidden)) {
                all.rules.retain(|path, _| !path.starts_with(&hidden));
                all.links.retain(|link, _| !link.starts_with(&hidden));
            }
            all.rules.insert(hidden, Access::Hidden);
        }
        // A home folder can lie under a system one. It is hidden unless the person listed it themselves.
        let home = host.home.iter().filter(|home| !confinement.write.contains(home));
        all.extend(confinement.read.iter().map(|path| (path.clone(), Access::Read)));
        all.extend(confinement.write.iter().map(|path| (path.clone(), Access::Write)));
        all.extend(survey.credentials.iter().chain(home).map(|path| (path.clone(), Access::Hidden)));
        Self::from_resolved(all)
    }

    fn from_resolved(Resolved { rules, mut links }: Resolved) -> Self {
        let mut view = Self::default();
        for (path, access) in rules {
            if view.access(&path) != access {
                view.rules.push((path, access));
            }
        }
        links.retain(|link, _| view.access(link) == Access::Hidden);
        Self { links, ..view }
    }

    fn access(&self, path: &Path) -> Access {
        let deepest = self.rules.iter().rfind(|(folder, _)| path.starts_with(folder));
        deepest.map_or(Access::Hidden, |&(_, access)| access)
    }
}

/// Records every link that resolving `path` passes through.
fn collect_links(path: &Path, links: &mut BTreeMap<PathBuf, PathBuf>) {
    for step in path.ancestors() {
        if let Ok(target) = fs::read_link(step)
            && let Some((parent, name)) = step.parent().zip(step.file_name())
            && let Ok(parent) = dunce::canonicalize(parent)
            && links.insert(parent.join(name), target.clone()).is_none()
        {
            collect_links(&parent.join(target), links);
        }
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::Access::*;
    use super::*;

    fn view_of(wanted: impl IntoIterator<Item = (PathBuf, Access)>) -> Mounts {
        let mut resolved = Resolved::default();
        resolved.extend(wanted);
        Mounts::from_resolved(resolved)
    }

    fn tree(folders: &[&str]) -> (tempfile::TempDir, PathBuf) {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        folders.iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
        (scratch, root)
    }

    #[test]
    fn the_deepest_rule_decides_and_hiding_wins_a_tie() {
        let (_scratch, root) = tree(&["opt/repo/tool", "opt/lib", "both", "elsewhere"]);
        let rules = [
            ("opt/repo/tool", Read),
            ("opt/repo", Hidden),
            ("opt/lib", Read),
            ("opt", Read),
            ("both", Hidden),
            ("both", Write),
            ("elsewhere", Hidden),
            ("missing", Read),
        ];
        let view = view_of(rules.map(|(path, access)| (root.join(path), access)));
        let expected = [("opt", Read), ("opt/repo", Hidden), ("opt/repo/tool", Read)];
        assert_eq!(view.rules, expected.map(|(path, access)| (root.join(path), access)));
    }

    #[test]
    fn a_path_is_reached_through_the_same_links_as_outside() {
        let (_scratch, root) = tree(&["versions/2/bin"]);
        symlink("versions/2", root.join("current")).unwrap();
        symlink("current/bin", root.join("bin")).unwrap();
        let view = view_of([(root.join("bin"), Read)]);
        assert_eq!(view.rules, [(root.join("versions/2/bin"), Read)]);
        let links = [(root.join("bin"), "current/bin".into()), (root.join("current"), "versions/2".into())];
        assert_eq!(view.links, links.into());
    }

    #[test]
    fn a_toolchain_under_home_is_visible_without_its_credentials() {
        let (_scratch, home) = tree(&[".cargo/bin", ".rustup", ".ssh"]);
        fs::write(home.join(".cargo/credentials.toml"), "").unwrap();
        let host = Host::at(&home, &[]);
        let view = Mounts::of(&host, &HostSurvey::take(&host), &Confinement::default());
        let seen = [".cargo/bin", ".rustup", ".cargo/credentials.toml", ".ssh"];
        assert_eq!(seen.map(|path| view.access(&home.join(path))), [Read, Read, Hidden, Hidden]);
    }
}
