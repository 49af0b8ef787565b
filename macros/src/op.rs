//! A checked declaration: what `validate` makes, and `expand` reads.

use proc_macro2::TokenStream;
use syn::{Attribute, Ident, ItemFn, Visibility};

use crate::instances::Instance;
use crate::parse::{Field, SliceFunction};

/// A declaration that is complete and consistent.
pub struct Op {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    /// How many arrays it reads.
    pub inputs: usize,
    pub is_built_in: bool,
    /// Whether `finish` is vector code, and so the fields are symbolic.
    pub finishes_in_vectors: bool,
    pub name: Ident,
    pub factor: Option<Ident>,
    pub slice_function: Option<SliceFunction>,
    pub fields: Vec<Field>,
    pub requires: Option<TokenStream>,
    pub accumulates: bool,
    /// An op has cases of only one of these kinds.
    pub cases: Vec<Case>,
    pub broadcast_cases: Vec<BroadcastCase>,
    /// A `normalize op` has this, and no cases.
    pub normalizing: Option<Normalizing>,
}

/// How the op reduces some of its element types.
pub struct Case {
    pub instances: Vec<Instance>,
    pub fold: Fold,
    /// The functions of a total: `finish`, and the optional ones.
    pub endings: Vec<ItemFn>,
    pub empty: Option<TokenStream>,
    pub if_all_masked: Option<TokenStream>,
    pub if_all_nan: Option<TokenStream>,
    pub fits: Option<TokenStream>,
    pub inline_finish: bool,
}

/// How the op folds: in its own way, or as another op does.
pub enum Fold {
    Own(OwnFold),
    Shared(TokenStream),
}

pub struct OwnFold {
    /// The `Fields` type of its state, and whether that is one vector.
    pub fields: TokenStream,
    pub is_one_vector: bool,
    pub idempotent: bool,
    pub shifted: bool,
    pub multiply_adds: bool,
    pub costly_merge: bool,
    pub adds: bool,
    pub norms: bool,
    pub functions: Vec<ItemFn>,
}

/// How the op combines some of its element types.
pub struct BroadcastCase {
    pub instances: Vec<Instance>,
    pub apply: ItemFn,
    pub residuals: TokenStream,
    pub retry: TokenStream,
}

/// The entries of a `normalize op`.
pub struct Normalizing {
    /// One or two.
    pub reductions: Vec<NamedOp>,
    pub origin: Option<NamedOp>,
    pub output: Option<TokenStream>,
    pub if_masked: Option<TokenStream>,
    pub term: Option<ItemFn>,
    pub prepare: ItemFn,
    pub map: ItemFn,
    pub statistic: Option<ItemFn>,
    /// The `Fields` types of what `prepare` and `statistic` return.
    pub prepared_form: TokenStream,
    pub statistic_form: TokenStream,
}

/// Another op, as a type and as a value.
pub struct NamedOp {
    pub ty: TokenStream,
    pub value: TokenStream,
}
