//! States and kinds as people are told them. In English that is as JSON spells them.

use serde::Serialize;
use serde_json::{Value, json};

use crate::*;

pub trait Word: Serialize {
    fn word(&self) -> Text {
        Text::message(json!(self).as_str().unwrap_or_default().to_owned(), [])
    }
}

macro_rules! words {
    ($($noun:ty),*) => {
        $(impl Word for $noun {})*

        /// The schema of each type that has words, for the test of the catalogues.
        pub fn word_schemas() -> Vec<Value> {
            vec![$(schemars::schema_for!($noun).into()),*]
        }
    };
}

words!(
    ChangeKind,
    Classification,
    ItemKind,
    PlanStatus,
    Role,
    RunState,
    Severity,
    TaskState,
    Verdict,
    BackgroundJobState
);
