//! The lists of many lines, and how they become a call's two arrays.

use std::any::Any;
use std::marker::PhantomData;

use super::best::{Best, Offered, Rankable, Ranked};
use crate::array::{Array, Shape, checked_size, reserve};
use crate::engine::indexing::divide;
use crate::simd::{DefaultFloatMode, Entry, Kernel, Shuffles, Signature, Supported};
use crate::{Error, NO_INDEX};

/// Which values of a line to keep.
#[derive(Clone, Copy)]
pub(crate) struct Top {
    pub(crate) count: usize,
    pub(crate) largest: bool,
}

/// The places for the best of some lines, and the room for their candidates.
pub(crate) struct Kept<'a, V> {
    pub(crate) values: &'a mut [V],
    /// They start as [`NO_INDEX`].
    pub(crate) indices: &'a mut [usize],
    pub(crate) candidates: &'a mut [Ranked<V>],
    /// The places of each line, and its candidates.
    pub(crate) sizes: [usize; 2],
}

impl<'a, V> Kept<'a, V> {
    pub(crate) fn lines(&self) -> usize {
        self.values.len() / self.sizes[0]
    }

    #[inline(always)]
    pub(crate) fn line(&mut self, line: usize) -> Best<'_, V> {
        let Kept { values, indices, candidates, .. } = self.some(line, 1);
        Best { values, indices, candidates }
    }

    /// `lines` of the lines, from number `first` on.
    #[inline(always)]
    pub(crate) fn some(&mut self, first: usize, lines: usize) -> Kept<'_, V> {
        let [count, room] = self.sizes;
        Kept {
            values: &mut self.values[first * count..][..lines * count],
            indices: &mut self.indices[first * count..][..lines * count],
            candidates: &mut self.candidates[first * room..][..lines * room],
            sizes: self.sizes,
        }
    }

    /// Splits off up to `lines` leading lines.
    pub(crate) fn take(&mut self, lines: usize) -> Option<Kept<'a, V>> {
        let (lines, [count, room]) =
            (Some(lines.min(self.lines())).filter(|&it| it > 0)?, self.sizes);
        Some(Kept {
            values: self.values.split_off_mut(..lines * count)?,
            indices: self.indices.split_off_mut(..lines * count)?,
            candidates: self.candidates.split_off_mut(..lines * room)?,
            sizes: self.sizes,
        })
    }
}

/// The kernel that offers values to lists, so that the compiler vectorises its screening for each instruction set.
struct Offer<V>(PhantomData<V>);

impl<V: Rankable> Signature for Offer<V> {
    type Input<'a> = (bool, &'a Offered<'a, V>);
    type Output<'a> = Kept<'a, V>;
    type Result = ();
}

impl<V: Rankable> Kernel<Self> for Offer<V> {
    #[inline(always)]
    fn run<S: Shuffles>((largest, offered): (bool, &Offered<'_, V>), mut kept: Kept<'_, V>) {
        let lines = divide(kept.values.len(), kept.sizes[0]).0;
        let len = divide(offered.values.len(), lines).0;
        for line in 0..lines {
            let values = &offered.values[line * len..][..len];
            let (offered, mut best) = (&Offered { values, ..*offered }, kept.line(line));
            if largest { best.screen::<true>(offered) } else { best.screen::<false>(offered) }
        }
    }
}

impl<V: Rankable> Kept<'_, V> {
    /// Offers an equal share of the values to each line. Only one line may have flags.
    #[inline]
    pub(crate) fn offer(self, isa: Supported, largest: bool, offered: Offered<'_, V>) {
        const { Entry::new::<Offer<V>>() }.call(isa, (largest, &offered), self)
    }
}

/// Allocates the values and the indices, with a list along the last axis of `shape`, and has `fill` find them. It gets `room`
/// for so many candidates of each line, and is not called if there are no places.
pub(crate) fn collect_best<V: Rankable + Default, U: 'static>(
    shape: Shape,
    room: usize,
    cast: impl Fn(V) -> U,
    fill: &mut dyn FnMut(Kept<'_, V>) -> Result<(), Error>,
) -> Result<(Array<U>, Array<usize>), Error> {
    let (len, mut values, mut indices) = (checked_size(&shape)?, Vec::new(), Vec::new());
    reserve(&mut values, len, &shape)?;
    reserve(&mut indices, len, &shape)?;
    if len > 0 {
        let _mode = DefaultFloatMode::enter();
        // Without a cast, the best are kept in the result itself.
        let (mut uncast, mut candidates, count) = (Vec::new(), Vec::new(), shape[shape.len() - 1]);
        let best = (&mut values as &mut dyn Any).downcast_mut().unwrap_or(&mut uncast);
        reserve(best, len, &shape)?;
        reserve(&mut candidates, (len / count).saturating_mul(room), &shape)?;
        best.resize(len, V::default());
        indices.resize(len, NO_INDEX);
        candidates.resize(len / count * room, Ranked::default());
        fill(Kept {
            values: best,
            indices: &mut indices,
            candidates: &mut candidates,
            sizes: [count, room],
        })?;
        values.extend(uncast.into_iter().map(cast));
    }
    Ok((Array::new(values, shape.clone()), Array::new(indices, shape)))
}
