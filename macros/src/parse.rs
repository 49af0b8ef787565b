//! The syntax of declarations. What they mean is checked in `validate`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, ItemFn, Result, Token, Type, Visibility, braced};

mod keyword {
    syn::custom_keyword!(also);
    syn::custom_keyword!(broadcast);
    syn::custom_keyword!(list);
    syn::custom_keyword!(many);
    syn::custom_keyword!(normalize);
    syn::custom_keyword!(op);
    syn::custom_keyword!(pair);
    syn::custom_keyword!(types);
}

/// `ROOT;`, then `list NAME;` if the ops are built in and public, and then the ops.
pub struct Family {
    /// `crate`, or from a user's crate `$crate`.
    pub root: TokenTree,
    pub list: Option<Ident>,
    pub ops: Vec<Op>,
}

/// The word before `op`, if there is one.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Single,
    Pair,
    Many,
    Broadcast,
    Normalize,
}

/// `pub op Name { .. }`
pub struct Op {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub kind: Kind,
    pub name: Ident,
    /// `Name(factor)`, for a broadcast op that holds one number of any type.
    pub factor: Option<Ident>,
    pub slice_function: Option<SliceFunction>,
    pub fields: Vec<Field>,
    /// The op's own body, and then each `also { .. }`, which is how it reduces more types.
    pub bodies: Vec<Body>,
}

pub struct Body {
    pub span: Span,
    pub arms: Vec<Arm>,
    pub settings: Vec<(Ident, TokenStream)>,
    pub functions: Vec<ItemFn>,
}

/// `pub fn name;`
pub struct SliceFunction {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
}

/// `pub name: Type;`, or with a default `pub name: Type = value;`
pub struct Field {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    pub ty: Type,
    pub default: Option<Expr>,
}

/// `u8 | u16 => { lane: u32, output: Wide }`
pub struct Arm {
    pub elements: Punctuated<Ident, Token![|]>,
    pub choices: Vec<(Ident, TokenStream)>,
}

impl Parse for Family {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (root, mut list): (TokenTree, _) = (input.parse()?, None);
        input.parse::<Token![;]>()?;
        if root.to_string() == "crate" && input.parse::<Option<keyword::list>>()?.is_some() {
            list = Some(input.parse()?);
            input.parse::<Token![;]>()?;
        }
        let mut ops = Vec::new();
        while !input.is_empty() {
            ops.push(input.parse()?);
        }
        Ok(Self { root, list, ops })
    }
}

impl Parse for Op {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let kind = if input.parse::<Option<keyword::pair>>()?.is_some() {
            Kind::Pair
        } else if input.parse::<Option<keyword::many>>()?.is_some() {
            Kind::Many
        } else if input.parse::<Option<keyword::broadcast>>()?.is_some() {
            Kind::Broadcast
        } else if input.parse::<Option<keyword::normalize>>()?.is_some() {
            Kind::Normalize
        } else {
            Kind::Single
        };
        input.parse::<keyword::op>()?;
        let (name, mut factor): (Ident, _) = (input.parse()?, None);
        if kind == Kind::Broadcast && input.peek(syn::token::Paren) {
            let inside;
            syn::parenthesized!(inside in input);
            factor = Some(inside.parse()?);
        }
        let (span, fields, bodies) = (name.span(), Vec::new(), Vec::new());
        let mut op = Self {
            attributes,
            visibility,
            kind,
            name,
            factor,
            slice_function: None,
            fields,
            bodies,
        };
        op.parse_body(input, span)?;
        Ok(op)
    }
}

impl Op {
    fn parse_body(&mut self, input: ParseStream<'_>, span: Span) -> Result<()> {
        let entries;
        braced!(entries in input);
        let index = self.bodies.len();
        self.bodies.push(Body { span, arms: vec![], settings: vec![], functions: vec![] });
        while !entries.is_empty() {
            self.parse_entry(&entries, index)?;
        }
        Ok(())
    }

    fn parse_entry(&mut self, input: ParseStream<'_>, body: usize) -> Result<()> {
        let (attributes, body) = (input.call(Attribute::parse_outer)?, &mut self.bodies[body]);
        if input.peek(Token![fn]) {
            let mut function: ItemFn = input.parse()?;
            function.attrs.splice(..0, attributes);
            body.functions.push(function);
        } else if input.parse::<Option<Token![pub]>>()?.is_some() {
            self.parse_public(input, attributes)?;
        } else if let Some(attribute) = attributes.first() {
            return Err(syn::Error::new_spanned(
                attribute,
                "only functions and fields take attributes",
            ));
        } else if input.parse::<Option<keyword::types>>()?.is_some() {
            let arms;
            braced!(arms in input);
            body.arms.extend(arms.parse_terminated(Arm::parse, Token![,])?);
        } else if let Some(also) = input.parse::<Option<keyword::also>>()? {
            self.parse_body(input, also.span)?;
        } else {
            let name: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            let value = if name == "fold" || name == "state" {
                input.parse::<Type>()?.into_token_stream()
            } else {
                input.parse::<Expr>()?.into_token_stream()
            };
            body.settings.push((name, value));
            input.parse::<Token![;]>()?;
        }
        Ok(())
    }

    /// A slice function or a field, after its `pub`.
    fn parse_public(&mut self, input: ParseStream<'_>, attributes: Vec<Attribute>) -> Result<()> {
        let (is_function, name) =
            (input.parse::<Option<Token![fn]>>()?.is_some(), input.parse::<Ident>()?);
        if !is_function {
            input.parse::<Token![:]>()?;
            let (ty, has_default) = (input.parse()?, input.parse::<Option<Token![=]>>()?.is_some());
            let default = has_default.then(|| input.parse()).transpose()?;
            self.fields.push(Field { attributes, name, ty, default });
        } else if self.slice_function.is_none() {
            self.slice_function = Some(SliceFunction { attributes, name });
        } else {
            return Err(syn::Error::new(name.span(), "an op has only one slice function"));
        }
        input.parse::<Token![;]>().map(drop)
    }
}

impl Parse for Arm {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let elements = Punctuated::parse_separated_nonempty(input)?;
        input.parse::<Token![=>]>()?;
        let choices;
        braced!(choices in input);
        let choice = |input: ParseStream<'_>| {
            let name = input.parse()?;
            input.parse::<Token![:]>()?;
            Ok((name, input.parse::<Type>()?.into_token_stream()))
        };
        let choices = choices.parse_terminated(choice, Token![,])?.into_iter().collect();
        Ok(Self { elements, choices })
    }
}
