//! The steps `take` and `weights`, after which the slices are of a list of ids.

use std::cmp::Reverse;

use arrayvec::ArrayVec;
use half::{bf16, f16};

use super::table::{SliceTable, SliceTableOf, TakenRows, TakenTable, TakenTableOf};
use crate::Error;
use crate::array::{Dims, Element, Layout, RealElement, checked_size};
use crate::engine::call::Call;
use crate::engine::indexing::Indexing;
use crate::engine::job::Reducing;
use crate::engine::table::{OpTable, TableOf};
use crate::engine::taken::{Taken, Weights};
use crate::input::converted::{CastKernel, CastOnRead, cast_kernel};
use crate::input::integers::Integers;
use crate::input::source::{Lent, Source};
use crate::op::declaration::Declaration;
use crate::op::skipping::Masked;
use crate::op::{SkipNan, Sum};
use crate::simd::Extent;
use crate::{MAX_RANK, Reduction};

/// An op that [`weights`](crate::ReduceSlices::weights) takes, with its element type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` of `{T}` takes no weights",
    note = "only a Sum of real floats does; `reduce_pair` has Dot and WeightedMean"
)]
pub trait TakesWeights<T: Element>: Reduction<T> {
    /// The type that weights are cast to.
    type Lane: Element;
    const WEIGHING: &'static Weighing;
}

/// What a sum with weights needs of its op and its element type.
pub struct Weighing {
    table: &'static TakenTable,
    /// A product of half floats must not be rounded to their type. So where they are staged, they are summed as `f32`.
    halves: Option<Widening>,
}

struct Widening {
    cast: CastKernel,
    /// Those of the op for `f32`, without a mask and with one.
    tables: [(&'static OpTable, &'static SliceTable); 2],
}

impl Weighing {
    const fn of<O: Declaration<T> + Declaration<f32>, T: Element>() -> Self {
        Self { table: &TakenTableOf::<O, T>::WEIGHTED, halves: None }
    }

    const fn of_halves<O: Declaration<T> + Declaration<f32>, T: Element>() -> Self {
        let cast = cast_kernel::<T, f32>().expect("the types differ");
        let tables = [
            (TableOf::<O, f32>::TABLE, SliceTableOf::<O, f32>::TABLE),
            (TableOf::<Masked<O>, f32>::TABLE, SliceTableOf::<Masked<O>, f32>::TABLE),
        ];
        Self { halves: Some(Widening { cast, tables }), ..Self::of::<O, T>() }
    }
}

macro_rules! take_weights {
    ($($type:ty: $weighing:ident,)*) => {$(
        take_weights!(Sum, $type, $weighing);
        take_weights!(SkipNan<Sum>, $type, $weighing);
    )*};
    ($op:ty, $type:ty, $weighing:ident) => {
        impl TakesWeights<$type> for $op {
            type Lane = <$type as RealElement>::Lane;
            const WEIGHING: &'static Weighing = &Weighing::$weighing::<Self, $type>();
        }
    };
}

take_weights!(f16: of_halves, bf16: of_halves, f32: of, f64: of,);

/// A call's weights, before they are checked.
#[derive(Clone, Copy)]
pub(crate) struct LentWeights<'a> {
    pub(crate) weights: Lent<'a>,
    /// What casts them to the type that the op computes in, unless they have it.
    pub(crate) cast: Option<CastKernel>,
    pub(crate) weighing: &'static Weighing,
}

/// The arguments of both steps.
#[derive(Clone, Copy)]
pub(crate) struct Taking<'a> {
    /// With the table of each member of the op.
    pub(crate) ids: Option<(Integers<'a>, &'a [&'static TakenTable])>,
    pub(crate) weights: Option<LentWeights<'a>>,
    /// [`Taking::apply`], as a pointer, so that a program without these steps lacks it.
    pub(super) apply: fn(&Taking<'_>, &Call<'_>, usize, WithTaken<'_>) -> Result<(), Error>,
}

/// Takes the call over the rows that the ids pick, any table that replaces the op's, and those rows if they lie in place.
type WithTaken<'w> =
    &'w mut dyn FnMut(&Call<'_>, Option<&'static SliceTable>, Option<TakenRows<'_>>);

impl<'a> Taking<'a> {
    /// With neither ids nor weights.
    #[inline]
    pub(crate) fn new() -> Self {
        Self { ids: None, weights: None, apply: |it, call, axis, then| it.apply(call, axis, then) }
    }

    /// Checks the ids and the weights for an axis of `len` positions, and returns how many there are.
    fn check(&self, len: usize) -> Result<usize, Error> {
        if let Some((position, id)) = self.ids.and_then(|(ids, _)| ids.first_outside(len, false)) {
            return Err(Error::Id { position, id, len });
        }
        let (expected, of) =
            self.ids.map_or((len, "positions on the axis"), |(ids, _)| (ids.len(), "ids"));
        match self.weights.as_ref().map(|it| it.weights.dims.shape()) {
            Some(shape) if shape != [expected] => {
                Err(Error::ListLength { list: "weights", shape: shape.to_vec(), expected, of })
            }
            _ => Ok(expected),
        }
    }

    /// Checks the arguments, and gives each operand as it is read, with the layout that they then have. `input` and `weights`
    /// are for the first. It all has several KiB, which a small stack cannot spare.
    #[inline(never)]
    fn take<'t>(
        &'t self,
        originals: &[Lent<'t>],
        axis: usize,
        input: Source<'t>,
        weights: impl FnOnce() -> Option<Weights<'t>>,
    ) -> Result<Box<(ArrayVec<Taken<'t>, 2>, Layout)>, Error> {
        let lead = originals[0].dims.layout();
        let (layout, order) = copy_layout(&lead, axis, self.check(lead.shape()[axis])?)?;
        let (outer, inner) =
            order.split_at(order.iter().position(|&it| it == axis).expect("it has every axis"));
        let weights = weights();
        let each = originals.iter().enumerate().map(|(number, Lent { source, dims })| {
            let layout = dims.layout();
            let along = |axes: &[usize]| {
                Indexing::new(axes.iter().map(|&it| (layout.shape()[it], layout.strides()[it])))
            };
            Taken {
                source: if number == 0 { input } else { *source },
                first: layout.offset(),
                outer: along(outer),
                positions: along(&[axis]),
                inner: along(&inner[1..]),
                ids: self.ids.map(|it| it.0),
                weights: weights.filter(|_| number == 0),
            }
        });
        Ok(Box::new((each.collect(), layout)))
    }

    /// Checks the arguments, and runs `then` with the call whose operands have the ids in place of `axis`.
    fn apply(&self, call: &Call<'_>, axis: usize, then: WithTaken<'_>) -> Result<(), Error> {
        let originals = call.reducing.operands;
        let halves = self.weights.and_then(|it| it.weighing.halves.as_ref());
        let widened = halves.map(|it| CastOnRead { original: originals[0], kernel: it.cast });
        let input = widened.as_ref().map_or(originals[0].source, |it| Source::decoded::<f32>(it));

        let cast =
            self.weights.and_then(|it| Some(CastOnRead { original: it.weights, kernel: it.cast? }));
        let weights = || {
            self.weights.map(|LentWeights { weights: Lent { source, dims }, .. }| Weights {
                source: cast.as_ref().map_or(source, |it| input.through(it)),
                first: dims.offset(),
                stride: dims.layout().strides()[0],
            })
        };
        let (taken, layout) = &*self.take(originals, axis, input, weights)?;
        let operands = &lend_taken(taken, layout);

        let tables = match &self.weights {
            Some(it) => std::slice::from_ref(&it.weighing.table),
            None => self.ids.map_or(&[][..], |it| it.1),
        };
        let width = taken[0].inner.len;
        let has_whole_rows = taken[0].inner.run(0..width).1 == Extent { len: width, stride: 1 }
            && taken[0].count() > 1
            && taken.len() == 1
            && !tables.is_empty();
        let data = originals[0].source.in_place().filter(|_| has_whole_rows);
        let (table, slices) = halves.map(|it| it.tables[taken.len() - 1]).unzip();
        let reducing =
            Reducing { table: table.unwrap_or(call.reducing.table), operands, ..call.reducing };
        then(
            &Call { reducing, ..*call },
            slices,
            data.map(|data| TakenRows { taken: &taken[0], data, tables }),
        );
        Ok(())
    }
}

fn lend_taken<'t>(taken: &'t [Taken<'t>], layout: &'t Layout) -> ArrayVec<Lent<'t>, 2> {
    taken
        .iter()
        .map(|it| Lent { source: it.source.through(it), dims: Dims::Strided(layout) })
        .collect()
}

/// Checks any `ids`, and runs `then` with operands that have those in place of `axis`.
pub(crate) fn with_ids(
    operands: &[Lent<'_>],
    axis: usize,
    ids: Option<Integers<'_>>,
    then: &mut dyn FnMut(&[Lent<'_>]) -> Result<(), Error>,
) -> Result<(), Error> {
    let Some(ids) = ids else { return then(operands) };
    let taking = Taking { ids: Some((ids, &[])), ..Taking::new() };
    let (taken, layout) = &*taking.take(operands, axis, operands[0].source, || None)?;
    then(&lend_taken(taken, layout))
}

/// The layout of a copy that has `count` positions on `axis`, and whose axes lie in the order that the input's do. It
/// comes with that order, from the outermost in.
fn copy_layout(
    input: &Layout,
    axis: usize,
    count: usize,
) -> Result<(Layout, ArrayVec<usize, MAX_RANK>), Error> {
    let mut axes = ArrayVec::<_, MAX_RANK>::from_iter(input.axes());
    let mut order = ArrayVec::<_, MAX_RANK>::from_iter(0..axes.len());
    // An axis that repeats belongs outermost.
    order.sort_unstable_by_key(|&it| (Reverse(axes[it].1.unsigned_abs().wrapping_sub(1)), it));
    axes[axis].0 = count;
    checked_size(&ArrayVec::<_, MAX_RANK>::from_iter(axes.iter().map(|it| it.0)))?;
    order.iter().rev().fold(1, |size, &it| {
        axes[it].1 = size as isize;
        size * axes[it].0
    });
    Ok((Layout::of_axes(axes.into_iter(), 0), order))
}
