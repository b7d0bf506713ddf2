//! The addresses of a project's pages. Each is a path on the preview's own server, in one spelling.

use std::sync::LazyLock;

use regex::Regex;
use url::{Position, Url};

use crate::risk;

/// How many pages are compared for one change.
pub const MOST_PAGES: usize = 12;
const LONGEST: usize = 500;

/// `None` for an address on another site.
pub fn normal(address: &str) -> Option<String> {
    let address = Some(address.trim()).filter(|address| (1..=LONGEST).contains(&address.len()))?;
    let url = Url::parse("http://localhost/").ok()?.join(address).ok()?;
    let is_own = url.scheme() == "http" && matches!(url.host_str()?, "localhost" | "127.0.0.1");
    let path =
        url.path().strip_suffix("/index.html").map_or(url.path().to_owned(), |folder| format!("{folder}/"));
    // Any other fragment is a place on a page rather than a page.
    let is_route = url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!']));
    let rest =
        &url[Position::AfterPath..if is_route { Position::AfterFragment } else { Position::AfterQuery }];
    (is_own && !path.starts_with("//")).then(|| path + rest)
}

/// Where a file is served, if it is a page: plain HTML, or a route of Next.js, Nuxt, Astro or SvelteKit.
pub fn of_file(path: &str) -> Option<String> {
    static ROUTES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        [
            r"^(?:src/)?app/(.*)page\.(?:[jt]sx?|mdx)$",
            r"^src/routes/(.*)\+page\.svelte$",
            r"^(?:src/)?pages/((?:[a-z0-9-]+/)*?(?:[a-z0-9-]+?)??)(?:\bindex)?\.(?:[jt]sx|vue|astro|mdx)$",
            r"^(?:public/|static/)?(.*\.html)$",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        .into()
    });
    const NOT_SERVED: [&str; 8] =
        ["templates", "views", "partials", "includes", "layouts", "vendor", "api", "src"];
    let route = ROUTES.iter().find_map(|route| route.captures(path))?.get(1)?.as_str();
    let parts: Vec<_> = route.split('/').filter(|part| !part.is_empty() && !part.starts_with('(')).collect();
    let is_page = |part: &&str| !NOT_SERVED.contains(part) && !part.starts_with(['[', '_', '.', '@']);
    (parts.iter().all(is_page) && !risk::is_test(path)).then(|| normal(&format!("/{}", parts.join("/"))))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_stays_on_the_previews_server() {
        for (given, address) in [
            ("index.html", Some("/")),
            ("http://localhost:5173/shop/index.html?page=2#top", Some("/shop/?page=2")),
            ("/#/basket", Some("/#/basket")),
            ("../../notes", Some("/notes")),
            ("//example.com/", None),
            ("javascript:alert(1)", None),
            (" ", None),
        ] {
            assert_eq!(normal(given).as_deref(), address, "{given}");
        }
    }

    #[test]
    fn a_page_is_found_from_its_file() {
        for (path, address) in [
            ("menu.html", Some("/menu.html")),
            ("public/shop/index.html", Some("/shop/")),
            ("src/app/(shop)/basket/page.tsx", Some("/basket")),
            ("app/page.tsx", Some("/")),
            ("pages/index.vue", Some("/")),
            ("src/pages/blog/about.astro", Some("/blog/about")),
            ("src/routes/hours/+page.svelte", Some("/hours")),
            ("app/posts/[id]/page.tsx", None),
            ("shop/templates/base.html", None),
            ("tests/page.html", None),
            ("style.css", None),
        ] {
            assert_eq!(of_file(path).as_deref(), address, "{path}");
        }
    }
}
