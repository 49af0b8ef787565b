//! Sorts every line of a panel at once, by Batcher's odd-even merge sort. Its comparisons do not depend on the keys.
//!
//! A line may have any length: the comparisons that reach past its end are left out, as if they met the highest keys.

use std::marker::PhantomData;

use crate::select::ordered::Key;
use crate::simd::{Entry, Kernel, Shuffles, Signature, Supported, Vector};

/// This many rows are sorted in registers.
const HELD_ROWS: usize = 16;

/// Sorts each column of a row-major panel, whose `width` is at least that of a vector.
pub(crate) fn sort_columns<K: Key>(isa: Supported, panel: &mut [K], width: usize) {
    const { Entry::new::<Network<K>>() }.call(isa, width, panel)
}

struct Network<K>(PhantomData<K>);

impl<K: Key> Signature for Network<K> {
    type Input<'a> = usize;
    type Output<'a> = &'a mut [K];
    type Result = ();
}

impl<K: Key> Kernel<Self> for Network<K> {
    #[inline(always)]
    fn run<S: Shuffles>(width: usize, panel: &mut [K]) {
        let (len, mut sorted) = (panel.len() / width, 1);
        if const { !S::IS_FALLBACK } {
            for rows in panel.chunks_mut(HELD_ROWS * width) {
                macro_rules! by_count {
                    ($($count:literal)*) => {
                        match rows.len() / width {
                            $($count => S::call(#[inline(always)] || sort_held::<S, K, $count>(rows, width)),)*
                            _ => {}
                        }
                    };
                }
                by_count!(2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
            }
            sorted = HELD_ROWS;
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

#[inline(always)]
fn sort_held<S: Shuffles, K: Key, const ROWS: usize>(panel: &mut [K], width: usize) {
    let lanes = S::lanes::<K>();
    let mut rows: [&mut [K]; ROWS] = {
        let mut rows = panel.chunks_exact_mut(width);
        std::array::from_fn(|_| rows.next().expect("the panel has that many rows"))
    };
    assert!(rows.iter().all(|row| row.len() == width) && width >= lanes);
    for start in (0..width).step_by(lanes) {
        // The last vector may sort some columns again.
        let (column, mut held) = (start.min(width - lanes), [Vector::<S, K>::zero(); ROWS]);
        for (vector, row) in held.iter_mut().zip(&rows) {
            *vector = Vector::load(&row[column..]);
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
        for (vector, row) in held.iter().zip(&mut rows) {
            vector.store(row, column);
        }
    }
}
