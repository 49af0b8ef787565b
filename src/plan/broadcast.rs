//! How a broadcast walks its output: in *blocks* of lines, each of which is one kernel call.
//!
//! The planner simplifies the axes as for a reduction of none of them. It takes the output for the
//! input that it sorts by, and the two operands for the other input and the mask.

use std::fmt;

use super::{Axes, Axis, Place, Plan, Request, divide};
use crate::array::{AxisSet, Dims, Layout};
use crate::kernel::Traits;
use crate::simd::{Extent, coalesce};

/// The most elements in a block where nothing is staged. It is large enough to hide a call's cost.
const UNSTAGED_BLOCK: usize = 1 << 16;

/// A line this long hides the cost of starting it, and of a block of its own.
const LONG_LINE: usize = 256;

/// Where layouts cross, blocks are squares of up to this side, so that each cache line is read once.
const SQUARE_SIDE: usize = 64;

/// The output, `x` and `y`.
const LAYOUTS: [fn(Axis) -> Extent; 3] = [Axis::in_data, Axis::in_other, Axis::in_mask];

/// What the plan needs to know of the op, the types and the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// The elements in a vector, and the most in a block where anything is staged.
    pub(crate) lanes: usize,
    pub(crate) room: usize,
    /// Whether something is staged however it lies.
    pub(crate) stages: bool,
}

/// Where a block is in one layout: its first index, and its items, rows and columns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Footprint {
    pub(crate) first: usize,
    pub(crate) extents: [Extent; 3],
}

impl Footprint {
    pub(crate) fn size(&self) -> usize {
        self.extents.iter().map(|extent| extent.len).product()
    }

    /// Whether its elements follow each other in order.
    pub(crate) fn is_dense(&self) -> bool {
        let [.., line] = coalesce(self.extents);
        line.len == self.size() && (line.stride == 1 || line.len == 1)
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.extents.iter().all(|extent| extent.stride == 0 || extent.len == 1)
    }

    /// Whether the kernel can read it as it lies: line by line, or if they are `joined`, as one line.
    pub(crate) fn fits(&self, joined: bool) -> bool {
        if joined {
            self.is_dense() || self.is_constant()
        } else {
            matches!(self.extents[2].stride, 0 | 1)
        }
    }
}

pub(crate) struct Broadcasting {
    first: Place,
    /// The columns, the rows, the items, and then the rest.
    axes: Axes,
    /// A block's length along the first three.
    block: [usize; 3],
    pub(crate) blocks: usize,
    pub(crate) results: usize,
    /// Whether lines are too short for vectors, so that a block is read as one line.
    pub(crate) joins: bool,
}

impl Broadcasting {
    /// The output, `x` and `y` have one shape, which is not empty.
    pub(crate) fn new([output, x, y]: [&Layout; 3], needs: Needs) -> Self {
        let request = Request {
            input: &Dims::Strided(output),
            other: Some(&Dims::Strided(x)),
            axes: AxisSet::NONE,
            mask_strides: Some(y.strides()),
            mask_offset: y.offset(),
            output_strides: Some(output.strides()),
            output_offset: output.offset(),
        };
        let mut simplified = Plan::blank(request, Traits::default());
        simplified.simplify_axes(request);
        let Plan { first, kept: mut axes, results, .. } = simplified;
        let crosses = order_axes(&mut axes, needs.lanes);
        while axes.len() < 3 {
            axes.push(Axis::UNIT);
        }

        let mut plan = Self { first, axes, block: [1; 3], blocks: 0, results, joins: false };
        plan.cut(UNSTAGED_BLOCK, false, needs.lanes);
        let [output, x, y] = plan.block(0);
        if needs.stages || !output.is_dense() || !x.fits(plan.joins) || !y.fits(plan.joins) {
            plan.cut(needs.room, crosses, needs.lanes);
        }
        plan
    }

    /// Chooses blocks of up to `room` elements.
    fn cut(&mut self, room: usize, crosses: bool, lanes: usize) {
        let [columns, rows, items] = [self.axes[0], self.axes[1], self.axes[2]];
        let width = columns.len.min(if crosses { room / rows.len.min(SQUARE_SIDE) } else { room });
        // Results go straight to the output only if a block has no gaps there.
        let has_gaps =
            columns.stride == 1 && width >= LONG_LINE && rows.stride != width as isize && !crosses;
        let height = if has_gaps { 1 } else { rows.len.min(room / width) };
        self.block = [
            width,
            height,
            if height == rows.len { items.len.min(room / (width * height)) } else { 1 },
        ];
        let counts = self.axes.iter().zip(self.steps()).map(|(axis, step)| axis.len.div_ceil(step));
        self.blocks = counts.product();

        // A pattern is staged only once, so it pays even for lines of several vectors.
        let is_pattern =
            |it: &Footprint| it.extents[..2].iter().all(|axis| axis.stride == 0 || axis.len == 1);
        let are_cheap = self.block(0).iter().all(|it| it.is_dense() || is_pattern(it));
        self.joins =
            height > 1 && width == columns.len && (width < lanes || width < LONG_LINE && are_cheap);
    }

    fn steps(&self) -> impl Iterator<Item = usize> {
        self.block.into_iter().chain(std::iter::repeat(1))
    }

    /// Where block `number` is in the output, in `x` and in `y`.
    #[inline]
    pub(crate) fn block(&self, mut number: usize) -> [Footprint; 3] {
        let (mut first, mut inner) = (self.first, [Axis::UNIT; 3]);
        for (depth, (&axis, step)) in self.axes.iter().zip(self.steps()).enumerate() {
            let index;
            (number, index) = divide(number, divide(axis.len - 1, step).0 + 1);
            first = first.along(axis, index * step);
            if depth < 3 {
                inner[2 - depth] = Axis { len: step.min(axis.len - index * step), ..axis };
            }
        }
        let firsts = [first.data, first.other, first.mask];
        [0, 1, 2]
            .map(|layout| Footprint { first: firsts[layout], extents: inner.map(LAYOUTS[layout]) })
    }
}

/// Moves to the front the axis that most layouts are contiguous along. If another is contiguous along
/// a second axis, the layouts cross: that one comes next, and this returns true.
fn order_axes(axes: &mut Axes, lanes: usize) -> bool {
    let votes = |axis: &Axis| LAYOUTS.iter().filter(|of| of(*axis).stride == 1).count();
    if let Some(better) =
        axes.iter().position(|axis| axis.len >= lanes && votes(axis) > votes(&axes[0]))
    {
        axes[..=better].rotate_right(1);
    }
    let is_crossed = |axis: &Axis| {
        LAYOUTS.iter().any(|of| of(*axis).stride == 1 && of(axes[0]).stride.unsigned_abs() > 1)
    };
    let crossed = axes.iter().position(is_crossed);
    if let Some(crossed) = crossed {
        axes[1..=crossed].rotate_right(1);
    }
    crossed.is_some()
}

impl fmt::Display for Broadcasting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = || self.axes.iter().rev().filter(|axis| axis.len > 1);
        let [output, x, y] = LAYOUTS.map(|of| Vec::from_iter(axes().map(|&axis| of(axis).stride)));
        writeln!(f, "  merged:  shape {:?}", Vec::from_iter(axes().map(|axis| axis.len)))?;
        write!(f, "  strides: x {x:?}, y {y:?}, output {output:?}\n  loop:    ")?;
        if self.joins {
            write!(f, "vectors over joined lines of {}", self.block[0])?;
        } else {
            f.write_str("vectors along lines")?;
        }
        let [output, x, y] = self.block(0);
        for (name, operand) in [("x", x), ("y", y)] {
            let [.., rows, columns] = operand.extents;
            let how = match (operand.fits(self.joins), self.joins) {
                (true, true) if operand.is_constant() => "constant",
                (true, false) if columns.stride == 0 => "constant",
                (true, _) => "contiguous",
                (false, true) if rows.stride == 0 => "a repeating pattern",
                (false, _) => "strided, and gathered",
            };
            write!(f, "; {name} {how}")?;
        }
        f.write_str(if output.is_dense() { "" } else { "; the output strided, and scattered" })
    }
}
