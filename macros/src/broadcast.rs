//! Checks and expands a `broadcast op`, which has no state: only a table of types, and `apply`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, ItemFn, Result, ReturnType};

use crate::instances::{Instance, instances};
use crate::placeholders::{Placeholders, private, resolve};
use crate::types::Type;
use crate::validate::{Entries, Op};
use crate::{Dialect, functions, parse};

/// How the op combines some of its element types.
pub struct Case {
    pub instances: Vec<Instance>,
    apply: ItemFn,
    residuals: TokenStream,
    rescue: TokenStream,
}

/// Adds one body of the declaration to `op`.
pub fn add_case(
    op: &mut Op,
    body: parse::Body,
    covered: &mut Vec<Type>,
    dialect: Dialect,
) -> Result<()> {
    let (parse::Body { span, arms, settings, functions }, name) = (body, &op.name);
    if let Some(function) = &op.slice_function {
        return Err(Error::new(function.name.span(), "a broadcast op has no slice function"));
    }
    let mut choices = arms.iter().flat_map(|arm| &arm.choices).map(|(choice, _)| choice);
    if let Some(choice) = choices.find(|&choice| choice != "lane" && choice != "output") {
        return Err(Error::new(
            choice.span(),
            format!("unknown choice `{choice}`: expected `lane` or `output`"),
        ));
    }
    let mut settings =
        Entries::new("setting", [&["requires"], &["residuals", "rescue"]], dialect, settings)?;
    let named = functions.into_iter().map(|function| (function.sig.ident.clone(), function));
    let apply = Entries::new("function", [&["apply"], &[]], dialect, named.collect())?
        .require("apply", name, span)?;
    functions::check_signature(&apply, true, dialect)?;
    let instances = instances(arms, covered, dialect)?;
    match instances.first() {
        None => return Err(Error::new(span, format!("`{name}` needs `types`"))),
        Some(first) if instances.iter().any(|it| it.has_two_parts != first.has_two_parts) => {
            return Err(Error::new(
                span,
                "an op takes either complex elements or others, not both",
            ));
        }
        Some(_) => {}
    }
    op.requires = op.requires.take().or(settings.take("requires"));
    // A later case has the first one's `residuals`.
    let inherited = op.broadcast_cases.first().map(|first| first.residuals.clone());
    let residuals = settings.take("residuals").or(inherited).unwrap_or_else(|| quote!(Ignored));
    let rescue = settings.take("rescue").unwrap_or_else(|| quote!(()));
    op.broadcast_cases.push(Case { instances, apply, residuals, rescue });
    Ok(())
}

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

/// The impls of `Elementwise`.
pub fn impls(op: &Op) -> TokenStream {
    let each = |case: &Case| {
        TokenStream::from_iter(case.instances.iter().map(|it| elementwise(op, case, it)))
    };
    op.broadcast_cases.iter().map(each).collect()
}

fn elementwise(op: &Op, case: &Case, instance: &Instance) -> TokenStream {
    let Case { apply, residuals, rescue, .. } = case;
    let (name, private, span) = (&op.name, &private(op.name.span()), Span::call_site());
    let (element, lane) =
        (instance.element.tokens(private, span), instance.lane.tokens(private, span));
    let output = resolve(&instance.output, instance.element, private);
    let declared_output = quote_spanned!(instance.output.span()=> type Output = #output;);
    let outcome = if output.to_string() == "bool" { quote!(flags) } else { quote!(parts) };

    let (mut prelude, mut generics, mut arguments, mut check) =
        (functions::variables(op), None, None, None);
    if let Some(factor) = &op.factor {
        prelude.extend(
            quote!(let #factor = crate::op::factor::Multiplier::<__S, Lane>::new(__params);),
        );
        (generics, arguments) = (Some(quote!(<A: crate::Factor>)), Some(quote!(<A>)));
        check = Some(quote! {
            fn check(&self) -> ::core::result::Result<(), crate::Error> {
                crate::op::factor::check::<_, #lane>(self)
            }
        });
    }
    for (role, given) in ["x", "y"].into_iter().zip(&apply.sig.inputs) {
        let value = functions::from_streams(role, given, instance.has_two_parts);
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
    let method = Placeholders { fold: quote!(Self), lane: instance.lane, element: None }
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
        impl #generics #private::Elementwise<#element> for #name #arguments {
            #declared_output
            type Lane = #lane;
            type Rescue = #rescue;
            const RESIDUALS: #private::Residuals = #private::Residuals::#residuals;

            #check
            #method
        }
    }
}
