//! The named entries of a declaration, and who may use which.

use proc_macro2::{Span, TokenStream};
use syn::{Error, Ident, Result};

/// lanefold's own ops may use more than users' ops, which then need not stay the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Public,
    BuiltIn,
}

/// The entries of one kind, each of which has a known name and is given at most once.
pub struct Entries<T>(pub Vec<(Ident, T)>);

impl<T> Entries<T> {
    /// `names` has those that are public, and those that only built-in ops may use.
    pub fn new(
        kind: &str,
        names: [&[&str]; 2],
        dialect: Dialect,
        entries: Vec<(Ident, T)>,
    ) -> Result<Self> {
        let known = names[..if dialect == Dialect::BuiltIn { 2 } else { 1 }].concat();
        for (index, (name, _)) in entries.iter().enumerate() {
            if !known.iter().any(|known| name == known) {
                let known = known.join("`, `");
                let message = format!("unknown {kind} `{name}`: expected one of `{known}`");
                return Err(Error::new(name.span(), message));
            }
            if entries[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
        }
        Ok(Self(entries))
    }

    pub fn take(&mut self, wanted: &str) -> Option<T> {
        let index = self.0.iter().position(|(name, _)| name == wanted)?;
        Some(self.0.remove(index).1)
    }

    pub fn require(&mut self, wanted: &str, owner: &Ident, span: Span) -> Result<T> {
        self.take(wanted).ok_or_else(|| Error::new(span, format!("`{owner}` needs `{wanted}`")))
    }
}

impl Entries<TokenStream> {
    pub fn flag(&mut self, wanted: &str) -> Result<bool> {
        Ok(self
            .take(wanted)
            .map(syn::parse2)
            .transpose()?
            .is_some_and(|flag: syn::LitBool| flag.value))
    }
}
