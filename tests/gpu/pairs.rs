//! The ops and types that the tests and the check of the kernels go through.

use lanefold::{cuda, op};

use crate::values::{Number, Numbers};

#[path = "../kernels/sample.rs"]
mod sample;

/// Something to do with each op and element type.
pub trait Visitor {
    /// Whether it takes every pair, and not only a sample.
    const TAKES_ALL: bool;

    fn visit<O: cuda::Reduction<T, Output: Numbers> + Sync, T: Number>(
        &mut self,
        name: Name,
        op: O,
    );
}

/// Those of the op and of the element type, and whether they are in the sample.
#[derive(Clone, Copy)]
pub struct Name {
    pub op: &'static str,
    pub element: &'static str,
    pub is_in_sample: bool,
}

/// Visits each built-in op on each real type, and `SkipNan` and `Wrapping` of a few.
pub fn visit_all<V: Visitor>(visitor: &mut V) {
    macro_rules! visit {
        ($name:expr, $op:expr, $element:ident = $type:ty, $is_in_sample:expr) => {
            if const { V::TAKES_ALL || $is_in_sample } {
                let name =
                    Name { op: $name, element: stringify!($element), is_in_sample: $is_in_sample };
                visitor.visit::<_, $type>(name, $op);
            }
        };
    }
    macro_rules! built_in {
        ($op:ident, $function:ident, complex_f32, $type:ty) => {};
        ($op:ident, $function:ident, complex_f64, $type:ty) => {};
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            visit!(stringify!($op), op::$op::default(), $name = $type, sample::is_in_sample(stringify!($op), stringify!($name)));
            built_in!(@skipping $op, $name, $type);
        };
        (@skipping $op:ident, f32, $type:ty) => {
            built_in!(@skip $op, f32, $type, matches!(stringify!($op).as_bytes(), b"Mean" | b"ArgMin" | b"Var"));
        };
        (@skipping $op:ident, f16, $type:ty) => { built_in!(@skip $op, f16, $type, matches!(stringify!($op).as_bytes(), b"Max")); };
        (@skipping $op:ident, bf16, $type:ty) => { built_in!(@skip $op, bf16, $type, false); };
        (@skipping $op:ident, f64, $type:ty) => { built_in!(@skip $op, f64, $type, false); };
        (@skipping $($other:tt)*) => {};
        (@skip $op:ident, $name:ident, $type:ty, $is_in_sample:expr) => {
            visit!(concat!("SkipNan", stringify!($op)), op::SkipNan(op::$op::default()), $name = $type, $is_in_sample);
        };
    }
    lanefold::for_each_reduction!(built_in);
    visit!("WrappingSum", op::Wrapping(op::Sum), i64 = i64, false);
    visit!("WrappingProd", op::Wrapping(op::Prod), i16 = i16, true);
}
