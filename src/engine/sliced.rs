//! An input whose axis is cut into slices, and the plan for any one of them.
//!
//! A *line* is the whole of that axis, at one index of all the others.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::axes::{Axis, MAX_OPERANDS, Place, Request};
use super::indexing::divide;
use super::job::Reducing;
use super::kernel::order::{
    COLUMN_SEGMENT_BYTES, COLUMN_SEGMENT_WIDTH, GATHERED_LINES, RAGGED_SLICES, TINY_SEGMENT_ROWS,
    is_small_slice,
};
use super::output::store::Places;
use super::plan::Plan;
use super::table::KernelTraits;
use crate::array::{AxisSet, Dims, Layout, Shape};
use crate::simd::Extent;

/// How short slices are folded. Long ones always have a plan of their own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SliceLoop {
    /// Many slices of one line at a time.
    RaggedRows,
    /// Many slices at a time, of `width` lines that adjoin.
    RaggedColumns { width: usize },
    /// One slice of many lines at a time, by its plan.
    Planned,
}

/// What all the slices of a call share.
pub(crate) struct Sliced {
    /// The whole axis reduced, with no loop shape chosen. Its results number the lines, and it places
    /// those of the first slice.
    whole: Plan,
    /// In its logical direction, which `whole` may have turned around.
    pub(crate) axis: Axis,
    /// Where the first line's index 0 is.
    origin: Place,
    /// From one slice's result to the next one's, in the output.
    pub(crate) output_stride: isize,
    /// How many lines lie between one index of the axis and the next. They have consecutive numbers.
    pub(crate) interleaved: usize,
    pub(crate) slice_loop: SliceLoop,
}

impl Sliced {
    /// Slices axis number `index` of the input and of any mask, for an output with one result along that axis for
    /// each slice. If the op has a kernel for ragged columns, `tiny_width` is how many of its lanes a granule has.
    pub(crate) fn new(
        operands: &[Dims<'_>],
        index: usize,
        output: &Layout,
        traits: KernelTraits,
        tiny_width: Option<usize>,
    ) -> Self {
        let (slices, output_stride) = (output.shape()[index], output.strides()[index]);
        let lines =
            output.axes().enumerate().filter(|&(axis, _)| axis != index).map(|(_, axis)| axis);
        let lines = Layout::of_axes(lines, output.offset());
        let dims = ArrayVec::<_, MAX_OPERANDS>::from_iter(operands);
        let (reduced, positions) = (AxisSet::only(index), traits.positions);
        let mut whole = Plan::blank(1, traits);
        whole.axes.simplify(Request {
            operands: &dims,
            reduced,
            output: &Dims::Strided(&lines),
            positions,
        });

        let shape = dims[0].shape();
        let mut axis = Axis { len: shape[index], target: positions.into(), ..Axis::UNIT };
        for (stride, dims) in axis.strides.iter_mut().zip(dims) {
            *stride = match dims.strides() {
                _ if axis.len == 1 => 1,
                Some(strides) => strides[index],
                None => shape[index + 1..].iter().product::<usize>() as isize,
            };
        }
        let is_turned = axis.stride() < 0 && !traits.positions;
        let origin = whole.axes.first.along(whole.run(), if is_turned { axis.len - 1 } else { 0 });

        // Kept axes count as one wherever they adjoin in the input, or the output would show in the bits.
        let (mut groups, mut interleaved) = (whole.clone(), 1);
        let across = groups.take_kept();
        let mut group = across;
        while group.len > 1 && group.distance() < whole.run().distance() {
            (interleaved, group) = (interleaved * group.len, groups.take_kept());
        }
        let has_narrow_rows = across.len <= COLUMN_SEGMENT_WIDTH
            && across.len * traits.element_bytes < COLUMN_SEGMENT_BYTES;
        let has_columns =
            tiny_width.is_some() && interleaved > 1 && across.stride() == 1 && has_narrow_rows;
        let are_tiny = has_columns
            && axis.stride() == across.len as isize
            && Some(across.len) <= tiny_width
            && axis.len / TINY_SEGMENT_ROWS < slices;
        let are_many = slices >= whole.axes.results.min(RAGGED_SLICES);
        let are_few_lines = interleaved <= GATHERED_LINES
            || !has_columns
                && is_small_slice(interleaved, interleaved == across.len, axis.len / slices);
        let slice_loop = if are_few_lines && are_many && !are_tiny {
            SliceLoop::RaggedRows
        } else if has_columns {
            SliceLoop::RaggedColumns { width: across.len }
        } else {
            SliceLoop::Planned
        };

        Self { whole, axis, origin, output_stride, interleaved, slice_loop }
    }

    /// Only the lines along `axis` of the operands, with the places of their results in `output`, which is not empty.
    pub(crate) fn of_lines(reducing: &Reducing<'_>, axis: usize, output: &Layout) -> Self {
        // An axis of length 0 cannot be planned, and is never read.
        let mut shape = Shape::from_slice(output.shape());
        shape[axis] = 1;
        let mut dims =
            ArrayVec::<_, MAX_OPERANDS>::from_iter(reducing.operands.iter().map(|it| it.dims));
        if reducing.operands[0].dims.shape()[axis] == 0 {
            dims.fill(Dims::RowMajor(&shape));
        }
        Self::new(&dims, axis, output, reducing.table.kernels.traits, None)
    }

    pub(crate) fn lines(&self) -> usize {
        self.whole.axes.results
    }

    /// Where line number `number` starts, and where its first result goes in the output's data.
    #[inline]
    pub(crate) fn line(&self, mut number: usize) -> (Place, usize) {
        let (mut first, mut output) = (self.origin, self.whole.axes.output_first);
        for &axis in &self.whole.axes.kept {
            let index;
            (number, index) = divide(number, axis.len);
            first = first.along(axis, index);
            output = output.wrapping_add_signed(index as isize * axis.target);
        }
        (first, output)
    }

    /// Where the results of one slice go in the output's data, for some consecutive lines.
    pub(crate) fn places(
        &self,
        slice: usize,
        lines: Range<usize>,
    ) -> impl Iterator<Item = Places<'static>> {
        let shift = slice as isize * self.output_stride;
        let places = self.whole.places(lines);
        places.map(move |it| Places { first: it.first.wrapping_add_signed(shift), ..it })
    }

    /// The same for some consecutive slices, in turn. They are as few as can be.
    pub(crate) fn table_places(
        &self,
        slices: Range<usize>,
        lines: Range<usize>,
    ) -> impl Iterator<Item = Places<'static>> {
        let (width, along) =
            (lines.len(), Extent { len: slices.len(), stride: self.output_stride });
        let start = self.places(slices.start, lines.clone()).next().expect("there are lines");
        let all = if width == 1 {
            Some(Places::line(start.first, along))
        } else if start.line.len < width {
            (start.lines.len * start.line.len == width).then_some(Places { items: along, ..start })
        } else if start.line.stride.checked_mul(width as isize) == Some(along.stride) {
            Some(Places::line(start.first, Extent { len: along.len * width, ..start.line }))
        } else {
            Some(Places { lines: along, ..start })
        };
        let each = if all.is_some() { 0..0 } else { slices };
        all.into_iter().chain(each.flat_map(move |slice| self.places(slice, lines.clone())))
    }

    /// A plan for [`cut`](Self::cut) to change.
    pub(crate) fn spare_plan(&self) -> Plan {
        self.whole.clone()
    }

    /// Makes `plan` the one for `range`, which is not empty, as slice number `slice`. It covers all lines,
    /// or only `lines`, which are one, or a group of ragged columns. Its order of operations is that of a
    /// view of just those elements.
    #[inline]
    pub(crate) fn cut(
        &self,
        plan: &mut Plan,
        slice: usize,
        range: Range<usize>,
        lines: Option<Range<usize>>,
    ) {
        let (whole, len) = (&self.whole, range.len());
        let (origin, output) =
            lines.as_ref().map_or((self.origin, whole.axes.output_first), |it| self.line(it.start));
        let (results, mut kept) =
            (lines.map_or(whole.axes.results, |it| it.len()), whole.axes.kept.iter());
        plan.axes.kept.clear();
        plan.axes.results = 1;
        while plan.axes.results < results
            && let Some(&axis) = kept.next()
        {
            plan.axes.kept.push(axis);
            plan.axes.results *= axis.len;
        }
        plan.axes.output_first = output.wrapping_add_signed(slice as isize * self.output_stride);

        let mut run = Axis { len, ..self.axis };
        (plan.axes.first, plan.axes.count) = (origin.along(run, range.start), len);
        plan.first_position = range.start * run.target as usize;
        if run.stride() < 0 && !whole.traits.positions {
            (plan.axes.first, run) = (plan.axes.first.along(run, len - 1), run.stepped(len, -1));
        }
        plan.axes.repeats = if run.is_repeated() { len } else { 1 };
        plan.axes.reduced[0] = if len == plan.axes.repeats { Axis::UNIT } else { run };
        plan.choose_loops();
    }
}
