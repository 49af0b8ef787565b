//! Every op and element type behind one signature, and a sample of them behind each filter.

use std::sync::LazyLock;

use bytemuck::{CheckedBitPattern, NoUninit};
use half::{bf16, f16};
use lanefold::num_complex::Complex64;
use lanefold::op::{SkipNan, Wrapping};
use lanefold::{
    Array, Element, Error, Isa, Reduction, Scan, View, op, reduce, reduce_groups, reduce_slices,
    reduce_windows, scan,
};

use crate::built::is_built;
use crate::layout::Layout;
use crate::masks::Mask;
use crate::parts::{Parting, Parts};
use crate::values::{Class, Outcome, Sample, Type, Value};

/// The results in row-major order. A result that is a pair gives two values.
pub type Results = Result<Vec<Value>, Error>;

/// One op on one element type.
#[derive(Clone, Copy)]
pub struct Pair {
    pub op: &'static str,
    pub type_name: &'static str,
    pub element: Type,
    /// `ddof` or `p`, for an op that has one.
    pub parameter: f64,
    pub skips_nan: bool,
    pub is_masked: bool,
    /// Whether a call that overflows is made again with `Wrapping`, so that its results can be checked.
    wraps: bool,
    run: fn(&Request<'_>) -> Results,
    slice_function: Option<SliceFunction>,
}

type SliceFunction = fn(&[u8], f64) -> Results;

struct Request<'a> {
    bytes: &'a [u8],
    layout: &'a Layout,
    mask: Option<&'a Mask>,
    /// Of the one reduced axis, with how many there are.
    parts: Option<(Parting<'a>, usize)>,
    isa: Isa,
    parameter: f64,
    wraps: bool,
}

impl Request<'_> {
    #[inline(never)]
    fn view<T: CheckedBitPattern>(&self) -> View<'_, T> {
        let Layout { shape, strides, .. } = self.layout;
        View::strided(elements(self.bytes), shape, strides, self.layout.offset()).unwrap()
    }

    #[inline(never)]
    fn values<R: Outcome>(&self, results: Result<Array<R>, Error>) -> Results {
        let results = results?;
        let axes = self.layout.shape.iter().zip(&self.layout.reduced);
        let count = self.parts.map(|(_, count)| count);
        assert!(
            axes.filter_map(|(&len, &reduced)| if reduced { count } else { Some(len) })
                .eq(results.shape().iter().copied())
        );
        Ok(results.as_slice().iter().flat_map(|result| result.values()).collect())
    }

    fn plain<T: Element + CheckedBitPattern>(
        &self,
        op: impl Reduction<T, Output: Outcome>,
    ) -> Results {
        let (view, axes) = (self.view::<T>(), self.layout.reduced_axes());
        self.values(match self.parts.map(|it| it.0) {
            Some(Parting::Slices(slices)) => {
                reduce_slices(op, &view, axes[0], slices).isa(self.isa).run()
            }
            Some(Parting::Taken(slices, ids)) => {
                apart(&|| reduce_slices(op, &view, axes[0], slices).take(ids).isa(self.isa).run())
            }
            Some(Parting::Groups(groups)) => {
                apart(&|| reduce_groups(op, &view, axes[0], groups).isa(self.isa).run())
            }
            Some(Parting::Scan { reverse, exclusive }) => apart(&|| {
                directed(scan(op, &view, axes[0]), reverse, exclusive).isa(self.isa).run()
            }),
            Some(Parting::Windows(windows, least)) => apart(&|| {
                reduce_windows(op, &view, axes[0], windows).min_count(least).isa(self.isa).run()
            }),
            None => reduce(op, &view).axes(&axes).isa(self.isa).run(),
        })
    }

    /// As `plain`, for an op whose results overflow if `OVERFLOWS`.
    fn exact<T: Element + CheckedBitPattern, O, const OVERFLOWS: bool>(&self, op: O) -> Results
    where
        O: Reduction<T, Output: Outcome>,
        Wrapping<O>: Reduction<T, Output: Outcome>,
    {
        match self.plain::<T>(op) {
            Err(Error::Overflow { .. }) if OVERFLOWS && self.wraps => self.plain::<T>(Wrapping(op)),
            results => results,
        }
    }

    fn masked<T: Element + CheckedBitPattern>(
        &self,
        op: impl Reduction<T, Output: Outcome>,
    ) -> Results {
        let (view, axes, mask) = (self.view::<T>(), self.layout.reduced_axes(), self.mask.unwrap());
        let flags = mask.view();
        macro_rules! run {
            ($call:expr) => {
                match mask.bitmap() {
                    Some(bitmap) => $call.mask(bitmap),
                    None => $call.mask(&flags),
                }
                .isa(self.isa)
                .run()
            };
        }
        self.values(match self.parts.map(|it| it.0) {
            Some(Parting::Slices(slices)) => run!(reduce_slices(op, &view, axes[0], slices)),
            Some(Parting::Taken(slices, ids)) => {
                apart(&|| run!(reduce_slices(op, &view, axes[0], slices).take(ids)))
            }
            Some(Parting::Groups(groups)) => {
                apart(&|| run!(reduce_groups(op, &view, axes[0], groups)))
            }
            Some(Parting::Scan { reverse, exclusive }) => {
                apart(&|| run!(directed(scan(op, &view, axes[0]), reverse, exclusive)))
            }
            Some(Parting::Windows(windows, least)) => {
                apart(&|| run!(reduce_windows(op, &view, axes[0], windows).min_count(least)))
            }
            None => run!(reduce(op, &view).axes(&axes)),
        })
    }
}

fn directed<O: Reduction<T>, T: Element, U>(
    call: Scan<'_, O, T, U>,
    reverse: bool,
    exclusive: bool,
) -> Scan<'_, O, T, U> {
    let call = if reverse { call.reverse() } else { call };
    if exclusive { call.exclusive() } else { call }
}

/// Keeps a call's builder out of its caller's frame, which the test of stacks counts against every other call.
#[inline(never)]
fn apart<R>(call: &dyn Fn() -> R) -> R {
    std::hint::black_box(call)()
}

/// Unlike a checked cast, this does not read the bytes, some of which may be unreadable on purpose.
#[allow(unsafe_code)]
pub fn elements<T: CheckedBitPattern>(bytes: &[u8]) -> &[T] {
    let bits: &[T::Bits] = bytemuck::cast_slice(bytes);
    // SAFETY: `T::Bits` has `T`'s layout, and the tests store only zeros or values of `T`.
    unsafe { std::slice::from_raw_parts(bits.as_ptr().cast(), bits.len()) }
}

/// Lets slice functions that cannot fail be treated as those that can.
trait SliceOutcome {
    fn results(self) -> Results;
}

impl<R: Outcome> SliceOutcome for R {
    fn results(self) -> Results {
        Ok(self.values().collect())
    }
}

impl<R: Outcome> SliceOutcome for Result<R, Error> {
    fn results(self) -> Results {
        self?.results()
    }
}

/// An op, or with a function and a slice, the call of its slice function.
macro_rules! with_parameter {
    (Var, $($rest:tt)*) => { with_parameter!(@ddof: usize, Var, $($rest)*) };
    (Std, $($rest:tt)*) => { with_parameter!(@ddof: usize, Std, $($rest)*) };
    (MeanVar, $($rest:tt)*) => { with_parameter!(@ddof: usize, MeanVar, $($rest)*) };
    (LpNorm, $($rest:tt)*) => { with_parameter!(@p: f64, LpNorm, $($rest)*) };
    (@$field:ident: $type:ty, $op:ident, $value:expr) => { op::$op { $field: $value as $type } };
    (@$field:ident: $type:ty, $op:ident, $value:expr, $function:ident, $slice:expr) => {
        lanefold::$function($slice, $value as $type)
    };
    ($op:ident, $value:expr) => { op::$op };
    ($op:ident, $value:expr, $function:ident, $slice:expr) => { lanefold::$function($slice) };
}

/// Whether `T` is an integer of `bytes` or more.
pub const fn is_integer_from<T: Sample>(bytes: usize) -> bool {
    matches!(T::CLASS, Class::Signed | Class::Unsigned) && size_of::<T>() >= bytes
}

/// The functions that run an op without a filter: by its builder, and by its slice function.
macro_rules! runners {
    (Sum, $($rest:tt)*) => { runners!(@exact from 8 bytes: Sum, $($rest)*) };
    (Prod, $($rest:tt)*) => { runners!(@exact from 1 bytes: Prod, $($rest)*) };
    (@exact from $bytes:literal bytes: $op:ident, $function:ident, $type:ty) => {{
        const OVERFLOWS: bool = is_integer_from::<$type>($bytes);
        (
            |it| it.exact::<$type, _, OVERFLOWS>(op::$op),
            |bytes, _| match elements::<$type>(bytes) {
                line if OVERFLOWS && reduce(op::$op, line).scalar().is_err() => {
                    reduce(Wrapping(op::$op), line).scalar().results()
                }
                line => lanefold::$function(line).results(),
            },
        )
    }};
    ($op:ident, $function:ident, $type:ty) => {
        (
            |it| it.plain::<$type>(with_parameter!($op, it.parameter)),
            |bytes, value| with_parameter!($op, value, $function, elements::<$type>(bytes)).results(),
        )
    };
}

fn pair<T: Sample + NoUninit>(
    op: &'static str,
    type_name: &'static str,
    run: fn(&Request<'_>) -> Results,
) -> Pair {
    let (element, parameter, slice_function) = (Type::of::<T>(), 0.0, None);
    Pair {
        op,
        type_name,
        element,
        parameter,
        skips_nan: false,
        is_masked: false,
        wraps: true,
        run,
        slice_function,
    }
}

/// Every op on every type, and then the filtered ones.
#[allow(clippy::unnecessary_cast, unused_variables)]
pub static PAIRS: LazyLock<Vec<Pair>> = LazyLock::new(|| {
    let mut pairs = Vec::new();
    let mut add = |pair: Pair| pairs.push(pair.with_parameter(pairs.len() as u64));
    macro_rules! add_plain {
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            if const { is_built(stringify!($op), stringify!($name)) } {
                let (run, on_slice): (fn(&Request<'_>) -> Results, SliceFunction) =
                    runners!($op, $function, $type);
                add(Pair {
                    slice_function: Some(on_slice),
                    ..pair::<$type>(stringify!($op), stringify!($name), run)
                });
            }
        };
    }
    lanefold::for_each_reduction!(add_plain);

    // A filter is one piece of code for all ops, but each op and type behind it compiles kernels of its own.
    macro_rules! add_filtered {
        ($($method:ident $wrap:expr, $skips_nan:literal: $($op:ident $type:ident),*;)*) => {$($(
            if const { is_built(stringify!($op), stringify!($type)) } {
                add(Pair {
                    skips_nan: $skips_nan,
                    is_masked: stringify!($method) == "masked",
                    ..pair::<$type>(stringify!($op), stringify!($type), |it| {
                        it.$method::<$type>($wrap(with_parameter!($op, it.parameter)))
                    })
                });
            }
        )*)*};
    }
    add_filtered! {
        plain SkipNan, true: Sum f32, Mean f32, Min f16, MinMax bf16, ArgMin f32, ArgMax f64,
            Var f64, Std f64, MeanVar f64, LogSumExp f32, All f32, Count f32, Skewness f64;
        masked std::convert::identity, false: Sum f32, Sum bf16, Sum Complex64, Mean u8, Min i16,
            ArgMax u8, Var i32, Std f32, MeanVar f32, L2Norm f64, SumSquares i64, Any bool, BitOr i8;
        masked SkipNan, true: Mean f16;
    }
    pairs
});

#[test]
fn the_list_has_every_op_for_just_its_types() {
    let (integers, floats) = ("u8 u16 u32 u64 i8 i16 i32 i64", "f16 bf16 f32 f64");
    let complex = "complex_f32 complex_f64";
    let table = [
        ("Sum Prod Mean Any All Count CountNonzero", format!("bool {integers} {floats} {complex}")),
        ("Min Max MinMax ArgMin ArgMax ArgMinMax", format!("bool {integers} {floats}")),
        (
            "Var Std MeanVar SumSquares L1Norm L2Norm LinfNorm LpNorm",
            format!("{integers} {floats} {complex}"),
        ),
        ("LogSumExp Skewness Kurtosis", format!("{integers} {floats}")),
        ("BitAnd BitOr BitXor", format!("bool {integers}")),
    ];
    let mut expected: Vec<_> = table
        .iter()
        .flat_map(|(ops, types)| {
            ops.split(' ').flat_map(|op| types.split(' ').map(move |name| (op, name)))
        })
        .collect();
    let mut listed: Vec<_> = PAIRS
        .iter()
        .filter(|pair| !pair.is_filtered())
        .map(|pair| (pair.op, pair.type_name))
        .collect();
    expected.retain(|(op, type_name)| is_built(op, type_name));
    expected.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, expected);
}

impl Pair {
    pub fn named(op: &str, type_name: &str) -> Self {
        *PAIRS.iter().find(|pair| (pair.op, pair.type_name) == (op, type_name)).unwrap()
    }

    pub fn is_filtered(&self) -> bool {
        self.skips_nan || self.is_masked
    }

    /// The same op, with the parameter that `seed` picks.
    pub fn with_parameter(self, seed: u64) -> Self {
        let choices: &[f64] = match self.op {
            "LpNorm" => &[3.0, 1.5, 2.0, 3.0, 1.0, 0.5, 7.25, 40.0, f64::INFINITY],
            _ => &[0.0, 1.0, 0.0, 3.0],
        };
        self.with_exactly(choices[seed as usize % choices.len()])
    }

    /// The same op, but an overflow stays an error.
    pub fn without_wrapping(self) -> Self {
        Self { wraps: false, ..self }
    }

    pub fn with_exactly(self, parameter: f64) -> Self {
        Self { parameter, ..self }
    }

    pub fn mask(&self, layout: &Layout) -> Option<Mask> {
        self.is_masked.then(|| Mask::new(layout))
    }

    pub fn run(&self, bytes: &[u8], layout: &Layout, mask: Option<&Mask>, isa: Isa) -> Results {
        let Self { parameter, wraps, .. } = *self;
        (self.run)(&Request { bytes, layout, mask, parts: None, isa, parameter, wraps })
    }

    pub fn run_parts(
        &self,
        bytes: &[u8],
        layout: &Layout,
        mask: Option<&Mask>,
        parts: &dyn Parts,
        isa: Isa,
    ) -> Vec<Value> {
        self.try_parts(bytes, layout, mask, parts, isa).unwrap()
    }

    pub fn try_parts(
        &self,
        bytes: &[u8],
        layout: &Layout,
        mask: Option<&Mask>,
        parts: &dyn Parts,
        isa: Isa,
    ) -> Results {
        let (count, Self { parameter, wraps, .. }) = (parts.count(), *self);
        parts.lend(&|parting| {
            (self.run)(&Request {
                bytes,
                layout,
                mask,
                parts: Some((parting, count)),
                isa,
                parameter,
                wraps,
            })
        })
    }

    pub fn values_per_result(&self) -> usize {
        if self.op.ends_with("MinMax") || self.op == "MeanVar" { 2 } else { 1 }
    }

    /// What the slice function gives, if the op has one.
    pub fn run_on_slice(&self, bytes: &[u8]) -> Option<Results> {
        Some(self.slice_function?(bytes, self.parameter))
    }
}

impl std::fmt::Display for Pair {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { op, type_name, parameter, skips_nan, is_masked, .. } = self;
        write!(
            f,
            "{op} ({parameter}) of {type_name}, skipping NaN: {skips_nan}, masked: {is_masked}"
        )
    }
}
