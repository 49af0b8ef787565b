//! The lists of many lines, and how they become a call's two arrays.

use std::any::Any;

use super::best::{Best, Rankable, Ranked};
use crate::array::{Array, Shape, checked_size, reserve};
use crate::simd::DefaultFloatMode;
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

    #[inline]
    pub(crate) fn line(&mut self, line: usize) -> Best<'_, V> {
        let [count, room] = self.sizes;
        Best {
            values: &mut self.values[line * count..][..count],
            indices: &mut self.indices[line * count..][..count],
            candidates: &mut self.candidates[line * room..][..room],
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
