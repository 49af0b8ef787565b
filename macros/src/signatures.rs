//! The forms that the functions of a declaration may have.

use syn::{Error, FnArg, ItemFn, Result, ReturnType, Type};

use crate::entries::Dialect;

/// A function's arguments, whether the last may be left out, and its result.
pub fn form(function: &ItemFn, inputs: usize) -> (&'static [&'static str], bool, &'static str) {
    const MANY: &[&str] = &["state: State", "x: V", "y: V", "z: V", "w: V"];
    match (function.sig.ident.to_string().as_str(), inputs > 1) {
        ("first", _) if inputs > 2 => (&MANY[1..=inputs], false, "State"),
        ("step", _) if inputs > 2 => (&MANY[..=inputs], false, "State"),
        ("apply", _) => (&["a: V", "b: V"], false, "V"),
        ("identity", _) => (&[], false, "State"),
        ("first", false) => (&["x: V", "at: At"], true, "State"),
        ("first", true) => (&["x: V", "y: V"], false, "State"),
        ("step", false) => (&["state: State", "x: V", "at: At"], true, "State"),
        ("step", true) => (&["state: State", "x: V", "y: V", "gap: V"], true, "State"),
        ("step_packed", false) => (&["state: State", "x: Packed"], false, "State"),
        ("step_packed", true) => (&["state: State", "x: Packed", "y: Packed"], false, "State"),
        ("step_where", _) => (&["state: State", "x: V", "passes: V"], false, "Option<State>"),
        ("merge", _) => (&["a: State", "b: State"], false, "State"),
        ("finish" | "excess", _) => (&["state: State", "count: V"], true, "V"),
        ("needs_retry", _) => (&["state: State", "count: V"], true, "Mask"),
        ("to_retry", _) => (&["state: State", "count: Lane"], true, "Retried"),
        _ => (&["state: State", "count: Lane"], true, "bool"),
    }
}

pub fn check_signature(function: &ItemFn, inputs: usize, dialect: Dialect) -> Result<()> {
    let (sig, (mut arguments, mut last_is_optional, result)) =
        (&function.sig, form(function, inputs));
    if let ([public @ .., "gap: V"], Dialect::Public) = (arguments, dialect) {
        (arguments, last_is_optional) = (public, false);
    }
    let fits = (arguments.len() - usize::from(last_is_optional)..=arguments.len())
        .contains(&sig.inputs.len())
        && sig.inputs.iter().all(|argument| matches!(argument, FnArg::Typed(_)))
        && sig.generics.params.is_empty()
        && !matches!(sig.output, ReturnType::Default);
    if fits {
        return Ok(());
    }
    let optional = if last_is_optional { ", with or without the last argument" } else { "" };
    let message =
        format!("expected `fn {}({}) -> {result}`{optional}", sig.ident, arguments.join(", "));
    Err(Error::new_spanned(sig, message))
}

/// The count of elements that a function of a total takes, if it does.
pub fn count(ending: &ItemFn) -> Option<&FnArg> {
    ending.sig.inputs.iter().nth(1)
}

/// Whether this is a `finish` that returns vectors. One that returns numbers is scalar code.
pub fn is_vector_finish(function: &ItemFn) -> bool {
    fn holds_vectors(ty: &Type) -> bool {
        match ty {
            Type::Path(path) => ["V", "At", "Mask"].iter().any(|name| path.path.is_ident(name)),
            Type::Tuple(tuple) => tuple.elems.iter().any(holds_vectors),
            other => matches!(other, Type::Infer(_)),
        }
    }
    function.sig.ident == "finish"
        && matches!(&function.sig.output, ReturnType::Type(_, ty) if holds_vectors(ty))
}
