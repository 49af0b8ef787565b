//! Reductions of data that comes in chunks.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::marker::PhantomData;

use super::partials::{OutOfMemory, Partials};
use super::pending::Pending;
use crate::Error;
use crate::array::{Array, AxisSet, Element, Memory};
use crate::engine::call::Call;
use crate::engine::job::Reducing;
use crate::engine::options::Options;
use crate::engine::output::destination::collect;
use crate::engine::setup::Setup;
use crate::engine::table::TableOf;
use crate::input::arrays::Input;
use crate::input::source::{Lent, Source};
use crate::op::declaration::Declaration;
use crate::op::traits::Reduction;
use crate::simd::Isa;

/// Reduces data that comes in batches, exceeds memory, or is split between workers.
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
pub struct Accumulator<O: Reduction<T>, T: Element> {
    op: O,
    axes: Option<Vec<isize>>,
    options: Options,
    if_empty: Option<O::Output>,
    /// From the first chunk on.
    held: Option<Held>,
    element: PhantomData<fn(T)>,
}

#[derive(Clone)]
struct Held {
    /// That of the result.
    shape: Vec<usize>,
    partials: Partials,
    /// The chunks that come after those.
    pending: Pending,
    /// A reduced axis of length 0 in the first chunk, if there was one.
    empty_axis: Option<usize>,
}

impl<O: Reduction<T>, T: Element> Accumulator<O, T> {
    /// An accumulator with no elements yet. It reduces all the axes of each chunk, unless
    /// [`axes`](Self::axes) says otherwise.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(Accumulator::<_, f32>::new(op::Sum).scalar()?, 0.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn new(op: O) -> Self {
        let options = Options::new();
        Self { op, axes: None, options, if_empty: None, held: None, element: PhantomData }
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
        self.axes = Some(axes.to_vec());
        self.held.iter_mut().for_each(|held| held.pending.expect_none());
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
        self.options.keep_dims = true;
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
    pub fn if_empty(mut self, value: O::Output) -> Self {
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
        self.options.serial = true;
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
        self.options.lower_isa(isa);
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
    pub fn update(&mut self, chunk: &(impl Input<Elem = T> + ?Sized)) -> Result<(), Error> {
        if let Some(held) = &mut self.held {
            if held.pending.is_full() {
                Self::fold_pending(self.op, self.options, held)
                    .map_err(|OutOfMemory| held.out_of_memory())?;
            }
            if held.pending.push::<T>(&chunk.lend(), self.options.isa) {
                return Ok(());
            }
        }
        self.update_from(&[chunk.lend()])
    }

    #[inline(never)]
    fn update_from(&mut self, chunk: &[Lent<'_>; 1]) -> Result<(), Error> {
        self.op.check_params()?;
        let mut setup = Setup::new::<O, O::Declared, T>(self.op, chunk);
        let lengths = chunk[0].dims.shape();
        setup.options = self.options;
        if let Some(axes) = &self.axes {
            setup.axes = AxisSet::new(axes, lengths.len());
        }
        setup.with_call(chunk, |call| {
            let reduced = (0..lengths.len()).filter(|&axis| call.axes.contains(axis));
            let (shape, count) = (
                Vec::from_iter(setup.result_lengths(&chunk[0], call.axes)),
                reduced.map(|axis| lengths[axis]).product(),
            );
            self.extend(&shape, count, call.empty_axis(), |held| {
                if lengths.contains(&0) {
                    return Ok(());
                }
                held.partials.update(call)?;
                // A user's op may panic, which must happen in the call that brought the chunk.
                if O::Declared::IS_BUILT_IN {
                    held.pending.expect(&chunk[0], call.axes, held.partials.count());
                }
                Ok(())
            })
        })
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
        let (other, isa) = (other.borrow(), self.options.isa);
        if self.op.params() != other.op.params() {
            let (op, other) = (format!("{:?}", self.op), format!("{:?}", other.op));
            return Err(Error::DifferentOps { op, other });
        }
        let Some(theirs) = other.folded()? else { return Ok(()) };
        self.extend(&theirs.shape, theirs.count(), theirs.empty_axis, |held| {
            held.partials.append(&theirs.partials, isa)?;
            held.pending.expect_none();
            Ok(())
        })
    }

    /// What is held, with no chunk pending.
    fn folded(&self) -> Result<Option<Cow<'_, Held>>, Error> {
        let Some(held) = &self.held else { return Ok(None) };
        let mut folded = Cow::Borrowed(held);
        if held.pending.rows() > 0 {
            Self::fold_pending(self.op, self.options, folded.to_mut())
                .map_err(|OutOfMemory| held.out_of_memory())?;
        }
        Ok(Some(folded))
    }

    #[inline(never)]
    fn fold_pending(op: O, options: Options, held: &mut Held) -> Result<(), OutOfMemory> {
        let (Options { isa, serial, .. }, params) = (options, &op.params());
        held.pending.drain(Source::new::<T>(Memory::new(&[])), |copies| {
            let (table, operands) = (TableOf::<O::Declared, T>::TABLE, &[copies]);
            let reducing = Reducing { table, params, isa, operands, inputs: 1, lead: 0 };
            held.partials.update(&Call { reducing, axes: AxisSet::only(0), serial })
        })
    }

    /// Checks that results of `shape`, of `count` more elements each, fit what is held, and has `add`
    /// add them.
    fn extend(
        &mut self,
        shape: &[usize],
        count: usize,
        empty_axis: Option<usize>,
        add: impl FnOnce(&mut Held) -> Result<(), OutOfMemory>,
    ) -> Result<(), Error> {
        let mut fresh = None;
        let held = match &mut self.held {
            Some(held) => held,
            None => {
                let partials = Partials::new(
                    TableOf::<O::Declared, T>::TABLE,
                    self.op.params(),
                    shape.iter().product(),
                );
                fresh.insert(Held {
                    shape: shape.to_vec(),
                    partials,
                    pending: Pending::default(),
                    empty_axis,
                })
            }
        };
        if held.shape != shape {
            return Err(Error::ChunkShape { new: shape.to_vec(), held: held.shape.clone() });
        }
        if held.count().checked_add(count).is_none() {
            return Err(Error::CountOverflow { new: count, held: held.count() });
        }
        Self::fold_pending(self.op, self.options, held)
            .and_then(|()| add(held))
            .map_err(|OutOfMemory| held.out_of_memory())?;
        held.empty_axis = held.empty_axis.filter(|_| empty_axis.is_some());
        self.held = self.held.take().or(fresh);
        Ok(())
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
    pub fn finish(&self) -> Result<Array<O::Output>, Error> {
        self.op.check_params()?;
        let (shape, empty_axis) =
            self.held.as_ref().map_or((&[][..], Some(0)), |held| (&held.shape, held.empty_axis));
        let setup = Setup::new::<O, O::Declared, T>(self.op, &[]);
        setup.check_empty(empty_axis, self.if_empty.is_some())?;
        let held = self.folded()?.filter(|_| empty_axis.is_none() && !shape.contains(&0));
        let merged = held.map(|it| {
            it.partials.merged(self.options.isa).map_err(|OutOfMemory| it.out_of_memory())
        });
        let merged = merged.transpose()?;
        collect::<O::Output, O::Output>(self.if_empty, |destination| {
            let (output, part) = destination.open(&setup.table.result, shape.iter().copied())?;
            match merged {
                Some(merged) => merged.write(&output, part),
                None => setup.fill_empty(&output, part),
            }
            setup.check_overflow(output.overflow.check())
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
    pub fn scalar(&self) -> Result<O::Output, Error> {
        let results = self.finish()?;
        match *results.as_slice() {
            [only] => Ok(only),
            _ => Err(Error::NotScalar { shape: results.shape().to_vec() }),
        }
    }
}

impl Held {
    /// The elements in each result so far.
    fn count(&self) -> usize {
        self.partials.count() + self.pending.rows()
    }

    fn out_of_memory(&self) -> Error {
        Error::Allocation { shape: self.shape.clone(), element_bytes: self.partials.total_bytes() }
    }
}

impl<O: Reduction<T>, T: Element> Clone for Accumulator<O, T> {
    fn clone(&self) -> Self {
        Self { axes: self.axes.clone(), held: self.held.clone(), ..*self }
    }
}

impl<O: Reduction<T>, T: Element> fmt::Debug for Accumulator<O, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Accumulator")
            .field("op", &self.op)
            .field("axes", &self.axes)
            .field("shape", &self.held.as_ref().map(|held| &held.shape))
            .field("count", &self.held.as_ref().map_or(0, Held::count))
            .finish_non_exhaustive()
    }
}
