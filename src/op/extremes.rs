//! Minima and maxima, and where they are.

use super::folds::{BitRange, extremes_of};
use super::half_extremes::{HalfMax, HalfMin};
use crate::NO_INDEX;
use crate::simd::{Lane, Mask, Position, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_extreme;

    /// The smallest element. It is NaN if any element is, and −0 is below +0.
    ///
    /// Reducing an axis of length 0 is an error, unless [`if_empty`](crate::Reduce::if_empty) is
    /// given.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert!(reduce(op::Min, &[1.0, f64::NAN]).scalar()?.is_nan());
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op Min {
        /// The [`Min`](crate::op::Min) of a slice, or an error if it is empty.
        ///
        /// ```
        /// assert_eq!(lanefold::min(&[3, 1, 2]), Ok(1));
        /// ```
        pub fn min;

        types { bool | integers | f32 | f64 => { lane: Native, output: Element } }
        state = V;
        idempotent = true;
        if_all_nan = Output::NAN;
        accumulates = true;
        inline_finish = true;

        fn identity() -> State { V::splat(Lane::HIGHEST) }
        fn first(x: V) -> State { x }
        fn step(lowest: State, x: V) -> State { lowest.minimum(x) }
        fn merge(a: State, b: State) -> State { a.minimum(b) }
        fn finish(lowest: State) -> V { lowest }

        also {
            types { f16 | bf16 => { through: Bits<i16>, lane: i16, output: Element } }
            fold = HalfMin<Element>;
            if_all_nan = Output::NAN;
            inline_finish = true;

            fn finish(key: State) -> _ { HalfMin::<Element>::value(key) }
        }
    }

    /// The largest element. It is NaN if any element is, and +0 is above −0.
    ///
    /// Reducing an axis of length 0 is an error, unless [`if_empty`](crate::Reduce::if_empty) is
    /// given.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Max, &[false, true]).scalar()?, true);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op Max {
        /// The [`Max`](crate::op::Max) of a slice, or an error if it is empty.
        ///
        /// ```
        /// assert_eq!(lanefold::max(&[1, 3, 2]), Ok(3));
        /// ```
        pub fn max;

        types { bool | integers | f32 | f64 => { lane: Native, output: Element } }
        state = V;
        idempotent = true;
        if_all_nan = Output::NAN;
        accumulates = true;
        inline_finish = true;

        fn identity() -> State { to_peak(V::splat(Lane::LOWEST)) }
        fn first(x: V) -> State { to_peak(x) }
        fn step(peak: State, x: V) -> State { higher_peak(peak, to_peak(x)) }
        fn merge(a: State, b: State) -> State { higher_peak(a, b) }
        fn finish(peak: State) -> V { to_peak(peak) }

        also {
            types { f16 | bf16 => { through: Bits<i16>, lane: i16, output: Element } }
            fold = HalfMax<Element>;
            if_all_nan = Output::NAN;
            inline_finish = true;

            fn finish(key: State) -> _ { HalfMax::<Element>::value(key) }
        }
    }

    /// The index of the first NaN, or else of the first smallest element. −0 ties with +0.
    ///
    /// The index counts in row-major order over the reduced axes, whatever the strides. Reducing an
    /// axis of length 0 is an error, unless [`if_empty`](crate::Reduce::if_empty) is given.
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let x = View::new(&[4u8, 3, 1, 1], &[2, 2])?;
    /// assert_eq!(reduce(op::ArgMin, &x).scalar()?, 2);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op ArgMin {
        /// The [`ArgMin`](crate::op::ArgMin) of a slice, or an error if it is empty.
        ///
        /// ```
        /// assert_eq!(lanefold::argmin(&[3, 1, 1]), Ok(1));
        /// ```
        pub fn argmin;

        types { bool | reals => { lane: Native, total: Widest, output: usize } }
        state = (V, At);
        idempotent = true;
        if_all_masked = NO_INDEX;
        inline_finish = true;

        fn identity() -> State { (V::splat(Lane::HIGHEST), At::zero()) }
        fn step(best: State, x: V, at: At) -> State { track(best, best.0.keep_lowest(x), at) }
        fn merge(a: State, b: State) -> State { lower(a, b) }
        fn finish((_, at): State) -> At { at }
    }

    /// The index of the first NaN, or else of the first largest element. −0 ties with +0.
    ///
    /// The index counts in row-major order over the reduced axes, whatever the strides. Reducing an
    /// axis of length 0 is an error, unless [`if_empty`](crate::Reduce::if_empty) is given.
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let scores = View::new(&[0.1f32, 0.9, 0.8, 0.2], &[2, 2])?;
    /// assert_eq!(reduce(op::ArgMax, &scores).axis(-1).run()?.as_slice(), [1, 0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op ArgMax {
        /// The [`ArgMax`](crate::op::ArgMax) of a slice, or an error if it is empty.
        ///
        /// ```
        /// assert_eq!(lanefold::argmax(&[1, 3, 3]), Ok(1));
        /// ```
        pub fn argmax;

        types { bool | reals => { lane: Native, total: Widest, output: usize } }
        state = (V, At);
        idempotent = true;
        if_all_masked = NO_INDEX;
        inline_finish = true;

        fn identity() -> State { (V::splat(Lane::LOWEST), At::zero()) }
        fn step(best: State, x: V, at: At) -> State { track(best, best.0.keep_highest(x), at) }
        fn merge(a: State, b: State) -> State { higher(a, b) }
        fn finish((_, at): State) -> At { at }
    }

    /// The [`Min`] and the [`Max`], in one pass.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::MinMax, &[3u8, 1, 2]).scalar()?, (1, 3));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op MinMax {
        /// The [`MinMax`](crate::op::MinMax) of a slice, or an error if it is empty.
        ///
        /// ```
        /// assert_eq!(lanefold::minmax(&[3, 1, 2]), Ok((1, 3)));
        /// ```
        pub fn minmax;

        types { bool | integers | f64 => { lane: Native, output: (Element, Element) } }
        state = (V, V);
        idempotent = true;
        if_all_nan = (Element::NAN, Element::NAN);

        // Only the minimum keeps track of NaN.
        fn identity() -> State { (V::splat(Lane::HIGHEST), V::splat(Lane::LOWEST)) }
        fn first(x: V) -> State { (x, x) }
        fn step((low, high): State, x: V) -> State { (low.minimum(x), higher_number(high, x)) }
        fn merge(a: State, b: State) -> State { (a.0.minimum(b.0), higher_number(a.1, b.1)) }

        fn finish((low, high): State) -> (V, V) { (low, high.replace(low.is_nan(), low)) }

        also {
            types { floats => { lane: f32, output: (Element, Element) } }
            fold = BitRange;
            if_all_masked = (Element::INFINITY, Element::NEG_INFINITY);
            if_all_nan = (Element::NAN, Element::NAN);

            fn finish(range: State) -> (V, V) { extremes_of(range) }
        }
    }

    /// The [`ArgMin`] and the [`ArgMax`], in one pass.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::ArgMinMax, &[2.0f32, 1.0, 3.0]).scalar()?, (1, 2));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op ArgMinMax {
        /// The [`ArgMinMax`](crate::op::ArgMinMax) of a slice, or an error if it is empty.
        ///
        /// ```
        /// assert_eq!(lanefold::argminmax(&[3, 1, 1]), Ok((1, 0)));
        /// ```
        pub fn argminmax;

        types {
            f16 | bf16 => { through: ToLanes<f32>, lane: f32, total: Widest, output: (usize, usize) },
            bool | reals => { lane: Native, total: Widest, output: (usize, usize) },
        }
        state = ((V, At), (V, At));
        idempotent = true;
        if_all_masked = (NO_INDEX, NO_INDEX);

        fn identity() -> State {
            ((V::splat(Lane::HIGHEST), At::zero()), (V::splat(Lane::LOWEST), At::zero()))
        }

        fn step((low, high): State, x: V, at: At) -> State {
            (track(low, low.0.keep_lowest(x), at), track(high, high.0.keep_highest(x), at))
        }

        fn merge(a: State, b: State) -> State { (lower(a.0, b.0), higher(a.1, b.1)) }
        fn finish((low, high): State) -> (At, At) { (low.1, high.1) }
    }
}

/// Turns a number into the state of [`Max`], and back. A float's is negated: on x86 an IEEE minimum takes
/// three instructions, and a maximum five.
#[inline(always)]
fn to_peak<S: Simd, L: Lane>(x: Vector<S, L>) -> Vector<S, L> {
    if L::FLOAT { -x } else { x }
}

#[inline(always)]
fn higher_peak<S: Simd, L: Lane>(a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
    if L::FLOAT { a.minimum(b) } else { a.at_least(b) }
}

/// The larger of two numbers, with +0 above −0. If either is NaN, it is anything.
#[inline(always)]
fn higher_number<S: Simd, L: Lane>(a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
    // A maximum is negative only if both are.
    if L::FLOAT { b.at_least(a) & (b | !Vector::splat(L::sign_bit())) } else { b.at_least(a) }
}

/// An extreme, and where it was first seen.
type Found<S, L> = (Vector<S, L>, Position<S, L>);

/// Moves the position to `at` wherever the running extreme has just changed.
#[inline(always)]
fn track<S: Simd, L: Lane>(old: Found<S, L>, new: Vector<S, L>, at: Position<S, L>) -> Found<S, L> {
    (new, at.replace(new.same_bits(old.0), old.1))
}

#[inline(always)]
fn lower<S: Simd, L: Lane>(a: Found<S, L>, b: Found<S, L>) -> Found<S, L> {
    winner(a, b, a.0.lt(b.0), b.0.lt(a.0))
}

#[inline(always)]
fn higher<S: Simd, L: Lane>(a: Found<S, L>, b: Found<S, L>) -> Found<S, L> {
    winner(a, b, b.0.lt(a.0), a.0.lt(b.0))
}

/// A NaN beats a number, a number beats a less extreme one, and otherwise the earlier wins.
#[inline(always)]
fn winner<S: Simd, L: Lane>(
    a: Found<S, L>,
    b: Found<S, L>,
    a_is_beyond: Mask<S, L>,
    b_is_beyond: Mask<S, L>,
) -> Found<S, L> {
    let a_beats = a_is_beyond | (a.0.is_nan() & !b.0.is_nan());
    let b_beats = b_is_beyond | (b.0.is_nan() & !a.0.is_nan());
    let b_wins = b_beats | (!a_beats & b.1.lt(a.1));
    (a.0.replace(b_wins, b.0), a.1.replace(b_wins, b.1))
}
