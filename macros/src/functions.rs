//! The functions of a declaration: the forms that they may have, and the methods that they become.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, ItemFn, Result, ReturnType};

use crate::Dialect;
use crate::parse::Field;
use crate::validate::Op;

/// A function's arguments, whether the last may be left out, and its result.
fn form(function: &ItemFn, is_pair: bool) -> (&'static [&'static str], bool, &'static str) {
    match (function.sig.ident.to_string().as_str(), is_pair) {
        ("apply", _) => (&["a: V", "b: V"], false, "V"),
        ("identity", _) => (&[], false, "State"),
        ("first", false) => (&["x: V", "at: At"], true, "State"),
        ("first", true) => (&["x: V", "y: V"], false, "State"),
        ("step", false) => (&["state: State", "x: V", "at: At"], true, "State"),
        ("step", true) => (&["state: State", "x: V", "y: V", "gap: V"], true, "State"),
        ("step_packed", false) => (&["state: State", "x: Packed"], false, "State"),
        ("step_packed", true) => (&["state: State", "x: Packed", "y: Packed"], false, "State"),
        ("merge", _) => (&["a: State", "b: State"], false, "State"),
        ("finish", _) => (&["state: State", "count: Lane"], true, "Output"),
        ("to_rescue", _) => (&["state: State", "count: Lane"], true, "Rescued"),
        ("excess", _) => (&["state: State", "count: Lane"], true, "Ordering"),
        _ => (&["state: State", "count: Lane"], true, "bool"),
    }
}

pub fn check_signature(function: &ItemFn, is_pair: bool, dialect: Dialect) -> Result<()> {
    let (sig, (mut arguments, mut last_is_optional, result)) =
        (&function.sig, form(function, is_pair));
    if let ([public @ .., "gap: V"], Dialect::Public) = (arguments, dialect) {
        (arguments, last_is_optional) = (public, false);
    }
    let fits = (arguments.len() - usize::from(last_is_optional)..=arguments.len())
        .contains(&sig.inputs.len())
        && sig.inputs.iter().all(|argument| matches!(argument, FnArg::Typed(_)))
        && sig.generics.params.is_empty()
        && !matches!(sig.output, ReturnType::Default);
    if fits {
        return Ok(());
    }
    let optional = if last_is_optional { ", with or without the last argument" } else { "" };
    let message =
        format!("expected `fn {}({}) -> {result}`{optional}", sig.ident, arguments.join(", "));
    Err(Error::new_spanned(sig, message))
}

/// The count of elements that a function of a total takes, if it does.
pub fn count(ending: &ItemFn) -> Option<&FnArg> {
    ending.sig.inputs.iter().nth(1)
}

/// What an argument of the given `role` is made of, if it comes from the kernel's list of streams.
pub fn from_streams(role: &str, given: &FnArg, has_two_parts: bool) -> Option<TokenStream> {
    let span = given.span();
    Some(match (role.split(':').next()?, has_two_parts) {
        ("x", false) => quote_spanned!(span=> __x[0]),
        ("y", false) => quote_spanned!(span=> __x[1]),
        ("x", true) => quote_spanned!(span=> (__x[0], __x[1])),
        ("y", true) => quote_spanned!(span=> (__x[2], __x[3])),
        ("gap", _) => quote_spanned!(span=> __lanefold::gap(__x)),
        _ => return None,
    })
}

/// Each of the op's fields as a variable, from a method's parameters.
pub fn variables(op: &Op) -> TokenStream {
    let each = op.fields.iter().enumerate().map(|(index, Field { name, ty, .. })| {
        quote!(#[allow(unused_variables)] let #name = <#ty as __lanefold::Param>::from_word(__params.0[#index]);)
    });
    each.collect()
}

/// The method of `Fold` or `Reduction`, with its placeholders still in it. Where the method gets the
/// op's parameters, each of its fields becomes a variable.
pub fn method(function: &ItemFn, op: &Op, has_two_parts: bool) -> TokenStream {
    let (ItemFn { attrs, sig, block, .. }, (roles, ..)) = (function, form(function, op.is_pair));
    let (name, result) = (&sig.ident, &sig.output);
    let (mut arguments, mut prelude) = (Vec::new(), TokenStream::new());
    for (&role, given) in roles.iter().zip(&sig.inputs) {
        match from_streams(role, given, has_two_parts) {
            Some(value) => prelude.extend(quote!(let #given = #value;)),
            None => arguments.push(quote!(#given)),
        }
        match role {
            "x: V" => arguments.push(quote_spanned!(given.span()=> __x: &[V])),
            "x: Packed" => arguments.push(quote_spanned!(given.span()=> __x: &[Packed])),
            _ => {}
        }
    }

    let backend = quote!(<__S: __lanefold::Simd>);
    // The last argument before the parameters, with how many come before it.
    let (generics, optional) = match name.to_string().as_str() {
        "step_packed" => (quote!(<__S: __lanefold::Blocks, __T: __lanefold::Stored>), None),
        "identity" | "merge" => (backend, None),
        "first" => (backend, Some((1, quote!(_: At)))),
        "step" => (backend, Some((2, quote!(_: At)))),
        _ => (quote!(), Some((1, quote!(_: Lane)))),
    };
    if let Some((before, unused)) = optional {
        arguments.extend((arguments.len() == before).then_some(unused));
        arguments.push(quote!(__params: &__lanefold::Params));
        let variables = variables(op);
        prelude = quote!(#variables #prelude);
    }
    let statements = &block.stmts;
    let mut body = quote_spanned!(block.span()=> { #prelude #(#statements)* });
    if ["first", "step", "merge"].iter().any(|it| name == it) {
        // A kernel has many copies of these, which must not each take stack in an unoptimised build.
        body = quote_spanned!(block.span()=> {
            <__S as __lanefold::Backend>::frame(#[inline(always)] move || #result #body)
        });
    }
    quote_spanned!(name.span()=> #(#attrs)* #[inline(always)] fn #name #generics(#(#arguments),*) #result #body)
}
