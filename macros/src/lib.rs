//! The kernel generator of [lanefold](https://docs.rs/lanefold). Depend on that crate, not this.

mod broadcast;
mod entries;
mod expand;
mod instances;
mod methods;
mod normalize;
mod op;
mod parse;
mod placeholders;
mod signatures;
mod state;
mod takes;
mod types;
mod validate;

use entries::Dialect;

/// What `lanefold::reductions!` calls, with the path of the crate and a `;` before the declarations.
#[proc_macro]
pub fn reductions(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    generate(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn generate(input: proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream> {
    let parse::Family { root, list, ops } = syn::parse2(input)?;
    let dialect = if root.to_string() == "crate" { Dialect::BuiltIn } else { Dialect::Public };
    let ops = ops.into_iter().map(|op| validate::validate(op, dialect));
    Ok(expand::family(&root, list.as_ref(), &ops.collect::<syn::Result<Vec<_>>>()?))
}

#[cfg(test)]
mod tests;
