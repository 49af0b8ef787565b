//! Finds the best few of every line of a panel at once, by inserting each row into a sorted list in registers.

use std::marker::PhantomData;

use crate::NO_INDEX;
use crate::select::ordered::{Ordered, turn};
use crate::simd::{
    Arithmetic, Entry, Kernel, MAX_VECTOR_BYTES, Shuffles, Signature, Supported, Vector,
};

/// The places of the list. For more, the panel is read again.
const HELD: usize = 4;

/// A row-major panel that is at least a vector wide.
#[derive(Clone, Copy)]
pub(crate) struct Panel<'a, V> {
    pub(crate) values: &'a [V],
    /// One for each value, or none.
    pub(crate) flags: &'a [u8],
    pub(crate) width: usize,
    pub(crate) largest: bool,
}

/// Fills an equal share of `indices` for each column with the rows of its best values, in order. It passes over NaN and the
/// worst value of the type, and gives [`NO_INDEX`] where that leaves too few.
pub(crate) fn best_rows<V: Ordered>(isa: Supported, panel: Panel<'_, V>, indices: &mut [usize]) {
    const { Entry::new::<Insertion<V>>() }.call(isa, panel, indices)
}

struct Insertion<V>(PhantomData<V>);

impl<V: Ordered> Signature for Insertion<V> {
    type Input<'a> = Panel<'a, V>;
    type Output<'a> = &'a mut [usize];
    type Result = ();
}

/// A value in each lane, turned so that lower is better, and the number of its row.
type Entrant<S, V> = (Vector<S, V>, Vector<S, <V as Ordered>::Key>);

impl<V: Ordered> Kernel<Self> for Insertion<V> {
    #[inline(always)]
    fn run<S: Shuffles>(panel: Panel<'_, V>, indices: &mut [usize]) {
        let (lanes, count) = (S::lanes::<V>(), indices.len() / panel.width);
        let rows = &mut [V::Key::with_bits(0); MAX_VECTOR_BYTES / 4][..lanes];
        for start in (0..panel.width).step_by(lanes) {
            // The last vector may do some columns again.
            let (column, mut last) = (start.min(panel.width - lanes), None);
            for first in (0..count).step_by(HELD) {
                let best = S::frame(
                    #[inline(always)]
                    || next_best::<S, V>(panel, column, last),
                );
                for (place, (_, found)) in (first..count).zip(&best) {
                    found.store(rows, 0);
                    for (list, &row) in
                        indices[column * count..].chunks_exact_mut(count).zip(&*rows)
                    {
                        list[place] = usize::try_from(row.into()).unwrap_or(NO_INDEX);
                    }
                }
                last = Some(best[HELD - 1]);
            }
        }
    }
}

/// The best of a vector of columns that come after `last`.
#[inline(always)]
fn next_best<S: Shuffles, V: Ordered>(
    Panel { values, flags, width, largest }: Panel<'_, V>,
    column: usize,
    last: Option<Entrant<S, V>>,
) -> [Entrant<S, V>; HELD] {
    let (worst, one) = (Vector::<S, V>::splat(V::HIGHEST), Vector::<S, V::Key>::one());
    let turn = Vector::<S, V>::splat(turn(largest));
    let (mut best, mut row) = ([(worst, -one); HELD], Vector::<S, V::Key>::zero());
    for at in (column..values.len()).step_by(width) {
        let mut new = Vector::<S, V>::load(&values[at..]) ^ turn;
        if V::FLOAT {
            new = new.at_most(worst);
        }
        if !flags.is_empty() {
            let flags = Vector::<S, V::Key>::load(&flags[at..]);
            new = new.replace(flags.equals(Vector::zero()).for_lanes(), worst);
        }
        if let Some((value, its_row)) = last {
            let is_later = new.gt(value) | new.equals(value) & row.gt(its_row).for_lanes();
            new = worst.replace(is_later, new);
        }
        // From the worst place up, each takes the new entrant or the one before it. A tie keeps the earlier row.
        for place in (1..HELD).rev() {
            let ((held, held_row), (before, row_before)) = (best[place], best[place - 1]);
            let coming_row = row.replace(new.lt(before).for_lanes(), row_before);
            best[place] = (
                before.at_least(new).at_most(held),
                held_row.replace(new.lt(held).for_lanes(), coming_row),
            );
        }
        best[0] = (new.at_most(best[0].0), best[0].1.replace(new.lt(best[0].0).for_lanes(), row));
        row = row + one;
    }
    best
}
