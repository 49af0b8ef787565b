//! An input whose axis is cut into slices, and the plan for any one of them.
//!
//! A *line* is the whole of that axis, at one index of all the others.

use std::ops::Range;

use super::{Axis, Place, Plan, Request, divide};
use crate::kernel::Traits;
use crate::kernel::order::{GATHERED_LINES, RAGGED_SLICES};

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
    /// Whether the slices of a line are folded together. Otherwise the lines of a slice are.
    pub(crate) is_ragged: bool,
}

impl Sliced {
    /// `request` reduces only axis number `index`, and has output strides for every axis.
    pub(crate) fn new(request: Request<'_>, index: usize, slices: usize, traits: Traits) -> Self {
        let mut whole = Plan::blank(request, traits);
        whole.simplify_axes(request);

        let (shape, target) = (request.input.shape(), traits.positions.into());
        let stride = match request.input.strides() {
            Some(strides) => strides[index],
            None => shape[index + 1..].iter().product::<usize>() as isize,
        };
        let mask = request.mask_strides.map_or(0, |strides| strides[index]);
        let axis = match shape[index] {
            1 => Axis { len: 1, stride: 1, mask: 1, target },
            len => Axis { len, stride, mask, target },
        };
        let is_turned = axis.stride < 0 && !traits.positions;
        let origin = whole.first.along(whole.run(), if is_turned { axis.len - 1 } else { 0 });

        let inside = whole.kept.iter().take_while(|kept| kept.distance() < whole.run().distance());
        let interleaved = inside.map(|kept| kept.len).product();
        let is_ragged = slices >= whole.results.min(RAGGED_SLICES) && interleaved <= GATHERED_LINES;
        let output_stride = request.output_strides.map_or(0, |strides| strides[index]);
        Self { whole, axis, origin, output_stride, interleaved, is_ragged }
    }

    pub(crate) fn lines(&self) -> usize {
        self.whole.results
    }

    /// Where line number `number` starts, and where its first result goes in the output's data.
    #[inline]
    pub(crate) fn line(&self, mut number: usize) -> (Place, usize) {
        let (mut first, mut output) = (self.origin, self.whole.output_first);
        for &axis in &self.whole.kept {
            let index;
            (number, index) = divide(number, axis.len);
            first = first.along(axis, index);
            output = output.wrapping_add_signed(index as isize * axis.target);
        }
        (first, output)
    }

    /// A plan for [`cut`](Self::cut) to change.
    pub(crate) fn spare_plan(&self) -> Plan {
        self.whole.clone()
    }

    /// Makes `plan` the one for `range`, which is not empty, as slice number `slice`: of one line, or
    /// of all. Its order of operations is that of a view of just those elements.
    #[inline]
    pub(crate) fn cut(
        &self,
        plan: &mut Plan,
        slice: usize,
        range: Range<usize>,
        line: Option<usize>,
    ) {
        let (whole, len) = (&self.whole, range.len());
        let (origin, output) = line.map_or((self.origin, whole.output_first), |it| self.line(it));
        plan.kept.clear();
        plan.kept.extend(whole.kept.iter().copied().filter(|_| line.is_none()));
        plan.results = if line.is_some() { 1 } else { whole.results };
        plan.output_first = output.wrapping_add_signed(slice as isize * self.output_stride);

        let mut run = Axis { len, ..self.axis };
        (plan.first, plan.count) = (origin.along(run, range.start), len);
        plan.first_position = range.start * run.target as usize;
        if run.stride < 0 && !whole.traits.positions {
            (plan.first, run) = (plan.first.along(run, len - 1), run.stepped(len, -1));
        }
        plan.repeats = if run.is_repeated() { len } else { 1 };
        plan.reduced[0] = if len == plan.repeats { Axis::UNIT } else { run };
        plan.choose_loops();
    }
}
