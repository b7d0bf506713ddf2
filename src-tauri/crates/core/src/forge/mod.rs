//! Hosting sites: where a remote's repository is on the web, and what is read from and written to such a site.

pub mod description;
pub mod issues;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

/// Sites refuse addresses much longer than this.
const LONGEST_ADDRESS: usize = 7000;

#[derive(Debug, Clone, PartialEq)]
pub struct Remote {
    /// Git reaches it by SSH, so its host may be an alias.
    pub by_ssh: bool,
    scheme: &'static str,
    pub host: String,
    /// As in "owner/name".
    pub path: String,
}

impl Remote {
    /// None for a folder. A name and password in the address are dropped.
    pub fn of(remote: &str) -> Option<Self> {
        let (scheme, (authority, path)) = match remote.split_once("://") {
            Some((scheme, rest)) => (scheme, rest.split_once('/')?),
            // One letter is a drive.
            None => ("ssh", remote.split_once(':').filter(|parts| parts.0.len() > 1)?),
        };
        let by_ssh = !scheme.starts_with("http");
        let host = authority.rsplit('@').next()?;
        let (scheme, host) = match scheme {
            "https" => ("https", host),
            "http" => ("http", host),
            // Their port is not the site's.
            "ssh" | "git" => ("https", host.split(':').next()?),
            _ => return None,
        };
        let path = path.trim_matches('/').trim_end_matches(".git");
        let plain = host.starts_with(char::is_alphanumeric)
            && host.chars().all(|letter| letter.is_alphanumeric() || "-.:_".contains(letter));
        (plain && !path.is_empty()).then(|| Self {
            by_ssh,
            scheme,
            host: host.to_owned(),
            path: path.to_owned(),
        })
    }

    pub fn site(&self) -> String {
        format!("{}://{}", self.scheme, self.host)
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.host, self.path)
    }

    /// The page that offers `branch` of `from`, which may be a fork, to this repository's `trunk`. The title and the
    /// body are filled in, where the site takes them and the body fits.
    pub fn compare_page(
        &self,
        trunk: &str,
        (from, branch): (&Self, &str),
        title: &str,
        body: &str,
    ) -> String {
        let [trunk, branch, title, body] =
            [trunk, branch, title, body].map(|text| utf8_percent_encode(text, ESCAPED).to_string());
        // GitLab and Bitbucket have the page in the fork, and the others in the repository that it is offered to.
        let (repository, page, body) = if self.host.contains("gitlab") {
            let field = |name, value| format!("merge_request%5B{name}%5D={value}");
            let fields =
                [field("source_branch", branch), field("target_branch", trunk), field("title", title)];
            (
                from,
                format!("-/merge_requests/new?{}", fields.join("&")),
                format!("&{}", field("description", body)),
            )
        } else if self.host == "bitbucket.org" {
            (from, format!("pull-requests/new?source={branch}&dest={trunk}"), String::new())
        } else {
            let owner = from.path.split('/').next().filter(|_| from.path != self.path);
            let head = owner.map_or(branch.clone(), |owner| format!("{owner}:{branch}"));
            (self, format!("compare/{trunk}...{head}?expand=1&title={title}"), format!("&body={body}"))
        };
        let address = format!("{}://{}/{page}", repository.scheme, repository.name());
        if address.len() + body.len() > LONGEST_ADDRESS { address } else { address + &body }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_names_one_site_and_a_folder_names_none() {
        for remote in [
            "https://forge.example/acme/shop.git",
            "https://me:word@forge.example/acme/shop/",
            "git@forge.example:acme/shop.git",
            "ssh://git@forge.example:2222/acme/shop",
        ] {
            assert_eq!(Remote::of(remote).unwrap().name(), "forge.example/acme/shop", "{remote}");
        }
        for folder in ["/srv/shop.git", "../a:b", "C:\\shop", "file:///srv/shop", "-x:y"] {
            assert_eq!(Remote::of(folder), None, "{folder}");
        }
    }

    #[test]
    fn words_stay_words_in_the_address_and_a_long_body_is_left_out() {
        let page = |remote, body: &str| {
            let remote = Remote::of(remote).unwrap();
            remote.compare_page("main", (&remote, "agent/登"), "A&b", body)
        };
        let plain = "https://forge.example/a/b/compare/main...agent/%E7%99%BB?expand=1&title=A%26b";
        assert_eq!(page("git@forge.example:a/b", "# x"), format!("{plain}&body=%23%20x"));
        assert_eq!(page("git@forge.example:a/b", &"x".repeat(9000)), plain);
        let gitlab = page("git@gitlab.example:a/b", "x");
        assert!(
            gitlab.contains("/a/b/-/merge_requests/new?merge_request%5Bsource_branch%5D=agent/"),
            "{gitlab}"
        );
    }
}
