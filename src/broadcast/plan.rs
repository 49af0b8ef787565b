//! How a broadcast walks its output: in *tiles* of lines, each of which is one kernel call.
//!
//! Its operands are the output, which leads, and then `x` and `y`.

use std::fmt;

use smallvec::SmallVec;

use crate::array::{AxisSet, Dims, Layout};
use crate::engine::axes::{Axis, Place, Request, SimpleAxes};
use crate::engine::indexing::divide;
use crate::engine::output::store::SHORT_LINE;
use crate::simd::{Extent, coalesce};

/// The most elements in a tile where nothing is staged. It is large enough to hide a call's cost.
const UNSTAGED_TILE: usize = 1 << 16;

/// A line this long hides the cost of starting it, and of a tile of its own.
const LONG_LINE: usize = 256;

/// A grid of fewer elements than this takes longer to start than to write.
const SHORT_GRID: usize = 64;

/// Where layouts cross, tiles are squares of up to this side, so that each cache line is read once.
const SQUARE_SIDE: usize = 64;

/// A pattern is staged this many times over, or more if it is short, which keeps every repeat aligned.
const PATTERN_REPEATS: usize = 16;
const PATTERN_LEN: usize = 1024;

/// In the output, in `x` and in `y`.
fn strides(axis: &Axis) -> [isize; 3] {
    [0, 1, 2].map(|operand| axis.strides[operand])
}

/// What the plan needs to know of the op, the types and the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// The elements in a vector, and the most in a tile that passes through a buffer.
    pub(crate) lanes: usize,
    pub(crate) room: usize,
    /// Whether results pass through a buffer, however the output lies.
    pub(crate) casts: bool,
    /// Whether each operand can be read where it lies.
    pub(crate) in_place: [bool; 2],
}

/// Where a tile is in one layout: its first index, and its items, rows and columns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Footprint {
    pub(crate) first: usize,
    pub(crate) extents: [Extent; 3],
}

impl Footprint {
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.extents.iter().map(|extent| extent.len).product()
    }

    pub(crate) fn coalesced(&self) -> [Extent; 3] {
        coalesce(self.extents)
    }

    /// Whether its elements follow each other in order.
    #[inline]
    pub(crate) fn is_dense(&self) -> bool {
        let follows = |size, &Extent { len, stride }| {
            (len == 1 || stride == size as isize).then_some(size * len)
        };
        self.extents.iter().rev().try_fold(1, follows).is_some()
    }

    /// Whether it is the same along each of its first `axes`.
    fn repeats(&self, axes: usize) -> bool {
        self.extents[..axes].iter().all(|extent| extent.stride == 0 || extent.len == 1)
    }
}

/// How the kernel reads an operand.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    Contiguous,
    /// Along each line.
    Constant,
    /// Every line is the same, and they are joined.
    Pattern,
    /// Line by line, without those that repeat.
    GatheredLines,
    /// Whole, since the lines are joined.
    Gathered,
}

impl Reading {
    fn of(tile: &Footprint, joined: bool, in_place: bool) -> Self {
        match (joined, tile.extents[2].stride) {
            (false, _) if !in_place => Self::GatheredLines,
            (true, _) if !in_place && !tile.repeats(2) => Self::Gathered,
            (false, 1) => Self::Contiguous,
            (false, 0) => Self::Constant,
            (false, _) => Self::GatheredLines,
            _ if in_place && tile.is_dense() => Self::Contiguous,
            _ if in_place && tile.repeats(3) => Self::Constant,
            _ if tile.repeats(2) => Self::Pattern,
            _ => Self::Gathered,
        }
    }

    fn is_gathered(self) -> bool {
        matches!(self, Self::GatheredLines | Self::Gathered)
    }

    /// What of `tile` is copied to a buffer, if anything.
    #[inline]
    pub(crate) fn staged(self, tile: &Footprint) -> Option<Footprint> {
        let [items, rows, columns] = tile.extents;
        let extents = match self {
            Self::Contiguous | Self::Constant => return None,
            Self::Pattern => {
                let repeats =
                    (PATTERN_LEN / PATTERN_REPEATS).div_ceil(columns.len) * PATTERN_REPEATS;
                [
                    Extent::UNIT,
                    Extent { len: repeats.min(items.len * rows.len), stride: 0 },
                    columns,
                ]
            }
            Self::GatheredLines => {
                tile.extents.map(|it| if it.stride == 0 { Extent::UNIT } else { it })
            }
            Self::Gathered => tile.extents,
        };
        Some(Footprint { extents, ..*tile })
    }
}

pub(crate) struct Broadcasting {
    first: Place,
    /// The columns, the rows, the items, and then the rest.
    axes: SmallVec<[Axis; 4]>,
    /// A tile's length along the first three.
    tile: [usize; 3],
    pub(crate) tiles: usize,
    pub(crate) results: usize,
    /// Whether a tile is read as one line, since its own are short.
    pub(crate) joins: bool,
    pub(crate) readings: [Reading; 2],
}

impl Broadcasting {
    /// The output, `x` and `y` have one shape, which is not empty.
    pub(crate) fn new(output: &Dims<'_>, [x, y]: [&Layout; 2], needs: Needs) -> Self {
        let operands = [output, &Dims::Strided(x), &Dims::Strided(y)];
        let mut plan = Self::uncut(operands, 0);
        let crosses = order_axes(&mut plan.axes, needs.lanes);
        let is_direct = plan.cut(UNSTAGED_TILE, false, needs);
        if needs.casts || !is_direct {
            plan.cut(needs.room, crosses, needs);
        }
        if plan.tiles == 1 {
            return plan;
        }
        let is_narrow = plan.tile[0] < SHORT_GRID || crosses && plan.tile[1] < SHORT_LINE;
        if is_narrow
            && plan.readings.iter().all(|reading| reading.is_gathered())
            && let Some(better) = Self::following_inputs(operands, needs)
        {
            return better;
        }
        if plan.has_short_loops() {
            plan.lengthen_loops(needs);
        }
        plan
    }

    /// A plan with no tiles yet, whose axes are in the order of the strides of operand number `lead`.
    #[inline(never)]
    fn uncut(mut operands: [&Dims<'_>; 3], lead: usize) -> Self {
        let (mut simple, output) = (SimpleAxes::blank(), operands[0]);
        operands.swap(0, lead);
        simple.simplify(Request {
            operands: &operands,
            reduced: AxisSet::NONE,
            output,
            positions: false,
        });
        let (mut first, mut axes) = (simple.first, SmallVec::from_slice(&simple.kept));
        first.0.swap(0, lead);
        axes.iter_mut().for_each(|axis: &mut Axis| axis.strides.swap(0, lead));
        axes.resize(axes.len().max(3), Axis::UNIT);
        let (results, readings) = (simple.results, [Reading::Contiguous; 2]);
        Self { first, axes, tile: [1; 3], tiles: 0, results, joins: false, readings }
    }

    /// The plan that takes the inputs' order, if that makes both contiguous. Scattering the results takes less time
    /// than gathering them both.
    fn following_inputs(operands: [&Dims<'_>; 3], needs: Needs) -> Option<Self> {
        let mut plan = Self::uncut(operands, 1);
        plan.cut(needs.room, false, needs);
        plan.joins = true;
        plan.choose_readings(needs);
        let is_long = plan.tile.iter().product::<usize>() >= SHORT_GRID;
        (is_long && plan.readings == [Reading::Contiguous; 2]).then_some(plan)
    }

    /// Makes the longest axis the rows of a tile, and joins its lines.
    fn lengthen_loops(&mut self, needs: Needs) {
        let longest = (1..self.axes.len()).max_by_key(|&at| self.axes[at].len).unwrap_or(1);
        self.axes[1..=longest].rotate_right(1);
        // The short axis that was next stays in the tile, since it shares cache lines with the first.
        let (width, items) = (self.axes[0].len, self.axes[2].len);
        let depth = items.min(needs.room / (width * SHORT_GRID)).max(1);
        self.cut(needs.room / depth, false, needs);
        (self.tile[2], self.joins) = (depth, true);
        self.count_tiles();
        self.choose_readings(needs);
    }

    /// Whether a tile, or a grid of one that is scattered, is too small to pay for starting it.
    fn has_short_loops(&self) -> bool {
        let [width, height, depth] = self.tile;
        width * height < SHORT_GRID
            && (width * height * depth < LONG_LINE || !self.tile(0)[0].is_dense())
    }

    /// Chooses tiles of up to `room` elements, and returns whether none passes through a buffer.
    fn cut(&mut self, room: usize, crosses: bool, needs: Needs) -> bool {
        let [columns, rows, items] = [self.axes[0], self.axes[1], self.axes[2]];
        let width = columns.len.min(if crosses { room / rows.len.min(SQUARE_SIDE) } else { room });
        // Results go straight to the output only if a tile has no gaps there.
        let has_gaps = columns.stride() == 1
            && width >= LONG_LINE
            && rows.stride() != width as isize
            && !crosses;
        let height = if has_gaps { 1 } else { rows.len.min(room / width) };
        let is_deep = (width, height) == (columns.len, rows.len);
        self.tile =
            [width, height, if is_deep { items.len.min(room / (width * height)) } else { 1 }];
        self.count_tiles();

        // A pattern is staged only once, so it pays even for lines of several vectors.
        let [output, x, y] = &self.tile(0);
        let are_cheap = [x, y].iter().all(|it| it.is_dense() || it.repeats(2));
        self.joins = height > 1
            && width == columns.len
            && (width < needs.lanes || width < LONG_LINE && are_cheap);
        self.choose_readings(needs);
        output.is_dense() && !self.readings.iter().any(|reading| reading.is_gathered())
    }

    fn count_tiles(&mut self) {
        let counts = self.axes.iter().zip(self.steps()).map(|(axis, step)| axis.len.div_ceil(step));
        self.tiles = counts.product();
    }

    fn choose_readings(&mut self, needs: Needs) {
        // Items that adjoin in the first tile are apart in a last one that has fewer rows.
        let may_part = self.tile[2] > 1 && !self.axes[1].len.is_multiple_of(self.tile[1]);
        let tile = self.tile(0);
        self.readings = [0, 1].map(|side| {
            match Reading::of(&tile[1 + side], self.joins, needs.in_place[side]) {
                Reading::Contiguous if may_part => Reading::Gathered,
                reading => reading,
            }
        });
    }

    fn steps(&self) -> impl Iterator<Item = usize> {
        self.tile.into_iter().chain(std::iter::repeat(1))
    }

    /// How many results the tiles before number `number` have.
    pub(crate) fn results_before(&self, mut number: usize) -> usize {
        let (mut before, mut inner_size) = (0, 1);
        for (axis, step) in self.axes.iter().zip(self.steps()) {
            let index;
            (number, index) = divide(number, axis.len.div_ceil(step));
            before = before * step.min(axis.len - index * step) + index * step * inner_size;
            inner_size *= axis.len;
        }
        before + number * inner_size
    }

    /// Where tile `number` is in the output, in `x` and in `y`.
    #[inline]
    pub(crate) fn tile(&self, mut number: usize) -> [Footprint; 3] {
        let (mut first, mut inner) = (self.first, [Axis::UNIT; 3]);
        for (depth, (&axis, step)) in self.axes.iter().zip(self.steps()).enumerate() {
            let index;
            (number, index) = divide(number, divide(axis.len - 1, step).0 + 1);
            first = first.along(axis, index * step);
            if depth < 3 {
                inner[2 - depth] = Axis { len: step.min(axis.len - index * step), ..axis };
            }
        }
        [0, 1, 2].map(|operand| Footprint {
            first: first.0[operand],
            extents: inner.each_ref().map(|it| it.extent(operand)),
        })
    }
}

/// Moves to the front the axis that most layouts are contiguous along. If another is contiguous along
/// a second axis, the layouts cross: that one comes next, and this returns true.
fn order_axes(axes: &mut [Axis], lanes: usize) -> bool {
    let votes = |axis: &Axis| strides(axis).into_iter().filter(|&stride| stride == 1).count();
    if let Some(better) =
        axes.iter().position(|axis| axis.len >= lanes && votes(axis) > votes(&axes[0]))
    {
        axes[..=better].rotate_right(1);
    }
    let is_crossed = |axis: &Axis| {
        strides(axis)
            .into_iter()
            .zip(strides(&axes[0]))
            .any(|(own, first)| own == 1 && first.unsigned_abs() > 1)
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
        let [output, x, y] =
            [0, 1, 2].map(|layout| Vec::from_iter(axes().map(|axis| strides(axis)[layout])));
        writeln!(f, "  merged:  shape {:?}", Vec::from_iter(axes().map(|axis| axis.len)))?;
        write!(f, "  strides: x {x:?}, y {y:?}, output {output:?}\n  loop:    ")?;
        if self.joins {
            write!(f, "vectors over joined lines of {}", self.tile[0])?;
        } else {
            f.write_str("vectors along lines")?;
        }
        let [x, y] = self.readings.map(|reading| match reading {
            Reading::Contiguous => "contiguous",
            Reading::Constant => "constant",
            Reading::Pattern => "a repeating pattern",
            Reading::GatheredLines | Reading::Gathered => "strided, and gathered",
        });
        let output =
            if self.tile(0)[0].is_dense() { "" } else { "; results scattered from a buffer" };
        write!(f, "; x {x}; y {y}{output}")
    }
}
