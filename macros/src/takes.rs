//! Tells the public calls which element types an op takes.

use proc_macro2::TokenStream;
use quote::quote;

use crate::instances::Instance;
use crate::op::Op;
use crate::placeholders::{private, resolve};
use crate::types::Type;

/// The element type of one impl, and the attribute that picks its targets.
pub struct Subject {
    pub element: Type,
    pub condition: TokenStream,
}

/// The instance's own type. A built-in op also takes `usize`, as it takes the integer of that size.
pub fn subjects(op: &Op, &Instance { element, .. }: &Instance) -> Vec<Subject> {
    let mut subjects = vec![Subject { element, condition: quote!() }];
    if op.is_built_in && matches!(element.name, "u32" | "u64") {
        let bits = &element.name[1..];
        let condition = quote!(#[cfg(target_pointer_width = #bits)]);
        subjects.push(Subject { element: Type { name: "usize", ..element }, condition });
    }
    subjects
}

pub fn all_instances(op: &Op) -> impl Iterator<Item = &Instance> {
    let broadcast = op.broadcast_cases.iter().flat_map(|case| &case.instances);
    op.cases.iter().flat_map(|case| &case.instances).chain(broadcast)
}

/// The impls of `Takes`, and of the trait for the op's kind.
pub fn impls(op: &Op) -> TokenStream {
    let (name, private) = (&op.name, &private(op.name.span()));
    let (generics, arguments) =
        op.factor.as_ref().map(|_| (quote!(A: crate::Factor), quote!(<A>))).unzip();
    let (is_broadcast, inputs) = (op.cases.is_empty(), op.inputs);
    let check = op.factor.as_ref().map(|_| {
        quote! {
            fn check<L: #private::Lane>(&self) -> Result<(), crate::Error> {
                crate::op::factor::check::<_, L>(self)
            }
        }
    });
    let kind = match inputs {
        _ if is_broadcast => quote!(TwoOperands),
        1 => quote!(OneInput),
        2 => quote!(TwoInputs),
        _ => quote!(ManyInputs<#inputs>),
    };
    let mut impls = quote!(impl<#generics> #private::#kind for #name #arguments { #check });

    // A reduction is a tuple of one member.
    let listed = |code| if is_broadcast { code } else { quote!((#code,)) };
    let (rule, own) = (result_rule(op), listed(quote!(Self)));
    for instance in all_instances(op) {
        if rule.is_some() && matches!(instance.element.name, "f32" | "f64") {
            continue;
        }
        for Subject { element, condition } in subjects(op, instance) {
            let element = element.tokens(private, name.span());
            impls.extend(quote! {
                #condition
                impl<#generics> #private::Takes<#element> for #name #arguments {
                    type Declared = #own;
                }
            });
        }
    }
    if let Some(rule) = rule {
        let declared = if is_broadcast { quote!(Mapped) } else { quote!(Reduced) };
        let declared = listed(quote!(T::#declared<Self, #rule>));
        impls.extend(quote! {
            #[diagnostic::do_not_recommend]
            impl<T: crate::Real, #generics> #private::Takes<T> for #name #arguments {
                type Declared = #declared;
            }
        });
    }
    impls
}

/// For a built-in op that takes both `f32` and `f64`, how its result follows from either. One impl then
/// covers both, which is what lets generic code use the op with the bound `Real` alone.
fn result_rule(op: &Op) -> Option<TokenStream> {
    let result = |name| {
        let instance = all_instances(op).find(|it| op.is_built_in && it.element.name == name)?;
        Some(resolve(&instance.output, instance.element, &quote!()))
    };
    let (single, double, same) = (result("f32")?, result("f64")?, quote!(crate::op::real::Same));
    match single.to_string() {
        single if single == double.to_string() => Some(quote!(crate::op::real::Fixed<#double>)),
        single if single.starts_with('(') => {
            let each = single.split(',').map(|_| &same);
            Some(quote!((#(#each),*)))
        }
        _ => Some(same),
    }
}
