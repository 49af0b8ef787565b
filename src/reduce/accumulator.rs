//! Reductions of data that comes in chunks.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;

use super::accumulation::{Accumulation, ChunkMask};
use super::partials::{Masking, MaskingOf};
use crate::Error;
use crate::array::{Array, Element};
use crate::engine::output::destination::collect;
use crate::engine::output::slots::ResultType;
use crate::engine::table::{OpTable, TableOf};
use crate::engine::tuple::Member;
use crate::groups::labels::Groups;
use crate::groups::setup::Grouping;
use crate::groups::table::group_tables;
use crate::input::arrays::Input;
use crate::input::mask::{LentMask, MaskInput};
use crate::input::source::Lent;
use crate::op::members::{Members, each_member};
use crate::op::skipping::Masked;
use crate::op::traits::{AnyReduction, PairReduction, Reduction};
use crate::simd::Isa;

/// Reduces data that comes in batches, exceeds memory, or is split between workers. It takes an op of one input, a
/// tuple of those, or a pair op.
///
/// ```
/// use lanefold::{Accumulator, View, op};
///
/// let mut channels = Accumulator::new(op::MeanVar { ddof: 0 }).axes(&[0, 1, 2]);
/// for brightness in [10u8, 30] {
///     let pixels = vec![brightness; 4 * 32 * 32 * 3];
///     channels.update(&View::new(&pixels, &[4, 32, 32, 3])?)?;
/// }
/// assert_eq!(channels.finish()?.as_slice(), [(20.0, 100.0); 3]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// # Compared with one call
///
/// The result is that of one [`reduce`](crate::reduce()) over all the chunks, joined in order along the
/// first reduced axis. An index counts on from one chunk to the next.
///
/// - Results that do not round are the same: integers, minima, maxima, indices and counts. An
///   integer total may leave its range and come back: only [`finish`](Self::finish) reports an overflow.
/// - Float results have the same accuracy, and no more false overflow, however many chunks there are, and
///   in whatever order accumulators merge. Their last bits depend on where the chunks are cut, and one chunk gives just the bits of one call.
/// - The same chunks, updates and merges give the same bits on every CPU and thread count.
///
/// It keeps one partial result for each doubling of the number of chunks. A built-in op also copies small
/// row-major chunks whose leading axes are the reduced ones, and folds them together. Those copies have up to
/// 512 elements, or 128 for each result. So the last bits also depend on the chunks' strides. A call
/// that fails, or whose op panics, changes nothing.
///
/// With the feature `serde`, `to_bytes` and `restore` move an accumulator to another process, machine or release.
pub struct Accumulator<O: AnyReduction<T>, T: Element> {
    pub(super) op: O,
    pub(super) if_empty: Option<O::Result>,
    pub(super) state: Accumulation,
    element: PhantomData<fn(T)>,
}

fn tables<M: Members<T>, T: Element>() -> &'static [&'static OpTable] {
    each_member!(M, T, TableOf::TABLE)
}

pub(super) fn maskings<M: Members<T>, T: Element>() -> &'static [Masking] {
    each_member!(M, T, MaskingOf::MASKING)
}

impl<O: AnyReduction<T>, T: Element> Accumulator<O, T> {
    /// An accumulator with no elements yet. It reduces all the axes of each chunk, unless
    /// [`axes`](Self::axes) says otherwise.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(Accumulator::<_, f32>::new(op::Sum).scalar()?, 0.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn new(op: O) -> Self {
        let members = Member::all(op, tables::<O::Members, T>());
        let state = Accumulation::new::<T>(members, O::Members::ARE_BUILT_IN && O::INPUTS == 1);
        Self { op, if_empty: None, state, element: PhantomData }
    }

    /// The axes of each chunk to reduce, as for [`Reduce::axes`](crate::Reduce::axes). Their lengths
    /// may differ from chunk to chunk, but those of the other axes may not.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sums = Accumulator::new(op::Sum).axes(&[0, 1]);
    /// sums.update(&View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?)?;
    /// assert_eq!(sums.finish()?.as_slice(), [10.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn axes(mut self, axes: &[isize]) -> Self {
        self.state.set_axes(axes);
        self
    }

    /// The one axis to reduce.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sums = Accumulator::new(op::Sum).axis(0);
    /// sums.update(&View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?)?;
    /// assert_eq!(sums.finish()?.as_slice(), [4.0, 6.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn axis(self, axis: isize) -> Self {
        self.axes(&[axis])
    }

    /// As [`Reduce::keep_dims`](crate::Reduce::keep_dims).
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sums = Accumulator::new(op::Sum).axis(0).keep_dims();
    /// sums.update(&View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?)?;
    /// assert_eq!(sums.finish()?.shape(), [1, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn keep_dims(mut self) -> Self {
        self.state.options.keep_dims = true;
        self
    }

    /// As [`Reduce::if_empty`](crate::Reduce::if_empty).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(Accumulator::<_, f32>::new(op::Sum).if_empty(-1.0).scalar()?, -1.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn if_empty(mut self, value: O::Result) -> Self {
        self.if_empty = Some(value);
        self
    }

    /// As [`Reduce::serial`](crate::Reduce::serial).
    ///
    /// ```
    /// # use lanefold::*;
    /// Accumulator::new(op::Sum).serial().update(&[1.0f32, 2.0])?;
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn serial(mut self) -> Self {
        self.state.options.serial = true;
        self
    }

    /// As [`Reduce::isa`](crate::Reduce::isa).
    ///
    /// ```
    /// # use lanefold::*;
    /// Accumulator::new(op::Sum).isa(Isa::Baseline).update(&[1.0f32, 2.0])?;
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn isa(mut self, isa: Isa) -> Self {
        self.state.options.lower_isa(isa);
        self
    }

    /// Takes in a chunk, which may have any strides, and may be empty.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sum = Accumulator::new(op::Sum);
    /// sum.update(&[1.0f32, 2.0])?;
    /// sum.update(&[4.0])?;
    /// assert_eq!(sum.scalar()?, 7.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn update(&mut self, chunk: &(impl Input<Elem = T> + ?Sized)) -> Result<(), Error>
    where
        O: Reduction<T>,
    {
        if self.state.push::<T>(&chunk.lend())? { Ok(()) } else { self.take(&[chunk.lend()], None) }
    }

    /// The same, for the elements where `mask` is true, as in [`Reduce::mask`](crate::Reduce::mask). Other chunks
    /// need not have one.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sum = Accumulator::new(op::Sum);
    /// sum.update(&[1.0f32])?;
    /// sum.update_masked(&[2.0, 4.0], &[false, true])?;
    /// assert_eq!(sum.scalar()?, 5.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn update_masked<'a>(
        &mut self,
        chunk: &(impl Input<Elem = T> + ?Sized),
        mask: impl MaskInput<'a>,
    ) -> Result<(), Error>
    where
        O: Reduction<T>,
    {
        self.take(&[chunk.lend()], Some((mask.lend_mask(), maskings::<O::Members, T>())))
    }

    /// Takes in a chunk by labels, as [`reduce_groups`](crate::reduce_groups) reduces one. Every chunk has the same number
    /// of groups, and `axis` takes the place of [`axes`](Self::axes).
    ///
    /// An index counts along the axis, on from one chunk to the next. Each call takes time for every group, so a chunk
    /// should have more labels than there are groups.
    ///
    /// ```
    /// use lanefold::{Accumulator, Groups, op};
    ///
    /// let mut means = Accumulator::new(op::Mean);
    /// means.update_groups(&[1.0f32, 10.0], 0, Groups::labels(&[0, 1], 2))?;
    /// means.update_groups(&[20.0, 3.0, 30.0], 0, Groups::labels(&[1, 0, 1], 2))?;
    /// assert_eq!(means.finish()?.as_slice(), [2.0, 20.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn update_groups(
        &mut self,
        chunk: &(impl Input<Elem = T> + ?Sized),
        axis: isize,
        groups: Groups<'_>,
    ) -> Result<(), Error>
    where
        O: Reduction<T>,
    {
        let tables = group_tables::<O::Members, T>();
        self.take_groups(chunk.lend(), &Grouping { tables, axis, groups }, None)
    }

    /// The same, for the elements where `mask` is true.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sums = Accumulator::new(op::Sum);
    /// sums.update_groups_masked(&[1.0f32, 2.0, 4.0], 0, Groups::labels(&[1, 0, 1], 2), &[false, true, true])?;
    /// assert_eq!(sums.finish()?.as_slice(), [2.0, 4.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn update_groups_masked<'a>(
        &mut self,
        chunk: &(impl Input<Elem = T> + ?Sized),
        axis: isize,
        groups: Groups<'_>,
        mask: impl MaskInput<'a>,
    ) -> Result<(), Error>
    where
        O: Reduction<T>,
    {
        let tables = group_tables::<Masked<O::Members>, T>();
        self.take_groups(chunk.lend(), &Grouping { tables, axis, groups }, Some(mask.lend_mask()))
    }

    fn take_groups(
        &mut self,
        chunk: Lent<'_>,
        grouping: &Grouping<'_>,
        mask: Option<LentMask<'_>>,
    ) -> Result<(), Error> {
        self.op.check_params()?;
        self.state.update_groups(&[chunk], grouping, (mask, maskings::<O::Members, T>()))
    }

    /// Takes in a chunk of each input of a pair op. The two broadcast, as in [`reduce_pair`](crate::reduce_pair).
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut dot = Accumulator::new(op::Dot);
    /// dot.update_pair(&[1.0f32, 2.0], &[3.0, 4.0])?;
    /// dot.update_pair(&[5.0], &[6.0])?;
    /// assert_eq!(dot.scalar()?, 41.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn update_pair(
        &mut self,
        x: &(impl Input<Elem = T> + ?Sized),
        y: &(impl Input<Elem = T> + ?Sized),
    ) -> Result<(), Error>
    where
        O: PairReduction<T>,
    {
        self.take(&[x.lend(), y.lend()], None)
    }

    /// The same, for the positions where `mask` is true.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut distance = Accumulator::new(op::Manhattan);
    /// distance.update_pair_masked(&[1.0, f64::NAN], &[4.0, 0.0], &[true, false])?;
    /// assert_eq!(distance.scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn update_pair_masked<'a>(
        &mut self,
        x: &(impl Input<Elem = T> + ?Sized),
        y: &(impl Input<Elem = T> + ?Sized),
        mask: impl MaskInput<'a>,
    ) -> Result<(), Error>
    where
        O: PairReduction<T>,
    {
        self.take(&[x.lend(), y.lend()], Some((mask.lend_mask(), maskings::<O::Members, T>())))
    }

    fn take(&mut self, inputs: &[Lent<'_>], mask: Option<ChunkMask<'_>>) -> Result<(), Error> {
        self.op.check_params()?;
        self.state.update(inputs, mask)
    }

    /// Takes in all that `other` holds, as if its chunks came after those so far. It takes an
    /// accumulator, or a reference to one.
    ///
    /// ```
    /// use lanefold::{Accumulator, op};
    ///
    /// let (mut early, mut late) = (Accumulator::new(op::ArgMax), Accumulator::new(op::ArgMax));
    /// early.update(&[3u8, 1])?;
    /// late.update(&[2, 9, 4])?;
    /// early.merge(late)?;
    /// assert_eq!(early.scalar()?, 3);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn merge(&mut self, other: impl Borrow<Self>) -> Result<(), Error> {
        let other = other.borrow();
        if !self.state.has_params_of(&other.state) {
            let (op, other) = (format!("{:?}", self.op), format!("{:?}", other.op));
            return Err(Error::DifferentOps { op, other });
        }
        self.state.merge(&other.state)
    }

    /// The results so far, as a new row-major array. More chunks may follow.
    ///
    /// Before the first chunk the shape is not known, and this is the one result for no elements, with
    /// the shape `[]`.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sums = Accumulator::new(op::Sum).axis(1);
    /// sums.update(&View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?)?;
    /// assert_eq!(sums.finish()?.as_slice(), [3.0, 7.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn finish(&self) -> Result<Array<O::Result>, Error> {
        self.op.check_params()?;
        collect::<O::Result, O::Result>(self.if_empty, |destination| {
            self.state.finish(&mut (destination, ResultType::of::<O::Result>()))
        })
    }

    /// The result so far, where there is exactly one.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sum = Accumulator::new(op::Sum);
    /// sum.update(&[1.0f32, 2.0])?;
    /// assert_eq!(sum.scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn scalar(&self) -> Result<O::Result, Error> {
        let results = self.finish()?;
        match *results.as_slice() {
            [only] => Ok(only),
            _ => Err(Error::NotScalar { shape: results.shape().to_vec() }),
        }
    }
}

impl<O: AnyReduction<T>, T: Element> Clone for Accumulator<O, T> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), ..*self }
    }
}

impl<O: AnyReduction<T>, T: Element> fmt::Debug for Accumulator<O, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.debug(f.debug_struct("Accumulator").field("op", &self.op))
    }
}
