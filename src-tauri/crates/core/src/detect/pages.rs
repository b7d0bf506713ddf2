//! A site of static pages.

use super::files::Folder;
use super::{Guess, PYTHON};

pub fn guess(folder: &Folder) -> Option<Guess> {
    let preview = format!("{PYTHON} -m http.server --bind 127.0.0.1 $PORT");
    folder.has("index.html").then(|| Guess { preview: Some(preview), ..Guess::default() })
}
