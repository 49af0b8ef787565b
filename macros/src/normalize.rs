//! Checks and expands a `normalize op`, which has no state of its own: it names reductions, and maps with their results.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, FnArg, ItemFn, Result, ReturnType};

use crate::entries::{Dialect, Entries};
use crate::op::{NamedOp, Normalizing, Op};
use crate::placeholders::with_lanes;
use crate::{methods, parse, state};

const SETTINGS: &[&str] = &["reduce", "origin", "output", "if_masked", "requires"];
const FUNCTIONS: &[&str] = &["term", "prepare", "map", "statistic"];

/// Adds the body of the declaration to `op`.
pub fn validate(op: &mut Op, body: parse::Body, dialect: Dialect) -> Result<()> {
    let (parse::Body { span, arms, settings, functions }, name) = (body, &op.name);
    if let Some(function) = &op.slice_function {
        return Err(Error::new(function.name.span(), "a `normalize op` has no slice function"));
    }
    if let Some(arm) = arms.first() {
        let message = "a `normalize op` has no `types`: it takes all integers and floats";
        return Err(Error::new(arm.elements[0].span(), message));
    }
    let mut settings = Entries::new("setting", [SETTINGS, &[]], dialect, settings)?;
    let named = functions.into_iter().map(|function| (function.sig.ident.clone(), function));
    let mut functions = Entries::new("function", [FUNCTIONS, &[]], dialect, named.collect())?;

    let reductions = match syn::parse2(settings.require("reduce", name, span)?)? {
        Expr::Tuple(both) if both.elems.len() == 2 => Vec::from_iter(both.elems),
        only => vec![only],
    };
    let reductions = reductions.into_iter().map(named_op).collect::<Result<Vec<_>>>()?;
    let origin = settings.take("origin").map(|it| named_op(syn::parse2(it)?)).transpose()?;
    let (prepare, map) =
        (functions.require("prepare", name, span)?, functions.require("map", name, span)?);
    let (term, statistic) = (functions.take("term"), functions.take("statistic"));

    let results = &["first: ..", "second: .."][..reductions.len()];
    check_signature(&prepare, results)?;
    check_signature(&map, &["x: V", "prepared: .."])?;
    if let Some(term) = &term {
        check_signature(term, &["x: V", "first: .."])?;
    }
    if let Some(statistic) = &statistic {
        check_signature(statistic, &[results, &["origin: V"][..origin.iter().len()]].concat())?;
    }
    op.requires = settings.take("requires");
    op.normalizing = Some(Normalizing {
        prepared_form: form(&prepare)?,
        statistic_form: form(statistic.as_ref().unwrap_or(&prepare))?,
        output: settings.take("output"),
        if_masked: settings.take("if_masked"),
        reductions,
        origin,
        term,
        prepare,
        map,
        statistic,
    });
    Ok(())
}

/// An op as a call would write it, such as `op::Max`, `op::Var { ddof: 1 }` or `op::SkipNan(op::Mean)`.
fn named_op(value: Expr) -> Result<NamedOp> {
    let ty = match &value {
        Expr::Path(path) => path.to_token_stream(),
        Expr::Struct(fields) => fields.path.to_token_stream(),
        Expr::Call(call) if call.args.len() == 1 => {
            let (wrapper, inner) = (&call.func, named_op(call.args[0].clone())?.ty);
            quote!(#wrapper<#inner>)
        }
        Expr::Group(group) => return named_op(*group.expr.clone()),
        other => return Err(Error::new_spanned(other, "expected an op, or a tuple of two")),
    };
    Ok(NamedOp { ty, value: value.into_token_stream() })
}

fn check_signature(ItemFn { sig, .. }: &ItemFn, arguments: &[&str]) -> Result<()> {
    let fits = sig.inputs.len() == arguments.len()
        && sig.inputs.iter().all(|argument| matches!(argument, FnArg::Typed(_)))
        && sig.generics.params.is_empty()
        && !matches!(sig.output, ReturnType::Default);
    let message = format!("expected `fn {}({}) -> ..`", sig.ident, arguments.join(", "));
    if fits { Ok(()) } else { Err(Error::new_spanned(sig, message)) }
}

/// The `Fields` type of what a function returns.
fn form(function: &ItemFn) -> Result<TokenStream> {
    let ReturnType::Type(_, result) = &function.sig.output else { unreachable!("it was checked") };
    match state::form(result) {
        Ok(form) if form.positions == 0 && form.values <= state::MAX_REGISTERS => Ok(form.fields),
        _ => Err(Error::new_spanned(
            result,
            "expected `V`, or tuples of 2 to 4, with up to 8 in all",
        )),
    }
}

/// The impls of `Normalizing`, `NormalizeDeclaration` and `LineFunctions`.
pub fn impls(op: &Op) -> Option<TokenStream> {
    let (it, name) = (op.normalizing.as_ref()?, &op.name);
    let Normalizing { reductions, origin, prepared_form, statistic_form, .. } = it;
    let (first, second) = (&reductions[0], &reductions[reductions.len() - 1]);
    let (has_origin, has_second, has_term) =
        (origin.is_some(), reductions.len() > 1, it.term.is_some());
    let unused = NamedOp { ty: quote!(__lanefold::Max), value: quote!(__lanefold::Max) };
    let origin = origin.as_ref().unwrap_or(&unused);
    let (origin_type, first_type, second_type) = (&origin.ty, &first.ty, &second.ty);
    let values = [origin, first, second].map(|it| &it.value);

    let output = match &it.output {
        Some(ty) => quote_spanned!(ty.span()=> __lanefold::Fixed<#ty>),
        None => quote!(__lanefold::Same),
    };
    let if_masked = it.if_masked.clone().unwrap_or_else(|| quote!(0.0));
    let built_in_name = if op.is_built_in { name.to_string() } else { String::new() };
    let variables = methods::variables(op, false, Span::call_site());
    let lanes = [quote!(f32), quote!(f64)].map(|lane| {
        let functions = functions(op, it, &lane);
        quote! {
            impl __lanefold::LineFunctions<#lane> for #name {
                type First = #first_type;
                type Second = #second_type;
                type Prepared = #prepared_form;
                type Statistic = #statistic_form;
                #functions
            }
        }
    });
    Some(quote! {
        impl __lanefold::Normalizing for #name {
            type Declared = Self;
        }

        impl __lanefold::NormalizeDeclaration for #name {
            type Output = #output;
            type StatisticForm = #statistic_form;
            type Origin = #origin_type;

            const BUILT_IN_NAME: &'static str = #built_in_name;
            const HAS_ORIGIN: bool = #has_origin;
            const HAS_SECOND: bool = #has_second;
            const HAS_TERM: bool = #has_term;
            const IF_MASKED: f64 = #if_masked;

            #[inline]
            fn reduction_params(
                __params: &__lanefold::Params,
            ) -> ::core::result::Result<[__lanefold::Params; 3], __lanefold::Error> {
                #variables
                ::core::result::Result::Ok([#(__lanefold::checked_params(#values)?),*])
            }
        }

        #(#lanes)*
    })
}

/// The methods of `LineFunctions`. Those for a whole line have vectors of `f64`.
fn functions(op: &Op, it: &Normalizing, lane: &TokenStream) -> TokenStream {
    let wide = &quote!(f64);
    // The second result, if the op has only one reduction, and then the origin if it has none.
    let unused = |function: &ItemFn, count: usize| {
        let span = function.sig.span();
        let mut arguments =
            Vec::from_iter(function.sig.inputs.iter().map(ToTokens::to_token_stream));
        if it.reductions.len() == 1 {
            let second = quote_spanned!(span=> __lanefold::Reduced<<Self as __lanefold::LineFunctions<#lane>>::Second, #lane, __S, f64>);
            arguments.insert(1, quote_spanned!(span=> _: #second));
        }
        arguments.resize(count, quote_spanned!(span=> _: V));
        arguments
    };
    let given = |function: &ItemFn| {
        Vec::from_iter(function.sig.inputs.iter().map(ToTokens::to_token_stream))
    };

    // Without `statistic`, the statistic is what `prepare` returns.
    let statistic = it.statistic.as_ref().unwrap_or(&it.prepare);
    let mut all = vec![
        ("prepare", &it.prepare, unused(&it.prepare, 2), wide),
        ("statistic", statistic, unused(statistic, 3), wide),
        ("map", &it.map, given(&it.map), lane),
    ];
    all.extend(it.term.iter().map(|term| ("term", term, given(term), lane)));
    let method = |(name, ItemFn { attrs, sig, block, .. }, arguments, vectors): (
        _,
        &ItemFn,
        Vec<_>,
        _,
    )| {
        let (span, result) = (sig.ident.span(), &sig.output);
        let (name, variables) = (syn::Ident::new(name, span), methods::variables(op, true, span));
        let method = quote_spanned! {span=>
            #(#attrs)*
            #[allow(clippy::type_complexity)]
            #[inline(always)]
            fn #name<__S: __lanefold::Simd>(#(#arguments,)* __params: &__lanefold::Params) #result {
                #variables
                <__S as __lanefold::Backend>::frame(#[inline(always)] move || #result #block)
            }
        };
        with_lanes(method, vectors, lane)
    };
    all.into_iter().map(method).collect()
}
