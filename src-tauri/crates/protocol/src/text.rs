//! Text for a person that has no language yet. It is worded when it is displayed or sent to a client, so what is
//! stored follows a later change of language, and code that makes it need not know the language.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize, Serializer};

use crate::Lang;
use crate::language::{fill, translate};

type Key = Cow<'static, str>;

/// Made by [`text!`](crate::text!), or from a string that is the same in every language.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, ts_rs::TS, schemars::JsonSchema)]
#[ts(as = "String")]
#[schemars(with = "String", inline)]
pub struct Text(Form);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
enum Form {
    Literal(String),
    Message(Box<Message>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Message {
    /// With its placeholders. It is the key in the catalogues.
    english: Key,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<Key, Text>,
}

thread_local! {
    static IS_STORING: Cell<bool> = const { Cell::new(false) };
}

impl Text {
    pub fn message(english: impl Into<Key>, values: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        let values = values.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self(Form::Message(Box::new(Message { english: english.into(), values })))
    }

    /// Empty parts are left out.
    pub fn join(parts: impl IntoIterator<Item = Self>, separator: impl Into<Self>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        if parts.len() < 2 {
            return parts.pop().unwrap_or_default();
        }
        let slots: Vec<_> = (0..parts.len()).map(|place| format!("{{{place}}}")).collect();
        let mut values: BTreeMap<Key, _> =
            (0..).map(|place: u32| place.to_string().into()).zip(parts).collect();
        values.insert("separator".into(), separator.into());
        Self(Form::Message(Box::new(Message { english: slots.join("{separator}").into(), values })))
    }

    /// This sentence and the next.
    pub fn then(self, next: impl Into<Self>) -> Self {
        Self::join([self, next.into()], " ")
    }

    pub fn is_empty(&self) -> bool {
        matches!(&self.0, Form::Literal(text) if text.is_empty())
    }

    /// Without the space around it, and cut to this many bytes. Only what a person or an agent wrote can be that long.
    pub fn trimmed_to(self, bytes: usize) -> Self {
        let Form::Literal(text) = &self.0 else { return self };
        let text = text.trim();
        text[..text.floor_char_boundary(bytes)].into()
    }

    /// For an agent, a commit or a log.
    pub fn english(&self) -> String {
        Lang::En.scope(|| self.to_string())
    }

    /// Whatever `serialize` writes of a text keeps its placeholders, and so can be worded again.
    pub fn storing<T>(serialize: impl FnOnce() -> T) -> T {
        struct Restore(bool);
        impl Drop for Restore {
            fn drop(&mut self) {
                IS_STORING.set(self.0);
            }
        }
        let _restore = Restore(IS_STORING.replace(true));
        serialize()
    }
}

impl Default for Text {
    fn default() -> Self {
        String::new().into()
    }
}

impl Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Form::Literal(text) => formatter.pad(text),
            Form::Message(message) => {
                let values: Vec<_> = message.values.iter().map(|(name, value)| (&**name, value)).collect();
                formatter.pad(&fill(translate(&message.english), &values))
            }
        }
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if IS_STORING.get() { self.0.serialize(serializer) } else { serializer.collect_str(self) }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(Form::Literal(text))
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Text {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&Self> for Text {
    fn from(text: &Self) -> Self {
        text.clone()
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, english: &&str) -> bool {
        self.english() == *english
    }
}

/// How `text!` takes a placeholder's value: a text stays one, and anything else is written out.
#[doc(hidden)]
pub struct Value<'a, T>(pub &'a T);

#[doc(hidden)]
pub trait HoldsText {
    fn held(&self) -> &Text;
}

impl HoldsText for Text {
    fn held(&self) -> &Text {
        self
    }
}

impl HoldsText for crate::Error {
    fn held(&self) -> &Text {
        &self.message
    }
}

impl<T: HoldsText> HoldsText for &T {
    fn held(&self) -> &Text {
        T::held(self)
    }
}

impl<T: HoldsText> Value<'_, T> {
    pub fn to_text(&self) -> Text {
        self.0.held().clone()
    }
}

/// Rust takes this method only where the one above does not apply.
#[doc(hidden)]
pub trait OtherValue {
    fn to_text(&self) -> Text;
}

impl<T: Display> OtherValue for Value<'_, T> {
    fn to_text(&self) -> Text {
        self.0.to_string().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text;

    #[test]
    fn a_stored_text_is_worded_in_the_language_of_its_reader() {
        let reason = text!("The run was cancelled.");
        let made = text!("Withdrawn. {reason}", reason = &reason).then("{reason} as typed");
        let stored: Text =
            serde_json::from_str(&Text::storing(|| serde_json::to_string(&made)).unwrap()).unwrap();
        let sent = |lang: Lang| lang.scope(|| serde_json::to_value(&stored)).unwrap();

        assert_eq!(sent(Lang::En), "Withdrawn. The run was cancelled. {reason} as typed");
        let japanese = sent(Lang::Ja).as_str().unwrap().replace(" {reason} as typed", "");
        assert!(!japanese.contains(|letter: char| letter.is_ascii_alphabetic()), "{japanese}");
    }

    #[test]
    fn what_a_person_or_an_agent_wrote_is_never_translated() {
        assert_eq!(Lang::Ja.scope(|| Text::from("Rejected").to_string()), "Rejected");
    }
}
