//! Replaces the short type names of a declaration with what they stand for in one impl.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

use crate::types::Type;

/// Replaces each name that has a `meaning`, unless it is a later segment of a path.
fn replace(tokens: TokenStream, meaning: &impl Fn(&Ident) -> Option<TokenStream>) -> TokenStream {
    let mut colons = 0;
    let replace_token = |token: TokenTree| {
        let is_in_path = colons == 2;
        colons = if matches!(&token, TokenTree::Punct(it) if it.as_char() == ':') {
            colons + 1
        } else {
            0
        };
        match token {
            TokenTree::Group(group) => {
                let mut replaced = Group::new(group.delimiter(), replace(group.stream(), meaning));
                replaced.set_span(group.span());
                replaced.into_token_stream()
            }
            TokenTree::Ident(name) if !is_in_path => {
                meaning(&name).unwrap_or_else(|| quote!(#name))
            }
            other => other.into(),
        }
    };
    tokens.into_iter().map(replace_token).collect()
}

/// A type from the table of types, for one element type.
pub fn resolve(ty: &TokenStream, element: Type, private: &TokenStream) -> TokenStream {
    replace(ty.clone(), &|name| {
        Some(element.resolve(&name.to_string())?.tokens(private, name.span()))
    })
}

/// What a function of a total returns, whose vectors and masks may have any lanes.
pub fn any_lanes(ty: TokenStream) -> TokenStream {
    replace(ty, &|name| match name.to_string().as_str() {
        "V" => Some(quote_spanned!(name.span()=> __lanefold::Vector<__S, _>)),
        "Mask" => Some(quote_spanned!(name.span()=> __lanefold::Mask<__S, _>)),
        _ => None,
    })
}

/// A function of a `normalize op`, whose `V` has lanes of `vectors`, and whose map has lanes of `lane`.
pub fn with_lanes(function: TokenStream, vectors: &TokenStream, lane: &TokenStream) -> TokenStream {
    replace(function, &|name| match name.to_string().as_str() {
        "V" => Some(quote_spanned!(name.span()=> __lanefold::Vector::<__S, #vectors>)),
        "Lane" => Some(lane.clone()),
        _ => None,
    })
}

/// lanefold's hidden module, by the name that it has among an op's impls.
pub fn private(span: Span) -> TokenStream {
    quote_spanned!(span=> __lanefold)
}

/// The names in a fold's functions, or with an `element`, in those of a total.
pub struct Placeholders {
    pub fold: TokenStream,
    pub lane: Type,
    pub element: Option<Type>,
    /// Whether vectors are plain numbers, and not those of a backend that the method is generic over.
    pub is_scalar: bool,
}

impl Placeholders {
    /// Replacements take the span of what they replace, so that errors point into the declaration.
    pub fn substitute(&self, tokens: TokenStream) -> TokenStream {
        replace(tokens, &|name| self.meaning(name))
    }

    fn meaning(&self, name: &Ident) -> Option<TokenStream> {
        let (span, fold) = (name.span(), &self.fold);
        let (private, name) = (&private(span), name.to_string());
        let (lane, element) =
            (self.lane.tokens(private, span), self.element.map(|it| it.tokens(private, span)));
        let backend = if self.is_scalar {
            quote_spanned!(span=> #private::Scalar)
        } else {
            quote_spanned!(span=> __S)
        };
        Some(match (name.as_str(), element) {
            ("Lane", _) => lane,
            ("V", _) => quote_spanned!(span=> #private::Vector::<#backend, #lane>),
            ("At", _) => quote_spanned!(span=> #private::Position::<#backend, #lane>),
            ("State", _) => quote_spanned!(span=> #private::State::<#fold, #backend, #lane>),
            ("Packed", None) => quote_spanned!(span=> #private::Packed::<__S, __T>),
            ("Output", Some(_)) => quote_spanned!(span=> __Output),
            ("Retried", Some(element)) => {
                quote_spanned!(span=> #private::Total::<__Retry, #element>)
            }
            ("Element" | "Real", Some(_)) => self.element?.resolve(&name)?.tokens(private, span),
            _ => return None,
        })
    }
}
