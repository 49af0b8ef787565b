//! The small inputs that one kernel call reduces, told apart without making a plan, which would take
//! longer than the call.

use super::LoopShape;
use crate::array::{AxisSet, Dims};
use crate::kernel::Traits;
use crate::kernel::order::is_streamed;
use crate::simd::{Extent, Span, Tile};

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
    /// The most elements that are worth skipping the plan for.
    pub(crate) const MAX_ELEMENTS: usize = 4096;

    /// Even the largest such input, of the widest elements, is streamed.
    pub(crate) const IS_STREAMED: bool = {
        assert!(is_streamed(
            MAX_RESULTS * size_of::<u64>(),
            Self::MAX_ELEMENTS.div_ceil(MAX_RESULTS)
        ));
        true
    };

    #[inline(always)]
    pub(crate) fn new(input: &Dims<'_>, axes: AxisSet, traits: Traits) -> Option<Self> {
        let (mut items, mut len, mut width, mut size) = (1, 1, 1, 1);
        let strides = input.strides();
        for (index, &axis_len) in input.shape().iter().enumerate().rev() {
            if strides.is_some_and(|strides| strides[index] != size as isize) && axis_len > 1 {
                return None;
            }
            size *= axis_len;
            match axes.contains(index) {
                true if items > 1 && axis_len > 1 => return None,
                true => len *= axis_len,
                false if len > 1 => items *= axis_len,
                false => width *= axis_len,
            }
        }
        let results = items * width;
        if size > Self::MAX_ELEMENTS || results > MAX_RESULTS || len == 1 {
            return None;
        }
        let items = Extent { len: items, stride: (len * width) as isize };
        let run = Extent { len, stride: width as isize };
        let (loop_shape, extents) = if width == 1 {
            let shape =
                if len <= traits.short_row { LoopShape::ShortRows } else { LoopShape::Rows };
            (shape, [items, Extent::UNIT, run])
        } else if len <= traits.column_steps && traits.joining(width, len).lanes(width, len) == 1 {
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
