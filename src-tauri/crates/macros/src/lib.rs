//! `t!` and `text!`, which `nodgate_protocol` exports. They are procedural because `macro_rules!` cannot see the names
//! inside a string.

use std::collections::BTreeSet;

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, LitStr, Result, Token};

/// Text for a person, in the language in use. It is written like `format!`, but every placeholder has a name.
///
/// It gives a `String`, or a `&'static str` if the text has no braces.
#[proc_macro]
pub fn t(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(expand).unwrap_or_else(|error| error.into_compile_error().into())
}

/// The same as a `Text`, which is worded only when it is shown. Use it for whatever is stored.
#[proc_macro]
pub fn text(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(expand_unworded).unwrap_or_else(|error| error.into_compile_error().into())
}

struct Message {
    english: LitStr,
    values: Vec<(Ident, Expr)>,
}

impl Parse for Message {
    fn parse(input: ParseStream) -> Result<Self> {
        let (english, mut values) = (input.parse()?, Vec::new());
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            if !input.peek2(Token![=]) {
                return Err(input.error("write `name = value`, so that a translation can move it"));
            }
            let (name, _) = (input.parse()?, input.parse::<Token![=]>()?);
            values.push((name, input.parse()?));
        }
        Ok(Self { english, values })
    }
}

impl Message {
    /// Its placeholders, each with the arguments that make `format!` write its value.
    fn slots(&self) -> Result<Vec<(String, LitStr)>> {
        let text = self.english.value();
        // With the text's own span, a format finds the caller's variables.
        let span = self.english.span();
        let slots = placeholders(&text).map_err(|fault| Error::new(span, fault))?;
        let mut names = self.values.iter().map(|(name, _)| name);
        if let Some(unused) = names.find(|&name| !slots.iter().any(|slot| name == name_of(slot))) {
            return Err(Error::new(unused.span(), "the text has no such placeholder"));
        }
        Ok(slots.iter().map(|&slot| (slot.to_owned(), LitStr::new(&format!("{{{slot}}}"), span))).collect())
    }

    /// `body`, with the named values in scope.
    fn bind(&self, body: impl ToTokens) -> TokenStream {
        let (names, values): (Vec<_>, Vec<_>) = self.values.iter().map(|(name, value)| (name, value)).unzip();
        let bound = quote!(match (#(&(#values),)*) { (#(#names,)*) => #body });
        if names.is_empty() { body.into_token_stream() } else { bound }.into()
    }
}

fn expand(message: Message) -> Result<TokenStream> {
    let english = &message.english;
    let translated = quote!(::nodgate_protocol::language::translate(#english));
    let (slots, formats): (Vec<_>, Vec<_>) = message.slots()?.into_iter().unzip();
    if !english.value().contains(['{', '}']) {
        return Ok(translated.into());
    }
    let values = quote!(&[#((#slots, ::core::format_args!(#formats))),*]);
    Ok(message.bind(quote!(::nodgate_protocol::language::fill(#translated, #values))))
}

fn expand_unworded(message: Message) -> Result<TokenStream> {
    let english = &message.english;
    let values = message.slots()?.into_iter().map(|(slot, format)| {
        if slot.contains(':') {
            return quote!((#slot, ::std::format!(#format).into()));
        }
        let name = Ident::new(&slot, english.span());
        quote!((#slot, {
            use ::nodgate_protocol::text::OtherValue as _;
            ::nodgate_protocol::text::Value(&#name).to_text()
        }))
    });
    Ok(message.bind(quote!(::nodgate_protocol::Text::message(#english, [#(#values),*]))))
}

fn name_of(slot: &str) -> &str {
    slot.split(':').next().unwrap_or(slot)
}

/// What stands between each pair of braces, such as `cost:.2`.
fn placeholders(text: &str) -> std::result::Result<BTreeSet<&str>, &'static str> {
    let (mut rest, mut slots) = (text, BTreeSet::new());
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        rest = match (after.strip_prefix(brace), after.split_once('}')) {
            (Some(after), _) => after,
            (None, Some((slot, after))) if brace == "{" => {
                if !slot.starts_with(|first: char| first.is_alphabetic()) {
                    return Err("every placeholder needs a name, so that a translation can move it");
                }
                slots.insert(slot);
                after
            }
            _ => return Err("a brace that is no placeholder is written twice"),
        };
    }
    Ok(slots)
}
