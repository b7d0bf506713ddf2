//! What a browser finds wrong with a page, and why a page may have no picture.

use nodgate_protocol::{Text, text};
use serde::{Deserialize, Serialize};

const MOST_SHOWN: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum Fault {
    Script(String),
    Console(String),
    Request(String),
    /// A host that the page asked for, and that a preview cannot reach.
    Offline(String),
    /// The role of a control or picture that a screen reader cannot name.
    Unnamed(String),
    /// Text that stands out too little from its background.
    Contrast(String),
    NoTitle,
    NoLanguage,
    TooWide,
}

impl Fault {
    pub fn is_error(&self) -> bool {
        matches!(self, Self::Script(_) | Self::Console(_) | Self::Request(_))
    }

    pub fn is_barrier(&self) -> bool {
        !self.is_error() && !matches!(self, Self::Offline(_))
    }

    pub fn describe(&self) -> Text {
        match self {
            Self::Script(message) => text!("Script error: {message}"),
            Self::Console(message) => text!("Console error: {message}"),
            Self::Request(request) => text!("Failed request: {request}"),
            Self::Offline(host) => {
                text!("Pictures are taken without the network, so what comes from {host} is missing.")
            }
            Self::Unnamed(role) => text!("A screen reader has no name for this: {role}"),
            Self::Contrast(words) => text!("This text is hard to read against its background: {words}"),
            Self::NoTitle => text!("The page has no title"),
            Self::NoLanguage => text!("The page does not say what language it is in"),
            Self::TooWide => text!("The page is wider than a phone"),
        }
    }
}

/// Those of `after` that `before` has fewer of. An error that only repeats more often is not new.
pub fn new_in(after: &[Fault], before: &[Fault]) -> Vec<Fault> {
    let count = |faults: &[Fault], fault: &Fault| faults.iter().filter(|own| *own == fault).count();
    let mut new = Vec::new();
    for fault in after {
        let grew = matches!(fault, Fault::Unnamed(_)) && count(after, fault) > count(before, fault);
        if (grew || !before.contains(fault)) && !new.contains(fault) {
            new.push(fault.clone());
        }
    }
    new
}

pub fn describe(faults: &[Fault], is_wanted: fn(&Fault) -> bool) -> Vec<Text> {
    faults.iter().filter(|fault| is_wanted(fault)).take(MOST_SHOWN).map(Fault::describe).collect()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    NoBrowser,
    NoPreview,
    NoSandbox,
    SetupFailed,
    /// These three hold the last words of the program.
    Browser(String),
    PreviewEnded(String),
    PreviewSilent(String),
    Hangs,
    SignIn,
    Unfinished,
}

impl Obstacle {
    /// Follows "because".
    pub fn reason(&self) -> Text {
        let said = |reason: Text, words: &str| if words.is_empty() { reason } else { reason.then(words) };
        match self {
            Self::NoBrowser => text!(
                "no browser was found. Install Google Chrome, Microsoft Edge or Chromium, and the next change will have them."
            ),
            Self::NoPreview => text!("the project has no preview command."),
            Self::NoSandbox => text!(
                "a builder's commands run only in a sandbox, and where the project has a check or a preview."
            ),
            Self::SetupFailed => text!("the set-up command failed."),
            Self::Browser(words) => said(text!("the browser did not work."), words),
            Self::PreviewEnded(words) => said(text!("the preview command ended."), words),
            Self::PreviewSilent(words) => said(text!("the preview command served nothing in time."), words),
            Self::Hangs => text!("the page did not load."),
            Self::SignIn => text!("the page needs a sign-in."),
            Self::Unfinished => text!("it was cut short, or took too long."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_error_is_not_new_however_often_it_repeats_but_one_more_unnamed_button_is() {
        let (old, new) = (Fault::Console("old".into()), Fault::Script("new".into()));
        let button = Fault::Unnamed("button".into());
        let before = [old.clone(), button.clone()];
        let after = [old.clone(), old, new.clone(), new.clone(), button.clone(), button.clone()];
        assert_eq!(new_in(&after, &before), [new, button]);
    }
}
