//! The form of a state, from its type as a declaration writes it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Result, Type};

/// The most registers of a state, before a mask adds to it.
pub const MAX_REGISTERS: usize = 8;

pub struct Form {
    /// Its `Fields` type.
    pub fields: TokenStream,
    /// How many fields are `V`, and how many `At`.
    pub values: usize,
    pub positions: usize,
}

/// A state is `V`, `At`, or a tuple of states.
pub fn form(state: &Type) -> Result<Form> {
    match state {
        Type::Path(path) if path.path.is_ident("V") => {
            Ok(Form { fields: quote!(__lanefold::Values), values: 1, positions: 0 })
        }
        Type::Path(path) if path.path.is_ident("At") => {
            Ok(Form { fields: quote!(__lanefold::Positions), values: 0, positions: 1 })
        }
        Type::Tuple(tuple) if (2..=4).contains(&tuple.elems.len()) => {
            let parts = tuple.elems.iter().map(form).collect::<Result<Vec<_>>>()?;
            let fields = parts.iter().map(|part| &part.fields);
            Ok(Form {
                fields: quote!((#(#fields),*)),
                values: parts.iter().map(|part| part.values).sum(),
                positions: parts.iter().map(|part| part.positions).sum(),
            })
        }
        _ => Err(Error::new_spanned(state, "a state is `V`, `At`, or a tuple of 2 to 4 of them")),
    }
}
