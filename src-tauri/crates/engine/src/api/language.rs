//! `language/*`: the language that the person reads.

use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::runtime::Engine;
use crate::settings;

impl Handle<LanguageGet> for Engine {
    fn handle(&self, _: LanguageGet) -> Result<Language> {
        Ok(language::follow(&self.home))
    }
}

impl Handle<LanguageSet> for Engine {
    fn handle(&self, LanguageSet { chosen }: LanguageSet) -> Result<Language> {
        settings::edit(&self.home, |document, _| settings::set(document, "language", Some(chosen)))?;
        let language = language::follow(&self.home);
        self.refresh_tray()?;
        Ok(language)
    }
}
