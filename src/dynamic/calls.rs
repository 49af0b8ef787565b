//! Finds the call for an op and a type in the generator's lists. Each function is `#[inline]`, so that
//! its kernels are compiled only into a crate that calls it.

use super::arrays::{Results, Variant, both};
use super::ops::Typed;
use super::{DynArray, DynView, Op, Options};
use crate::{
    Element, Elementwise, Error, Isa, Operands, PairReduction, Reduction, Slices, View,
    for_each_broadcast,
};

/// The public ops, and those that `Wrapping` stands for.
mod ops {
    pub(super) use crate::op::wrapping::*;
    pub(super) use crate::op::*;
}

macro_rules! for_each_reduction {
    ($callback:ident) => {
        crate::for_each_reduction!($callback);
        ops::__for_each_wrapping!($callback);
    };
}

macro_rules! for_each_pair_reduction {
    ($callback:ident) => {
        crate::for_each_pair_reduction!($callback);
        ops::__for_each_wrapping_pair!($callback);
    };
}

type Outcome = Result<Vec<DynArray>, Error>;

/// Applies the options that every builder has.
macro_rules! with_threads {
    ($call:expr, $options:ident) => {{
        let call = $call.isa($options.isa.unwrap_or_else(Isa::detect));
        if $options.serial { call.serial() } else { call }
    }};
}

/// The same, for a builder with axes.
macro_rules! with_axes {
    ($call:expr, $options:ident) => {{
        let mut call = with_threads!($call, $options);
        if let Some(axes) = &$options.axes {
            call = call.axes(axes);
        }
        if $options.keep_dims { call.keep_dims() } else { call }
    }};
}

/// Returns `$run(op, x, y, $extra)` for the op and the type that the arguments have, if the family has
/// them and `$takes` the type. It is otherwise the error that lists what the family has.
macro_rules! dispatch {
    ($call:literal, $for_each:ident, $op:ident, [$x:ident, $y:ident], $run:ident($extra:expr) $(, without $($skipped:ident)*)?) => {{
        macro_rules! attempt {
            $($(($name:ident, $function:ident, $skipped, $type:ty) => {};)*)?
            ($name:ident, $function:ident, $type_name:ident, $type:ty) => { attempt!($name, $type_name, $type) };
            ($name:ident, $type_name:ident, $type:ty) => {
                if let (Some(op), Some(x), Some(y)) = (<ops::$name>::of($op), <$type>::of($x), <$type>::of($y)) {
                    return $run::<_, $type>(op, [x, y], $extra);
                }
            };
        }
        $for_each!(attempt);
        let mut listed = Vec::new();
        macro_rules! list {
            $($(($name:ident, $function:ident, $skipped, $type:ty) => {};)*)?
            ($name:ident, $function:ident, $type_name:ident, $type:ty) => { list!($name, $type_name, $type) };
            ($name:ident, $type_name:ident, $type:ty) => { listed.push((stringify!($name), <$type as Variant>::NAME)) };
        }
        $for_each!(list);
        Err(unsupported($call, $op, [$x, $y], &listed))
    }};
}

#[cold]
fn unsupported(
    call: &'static str,
    op: Op,
    [x, y]: [&DynView<'_>; 2],
    listed: &[(&'static str, &'static str)],
) -> Error {
    let (op, element) = (op.name(), x.dtype().name());
    let types = Vec::from_iter(listed.iter().filter(|it| it.0 == op).map(|it| it.1));
    if types.is_empty() {
        let mut ops = Vec::from_iter(listed.iter().map(|it| it.0));
        ops.dedup();
        Error::UnsupportedOp { call, op, ops }
    } else if x.dtype() != y.dtype() {
        Error::TypeMismatch { expected: element.into(), found: y.dtype().name().into() }
    } else {
        Error::UnsupportedType { call, op, element, types }
    }
}

/// As [`reduce`](crate::reduce()).
///
/// ```no_run,standalone_crate
/// # use lanefold::dynamic::{self, DynView, Op, Options};
/// let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);
/// let results = dynamic::reduce(Op::Max, &x, &Options::new().axes(&[0]))?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn reduce(op: Op, x: &DynView<'_>, options: &Options) -> Result<Vec<DynArray>, Error> {
    fn run<O: Reduction<T, Output: Results>, T: Element>(
        op: O,
        [x, _]: [&View<'_, T>; 2],
        options: &Options,
    ) -> Outcome {
        Results::erase(with_axes!(crate::reduce(op, x), options).run()?)
    }
    dispatch!("reduce", for_each_reduction, op, [x, x], run(options))
}

/// As [`reduce_slices`](crate::reduce_slices).
///
/// ```no_run,standalone_crate
/// # use lanefold::dynamic::{self, DynView, Op, Options};
/// let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);
/// let slices = lanefold::Slices::offsets(&[0, 1, 2]);
/// let results = dynamic::reduce_slices(Op::Max, &x, 0, slices, &Options::new())?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn reduce_slices(
    op: Op,
    x: &DynView<'_>,
    axis: isize,
    slices: Slices<'_>,
    options: &Options,
) -> Result<Vec<DynArray>, Error> {
    fn run<O: Reduction<T, Output: Results>, T: Element>(
        op: O,
        [x, _]: [&View<'_, T>; 2],
        (axis, slices, options): (isize, Slices<'_>, &Options),
    ) -> Outcome {
        Results::erase(with_threads!(crate::reduce_slices(op, x, axis, slices), options).run()?)
    }
    options.check_no_axes("reduce_slices")?;
    dispatch!("reduce_slices", for_each_reduction, op, [x, x], run((axis, slices, options)))
}

/// As [`reduce_pair`](crate::reduce_pair).
///
/// ```no_run,standalone_crate
/// # use lanefold::dynamic::{self, DynView, Op, Options};
/// let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);
/// let results = dynamic::reduce_pair(Op::Dot, &x, &x, &Options::new().axes(&[-1]))?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn reduce_pair(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    options: &Options,
) -> Result<Vec<DynArray>, Error> {
    fn run<O: PairReduction<T, Output: Results>, T: Element>(
        op: O,
        [x, y]: [&View<'_, T>; 2],
        options: &Options,
    ) -> Outcome {
        Results::erase(with_axes!(crate::reduce_pair(op, x, y), options).run()?)
    }
    dispatch!("reduce_pair", for_each_pair_reduction, op, [x, y], run(options))
}

/// As [`reduce_all_pairs`](crate::reduce_all_pairs).
///
/// ```no_run,standalone_crate
/// # use lanefold::dynamic::{self, DynView, Op, Options};
/// let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);
/// let results = dynamic::reduce_all_pairs(Op::Euclidean, &x, &x, &Options::new())?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn reduce_all_pairs(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    options: &Options,
) -> Result<Vec<DynArray>, Error> {
    fn run<O: PairReduction<T, Output: Results>, T: Element>(
        op: O,
        [x, y]: [&View<'_, T>; 2],
        options: &Options,
    ) -> Outcome {
        Results::erase(with_axes!(crate::reduce_all_pairs(op, x, y), options).run()?)
    }
    dispatch!("reduce_all_pairs", for_each_pair_reduction, op, [x, y], run(options))
}

/// As [`ReduceAllPairs::smallest`](crate::ReduceAllPairs::smallest): the values, and then the indices.
///
/// ```no_run,standalone_crate
/// # use lanefold::dynamic::{self, DynView, Op, Options};
/// let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);
/// let results = dynamic::smallest(Op::Euclidean, &x, &x, 1, &Options::new())?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn smallest(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    k: usize,
    options: &Options,
) -> Result<Vec<DynArray>, Error> {
    dispatch!("smallest", for_each_pair_reduction, op, [x, y], nearest((k, false, options)), without complex_f32 complex_f64)
}

/// As [`ReduceAllPairs::largest`](crate::ReduceAllPairs::largest): the values, and then the indices.
///
/// ```no_run,standalone_crate
/// # use lanefold::dynamic::{self, DynView, Op, Options};
/// let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);
/// let results = dynamic::largest(Op::CosineSimilarity, &x, &x, 1, &Options::new())?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn largest(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    k: usize,
    options: &Options,
) -> Result<Vec<DynArray>, Error> {
    dispatch!("largest", for_each_pair_reduction, op, [x, y], nearest((k, true, options)), without complex_f32 complex_f64)
}

fn nearest<O: PairReduction<T, Output: Results + PartialOrd + Default>, T: Element>(
    op: O,
    [x, y]: [&View<'_, T>; 2],
    (k, largest, options): (usize, bool, &Options),
) -> Outcome {
    let call = with_axes!(crate::reduce_all_pairs(op, x, y), options);
    both(if largest { call.largest(k) } else { call.smallest(k) }?)
}

/// As [`broadcast`](crate::broadcast()), for operands of one type.
///
/// ```no_run,standalone_crate
/// # use lanefold::dynamic::{self, DynView, Op, Options};
/// let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);
/// let results = dynamic::broadcast(Op::AddScaled(0.5), &x, &x, &Options::new())?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn broadcast(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    options: &Options,
) -> Result<Vec<DynArray>, Error> {
    fn run<O: Elementwise<T, Output: Results>, T: Element>(
        op: O,
        [x, y]: [&View<'_, T>; 2],
        options: &Options,
    ) -> Outcome
    where
        for<'v, 'a> (&'v View<'a, T>, &'v View<'a, T>): Operands<'v, Elem = T>,
    {
        Results::erase(with_threads!(crate::broadcast(op, x, y), options).run()?)
    }
    options.check_no_axes("broadcast")?;
    dispatch!("broadcast", for_each_broadcast, op, [x, y], run(options))
}
