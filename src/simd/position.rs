//! Positions of elements, in lanes as wide as the values that they go with.

use super::{Arithmetic, Lane, Mask, Scalar, Simd, Vector};

const HIGH_UNIT: usize = 128;

/// For each lane of a [`Vector`], where an element lies. A declaration calls it `At`.
///
/// ```
/// lanefold::reductions! {
///     /// Where the largest magnitude first is.
///     op Loudest {
///         types { u8 => { lane: i16, total: i64, output: usize } }
///         state = (V, At);
///         idempotent = true;
///
///         fn identity() -> State { (-V::one(), At::zero()) }
///         fn step((peak, held): State, x: V, at: At) -> State {
///             let level = (x - V::splat(128)).abs();
///             (peak.maximum(level), held.replace(level.gt(peak), at))
///         }
///         fn merge((a, a_at): State, (b, b_at): State) -> State {
///             let b_wins = b.gt(a) | (b.equals(a) & b_at.lt(a_at));
///             (a.replace(b_wins, b), a_at.replace(b_wins, b_at))
///         }
///         fn finish((_, at): State) -> Output { at.get() }
///     }
/// }
/// assert_eq!(lanefold::reduce(Loudest, &[130u8, 8, 200]).scalar()?, 1);
/// # Ok::<(), lanefold::Error>(())
/// ```
// Positions are as wide as `L`, so that one mask selects both. A byte is too narrow for a block, so
// byte lanes keep a second register, and the position is `128 × high + low`.
#[derive(Clone, Copy)]
pub struct Position<S: Simd, L: Lane> {
    pub(super) low: Vector<S, L::Bits>,
    pub(super) high: Vector<S, L::Bits>,
}

impl<S: Simd, L: Lane> Position<S, L> {
    pub(super) const SPLIT: bool = L::SIZE == 1;

    /// The position for an identity. If `step` keeps it, it stands for the first element that the state has taken, which need not
    /// be the first of all. So a state that may find nothing needs a value that says so.
    ///
    /// ```
    /// # use lanefold::declare::*;
    /// fn identity<S: Simd>() -> (Vector<S, f32>, Position<S, f32>) {
    ///     (Vector::splat(f32::INFINITY), Position::zero())
    /// }
    /// ```
    #[inline(always)]
    pub fn zero() -> Self {
        Self::splat(0)
    }

    /// `other` in the lanes where `mask` is set, and `self` in the rest.
    ///
    /// ```
    /// # use lanefold::declare::*;
    /// fn earlier<S: Simd, L: Lane>(a: Position<S, L>, b: Position<S, L>) -> Position<S, L> {
    ///     a.replace(b.lt(a), b)
    /// }
    /// ```
    #[inline(always)]
    pub fn replace(self, mask: Mask<S, L>, other: Self) -> Self {
        let mask = Mask::new(mask.0);
        Self { low: self.low.replace(mask, other.low), high: self.high.replace(mask, other.high) }
    }

    /// Where `self` comes before `other`.
    ///
    /// ```
    /// # use lanefold::declare::*;
    /// fn differ<S: Simd, L: Lane>(a: Position<S, L>, b: Position<S, L>) -> Mask<S, L> {
    ///     a.lt(b) | b.lt(a)
    /// }
    /// ```
    #[inline(always)]
    pub fn lt(self, other: Self) -> Mask<S, L> {
        let mut before = self.low.lt(other.low);
        if Self::SPLIT {
            before = self.high.lt(other.high) | (self.high.same_bits(other.high) & before);
        }
        Mask::new(before.0)
    }

    #[inline(always)]
    pub(crate) fn splat(position: usize) -> Self {
        let low = if Self::SPLIT { position % HIGH_UNIT } else { position };
        Self { low: Vector::splat_count(low), high: Vector::splat_count(position / HIGH_UNIT) }
    }

    /// The position that is this number, on a backend of one lane.
    #[cfg(feature = "cuda")]
    pub(crate) fn of_index(index: Vector<S, u32>) -> Self {
        let low = if Self::SPLIT { index & Vector::splat_count(HIGH_UNIT - 1) } else { index };
        Self { low: low.convert(), high: index.shift_right(HIGH_UNIT.ilog2()).convert() }
    }

    /// Every position moved on by the constant `step`, with one add. In byte lanes, steps of other
    /// than 128 must not add up to more than 255, and need `plus` before they are compared.
    #[inline(always)]
    pub(crate) fn advanced(self, step: usize) -> Self {
        if Self::SPLIT && step == HIGH_UNIT {
            Self { high: self.high + Vector::splat_count(1), ..self }
        } else {
            Self { low: self.low + Vector::splat_count(step), ..self }
        }
    }

    /// Each position moved on by its own lane of `offsets`. In byte lanes, `low` must have room.
    #[inline(always)]
    pub(crate) fn plus(self, offsets: Vector<S, L::Bits>) -> Self {
        let (low, highest_low) = (self.low + offsets, Vector::splat_count(HIGH_UNIT - 1));
        if !Self::SPLIT {
            return Self { low, ..self };
        }
        let carried = self.high + Vector::splat_count(1);
        Self { low: low & highest_low, high: self.high.replace(highest_low.lt(low), carried) }
    }
}

impl<S: Simd, L: Lane> Position<S, L> {
    /// The position as one number, on a backend of one lane.
    #[inline(always)]
    pub(super) fn index(self) -> Vector<S, u64> {
        let low = self.low.convert::<u64>();
        if Self::SPLIT { self.high.convert::<u64>() * HIGH_UNIT + low } else { low }
    }
}

impl<L: Lane> Position<Scalar, L> {
    /// In `finish`, the index of the element, in row-major order over the reduced axes. The example of
    /// [`Position`] ends with it.
    #[inline(always)]
    pub fn get(self) -> usize {
        let high = if Self::SPLIT { self.high.get().bit_pattern() as usize * HIGH_UNIT } else { 0 };
        high + self.low.get().bit_pattern() as usize
    }
}
