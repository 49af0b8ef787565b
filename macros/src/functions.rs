//! The functions of a declaration: the forms that they may have, and the methods that they become.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, ItemFn, Result, ReturnType};

use crate::parse::Field;

/// A function's arguments, whether the last may be left out, and its result.
fn form(function: &ItemFn) -> (&'static [&'static str], bool, &'static str) {
    match function.sig.ident.to_string().as_str() {
        "identity" => (&[], false, "State"),
        "first" => (&["x: V", "at: At"], true, "State"),
        "step" => (&["state: State", "x: V", "at: At"], true, "State"),
        "step_packed" => (&["state: State", "x: Packed"], false, "State"),
        "merge" => (&["a: State", "b: State"], false, "State"),
        "finish" => (&["state: State", "count: Lane"], true, "Output"),
        "to_rescue" => (&["state: State", "count: Lane"], true, "Rescued"),
        _ => (&["state: State", "count: Lane"], true, "bool"),
    }
}

pub fn check_signature(function: &ItemFn) -> Result<()> {
    let (sig, (arguments, last_is_optional, result)) = (&function.sig, form(function));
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

/// The method of `Fold` or `Reduction`, with its placeholders still in it. Where the method gets the
/// op's parameters, each of `fields` becomes a variable.
pub fn method(function: &ItemFn, fields: &[Field], has_two_parts: bool) -> TokenStream {
    let (ItemFn { attrs, sig, block, .. }, (full, last_is_optional, _)) =
        (function, form(function));
    let (name, result, mut prelude) = (&sig.ident, &sig.output, TokenStream::new());
    let mut arguments: Vec<_> = sig.inputs.iter().map(|argument| quote!(#argument)).collect();
    if let Some(index) = full.iter().position(|&argument| argument == "x: V") {
        let (given, span) = (&sig.inputs[index], sig.inputs[index].span());
        let x = if has_two_parts {
            quote_spanned!(span=> (__x[0], __x[1]))
        } else {
            quote_spanned!(span=> __x[0])
        };
        arguments[index] = quote_spanned!(span=> __x: &[V]);
        prelude = quote!(let #given = #x;);
    }
    if arguments.len() < full.len() {
        arguments.push(if full.contains(&"at: At") { quote!(_: At) } else { quote!(_: Lane) });
    }
    if last_is_optional {
        arguments.push(quote!(__params: &__lanefold::Params));
        let variables = fields.iter().enumerate().map(|(index, Field { name, ty, .. })| {
            quote!(#[allow(unused_variables)] let #name = <#ty as __lanefold::Param>::from_word(__params.0[#index]);)
        });
        prelude = quote!(#(#variables)* #prelude);
    }
    let generics = match name.to_string().as_str() {
        "step_packed" => quote!(<__S: __lanefold::Blocks, __T: __lanefold::Stored>),
        "identity" | "first" | "step" | "merge" => quote!(<__S: __lanefold::Simd>),
        _ => quote!(),
    };
    let statements = &block.stmts;
    let body = quote_spanned!(block.span()=> { #prelude #(#statements)* });
    quote_spanned!(name.span()=> #(#attrs)* #[inline(always)] fn #name #generics(#(#arguments),*) #result #body)
}
