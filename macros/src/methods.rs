//! The trait methods that the functions of a declaration become.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, ItemFn};

use crate::op::Op;
use crate::parse::Field;
use crate::placeholders::any_lanes;
use crate::signatures::form;

/// What an argument of the given `role` is made of, if it comes from the kernel's list of streams.
pub fn from_streams(role: &str, given: &FnArg, has_two_parts: bool) -> Option<TokenStream> {
    let span = given.span();
    Some(match (role.split(':').next()?, has_two_parts) {
        ("x", false) => quote_spanned!(span=> __x[0]),
        ("y", false) => quote_spanned!(span=> __x[1]),
        ("z", _) => quote_spanned!(span=> __x[2]),
        ("w", _) => quote_spanned!(span=> __x[3]),
        ("x", true) => quote_spanned!(span=> (__x[0], __x[1])),
        ("y", true) => quote_spanned!(span=> (__x[2], __x[3])),
        ("gap", _) => quote_spanned!(span=> __lanefold::gap(__x)),
        _ => return None,
    })
}

/// Each of the op's fields as a variable, from a method's parameters: symbolic, or a plain number.
pub fn variables(op: &Op, are_symbolic: bool, span: Span) -> TokenStream {
    let each = op.fields.iter().enumerate().map(|(index, Field { name, ty, .. })| {
        let index = syn::Index { span, ..index.into() };
        let mut value =
            quote_spanned!(span=> <#ty as __lanefold::Param>::from_word(__params.0[#index]));
        if are_symbolic {
            value = quote_spanned!(span=> __lanefold::Parameter::new(#index, #value));
        }
        quote_spanned!(span=> #[allow(unused_variables)] let #name = #value;)
    });
    each.collect()
}

/// Whether this function of a total is vector code.
pub fn is_vector_ending(function: &ItemFn, op: &Op) -> bool {
    op.finishes_in_vectors
        && ["finish", "needs_retry", "excess"].iter().any(|it| function.sig.ident == it)
}

/// For a function of a total that is vector code: the method of `VectorFinish`, and the method of
/// `Declaration` that runs it on plain numbers. Their placeholders are still in them.
pub fn vector_ending(
    ItemFn { attrs, sig, block, .. }: &ItemFn,
    op: &Op,
    element: &TokenStream,
) -> [TokenStream; 2] {
    let (name, span, state) = (&sig.ident, sig.ident.span(), &sig.inputs[0]);
    let in_lanes = format_ident!("{name}_lanes");
    let of_numbers = |result: TokenStream| {
        [
            quote_spanned!(span=> <#result as __lanefold::ResultLanes>::Of<__S>),
            quote_spanned!(sig.output.span()=> __lanefold::IntoResult::<__S, #result>::into_result),
            quote_spanned!(span=> <#result as __lanefold::ResultLanes>::from_lanes),
            result,
        ]
    };
    let [lanes, into_lanes, from_lanes, result] = match name.to_string().as_str() {
        "finish" => of_numbers(quote_spanned!(span=> Output)),
        "excess" => of_numbers(quote_spanned!(span=> i8)),
        // Only a built-in op has `needs_retry`, so this may use what is private to the library.
        _ => [
            quote_spanned!(span=> __lanefold::Mask<__S, Lane>),
            quote_spanned!(sig.output.span()=> __lanefold::Mask::<__S, _>::for_lanes::<Lane>),
            quote_spanned!(span=> __lanefold::Mask::is_set),
            quote_spanned!(span=> bool),
        ],
    };
    let count = sig.inputs.get(1).map_or_else(|| quote_spanned!(span=> _: V), |it| quote!(#it));
    let (variables, declared) =
        (variables(op, true, span), any_lanes(sig.output.to_token_stream()));
    let vector = quote_spanned! {span=>
        #(#attrs)*
        #[inline(always)]
        fn #in_lanes<__S: __lanefold::Simd>(#state, #count, __params: &__lanefold::Params) -> #lanes {
            #variables
            #into_lanes(<__S as __lanefold::Backend>::frame(#[inline(always)] move || #declared #block))
        }
    };
    let scalar = quote_spanned! {span=>
        #[inline(always)]
        fn #name(__total: State, __count: Lane, __params: &__lanefold::Params) -> #result {
            let __lanes = <Self as __lanefold::VectorFinish<#element>>::#in_lanes::<__lanefold::Scalar>(__total, V::splat(__count), __params);
            #from_lanes(__lanes)
        }
    };
    [vector, scalar]
}

/// The method of `Fold` or `Declaration`, with its placeholders still in it. Where the method gets the
/// op's parameters, each of its fields becomes a variable.
///
/// Its arguments and statements all take the user's spans. Debug information would put any other at the
/// macro's call, and so tie each kernel that inlines it to the length of the module around that call.
pub fn method(function: &ItemFn, op: &Op, has_two_parts: bool) -> TokenStream {
    let (ItemFn { attrs, sig, block, .. }, (roles, ..)) = (function, form(function, op.inputs));
    let (name, result) = (&sig.ident, &sig.output);
    let (mut arguments, mut prelude) = (Vec::new(), TokenStream::new());
    for (&role, given) in roles.iter().zip(&sig.inputs) {
        match from_streams(role, given, has_two_parts) {
            Some(value) => prelude.extend(quote_spanned!(given.span()=> let #given = #value;)),
            None => arguments.push(quote!(#given)),
        }
        match role {
            "x: V" => arguments.push(quote_spanned!(given.span()=> __x: &[V])),
            "x: Packed" => arguments.push(quote_spanned!(given.span()=> __x: &[Packed])),
            _ => {}
        }
    }

    let span = name.span();
    let backend = quote!(<__S: __lanefold::Simd>);
    // The last argument before the parameters, with how many come before it.
    let (generics, optional) = match name.to_string().as_str() {
        "step_packed" => (quote!(<__S: __lanefold::Shuffles, __T: __lanefold::Stored>), None),
        "identity" | "merge" | "step_where" => (backend, None),
        "first" => (backend, Some((1, quote_spanned!(span=> _: At)))),
        "step" => (backend, Some((2, quote_spanned!(span=> _: At)))),
        _ => (quote!(), Some((1, quote_spanned!(span=> _: Lane)))),
    };
    if let Some((before, unused)) = optional {
        arguments.extend((arguments.len() == before).then_some(unused));
        arguments.push(quote_spanned!(span=> __params: &__lanefold::Params));
        let variables = variables(op, op.finishes_in_vectors && !generics.is_empty(), span);
        prelude = quote!(#variables #prelude);
    }
    let statements = &block.stmts;
    let mut body = quote_spanned!(block.span()=> { #prelude #(#statements)* });
    if ["first", "step", "step_where", "merge"].iter().any(|it| name == it) {
        // A kernel has many copies of these, which must not each take stack in an unoptimised build.
        body = quote_spanned!(block.span()=> {
            <__S as __lanefold::Backend>::frame(#[inline(always)] move || #result #body)
        });
    }
    quote_spanned!(name.span()=> #(#attrs)* #[inline(always)] fn #name #generics(#(#arguments),*) #result #body)
}
