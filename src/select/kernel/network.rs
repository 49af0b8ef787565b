//! Sorts every line of a panel at once, by Batcher's odd-even merge sort. Its comparisons do not depend on the keys.
//!
//! A line may have any length: the comparisons that reach past its end are left out, as if they met the highest keys.

use std::marker::PhantomData;

use crate::select::ordered::{Flips, Key};
use crate::simd::{Entry, Kernel, Shuffles, Signature, Supported, Tile, Vector, prefetch};

/// This many rows are sorted in registers.
const HELD_ROWS: usize = 16;

/// How far ahead each row is prefetched. The hardware follows only a few rows at once.
const AHEAD_BYTES: usize = 512;

/// Fills `panel` with the sorted keys of each column of `source`, whose rows are contiguous, and at least a vector wide.
/// If the elements are floats, it tells whether any is NaN. The key of one is beyond those of the infinities, at either end.
/// If `only_middle`, the rows that a median does not need may hold anything.
pub(crate) fn sort_columns<K: Key>(
    isa: Supported,
    source: &Tile<'_>,
    flips: Flips,
    only_middle: bool,
    panel: &mut [K],
) -> bool {
    const { Entry::new::<Network<K>>() }.call(isa, (source, flips, only_middle), panel)
}

struct Network<K>(PhantomData<K>);

impl<K: Key> Signature for Network<K> {
    type Input<'a> = (&'a Tile<'a>, Flips, bool);
    type Output<'a> = &'a mut [K];
    type Result = bool;
}

impl<K: Key> Kernel<Self> for Network<K> {
    #[inline(always)]
    fn run<S: Shuffles>(
        (source, flips, only_middle): (&Tile<'_>, Flips, bool),
        panel: &mut [K],
    ) -> bool {
        let mut has_nan = false;
        let (len, width) = (source.rows().len, source.columns().len);
        let mut sorted = if const { S::IS_FALLBACK } { 1 } else { HELD_ROWS };
        for (first, rows) in (0..).step_by(sorted).zip(panel.chunks_mut(sorted * width)) {
            macro_rules! by_count {
                ($($count:literal)*) => {
                    match rows.len() / width {
                        $($count => {
                            if const { $count == 1 || !S::IS_FALLBACK } {
                                has_nan |= if const { $count > 4 } && only_middle && len == $count {
                                    S::call(#[inline(always)] || sort_held::<S, K, $count, true>((source, first), flips, rows))
                                } else {
                                    S::call(#[inline(always)] || sort_held::<S, K, $count, false>((source, first), flips, rows))
                                };
                            }
                        })*
                        _ => unreachable!("no more are held"),
                    }
                };
            }
            by_count!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
        }
        // Each round merges pairs of sorted runs.
        while sorted < len {
            for start in (0..len).step_by(2 * sorted) {
                let (end, mut gap) = (len.min(start + 2 * sorted), sorted);
                while gap > 0 {
                    let mut row = start + if gap == sorted { 0 } else { gap };
                    while row + gap < end {
                        let (lower, upper) =
                            panel[row * width..end * width].split_at_mut(gap * width);
                        let count = lower.len().min(upper.len());
                        exchange::<S, K>(&mut lower[..count], &mut upper[..count]);
                        row += 2 * gap;
                    }
                    gap /= 2;
                }
            }
            sorted *= 2;
        }
        has_nan
    }
}

/// Puts the lower of each pair in `lower`.
#[inline(always)]
fn exchange<S: Shuffles, K: Key>(lower: &mut [K], upper: &mut [K]) {
    let lanes = S::lanes::<K>();
    for (lower, upper) in lower.chunks_exact_mut(lanes).zip(upper.chunks_exact_mut(lanes)) {
        exchange_vectors::<S, K>(lower, upper);
    }
    if !lower.len().is_multiple_of(lanes) {
        // Pairs that are already in order stay so.
        let last = lower.len() - lanes;
        exchange_vectors::<S, K>(&mut lower[last..], &mut upper[last..]);
    }
}

#[inline(always)]
fn exchange_vectors<S: Shuffles, K: Key>(lower: &mut [K], upper: &mut [K]) {
    let (low, high) = in_order::<S, K>(Vector::load(lower), Vector::load(upper));
    low.store(lower, 0);
    high.store(upper, 0);
}

#[inline(always)]
fn in_order<S: Shuffles, K: Key>(a: Vector<S, K>, b: Vector<S, K>) -> (Vector<S, K>, Vector<S, K>) {
    S::small_frame(
        #[inline(always)]
        || {
            if const { K::SIZE == 4 || S::BYTES == 64 } {
                return (a.at_most(b), a.at_least(b));
            }
            // There is no instruction for the lower of two such keys, and this needs only one comparison.
            let swap = (a ^ b) & b.lt(a).to_bits();
            (a ^ swap, b ^ swap)
        },
    )
}

/// Sorts the rows of `source` from number `first` on, and tells whether any key is beyond those of the infinities.
#[inline(always)]
fn sort_held<S: Shuffles, K: Key, const ROWS: usize, const ONLY_MIDDLE: bool>(
    (source, first): (&Tile<'_>, usize),
    flips: Flips,
    panel: &mut [K],
) -> bool {
    let (lanes, width, source) = (S::lanes::<K>(), source.columns().len, source.lines::<K>());
    let [if_positive, if_negative] =
        [flips.always, flips.always ^ flips.if_negative].map(|bits| K::with_bits(bits as u64));
    let (if_positive, if_negative) =
        (Vector::<S, K>::splat(if_positive), Vector::<S, K>::splat(if_negative));
    let mut rows = [&[][..]; ROWS];
    for (number, row) in rows.iter_mut().enumerate() {
        *row = &source.line(0, first + number)[..width];
    }
    let mut targets = panel.chunks_exact_mut(width);
    let mut targets: [_; ROWS] =
        std::array::from_fn(|_| targets.next().expect("it has as many rows"));
    assert!(width >= lanes && targets.iter().all(|it| it.len() == width));
    let [mut lowest, mut highest] = [Vector::<S, K>::zero(); 2];
    for start in (0..width).step_by(lanes) {
        // The last vector may sort some columns again.
        let (column, mut held) = (start.min(width - lanes), [Vector::<S, K>::zero(); ROWS]);
        for (vector, row) in held.iter_mut().zip(rows) {
            prefetch(row[column..].as_ptr().cast::<u8>().wrapping_add(AHEAD_BYTES), 1);
            let bits = Vector::load(&row[column..column + lanes]);
            *vector = bits ^ if_positive.replace(bits.lt(Vector::zero()), if_negative);
        }
        macro_rules! compare {
            ($($a:literal $b:literal),*) => {$(
                if const { $b < ROWS } {
                    (held[$a % ROWS], held[$b % ROWS]) = in_order(held[$a % ROWS], held[$b % ROWS]);
                }
            )*};
        }
        compare!(0 1, 2 3, 0 2, 1 3, 1 2, 4 5, 6 7, 4 6, 5 7, 5 6);
        compare!(0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);
        compare!(8 9, 10 11, 8 10, 9 11, 9 10, 12 13, 14 15, 12 14, 13 15, 13 14);
        compare!(8 12, 9 13, 10 14, 11 15, 10 12, 11 13, 9 10, 11 12, 13 14);
        compare!(0 8, 1 9, 2 10, 3 11, 4 12, 5 13, 6 14, 7 15, 4 8, 5 9, 6 10, 7 11);
        compare!(2 4, 3 5, 6 8, 7 9, 10 12, 11 13, 1 2, 3 4, 5 6, 7 8, 9 10, 11 12, 13 14);
        // The compiler drops the comparisons that lead only to rows which are not stored.
        let stored = if ONLY_MIDDLE { (ROWS - 1) / 2..ROWS / 2 + 1 } else { 0..ROWS };
        for (vector, row) in held[stored.clone()].iter().zip(&mut targets[stored]) {
            vector.store(&mut row[column..column + lanes], 0);
        }
        (lowest, highest) = (lowest.at_most(held[0]), highest.at_least(held[ROWS - 1]));
    }
    (lowest.lt(Vector::splat(!K::INFINITY)) | highest.gt(Vector::splat(K::INFINITY))).count() > 0
}
