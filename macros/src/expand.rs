//! Turns checked declarations into op types, trait impls, slice functions and the list. The loops
//! are not generated: they are ordinary generic code over these impls.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ItemFn;
use syn::spanned::Spanned;

use crate::instances::Instance;
use crate::op::{Case, Fold, Op, OwnFold};
use crate::parse::Field;
use crate::placeholders::{Placeholders, private, resolve};
use crate::takes::{self, Subject, all_instances, subjects};
use crate::types::{self, Class, Type};
use crate::{broadcast, methods, normalize, signatures};

/// A family that has a list keeps its slice functions in a module of their own.
pub fn family(root: &TokenTree, list: Option<&Ident>, ops: &[Op]) -> TokenStream {
    let items = ops.iter().map(|it| op(root, it));
    let functions = ops.iter().map(|it| slice_function(root, it));
    let Some(list) = list else { return quote!(#(#items)* #(#functions)*) };
    let list = list_macro(list, ops);
    quote! {
        #(#items)*

        pub(crate) mod functions {
            #[allow(unused_imports)]
            use super::*;
            #(#functions)*
        }

        #list
    }
}

fn op(root: &TokenTree, op: &Op) -> TokenStream {
    let (name, elementwise) = (&op.name, broadcast::impls(op));
    let [definition, parameters] = if op.factor.is_some() {
        broadcast::with_factor(op)
    } else {
        [definition(op), parameters(op)]
    };
    let accumulate = op.accumulates.then(|| {
        quote! {
            impl #root::Accumulate for #name {}
            impl #root::op::traits::BuiltIn for #name {}
        }
    });
    let takes = normalize::impls(op).unwrap_or_else(|| takes::impls(op));
    let cases = op.cases.iter().map(|case| {
        let declarations = case.instances.iter().flat_map(|instance| {
            subjects(op, instance).into_iter().map(|it| declaration(op, case, instance, it))
        });
        let fold = match &case.fold {
            Fold::Own(own) => fold(op, own, &case.instances),
            Fold::Shared(_) => quote!(),
        };
        quote!(#fold #(#declarations)*)
    });
    quote! {
        #definition
        #accumulate

        // One body serves many types, so a cast in it may do nothing for some of them.
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
        const _: () = {
            use #root::__private as __lanefold;
            #[allow(unused_imports)]
            use __lanefold::Lane as _;

            #parameters
            #takes
            #(#cases)*
            #elementwise
        };
    }
}

fn definition(Op { attributes, visibility, name, fields, .. }: &Op) -> TokenStream {
    if fields.is_empty() {
        let derive = quote!(#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]);
        return quote!(#(#attributes)* #derive #visibility struct #name;);
    }
    let declared = fields
        .iter()
        .map(|Field { attributes, name, ty, .. }| quote!(#(#attributes)* pub #name: #ty));
    let defaults = fields.iter().map(|Field { name, default, .. }| match default {
        Some(value) => quote!(#name: #value),
        None => quote_spanned!(name.span()=> #name: ::core::default::Default::default()),
    });
    quote! {
        #(#attributes)*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #visibility struct #name { #(#declared),* }

        impl ::core::default::Default for #name {
            fn default() -> Self {
                Self { #(#defaults),* }
            }
        }
    }
}

/// The impl of `Op`.
fn parameters(Op { name, fields, requires, inputs, .. }: &Op) -> TokenStream {
    let names: Vec<_> = fields.iter().map(|field| &field.name).collect();
    let words = (0..4).map(|index| match fields.get(index) {
        Some(Field { name, ty, .. }) => quote!(<#ty as __lanefold::Param>::to_word(#name)),
        None => quote!(0),
    });
    let values = fields.iter().enumerate().map(|(index, Field { ty, .. })| {
        quote!(<#ty as __lanefold::Param>::from_word(__params.first()?.0[#index]))
    });
    let check = requires.as_ref().map(|condition| {
        quote! {
            #[inline]
            fn check_params(&self) -> ::core::result::Result<(), __lanefold::Error> {
                #[allow(unused_variables)]
                let Self { #(#names),* } = *self;
                if #condition {
                    return ::core::result::Result::Ok(());
                }
                ::core::result::Result::Err(__lanefold::bad_params(self, ::core::stringify!(#condition)))
            }
        }
    });
    quote! {
        impl __lanefold::Op for #name {
            const NAME: &'static str = ::core::stringify!(#name);
            const INPUTS: usize = #inputs;

            #[inline]
            fn params(&self) -> __lanefold::Params {
                let Self { #(#names),* } = *self;
                __lanefold::Params([#(#words),*])
            }

            #[inline]
            fn of_members(__params: &[__lanefold::Params]) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(Self { #(#names: #values),* })
            }

            #check
        }
    }
}

fn has(functions: &[ItemFn], name: &str) -> bool {
    functions.iter().any(|function| function.sig.ident == name)
}

/// `Folding`, and `Fold` for each type that a state of this op is held in.
fn fold(op: &Op, own: &OwnFold, instances: &[Instance]) -> TokenStream {
    let (
        name,
        OwnFold {
            fields,
            is_one_vector,
            idempotent,
            shifted,
            multiply_adds,
            costly_merge,
            adds,
            norms,
            functions,
        },
    ) = (&op.name, own);
    let (has_two_parts, packs) = (instances[0].has_two_parts, has(functions, "step_packed"));
    let (parts, needs_first) =
        (op.inputs << u8::from(has_two_parts), has(functions, "first") && !idempotent);
    let symmetric = *idempotent || *is_one_vector && !needs_first;
    let mut lanes: Vec<Type> =
        instances.iter().flat_map(|it| [it.lane, it.row_lane, it.total]).collect();
    lanes.sort_by_key(|lane| lane.name);
    lanes.dedup();

    let methods: TokenStream =
        functions.iter().map(|it| methods::method(it, op, has_two_parts)).collect();
    let impls = lanes.into_iter().map(|lane| {
        let methods = Placeholders { fold: quote!(Self), lane, element: None, is_scalar: false }
            .substitute(methods.clone());
        let lane = lane.tokens(&quote!(), name.span());
        quote!(impl __lanefold::Fold<#lane> for #name { #methods })
    });
    quote! {
        impl __lanefold::Folding for #name {
            type Fields = #fields;
            type Streams = __lanefold::Parts<#parts>;
            const IDEMPOTENT: bool = #idempotent;
            const SYMMETRIC: bool = #symmetric;
            const PACKS: bool = #packs;
            const NEEDS_FIRST: bool = #needs_first;
            const SHIFTED: bool = #shifted;
            const MULTIPLY_ADDS: bool = #multiply_adds;
            const COSTLY_MERGE: bool = #costly_merge;
            const ADDS: bool = #adds;
            const NORMS: bool = #norms;
        }

        #(#impls)*
    }
}

/// The impl of `Declaration`.
fn declaration(op: &Op, case: &Case, instance: &Instance, subject: Subject) -> TokenStream {
    let Instance { element, lane, row_lane, total, output, conversion, retry, .. } = instance;
    let (name, private) = (&op.name, &private(op.name.span()));
    let fold = match &case.fold {
        Fold::Own(_) => name.to_token_stream(),
        Fold::Shared(other) => resolve(other, *element, private),
    };
    let names =
        Placeholders { fold: fold.clone(), lane: *total, element: Some(*element), is_scalar: true };
    let constant = |value: Option<&TokenStream>| match value {
        Some(value) => names.substitute(quote_spanned!(value.span()=> {
            const VALUE: __Output = #value;
            ::core::option::Option::Some(VALUE)
        })),
        None => quote!(::core::option::Option::None),
    };
    let empty = constant(case.empty.as_ref());
    let if_all_masked = constant(case.if_all_masked.as_ref().or(case.empty.as_ref()));
    let if_all_nan = constant(case.if_all_nan.as_ref().filter(|_| element.class == Class::Float));

    let (retries, settles, inline_finish) =
        (retry.is_some(), has(&case.endings, "is_settled"), case.inline_finish);
    // Only a retry finds an overflow, so a type without one has none.
    let fits = match case.fits.as_ref().filter(|_| retries) {
        Some(count) => names.substitute(quote!(::core::option::Option::Some(#count))),
        None => quote!(::core::option::Option::None),
    };
    let endings =
        case.endings.iter().filter(|it| retries || !it.sig.ident.to_string().ends_with("retry"));
    let counts = endings.clone().any(|ending| signatures::count(ending).is_some());
    let (mut methods, mut in_vectors) = (TokenStream::new(), TokenStream::new());
    for ending in endings {
        if methods::is_vector_ending(ending, op) {
            let [vector, scalar] =
                methods::vector_ending(ending, op, &subject.element.tokens(private, name.span()));
            in_vectors.extend(vector);
            methods.extend(scalar);
        } else {
            methods.extend(methods::method(ending, op, false));
        }
    }
    let methods = names.substitute(methods);
    let in_vectors =
        Placeholders { fold: fold.clone(), is_scalar: false, ..names }.substitute(in_vectors);
    let retry = retry.clone().unwrap_or_else(|| name.to_token_stream());
    let declared_output = quote_spanned!(output.span()=> type Output = __Output;);
    let (output, conversion) =
        (resolve(output, subject.element, private), resolve(conversion, *element, private));
    let (element, condition) = (&subject.element, &subject.condition);
    let built_in_name = if op.is_built_in { name.to_string() } else { String::new() };
    let [element, lane, row_lane, total] =
        [element, lane, row_lane, total].map(|it| it.tokens(private, name.span()));
    let vector_finish = op
        .finishes_in_vectors
        .then(|| quote!(impl __lanefold::VectorFinish<#element> for #name { #in_vectors }));
    let finish_vector = (op.finishes_in_vectors && op.is_built_in).then(|| {
        quote! {
            #[inline(always)]
            fn finish_vector<__S: __lanefold::Simd>(
                total: __lanefold::State<Self::Fold, __S, Self::Total>,
                count: __lanefold::Vector<__S, Self::Total>,
                params: &__lanefold::Params,
            ) -> __lanefold::FinishedVector<__S, Self::Total> {
                __lanefold::FinishedVector::of::<Self, #element>(total, count, params)
            }
        }
    });
    quote! {
        #condition
        const _: () = {
            type __Output = #output;
            type __Retry = #retry;
            #vector_finish

            impl __lanefold::Declaration<#element> for #name {
                #declared_output
                type Conversion = __lanefold::conversion::#conversion;
                type Fold = #fold;
                type Lane = #lane;
                type RowLane = #row_lane;
                type Total = #total;
                type Tally = __lanefold::Counting<#counts>;
                type Retry = __Retry;
                const BUILT_IN_NAME: &'static str = #built_in_name;
                const EMPTY: ::core::option::Option<__Output> = #empty;
                const IF_ALL_MASKED: ::core::option::Option<__Output> = #if_all_masked;
                const IF_ALL_NAN: ::core::option::Option<__Output> = #if_all_nan;
                const RETRIES: bool = #retries;
                const FITS: ::core::option::Option<u64> = #fits;
                const SETTLES: bool = #settles;
                const INLINE_FINISH: bool = #inline_finish;

                #methods
                #finish_vector
            }
        };
    }
}

fn slice_function(root: &TokenTree, op: &Op) -> Option<TokenStream> {
    let function = op.slice_function.as_ref()?;
    let (attributes, function, Op { name, visibility, .. }) =
        (&function.attributes, &function.name, op);
    // Naming the result type, where one name fits every element type, lets literals be inferred.
    let private = &quote!(#root::__private);
    let mut outputs = all_instances(op).map(|it| resolve(&it.output, it.element, private));
    let first = outputs.next()?;
    let kind = if op.inputs == 2 { quote!(PairReduction) } else { quote!(Reduction) };
    let (bound, output) = if outputs.all(|output| output.to_string() == first.to_string()) {
        (quote!(#kind<T, Output = #first>), first)
    } else {
        (quote!(#kind<T>), quote!(<#name as #root::#kind<T>>::Output))
    };
    let fallible = quote!(::core::result::Result<#output, #root::Error>);
    let (result, callee) = if op.inputs == 2 {
        (fallible, quote!(reduce_two_slices))
    } else if op.cases[0].empty.is_some() && op.requires.is_none() {
        (output, quote!(reduce_slice))
    } else {
        (fallible, quote!(try_reduce_slice))
    };
    let inputs = if op.inputs == 2 { vec![quote!(x), quote!(y)] } else { vec![quote!(values)] };
    let (names, types): (Vec<_>, Vec<_>) =
        op.fields.iter().map(|field| (&field.name, &field.ty)).unzip();
    Some(quote! {
        #(#attributes)*
        #[inline]
        #[track_caller]
        #visibility fn #function<T: #root::Element>(#(#inputs: &[T],)* #(#names: #types),*) -> #result
        where
            #name: #root::#bound,
        {
            #private::#callee::<#name, T>(#name { #(#names),* }, #(#inputs),*)
        }
    })
}

/// A macro that calls its argument as `callback!(Op, slice_function, name, Type)` for every pair. A
/// broadcast op has no slice function, and nor has a `normalize op`.
///
/// Its other form, `list!(callback { .. })`, calls `callback!` once: with those tokens, and then each op's
/// name and fields. So several lists can be gathered into one.
fn list_macro(list: &Ident, ops: &[Op]) -> TokenStream {
    let calls = ops.iter().flat_map(|op| {
        let (name, function) =
            (&op.name, op.slice_function.as_ref().map(|it| &it.name).into_iter());
        let function = quote!(#(#function,)*);
        let reals = types::elements("reals").into_iter().filter(|_| op.normalizing.is_some());
        all_instances(op).map(|it| it.element).chain(reals).map(move |element| {
            let element_name = Ident::new(element.name, Span::call_site());
            let element = element.tokens(&quote!($crate::__private), Span::call_site());
            quote!($callback!(#name, #function #element_name, #element);)
        })
    });
    let outlines = ops.iter().map(|Op { name, factor, fields, .. }| {
        let each = fields.iter().map(|Field { name, ty, default, .. }| match default {
            Some(value) => quote!(#name: #ty = #value),
            None => quote!(#name: #ty = ::bytemuck::zeroed()),
        });
        let (fields, factor) =
            ((!fields.is_empty()).then(|| quote!({ #(#each),* })), factor.iter());
        quote!(#name #fields #((#factor))*,)
    });
    quote! {
        #[doc(hidden)]
        #[macro_export]
        macro_rules! #list {
            ($callback:ident) => { #(#calls)* };
            ($callback:ident { $($before:tt)* }) => { $callback! { $($before)* #(#outlines)* } };
        }
        // The crate itself cannot name a generated macro by the path that it is exported at.
        #[doc(hidden)]
        pub use #list;
    }
}
