//! The loop for any layout whose innermost axes are short and do not join.
//!
//! The job sees each operand as a contiguous array of two axes: its results, and the elements of each. That array is
//! never stored. The loader stages pieces of it, as it does for any input whose elements are decoded.

use arrayvec::ArrayVec;

use super::axes::{Axes, Axis, MAX_OPERANDS, Place, SimpleAxes};
use super::indexing::{Indexing, Placing};
use super::job::{Job, Reducing};
use super::plan::Plan;
use super::table::LoopShape;
use crate::input::piece::Piece;
use crate::input::source::{Decode, Lent, Source};
use crate::simd::{Extent, Supported};

/// Writing a result takes about as long as reading this many bytes.
const LITTLE_BYTES: usize = 8;

/// An operand, with its elements numbered in the order of the copy.
pub(crate) struct Gathered<'a> {
    pub(crate) source: &'a Source<'a>,
    pub(crate) placing: &'a Placing,
}

impl Decode for Gathered<'_> {
    fn decode(&self, isa: Supported, piece: &Piece, mut target: &mut [u8]) {
        let mut piece = piece.coalesced();
        // A piece that is one column wide has no contiguous line.
        if piece.axes[3].stride != 1 {
            let [outer, items, rows, line] = piece.axes;
            assert!(outer.len == 1);
            piece.axes = [items, rows, line, Extent::UNIT];
        }
        let (rows, len) = (std::mem::replace(&mut piece.axes[2], Extent::UNIT), piece.axes[3].len);
        for first in piece.line_starts() {
            let (mut row, mut done) = (0, 0);
            while row < rows.len {
                let start = first + row * rows.stride as usize;
                let mut some =
                    self.placing.order.piece(self.placing.first, start + done..start + len);
                done += some.size();
                // A piece that is a whole row takes later rows too, if it has an axis to spare.
                let spare = some.axes.iter().take_while(|axis| axis.len == 1).count();
                if some.size() == len && spare > 0 && row + 1 < rows.len {
                    let left = Extent { len: rows.len - row, ..rows };
                    some.axes[spare - 1] = self.placing.order.like_rows(start..start + len, left);
                    row += some.axes[spare - 1].len - 1;
                }
                if done == len {
                    (row, done) = (row + 1, 0);
                }
                self.source.copy(isa, &some, target);
                target = &mut target[some.size() * self.source.element_bytes()..];
            }
        }
    }
}

impl Job<'_> {
    /// Runs `work` with the job over the copies. It has the same results, under other numbers.
    #[cold]
    #[inline(never)]
    pub(crate) fn with_gathered(&self, work: &mut dyn FnMut(&Job<'_>)) {
        let (plan, mut placings) = (&mut self.plan.copy(), ArrayVec::<_, MAX_OPERANDS>::new());
        let is_rows = plan.gathered == Some(LoopShape::Rows);
        put_in_order(&mut plan.axes, plan.traits.element_bytes);
        let SimpleAxes { first, reduced, kept, .. } = &plan.axes;
        let groups = if is_rows { [reduced, kept] } else { [kept, reduced] };
        for operand in 0..self.reducing.operands.len() {
            let mut order = Indexing::ONE;
            for axis in groups.into_iter().flatten() {
                order.add_outer(axis.extent(operand));
            }
            placings.push(Placing { first: first.0[operand], order });
        }
        let mut copies = ArrayVec::<_, MAX_OPERANDS>::new();
        for (Lent { source, .. }, placing) in self.reducing.operands.iter().zip(&placings) {
            copies.push(Gathered { source, placing });
        }
        let mut operands = ArrayVec::<_, MAX_OPERANDS>::new();
        for (operand, copy) in self.reducing.operands.iter().zip(&copies) {
            operands.push(Lent { source: operand.source.through(copy), ..*operand });
        }

        lay_out(plan, is_rows);
        work(&Job::new(plan, &Reducing { operands: &operands, ..*self.reducing }, self.settled));
    }
}

/// Puts reduced axes with positions in the order of those. The kept axes follow the input, or the output if there is little
/// to read for each result.
#[cold]
fn put_in_order(axes: &mut SimpleAxes, element_bytes: usize) {
    let by_target = |axis: &Axis| axis.target as usize;
    sort(&mut axes.reduced, by_target);
    if axes.count.saturating_mul(element_bytes) > LITTLE_BYTES {
        return sort(&mut axes.kept, Axis::distance);
    }
    for axis in axes.kept.iter_mut().filter(|axis| axis.target < 0) {
        let last = axis.len - 1;
        axes.first = axes.first.along(*axis, last);
        axes.output_first = axes.output_first.wrapping_add_signed(last as isize * axis.target);
        *axis = axis.stepped(axis.len, -1);
    }
    sort(&mut axes.kept, by_target);
}

/// An insertion sort, which is stable, and far smaller than the standard one.
#[inline(never)]
fn sort(axes: &mut Axes, key: fn(&Axis) -> usize) {
    for mut at in 1..axes.len() {
        while at > 0 && key(&axes[at - 1]) > key(&axes[at]) {
            axes.swap(at - 1, at);
            at -= 1;
        }
    }
}

/// Gives the plan the strides of the copies, and the loops for those.
#[cold]
fn lay_out(plan: &mut Plan, is_rows: bool) {
    let axes = &mut plan.axes;
    let len = axes.count / axes.repeats;
    let (stride, mut kept_stride) = if is_rows { (1, len) } else { (axes.results, 1) };
    for axis in &mut axes.kept {
        axis.strides = [kept_stride as isize; MAX_OPERANDS];
        kept_stride *= axis.len;
    }
    axes.reduced.truncate(1);
    axes.reduced[0] = Axis { len, strides: [stride as isize; MAX_OPERANDS], ..axes.reduced[0] };
    (axes.first, axes.gapless_end) = (Place::default(), 0);
    plan.reads_copies = true;
    plan.choose_loops();
}
