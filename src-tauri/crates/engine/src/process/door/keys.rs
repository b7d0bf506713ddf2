//! Keys, and the stand-ins that a process holds in their place.
//!
//! A stand-in is replaced only in a header that carries credentials. Anywhere else a server might quote it back, as
//! in "unknown model", and so hand the process the key.

use std::hash::{BuildHasher, RandomState};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::body::Bytes;
use hyper::header::{HeaderMap, HeaderValue};
use nodgate_core::hosts::Target;
use serde::{Deserialize, Serialize};

const SHORTEST_STAND_IN: usize = 24;
const CREDENTIAL_WORDS: [&str; 5] = ["auth", "key", "password", "secret", "token"];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub(super) value: String,
    pub stand_in: String,
    /// The patterns of the only hosts that get it.
    pub hosts: Vec<String>,
    /// Those of them that were not named as speaking TLS. No other gets it in the clear, unless it is this computer.
    pub plain_hosts: Vec<String>,
    /// Its registry takes it as a part of the address.
    pub is_in_path: bool,
    /// The person named its header, which may be called anything.
    pub is_in_any_header: bool,
    /// It is an AWS secret key: no request carries it, and the door signs them with it.
    pub signs: bool,
    /// The replies of its hosts say how many tokens they used.
    pub is_for_model: bool,
}

impl std::fmt::Debug for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Key").field("hosts", &self.hosts).finish_non_exhaustive()
    }
}

impl Key {
    /// A shorter value is an ordinary word, such as local servers take, and gets no stand-in.
    pub const SHORTEST: usize = 8;

    /// With a new stand-in, which is no shorter than the key so that it can take the key's place in a reply.
    pub fn new(value: &str) -> Self {
        let random = std::iter::repeat_with(|| format!("{:016x}", RandomState::new().hash_one(())));
        let letters = "standin".chars().chain(random.flat_map(|part| part.chars().collect::<Vec<_>>()));
        let stand_in = letters.take(value.len().max(SHORTEST_STAND_IN)).collect();
        Self { value: value.to_owned(), stand_in, ..Self::default() }
    }

    /// Whether a header of this name carries credentials.
    pub fn may_be_in(header: &str) -> bool {
        CREDENTIAL_WORDS.iter().any(|word| header.to_ascii_lowercase().contains(word))
    }

    pub fn is(&self, value: &str) -> bool {
        self.value == value
    }

    pub(super) fn is_for(&self, target: &Target) -> bool {
        self.hosts.iter().any(|host| target.is_covered_by(host))
    }

    pub(super) fn may_go_in_the_clear(&self, target: &Target) -> bool {
        target.is_loopback() || self.plain_hosts.iter().any(|host| target.is_covered_by(host))
    }

    pub(super) fn add_to_headers(&self, headers: &mut HeaderMap) {
        for (name, value) in headers.iter_mut().filter(|_| !self.signs) {
            let carries_credentials = self.is_in_any_header || Self::may_be_in(name.as_str());
            if let Some(real) =
                value.to_str().ok().filter(|_| carries_credentials).and_then(|text| self.added_to(text))
            {
                *value = real;
            }
        }
    }

    fn added_to(&self, text: &str) -> Option<HeaderValue> {
        let add =
            |text: &str| text.contains(&self.stand_in).then(|| text.replacen(&self.stand_in, &self.value, 1));
        let in_basic = || {
            let (scheme, encoded) = text.split_once(' ')?;
            let sign_in = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
            Some(format!("{scheme} {}", BASE64_STANDARD.encode(add(&sign_in)?)))
        };
        add(text).or_else(in_basic)?.parse().ok()
    }

    pub(super) fn add_to_path(&self, path: &mut String) {
        if self.is_in_path {
            *path = path.replacen(&self.stand_in, &self.value, 1);
        }
    }

    /// The piece keeps its length.
    pub(super) fn take_from(&self, piece: Bytes) -> Bytes {
        let places: Vec<_> = memchr::memmem::find_iter(&piece, &self.value).collect();
        if places.is_empty() {
            return piece;
        }
        let mut bytes = Vec::from(piece);
        for at in places {
            bytes[at..][..self.value.len()].copy_from_slice(&self.stand_in.as_bytes()[..self.value.len()]);
        }
        bytes.into()
    }

    pub(super) fn take_from_headers(&self, headers: &mut HeaderMap) {
        for value in headers.values_mut() {
            if let Ok(without) =
                HeaderValue::from_bytes(&self.take_from(Bytes::copy_from_slice(value.as_bytes())))
            {
                *value = without;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_goes_only_where_credentials_go_and_does_not_come_back() {
        let key = Key::new("plum-and-pear");
        let basic = |password: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("me:{password}")));
        let sent = |name: &'static str, value: &str| {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            key.add_to_headers(&mut headers);
            headers[name].to_str().unwrap().to_owned()
        };
        assert_eq!(sent("x-api-key", &key.stand_in), "plum-and-pear");
        assert_eq!(sent("authorization", &format!("Bearer {}", key.stand_in)), "Bearer plum-and-pear");
        assert_eq!(sent("authorization", &basic(&key.stand_in)), basic("plum-and-pear"));
        assert_eq!(sent("anthropic-beta", &key.stand_in), key.stand_in);
        let mut path = format!("/models/{}", key.stand_in);
        key.add_to_path(&mut path);
        assert!(path.ends_with(&key.stand_in));

        let quoted = key.take_from("bad key plum-and-pear.".into());
        assert_eq!(quoted, format!("bad key {}.", &key.stand_in[..13]));
        assert_ne!(key.stand_in, Key::new("plum-and-pear").stand_in);
    }
}
