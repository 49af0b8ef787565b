//! The small inputs that one kernel call reduces, told apart without making a plan, which would take
//! longer than the call.

use super::LoopShape;
use crate::array::{AxisSet, Dims};
use crate::kernel::Traits;
use crate::kernel::order::narrow_lanes;
use crate::simd::{Extent, Span, Tile};

/// The most elements that are worth skipping the plan for.
const MAX_ELEMENTS: usize = 4096;

/// The most results, whose states must fit a small stack frame.
const MAX_RESULTS: usize = 256;

/// A row-major input seen as `[items, len, width]`, whose middle axis is reduced. Its loop shape is
/// the one that a plan would choose, so the bits are the same.
#[derive(Clone, Copy)]
pub(crate) struct Direct {
    pub(crate) loop_shape: LoopShape,
    /// Items, rows and columns, as the loop shape's kernel takes them.
    extents: [Extent; 3],
    pub(crate) len: usize,
    pub(crate) results: usize,
}

impl Direct {
    #[inline(always)]
    pub(crate) fn new(input: &Dims<'_>, axes: AxisSet, traits: Traits) -> Option<Self> {
        if !input.is_row_major() {
            return None;
        }
        let (mut items, mut len, mut width) = (1, 1, 1);
        for (index, &axis_len) in input.shape().iter().enumerate().rev() {
            match axes.contains(index) {
                true if items > 1 && axis_len > 1 => return None,
                true => len *= axis_len,
                false if len > 1 => items *= axis_len,
                false => width *= axis_len,
            }
        }
        let results = items * width;
        if results * len > MAX_ELEMENTS || results > MAX_RESULTS || len == 1 {
            return None;
        }
        let items = Extent { len: items, stride: (len * width) as isize };
        let run = Extent { len, stride: width as isize };
        let (loop_shape, extents) = if width == 1 {
            let shape =
                if len <= traits.short_row { LoopShape::ShortRows } else { LoopShape::Rows };
            (shape, [items, Extent::UNIT, run])
        } else if len <= traits.column_steps && narrow_lanes(width, len, traits.joined_width) == 1 {
            (LoopShape::Columns, [items, run, Extent { len: width, stride: 1 }])
        } else {
            return None;
        };
        Some(Self { loop_shape, extents, len, results })
    }

    /// All of a row-major input of this shape.
    #[inline(always)]
    pub(crate) fn tile<'a>(&self, data: Span<'a>, dims: &Dims<'_>) -> Tile<'a> {
        data.tile(dims.offset(), self.extents, dims.offset() + self.results * self.len)
    }
}
