//! With a feature such as `precompile-f32`, the built-in ops' tables for that type are statics of this crate.
//! Their kernels are then compiled once, here, and not in each crate that calls them.
//!
//! A table is found by its op's name while the caller is compiled, so a program still links only those it calls.
//! This crate's own unit tests do without, since they would compile all those kernels a second time.

use crate::array::{Element, Stored};

/// Defines a `const fn` that finds the static copy of `$of::<Op, T>::COMPILED`, for the ops in some lists.
macro_rules! precompiled {
    ($find:ident -> $table:ty: $of:ident, $($for_each:ident)*) => {
        #[allow(unused_variables, clippy::extra_unused_type_parameters, reason = "no feature may be on")]
        const fn $find<T: $crate::array::Element>(name: &str) -> Option<&'static $table> {
            macro_rules! attempt {
                ($op:ident, $function:ident, $type_name:ident, $type:ty) => {
                    attempt!($op, $type_name, $type)
                };
                ($op:ident, f32, $type:ty) => {
                    #[cfg(all(feature = "precompile-f32", not(test)))]
                    attempt!(@table $op, $type);
                };
                ($op:ident, f64, $type:ty) => {
                    #[cfg(all(feature = "precompile-f64", not(test)))]
                    attempt!(@table $op, $type);
                };
                ($op:ident, $type_name:ident, $type:ty) => {};
                (@table $op:ident, $type:ty) => {
                    if $crate::engine::precompiled::is_for::<T, $type>(name, stringify!($op)) {
                        static TABLE: $table = $of::<$crate::op::$op, $type>::COMPILED;
                        return Some(&TABLE);
                    }
                };
            }
            $($crate::$for_each!(attempt);)*
            None
        }
    };
}

pub(crate) use precompiled;

/// Whether the op `wanted`, on elements `T`, is the op `listed` on the float `F`.
#[allow(dead_code, reason = "no feature may be on")]
pub(crate) const fn is_for<T: Element, F: Stored>(wanted: &str, listed: &str) -> bool {
    !T::IS_COMPLEX
        && <T::Part>::KIND == F::KIND
        && wanted.as_bytes().eq_ignore_ascii_case(listed.as_bytes())
}
