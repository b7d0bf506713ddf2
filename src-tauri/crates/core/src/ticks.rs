//! What the person has unticked in a project. It outlasts a run: each sheet starts from it, and only a tick on a
//! sheet, or a yes to a question, takes a path out again.

use std::collections::BTreeSet;

use crate::names::may_be_within;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ticks {
    pub unticked: BTreeSet<String>,
    /// The project's tree when the latest accepted sheet was drawn up. The person has seen what it holds.
    pub seen: Option<String>,
}

impl Ticks {
    /// `shown` is what a sheet had unticked, and `chosen` what was when the person accepted it. Whatever they
    /// unticked on another sheet meanwhile stays so.
    pub fn take_choice(&mut self, shown: &[String], chosen: &[String]) {
        self.unticked.retain(|path| !shown.contains(path));
        self.unticked.extend(chosen.iter().cloned());
    }
}

pub fn is_unticked<'a>(path: &str, unticked: impl IntoIterator<Item = &'a String>) -> bool {
    unticked.into_iter().any(|out| may_be_within(path, out))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheet_ticks_only_what_it_showed_unticked() {
        let paths = |paths: &str| paths.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let mut ticks = Ticks { unticked: paths("hr meanwhile").into_iter().collect(), seen: None };
        ticks.take_choice(&paths("hr"), &paths("hr/pay.csv new"));
        assert_eq!(Vec::from_iter(ticks.unticked), paths("hr/pay.csv meanwhile new"));
    }
}
