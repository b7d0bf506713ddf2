//! What is stored, in format 3. The working types have no shape on disk of their own: each is written and read as its
//! record here, and the compiler refuses a change to one until its record says what that means for stored data.
//!
//! Within a format, a record may only gain a field with `#[serde(default)]`, gain a variant, or keep a stored name
//! with `#[serde(rename)]`. Any other change is a new format, with a migration in the engine's store. The same holds
//! for the settings of a gate and for the protocol's nouns, which are stored as they are.

macro_rules! stored_as {
    ($($working:ty: $record:ident,)*) => {$(
        impl serde::Serialize for $working {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $record::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $working {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $record::deserialize(deserializer)
            }
        }
    )*};
}

mod background;
mod consent;
mod job;
mod run;
mod task;
