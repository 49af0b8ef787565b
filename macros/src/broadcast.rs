//! Expands a `broadcast op`, which has no state: only a table of types, and `apply`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ItemFn, ReturnType};

use crate::instances::Instance;
use crate::methods;
use crate::op::{BroadcastCase, Op};
use crate::placeholders::{Placeholders, private, resolve};
use crate::takes::{Subject, subjects};

/// The type of an op that holds one number of any type, and its impl of `Op`.
pub fn with_factor(Op { attributes, visibility, name, .. }: &Op) -> [TokenStream; 2] {
    let definition = quote! {
        #(#attributes)*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #visibility struct #name<A = f64>(pub A);
    };
    let parameters = quote! {
        impl<A: crate::Factor> __lanefold::Op for #name<A> {
            const NAME: &'static str = ::core::stringify!(#name);

            #[inline]
            fn params(&self) -> __lanefold::Params {
                crate::op::factor::params(self.0)
            }
        }
    };
    [definition, parameters]
}

/// The impls of `MapDeclaration`.
pub fn impls(op: &Op) -> TokenStream {
    let each = |case: &BroadcastCase| {
        TokenStream::from_iter(case.instances.iter().flat_map(|instance| {
            subjects(op, instance).into_iter().map(|it| declaration(op, case, instance, it))
        }))
    };
    op.broadcast_cases.iter().map(each).collect()
}

fn declaration(
    op: &Op,
    case: &BroadcastCase,
    instance: &Instance,
    subject: Subject,
) -> TokenStream {
    let BroadcastCase { apply, residuals, retry, .. } = case;
    let (name, private, span) = (&op.name, &private(op.name.span()), Span::call_site());
    let (element, lane) =
        (subject.element.tokens(private, span), instance.lane.tokens(private, span));
    let output = resolve(&instance.output, subject.element, private);
    let condition = &subject.condition;
    let built_in_name = if op.is_built_in { name.to_string() } else { String::new() };
    let declared_output = quote_spanned!(instance.output.span()=> type Output = #output;);
    let outcome = if output.to_string() == "bool" { quote!(flags) } else { quote!(parts) };

    let (mut prelude, mut generics, mut arguments) =
        (methods::variables(op, false, span), None, None);
    if let Some(factor) = &op.factor {
        prelude.extend(
            quote!(let #factor = crate::op::factor::Multiplier::<__S, Lane>::new(__params);),
        );
        (generics, arguments) = (Some(quote!(<A: crate::Factor>)), Some(quote!(<A>)));
    }
    for (role, given) in ["x", "y"].into_iter().zip(&apply.sig.inputs) {
        let value = methods::from_streams(role, given, instance.has_two_parts);
        prelude.extend(quote!(let #given = #value;));
    }
    let (ItemFn { attrs, block, .. }, statements) = (apply, &apply.block.stmts);
    let result = match &apply.sig.output {
        ReturnType::Type(_, ty) if quote!(#ty).to_string() == "Mask" => {
            quote_spanned!(ty.span()=> -> #private::Mask<__S, Lane>)
        }
        other => quote!(#other),
    };
    let body = quote_spanned!(block.span()=> { #prelude #(#statements)* });
    // Names take the hygiene of their spans, and the operands' are read at the user's.
    let (streams, call) = (quote_spanned!(apply.sig.span()=> __x), quote!(__x, __params));
    let conversion =
        quote_spanned!(apply.sig.output.span()=> #private::Outcome::#outcome(__body::<__S>(#call)));
    let method = Placeholders { fold: quote!(Self), lane: instance.lane, element: None, is_scalar: false }
        .substitute(quote! {
            #[inline(always)]
            fn apply<__S: #private::Simd>(__x: &[V], __params: &#private::Params) -> [V; 2] {
                #(#attrs)*
                #[inline(always)]
                fn __body<__S: #private::Simd>(#streams: &[V], __params: &#private::Params) #result #body
                #conversion
            }
        });
    quote! {
        #condition
        impl #generics #private::MapDeclaration<#element> for #name #arguments {
            #declared_output
            type Lane = #lane;
            type Retry = #retry;
            const BUILT_IN_NAME: &'static str = #built_in_name;
            const RESIDUALS: #private::Residuals = #private::Residuals::#residuals;

            #method
        }
    }
}
