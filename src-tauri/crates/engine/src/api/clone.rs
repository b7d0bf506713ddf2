//! Opening a project from its address. Git signs in with the site's token, or else by its own means.

use std::time::Duration;

use nodgate_protocol::methods::{Handle, ProjectClone, ProjectOpen};
use nodgate_protocol::{Error, ErrorCode, Project, Result, Text, t, text};

use crate::forge::Repository;
use crate::git::Git;
use crate::projects::{user_config, with_home};
use crate::runtime::Engine;

const DEADLINE: Duration = Duration::from_secs(3600);

impl Handle<ProjectClone> for Engine {
    fn handle(&self, request: ProjectClone) -> Result<Project> {
        let into = request
            .into
            .map(|into| with_home(into.trim().as_ref()))
            .or_else(std::env::home_dir)
            .unwrap_or_default();
        let url = request.url.trim();
        let into = into.as_path();
        let name = folder_name(url)?;
        let folder = into.join(name);
        let is_folder = into.is_absolute() && into.is_dir();
        if !is_folder || folder.symlink_metadata().is_ok() {
            let message = if is_folder {
                t!("{folder} exists already.", folder = folder.display())
            } else {
                t!("There is no folder {into}.", into = into.display())
            };
            return Err(Error::new(ErrorCode::BadUsage, message).hint(text!("Choose another folder.")));
        }
        let site = Repository::at(url, &user_config(&self.home)?.forges)
            .ok()
            .flatten()
            .map(|repository| repository.site);
        let sign_in = site.as_ref().and_then(|site| site.git_setting());
        Git::new(into, &["clone", "--quiet", "--", url, name])
            .secret_setting(sign_in.as_ref())
            .deadline(Some(DEADLINE))
            .run()
            .map_err(|error| match error.0.code {
                ErrorCode::NotLanded => Error::new(ErrorCode::SetUpFailed, plainly(error.0.message))
                    .hint(text!("Check the address. For a private project, sign in to its site first.")),
                _ => error.0,
            })?;
        self.handle(ProjectOpen { path: folder.to_string_lossy().into_owned() })
    }
}

/// A site asks who is there also for a project that does not exist.
fn plainly(said: Text) -> Text {
    let words = said.english();
    if ["could not read Username", "Authentication failed"].iter().any(|sign| words.contains(sign)) {
        text!("The site shows this project only to those who are signed in, or has no such project.")
    } else {
        said
    }
}

fn folder_name(url: &str) -> Result<&str> {
    let refused = |message| {
        Error::new(ErrorCode::BadUsage, message)
            .hint(text!("Copy the address that the project's site offers for cloning."))
    };
    let host = url.split_once("://").and_then(|(_, rest)| rest.split('/').next()).unwrap_or_default();
    if host.rsplit_once('@').is_some_and(|(user, _)| user.contains(':')) {
        return Err(refused(t!("The address holds a password, which git would keep in a plain file.")));
    }
    let name = url
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .trim_end_matches('/')
        .rsplit_once(['/', ':'])
        .map(|(_, name)| name);
    name.filter(|name| {
        !name.is_empty() && !name.starts_with('.') && !name.contains('\\') && !url.starts_with('-')
    })
    .ok_or_else(|| refused(t!("That is not the address of a repository.")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_folder_is_named_after_the_repository() {
        for (url, name) in [
            ("https://example.com/team/shop.git", Some("shop")),
            ("https://me@example.com/team/shop/", Some("shop")),
            ("git@example.com:shop.git", Some("shop")),
            ("/srv/shop/.git", Some("shop")),
            ("https://me:word@example.com/shop", None),
            ("https://example.com/..", None),
            ("--upload-pack=a/b", None),
            ("shop", None),
        ] {
            assert_eq!(super::folder_name(url).ok(), name, "{url}");
        }
    }
}
