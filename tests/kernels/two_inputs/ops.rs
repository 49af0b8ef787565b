//! Every pair op and element type behind one signature, and a sample of them behind each filter.

use std::sync::LazyLock;

use bytemuck::{CheckedBitPattern, NoUninit};
use half::f16;
use lanefold::num_complex::Complex32;
use lanefold::{
    Array, Element, Error, Isa, PairReduction, View, op, reduce_all_pairs, reduce_pair,
};

use crate::built::is_built;
use crate::layout::Layout;
use crate::masks::Mask;
use crate::pairs::{elements, is_integer_from};
use crate::values::{Sample, Type, Value};

/// One pair op on one element type.
#[derive(Clone, Copy)]
pub struct PairOp {
    pub op: &'static str,
    pub type_name: &'static str,
    pub element: Type,
    /// Its whole part is the `ddof` of a covariance.
    pub eps: f64,
    pub is_masked: bool,
    pub skips_nan: bool,
    /// As `Pair::wraps`.
    pub(super) wraps: bool,
    run: Runner,
    slice_function: Option<SliceFunction>,
}

type Runner = fn(&Request<'_>) -> Result<Outcome, Error>;
type SliceFunction = fn(&[u8], &[u8], f64) -> Value;

/// The shape of the results, and their values in row-major order.
pub type Outcome = (Vec<usize>, Vec<Value>);

pub struct Request<'a> {
    pub inputs: [(&'a [u8], &'a Layout); 2],
    pub axes: &'a [isize],
    pub all_pairs: bool,
    pub mask: Option<&'a Mask>,
    pub isa: Isa,
    pub eps: f64,
    pub wraps: bool,
}

impl Request<'_> {
    #[inline(never)]
    fn views<T: CheckedBitPattern>(&self) -> [View<'_, T>; 2] {
        self.inputs.map(|(bytes, layout)| {
            View::strided(elements(bytes), &layout.shape, &layout.strides, layout.offset()).unwrap()
        })
    }

    fn plain<T: Element + CheckedBitPattern>(
        &self,
        op: impl PairReduction<T, Output: Sample>,
    ) -> Result<Outcome, Error> {
        let [x, y] = &self.views::<T>();
        outcome(if self.all_pairs {
            reduce_all_pairs(op, x, y).axes(self.axes).isa(self.isa).run()
        } else {
            reduce_pair(op, x, y).axes(self.axes).isa(self.isa).run()
        })
    }

    fn masked<T: Element + CheckedBitPattern>(
        &self,
        op: impl PairReduction<T, Output: Sample>,
    ) -> Result<Outcome, Error> {
        let ([x, y], mask) = (&self.views::<T>(), self.mask.unwrap());
        let (call, flags) = (reduce_pair(op, x, y).axes(self.axes).isa(self.isa), mask.view());
        outcome(match mask.bitmap() {
            Some(bitmap) => call.mask(bitmap).run(),
            None => call.mask(&flags).run(),
        })
    }
}

#[inline(never)]
fn outcome<R: Sample>(results: Result<Array<R>, Error>) -> Result<Outcome, Error> {
    let results = results?;
    Ok((results.shape().to_vec(), results.as_slice().iter().map(|result| result.value()).collect()))
}

/// An op, or with a function and two slices, the call of its slice function.
macro_rules! with_eps {
    (Mismatches, $eps:expr) => {
        op::Mismatches { eps: $eps }
    };
    (Mismatches, $eps:expr, $function:ident, $x:expr, $y:expr) => {
        lanefold::$function($x, $y, $eps)
    };
    (Covariance, $eps:expr) => {
        op::Covariance { ddof: $eps as usize }
    };
    (Covariance, $eps:expr, $function:ident, $x:expr, $y:expr) => {
        lanefold::$function($x, $y, $eps as usize)
    };
    ($op:ident, $eps:expr) => {
        op::$op
    };
    ($op:ident, $eps:expr, $function:ident, $x:expr, $y:expr) => {
        lanefold::$function($x, $y)
    };
}

/// The functions that run an op without a mask: by its builders, and by its slice function.
macro_rules! runners {
    (Dot, $function:ident, $type:ty) => {{
        const OVERFLOWS: bool = is_integer_from::<$type>(4);
        (
            |it| match it.plain::<$type>(op::Dot) {
                Err(Error::Overflow { .. }) if OVERFLOWS && it.wraps => {
                    it.plain::<$type>(op::Wrapping(op::Dot))
                }
                outcome => outcome,
            },
            |x, y, _| {
                let (x, y) = (elements::<$type>(x), elements::<$type>(y));
                let outcome = match lanefold::dot(x, y) {
                    Err(_) if OVERFLOWS => reduce_pair(op::Wrapping(op::Dot), x, y).scalar(),
                    outcome => outcome,
                };
                outcome.unwrap().value()
            },
        )
    }};
    ($op:ident, $function:ident, $type:ty) => {
        (
            |it| it.plain::<$type>(with_eps!($op, it.eps)),
            |x, y, eps| {
                with_eps!($op, eps, $function, elements::<$type>(x), elements(y)).unwrap().value()
            },
        )
    };
}

fn pair_op<T: Sample + NoUninit>(op: &'static str, type_name: &'static str, run: Runner) -> PairOp {
    PairOp {
        op,
        type_name,
        element: Type::of::<T>(),
        eps: 0.25,
        is_masked: false,
        skips_nan: false,
        wraps: true,
        run,
        slice_function: None,
    }
}

#[allow(unused_variables)]
pub static PAIR_OPS: LazyLock<Vec<PairOp>> = LazyLock::new(|| {
    let mut ops = Vec::new();
    macro_rules! add_plain {
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            if const { is_built(stringify!($op), stringify!($name)) } {
                let (run, on_slices): (Runner, SliceFunction) = runners!($op, $function, $type);
                ops.push(PairOp {
                    slice_function: Some(on_slices),
                    ..pair_op::<$type>(stringify!($op), stringify!($name), run)
                });
            }
        };
    }
    lanefold::for_each_pair_reduction!(add_plain);

    macro_rules! add_masked {
        ($($op:ident $name:ident $type:ty),*) => {$(
            if const { is_built(stringify!($op), stringify!($name)) } {
                let run = |it: &Request<'_>| it.masked::<$type>(op::$op);
                ops.push(PairOp { is_masked: true, ..pair_op::<$type>(stringify!($op), stringify!($name), run) });
            }
        )*};
    }
    add_masked!(Euclidean f32 f32, Hamming i8 i8, Dot complex_f32 Complex32, CosineDistance i16 i16, Correlation f64 f64);

    macro_rules! add_skipping {
        ($($op:ident $type:ident),*) => {$(
            if const { is_built(stringify!($op), stringify!($type)) } {
                let run = |it: &Request<'_>| it.plain::<$type>(op::SkipNan(with_eps!($op, it.eps)));
                ops.push(PairOp { skips_nan: true, ..pair_op::<$type>(stringify!($op), stringify!($type), run) });
            }
        )*};
    }
    add_skipping!(WeightedMean f32, Covariance f64, Euclidean f64, WeightedVar f16, Dot f16);
    ops
});

#[test]
fn the_list_has_every_pair_op_for_just_its_types() {
    let names = "Dot Manhattan Chebyshev SquaredEuclidean Euclidean CosineSimilarity CosineDistance Jaccard Hamming BitHamming Mismatches \
        WeightedMean WeightedVar Covariance Correlation";
    let types = "bool u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64";
    let real = names.split(' ').flat_map(|op| types.split(' ').map(move |name| (op, name)));
    let mut expected = Vec::from_iter(real.chain([("Dot", "complex_f32"), ("Dot", "complex_f64")]));
    let mut listed = Vec::from_iter(
        PAIR_OPS.iter().filter(|it| !it.is_masked && !it.skips_nan).map(|it| (it.op, it.type_name)),
    );
    expected.retain(|(op, type_name)| is_built(op, type_name));
    expected.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, expected);
}

impl PairOp {
    pub fn named(op: &str, type_name: &str) -> Self {
        *PAIR_OPS.iter().find(|it| (it.op, it.type_name) == (op, type_name)).unwrap()
    }

    /// The same op, but an overflow stays an error.
    pub fn without_wrapping(self) -> Self {
        Self { wraps: false, ..self }
    }

    pub fn with_eps(self, eps: f64) -> Self {
        Self { eps, ..self }
    }

    pub fn run(&self, request: &Request<'_>) -> Result<Outcome, Error> {
        (self.run)(request)
    }

    pub fn run_on_slices(&self, x: &[u8], y: &[u8]) -> Option<Value> {
        Some(self.slice_function?(x, y, self.eps))
    }
}

impl std::fmt::Display for PairOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { op, type_name, eps, is_masked, skips_nan, .. } = self;
        write!(f, "{op} ({eps}) of {type_name}, masked: {is_masked}, skipping NaN: {skips_nan}")
    }
}
